#include "agent/confined/setup/follow_up.h"

#include "agent/confined/setup/conversation.h"
#include "agent/confined/setup/plan_texts.h"
#include "agent/protocol.h"
#include "base/directory.h"
#include "base/file.h"
#include "base/path.h"
#include "receipt/receipt.h"

#define refuse(error, reason, format, ...)                                                         \
    fail(error, reason, "/agent/continues: " format, __VA_ARGS__)

enum {
    HISTORY_BYTES_MAX = 32 * 1024
};

static const char *ceiling_of(const struct plan *plan)
{
    return plan->permissions.ceiling ? plan->permissions.ceiling->path : "";
}

/*
 * A conversation holds what its run read, so it must not cross into a narrower boundary's care.
 * Paths need not be UTF-8, so the note has their digests.
 */
static int check_note(const struct plan *plan, const cJSON *note, struct error *error)
{
    const char *id = plan->contract->agent->continues;
    if (!json_text_is(note, "workspace", digest_text(plan->workspace).hex))
        return refuse(error, REASON_INVALID_CONTRACT,
                      "run %s had another workspace than %s; continue it there", id,
                      plan->workspace);
    if (plan->permissions.ceiling &&
        !json_text_is(note, "ceiling", digest_text(ceiling_of(plan)).hex))
        return refuse(error, REASON_EXCEEDS_CEILING,
                      "run %s was not under this ceiling; start a new task", id);
    return 0;
}

static void find_conversation(struct plan *plan, struct agent_plan *agent, const char *earlier)
{
    const struct strings ids =
        directory_names(&plan->arena, path_join(&plan->arena, earlier, SESSIONS_NAME));
    struct error unfit;
    list_each (id, &ids) {
        const struct conversation conversation = agent_conversation(plan, agent, *id, earlier);
        if (agent->lane->conversations && session_id_valid(*id) &&
            conversation_check(&conversation, &unfit) == 0) {
            agent->resume = *id;
            agent->resumed_in = earlier;
            return;
        }
    }
    plan_notice(plan,
                "that run left no conversation that %s can resume, so it starts a new one, "
                "with the earlier prompts",
                agent->lane->name);
}

int follow_up_plan(struct plan *plan, struct agent_plan *agent, struct error *error)
{
    struct arena *arena = &plan->arena;
    const char *id = plan->contract->agent->continues;
    if (!id)
        return 0;
    const char *earlier = path_join(arena, path_parent(arena, plan->run_folder), id);
    scoped(buffer) struct buffer bytes = {0};
    struct stat receipt;
    if (file_read_regular(AT_FDCWD, path_join(arena, earlier, TASK_NOTE_NAME), TEXT_BYTES_MAX,
                          &bytes) < 0)
        return refuse(error, REASON_PATH_MISSING,
                      "there is no agent's run %.100s that can be continued; start a new task", id);
    if (stat(path_join(arena, earlier, RECEIPT_NAME), &receipt) < 0 || !receipt.st_size)
        return refuse(error, REASON_WORKSPACE_BUSY,
                      "run %s has no receipt, so it is under way or was killed; wait for it, or "
                      "start a new task",
                      id);
    scoped(json) cJSON *note = json_parse(bytes.data, bytes.size, JSON_STRICT, error);
    if (!note)
        return fail_wrap(error, REASON_INVALID_CONTRACT, "/agent/continues: %s/" TASK_NOTE_NAME,
                         earlier);
    if (check_note(plan, note, error) < 0)
        return -1;
    if (plan->contract->agent->wrapped)
        return 0;
    agent->history = arena_text(arena, json_get_text(note, "prompts"));
    find_conversation(plan, agent, earlier);
    return 0;
}

int follow_up_allow(const struct plan *plan, const struct agent_plan *agent,
                    const struct masks *masks)
{
    scoped(arena) struct arena arena = {0};
    const char *prompts = masks_apply(masks, &arena, agent->prompt);
    /* Of a long chain, the first task and the latest say the most. */
    if (agent->history)
        prompts = arena_printf(&arena, "%.*s\n\nAnd then:\n\n%s", HISTORY_BYTES_MAX, agent->history,
                               prompts);
    scoped(json) cJSON *note = cJSON_CreateObject();
    json_add_text(note, "workspace", digest_text(plan->workspace).hex);
    json_add_text(note, "ceiling", digest_text(ceiling_of(plan)).hex);
    json_add_text(note, "prompts", arena_printf(&arena, "%.*s", 2 * HISTORY_BYTES_MAX, prompts));
    if (plan->contract->agent->wrapped)
        json_add_flag(note, "wrapped", true);
    const char *text = json_text(&arena, note);
    return file_create(AT_FDCWD, path_join(&arena, plan->run_folder, TASK_NOTE_NAME), text,
                       strlen(text), 0600);
}
