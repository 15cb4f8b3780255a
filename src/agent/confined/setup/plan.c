#include "agent/confined/setup/plan.h"

#include "agent/confined/setup/attachments.h"
#include "agent/confined/setup/briefing.h"
#include "agent/confined/setup/follow_up.h"
#include "agent/confined/setup/instructions.h"
#include "agent/confined/setup/launch.h"
#include "agent/confined/setup/mcp_plan.h"
#include "agent/confined/setup/plan_cli.h"
#include "agent/confined/setup/plan_texts.h"
#include "agent/confined/setup/skills.h"
#include "base/path.h"
#include "base/text.h"
#include "plan/protection.h"

#include <string.h>
#include <sys/stat.h>

enum {
    FOLDERS_MAX = 32
};

bool agent_keeps_conversation(const struct plan *plan, const struct agent_plan *agent)
{
    return agent->lane->conversations && agent_takes_task(plan->contract->agent);
}

/* The run may read its state but not write it: only tallybox saves conversations there. */
static int plan_state(struct plan *plan, struct agent_plan *agent, struct error *error)
{
    const char *resume = plan->contract->agent->resume;
    if (!agent->state)
        return 0;
    if (plan->kind->has_mounts && authority_access(&plan->authority, agent->state) == ACCESS_WRITE)
        request_own_bind(&plan->requests, agent->state, agent->state, S_IFDIR, false);
    if (!resume)
        return 0;
    agent->resumed_in = agent->state;
    const struct conversation conversation = agent_conversation(plan, agent, resume, agent->state);
    return conversation_check(&conversation, error);
}

static void bind_in_home(struct plan *plan, const struct agent_plan *agent, const char *name,
                         mode_t type, bool writable)
{
    request_own_bind(&plan->requests, path_join(&plan->arena, agent->home, name),
                     path_join(&plan->arena, agent->host_home, name), type, writable);
}

/* A CLI makes dozens of files that nobody reads again, and a disk is slow to remove them. */
static void plan_home_in_memory(struct plan *plan, const struct agent_plan *agent,
                                const char *parent)
{
    const struct lane *lane = agent->lane;
    request_own_private(&plan->requests, parent);
    request_own_private(&plan->requests, agent->home);
    if (agent_keeps_conversation(plan, agent))
        bind_in_home(plan, agent, lane->conversations, S_IFDIR, true);
}

static void place_home(struct plan *plan, struct agent_plan *agent)
{
    struct arena *arena = &plan->arena;
    agent->home = path_join(arena, plan_inside(plan, arena, AGENT_FOLDER), agent->lane->home);
    agent->host_home =
        plan->kind->has_mounts ? path_join(arena, plan->scratch, AGENT_FOLDER) : agent->home;
}

/* Without mounts, a symlink in the CLI's own directory leads there. */
static void plan_shared_conversations(struct plan *plan, const struct agent_plan *agent)
{
    if (!agent->conversations)
        return;
    const char *name = agent->lane->conversations;
    const char *shared = path_join(&plan->arena, agent->conversations, name);
    const char *inside = path_join(&plan->arena, agent->home, name);
    request_own_bind(&plan->requests, plan->kind->has_mounts ? inside : shared, shared, S_IFDIR,
                     true);
}

/* Evaluates the lane's steps, and mounts each file that they write, or its directory, read-only. */
static int plan_home(struct plan *plan, const struct agent_plan *agent, struct error *error)
{
    const struct launch_network network = {.url = agent->api ? "url" : NULL, .key = "key"};
    const char *inside = plan_inside(plan, &plan->arena, AGENT_FOLDER);
    struct launch launch;
    if (launch_render(&plan->arena, plan, agent, &network, &launch, error) < 0)
        return -1;
    plan_shared_conversations(plan, agent);
    if (!plan->kind->has_mounts) {
        request_own_bind(&plan->requests, inside, inside, S_IFDIR, true);
        return 0;
    }

    struct strings bound = {0};
    bool rewrites = false;
    list_each (file, &launch.files) {
        const char *top = arena_bytes(&plan->arena, file->name, strcspn(file->name, "/"));
        if (strings_contain(&agent->lane->rewritten, top)) {
            rewrites = true;
        } else if (!strings_contain(&bound, top)) {
            list_add(&plan->arena, &bound, top);
            bind_in_home(plan, agent, top, strchr(file->name, '/') ? S_IFDIR : S_IFREG, false);
        }
    }
    /* As a mount point, the directory cannot be renamed away from its read-only files. */
    if (rewrites)
        request_own_bind(&plan->requests, agent->home, agent->host_home, S_IFDIR, true);
    else
        plan_home_in_memory(plan, agent, inside);
    return 0;
}

