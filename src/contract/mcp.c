/* The MCP servers that a contract gives its agent. */
#include "base/text.h"
#include "contract/agent.h"
#include "contract/tables.h"

#define NAME_BYTES "abcdefghijklmnopqrstuvwxyzABCDEFGHIJKLMNOPQRSTUVWXYZ0123456789-_"

enum {
    /* A CLI puts the name before each tool's, and providers take 64 bytes for both. */
    SERVER_NAME_MAX = 32,
    SERVERS_MAX = 64,
};

static int read_server(struct reader *reader, const cJSON *value, void *out)
{
    struct mcp_server server = {.name = arena_text(reader->arena, value->string)};
    const size_t length = strspn(server.name, NAME_BYTES);
    if (!length || length > SERVER_NAME_MAX || server.name[length])
        return reader_fail(reader, NULL, "a server's name is 1 to %d letters, digits, - and _",
                           SERVER_NAME_MAX);
    /* Other programs' settings have `args`, so it gets a message of its own. */
    if (json_get(value, "args"))
        return reader_fail(reader, "args",
                           "put the program and its arguments in one array: \"command\": "
                           "[\"npx\", \"-y\", \"server\"]");
    if (read_object(reader, value, &server) < 0)
        return -1;
    if (cJSON_GetArraySize(value) - (json_get(value, "env") != NULL) != 1)
        return reader_fail(reader, NULL,
                           "needs exactly one of \"command\", \"socket\" and \"service\"");
    if (json_get(value, "env") && !server.command.count)
        return reader_fail(reader, "env", "only a command has variables; remove it");
    list_add(reader->arena, (struct mcp_servers *)out, server);
    return 0;
}

static const struct field server_fields[] = {
    {"command", read_command, AT(mcp_server, command), NO_AUTHORITY},
    {"env", read_variables, AT(mcp_server, env), NO_AUTHORITY},
    {"socket", read_path, AT(mcp_server, socket), BY_REACH},
    {"service", read_word, AT(mcp_server, service), BY_CONTAINMENT},
    {0},
};

const struct collection server_map = {"mcp",
                                      "an object such as {\"files\": {\"command\": [\"server\"]}}",
                                      {.read = read_server, .fields = server_fields},
                                      SERVERS_MAX,
                                      "has over 64 servers; name fewer"};

/* --mcp gives a server's command, and --mcp-KEY its other keys. */
int write_server(const struct flag_use *use)
{
    char *rest = arena_text(use->arena, use->value);
    const char *name = strsep(&rest, "=");
    if (!rest || !*rest)
        return flag_fail(use, "--%s takes a name, \"=\" and the server, not \"%.100s\"", use->flag,
                         use->value);
    cJSON *server = json_add_object(flag_map_without(use, name), name);
    if (text_equal(use->flag, "mcp"))
        json_add(server, "command", cJSON_CreateStringArray(WORDS("sh", "-c", rest), 3));
    else
        json_add_text(server, use->flag + strlen("mcp-"), rest);
    return 0;
}
