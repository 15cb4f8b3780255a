#include "plan/agent.h"

#include "base/path.h"
#include "base/text.h"

enum {
    FOLDERS_MAX = 32
};

/* Without a gateway the key goes inside and nothing is counted, and a ceiling has a say in both. */
static int check_unmetered(const struct plan *plan, struct error *error)
{
    const struct lane *lane = plan->agent->lane;
    const char *key = lane_key_variable(lane);
    if (!plan->ceiling)
        return 0;
    if (isfinite(plan->limits.value[LIMIT_TOKENS]))
        return fail(error, REASON_EXCEEDS_CEILING,
                    "the ceiling limits tokens, which the %s lane cannot count; use another lane",
                    lane->name);
    if (!strings_contain(&plan->ceiling->pass_env, key))
        return fail(error, REASON_EXCEEDS_CEILING,
                    "the %s lane passes %s into the sandbox, and the ceiling's pass_env lacks it",
                    lane->name, key);
    return 0;
}

static int plan_gateway(struct plan *plan, struct error *error)
{
    const struct lane *lane = plan->agent->lane;
    if (lane->api == API_UNSET)
        return check_unmetered(plan, error);
    struct provider defaults = {.api = lane->api, .key_env = lane_key_variable(lane)};
    list_add(&plan->arena, &defaults.models, plan->contract->agent->model);
    return plan_provider(plan, &defaults, error);
}

struct conversation plan_agent_conversation(const struct plan *plan, const char *session_id)
{
    return (struct conversation){
        .lane = plan->agent->lane,
        .id = session_id,
        .workspace = plan->workspace,
        .kind = plan->boundary.kind,
        .state = plan->agent->state,
        .home = plan->agent->host_home,
    };
}

bool plan_agent_reads_conversation(const struct plan *plan)
{
    return plan->contract->agent->state || plan->agent->lane->read_saved;
}

static void mount_made_later(struct plan *plan, const char *path, const char *source, mode_t type,
                             bool writable)
{
    plan_add_mount(plan, &(struct mount){.kind = MOUNT_BIND,
                                         .path = path,
                                         .source = source,
                                         .type = type,
                                         .writable = writable});
}

static int plan_state(struct plan *plan, struct error *error)
{
    const struct agent *agent = plan->contract->agent;
    struct resolved state;
    if (!agent->state)
        return 0;
    if (plan_reach(plan, "agent.state", agent->state, ACCESS_WRITE, &state, error) < 0)
        return -1;
    if ((state.exists && !S_ISDIR(state.status.st_mode)) ||
        path_within(plan->workspace, state.path))
        return fail(error, REASON_INVALID_CONTRACT,
                    "/agent/state: %s is a file, or holds the workspace; name a folder of its own",
                    state.path);
    plan->agent->state = state.path;
    if (plan->boundary.kind == KIND_MANAGED &&
        authority_access(&plan->authority, state.path) == ACCESS_WRITE)
        mount_made_later(plan, state.path, state.path, S_IFDIR, false);
    const struct conversation conversation = plan_agent_conversation(plan, agent->resume);
    return agent->resume ? conversation_check(&conversation, error) : 0;
}

static void bind_in_home(struct plan *plan, const char *name, mode_t type, bool writable)
{
    mount_made_later(plan, path_join(&plan->arena, plan->agent->home, name),
                     path_join(&plan->arena, plan->agent->host_home, name), type, writable);
}

/* A CLI makes dozens of files that nobody reads again, and a disk is slow to remove them. */
static void plan_home_in_memory(struct plan *plan, const char *parent)
{
    const struct lane *lane = plan->agent->lane;
    for (const char *const *path = WORDS(parent, plan->agent->home); *path; path++)
        plan_add_mount(
            plan, &(struct mount){
                      .kind = MOUNT_PRIVATE, .path = *path, .type = S_IFDIR, .writable = true});
    if (plan_agent_reads_conversation(plan))
        bind_in_home(plan, lane->conversations, S_IFDIR, true);
}

static void plan_home(struct plan *plan)
{
    struct arena *arena = &plan->arena;
    struct agent_plan *agent = plan->agent;
    const char *inside = plan_inside(plan, arena, "agent");
    agent->home = path_join(arena, inside, agent->lane->home);
    if (plan->boundary.kind != KIND_MANAGED) {
        agent->host_home = agent->home;
        mount_made_later(plan, inside, inside, S_IFDIR, true);
        return;
    }

    /* As a mount point, the folder cannot be renamed away from its read-only files. */
    agent->host_home = path_join(arena, plan->scratch, "agent");
    if (agent->lane->rewrites_settings)
        mount_made_later(plan, agent->home, agent->host_home, S_IFDIR, true);
    else
        plan_home_in_memory(plan, inside);
    for (const char *const *entry = agent->lane->configuration; *entry; entry++)
        bind_in_home(plan, arena_bytes(arena, *entry, strcspn(*entry, "/")),
                     strchr(*entry, '/') ? S_IFDIR : S_IFREG, false);
}

