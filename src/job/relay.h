/* Copies one stream, a chunk at a time, and never waits for a reader that has stalled. */
#pragma once

#include "job/supervisor.h"
#include "receipt/receipt.h"

/* Where a stream goes. */
struct sink {
    int fd; /* -1 to drop it */
    void (*observe)(void *owner, const char *bytes, size_t size);
    void *owner;
};

struct tally {
    struct stream_record record;
    struct hasher hasher;
};

struct relay {
    struct supervisor *supervisor;
    const char *name;
    struct sink target;
    double most_bytes;
    bool masked;        /* the stream is stored, so variables' values are masked in it */
    bool shares_source; /* the source is a terminal, which may block and is not closed */
    struct tally tally; /* of what was delivered; it may start with an earlier relay's */

    struct watch source;
    struct watch sink;
    bool draining;
    bool sink_blocks; /* the sink does not support RWF_NOWAIT */
    mode_t sink_type;
    bool sink_closed;
    char *chunk;
    struct masking masking;
    const char *bytes; /* the chunk, or what masking made of it */
    size_t start;
    size_t end;
    uint64_t taken;
};

/* Set the members up to `tally` first. Takes `source_fd`, non-blocking unless shared. */
void relay_start(struct relay *relay, int source_fd);
/* Drops whatever is not yet delivered, and completes `tally`. The relay may be zeroed. */
void relay_finish(struct relay *relay);
/* Once the writers are gone, delivers the rest within the run's limits, and finishes the relays. */
void relays_flush(struct supervisor *supervisor, struct relay *const *relays, size_t count);

/*
 * Writes to one of the caller's descriptors, of file type `type`, without making it non-blocking.
 * `*blocks` starts false, and remembers between calls that the descriptor lacks RWF_NOWAIT.
 */
ssize_t write_without_waiting(int fd, mode_t type, bool *blocks, const char *bytes, size_t size);
