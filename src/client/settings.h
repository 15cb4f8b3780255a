/* Edits a contract's JSON while it may still lack parts, such as its prompt or its lane. */
#pragma once

#include "base/json.h"

/* Reads what --from names, and checks no field. The caller frees `*contract`, even on failure. */
int settings_read_contract(const char *path, cJSON **contract, struct error *error);

/* Removes the member at a pointer, and gives whether it was there. */
bool settings_remove(cJSON *settings, const char *pointer);
/* Takes `value`, and makes it the member at a pointer whose parent is there. NULL removes that. */
void settings_set(cJSON *settings, const char *pointer, cJSON *value);
/* Puts `over` on top, as flags go: a list or a map grows, and any other field is replaced. */
int settings_merge(struct arena *arena, cJSON *settings, const cJSON *over, struct error *error);

/* Gives what to write in place of a path. */
typedef const char *path_change(const void *context, const char *path);
/* Calls `change` on every path but the workspace's own. */
void settings_change_paths(struct arena *arena, cJSON *settings, path_change *change,
                           const void *context);

/* A relative path to `path`. Both are absolute, and `directory` has no symlink in it. */
const char *path_seen_from(struct arena *arena, const char *directory, const char *path);
/* Makes the paths that start at the directory `from` start at `to`, and mean the same files. */
void settings_move_paths(struct arena *arena, cJSON *settings, const char *from, const char *to);
/* The same for globs, and for the workspace `below` the directory that they were written for. */
void settings_move_globs(struct arena *arena, cJSON *settings, const char *below);
