/* A run's files that do not land, and wait in its directory: above all, those that git ignores. */
#pragma once

#include "changes/apply.h"
#include "changes/list.h"

/* In a run's directory. The second holds a session's files, or those of a run with no patch. */
#define KEPT_IGNORED_NAME "ignored"
#define KEPT_STAGE_NAME "staged"
/* The git directories that the run made or committed in, and of which no bundle is made. */
#define KEPT_REPOSITORIES_NAME "repositories"
/* The whole copy, of a run whose changed files could not be taken out of it. */
#define KEPT_COPY_NAME "unsaved"

/*
 * Moves from the copy to `folder` what the run left with one of these fates, which are bits. It
 * makes the directory only if there is any. Gives 1 if so, 0 if not, and -1 with errno set.
 */
int kept_store(const struct differences *differences, unsigned fates, int copy_fd,
               const char *folder);
/* The same for one directory, if the copy has one at that path. */
int kept_store_folder(int copy_fd, const char *path, const char *folder);
/* Notes that a run has ignored files, and removes those of all but the workspace's newest such
 * runs. */
void kept_rotate(const struct places *places, const char *workspace, const char *run_id);
/* Whether the run has ignored files that have not all been landed. */
bool kept_awaits_landing(int run_fd);

/* Lands the ignored files at or below these relative paths, or takes them back. Gives their number.
 */
ptrdiff_t kept_land(const struct application *application, struct locked_workspace *workspace,
                    const struct strings *paths, const struct strings *excluded,
                    struct error *error);
/* Whether kept_land would find something at each path. */
int kept_check(const struct application *application, const struct strings *paths,
               struct error *error);
