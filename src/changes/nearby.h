/*
 * A bounded search for repositories in the directories that a run writes directly, for disarm.h. It
 * goes breadth first, so that its small budget is spent nearest to the top.
 */
#pragma once

#include "git/plan.h"

struct nearby_place {
    const char *path;
    ino_t inode;
    struct timespec changed;
    bool has_dot_git;
    bool is_git_folder;
};

struct nearby {
    struct arena *arena;
    const struct plan *plan;
    const struct git_plan *git;
    struct timespec start;
    struct LIST(struct nearby_place) places;
};

/* Call before the run. Fills `places` with directories, from the top of each write grant down. */
void nearby_search(struct nearby *nearby);
/* Call after the run. Updates `places`, and adds the directories that are new in them. */
void nearby_search_again(struct nearby *nearby);

/* Whether the run's writes to this path, which is free of symlinks, reach the host. */
bool nearby_is_writable(const struct nearby *nearby, const char *path);
bool nearby_is_since_start(const struct nearby *nearby, struct timespec time);
/* As opendir, even if the run has removed the directory's read permission. NULL on failure. */
DIR *nearby_open(const char *path);
