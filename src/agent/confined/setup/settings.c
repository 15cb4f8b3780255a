#include "agent/confined/setup/settings.h"

#include "base/text.h"

#define BARE_KEY_BYTES "abcdefghijklmnopqrstuvwxyzABCDEFGHIJKLMNOPQRSTUVWXYZ0123456789_-"

/* A JSON string, number or boolean is valid TOML too, once DEL is escaped. */
static void append_scalar(struct arena *arena, struct buffer *out, const cJSON *value)
{
    buffer_append_text(out, text_replace(arena, json_text(arena, value), "\x7f", "\\u007f"));
}

static void append_item(struct arena *arena, struct buffer *out, const cJSON *item)
{
    if (item->string) {
        scoped(json) cJSON *key = cJSON_CreateString(item->string);
        if (*item->string && !item->string[strspn(item->string, BARE_KEY_BYTES)])
            buffer_append_text(out, item->string);
        else
            append_scalar(arena, out, key);
        buffer_append_text(out, " = ");
    }
    if (!cJSON_IsObject(item) && !cJSON_IsArray(item)) {
        append_scalar(arena, out, item);
        return;
    }
    buffer_append_text(out, cJSON_IsArray(item) ? "[" : "{");
    for (const cJSON *child = item->child; child; child = child->next) {
        append_item(arena, out, child);
        buffer_append_text(out, child->next ? ", " : "");
    }
    buffer_append_text(out, cJSON_IsArray(item) ? "]" : "}");
}

const char *settings_text(struct arena *arena, const char *name, const cJSON *settings)
{
    if (!text_equal(strrchr(name, '.'), ".toml"))
        return json_text(arena, settings);
    scoped(buffer) struct buffer toml = {0};
    for (const cJSON *item = settings->child; item; item = item->next) {
        append_item(arena, &toml, item);
        buffer_append_text(&toml, "\n");
    }
    return arena_text(arena, buffer_text(&toml));
}
