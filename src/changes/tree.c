#include "changes/tree.h"

#include "base/file.h"
#include "base/path.h"
#include "base/text.h"
#include "base/units.h"
#include "changes/file_clock.h"
#include "changes/modes.h"

static void note_time(struct tree *tree, int64_t changed, int64_t now)
{
    /* A time in the future is from another machine's clock, or of a file being written even now. */
    if (changed > now + SECOND / 20)
        return;
    const int64_t settled = changed + (changed % SECOND ? 1 : 2 * (int64_t)SECOND);
    if (settled > tree->settled)
        tree->settled = settled;
}

void tree_note_time(struct tree *tree, int64_t changed)
{
    note_time(tree, changed, file_clock_coarse());
}

void tree_settle(const struct tree *tree)
{
    file_clock_await(tree->settled, !tree->needs_tick);
}

static void remember(void *owner, struct walk *walk, struct walk_folder *folder, void *notes,
                     struct walk_listing *listing)
{
    struct tree *tree = owner;
    struct node *parent = notes;
    size_t size = listing->count * sizeof(struct node);
    for (size_t i = 0; i < listing->count; i++)
        size += strlen(listing->entries[i].name) + 1;
    parent->count = listing->count;
    parent->unreadable = listing->unreadable;
    parent->folder = folder;
    tree->needs_tick = tree->needs_tick || listing->needs_tick;
    if (!size)
        return;

    parent->children = arena_alloc(&tree->arena, size);
    char *name = (char *)(parent->children + parent->count);
    for (size_t i = 0; i < listing->count; i++) {
        const struct walk_entry *entry = &listing->entries[i];
        struct node *node = &parent->children[i];
        const size_t length = text_equal(entry->name, "/") ? 0 : strlen(entry->name);
        *node = (struct node){.name = name,
                              .parent = parent,
                              .length = parent->parent ? parent->length + 1 + length : length,
                              .stamp = entry->stamp,
                              .host_inode = entry->stamp.inode,
                              .host_changed = entry->stamp.changed};
        name = stpcpy(name, entry->name) + 1;
        if (node_is_folder(node))
            walk_descend(walk, folder, entry->name, entry->stamp.mode, node);
        else
            note_time(tree, entry->stamp.changed, tree->began);
        /* A file that is mounted by itself may be of any file system. */
        if (node_is_file(node) && node->stamp.device != parent->stamp.device)
            tree->needs_tick = true;
    }
}

struct tree *tree_scan(const struct tree_scope *scope, struct error *error)
{
    struct tree *tree = must_realloc(NULL, sizeof *tree);
    *tree = (struct tree){.began = file_clock_coarse()};
    struct strings roots = {0};
    struct strings skipped = {0};
    list_add_all(&tree->arena, &roots, &scope->roots);
    paths_sort_unique(&roots);
    /* A root inside another is walked on its own. */
    list_add_all(&tree->arena, &skipped, &roots);
    list_add_all(&tree->arena, &skipped, &scope->skipped);
    paths_sort_unique(&skipped);

    const struct walk_request request = {&roots, &skipped,   remember,
                                         tree,   &tree->top, .widens = scope->widens};
    if (!(tree->walk = walk_run(&request, error)))
        tree_release(&tree);
    return tree;
}

struct tree *tree_scan_folder(const char *folder, const struct strings *skipped, bool widens,
                              struct error *error)
{
    scoped(arena) struct arena arena = {0};
    struct tree_scope scope = {.widens = widens};
    list_add(&arena, &scope.roots, folder);
    for (size_t i = 0; skipped && i < skipped->count; i++)
        list_add(&arena, &scope.skipped, path_join(&arena, folder, skipped->items[i]));
    struct tree *tree = tree_scan(&scope, error);
    if (tree && (!node_is_folder(tree->top.children) || tree->top.children->unreadable)) {
        error_set(error, REASON_LAUNCHER_ERROR, "%s is no directory that can be listed", folder);
        tree_release(&tree);
    }
    return tree;
}

void tree_close(struct tree *tree)
{
    walk_release(&tree->walk);
}

