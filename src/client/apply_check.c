#include "client/apply_check.h"

#include "base/file.h"
#include "base/lists.h"
#include "base/path.h"
#include "base/system.h"
#include "changes/review.h"
#include "cli/request.h"
#include "client/apply_contract.h"
#include "client/follower.h"
#include "client/show_checks.h"

/* The launcher passes its stdin on to the command, which reads the script from there. */
static int start_with_script(struct follower *follower, const struct launcher_call *call,
                             const struct buffer *script, struct error *error)
{
    scoped(fd) int script_fd = file_from_memory(script->data, script->size);
    if (script_fd < 0 || dup2(script_fd, STDIN_FILENO) < 0)
        return fail_system(error, "cannot hand the files to the check");
    return follower_start(follower, *call, error);
}

/* The receipt comes straight from the launcher, so its signature is not checked. */
static int read_receipt(struct follower *follower, bool quiet, struct saved_run *check,
                        struct error *error)
{
    scoped(buffer) struct buffer receipt = {0};
    if (follower->signal)
        return fail(error, REASON_CANCELLED, "a signal came, so nothing has landed");
    if (launcher_read(follower->launchers[0].receipt_fd, &receipt) < 0 ||
        saved_run_load(check, &receipt, NULL, NULL, error))
        return fail(error, REASON_LAUNCHER_ERROR,
                    "the check left no receipt, so nothing has landed");
    if (json_text_is(check->predicate, "outcome", outcome_name(OUTCOME_REFUSED)))
        return fail(error, REASON_ACCEPTANCE_FAILED, "cannot start the check: %s: %s",
                    text_of(check->predicate, "reason"), text_of(check->predicate, "message"));
    scoped(page) struct page page = screen_page(&follower->screen.kept);
    page.label = "Check";
    if (!quiet && cJSON_IsObject(json_get(check->predicate, "acceptance")) &&
        !json_text_is(check->predicate, "outcome", outcome_name(OUTCOME_SUCCEEDED)))
        add_check(&page, check->predicate);
    screen_settle(&follower->screen);
    return 0;
}

int apply_check_run(const struct saved_run *run, const struct apply_request *request,
                    const struct buffer *script, struct saved_run *check, struct error *error)
{
    scoped(check_launch) struct check_launch launch = {0};
    scoped(buffer) struct buffer whole = {0};
    if (check_launch_make(run, request, &launch, error) < 0)
        return fail_wrap(error, error->reason, "cannot start the check");
    if (launch.starts_elsewhere)
        buffer_printf(&whole, "cd %s\n", text_shell_word(run->arena, request->workspace));
    buffer_append(&whole, script->data, script->size);
    const struct launcher_call call = {.words = launch.words.items,
                                       .contract = &launch.bytes,
                                       .captures_stdout = true,
                                       .reports_status = !request->quiet,
                                       .pipes_stderr = !request->quiet};
    scoped(follower) struct follower follower = {run->arena, &run->places, launch.contract,
                                                 .count = 1};
    const int started = start_with_script(&follower, &call, &whole, error);
    while (follower_wait(&follower, &(size_t){0}, &(int){0}))
        continue;
    follower_unblock(&follower);
    return started < 0 ? -1 : read_receipt(&follower, request->quiet, check, error);
}

static const char *find_missing(const struct staged_files *files, const struct staged_files *others)
{
    list_each (file, files) {
        const struct staged_file *other = staged_find(others, file->path);
        if (!file->outside_patch && !(other && file_version_equal(&file->before, &other->before) &&
                                      file_version_equal(&file->after, &other->after)))
            return file->path;
    }
    return NULL;
}

const char *apply_check_difference(const struct staged_files *left,
                                   const struct staged_files *right)
{
    return find_missing(left, right) ?: find_missing(right, left);
}

/* The run may have stopped before its own check, so only this one knows all that is to be held. */
static int check_review(const struct saved_run *check, const struct apply_request *request,
                        struct error *error)
{
    struct held_files held = {0};
    bool is_for_check = false;
    list_each (file, &check->stage.review) {
        if (!review_is_in_patch(file) || staged_covers(&request->selection.written, file->path))
            continue;
        list_add(check->arena, &held, *file);
        is_for_check = is_for_check || file->cause == HELD_CHECK;
    }
    if (!held.count)
        return 0;
    return fail(error, REASON_REVIEW_REQUIRED,
                "%s, so nothing has landed; read them with `tallybox diff`, and add %sto land them",
                is_for_check ? "the check passes only with the patch's edits to its own files"
                             : "the patch changes files that other tools run without asking",
                review_flags(check->arena, &held));
}

int apply_check_judge(const struct saved_run *check, const struct apply_request *request,
                      const struct staged_files *files, struct error *error)
{
    const cJSON *predicate = check->predicate;
    const bool passed = json_text_is(predicate, "outcome", outcome_name(OUTCOME_SUCCEEDED)) ||
                        json_text_is(predicate, "reason", reason_name(REASON_REVIEW_REQUIRED));
    if (json_text_is(predicate, "reason", reason_name(REASON_EXIT_STATUS)))
        return fail(
            error, REASON_ACCEPTANCE_FAILED,
            "the check's boundary does not let the patch be written, so nothing has landed");
    if (!passed)
        return fail(error, REASON_ACCEPTANCE_FAILED, "%s: %s",
                    files->count ? "nothing has landed" : "the workspace as it is now fails",
                    text_of(predicate, "message"));
    const char *unseen = apply_check_difference(files, &check->stage.files);
    if (unseen)
        return fail(error, REASON_APPLY_CONFLICT,
                    "the check did not see %s as it would land, so nothing has landed; git may "
                    "ignore it, or the boundary protect it",
                    unseen);
    return check_review(check, request, error);
}
