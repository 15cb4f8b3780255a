#include "base/text.h"
#include "lanes/schema.h"

#include <ctype.h>
#include <math.h>

enum {
    REFERENCE_DEPTH_MAX = 64,
    CHECK_STEPS_MAX = 5000000,
};

enum shape {
    SHAPE_ANY,
    SHAPE_TEXT,
    SHAPE_FLAG,
    SHAPE_NUMBER,
    SHAPE_COUNT,
    SHAPE_LIST,
    SHAPE_NAMES,
    SHAPE_TYPES,
    SHAPE_SCHEMA,
    SHAPE_SCHEMA_LIST,
    SHAPE_SCHEMA_MAP,
};

static const char *const shape_names[] = {
    [SHAPE_TEXT] = "a string",
    [SHAPE_FLAG] = "true or false",
    [SHAPE_NUMBER] = "a number",
    [SHAPE_COUNT] = "a whole number from 0 up",
    [SHAPE_LIST] = "an array",
    [SHAPE_NAMES] = "an array of strings",
    [SHAPE_TYPES] = "object, array, string, number, integer, boolean or null, or an array of them",
    [SHAPE_SCHEMA] = "a schema: an object, true or false",
    [SHAPE_SCHEMA_LIST] = "an array of one or more schemas",
    [SHAPE_SCHEMA_MAP] = "an object whose members are schemas",
};

static const struct keyword {
    const char *name;
    enum shape shape;
    bool in_place; /* its schemas apply to the same value, not to a part of it */
} keywords[] = {
    {"type", SHAPE_TYPES, false},
    {"enum", SHAPE_LIST, false},
    {"const", SHAPE_ANY, false},
    {"properties", SHAPE_SCHEMA_MAP, false},
    {"required", SHAPE_NAMES, false},
    {"additionalProperties", SHAPE_SCHEMA, false},
    {"items", SHAPE_SCHEMA, false},
    {"prefixItems", SHAPE_SCHEMA_LIST, false},
    {"uniqueItems", SHAPE_FLAG, false},
    {"minimum", SHAPE_NUMBER, false},
    {"maximum", SHAPE_NUMBER, false},
    {"exclusiveMinimum", SHAPE_NUMBER, false},
    {"exclusiveMaximum", SHAPE_NUMBER, false},
    {"minLength", SHAPE_COUNT, false},
    {"maxLength", SHAPE_COUNT, false},
    {"minItems", SHAPE_COUNT, false},
    {"maxItems", SHAPE_COUNT, false},
    {"minProperties", SHAPE_COUNT, false},
    {"maxProperties", SHAPE_COUNT, false},
    {"allOf", SHAPE_SCHEMA_LIST, true},
    {"anyOf", SHAPE_SCHEMA_LIST, true},
    {"oneOf", SHAPE_SCHEMA_LIST, true},
    {"not", SHAPE_SCHEMA, true},
    {"$ref", SHAPE_TEXT, false},
    {"$defs", SHAPE_SCHEMA_MAP, false},
    {"definitions", SHAPE_SCHEMA_MAP, false},
    /* These constrain nothing. */
    {"$schema", SHAPE_TEXT, false},
    {"$id", SHAPE_TEXT, false},
    {"$comment", SHAPE_TEXT, false},
    {"title", SHAPE_TEXT, false},
    {"description", SHAPE_TEXT, false},
    {"default", SHAPE_ANY, false},
    {"examples", SHAPE_LIST, false},
    {"deprecated", SHAPE_FLAG, false},
    {"readOnly", SHAPE_FLAG, false},
    {"writeOnly", SHAPE_FLAG, false},
};

struct check {
    struct arena arena;
    const cJSON *root;
    struct LIST(const cJSON *) schemas;
    size_t steps;
    struct error *error;
};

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

/* A reference is a URI fragment that holds a JSON pointer, so it is escaped twice. */
static void percent_decode(char *text)
{
    char *out = text;
    for (const char *at = text; *at; at++) {
        if (*at == '%' && isxdigit((unsigned char)at[1]) && isxdigit((unsigned char)at[2]) &&
            !text_starts(at, "%00")) {
            *out++ = (char)strtol((const char[]){at[1], at[2], '\0'}, NULL, 16);
            at += 2;
        } else {
            *out++ = *at;
        }
    }
    *out = '\0';
}

static void tilde_decode(char *step)
{
    char *out = step;
    for (const char *at = step; *at; at++) {
        if (*at == '~' && (at[1] == '0' || at[1] == '1'))
            *out++ = *++at == '0' ? '~' : '/';
        else
            *out++ = *at;
    }
    *out = '\0';
}

static const cJSON *child_named(const cJSON *parent, const char *step, size_t *steps)
{
    const bool numeric = *step && !step[strspn(step, "0123456789")];
    size_t left = numeric ? strtoul(step, NULL, 10) : SIZE_MAX;
    const cJSON *child = parent->child;
    for (; child && (child->string ? !text_equal(child->string, step) : left-- > 0); ++*steps)
        child = child->next;
    return child;
}

const cJSON *schema_resolve(const cJSON *root, const char *reference, size_t *steps)
{
    if (!text_equal(reference, "#") && !text_starts(reference, "#/"))
        return NULL;
    scoped(arena) struct arena arena = {0};
    char *rest = arena_text(&arena, reference);
    *steps += strlen(rest);
    percent_decode(rest);
    strsep(&rest, "/");
    const cJSON *found = root;
    for (char *step; found && (step = strsep(&rest, "/"));) {
        tilde_decode(step);
        found = child_named(found, step, steps);
    }
    return found;
}

