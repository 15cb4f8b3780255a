/* Reads the current refs of a host's repository, from files or from reftables. */
#pragma once

#include "git/script.h"

/* Replaces the repository's `refs`. For reftables it starts git, and replaces `stashes` too. */
int git_host_refs_read(struct git_runner *runner, struct git_repository *repository,
                       struct error *error);
