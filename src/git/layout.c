#include "git/layout.h"

#include "base/file.h"
#include "base/path.h"
#include "base/text.h"
#include "base/units.h"
#include "git/index.h"

enum {
    WITNESSES_MAX = 256,
};

bool git_layout_linked(const struct git_layout *layout)
{
    return !text_equal(layout->folder, layout->common);
}

bool git_layout_is_submodule(const struct git_layout *layout)
{
    return layout->pointer && !git_layout_linked(layout) &&
           git_config_get(&layout->config, "core.worktree");
}

static bool holds(const struct git_reader *reader, const char *folder, const char *name)
{
    struct stat status;
    return lstat(path_join(reader->arena, folder, name), &status) == 0;
}

static int64_t nanoseconds(int64_t seconds, int64_t fraction)
{
    return nanoseconds_of((struct timespec){seconds, fraction});
}

/* When the file was created. Where no birth time is kept, the change time stands in for it. */
static int64_t birth_of(const char *path, uint64_t *inode)
{
    scoped(fd) int fd = open_no_links(AT_FDCWD, path, O_PATH | O_NOFOLLOW, 0);
    struct statx status;
    if (fd < 0 || statx(fd, "", AT_EMPTY_PATH, STATX_BTIME | STATX_BASIC_STATS, &status) < 0)
        return INT64_MAX;
    *inode = status.stx_ino;
    const struct statx_timestamp born =
        status.stx_mask & STATX_BTIME ? status.stx_btime : status.stx_ctime;
    return nanoseconds(born.tv_sec, born.tv_nsec);
}

/*
 * Whether the index lists a file of this working tree, by its inode, that already existed when the
 * entry was written. A run cannot forge that, since it cannot create a file in the past.
 */
static bool index_knows_root(const struct git_reader *reader, const struct git_layout *layout)
{
    struct git_bytes index;
    struct strings submodules;
    if (git_index_read(reader, layout->folder, layout->id_size, false, &index, &submodules) < 0)
        return false;
    struct git_index_entry entry;
    struct git_index_reader entries = git_index_start(&index, layout->id_size);
    for (int seen = 0; seen < WITNESSES_MAX && git_index_next(&entries, &entry); seen++) {
        uint64_t inode = 0;
        const int64_t born = birth_of(path_join(reader->arena, layout->root, entry.name), &inode);
        if ((uint32_t)inode == git_index_field(&entry, INDEX_INODE) &&
            born <= nanoseconds(git_index_field(&entry, INDEX_CHANGED_SECONDS),
                                git_index_field(&entry, INDEX_CHANGED_NANOSECONDS)))
            return true;
    }
    return false;
}

/* `git init --separate-git-dir` writes the `.git` file just before it fills the git directory. */
static bool made_with_pointer(const struct git_reader *reader, const struct git_layout *layout)
{
    uint64_t inode;
    struct stat pointer;
    const int64_t filled = birth_of(path_join(reader->arena, layout->folder, "objects"), &inode);
    if (lstat(layout->pointer, &pointer) < 0)
        return false;
    const int64_t written = nanoseconds_of(pointer.st_ctim);
    return written <= filled && written > filled - SECOND;
}

static bool points_back(const struct git_reader *reader, const struct git_layout *layout)
{
    if (git_layout_linked(layout)) {
        const char *back = git_read_line(reader, layout->folder, "gitdir");
        const char *worktrees = path_join(reader->arena, layout->common, "worktrees");
        return back && text_equal(path_parent(reader->arena, layout->folder), worktrees) &&
               text_equal(
                   git_resolve(reader, layout->folder, path_parent(reader->arena, back)).path,
                   layout->root);
    }
    const char *worktree = git_config_get(&layout->config, "core.worktree");
    if (worktree)
        return text_equal(git_resolve(reader, layout->folder, worktree).path, layout->root);
    /* A separate git directory does not name its working tree. */
    return !text_equal(path_name(layout->folder), ".git") &&
           !git_config_flag(&layout->config, "core.bare") &&
           (made_with_pointer(reader, layout) || index_knows_root(reader, layout));
}

static bool needs_no_proof(const struct git_reader *reader, const struct git_layout *parent,
                           const char *folder)
{
    return git_sight(reader->view, folder) >= SIGHT_READ ||
           (parent && (path_below(folder, parent->folder) || text_equal(folder, parent->common)));
}

static int check_ownership(const struct git_reader *reader, const struct git_layout *parent,
                           const struct git_layout *layout)
{
    const bool own_folder = !layout->pointer || needs_no_proof(reader, parent, layout->folder);
    if (own_folder &&
        (!git_layout_linked(layout) || needs_no_proof(reader, parent, layout->common)))
        return 0;
    if (points_back(reader, layout))
        return 0;
    return fail(reader->error, REASON_PATH_ESCAPES,
                "%s/.git leads to %s, which is outside the boundary and does not point back; if it "
                "is this tree's repository, %sgrant it with --read",
                layout->root, layout->common,
                git_layout_linked(layout) ? "run `git worktree repair` or " : "");
}

static int read_config(const struct git_reader *reader, struct git_layout *layout)
{
    struct git_bytes text;
    if (git_read(reader, layout->common, "config", &text) < 0)
        return -1;
    if (text.data && !git_config_parse(reader->arena, text.data, &layout->config))
        return git_fail_damaged(reader, layout->common, "config");
    const char *format = git_config_get(&layout->config, "extensions.objectformat");
    layout->id_size = text_equal(format, "sha256") ? GIT_SHA256_SIZE : GIT_SHA1_SIZE;
    layout->reftables =
        text_equal(git_config_get(&layout->config, "extensions.refstorage"), "reftable");
    return 0;
}

/* Sets `written` and `folder` from a `.git` file or symlink. False if it leads to no directory. */
static bool follow_pointer(const struct git_reader *reader, struct git_layout *layout)
{
    struct git_path target = git_resolve(reader, layout->root, ".git");
    if (target.exists && S_ISREG(target.status.st_mode)) {
        const char *line = git_read_line(reader, layout->root, ".git");
        if (!line || !text_starts(line, "gitdir: "))
            return false;
        layout->written = path_join(reader->arena, layout->root, line + strlen("gitdir: "));
        target = git_resolve(reader, layout->root, layout->written);
    }
    layout->folder = target.path;
    return target.exists && S_ISDIR(target.status.st_mode);
}

int git_layout_find(const struct git_reader *reader, const char *root,
                    const struct git_layout *parent, struct git_layout *layout)
{
    const char *dot_git = path_join(reader->arena, root, ".git");
    *layout = (struct git_layout){.root = root, .written = dot_git, .folder = dot_git};
    struct stat status;
    if (lstat(dot_git, &status) < 0)
        return 0;
    layout->pointer = S_ISDIR(status.st_mode) ? NULL : dot_git;
    if (layout->pointer && !follow_pointer(reader, layout))
        return 0;

    const char *common = git_read_line(reader, layout->folder, "commondir");
    layout->common = common ? git_resolve(reader, layout->folder, common).path : layout->folder;
    if (!holds(reader, layout->folder, "HEAD") || !holds(reader, layout->common, "objects") ||
        !holds(reader, layout->common, "refs"))
        return 0;
    if (read_config(reader, layout) < 0 || check_ownership(reader, parent, layout) < 0)
        return -1;
    return 1;
}

struct git_layout git_layout_main(struct arena *arena, const struct git_layout *linked)
{
    struct git_layout main = *linked;
    main.written = main.folder = linked->common;
    main.pointer = NULL;
    main.root = text_equal(path_name(main.folder), ".git") ? path_parent(arena, main.folder) : NULL;
    return main;
}
