/* The messages between the supervisor, the sandbox's first process and the command's process. */
#include "sandbox/handover.h"
#include "sandbox/init.h"
#include "sandbox/traps/records.h"

enum {
    REPORT_BYTES_MAX = 2 * sizeof(struct sandbox_report)
};

static void carry_report(struct message *message, void *value)
{
    struct sandbox_report *report = value;
    carry_number(message, &report->kind, SANDBOX_ENDED);
    carry_int(message, &report->value);
    carry_raw(message, &report->usage, sizeof report->usage);
    carry_number(message, &report->store_bytes, UINT64_MAX);
    carry_error(message, &report->error);
    carry_number(message, &report->fd_count, HANDED_MAX);
    for (size_t i = 0; i < report->fd_count; i++)
        carry_fd(message, &report->fds[i]);
}

int channel_send(int channel, struct sandbox_report *report)
{
    return packet_send(channel, 0, carry_report, report);
}

void channel_fail(int channel, const struct error *error)
{
    channel_send(channel, &(struct sandbox_report){.kind = SANDBOX_FAILED, .error = *error});
    _exit(EXIT_REFUSED);
}

int sandbox_receive(const struct sandbox *sandbox, struct sandbox_report *report)
{
    *report = (struct sandbox_report){0};
    return packet_receive(sandbox->channel, 0, REPORT_BYTES_MAX, carry_report, report);
}

/* The descriptors stay open across the exec, so only their numbers travel. */
void carry_handover(struct message *message, void *value)
{
    struct handover *handover = value;
    carry_int(message, &handover->reaper.channel);
    carry_int(message, &handover->reaper.child_signals);
    carry_int(message, &handover->reaper.socket_requests);
    carry_flag(message, &handover->reaper.may_broadcast);
    carry_int(message, &handover->reaper.command);
    carry_int(message, &handover->command_fd);
    carry_int(message, &handover->traps.records_fd);
    for (size_t i = 0; i < TRAP_COUNT; i++)
        carry_optional_text(message, &handover->traps.arguments[i]);
}

void carry_exceptions(struct message *message, void *value)
{
    struct filter_exceptions *exceptions = value;
    carry_number(message, &exceptions->count, EXCEPTIONS_MAX);
    carry_raw(message, exceptions->instructions, exceptions->count * sizeof(struct sock_filter));
}

void carry_record(struct message *message, void *value)
{
    struct record *record = value;
    carry_number(message, &record->kind, RECORD_END);
    carry_number(message, &record->process, UINT64_MAX);
    carry_number(message, &record->starter, UINT64_MAX);
    carry_int(message, &record->value);
    carry_raw(message, &record->time, sizeof record->time);
    carry_bytes(message, &record->texts, &record->size);
    message->failed = message->failed || (record->size && record->texts[record->size - 1]);
}
