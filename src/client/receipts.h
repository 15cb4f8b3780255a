/* Whose receipts to trust, and how far. */
#pragma once

#include "cli/cli.h"
#include "receipt/pem.h"

/* The key that --key names, or else the user's own. A receipt never chooses its key. */
int trusted_key_load(const struct arguments *arguments, struct public_key *key,
                     struct error *error);
/* Whether the kind that a receipt names confines a run with no one else's help. */
bool kind_isolates(const char *name);
