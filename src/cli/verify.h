/* What `verify` and `show` share. */
#pragma once

#include "cli/cli.h"
#include "receipt/keys.h"

/* The key that --key names, or else the user's own. A receipt never chooses its key. */
int trusted_key_load(const struct arguments *arguments, struct public_key *key,
                     struct error *error);
