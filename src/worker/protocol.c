#include "worker/protocol.h"

void carry_work_request(struct message *message, struct work_request *request)
{
    carry_number(message, &request->work, WORK_END_LANDING);
    carry_strings(message, &request->env);
    carry_optional_text(message, &request->gateway_url);
    carry_optional_text(message, &request->agent_key);
    carry_optional_text(message, &request->events_path);
    carry_optional_text(message, &request->session_id);
    carry_optional_text(message, &request->failure.output);
    carry_int(message, &request->failure.status);
    carry_flag(message, &request->failure.is_setup);
    carry_number(message, &request->check, CHECK_KINDS - 1);
    carry_flag(message, &request->passed);
    carry_flag(message, &request->may_wait);
    carry_flag(message, &request->may_recheck);
    carry_flag(message, &request->keeps_landing);
}

void carry_work_reply(struct message *message, struct work_reply *reply)
{
    carry_error(message, &reply->error);
    carry_strings(message, &reply->command.argv);
    carry_strings(message, &reply->command.env);
    carry_optional_text(message, &reply->prompt);
    carry_mounts(message, &reply->mounts);
    carry_staged_view(message, &reply->staged);
    carry_flag(message, &reply->has_conflicts);
    carry_flag(message, &reply->needs_setup);
    carry_flag(message, &reply->is_busy);
    carry_flag(message, &reply->is_patched);
    carry_flag(message, &reply->commit_is_all);
    carry_flag(message, &reply->check_files_altered);
    carry_optional_text(message, &reply->review);
    carry_flag(message, &reply->host_changed);
    carry_flag(message, &reply->landing_prepared);
    carry_flag(message, &reply->landed);
    carry_json(message, &reply->records);
    carry_optional_text(message, &reply->layer.digest);
    carry_flag(message, &reply->layer.cached);
    carry_strings(message, &reply->layer.changed_inputs);
}

static void carry_job(struct message *message, struct internal_job *job)
{
    carry_strings(message, &job->argv);
    carry_strings(message, &job->env);
    carry_text(message, &job->cwd);
    carry_mounts(message, &job->mounts);
    carry_number(message, &job->wall_seconds, UINT32_MAX);
}

void carry_upcall(struct message *message, struct upcall *upcall)
{
    carry_number(message, &upcall->kind, UPCALL_WITHDRAW_RECEIPT);
    switch (upcall->kind) {
    case UPCALL_NOTICE:
    case UPCALL_OPEN:
    case UPCALL_WITHDRAW_RECEIPT:
        carry_text(message, &upcall->text);
        break;
    case UPCALL_MOVE_SUBMODULE:
        carry_text(message, &upcall->text);
        carry_text(message, &upcall->root);
        break;
    case UPCALL_PROGRESS:
        carry_optional_text(message, &upcall->text);
        break;
    case UPCALL_FINDING:
    case UPCALL_REPORT:
        carry_error(message, &upcall->finding);
        break;
    case UPCALL_LOG:
        carry_bytes(message, &upcall->bytes, &upcall->size);
        break;
    case UPCALL_JOB:
        carry_job(message, &upcall->job);
        break;
    case UPCALL_TRY_OVERLAY:
        carry_staged_view(message, &upcall->view);
        break;
    case UPCALL_REPLY:
    case UPCALL_CHECK_TIME:
    case UPCALL_RECOVER:
        break;
    }
}

void carry_upcall_answer(struct message *message, struct upcall_answer *answer)
{
    carry_error(message, &answer->error);
    carry_number(message, &answer->status, UINT8_MAX);
    carry_optional_text(message, &answer->output);
}

void carry_opened(struct message *message, void *value)
{
    struct opened *opened = value;
    carry_fd(message, &opened->fd);
    carry_int(message, &opened->cause);
}
