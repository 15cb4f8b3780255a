/* The flags that stand for a contract's fields. */
#include "base/text.h"
#include "cli/request.h"

const struct flag contract_flags[] = {
    {"workspace", "DIR", "the folder to work in; by default the current one", false},
    {"policy", "NAME", "workspace-write, the default, or read-only", false},
    {"include", "NAME", "node, python, rust, go, java, ruby or caches", true},
    {"boundary", "FILE", "a file that holds the whole boundary", false},
    {"read", "PATH", "also read this", true},
    {"write", "PATH", "also read and write this", true},
    {"scratch", "PATH", "also read this, and discard writes to it", true},
    {"deny", "PATH", "hide this", true},
    {"deny-glob", "PATTERN", "hide what this line of a .gitignore matches", true},
    {"protect", "PATH", "keep this read-only", true},
    {"protect-glob", "PATTERN", "keep what this matches read-only", true},
    {"allow", "HOST", "reach HOST or HOST:PORT", true},
    {"service", "NAME=URL[,KEY=VALUE...]", "use a server with a key that stays outside", true},
    {"publish", "[HOST_PORT:]PORT", "let the host reach a server inside", true},
    {"connect", "SOCKET", "connect to this Unix socket of the host", true},
    {"feature", "NAME", "allow debug or namespaces", true},
    {"env", "NAME[=VALUE]", "set a variable, or pass on the caller's", true},
    {"timeout", "SECONDS", "stop the run after this long", false},
    {"observe", "WHAT", "record commands or denials", true},
    {"cpu-seconds", "SECONDS", "stop the run after this much CPU time", false},
    {"memory-bytes", "N", "stop the run above this much memory", false},
    {"disk-bytes", "N", "stop the run once its files grow by more", false},
    {"stage", "MODE", "keep edits as a patch, apply it on success, or off", false},
    {"accept", "COMMAND", "a shell command that must pass afterwards", false},
    {"accept-on", "FILES", "what that check sees: tree, the default, or commit", false},
    {"pristine", "PATH", "a staged run's check sees this as it was", true},
    {"pristine-glob", "PATTERN", "the same, for what this matches", true},
    {"require-changes", NULL, "reject a run that changes only what git ignores", false},
    {"allow-no-changes", NULL, "accept an agent's run that changes nothing", false},
    {"agent", "LANE", "such as claude-code or codex, or a lane file", false},
    {"model", "MODEL", "the agent's model", false},
    {"prompt", "TEXT", "the agent's task", false},
    {"prompt-file", "FILE", "more of the task; - is stdin", false},
    {"output-schema", "FILE", "a JSON Schema that the answer must fit", false},
    {"effort", "LEVEL", "how hard the agent's model thinks", false},
    {"mcp", "NAME=COMMAND", "an MCP server, as a shell command run inside", true},
    {"mcp-socket", "NAME=PATH", "an MCP server on a Unix socket of the host", true},
    {"mcp-service", "NAME=SERVICE", "a remote MCP server, as a --service", true},
    {"skills", "DIR", "a folder of skills", true},
    {"delegation", "MODE", "deny, the default, or allow subagents", false},
    {"interactive", NULL, "use the CLI's own terminal interface", false},
    {"tokens", "N", "stop the run once this many are spent", false},
    {"cost-usd", "DOLLARS", "stop the run once this much is spent", false},
    {"on-usage-mismatch", "ACTION", "reject, the default, or record", false},
    {"api", "API", "anthropic, openai, openai-chat or gemini", false},
    {"platform", "NAME", "direct, bedrock, vertex, azure or chatgpt", false},
    {"region", "REGION", "the region of bedrock or vertex", false},
    {"project", "ID", "the project or account that pays", false},
    {"provider-url", "URL", "the base URL of the provider", false},
    {"provider-key-file", "FILE", "a file that holds the key; read for each call", false},
    {"keyless", NULL, "send no key, as for a local model", false},
    {"model-alias", "NAME=MODEL", "a reply that names NAME is from MODEL", true},
    {"price", "MODEL=IN,OUT", "dollars a million tokens of input and output", true},
    {"client-tool", "TYPE", "one more type of tool that the client runs", true},
    {"allow-incomplete-usage", NULL, "accept replies that could not be counted", false},
    {0},
};

