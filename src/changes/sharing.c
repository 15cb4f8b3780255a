#include "changes/sharing.h"

#include "base/file.h"
#include "base/text.h"
#include "changes/files.h"
#include "changes/modes.h"

#include <sys/param.h>
#include <sys/xattr.h>

#define OPAQUE "user.overlay.opaque"

enum {
    COPIED_BYTES_MAX = 1 << 30,
    SHARED_BYTES_MIN = 1 << 20, /* less is not worth a directory that cannot be renamed */
    ENTRY_BYTES = 4096,         /* the least that an entry counts for */
};

struct candidate {
    struct node *node;
    uint64_t bytes;
};

struct chooser {
    struct arena arena;
    size_t longest; /* the copy leaves out longer paths, which also bounds the recursion */
    struct LIST(struct candidate) candidates;
};

/*
 * Returns the bytes below a node. With `open`, also lists the candidates for sharing: large files,
 * and the topmost directories that hold no tracked file.
 */
static uint64_t weigh(struct chooser *chooser, struct node *node, bool open)
{
    uint64_t bytes = MIN(MAX(node->stamp.size, ENTRY_BYTES), (uint64_t)INT64_MAX >> 20);
    const bool is_candidate = open && (node_is_file(node) || !node->tracked);
    for (size_t i = 0; i < node->count && node->length < chooser->longest; i++)
        bytes += weigh(chooser, &node->children[i], open && !is_candidate);
    if (is_candidate && bytes >= SHARED_BYTES_MIN)
        list_add(&chooser->arena, &chooser->candidates, (struct candidate){node, bytes});
    return bytes;
}

static int compare_candidates(const void *left, const void *right)
{
    const struct candidate *first = left;
    const struct candidate *second = right;
    if (first->node->tracked != second->node->tracked)
        return first->node->tracked - second->node->tracked;
    return (first->bytes < second->bytes) - (first->bytes > second->bytes);
}

void sharing_clear(struct node *node)
{
    for (size_t i = 0; node->holds_shared && i < node->count; i++)
        sharing_clear(&node->children[i]);
    node->shared = node->holds_shared = false;
}

/* Has `path` copied. A shared directory above it passes its mark down to its children. */
static void unshare_path(struct node *node, const char *path)
{
    scoped(arena) struct arena arena = {0};
    for (char *rest = arena_text(&arena, path); node && rest;) {
        for (size_t i = 0; node->shared && i < node->count; i++)
            node->children[i].shared = node->holds_shared = true;
        node->shared = false;
        node = node_find(node, strsep(&rest, "/"));
    }
    if (node)
        sharing_clear(node);
}

bool sharing_choose(struct node *root, const struct git_worktree *worktree,
                    const struct strings *needed, uint64_t room)
{
    const uint64_t most = MIN(COPIED_BYTES_MAX, room / 2);
    struct chooser chooser = {.longest = root->length + STAGED_PATH_MAX};
    uint64_t bytes = weigh(&chooser, root, false);
    if (bytes <= most)
        return false;
    node_mark_tracked(root, worktree);
    weigh(&chooser, root, true);
    list_sort(&chooser.candidates, compare_candidates);
    list_each (candidate, &chooser.candidates) {
        if (bytes <= most)
            break;
        bytes -= candidate->bytes;
        candidate->node->shared = true;
        for (struct node *above = candidate->node; above != root;)
            (above = (struct node *)above->parent)->holds_shared = true;
    }
    arena_release(&chooser.arena);
    list_each (path, needed)
        unshare_path(root, *path);
    return root->holds_shared;
}

static int make_opaque(int copy_fd, const char *path)
{
    scoped(fd) int path_fd = open_beneath(copy_fd, path, O_PATH | O_DIRECTORY, 0);
    const struct widening widening = mode_widen(path_fd, S_IRUSR | S_IWUSR);
    scoped(fd) int fd = open_beneath(copy_fd, path, O_RDONLY | O_DIRECTORY, 0);
    if (fd < 0 || fsetxattr(fd, OPAQUE, "y", 1, 0) < 0)
        return -1;
    return mode_restore(&widening);
}

static int seal_node(const struct node *node, int copy_fd)
{
    scoped(arena) struct arena arena = {0};
    const char *path = node_relative_path(&arena, node);
    struct stat status;
    if (staged_status(copy_fd, path, &status) < 0)
        return -1;
    if (status.st_mode && !S_ISDIR(status.st_mode))
        return 0;
    if (status.st_mode && !node->holds_shared)
        return make_opaque(copy_fd, path);
    /* An overlay shows a deletion as a whiteout: a character device with the number 0. */
    if (!node->holds_shared)
        return mknodat(copy_fd, path, S_IFCHR, 0);
    /* A rehearsed landing removes a directory that looks empty, though it holds shared files. */
    if (!status.st_mode && mkdirat(copy_fd, path, node->stamp.mode & ALLPERMS) < 0)
        return -1;
    return sharing_seal(node, copy_fd);
}

int sharing_seal(const struct node *root, int copy_fd)
{
    for (size_t i = 0; i < root->count; i++) {
        const struct node *node = &root->children[i];
        if (!node->shared && node->stamp.mode && seal_node(node, copy_fd) < 0)
            return -1;
    }
    return 0;
}

bool sharing_is_opaque(int copy_fd, const char *path)
{
    scoped(fd) int fd = open_beneath(copy_fd, path, O_RDONLY | O_DIRECTORY, 0);
    return fd >= 0 && fgetxattr(fd, OPAQUE, NULL, 0) >= 0;
}

static void complete(struct tree *scan, struct node *folder, const struct node *host, bool shared,
                     int copy_fd)
{
    if (!host || !node_is_folder(folder) || !node_is_folder(host) ||
        !(shared || host->holds_shared) ||
        folder->length > scan->top.children->length + STAGED_PATH_MAX ||
        sharing_is_opaque(copy_fd, node_relative_path(&scan->arena, folder)))
        return;
    const mode_t mode = folder->stamp.mode;
    folder->stamp = host->stamp;
    folder->stamp.mode = mode;
    struct LIST(struct node) children = {0};
    for (struct node_pairs pairs = {host, folder, .left = NULL}; node_pairs_next(&pairs);) {
        const bool shows = pairs.left && (shared || pairs.left->shared);
        if (pairs.right)
            complete(scan, pairs.right, pairs.left, shows, copy_fd);
        if (pairs.right ? !S_ISCHR(pairs.right->stamp.mode) : shows)
            list_add(&scan->arena, &children, *(pairs.right ? pairs.right : pairs.left));
    }
    folder->children = children.items;
    folder->count = children.count;
}

void sharing_complete(struct tree *scan, const struct node *root, int copy_fd)
{
    complete(scan, scan->top.children, root, false, copy_fd);
}
