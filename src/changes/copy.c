#include "changes/copy.h"

#include "base/directory.h"
#include "base/file.h"
#include "base/lists.h"
#include "base/path.h"
#include "base/text.h"
#include "base/units.h"
#include "changes/files.h"
#include "changes/modes.h"
#include "changes/pairings.h"
#include "changes/parallel.h"

enum {
    FILES_WORTH_PROGRESS = 5000,
};

/* One of the host's files. It is `current` if the copy already has it unchanged. */
struct entry {
    struct node *node;
    struct stamp copy;
    bool current;
    bool opened;   /* a directory that is made writable until close_folder */
    bool outdated; /* the copy has another file there, for copy_file to remove */
};

struct entries LIST(struct entry *);

struct copier {
    struct arena *arena;
    const struct copy_spec *spec;
    int copy_fd;
    struct pairings earlier;
    struct entries all;
    struct entries to_copy;
    struct entries linked; /* files that have hard links */
    size_t shown_percent;
    struct error *error;
};

static int fail_copy(struct copier *copier, const struct node *node)
{
    const int cause = errno;
    const char *path = node_path(copier->arena, node);
    errno = cause;
    return fail_system(copier->error, "cannot make the staged copy of %s in %s", path,
                       copier->spec->folder);
}

static int open_folder(struct copier *copier, struct entry *folder)
{
    if (folder->opened)
        return 0;
    folder->opened = true;
    folder->current = false;
    const char *path = node_relative_path(copier->arena, folder->node);
    if (text_equal(path, "."))
        return mode_set(copier->copy_fd, S_IRWXU);
    return fchmodat(copier->copy_fd, path, S_IRWXU, 0);
}

static int remove_child(struct copier *copier, struct entry *folder, const char *name)
{
    const char *path =
        staged_path(copier->arena, node_relative_path(copier->arena, folder->node), name);
    if (open_folder(copier, folder) < 0)
        return -1;
    return tree_remove(copier->copy_fd, path);
}

static struct entry *add_entry(struct copier *copier, struct node *node, const struct node *held)
{
    struct entry *entry = arena_new(copier->arena, struct entry);
    *entry = (struct entry){node, held ? held->stamp : (struct stamp){0},
                            held && pairings_contain(&copier->earlier, &node->stamp, &held->stamp),
                            false, false};
    list_add(copier->arena, &copier->all, entry);
    return entry;
}

static int update_folder(struct copier *copier, struct entry *folder, const struct node *held);

/* `held` is the copy's node. Its parents are real directories, so no symlink is followed. */
static int update_child(struct copier *copier, struct entry *folder, struct node *node,
                        const struct node *held)
{
    struct entry *entry = add_entry(copier, node, held);
    const bool stays = node_is_folder(node) ? node_is_folder(held) : entry->current;
    entry->outdated = !stays && node_is_file(held) && node_is_file(node) && node->stamp.links <= 1;
    if (!stays && (open_folder(copier, folder) < 0 ||
                   (held && !entry->outdated && remove_child(copier, folder, node->name) < 0)))
        return fail_copy(copier, node);
    if (!node_is_folder(node)) {
        if (node->stamp.links > 1)
            list_add(copier->arena, &copier->linked, entry);
        else if (!stays)
            list_add(copier->arena, &copier->to_copy, entry);
        return 0;
    }
    entry->opened = !stays;
    if (!stays && mkdirat(copier->copy_fd, node_relative_path(copier->arena, node), S_IRWXU) < 0)
        return fail_copy(copier, node);
    return update_folder(copier, entry, stays ? held : NULL);
}

/* Recurses no deeper than STAGED_PATH_MAX allows, and holds no descriptor meanwhile. */
static int update_folder(struct copier *copier, struct entry *folder, const struct node *held)
{
    const size_t longest = copier->spec->host->top.children->length + 1 + STAGED_PATH_MAX;
    if (!folder->current && open_folder(copier, folder) < 0)
        return fail_copy(copier, folder->node);
    for (struct node_pairs pairs = {folder->node, held, .left = NULL}; node_pairs_next(&pairs);) {
        struct node *node = pairs.left;
        if (node && node->length > longest)
            node->stamp.mode = 0;
        if (node && node->stamp.mode && !node->shared && !node->withheld) {
            if (update_child(copier, folder, node, pairs.right) < 0)
                return -1;
        } else if (pairs.right && remove_child(copier, folder, pairs.right->name) < 0) {
            return fail_copy(copier, folder->node);
        }
    }
    return 0;
}

