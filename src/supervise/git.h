/* A run's private git directories, from their making to the saving of their work. */
#pragma once

#include "plan/git.h"
#include "supervise/run.h"

/* The refs that each of the plan's repositories began with. */
struct git_run LIST(struct git_refs);

int git_run_open(struct run *run, struct git_run *git, struct error *error);
/* Saves the work, fills the receipt's `git`, and judges. */
void git_run_finish(struct run *run, const struct git_run *git);
