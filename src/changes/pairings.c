#include "changes/pairings.h"

#include "base/file.h"
#include "base/lists.h"
#include "base/path.h"
#include "base/text.h"

static struct pairing pairing_of(const struct stamp *host, const struct stamp *copy)
{
    return (struct pairing){copy->inode,   copy->changed, copy->mark, host->inode,
                            host->changed, host->mark,    host->size};
}

static int compare_pairings(const void *left, const void *right)
{
    const uint64_t first = ((const struct pairing *)left)->copy_inode;
    const uint64_t second = ((const struct pairing *)right)->copy_inode;
    if (first != second)
        return first < second ? -1 : 1;
    return memcmp(left, right, sizeof(struct pairing));
}

void pairings_add(struct arena *arena, struct pairings *pairings, const struct stamp *host,
                  const struct stamp *copy)
{
    list_add(arena, pairings, pairing_of(host, copy));
}

bool pairings_contain(const struct pairings *pairings, const struct stamp *host,
                      const struct stamp *copy)
{
    const struct pairing key = pairing_of(host, copy);
    return list_find(pairings, &key, compare_pairings);
}

/*
 * A copy is never synced, so after a power cut a file may have its times but not its bytes. The
 * notes are therefore named for the boot that wrote them. NULL if that is not known.
 */
static const char *notes_path(struct arena *arena, const char *folder)
{
    scoped(buffer) struct buffer boot = {0};
    if (file_read("/proc/sys/kernel/random/boot_id", NAME_MAX, &boot) < 0)
        return NULL;
    return arena_printf(arena, "%s/pairings/%s", folder, text_trimmed(arena, buffer_text(&boot)));
}

void pairings_read(struct arena *arena, const char *folder, struct pairings *pairings)
{
    const char *path = notes_path(arena, folder);
    scoped(fd) int fd = path ? open_regular(AT_FDCWD, path) : -1;
    struct stat status;
    *pairings = (struct pairings){0};
    if (fd < 0 || fstat(fd, &status) < 0 || !status.st_size) {
        tree_remove(AT_FDCWD, path_join(arena, folder, "pairings"));
        return;
    }
    pairings->items = arena_alloc(arena, (size_t)status.st_size);
    const ssize_t size = read(fd, pairings->items, (size_t)status.st_size);
    pairings->count = size < 0 ? 0 : (size_t)size / sizeof(struct pairing);
}

/* A pairing that survives from an earlier write is still true, so the file is written in place. */
void pairings_write(const char *folder, struct pairings *pairings)
{
    scoped(arena) struct arena arena = {0};
    const char *path = notes_path(&arena, folder);
    if (!path || folder_create(path_parent(&arena, path), S_IRWXU) < 0)
        return;
    const size_t size = pairings->count * sizeof(struct pairing);
    scoped(fd) int fd = open_no_links(AT_FDCWD, path, O_WRONLY | O_CREAT, S_IRUSR | S_IWUSR);
    list_sort(pairings, compare_pairings);
    if (fd < 0 || fd_write_all(fd, pairings->items, size) < 0 || ftruncate(fd, (off_t)size) < 0)
        unlink(path);
}
