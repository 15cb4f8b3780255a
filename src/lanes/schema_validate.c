#include "base/text.h"
#include "lanes/schema.h"

enum {
    VALIDATION_STEPS_MAX = 50000000,
    VALIDATION_DEPTH_MAX = 1000,
};

struct validation {
    const cJSON *root;
    size_t steps;
    int depth;
    int trying; /* inside anyOf, oneOf or not, where a misfit is no error yet */
    struct error *error;
};

/* One schema, and the value that it is applied to. */
struct subject {
    struct validation *validation;
    const cJSON *schema;
    const cJSON *value;
    const struct place *place;
};

static bool fits(struct validation *validation, const cJSON *schema, const cJSON *value,
                 const struct place *place);

static bool is_integer(const cJSON *value)
{
    const double number = value->valuedouble;
    return cJSON_IsNumber(value) &&
           (number > 0x1p53 || number < -0x1p53 || number == (double)(int64_t)number);
}

bool schema_type_test(const char *type, const cJSON *value, bool *fits_type)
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
            *fits_type = text_equal(type, "integer") ? is_integer(value)
                                                     : (value->type & types[i].kinds) != 0;
            return true;
        }
    }
    return false;
}

static bool misfit(const struct subject *subject, const char *cause, const cJSON *detail)
{
    if (subject->validation->trying)
        return false;
    scoped(buffer) struct buffer pointer = {0};
    scoped(buffer) struct buffer shown = {0};
    place_print(&pointer, subject->place);
    if (detail)
        json_print(&shown, detail, JSON_COMPACT);
    error_set(subject->validation->error, REASON_RESULT_SCHEMA,
              "the answer does not fit output_schema: %.500s %s%s%.500s",
              pointer.size ? pointer.data : "it", cause, detail ? " " : "", buffer_text(&shown));
    return false;
}

/* A total order, for values whose members are sorted. */
static int compare_values(const cJSON *left, const cJSON *right, size_t *steps)
{
    ++*steps;
    if (left->type != right->type)
        return left->type < right->type ? -1 : 1;
    if (cJSON_IsNumber(left))
        return (left->valuedouble > right->valuedouble) - (left->valuedouble < right->valuedouble);
    if (cJSON_IsString(left)) {
        *steps += strlen(left->valuestring) / 64;
        return strcmp(left->valuestring, right->valuestring);
    }
    for (left = left->child, right = right->child; left && right;
         left = left->next, right = right->next) {
        int order = left->string ? strcmp(left->string, right->string) : 0;
        if (order || (order = compare_values(left, right, steps)))
            return order;
    }
    return (left != NULL) - (right != NULL);
}

static const cJSON *member_of(const struct subject *subject, const cJSON *object, const char *key)
{
    const cJSON *member = object ? object->child : NULL;
    for (; member && !text_equal(member->string, key); subject->validation->steps++)
        member = member->next;
    return member;
}

static bool exhausted(const struct validation *validation)
{
    return validation->steps > VALIDATION_STEPS_MAX;
}

static bool fits_type(const struct subject *subject, const cJSON *types)
{
    bool found = false;
    if (cJSON_IsString(types))
        schema_type_test(types->valuestring, subject->value, &found);
    for (const cJSON *type = types->child; type && !found; type = type->next) {
        subject->validation->steps++;
        schema_type_test(type->valuestring, subject->value, &found);
    }
    return found || misfit(subject, "must have the type", types);
}

static bool fits_const(const struct subject *subject, const cJSON *only)
{
    return compare_values(only, subject->value, &subject->validation->steps) == 0 ||
           misfit(subject, "must be", only);
}

static bool fits_enum(const struct subject *subject, const cJSON *choices)
{
    for (const cJSON *choice = choices->child; choice; choice = choice->next)
        if (compare_values(choice, subject->value, &subject->validation->steps) == 0)
            return true;
    return misfit(subject, "must be one of", choices);
}

static bool fits_required(const struct subject *subject, const cJSON *names)
{
    for (const cJSON *name = names->child; name; name = name->next)
        if (exhausted(subject->validation) ||
            !member_of(subject, subject->value, name->valuestring))
            return misfit(subject, "lacks the member", name);
    return true;
}

