/*
 * Gives git the settings that no private directory can hold: an identity for repositories that the
 * run creates, and safe.directory. They are added to those of /etc/gitconfig.
 */
#pragma once

#include "git/repository.h"
#include "plan/plan.h"

#define GIT_SETTINGS_NAME "gitconfig"

/*
 * `layout` is the workspace's, or NULL. Where no mount can provide the file, returns the text that
 * git_run_open must write to GIT_SETTINGS_NAME in the scratch directory; otherwise NULL.
 */
const char *git_plan_system_settings(struct plan *plan, const struct git_reader *reader,
                                     const struct git_layout *layout);
