/* Hands a sandbox's spec to a first process that may be older than it. */
#include "base/file.h"
#include "sandbox/init.h"

#include <stdalign.h>
#include <string.h>
#include <sys/param.h>

/* Places in the message's descriptors. */
enum {
    SENT_BYTES,
    SENT_CGROUP,
    SENT_RECORDS,
    SENT_STREAMS,
    SENT_COUNT = SENT_STREAMS + 3,
};

/* One walk serves both sides: the sender appends what a pointer leads to, and the receiver points
 * it at the copy. */
struct transfer {
    struct buffer bytes;
    char *next; /* NULL for the sender */
};

static void carry(struct transfer *transfer, const void *pointer_address, size_t size)
{
    const void *pointer;
    const size_t padded = roundup(size, alignof(max_align_t));
    memcpy(&pointer, pointer_address, sizeof pointer);
    if (pointer && transfer->next) {
        memcpy((void *)pointer_address, &transfer->next, sizeof transfer->next);
        transfer->next += padded;
    } else if (pointer) {
        memcpy(memset(buffer_reserve(&transfer->bytes, padded), 0, padded), pointer, size);
        buffer_commit(&transfer->bytes, padded);
    }
}

#define carry_value(transfer, pointer) carry(transfer, &(pointer), sizeof *(pointer))
/* With the zeroed item that follows the last. */
#define copy_items(transfer, list)                                                                \
    carry(transfer, &(list)->items, ((list)->count + 1) * sizeof *(list)->items)

static void copy_text(struct transfer *transfer, const char *const *text)
{
    if (*text)
        carry(transfer, text, strlen(transfer->next ?: *text) + 1);
}

static void copy_strings(struct transfer *transfer, const struct strings *const *strings)
{
    carry_value(transfer, *strings);
    copy_items(transfer, *strings);
    list_each (text, *strings)
        copy_text(transfer, text);
}

/* Every pointer of the spec, but for `kind`, which is a constant. */
static void carry_spec(struct transfer *transfer, const struct sandbox_spec *spec)
{
    carry_value(transfer, spec->mounts);
    copy_items(transfer, spec->mounts);
    list_each (mount, spec->mounts) {
        copy_text(transfer, &mount->path);
        copy_text(transfer, &mount->source);
    }
    carry_value(transfer, spec->staged);
    if (spec->staged) {
        copy_text(transfer, &spec->staged->workspace);
        copy_text(transfer, &spec->staged->folder);
    }
    carry_value(transfer, spec->listeners);
    if (spec->listeners)
        copy_items(transfer, spec->listeners);
    copy_text(transfer, &spec->traps.program);
    for (size_t i = 0; i < TRAP_COUNT; i++)
        copy_text(transfer, &spec->traps.arguments[i]);
    copy_text(transfer, &spec->program);
    carry_value(transfer, spec->identity);
    if (spec->identity) {
        copy_text(transfer, &spec->identity->path);
        copy_text(transfer, &spec->identity->resolved);
    }
    copy_strings(transfer, &spec->argv);
    copy_strings(transfer, &spec->env);
    copy_text(transfer, &spec->cwd);
    carry_value(transfer, spec->terminal);
}

int spec_send(int channel, const struct sandbox_spec *spec)
{
    struct transfer transfer = {0};
    carry_value(&transfer, spec);
    carry_spec(&transfer, spec);
    scoped(fd) int bytes_fd = file_from_memory(transfer.bytes.data, transfer.bytes.size);
    buffer_release(&transfer.bytes);
    struct sandbox_report message = {
        .fd_count = SENT_COUNT,
        .fds = {[SENT_BYTES] = bytes_fd,
                [SENT_CGROUP] = spec->cgroup_procs ? *spec->cgroup_procs : -1,
                [SENT_RECORDS] = spec->traps.records_fd ?: -1}};
    memcpy(message.fds + SENT_STREAMS, spec->streams, sizeof spec->streams);
    return bytes_fd < 0 ? -1 : channel_send(channel, &message);
}

int spec_receive(struct init *init, struct error *error)
{
    struct sandbox_report message;
    struct transfer transfer = {0};
    const int result = sandbox_receive(&(struct sandbox){.channel = init->channel}, &message);
    if (result == 0)
        _exit(EXIT_SUCCESS);
    if (result < 0 || fd_read_all(message.fds[SENT_BYTES], SIZE_MAX - 1, &transfer.bytes) < 0)
        return fail_system(error, "cannot tell the sandbox what to run");
    close(message.fds[SENT_BYTES]);

    struct sandbox_spec *spec = (void *)transfer.bytes.data;
    init->spec = spec;
    transfer.next = transfer.bytes.data + roundup(sizeof *spec, alignof(max_align_t));
    carry_spec(&transfer, spec);
    if (spec->cgroup_procs)
        spec->cgroup_procs = arena_copy(&init->arena, message.fds[SENT_CGROUP]);
    spec->traps.records_fd = MAX(0, message.fds[SENT_RECORDS]);
    memcpy(init->streams, message.fds + SENT_STREAMS, sizeof init->streams);
    return 0;
}
