/*
 * Gathers the git settings that a run gets: the caller's identity, and those that shape a working
 * tree. It follows git's own order of files, includes and variables.
 */
#pragma once

#include "git/layout.h"

#define GIT_SYSTEM_FILE "/etc/gitconfig"

struct git_settings {
    struct git_config kept;    /* holds no credential */
    struct git_bytes excludes; /* the contents of the caller's core.excludesFile */
    struct git_bytes attributes;
    struct strings included;       /* files that the repository's configuration includes */
    struct strings locked_filters; /* filters that need a key; `kept` has stand-ins for them */
    const char *hooks_path;        /* core.hooksPath as it is written, or NULL */
    bool bare;
};

/*
 * Reads the caller's files and variables, and the files of `layout`. `branch` is for `includeIf
 * "onbranch:"`. For reftables that are still unread it is NULL, which matches every such condition.
 */
void git_settings_read(const struct git_reader *reader, const struct git_layout *layout,
                       const char *branch, struct git_settings *settings);

struct git_host_settings {
    struct git_config kept;
    const char *excludes_path; /* each of these two may be NULL */
    const char *attributes_path;
};

/* The settings as the host's git has them, the system's included. `layout` may be NULL. */
struct git_host_settings git_settings_of_host(const struct git_reader *reader,
                                              const struct git_layout *layout, const char *branch);
/*
 * The settings that a new repository in the workspace would have, with the identity that applies in
 * `layout` unless that is NULL. Empty if there is no email address.
 */
struct git_config git_settings_of_caller(const struct git_reader *reader, const char *workspace,
                                         const struct git_layout *layout);
