/* Shows a layer to a job, where a copy cannot: as its home, and in a checkout of a commit. */
#pragma once

#include "changes/layer.h"

/* Of a set-up's writes, only those in the view and in the home of the layer in `folder` last. */
struct mounts layer_mounts_for_setup(const struct layer *layer, const char *folder);
/* Removes from that home what the set-up's sandbox made there to mount on. */
void layer_clear_mount_points(const struct layer *layer, const char *folder);

/* A copy of `mounts` in which the home starts as the layer's, and its writes are discarded. */
struct mounts layer_mounts_for_job(const struct layer *layer, const struct mounts *mounts);
/* Adds the layer's files to a `checkout`, which is a view that was not built from the host's. */
int layer_mount_files(const struct layer *layer, const struct staged_view *checkout,
                      struct mounts *mounts, struct error *error);
