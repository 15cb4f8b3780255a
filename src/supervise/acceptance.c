#include "supervise/acceptance.h"

#include "base/path.h"
#include "base/text.h"
#include "supervise/job.h"
#include "supervise/network.h"
#include "supervise/prepare.h"

#include <fcntl.h>

enum {
    TAIL_BYTES = 1500
};

static void keep_tail(void *owner, const char *bytes, size_t size)
{
    struct buffer *tail = owner;
    buffer_append(tail, bytes, size);
    if (tail->size > TAIL_BYTES)
        buffer_consume(tail, tail->size - TAIL_BYTES);
}

static void show_tail(const struct run *run, struct buffer *tail)
{
    char *rest = NULL;
    for (const char *line = tail->size ? strtok_r(tail->data, "\n", &rest) : NULL; line;
         line = strtok_r(NULL, "\n", &rest))
        run_notice(run, "accept: %s", line);
}

static int open_log(const struct run *run, const char *name)
{
    return open(path_join(run->arena, run->plan->run_folder, name),
                O_WRONLY | O_CREAT | O_EXCL | O_CLOEXEC, 0600);
}

static int check(struct run *run, struct error *error)
{
    const struct plan *plan = run->plan;
    scoped(buffer) struct buffer tail = {0};
    scoped(fd) int out_fd = open_log(run, "accept.stdout");
    scoped(fd) int err_fd = open_log(run, "accept.stderr");
    if (out_fd < 0 || err_fd < 0)
        return fail_system(error, "cannot keep its output in %s", plan->run_folder);
    if (scratch_reset_folders(plan, error) < 0 || run_open_network(run, error) < 0)
        return -1;

    struct job_spec spec = job_spec_of(run, JOB_ACCEPTANCE);
    spec.sandbox.discard_writes = true;
    spec.sandbox.program = plan->accept_program;
    spec.sandbox.argv = &plan->contract->accept->command;
    spec.out = (struct outlet){out_fd, keep_tail, &tail};
    spec.err = (struct outlet){err_fd, keep_tail, &tail};
    struct job_result result;
    if (job_run(run, &spec, &result, error) < 0)
        return -1;

    struct acceptance_record *record = arena_new(run->arena, struct acceptance_record);
    *record = (struct acceptance_record){result.exit, result.out, result.err};
    run->receipt->acceptance = record;
    if (exit_status(&result.exit) != 0) {
        show_tail(run, &tail);
        run_judge(run, REASON_ACCEPTANCE_FAILED,
                  "the acceptance check ended with status %d; its output is in %s",
                  exit_status(&result.exit), plan->run_folder);
    }
    network_finish(run);
    return 0;
}

static void add_destination(struct arena *arena, struct network_record *all,
                            const struct destination_record *more)
{
    list_each (known, all) {
        if (known->allowed == more->allowed && text_equal(known->destination, more->destination)) {
            known->connections += more->connections;
            known->bytes_out += more->bytes_out;
            known->bytes_in += more->bytes_in;
            return;
        }
    }
    list_add(arena, all, *more);
}

static void merge_destinations(struct run *run, const struct network_record *earlier)
{
    const struct network_record *later = run->receipt->network;
    if (!earlier || later == earlier)
        return;
    struct network_record *all = arena_new(run->arena, struct network_record);
    list_add_all(run->arena, all, earlier);
    list_each (destination, later)
        add_destination(run->arena, all, destination);
    run->receipt->network = all;
}

void acceptance_run(struct run *run)
{
    const struct plan *whole = run->plan;
    const struct network_record *destinations = run->receipt->network;
    struct plan plain = *whole;
    plain.provider = NULL;
    network_close(run);
    run->plan = &plain;

    struct error error;
    /* The run may have removed the check's program or its folder. */
    if (check(run, &error) < 0)
        run_judge(run,
                  error.reason == REASON_EXECUTABLE_MISSING || error.reason == REASON_PATH_MISSING
                      ? REASON_ACCEPTANCE_FAILED
                      : error.reason,
                  "the acceptance check: %s", error.message);
    merge_destinations(run, destinations);
    network_close(run);
    run->network = NULL;
    run->plan = whole;
}
