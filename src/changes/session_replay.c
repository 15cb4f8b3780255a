/* The part of session.h that puts an earlier run's kept files into a view. */
#include "changes/session.h"

#include "base/directory.h"
#include "base/file.h"
#include "base/path.h"
#include "changes/files.h"
#include "changes/modes.h"
#include "changes/sharing.h"
#include "changes/workspace.h"

/* Makes way for `path` in the view, whatever is there or on the way to it. */
static int clear_place(int fd, const char *path)
{
    scoped(arena) struct arena arena = {0};
    if (tree_remove(fd, staged_first_step(&arena, fd, path)) < 0)
        return -1;
    scoped(fd) int parent_fd = staged_open_parent(fd, path, true);
    return parent_fd < 0 ? -1 : 0;
}

/* Moves are replayed as renames, since the host's ignored files are recognised by their inodes. */
static int replay_moves(struct session *session, int fd)
{
    struct arena *arena = &session->arena;
    struct staged_moves waiting = {0};
    for (size_t i = session->moves.count; i-- > 0;) {
        const struct staged_move *move = &session->moves.items[i];
        const char *spare = arena_printf(arena, ".tallybox-%zu.moved", i);
        if (workspace_has(fd, move->from) <= 0)
            continue;
        if (!move->to && tree_remove(fd, move->from) < 0)
            return -1;
        if (move->to && workspace_move(fd, move->from, spare) < 0)
            return -1;
        if (move->to)
            list_add(arena, &waiting, (struct staged_move){spare, move->to});
    }
    list_sort(&waiting, staged_compare_targets);
    list_each (move, &waiting)
        if (clear_place(fd, move->to) < 0 || workspace_move(fd, move->from, move->to) < 0)
            return -1;
    return 0;
}

struct replay {
    const struct view *view;
    int kept_fd;
    size_t longest;
};

/* Version 0.1 kept an overlay's upper layer, so a character device stands for a deletion. */
static int replay_node(const struct replay *replay, const struct node *node)
{
    scoped(arena) struct arena arena = {0};
    const int fd = replay->view->fd;
    const char *path = node_relative_path(&arena, node);
    const mode_t mode = node->stamp.mode;
    struct stat old;
    if (staged_status(fd, path, &old) < 0)
        return -1;
    const bool stays =
        S_ISDIR(mode)
            ? S_ISDIR(old.st_mode) && !sharing_is_opaque(replay->kept_fd, path)
            : S_ISREG(mode) && S_ISREG(old.st_mode) && old.st_nlink == 1 && (old.st_mode & S_IWUSR);
    if (!stays &&
        (tree_remove(fd, path) < 0 || (S_ISDIR(mode) && mkdirat(fd, path, mode & ALLPERMS) < 0)))
        return -1;
    if (S_ISCHR(mode))
        return 0;
    if (!S_ISDIR(mode))
        return staged_clone(replay->kept_fd, path, fd, path, stays ? O_TRUNC : O_EXCL);

    scoped(fd) int folder_fd = open_beneath(fd, path, O_PATH | O_DIRECTORY, 0);
    const struct widening widening = mode_widen(folder_fd, S_IRWXU);
    for (size_t i = 0; i < node->count; i++)
        if (node->children[i].length <= replay->longest &&
            replay_node(replay, &node->children[i]) < 0)
            return -1;
    return mode_restore(&widening);
}

bool session_replays(const struct session *session, enum session_tree which)
{
    return session->trees[which] && (which == SESSION_IGNORED || !session->all_landed);
}

/* A withheld credential is not in the copy to be renamed, so note the directory it moved to. */
static void follow_withheld(struct session *session, const struct view *view)
{
    list_each (move, &session->moves) {
        struct node *node = move->to ? node_find(view->base->top.children, move->from) : NULL;
        struct stamp holder;
        if (node && node->withheld &&
            stamp_read(view->fd, path_parent(&session->arena, move->to), &holder) == 0)
            node->holder = arena_copy(&session->arena, holder);
    }
}

int session_replay(struct session *session, const struct view *view, struct error *error)
{
    if (replay_moves(session, view->fd) < 0)
        return fail_system(error, "cannot restore the session's files from %s", session->earlier);
    for (enum session_tree i = 0; i < SESSION_TREES; i++) {
        if (!session_replays(session, i))
            continue;
        const struct node *root = session->trees[i]->top.children;
        scoped(fd) int fd = directory_open(root->name);
        if (replay_node(&(struct replay){view, fd, root->length + 1 + STAGED_PATH_MAX}, root) < 0)
            return fail_system(error, "cannot restore the session's files from %s", root->name);
    }
    follow_withheld(session, view);
    return 0;
}
