/*
 * The schema of a receipt's predicate, from the rows that write it: see src/receipt/members.h.
 * receipt.json, beside this file, has the plain types and the rule between outcome and reason.
 */
#include "receipt/receipt.h"
#include "base/text.h"
#include "schemas.h"

/* Grants and deltas are written by src/contract, so these rows only describe them. */
static const struct member grant_members[] = {
    {"path", .type = MEMBER_TEXT},
    {"access", .choices = WORDS("read", "connect", "scratch", "write")},
    {"scope", .choices = scope_names},
    {"optional", .type = MEMBER_FLAG, .is = OMITTED},
    {0},
};

static const struct member delta_members[] = {
    {"grants", .shape = "grants"},
    {"network", .type = MEMBER_STRINGS},
    {"services", .type = MEMBER_MAP, .is = OMITTED},
    {"publish", .type = MEMBER_ARRAY, .is = OMITTED},
    {"features", .type = MEMBER_STRINGS, .is = OMITTED},
    {0},
};

/* These stand under $defs. A row refers to one by its `shape`, or by having the same members. */
static const struct member shapes[] = {
    {"exit", NESTED(exit_members), .is = NULLABLE},
    {"stream", NESTED(stream_members), .is = NULLABLE},
    {"grants", .type = MEMBER_ARRAY, .members = grant_members},
    {"required", NESTED(delta_members), .is = NULLABLE},
    {"changes", NESTED(changes_members), .is = NULLABLE},
    {"stage", NESTED(stage_members), .is = NULLABLE},
    {"git", NESTED(git_members), .is = NULLABLE},
    {0},
};

static const struct {
    const char *name;
    const char *shape; /* for a row that adds nothing to its type */
    bool unsigned_number;
} types[] = {
    [MEMBER_TEXT] = {.name = "string"},
    [MEMBER_CHARS] = {.name = "string"},
    [MEMBER_PATH] = {.name = "string"},
    [MEMBER_STRINGS] = {.name = "array", .shape = "strings"},
    [MEMBER_DIGEST] = {.name = "string", .shape = "sha256"},
    [MEMBER_TIME] = {.name = "string", .shape = "time"},
    [MEMBER_FLAG] = {.name = "boolean"},
    [MEMBER_ENUM] = {.name = "string"},
    [MEMBER_COUNT] = {.name = "integer", .shape = "count", .unsigned_number = true},
    [MEMBER_INTEGER] = {.name = "integer"},
    [MEMBER_PORT] = {.name = "integer", .shape = "count", .unsigned_number = true},
    [MEMBER_AMOUNT] = {.name = "number", .unsigned_number = true},
    [MEMBER_OBJECT] = {.name = "object"},
    [MEMBER_ARRAY] = {.name = "array"},
    [MEMBER_MAP] = {.name = "object"},
};

static bool is_nullable(const struct member *member)
{
    return !(member->is & OMITTED) &&
           ((member->is & NULLABLE) || member->indirect || member->condition.size);
}

static const char *shape_of(const struct member *member)
{
    if (member->shape)
        return member->shape;
    for (const struct member *shape = shapes; member->members && shape->name; shape++)
        if (shape->members == member->members && shape->type == member->type)
            return shape->name;
    return is_nullable(member) || (member->is & (POSITIVE | NEVER_ZERO))
               ? NULL
               : types[member->type].shape;
}

static cJSON *reference_to(const char *shape)
{
    scoped(arena) struct arena arena = {0};
    cJSON *schema = cJSON_CreateObject();
    json_add_text(schema, "$ref", arena_printf(&arena, "#/$defs/%s", shape));
    return schema;
}

static cJSON *choices_schema(const struct member *member)
{
    cJSON *schema = cJSON_CreateObject();
    if (member->type == MEMBER_FLAG && (member->is & OMITTED)) {
        json_add(schema, "const",
                 member->choices ? json_string(member->choices[true]) : cJSON_CreateTrue());
        return schema;
    }
    cJSON *choices = json_add_array(schema, "enum");
    for (const char *const *choice = member->choices; *choice; choice++)
        json_add_text(choices, NULL, *choice);
    if (is_nullable(member))
        json_add(choices, NULL, NULL);
    return schema;
}

static cJSON *schema_of(const struct member *member);

static void add_properties(cJSON *schema, const struct member *table)
{
    cJSON *required = json_array_in(schema, "required");
    cJSON *properties = json_object_in(schema, "properties");
    for (const struct member *member = table; member->name; member++) {
        if (!*member->name) {
            add_properties(schema, member->members);
            continue;
        }
        const char *shape = shape_of(member);
        json_add(properties, member->name, shape ? reference_to(shape) : schema_of(member));
        if (member->type == MEMBER_PATH)
            json_add(properties, "path_hex", reference_to("path_hex"));
        if (!(member->is & (RECENT | OMITTED)))
            json_add_text(required, NULL, member->name);
    }
}

static cJSON *schema_of(const struct member *member)
{
    if (member->choices || (member->type == MEMBER_FLAG && (member->is & OMITTED)))
        return choices_schema(member);
    cJSON *schema = cJSON_CreateObject();
    const char *type = types[member->type].name;
    json_add(schema, "type",
             is_nullable(member) ? cJSON_CreateStringArray(WORDS(type, "null"), 2)
                                 : json_string(type));
    if (types[member->type].unsigned_number || (member->is & (POSITIVE | NEVER_ZERO)))
        json_add_count(schema, "minimum", member->is & (POSITIVE | NEVER_ZERO) ? 1 : 0);
    if (member->members && member->type == MEMBER_OBJECT)
        add_properties(schema, member->members);
    else if (member->members)
        json_add(schema, member->type == MEMBER_MAP ? "additionalProperties" : "items",
                 schema_of(&(struct member){NESTED(member->members)}));
    return schema;
}

/* Later versions may add reasons, so those of today are only examples. */
static void add_verdicts(cJSON *schema)
{
#define REASON_ROW(id, name, outcome) name,
    static const char *const reasons[] = {REASONS(REASON_ROW)};
    scoped(arena) struct arena arena = {0};
    struct strings names = {0};
    for (size_t i = 0; i < COUNT(reasons); i++)
        strings_add_once(&arena, &names, reasons[i]);
    cJSON *properties = json_get(schema, "properties");
    json_add_strings(json_get(properties, "reason"), "examples", &names);
    cJSON *outcomes = json_add_array(json_get(properties, "outcome"), "enum");
    for (enum outcome outcome = OUTCOME_SUCCEEDED; outcome <= OUTCOME_REFUSED; outcome++)
        json_add_text(outcomes, NULL, outcome_name(outcome));
}

int fill_receipt_schema(cJSON *schema, struct error *error)
{
    cJSON *definitions = json_get(schema, "$defs");
    if (!cJSON_IsObject(definitions))
        return fail(error, REASON_LAUNCHER_ERROR, "it has no $defs");
    add_properties(schema, receipt_members);
    add_verdicts(schema);
    for (const struct member *shape = shapes; shape->name; shape++)
        json_add(definitions, shape->name, schema_of(shape));
    return 0;
}
