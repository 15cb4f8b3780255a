#include "base/json.h"

#include "base/text.h"

#include <stdio.h>
#include <string.h>

static void *allocate(size_t size)
{
    return must_realloc(NULL, size);
}

/* cJSON drops a member silently when memory runs out; a receipt must not lose one that way. */
__attribute__((constructor)) static void use_unfailing_allocator(void)
{
    cJSON_InitHooks(&(cJSON_Hooks){allocate, free});
}

cJSON *json_get(const cJSON *object, const char *key)
{
    return cJSON_IsObject(object) ? cJSON_GetObjectItemCaseSensitive(object, key) : NULL;
}

const char *json_get_text(const cJSON *object, const char *key)
{
    return cJSON_GetStringValue(json_get(object, key));
}

bool json_text_is(const cJSON *object, const char *key, const char *value)
{
    return text_equal(json_get_text(object, key), value);
}

bool json_get_flag(const cJSON *object, const char *key)
{
    return cJSON_IsTrue(json_get(object, key));
}

bool json_as_count(const cJSON *value, uint64_t *count)
{
    if (!cJSON_IsNumber(value) || !(value->valuedouble >= 0 && value->valuedouble <= 0x1p53))
        return false;
    const uint64_t whole = (uint64_t)value->valuedouble;
    if ((double)whole != value->valuedouble)
        return false;
    *count = whole;
    return true;
}

bool json_get_count(const cJSON *object, const char *key, uint64_t *count)
{
    return json_as_count(json_get(object, key), count);
}

cJSON *json_add(cJSON *parent, const char *key, cJSON *value)
{
    if (!value)
        value = cJSON_CreateNull();
    if (key)
        cJSON_AddItemToObject(parent, key, value);
    else
        cJSON_AddItemToArray(parent, value);
    return value;
}

cJSON *json_add_object(cJSON *parent, const char *key)
{
    return json_add(parent, key, cJSON_CreateObject());
}

cJSON *json_add_array(cJSON *parent, const char *key)
{
    return json_add(parent, key, cJSON_CreateArray());
}

cJSON *json_array_in(cJSON *parent, const char *key)
{
    cJSON *found = json_get(parent, key);
    return found ? found : json_add_array(parent, key);
}

cJSON *json_object_in(cJSON *parent, const char *key)
{
    cJSON *found = json_get(parent, key);
    return found ? found : json_add_object(parent, key);
}

cJSON *json_string(const char *text)
{
    scoped(buffer) struct buffer valid = {0};
    if (text && !utf8_valid(text, strlen(text))) {
        text_append_utf8(&valid, text);
        text = valid.data;
    }
    return text ? cJSON_CreateString(text) : NULL;
}

void json_add_text(cJSON *parent, const char *key, const char *text)
{
    json_add(parent, key, json_string(text));
}

void json_add_path(cJSON *parent, const char *path)
{
    const size_t size = strlen(path);
    json_add_text(parent, "path", path);
    if (utf8_valid(path, size))
        return;
    scoped(memory) char *hex = must_realloc(NULL, 2 * size + 1);
    hex_encode(hex, path, size);
    json_add_text(parent, "path_hex", hex);
}

void json_add_bytes(cJSON *parent, const char *key, const char *bytes)
{
    const size_t size = strlen(bytes);
    if (utf8_valid(bytes, size)) {
        json_add_text(parent, key, bytes);
        return;
    }
    scoped(memory) char *hex = must_realloc(NULL, 2 * size + 1);
    hex_encode(hex, bytes, size);
    json_add_text(json_add_object(parent, key), "hex", hex);
}

void json_add_count(cJSON *parent, const char *key, uint64_t count)
{
    json_add(parent, key, cJSON_CreateNumber((double)count));
}

void json_add_flag(cJSON *parent, const char *key, bool flag)
{
    json_add(parent, key, cJSON_CreateBool(flag));
}

void json_add_strings(cJSON *parent, const char *key, const struct strings *strings)
{
    cJSON *array = json_add_array(parent, key);
    list_each (text, strings)
        json_add_text(array, NULL, *text);
}

