#include "run/acceptance.h"

#include "base/file.h"
#include "base/path.h"
#include "base/text.h"
#include "job/status.h"

#include <fcntl.h>

enum {
    TAIL_BYTES = 1500
};

struct output {
    struct supervisor *supervisor;
    struct buffer *tail;
};

static void keep_tail(void *owner, const char *bytes, size_t size)
{
    const struct output *output = owner;
    struct buffer *tail = output->tail;
    status_add_output(output->supervisor, bytes, size);
    buffer_append(tail, bytes, size);
    if (tail->size > TAIL_BYTES)
        buffer_consume(tail, tail->size - TAIL_BYTES);
}

/* The output's last whole lines, with a space in place of any NUL. */
static const char *last_lines(struct arena *arena, const struct buffer *tail)
{
    char *text = arena_bytes(arena, buffer_text(tail), tail->size);
    for (char *at = text; (at = memchr(at, '\0', tail->size - (size_t)(at - text)));)
        *at = ' ';
    const char *second = tail->size == TAIL_BYTES ? strchr(text, '\n') : NULL;
    return second && second[1] ? second + 1 : text;
}

static void report_failure(struct supervisor *supervisor, const struct plan *plan,
                           const struct acceptance_record *record)
{
    char *rest = arena_text(supervisor->arena, record->tail);
    for (const char *line; (line = strsep(&rest, "\n"));)
        if (*line)
            supervisor_notice(supervisor, "accept: %s", line);
    findings_add(&supervisor->findings, REASON_ACCEPTANCE_FAILED,
                 "the acceptance check ended with status %d%s: %.500s; its output is in %s",
                 exit_status(&record->exit), record->on_commit ? " on the run's last commit" : "",
                 text_shell_command(supervisor->arena, &record->command), plan->run_folder);
}

static int open_log(struct arena *arena, const struct plan *plan, const char *name)
{
    return open_no_links(AT_FDCWD, path_join(arena, plan->run_folder, name),
                         O_WRONLY | O_CREAT | O_TRUNC, 0600);
}

static int check(struct supervisor *supervisor, struct observer *observer, const struct plan *plan,
                 const struct path_watch *paths, struct acceptance_result *result,
                 struct error *error)
{
    struct arena *arena = supervisor->arena;
    scoped(buffer) struct buffer tail = {0};
    scoped(fd) int out_fd = open_log(arena, plan, "accept.stdout");
    scoped(fd) int err_fd = open_log(arena, plan, "accept.stderr");
    if (out_fd < 0 || err_fd < 0)
        return fail_system(error, "cannot keep its output in %s", plan->run_folder);
    struct strings env = {0};
    list_add_all(arena, &env, &plan->env);
    scoped(network) struct network *network = network_open(
        supervisor, &(struct network_spec){.plan = plan, .is_check = true}, &env, error);
    if (!network)
        return -1;

    struct output output = {supervisor, &tail};
    struct job_spec spec = job_spec_of(plan);
    spec.sandbox.lenient = spec.sandbox.discard_writes = true;
    spec.sandbox.program = plan->accept_program;
    spec.sandbox.argv = &plan->contract->accept->command;
    spec.sandbox.env = &env;
    spec.out = (struct sink){out_fd, keep_tail, &output};
    spec.err = (struct sink){err_fd, keep_tail, &output};
    spec.masks_output = true;
    spec.network = network_for_job(network);
    spec.paths = paths;
    struct job_result job;
    const bool ran = observer_attach(observer, JOB_CHECK, &spec, error) == 0 &&
                     job_run(supervisor, &spec, &job, error) == 0;
    observer_detach(observer);
    if (!ran)
        return -1;

    const struct accept *accept = plan->contract->accept;
    const struct strings command = masks_apply_each(&supervisor->masks, arena, &accept->command);
    struct acceptance_record record = {job.exit, job.out, job.err, command, accept->on == ON_COMMIT,
                                       NULL};
    if (exit_status(&job.exit) != 0) {
        record.tail = last_lines(arena, &tail);
        report_failure(supervisor, plan, &record);
    }
    result->record = arena_copy(arena, record);
    const struct network_result traffic = network_finish(network);
    result->network = network_result_sum(arena, &traffic, &result->network);
    return 0;
}

void acceptance_run(struct supervisor *supervisor, struct observer *observer,
                    const struct plan *plan, const struct path_watch *paths,
                    struct acceptance_result *result)
{
    struct error error;
    /* The run may have removed the check's program or its working directory. */
    if (check(supervisor, observer, plan, paths, result, &error) < 0)
        findings_add(&supervisor->findings,
                     error.reason == REASON_EXECUTABLE_MISSING ||
                             error.reason == REASON_PATH_MISSING
                         ? REASON_ACCEPTANCE_FAILED
                         : error.reason,
                     "the acceptance check: %s", error.message);
}
