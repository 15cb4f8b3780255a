#include "agent/confined/schema/keywords.h"

#include "base/text.h"

#include <math.h>

static const char *const shape_names[] = {
    [SHAPE_TEXT] = "a string",
    [SHAPE_FLAG] = "true or false",
    [SHAPE_NUMBER] = "a number",
    [SHAPE_POSITIVE] = "a number above 0",
    [SHAPE_NAMES_MAP] = "an object whose members are arrays of strings",
    [SHAPE_COUNT] = "a whole number from 0 up",
    [SHAPE_LIST] = "an array",
    [SHAPE_NAMES] = "an array of strings",
    [SHAPE_TYPES] = "object, array, string, number, integer, boolean or null, or an array of them",
    [SHAPE_SCHEMA] = "a schema: an object, true or false",
    [SHAPE_SCHEMA_LIST] = "an array of one or more schemas",
    [SHAPE_SCHEMA_MAP] = "an object whose members are schemas",
};

static const struct keyword keywords[] = {
    {"type", SHAPE_TYPES, 0},
    {"enum", SHAPE_LIST, 0},
    {"const", SHAPE_ANY, 0},
    {"properties", SHAPE_SCHEMA_MAP, 0},
    {"required", SHAPE_NAMES, 0},
    {"additionalProperties", SHAPE_SCHEMA, 0},
    {"items", SHAPE_SCHEMA, 0},
    {"prefixItems", SHAPE_SCHEMA_LIST, 0},
    {"uniqueItems", SHAPE_FLAG, 0},
    {"minimum", SHAPE_NUMBER, 0},
    {"maximum", SHAPE_NUMBER, 0},
    {"exclusiveMinimum", SHAPE_NUMBER, 0},
    {"exclusiveMaximum", SHAPE_NUMBER, 0},
    {"minLength", SHAPE_COUNT, 0},
    {"maxLength", SHAPE_COUNT, 0},
    {"minItems", SHAPE_COUNT, 0},
    {"maxItems", SHAPE_COUNT, 0},
    {"minProperties", SHAPE_COUNT, 0},
    {"maxProperties", SHAPE_COUNT, 0},
    {"allOf", SHAPE_SCHEMA_LIST, IN_PLACE},
    {"anyOf", SHAPE_SCHEMA_LIST, IN_PLACE},
    {"oneOf", SHAPE_SCHEMA_LIST, IN_PLACE},
    {"not", SHAPE_SCHEMA, IN_PLACE},
    {"$ref", SHAPE_TEXT, 0},
    {"$defs", SHAPE_SCHEMA_MAP, 0},
    {"definitions", SHAPE_SCHEMA_MAP, 0},
    {"pattern", SHAPE_TEXT, ADVANCED},
    {"format", SHAPE_TEXT, ADVANCED},
    {"multipleOf", SHAPE_POSITIVE, ADVANCED},
    {"patternProperties", SHAPE_SCHEMA_MAP, ADVANCED},
    {"propertyNames", SHAPE_SCHEMA, ADVANCED},
    {"dependentRequired", SHAPE_NAMES_MAP, ADVANCED},
    {"unevaluatedProperties", SHAPE_SCHEMA, ADVANCED},
    {"contains", SHAPE_SCHEMA, ADVANCED},
    {"minContains", SHAPE_COUNT, ADVANCED},
    {"maxContains", SHAPE_COUNT, ADVANCED},
    {"additionalItems", SHAPE_SCHEMA, ADVANCED},
    {"unevaluatedItems", SHAPE_SCHEMA, ADVANCED},
    {"if", SHAPE_SCHEMA, IN_PLACE | ADVANCED},
    {"then", SHAPE_SCHEMA, IN_PLACE | ADVANCED},
    {"else", SHAPE_SCHEMA, IN_PLACE | ADVANCED},
    {"dependentSchemas", SHAPE_SCHEMA_MAP, IN_PLACE | ADVANCED},
    /* These constrain nothing. Zod writes `id`, and Pydantic `discriminator`. */
    {"$anchor", SHAPE_TEXT, ADVANCED},
    {"id", SHAPE_TEXT, ADVANCED},
    {"discriminator", SHAPE_ANY, ADVANCED},
    {"contentEncoding", SHAPE_TEXT, ADVANCED},
    {"contentMediaType", SHAPE_TEXT, ADVANCED},
    {"contentSchema", SHAPE_SCHEMA, ADVANCED},
    {"$schema", SHAPE_TEXT, 0},
    {"$id", SHAPE_TEXT, 0},
    {"$comment", SHAPE_TEXT, 0},
    {"title", SHAPE_TEXT, 0},
    {"description", SHAPE_TEXT, 0},
    {"default", SHAPE_ANY, 0},
    {"examples", SHAPE_LIST, 0},
    {"deprecated", SHAPE_FLAG, 0},
    {"readOnly", SHAPE_FLAG, 0},
    {"writeOnly", SHAPE_FLAG, 0},
};

