#include "client/wrapper_requests.h"

#include "agent/lane_check.h"
#include "base/file.h"
#include "base/path.h"
#include "client/settings.h"
#include "contract/platforms.h"
#include "contract/reader.h"
#include "plan/build.h"

#define refuse(error, ...) fail(error, REASON_BOUNDARY_REQUIRED, __VA_ARGS__)

void wrapper_release(struct wrapper *wrapper)
{
    plan_free(wrapper->plan);
    request_release(&wrapper->request);
    wrapping_release(&wrapper->wrapping);
    json_release(&wrapper->contract);
}

/* Gives NULL with an error. The plan points into `*contract`. */
static struct plan *open_plan(const struct wrapper *wrapper, const cJSON *json,
                              struct contract **contract, struct error *error)
{
    struct launch_context context = wrapper->request.context;
    const char *text = json_text(wrapper->arena, json);
    context.dry_run = true;
    contract_release(contract);
    if (!(*contract = contract_parse(text, strlen(text), error)))
        return NULL;
    struct plan *plan = plan_new(*contract, &context);
    if (plan_open(plan, error) == 0)
        return plan;
    plan_free(plan);
    return NULL;
}

struct plan *wrapper_plan(struct wrapper *wrapper, struct error *error)
{
    if (!wrapper->plan)
        wrapper->plan = open_plan(wrapper, wrapper->contract, &wrapper->request.contract, error);
    return wrapper->plan;
}

/*
 * Such a run has nothing to check. A boundary file cannot be narrowed, so it must be narrow enough
 * as it is.
 */
static void make_read_only(cJSON *contract)
{
    cJSON *grant;
    if (is_bytes(json_object_in(contract, "boundary")))
        return;
    settings_set(contract, "/boundary/policy", json_string(policy_names[POLICY_READ_ONLY]));
    settings_remove(contract, "/accept");
    cJSON_ArrayForEach (grant, json_at(contract, "/boundary/grants")) {
        if (!json_text_is(grant, "access", access_name(ACCESS_WRITE)))
            continue;
        settings_set(grant, "/access", json_string(access_name(ACCESS_READ)));
        settings_set(grant, "/optional", cJSON_CreateTrue());
    }
}

/* A start that only asks about the CLI can change nothing, so there is nothing to stage. */
static void make_inquiry(cJSON *contract)
{
    make_read_only(contract);
    if (is_bytes(json_get(contract, "boundary")))
        return;
    for (const char *const *field = WORDS("/stage", "/setup"); *field; field++)
        settings_remove(contract, *field);
}

static int refuse_key_transfer(const char *source, const char *url, struct error *error)
{
    return refuse(error, "%s would send the wrapper's key to %.500s; allow it with --provider-url",
                  source, url);
}

/* The client's key must not go to another host than the one that the client named. */
static int take_url(cJSON *contract, const struct client_request *request, struct error *error)
{
    cJSON *provider = json_object_in(contract, "provider");
    const char *url = json_get_text(provider, "url");
    if (!url && json_get(provider, "key_file"))
        return refuse_key_transfer(request->source, request->value, error);
    if (url && !text_equal(url, request->value))
        return refuse(error, "%s names %.500s, but the wrapper has --provider-url %.500s",
                      request->source, request->value, url);
    settings_set(provider, "/url", json_string(request->value));
    return 0;
}

/*
 * A directory that the grants cover becomes the workspace, so that it gets a workspace's
 * protections. The caller's directory must then drop out of sight, since it loses its own.
 */
static bool can_be_workspace(const struct wrapper *wrapper, const char *directory)
{
    const struct places *places = &wrapper->request.places;
    const char *here = wrapper->here;
    const bool was_workspace =
        here[1] && !text_equal(here, real_path(wrapper->arena, places->home));
    if (json_get(wrapper->contract, "workspace"))
        return false;
    /* With this as its workspace, a plan shows what the grants alone allow. */
    scoped(json) cJSON *json = cJSON_Duplicate(wrapper->contract, true);
    scoped(contract) struct contract *contract = NULL;
    json_add_bytes(json, "workspace", places->policies);
    struct plan *plan = open_plan(wrapper, json, &contract, &(struct error){0});
    if (!plan)
        return false;
    const bool writes = plan->boundary.policy != POLICY_READ_ONLY;
    struct resolved found;
    const bool can = plan_try_resolve(plan, directory, &found) &&
                     !(was_workspace && path_within(found.path, here)) &&
                     access_includes(authority_access(&plan->authority, found.path),
                                     writes ? ACCESS_WRITE : ACCESS_READ) &&
                     authority_granted(&plan->authority, here) == ACCESS_NONE;
    plan_free(plan);
    return can;
}

