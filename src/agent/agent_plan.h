/* An agent's part of a plan: its lane, the bytes of its CLI, and the texts that the model gets. */
#pragma once

#include "agent/lane.h"
#include "plan/plan.h"

/* In the scratch folder, and inside. It holds the FIFO, and NAME.json for each server. */
#define MCP_FOLDER "mcp"

/* An MCP server. To the CLI every one is the same command, with its own argument. */
struct planned_server {
    const struct mcp_server *asked;
    const char *name;
    const char *relay;
    const char *argument;
    const struct service *service; /* or NULL */
    const char *bridge;            /* the program that speaks HTTP to it */
    const char *socket;            /* as the child sees it, or NULL */
    const char *host_socket;
};

struct skill_file {
    const char *name; /* SKILL/PATH */
    const char *bytes;
    size_t size;
    mode_t mode;
};

/* The supervisor fills in the first group and `state`. run/plan_message.c says what else it gets.
 */
struct agent_plan {
    const struct lane *lane;
    const char *api;          /* one of the lane's; NULL if it has none */
    const char *key_variable; /* the caller's variable that holds the key, or NULL */
    const char *exact_model;  /* NULL if the CLI chooses, or expands an alias */

    const char *host_home; /* under `plan->scratch`: what tallybox writes or reads of `home` */
    const char *home;      /* the CLI's own folder, as the child sees it */

    const char *entry; /* the CLI's program, or the script that `plan->executable` runs */
    const char *named; /* the file by which that was found */
    bool runs_on_node;
    const char *version;        /* as its files tell it; else NULL */
    struct strings files;       /* all that is shown of the CLI and its interpreter */
    struct strings named_files; /* the same, by the paths that they are opened by */
    struct digest cli_digest;   /* of `files` */

    const char *prompt;
    const char *instructions;
    struct strings instruction_files;
    const char *schema;     /* checked JSON text, or NULL */
    struct strings folders; /* beyond the working folder, those that it is given to work in */
    const char *state;
    struct LIST(struct planned_server) servers;
    struct strings skills;
    struct LIST(struct skill_file) skill_files;
    const char *skill_index; /* follows the instructions; NULL without skills */
};
