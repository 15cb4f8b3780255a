/*
 * The git commands that adopt a run's bundle: they bring its commits, refs and stashes into the
 * host's repository. A receipt prints them, and `apply` runs them. None of them overwrites a commit
 * or touches a working file.
 */
#pragma once

#include "git/bundle.h"
#include "receipt/git.h"

/* Each step is the arguments of one git command. */
struct git_steps LIST(struct strings);

/* The steps for a repository whose refs are now `host`. In a bare one, HEAD is left alone. */
struct git_steps git_adoption_steps(struct arena *arena, const struct git_work *work,
                                    const struct git_refs *host, const char *run_id, bool bare);
/*
 * Adds the saved work to the record, with the commands that suit the host's refs as they are now.
 */
void git_adoption_record(struct git_runner *runner, const struct git_saving *saving,
                         struct git_record *record);
