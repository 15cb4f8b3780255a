/*
 * Keeps the files that a staged run wrote and that its patch does not hold, above all those that
 * git ignores. They wait in the run's directory, from where `apply --ignored` can land them.
 */
#pragma once

#include "changes/apply.h"
#include "changes/list.h"

/*
 * In a run's directory. The second holds a session's files, or those of a run whose patch failed.
 */
#define KEPT_IGNORED_NAME "ignored"
#define KEPT_STAGE_NAME "staged"
/* The git directories that the run made or committed in, and of which no bundle is made. */
#define KEPT_REPOSITORIES_NAME "repositories"
/* The whole copy, of a run whose changed files could not be taken out of it. */
#define KEPT_COPY_NAME "unsaved"

/*
 * Moves the files whose `after_fate` is among the bits of `fates` from the copy to `folder`, which
 * is created only if there are any. Returns 1 if there are, 0 if not, and -1 with errno set.
 */
int kept_store(const struct differences *differences, unsigned fates, int copy_fd,
               const char *folder);
/* As kept_store, for the one directory at `path`, if the copy has it. */
int kept_store_folder(int copy_fd, const char *path, const char *folder);
/*
 * Notes that this run has ignored files. Only a workspace's newest few runs keep theirs, so those
 * of older runs are removed.
 */
void kept_rotate(const struct places *places, const char *workspace, const char *run_id);
/* Whether the run has ignored files that have not all been landed. */
bool kept_awaits_landing(int run_fd);

/*
 * Lands the ignored files at or below `paths`, or for a reversal takes them back. Both lists are
 * relative and sorted. Returns the number of files, or -1.
 */
ptrdiff_t kept_land(const struct application *application, struct locked_workspace *workspace,
                    const struct strings *paths, const struct strings *excluded,
                    struct error *error);
/* Fails unless kept_land would find something at each path. */
int kept_check(const struct application *application, const struct strings *paths,
               struct error *error);
