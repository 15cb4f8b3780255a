/*
 * The contract's schema, from the rows in src/contract. contract.json, beside this file, has what
 * no row says: the plain types, the rules between fields, and what a field's own reader accepts.
 * A keyword that is written there wins, and `"default": null` stands for no default.
 */
#include "base/text.h"
#include "contract/tables.h"
#include "schemas.h"

static const struct plain_type {
    field_reader *read;
    field_reader *read_list; /* reads an array of them */
    const char *keyword;
    const char *value;
} plain_types[] = {
    {read_flag, NULL, "type", "boolean"},
    {read_ignored, NULL, "type", "string"},
    {read_text, read_texts, "type", "string"},
    {read_word, read_words, "$ref", "#/$defs/word"},
    {read_path, read_paths, "$ref", "#/$defs/path"},
    {read_variable_name, read_variable_names, "$ref", "#/$defs/variable"},
    {read_variables, NULL, "$ref", "#/$defs/variables"},
    {read_command, NULL, "$ref", "#/$defs/argv"},
    {read_count, NULL, "$ref", "#/$defs/count"},
    {read_rate, NULL, "$ref", "#/$defs/rate"},
    {read_url, NULL, "$ref", "#/$defs/url"},
};

struct filling {
    cJSON *definitions;
    struct arena *arena;
    struct error *error;
};

static void set(cJSON *schema, const char *keyword, cJSON *value)
{
    if (json_get(schema, keyword))
        cJSON_Delete(value);
    else
        json_add(schema, keyword, value);
}

static void set_text(cJSON *schema, const char *keyword, const char *text)
{
    set(schema, keyword, cJSON_CreateString(text));
}

/* Makes `schema` an array's, and gives that of its items. */
static cJSON *as_array(cJSON *schema)
{
    set_text(schema, "type", "array");
    return json_object_in(schema, "items");
}

/* Gives the entry of $defs. A hand-written `if` chooses for itself when to refer to it. */
static cJSON *refer(const struct filling *filling, cJSON *schema, const char *name)
{
    if (!json_get(schema, "if"))
        set_text(schema, "$ref", arena_printf(filling->arena, "#/$defs/%s", name));
    return json_object_in(filling->definitions, name);
}

static void fill_choice(const struct field *field, cJSON *schema)
{
    cJSON *names = cJSON_CreateArray();
    for (const char *const *name = field->choices; *name; name++)
        if (**name)
            json_add_text(names, NULL, *name);
    set(field->read == read_choice_set ? as_array(schema) : schema, "enum", names);
    if (field->read == read_choice && !field->required)
        set_text(schema, "default", field->choices[0]);
}

static void fill_limit(const struct field *field, cJSON *schema)
{
    const char *const types[] = {field->whole ? "integer" : "number", "null"};
    set(schema, "type", cJSON_CreateStringArray(types, COUNT(types)));
    set(schema, field->may_be_zero ? "minimum" : "exclusiveMinimum", cJSON_CreateNumber(0));
    set(schema, "maximum", cJSON_CreateNumber(0x1p53));
}

static bool fill_plain(const struct field *field, cJSON *schema)
{
    for (size_t i = 0; i < COUNT(plain_types); i++) {
        const struct plain_type *type = &plain_types[i];
        if (field->read == type->read || field->read == type->read_list) {
            set_text(field->read == type->read ? schema : as_array(schema), type->keyword,
                     type->value);
            return true;
        }
    }
    return false;
}

static int fill_field(const struct filling *filling, const struct field *field, cJSON *schema);

static int fill_object(const struct filling *filling, const struct field *fields, cJSON *schema)
{
    set_text(schema, "type", "object");
    set(schema, "additionalProperties", cJSON_CreateFalse());
    cJSON_DeleteItemFromObjectCaseSensitive(schema, "required");
    for (const struct field *field = fields; field->name; field++)
        if (field->required)
            json_add_text(json_array_in(schema, "required"), NULL, field->name);

    scoped(json) cJSON *written = cJSON_DetachItemFromObjectCaseSensitive(schema, "properties");
    cJSON *properties = json_add_object(schema, "properties");
    for (const struct field *field = fields; field->name; field++) {
        cJSON *property = cJSON_DetachItemFromObjectCaseSensitive(written, field->name);
        property = json_add(properties, field->name, property ? property : cJSON_CreateObject());
        if (fill_field(filling, field, property) < 0)
            return fail_wrap(filling->error, REASON_LAUNCHER_ERROR, "%s", field->name);
    }
    if (written && written->child)
        return fail(filling->error, REASON_LAUNCHER_ERROR, "no row is named \"%s\"; remove it",
                    written->child->string);
    return 0;
}

