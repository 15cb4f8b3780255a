#include "agent/lane_check.h"

#include "agent/protocol.h"
#include "base/system.h"

static int check_effort(const struct lane *lane, const char *effort, struct error *error)
{
    if (!effort || strings_contain(&lane->efforts, effort))
        return 0;
    if (!lane->efforts.count)
        return fail(error, REASON_INVALID_CONTRACT,
                    "/agent/effort: the %s lane cannot set an effort; remove it, and choose a "
                    "model whose name includes the effort",
                    lane->name);
    scoped(arena) struct arena arena = {0};
    return fail(error, REASON_INVALID_CONTRACT,
                "/agent/effort: the %s lane has no effort \"%.200s\"; choose from %s", lane->name,
                effort, text_join(&arena, &lane->efforts, ", "));
}

static int refuse_field(const struct lane *lane, const char *field, const char *lack,
                        struct error *error)
{
    return fail(error, REASON_INVALID_CONTRACT,
                "/agent/%s: the %s lane %s; remove it, or use another lane", field, lane->name,
                lack);
}

static int check_interactive(const struct lane *lane, const struct agent *agent,
                             struct error *error)
{
    if (!lane->features[FEATURE_INTERACTIVE])
        return refuse_field(lane, "interactive", "has no terminal interface", error);
    const char *field = NULL;
    if (agent->output_schema.value || agent->output_schema.path)
        field = "output_schema";
    else if (agent->max_turns)
        field = "max_turns";
    else if (agent->state)
        field = "state";
    if (field)
        return fail(
            error, REASON_INVALID_CONTRACT,
            "/agent/%s: this needs the CLI's event stream, and an interactive run has none; "
            "remove one of the two",
            field);
    return 0;
}

static int check_options(const struct lane *lane, const struct agent *agent, struct error *error)
{
    if (agent->wrapped && !lane->wrapping)
        return fail(
            error, REASON_LANE_UNSUPPORTED,
            "the %s lane cannot be wrapped: in a protocol that tallybox does not know, such "
            "as ACP, the CLI could have its client read files or run commands; wrap "
            "claude-code or codex",
            lane->name);
    if (agent->mcp.count && !lane->features[FEATURE_MCP])
        return refuse_field(lane, "mcp", "cannot be given MCP servers", error);
    if (agent->delegation == DELEGATION_ALLOW && lane->subagents == SUBAGENTS_NEVER)
        return refuse_field(lane, "delegation", "has no subagents whose tokens can be counted",
                            error);
    if (agent->state && !lane->conversations)
        return refuse_field(lane, "state", "cannot keep a conversation", error);
    if (agent->interactive)
        return check_interactive(lane, agent, error);
    return 0;
}

static int check_agent(const struct lane *lane, const struct agent *agent, struct error *error)
{
    if (!agent->model && lane->needs_model)
        return fail(error, REASON_INVALID_CONTRACT,
                    "/agent/model: the %s lane has no default; add --model MODEL", lane->name);
    if (agent->model && !name_is_plain(agent->model, "-_.:/@+=,[]"))
        return fail(error, REASON_INVALID_CONTRACT,
                    "/agent/model: \"%.200s\" is not a model's id; write it as the provider does, "
                    "without spaces",
                    agent->model);
    if (agent->max_turns && !lane->features[FEATURE_MAX_TURNS])
        return fail(error, REASON_INVALID_CONTRACT,
                    "/agent/max_turns: the %s lane cannot limit turns; remove it, and bound the "
                    "run with `limits`",
                    lane->name);
    if (agent->resume && !session_id_valid(agent->resume))
        return fail(error, REASON_INVALID_CONTRACT,
                    "/agent/resume: \"%.200s\" is not a session's id; copy `agent.session_id` from "
                    "the earlier receipt",
                    agent->resume);
    return check_effort(lane, agent->effort, error);
}

static const char *api_as_written(const struct provider *provider)
{
    return provider->chat ? API_OPENAI_CHAT_NAME : api_names[provider->api];
}

enum provider_api lane_api_family(const char *api)
{
    enum provider_api family = API_ANTHROPIC;
    while (api_names[family + 1] && !text_starts(api, api_names[family]))
        family++;
    return family;
}

const char *lane_api(const struct lane *lane, const struct contract *contract)
{
    const struct provider *provider = contract->provider;
    if (!provider || !provider->api)
        return lane_is_metered(lane) ? lane->apis.items[0] : NULL;
    if (strings_contain(&lane->apis, api_as_written(provider)))
        return api_as_written(provider);
    if (provider->api == API_OPENAI && strings_contain(&lane->apis, API_OPENAI_CHAT_NAME))
        return API_OPENAI_CHAT_NAME;
    return NULL;
}

static int check_provider(const struct lane *lane, const struct contract *contract,
                          struct error *error)
{
    const struct provider *provider = contract->provider;
    const char *budget = limits_budget_name(&contract->limits);
    if (!lane_is_metered(lane) && (provider || budget))
        return fail(error, REASON_INVALID_CONTRACT,
                    "/%s%s: the gateway cannot read the %s lane's traffic, so this cannot be "
                    "enforced; remove it",
                    provider ? "provider" : "limits/", provider ? "" : budget, lane->name);
    scoped(arena) struct arena arena = {0};
    if (provider && provider->platform != PLATFORM_DIRECT &&
        !strings_contain(&lane->platforms, platform_names[provider->platform]))
        return fail(
            error, REASON_INVALID_CONTRACT,
            "/provider/platform: the %s lane does not run on %s; choose another lane or platform",
            lane->name, platform_names[provider->platform]);
    if (provider && !lane_api(lane, contract))
        return fail(error, REASON_INVALID_CONTRACT,
                    "/provider/api: this lane speaks %s, not %s; leave it out",
                    text_join(&arena, &lane->apis, ", "), api_as_written(provider));
    return 0;
}

static int check_variable(const struct lane *lane, const char *field, const char *name,
                          struct error *error)
{
    list_each (start, &lane->variables)
        if (text_starts(name, *start))
            return fail(error, REASON_INVALID_CONTRACT,
                        "/%s: %.200s steers the CLI, so it belongs to the %s lane; remove it",
                        field, name, lane->name);
    return 0;
}

int lane_check(const struct lane *lane, const struct contract *contract, struct error *error)
{
    const bool caller_steers = contract->agent->wrapped;
    list_each (variable, &contract->env)
        if (!caller_steers && check_variable(lane, "env", variable->name, error) < 0)
            return -1;
    list_each (name, &contract->pass_env)
        if (!caller_steers && check_variable(lane, "pass_env", *name, error) < 0)
            return -1;
    if (check_agent(lane, contract->agent, error) < 0 ||
        check_options(lane, contract->agent, error) < 0)
        return -1;
    return check_provider(lane, contract, error);
}

const char *lane_key_variable(const struct lane *lane)
{
    const char *const *names = lane->key_variables.items;
    if (!names)
        return NULL;
    return first_set_variable(names) ?: names[0];
}