static int source_of(const struct copier *copier, const struct node *node)
{
    return node->layered ? copier->spec->layer_fd : copier->spec->host_fd;
}

/* The caller owns the copy, so another user's file loses its write bit, to stay unwritable. */
static mode_t mode_for_caller(const struct copier *copier, const struct node *node,
                              const char *path)
{
    const mode_t mode = node->stamp.mode & (ACCESSPERMS | S_ISVTX);
    if (node->unreadable)
        return 0;
    if (node->stamp.owner == geteuid() ||
        faccessat(source_of(copier, node), path, W_OK, AT_EACCESS) == 0)
        return mode;
    return mode & ~(mode_t)S_IWUSR;
}

static int copy_file(void *owner, size_t index)
{
    scoped(arena) struct arena arena = {0};
    const struct copier *copier = owner;
    struct entry *entry = copier->to_copy.items[index];
    struct node *node = entry->node;
    const char *path = node_relative_path(&arena, node);
    if (entry->outdated && unlinkat(copier->copy_fd, path, 0) < 0 && errno != ENOENT)
        return -1;
    int result = staged_clone(source_of(copier, node), path, copier->copy_fd, path, O_EXCL);
    if (result < 0 && errno_means_gone(errno)) {
        node->stamp.mode = 0;
        return 0;
    }
    if (result < 0 && errno == EACCES)
        result = file_create(copier->copy_fd, path, "", 0, 0);
    else if (result == 0 && S_ISREG(node->stamp.mode) && node->stamp.owner != geteuid())
        result = fchmodat(copier->copy_fd, path, mode_for_caller(copier, node, path), 0);
    if (result < 0)
        return -1;
    return stamp_read(copier->copy_fd, path, &entry->copy);
}

static int show_progress(void *owner, size_t begun)
{
    struct copier *copier = owner;
    const size_t count = copier->to_copy.count;
    const size_t percent = begun * 100 / count;
    if (count >= FILES_WORTH_PROGRESS && percent != copier->shown_percent)
        uplink_progress(copier->spec->uplink,
                        arena_printf(copier->arena, "copying the %s: %zu%%",
                                     copier->spec->is_image ? "root" : "workspace", percent));
    copier->shown_percent = percent;
    return begun < count ? uplink_check_time(copier->spec->uplink, copier->error) : 0;
}

static int copy_files(struct copier *copier)
{
    const size_t count = copier->to_copy.count;
    size_t failed;
    const int result =
        parallel_run(&(struct parallel_work){count, copy_file, copier, show_progress}, &failed);
    if (failed < count)
        fail_copy(copier, copier->to_copy.items[failed]->node);
    if (count >= FILES_WORTH_PROGRESS)
        uplink_progress(copier->spec->uplink, NULL);
    return result;
}

/* Groups the hard links of each inode, with those that the copy already has first. */
static int compare_linked(const void *left, const void *right)
{
    const struct entry *first = *(struct entry *const *)left;
    const struct entry *second = *(struct entry *const *)right;
    const int order = stamps_compare_files(&first->node->stamp, &second->node->stamp);
    return order ? order : second->current - first->current;
}

static bool starts_group(const struct entries *linked, struct entry *const *entry)
{
    return entry == linked->items ||
           !stamps_same_file(&entry[-1]->node->stamp, &entry[0]->node->stamp);
}

/* A new hard link changes the inode's change time, so all the stamps are then read again. */
static int link_files(struct copier *copier)
{
    const struct entries *linked = &copier->linked;
    const struct entry *first = NULL;
    bool any = false;
    list_each (each, linked) {
        struct node *node = (*each)->node;
        if (starts_group(linked, each))
            first = *each;
        if (!first || first == *each || (*each)->current)
            continue;
        any = true;
        if (!first->node->stamp.mode)
            node->stamp.mode = 0;
        else if (linkat(copier->copy_fd, node_relative_path(copier->arena, first->node),
                        copier->copy_fd, node_relative_path(copier->arena, node), 0) < 0)
            return fail_copy(copier, node);
    }
    list_each (each, linked) {
        const struct node *node = (*each)->node;
        if (any && node->stamp.mode &&
            stamp_read(copier->copy_fd, node_relative_path(copier->arena, node), &(*each)->copy) <
                0)
            return fail_copy(copier, node);
    }
    return 0;
}

static int compare_nodes(const void *left, const void *right)
{
    const uintptr_t first = (uintptr_t)(*(struct entry *const *)left)->node;
    const uintptr_t second = (uintptr_t)(*(struct entry *const *)right)->node;
    return (first > second) - (first < second);
}

