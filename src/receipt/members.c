#include "receipt/members.h"

#include "base/system.h"

#include <string.h>

static bool holds(const struct member_condition *condition, const char *record)
{
    bool is_set = false;
    for (size_t i = 0; i < condition->size; i++)
        is_set = is_set || record[condition->offset + i];
    return is_set == condition->wanted;
}

static cJSON *number_to_json(const struct member *member, double number)
{
    return number == 0 && (member->is & POSITIVE) ? NULL : cJSON_CreateNumber(number);
}

static cJSON *items_to_json(const struct member *member, const void *value)
{
    struct LIST(const char) list;
    memcpy(&list, value, sizeof list);
    cJSON *array = cJSON_CreateArray();
    for (size_t i = 0; i < list.count; i++)
        json_add(array, NULL, members_to_json(member->members, list.items + i * member->item_size));
    return array;
}

static cJSON *strings_to_json(const struct strings *strings)
{
    cJSON *array = cJSON_CreateArray();
    list_each (text, strings)
        json_add_text(array, NULL, *text);
    return array;
}

static cJSON *value_to_json(const struct member *member, const void *value)
{
    char time[TIMESTAMP_SIZE];
    if (member->make)
        return member->make(value);
    switch (member->type) {
    case MEMBER_TEXT:
        return json_string(*(const char *const *)value);
    case MEMBER_CHARS:
        return json_string(value);
    case MEMBER_STRINGS:
        return strings_to_json(value);
    case MEMBER_DIGEST:
        return *(const char *)value ? json_string(value) : NULL;
    case MEMBER_TIME:
        timestamp_format(time, *(const struct timespec *)value);
        return json_string(time);
    case MEMBER_FLAG:
        return member->choices ? json_string(member->choices[*(const bool *)value])
                               : cJSON_CreateBool(*(const bool *)value);
    case MEMBER_ENUM:
        return json_string(member->choices[*(const unsigned *)value]);
    case MEMBER_COUNT:
        return number_to_json(member, (double)*(const uint64_t *)value);
    case MEMBER_INTEGER:
        return number_to_json(member, *(const int *)value);
    case MEMBER_PORT:
        return number_to_json(member, *(const uint16_t *)value);
    case MEMBER_AMOUNT:
        return number_to_json(member, *(const double *)value);
    case MEMBER_ARRAY:
        return items_to_json(member, value);
    default:
        return members_to_json(member->members, value);
    }
}

static bool is_empty(const cJSON *json)
{
    return !json || cJSON_IsFalse(json) || (cJSON_IsArray(json) && !json->child);
}

void members_add(cJSON *object, const struct member *table, const void *record)
{
    for (const struct member *member = table; member->name; member++) {
        const void *value = (const char *)record + member->offset;
        if (member->indirect)
            memcpy((void *)&value, value, sizeof value);
        const bool known = value && holds(&member->condition, record);
        if (known && !*member->name) {
            members_add(object, member->members, value);
        } else if (known && member->type == MEMBER_PATH) {
            json_add_path(object, *(const char *const *)value);
        } else {
            scoped(json) cJSON *json = known ? value_to_json(member, value) : NULL;
            if (!(member->is & OMITTED) || !is_empty(json))
                json_add(object, member->name, json_take(&json));
        }
    }
}

cJSON *members_to_json(const struct member *table, const void *record)
{
    if (!record)
        return NULL;
    cJSON *json = cJSON_CreateObject();
    members_add(json, table, record);
    return json;
}
