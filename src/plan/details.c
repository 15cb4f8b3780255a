#include "plan/print.h"

#include <math.h>

static const char *const mount_kind_names[] = {
    [MOUNT_BIND] = "bind",     [MOUNT_PRIVATE] = "private", [MOUNT_EMPTY] = "empty",
    [MOUNT_MASK] = "mask",     [MOUNT_TEXT] = "text",       [MOUNT_LINK] = "link",
    [MOUNT_FOLDER] = "folder", [MOUNT_PROC] = "proc",       [MOUNT_DEV] = "dev",
};

static const char *kind_of_mount(const struct mount *mount)
{
    if (mount->pin)
        return "pin";
    return mount->staged ? "staged" : mount_kind_names[mount->kind];
}

static const char *access_of_mount(const struct mount *mount)
{
    if (mount->kind == MOUNT_MASK)
        return "none";
    if (mount->connects)
        return "connect";
    if (mount->discards)
        return "scratch";
    return mount->writable ? "write" : "read";
}

static cJSON *mounts_to_json(const struct mounts *mounts)
{
    cJSON *json = cJSON_CreateArray();
    list_each (mount, mounts) {
        cJSON *item = json_add_object(json, NULL);
        json_add_text(item, "path", mount->path);
        json_add_text(item, "kind", kind_of_mount(mount));
        json_add_text(item, "access", access_of_mount(mount));
        if (mount->kind == MOUNT_BIND || mount->kind == MOUNT_LINK)
            json_add_text(item, "source", mount->source);
    }
    return json;
}

static cJSON *limits_to_json(const struct limits *limits)
{
    cJSON *json = cJSON_CreateObject();
    for (enum limit i = 0; i < LIMIT_COUNT; i++)
        json_add(json, limit_name(i),
                 isfinite(limits->value[i]) ? cJSON_CreateNumber(limits->value[i]) : NULL);
    return json;
}

static void add_absent(cJSON *json, const char *key, const struct resolveds *paths)
{
    cJSON *absent = json_array_in(json, key);
    list_each (path, paths)
        if (!path->exists)
            json_add_text(absent, NULL, path->path);
}

void plan_add_details(cJSON *json, const struct plan *plan)
{
    json_add(json, "limits", limits_to_json(&plan->limits));
    json_add(json, "mounts", mounts_to_json(&plan->mounts));
    json_add_strings(json, "skipped", &plan->skipped);
    json_add_strings(json, "prepared", &plan->prepared);
    json_add_strings(json, "must_stay_absent", &plan->absent);
    const struct resolved_boundary *boundary = &plan->permissions.boundary;
    cJSON *absent = json_add_object(json, "absent");
    add_absent(absent, "deny", &boundary->deny);
    add_absent(absent, "protect", &boundary->guarded);
    add_absent(absent, "protect", &boundary->protect);
    cJSON *matches = json_add_object(json, "matches");
    json_add_strings(matches, "deny", &boundary->deny_matches);
    json_add_strings(matches, "protect", &boundary->protect_matches);
    json_add_strings(json, "notices", &plan->notices);
}
