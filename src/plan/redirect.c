#include "plan/redirect.h"

#include "base/path.h"
#include "base/text.h"

#include <sys/stat.h>

/* Finds an ancestor's bind that shows `root`, in which case `root` needs a mount of its own. */
static const struct mount *shown_from_above(const struct mounts *mounts, const char *root)
{
    const struct mount *closest = NULL;
    list_each (mount, mounts)
        if (path_within(root, mount->path))
            closest = mount;
    if (closest && closest->kind == MOUNT_BIND && path_below(root, closest->path))
        return closest;
    return NULL;
}

struct mounts mounts_redirect(struct arena *arena, const struct mounts *mounts, const char *root,
                              const char *source, const struct strings *kept)
{
    struct mounts redirected = {0};
    const struct mount *above = shown_from_above(mounts, root);
    list_each (mount, mounts) {
        struct mount copy = *mount;
        if (copy.kind == MOUNT_BIND && path_within(copy.path, root) &&
            text_equal(copy.source, copy.path) && !strings_contain(kept, copy.path)) {
            copy.source = path_below(copy.path, root)
                              ? path_join(arena, source, path_relative(copy.path, root))
                              : source;
            copy.inode = 0;
            copy.pin = copy.pin && path_below(copy.path, root);
        }
        list_add(arena, &redirected, copy);
        if (mount == above)
            list_add(arena, &redirected,
                     (struct mount){.kind = MOUNT_BIND,
                                    .path = root,
                                    .source = source,
                                    .writable = above->writable,
                                    .type = S_IFDIR,
                                    .covered = true});
    }
    return redirected;
}