static const struct keyword *keyword_find(const char *name)
{
    for (size_t i = 0; i < COUNT(keywords); i++)
        if (text_equal(keywords[i].name, name))
            return &keywords[i];
    return NULL;
}

static int refuse(const struct check *check, const struct place *place, const char *cause,
                  const char *detail)
{
    scoped(buffer) struct buffer pointer = {0};
    place_print(&pointer, place);
    return fail(check->error, REASON_INVALID_CONTRACT, "/agent/output_schema%.1000s: %s%s",
                buffer_text(&pointer), cause, detail);
}

static int refuse_keyword(struct check *check, const struct place *place)
{
    struct suggestion suggestion = {.word = place->key};
    for (size_t i = 0; i < COUNT(keywords); i++)
        suggestion_offer(&suggestion, keywords[i].name);
    return refuse(check, place, "tallybox cannot enforce this keyword; ",
                  suggestion.best
                      ? arena_printf(&check->arena, "did you mean \"%s\"?", suggestion.best)
                      : "remove it, or say it in `description`");
}

static bool is_type_name(const cJSON *value)
{
    bool unused;
    return cJSON_IsString(value) && schema_type_test(value->valuestring, value, &unused);
}

static bool is_list_of(const cJSON *list, enum shape shape)
{
    const cJSON *item;
    cJSON_ArrayForEach (item, list)
        if (shape == SHAPE_TYPES ? !is_type_name(item) : !cJSON_IsString(item))
            return false;
    return cJSON_IsArray(list);
}

static bool has_shape(const cJSON *value, enum shape shape)
{
    uint64_t unused;
    switch (shape) {
    case SHAPE_TEXT:
        return cJSON_IsString(value);
    case SHAPE_FLAG:
        return cJSON_IsBool(value);
    case SHAPE_NUMBER:
        return cJSON_IsNumber(value) && isfinite(value->valuedouble);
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

static int check_schema(struct check *check, const cJSON *schema, const struct place *place);

static int check_keyword(struct check *check, const cJSON *value, const struct place *place)
{
    const struct keyword *keyword = keyword_find(place->key);
    if (!keyword)
        return text_starts(place->key, "x-") ? 0 : refuse_keyword(check, place);
    if (!has_shape(value, keyword->shape))
        return refuse(check, place, "must be ", shape_names[keyword->shape]);
    if (text_equal(keyword->name, "$id") && place->parent)
        return refuse(check, place, "only the whole schema may have an $id; ", "remove it");
    if (keyword->shape == SHAPE_SCHEMA)
        return check_schema(check, value, place);
    if (keyword->shape != SHAPE_SCHEMA_LIST && keyword->shape != SHAPE_SCHEMA_MAP)
        return 0;
    size_t index = 0;
    for (const cJSON *child = value->child; child; child = child->next, index++)
        if (check_schema(check, child, &(struct place){place, child->string, index}) < 0)
            return -1;
    return 0;
}

static int check_schema(struct check *check, const cJSON *schema, const struct place *place)
{
    if (!has_shape(schema, SHAPE_SCHEMA))
        return refuse(check, place, "must be ", shape_names[SHAPE_SCHEMA]);
    list_add(&check->arena, &check->schemas, schema);
    for (const cJSON *member = schema->child; member; member = member->next)
        if (check_keyword(check, member, &(struct place){place, member->string, 0}) < 0)
            return -1;
    return 0;
}

static int compare_addresses(const void *left, const void *right)
{
    const uintptr_t one = (uintptr_t)(*(const cJSON *const *)left);
    const uintptr_t other = (uintptr_t)(*(const cJSON *const *)right);
    return (one > other) - (one < other);
}

static int check_expansion(struct check *check, const cJSON *schema, int depth);

static int check_reference(struct check *check, const char *reference, int depth)
{
    const cJSON *target = schema_resolve(check->root, reference, &check->steps);
    if (!target || !bsearch(&target, check->schemas.items, check->schemas.count,
                            sizeof(const cJSON *), compare_addresses))
        return refuse(check, NULL,
                      "a $ref must point to a schema in this one, like #/$defs/name: ", reference);
    if (depth > REFERENCE_DEPTH_MAX)
        return refuse(check, NULL, "this $ref leads round in a circle, or too far: ", reference);
    return check_expansion(check, target, depth + 1);
}

/* Visits every schema that would be applied to one value, to find cycles and explosions. */
static int check_expansion(struct check *check, const cJSON *schema, int depth)
{
    if (++check->steps > CHECK_STEPS_MAX)
        return refuse(check, NULL, "its references multiply into too many checks; ", "simplify it");
    for (const cJSON *member = schema->child; member; member = member->next, check->steps++) {
        if (text_equal(member->string, "$ref") &&
            check_reference(check, member->valuestring, depth) < 0)
            return -1;
        const struct keyword *keyword = keyword_find(member->string);
        if (!keyword || !keyword->in_place)
            continue;
        const bool single = keyword->shape == SHAPE_SCHEMA;
        for (const cJSON *part = single ? member : member->child; part;
             part = single ? NULL : part->next)
            if (check_expansion(check, part, depth + 1) < 0)
                return -1;
    }
    return 0;
}

int schema_check(const cJSON *schema, struct error *error)
{
    struct check check = {.root = schema, .error = error};
    int result = check_schema(&check, schema, NULL);
    list_sort(&check.schemas, compare_addresses);
    for (size_t i = 0; result == 0 && i < check.schemas.count; i++)
        result = check_expansion(&check, check.schemas.items[i], 0);
    arena_release(&check.arena);
    return result;
}
