#include "run/planning.h"

#include "agent/plan.h"
#include "config.h"
#include "network/plan.h"
#include "network/provider.h"
#include "observe/observe.h"
#include "plan/build.h"
#include "plan/environment.h"
#include "plan/print.h"

/* The provider's key file is a secret, which the agent's own files must not lead to. */
static int plan_agent(struct plan *core, struct run_plan *plan, struct error *error)
{
    struct agent_plan *agent = agent_plan_open(core, error);
    plan->agent = agent;
    if (!agent ||
        provider_plan(core, agent_provider_defaults(core, agent), &plan->provider, error) < 0)
        return -1;
    return agent_plan_complete(core, agent, error);
}

/* Git comes last, since what it shows depends on all that is hidden or read-only. */
static int plan_in_order(struct plan *core, struct run_plan *plan, struct error *error)
{
    if (plan_boundary(core, error) < 0 || credentials_hide(core, &plan->credentials, error) < 0 ||
        observe_plan(core, error) < 0 || network_plan(core, error) < 0 ||
        (core->contract->agent ? plan_agent(core, plan, error)
                               : provider_plan(core, NULL, &plan->provider, error)) < 0 ||
        plan_own_files(core, error) < 0 ||
        git_plan(core, plan->agent ? plan->agent->state : NULL, &plan->git, error) < 0)
        return -1;
    if (stage_plan_open(core, plan->git, plan->agent ? plan->agent->state : NULL,
                        &plan->credentials.withheld, &plan->stage, error) < 0 ||
        plan_complete(core, error) < 0)
        return -1;
    return stage_plan_complete(core, plan->stage, error);
}

static void add_resolved(cJSON *json, const struct run_plan *plan)
{
    plan_add_resolved(json, plan->core);
    json_add(json, "provider", provider_to_json(plan->provider));
    json_add_text(json, "accept",
                  plan->stage ? plan->stage->accept_program : plan->core->accept_program);
}

/* With the version, since the same contract may mean something else under other defaults. */
static struct digest digest_of(const struct run_plan *plan)
{
    const struct plan *core = plan->core;
    scoped(json) cJSON *json = cJSON_CreateObject();
    scoped(buffer) struct buffer text = {0};
    json_add_text(json, "version", TALLYBOX_VERSION);
    json_add(json, "contract", cJSON_Duplicate(core->contract->json, true));
    /* The default may lie in the run's own folder, which differs each time. */
    if (core->contract->cwd)
        json_add_text(json, "cwd", plan->stage ? plan->stage->cwd : core->cwd);
    add_resolved(json, plan);
    json_sort(json);
    json_print(&text, json, JSON_COMPACT);

    struct hasher hasher;
    hasher_start(&hasher);
    hasher_add_text(&hasher, text.data);
    if (plan->agent)
        agent_plan_hash(plan->agent, &hasher);
    return hasher_finish(&hasher);
}

int run_plan_build(struct run_plan *plan, const struct contract *contract,
                   const struct launch_context *context, struct error *error)
{
    /* Steps pass over some failures, and those must not be left in the caller's error. */
    struct error cause;
    struct plan *core = plan_new(contract, context);
    *plan = (struct run_plan){.core = core};
    if (plan_in_order(core, plan, &cause) < 0) {
        *error = cause;
        return -1;
    }
    plan->digest = digest_of(plan);
    return 0;
}

cJSON *run_plan_to_json(const struct run_plan *plan)
{
    const struct plan *core = plan->core;
    scoped(arena) struct arena arena = {0};
    const struct strings names = environment_names(&arena, &core->env);
    cJSON *json = cJSON_CreateObject();
    json_add_text(json, "digest", plan->digest.hex);
    json_add_strings(json, "argv", &core->argv);
    json_add_text(json, "cwd", core->cwd);
    json_add_strings(json, "env_names", &names);
    add_resolved(json, plan);
    json_add(json, "agent", agent_plan_to_json(core, plan->agent));
    plan_add_details(json, core);
    json_add_strings(json, "credentials", &plan->credentials.all);
    if (plan->stage)
        json_add(json, "stage", stage_plan_to_json(core, plan->stage));
    return json;
}

void run_plan_release(struct run_plan *plan)
{
    plan_free(plan->core);
    *plan = (struct run_plan){0};
}
