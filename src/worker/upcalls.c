#include "worker/upcalls.h"

#include "base/system.h"
#include "base/text.h"
#include "sandbox/staged.h"
#include "worker/errands.h"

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

int upcall_send_file(const struct worker *worker, const char *path)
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
bool upcall_serve(struct worker *worker, const struct upcall *upcall, struct arena *arena,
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
