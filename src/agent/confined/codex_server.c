#include "agent/confined/codex_server.h"

#include "base/text.h"

enum {
    TURNS_MAX = 1000 /* at once */
};

static struct open_turn *find_turn(const struct transcript *transcript, const char *id)
{
    const struct digest digest = digest_text(id);
    list_each (turn, &transcript->turns)
        if (text_equal(turn->id.hex, digest.hex))
            return turn;
    return NULL;
}

static bool is_subagents(const cJSON *turn)
{
    const char *root = json_get_text(turn, "rootTurnId");
    return root && !json_text_is(turn, "id", root);
}

static void begin_turn(struct transcript *transcript, const cJSON *turn)
{
    const char *id = json_get_text(turn, "id");
    transcript_begin_turn(transcript);
    if (!find_turn(transcript, id) && transcript->turns.count < TURNS_MAX)
        list_add(transcript->arena, &transcript->turns, (struct open_turn){.id = digest_text(id)});
    if (is_subagents(turn))
        transcript_delegation(transcript, NULL);
}

static void end_turn(struct transcript *transcript, const cJSON *params)
{
    const cJSON *turn = json_get(params, "turn");
    struct open_turn *open = find_turn(transcript, json_get_text(turn, "id"));
    if (open)
        *open = transcript->turns.items[--transcript->turns.count];
    transcript->ended = !transcript->turns.count;
    if (is_subagents(turn))
        return;
    transcript_session(transcript, json_get_text(params, "threadId"));
    transcript_answer_clear(transcript);
    if (json_text_is(turn, "status", "interrupted"))
        transcript_fail(transcript, "its last turn was interrupted");
    else if (!json_text_is(turn, "status", "completed"))
        transcript_fail(transcript, json_get_text(json_get(turn, "error"), "message"));
    const cJSON *item;
    cJSON_ArrayForEach (item, json_get(turn, "items")) {
        if (!json_text_is(item, "type", "agentMessage"))
            continue;
        transcript_answer_clear(transcript);
        transcript_answer_add(transcript, json_get_text(item, "text"));
    }
}

/* A thread that is resumed or forked first repeats the counts of its last turn, which is over. */
static void read_usage(struct transcript *transcript, const cJSON *params)
{
    static const struct usage_names names = {"inputTokens", "cachedInputTokens",
                                             "cacheWriteInputTokens", "outputTokens", true};
    struct open_turn *turn = find_turn(transcript, json_get_text(params, "turnId"));
    uint64_t total;
    if (!turn || !json_as_count(json_at(params, "/tokenUsage/total/totalTokens"), &total) ||
        total == turn->counted)
        return;
    turn->counted = total;
    transcript_usage_add(transcript, json_at(params, "/tokenUsage/last"), &names);
}

static void read_item(struct transcript *transcript, const cJSON *item, bool completed)
{
    const char *id = json_get_text(item, "id");
    if (json_text_is(item, "type", "agentMessage") && completed)
        narration_say(&transcript->narration, json_get_text(item, "text"));
    if (!json_text_is(item, "type", "commandExecution"))
        return;
    transcript_command(transcript, id, json_get_text(item, "command"));
    if (completed)
        transcript_command_end(transcript, id, json_get(item, "exitCode"));
}

void codex_server_read(struct transcript *transcript, const cJSON *message)
{
    const cJSON *params = json_get(message, "params");
    /* A client can turn notifications off, but not the replies to its requests. */
    const cJSON *thread = json_at(message, "/result/thread");
    const cJSON *turn = json_at(message, "/result/turn");
    if (thread)
        transcript_session(transcript, json_get_text(thread, "id"));
    else if (json_text_is(turn, "status", "inProgress"))
        begin_turn(transcript, turn);
    else if (json_text_is(message, "method", "turn/started"))
        begin_turn(transcript, json_get(params, "turn"));
    else if (json_text_is(message, "method", "turn/completed"))
        end_turn(transcript, params);
    else if (json_text_is(message, "method", "thread/tokenUsage/updated"))
        read_usage(transcript, params);
    else if (json_text_is(message, "method", "item/started"))
        read_item(transcript, json_get(params, "item"), false);
    else if (json_text_is(message, "method", "item/completed"))
        read_item(transcript, json_get(params, "item"), true);
}
