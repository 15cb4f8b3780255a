#include "changes/walk_path.h"

#include "base/file.h"
#include "base/text.h"

#include <limits.h>

enum {
    SEGMENT_BYTES = PATH_MAX - 2 * (NAME_MAX + 1),
    SEGMENT_LEVELS = 16,
};

struct identity {
    dev_t device;
    ino_t inode;
};

size_t walk_path_length(const struct walk_folder *folder, const char *name)
{
    if (!name)
        return folder->length;
    if (!folder->parent)
        return text_equal(name, "/") ? 0 : strlen(name);
    return folder->length + 1 + strlen(name);
}

/* Writes the path of `name` below `base`, or from the root if that is NULL. */
static void write_path(char *out, const struct walk_folder *base, const struct walk_folder *folder,
                       const char *name)
{
    char *end = out + walk_path_length(folder, name) - (base ? base->length + 1 : 0);
    if (end == out)
        *end++ = '/';
    *end = '\0';
    for (; end > out; name = folder->name, folder = folder->parent) {
        if (!name)
            continue;
        const size_t length = strlen(name);
        end -= length;
        memcpy(end, name, length); // NOLINT(bugprone-not-null-terminated-result)
        if (end > out)
            *--end = '/';
    }
}

char *walk_path(struct arena *arena, const struct walk_folder *folder, const char *name)
{
    char *path = arena_alloc(arena, walk_path_length(folder, name) + 2);
    write_path(path, NULL, folder, name);
    return path;
}

const struct walk_folder *walk_path_anchor(const struct walk_folder *folder)
{
    const struct walk_folder *anchor = folder->parent->anchor;
    const bool too_far = folder->length - (anchor ? anchor->length : 0) > SEGMENT_BYTES ||
                         folder->depth - (anchor ? anchor->depth : 0) > SEGMENT_LEVELS;
    return too_far && folder->parent->parent ? folder->parent : anchor;
}

static int open_from(int base_fd, const struct walk_folder *folder, const char *name, int flags)
{
    char path[PATH_MAX + NAME_MAX + 2];
    if (walk_path_length(folder, name) - (folder->anchor ? folder->anchor->length : 0) >=
        sizeof path) {
        errno = ENAMETOOLONG;
        return -1;
    }
    write_path(path, folder->anchor, folder, name);
    return open_no_links(base_fd, path, flags, 0);
}

static struct identity identity_of(int fd)
{
    struct stat status = {0};
    fstat(fd, &status);
    return (struct identity){status.st_dev, status.st_ino};
}

static void move_anchor(struct walk_position *position, const struct walk_folder *anchor, int fd)
{
    fd_release(&position->anchor_fd);
    position->anchor = anchor;
    position->anchor_fd = anchor ? fd : AT_FDCWD;
}

/* Moves to the anchor above by `..`. If the tree has moved meanwhile, starts again from `/`. */
static void step_up(struct walk_position *position)
{
    static const char up[] = "../../../../../../../../../../../../../../../../";
    _Static_assert(sizeof up == 3 * SEGMENT_LEVELS + 1, "one step for each level");
    const struct walk_folder *above = position->anchor->anchor;
    position->way.size -= sizeof(struct identity);
    if (above) {
        const char *path = up + 3 * (SEGMENT_LEVELS - (position->anchor->depth - above->depth));
        scoped(fd) int fd = openat(position->anchor_fd, path, O_PATH | O_DIRECTORY | O_CLOEXEC);
        const struct identity found = identity_of(fd);
        if (memcmp(&found, position->way.data + position->way.size - sizeof found, sizeof found) ==
            0) {
            move_anchor(position, above, fd_take(&fd));
            return;
        }
    }
    position->way.size = 0;
    move_anchor(position, NULL, -1);
}

/* Moves the position's one descriptor to `wanted`, by way of the anchor above them both. */
static int reach_anchor(struct walk_position *position, const struct walk_folder *wanted)
{
    scoped(arena) struct arena arena = {0};
    struct LIST(const struct walk_folder *) below = {0};
    while (position->anchor != wanted) {
        if (wanted && (!position->anchor || wanted->depth > position->anchor->depth)) {
            list_add(&arena, &below, wanted);
            wanted = wanted->anchor;
        } else {
            step_up(position);
        }
    }
    while (below.count) {
        const struct walk_folder *step = below.items[--below.count];
        const int fd = open_from(position->anchor_fd, step, NULL, O_PATH);
        if (fd < 0)
            return -1;
        const struct identity found = identity_of(fd);
        buffer_append(&position->way, &found, sizeof found);
        move_anchor(position, step, fd);
    }
    return 0;
}

int walk_path_open(struct walk_position *position, const struct walk_folder *folder,
                   const char *name, int flags)
{
    if (reach_anchor(position, folder->anchor) < 0)
        return -1;
    return open_from(position->anchor_fd, folder, name, flags);
}
