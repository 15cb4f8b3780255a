#include "changes/quarantine.h"

#include "base/file.h"
#include "base/system.h"
#include "changes/modes.h"

#include <limits.h>
#include <stdio.h>
#include <string.h>

struct search {
    struct arena *arena;
    const char *path;
    const char *run_id;
    const char *moved;
};

static bool means_absent(int cause)
{
    return cause == ENOENT || cause == ENOTDIR;
}

static int rename_unless_taken(int dir_fd, const char *name, const char *other)
{
    const int result = renameat2(dir_fd, name, dir_fd, other, RENAME_NOREPLACE);
    /* Network file systems lack RENAME_NOREPLACE. */
    if (result < 0 && errno == EINVAL)
        return renameat(dir_fd, name, dir_fd, other);
    return result;
}

/* `start` is the offset of `name` in the search's path. */
static int rename_away(struct search *search, int dir_fd, const char *name, size_t start)
{
    char salt[10] = "";
    for (;;) {
        const char *suffix = arena_printf(search->arena, ".tallybox-%s%s", search->run_id, salt);
        const char *other =
            arena_printf(search->arena, "%.*s%s", NAME_MAX - (int)strlen(suffix), name, suffix);
        if (rename_unless_taken(dir_fd, name, other) == 0) {
            search->moved = arena_printf(search->arena, "%.*s%s", (int)start, search->path, other);
            return 0;
        }
        /* The run may have taken that name to keep its file in place, so try a random one. */
        if (errno != EEXIST || salt[0])
            return -1;
        salt[0] = '-';
        if (random_hex(salt + 1, 4) < 0)
            return -1;
    }
}

static int search_folder(struct search *search, int dir_fd, size_t start);

static int search_entry(struct search *search, int dir_fd, size_t start)
{
    const char *rest = search->path + start;
    const size_t length = strcspn(rest, "/");
    const char *name = arena_bytes(search->arena, rest, length);
    scoped(fd) int fd = open_beneath(dir_fd, name, O_PATH | O_NOFOLLOW, 0);
    struct stat status;
    if (fd < 0 || fstat(fd, &status) < 0)
        return means_absent(errno) ? 0 : -1;
    if (rest[length] && S_ISDIR(status.st_mode))
        return search_folder(search, fd, start + length + 1);
    if (rest[length] && fstatat(dir_fd, rest, &status, AT_SYMLINK_NOFOLLOW) < 0 &&
        means_absent(errno))
        return 0;

    const struct widening widening = mode_widen(dir_fd, S_IWUSR);
    const int result = rename_away(search, dir_fd, name, start);
    mode_restore(&widening);
    return result;
}

static int search_folder(struct search *search, int dir_fd, size_t start)
{
    const struct widening widening = mode_widen(dir_fd, S_IXUSR);
    const int result = search_entry(search, dir_fd, start);
    mode_restore(&widening);
    return result;
}

const char *quarantine(const struct uplink *uplink, const char *path, const char *run_id)
{
    struct stat status;
    if (lstat(path, &status) < 0 && means_absent(errno))
        return NULL;

    struct search search = {.arena = uplink->arena, .path = path, .run_id = run_id};
    scoped(fd) int root_fd = open("/", O_PATH | O_CLOEXEC);
    if (root_fd < 0 || search_folder(&search, root_fd, 1) < 0)
        uplink_report(uplink, REASON_PROTECTED_PATH_CREATED,
                      "%s must not be created; remove it yourself, for it could not be "
                      "moved aside: %s",
                      path, strerror(errno));
    return search.moved;
}
