/* The plain contract in which a landing is checked: the run's surroundings, without its agent. */
#pragma once

#include "client/apply.h"
#include "contract/contract.h"

struct check_launch {
    struct strings words; /* after "tallybox" */
    struct buffer bytes;
    struct contract *contract;
    bool starts_elsewhere; /* the command does not start in the workspace's root */
};

/*
 * Its command is a shell that reads a script from stdin. No receipt grants anything: a run that has
 * kept no contract on this machine gets what `task` would start from.
 */
int check_launch_make(const struct saved_run *run, const struct apply_request *request,
                      struct check_launch *launch, struct error *error);
void check_launch_release(struct check_launch *launch);
