#include "client/follow_up.h"

#include "base/directory.h"
#include "base/file.h"
#include "base/path.h"
#include "base/system.h"
#include "changes/applied.h"
#include "client/settings.h"
#include "client/task_prompt.h"

#include <sys/file.h>

#define refuse(error, ...) fail(error, REASON_INVALID_CONTRACT, __VA_ARGS__)

enum {
    ID_LIKE_BYTES_MIN = 8
};

static int load_run(struct saved_run *run, const struct arguments *arguments, struct error *error)
{
    scoped(buffer) struct buffer receipt = {0};
    const struct run_query query = {.name = arguments_get(arguments, "run"),
                                    .directory = arguments_get(arguments, "workspace"),
                                    .wanted = WANT_AGENT,
                                    .quiet = arguments_get(arguments, "quiet")};
    if (!(run->receipt_path = history_resolve(run->arena, &query, error)))
        return fail_wrap(error, REASON_INVALID_CONTRACT, "nothing to continue");
    if (receipt_read(run->receipt_path, &receipt, error) < 0 ||
        saved_run_load(run, &receipt, NULL, NULL, error))
        return fail_wrap(error, REASON_INVALID_CONTRACT, "cannot continue %s", run->receipt_path);
    /* No signature was checked, so only the receipt in the run's own directory is believed. */
    const char *own = path_join(run->arena, run->folder, RECEIPT_NAME);
    if (!text_equal(own, run->receipt_path))
        return refuse(error, "--run takes a run's id; try --run %s", run_id_short(run->id));
    if (json_text_is(run->predicate, "outcome", outcome_name(OUTCOME_REFUSED)))
        return refuse(error,
                      "run %s was refused, so there is nothing to continue; give the task again",
                      run_id_short(run->id));
    if (json_at(run->predicate, "/agent/wrapped"))
        return refuse(error, "a wrapper started run %s, so only its client can resume it",
                      run_id_short(run->id));
    return 0;
}

/* A run holds a lock on its directory, where an agent's run notes the digest of its workspace. */
static bool is_task_under_way(const char *run_folder, const char *workspace)
{
    scoped(fd) int fd = open(run_folder, O_RDONLY | O_DIRECTORY | O_CLOEXEC);
    scoped(json) cJSON *note = json_file_read(fd, TASK_NOTE_NAME);
    scoped(json) cJSON *summary = history_read(run_folder);
    return !summary && !json_get_flag(note, "wrapped") &&
           json_text_is(note, "workspace", digest_text(workspace).hex) &&
           flock(fd, LOCK_EX | LOCK_NB) < 0;
}

/* The latest task that has ended is not what the user means while a later one is at work. */
static int check_is_latest(const struct saved_run *run, const char *workspace, struct error *error)
{
    const struct strings ids = directory_names(run->arena, run->places.runs);
    list_each (id, &ids)
        if (strcmp(*id, run->id) > 0 &&
            is_task_under_way(path_join(run->arena, run->places.runs, *id), workspace))
            return fail(error, REASON_WORKSPACE_BUSY,
                        "a later task, %s, is under way; wait for it, or add --run %s to go on "
                        "from the earlier one",
                        run_id_short(*id), run_id_short(run->id));
    return 0;
}

static int check_unlanded(const struct saved_run *run, const struct arguments *arguments,
                          struct error *error)
{
    const char *id = run_id_short(run->id);
    const enum applied_state state = applied_state(run->folder);
    if (run->stage.files.count && state != APPLIED_ALL &&
        text_equal(arguments_get(arguments, "stage"), "off"))
        return refuse(error,
                      "only a staged run can have the files that run %s has not landed; drop "
                      "--stage off, or land them first with tallybox apply %s",
                      id, id);
    if (state == APPLIED_PARTLY && !arguments_get(arguments, "quiet"))
        print_message("only a part of it has landed, so the rest joins this task's patch; to do "
                      "without the rest, start a new task");
    return 0;
}

