#include "agent/lane.h"

#include "agent/lane_steps.h"
#include "agent/lane_stream.h"
#include "agent/protocol.h"

static int read_name(struct reader *reader, const cJSON *value, const struct field *field,
                     void *out)
{
    if (read_word(reader, value, field, out) < 0)
        return -1;
    /* A home's name may start with a dot. */
    const char *name = value->valuestring + (field->detail && *value->valuestring == '.');
    return name_is_plain(name, "-_")
               ? 0
               : reader_fail(reader, NULL, "must be one name, of letters, digits, - and _");
}

static int read_choices(struct reader *reader, const cJSON *value, field_reader *read,
                        const struct field *field, void *out)
{
    return cJSON_IsArray(value) ? reader_each(reader, value, read, field, out)
                                : reader_wrong_type(reader, value, "an array of strings");
}

static int read_known_name(struct reader *reader, const cJSON *value, const struct field *field,
                           void *out)
{
    unsigned index;
    if (read_choice(reader, value, field, &index) < 0)
        return -1;
    list_add(reader->arena, (struct strings *)out, ((const char *const *)field->detail)[index]);
    return 0;
}

static int read_known_names(struct reader *reader, const cJSON *value, const struct field *field,
                            void *out)
{
    return read_choices(reader, value, read_known_name, field, out);
}

static int read_lane_feature(struct reader *reader, const cJSON *value, const struct field *field,
                             void *out)
{
    unsigned index;
    if (read_choice(reader, value, field, &index) < 0)
        return -1;
    ((bool *)out)[index] = true;
    return 0;
}

static int read_lane_features(struct reader *reader, const cJSON *value, const struct field *field,
                              void *out)
{
    return read_choices(reader, value, read_lane_feature, field, out);
}

static int read_copied_name(struct reader *reader, const cJSON *value, const struct field *field,
                            void *out)
{
    struct named_text file = {0};
    if (read_inner_path(reader, value, field, &file.name) < 0)
        return -1;
    list_add(reader->arena, (struct named_texts *)out, file);
    return 0;
}

static int read_copied(struct reader *reader, const cJSON *value, const struct field *field,
                       void *out)
{
    return read_choices(reader, value, read_copied_name, field, out);
}

static int read_name_group(struct reader *reader, const cJSON *value, const struct field *field,
                           void *out)
{
    struct strings names = {0};
    if (cJSON_IsArray(value)) {
        if (read_inner_paths(reader, value, field, &names) < 0)
            return -1;
    } else {
        list_add(reader->arena, &names, NULL);
        if (read_inner_path(reader, value, field, names.items) < 0)
            return -1;
    }
    list_add(reader->arena, (struct name_groups *)out, names);
    return 0;
}

static int read_name_groups(struct reader *reader, const cJSON *value, const struct field *field,
                            void *out)
{
    return read_choices(reader, value, read_name_group, field, out);
}

static int read_json(struct reader *reader, const cJSON *value, const struct field *field,
                     void *out)
{
    (void)field;
    *(const char **)out = json_text(reader->arena, value);
    return 0;
}

static int read_repository_file(struct reader *reader, const cJSON *value,
                                const struct field *field, void *out)
{
    (void)field;
    if (check_inner_path(reader, value->string) < 0)
        return -1;
    const struct named_text file = {arena_text(reader->arena, value->string),
                                    cJSON_IsString(value)
                                        ? arena_text(reader->arena, value->valuestring)
                                        : json_text(reader->arena, value)};
    list_add(reader->arena, (struct named_texts *)out, file);
    return 0;
}

static int read_repository(struct reader *reader, const cJSON *value, const struct field *field,
                           void *out)
{
    return read_members(reader, value, read_repository_file, field, out);
}

static const struct field call_fields[] = {
    {"tool", read_word, offsetof(struct scripted_call, tool), NULL, true},
    {"input", read_json, offsetof(struct scripted_call, input), NULL, true},
    {0},
};

#define TRIAL(member) offsetof(struct lane_trial, member)
static const struct field trial_fields[] = {
    {"model", read_word, TRIAL(model), NULL, false},
    {"effort", read_word, TRIAL(effort), NULL, false},
    {"edit", read_object, TRIAL(edit), call_fields, false},
    {"delegate", read_object, TRIAL(delegate), call_fields, false},
    {"forbidden", read_words, TRIAL(forbidden), NULL, false},
    {"repository", read_repository, TRIAL(repository), NULL, false},
    /* A stored copy of a shipped lane may have it. */
    {"earlier_digest", read_ignored, 0, NULL, false},
    {0},
};

static const char *const parents_names[] = {"none", "repository", "all", NULL};

