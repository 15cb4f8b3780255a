/* Holds each part of a launch against the supervisor's ceiling. Without one, all passes. */
#include "base/text.h"
#include "contract/provider.h"
#include "plan/draft.h"

#define exceeds(error, ...) fail(error, REASON_EXCEEDS_CEILING, __VA_ARGS__)

int ceiling_load(struct plan *plan, const char *path, struct error *error)
{
    scoped(buffer) struct buffer bytes = {0};
    struct ceiling *ceiling = arena_new(&plan->arena, struct ceiling);
    struct found_boundary found;
    if (document_read(path, &bytes, error) < 0)
        return fail_wrap(error, error->reason, "the ceiling");
    if (ceiling_parse(&plan->arena, &bytes, ceiling, error) < 0 ||
        boundary_find(plan, &ceiling->boundary, USE_ALONE, &found, error) < 0)
        return fail_wrap(error, error->reason, "the ceiling %s", path);
    /* The ceiling's own grants may lead through a link that an earlier run made. */
    list_each (item, &found.grants)
        list_each (link, &item->resolved.trail)
            if (link->target && authority_granted(&found.writes, link->path) == ACCESS_WRITE &&
                !item->from_policy)
                return fail(error, REASON_PATH_ESCAPES,
                            "the ceiling's grant %s goes through the link %s, which a run could "
                            "have made; name the real path",
                            item->grant.path, link->path);
    plan->ceiling = ceiling;
    plan->ceiling_authority = found.authority;
    return 0;
}

static int check_authority(struct plan *plan, const char *who, const struct authority *authority,
                           struct error *error)
{
    struct delta missing;
    const char *denied;
    if (authority_contains(&plan->arena, &plan->ceiling_authority, authority, &missing, &denied))
        return 0;
    if (denied)
        return exceeds(error, "%s reaches %s, which the ceiling denies; deny it too", who, denied);
    return exceeds(error, "%s would %s, which the ceiling does not allow", who,
                   delta_describe(&plan->arena, &missing));
}

int ceiling_check_boundary(struct plan *plan, const struct boundary *boundary,
                           const struct authority *authority, struct error *error)
{
    if (!plan->ceiling)
        return 0;
    const struct boundary *most = &plan->ceiling->boundary;
    if (boundary->kind > most->kind)
        return exceeds(error, "the %s kind is weaker than the ceiling's, which is %s",
                       kind_names[boundary->kind], kind_names[most->kind]);
    if (most->git == GIT_READ_ONLY && boundary->git != GIT_READ_ONLY)
        return exceeds(error, "the ceiling keeps git read-only; set boundary.git to read-only");
    if (plan->ceiling->rejects_blocked && boundary->on_blocked != BLOCKED_REJECT)
        return exceeds(error, "the ceiling rejects blocked connections; drop boundary.on_blocked");
    return check_authority(plan, "the boundary", authority, error);
}

int ceiling_check_grant(struct plan *plan, const char *field, const struct grant *grant,
                        struct error *error)
{
    struct authority need = {0};
    list_add(&plan->arena, &need.grants, *grant);
    return plan->ceiling ? check_authority(plan, field, &need, error) : 0;
}

int ceiling_check_variables(const struct plan *plan, struct error *error)
{
    list_each (name, &plan->contract->pass_env)
        if (plan->ceiling && !strings_contain(&plan->ceiling->pass_env, *name))
            return exceeds(error, "pass_env names %s, and the ceiling's pass_env does not", *name);
    return 0;
}

int ceiling_check_limits(const struct plan *plan, struct limits *limits, struct error *error)
{
    for (size_t i = 0; plan->ceiling && i < LIMIT_COUNT; i++) {
        const double most = plan->ceiling->limits.value[i];
        if (!plan->ceiling->limits.given[i] || isinf(most))
            continue;
        if (limits->given[i] && limits->value[i] > most)
            return exceeds(error, "limits.%s is above the ceiling's %.15g; lower it, or drop it",
                           limit_names[i], most);
        if (limits->value[i] > most)
            limits->value[i] = most;
        limits->given[i] = true;
    }
    return 0;
}

static bool same_url(const char *left, const char *right)
{
    size_t lengths[] = {strlen(left), strlen(right)};
    lengths[0] -= left[lengths[0] - 1] == '/';
    lengths[1] -= right[lengths[1] - 1] == '/';
    return lengths[0] == lengths[1] && memcmp(left, right, lengths[0]) == 0;
}

static int check_key(struct plan *plan, const struct provider *most, struct error *error)
{
    const struct provider *provider = plan->provider;
    struct resolved file = {0};
    if (most->key_file && plan_resolve(plan, most->key_file, &file, error) < 0)
        return -1;
    const char *variable =
        most->key_env ? most->key_env : api_defaults(provider->api)->key_variable;
    if (most->key_file ? text_equal(provider->key_file, file.path)
                       : !provider->key_file && text_equal(provider->key_env, variable))
        return 0;
    return exceeds(error, "the provider's key would come from %s, and the ceiling allows only %s",
                   provider->key_file ? provider->key_file : provider->key_env,
                   most->key_file ? most->key_file : variable);
}

int ceiling_check_provider(struct plan *plan, struct error *error)
{
    const struct provider *provider = plan->provider;
    if (!plan->ceiling || !provider)
        return 0;
    const struct provider *most = plan->ceiling->provider;
    if (!most)
        return exceeds(error, "the launch uses a provider, and the ceiling names none");
    const char *url =
        most->url ? most->url : api_defaults(most->api ? most->api : provider->api)->url;
    if ((most->api && most->api != provider->api) || !same_url(provider->url, url))
        return exceeds(error, "the provider is %s at %s, and the ceiling allows only %s at %s",
                       api_names[provider->api], provider->url,
                       api_names[most->api ? most->api : provider->api], url);
    if (most->models.count && !provider->models.count)
        return exceeds(error, "the ceiling allows only some models; list them in provider.models");
    list_each (model, &provider->models)
        if (most->models.count && !strings_contain(&most->models, *model))
            return exceeds(error, "the ceiling does not allow the model %s", *model);
    if (provider->server_tools && !most->server_tools)
        return exceeds(error, "the ceiling does not allow provider.server_tools");
    if (provider->allow_incomplete_usage && !most->allow_incomplete_usage)
        return exceeds(error, "the ceiling does not allow provider.allow_incomplete_usage");
    return check_key(plan, most, error);
}

/* An exact name may lead to a private address and a wildcard may not, so it would be a way up. */
void ceiling_restrict_hosts(struct plan *plan)
{
    if (!plan->ceiling)
        return;
    struct host_rules restricted = {0};
    list_each (rule, &plan->authority.network) {
        struct host_rule own = *rule;
        own.public_only = own.kind == HOST_NAME;
        list_each (most, &plan->ceiling_authority.network)
            if (most->kind == HOST_NAME && host_rule_covers(most, rule, own.port ? own.port : 443))
                own.public_only = false;
        list_add(&plan->arena, &restricted, own);
    }
    plan->authority.network = restricted;
}
