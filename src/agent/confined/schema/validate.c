#include "agent/confined/schema/format.h"
#include "agent/confined/schema/index.h"
#include "agent/confined/schema/keywords.h"
#include "agent/confined/schema/schema.h"
#include "base/system.h"
#include "base/text.h"

#include <float.h>
#include <math.h>

enum {
    VALIDATION_STEPS_MAX = 50000000,
    VALIDATION_DEPTH_MAX = 1000,
    KEYWORD_STEPS = 6,
};

static const double validation_seconds = 15;

struct validation {
    struct schema_index index;
    struct formats formats;
    struct budget budget;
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
    bool *evaluated; /* for each child of the value; NULL unless an unevaluated* keyword will ask */
};

static bool fits(const struct subject *subject);

static void spend(const struct subject *subject, size_t steps)
{
    budget_spend(&subject->validation->budget, steps);
}

static bool fits_here(const struct subject *subject, const cJSON *schema)
{
    struct subject same = *subject;
    same.schema = schema;
    return fits(&same);
}

/* The value's child number `index`. */
static bool fits_child(const struct subject *subject, const cJSON *schema, const cJSON *child,
                       size_t index)
{
    const struct place place = {subject->place, child->string, index};
    if (!fits(&(struct subject){subject->validation, schema, child, &place, NULL}))
        return false;
    if (subject->evaluated)
        subject->evaluated[index] = true;
    return true;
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
static int compare_values(const cJSON *left, const cJSON *right, struct budget *budget)
{
    budget_spend(budget, 1);
    if (left->type != right->type)
        return left->type < right->type ? -1 : 1;
    if (cJSON_IsNumber(left))
        return (left->valuedouble > right->valuedouble) - (left->valuedouble < right->valuedouble);
    if (cJSON_IsString(left)) {
        budget_spend(budget, strlen(left->valuestring) / 64);
        return strcmp(left->valuestring, right->valuestring);
    }
    for (left = left->child, right = right->child; left && right;
         left = left->next, right = right->next) {
        int order = left->string ? strcmp(left->string, right->string) : 0;
        if (order || (order = compare_values(left, right, budget)))
            return order;
    }
    return (left != NULL) - (right != NULL);
}

static const cJSON *member_of(const struct subject *subject, const cJSON *object, const char *key)
{
    const cJSON *member = object ? object->child : NULL;
    for (; member && !text_equal(member->string, key); spend(subject, 1))
        member = member->next;
    return member;
}

static bool exhausted(const struct validation *validation)
{
    return !validation->budget.steps_left;
}

static bool fits_type(const struct subject *subject, const cJSON *types)
{
    bool found = false;
    if (cJSON_IsString(types))
        type_test(types->valuestring, subject->value, &found);
    for (const cJSON *type = types->child; type && !found; type = type->next) {
        spend(subject, 1);
        type_test(type->valuestring, subject->value, &found);
    }
    return found || misfit(subject, "must have the type", types);
}

static bool fits_const(const struct subject *subject, const cJSON *only)
{
    return compare_values(only, subject->value, &subject->validation->budget) == 0 ||
           misfit(subject, "must be", only);
}

static bool fits_enum(const struct subject *subject, const cJSON *choices)
{
    for (const cJSON *choice = choices->child; choice; choice = choice->next)
        if (compare_values(choice, subject->value, &subject->validation->budget) == 0)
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

static bool text_matches(const struct subject *subject, const cJSON *patterned, const char *text)
{
    struct validation *validation = subject->validation;
    return pattern_matches(schema_node_of(&validation->index.patterns, patterned)->pattern, text,
                           &validation->budget);
}

static bool fits_member(const struct subject *subject, const cJSON *member, size_t index)
{
    const cJSON *named =
        member_of(subject, member_of(subject, subject->schema, "properties"), member->string);
    const cJSON *patterns = member_of(subject, subject->schema, "patternProperties");
    const cJSON *others =
        named ? NULL : member_of(subject, subject->schema, "additionalProperties");
    const cJSON *patterned;
    cJSON_ArrayForEach (patterned, patterns) {
        if (!text_matches(subject, patterned, member->string))
            continue;
        if (!fits_child(subject, patterned, member, index))
            return false;
        others = NULL;
    }
    return (!named && !others) || fits_child(subject, named ? named : others, member, index);
}

/* Three keywords share out the members. The first that a schema has does the work of all. */
static bool fits_members(const struct subject *subject, const cJSON *keyword)
{
    const char *const *names = WORDS("additionalProperties", "patternProperties", "properties");
    while (!member_of(subject, subject->schema, *names))
        names++;
    size_t index = 0;
    for (const cJSON *member = subject->value->child; member && text_equal(*names, keyword->string);
         member = member->next) {
        spend(subject, 1);
        if (exhausted(subject->validation) || !fits_member(subject, member, index++))
            return false;
    }
    return true;
}

static bool fits_names(const struct subject *subject, const cJSON *schema)
{
    for (const cJSON *member = subject->value->child; member; member = member->next) {
        const cJSON name = {.type = cJSON_String, .valuestring = member->string};
        const struct place place = {subject->place, member->string, 0};
        if (!fits(&(struct subject){subject->validation, schema, &name, &place, NULL}))
            return false;
    }
    return true;
}

static bool fits_dependents(const struct subject *subject, const cJSON *keyword)
{
    for (const cJSON *rule = keyword->child; rule; rule = rule->next)
        if (exhausted(subject->validation) ||
            (member_of(subject, subject->value, rule->string) &&
             !(cJSON_IsArray(rule) ? fits_required(subject, rule) : fits_here(subject, rule))))
            return false;
    return true;
}

/* A list of schemas is for the first items, and one schema for those after them. */
static bool fits_items(const struct subject *subject, const cJSON *keyword)
{
    const bool is_list = cJSON_IsArray(keyword);
    const bool draft_7 = text_equal(keyword->string, "additionalItems");
    const cJSON *first =
        is_list ? keyword : member_of(subject, subject->schema, draft_7 ? "items" : "prefixItems");
    if (draft_7 && !cJSON_IsArray(first))
        return true;
    const cJSON *own = first ? first->child : NULL;
    size_t index = 0;
    for (const cJSON *item = subject->value->child; item; item = item->next, index++) {
        const cJSON *schema = is_list ? own : own ? NULL : keyword;
        spend(subject, 1);
        if (schema && !fits_child(subject, schema, item, index))
            return false;
        own = own ? own->next : NULL;
    }
    return true;
}

static bool fits_contains(const struct subject *subject, const cJSON *schema)
{
    const cJSON *least = member_of(subject, subject->schema, "minContains");
    const cJSON *most = member_of(subject, subject->schema, "maxContains");
    size_t index = 0;
    double count = 0;
    subject->validation->trying++;
    for (const cJSON *item = subject->value->child; item && !exhausted(subject->validation);
         item = item->next)
        count += fits_child(subject, schema, item, index++);
    subject->validation->trying--;
    if (count < (least ? least->valuedouble : 1))
        return misfit(subject, "has too few items that fit", schema);
    return !most || count <= most->valuedouble ||
           misfit(subject, "has too many items that fit", schema);
}

/* The keywords are sorted, so every other that evaluates a child has come before. */
static bool fits_unevaluated(const struct subject *subject, const cJSON *schema)
{
    size_t index = 0;
    for (const cJSON *child = subject->value->child; child; child = child->next, index++)
        if (!subject->evaluated[index] && !fits_child(subject, schema, child, index))
            return false;
    return true;
}

static bool fits_pattern(const struct subject *subject, const cJSON *pattern)
{
    return text_matches(subject, pattern, subject->value->valuestring) ||
           misfit(subject, "must match", pattern);
}

static bool fits_format(const struct subject *subject, const cJSON *name)
{
    struct validation *validation = subject->validation;
    return format_fits(&validation->formats, name->valuestring, subject->value->valuestring,
                       &validation->budget) ||
           misfit(subject, "must have the format", name);
}

/* Decimal fractions are not exact as doubles, yet 19.99 is a multiple of 0.01. */
static bool is_multiple(double number, double step)
{
    if (number_is_whole(number) && number_is_whole(step) && number < 0x1p63 && step < 0x1p63)
        return (int64_t)number % (int64_t)step == 0;
    const double times = number / step;
    if (times > 0x1p53)
        return isfinite(times);
    return fabs(times - (double)(int64_t)(times + 0.5)) <= 2 * DBL_EPSILON * times;
}

static bool fits_multiple(const struct subject *subject, const cJSON *step)
{
    return is_multiple(fabs(subject->value->valuedouble), step->valuedouble) ||
           misfit(subject, "must be a multiple of", step);
}

static int compare_items(const void *left, const void *right, void *budget)
{
    return compare_values(*(const cJSON *const *)left, *(const cJSON *const *)right, budget);
}

static bool fits_unique(const struct subject *subject, const cJSON *wanted)
{
    scoped(arena) struct arena arena = {0};
    struct LIST(const cJSON *) items = {0};
    struct budget *budget = &subject->validation->budget;
    for (const cJSON *item = subject->value->child; item && cJSON_IsTrue(wanted); item = item->next)
        list_add(&arena, &items, item);
    if (items.count > 1)
        qsort_r(items.items, items.count, sizeof(const cJSON *), compare_items, budget);
    for (size_t i = 1; i < items.count; i++)
        if (compare_values(items.items[i - 1], items.items[i], budget) == 0)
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
    spend(subject, count / 8);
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
        if (!fits_here(subject, schema))
            return false;
    return true;
}

static bool would_fit(const struct subject *subject, const cJSON *schema)
{
    subject->validation->trying++;
    const bool result = fits_here(subject, schema);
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
    return count_fitting(subject, schemas, subject->evaluated ? SIZE_MAX : 1) ||
           misfit(subject, "fits nothing in anyOf", NULL);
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

static bool fits_condition(const struct subject *subject, const cJSON *condition)
{
    const cJSON *branch =
        member_of(subject, subject->schema, would_fit(subject, condition) ? "then" : "else");
    return !branch || fits_here(subject, branch);
}

static bool fits_reference(const struct subject *subject, const cJSON *reference)
{
    (void)reference;
    return fits_here(subject,
                     schema_node_of(&subject->validation->index.schemas, subject->schema)->target);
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
    {"multipleOf", cJSON_Number, fits_multiple},
    {"pattern", cJSON_String, fits_pattern},
    {"format", cJSON_String, fits_format},
    {"patternProperties", cJSON_Object, fits_members},
    {"propertyNames", cJSON_Object, fits_names},
    {"dependentRequired", cJSON_Object, fits_dependents},
    {"dependentSchemas", cJSON_Object, fits_dependents},
    {"unevaluatedProperties", cJSON_Object, fits_unevaluated},
    {"additionalItems", cJSON_Array, fits_items},
    {"contains", cJSON_Array, fits_contains},
    {"unevaluatedItems", cJSON_Array, fits_unevaluated},
    {"if", ~0, fits_condition},
    {"allOf", ~0, fits_all},
    {"anyOf", ~0, fits_any},
    {"oneOf", ~0, fits_one},
    {"not", ~0, fits_not},
    {"$ref", ~0, fits_reference},
};

static bool fits_keywords(const struct subject *subject)
{
    for (const cJSON *keyword = subject->schema->child; keyword; keyword = keyword->next) {
        spend(subject, KEYWORD_STEPS);
        for (const struct rule *rule = rules; rule < rules + COUNT(rules); rule++)
            if ((subject->value->type & rule->kinds) &&
                text_equal(rule->keyword, keyword->string) && !rule->holds(subject, keyword))
                return false;
    }
    return true;
}

/* What a schema has evaluated counts for the one around it only if it fits. */
static bool fits_and_evaluates(const struct subject *subject)
{
    const size_t count = (size_t)cJSON_GetArraySize(subject->value);
    scoped(memory) bool *evaluated = memset(must_realloc(NULL, count + 1), 0, count + 1);
    struct subject own = *subject;
    own.evaluated = evaluated;
    spend(subject, count);
    if (!fits_keywords(&own))
        return false;
    for (size_t i = 0; subject->evaluated && i < count; i++)
        subject->evaluated[i] |= evaluated[i];
    return true;
}

static bool fits(const struct subject *subject)
{
    struct validation *validation = subject->validation;
    spend(subject, validation->depth < VALIDATION_DEPTH_MAX ? 1 : VALIDATION_STEPS_MAX);
    if (exhausted(validation))
        return false;
    if (cJSON_IsFalse(subject->schema))
        return misfit(subject, "is not allowed", NULL);
    const bool asks = subject->evaluated || json_get(subject->schema, "unevaluatedItems") ||
                      json_get(subject->schema, "unevaluatedProperties");
    validation->depth++;
    const bool result = asks ? fits_and_evaluates(subject) : fits_keywords(subject);
    validation->depth--;
    return result;
}

static void validation_release(struct validation *validation)
{
    schema_index_release(&validation->index);
    formats_release(&validation->formats);
}

int schema_validate(const cJSON *schema, const cJSON *value, struct error *error)
{
    scoped(json) cJSON *sorted_schema = cJSON_Duplicate(schema, true);
    scoped(json) cJSON *sorted_value = cJSON_Duplicate(value, true);
    json_sort(sorted_schema);
    json_sort(sorted_value);
    scoped(validation) struct validation validation = {
        .budget = {VALIDATION_STEPS_MAX, clock_seconds() + validation_seconds}, .error = error};
    if (schema_index_build(&validation.index, sorted_schema, error) < 0)
        return fail_wrap(error, REASON_RESULT_SCHEMA, "the answer cannot be checked");
    const bool result =
        fits(&(struct subject){&validation, sorted_schema, sorted_value, NULL, NULL});
    /* Checked first, since under `not` a search that was given up would count as a fit. */
    if (exhausted(&validation))
        return fail(error, REASON_RESULT_SCHEMA,
                    "checking the answer against output_schema takes too many steps; simplify the "
                    "schema, or its patterns");
    return result ? 0 : -1;
}
