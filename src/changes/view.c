#include "changes/view.h"

#include "base/directory.h"
#include "base/file.h"
#include "base/path.h"
#include "base/text.h"
#include "changes/copy.h"
#include "changes/file_clock.h"
#include "changes/land.h"
#include "changes/layer.h"
#include "changes/sharing.h"
#include "sandbox/staged.h"

#include <stdio.h>
#include <sys/statvfs.h>

#define HOST_OBJECTS ".git/objects"

enum {
    COPIES_MAX = 10
};

/* A kept copy's name is its last run's id and its workspace's key, so the oldest sort first. */
static const char *copies_folder(struct arena *arena, const struct view *view)
{
    return path_join(arena, view->plan->context.places->state, STATE_COPIES);
}

/* Takes a kept copy by renaming it. Only one of two runs can succeed, so no lock is needed. */
static int take_copy(const struct view *view)
{
    scoped(arena) struct arena arena = {0};
    const char *copies = copies_folder(&arena, view);
    const char *folder = view->place->folder;
    const char *key = workspace_key(&arena, view->place->workspace);
    const struct strings names = directory_names(&arena, copies);
    if (folder_create(path_parent(&arena, folder), S_IRWXU) < 0 ||
        tree_remove(AT_FDCWD, folder) < 0)
        return -1;
    for (size_t i = names.count; i-- > 0;)
        if (strstr(names.items[i], key) &&
            rename(path_join(&arena, copies, names.items[i]), folder) == 0)
            return 0;
    return mkdir(folder, S_IRWXU);
}

/* The sandbox mounts an overlay if the copy is named STAGED_UPPER, and else the copy itself. */
static int set_overlay(struct view *view, bool overlay)
{
    scoped(arena) struct arena arena = {0};
    const char *plain = path_join(&arena, view->place->folder, STAGED_COPY);
    const char *upper = path_join(&arena, view->place->folder, STAGED_UPPER);
    if (overlay != view->overlay && rename(overlay ? plain : upper, overlay ? upper : plain) < 0)
        return -1;
    view->overlay = overlay;
    return 0;
}

static bool can_overlay(struct view *view)
{
    if (!view->plan->kind->has_mounts || set_overlay(view, true) < 0)
        return false;
    const bool works = uplink_overlay_works(view->uplink, view->place);
    return set_overlay(view, false) == 0 && works;
}

static uint64_t room_for_copy(const struct view *view)
{
    struct statvfs status;
    return fstatvfs(view->fd, &status) == 0 && status.f_blocks ? status.f_bavail * status.f_frsize
                                                               : UINT64_MAX;
}

/* Without mounts git works in the copy, which borrows the host's objects to save copying them. */
static int borrow_objects(const struct view *view, int host_fd)
{
    scoped(buffer) struct buffer line = {0};
    struct stat status;
    if (staged_status(host_fd, HOST_OBJECTS, &status) < 0 || !S_ISDIR(status.st_mode) ||
        !node_find(view->base->top.children, ".git"))
        return 0;
    buffer_printf(&line, "%s/" HOST_OBJECTS "\n", view->place->workspace);
    return staged_write(view->fd, HOST_OBJECTS "/info/alternates", FILE_PLAIN, &line);
}

static int copy_host(struct view *view, int host_fd, const struct strings *needed, bool optional,
                     struct error *error)
{
    scoped(arena) struct arena arena = {0};
    struct strings skipped = {0};
    list_add_all(&arena, &skipped, &view->stage->hidden);
    list_add(&arena, &skipped, HOST_OBJECTS);
    const bool can_push = file_clock_can_push(host_fd);
    const uint64_t tick_us = (uint64_t)file_clock_coarse() / 1000;
    view->since_us = file_clock_mark(can_push);
    tree_release(&view->base);
    view->copied = 0;
    if (!(view->base = tree_scan_folder(view->place->workspace, &skipped, false, error)))
        return -1;
    tree_close(view->base);
    if (can_push && view->base->needs_tick)
        view->since_us = tick_us;

