/* What `task --continue` takes from the earlier run. */
#pragma once

#include "client/kept_contract.h"

/* In a run's directory: `task` chose its stage, so a follow-up may choose again. */
#define STAGE_CHOSEN_NAME "stage-by-default"

struct follow_up {
    struct saved_run run;
    struct kept_contract kept;
    const char *here;   /* where the relative paths in flags start */
    const char *unsent; /* the prompt of a run that ended before its agent started, or NULL */
};

/* Finds the run, and makes `kept.json` a contract that goes on from it. */
int follow_up_open(struct follow_up *follow_up, const struct arguments *arguments,
                   const struct places *places, struct error *error);
/* `given`, which may be "", and how the earlier run failed. "" if nothing is left to do. */
const char *follow_up_prompt(const struct follow_up *follow_up, const char *given);
void follow_up_release(struct follow_up *follow_up);
