/*
 * Plans git for a run. In a managed sandbox, each repository that the run can see gets a private
 * git directory, which is mounted over the host's. The run can commit there, but cannot change the
 * host's refs, hooks or settings.
 */
#pragma once

#include "git/repository.h"
#include "plan/plan.h"

struct git_plan {
    /* Those with a private directory, the workspace's first. Empty outside a managed sandbox. */
    struct LIST(struct git_repository *) repositories;
    const struct git_repository *workspace; /* the one of them that holds it, or NULL */
    const char *root; /* of the workspace's repository, private or not, if the run sees one */
    struct git_view view;
    const char *private_root;    /* holds all their private directories */
    bool kept;                   /* `private_root` is in the agent's state, and outlives the run */
    struct strings host_folders; /* the git directories on the host */
    struct strings hooks;        /* where core.hooksPath leads into a working tree */
    struct strings vacancies;    /* the absent `.git` of each submodule that is not checked out */
    struct mounts host_objects;  /* the mounts that snapshots stand in for */
    const char *settings;        /* the text to write to GIT_SETTINGS_NAME, or NULL */
};

/*
 * Adds git's mounts and variables to the plan, and protects the hooks that core.hooksPath names.
 * `state` is the agent's state directory, or NULL. Without a repository, `*planned` has empty
 * lists.
 */
int git_plan(struct plan *plan, const char *state, const struct git_plan **planned,
             struct error *error);
