#include "receipt/changes.h"

static const char *const change_names[] = {
    [CHANGE_ADDED] = "added",
    [CHANGE_MODIFIED] = "modified",
    [CHANGE_DELETED] = "deleted",
};

static cJSON *change_to_json(const struct change *change)
{
    cJSON *json = cJSON_CreateObject();
    json_add_path(json, change->path);
    json_add_text(json, "kind", change_names[change->kind]);
    json_add_text(json, "sha256", change->sha256);
    if (change->ignored)
        json_add_flag(json, "ignored", true);
    return json;
}

cJSON *changes_to_json(const struct changes_record *record)
{
    if (!record)
        return NULL;
    cJSON *json = cJSON_CreateObject();
    json_add_count(json, "count", record->count);
    json_add_flag(json, "truncated", record->truncated);
    if (record->has_ignored)
        json_add_count(json, "ignored", record->ignored);
    cJSON *files = json_add_array(json, "files");
    list_each (change, &record->files)
        json_add(files, NULL, change_to_json(change));
    return json;
}
