/*
 * Output schemas: what is refused, what fits, and the JSON Schema Test Suite where it is at hand.
 */
#include "agent/confined/schema/schema.h"
#include "base/file.h"
#include "base/text.h"
#include "support/check.h"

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
    {"{'pattern': '^a.$'}", "'aé'", NULL},
    {"{'pattern': '^a$'}", "'a\\n'", "must match \"^a$\""},
    {"{'pattern': '^\\\\u00e9\\\\u{1F600}(?=x)\\\\p{L}$'}", "'é😀x'", NULL},
    {"{'pattern': '^\\\\d$'}", "'٣'", "must match"},
    {"{'items': {'format': 'email'}}", "['a.b+c@d.test', 1, 'a..b@c']", "/2 must have the format"},
    {"{'items': {'format': 'date'}}", "['2024-02-29', '2100-02-29']", "/1 must have the format"},
    {"{'items': {'format': 'date-time'}}", "['2024-01-02T03:04:05.6+01:00', '2024-01-02']",
     "/1 must"},
    {"{'items': {'format': 'time'}}", "['23:59:60Z', '24:00:00Z']", "/1 must"},
    {"{'items': {'format': 'duration'}}", "['P1DT2.5S', 'P2W', 'PT']", "/2 must"},
    {"{'items': {'format': 'hostname'}}", "['a-b.test', '-a']", "/1 must"},
    {"{'items': {'format': 'ipv4'}}", "['192.0.2.1', '192.0.2']", "/1 must"},
    {"{'items': {'format': 'ipv6'}}", "['2001:db8::1', '1::2::3']", "/1 must"},
    {"{'items': {'format': 'uri'}}", "['https://a.test/%20?b#c', 'a/b']", "/1 must"},
    {"{'items': {'format': 'uri-reference'}}", "['a/b', 'a b']", "/1 must"},
    {"{'items': {'format': 'uuid'}}", "['0a1b2c3d-0000-4000-8000-00000000000F', '0a']", "/1 must"},
    {"{'items': {'format': 'json-pointer'}}", "['', '/a~0/', '/~']", "/2 must"},
    {"{'format': 'cuid2'}", "'anything'", NULL},
    {"{'items': {'multipleOf': 0.01}}", "[19.99, -0.07, 0, 0.075]",
     "/3 must be a multiple of 0.01"},
    {"{'multipleOf': 3}", "9007199254740991", "must be a multiple"},
    {"{'multipleOf': 0.123456789}", "1e308", "must be a multiple"},
    {"{'items': {'if': {'minimum': 5}, 'then': {'const': 6}, 'else': {'const': 1}}}", "[6, 1, 2]",
     "/2 must be 1"},
    {"{'patternProperties': {'^x': {'const': 1}}, 'additionalProperties': false}",
     "{'xa': 1, 'y': 1}", "/y is not allowed"},
    {"{'propertyNames': {'maxLength': 1}}", "{'a': 1, 'bc': 1}", "/bc breaks maxLength"},
    {"{'dependentRequired': {'a': ['b'], 'c': ['d']}}", "{'c': 1}", "lacks the member \"d\""},
    {"{'dependentSchemas': {'a': {'maxProperties': 1}}}", "{'a': 1, 'b': 1}", "breaks maxProp"},
    {"{'contains': {'const': 1}}", "[2]", "too few items"},
    {"{'contains': {'const': 1}, 'minContains': 0, 'maxContains': 1}", "[1, 1]", "too many items"},
    {"{'anyOf': [true, {'properties': {'a': true}}, {'properties': {'b': true}, 'required': "
     "['z']}], 'unevaluatedProperties': false}",
     "{'a': 1, 'b': 1}", "/b is not allowed"},
    {"{'prefixItems': [true], 'contains': {'const': 2}, 'unevaluatedItems': false}", "[1, 2, 3]",
     "/2 is not allowed"},
    {"{'$schema': 'http://json-schema.org/draft-07/schema#', 'items': [{'const': 1}], "
     "'additionalItems': false}",
     "[1, 2]", "/1 is not allowed"},
    {"{'$id': 'http://a.test/b/c/d', '$ref': '../e#f', '$defs': {'g': {'$id': '/b/e', '$anchor': "
     "'f', 'const': 1}}}",
     "2", "must be 1"},

    {"{'pattern': '('}", "'a'", "/pattern: mend this regular expression"},
    {"{'patternProperties': {'[': true}}", "{}", "/patternProperties/[: mend"},
    {"{'$defs': {'a': {'multipleOf': 0}}}", "1", "/$defs/a/multipleOf: must be a number above 0"},
    {"{'$dynamicRef': '#a'}", "1", "/$dynamicRef: tallybox cannot enforce"},
    {"{'requried': ['a']}", "{}", "did you mean \"required\""},
    {"{'required': 'a'}", "{}", "must be an array of strings"},
    {"{'type': 'int'}", "1", "/type: must be object"},
    {"{'items': [true]}", "[]", "must be a schema"},
    {"{'exclusiveMinimum': true}", "1", "must be a number"},
    {"{'$ref': 'other.json'}", "1", "must point to a schema in this one"},
    {"{'default': {'pattern': 'a'}, '$ref': '#/default'}", "'b'", "must point to a schema"},
    {"{'anyOf': [{'$ref': '#'}]}", "1", "in a circle"},
    {"{'items': {'$id': 'a'}, 'not': {'$id': 'a'}}", "[]", "two schemas have one $id"},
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

/* The first takes exponential time, and the others quadratic, which PCRE2's own limit misses. */
static void check_patterns_are_bounded(void)
{
    enum {
        SIZE = 1000000
    };
    scoped(memory) char *text = calloc(SIZE + 2, 1);
    memset(text, 'a', SIZE);
    text[SIZE] = '!';
    scoped(json) cJSON *answer = cJSON_CreateString(text);
    for (const char *const *pattern = WORDS("^(a+)+$", "a*[bc]", "(?=a*[bc])"); *pattern;
         pattern++) {
        scoped(json) cJSON *schema = cJSON_CreateObject();
        json_add_text(json_add_object(schema, "not"), "pattern", *pattern);
        struct error error = {0};
        check(schema_validate(schema, answer, &error) < 0 &&
                  strstr(error.message, "too many steps"),
              "the search for %s is given up", *pattern);
    }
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
    check(!tally.wrong && tally.passed >= 620,
          "the JSON Schema Test Suite: %d passed, %d wrong, %d refused before launch", tally.passed,
          tally.wrong, tally.refused);
}

int main(void)
{
    check_cases();
    check_work_is_bounded();
    check_patterns_are_bounded();
    check_suite(getenv("TALLYBOX_SHARED"));
    return check_finish();
}
