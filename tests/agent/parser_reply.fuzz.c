/*
 * Whatever tallybox-parse replies, it cannot give a finding of the launcher's, or break a receipt.
 */
#include "agent/parser.h"
#include "base/text.h"

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
    scoped(arena) struct arena arena = {0};
    scoped(message) struct message reply = {.arena = &arena};
    struct summary summary;
    buffer_append(&reply.bytes, data, size);
    if (!summary_read(&reply, &summary))
        return 0;

    const struct error *const findings[] = {&summary.failure, &summary.delegation,
                                            &summary.identity, &summary.missing, &summary.misfit};
    for (size_t i = 0; i < COUNT(findings); i++)
        if (reason_outcome(findings[i]->reason) > OUTCOME_FAILED || findings[i]->exit_code)
            abort();
    struct error error;
    const char *text = summary.result_json;
    scoped(json) cJSON *value = text ? json_parse(text, strlen(text), JSON_FOREIGN, &error) : NULL;
    if (summary.commands.count > COMMANDS_MAX || (text && !value))
        abort();
    return 0;
}
