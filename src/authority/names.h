/* A policy's lists of names, which hold at any depth of the workspace. */
#pragma once

#include "authority/authority.h"

#include <limits.h>

/*
 * A pattern is a shell's, for as many of a relative path's last components as it has itself. The
 * last one that fits decides, and "!" takes a name back. Gives where the match starts, or NULL.
 */
const char *names_match(const struct strings *patterns, const char *path);

/* Remembers which patterns can fit a name with a given first and last byte. */
struct name_sieve {
    struct arena *arena;
    const struct strings *patterns;
    struct strings **by_ends[UCHAR_MAX + 1];
};

/* Gives what names_match gives, and is faster for every file of a workspace. */
const char *name_sieve_match(struct name_sieve *sieve, const char *path);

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