enum shape {
    SHAPE_TEXT,
    SHAPE_NUMBER,
    SHAPE_LIST,
    SHAPE_GLOB,
    SHAPE_SCRIPT,
    SHAPE_UNIGNORED,
    SHAPE_GRANT,
    SHAPE_SERVICE,
    SHAPE_PUBLISHED,
    SHAPE_VARIABLE,
    SHAPE_ALIAS,
    SHAPE_PRICE,
    SHAPE_SERVER,
    SHAPE_FLAG,
    SHAPE_NOT,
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
    {"effort", "agent", "effort", SHAPE_TEXT},
    {"mcp", "agent", "mcp", SHAPE_SERVER},
    {"mcp-socket", "agent", "mcp", SHAPE_SERVER},
    {"mcp-service", "agent", "mcp", SHAPE_SERVER},
    {"skills", "agent", "skills", SHAPE_LIST},
    {"delegation", "agent", "delegation", SHAPE_TEXT},
    {"interactive", "agent", "interactive", SHAPE_FLAG},
    {"env", NULL, "env", SHAPE_VARIABLE},
    {"boundary", NULL, "boundary", SHAPE_TEXT},
    {"policy", "boundary", "policy", SHAPE_TEXT},
    {"include", "boundary", "include", SHAPE_LIST},
    {"read", "boundary", "grants", SHAPE_GRANT},
    {"write", "boundary", "grants", SHAPE_GRANT},
    {"scratch", "boundary", "grants", SHAPE_GRANT},
    {"deny", "boundary", "deny", SHAPE_LIST},
    {"deny-glob", "boundary", "deny", SHAPE_GLOB},
    {"protect", "boundary", "protect", SHAPE_LIST},
    {"protect-glob", "boundary", "protect", SHAPE_GLOB},
    {"allow", "boundary", "network", SHAPE_LIST},
    {"service", "boundary", "services", SHAPE_SERVICE},
    {"publish", "boundary", "publish", SHAPE_PUBLISHED},
    {"connect", "boundary", "grants", SHAPE_GRANT},
    {"feature", "boundary", "features", SHAPE_LIST},
    {"stage", NULL, "stage", SHAPE_TEXT},
    {"accept", "accept", "command", SHAPE_SCRIPT},
    {"accept-on", "accept", "on", SHAPE_TEXT},
    {"pristine", "accept", "pristine", SHAPE_LIST},
    {"pristine-glob", "accept", "pristine", SHAPE_GLOB},
    {"require-changes", "accept", "require_changes", SHAPE_UNIGNORED},
    {"allow-no-changes", "accept", "require_changes", SHAPE_NOT},
    {"observe", NULL, "observe", SHAPE_LIST},
    {"timeout", "limits", "wall_seconds", SHAPE_NUMBER},
    {"cpu-seconds", "limits", "cpu_seconds", SHAPE_NUMBER},
    {"memory-bytes", "limits", "memory_bytes", SHAPE_NUMBER},
    {"disk-bytes", "limits", "disk_bytes", SHAPE_NUMBER},
    {"tokens", "limits", "tokens", SHAPE_NUMBER},
    {"cost-usd", "limits", "cost_usd", SHAPE_NUMBER},
    {"on-usage-mismatch", "agent", "on_usage_mismatch", SHAPE_TEXT},
    {"api", "provider", "api", SHAPE_TEXT},
    {"platform", "provider", "platform", SHAPE_TEXT},
    {"region", "provider", "region", SHAPE_TEXT},
    {"project", "provider", "project", SHAPE_TEXT},
    {"provider-url", "provider", "url", SHAPE_TEXT},
    {"provider-key-file", "provider", "key_file", SHAPE_TEXT},
    {"keyless", "provider", "keyless", SHAPE_FLAG},
    {"model-alias", "provider", "aliases", SHAPE_ALIAS},
    {"price", "provider", "prices", SHAPE_PRICE},
    {"client-tool", "provider", "client_tools", SHAPE_LIST},
    {"allow-incomplete-usage", "provider", "allow_incomplete_usage", SHAPE_FLAG},
};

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
    json_add_bytes(object_in(contract, "env"), name, equals + 1);
}

