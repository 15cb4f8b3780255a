#include "changes/host_edits.h"

#include "base/directory.h"
#include "base/file.h"
#include "base/text.h"
#include "changes/files.h"

struct search {
    struct arena *arena;
    int fd;
    const struct stage_record *record;
    struct strings *found;
    size_t most;
};

/* A deleted file has no time of its own, so that of its nearest directory stands in. */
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
        list_add(search->arena, search->found, arena_text(search->arena, path));
    return search->found->count >= search->most;
}

void host_edits_list(struct arena *arena, const struct git_worktree *worktree,
                     const char *workspace, const struct stage_record *record, size_t most,
                     struct strings *found)
{
    scoped(fd) int fd = directory_open(workspace);
    if (fd < 0)
        list_add(arena, found, workspace);
    else if (found->count < most)
        git_worktree_visit(worktree, workspace, is_changed,
                           &(struct search){arena, fd, record, found, most});
}

const char *host_edit_find(struct arena *arena, const struct git_worktree *worktree,
                           const char *workspace, const struct stage_record *record)
{
    struct strings found = {0};
    host_edits_list(arena, worktree, workspace, record, 1, &found);
    return found.count ? found.items[0] : NULL;
}

static const char *branch_text(const char *ref)
{
    static const char prefix[] = "refs/heads/";
    if (!ref)
        return "no branch";
    return text_starts(ref, prefix) ? ref + strlen(prefix) : ref;
}

/* A receipt holds a branch name that is not UTF-8 only in escaped form, so that matches too. */
const char *host_branch_change(struct arena *arena, const char *at_launch, const char *now)
{
    scoped(buffer) struct buffer escaped = {0};
    text_append_utf8(&escaped, now ?: "");
    if (text_equal(now, at_launch) || text_equal(buffer_text(&escaped), at_launch))
        return NULL;
    return arena_printf(arena, "the run began on %.300s, and the workspace is now on %.300s",
                        branch_text(at_launch), branch_text(now));
}
