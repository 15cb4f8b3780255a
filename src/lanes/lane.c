#include "lanes/lane.h"

#include "base/text.h"
#include "lanes/registry.h"

#include <ctype.h>

enum {
    NAME_LENGTH_MAX = 200
};

#define DECLARATION(name) extern const struct lane name;
#define ADDRESS(name) &(name),
LANES(DECLARATION)

const struct lane *const lanes[] = {LANES(ADDRESS) NULL};
const char *const unsupported_lanes[] = {"muse", "agy", NULL};

static void append_choice(struct buffer *choices, const char *choice)
{
    buffer_printf(choices, "%s%s", choices->size ? ", " : "", choice);
}

const struct lane *lane_find(const char *name, struct error *error)
{
    scoped(buffer) struct buffer choices = {0};
    struct suggestion suggestion = {.word = name};
    const char *meant = NULL;
    for (const struct lane *const *lane = lanes; *lane; lane++) {
        if (text_equal((*lane)->name, name))
            return *lane;
        if (text_equal((*lane)->program, name))
            meant = (*lane)->name;
        suggestion_offer(&suggestion, (*lane)->name);
        append_choice(&choices, (*lane)->name);
    }
    if (text_among(name, unsupported_lanes))
        error_set(error, REASON_LANE_UNSUPPORTED,
                  "%s has no lane, because its usage and delegation cannot be checked; run it as a "
                  "plain command: tallybox run -- %s ...",
                  name, name);
    else if (meant || suggestion.best)
        error_set(error, REASON_LANE_UNSUPPORTED, "there is no lane \"%s\"; did you mean \"%s\"?",
                  name, meant ? meant : suggestion.best);
    else
        error_set(error, REASON_LANE_UNSUPPORTED, "there is no lane \"%.200s\"; choose from %s",
                  name, buffer_text(&choices));
    return NULL;
}

static bool is_plain_name(const char *text, const char *punctuation)
{
    size_t length = 0;
    while (isalnum((unsigned char)text[length]) ||
           (length && text[length] && strchr(punctuation, text[length])))
        length++;
    return length && length <= NAME_LENGTH_MAX && !text[length];
}

bool session_id_valid(const char *id)
{
    return is_plain_name(id, "-_");
}

static int check_effort(const struct lane *lane, const char *effort, struct error *error)
{
    if (!effort || text_among(effort, lane->efforts))
        return 0;
    if (!lane->efforts)
        return fail(error, REASON_INVALID_CONTRACT,
                    "/agent/effort: the %s lane cannot set an effort; remove it, and choose a "
                    "model whose name includes the effort",
                    lane->name);
    scoped(buffer) struct buffer choices = {0};
    for (const char *const *choice = lane->efforts; *choice; choice++)
        append_choice(&choices, *choice);
    return fail(error, REASON_INVALID_CONTRACT,
                "/agent/effort: the %s lane has no effort \"%.200s\"; choose from %s", lane->name,
                effort, buffer_text(&choices));
}

static int check_agent(const struct lane *lane, const struct agent *agent, struct error *error)
{
    if (!is_plain_name(agent->model, "-_.:/@+=,[]"))
        return fail(error, REASON_INVALID_CONTRACT,
                    "/agent/model: \"%.200s\" is not a model's id; write it as the provider does, "
                    "without spaces",
                    agent->model);
    if (agent->max_turns && !lane->limits_turns)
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

static int check_provider(const struct lane *lane, const struct contract *contract,
                          struct error *error)
{
    const struct provider *provider = contract->provider;
    const bool budgeted =
        contract->limits.given[LIMIT_TOKENS] && isfinite(contract->limits.value[LIMIT_TOKENS]);
    if (lane->api == API_UNSET && (provider || budgeted))
        return fail(error, REASON_INVALID_CONTRACT,
                    "%s: the gateway cannot read the %s lane's traffic, so this cannot be "
                    "enforced; remove it",
                    provider ? "/provider" : "/limits/tokens", lane->name);
    return 0;
}

static int check_variable(const struct lane *lane, const char *field, const char *name,
                          struct error *error)
{
    for (const char *const *start = lane->variables; *start; start++)
        if (text_starts(name, *start))
            return fail(error, REASON_INVALID_CONTRACT,
                        "/%s: %.200s steers the CLI, so it belongs to the %s lane; remove it",
                        field, name, lane->name);
    return 0;
}

int lane_check(const struct lane *lane, const struct contract *contract, struct error *error)
{
    list_each (variable, &contract->env)
        if (check_variable(lane, "env", variable->name, error) < 0)
            return -1;
    list_each (name, &contract->pass_env)
        if (check_variable(lane, "pass_env", *name, error) < 0)
            return -1;
    if (check_agent(lane, contract->agent, error) < 0)
        return -1;
    return check_provider(lane, contract, error);
}

const char *lane_key_variable(const struct lane *lane)
{
    for (const char *const *name = lane->key_variables; *name; name++) {
        const char *value = getenv(*name);
        if (value && *value)
            return *name;
    }
    return lane->key_variables[0];
}

bool lane_tool_delegates(const struct lane *lane, const char *tool)
{
    const char *namespace_end = strrchr(tool, '.');
    return text_among(namespace_end ? namespace_end + 1 : tool, lane->delegating_tools);
}