static int add_stand_in(struct copier *copier, const struct entries *folders, const char *path)
{
    const struct copy_spec *spec = copier->spec;
    const struct entry *key = &(struct entry){
        .node = node_find(spec->host->top.children, path_parent(copier->arena, path))};
    struct entry **folder = list_find(folders, &key, compare_nodes);
    struct stat status;
    if (!folder || staged_status(spec->host_fd, path, &status) < 0)
        return 0;
    int result = remove_child(copier, *folder, path_name(path));
    if (result == 0 && S_ISDIR(status.st_mode))
        result = mkdirat(copier->copy_fd, path, S_IRWXU);
    else if (result == 0 && status.st_mode)
        result = mknodat(copier->copy_fd, path, S_IFREG | S_IRUSR | S_IWUSR, 0);
    if (result < 0)
        return fail_copy(copier, (*folder)->node);
    return 0;
}

/* Gives a directory the host's mode and attributes, and its time, on which build tools depend. */
static int close_folder(struct copier *copier, struct entry *folder)
{
    const struct node *node = folder->node;
    const char *path = node_relative_path(copier->arena, node);
    scoped(fd) int from = open_beneath(source_of(copier, node), path, O_RDONLY | O_DIRECTORY, 0);
    scoped(fd) int to = open_beneath(copier->copy_fd, path, O_RDONLY | O_DIRECTORY, 0);
    const struct timespec time = timespec_of(node->stamp.modified);
    if (to < 0 || attributes_copy(from, to) < 0 ||
        fchmod(to, mode_for_caller(copier, node, path)) < 0 ||
        (futimens(to, (struct timespec[]){time, time}) < 0 && errno != EINVAL) ||
        stamp_read(copier->copy_fd, path, &folder->copy) < 0)
        return fail_copy(copier, node);
    return 0;
}

static int close_folders(struct copier *copier)
{
    struct entries folders = {0};
    list_each (each, &copier->all)
        if (node_is_folder((*each)->node))
            list_add(copier->arena, &folders, *each);
    list_sort(&folders, compare_nodes);
    list_each (path, copier->spec->hidden)
        if (add_stand_in(copier, &folders, *path) < 0)
            return -1;
    for (size_t i = copier->all.count; i-- > 0;)
        if (copier->all.items[i]->opened && close_folder(copier, copier->all.items[i]) < 0)
            return -1;
    return 0;
}

static void take_stamps(struct copier *copier)
{
    const size_t most = copier->all.count;
    struct pairings pairings = {arena_alloc(copier->arena, most * sizeof *pairings.items),
                                .capacity = most};
    list_each (each, &copier->all) {
        struct node *node = (*each)->node;
        if (!node->stamp.mode)
            continue;
        pairings_add(copier->arena, &pairings, &node->stamp, &(*each)->copy);
        node->stamp = (*each)->copy;
        node->unreadable = !S_ISLNK(node->stamp.mode) && !(node->stamp.mode & S_IRUSR);
        if (!(*each)->current && node_is_file(node))
            tree_note_time(copier->spec->host, node->stamp.changed);
    }
    pairings_write(copier->spec->folder, &pairings);
}

static int update(struct copier *copier, const char *path)
{
    const struct copy_spec *spec = copier->spec;
    scoped(tree) struct tree *held = tree_scan_folder(path, spec->hidden, true, copier->error);
    if (!held)
        return -1;
    tree_close(held);
    pairings_read(copier->arena, spec->folder, &copier->earlier);
    /* After this wait, any write to a host's file gives it a change time unlike its stamp's. */
    tree_settle(spec->host);
    if (update_folder(copier, add_entry(copier, spec->host->top.children, held->top.children),
                      held->top.children) < 0)
        return -1;
    list_sort(&copier->linked, compare_linked);
    list_each (each, &copier->linked)
        if (!(*each)->current && starts_group(&copier->linked, each))
            list_add(copier->arena, &copier->to_copy, *each);
    if (copy_files(copier) < 0 || link_files(copier) < 0 || close_folders(copier) < 0)
        return -1;
    take_stamps(copier);
    spec->host->needs_tick = spec->host->needs_tick || held->needs_tick;
    return 0;
}

int copy_update(const struct copy_spec *spec, struct error *error)
{
    scoped(arena) struct arena arena = {0};
    const char *path = path_join(&arena, spec->folder, STAGED_COPY);
    scoped(fd) int copy_fd = folder_open_created(AT_FDCWD, path);
    if (copy_fd < 0)
        return fail_system(error, "cannot create %s", path);
    return update(&(struct copier){&arena, spec, copy_fd, .error = error}, path);
}
