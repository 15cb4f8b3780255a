/*
 * Prepares a private git directory that an agent's state keeps between runs. An earlier run may
 * have left anything in it, so only a confined git reads it: see confined/resume.sh.
 */
#pragma once

#include "git/script.h"

/* Keeps the directory's refs, unless the host's HEAD has moved and the host has all of its work. */
int git_resume(struct git_runner *runner, const struct git_repository *repository,
               struct error *error);
