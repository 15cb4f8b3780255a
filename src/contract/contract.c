#include "contract/reader.h"

#include "base/file.h"
#include "base/text.h"
#include "contract/mcp.h"

#include <limits.h>

static int read_digest(struct reader *reader, const cJSON *value, const struct field *field,
                       void *out)
{
    char *text = NULL;
    if (read_text(reader, value, field, &text) < 0)
        return -1;
    if (!digest_text_valid(text_lower(text)))
        return reader_fail(reader, NULL, "must be 64 hex digits, as sha256sum prints them");
    *(const char **)out = text;
    return 0;
}

static int read_link(struct reader *reader, const cJSON *value, const struct field *field,
                     void *out)
{
    struct named_text link = {arena_text(reader->arena, value->string), NULL};
    if (!*link.name || strchr(link.name, '/') || text_equal(link.name, ".") ||
        text_equal(link.name, "..") || strlen(link.name) > NAME_MAX)
        return reader_fail(reader, NULL, "a link's name must be one file name, with no \"/\"");
    if (read_path(reader, value, field, &link.text) < 0)
        return -1;
    list_add(reader->arena, (struct named_texts *)out, link);
    return 0;
}

static int read_links(struct reader *reader, const cJSON *value, const struct field *field,
                      void *out)
{
    if (!cJSON_IsObject(value))
        return reader_wrong_type(reader, value, "an object such as {\"project\": \"/path\"}");
    return reader_each(reader, value, read_link, field, out);
}

static int read_boundary_or_file(struct reader *reader, const cJSON *value,
                                 const struct field *field, void *out)
{
    struct contract *contract = out;
    return is_bytes(value) ? read_path(reader, value, field, &contract->boundary_file)
                           : read_boundary(reader, value, field, &contract->boundary);
}

static int read_needs(struct reader *reader, const cJSON *value, const struct field *field,
                      void *out)
{
    static const struct field fields[] = {
        {"grants", read_grants, offsetof(struct needs, delta.grants), NULL, false},
        {"network", read_network, offsetof(struct needs, delta.network), NULL, false},
        {"services", read_services, offsetof(struct needs, delta.endpoints.services), NULL, false},
        {"publish", read_publish, offsetof(struct needs, delta.endpoints.publish), NULL, false},
        {"features", read_features, offsetof(struct needs, delta.features), NULL, false},
        {"revision", read_count, offsetof(struct needs, revision), NULL, false},
        {0},
    };
    (void)field;
    ((struct needs *)out)->has_revision = json_get(value, "revision") != NULL;
    return read_fields(reader, value, fields, out);
}

static int read_instructions(struct reader *reader, const cJSON *value, const struct field *field,
                             void *out)
{
    struct strings *files = arena_new(reader->arena, struct strings);
    *(const struct strings **)out = files;
    return read_paths(reader, value, field, files);
}

static int read_schema(struct reader *reader, const cJSON *value, const struct field *field,
                       void *out)
{
    struct inline_or_file *schema = out;
    if (cJSON_IsString(value))
        return read_path(reader, value, field, &schema->path);
    if (!cJSON_IsObject(value) && !cJSON_IsBool(value))
        return reader_wrong_type(reader, value, "a JSON Schema, or the path of one");
    schema->value = value;
    return 0;
}

