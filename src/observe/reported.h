/* Compares the commands that an agent reported with those that the kernel started for it. */
#pragma once

#include "job/masks.h"
#include "receipt/receipt.h"

/* A command that an agent's CLI started, and that may be one that the agent reports. */
struct candidate_command {
    const char *text; /* without the CLI's wrapper */
    bool quoted;      /* `text` is quoted as one shell word, being the argument of eval */
    bool expected;    /* the CLI should have reported it */
    bool claimed;
    const struct observed_command *command;
};

struct candidates {
    struct LIST(struct candidate_command) list;
    size_t bytes;
    bool incomplete; /* commands may have run that are not in the list */
};

/* The text after -c, or NULL if the command is no shell that was given one. */
const char *shell_script(const char *executable, const struct strings *argv);
/* `script` may be NULL. Gives NULL if it is not kept. The caller fills in `command`. */
struct candidate_command *candidates_add(struct arena *arena, struct candidates *candidates,
                                         const char *script, const struct strings *argv);

/* Fills in each command's `check`, and `unreported`. A candidate confirms at most one command. */
void reported_check(struct arena *arena, struct candidates *candidates, const struct masks *masks,
                    struct agent_record *agent);
