#include "agent/confined/setup/tree.h"

#include "base/file.h"
#include "base/path.h"
#include "base/text.h"

#include <limits.h>

enum {
    TREE_DEPTH_MAX = 40,
    TREE_ENTRIES_MAX = 100000,
    TREE_NAME_BYTES_MAX = 32 * 1024 * 1024,
};

struct walk {
    struct arena *arena;
    struct tree *tree;
    size_t entries;
    size_t name_bytes;
};

static int walk_entry(struct walk *walk, int dir_fd, const char *name, const char *path, int depth)
{
    struct stat status;
    walk->name_bytes += strlen(path);
    if (depth > TREE_DEPTH_MAX || ++walk->entries > TREE_ENTRIES_MAX ||
        walk->name_bytes > TREE_NAME_BYTES_MAX) {
        errno = EFBIG;
        return -1;
    }
    if (fstatat(dir_fd, name, &status, AT_SYMLINK_NOFOLLOW) < 0)
        return -1;
    if (!S_ISDIR(status.st_mode)) {
        list_add(walk->arena, walk->tree, (struct tree_entry){path, status});
        return 0;
    }
    scoped(fd) int fd = open_no_links(dir_fd, name, O_RDONLY | O_DIRECTORY, 0);
    scoped(dir) DIR *dir = fd < 0 ? NULL : fdopendir(fd);
    if (!dir)
        return -1;
    const int own_fd = fd_take(&fd);
    for (const struct dirent *entry; (entry = readdir(dir));)
        if (!text_equal(entry->d_name, ".") && !text_equal(entry->d_name, "..") &&
            walk_entry(walk, own_fd, entry->d_name, path_join(walk->arena, path, entry->d_name),
                       depth + 1) < 0)
            return -1;
    return 0;
}

static int compare_entries(const void *left, const void *right)
{
    return strcmp(((const struct tree_entry *)left)->path,
                  ((const struct tree_entry *)right)->path);
}

int tree_list(struct arena *arena, int dir_fd, const char *root, struct tree *tree)
{
    if (walk_entry(&(struct walk){.arena = arena, .tree = tree}, dir_fd, root, root, 0) < 0)
        return -1;
    list_sort(tree, compare_entries);
    return 0;
}

static int hash_entry(struct hasher *hasher, const struct digest_cache *cache,
                      const struct tree_entry *entry)
{
    const mode_t kind = entry->status.st_mode & (S_IFMT | S_IXUSR);
    hasher_add(hasher, &kind, sizeof kind);
    if (S_ISLNK(kind)) {
        char target[PATH_MAX] = "";
        if (readlink(entry->path, target, sizeof target - 1) < 0)
            return -1;
        hasher_add_text(hasher, target);
    } else if (S_ISREG(kind)) {
        struct digest digest;
        scoped(fd) int fd = open_regular(AT_FDCWD, entry->path);
        if (fd < 0 || digest_fd_cached(cache, fd, &entry->status, &digest) < 0)
            return -1;
        hasher_add_text(hasher, digest.hex);
    }
    return 0;
}

static int tree_digest(struct arena *arena, const struct digest_cache *cache, const char *root,
                       struct digest *digest, const char **culprit)
{
    struct tree tree = {0};
    *culprit = root;
    if (tree_list(arena, AT_FDCWD, root, &tree) < 0)
        return -1;

    struct hasher hasher;
    bool settled = true;
    hasher_start(&hasher);
    list_each (entry, &tree) {
        hasher_add_text(&hasher, path_relative(entry->path, root));
        settled &= hasher_add_fingerprint(&hasher, &entry->status);
    }
    const struct digest key = hasher_finish(&hasher);
    if (settled && digest_cache_find(cache, &key, digest))
        return 0;

    hasher_start(&hasher);
    list_each (entry, &tree) {
        *culprit = entry->path;
        hasher_add_text(&hasher, path_relative(entry->path, root));
        if (hash_entry(&hasher, cache, entry) < 0)
            return -1;
    }
    *digest = hasher_finish(&hasher);
    if (settled)
        digest_cache_store(cache, &key, digest);
    return 0;
}

int trees_digest(struct arena *arena, const struct digest_cache *cache, const struct strings *roots,
                 struct digest *digest, const char **culprit)
{
    struct hasher hasher;
    hasher_start(&hasher);
    list_each (root, roots) {
        struct digest own;
        if (tree_digest(arena, cache, *root, &own, culprit) < 0)
            return -1;
        hasher_add_text(&hasher, own.hex);
    }
    *digest = hasher_finish(&hasher);
    return 0;
}
