/* The notes beside a kept copy: which version of a host's file each of its own files was made from.
 */
#pragma once

#include "base/arena.h"
#include "changes/stamp.h"

/* It is stored as it is, and read only by the same boot of the same machine. */
struct pairing {
    uint64_t copy_inode;
    int64_t copy_changed;
    uint64_t copy_mark;
    uint64_t host_inode;
    int64_t host_changed;
    uint64_t host_mark;
    uint64_t host_size;
};

struct pairings LIST(struct pairing);

void pairings_add(struct arena *arena, struct pairings *pairings, const struct stamp *host,
                  const struct stamp *copy);
/* For what pairings_read gave. */
bool pairings_contain(const struct pairings *pairings, const struct stamp *host,
                      const struct stamp *copy);

/* Neither can fail: without the notes, the next run only copies more. */
void pairings_read(struct arena *arena, const char *folder, struct pairings *pairings);
void pairings_write(const char *folder, struct pairings *pairings);
