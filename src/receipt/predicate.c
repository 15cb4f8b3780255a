/* Each record as JSON. A NULL record gives NULL, which json_add writes as null. */
#include "receipt/receipt.h"

#include "base/system.h"
#include "base/text.h"

#include <string.h>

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
    json_add_array(json, "features");
    features_add_json(json, record->features);
    json_add_text(json, "limits", record->in_cgroup ? "cgroup" : "sampled");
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

static void add_traffic(cJSON *entry, const struct destination_record *traffic)
{
    json_add_count(entry, "connections", traffic->connections);
    json_add_count(entry, "bytes_out", traffic->bytes_out);
    json_add_count(entry, "bytes_in", traffic->bytes_in);
}

static cJSON *services_to_json(const struct service_records *records)
{
    if (!records)
        return NULL;
    cJSON *json = cJSON_CreateArray();
    list_each (service, records) {
        cJSON *entry = json_add_object(json, NULL);
        json_add_text(entry, "name", service->name);
        json_add_text(entry, "url", service->url);
        json_add_count(entry, "requests", service->requests);
        json_add_count(entry, "blocked", service->blocked);
        json_add_count(entry, "bytes_out", service->bytes_out);
        json_add_count(entry, "bytes_in", service->bytes_in);
    }
    return json;
}

static cJSON *published_to_json(const struct published_records *records)
{
    if (!records)
        return NULL;
    cJSON *json = cJSON_CreateArray();
    list_each (published, records) {
        cJSON *entry = json_add_object(json, NULL);
        json_add_count(entry, "port", published->ports.port);
        json_add_count(entry, "host_port", published->ports.host_port);
        add_traffic(entry, &published->traffic);
    }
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
        add_traffic(entry, destination);
    }
    return json;
}

/* What the contract added to the lane. Each is left out of a run that has none. */
static void add_agent_options(cJSON *json, const struct agent_record *record)
{
    list_each (server, &record->servers) {
        cJSON *entry = json_add_object(json_array_in(json, "mcp"), NULL);
        json_add_text(entry, "name", server->name);
        json_add_text(entry, "kind", server->kind);
        json_add_flag(entry, "started", server->started);
        cJSON *calls = json_add_array(entry, "calls");
        list_each (call, &server->calls) {
            cJSON *item = json_add_object(calls, NULL);
            json_add_text(item, "tool", call->tool);
            json_add_count(item, "count", call->count);
        }
    }
    if (record->skills.count)
        json_add_strings(json, "skills", &record->skills);
    if (record->delegation_allowed)
        json_add_text(json, "delegation", "allow");
    if (record->interactive)
        json_add_flag(json, "interactive", true);
}

static cJSON *agent_to_json(const struct agent_record *record)
{
    if (!record)
        return NULL;
    cJSON *json = cJSON_CreateObject();
    json_add_text(json, "lane", record->lane);
    if (record->lane_file) {
        cJSON *file = json_add_object(json, "lane_file");
        json_add_text(file, "path", record->lane_file);
        json_add_text(file, "sha256", record->lane_digest.hex);
    }
    json_add_text(json, "version", record->version);
    json_add_text(json, "model", record->model);
    json_add_text(json, "effort", record->effort);
    json_add_text(json, "session_id", record->session_id);
    json_add_text(json, "qualification", record->qualification);
    if (record->result_json)
        json_add(json, "result", cJSON_CreateRaw(record->result_json));
    else
        json_add_text(json, "result", record->result);
    cJSON *commands =
        json_add(json, "commands", record->commands_unknown ? NULL : cJSON_CreateArray());
    list_each (command, &record->commands) {
        cJSON *entry = json_add_object(commands, NULL);
        json_add_text(entry, "command", command->command);
        add_number_if(entry, "exit_code", command->has_exit_code, command->exit_code);
        command_check_add(entry, &command->check);
    }
    json_add_flag(json, "commands_truncated", record->commands_truncated);
    json_add(json, "unreported", unreported_to_json(record->unreported));
    json_add(json, "stream", stream_to_json(record->stream));
    add_agent_options(json, record);
    return json;
}

static cJSON *check_to_json(const struct acceptance_record *record)
{
    if (!record)
        return NULL;
    cJSON *json = cJSON_CreateObject();
    json_add(json, "exit", exit_to_json(&record->exit));
    json_add(json, "stdout", stream_to_json(&record->out));
    json_add(json, "stderr", stream_to_json(&record->err));
    json_add_text(json, "tail", record->tail);
    return json;
}

static cJSON *acceptance_to_json(const struct receipt *receipt)
{
    const struct acceptance_record *record = receipt->acceptance;
    cJSON *json = check_to_json(record);
    if (!json)
        return NULL;
    json_add_strings(json, "command", &record->command);
    json_add_text(json, "on", record->on_commit ? "commit" : "tree");
    json_add(json, "pristine", check_to_json(receipt->pristine));
    return json;
}

/* It can be large, so it is not copied. */
static cJSON *borrowed(const cJSON *object)
{
    return object ? cJSON_CreateObjectReference(object->child) : NULL;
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
    json_add(json, "commands", commands_to_json(receipt->commands));
    json_add(json, "denials", denials_to_json(receipt->denials));
    json_add(json, "services", services_to_json(receipt->services));
    json_add(json, "published", published_to_json(receipt->published));
    json_add(json, "changes", borrowed(receipt->changes));
    json_add(json, "stage", borrowed(receipt->stage));
    json_add(json, "git", borrowed(receipt->git));
    json_add(json, "usage", usage_to_json(receipt->usage));
    json_add(json, "agent", agent_to_json(receipt->agent));
    json_add(json, "acceptance", acceptance_to_json(receipt));
    return json;
}
