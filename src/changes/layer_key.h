/* Decides when a set-up must run again: its inputs, and the digest of all that it depends on. */
#pragma once

#include "changes/layer.h"

/* Relative and sorted. The root's tracked files must be marked. */
struct strings layer_find_inputs(const struct layer *layer, const struct node *root);
/* Those of the relative `paths` that are inputs, or would be if they existed. Takes NULL. */
struct strings layer_inputs_among(struct arena *arena, const struct layer *layer,
                                  const struct strings *paths);

struct layer_input {
    const char *path;
    int root_fd; /* of the tree to read it in */
};

struct layer_inputs LIST(struct layer_input);

/* Of the command, its boundary, the toolchains, and those of the sorted inputs that exist. */
struct digest layer_digest(const struct layer *layer, const struct layer_inputs *inputs);
/* Adds the variables, which may be secret, so that only a cache's directory is named by this. */
struct digest layer_key(const struct layer *layer, const struct digest *digest);