/* For `properties`, each member that it names; for `additionalProperties`, each other one. */
static bool fits_members(const struct subject *subject, const cJSON *keyword)
{
    const cJSON *properties = member_of(subject, subject->schema, "properties");
    for (const cJSON *member = subject->value->child; member; member = member->next) {
        const cJSON *named = member_of(subject, properties, member->string);
        const cJSON *schema = keyword == properties ? named : named ? NULL : keyword;
        if (++subject->validation->steps > VALIDATION_STEPS_MAX ||
            (schema && !fits(subject->validation, schema, member,
                             &(struct place){subject->place, member->string, 0})))
            return false;
    }
    return true;
}

/* For `prefixItems`, the first items; for `items`, those after them. */
static bool fits_items(const struct subject *subject, const cJSON *keyword)
{
    const cJSON *prefix = member_of(subject, subject->schema, "prefixItems");
    const cJSON *own = prefix ? prefix->child : NULL;
    size_t index = 0;
    for (const cJSON *item = subject->value->child; item; item = item->next, index++) {
        const cJSON *schema = keyword == prefix ? own : own ? NULL : keyword;
        subject->validation->steps++;
        if (schema &&
            !fits(subject->validation, schema, item, &(struct place){subject->place, NULL, index}))
            return false;
        own = own ? own->next : NULL;
    }
    return true;
}

static int compare_items(const void *left, const void *right, void *steps)
{
    return compare_values(*(const cJSON *const *)left, *(const cJSON *const *)right, steps);
}

static bool fits_unique(const struct subject *subject, const cJSON *wanted)
{
    scoped(arena) struct arena arena = {0};
    struct LIST(const cJSON *) items = {0};
    size_t *steps = &subject->validation->steps;
    for (const cJSON *item = subject->value->child; item && cJSON_IsTrue(wanted); item = item->next)
        list_add(&arena, &items, item);
    if (items.count > 1)
        qsort_r(items.items, items.count, sizeof(const cJSON *), compare_items, steps);
    for (size_t i = 1; i < items.count; i++)
        if (compare_values(items.items[i - 1], items.items[i], steps) == 0)
            return misfit(subject, "repeats the item", items.items[i]);
    return true;
}

/* A number's value, a string's characters, or a container's children. */
static double measure(const struct subject *subject)
{
    const cJSON *value = subject->value;
    size_t count = 0;
    if (cJSON_IsNumber(value))
        return value->valuedouble;
    for (const char *at = cJSON_GetStringValue(value); at && *at; at++)
        count += (*at & 0xc0) != 0x80;
    for (const cJSON *child = value->child; child; child = child->next)
        count++;
    subject->validation->steps += count / 8;
    return (double)count;
}

static bool fits_bound(const struct subject *subject, const cJSON *bound)
{
    const double size = measure(subject);
    const bool lower = text_starts(bound->string, "min") || strstr(bound->string, "Min");
    if (size == bound->valuedouble ? !text_starts(bound->string, "exclusive")
                                   : lower == (size > bound->valuedouble))
        return true;
    scoped(buffer) struct buffer cause = {0};
    buffer_printf(&cause, "breaks %s", bound->string);
    return misfit(subject, cause.data, bound);
}

static bool fits_all(const struct subject *subject, const cJSON *schemas)
{
    for (const cJSON *schema = schemas->child; schema; schema = schema->next)
        if (!fits(subject->validation, schema, subject->value, subject->place))
            return false;
    return true;
}

static bool would_fit(const struct subject *subject, const cJSON *schema)
{
    subject->validation->trying++;
    const bool result = fits(subject->validation, schema, subject->value, subject->place);
    subject->validation->trying--;
    return result;
}

static size_t count_fitting(const struct subject *subject, const cJSON *schemas, size_t enough)
{
    size_t count = 0;
    for (const cJSON *schema = schemas->child; schema && count < enough; schema = schema->next)
        count += would_fit(subject, schema);
    return count;
}

