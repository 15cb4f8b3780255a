#include "worker/worker.h"

#include "base/file.h"
#include "base/system.h"
#include "base/text.h"
#include "config.h"
#include "job/helper.h"
#include "sandbox/staged.h"
#include "worker/errands.h"

#include <dlfcn.h>
#include <math.h>
#include <sys/socket.h>

enum {
    MESSAGE_BYTES_MAX = 1 << 30 /* the records of a patch with the most files and longest paths */
};

/* Returns only if the module cannot be loaded, and tells the supervisor why. */
static void become_worker(const struct worker *worker, void *work)
{
    void *module = dlopen(worker->plan->context.places->worker_module, RTLD_NOW);
    worker_main *run = module ? (worker_main *)dlsym(module, WORKER_MAIN) : NULL;
    if (run)
        run(TALLYBOX_VERSION, worker, work);
    struct upcall upcall = {.kind = UPCALL_FINDING};
    struct message message = {0};
    error_set(&upcall.finding, REASON_LAUNCHER_ERROR, "tallybox is not wholly installed: %s",
              run ? "its worker is of another version" : dlerror());
    carry_upcall(&message, &upcall);
    message_write(worker->fd, &message, INFINITY);
}

int worker_start(struct worker *worker, void *work, struct error *error)
{
    int ends[2];
    worker->fd = -1;
    if (socketpair(AF_UNIX, SOCK_STREAM | SOCK_CLOEXEC, 0, ends) < 0)
        return fail_system(error, "cannot make a socket for the worker");
    scoped(fd) int ours = ends[0];
    scoped(fd) int theirs = ends[1];
    const pid_t pid = fork();
    if (pid < 0)
        return fail_system(error, "cannot start the worker");
    if (pid == 0) {
        worker->fd = theirs;
        become_worker(worker, work);
        _exit(EXIT_REFUSED);
    }
    worker->pid = pid;
    worker->fd = fd_take(&ours);
    return 0;
}

void worker_dismiss(struct worker *worker)
{
    fd_release(&worker->fd);
}

void worker_end(struct worker *worker)
{
    worker_dismiss(worker);
    helper_end(&worker->pid);
    rights_remove_made(&worker->rights);
}

static int give_up(struct worker *worker, const char *cause, struct error *error)
{
    if (!worker->failure.reason)
        error_set(&worker->failure, REASON_LAUNCHER_ERROR,
                  "the worker, which handles the run's files, failed: %s", cause);
    worker_end(worker);
    *error = worker->failure;
    return -1;
}

static int give_up_on_errno(struct worker *worker, struct error *error)
{
    return give_up(worker, errno == EPIPE || errno == ECONNRESET ? "it has ended" : strerror(errno),
                   error);
}

static void run_job(struct worker *worker, const struct internal_job *job, struct arena *arena,
                    struct upcall_answer *answer)
{
    struct plan *plan = worker->plan;
    scoped(buffer) struct buffer output = {0};
    if (rights_check_mounts(&worker->rights, plan, &job->mounts, plan->staged, &answer->error) < 0)
        return;
    struct error error;
    const int status = internal_job_run(worker->supervisor, plan, job, &output, &error);
    if (status < 0)
        answer->error = error;
    answer->status = status < 0 ? 0 : status;
    answer->output = arena_text(arena, buffer_text(&output));
}

static void check_time(struct supervisor *supervisor, struct upcall_answer *answer)
{
    supervisor->last_activity = clock_seconds();
    supervisor_check_signals(supervisor);
    supervisor_check_time(supervisor);
    if (findings_cut_short(&supervisor->findings))
        answer->error = *findings_verdict(&supervisor->findings);
}

static int send_file(const struct worker *worker, const char *path)
{
    scoped(fd) int fd = rights_open(&worker->rights, path);
    return packet_send(worker->fd, 0, carry_opened, &(struct opened){fd, errno});
}

static void move_submodule(const struct worker *worker, const struct upcall *upcall,
                           struct upcall_answer *answer)
{
    struct error error;
    if (upcall->text[0] != '/' || !rights_allow_write(&worker->rights, upcall->root))
        error_set(&answer->error, REASON_LAUNCHER_ERROR, "%s is not the run's", upcall->root);
    else if (errand_move_submodule(worker->plan->context.places, upcall->text, upcall->root,
                                   &error) < 0)
        answer->error = error;
}

