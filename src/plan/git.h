/* The repositories that a run can see, as plan_git found them. */
#pragma once

#include "plan/plan.h"
#include "workspace/git_repository.h"

#define GIT_SETTINGS_NAME "gitconfig"

struct git_plan {
    /* Each has a private directory. The workspace's comes first; none outside a managed sandbox. */
    struct LIST(struct git_repository *) repositories;
    const char *private_root;    /* holds all their private directories */
    bool kept;                   /* it lies in the agent's state, and outlives the run */
    struct strings host_folders; /* the git directories on the host */
    struct strings vacancies;    /* the absent `.git` of each submodule that is not checked out */
    const char *settings; /* without mounts: the text of GIT_SETTINGS_NAME in the scratch folder */
};

/* For plan_git. `layout` is the workspace's, or NULL. */
void plan_git_system_file(struct plan *plan, struct git_plan *git, const struct git_reader *reader,
                          const struct git_layout *layout);
