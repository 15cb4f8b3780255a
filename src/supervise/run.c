/* The verdict: many parts offer one, and the order of outcomes picks. */
#include "supervise/run.h"

#include "base/system.h"
#include "supervise/network.h"

/* Odd ranks lie between two outcomes. */
static int rank_of(enum outcome outcome)
{
    return 2 * (int)outcome;
}

static void offer(struct run *run, const struct error *verdict, int least_rank)
{
    const int own = rank_of(reason_outcome(verdict->reason));
    const int rank = own > least_rank ? own : least_rank;
    if (rank <= run->verdict_rank)
        return;
    run->verdict_rank = rank;
    run->receipt->verdict = *verdict;
}

void run_judge_error(struct run *run, const struct error *error)
{
    offer(run, error, 0);
}

void run_judge(struct run *run, enum reason reason, const char *format, ...)
{
    struct error verdict;
    va_list arguments;
    va_start(arguments, format);
    error_vset(&verdict, reason, format, arguments);
    va_end(arguments);
    offer(run, &verdict, 0);
}

void run_overrule(struct run *run, enum reason reason, const char *format, ...)
{
    struct error verdict;
    va_list arguments;
    va_start(arguments, format);
    error_vset(&verdict, reason, format, arguments);
    va_end(arguments);
    offer(run, &verdict, rank_of(OUTCOME_FAILED) + 1);
}

bool run_succeeding(const struct run *run)
{
    return run->receipt->verdict.reason == REASON_NONE;
}

bool run_cut_short(const struct run *run)
{
    return reason_outcome(run->receipt->verdict.reason) >= OUTCOME_STOPPED;
}

void run_notice(const struct run *run, const char *format, ...)
{
    struct error notice;
    va_list arguments;
    va_start(arguments, format);
    error_vset(&notice, REASON_NONE, format, arguments);
    va_end(arguments);
    if (run->options->caller->notice)
        run->options->caller->notice(notice.message);
}

int run_open_network(struct run *run, struct error *error)
{
    run->env = (struct strings){0};
    list_add_all(run->arena, &run->env, &run->plan->env);
    return network_open(run, error);
}

void run_turn(struct run *run)
{
    struct error error;
    if (loop_turn(&run->loop) == 0)
        return;
    error_set_errno(&error, REASON_LAUNCHER_ERROR, "cannot wait for the command");
    run_judge_error(run, &error);
    run_end(run, END_AT_ONCE);
}

const char *run_id_new(struct arena *arena, struct error *error)
{
    enum {
        RANDOM_BYTES = 4
    };
    char random[2 * RANDOM_BYTES + 1];
    char seconds[TIMESTAMP_SIZE];
    struct tm parts = {0};
    const struct timespec now = clock_calendar();
    if (random_hex(random, RANDOM_BYTES) < 0) {
        error_set_errno(error, REASON_LAUNCHER_ERROR, "cannot name the run");
        return NULL;
    }
    gmtime_r(&now.tv_sec, &parts);
    (void)strftime(seconds, sizeof seconds, "%Y%m%dT%H%M%S", &parts);
    return arena_printf(arena, "%s-%06ld-%s", seconds, now.tv_nsec / 1000, random);
}
