#include "base/json.h"

#include "base/text.h"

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

void json_add_text(cJSON *parent, const char *key, const char *text)
{
    scoped(buffer) struct buffer valid = {0};
    if (text && !utf8_valid(text, strlen(text))) {
        text_append_utf8(&valid, text);
        text = valid.data;
    }
    json_add(parent, key, text ? cJSON_CreateString(text) : NULL);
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

void json_print(struct buffer *out, const cJSON *json, enum json_layout layout)
{
    scoped(memory) char *text = cJSON_PrintBuffered(json, 4096, layout == JSON_INDENTED);
    if (layout == JSON_COMPACT) {
        text_append_inert_json(out, text);
        return;
    }
    scoped(buffer) struct buffer inert = {0};
    text_append_inert_json(&inert, text);
    /* cJSON lays out with tabs, and escapes those in strings, so each one here is layout. */
    for (const char *at = inert.data; *at; at++) {
        if (*at != '\t')
            buffer_append(out, at, 1);
        else
            buffer_append_text(out, at > inert.data && at[-1] == ':' ? " " : "  ");
    }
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
