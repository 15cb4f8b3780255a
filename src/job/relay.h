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

struct relay {
    struct supervisor *supervisor;
    const char *name;
    struct sink target;
    double most_bytes;
    bool masked;        /* it is stored, so the sink and its observer get no variable's value */
    bool shares_source; /* it is a terminal: it may block, and is not closed */

    struct watch source;
    struct watch sink;
    bool draining;
    bool sink_blocks; /* it cannot be asked not to wait */
    mode_t sink_type;
    bool sink_closed;
    char *chunk;
    struct masking masking;
    const char *bytes; /* the chunk, or what masking made of it */
    size_t start;
    size_t end;
    uint64_t taken;
    struct hasher hasher;
    struct stream_record record; /* of what was delivered */
};

/* The first six members are set. Takes `source_fd`, which does not block unless it is shared. */
void relay_start(struct relay *relay, int source_fd);
/* Gives up on what is left, and completes `record`. Takes a zeroed relay too. */
void relay_finish(struct relay *relay);
/* Turns the loop until the relays are done, or their reader has outlasted the run's limits. */
void relays_flush(struct supervisor *supervisor, struct relay *const *relays, size_t count);

/* To a descriptor of the caller's, of this file type. `*blocks` starts false, and is its memory. */
ssize_t write_without_waiting(int fd, mode_t type, bool *blocks, const char *bytes, size_t size);
