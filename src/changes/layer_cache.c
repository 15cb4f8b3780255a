#include "changes/layer_cache.h"

#include "base/directory.h"
#include "base/file.h"
#include "base/lists.h"
#include "base/path.h"
#include "base/system.h"
#include "base/text.h"
#include "changes/land.h"
#include "changes/workspace.h"

#include <poll.h>
#include <stdio.h>
#include <sys/file.h>

#define FILES_NAME "layer"

enum {
    LAYERS_PER_WORKSPACE = 3,
    POLL_MILLISECONDS = 20,
};

/* An entry's name starts with its workspace's key, and its time is that of its last use. */
const char *layer_cache_path(struct arena *arena, const struct plan *plan, const struct digest *key)
{
    return arena_printf(arena, "%s/" STATE_LAYERS "/%s-%s", plan->state,
                        workspace_key(arena, plan->workspace), key->hex);
}

const char *layer_cache_files(struct arena *arena, const char *entry)
{
    return path_join(arena, entry, FILES_NAME);
}

/* The holder before may have removed the entry, and another may have taken its name. */
static int try_lock(const char *entry, int operation)
{
    scoped(fd) int fd = open_no_links(AT_FDCWD, entry, O_RDONLY | O_DIRECTORY, 0);
    struct stat held;
    struct stat named;
    if (fd < 0 || flock(fd, operation | LOCK_NB) < 0)
        return -1;
    errno = EWOULDBLOCK;
    if (fstat(fd, &held) < 0 || lstat(entry, &named) < 0 || held.st_ino != named.st_ino)
        return -1;
    return fd_take(&fd);
}

int layer_cache_try(const char *entry)
{
    scoped(fd) int fd = try_lock(entry, LOCK_SH);
    if (fd < 0 || workspace_has(fd, FILES_NAME) <= 0)
        return -1;
    futimens(fd, NULL);
    return fd_take(&fd);
}

bool layer_cache_is_busy(const char *entry)
{
    scoped(fd) int fd = try_lock(entry, LOCK_SH);
    return fd < 0 && errno == EWOULDBLOCK;
}

int layer_cache_await(const struct uplink *uplink, const char *entry, bool *is_built,
                      struct error *error)
{
    for (;; poll(NULL, 0, POLL_MILLISECONDS)) {
        scoped(fd) int fd = layer_cache_try(entry);
        *is_built = fd >= 0;
        if (*is_built)
            return fd_take(&fd);
        if (mkdir(entry, S_IRWXU) < 0 && errno != EEXIST)
            return fail_system(error, "cannot create %s", entry);
        fd = try_lock(entry, LOCK_EX);
        if (fd >= 0 && workspace_has(fd, FILES_NAME) <= 0)
            return fd_take(&fd);
        if (fd < 0 && errno != EWOULDBLOCK && errno != ENOENT)
            return fail_system(error, "cannot lock %s", entry);
        if (uplink_check_time(uplink, error) < 0)
            return -1;
    }
}

/* The layer is renamed first, so that a removal that is cut short leaves none that looks whole. */
static bool remove_unused(const char *entry)
{
    scoped(fd) int fd = try_lock(entry, LOCK_EX);
    return fd >= 0 && tree_remove(fd, "removed") == 0 &&
           (renameat(fd, FILES_NAME, fd, "removed") == 0 || errno == ENOENT) &&
           tree_remove(AT_FDCWD, entry) == 0;
}

/* Every change of a manifest makes a layer, so only a workspace's latest few stay. */
static void trim_beside(const char *entry)
{
    scoped(arena) struct arena arena = {0};
    const char *cache = path_parent(&arena, entry);
    const char *prefix = arena_bytes(&arena, path_name(entry), strcspn(path_name(entry), "-") + 1);
    const struct strings names = directory_names(&arena, cache);
    struct strings own = {0};
    list_each (name, &names)
        if (text_starts(*name, prefix))
            list_add(&arena, &own, path_join(&arena, cache, *name));
    const struct timespec now = clock_calendar();
    list_each (path, &own) {
        size_t newer = 0;
        list_each (other, &own)
            newer += other != path && directory_age(*other, now) < directory_age(*path, now);
        if (newer >= LAYERS_PER_WORKSPACE)
            remove_unused(*path);
    }
}

/* Without the sync, a power cut could leave a layer with empty files for every later run. */
int layer_cache_fill(const char *entry, int lock_fd, const char *folder)
{
    if (syncfs(lock_fd) < 0 || renameat(AT_FDCWD, folder, lock_fd, FILES_NAME) < 0 ||
        flock(lock_fd, LOCK_SH) < 0)
        return -1;
    trim_beside(entry);
    return 0;
}

void layer_cache_abandon(const char *entry, int *lock_fd)
{
    if (*lock_fd >= 0)
        rmdir(entry);
    fd_release(lock_fd);
}

size_t layer_cache_prune(const struct places *places, double seconds)
{
    scoped(arena) struct arena arena = {0};
    const char *cache = real_path(&arena, path_join(&arena, places->state, STATE_LAYERS));
    const struct strings names = cache ? directory_names(&arena, cache) : (struct strings){0};
    size_t removed = 0;
    list_each (name, &names) {
        const char *entry = path_join(&arena, cache, *name);
        removed += directory_age(entry, clock_calendar()) >= seconds && remove_unused(entry);
    }
    return removed;
}
