/* The repositories that a run can see, as planning found them. */
#pragma once

#include "git/repository.h"
#include "plan/plan.h"

struct git_plan {
    /* Each has a private directory. The workspace's comes first; none outside a managed sandbox. */
    struct LIST(struct git_repository *) repositories;
    const struct git_repository *workspace; /* the one of them that holds it, or NULL */
    const char *root; /* of the workspace's repository, private or not, if the run sees one */
    struct git_view view;
    const char *private_root;    /* holds all their private directories */
    bool kept;                   /* it lies in the agent's state, and outlives the run */
    struct strings host_folders; /* the git directories on the host */
    struct strings hooks;        /* where core.hooksPath leads into a working tree */
    struct strings vacancies;    /* the absent `.git` of each submodule that is not checked out */
    struct mounts host_objects;  /* the mounts that snapshots stand in for */
    const char *settings; /* without mounts: the text of GIT_SETTINGS_NAME in the scratch folder */
};

/* Adds git's mounts and variables. `state` is the agent's, or NULL. `*planned` may stay NULL. */
int git_plan(struct plan *plan, const char *state, const struct git_plan **planned,
             struct error *error);