/* With `state`, the conversation is in the user's directory and not in the run's. */
static void link_to_run(const struct saved_run *run, cJSON *contract)
{
    cJSON *agent = json_get(contract, "agent");
    const char *session = json_get_text(json_get(run->predicate, "agent"), "session_id");
    settings_remove(agent, "/continues");
    if (!json_get(agent, "state")) {
        json_add_text(agent, "continues", run->id);
    } else if (session) {
        settings_remove(agent, "/resume");
        json_add_text(agent, "resume", session);
    }
}

int follow_up_open(struct follow_up *follow_up, const struct arguments *arguments,
                   const struct places *places, struct error *error)
{
    struct arena *arena = arguments->arena;
    struct saved_run *run = &follow_up->run;
    struct kept_contract *kept = &follow_up->kept;
    const char *named = arguments_get(arguments, "workspace");
    *run = (struct saved_run){.arena = arena, .places = *places};
    const char *given = task_prompt_given(arguments);
    if (run_id_valid(given) && strlen(given) >= ID_LIKE_BYTES_MIN)
        return refuse(error, "%s looks like a run's id, and not like a prompt; write --run %s",
                      given, given);
    if (load_run(run, arguments, error) < 0)
        return -1;
    if (!cJSON_IsObject(json_get(run->predicate, "agent")) &&
        !(follow_up->unsent = history_prompt(arena, run->folder)))
        return refuse(error, "run %s had no agent; name a task from `tallybox list`",
                      run_id_short(run->id));
    if (kept_contract_load(run, arguments, kept, error) < 0)
        return -1;
    if (!arguments_get(arguments, "run") && check_is_latest(run, kept->workspace, error) < 0)
        return -1;
    follow_up->here = real_path(arena, named ?: ".");
    if (!follow_up->here || (named && !path_within(follow_up->here, kept->workspace)))
        return refuse(error, "run %s worked in %s, and so does its follow-up; start it there",
                      run_id_short(run->id), kept->workspace);
    /* A run whose agent never started is tried again, from wherever it was to go on. */
    if (!follow_up->unsent)
        link_to_run(run, kept->json);
    if (check_unlanded(run, arguments, error) < 0)
        return -1;
    if (access(path_join(arena, run->folder, STAGE_CHOSEN_NAME), F_OK) == 0)
        settings_remove(kept->json, "/stage");
    return 0;
}

/* The record of the check or the set-up that rejected the run's work, or NULL. */
static const cJSON *failed_job(const cJSON *predicate)
{
    const cJSON *setups = json_at(predicate, "/setup/runs");
    if (json_text_is(predicate, "reason", reason_name(REASON_SETUP_FAILED)))
        return cJSON_GetArrayItem(setups, cJSON_GetArraySize(setups) - 1);
    if (json_text_is(predicate, "reason", reason_name(REASON_ACCEPTANCE_FAILED)))
        return json_get(predicate, "acceptance");
    return NULL;
}

const char *follow_up_prompt(const struct follow_up *follow_up, const char *given)
{
    struct arena *arena = follow_up->run.arena;
    const cJSON *predicate = follow_up->run.predicate;
    const char *message = json_get_text(predicate, "message");
    const cJSON *failed = failed_job(predicate);
    const char *tail = json_get_text(failed, "tail");
    if (follow_up->unsent)
        return arena_printf(arena, "%s%s%s", follow_up->unsent, *given ? "\n\n" : "", given);
    if (failed)
        return arena_printf(arena, "%s\n\nYour work so far was not accepted: %s%s%s",
                            text_is_blank(given) ? "Make the failing check pass." : given,
                            message ?: "the check failed",
                            tail ? "\n\nThe end of its output:\n\n" : "", tail ?: "");
    if (text_is_blank(given) && saved_run_conflicts(predicate))
        return RESOLVE_PROMPT;
    if (!text_is_blank(given) || saved_run_passed(predicate))
        return given;
    return arena_printf(arena, "Go on with the task.\n\nYour last run did not succeed: %s",
                        message ?: "it ended early");
}

void follow_up_release(struct follow_up *follow_up)
{
    kept_contract_release(&follow_up->kept);
    saved_run_release(&follow_up->run);
}
