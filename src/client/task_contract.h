/* The plain contract that `task` stands for: settings from a file or a run, flags, and defaults. */
#pragma once

#include "cli/cli.h"
#include "client/project.h"

/* The settings of a tallybox.json that has been found, if it is trusted. NULL with an error. */
cJSON *task_settings(struct project *project, bool needed, struct error *error);
/* Puts what the flags chose on top of the settings, and takes out what that displaces. */
int task_override(const struct arguments *arguments, cJSON *settings, const cJSON *chosen,
                  struct error *error);

/*
 * These add only what the contract does not say. Of the arguments they read only the launch flags
 * `ceiling` and `external-owner`.
 */
int task_add_lane(cJSON *contract, const struct arguments *launch, const struct places *places,
                  const char *workspace, struct error *error);
void task_add_boundary(cJSON *contract, const struct arguments *launch);

/* What a bare `task` would start from in that workspace, with no lane. NULL with an error. */
cJSON *task_defaults(struct arena *arena, const struct places *places, const char *workspace,
                     const struct arguments *launch, struct error *error);