int wrapper_check_environment(const struct wrapper *wrapper, struct error *error)
{
    const cJSON *provider = json_get(wrapper->contract, "provider");
    if (json_get(provider, "platform") && !json_text_is(provider, "platform", "direct"))
        return 0;
    list_each (variable, &wrapper->wrapping.platform_variables)
        if (!text_among(getenv(variable->name) ?: "", WORDS("", "0", "false")))
            return refuse(error, "%s asks for another platform; allow it with --platform %s",
                          variable->name, variable->text);
    const char *name = platform_url_variable(
        &(struct provider){.api = lane_api_family(wrapper->lane.apis.items[0])});
    if (name && json_get(provider, "key_file") && !json_get(provider, "url"))
        return refuse_key_transfer(name, getenv(name), error);
    return 0;
}

int wrapper_take_request(struct wrapper *wrapper, const struct client_request *request,
                         struct error *error)
{
    cJSON *contract = wrapper->contract;
    const enum meaning means = request->rule->means;
    if (means == MEANS_READ_ONLY)
        make_read_only(contract);
    else if (means == MEANS_WORKSPACE && request->value &&
             can_be_workspace(wrapper, request->value))
        json_add_bytes(contract, "workspace", request->value);
    else if (means == MEANS_INQUIRY)
        make_inquiry(contract);
    else if (means == MEANS_NO_NETWORK)
        settings_remove(contract, "/boundary/network");
    else if (means == MEANS_MESSAGES)
        wrapper->reads_messages = true;
    else if (means == MEANS_FILE && request->value && *request->value == '/')
        json_add_bytes(json_array_in(json_get(contract, "agent"), "attachments"), NULL,
                       request->value);
    else if (means == MEANS_URL && request->value)
        return take_url(contract, request, error);
    return 0;
}

/* Where nothing may be written, a directory to work in need only be readable. */
static int check_path(const struct wrapper *wrapper, const struct client_request *request,
                      struct error *error)
{
    struct plan *plan = wrapper->plan;
    const bool writes = request->rule->means != MEANS_READ && plan_may_write(plan);
    const enum access needed = writes ? ACCESS_WRITE : ACCESS_READ;
    struct resolved found;
    if (!request->value || *request->value != '/' || !plan->kind->confines ||
        path_below(request->value, INSIDE_FOLDER))
        return 0;
    if (plan_resolve(plan, request->value, &found, error) < 0 ||
        plan_check_escape(plan, request->source, &found, needed, error) < 0)
        return -1;
    if (plan_is_secret(plan, found.path) || authority_denies(&plan->authority, found.path))
        return fail(error, REASON_BOUNDARY_DENIED, "%s names %s, which the boundary denies",
                    request->source, found.path);
    if (access_includes(authority_access(&plan->authority, found.path), needed))
        return 0;
    /* From this the refusal's receipt gets its `required`. */
    if (request->rule->options.count) {
        cJSON *grants = json_array_in(json_object_in(wrapper->contract, "requires"), "grants");
        cJSON *grant = json_add_object(grants, NULL);
        json_add_bytes(grant, "path", found.path);
        json_add_text(grant, "access", access_name(needed));
    }
    return refuse(error, "%s names %s, beyond the boundary; allow it with --%s %s%s",
                  request->source, found.path, access_name(needed),
                  text_shell_word(&plan->arena, found.path),
                  !writes && plan_may_write(plan) ? ", or with --write to edit there too" : "");
}

int wrapper_check_request(struct wrapper *wrapper, const struct client_request *request,
                          struct error *error)
{
    const enum meaning means = request->rule->means;
    const char *source = request->source;
    if (request->rule->refuse)
        return fail(error, REASON_INVALID_CONTRACT, "%s %s", source, request->rule->refuse);
    if (means == MEANS_NOTHING || means >= MEANS_FILE)
        return 0;
    struct plan *plan = wrapper_plan(wrapper, error);
    if (!plan)
        return -1;
    const struct provider *provider = plan->contract->provider;
    const bool has_network = plan->authority.network.count || !plan->kind->has_mounts;
    if (means == MEANS_READ || means == MEANS_WRITE || means == MEANS_WORKSPACE)
        return check_path(wrapper, request, error);
    if (means == MEANS_NETWORK && !has_network)
        return refuse(error, "%s asks for the network; allow each host with --allow HOST", source);
    if (means == MEANS_SERVER_TOOLS && !(provider && provider->server_tools))
        return refuse(error, "%s asks the provider to run a tool; allow it with --server-tools",
                      source);
    if (means == MEANS_READ_ONLY && (plan_may_write(plan) || !plan->kind->confines))
        return fail(error, REASON_ENFORCEMENT_UNAVAILABLE,
                    "%s asks to only read, and this run's boundary cannot become narrower; use a "
                    "wrapper with --policy read-only",
                    source);
    if (means == MEANS_NO_NETWORK && has_network)
        return fail(error, REASON_ENFORCEMENT_UNAVAILABLE,
                    "%s asks for no network, and this run's boundary cannot become narrower; use a "
                    "managed one that allows no host",
                    source);
    return 0;
}
