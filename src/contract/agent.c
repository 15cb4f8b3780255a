#include "contract/agent.h"

#include "base/text.h"
#include "contract/tables.h"

static int read_instructions(struct reader *reader, const cJSON *value, void *out)
{
    struct strings *files = arena_new(reader->arena, struct strings);
    *(const struct strings **)out = files;
    return read_paths(reader, value, files);
}

static int read_schema(struct reader *reader, const cJSON *value, void *out)
{
    struct inline_or_file *schema = out;
    if (cJSON_IsString(value))
        return read_path(reader, value, &schema->path);
    if (!cJSON_IsObject(value) && !cJSON_IsBool(value))
        return reader_wrong_type(reader, value, "a JSON Schema, or the path of one");
    schema->value = value;
    return 0;
}

#define AGENT(member) AT(agent, member)

const struct field agent_fields[] = {
    {"lane", read_word, AGENT(lane), BY_REACH, .required = true,
     .about = "A shipped lane, or the path of a lane file.",
     FLAG("agent", "LANE", "such as claude-code or codex, or a lane file", .common = true)},
    {"model", read_word, AGENT(model), BY_OWN_CHECK,
     FLAG("model", "MODEL", "the agent's model", .common = true)},
    {"effort", read_word, AGENT(effort), NO_AUTHORITY,
     FLAG("effort", "LEVEL", "how hard the agent's model thinks")},
    {"prompt", read_text, AGENT(prompt), NO_AUTHORITY, FLAG("prompt", "TEXT", "the agent's task")},
    {"prompt_file", read_path, AGENT(prompt_file), BY_REACH,
     .about = "Joined after prompt. - is stdin.",
     FLAG("prompt-file", "FILE", "more of the task; - is stdin")},
    {"instructions", read_instructions, AGENT(instructions), BY_REACH,
     .about = "Files given to the model as text."},
    /* The CLI is shown read-only without a grant, even under a ceiling: see SECURITY.md. */
    {"executable", read_path, AGENT(executable), NO_AUTHORITY,
     .about = "The CLI, if not the one on PATH.",
     FLAG("executable", "PATH", "the agent's CLI, if not the one on PATH")},
    {"version", read_word, AGENT(version), NO_AUTHORITY,
     .about = "The version that the CLI must be."},
    {"output_schema", read_schema, AGENT(output_schema), BY_REACH,
     .about = "A JSON Schema for the answer, or the path of one.",
     FLAG("output-schema", "FILE", "a JSON Schema that the answer must fit")},
    {"max_turns", read_count, AGENT(max_turns), NO_AUTHORITY},
    {"state", read_path, AGENT(state), BY_REACH,
     .about = "A folder that keeps the conversation and the private git directory."},
    {"resume", read_word, AGENT(resume), NO_AUTHORITY,
     .about = "A session_id from an earlier receipt."},
    {"continues", read_word, AGENT(continues), BY_OWN_CHECK,
     .about = "The run_id of an earlier run, to go on with its conversation and unlanded files."},
    {"on_usage_mismatch", read_choice, AGENT(on_usage_mismatch), NO_AUTHORITY,
     .choices = WORDS("reject", "record"),
     FLAG("on-usage-mismatch", "ACTION", "reject, the default, or record",
          .group = GROUP_PROVIDER)},
    {"mcp", read_map, AGENT(mcp), .items = &server_map, .about = "MCP servers, by name.",
     FLAGS({"mcp", "NAME=COMMAND", "an MCP server, as a shell command run inside",
            .write = write_server},
           {"mcp-socket", "NAME=PATH", "an MCP server on a Unix socket of the host",
            .write = write_server},
           {"mcp-service", "NAME=SERVICE", "a remote MCP server, as a --service",
            .write = write_server})},
    {"skills", read_paths, AGENT(skills), BY_REACH, FLAG("skills", "DIR", "a folder of skills")},
    {"delegation", read_choice, AGENT(delegation), NO_AUTHORITY, .choices = WORDS("deny", "allow"),
     FLAG("delegation", "MODE", "deny, the default, or allow subagents")},
    {"interactive", read_flag, AGENT(interactive), NO_AUTHORITY,
     .about = "Use the CLI's terminal interface.",
     FLAG("interactive", NULL, "use the CLI's own terminal interface")},
    {"wrapped", read_flag, AGENT(wrapped), NO_AUTHORITY,
     .about = "The caller speaks the CLI's own protocol on stdin and stdout."},
    {"arguments", read_command, AGENT(arguments), NO_AUTHORITY,
     .about = "A wrapped CLI's arguments."},
    {"attachments", read_paths, AGENT(attachments), BY_REACH,
     .about = "Files that those arguments name, and that are copied in."},
    {"wrapper", read_path, AGENT(wrapper), NO_AUTHORITY,
     .about = "The file that started the run, which stays read-only."},
    {0},
};

static int check_wrapping(const struct reader *reader, const cJSON *value, bool wrapped)
{
    const char *const *for_wrapped = WORDS("arguments", "attachments", "wrapper");
    const char *const *for_client = WORDS("prompt", "prompt_file", "instructions", "output_schema",
                                          "max_turns", "state", "skills", "interactive");
    for (const char *const *name = wrapped ? for_client : for_wrapped; *name; name++)
        if (json_get(value, *name))
            return reader_fail(reader, *name, "%s; remove it",
                               wrapped ? "the client of a wrapped CLI chooses this"
                                       : "this is for a wrapped CLI");
    return 0;
}

int read_agent(struct reader *reader, const cJSON *value, void *out)
{
    struct agent *agent = arena_new(reader->arena, struct agent);
    if (read_object(reader, value, agent) < 0 || check_wrapping(reader, value, agent->wrapped) < 0)
        return -1;
    if (agent->wrapped && !json_get(value, "delegation"))
        agent->delegation = DELEGATION_ALLOW;
    if (agent_takes_task(agent) && !agent->prompt_file && (!agent->prompt || !*agent->prompt))
        return reader_fail(reader, "prompt", "an agent needs a task; give prompt or prompt_file");
    if (json_get(value, "max_turns") && !agent->max_turns)
        return reader_fail(reader, "max_turns", "must be at least 1; leave it out for no limit");
    if (agent->resume && !agent->state && !agent->wrapped)
        return reader_fail(reader, "resume", "needs the earlier run's `state` folder; add it");
    if (agent->continues && strpbrk(agent->continues, "./"))
        return reader_fail(reader, "continues", "must be the run_id of a receipt, not a path");
    if (agent->continues && agent->state)
        return reader_fail(reader, "continues",
                           "is for runs without `state`; remove it, and use `resume`");
    *(const struct agent **)out = agent;
    return 0;
}
