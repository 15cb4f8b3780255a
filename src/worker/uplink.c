#include "worker/uplink.h"

#include <math.h>

void uplink_write(const struct uplink *uplink, const struct message *message)
{
    if (message_write(uplink->fd, message, INFINITY) < 0)
        _exit(EXIT_FAILURE);
}

void uplink_read(const struct uplink *uplink, struct message *message)
{
    if (message_read(uplink->fd, SIZE_MAX - 1, uplink->arena, message, INFINITY) < 0)
        _exit(EXIT_SUCCESS);
}

/* Keeps errno, since a notice often comes between a failure and its report. */
static void tell(const struct uplink *uplink, struct upcall *upcall)
{
    const int cause = errno;
    scoped(message) struct message message = {0};
    carry_upcall(&message, upcall);
    uplink_write(uplink, &message);
    errno = cause;
}

static struct upcall_answer ask(const struct uplink *uplink, struct upcall *upcall)
{
    scoped(message) struct message message = {0};
    struct upcall_answer answer = {0};
    tell(uplink, upcall);
    uplink_read(uplink, &message);
    carry_upcall_answer(&message, &answer);
    return answer;
}

void uplink_notice(const struct uplink *uplink, const char *format, ...)
{
    struct error notice;
    error_set_variadic(&notice, REASON_NONE, format);
    tell(uplink, &(struct upcall){UPCALL_NOTICE, .text = notice.message});
}

void uplink_progress(const struct uplink *uplink, const char *line)
{
    tell(uplink, &(struct upcall){UPCALL_PROGRESS, .text = line});
}

void uplink_finding(const struct uplink *uplink, enum reason reason, const char *format, ...)
{
    struct upcall upcall = {.kind = UPCALL_FINDING};
    error_set_variadic(&upcall.finding, reason, format);
    tell(uplink, &upcall);
}

void uplink_report(const struct uplink *uplink, enum reason reason, const char *format, ...)
{
    struct upcall upcall = {.kind = UPCALL_REPORT};
    error_set_variadic(&upcall.finding, reason, format);
    tell(uplink, &upcall);
}

void uplink_log(const struct uplink *uplink, const char *bytes, size_t size)
{
    tell(uplink, &(struct upcall){UPCALL_LOG, .bytes = bytes, .size = size});
}

int uplink_check_time(const struct uplink *uplink, struct error *error)
{
    const struct upcall_answer answer = ask(uplink, &(struct upcall){.kind = UPCALL_CHECK_TIME});
    if (!answer.error.reason)
        return 0;
    *error = answer.error;
    return -1;
}

int uplink_run_job(const struct uplink *uplink, const struct internal_job *job, const char **output,
                   struct error *error)
{
    const struct upcall_answer answer = ask(uplink, &(struct upcall){UPCALL_JOB, .job = *job});
    *output = answer.output;
    if (!answer.error.reason)
        return answer.status;
    *error = answer.error;
    return -1;
}

bool uplink_overlay_works(const struct uplink *uplink, const struct staged_view *view)
{
    return ask(uplink, &(struct upcall){UPCALL_TRY_OVERLAY, .view = view}).status;
}

void uplink_recover(const struct uplink *uplink)
{
    ask(uplink, &(struct upcall){.kind = UPCALL_RECOVER});
}

int uplink_withdraw_receipt(const struct uplink *uplink, const char *path)
{
    errno = ask(uplink, &(struct upcall){UPCALL_WITHDRAW_RECEIPT, .text = path}).status;
    return errno ? -1 : 0;
}
