/* Completes the contract's provider from the lane's defaults and the API's. */
#include "contract/provider.h"
#include "base/path.h"
#include "base/text.h"
#include "plan/draft.h"

static int check_variable(const struct provider *provider, const char *field, const char *name,
                          struct error *error)
{
    const struct api_defaults *api = api_defaults(provider->api);
    if (!text_equal(name, api->url_variable) && !text_equal(name, api->key_variable) &&
        !text_equal(name, provider->key_env))
        return 0;
    return fail(error, REASON_INVALID_CONTRACT,
                "/%s: %s is the gateway's own, which keeps the key outside; remove it, and use "
                "provider.url or provider.key_env",
                field, name);
}

static int check_variables(const struct contract *contract, const struct provider *provider,
                           struct error *error)
{
    list_each (variable, &contract->env)
        if (check_variable(provider, "env", variable->name, error) < 0)
            return -1;
    list_each (name, &contract->pass_env)
        if (check_variable(provider, "pass_env", *name, error) < 0)
            return -1;
    return 0;
}

static int hide_key_file(struct plan *plan, struct provider *provider, struct error *error)
{
    struct resolved file;
    if (plan_resolve(plan, provider->key_file, &file, error) < 0)
        return fail_wrap(error, REASON_CREDENTIAL_MISSING, "provider.key_file");
    if (check_escape(plan, "provider.key_file", &file, ACCESS_READ, error) < 0)
        return -1;
    if (plan_is_secret(plan, file.path) || path_within(file.path, "/proc"))
        return fail(error, REASON_BOUNDARY_DENIED,
                    "provider.key_file: %s is tallybox's own; keep the provider's key elsewhere",
                    file.path);
    provider->key_file = file.path;
    list_add(&plan->arena, &plan->secrets, file.path);
    list_add(&plan->arena, &plan->draft->secrets, file);
    return 0;
}

/* A caller who has set a base URL has a key for that host, which must not go to another. */
static int default_url(struct provider *provider, struct error *error)
{
    const struct api_defaults *api = api_defaults(provider->api);
    const char *callers = getenv(api->url_variable);
    provider->url = callers && *callers ? callers : api->url;
    const char *fault = provider_url_fault(provider->url);
    return fault ? fail(error, REASON_INVALID_CONTRACT, "%s %s", api->url_variable, fault) : 0;
}

int plan_provider(struct plan *plan, const struct provider *defaults, struct error *error)
{
    const struct provider *given = plan->contract->provider;
    if (!given && !defaults)
        return 0;
    struct provider *provider = arena_new(&plan->arena, struct provider);
    *provider = given ? *given : *defaults;
    if (defaults && provider->api && provider->api != defaults->api)
        return fail(error, REASON_INVALID_CONTRACT,
                    "/provider/api: this lane speaks %s, not %s; leave it out",
                    api_names[defaults->api], api_names[provider->api]);
    if (defaults && provider->models.count &&
        !strings_contain(&provider->models, defaults->models.items[0]))
        return fail(error, REASON_INVALID_CONTRACT,
                    "/provider/models: it lacks agent.model, %s; add that, or leave the list out",
                    defaults->models.items[0]);
    if (defaults) {
        provider->api = defaults->api;
        provider->models = defaults->models;
    }
    if (!provider->url && default_url(provider, error) < 0)
        return -1;
    if (!provider->key_env && !provider->key_file)
        provider->key_env = defaults && defaults->key_env
                                ? defaults->key_env
                                : api_defaults(provider->api)->key_variable;
    plan->provider = provider;
    if (check_variables(plan->contract, provider, error) < 0 ||
        (provider->key_file && hide_key_file(plan, provider, error) < 0))
        return -1;
    return ceiling_check_provider(plan, error);
}