/* The upcalls that need the run's findings, limits or caller. False for one that makes no sense. */
static bool serve_in_run(struct worker *worker, const struct upcall *upcall, struct arena *arena,
                         struct upcall_answer *answer)
{
    struct supervisor *supervisor = worker->supervisor;
    switch (upcall->kind) {
    case UPCALL_NOTICE:
        supervisor_notice(supervisor, "%s", upcall->text);
        return true;
    case UPCALL_PROGRESS:
        if (supervisor->caller->progress)
            supervisor->caller->progress(upcall->text);
        return true;
    case UPCALL_FINDING:
        findings_add_error(&supervisor->findings, &upcall->finding);
        return true;
    case UPCALL_REPORT:
        supervisor_report(supervisor, upcall->finding.reason, "%s", upcall->finding.message);
        return true;
    case UPCALL_LOG:
        if (worker->log.observe)
            worker->log.observe(worker->log.owner, upcall->bytes, upcall->size);
        return true;
    case UPCALL_CHECK_TIME:
        check_time(supervisor, answer);
        return true;
    case UPCALL_JOB:
        if (!upcall->job.argv.count || !upcall->job.wall_seconds)
            return false;
        run_job(worker, &upcall->job, arena, answer);
        return true;
    case UPCALL_TRY_OVERLAY:
        answer->status = upcall->view &&
                         rights_allow_write(&worker->rights, upcall->view->folder) &&
                         staged_overlay_works(upcall->view);
        return true;
    case UPCALL_RECOVER:
        errand_recover(worker->plan->context.places, !supervisor->caller->notice);
        return true;
    default:
        return false;
    }
}

/* A landing ends after the run's jobs, so its two upcalls are served at any time. */
static bool serve(struct worker *worker, const struct upcall *upcall, struct arena *arena,
                  struct upcall_answer *answer)
{
    const bool may_write = worker->rights.may_write;
    if (may_write && upcall->kind == UPCALL_MOVE_SUBMODULE) {
        move_submodule(worker, upcall, answer);
        return true;
    }
    if (may_write && upcall->kind == UPCALL_WITHDRAW_RECEIPT) {
        errno = EACCES;
        if (!text_equal(upcall->text, worker->plan->context.receipt_path) ||
            unlink(upcall->text) < 0)
            answer->status = errno;
        return true;
    }
    if (worker->supervisor)
        return serve_in_run(worker, upcall, arena, answer);
    /* This is how a worker says that its module did not load. */
    if (upcall->kind == UPCALL_FINDING)
        worker->failure = upcall->finding;
    return false;
}

int worker_await(struct worker *worker, struct arena *arena, struct message *reply,
                 struct error *error)
{
    for (;;) {
        scoped(arena) struct arena own = {0};
        scoped(message) struct message out = {0};
        struct upcall upcall = {0};
        struct upcall_answer answer = {0};
        if ((!worker->supervisor && fd_await_input(worker->fd) < 0) ||
            message_read(worker->fd, MESSAGE_BYTES_MAX, &own, reply, INFINITY) < 0)
            return give_up_on_errno(worker, error);
        carry_upcall(reply, &upcall);
        reply->arena = arena;
        if (upcall.kind == UPCALL_REPLY)
            return 0;
        if (upcall.kind == UPCALL_OPEN && send_file(worker, upcall.text) == 0)
            continue;
        if (!message_is_whole(reply) || !serve(worker, &upcall, &own, &answer))
            return give_up(worker, "its request makes no sense", error);
        carry_upcall_answer(&out, &answer);
        if (upcall.kind >= UPCALL_CHECK_TIME && message_write(worker->fd, &out, INFINITY) < 0)
            return give_up_on_errno(worker, error);
    }
}

int worker_check_reply(struct worker *worker, const struct message *reply, struct error *error)
{
    return message_is_whole(reply) ? 0 : give_up(worker, "its reply makes no sense", error);
}

struct work_reply worker_call(struct worker *worker, struct arena *arena,
                              struct work_request request)
{
    scoped(message) struct message message = {0};
    struct work_reply reply = {0};
    struct work_reply failed = {0};
    /* From now on, another run may be waiting for the same state. */
    worker->rights.made.count = 0;
    carry_work_request(&message, &request);
    if (message_write(worker->fd, &message, INFINITY) < 0) {
        give_up_on_errno(worker, &failed.error);
        return failed;
    }
    if (worker_await(worker, arena, &message, &failed.error) < 0)
        return failed;
    carry_work_reply(&message, &reply);
    if (worker_check_reply(worker, &message, &failed.error) == 0)
        return reply;
    json_release(&reply.records);
    return failed;
}
