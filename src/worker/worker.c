#include "worker/worker.h"

#include "base/cpus.h"
#include "base/file.h"
#include "config.h"
#include "job/helper.h"
#include "worker/upcalls.h"

#include <dlfcn.h>
#include <math.h>
#include <string.h>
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
    process_move_elsewhere(pid);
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
        if (upcall.kind == UPCALL_OPEN && upcall_send_file(worker, upcall.text) == 0)
            continue;
        if (!message_is_whole(reply) || !upcall_serve(worker, &upcall, &own, &answer))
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
    /* The launch has begun, so the agent's state stays: another run may be about to lock it. */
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
