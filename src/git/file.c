#include "git/file.h"

#include "base/directory.h"
#include "base/file.h"
#include "base/path.h"
#include "base/text.h"

#include <limits.h>
#include <sys/mman.h>

enum {
    MAPPED_BYTES_MIN = 64 << 10,
    FILE_BYTES_MAX = 256 << 20,
    OPTIONAL_BYTES_MAX = 4 << 20,
};

enum sight git_sight(const struct git_view *view, const char *path)
{
    return view->sight(view->owner, path);
}

struct git_path git_resolve(const struct git_reader *reader, const char *base, const char *path)
{
    return reader->view->resolve(reader->view->owner, path_join(reader->arena, base, path));
}

int git_open(const struct git_reader *reader, const char *folder, const char *name, int flags)
{
    const char *path = path_join(reader->arena, folder, name);
    flags |= O_NONBLOCK | O_NOCTTY;
    const int fd = open_no_links(AT_FDCWD, path, flags, 0);
    if (fd >= 0 || errno != ELOOP || !reader->view)
        return fd;

    const struct git_path target = git_resolve(reader, folder, name);
    const enum sight sight = git_sight(reader->view, target.path);
    if (target.exists &&
        (sight >= SIGHT_READ || (sight == SIGHT_NONE && path_within(target.path, folder))))
        return open_no_links(AT_FDCWD, target.path, flags, 0);
    errno = target.exists ? ELOOP : ENOENT;
    return -1;
}

int git_fail_open(const struct git_reader *reader, const char *folder, const char *name)
{
    if (errno == ELOOP && reader->view)
        return fail(reader->error, REASON_PATH_ESCAPES,
                    "%s/%s is a link that leads out of the boundary; grant its target with --read",
                    folder, name);
    return fail_errno(reader->error, REASON_ENFORCEMENT_UNAVAILABLE, "cannot read %s/%s", folder,
                      name);
}

int git_fail_damaged(const struct git_reader *reader, const char *folder, const char *name)
{
    return fail(reader->error, REASON_ENFORCEMENT_UNAVAILABLE, "%s/%s is damaged", folder, name);
}

static int read_whole(const struct git_reader *reader, const char *folder, const char *name,
                      off_t most, struct git_bytes *bytes)
{
    *bytes = (struct git_bytes){0};
    scoped(fd) int fd = git_open(reader, folder, name, O_RDONLY);
    struct stat status;
    if (fd < 0 || fstat(fd, &status) < 0)
        return errno == ENOENT || errno == ENOTDIR ? 0 : -1;
    if (!S_ISREG(status.st_mode) || status.st_size > most) {
        errno = S_ISREG(status.st_mode) ? EFBIG : EINVAL;
        return -1;
    }
    char *data = arena_alloc(reader->arena, (size_t)status.st_size + 1);
    size_t size = 0;
    for (ssize_t got = 1; got > 0 && size < (size_t)status.st_size; size += (size_t)got)
        if ((got = read(fd, data + size, (size_t)status.st_size - size)) < 0)
            return -1;
    *bytes = (struct git_bytes){data, size, status.st_mtim};
    return 0;
}

int git_read(const struct git_reader *reader, const char *folder, const char *name,
             struct git_bytes *bytes)
{
    if (read_whole(reader, folder, name, FILE_BYTES_MAX, bytes) < 0)
        return git_fail_open(reader, folder, name);
    return 0;
}

int git_map(const struct git_reader *reader, const char *folder, const char *name,
            struct git_bytes *bytes)
{
    scoped(fd) int fd = git_open(reader, folder, name, O_RDONLY);
    struct stat status;
    if (fd < 0 || fstat(fd, &status) < 0 || !S_ISREG(status.st_mode) ||
        status.st_size < MAPPED_BYTES_MIN || status.st_size > FILE_BYTES_MAX)
        return git_read(reader, folder, name, bytes);
    *bytes = (struct git_bytes){NULL, (size_t)status.st_size, status.st_mtim};
    bytes->data = mmap(NULL, bytes->size, PROT_READ, MAP_PRIVATE | MAP_POPULATE, fd, 0);
    if (bytes->data == MAP_FAILED)
        return git_read(reader, folder, name, bytes);
    return 0;
}

struct git_bytes git_read_optional(const struct git_reader *reader, const char *folder,
                                   const char *name)
{
    struct git_bytes bytes;
    read_whole(reader, folder, name, OPTIONAL_BYTES_MAX, &bytes);
    return bytes;
}

const char *git_read_line(const struct git_reader *reader, const char *folder, const char *name)
{
    struct git_bytes bytes;
    read_whole(reader, folder, name, PATH_MAX, &bytes);
    while (bytes.size && strchr("\r\n", bytes.data[bytes.size - 1]))
        bytes.data[--bytes.size] = '\0';
    return bytes.data;
}

struct strings git_list(const struct git_reader *reader, const char *folder, const char *name)
{
    struct strings names = {0};
    directory_read(reader->arena, git_open(reader, folder, name, O_RDONLY | O_DIRECTORY), &names);
    return names;
}

const char *git_skip_bom(const char *text)
{
    return text ? text + utf8_mark_length(text, strnlen(text, 3)) : "";
}

char *git_next_line(char **cursor)
{
    char *line = *cursor;
    if (!line || !*line)
        return NULL;
    char *end = strchrnul(line, '\n');
    *cursor = end + (*end != '\0');
    *end = '\0';
    return line;
}

uint64_t cursor_varint(struct git_cursor *cursor)
{
    uint64_t byte = cursor_number(cursor, 1);
    uint64_t number = byte & 0x7f;
    while (byte & 0x80) {
        byte = cursor_number(cursor, 1);
        number = (number + 1) << 7 | (byte & 0x7f);
    }
    return number;
}