static int read_agent(struct reader *reader, const cJSON *value, const struct field *field,
                      void *out)
{
    static const char *const delegation_names[] = {"deny", "allow", NULL};
    static const char *const on_mismatch_names[] = {"reject", "record", NULL};
#define AGENT(member) offsetof(struct agent, member)
    static const struct field fields[] = {
        {"lane", read_word, AGENT(lane), NULL, true},
        {"model", read_word, AGENT(model), NULL, false},
        {"effort", read_word, AGENT(effort), NULL, false},
        {"prompt", read_text, AGENT(prompt), NULL, false},
        {"prompt_file", read_path, AGENT(prompt_file), NULL, false},
        {"instructions", read_instructions, AGENT(instructions), NULL, false},
        {"executable", read_path, AGENT(executable), NULL, false},
        {"version", read_word, AGENT(version), NULL, false},
        {"output_schema", read_schema, AGENT(output_schema), NULL, false},
        {"max_turns", read_count, AGENT(max_turns), NULL, false},
        {"state", read_path, AGENT(state), NULL, false},
        {"resume", read_word, AGENT(resume), NULL, false},
        {"on_usage_mismatch", read_choice, AGENT(on_usage_mismatch), on_mismatch_names, false},
        {"mcp", read_mcp_servers, AGENT(mcp), NULL, false},
        {"skills", read_paths, AGENT(skills), NULL, false},
        {"delegation", read_choice, AGENT(delegation), delegation_names, false},
        {"interactive", read_flag, AGENT(interactive), NULL, false},
        {0},
    };
    (void)field;
    struct agent *agent = arena_new(reader->arena, struct agent);
    if (read_fields(reader, value, fields, agent) < 0)
        return -1;
    if (!agent->interactive && !agent->prompt_file && (!agent->prompt || !*agent->prompt))
        return reader_fail(reader, "prompt", "an agent needs a task; give prompt or prompt_file");
    if (json_get(value, "max_turns") && !agent->max_turns)
        return reader_fail(reader, "max_turns", "must be at least 1; leave it out for no limit");
    if (agent->resume && !agent->state)
        return reader_fail(reader, "resume", "needs the earlier run's `state` folder; add it");
    *(const struct agent **)out = agent;
    return 0;
}

static int read_required_changes(struct reader *reader, const cJSON *value,
                                 const struct field *field, void *out)
{
    (void)field;
    const bool unignored = text_equal(cJSON_GetStringValue(value), "unignored");
    if (!unignored && !cJSON_IsBool(value))
        return reader_wrong_type(reader, value, "true, false or \"unignored\"");
    *(enum required_changes *)out = unignored             ? CHANGES_UNIGNORED
                                    : cJSON_IsTrue(value) ? CHANGES_ANY
                                                          : CHANGES_OPTIONAL;
    return 0;
}

static const char *const checked_names[] = {"tree", "commit", NULL};

static int read_accept(struct reader *reader, const cJSON *value, const struct field *field,
                       void *out)
{
    static const struct field fields[] = {
        {"command", read_command, offsetof(struct accept, command), NULL, false},
        {"require_changes", read_required_changes, offsetof(struct accept, require_changes), NULL,
         false},
        {"on", read_choice, offsetof(struct accept, on), checked_names, false},
        {"pristine", read_path_list, offsetof(struct accept, pristine), NULL, false},
        {0},
    };
    (void)field;
    struct accept *accept = arena_new(reader->arena, struct accept);
    accept->pristine_given = json_get(value, "pristine");
    *(const struct accept **)out = accept;
    return read_fields(reader, value, fields, accept);
}

static const char *const observed_names[] = {"commands", "denials", NULL};
static const char *const stage_names[] = {"off", "keep", "apply", NULL};
static const char *const stdin_names[] = {"inherit", "closed", NULL};

#define CONTRACT(member) offsetof(struct contract, member)

static const struct field contract_fields[] = {
    {"$schema", read_ignored, 0, NULL, false},
    {"version", read_version, 0, NULL, true},
    {"id", read_text, CONTRACT(id), NULL, false},
    {"command", read_command, CONTRACT(command), NULL, false},
    {"agent", read_agent, CONTRACT(agent), NULL, false},
    {"executable_sha256", read_digest, CONTRACT(executable_sha256), NULL, false},
    {"workspace", read_path, CONTRACT(workspace), NULL, false},
    {"cwd", read_path, CONTRACT(cwd), NULL, false},
    {"links", read_links, CONTRACT(links), NULL, false},
    {"env", read_variables, CONTRACT(env), NULL, false},
    {"pass_env", read_variable_names, CONTRACT(pass_env), NULL, false},
    {"stdin", read_choice, CONTRACT(stdin_mode), stdin_names, false},
    {"boundary", read_boundary_or_file, 0, NULL, false},
    {"requires", read_needs, CONTRACT(needs), NULL, false},
    {"provider", read_provider, CONTRACT(provider), NULL, false},
    {"limits", read_limits, CONTRACT(limits), NULL, false},
    {"stage", read_choice, CONTRACT(stage), stage_names, false},
    {"record_changes", read_flag, CONTRACT(record_changes), NULL, false},
    {"observe", read_choice_set, CONTRACT(observe), observed_names, false},
    {"accept", read_accept, CONTRACT(accept), NULL, false},
    {0},
};

bool variable_loads_code(const char *name)
{
    return text_equal(name, "PATH") || text_equal(name, "NODE_OPTIONS") || text_starts(name, "LD_");
}