const struct keyword *keyword_find(const char *name)
{
    for (size_t i = 0; i < COUNT(keywords); i++)
        if (text_equal(keywords[i].name, name))
            return &keywords[i];
    return NULL;
}

const char *keyword_suggest(const char *name)
{
    struct suggestion suggestion = {.word = name};
    for (size_t i = 0; i < COUNT(keywords); i++)
        suggestion_offer(&suggestion, keywords[i].name);
    return suggestion.best;
}

bool number_is_whole(double number)
{
    return number > 0x1p53 || number < -0x1p53 || number == (double)(int64_t)number;
}

bool type_test(const char *type, const cJSON *value, bool *fits)
{
    static const struct {
        const char *name;
        int kinds;
    } types[] = {
        {"object", cJSON_Object}, {"array", cJSON_Array},    {"string", cJSON_String},
        {"number", cJSON_Number}, {"integer", cJSON_Number}, {"boolean", cJSON_True | cJSON_False},
        {"null", cJSON_NULL},
    };
    for (size_t i = 0; i < COUNT(types); i++) {
        if (text_equal(types[i].name, type)) {
            *fits = text_equal(type, "integer")
                        ? cJSON_IsNumber(value) && number_is_whole(value->valuedouble)
                        : (value->type & types[i].kinds) != 0;
            return true;
        }
    }
    return false;
}

static bool is_type_name(const cJSON *value)
{
    bool unused;
    return cJSON_IsString(value) && type_test(value->valuestring, value, &unused);
}

static bool is_list_of(const cJSON *list, enum shape shape)
{
    const cJSON *item;
    cJSON_ArrayForEach (item, list)
        if (shape == SHAPE_TYPES ? !is_type_name(item) : !cJSON_IsString(item))
            return false;
    return cJSON_IsArray(list);
}

static bool is_map_of_names(const cJSON *map)
{
    const cJSON *member;
    cJSON_ArrayForEach (member, map)
        if (!is_list_of(member, SHAPE_NAMES))
            return false;
    return cJSON_IsObject(map);
}

bool has_shape(const cJSON *value, enum shape shape)
{
    uint64_t unused;
    switch (shape) {
    case SHAPE_TEXT:
        return cJSON_IsString(value);
    case SHAPE_FLAG:
        return cJSON_IsBool(value);
    case SHAPE_NUMBER:
        return cJSON_IsNumber(value) && isfinite(value->valuedouble);
    case SHAPE_POSITIVE:
        return has_shape(value, SHAPE_NUMBER) && value->valuedouble > 0;
    case SHAPE_NAMES_MAP:
        return is_map_of_names(value);
    case SHAPE_COUNT:
        return json_as_count(value, &unused);
    case SHAPE_LIST:
        return cJSON_IsArray(value);
    case SHAPE_NAMES:
        return is_list_of(value, shape);
    case SHAPE_TYPES:
        return is_type_name(value) || (value->child && is_list_of(value, shape));
    case SHAPE_SCHEMA:
        return cJSON_IsObject(value) || cJSON_IsBool(value);
    case SHAPE_SCHEMA_LIST:
        return cJSON_IsArray(value) && value->child;
    case SHAPE_SCHEMA_MAP:
        return cJSON_IsObject(value);
    default:
        return true;
    }
}

const char *shape_name(enum shape shape)
{
    return shape_names[shape];
}

void place_print(struct buffer *out, const struct place *place)
{
    if (!place)
        return;
    place_print(out, place->parent);
    if (place->key)
        buffer_printf(out, "/%.64s", place->key);
    else
        buffer_printf(out, "/%zu", place->index);
}
