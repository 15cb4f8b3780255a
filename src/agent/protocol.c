#include "agent/protocol.h"

#include "base/text.h"

#include <ctype.h>
#include <string.h>

enum {
    NAME_LENGTH_MAX = 200
};

bool name_is_plain(const char *text, const char *punctuation)
{
    size_t length = 0;
    while (isalnum((unsigned char)text[length]) ||
           (length && text[length] && strchr(punctuation, text[length])))
        length++;
    return length && length <= NAME_LENGTH_MAX && !text[length];
}

bool session_id_valid(const char *id)
{
    return name_is_plain(id, "-_");
}

bool tool_among(const char *tool, const char *const *names)
{
    const char *namespace_end = strrchr(tool, '.');
    return text_among(namespace_end ? namespace_end + 1 : tool, names);
}

void carry_parser_setup(struct message *message, struct parser_setup *setup)
{
    const char **const texts[] = {&setup->reader,  &setup->lane,   &setup->model,  &setup->effort,
                                  &setup->version, &setup->resume, &setup->schema, &setup->rules};
    for (size_t i = 0; i < COUNT(texts); i++)
        carry_optional_text(message, texts[i]);
    carry_strings(message, &setup->delegating_tools);
    carry_flag(message, &setup->wrapped);
}

void carry_parser_request(struct message *message, enum parser_request *kind, const char **bytes,
                          size_t *size)
{
    carry_number(message, kind, PARSE_SUMMARY);
    carry_bytes(message, bytes, size);
}

void carry_parser_status(struct message *message, struct parser_status *status)
{
    carry_flag(message, &status->ended);
    carry_flag(message, &status->abandoned);
    carry_optional_text(message, &status->session_id);
    carry_up_to (activity, message, &status->activities, ACTIVITIES_MAX) {
        carry_number(message, &activity->kind, ACTIVITY_USED);
        carry_chars(message, activity->text, sizeof activity->text);
        carry_flag(message, &activity->truncated);
    }
    if (status->session_id && !session_id_valid(status->session_id))
        message->failed = true;
}

/* It has one of two reasons and no exit code, so that it cannot pass for the launcher's own. */
static void carry_finding(struct message *message, struct error *finding, enum reason usual,
                          enum reason other)
{
    carry_number(message, &finding->reason, REASON_COUNT - 1);
    carry_chars(message, finding->message, sizeof finding->message);
    if (finding->reason && finding->reason != usual && finding->reason != other)
        message->failed = true;
}

void carry_summary(struct message *message, struct summary *summary, cJSON **value)
{
    carry_finding(message, &summary->failure, REASON_AGENT_ERROR, REASON_RESULT_SCHEMA);
    carry_finding(message, &summary->delegation, REASON_DELEGATION_ATTEMPTED, REASON_NONE);
    carry_finding(message, &summary->identity, REASON_IDENTITY_MISMATCH, REASON_IDENTITY_MISSING);
    carry_finding(message, &summary->missing, REASON_RESULT_MISSING, REASON_NONE);
    carry_finding(message, &summary->misfit, REASON_RESULT_SCHEMA, REASON_NONE);
    struct tokens *usage = carry_pointer(message, &summary->usage);
    if (usage)
        carry_raw(message, usage, sizeof *usage);
    carry_flag(message, &summary->commands_truncated);
    carry_up_to (command, message, &summary->commands, COMMANDS_MAX) {
        carry_text(message, &command->command);
        carry_optional_text(message, &command->script);
        carry_flag(message, &command->has_exit_code);
        carry_int(message, &command->exit_code);
    }
    carry_optional_text(message, &summary->result);
    carry_json(message, value);
}

void carry_mcp_report(struct message *message, void *value)
{
    struct mcp_report *report = value;
    carry_number(message, &report->index, UINT32_MAX);
    carry_number(message, &report->kind, MCP_FAILED);
    carry_chars(message, report->text, sizeof report->text);
}
