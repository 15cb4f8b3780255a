#include "agent/template.h"

#include "base/path.h"
#include "base/text.h"

#include <ctype.h>

enum {
    TAIL_BYTES = 20
};

/* launch_values.c and launch.c set them. */
static const char *const value_names[] = {"model",
                                          "effort",
                                          "max_turns",
                                          "resume",
                                          "api",
                                          "platform",
                                          "url",
                                          "key",
                                          "key_variable",
                                          "home",
                                          "cwd",
                                          "folders",
                                          "instructions",
                                          "prompt",
                                          "slash",
                                          "schema",
                                          "tool_schema",
                                          "strict_schema",
                                          "schema_request",
                                          "delegation",
                                          "interactive",
                                          "mcp",
                                          "server",
                                          "server_command",
                                          "server_argument",
                                          "exact_model",
                                          "proxy",
                                          "server_tools",
                                          "usual_instructions",
                                          NULL};

static const char *const filter_names[] = {"upper", "parent", "url", "json", "tail", NULL};

struct placeholder {
    const char *start;
    const char *end;
    const char *name;
    const char *filter; /* or NULL */
};

/* Braces around anything but a lower-case word are plain text. */
static bool find_placeholder(struct arena *arena, const char *text, struct placeholder *found)
{
    for (const char *at = text; (at = strstr(at, "{{")); at++) {
        const size_t length = strspn(at + 2, "abcdefghijklmnopqrstuvwxyz_|");
        if (!length || !text_starts(at + 2 + length, "}}"))
            continue;
        char *rest = arena_bytes(arena, at + 2, length);
        const char *name = strsep(&rest, "|");
        *found = (struct placeholder){at, at + length + 4, name, rest};
        return true;
    }
    return false;
}

static int check_word(const char *what, const char *word, const char *const *known,
                      struct error *error)
{
    if (text_among(word, known))
        return 0;
    struct suggestion suggestion = {.word = word};
    for (; *known; known++)
        suggestion_offer(&suggestion, *known);
    if (suggestion.best)
        return fail(error, REASON_INVALID_CONTRACT, "unknown %s \"%.100s\"; did you mean \"%s\"?",
                    what, word, suggestion.best);
    return fail(error, REASON_INVALID_CONTRACT,
                "unknown %s \"%.100s\"; tallybox-lane(5) lists them", what, word);
}

int template_check_name(const char *name, struct error *error)
{
    return check_word("value", name, value_names, error);
}

int template_check(const char *text, struct error *error)
{
    scoped(arena) struct arena arena = {0};
    for (struct placeholder found; find_placeholder(&arena, text, &found); text = found.end)
        if (template_check_name(found.name, error) < 0 ||
            (found.filter && check_word("filter", found.filter, filter_names, error) < 0))
            return -1;
    return 0;
}

static void append_value(struct arena *arena, struct buffer *out, const cJSON *value,
                         const char *filter)
{
    const char *text = cJSON_IsString(value) && !text_equal(filter, "json")
                           ? value->valuestring
                           : json_text(arena, value);
    if (text_equal(filter, "upper"))
        for (; *text; text++)
            buffer_append(out, &(char){(char)toupper((unsigned char)*text)}, 1);
    else if (text_equal(filter, "tail"))
        buffer_append_text(out, text + strlen(text) - strnlen(text, TAIL_BYTES));
    else if (text_equal(filter, "url"))
        for (; *text; text++)
            buffer_printf(out, strchr("%#?", *text) ? "%%%02X" : "%c", *text);
    else
        buffer_append_text(out, text_equal(filter, "parent") ? path_parent(arena, text) : text);
}

const char *template_text(struct arena *arena, const char *text, const cJSON *values,
                          struct error *error)
{
    scoped(buffer) struct buffer out = {0};
    for (struct placeholder found; find_placeholder(arena, text, &found); text = found.end) {
        const cJSON *value = json_get(values, found.name);
        if (!value) {
            error_set(error, REASON_INVALID_CONTRACT,
                      "it needs {{%s}}, which this run lacks; set that in the contract, or give "
                      "the step a `when`",
                      found.name);
            return NULL;
        }
        buffer_append(&out, text, (size_t)(found.start - text));
        append_value(arena, &out, value, found.filter);
        if (out.size > TEMPLATE_BYTES_MAX) {
            error_set(error, REASON_INVALID_CONTRACT, "it makes a text of over %d MiB; shorten it",
                      TEMPLATE_BYTES_MAX >> 20);
            return NULL;
        }
    }
    buffer_append_text(&out, text);
    return arena_text(arena, buffer_text(&out));
}

static cJSON *fill_string(struct arena *arena, const char *text, const cJSON *values,
                          struct error *error)
{
    struct placeholder found;
    if (find_placeholder(arena, text, &found) && found.start == text && !*found.end &&
        !found.filter && json_get(values, found.name) && !json_get_text(values, found.name))
        return cJSON_Duplicate(json_get(values, found.name), true);
    const char *filled = template_text(arena, text, values, error);
    scoped(buffer) struct buffer valid = {0};
    if (filled)
        text_append_utf8(&valid, filled);
    return filled ? cJSON_CreateString(buffer_text(&valid)) : NULL;
}

cJSON *template_json(struct arena *arena, const cJSON *json, const cJSON *values,
                     struct error *error)
{
    if (cJSON_IsString(json))
        return fill_string(arena, json->valuestring, values, error);
    scoped(json) cJSON *filled = cJSON_Duplicate(json, false);
    for (const cJSON *child = json->child; child; child = child->next) {
        const char *key = child->string ? template_text(arena, child->string, values, error) : NULL;
        cJSON *value = child->string && !key ? NULL : template_json(arena, child, values, error);
        if (!value)
            return NULL;
        json_add(filled, key, value);
    }
    return json_take(&filled);
}