static int check_agent_variable(const struct reader *reader, const char *member, const char *name)
{
    if (variable_loads_code(name))
        return reader_fail(reader, member, "%s could change the code of the agent's CLI; remove it",
                           name);
    return 0;
}

static int check_agent(const struct reader *reader, const struct contract *contract)
{
    if (json_get(contract->json, "stdin") && contract->stdin_mode == STDIN_INHERIT)
        return reader_fail(reader, "stdin",
                           "an agent's stdin is its prompt; use \"prompt_file\": \"-\" instead");
    list_each (variable, &contract->env)
        if (check_agent_variable(reader, "env", variable->name) < 0)
            return -1;
    list_each (name, &contract->pass_env)
        if (check_agent_variable(reader, "pass_env", *name) < 0)
            return -1;
    return 0;
}

static int check_whole(const struct reader *reader, const struct contract *contract)
{
    if (!contract->agent == !contract->command.count)
        return reader_fail(reader, NULL, "needs exactly one of \"command\" and \"agent\"; %s",
                           contract->agent ? "remove one" : "add one");
    const struct accept *accept = contract->accept;
    if (!contract->stage && accept && accept->pristine_given)
        return reader_fail(reader, "accept",
                           "`pristine` is for a staged run; set `stage`, or use boundary.protect");
    if (accept && accept->on == ON_COMMIT &&
        (accept->pristine.paths.count || accept->pristine.globs.count))
        return reader_fail(reader, "accept",
                           "a check on the commit sees all of that commit; remove `on` or "
                           "`pristine`");
    if (!contract->stage && accept && accept->require_changes && !contract->record_changes)
        return reader_fail(reader, "record_changes",
                           "accept.require_changes needs the change record; remove this key, or "
                           "set that one to false");
    if (contract->agent)
        return check_agent(reader, contract);
    if (contract->provider && !contract->provider->api)
        return reader_fail(reader, "provider", "needs \"api\": anthropic, openai or gemini");
    if (!contract->provider && limits_budget_name(&contract->limits))
        return reader_fail(reader, "limits",
                           "tokens are counted by the gateway; add a provider or an agent");
    return 0;
}

static void set_defaults(struct contract *contract)
{
    const cJSON *json = contract->json;
    const struct agent *agent = contract->agent;
    limits_set_defaults(&contract->limits);
    contract->stage_given = json_get(json, "stage");
    if (!contract->stage_given && agent && !agent->interactive)
        contract->stage = STAGE_APPLY;
    if (!json_get(json, "record_changes"))
        contract->record_changes = contract->stage || agent || contract->accept;
    if (!json_get(json, "observe") && agent)
        contract->observe = OBSERVE_COMMANDS;
    if (agent && contract->accept && contract->accept->command.count &&
        !json_get(json_get(json, "accept"), "require_changes"))
        ((struct accept *)contract->accept)->require_changes = CHANGES_ANY;
}

struct contract *contract_parse(const char *bytes, size_t size, struct error *error)
{
    scoped(contract) struct contract *contract = must_realloc(NULL, sizeof *contract);
    *contract = (struct contract){0};
    struct reader reader = {&contract->arena, error, NULL};
    if (read_document(&reader, bytes, size, contract_fields, contract, &contract->json) < 0)
        return NULL;

    set_defaults(contract);
    if (check_whole(&reader, contract) < 0)
        return NULL;

    struct contract *finished = contract;
    contract = NULL;
    return finished;
}

void contract_release(struct contract **contract)
{
    if (!*contract)
        return;
    cJSON_Delete((*contract)->json);
    arena_release(&(*contract)->arena);
    free(*contract);
    *contract = NULL;
}

int document_read(const char *path, struct buffer *bytes, struct error *error)
{
    const bool from_stdin = text_equal(path, "-");
    if ((from_stdin ? fd_read_all(STDIN_FILENO, DOCUMENT_BYTES_MAX, bytes)
                    : file_read(path, DOCUMENT_BYTES_MAX, bytes)) == 0)
        return 0;
    const char *name = from_stdin ? "stdin" : path;
    if (errno == EFBIG)
        return fail(error, REASON_INVALID_CONTRACT, "%s is larger than the limit of 1 MiB", name);
    return fail_errno(error, REASON_INVALID_CONTRACT, "cannot read %s", name);
}
