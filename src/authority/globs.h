/* Patterns with gitignore's meaning, matched against the workspace as it is at launch. */
#pragma once

#include "authority/resolve.h"

/*
 * Appends the absolute paths that the list selects: the last pattern that fits a path decides, and
 * a folder stands for all that it holds. No link is followed, and `.git` is passed over.
 */
int globs_match(struct resolver *resolver, const struct strings *patterns, struct strings *matches,
                struct error *error);
/* Whether the list would select a file at that relative path, which need not exist. */
bool globs_select(const struct strings *patterns, const char *path);
/* Whether a pattern spells out a way through a directory at that path, or selects the directory. */
bool globs_lead_through(const struct strings *patterns, const char *path);
/* For a literal path that is absent: something that it would match as a pattern, or NULL. */
const char *globs_mistaken(struct resolver *resolver, const char *written,
                           const struct resolved *absent);
