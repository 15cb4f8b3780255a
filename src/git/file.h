/*
 * Reading a repository's files without git. An earlier run may have written any of them, so none
 * may lead tallybox to show a file that the boundary does not.
 */
#pragma once

#include "base/arena.h"
#include "base/error.h"

#include <stdint.h>
#include <sys/stat.h>

/* The bytes in an object's id. */
enum {
    GIT_SHA1_SIZE = 20,
    GIT_SHA256_SIZE = 32,
};

/* What a run can do with a host path, in rising order. */
enum sight {
    SIGHT_DENIED,
    SIGHT_NONE,
    SIGHT_READ,
    SIGHT_WRITE,
};

struct git_path {
    const char *path; /* free of links; an absent tail is kept */
    bool exists;
    bool planted; /* it leads through a link that a run could have made */
    struct stat status;
};

/* The boundary, as far as git's files are concerned. */
struct git_view {
    const char *home;
    void *owner;
    enum sight (*sight)(void *owner, const char *path);
    /* Takes an absolute path. One that cannot be resolved does not exist. */
    struct git_path (*resolve)(void *owner, const char *path);
};

/* A NUL follows the data, which is NULL if there is no such file. */
struct git_bytes {
    char *data;
    size_t size;
    struct timespec modified;
};

/* Where a reader puts what it reads, and which links it follows: without a view, none. */
struct git_reader {
    struct arena *arena;
    const struct git_view *view;
    struct error *error;
};

enum sight git_sight(const struct git_view *view, const char *path);
/* Resolves `path`, which is absolute or relative to `base`, through the reader's view. */
struct git_path git_resolve(const struct git_reader *reader, const char *base, const char *path);

/* Follows links only to what the boundary shows or `folder` holds. -1 with errno set. */
int git_open(const struct git_reader *reader, const char *folder, const char *name, int flags);
/* Reports why git_open failed. */
int git_fail_open(const struct git_reader *reader, const char *folder, const char *name);
int git_fail_damaged(const struct git_reader *reader, const char *folder, const char *name);

/* Absence is no error. */
int git_read(const struct git_reader *reader, const char *folder, const char *name,
             struct git_bytes *bytes);
/*
 * The same without a copy, and without the NUL. Whoever writes the file in place changes the bytes,
 * or by cutting it ends this process: so pass them once, and afterwards only to the kernel.
 */
int git_map(const struct git_reader *reader, const char *folder, const char *name,
            struct git_bytes *bytes);
/* For files that git works without: one that cannot be read is absent. */
struct git_bytes git_read_optional(const struct git_reader *reader, const char *folder,
                                   const char *name);
/* A short file's text without the line end, or NULL. */
const char *git_read_line(const struct git_reader *reader, const char *folder, const char *name);
/* The names in a folder, or none if it cannot be listed. */
struct strings git_list(const struct git_reader *reader, const char *folder, const char *name);
/* The text after its UTF-8 byte-order mark, if it has one. NULL gives "". */
const char *git_skip_bom(const char *text);
/* Cuts the next line out of the text at `*cursor`; NULL at its end. */
char *git_next_line(char **cursor);

/* Reads binary formats. Once it runs out, `failed` is set and every read gives nothing. */
struct git_cursor {
    const uint8_t *at;
    size_t left;
    bool failed;
};

static inline const uint8_t *cursor_take(struct git_cursor *cursor, uint64_t size)
{
    if (cursor->failed || size > cursor->left) {
        *cursor = (struct git_cursor){.at = cursor->at, .failed = true};
        return NULL;
    }
    const uint8_t *taken = cursor->at;
    cursor->at += size;
    cursor->left -= size;
    return taken;
}

/* Big-endian, of up to 8 bytes. */
static inline uint64_t cursor_number(struct git_cursor *cursor, size_t size)
{
    const uint8_t *bytes = cursor_take(cursor, size);
    uint64_t number = 0;
    for (size_t i = 0; bytes && i < size; i++)
        number = number << 8 | bytes[i];
    return number;
}

/* The encoding of pack offsets, which the index and reftables use too. */
uint64_t cursor_varint(struct git_cursor *cursor);
