#include "changes/submodules.h"

#include "base/directory.h"
#include "base/file.h"
#include "base/path.h"
#include "base/text.h"
#include "changes/modes.h"
#include "changes/quarantine.h"
#include "git/worktree.h"

int submodules_open(struct submodules *submodules, struct error *error)
{
    struct arena *arena = submodules->uplink->arena;
    list_each (repository, &submodules->git->repositories) {
        const struct git_layout *layout = &(*repository)->layout;
        scoped(buffer) struct buffer text = {0};
        if (!(*repository)->movable)
            continue;
        scoped(fd) int fd = directory_open(layout->root);
        if (fd < 0 || file_read_regular(fd, ".git", 2 * PATH_MAX, &text) < 0)
            return fail_system(error, "cannot read %s", layout->pointer);
        list_add(
            arena, &submodules->list,
            (struct submodule){layout, fd_take(&fd), arena_text(arena, buffer_text(&text)), NULL});
    }
    return 0;
}

static const char *root_now(struct arena *arena, const struct submodule *submodule)
{
    struct stat status;
    if (fstat(submodule->root_fd, &status) < 0 || !status.st_nlink)
        return NULL;
    return fd_current_path(arena, submodule->root_fd);
}

static bool holds_text(int dir_fd, const char *path, const char *text)
{
    scoped(buffer) struct buffer found = {0};
    return file_read_regular(dir_fd, path, strlen(text), &found) == 0 &&
           found.size == strlen(text) && text_equal(found.data, text);
}

static void set_aside(const struct submodules *submodules, const char *dot_git, const char *why)
{
    const struct uplink *uplink = submodules->uplink;
    const char *moved = quarantine(uplink, dot_git, submodules->plan->context.run_id);
    if (moved)
        uplink_notice(uplink, "%s at %s, so its .git was moved to %s", why,
                      path_parent(uplink->arena, dot_git), moved);
}

/* Restores a submodule's `.git` file. One that is gone stays gone, as after `submodule deinit`. */
static void reconnect(const struct submodules *submodules, const struct submodule *submodule)
{
    const struct uplink *uplink = submodules->uplink;
    const struct git_layout *layout = submodule->layout;
    const bool moved = !text_equal(submodule->root, layout->root);
    const char *text = moved ? git_submodule_pointer(uplink->arena, layout->folder, submodule->root)
                             : submodule->pointer_text;
    struct stat status;
    struct error error;
    const struct widening widening = mode_widen(submodule->root_fd, S_IRWXU);
    const bool exists = fstatat(submodule->root_fd, ".git", &status, AT_SYMLINK_NOFOLLOW) == 0;
    if (exists && !holds_text(submodule->root_fd, ".git", text)) {
        if (!S_ISREG(status.st_mode))
            set_aside(submodules, path_join(uplink->arena, submodule->root, ".git"),
                      "the run replaced the repository of the submodule");
        else if (!moved)
            uplink_notice(uplink, "the run rewrote %s, so it was restored", layout->pointer);
        if ((unlinkat(submodule->root_fd, ".git", 0) < 0 && errno != ENOENT) ||
            file_create(submodule->root_fd, ".git", text, strlen(text), DEFFILEMODE) < 0)
            uplink_report(uplink, REASON_PROTECTED_PATH_CREATED,
                          "cannot restore %s/.git (%s); check it before you run git there",
                          submodule->root, strerror(errno));
    }
    mode_restore(&widening);
    if (moved && git_submodule_set_root(uplink, layout->folder, submodule->root, &error) < 0)
        uplink_report(uplink, error.reason, "cannot tell the submodule's move to %s: %s",
                      submodule->root, error.message);
}

/* Sets aside a `.git` at the old path, unless git has checked the submodule out there again. */
static void check_old_place(const struct submodules *submodules, struct submodule *submodule)
{
    const struct git_layout *layout = submodule->layout;
    list_each (other, &submodules->list)
        if (text_equal(other->root, layout->root))
            return;
    if (!submodule->root && holds_text(AT_FDCWD, layout->pointer, submodule->pointer_text))
        submodule->root = layout->root;
    else
        set_aside(submodules, layout->pointer, "the run replaced the submodule");
}

void submodules_settle(struct submodules *submodules, struct git_run *git)
{
    list_each (submodule, &submodules->list)
        if ((submodule->root = root_now(submodules->uplink->arena, submodule)))
            reconnect(submodules, submodule);
    list_each (submodule, &submodules->list) {
        check_old_place(submodules, submodule);
        git_run_note_root(git, submodule->layout->folder, submodule->root);
    }
    list_each (path, &submodules->git->vacancies)
        set_aside(submodules, *path, "the host has not checked out the submodule");
}

void submodules_release(struct submodules *submodules)
{
    list_each (submodule, &submodules->list)
        fd_release(&submodule->root_fd);
}
