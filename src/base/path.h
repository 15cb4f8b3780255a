/* Paths as text. Unless a function says otherwise they are absolute, with no `.`, `..` or `//`. */
#pragma once

#include "base/arena.h"

/* Whether `path` is `root` or lies below it, component by component. */
bool path_within(const char *path, const char *root);
bool path_below(const char *path, const char *root);
/* Like strcmp, but sorts each directory directly before everything that it contains. */
int path_compare(const char *left, const char *right);
/* The part of `path` below `root`, or "." for the root itself. */
const char *path_relative(const char *path, const char *root);
const char *path_name(const char *path);
/* The parent of `/` is `/`, and that of a bare name is `.`. */
char *path_parent(struct arena *arena, const char *path);
/* Gives BASE/PATH, or `path` alone if that is absolute. Nothing is normalised. */
char *path_join(struct arena *arena, const char *base, const char *path);

void paths_sort_unique(struct strings *paths);
bool paths_contain(const struct strings *sorted, const char *path);
/* The longest entry that is `path` or an ancestor of it, or NULL. These paths are all relative. */
const char *paths_find_around(const struct strings *sorted, const char *path);

/* Whether a path from a contract is relative to the workspace: not absolute, and not below `~`. */
bool path_needs_workspace(const char *path);
/* Makes a contract's path absolute, from `home` for `~` or else `base`, without normalising. */
char *path_from(struct arena *arena, const char *home, const char *base, const char *path);
/* The absolute entries of a search path such as PATH, in order and as written. NULL has none. */
struct strings search_path_folders(struct arena *arena, const char *search_path);