static bool fits_any(const struct subject *subject, const cJSON *schemas)
{
    return count_fitting(subject, schemas, 1) || misfit(subject, "fits nothing in anyOf", NULL);
}

static bool fits_one(const struct subject *subject, const cJSON *schemas)
{
    return count_fitting(subject, schemas, 2) == 1 ||
           misfit(subject, "must fit exactly one schema in oneOf", NULL);
}

static bool fits_not(const struct subject *subject, const cJSON *schema)
{
    return !would_fit(subject, schema) || misfit(subject, "must not fit", schema);
}

static bool fits_reference(const struct subject *subject, const cJSON *reference)
{
    struct validation *validation = subject->validation;
    return fits(validation,
                schema_resolve(validation->root, reference->valuestring, &validation->steps),
                subject->value, subject->place);
}

static const struct rule {
    const char *keyword;
    int kinds; /* of the values that it applies to */
    bool (*holds)(const struct subject *subject, const cJSON *keyword);
} rules[] = {
    {"type", ~0, fits_type},
    {"const", ~0, fits_const},
    {"enum", ~0, fits_enum},
    {"required", cJSON_Object, fits_required},
    {"properties", cJSON_Object, fits_members},
    {"additionalProperties", cJSON_Object, fits_members},
    {"minProperties", cJSON_Object, fits_bound},
    {"maxProperties", cJSON_Object, fits_bound},
    {"prefixItems", cJSON_Array, fits_items},
    {"items", cJSON_Array, fits_items},
    {"uniqueItems", cJSON_Array, fits_unique},
    {"minItems", cJSON_Array, fits_bound},
    {"maxItems", cJSON_Array, fits_bound},
    {"minLength", cJSON_String, fits_bound},
    {"maxLength", cJSON_String, fits_bound},
    {"minimum", cJSON_Number, fits_bound},
    {"maximum", cJSON_Number, fits_bound},
    {"exclusiveMinimum", cJSON_Number, fits_bound},
    {"exclusiveMaximum", cJSON_Number, fits_bound},
    {"allOf", ~0, fits_all},
    {"anyOf", ~0, fits_any},
    {"oneOf", ~0, fits_one},
    {"not", ~0, fits_not},
    {"$ref", ~0, fits_reference},
};

static bool fits_keywords(const struct subject *subject)
{
    for (const cJSON *keyword = subject->schema->child; keyword; keyword = keyword->next) {
        subject->validation->steps += COUNT(rules) / 4;
        for (const struct rule *rule = rules; rule < rules + COUNT(rules); rule++)
            if ((subject->value->type & rule->kinds) &&
                text_equal(rule->keyword, keyword->string) && !rule->holds(subject, keyword))
                return false;
    }
    return true;
}

static bool fits(struct validation *validation, const cJSON *schema, const cJSON *value,
                 const struct place *place)
{
    const struct subject subject = {validation, schema, value, place};
    validation->steps += validation->depth < VALIDATION_DEPTH_MAX ? 1 : VALIDATION_STEPS_MAX;
    if (exhausted(validation))
        return false;
    if (cJSON_IsFalse(schema))
        return misfit(&subject, "is not allowed", NULL);
    validation->depth++;
    const bool result = fits_keywords(&subject);
    validation->depth--;
    return result;
}

int schema_validate(const cJSON *schema, const cJSON *value, struct error *error)
{
    scoped(json) cJSON *sorted_schema = cJSON_Duplicate(schema, true);
    scoped(json) cJSON *sorted_value = cJSON_Duplicate(value, true);
    json_sort(sorted_schema);
    json_sort(sorted_value);
    struct validation validation = {.root = sorted_schema, .error = error};
    const bool result = fits(&validation, sorted_schema, sorted_value, NULL);
    /* Checked first, since under `not` a search that was given up would count as a fit. */
    if (exhausted(&validation))
        return fail(error, REASON_RESULT_SCHEMA,
                    "checking the answer against output_schema takes too many steps; simplify the "
                    "schema");
    return result ? 0 : -1;
}
