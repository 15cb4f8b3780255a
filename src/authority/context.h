/* What the caller brings to a launch, besides the contract. */
#pragma once

#include "base/places.h"

struct launch_context {
    const struct places *places;
    const char *run_id;
    const char *contract_path; /* NULL unless the contract is a file */
    bool stdin_claimed;        /* the contract came from stdin */
    const char *key_path;      /* NULL for the default key */
    const char *receipt_path;  /* absolute; planning resolves its folder, or unsets it if unsafe */
    bool collects_receipts;    /* that folder holds the receipts of other runs too */
    const char *ceiling_path;
    const char *external_owner;
    bool allow_bypass;
    bool own_test; /* tallybox wrote the contract, to try a CLI or the host */
    /* Called once the worker has started, to do what need not come before the plan. Or NULL. */
    void (*meanwhile)(void *owner);
    void *owner;
    bool dry_run; /* nothing will be launched, so not even a cache is written */
};
