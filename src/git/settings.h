/* What git is told inside: the caller's identity and the settings that shape a working tree. */
#pragma once

#include "git/layout.h"

#define GIT_SYSTEM_FILE "/etc/gitconfig"

struct git_settings {
    struct git_config kept;    /* holds no credential */
    struct git_bytes excludes; /* the caller's own lists, which lie outside the repository */
    struct git_bytes attributes;
    struct strings included;       /* files that the repository's configuration includes */
    struct strings locked_filters; /* those that need a key; `kept` has stand-ins for them */
    const char *hooks_path;        /* core.hooksPath as it is written, or NULL */
    bool bare;
};

/*
 * Reads the caller's files and variables, then those of `layout`. While reftables
 * are unread, `branch` is NULL and may be any.
 */
void git_settings_read(const struct git_reader *reader, const struct git_layout *layout,
                       const char *branch, struct git_settings *settings);

struct git_ignore_settings {
    const char *excludes_path; /* or NULL */
    bool ignore_case;
};

/* As the host's git has them, the system's settings included. `layout` may be NULL. */
struct git_ignore_settings git_settings_for_ignoring(const struct git_reader *reader,
                                                     const struct git_layout *layout,
                                                     const char *branch);
/*
 * What a new repository in the workspace would have, with the identity that holds in `layout`
 * unless that is NULL. Empty if there is no email.
 */
struct git_config git_settings_of_caller(const struct git_reader *reader, const char *workspace,
                                         const struct git_layout *layout);
