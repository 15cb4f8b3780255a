#include "qualify/qualify.h"

#include "base/file.h"
#include "base/path.h"
#include "base/system.h"
#include "base/text.h"
#include "config.h"
#include "qualify/record.h"
#include "qualify/rehearsal.h"
#include "qualify/trial.h"

#include <poll.h>
#include <signal.h>
#include <sys/file.h>

enum {
    LOCK_POLL_MS = 50
};

static const char *level_of(const cJSON *record)
{
    return event_is(record, "qualification", "live") ? "live" : "scripted";
}

static int wait_cancelled(const struct caller *caller, struct error *error)
{
    unsigned char number = 0;
    if (poll(&(struct pollfd){.fd = caller->signal_fd, .events = POLLIN}, 1, LOCK_POLL_MS) <= 0)
        return 0;
    const bool killed = read(caller->signal_fd, &number, 1) == 0;
    if (!killed && number != SIGINT && number != SIGTERM && number != SIGHUP && number != SIGQUIT)
        return 0;
    error_set(error, killed ? REASON_LAUNCHER_KILLED : REASON_CANCELLED,
              "cancelled while another launch was qualifying the CLI");
    error->exit_code = EXIT_SIGNAL_BASE + (killed ? SIGKILL : number);
    return -1;
}

/* Of racing first launches one does the work, and the others then find its record. */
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
    json_add_text(predicate, "kind", kind_names[candidate->plan->boundary.kind]);
    json_add_text(predicate, "qualified_at", now);
    json_add_text(predicate, "tallybox", TALLYBOX_VERSION);
    return predicate;
}

/* A live run comes on top of the scripted one, which alone can try delegation. */
static cJSON *examine(const struct plan *plan, const struct caller *caller, bool live,
                      const char *model, struct error *error)
{
    const struct lane *lane = plan->agent->lane;
    scoped(arena) struct arena arena = {0};
    struct candidate candidate = {.arena = &arena, .plan = plan, .caller = caller};
    if (lane->api == API_UNSET && !live) {
        error_set(error, REASON_LANE_UNQUALIFIED,
                  "%s is not qualified, and its backend cannot be scripted; run: tallybox qualify "
                  "%s --live",
                  plan->agent->entry, lane->name);
        return NULL;
    }
    if (caller->progress)
        caller->progress(arena_printf(&arena, "qualifying %s", plan->agent->entry));
    const bool passed = trial_version(&candidate, error) == 0 &&
                        (lane->api == API_UNSET || trial_scripted(&candidate, error) == 0) &&
                        (!live || trial_live(&candidate, model, error) == 0);
    if (caller->progress)
        caller->progress(NULL);
    return passed ? predicate_of(&candidate, live) : NULL;
}

static cJSON *earn_record(const struct plan *plan, const struct record_store *store,
                          const struct signing_key *key, const struct caller *caller,
                          struct error *error)
{
    scoped(fd) int lock = store_lock(store, caller, error);
    if (lock < 0)
        return NULL;
    scoped(json) cJSON *record = record_find(store, &key->public, plan->boundary.kind);
    if (!record && (!(record = examine(plan, caller, false, NULL, error)) ||
                    record_save(store, key, plan->boundary.kind, record, error) < 0))
        return NULL;
    return json_take(&record);
}

const char *qualify_admit(const struct plan *plan, const struct signing_key *key,
                          const struct caller *caller, struct error *error)
{
    scoped(arena) struct arena arena = {0};
    struct record_store store;
    if (record_store_open(&arena, plan, &store, error) < 0)
        return NULL;
    scoped(json) cJSON *record = record_find(&store, &key->public, plan->boundary.kind);
    if (!record && !(record = earn_record(plan, &store, key, caller, error)))
        return NULL;
    if (plan_agent_bind_version(plan, json_get_text(record, "version"), error) < 0)
        return NULL;
    return level_of(record);
}

