#include "agent/lane_stream.h"

#include "agent/lane.h"
#include "agent/lane_steps.h"

static int check_pointer_text(const struct reader *reader, const char *pointer)
{
    if (*pointer && *pointer != '/')
        return reader_fail(reader, NULL, "must be a JSON pointer; did you mean \"/%.100s\"?",
                           text_replace(reader->arena, pointer, ".", "/"));
    return 0;
}

static int check_pointer(struct reader *reader, const cJSON *value, void *out)
{
    (void)out;
    return cJSON_IsString(value) ? check_pointer_text(reader, value->valuestring)
                                 : reader_wrong_type(reader, value, "a string");
}

static int check_pointers(struct reader *reader, const cJSON *value, void *out)
{
    return cJSON_IsArray(value) ? reader_each(reader, value, check_pointer, out)
                                : check_pointer(reader, value, out);
}

static int check_wanted(struct reader *reader, const cJSON *value, void *out)
{
    (void)out;
    if (cJSON_IsObject(value) || cJSON_IsArray(value))
        return reader_wrong_type(reader, value, "a string, a number, a boolean or null");
    return check_pointer_text(reader, value->string);
}

static int check_match(struct reader *reader, const cJSON *value, void *out)
{
    return read_members(reader, value, check_wanted, out);
}

static int read_rule(struct reader *reader, const cJSON *value, void *out)
{
    static const struct field usage[] = {
        {"input", check_pointers, .required = true},
        {"cache_read", check_pointers, .offset = 0},
        {"cache_write", check_pointers, .offset = 0},
        {"output", check_pointers, .required = true},
        {"input_includes_cache", read_flag, .offset = 0},
        {0},
    };
    static const struct field fields[] = {
        {"comment", read_ignored, .offset = 0},
        {"each", check_pointer, .offset = 0},
        {"match", check_match, .offset = 0},
        {"unless", check_match, .offset = 0},
        {"session", check_pointer, .offset = 0},
        {"model", check_pointer, .offset = 0},
        {"tool", check_pointer, .offset = 0},
        {"command", check_pointer, .offset = 0},
        {"exit_code", check_pointer, .offset = 0},
        {"answer", check_pointer, .offset = 0},
        {"answer_part", check_pointer, .offset = 0},
        {"usage", read_object, .fields = usage},
        {"error", check_pointers, .offset = 0},
        {"end", read_flag, .offset = 0},
        {0},
    };
    struct lane_stream *stream = out;
    bool unused;
    stream->names_session |= json_get(value, "session") != NULL;
    stream->has_usage |= json_get(value, "usage") != NULL;
    stream->has_commands |= json_get(value, "command") != NULL;
    return read_fields(reader, value, fields, &unused);
}

static bool gives_answer(const cJSON *rules)
{
    for (const cJSON *rule = rules->child; rule; rule = rule->next)
        if (json_get(rule, "answer") || json_get(rule, "answer_part"))
            return true;
    return false;
}

int read_lane_stream(struct reader *reader, const cJSON *value, void *out)
{
    static const char *const readers[] = {"text",       "claude-code", "codex", "cursor",
                                          "gemini-cli", "pi",          NULL};
    struct lane_stream *stream = out;
    if (cJSON_IsArray(value)) {
        *stream = (struct lane_stream){.reader = "rules", .rules = json_text(reader->arena, value)};
        if (reader_each(reader, value, read_rule, stream) < 0)
            return -1;
        return gives_answer(value)
                   ? 0
                   : reader_fail(reader, NULL, "no rule finds the answer; add one with `answer`");
    }
    unsigned index;
    if (!cJSON_IsString(value))
        return reader_wrong_type(reader, value, "an array of rules, or a reader's name");
    if (read_field(reader, value, &(struct field){.read = read_choice, .choices = readers},
                   &index) < 0)
        return -1;
    const bool tells_all = !text_equal(readers[index], "text");
    *stream = (struct lane_stream){readers[index], NULL, tells_all, tells_all, tells_all};
    return 0;
}