static int cover_settings_in(struct plan *plan, const struct agent_plan *agent, const char *folder,
                             struct error *error)
{
    const struct lane *lane = agent->lane;
    list_each (name, &lane->repository_settings) {
        struct resolved settings;
        if (plan_resolve(plan, path_join(&plan->arena, folder, *name), &settings, error) < 0)
            return -1;
        if (!settings.exists || authority_access(&plan->authority, settings.path) == ACCESS_NONE)
            continue;
        if (!plan->kind->has_mounts)
            return fail(error, REASON_ENFORCEMENT_UNAVAILABLE,
                        "%s would obey %s, which only a managed boundary can hide; remove it, or "
                        "use that kind",
                        lane->name, settings.path);
        plan_add_empty(plan, &settings);
    }
    return 0;
}

/* A CLI looks upwards for its repository's root. */
static int cover_repository_settings(struct plan *plan, const struct agent_plan *agent,
                                     struct error *error)
{
    if (!agent->lane->repository_settings.count)
        return 0;
    const char *folder = path_within(plan->cwd, INSIDE_FOLDER) ? plan->workspace : plan->cwd;
    for (; !text_equal(folder, "/"); folder = path_parent(&plan->arena, folder))
        if (authority_access(&plan->authority, folder) != ACCESS_NONE &&
            cover_settings_in(plan, agent, folder, error) < 0)
            return -1;
    return 0;
}

static void add_folder(struct plan *plan, struct agent_plan *agent, const char *path)
{
    struct resolved found;
    if (agent->folders.count == FOLDERS_MAX || !plan_try_resolve(plan, path, &found) ||
        !found.parent_exists || authority_access(&plan->authority, found.path) == ACCESS_NONE)
        return;
    const char *folder = found.path;
    if (!found.exists || !S_ISDIR(found.status.st_mode))
        folder = path_parent(&plan->arena, folder);
    if (!path_within(folder, plan->cwd) && !text_equal(folder, "/"))
        strings_add_once(&plan->arena, &agent->folders, folder);
}

static void plan_folders(struct plan *plan, struct agent_plan *agent)
{
    add_folder(plan, agent, plan->workspace);
    list_each (link, &plan->contract->links)
        add_folder(plan, agent, link->text);
    list_each (grant, &plan->boundary.grants)
        add_folder(plan, agent, grant->path);
}

int agent_plan_complete(struct plan *plan, struct agent_plan *agent, struct error *error)
{
    /* The next run will obey the lane's files and the wrapper, so this run must not change them. */
    const struct agent *asked = plan->contract->agent;
    if (asked->wrapper)
        plan_protect(plan, asked->wrapper);
    list_each (path, &agent->lane->writable_files)
        plan_protect(plan, *path);
    place_home(plan, agent);
    plan_folders(plan, agent);
    if (plan_agent_texts(plan, agent, error) < 0 ||
        (!asked->wrapped && plan_agent_instructions(plan, agent, error) < 0) ||
        plan_state(plan, agent, error) < 0 || plan_agent_cli(plan, agent, error) < 0 ||
        plan_agent_skills(plan, agent, error) < 0 ||
        plan_agent_attachments(plan, agent, error) < 0 ||
        plan_agent_servers(plan, agent, error) < 0 || follow_up_plan(plan, agent, error) < 0)
        return -1;
    agent->told = briefing_for_task(&plan->arena, plan, agent);
    if (plan_home(plan, agent, error) < 0)
        return -1;
    return cover_repository_settings(plan, agent, error);
}

struct digest agent_plan_digest(const struct agent_plan *agent)
{
    const char *const bound[] = {agent->cli_digest.hex, agent->lane->digest.hex, agent->prompt,
                                 agent->instructions,   agent->schema,           agent->state};
    struct hasher hasher;
    hasher_start(&hasher);
    for (size_t i = 0; i < COUNT(bound); i++)
        hasher_add_text(&hasher, bound[i]);
    list_each (file, &agent->copies) {
        hasher_add_text(&hasher, file->name);
        hasher_add_text(&hasher, digest_bytes(file->bytes, file->size).hex);
        hasher_add(&hasher, &file->mode, sizeof file->mode);
    }
    list_each (server, &agent->servers)
        hasher_add_text(&hasher, server->host_socket);
    return hasher_finish(&hasher);
}

cJSON *agent_plan_to_json(const struct plan *plan, const struct agent_plan *agent)
{
    if (!agent)
        return NULL;
    cJSON *json = cJSON_CreateObject();
    json_add_text(json, "lane", agent->lane->name);
    json_add_text(json, "lane_file", agent->lane->path);
    json_add_text(json, "version", agent->version);
    json_add_text(json, "model", plan->contract->agent->model);
    json_add_text(json, "effort", plan->contract->agent->effort);
    json_add_text(json, "entry", agent->entry);
    json_add_strings(json, "files", &agent->files);
    json_add_text(json, "digest", agent->cli_digest.hex);
    json_add_text(json, "prompt_sha256", digest_text(agent->prompt).hex);
    json_add_strings(json, "instructions", &agent->instruction_files);
    json_add_text(json, "state", agent->state);
    json_add_strings(json, "skills", &agent->skills);
    return json;
}
