/* The flags that stand for a contract's fields. */
#include "base/text.h"
#include "cli/request.h"

const struct flag contract_flags[] = {
    {"workspace", "DIR", "the folder to work in; by default the current one", false},
    {"policy", "NAME", "workspace-write, the default, or read-only", false},
    {"include", "NAME", "a toolchain: node, python, rust or go", true},
    {"boundary", "FILE", "a file that holds the whole boundary", false},
    {"read", "PATH", "also read this", true},
    {"write", "PATH", "also read and write this", true},
    {"deny", "PATH", "hide this", true},
    {"allow", "HOST", "let the proxy reach HOST or HOST:PORT", true},
    {"env", "NAME[=VALUE]", "set a variable, or pass on the caller's", true},
    {"timeout", "SECONDS", "stop the run after this long", false},
    {"agent", "LANE", "claude-code, gemini-cli, codex, pi or cursor", false},
    {"model", "MODEL", "the agent's model", false},
    {"prompt", "TEXT", "the agent's task", false},
    {"prompt-file", "FILE", "more of the task; - is stdin", false},
    {"output-schema", "FILE", "a JSON Schema that the answer must fit", false},
    {"tokens", "N", "stop the run once this many are spent", false},
    {0},
};

enum shape {
    SHAPE_TEXT,
    SHAPE_NUMBER,
    SHAPE_LIST,
    SHAPE_GRANT,
    SHAPE_VARIABLE,
};

static const struct place {
    const char *flag;
    const char *object; /* NULL for the contract itself */
    const char *key;
    enum shape shape;
} places[] = {
    {"workspace", NULL, "workspace", SHAPE_TEXT},
    {"agent", "agent", "lane", SHAPE_TEXT},
    {"model", "agent", "model", SHAPE_TEXT},
    {"prompt", "agent", "prompt", SHAPE_TEXT},
    {"prompt-file", "agent", "prompt_file", SHAPE_TEXT},
    {"output-schema", "agent", "output_schema", SHAPE_TEXT},
    {"env", NULL, "env", SHAPE_VARIABLE},
    {"boundary", NULL, "boundary", SHAPE_TEXT},
    {"policy", "boundary", "policy", SHAPE_TEXT},
    {"include", "boundary", "include", SHAPE_LIST},
    {"read", "boundary", "grants", SHAPE_GRANT},
    {"write", "boundary", "grants", SHAPE_GRANT},
    {"deny", "boundary", "deny", SHAPE_LIST},
    {"allow", "boundary", "network", SHAPE_LIST},
    {"timeout", "limits", "wall_seconds", SHAPE_NUMBER},
    {"tokens", "limits", "tokens", SHAPE_NUMBER},
};

bool number_parse(const char *text, double *number)
{
    char *end;
    *number = strtod(text, &end);
    return end != text && !*end && !text[strspn(text, "0123456789.eE+-")] && isfinite(*number);
}

static cJSON *object_in(cJSON *parent, const char *key)
{
    cJSON *found = json_get(parent, key);
    return found ? found : json_add_object(parent, key);
}

static void add_variable(struct arena *arena, cJSON *contract, const char *word)
{
    const char *equals = strchr(word, '=');
    if (!equals) {
        json_add_text(json_array_in(contract, "pass_env"), NULL, word);
        return;
    }
    const char *name = arena_bytes(arena, word, (size_t)(equals - word));
    cJSON_DeleteItemFromObjectCaseSensitive(object_in(contract, "env"), name);
    json_add_text(object_in(contract, "env"), name, equals + 1);
}

static int add_value(struct arena *arena, cJSON *contract, const struct place *place,
                     const char *value, struct error *error)
{
    cJSON *object = place->object ? object_in(contract, place->object) : contract;
    double number;
    if (!cJSON_IsObject(object))
        return fail(error, REASON_INVALID_CONTRACT,
                    "--%s cannot alter the file that --boundary names; use one of the two",
                    place->flag);
    if (!utf8_valid(value, strlen(value)))
        return fail(error, REASON_INVALID_CONTRACT,
                    "--%s: the value is not UTF-8, so no contract can hold it", place->flag);
    switch (place->shape) {
    case SHAPE_TEXT:
        json_add_text(object, place->key, value);
        break;
    case SHAPE_NUMBER:
        if (!number_parse(value, &number))
            return fail(error, REASON_INVALID_CONTRACT, "--%s takes a plain number, not \"%.100s\"",
                        place->flag, value);
        json_add(object, place->key, cJSON_CreateNumber(number));
        break;
    case SHAPE_LIST:
        json_add_text(json_array_in(object, place->key), NULL, value);
        break;
    case SHAPE_GRANT:
        json_add(json_array_in(object, place->key), NULL,
                 grant_to_json(&(struct grant){
                     .path = value,
                     .access = text_equal(place->flag, "write") ? ACCESS_WRITE : ACCESS_READ}));
        break;
    case SHAPE_VARIABLE:
        add_variable(arena, contract, value);
        break;
    }
    return 0;
}

static int check_subject(const struct arguments *arguments, struct error *error)
{
    const bool agent = arguments_get(arguments, "agent");
    if (agent == (arguments->command.count > 0))
        return fail(error, REASON_INVALID_CONTRACT,
                    agent ? "give --agent or a command, not both"
                          : "nothing to run; give a command after --, a contract file, or --agent");
    if (agent && !arguments_get(arguments, "model"))
        return fail(error, REASON_INVALID_CONTRACT, "--agent needs a model; add --model MODEL");
    if (agent && !arguments_get(arguments, "prompt") && !arguments_get(arguments, "prompt-file"))
        return fail(error, REASON_INVALID_CONTRACT,
                    "--agent needs a task; add --prompt TEXT or --prompt-file FILE");
    for (size_t i = 0; !agent && i < COUNT(places); i++)
        if (text_equal(places[i].object, "agent") && arguments_get(arguments, places[i].flag))
            return fail(error, REASON_INVALID_CONTRACT, "--%s is for an agent; add --agent LANE",
                        places[i].flag);
    list_each (word, &arguments->command)
        if (!utf8_valid(*word, strlen(*word)))
            return fail(error, REASON_INVALID_CONTRACT,
                        "the argument \"%.200s\" is not UTF-8, so no contract can hold it; pass it "
                        "on stdin",
                        *word);
    return 0;
}

int contract_from_flags(const struct arguments *arguments, struct buffer *bytes,
                        struct error *error)
{
    scoped(json) cJSON *contract = cJSON_CreateObject();
    if (check_subject(arguments, error) < 0)
        return -1;
    json_add_count(contract, "version", 1);
    if (arguments->command.count)
        json_add_strings(contract, "command", &arguments->command);
    for (size_t i = 0; i < COUNT(places); i++)
        list_each (flag, &arguments->flags)
            if (text_equal(flag->name, places[i].flag) &&
                add_value(arguments->arena, contract, &places[i], flag->value, error) < 0)
                return -1;
    json_print(bytes, contract, JSON_INDENTED);
    buffer_append_text(bytes, "\n");
    return 0;
}
