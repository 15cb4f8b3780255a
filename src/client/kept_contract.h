/* The contract that an earlier run kept in its directory, with its masked values put back. */
#pragma once

#include "client/saved_run.h"

struct kept_contract {
    cJSON *json;           /* with an absolute `workspace`, and no prompt or prompt_file */
    const char *workspace; /* the same path */
    const char *ceiling;   /* to pass to --ceiling; NULL if there is none */
};

/*
 * Takes `--env`, `--ceiling` and `--workspace` from the arguments, where the subcommand has them. A
 * masked value that no --env gives comes from tallybox.json or the environment, but only if the
 * receipt's digest shows that it is the value that the run had. Otherwise the error names the flag.
 */
int kept_contract_load(const struct saved_run *run, const struct arguments *arguments,
                       struct kept_contract *kept, struct error *error);
void kept_contract_release(struct kept_contract *kept);
