#include "client/host_trial.h"

#include "base/file.h"
#include "base/system.h"
#include "base/text.h"
#include "client/launcher.h"
#include "run/test_run.h"

enum {
    TRIAL_CPU_SECONDS = 300
};

static void write_contract(cJSON *draft, bool staged, struct buffer *contract)
{
    const char *const words[] = {"/bin/sh", "-c", ":"};
    json_add(draft, "command", cJSON_CreateStringArray(words, COUNT(words)));
    json_add_text(draft, "stdin", "closed");
    if (staged) {
        json_add_text(draft, "stage", "keep");
        json_add_count(json_get(draft, "limits"), limit_name(LIMIT_CPU_SECONDS), TRIAL_CPU_SECONDS);
    }
    json_print(contract, draft, JSON_COMPACT);
}

/*
 * The launcher gets a state directory and a key of its own, so that the trial is never taken for
 * the user's latest run. They are inside the user's, whose file system decides how staging works.
 */
static int launch(const struct places *places, const struct host_trial *trial, const sigset_t *mask,
                  struct buffer *receipt, struct error *error)
{
    const struct launch_context context = {.places = places};
    scoped(test_run) struct test_run test = {0};
    const char *name = run_id_new(&test.arena, error);
    if (!name || test_run_open(&test, &context, trial->kind, error) < 0)
        return -1;
    const char *own = arena_printf(&test.arena, "%s/test-runs/%s", places->state, name);
    if (folder_create(own, S_IRWXU) < 0)
        return fail_system(error, "cannot prepare %s", own);

    scoped(buffer) struct buffer contract = {0};
    write_contract(test.draft, trial->staged, &contract);
    const struct launcher_call call = {
        .words = WORDS("run", "--quiet", "--external-owner=doctor"),
        .contract = &contract,
        .variables = WORDS(arena_printf(&test.arena, "XDG_STATE_HOME=%s", own),
                           arena_printf(&test.arena, "XDG_CONFIG_HOME=%s/config", own)),
        .mask = mask,
    };
    const int result = launcher_ask(places, call, receipt, error);
    tree_remove(AT_FDCWD, own);
    return result;
}

static void read_findings(struct arena *arena, const cJSON *predicate, struct host_trial *trial)
{
    const cJSON *enforcement = json_get(predicate, "enforcement");
    const cJSON *gap;
    uint64_t abi = 0;
    trial->reason = arena_text(arena, json_get_text(predicate, "reason"));
    if (trial->reason)
        error_set(&trial->error, REASON_LAUNCHER_ERROR, "%s", json_get_text(predicate, "message"));
    json_get_count(enforcement, "landlock_abi", &abi);
    trial->landlock_abi = (int)abi;
    cJSON_ArrayForEach (gap, json_get(enforcement, "gaps"))
        list_add(arena, &trial->gaps, arena_text(arena, gap->valuestring));
    trial->limits = arena_text(arena, json_get_text(enforcement, "limits"));
    trial->stage_method = arena_text(arena, json_get_text(json_get(predicate, "stage"), "method"));
}

void host_try(struct arena *arena, const struct places *places, struct host_trial *trial)
{
    /* A signal waits until the trial's directories have been removed. */
    sigset_t all;
    sigset_t before;
    sigfillset(&all);
    sigprocmask(SIG_BLOCK, &all, &before);
    scoped(buffer) struct buffer receipt = {0};
    const int result = launch(places, trial, &before, &receipt, &trial->error);
    sigprocmask(SIG_SETMASK, &before, NULL);

    struct statement statement;
    if (result < 0 || receipt_open(&receipt, NULL, &statement, &trial->error) < 0) {
        trial->reason = reason_name(trial->error.reason);
        return;
    }
    scoped(json) cJSON *predicate = statement.predicate;
    read_findings(arena, predicate, trial);
}
