/* The part of stage.h that describes the patch for its proof. */
#include "changes/stage.h"

void stage_run_note_change(struct stage_run *run)
{
    const struct change_source source = {&run->view,         run->git,    run->host_fd,
                                         &run->record.files, &run->edits, &run->patch};
    struct error error;
    if (checked_change_find(run->uplink->arena, &source, &run->change, &error) < 0)
        uplink_notice(run->uplink, "a commit of this patch can carry no proof: %s", error.message);
}

cJSON *stage_run_change_to_json(const struct stage_run *run)
{
    if (!run || !run->change.lines.hex[0])
        return NULL;
    cJSON *json = cJSON_CreateObject();
    json_add_text(json, "lines", run->change.lines.hex);
    json_add_text(json, "base_tree", run->change.base_tree);
    json_add_text(json, "tree", run->change.tree);
    json_add_text(json, "builds_on", run->builds_on);
    return json;
}