#define SEARCH(member) offsetof(struct instruction_search, member)
static const struct field search_fields[] = {
    {"parents", read_choice, SEARCH(parents), parents_names, false},
    {"subdirectories", read_words, SEARCH(subdirectories), NULL, false},
    {"import_depth", read_count, SEARCH(import_depth), NULL, false},
    {"strips_comments", read_flag, SEARCH(strips_comments), NULL, false},
    {0},
};

static const char *const lane_api_names[] = {"anthropic", "openai", API_OPENAI_CHAT_NAME, "gemini",
                                             NULL};
static const char *const feature_names[] = {"max_turns", "mcp", "interactive", NULL};
static const char *const subagent_names[] = {"never", "on-request", "always", NULL};
static const char *const layout_names[] = {"plain", "claude-code", "codex", "cursor", NULL};

#define LANE(member) offsetof(struct lane, member)
static const struct field lane_fields[] = {
    {"$schema", read_ignored, 0, NULL, false},
    {"version", read_version, 0, NULL, true},
    {"name", read_name, LANE(name), NULL, true},
    {"comment", read_ignored, 0, NULL, false},
    {"program", read_path, LANE(program), NULL, true},
    {"installation", read_word, LANE(installation), NULL, false},
    {"package", read_word, LANE(package), NULL, false},
    {"native", read_inner_paths, LANE(native), NULL, false},
    {"layout", read_choice, LANE(layout), layout_names, false},
    {"apis", read_known_names, LANE(apis), lane_api_names, false},
    {"key_variables", read_variable_names, LANE(key_variables), NULL, false},
    {"hosts", read_words, LANE(hosts), NULL, false},
    {"efforts", read_words, LANE(efforts), NULL, false},
    {"platforms", read_known_names, LANE(platforms), platform_names, false},
    {"model_aliases", read_words, LANE(model_aliases), NULL, false},
    {"variables", read_words, LANE(variables), NULL, false},
    {"instructions", read_name_groups, LANE(instructions), NULL, false},
    {"instruction_search", read_object, LANE(instruction_search), search_fields, false},
    {"features", read_lane_features, LANE(features), feature_names, false},
    {"subagents", read_choice, LANE(subagents), subagent_names, false},
    {"delegating_tools", read_words, LANE(delegating_tools), NULL, false},
    {"prompt_bytes_max", read_count, LANE(prompt_bytes_max), NULL, false},
    {"home", read_name, LANE(home), ".", false},
    {"copy", read_copied, LANE(copied), NULL, false},
    {"rewrites", read_words, LANE(rewritten), NULL, false},
    {"conversations", read_name, LANE(conversations), NULL, false},
    {"session_id_in_names", read_count, LANE(session_id_in_names), NULL, false},
    {"repository_settings", read_inner_paths, LANE(repository_settings), NULL, false},
    {"launch", read_lane_steps, 0, NULL, true},
    {"stream", read_lane_stream, LANE(stream), NULL, true},
    {"fatal_diagnostic", read_word, LANE(fatal_diagnostic), NULL, false},
    {"reports_only_totals", read_flag, LANE(reports_only_totals), NULL, false},
    {"qualification", read_object, LANE(trial), trial_fields, true},
    {0},
};

static int check_whole(const struct reader *reader, const struct lane *lane)
{
    if (!lane_is_metered(lane) && !lane->key_variables.count)
        return reader_fail(reader, "apis",
                           "name the API that the CLI speaks, or else give key_variables, for a "
                           "CLI that holds its own key");
    if (!lane_is_metered(lane) && lane_is_scripted(lane))
        return reader_fail(reader, "qualification",
                           "only a lane with `apis` can be scripted; remove `edit`");
    if (lane_is_scripted(lane) && !lane->trial.model)
        return reader_fail(reader, "qualification", "scripted replies name a model; add `model`");
    if (lane->native.count && !lane->package)
        return reader_fail(reader, "native", "is found from the CLI's npm package; add `package`");
    if (lane->conversations && !lane->stream.names_session)
        return reader_fail(reader, "conversations",
                           "are found by the session's id; add a stream rule with `session`");
    if (lane->logs_are_read && !lane->conversations)
        return reader_fail(reader, "stream",
                           "this reader needs the CLI's logs; add `conversations`");
    return 0;
}

int lane_parse(struct arena *arena, const struct buffer *bytes, struct lane *lane,
               struct error *error)
{
    struct reader reader = {arena, error, NULL};
    *lane = (struct lane){.home = "home", .installation = "install it"};
    if (read_document(&reader, buffer_text(bytes), bytes->size, lane_fields, lane, NULL) < 0)
        return -1;
    lane->logs_are_read = text_equal(lane->stream.reader, "codex");
    return check_whole(&reader, lane);
}
