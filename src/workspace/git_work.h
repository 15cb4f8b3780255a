/* What a private git directory holds that the host's repository does not. */
#pragma once

#include "workspace/git_repository.h"

/* The refs that a bundle gets besides the run's own. */
#define SAVED_REFS "refs/saved/"

struct git_work {
    const char *head;       /* NULL on a branch without commits */
    const char *branch;     /* NULL if HEAD is detached */
    struct git_refs refs;   /* new or moved */
    struct git_log stashes; /* new, the oldest first */
    struct strings unnamed; /* sorted ids that HEAD is or was at, and that no host ref has */
    bool host_has_all;      /* a ref of the host's has the id of HEAD and each ref and stash */
};

/* `origin` has the refs that the directory began with. Reads no object, and follows no link. */
int git_work_find(const struct git_reader *reader, const struct git_repository *repository,
                  const struct git_refs *origin, struct git_work *work);
bool git_work_empty(const struct git_work *work);
/* The names of the git directories that lie below `modules` in a private one. */
struct strings git_work_modules(const struct git_reader *reader, const char *private_folder);