static int cover_settings_in(struct plan *plan, const char *folder, struct error *error)
{
    const struct lane *lane = plan->agent->lane;
    for (const char *const *name = lane->repository_settings; *name; name++) {
        struct resolved settings;
        if (plan_resolve(plan, path_join(&plan->arena, folder, *name), &settings, error) < 0)
            return -1;
        if (!settings.exists || authority_access(&plan->authority, settings.path) == ACCESS_NONE)
            continue;
        if (plan->boundary.kind != KIND_MANAGED)
            return fail(error, REASON_ENFORCEMENT_UNAVAILABLE,
                        "%s would obey %s, which only a managed boundary can hide; remove it, or "
                        "use that kind",
                        lane->name, settings.path);
        plan_add_empty(plan, &settings);
    }
    return 0;
}

/* A CLI looks upwards for its repository's root. */
static int cover_repository_settings(struct plan *plan, struct error *error)
{
    if (!plan->agent->lane->repository_settings)
        return 0;
    const char *folder = path_within(plan->cwd, INSIDE_FOLDER) ? plan->workspace : plan->cwd;
    for (; !text_equal(folder, "/"); folder = path_parent(&plan->arena, folder))
        if (authority_access(&plan->authority, folder) != ACCESS_NONE &&
            cover_settings_in(plan, folder, error) < 0)
            return -1;
    return 0;
}

static void add_folder(struct plan *plan, const char *path)
{
    struct resolved found;
    struct error ignored;
    if (plan->agent->folders.count == FOLDERS_MAX ||
        plan_resolve(plan, path, &found, &ignored) < 0 || !found.parent_exists ||
        authority_access(&plan->authority, found.path) == ACCESS_NONE)
        return;
    const char *folder = found.exists && S_ISDIR(found.status.st_mode)
                             ? found.path
                             : path_parent(&plan->arena, found.path);
    if (!path_within(folder, plan->cwd) && !text_equal(folder, "/"))
        strings_add_once(&plan->arena, &plan->agent->folders, folder);
}

static void plan_folders(struct plan *plan)
{
    add_folder(plan, plan->workspace);
    list_each (link, &plan->contract->links)
        add_folder(plan, link->text);
    list_each (grant, &plan->boundary.grants)
        add_folder(plan, grant->path);
}

int plan_agent(struct plan *plan, struct hasher *digest, struct error *error)
{
    const struct lane *lane = lane_find(plan->contract->agent->lane, error);
    if (!lane || lane_check(lane, plan->contract, error) < 0)
        return -1;
    struct agent_plan *agent = plan->agent = arena_new(&plan->arena, struct agent_plan);
    agent->lane = lane;
    agent->data =
        arena_printf(&plan->arena, "%s/lanes/%s", plan->context.places->policies, lane->name);

    plan_home(plan);
    plan_folders(plan);
    if (plan_gateway(plan, error) < 0 || plan_agent_texts(plan, error) < 0 ||
        plan_state(plan, error) < 0 || plan_agent_cli(plan, error) < 0 ||
        cover_repository_settings(plan, error) < 0)
        return -1;

    const char *const bound[] = {agent->cli_digest.hex, agent->prompt, agent->instructions,
                                 agent->schema, agent->state};
    for (size_t i = 0; i < COUNT(bound); i++)
        hasher_add_text(digest, bound[i]);
    return 0;
}

const char *plan_agent_state(const struct plan *plan)
{
    return plan->agent ? plan->agent->state : NULL;
}

cJSON *plan_agent_to_json(const struct plan *plan)
{
    const struct agent_plan *agent = plan->agent;
    if (!agent)
        return NULL;
    cJSON *json = cJSON_CreateObject();
    json_add_text(json, "lane", agent->lane->name);
    json_add_text(json, "version", plan_agent_version(plan));
    json_add_text(json, "model", plan->contract->agent->model);
    json_add_text(json, "effort", plan->contract->agent->effort);
    json_add_text(json, "entry", agent->entry);
    json_add_strings(json, "files", &agent->files);
    json_add_text(json, "digest", agent->cli_digest.hex);
    json_add_text(json, "prompt_sha256", digest_bytes(agent->prompt, strlen(agent->prompt)).hex);
    json_add_strings(json, "instructions", &agent->instruction_files);
    json_add_text(json, "state", agent->state);
    return json;
}
