/* `show COMMIT`: what a commit's proof says, for a reviewer. */
#pragma once

#include "client/show.h"
#include "receipt/pem.h"

/* The commit that the name stands for in the current directory's repository, or NULL. */
const char *show_find_commit(struct arena *arena, const char *name);
/*
 * Takes the style, `signer` and `runs` from `summary`. Another signer's proof is shown as
 * unverified if `allows_others`. Fails for a commit that is not what its proof is for.
 */
int show_commit(const char *id, const struct public_keys *keys, bool allows_others,
                const struct summary *summary, struct buffer *out, struct error *error);