/* INPUT,OUTPUT[,CACHE_READ[,CACHE_WRITE]]. NULL for anything else. */
static cJSON *price_from(char *rates)
{
    scoped(json) cJSON *price = cJSON_CreateObject();
    for (const char *const *key = WORDS("input", "output", "cache_read", "cache_write");
         *key && rates; key++) {
        double rate;
        if (!number_parse(strsep(&rates, ","), &rate))
            return NULL;
        json_add(price, *key, cJSON_CreateNumber(rate));
    }
    return !rates && json_get(price, "output") ? json_take(&price) : NULL;
}

static int add_for_model(struct arena *arena, cJSON *table, const struct place *place,
                         const char *word, struct error *error)
{
    const bool is_price = place->shape == SHAPE_PRICE;
    char *rest = arena_text(arena, word);
    const char *name = strsep(&rest, "=");
    scoped(json) cJSON *value = !rest      ? NULL
                                : is_price ? price_from(rest)
                                           : cJSON_CreateString(rest);
    if (!value || !cJSON_IsObject(table))
        return fail(
            error, REASON_INVALID_CONTRACT, "--%s takes %s, not \"%.100s\"", place->flag,
            is_price ? "MODEL=INPUT,OUTPUT[,CACHE_READ[,CACHE_WRITE]] in dollars a million tokens"
                     : "NAME_IN_REPLY=MODEL",
            word);
    cJSON_DeleteItemFromObjectCaseSensitive(table, name);
    json_add(table, name, json_take(&value));
    return 0;
}

static bool repeats(const char *name)
{
    const struct flag *flag = contract_flags;
    while (flag->name && !text_equal(flag->name, name))
        flag++;
    return flag->repeats;
}

static int add_server(struct arena *arena, cJSON *servers, const char *flag, const char *word,
                      struct error *error)
{
    char *rest = arena_text(arena, word);
    const char *name = strsep(&rest, "=");
    if (!rest || !*rest)
        return fail(error, REASON_INVALID_CONTRACT,
                    "--%s takes a name, \"=\" and the server, not \"%.100s\"", flag, word);
    cJSON_DeleteItemFromObjectCaseSensitive(servers, name);
    cJSON *server = json_add_object(servers, name);
    if (text_equal(flag, "mcp"))
        json_add(server, "command", cJSON_CreateStringArray(WORDS("sh", "-c", rest), 3));
    else
        json_add_text(server, flag + strlen("mcp-"), rest);
    return 0;
}

