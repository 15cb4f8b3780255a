/* A project's tallybox.json: a contract without a prompt, from which `task` starts. */
#pragma once

#include "base/json.h"
#include "base/places.h"

#include <sys/stat.h>

#define PROJECT_NAME "tallybox.json"

struct project {
    struct arena *arena;
    const struct places *places;
    const char *workspace; /* like the next three, absolute and free of symlinks */
    const char *top;       /* the root of the workspace's repository, or else the workspace */
    const char *path;      /* where the file is, or would be saved; NULL for --from /dev/null */
    const char *base;      /* where its relative paths start */
    bool named;            /* by the user, rather than found */
    struct buffer bytes;
    struct stat status;
    cJSON *json; /* NULL while it is unread or absent */
};

/*
 * Fills in the paths, once `arena` and `places` are set. A NULL `workspace` is the current
 * directory. With a NULL `named`, the file is the workspace's, or else its repository's.
 */
int project_find(struct project *project, const char *workspace, const char *named,
                 struct error *error);
/* Reads and checks the file, which may be absent unless `needed`. It says nothing about trust. */
int project_read(struct project *project, bool needed, struct error *error);
/* Checks settings as the file must have them. An error begins with a JSON pointer. */
int project_check(const struct project *project, const cJSON *settings, struct error *error);
/* Puts the file's name and a line before an error that begins with a JSON pointer. Gives -1. */
int project_blame(const struct project *project, struct error *error);
/* The file's path for a message: relative to the current directory, if that is near. */
const char *project_shown(const struct project *project);
/* A copy of the file's settings in which paths and globs start at the workspace. */
cJSON *project_settings(const struct project *project);
void project_release(struct project *project);
