/*
 * Runs a series of the caller's own git commands. After the first failure, each further one fails
 * too.
 */
#pragma once

#include "git/file.h"
#include "git/runner.h"

struct host_git {
    struct arena *arena; /* for the output */
    const char *directory;
    const char *index_file;    /* in place of the repository's, or NULL */
    const char *git_directory; /* if not NULL, `directory` is its working tree */
    bool failed;
    struct error *error;
};

struct git_call host_git_call(const struct host_git *git, const char *const *words);
/* Returns git's output, which is empty after a failure. `in` may be NULL. */
struct git_bytes host_git_run(struct host_git *git, const char *const *words,
                              const struct buffer *in);
/* The first line of the output. */
const char *host_git_ask(struct host_git *git, const char *const *words);
/* The same, for a command that exits with 1 to say no. That is no failure, and gives NULL. */
const char *host_git_try(struct host_git *git, const char *const *words);
/* The items that git prints, for a command that ends each with a NUL. */
struct strings host_git_list(struct host_git *git, const char *const *words);
/* The id of the commit that the name stands for, or NULL. */
const char *host_git_find_commit(struct host_git *git, const char *name);
