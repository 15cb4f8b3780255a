#include "changes/originals.h"

#include "base/directory.h"
#include "base/file.h"
#include "base/path.h"
#include "base/text.h"
#include "changes/files.h"

#define ORIGINALS_NAME "originals"

int originals_add(const char *run_folder, const struct digest *digest, const struct buffer *bytes)
{
    scoped(arena) struct arena arena = {0};
    scoped(fd) int fd = directory_open_made(path_join(&arena, run_folder, ORIGINALS_NAME));
    if (fd < 0)
        return -1;
    return file_publish(fd, digest->hex, bytes->data, bytes->size, S_IRUSR | S_IWUSR,
                        PUBLISH_REPLACE);
}

int originals_sync(const char *run_folder)
{
    scoped(fd) int fd = directory_open_made(run_folder);
    return fd < 0 ? -1 : syncfs(fd);
}

bool originals_read(const char *run_folder, const struct digest *digest, struct buffer *bytes)
{
    scoped(arena) struct arena arena = {0};
    const char *path = arena_printf(&arena, "%s/" ORIGINALS_NAME "/%s", run_folder, digest->hex);
    if (file_read_regular(AT_FDCWD, path, STAGED_BYTES_MAX, bytes) == 0 &&
        text_equal(digest_bytes(buffer_text(bytes), bytes->size).hex, digest->hex))
        return true;
    buffer_release(bytes);
    return false;
}