/* How much of the value must be UTF-8. */
static size_t text_length(const struct place *place, const char *value)
{
    if (place->shape == SHAPE_VARIABLE)
        return strcspn(value, "=");
    const bool may_be_path =
        place->shape == SHAPE_GRANT ||
        text_among(place->flag, WORDS("workspace", "boundary", "deny", "protect", "pristine",
                                      "prompt-file", "skills", "provider-key-file"));
    return may_be_path ? 0 : strlen(value);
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
    if (!utf8_valid(value, text_length(place, value)))
        return fail(error, REASON_INVALID_CONTRACT,
                    "--%s: the value is not UTF-8, so no contract can hold it", place->flag);
    const cJSON *present = json_get(object, place->key);
    if (repeats(place->flag) && present && !cJSON_IsArray(present) && !cJSON_IsObject(present))
        return fail(error, REASON_INVALID_CONTRACT,
                    "--%s cannot add to the contract's \"%s\", which is no list", place->flag,
                    place->key);
    if (!repeats(place->flag))
        cJSON_DeleteItemFromObjectCaseSensitive(object, place->key);
    switch (place->shape) {
    case SHAPE_TEXT:
        json_add_bytes(object, place->key, value);
        break;
    case SHAPE_NUMBER:
        if (!number_parse(value, &number))
            return fail(error, REASON_INVALID_CONTRACT, "--%s takes a plain number, not \"%.100s\"",
                        place->flag, value);
        json_add(object, place->key, cJSON_CreateNumber(number));
        break;
    case SHAPE_LIST:
        json_add_bytes(json_array_in(object, place->key), NULL, value);
        break;
    case SHAPE_GLOB:
        json_add_text(json_add_object(json_array_in(object, place->key), NULL), "glob", value);
        break;
    case SHAPE_SCRIPT:
        if (text_is_blank(value))
            return fail(error, REASON_INVALID_CONTRACT,
                        "--%s is empty, and would always pass; give a command", place->flag);
        json_add_strings(object, place->key,
                         &(struct strings){(const char *[]){"sh", "-c", value}, 3, 3});
        break;
    case SHAPE_UNIGNORED:
        json_add_text(object, place->key, "unignored");
        break;
    case SHAPE_GRANT:
        json_add(json_array_in(object, place->key), NULL,
                 grant_to_document(&(struct grant){
                     .path = value,
                     .access = text_equal(place->flag, "write")     ? ACCESS_WRITE
                               : text_equal(place->flag, "connect") ? ACCESS_CONNECT
                               : text_equal(place->flag, "scratch") ? ACCESS_SCRATCH
                                                                    : ACCESS_READ}));
        break;
    case SHAPE_SERVER:
        return add_server(arena, object_in(object, place->key), place->flag, value, error);
    case SHAPE_FLAG:
    case SHAPE_NOT:
        json_add_flag(object, place->key, place->shape == SHAPE_FLAG);
        break;
    case SHAPE_SERVICE:
        return service_from_flag(arena, object_in(object, place->key), value, error);
    case SHAPE_PUBLISHED:
        return published_from_flag(arena, json_array_in(object, place->key), value, error);

    case SHAPE_ALIAS:
    case SHAPE_PRICE:
        return add_for_model(arena, object_in(object, place->key), place, value, error);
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
    if (agent && !arguments_get(arguments, "interactive") && !arguments_get(arguments, "prompt") &&
        !arguments_get(arguments, "prompt-file"))
        return fail(error, REASON_INVALID_CONTRACT,
                    "--agent needs a task; add --prompt TEXT or --prompt-file FILE");
    for (size_t i = 0; !agent && i < COUNT(places); i++)
        if (text_equal(places[i].object, "agent") && arguments_get(arguments, places[i].flag))
            return fail(error, REASON_INVALID_CONTRACT, "--%s is for an agent; add --agent LANE",
                        places[i].flag);
    return 0;
}

int contract_apply_flags(cJSON *contract, const struct arguments *arguments, struct buffer *bytes,
                         struct error *error)
{
    if (arguments_get(arguments, "require-changes") && arguments_get(arguments, "allow-no-changes"))
        return fail(error, REASON_INVALID_CONTRACT,
                    "--require-changes and --allow-no-changes contradict each other; keep one");
    if (arguments->command.count) {
        cJSON_DeleteItemFromObjectCaseSensitive(contract, "command");
        list_each (word, &arguments->command)
            json_add_bytes(json_array_in(contract, "command"), NULL, *word);
    }
    for (size_t i = 0; i < COUNT(places); i++)
        list_each (flag, &arguments->flags)
            if (text_equal(flag->name, places[i].flag) &&
                add_value(arguments->arena, contract, &places[i], flag->value, error) < 0)
                return -1;
    json_print(bytes, contract, JSON_INDENTED);
    buffer_append_text(bytes, "\n");
    return 0;
}

int contract_from_flags(const struct arguments *arguments, struct buffer *bytes,
                        struct error *error)
{
    scoped(json) cJSON *contract = cJSON_CreateObject();
    json_add_count(contract, "version", 1);
    return check_subject(arguments, error) < 0
               ? -1
               : contract_apply_flags(contract, arguments, bytes, error);
}
