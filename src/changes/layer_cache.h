/*
 * The cached layers. Each has an entry, a directory that is also its lock: the run that builds the
 * layer holds it alone, and those that use it share it. A layer appears in its entry whole.
 */
#pragma once

#include "plan/plan.h"
#include "worker/uplink.h"

const char *layer_cache_path(struct arena *arena, const struct plan *plan,
                             const struct digest *key);
/* The layer's own directory in its entry. */
const char *layer_cache_files(struct arena *arena, const char *entry);

/* A shared lock if the entry has its layer now, or else -1. */
int layer_cache_try(const char *entry);
bool layer_cache_is_busy(const char *entry);
/*
 * Waits for any run that is building the layer. Gives a lock, or -1 with an error. Unless
 * `*is_built`, the caller must build it, and then call one of the next two.
 */
int layer_cache_await(const struct uplink *uplink, const char *entry, bool *is_built,
                      struct error *error);
/* Moves `folder` into the entry, and makes the lock a shared one. -1 with errno set. */
int layer_cache_fill(const char *entry, int lock_fd, const char *folder);
void layer_cache_abandon(const char *entry, int *lock_fd);

/* Removes the layers that no run is using, nor has for `seconds`. Gives their number. */
size_t layer_cache_prune(const struct places *places, double seconds);
