/* `task --save`, which writes the user's choices to tallybox.json. */
#pragma once

#include "cli/cli.h"
#include "client/project.h"

/* Rewrites the absolute paths that another machine would not have, where a relative one does. */
void task_save_shorten_paths(const struct project *project, cJSON *chosen);
/*
 * Writes `settings`, whose paths start at the workspace, and trusts their excess. So what the file
 * held must have passed trust_check.
 */
int task_save(const struct project *project, const struct arguments *arguments,
              const cJSON *settings, struct error *error);

/* A file that may be committed gets no value from the flags that a receipt would mask. */
int refuse_saved_secrets(const struct arguments *arguments, const cJSON *settings, const char *file,
                         struct error *error);
