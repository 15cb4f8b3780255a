/* A policy's lists of names, which hold at any depth of the workspace. */
#pragma once

#include "authority/authority.h"

/*
 * A pattern is a shell's, for as many of a relative path's last components as it has itself. The
 * last one that fits decides, and "!" takes a name back. Gives where the match starts, or NULL.
 */
const char *names_match(const struct strings *patterns, const char *path);

/* The part of a relative path that a pattern fits, in bytes. `end` is 0 if there is none. */
struct name_match {
    size_t start;
    size_t end;
};

/* The same for the path and for each directory that holds it. The topmost match is given. */
struct name_match names_find(const struct strings *patterns, const char *path);

/*
 * The rights of the grants that name `path`, which is absolute, or a directory of it whose own path
 * is longer than `above` bytes.
 */
enum access names_granted(const struct grants *grants, const char *path, size_t above);
