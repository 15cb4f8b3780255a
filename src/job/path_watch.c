#include "job/path_watch.h"

#include "base/path.h"

#include <fcntl.h>
#include <string.h>
#include <sys/stat.h>

/* File systems soon reuse an inode number, so the birth time is compared too. */
struct identity {
    uint64_t inode; /* 0 for a path that is absent */
    int64_t born_seconds;
    uint64_t born_nanoseconds;
};

struct path_watch {
    const struct plan *plan;
    struct LIST(struct identity) identities;
};

static struct identity identity_of(const char *path)
{
    struct statx status = {0};
    if (statx(AT_FDCWD, path, AT_SYMLINK_NOFOLLOW, STATX_INO | STATX_BTIME, &status) < 0)
        return (struct identity){0};
    return (struct identity){status.stx_ino, status.stx_btime.tv_sec, status.stx_btime.tv_nsec};
}

const struct path_watch *path_watch_new(struct arena *arena, const struct plan *plan)
{
    if (!plan->watched.count && !plan->unmasked.count)
        return NULL;
    struct path_watch *watch = arena_new(arena, struct path_watch);
    watch->plan = plan;
    list_each (path, &plan->watched)
        list_add(arena, &watch->identities, identity_of(*path));
    return watch;
}

static void lose_protection(struct supervisor *supervisor, const char *path, const char *how)
{
    supervisor_stop(supervisor, END_AT_ONCE, REASON_PROTECTION_LOST,
                    "the host %s %s during the run, so the sandbox no longer covers it", how, path);
}

void path_watch_check(const struct path_watch *watch, struct supervisor *supervisor,
                      bool prepared_may_go)
{
    const struct plan *plan = watch->plan;
    for (size_t i = 0; i < plan->watched.count; i++) {
        const char *path = plan->watched.items[i];
        const struct identity now = identity_of(path);
        if (memcmp(&now, &watch->identities.items[i], sizeof now) != 0 &&
            (now.inode || !prepared_may_go || !paths_contain(&plan->prepared, path)))
            lose_protection(supervisor, path, now.inode ? "replaced" : "removed");
    }
    list_each (path, &plan->unmasked)
        if (identity_of(*path).inode)
            lose_protection(supervisor, *path, "created");
}