/* Plans a launch that never happens, for the CLI that it finds. */
static int find_cli(struct rehearsal *rehearsal, const struct qualify_request *request,
                    struct error *error)
{
    const struct plan_context *context = &request->context;
    const enum boundary_kind kind = context->allow_bypass     ? KIND_BYPASS
                                    : context->external_owner ? KIND_EXTERNAL
                                                              : KIND_MANAGED;
    if (rehearsal_open(rehearsal, context, kind, error) < 0)
        return -1;
    const char *executable = request->executable;
    scoped(memory) char *here = getcwd(NULL, 0);
    if (executable && strchr(executable, '/') && here)
        executable = path_join(&rehearsal->arena, here, executable);
    rehearsal_agent(rehearsal, request->lane, executable, "none", "none");
    return rehearsal_plan(rehearsal, context, error);
}

cJSON *qualify_now(const struct qualify_request *request, const struct signing_key *key,
                   const struct caller *caller, struct error *error)
{
    scoped(rehearsal) struct rehearsal found = {0};
    struct record_store store;
    if (find_cli(&found, request, error) < 0 ||
        record_store_open(&found.arena, found.plan, &store, error) < 0)
        return NULL;
    scoped(fd) int lock = store_lock(&store, caller, error);
    if (lock < 0)
        return NULL;

    const enum boundary_kind kind = found.plan->boundary.kind;
    scoped(json) cJSON *earlier = record_find(&store, &key->public, kind);
    scoped(json) cJSON *record = examine(found.plan, caller, request->live, request->model, error);
    /* A scripted run neither improves on a live record nor, where it cannot be done, voids one. */
    if (!request->live && text_equal(level_of(earlier), "live") &&
        (record || found.plan->agent->lane->api == API_UNSET))
        return json_take(&earlier);
    if (!record && !request->live && error->reason == REASON_LANE_UNQUALIFIED)
        record_forget(&store, &key->public, kind);
    if (!record || record_save(&store, key, kind, record, error) < 0)
        return NULL;
    return json_take(&record);
}

static struct lane_status survey_lane(struct arena *arena, const struct places *places,
                                      const struct lane *lane, const struct public_key *key)
{
    struct lane_status status = {.lane = lane->name, .state = "missing"};
    const struct qualify_request request = {.lane = lane->name,
                                            .context = {.places = places, .dry_run = true}};
    scoped(rehearsal) struct rehearsal found = {0};
    struct record_store store;
    struct error error;
    if (find_cli(&found, &request, &error) < 0 ||
        record_store_open(&found.arena, found.plan, &store, &error) < 0) {
        status.advice = arena_text(arena, error.message);
        return status;
    }
    scoped(json) cJSON *record = key ? record_find(&store, key, KIND_EXTERNAL) : NULL;
    status.state = record ? level_of(record) : "unqualified";
    status.executable = arena_text(arena, found.plan->agent->entry);
    status.version = arena_text(arena, record ? json_get_text(record, "version")
                                              : plan_agent_version(found.plan));
    if (!record)
        status.advice = arena_printf(arena,
                                     lane->api == API_UNSET
                                         ? "run: tallybox qualify %s --live"
                                         : "its first run qualifies it, or: tallybox qualify %s",
                                     lane->name);
    return status;
}

struct lane_statuses qualify_survey(struct arena *arena, const struct places *places)
{
    struct public_key key;
    struct error ignored;
    const bool has_key =
        public_key_load(arena_printf(arena, "%s.pub", places->default_key), &key, &ignored) == 0;
    struct lane_statuses statuses = {0};
    for (const struct lane *const *lane = lanes; *lane; lane++) {
        const struct lane_status status = survey_lane(arena, places, *lane, has_key ? &key : NULL);
        list_add(arena, &statuses, status);
    }
    for (const char *const *name = unsupported_lanes; *name; name++)
        list_add(arena, &statuses,
                 (struct lane_status){
                     .lane = *name, .state = "unsupported", .advice = "run it as a plain command"});
    return statuses;
}
