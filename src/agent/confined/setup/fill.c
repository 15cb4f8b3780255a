#include "agent/confined/setup/fill.h"

#include "agent/template.h"
#include "base/path.h"
#include "base/text.h"

#include <ctype.h>

enum {
    TAIL_BYTES = 20
};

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
    for (struct placeholder found; placeholder_find(arena, text, &found); text = found.end) {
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
    if (placeholder_find(arena, text, &found) && found.start == text && !*found.end &&
        !found.filter && json_get(values, found.name) && !json_get_text(values, found.name))
        return cJSON_Duplicate(json_get(values, found.name), true);
    const char *filled = template_text(arena, text, values, error);
    if (!filled)
        return NULL;
    scoped(buffer) struct buffer valid = {0};
    text_append_utf8(&valid, filled);
    return cJSON_CreateString(buffer_text(&valid));
}

cJSON *template_json(struct arena *arena, const cJSON *json, const cJSON *values,
                     struct error *error)
{
    if (cJSON_IsString(json))
        return fill_string(arena, json->valuestring, values, error);
    scoped(json) cJSON *filled = cJSON_Duplicate(json, false);
    for (const cJSON *child = json->child; child; child = child->next) {
        const char *key = child->string;
        if (key && !(key = template_text(arena, key, values, error)))
            return NULL;
        cJSON *value = template_json(arena, child, values, error);
        if (!value)
            return NULL;
        json_add(filled, key, value);
    }
    return json_take(&filled);
}
