#include "changes/originals.h"

#include "base/directory.h"
#include "base/file.h"
#include "base/path.h"
#include "base/text.h"
#include "changes/files.h"

#include <endian.h>

#define ORIGINALS_NAME "originals"
#define PACK_PATH "%s/" ORIGINALS_NAME "/pack-%u"

enum {
    BATCH_BYTES = 256 * 1024
};

/* A pack is the number of its entries, the entries by digest, and the bytes. All little-endian. */
struct pack_entry {
    char digest[DIGEST_HEX_LENGTH];
    uint64_t offset;
    uint64_t size;
};

static int open_folder(const char *run_folder)
{
    scoped(arena) struct arena arena = {0};
    return directory_open_made(path_join(&arena, run_folder, ORIGINALS_NAME));
}

int originals_add(const char *run_folder, const struct digest *digest, const struct buffer *bytes)
{
    scoped(fd) int fd = open_folder(run_folder);
    if (fd < 0)
        return -1;
    return file_publish(fd, digest->hex, bytes->data, bytes->size, S_IRUSR | S_IWUSR,
                        PUBLISH_REPLACE);
}

static int create_pack(const char *run_folder)
{
    scoped(arena) struct arena arena = {0};
    scoped(fd) int folder_fd = open_folder(run_folder);
    for (unsigned number = 0; folder_fd >= 0; number++) {
        const int fd =
            open_beneath(folder_fd, path_name(arena_printf(&arena, PACK_PATH, "", number)),
                         O_WRONLY | O_CREAT | O_EXCL, S_IRUSR | S_IWUSR);
        if (fd >= 0 || errno != EEXIST)
            return fd;
    }
    return -1;
}

static int compare_versions(const void *left, const void *right)
{
    return strcmp((*(const struct file_contents *const *)left)->version.digest.hex,
                  (*(const struct file_contents *const *)right)->version.digest.hex);
}

static int write_pack(int fd, const struct originals *versions)
{
    scoped(buffer) struct buffer batch = {0};
    const uint64_t count = htole64(versions->count);
    uint64_t offset = sizeof count + versions->count * sizeof(struct pack_entry);
    buffer_append(&batch, &count, sizeof count);
    list_each (each, versions) {
        struct pack_entry entry = {.offset = htole64(offset), .size = htole64((*each)->bytes.size)};
        memcpy(entry.digest, (*each)->version.digest.hex, sizeof entry.digest);
        buffer_append(&batch, &entry, sizeof entry);
        offset += (*each)->bytes.size;
    }
    list_each (each, versions) {
        const struct buffer *bytes = &(*each)->bytes;
        if (batch.size + bytes->size <= BATCH_BYTES) {
            buffer_append(&batch, bytes->data, bytes->size);
            continue;
        }
        if (fd_write_all(fd, batch.data, batch.size) < 0 ||
            fd_write_all(fd, bytes->data, bytes->size) < 0)
            return -1;
        batch.size = 0;
    }
    return fd_write_all(fd, batch.data, batch.size);
}

int originals_add_all(const char *run_folder, struct originals *versions)
{
    if (!versions->count)
        return 0;
    list_sort(versions, compare_versions);
    scoped(fd) int fd = create_pack(run_folder);
    if (fd < 0)
        return -1;
    if (write_pack(fd, versions) == 0)
        return 0;
    /* On a full disk, give the room back. */
    const int cause = errno;
    if (ftruncate(fd, 0) == 0)
        errno = cause;
    return -1;
}

int originals_sync(const char *run_folder)
{
    scoped(fd) int fd = directory_open_made(run_folder);
    return fd < 0 ? -1 : syncfs(fd);
}

static bool read_exactly(int fd, void *bytes, size_t size, uint64_t offset)
{
    return pread(fd, bytes, size, (off_t)offset) == (ssize_t)size;
}

static bool read_packed(int fd, const struct digest *digest, struct buffer *bytes)
{
    uint64_t high;
    if (!read_exactly(fd, &high, sizeof high, 0))
        return false;
    high = le64toh(high);
    for (uint64_t low = 0; low < high;) {
        const uint64_t middle = low + (high - low) / 2;
        struct pack_entry entry;
        if (!read_exactly(fd, &entry, sizeof entry, sizeof high + middle * sizeof entry))
            return false;
        const int order = memcmp(entry.digest, digest->hex, sizeof entry.digest);
        const uint64_t size = le64toh(entry.size);
        if (order < 0) {
            low = middle + 1;
        } else if (order > 0) {
            high = middle;
        } else {
            if (size > STAGED_BYTES_MAX ||
                !read_exactly(fd, buffer_reserve(bytes, size), size, le64toh(entry.offset)))
                return false;
            buffer_commit(bytes, size);
            return true;
        }
    }
    return false;
}

/* Empties `bytes` unless they were read, and are that version. */
static bool holds(bool is_read, const struct digest *digest, struct buffer *bytes)
{
    if (is_read && strcmp(digest_bytes(buffer_text(bytes), bytes->size).hex, digest->hex) == 0)
        return true;
    buffer_release(bytes);
    return false;
}

bool originals_read(const char *run_folder, const struct digest *digest, struct buffer *bytes)
{
    scoped(arena) struct arena arena = {0};
    const char *path = arena_printf(&arena, "%s/" ORIGINALS_NAME "/%s", run_folder, digest->hex);
    if (holds(file_read_regular(AT_FDCWD, path, STAGED_BYTES_MAX, bytes) == 0, digest, bytes))
        return true;
    for (unsigned number = 0;; number++) {
        scoped(fd) int fd =
            open_regular(AT_FDCWD, arena_printf(&arena, PACK_PATH, run_folder, number));
        if (fd < 0)
            return false;
        if (holds(read_packed(fd, digest, bytes), digest, bytes))
            return true;
    }
}