static int fill_collection(const struct filling *filling, const struct field *field, cJSON *schema)
{
    const bool is_map = field->read == read_map;
    const struct field *item = &field->items->item;
    set_text(schema, "type", is_map ? "object" : "array");
    if (field->items->most)
        set(schema, is_map ? "maxProperties" : "maxItems", cJSON_CreateNumber(field->items->most));
    cJSON *item_schema = json_object_in(schema, is_map ? "additionalProperties" : "items");
    if (item->fields)
        return fill_object(filling, item->fields, item_schema);
    return fill_field(filling, item, item_schema);
}

static int fill_field(const struct filling *filling, const struct field *field, cJSON *schema)
{
    const bool hand_written = schema->child;
    if (field->about)
        set_text(schema, "description", field->about);
    if (field->fields)
        return fill_object(filling, field->fields, refer(filling, schema, field->name));
    if (field->usual)
        set(schema, "default", cJSON_Parse(field->usual));
    if (field->items)
        return fill_collection(filling, field, refer(filling, schema, field->items->name));

    if (field->choices)
        fill_choice(field, schema);
    else if (field->read == read_limit)
        fill_limit(field, schema);
    else if (!fill_plain(field, schema) && !hand_written)
        return fail(filling->error, REASON_LAUNCHER_ERROR,
                    "it has a reader of its own, so write down what that accepts");
    if (cJSON_IsNull(json_get(schema, "default")))
        cJSON_DeleteItemFromObjectCaseSensitive(schema, "default");
    return 0;
}

int fill_contract_schema(cJSON *schema, struct error *error)
{
    scoped(arena) struct arena arena = {0};
    /* The definitions are taken out so that they end the file. */
    cJSON *definitions = cJSON_DetachItemFromObjectCaseSensitive(schema, "$defs");
    const int result =
        fill_object(&(struct filling){definitions, &arena, error}, contract_fields, schema);
    json_add(schema, "$defs", definitions);
    return result;
}

static void remove_members(cJSON *object, const char *const *keys)
{
    for (; *keys; keys++)
        cJSON_DeleteItemFromObjectCaseSensitive(object, *keys);
}

static void reword(cJSON *schema, const char *keyword, const char *text)
{
    cJSON_ReplaceItemInObjectCaseSensitive(schema, keyword, cJSON_CreateString(text));
}

/* tallybox.json is always for an agent, and lacks what each task brings: see client/project.c. */
int fill_project_schema(cJSON *schema, struct error *error)
{
    if (fill_contract_schema(schema, error) < 0)
        return -1;
    reword(schema, "title", "tallybox.json, version 1");
    reword(schema, "description",
           "The settings from which `tallybox task` starts. See tallybox(1).");
    reword(schema, "$comment", "tools/schemas/update makes this file from the contract's schema.");
    cJSON *definitions = json_get(schema, "$defs");
    cJSON *agent = json_get(definitions, "agent");
    cJSON *dependent = json_get(schema, "dependentSchemas");
    json_add(json_array_in(schema, "allOf"), NULL,
             cJSON_DetachItemFromObjectCaseSensitive(dependent, "agent"));
    remove_members(dependent, WORDS("command"));
    remove_members(schema, WORDS("anyOf", "oneOf"));
    remove_members(definitions, WORDS("direct"));
    remove_members(json_get(schema, "properties"), WORDS("command", "workspace"));
    remove_members(agent, WORDS("required", "if", "then", "else", "not"));
    remove_members(json_get(agent, "properties"),
                   WORDS("prompt", "prompt_file", "continues", "resume", "wrapped", "arguments",
                         "attachments", "wrapper"));
    return 0;
}
