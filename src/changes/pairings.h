/*
 * The notes beside a kept copy of a workspace. Each pairs a file of the copy with the version of
 * the host's file that it was made from.
 */
#pragma once

#include "base/arena.h"
#include "changes/stamp.h"

/* Stored as raw bytes, which only the same boot of the same machine reads. */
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
/* `pairings` must be sorted, as pairings_read gives them. */
bool pairings_contain(const struct pairings *pairings, const struct stamp *host,
                      const struct stamp *copy);

/* Failures are ignored: without the notes, the next run only copies more. */
void pairings_read(struct arena *arena, const char *folder, struct pairings *pairings);
void pairings_write(const char *folder, struct pairings *pairings);
