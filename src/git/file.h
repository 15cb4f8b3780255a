/*
 * Reads a repository's files without starting git. An earlier run may have written any of them, so
 * no symlink among them may lead tallybox to show a run a file that its boundary hides.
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
    const char *path; /* free of symlinks; components that do not exist are kept as written */
    bool exists;
    bool planted; /* the path leads through a symlink that a run could have made */
    struct stat status;
};

/* What the readers of git's files need to know about a boundary. */
struct git_view {
    const char *home;
    void *owner;
    enum sight (*sight)(void *owner, const char *path);
    /* Takes an absolute path. A path that cannot be resolved is reported as absent. */
    struct git_path (*resolve)(void *owner, const char *path);
};

/* A file's contents, followed by a NUL. `data` is NULL if there is no such file. */
struct git_bytes {
    char *data;
    size_t size;
    struct timespec modified;
};

/* What the functions below share. Without a view, they follow no symlink. */
struct git_reader {
    struct arena *arena;
    const struct git_view *view;
    struct error *error;
};

enum sight git_sight(const struct git_view *view, const char *path);
/* Resolves `path`, which is absolute or relative to `base`, through the reader's view. */
struct git_path git_resolve(const struct git_reader *reader, const char *base, const char *path);

/* Follows a symlink only to what the boundary shows or `folder` holds. -1 with errno set. */
int git_open(const struct git_reader *reader, const char *folder, const char *name, int flags);
/* Reports why git_open failed. */
int git_fail_open(const struct git_reader *reader, const char *folder, const char *name);
int git_fail_damaged(const struct git_reader *reader, const char *folder, const char *name);

/* Reads a whole file. An absent file is no error. */
int git_read(const struct git_reader *reader, const char *folder, const char *name,
             struct git_bytes *bytes);
/*
 * As git_read, but a large file is mapped, and then no NUL follows. Whoever writes the file in
 * place changes the bytes, and truncating it kills this process with SIGBUS. So parse the bytes
 * only once, and afterwards only pass them to system calls.
 */
int git_map(const struct git_reader *reader, const char *folder, const char *name,
            struct git_bytes *bytes);
/* For files that git can do without: one that cannot be read counts as absent. */
struct git_bytes git_read_optional(const struct git_reader *reader, const char *folder,
                                   const char *name);
/* A short file's text without the line end, or NULL. */
const char *git_read_line(const struct git_reader *reader, const char *folder, const char *name);
/* The names in a directory, or none if it cannot be listed. */
struct strings git_list(const struct git_reader *reader, const char *folder, const char *name);
/* The text after its UTF-8 byte-order mark, if it has one. NULL gives "". */
const char *git_skip_bom(const char *text);
/* Cuts the next line out of the text at `*cursor`; NULL at its end. */
char *git_next_line(char **cursor);

/* Reads a binary format. Once the bytes run out, `failed` is set and reads give NULL or 0. */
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

/* Reads a big-endian number of up to 8 bytes. */
static inline uint64_t cursor_number(struct git_cursor *cursor, size_t size)
{
    const uint8_t *bytes = cursor_take(cursor, size);
    uint64_t number = 0;
    for (size_t i = 0; bytes && i < size; i++)
        number = number << 8 | bytes[i];
    return number;
}

/* Reads a number of variable length, in the encoding of pack offsets and of index version 4. */
uint64_t cursor_varint(struct git_cursor *cursor);