    struct node *root = view->base->top.children;
    struct strings unshared = {0};
    list_add_all(&arena, &unshared, needed);
    list_add_all(&arena, &unshared, &view->stage->withheld);
    list_each (path, &view->stage->withheld) {
        struct node *node = node_find(root, *path);
        if (node_is_file(node))
            node->withheld = true;
    }
    struct layer *layer = view->stage->layer;
    if (layer && layer_put_in(layer, view->base, host_fd, &arena, &unshared, error) < 0)
        return -1;
    if (sharing_choose(root, &view->stage->worktree, &unshared, room_for_copy(view)) &&
        !can_overlay(view)) {
        if (optional)
            return VIEW_TOO_LARGE;
        sharing_clear(root);
    }
    const struct copy_spec spec = {
        view->uplink, view->place->folder,          host_fd,          &view->stage->hidden,
        view->base,   layer ? layer->files_fd : -1, .is_image = false};
    if (copy_update(&spec, error) < 0)
        return -1;
    if (borrow_objects(view, host_fd) < 0)
        return fail_system(error, "cannot write in %s", view->place->folder);
    return 0;
}

/* Copies under a shared lock, so that no run starts from half of another run's landing. */
static int copy_between_landings(struct view *view, const struct strings *needed, bool optional,
                                 struct error *error)
{
    scoped(locked_workspace) struct locked_workspace workspace = {.uplink = view->uplink};
    if (locked_workspace_open(&workspace, view->place->workspace, view->plan->context.places->state,
                              LOCK_SH, error) < 0)
        return -1;
    if (workspace.recovery)
        uplink_notice(view->uplink, "%s an apply that was cut short", workspace.recovery);
    return copy_host(view, workspace.fd, needed, optional, error);
}

static int open_copy(struct view *view)
{
    scoped(arena) struct arena arena = {0};
    const char *path = path_join(&arena, view->place->folder, STAGED_COPY);
    if (view->fd >= 0)
        return set_overlay(view, false);
    if (take_copy(view) < 0)
        return -1;
    return view->fd = folder_open_created(AT_FDCWD, path);
}

void view_change_add_moves(struct arena *arena, struct view_change *change,
                           const struct staged_moves *moves)
{
    list_each (move, moves) {
        list_add(arena, &change->paths, move->from);
        if (move->to)
            list_add(arena, &change->paths, move->to);
    }
}

int view_build(struct view *view, const struct view_change *change, bool optional,
               struct error *error)
{
    if (open_copy(view) < 0)
        return fail_system(error, "cannot create %s", view->place->folder);
    const int result = copy_between_landings(view, change ? &change->paths : &(struct strings){0},
                                             optional, error);
    if (result != 0)
        return result;
    tree_settle(view->base);
    view->copied = file_clock_coarse();
    if (change && change->make(change->owner, view, error) < 0)
        return -1;
    if (view->stage->layer)
        layer_read_inputs(view->stage->layer, view->fd, change ? &change->paths : NULL);
    const struct node *root = view->base->top.children;
    if (root->holds_shared && (sharing_seal(root, view->fd) < 0 || set_overlay(view, true) < 0))
        return fail_system(error, "cannot write in %s", view->place->folder);
    return 0;
}

struct tree *view_scan(const struct view *view, struct error *error)
{
    scoped(arena) struct arena arena = {0};
    const char *path =
        path_join(&arena, view->place->folder, view->overlay ? STAGED_UPPER : STAGED_COPY);
    struct tree *tree = tree_scan_folder(path, &view->stage->hidden, true, error);
    if (tree && view->overlay)
        sharing_complete(tree, view->base->top.children, view->fd);
    return tree;
}

static bool keep_copy(struct view *view)
{
    scoped(arena) struct arena arena = {0};
    const char *folder = view->place->folder;
    const char *copies = copies_folder(&arena, view);
    const struct strings parts = directory_names(&arena, folder);
    list_each (name, &parts)
        if (text_starts(*name, STAGED_WORK))
            tree_remove(AT_FDCWD, path_join(&arena, folder, *name));
    const char *kept = arena_printf(&arena, "%s/%s-%s", copies, view->plan->context.run_id,
                                    workspace_key(&arena, view->place->workspace));
    if (view->plan->context.own_test || set_overlay(view, false) < 0 ||
        utimensat(AT_FDCWD, folder, NULL, 0) < 0 || folder_create(copies, S_IRWXU) < 0 ||
        rename(folder, kept) < 0)
        return false;
    const struct strings names = directory_names(&arena, copies);
    for (size_t i = 0; i + COPIES_MAX < names.count; i++)
        directory_discard(copies, names.items[i]);
    return true;
}

void view_close(struct view *view)
{
    if (view->fd >= 0 && !keep_copy(view))
        tree_remove(AT_FDCWD, view->place->folder);
    fd_release(&view->fd);
    tree_release(&view->base);
}
