#include "run/planning.h"

#include "agent/plan.h"
#include "config.h"
#include "network/plan.h"
#include "network/provider.h"
#include "observe/observe.h"
#include "plan/build.h"
#include "plan/environment.h"
#include "plan/print.h"

/* All that names a key comes before the worker starts, so that it can be kept from every key. */
static int plan_keys_and_lane(struct run_plan *plan, struct planning *planning, struct error *error)
{
    struct plan *core = planning->core;
    if (observe_plan(core, error) < 0 || network_plan(core, error) < 0)
        return -1;
    if (!core->contract->agent)
        return provider_plan(core, NULL, &plan->provider, error);
    struct agent_plan *agent = agent_plan_open(core, error);
    plan->agent = planning->agent = agent;
    if (!agent ||
        provider_plan(core, agent_provider_defaults(core, agent), &plan->provider, error) < 0)
        return -1;
    return agent_plan_state(core, agent, error);
}

static int check_plan(struct worker *worker, struct error *error)
{
    struct plan *core = worker->plan;
    list_each (path, &core->prepared)
        if (!authority_names(&core->authority, *path) ||
            authority_granted(&core->authority, *path) != ACCESS_WRITE)
            return fail(error, REASON_LAUNCHER_ERROR, "the worker has no right to create %s",
                        *path);
    return rights_check_mounts(&worker->rights, core, &core->mounts, core->staged, error);
}

static int plan_in_worker(struct worker *worker, struct planning *planning, struct error *error)
{
    struct plan *core = planning->core;
    const bool launches = !core->context.dry_run && !planning->error.reason;
    const char *state = planning->agent ? planning->agent->state : NULL;
    *worker = (struct worker){.plan = core, .rights = rights_of_run(core, state, launches)};
    scoped(message) struct message reply = {0};
    const struct error own = planning->error;
    if (worker_start(worker, planning, error) < 0)
        return -1;
    if (core->context.meanwhile)
        core->context.meanwhile(core->context.owner);
    if (worker_await(worker, &core->arena, &reply, error) < 0)
        return -1;
    carry_planning(&reply, planning);
    if (worker_check_reply(worker, &reply, error) < 0)
        return -1;
    *error = planning->error.reason ? planning->error : own;
    return error->reason ? -1 : check_plan(worker, error);
}

static void add_resolved(cJSON *json, const struct run_plan *plan)
{
    plan_add_resolved(json, plan->core);
    json_add(json, "provider", provider_to_json(plan->provider));
    json_add_text(json, "accept", plan->files.accept_program);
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
        json_add_text(json, "cwd", plan->files.cwd);
    add_resolved(json, plan);
    json_sort(json);
    json_print(&text, json, JSON_COMPACT);

    struct hasher hasher;
    hasher_start(&hasher);
    hasher_add_text(&hasher, text.data);
    if (plan->agent)
        hasher_add_text(&hasher, plan->files.agent_digest.hex);
    return hasher_finish(&hasher);
}

int run_plan_build(struct run_plan *plan, const struct contract *contract,
                   const struct launch_context *context, struct error *error)
{
    /* Steps pass over some failures, and those must not be left in the caller's error. */
    struct error cause;
    struct planning planning = {.core = plan_new(contract, context)};
    *plan = (struct run_plan){.core = planning.core};
    int result = plan_open(planning.core, &cause);
    if (result == 0) {
        if (plan_keys_and_lane(plan, &planning, &cause) < 0)
            planning.error = cause;
        plan->worker = arena_new(&planning.core->arena, struct worker);
        result = plan_in_worker(plan->worker, &planning, &cause);
        plan->files = planning.files;
    }
    if (result < 0) {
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
    const cJSON *member;
    cJSON_ArrayForEach (member, plan->files.details)
        json_add(json, member->string, cJSON_Duplicate(member, true));
    return json;
}

void run_plan_release(struct run_plan *plan)
{
    if (plan->worker)
        worker_end(plan->worker);
    json_release(&plan->files.details);
    plan_free(plan->core);
    *plan = (struct run_plan){0};
}
