#include "client/lane_survey.h"

#include "agent/lane_load.h"
#include "agent/qualification.h"
#include "run/test_run.h"

struct lane_status lane_survey(struct arena *arena, const struct places *places, const char *lane,
                               const char *executable)
{
    struct public_key loaded;
    const char *key_path = arena_printf(arena, "%s.pub", places->default_key);
    const struct public_key *key =
        public_key_load(key_path, &loaded, &(struct error){0}) == 0 ? &loaded : NULL;
    struct lane_status status = {.lane = lane, .state = "missing"};
    const struct launch_context context = {.places = places, .dry_run = true};
    scoped(test_run) struct test_run found = {0};
    struct error error;
    if (test_run_find_cli(&found, &context, lane, executable, &error) < 0) {
        status.advice = arena_text(arena, error.message);
        return status;
    }
    const struct record_store store =
        record_store_of(&found.arena, found.plan.core, found.plan.agent);
    scoped(json) cJSON *record = key ? record_find(&store, key, KIND_EXTERNAL) : NULL;
    status.state = record ? record_level(record) : "unqualified";
    status.executable = arena_text(arena, found.plan.agent->entry);
    status.version =
        arena_text(arena, record ? json_get_text(record, "version") : found.plan.agent->version);
    if (!record)
        status.advice = arena_printf(arena,
                                     !lane_is_scripted(found.plan.agent->lane)
                                         ? "%srun: tallybox qualify %s --live"
                                         : "%sits first run qualifies it, or: tallybox qualify %s",
                                     record_lapse(arena, &store, key), lane);
    return status;
}

struct lane_statuses lanes_survey(struct arena *arena, const struct places *places)
{
    struct lane_statuses statuses = {0};
    const struct strings lanes = shipped_lanes(arena, places);
    list_each (lane, &lanes) {
        const struct lane_status status = lane_survey(arena, places, *lane, NULL);
        list_add(arena, &statuses, status);
    }
    return statuses;
}
