/*
 * Reads and rewrites git's index, versions 2 to 4, as gitformat-index(5) describes it. Each launch
 * in a repository needs the list of submodules, and starting git for that would take longer than
 * the launch.
 */
#pragma once

#include "base/buffer.h"
#include "git/file.h"

#include <limits.h>

enum {
    INDEX_STAT_BYTES = 40, /* before an entry's id */
    INDEX_MODE_GITLINK = 0160000,
    MORE_FLAG_SKIP_WORKTREE = 0x4000,
};

struct git_index_entry {
    const uint8_t *fixed; /* times, inode, mode, owner, size and id */
    uint16_t flags;
    uint16_t more_flags;
    const char *name; /* lasts until the next entry is read */
    size_t name_length;
};

struct git_index_reader {
    struct git_cursor cursor; /* failed if the index is damaged */
    size_t id_size;
    uint64_t version;
    uint64_t entries_left;
    size_t name_length;
    char name[PATH_MAX];
};

/* An absent index has no entries. */
struct git_index_reader git_index_start(const struct git_bytes *index, size_t id_size);
bool git_index_next(struct git_index_reader *reader, struct git_index_entry *entry);

/* Whether nothing has been staged since git last read the index from a tree, or wrote one. */
bool git_index_has_tree(const struct git_bytes *index, size_t id_size);

/* The 32-bit fields at the start of an entry. */
enum git_index_field {
    INDEX_CHANGED_SECONDS = 0,
    INDEX_CHANGED_NANOSECONDS = 1,
    INDEX_MODIFIED_SECONDS = 2,
    INDEX_MODIFIED_NANOSECONDS = 3,
    INDEX_INODE = 5,
    INDEX_MODE = 6,
    INDEX_SIZE = 9,
};

uint32_t git_index_field(const struct git_index_entry *entry, enum git_index_field field);
/* These two change an index where it lies, so it must not be a mapped one. */
void git_index_set_field(const struct git_index_entry *entry, enum git_index_field field,
                         uint32_t value);
void git_index_update_checksum(struct git_bytes *index, size_t id_size);

/*
 * Reads the index in a git directory, and joins a split index with its shared part. `submodules`
 * gets the paths of its gitlinks. `only_copied` promises that the caller will not parse the index
 * again, so that it may be mapped: see git_map.
 */
int git_index_read(const struct git_reader *reader, const char *folder, size_t id_size,
                   bool only_copied, struct git_bytes *index, struct strings *submodules);
/* Replaces a split index by a whole one. False if either part is damaged. */
bool git_index_join(struct arena *arena, struct git_bytes *index, const struct git_bytes *shared,
                    size_t id_size);
/* Makes git leave alone the files at and below these relative paths. */
void git_index_skip(struct arena *arena, struct git_bytes *index, size_t id_size,
                    const struct strings *paths);
/* Makes a sparse checkout of just these sorted relative paths. With no paths, does nothing. */
void git_index_narrow(struct arena *arena, struct git_bytes *index, size_t id_size,
                      const struct strings *paths);
