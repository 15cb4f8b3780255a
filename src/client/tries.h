/* Starts a task's runs, waits for them, and chooses the one that counts. */
#pragma once

#include "client/follower.h"
#include "client/saved_run.h"
#include "contract/contract.h"

/* In a run's directory: the branch that `task` was given, where a follow-up goes too. */
#define BRANCH_NAME "branch"

/* What `task` has decided, from its flags and from files. */
struct task_order {
    struct arena *arena;
    struct places places;
    struct buffer bytes;       /* the contract of each run */
    struct contract *contract; /* the same, read */
    struct strings flags;      /* for `tallybox run`, each one word such as --ceiling=FILE */
    size_t tries;
    bool lands_one; /* there are several tries, and the first that passes is applied */
    bool quiet;
    const char *branch;  /* gets a commit of the run that passes; or NULL */
    const char *message; /* of that commit, or NULL */
    const char *mark;    /* the name of an empty file to make in each run's directory, or NULL */
};

struct attempt {
    int code;
    struct buffer receipt;
    struct saved_run run;
};

/* Gives the exit code of `task`, having said all that there is to say. */
int tries_run(const struct task_order *order);