enum {
    NUMBER_SIZE = 32
};

/* cJSON prints a number with 15 digits even where they do not read back as the same double. */
static bool needs_all_digits(const cJSON *json)
{
    char text[NUMBER_SIZE];
    for (const cJSON *child = json->child; child; child = child->next)
        if (needs_all_digits(child))
            return true;
    if (!cJSON_IsNumber(json) || json->valuedouble == json->valueint)
        return false;
    (void)snprintf(text, sizeof text, "%.15g", json->valuedouble);
    return strtod(text, NULL) != json->valuedouble;
}

static void spell_out_numbers(cJSON *json)
{
    for (cJSON *child = json->child; child; child = child->next)
        spell_out_numbers(child);
    if (cJSON_IsNumber(json) && needs_all_digits(json)) {
        json->type = cJSON_Raw;
        json->valuestring = cJSON_malloc(NUMBER_SIZE);
        (void)snprintf(json->valuestring, NUMBER_SIZE, "%.17g", json->valuedouble);
    }
}

static size_t token_length(const char *at)
{
    if (text_starts(at, "{}") || text_starts(at, "[]"))
        return 2;
    if (*at != '"')
        return 1;
    size_t length = 1;
    while (at[length] != '"')
        length += at[length] == '\\' ? 2 : 1;
    return length + 1;
}

/* Lays compact text out as jq does. */
static void append_indented(struct buffer *out, const char *at)
{
    int depth = 0;
    for (size_t length; *at; at += length) {
        length = token_length(at);
        const bool opens = length == 1 && (*at == '{' || *at == '[');
        if (*at == '}' || *at == ']')
            buffer_printf(out, "\n%*s", 2 * --depth, "");
        buffer_append(out, at, length);
        depth += opens;
        if (opens || *at == ',')
            buffer_printf(out, "\n%*s", 2 * depth, "");
        else if (*at == ':')
            buffer_append_text(out, " ");
    }
}

void json_print(struct buffer *out, const cJSON *json, enum json_layout layout)
{
    scoped(json) cJSON *exact = json && needs_all_digits(json) ? cJSON_Duplicate(json, true) : NULL;
    if (exact)
        spell_out_numbers(exact);
    scoped(memory) char *text = cJSON_PrintBuffered(exact ? exact : json, 4096, false);
    if (layout == JSON_COMPACT) {
        text_append_inert_json(out, text);
        return;
    }
    scoped(buffer) struct buffer compact = {0};
    text_append_inert_json(&compact, text);
    append_indented(out, buffer_text(&compact));
}

static int compare_keys(const void *left, const void *right)
{
    return strcmp((*(cJSON *const *)left)->string, (*(cJSON *const *)right)->string);
}

void json_sort(cJSON *json)
{
    scoped(arena) struct arena arena = {0};
    struct LIST(cJSON *) members = {0};
    for (cJSON *child = json->child; child; child = child->next) {
        if (child->child)
            json_sort(child);
        if (cJSON_IsObject(json))
            list_add(&arena, &members, child);
    }
    list_sort(&members, compare_keys);
    list_each (member, &members)
        cJSON_AddItemToArray(json, cJSON_DetachItemViaPointer(json, *member));
}

const char *json_text(struct arena *arena, const cJSON *json)
{
    scoped(buffer) struct buffer text = {0};
    json_print(&text, json, JSON_COMPACT);
    return arena_text(arena, text.data);
}

const cJSON *json_at(const cJSON *json, const char *pointer)
{
    scoped(arena) struct arena arena = {0};
    char *rest = arena_text(&arena, pointer);
    if (*strsep(&rest, "/"))
        return NULL;
    for (const char *step; json && (step = strsep(&rest, "/"));) {
        const size_t digits = strspn(step, "0123456789");
        if (strchr(step, '~'))
            step = text_replace(&arena, text_replace(&arena, step, "~1", "/"), "~0", "~");
        if (cJSON_IsArray(json) && digits && digits < 9 && !step[digits])
            json = cJSON_GetArrayItem(json, (int)strtol(step, NULL, 10));
        else
            json = json_get(json, step);
    }
    return json;
}
