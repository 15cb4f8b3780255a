#include "base/error.h"

#include <stdio.h>
#include <string.h>

static const struct {
    const char *name;
    enum outcome outcome;
} reasons[] = {
#define X(identifier, name, outcome) [REASON_##identifier] = {name, OUTCOME_##outcome},
    REASONS(X)
#undef X
};

static const struct {
    const char *name;
    int exit_code;
} outcomes[] = {
    [OUTCOME_SUCCEEDED] = {"succeeded", 0},
    [OUTCOME_REJECTED] = {"rejected", EXIT_REJECTED},
    [OUTCOME_FAILED] = {"failed", 1},
    [OUTCOME_STOPPED] = {"stopped", EXIT_STOPPED},
    [OUTCOME_CANCELLED] = {"cancelled", EXIT_SIGNAL_BASE},
    [OUTCOME_REFUSED] = {"refused", EXIT_REFUSED},
};

const char *reason_name(enum reason reason)
{
    return reasons[reason].name;
}

enum outcome reason_outcome(enum reason reason)
{
    return reasons[reason].outcome;
}

const char *outcome_name(enum outcome outcome)
{
    return outcomes[outcome].name;
}

int error_exit_code(const struct error *error)
{
    return error->exit_code ? error->exit_code : outcomes[reason_outcome(error->reason)].exit_code;
}

void error_after_launch(struct error *error)
{
    if (reason_outcome(error->reason) != OUTCOME_REFUSED)
        return;
    error->reason = REASON_LAUNCHER_ERROR_AFTER;
    error->exit_code = 0;
}

void error_vset(struct error *error, enum reason reason, const char *format, va_list arguments)
{
    /* Format into a copy, because one of the arguments may be the old message. */
    struct error fresh = {.reason = reason};
    const int saved = errno;
    vsnprintf(fresh.message, sizeof fresh.message, format, arguments);
    *error = fresh;
    errno = saved;
}

static void append_cause(struct error *error, const char *cause)
{
    const size_t used = strlen(error->message);
    snprintf(error->message + used, sizeof error->message - used, ": %s", cause);
}

void error_set(struct error *error, enum reason reason, const char *format, ...)
{
    error_set_variadic(error, reason, format);
}

void error_set_errno(struct error *error, enum reason reason, const char *format, ...)
{
    const int cause = errno;
    error_set_variadic(error, reason, format);
    append_cause(error, strerror(cause));
    errno = cause;
}

void error_wrap(struct error *error, enum reason reason, const char *format, ...)
{
    const struct error inner = *error;
    error_set_variadic(error, reason, format);
    append_cause(error, inner.message);
}
