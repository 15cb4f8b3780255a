/* The part of stage.h that describes the patch for its proof. */
#include "changes/stage.h"

#include "base/path.h"
#include "base/text.h"

/* With accept.pristine, the check sees some files of the patch as they were. */
static bool is_checked_in_part(const struct stage_run *run)
{
    list_each (file, &run->record.files)
        if (run->plan->contract->accept &&
            stage_plan_is_pristine(run->plan, run->stage, file->path,
                                   file->before.mode == FILE_LINK || file->after.mode == FILE_LINK))
            return true;
    return false;
}

/* The view has only the workspace, but a grant may show more of the repository. */
static bool sees_beyond_workspace(const struct stage_run *run)
{
    const struct plan *plan = run->plan;
    const char *root = run->stage->worktree.indexes.items[0].root;
    if (text_equal(root, plan->workspace))
        return false;
    list_each (grant, &plan->authority.grants)
        if (path_within(root, grant->path) ||
            (path_below(grant->path, root) && !path_within(grant->path, plan->workspace) &&
             !staged_git_length(path_relative(grant->path, root))))
            return true;
    return false;
}

void stage_run_note_change(struct stage_run *run)
{
    const struct change_source source = {&run->view,         run->git,    run->host_fd,
                                         &run->record.files, &run->edits, &run->patch};
    struct error error;
    run->change_is_due = false;
    if (checked_change_find(run->uplink->arena, &source, &run->change, &error) < 0)
        uplink_notice(run->uplink, "a commit of this patch can carry no proof: %s", error.message);
    if (run->change.tree && (is_checked_in_part(run) || (sees_beyond_workspace(run) &&
                                                         !git_run_is_clean_outside(run->git_run))))
        run->change.base_tree = run->change.tree = NULL;
}

cJSON *stage_run_change_to_json(struct stage_run *run)
{
    /* Such a run has failed, and its proof says so. Its view may be gone. */
    if (run && run->change_is_due && run->view.base && run->view.fd >= 0)
        stage_run_note_change(run);
    if (!run || !run->change.lines.hex[0])
        return NULL;
    cJSON *json = cJSON_CreateObject();
    json_add_text(json, "lines", run->change.lines.hex);
    json_add_text(json, "base_tree", run->change.base_tree);
    json_add_text(json, "tree", run->change.tree);
    json_add_strings(json, "builds_on", &run->builds_on);
    json_add_flag(json, "pristine", is_checked_in_part(run));
    return json;
}
