/* The stream of a CLI that its lane file describes, by rules that the launcher has checked. */
#include "agent/confined/transcript.h"
#include "base/text.h"

static const cJSON *pointed(const cJSON *event, const cJSON *rule, const char *key)
{
    const char *pointer = json_get_text(rule, key);
    return pointer ? json_at(event, pointer) : NULL;
}

static const char *pointed_text(const cJSON *event, const cJSON *rule, const char *key)
{
    return cJSON_GetStringValue(pointed(event, rule, key));
}

/* A null in `wanted` also stands for a member that is absent. */
static bool matches(const cJSON *event, const cJSON *wanted)
{
    const cJSON *member;
    cJSON_ArrayForEach (member, wanted) {
        const cJSON *found = json_at(event, member->string);
        if (found ? !cJSON_Compare(found, member, true) : !cJSON_IsNull(member))
            return false;
    }
    return true;
}

/* For a member that is a pointer, or a list of them. */
static const cJSON *next_pointer(const cJSON *pointers, const cJSON *last)
{
    if (cJSON_IsArray(pointers))
        return last ? last->next : pointers->child;
    return last ? NULL : pointers;
}

/* False if none of the pointers leads to a count. */
static bool add_counts(const cJSON *event, const cJSON *pointers, uint64_t *sum)
{
    bool found = false;
    for (const cJSON *pointer = NULL; (pointer = next_pointer(pointers, pointer));) {
        uint64_t count = 0;
        found |= json_as_count(json_at(event, pointer->valuestring), &count);
        *sum += count;
    }
    return found;
}

static void read_usage(struct transcript *transcript, const cJSON *event, const cJSON *names)
{
    struct tokens tokens = {0};
    add_counts(event, json_get(names, "cache_read"), &tokens.cache_read);
    add_counts(event, json_get(names, "cache_write"), &tokens.cache_write);
    const uint64_t cached =
        json_get_flag(names, "input_includes_cache") ? tokens.cache_read + tokens.cache_write : 0;
    if (!add_counts(event, json_get(names, "input"), &tokens.input) ||
        !add_counts(event, json_get(names, "output"), &tokens.output) || tokens.input < cached)
        return;
    tokens.input -= cached;
    tokens_add(&transcript->usage, &tokens);
    transcript->has_usage = true;
}

static void read_error(struct transcript *transcript, const cJSON *event, const cJSON *pointers)
{
    const char *message = NULL;
    for (const cJSON *pointer = NULL; (pointer = next_pointer(pointers, pointer));)
        if (!message || !*message)
            message = cJSON_GetStringValue(json_at(event, pointer->valuestring));
    transcript_fail(transcript, message);
}

static void apply(struct transcript *transcript, const cJSON *rule, const cJSON *event)
{
    if (!matches(event, json_get(rule, "match")) ||
        (json_get(rule, "unless") && matches(event, json_get(rule, "unless"))))
        return;
    if (pointed(event, rule, "session"))
        transcript_session(transcript, pointed_text(event, rule, "session"));
    if (json_get(rule, "model"))
        transcript_identity(transcript, "model", transcript->expected->model,
                            pointed_text(event, rule, "model"));
    transcript_tool(transcript, pointed_text(event, rule, "tool"), pointed(event, rule, "input"));
    transcript_command(transcript, NULL, pointed_text(event, rule, "command"));
    transcript_command_end(transcript, NULL, pointed(event, rule, "exit_code"));
    /* What was said before a tool was called is not the answer. */
    if (json_get(rule, "answer") || json_get(rule, "tool"))
        transcript_answer_clear(transcript);
    transcript_answer_add(transcript, pointed_text(event, rule, "answer"));
    transcript_answer_add(transcript, pointed_text(event, rule, "answer_part"));
    narration_say_part(&transcript->narration, pointed_text(event, rule, "answer_part"));
    const char *said = pointed_text(event, rule, "says") ?: pointed_text(event, rule, "answer");
    if (said)
        narration_say(&transcript->narration, said);
    if (json_get(rule, "usage"))
        read_usage(transcript, event, json_get(rule, "usage"));
    if (json_get(rule, "error"))
        read_error(transcript, event, json_get(rule, "error"));
    transcript->ended |= json_get_flag(rule, "end");
}

static void read_event(struct transcript *transcript, const cJSON *event)
{
    const cJSON *rule;
    cJSON_ArrayForEach (rule, transcript->expected->rules) {
        const cJSON *items = pointed(event, rule, "each");
        const cJSON *item;
        if (!json_get(rule, "each"))
            apply(transcript, rule, event);
        cJSON_ArrayForEach (item, items)
            apply(transcript, rule, item);
    }
}

/* Without a rule for its last event, a stream is whole when it ends. */
static void finish(struct transcript *transcript)
{
    const cJSON *rule;
    cJSON_ArrayForEach (rule, transcript->expected->rules)
        if (json_get_flag(rule, "end"))
            return;
    transcript->ended = true;
}

const struct stream_format format_rules = {
    .name = "rules", .read_event = read_event, .finish = finish};
