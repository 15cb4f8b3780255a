#include "run/qualify.h"

#include "agent/plan.h"
#include "agent/qualification.h"
#include "base/file.h"
#include "base/path.h"
#include "base/system.h"
#include "base/text.h"
#include "config.h"
#include "run/test_run.h"
#include "run/trial.h"

#include <fcntl.h>
#include <poll.h>
#include <signal.h>
#include <string.h>
#include <sys/file.h>
#include <sys/stat.h>

enum {
    LOCK_POLL_MS = 50
};

static int record_save(const struct record_store *store, const struct signing_key *key,
                       enum boundary_kind kind, cJSON *predicate, struct error *error)
{
    scoped(arena) struct arena arena = {0};
    scoped(buffer) struct buffer sealed = {0};
    envelope_seal(&(struct statement){QUALIFICATION_SUBJECT, store->subject,
                                      QUALIFICATION_PREDICATE_TYPE, .predicate = predicate},
                  key, &sealed);
    const struct public_key public = signing_key_public(key);
    const char *path = record_path(&arena, store, &public, kind);
    scoped(fd) int dir_fd = open(store->folder, O_PATH | O_DIRECTORY | O_CLOEXEC);
    if (dir_fd < 0 ||
        file_publish(dir_fd, path_name(path), sealed.data, sealed.size, 0600, PUBLISH_REPLACE) < 0)
        return fail_system(error, "cannot write %s", path);
    return 0;
}

static int wait_cancelled(const struct caller *caller, struct error *error)
{
    poll(&(struct pollfd){.fd = caller->signal_fd, .events = POLLIN}, 1, LOCK_POLL_MS);
    return caller_signal(caller, error) ? -1 : 0;
}

/* When several first launches race, one qualifies the CLI and the others find its record. */
static int store_lock(const struct record_store *store, const struct caller *caller,
                      struct error *error)
{
    scoped(fd) int fd = folder_create(store->folder, S_IRWXU) < 0
                            ? -1
                            : open(store->folder, O_RDONLY | O_DIRECTORY | O_CLOEXEC);
    if (fd < 0)
        return fail_system(error, "cannot create %s", store->folder);
    while (flock(fd, LOCK_EX | LOCK_NB) < 0 && errno == EWOULDBLOCK)
        if (wait_cancelled(caller, error) < 0)
            return -1;
    return fd_take(&fd);
}

static cJSON *predicate_of(const struct candidate *candidate, bool live)
{
    const struct agent_plan *agent = candidate->plan->agent;
    char now[TIMESTAMP_SIZE];
    timestamp_format(now, clock_calendar());
    cJSON *predicate = cJSON_CreateObject();
    json_add_text(predicate, "lane", agent->lane->name);
    json_add_text(predicate, "qualification", live ? "live" : "scripted");
    json_add_text(predicate, "version", candidate->version);
    json_add_text(predicate, "executable", agent->entry);
    json_add_text(predicate, "digest", agent->cli_digest.hex);
    json_add_text(predicate, "kind", kind_names[candidate->plan->core->boundary.kind]);
    json_add_text(predicate, "qualified_at", now);
    json_add_text(predicate, "tallybox", TALLYBOX_VERSION);
    return predicate;
}

static void refuse_unscripted(const struct agent_plan *agent, const char *lapse,
                              struct error *error)
{
    error_set(error, REASON_LANE_UNQUALIFIED,
              "%s is not qualified, and its backend cannot be scripted; %srun: tallybox qualify %s "
              "--live",
              agent->entry, lapse, agent->lane->source);
}

/* A live trial is in addition to the scripted one, since only a script can attempt delegation. */
static cJSON *examine(const struct run_plan *plan, const struct caller *caller, bool live,
                      const char *model, struct error *error)
{
    const struct lane *lane = plan->agent->lane;
    scoped(arena) struct arena arena = {0};
    struct candidate candidate = {.arena = &arena, .plan = plan, .caller = caller};
    if (!lane_is_scripted(lane) && !live) {
        refuse_unscripted(plan->agent, "", error);
        return NULL;
    }
    if (caller->progress)
        caller->progress(arena_printf(&arena, "qualifying %s", plan->agent->entry));
    const bool passed = trial_version(&candidate, error) == 0 &&
                        (!lane_is_scripted(lane) || trial_scripted(&candidate, error) == 0) &&
                        (!live || trial_live(&candidate, model, error) == 0);
    if (caller->progress)
        caller->progress(NULL);
    return passed ? predicate_of(&candidate, live) : NULL;
}

static cJSON *earn_record(const struct run_plan *plan, const struct record_store *store,
                          const struct signing_key *key, const struct caller *caller,
                          struct error *error)
{
    scoped(fd) int lock = store_lock(store, caller, error);
    if (lock < 0)
        return NULL;
    const struct public_key public = signing_key_public(key);
    scoped(json) cJSON *record = record_find(store, &public, plan->core->boundary.kind);
    scoped(arena) struct arena arena = {0};
    if (!record && !lane_is_scripted(plan->agent->lane)) {
        refuse_unscripted(plan->agent, record_lapse(&arena, store, &public), error);
        return NULL;
    }
    if (!record && (!(record = examine(plan, caller, false, NULL, error)) ||
                    record_save(store, key, plan->core->boundary.kind, record, error) < 0))
        return NULL;
    return json_take(&record);
}

int qualify_admit(struct arena *arena, const struct run_plan *plan, const struct signing_key *key,
                  const struct caller *caller, struct admission *admission, struct error *error)
{
    const struct record_store store = record_store_of(arena, plan->core, plan->agent);
    const struct public_key public = signing_key_public(key);
    scoped(json) cJSON *record = record_find(&store, &public, plan->core->boundary.kind);
    if (!record && !(record = earn_record(plan, &store, key, caller, error)))
        return -1;
    *admission = (struct admission){record_level(record),
                                    arena_text(arena, json_get_text(record, "version"))};
    return agent_check_version(plan->core, plan->agent, admission->version, error);
}

cJSON *qualify_now(const struct qualify_request *request, const struct signing_key *key,
                   const struct caller *caller, struct error *error)
{
    scoped(test_run) struct test_run found = {0};
    if (test_run_find_cli(&found, &request->context, request->lane, request->executable, error) < 0)
        return NULL;
    const struct record_store store =
        record_store_of(&found.arena, found.plan.core, found.plan.agent);
    scoped(fd) int lock = store_lock(&store, caller, error);
    if (lock < 0)
        return NULL;

    const enum boundary_kind kind = found.plan.core->boundary.kind;
    const struct public_key public = signing_key_public(key);
    scoped(json) cJSON *earlier = record_find(&store, &public, kind);
    scoped(json) cJSON *record = examine(&found.plan, caller, request->live, request->model, error);
    /* A live record stays if the scripted trial passes, or if the lane cannot be scripted. */
    if (!request->live && text_equal(record_level(earlier), "live") &&
        (record || !lane_is_scripted(found.plan.agent->lane)))
        return json_take(&earlier);
    if (!record && !request->live && error->reason == REASON_LANE_UNQUALIFIED)
        record_forget(&store, &public, kind);
    if (!record || record_save(&store, key, kind, record, error) < 0)
        return NULL;
    return json_take(&record);
}
