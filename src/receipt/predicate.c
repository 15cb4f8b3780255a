/* Each record as JSON. A NULL record gives NULL, which json_add writes as null. */
#include "receipt/receipt.h"

#include "base/system.h"
#include "base/text.h"

static const char *const change_names[] = {
    [CHANGE_ADDED] = "added",
    [CHANGE_MODIFIED] = "modified",
    [CHANGE_DELETED] = "deleted",
};

static void add_digest(cJSON *parent, const char *key, const struct digest *digest)
{
    json_add_text(parent, key, digest->hex[0] ? digest->hex : NULL);
}

static void add_number_if(cJSON *parent, const char *key, bool known, int number)
{
    json_add(parent, key, known ? cJSON_CreateNumber(number) : NULL);
}

static void add_time(cJSON *parent, const char *key, struct timespec time)
{
    char text[TIMESTAMP_SIZE];
    timestamp_format(text, time);
    json_add_text(parent, key, text);
}

static cJSON *exit_to_json(const struct exit_record *record)
{
    if (!record)
        return NULL;
    cJSON *json = cJSON_CreateObject();
    add_number_if(json, "code", !record->signal, record->code);
    add_number_if(json, "signal", record->signal, record->signal);
    return json;
}

static cJSON *launch_to_json(const struct launch_record *record)
{
    if (!record)
        return NULL;
    cJSON *json = cJSON_CreateObject();
    add_digest(json, "digest", &record->digest);
    json_add_strings(json, "argv", &record->argv);
    json_add_text(json, "cwd", record->cwd);
    json_add_strings(json, "env_names", &record->env_names);
    cJSON *executable = json_add_object(json, "executable");
    json_add_text(executable, "path", record->executable);
    add_digest(executable, "sha256", &record->executable_digest);
    return json;
}

static cJSON *boundary_to_json(const struct boundary_record *record)
{
    if (!record)
        return NULL;
    cJSON *json = cJSON_CreateObject();
    json_add_text(json, "kind", kind_names[record->kind]);
    json_add_count(json, "revision", record->revision);
    json_add_text(json, "owner", record->owner);
    json_add(json, "grants", grants_to_json(&record->grants));
    json_add_strings(json, "skipped", &record->skipped);
    json_add_strings(json, "prepared", &record->prepared);
    return json;
}

static cJSON *enforcement_to_json(const struct enforcement_record *record)
{
    if (!record)
        return NULL;
    cJSON *json = cJSON_CreateObject();
    json_add_strings(json, "namespaces", &record->namespaces);
    add_number_if(json, "landlock_abi", record->landlock_abi, record->landlock_abi);
    json_add_flag(json, "seccomp", record->seccomp);
    json_add_strings(json, "gaps", &record->gaps);
    return json;
}

static cJSON *stream_to_json(const struct stream_record *record)
{
    if (!record)
        return NULL;
    cJSON *json = cJSON_CreateObject();
    json_add_count(json, "bytes", record->bytes);
    add_digest(json, "sha256", &record->digest);
    json_add_flag(json, "truncated", record->truncated);
    return json;
}

static cJSON *resources_to_json(const struct resources_record *record)
{
    if (!record)
        return NULL;
    cJSON *json = cJSON_CreateObject();
    json_add_count(json, "wall_ms", record->wall_ms);
    json_add_count(json, "user_ms", record->user_ms);
    json_add_count(json, "system_ms", record->system_ms);
    json_add_count(json, "max_rss_bytes", record->max_rss_bytes);
    return json;
}

static cJSON *network_to_json(const struct network_record *record)
{
    if (!record)
        return NULL;
    cJSON *json = cJSON_CreateArray();
    list_each (destination, record) {
        cJSON *entry = json_add_object(json, NULL);
        json_add_text(entry, "destination", destination->destination);
        json_add_flag(entry, "allowed", destination->allowed);
        json_add_count(entry, "connections", destination->connections);
        json_add_count(entry, "bytes_out", destination->bytes_out);
        json_add_count(entry, "bytes_in", destination->bytes_in);
    }
    return json;
}

static cJSON *change_to_json(const struct change *change)
{
    cJSON *json = cJSON_CreateObject();
    json_add_text(json, "path", change->path);
    const size_t size = strlen(change->path);
    if (!utf8_valid(change->path, size)) {
        scoped(memory) char *hex = must_realloc(NULL, 2 * size + 1);
        hex_encode(hex, change->path, size);
        json_add_text(json, "path_hex", hex);
    }
    json_add_text(json, "kind", change_names[change->kind]);
    json_add_text(json, "sha256", change->sha256);
    return json;
}

static cJSON *changes_to_json(const struct changes_record *record)
{
    if (!record)
        return NULL;
    cJSON *json = cJSON_CreateObject();
    json_add_count(json, "count", record->count);
    json_add_flag(json, "truncated", record->truncated);
    cJSON *files = json_add_array(json, "files");
    list_each (change, &record->files)
        json_add(files, NULL, change_to_json(change));
    return json;
}

