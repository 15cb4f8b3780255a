/* A launch of tallybox's own making: a scratch repository, a contract for it, and its plan. */
#pragma once

#include "supervise/supervise.h"

struct rehearsal {
    struct arena arena;
    const char *workspace;
    cJSON *draft; /* the contract, to be filled in before rehearsal_plan */
    struct places places;
    struct contract *contract;
    struct plan *plan;
    struct receipt receipt;
    struct buffer out; /* the start of each stream */
    struct buffer err;
    bool owns_workspace;
};

/* With `context->dry_run` nothing is created, and the rehearsal can only be planned. */
int rehearsal_open(struct rehearsal *rehearsal, const struct plan_context *context,
                   enum boundary_kind kind, struct error *error);
int rehearsal_write(struct rehearsal *rehearsal, const char *name, const char *text,
                    struct error *error);
/* Adds `agent` to the draft, and gives it. */
cJSON *rehearsal_agent(struct rehearsal *rehearsal, const char *lane, const char *executable,
                       const char *model, const char *prompt);
int rehearsal_plan(struct rehearsal *rehearsal, const struct plan_context *context,
                   struct error *error);
/* Fails only for what is not the CLI's doing: a cancellation, or a host that refuses. */
int rehearsal_run(struct rehearsal *rehearsal, const struct caller *caller, const char *replay,
                  struct error *error);
void rehearsal_release(struct rehearsal *rehearsal);
