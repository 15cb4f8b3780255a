/* An object file of its own, so that a program that carries no JSON needs no JSON library. */
#include "base/message.h"
#include "base/text.h"

#include <math.h>
#include <string.h>

static void put_json(struct message *message, const cJSON *json)
{
    double number = json->valuedouble;
    carry_count(message, (uint8_t)json->type, UINT8_MAX);
    if (cJSON_IsNumber(json))
        carry_raw(message, &number, sizeof number);
    if (cJSON_IsString(json))
        carry_text_in_place(message, json->valuestring);
    if (cJSON_IsArray(json) || cJSON_IsObject(json))
        carry_count(message, (uint64_t)cJSON_GetArraySize(json), UINT64_MAX);
    for (const cJSON *child = json->child; child; child = child->next) {
        if (cJSON_IsObject(json))
            carry_text_in_place(message, child->string);
        put_json(message, child);
    }
}

static const char *take_utf8(struct message *message)
{
    const char *text = carry_text_in_place(message, NULL);
    message->failed = !text || !utf8_valid(text, strlen(text));
    return message->failed ? "" : text;
}

static cJSON *take_json(struct message *message, int depth)
{
    const uint64_t type = carry_count(message, 0, UINT8_MAX);
    if (type == cJSON_True || type == cJSON_False)
        return cJSON_CreateBool(type == cJSON_True);
    if (type == cJSON_String)
        return cJSON_CreateString(take_utf8(message));
    if (type == cJSON_Number) {
        double number;
        carry_raw(message, &number, sizeof number);
        message->failed = message->failed || isnan(number);
        return cJSON_CreateNumber(message->failed ? 0 : number);
    }
    if ((type != cJSON_Array && type != cJSON_Object) || depth > JSON_DEPTH_MAX) {
        message->failed = message->failed || type != cJSON_NULL;
        return cJSON_CreateNull();
    }
    cJSON *json = type == cJSON_Array ? cJSON_CreateArray() : cJSON_CreateObject();
    for (uint64_t count = carry_count(message, 0, UINT64_MAX); count && !message->failed; count--) {
        const char *key = type == cJSON_Object ? take_utf8(message) : NULL;
        json_add(json, key, take_json(message, depth + 1));
    }
    return json;
}

void carry_json(struct message *message, cJSON **json)
{
    const bool present = carry_count(message, !message->arena && *json, 1);
    if (!message->arena) {
        if (present)
            put_json(message, *json);
        return;
    }
    scoped(json) cJSON *taken = present ? take_json(message, 0) : NULL;
    *json = message->failed ? NULL : json_take(&taken);
}
