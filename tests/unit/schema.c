/* Output schemas: what is refused, what fits, and the JSON Schema Test Suite where it is at hand.
 */
#include "lanes/schema.h"
#include "base/file.h"
#include "base/text.h"
#include "unit/check.h"

#include <glob.h>

static const struct {
    const char *schema;
    const char *answer;
    const char *message; /* a part of the error, or NULL if the answer fits */
} cases[] = {
    {"{'type': 'integer'}", "1.0", NULL},
    {"{'type': ['string', 'null']}", "1", "it must have the type [\"string\",\"null\"]"},
    {"{'required': ['a']}", "{'A': 1}", "lacks the member \"a\""},
    {"{'properties': {'a': {'items': {'minimum': 2}}}}", "{'a': [2, 1]}", "/a/1 breaks minimum 2"},
    {"{'properties': {'a': true}, 'additionalProperties': false}", "{'b': 1}", "/b is not allowed"},
    {"{'enum': [{'a': 1, 'b': 2}]}", "{'b': 2, 'a': 1}", NULL},
    {"{'const': false}", "0", "must be false"},
    {"{'maxLength': 2}", "'é𝄞'", NULL},
    {"{'exclusiveMaximum': 3}", "3", "breaks exclusiveMaximum 3"},
    {"{'uniqueItems': true}", "[1, [2], 1.0]", "repeats the item 1"},
    {"{'prefixItems': [{'type': 'string'}], 'items': false}", "['a', 'b']", "/1 is not allowed"},
    {"{'anyOf': [{'type': 'string'}, {'minimum': 2}]}", "1", "fits nothing in anyOf"},
    {"{'oneOf': [{'type': 'number'}, {'minimum': 2}]}", "3", "exactly one"},
    {"{'allOf': [{'not': {'const': 1}}]}", "1", "must not fit"},
    {"{'items': {'$ref': '#'}, 'maxItems': 1}", "[[[1, 2]]]", "/0/0 breaks maxItems"},
    {"{'$defs': {'a/b%': {'type': 'null'}}, '$ref': '#/$defs/a~1b%25'}", "null", NULL},
    {"{'title': 'T', 'default': {'pattern': 1}, 'x-own': 1}", "1", NULL},
    {"{'properties': {'pattern': {'type': 'string'}}}", "{'pattern': 'x'}", NULL},

    {"{'pattern': '^a'}", "'a'", "/pattern: tallybox cannot enforce"},
    {"{'items': {'format': 'email'}}", "[]", "/items/format: tallybox cannot enforce"},
    {"{'$defs': {'a': {'multipleOf': 2}}}", "1", "/$defs/a/multipleOf"},
    {"{'requried': ['a']}", "{}", "did you mean \"required\""},
    {"{'required': 'a'}", "{}", "must be an array of strings"},
    {"{'type': 'int'}", "1", "/type: must be object"},
    {"{'items': [true]}", "[]", "must be a schema"},
    {"{'exclusiveMinimum': true}", "1", "must be a number"},
    {"{'$ref': 'other.json'}", "1", "must point to a schema in this one"},
    {"{'default': {'pattern': 'a'}, '$ref': '#/default'}", "'b'", "must point to a schema"},
    {"{'anyOf': [{'$ref': '#'}]}", "1", "in a circle"},
    {"{'items': {'$id': 'a'}}", "[]", "only the whole schema"},
};

/* The table writes ' for ". */
static cJSON *parse(const char *text)
{
    scoped(memory) char *json = strdup(text);
    struct error error;
    for (char *at = json; (at = strchr(at, '\''));)
        *at = '"';
    return json_parse(json, strlen(json), JSON_STRICT, &error);
}

static void check_cases(void)
{
    for (size_t i = 0; i < COUNT(cases); i++) {
        scoped(json) cJSON *schema = parse(cases[i].schema);
        scoped(json) cJSON *answer = parse(cases[i].answer);
        struct error error = {0};
        if (schema && answer && schema_check(schema, &error) == 0)
            schema_validate(schema, answer, &error);
        if (!check(schema && answer &&
                       (cases[i].message ? strstr(error.message, cases[i].message) != NULL
                                         : !error.reason),
                   "%s on %s", cases[i].schema, cases[i].answer))
            printf("# %s\n", error.message);
    }
}

/* Each level tries both branches, so there are 2^60 ways to fail. */
static void check_work_is_bounded(void)
{
    scoped(json) cJSON *schema =
        parse("{'not': {'$ref': '#/$defs/a'}, '$defs': {'a': {'type': 'array', 'anyOf': ["
              "{'items': {'$ref': '#/$defs/a'}}, {'items': {'$ref': '#/$defs/a'}}]}}}");
    char text[122] = "";
    memset(text, '[', 60);
    text[60] = '1';
    memset(text + 61, ']', 60);
    scoped(json) cJSON *answer = parse(text);
    struct error error = {0};
    check(schema_check(schema, &error) == 0 && schema_validate(schema, answer, &error) < 0 &&
              strstr(error.message, "too many steps"),
          "a search that is given up is no fit, even under `not`");
}

struct tally {
    int passed;
    int refused;
    int wrong;
};

/* As a run passes it on. A contract cannot hold NUL, which the suite's reader made U+FFFD. */
static cJSON *admit(const cJSON *schema)
{
    scoped(buffer) struct buffer text = {0};
    struct error error;
    json_print(&text, schema, JSON_COMPACT);
    if (strstr(text.data, "\xef\xbf\xbd") || schema_check(schema, &error) < 0)
        return NULL;
    return json_parse(text.data, text.size, JSON_STRICT, &error);
}

static void run_suite_file(const char *path, struct tally *tally)
{
    scoped(buffer) struct buffer bytes = {0};
    struct error error;
    file_read(path, SIZE_MAX, &bytes);
    scoped(json) cJSON *groups = json_parse(bytes.data, bytes.size, JSON_FOREIGN, &error);
    tally->wrong += !groups;
    const cJSON *group;
    cJSON_ArrayForEach (group, groups) {
        scoped(json) cJSON *schema = admit(json_get(group, "schema"));
        const cJSON *tests = json_get(group, "tests");
        const cJSON *test;
        if (!schema) {
            printf("# refused: %s\n", json_get_text(group, "description"));
            tally->refused += cJSON_GetArraySize(tests);
            continue;
        }
        cJSON_ArrayForEach (test, tests) {
            const bool fits = schema_validate(schema, json_get(test, "data"), &error) == 0;
            const bool right = fits == json_get_flag(test, "valid");
            if (!right)
                printf("# wrong: %s: %s\n", path, json_get_text(test, "description"));
            tally->passed += right;
            tally->wrong += !right;
        }
    }
}

static void check_suite(const char *shared)
{
    scoped(arena) struct arena arena = {0};
    struct tally tally = {0};
    glob_t files;
    if (!shared ||
        glob(arena_printf(&arena, "%s/json-schema-suite/*.json", shared), 0, NULL, &files)) {
        check(true, "the JSON Schema Test Suite # SKIP not in $TALLYBOX_SHARED/json-schema-suite");
        return;
    }
    for (size_t i = 0; i < files.gl_pathc; i++)
        run_suite_file(files.gl_pathv[i], &tally);
    globfree(&files);
    check(!tally.wrong && tally.passed > 5 * tally.refused,
          "the JSON Schema Test Suite: %d passed, %d wrong, %d refused before launch", tally.passed,
          tally.wrong, tally.refused);
}

int main(void)
{
    check_cases();
    check_work_is_bounded();
    check_suite(getenv("TALLYBOX_SHARED"));
    return check_finish();
}
