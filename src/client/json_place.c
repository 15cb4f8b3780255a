#include "client/json_place.h"

#include "base/json.h"
#include "base/text.h"

struct cursor {
    const struct buffer *text;
    size_t at;
};

static void skip(struct cursor *cursor, const char *bytes)
{
    cursor->at += strspn(buffer_text(cursor->text) + cursor->at, bytes);
}

/* Parses the next key or value, and gives where it began. NULL at a closing bracket. */
static cJSON *take(struct cursor *cursor, size_t *start)
{
    const char *text = buffer_text(cursor->text);
    const char *end;
    skip(cursor, " \t\r\n,:");
    *start = cursor->at;
    cJSON *value =
        cJSON_ParseWithLengthOpts(text + cursor->at, cursor->text->size - cursor->at, &end, false);
    if (value)
        cursor->at = (size_t)(end - text);
    return value;
}

/* The length of the pointer's first step if that is `name`, or else 0. */
static size_t step_length(const char *pointer, const char *name)
{
    scoped(arena) struct arena arena = {0};
    const char *step = arena_printf(
        &arena, "/%s", text_replace(&arena, text_replace(&arena, name, "~", "~0"), "/", "~1"));
    if (!text_starts(pointer, step))
        return 0;
    const char *rest = pointer + strlen(step);
    return !*rest || *rest == '/' || text_starts(rest, ": ") ? strlen(step) : 0;
}

/* Moves to the member or element that the pointer names next. `*key` is where that begins. */
static bool descend(const struct buffer *text, const char *pointer, struct json_place *place,
                    size_t *key)
{
    scoped(arena) struct arena arena = {0};
    const struct json_place outer = *place;
    const char bracket = buffer_text(text)[outer.start];
    struct cursor cursor = {text, outer.start + 1};
    for (size_t index = 0; bracket == '{' || bracket == '['; index++) {
        size_t name_start = 0;
        size_t start;
        scoped(json) cJSON *name = bracket == '{' ? take(&cursor, &name_start) : NULL;
        scoped(json) cJSON *value = take(&cursor, &start);
        if (!value)
            break;
        const size_t length =
            step_length(pointer + outer.followed,
                        cJSON_GetStringValue(name) ?: arena_printf(&arena, "%zu", index));
        if (length) {
            *place = (struct json_place){0, start, cursor.at, outer.followed + length};
            *key = name ? name_start : start;
        }
    }
    return place->followed > outer.followed;
}

struct json_place json_place_of(const struct buffer *text, const char *pointer)
{
    struct cursor cursor = {text, utf8_mark_length(buffer_text(text), text->size)};
    skip(&cursor, " \t\r\n");
    struct json_place place = {.start = cursor.at, .end = text->size};
    size_t key = place.start;
    while (pointer[place.followed] == '/' && descend(text, pointer, &place, &key))
        continue;
    place.line = 1;
    for (size_t i = 0; i < key; i++)
        place.line += text->data[i] == '\n';
    return place;
}
