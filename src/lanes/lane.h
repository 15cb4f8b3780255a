/* What tallybox knows about one agent CLI: where its files are, how to start it, how to read it. */
#pragma once

#include "lanes/install.h"
#include "lanes/launch.h"
#include "lanes/transcript.h"

/* A list of texts for a table, ended by NULL. */
#define WORDS(...) ((const char *const[]){__VA_ARGS__, NULL})

struct lane {
    const char *name;
    const char *program;      /* looked for on PATH */
    const char *installation; /* how to get it */

    /* What a contract may ask. A NULL list is empty. */
    enum provider_api api;            /* API_UNSET: the gateway cannot read its traffic */
    const char *const *key_variables; /* the first that the caller has set holds the key */
    const char *const *hosts;         /* the backend of a lane without an `api` */
    const char *const *efforts;
    const char *const *variables; /* starts of the names that steer the CLI */
    const char *const *instructions;
    bool limits_turns;

    /* The CLI's own folder, which every run gets new. */
    const char *home;
    const char *const *configuration; /* in `home`, read-only; a folder's name ends in a slash */
    bool rewrites_settings;    /* so `home` shows every file that `render` wrote, not just those */
    const char *conversations; /* in `home` */
    int session_id_in_names;   /* how much of a session's id its files' paths hold; 0 for all */
    const char *const *repository_settings; /* folders that it obeys unless they are covered */

    const char *const *delegating_tools;
    const char *fatal_diagnostic; /* on stderr, the only sign that its tools are dead */
    bool reports_only_totals;     /* its usage cannot be split into input and output exactly */

    /* `cli->entry` is the file that the user named. Finds what really runs, and all its parts. */
    int (*locate)(struct arena *arena, struct cli *cli, struct error *error);
    /* Adds arguments and variables, and writes the configuration. */
    void (*render)(struct launch *launch);
    void (*read_event)(struct transcript *transcript, const cJSON *event);
    /* Optional: a line of the CLI's saved conversation, before a resumed run and after any run. */
    void (*read_earlier)(struct transcript *transcript, const cJSON *entry);
    void (*read_saved)(struct transcript *transcript, const cJSON *entry);
};

/* Both end with NULL. */
extern const struct lane *const lanes[];
extern const char *const unsupported_lanes[];

/* An error is lane_unsupported. */
const struct lane *lane_find(const char *name, struct error *error);
/* Refuses, as invalid_contract, what the contract asks and the lane cannot enforce. */
int lane_check(const struct lane *lane, const struct contract *contract, struct error *error);
const char *lane_key_variable(const struct lane *lane);
bool lane_tool_delegates(const struct lane *lane, const char *tool);
/* Whether it is safe as a file name and as an argument. */
bool session_id_valid(const char *id);
