/* What a lane is given to render a launch from, and the means to do so. */
#pragma once

#include "contract/contract.h"

struct launch {
    struct arena *arena;
    const struct agent *agent;
    const char *data;      /* the lane's folder in policies/ */
    const char *host_home; /* the CLI's own folder; the paths below are the child's */
    const char *home;
    const char *cwd;
    struct strings folders; /* others that the contract gives it to work in */
    const char *url;        /* the gateway, or NULL */
    const char *key;
    const char *key_variable; /* the caller's variable that the real key came from, or NULL */
    const char *instructions; /* may be empty */
    const cJSON *schema;      /* NULL if the answer is free text */

    const char *prompt;            /* becomes stdin; a lane may replace it */
    struct strings node_arguments; /* used where the CLI is a Node script */
    struct strings arguments;
    struct strings *env;
    struct error error; /* the first failure of any function below */
};

/* Adds arguments: launch_add(launch, "--model", model). */
#define launch_add(launch, ...) launch_add_words(launch, (const char *const[]){__VA_ARGS__, NULL})
void launch_add_words(struct launch *launch, const char *const *words);
void launch_set(struct launch *launch, const char *name, const char *value);
void launch_unset(struct launch *launch, const char *name);

/* The text of a file in the lane's data folder. */
const char *launch_data(struct launch *launch, const char *name);
/* Each writes a file in the CLI's own folder, and gives the child's path to it. */
const char *launch_write(struct launch *launch, const char *name, const char *text);
const char *launch_write_json(struct launch *launch, const char *name, const cJSON *json);
const char *launch_copy(struct launch *launch, const char *name);

const char *launch_json_text(struct launch *launch, const cJSON *json);
/* For a CLI that cannot be handed the schema: asks for it in words, after the prompt. */
void launch_ask_for_schema(struct launch *launch);
/* For a CLI that has no other place for them: puts the instructions before the prompt. */
void launch_lead_with_instructions(struct launch *launch);
/* Keeps a prompt that starts with a slash from being run as one of the CLI's commands. */
void launch_shield_slash(struct launch *launch, const char *shield);
