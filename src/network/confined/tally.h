/* Counts of traffic, which go to the supervisor in batches. Any thread may call these. */
#pragma once

#include "network/protocol.h"

/* What one connection or request is counted under. */
struct tally_entry {
    enum traffic_list list;
    const char *name;
    const char *needed; /* what would allow a blocked one, or ""; NULL for an allowed one */
    bool rejects;       /* a block that bears on the run's outcome */
};

/* Counts one connection or request. The tally lasts as long as the process. */
struct tally *tally_count(struct tally_entry entry);
void tally_add_bytes(struct tally *tally, uint64_t bytes_out, uint64_t bytes_in);
/* Reports the counts that have changed. */
void tallies_flush(void);
