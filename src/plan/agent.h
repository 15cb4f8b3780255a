/* An agent's part of a plan: its lane, the bytes of its CLI, and the texts that the model gets. */
#pragma once

#include "lanes/conversation.h"
#include "plan/steps.h"

struct agent_plan {
    const struct lane *lane;
    const char *data;      /* the lane's folder in policies/ */
    const char *host_home; /* under `plan->scratch`: what tallybox writes or reads of `home` */
    const char *home;      /* the CLI's own folder, as the child sees it */

    const char *entry; /* the CLI's program, or the script that `plan->executable` runs */
    bool runs_on_node;
    char version[VERSION_SIZE]; /* if its files do not tell, empty until it is qualified */
    struct strings files;       /* all that is shown of the CLI and its interpreter */
    struct strings named_files; /* the same, by the paths that they are opened by */
    struct digest cli_digest;   /* of `files` */

    const char *prompt;
    const char *instructions;
    struct strings instruction_files;
    const char *schema;     /* checked JSON text, or NULL */
    struct strings folders; /* beyond the working folder, those that it is given to work in */
    const char *state;
};

/* Parts of plan_agent. */
int plan_agent_cli(struct plan *plan, struct error *error);
int plan_agent_texts(struct plan *plan, struct error *error);

/* NULL while it is not known. */
const char *plan_agent_version(const struct plan *plan);
/* Sets the CLI's version. It is executable_mismatch if the contract names another. */
int plan_agent_bind_version(const struct plan *plan, const char *version, struct error *error);
/* Whether the CLI's conversation is wanted after the run, and so is in `host_home`. */
bool plan_agent_reads_conversation(const struct plan *plan);
struct conversation plan_agent_conversation(const struct plan *plan, const char *session_id);
