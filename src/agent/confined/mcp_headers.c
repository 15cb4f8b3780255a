#include "agent/confined/mcp_headers.h"

#include "base/text.h"

#include <nettle/base64.h>
#include <pthread.h>

#define ENCODED_START "=?base64?"
#define TOKEN_BYTES "abcdefghijklmnopqrstuvwxyzABCDEFGHIJKLMNOPQRSTUVWXYZ0123456789!#$%&'*+-.^_`|~"

static pthread_mutex_t mutex = PTHREAD_MUTEX_INITIALIZER;
static cJSON *schemas; /* by the tool's name */

static bool is_printable(const char *value)
{
    for (; *value; value++)
        if (*value < ' ' || *value > '~')
            return false;
    return true;
}

static void add_line(struct curl_slist **lines, const char *line)
{
    struct curl_slist *longer = curl_slist_append(*lines, line);
    if (longer)
        *lines = longer;
}

void mcp_header_add(struct curl_slist **lines, const char *name, const char *value)
{
    scoped(arena) struct arena arena = {0};
    if (value && *value && is_printable(value))
        add_line(lines, arena_printf(&arena, "%s: %s", name, value));
}

static void add_encoded(struct curl_slist **lines, const char *name, const char *value)
{
    scoped(arena) struct arena arena = {0};
    const size_t size = strlen(value);
    if (!size) {
        /* This is how libcurl is asked for an empty header. */
        add_line(lines, arena_printf(&arena, "%s;", name));
        return;
    }
    if (!is_printable(value) || *value == ' ' || value[size - 1] == ' ' ||
        text_starts(value, ENCODED_START)) {
        char *encoded = arena_alloc(&arena, BASE64_ENCODE_RAW_LENGTH(size) + 1);
        base64_encode_raw(encoded, size, (const uint8_t *)value);
        value = arena_printf(&arena, ENCODED_START "%s?=", encoded);
    }
    mcp_header_add(lines, name, value);
}

static void add_arguments(struct curl_slist **lines, const cJSON *schema, const cJSON *value)
{
    scoped(arena) struct arena arena = {0};
    const char *mark = json_get_text(schema, "x-mcp-header");
    const char *text = cJSON_GetStringValue(value);
    if (cJSON_IsBool(value))
        text = cJSON_IsTrue(value) ? "true" : "false";
    else if (cJSON_IsNumber(value))
        text = arena_printf(&arena, "%.17g", value->valuedouble);
    if (text && mark && *mark && !mark[strspn(mark, TOKEN_BYTES)])
        add_encoded(lines, arena_printf(&arena, "Mcp-Param-%s", mark), text);
    for (const cJSON *member = cJSON_IsObject(value) ? value->child : NULL; member && schema;
         member = member->next)
        add_arguments(lines, json_get(json_get(schema, "properties"), member->string), member);
}

void mcp_headers_mirror(struct curl_slist **lines, const cJSON *message)
{
    const cJSON *params = json_get(message, "params");
    const char *name = json_get_text(params, "name") ?: json_get_text(params, "uri");
    mcp_header_add(lines, "Mcp-Method", json_get_text(message, "method"));
    if (!name)
        return;
    add_encoded(lines, "Mcp-Name", name);
    pthread_mutex_lock(&mutex);
    if (json_text_is(message, "method", "tools/call"))
        add_arguments(lines, json_get(schemas, name), json_get(params, "arguments"));
    pthread_mutex_unlock(&mutex);
}

void mcp_headers_learn(const cJSON *result)
{
    const cJSON *tools = json_get(result, "tools");
    const cJSON *tool;
    pthread_mutex_lock(&mutex);
    if (!schemas)
        schemas = cJSON_CreateObject();
    cJSON_ArrayForEach (tool, tools) {
        const char *name = json_get_text(tool, "name");
        if (!name)
            continue;
        cJSON_DeleteItemFromObjectCaseSensitive(schemas, name);
        json_add(schemas, name, cJSON_Duplicate(json_get(tool, "inputSchema"), true));
    }
    pthread_mutex_unlock(&mutex);
}
