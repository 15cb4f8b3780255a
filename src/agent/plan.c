#include "agent/plan.h"

#include "agent/lane_check.h"
#include "agent/lane_load.h"
#include "base/path.h"
#include "base/text.h"
#include "contract/platforms.h"

#include <ctype.h>
#include <fnmatch.h>
#include <string.h>
#include <sys/stat.h>

/* Without a gateway the key enters the sandbox and tokens go uncounted; a ceiling may object. */
static int check_unmetered(const struct plan *plan, const struct agent_plan *agent,
                           struct error *error)
{
    const struct lane *lane = agent->lane;
    const char *key = lane_key_variable(lane);
    if (!plan->permissions.ceiling)
        return 0;
    if (limits_budget_name(&plan->limits))
        return fail(error, REASON_EXCEEDS_CEILING,
                    "the ceiling limits %s, which the %s lane cannot count; use another lane",
                    limits_budget_name(&plan->limits), lane->name);
    if (!strings_contain(&plan->permissions.ceiling->written.pass_env, key))
        return fail(error, REASON_EXCEEDS_CEILING,
                    "the %s lane passes %s into the sandbox, and the ceiling's pass_env lacks it",
                    lane->name, key);
    return 0;
}

const struct provider *agent_provider_defaults(struct plan *plan, const struct agent_plan *agent)
{
    if (!agent->api)
        return NULL;
    struct provider defaults = {.api = lane_api_family(agent->api),
                                .key_env = lane_key_variable(agent->lane)};
    if (agent->exact_model)
        list_add(&plan->arena, &defaults.models, agent->exact_model);
    return arena_copy(&plan->arena, defaults);
}

static int check_delegation(const struct plan *plan, const struct lane *lane, struct error *error)
{
    if (lane->subagents != SUBAGENTS_ALWAYS || plan->context.own_test ||
        plan->contract->agent->delegation == DELEGATION_ALLOW)
        return 0;
    return fail(error, REASON_INVALID_CONTRACT,
                "/agent/delegation: the %s lane cannot turn subagents off; accept them with "
                "--delegation allow, or use another lane",
                lane->name);
}

static const char *key_variable_of(const struct provider *given, const struct agent_plan *agent)
{
    if (given &&
        (given->key_env || given->key_file || given->keyless || given->platform != PLATFORM_DIRECT))
        return given->key_env;
    const char *name = lane_key_variable(agent->lane);
    if (name)
        return name;
    return platform_defaults(PLATFORM_DIRECT, lane_api_family(agent->api))->key_variables[0];
}

/* A conversation holds what its runs read, so another ceiling gets another directory. */
const char *conversations_folder(struct arena *arena, const struct plan *plan,
                                 const struct lane *lane)
{
    const struct resolved_ceiling *ceiling = plan->permissions.ceiling;
    struct hasher hasher;
    hasher_start(&hasher);
    hasher_add_text(&hasher, plan->workspace);
    hasher_add_text(&hasher, ceiling ? ceiling->path : NULL);
    return arena_printf(arena, "%s/" STATE_CONVERSATIONS "/%s-%.32s", plan->state, lane->name,
                        hasher_finish(&hasher).hex);
}

static struct strings client_environment(struct arena *arena, const struct lane *lane)
{
    struct strings env = {0};
    for (char **entry = environ; *entry; entry++)
        list_each (pattern, &lane->client_variables)
            if (fnmatch(*pattern, arena_bytes(arena, *entry, strcspn(*entry, "=")), 0) == 0)
                list_add(arena, &env, arena_text(arena, *entry));
    return env;
}

struct agent_plan *agent_plan_open(struct plan *plan, struct error *error)
{
    const struct lane *lane = lane_load(plan, plan->contract->agent->lane, error);
    if (!lane || lane_check(lane, plan->contract, error) < 0 ||
        check_delegation(plan, lane, error) < 0)
        return NULL;

    struct agent_plan *agent = arena_new(&plan->arena, struct agent_plan);
    agent->lane = lane;
    agent->resume = plan->contract->agent->resume;
    const char *model = plan->contract->agent->model;
    agent->exact_model = model && !strings_contain(&lane->model_aliases, model) ? model : NULL;
    agent->api = lane_api(lane, plan->contract);
    if (plan->contract->agent->wrapped) {
        agent->conversations = conversations_folder(&plan->arena, plan, lane);
        agent->client_env = client_environment(&plan->arena, lane);
    }
    agent->key_variable = key_variable_of(plan->contract->provider, agent);
    if (!agent->api && check_unmetered(plan, agent, error) < 0)
        return NULL;
    return agent;
}

int agent_plan_state(struct plan *plan, struct agent_plan *agent, struct error *error)
{
    const char *named = plan->contract->agent->state;
    struct resolved state;
    if (!named)
        return 0;
    if (permissions_reach(&plan->permissions, "agent.state", named, ACCESS_WRITE, &state, error) <
        0)
        return -1;
    if ((state.exists && !S_ISDIR(state.status.st_mode)) ||
        path_within(plan->workspace, state.path))
        return fail(error, REASON_INVALID_CONTRACT,
                    "/agent/state: %s is a file, or holds the workspace; name a folder of its own",
                    state.path);
    agent->state = state.path;
    return 0;
}

bool version_valid(const char *text)
{
    size_t length = 0;
    while (isalnum((unsigned char)text[length]) || (text[length] && strchr(".-+", text[length])))
        length++;
    return !text[length] && length < VERSION_SIZE && isdigit((unsigned char)text[0]) &&
           text[strspn(text, "0123456789")] == '.';
}

int agent_check_version(const struct plan *plan, const struct agent_plan *agent,
                        const char *version, struct error *error)
{
    const char *wanted = plan->contract->agent->version;
    if (!wanted || text_equal(wanted, version))
        return 0;
    return fail(error, REASON_EXECUTABLE_MISMATCH,
                "%s is version %s, and agent.version is %.200s; install that one, or change the "
                "contract",
                agent->entry, version ? version : "unknown", wanted);
}
