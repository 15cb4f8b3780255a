#include "observe/shelf.h"

#include "base/buffer.h"

#include <fcntl.h>
#include <string.h>
#include <unistd.h>

enum {
    MEMORY_BYTES_MAX = 128 * 1024 /* most runs need no file */
};

struct shelved shelf_put(struct shelf *shelf, const struct strings *texts)
{
    scoped(buffer) struct buffer joined = {0};
    list_each (text, texts)
        buffer_append(&joined, *text, strlen(*text) + 1);
    struct shelved shelved = {NULL, shelf->bytes, joined.size};
    shelf->bytes += (off_t)joined.size;
    if (shelf->fd < 0 && shelf->bytes > MEMORY_BYTES_MAX)
        shelf->fd = open(shelf->folder, O_TMPFILE | O_RDWR | O_CLOEXEC, 0600);
    if (shelf->fd < 0 ||
        pwrite(shelf->fd, joined.data, joined.size, shelved.offset) != (ssize_t)joined.size)
        shelved.bytes = arena_bytes(shelf->arena, joined.data, joined.size);
    return shelved;
}

struct strings shelf_get(const struct shelf *shelf, struct arena *arena,
                         const struct shelved *shelved)
{
    struct strings texts = {0};
    char *copy = arena_alloc(arena, shelved->size + 1);
    const char *bytes = shelved->bytes ?: copy;
    if (!shelved->bytes &&
        pread(shelf->fd, copy, shelved->size, shelved->offset) != (ssize_t)shelved->size)
        return texts;
    for (const char *text = bytes; text < bytes + shelved->size; text += strlen(text) + 1)
        list_add(arena, &texts, text);
    return texts;
}