void tree_release(struct tree **tree)
{
    if (!*tree)
        return;
    tree_close(*tree);
    tree_release(&(*tree)->grafted);
    arena_release(&(*tree)->arena);
    free(*tree);
    *tree = NULL;
}

int tree_open_file(const struct tree *tree, const struct node *node)
{
    const int flags = O_RDONLY | O_NONBLOCK | O_NOCTTY;
    const struct walk_folder *folder = node->parent->folder;
    int fd = walk_open(tree->walk, folder, node->name, flags);
    if (fd >= 0 || errno != EACCES)
        return fd;
    scoped(fd) int path_fd = walk_open(tree->walk, folder, node->name, O_PATH);
    const struct widening widening = mode_widen(path_fd, S_IRUSR);
    if (widening.changed) {
        fd = walk_open(tree->walk, folder, node->name, flags);
        mode_restore(&widening);
    }
    return fd;
}

static int compare_to_node(const void *path, const void *node)
{
    const char *name = ((const struct node *)node)->name;
    const size_t length = strcspn(path, "/");
    const int order = strncmp(path, name, length);
    return order ? order : -(name[length] != '\0');
}

struct node *node_find(struct node *folder, const char *path)
{
    if (text_equal(path, "."))
        return folder;
    for (; folder && path; path = strchr(path, '/') ? strchr(path, '/') + 1 : NULL) {
        if (!folder->count)
            return NULL;
        folder = bsearch(path, folder->children, folder->count, sizeof *folder, compare_to_node);
        if (folder && !folder->stamp.mode)
            return NULL;
    }
    return folder;
}

struct node *node_find_tracked(struct node *root, const char *path)
{
    struct node *found = node_find(root, path);
    for (struct node *node = found; node && !node->tracked; node = (struct node *)node->parent)
        node->tracked = true;
    return found;
}

static bool mark_tracked(void *root, const struct tracked_file *file)
{
    node_find_tracked(root, file->path);
    return false;
}

void node_mark_tracked(struct node *root, const struct git_worktree *worktree)
{
    if (!root->tracked)
        git_worktree_visit(worktree, root->name, mark_tracked, root);
    root->tracked = true;
}

char *node_path(struct arena *arena, const struct node *node)
{
    char *path = arena_alloc(arena, node->length + 2);
    path[0] = '/';
    for (; node->parent && node->length; node = node->parent) {
        const size_t length = strlen(node->name);
        memcpy(path + node->length - length, node->name, length);
        if (node->parent->parent)
            path[node->parent->length] = '/';
    }
    return path;
}

const char *node_relative_path(struct arena *arena, const struct node *node)
{
    const struct node *root = node;
    while (root->parent->parent)
        root = root->parent;
    return node == root ? "." : node_path(arena, node) + root->length + 1;
}

static struct node *next_present(const struct node *folder, size_t *at)
{
    while (folder && *at < folder->count && !folder->children[*at].stamp.mode)
        ++*at;
    return folder && *at < folder->count ? &folder->children[*at] : NULL;
}

bool node_pairs_next(struct node_pairs *pairs)
{
    struct node *left = next_present(pairs->left_folder, &pairs->left_at);
    struct node *right = next_present(pairs->right_folder, &pairs->right_at);
    const int order = left && right ? strcmp(left->name, right->name) : 0;
    pairs->left = order <= 0 ? left : NULL;
    pairs->right = order >= 0 ? right : NULL;
    pairs->left_at += pairs->left != NULL;
    pairs->right_at += pairs->right != NULL;
    return left || right;
}

/*
 * The host may have written the file between its scan and its copy, which only the copy's time
 * shows.
 */
bool node_is_as_indexed(const struct node *node, const struct tracked_file *file)
{
    const int64_t seconds = git_index_field(file->entry, INDEX_MODIFIED_SECONDS);
    return git_tracked_is_clean(file, node->host_inode, node->host_changed, node->stamp.size) &&
           node->stamp.modified ==
               seconds * SECOND + git_index_field(file->entry, INDEX_MODIFIED_NANOSECONDS);
}
