/* A plan as JSON, and the digest that an approval signs. */
#include "plan/draft.h"

static const char *const mount_kind_names[] = {
    [MOUNT_BIND] = "bind",     [MOUNT_PRIVATE] = "private", [MOUNT_EMPTY] = "empty",
    [MOUNT_MASK] = "mask",     [MOUNT_TEXT] = "text",       [MOUNT_LINK] = "link",
    [MOUNT_FOLDER] = "folder", [MOUNT_PROC] = "proc",       [MOUNT_DEV] = "dev",
};

static cJSON *mounts_to_json(const struct mounts *mounts)
{
    cJSON *json = cJSON_CreateArray();
    list_each (mount, mounts) {
        cJSON *item = json_add_object(json, NULL);
        json_add_text(item, "path", mount->path);
        json_add_text(item, "kind", mount->pin ? "pin" : mount_kind_names[mount->kind]);
        json_add_text(item, "access",
                      mount->kind == MOUNT_MASK ? "none"
                      : mount->writable         ? "write"
                                                : "read");
        if (mount->kind == MOUNT_BIND || mount->kind == MOUNT_LINK)
            json_add_text(item, "source", mount->source);
    }
    return json;
}

static cJSON *limits_to_json(const struct limits *limits)
{
    cJSON *json = cJSON_CreateObject();
    for (size_t i = 0; i < LIMIT_COUNT; i++)
        json_add(json, limit_names[i],
                 isfinite(limits->value[i]) ? cJSON_CreateNumber(limits->value[i]) : NULL);
    return json;
}

static cJSON *provider_to_json(const struct provider *provider)
{
    if (!provider)
        return NULL;
    cJSON *json = cJSON_CreateObject();
    json_add_text(json, "api", api_names[provider->api]);
    json_add_text(json, "url", provider->url);
    json_add_text(json, "key_env", provider->key_env);
    json_add_text(json, "key_file", provider->key_file);
    json_add_strings(json, "models", &provider->models);
    json_add_flag(json, "server_tools", provider->server_tools);
    json_add_flag(json, "allow_incomplete_usage", provider->allow_incomplete_usage);
    return json;
}

static cJSON *boundary_to_json(const struct plan *plan)
{
    cJSON *json = cJSON_CreateObject();
    json_add_text(json, "kind", kind_names[plan->boundary.kind]);
    json_add_count(json, "revision", plan->boundary.revision);
    json_add_text(json, "policy", policy_names[plan->boundary.policy]);
    json_add_strings(json, "include", &plan->boundary.include);
    json_add(json, "grants", grants_to_json(&plan->authority.grants));
    json_add_strings(json, "deny", &plan->authority.deny);
    json_add_strings(json, "protect", &plan->authority.protect);
    json_add_text(json, "git", git_mode_names[plan->boundary.git]);
    json_add(json, "network", host_rules_to_json(&plan->authority.network));
    json_add_text(json, "on_blocked", on_blocked_names[plan->boundary.on_blocked]);
    return json;
}

/* What the contract's words came to on this host, less all that differs from run to run. */
static void add_resolved(cJSON *json, const struct plan *plan)
{
    json_add_text(json, "workspace", plan->workspace);
    cJSON *executable = json_add_object(json, "executable");
    json_add_text(executable, "path", plan->executable.resolved);
    json_add_text(executable, "sha256", plan->executable.digest.hex);
    cJSON *links = json_add_object(json, "links");
    list_each (link, &plan->links)
        json_add_text(links, link->name, link->text);
    json_add(json, "boundary", boundary_to_json(plan));
    json_add(json, "provider", provider_to_json(plan->provider));
    json_add_text(json, "accept", plan->accept_program);
}

/* Any change to what is hashed here voids the approvals that users hold. */
struct digest plan_digest(const struct plan *plan, struct hasher *agent_texts)
{
    scoped(json) cJSON *json = cJSON_CreateObject();
    scoped(buffer) struct buffer text = {0};
    json_add(json, "contract", cJSON_Duplicate(plan->contract->json, true));
    json_add_text(json, "cwd", plan->contract->cwd ? plan->cwd : NULL);
    json_sort(json);
    add_resolved(json, plan);
    json_print(&text, json, JSON_COMPACT);
    hasher_add_text(agent_texts, text.data);
    return hasher_finish(agent_texts);
}

cJSON *plan_to_json(const struct plan *plan)
{
    scoped(arena) struct arena arena = {0};
    const struct strings names = environment_names(&arena, &plan->env);
    cJSON *json = cJSON_CreateObject();
    json_add_text(json, "digest", plan->digest.hex);
    json_add_strings(json, "argv", &plan->argv);
    json_add_text(json, "cwd", plan->cwd);
    json_add_strings(json, "env_names", &names);
    add_resolved(json, plan);
    json_add(json, "agent", plan_agent_to_json(plan));
    json_add(json, "limits", limits_to_json(&plan->limits));
    json_add(json, "mounts", mounts_to_json(&plan->mounts));
    json_add_strings(json, "skipped", &plan->skipped);
    json_add_strings(json, "prepared", &plan->prepared);
    json_add_strings(json, "must_stay_absent", &plan->absent);
    return json;
}
