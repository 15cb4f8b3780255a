#include "git/fingerprint.h"

#include "base/path.h"
#include "base/text.h"

static struct git_fingerprint take(const char *folder, const struct strings *skipped, size_t most)
{
    scoped(arena) struct arena arena = {0};
    const struct git_reader reader = {.arena = &arena};
    const char *const *refs =
        WORDS("HEAD", "packed-refs", "refs", "logs", "reftable", "worktrees", "modules");
    struct strings pending = {0};
    for (const char *const *name = skipped ? refs : WORDS(folder); *name; name++)
        list_add(&arena, &pending, path_join(&arena, folder, *name));

    struct hasher hasher;
    hasher_start(&hasher);
    for (size_t i = 0; i < pending.count && pending.count <= most; i++) {
        const char *path = pending.items[i];
        struct stat status = {0};
        const int cause = lstat(path, &status) < 0 ? errno : 0;
        const int64_t facts[] = {cause,          status.st_mode,        (int64_t)status.st_ino,
                                 status.st_size, status.st_ctim.tv_sec, status.st_ctim.tv_nsec};
        /* A directory's size and time are left out: a lock file that came and went changes them. */
        hasher_add(&hasher, facts, S_ISDIR(status.st_mode) ? 2 * sizeof *facts : sizeof facts);
        if (!S_ISDIR(status.st_mode) || (skipped && paths_contain(skipped, path)))
            continue;
        const struct strings held = git_list(&reader, path, ".");
        list_each (name, &held)
            list_add(&arena, &pending, path_join(&arena, path, *name));
    }
    return (struct git_fingerprint){folder, skipped, hasher_finish(&hasher), pending.count};
}

struct git_fingerprint git_fingerprint_take(const char *folder, const struct strings *skipped)
{
    return take(folder, skipped, SIZE_MAX);
}

bool git_fingerprint_differs(const struct git_fingerprint *earlier)
{
    const struct git_fingerprint now = take(earlier->folder, earlier->skipped, earlier->entries);
    return now.entries != earlier->entries || !text_equal(now.digest.hex, earlier->digest.hex);
}
