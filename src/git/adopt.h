/*
 * The git commands that adopt a bundle. A receipt prints them, and `apply` runs them. None of them
 * overwrites a commit or touches a working file.
 */
#pragma once

#include "git/bundle.h"
#include "receipt/git.h"

/* Each is git's arguments. */
struct git_steps LIST(struct strings);

/* For a repository whose refs are now `host`. A bare one has no index, and its HEAD stays. */
struct git_steps git_adoption_steps(struct arena *arena, const struct git_work *work,
                                    const struct git_refs *host, const char *run_id, bool bare);
/* Adds the saved work to the record, with the commands for the host's repository as that is now. */
void git_adoption_record(struct git_runner *runner, const struct git_saving *saving,
                         struct git_record *record);
