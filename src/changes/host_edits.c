#include "changes/host_edits.h"

#include "base/file.h"
#include "changes/files.h"

struct search {
    struct arena *arena;
    int fd;
    const struct stage_record *record;
    const char *found;
};

/* A file that is gone has no time of its own, so its folder's must do. */
static bool is_changed(void *owner, const struct tracked_file *file)
{
    const char *path = file->path;
    struct search *search = owner;
    struct stat status;
    if (fstatat(search->fd, path, &status, AT_SYMLINK_NOFOLLOW) < 0) {
        scoped(arena) struct arena arena = {0};
        if (file->sparse)
            return false;
        staged_status(search->fd, staged_nearest_folder(&arena, search->fd, path), &status);
    } else if (S_ISDIR(status.st_mode)) {
        return false;
    }
    if (staged_changed_since(&status, search->record->since_us) &&
        !staged_find(&search->record->files, path))
        search->found = arena_text(search->arena, path);
    return search->found;
}

const char *host_edit_find(struct arena *arena, const struct git_worktree *worktree,
                           const char *workspace, const struct stage_record *record)
{
    scoped(fd) int fd = open_no_links(AT_FDCWD, workspace, O_PATH | O_DIRECTORY, 0);
    struct search search = {arena, fd, record, fd < 0 ? workspace : NULL};
    if (fd >= 0)
        git_worktree_visit(worktree, workspace, is_changed, &search);
    return search.found;
}