static cJSON *git_to_json(const struct git_record *record)
{
    if (!record)
        return NULL;
    cJSON *json = cJSON_CreateObject();
    json_add_text(json, "head", record->head);
    json_add_text(json, "bundle", record->bundle);
    json_add_strings(json, "adopt", &record->adopt);
    return json;
}

static cJSON *tokens_to_json(const struct tokens *tokens)
{
    if (!tokens)
        return NULL;
    cJSON *json = cJSON_CreateObject();
    json_add_count(json, "input_tokens", tokens->input);
    json_add_count(json, "cache_read_tokens", tokens->cache_read);
    json_add_count(json, "cache_write_tokens", tokens->cache_write);
    json_add_count(json, "output_tokens", tokens->output);
    json_add_count(json, "total_tokens", tokens_total(tokens));
    return json;
}

static cJSON *observed_to_json(const struct observed_usage *record)
{
    if (!record)
        return NULL;
    cJSON *json = tokens_to_json(&record->tokens);
    json_add_count(json, "requests", record->requests);
    json_add_strings(json, "models", &record->models);
    json_add_flag(json, "complete", record->complete);
    return json;
}

static cJSON *usage_to_json(const struct usage_record *record)
{
    if (!record)
        return NULL;
    cJSON *json = cJSON_CreateObject();
    json_add(json, "observed", observed_to_json(record->observed));
    json_add(json, "reported", tokens_to_json(record->reported));
    return json;
}

/* A result that the strict reader refuses stays text, so that every receipt can be read back. */
static void add_result(cJSON *parent, const struct agent_record *record)
{
    struct error ignored;
    cJSON *value = record->result && record->result_is_json
                       ? json_parse(record->result, strlen(record->result), JSON_STRICT, &ignored)
                       : NULL;
    if (value)
        json_add(parent, "result", value);
    else
        json_add_text(parent, "result", record->result);
}

static cJSON *agent_to_json(const struct agent_record *record)
{
    if (!record)
        return NULL;
    cJSON *json = cJSON_CreateObject();
    json_add_text(json, "lane", record->lane);
    json_add_text(json, "version", record->version);
    json_add_text(json, "model", record->model);
    json_add_text(json, "effort", record->effort);
    json_add_text(json, "session_id", record->session_id);
    json_add_text(json, "qualification", record->qualification);
    add_result(json, record);
    cJSON *commands = json_add_array(json, "commands");
    list_each (command, &record->commands) {
        cJSON *entry = json_add_object(commands, NULL);
        json_add_text(entry, "command", command->command);
        add_number_if(entry, "exit_code", command->has_exit_code, command->exit_code);
    }
    json_add_flag(json, "commands_truncated", record->commands_truncated);
    json_add(json, "stream", stream_to_json(record->stream));
    return json;
}

static cJSON *acceptance_to_json(const struct acceptance_record *record)
{
    if (!record)
        return NULL;
    cJSON *json = cJSON_CreateObject();
    json_add(json, "exit", exit_to_json(&record->exit));
    json_add(json, "stdout", stream_to_json(&record->out));
    json_add(json, "stderr", stream_to_json(&record->err));
    return json;
}

cJSON *receipt_to_json(const struct receipt *receipt)
{
    const struct error *verdict = &receipt->verdict;
    cJSON *json = cJSON_CreateObject();
    json_add_text(json, "run_id", receipt->run_id);
    json_add_text(json, "id", receipt->id);
    add_time(json, "started_at", receipt->started_at);
    add_time(json, "finished_at", receipt->finished_at);
    json_add_text(json, "outcome", outcome_name(reason_outcome(verdict->reason)));
    json_add_text(json, "reason", reason_name(verdict->reason));
    json_add_text(json, "message", verdict->reason ? verdict->message : NULL);
    json_add(json, "exit", exit_to_json(receipt->exit));
    json_add(json, "launch", launch_to_json(receipt->launch));
    json_add(json, "boundary", boundary_to_json(receipt->boundary));
    json_add(json, "enforcement", enforcement_to_json(receipt->enforcement));
    json_add(json, "required", delta_to_json(&receipt->required));
    json_add(json, "stdout", stream_to_json(receipt->out));
    json_add(json, "stderr", stream_to_json(receipt->err));
    json_add(json, "resources", resources_to_json(receipt->resources));
    json_add(json, "network", network_to_json(receipt->network));
    json_add(json, "changes", changes_to_json(receipt->changes));
    json_add(json, "git", git_to_json(receipt->git));
    json_add(json, "usage", usage_to_json(receipt->usage));
    json_add(json, "agent", agent_to_json(receipt->agent));
    json_add(json, "acceptance", acceptance_to_json(receipt->acceptance));
    return json;
}
