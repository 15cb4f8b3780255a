#include "git/worktree.h"

#include "base/file.h"
#include "base/path.h"
#include "base/text.h"
#include "base/units.h"
#include "git/hooks.h"
#include "git/runner.h"

#include <stdio.h>

static void add_index(struct arena *arena, struct git_worktree *found,
                      const struct git_repository *repository)
{
    const struct git_layout *layout = &repository->layout;
    list_add(arena, &found->indexes,
             (struct tracked_index){layout->root, repository->index, layout->id_size,
                                    git_refs_resolve(&repository->refs, "HEAD")});
}

static struct git_worktree describe(struct arena *arena, const struct git_repository *outer)
{
    struct git_worktree found = {
        .hooks = outer->hooks,
        .head = git_refs_resolve(&outer->refs, "HEAD"),
        .branch = git_branch(&outer->refs),
        .sha256_ids = outer->layout.id_size == GIT_SHA256_SIZE,
    };
    add_index(arena, &found, outer);
    return found;
}

struct git_worktree git_worktree_planned(struct arena *arena, const struct git_plan *git,
                                         const char *workspace, const char *home)
{
    if (!git->workspace)
        return git_worktree_read(arena, workspace, home);
    struct git_worktree found = describe(arena, git->workspace);
    list_each (inner, &git->repositories)
        if ((*inner)->layout.root && path_below((*inner)->layout.root, workspace))
            add_index(arena, &found, *inner);
    return found;
}

static enum sight see_all(void *owner, const char *path)
{
    (void)owner;
    (void)path;
    return SIGHT_READ;
}

static struct git_path resolve(void *arena, const char *path)
{
    const char *real = real_path(arena, path);
    struct git_path found = {.path = real ?: arena_text(arena, path)};
    found.exists = real && stat(real, &found.status) == 0;
    return found;
}

/* This reader follows every symlink, as the host's git does. No run sees what it reads. */
static struct git_reader host_reader(struct arena *arena, const char *home)
{
    const struct git_view view = {home, arena, see_all, resolve};
    return (struct git_reader){arena, arena_copy(arena, view), arena_new(arena, struct error)};
}

static bool read_at(const struct git_reader *reader, const char *root,
                    struct git_repository *repository)
{
    struct git_layout layout;
    *repository = (struct git_repository){0};
    return git_layout_find(reader, root, NULL, &layout) > 0 &&
           git_repository_read(reader, &layout, false, repository) == 0;
}

struct git_worktree git_worktree_read(struct arena *arena, const char *workspace, const char *home)
{
    const struct git_reader reader = host_reader(arena, home);
    struct git_repository outer;
    const char *root = workspace;
    for (; !read_at(&reader, root, &outer); root = path_parent(arena, root))
        if (!root[1])
            return (struct git_worktree){0};

    git_hooks_find(&reader, &outer);
    struct git_worktree found = describe(arena, &outer);
    list_each (name, &outer.submodules) {
        struct git_repository inner;
        const char *path = path_join(arena, root, *name);
        if (path_below(path, workspace) && read_at(&reader, path, &inner))
            add_index(arena, &found, &inner);
    }
    return found;
}

bool git_worktree_same(const struct git_worktree *left, const struct git_worktree *right)
{
    for (size_t i = 0; i < left->indexes.count && i < right->indexes.count; i++)
        if (memcmp(&left->indexes.items[i].index.modified, &right->indexes.items[i].index.modified,
                   sizeof(struct timespec)) != 0)
            return false;
    return left->indexes.count == right->indexes.count;
}

void git_worktree_visit(const struct git_worktree *worktree, const char *workspace,
                        bool (*visit)(void *owner, const struct tracked_file *file), void *owner)
{
    list_each (tracked, &worktree->indexes) {
        const bool inner = path_below(tracked->root, workspace);
        const char *between = inner ? path_relative(tracked->root, workspace)
                                    : path_relative(workspace, tracked->root);
        struct git_index_reader reader = git_index_start(&tracked->index, tracked->id_size);
        for (struct git_index_entry entry; git_index_next(&reader, &entry);) {
            char joined[2 * PATH_MAX];
            const char *path = entry.name;
            if (inner) {
                snprintf(joined, sizeof joined, "%s/%s", between, entry.name);
                path = joined;
            } else if (!text_equal(between, ".")) {
                path = path_below(entry.name, between) ? path_relative(entry.name, between) : NULL;
            }
            const struct tracked_file file = {path, entry.more_flags & MORE_FLAG_SKIP_WORKTREE,
                                              tracked, &entry};
            if (path && visit(owner, &file))
                return;
        }
    }
}

/* A file that is as new as the index may have been written again within the same clock tick. */
bool git_tracked_is_clean(const struct tracked_file *file, uint64_t inode, int64_t changed,
                          uint64_t size)
{
    return git_index_field(file->entry, INDEX_INODE) == (uint32_t)inode &&
           git_index_field(file->entry, INDEX_SIZE) == size &&
           git_index_field(file->entry, INDEX_CHANGED_SECONDS) == changed / SECOND &&
           git_index_field(file->entry, INDEX_CHANGED_NANOSECONDS) == changed % SECOND &&
           changed < nanoseconds_of(file->index->index.modified);
}

static struct git_bytes read_named(const struct git_reader *reader, const char *path)
{
    if (!path)
        return (struct git_bytes){0};
    return git_read_optional(reader, "/", resolve(reader->arena, path).path);
}

struct git_storage git_storage_read(struct arena *arena, const struct git_worktree *worktree,
                                    const char *home)
{
    const struct git_reader reader = host_reader(arena, home);
    struct git_layout layout;
    if (git_layout_find(&reader, worktree->indexes.items[0].root, NULL, &layout) <= 0)
        return (struct git_storage){0};
    const struct git_host_settings settings =
        git_settings_of_host(&reader, &layout, worktree->branch);
    const struct git_config *config = &settings.kept;
    return (struct git_storage){
        .callers_attributes = read_named(&reader, settings.attributes_path),
        .own_attributes = git_read_optional(&reader, layout.common, "info/attributes"),
        .converts_crlf = git_config_flag(config, "core.autocrlf") ||
                         text_equal(git_config_get(config, "core.autocrlf"), "input"),
        .ignores_modes =
            git_config_get(config, "core.filemode") && !git_config_flag(config, "core.filemode"),
    };
}

bool git_exclusions_read(struct arena *arena, const char *root, const char *home,
                         struct git_exclusions *exclusions)
{
    const struct git_reader reader = host_reader(arena, home);
    struct git_repository repository = {0};
    if (root && !read_at(&reader, root, &repository))
        return false;
    const struct git_host_settings settings = git_settings_of_host(
        &reader, root ? &repository.layout : NULL, git_branch(&repository.refs));
    const struct git_bytes callers = read_named(&reader, settings.excludes_path);
    *exclusions = (struct git_exclusions){
        .patterns = arena_printf(arena, "%s\n%s\n", git_skip_bom(callers.data),
                                 git_skip_bom(repository.excludes.data)),
        .ignore_case = git_config_flag(&settings.kept, "core.ignorecase"),
        .sha256_ids = repository.layout.id_size == GIT_SHA256_SIZE,
        .git_folder = repository.layout.folder,
        .index_modified = repository.index.modified,
    };
    struct git_index_reader entries = git_index_start(&repository.index, repository.layout.id_size);
    for (struct git_index_entry entry; git_index_next(&entries, &entry);)
        list_add(arena, &exclusions->tracked, arena_text(arena, entry.name));
    return true;
}

const char *git_submodule_find(struct arena *arena, const char *root)
{
    const struct git_reader reader = host_reader(arena, "/");
    struct git_layout layout;
    if (git_layout_find(&reader, root, NULL, &layout) <= 0 || !git_layout_is_submodule(&layout))
        return NULL;
    return layout.folder;
}

/* A relative path. Git connects a submodule by those, so that the repository can be moved. */
static const char *way_between(struct arena *arena, const char *from, const char *to)
{
    scoped(buffer) struct buffer way = {0};
    for (; !path_within(to, from); from = path_parent(arena, from))
        buffer_append_text(&way, "../");
    buffer_append_text(&way, path_relative(to, from));
    return arena_text(arena, way.data);
}

const char *git_submodule_pointer(struct arena *arena, const char *git_folder, const char *root)
{
    return arena_printf(arena, "gitdir: %s\n", way_between(arena, root, git_folder));
}

int git_submodule_set_root(const struct uplink *uplink, const char *git_folder, const char *root,
                           struct error *error)
{
    if (uplink)
        return uplink_move_submodule(uplink, git_folder, root, error);
    scoped(arena) struct arena arena = {0};
    /* Inside the repository, git would first try to enter the working tree's old place. */
    const struct git_call call = {WORDS("config", "--file", path_join(&arena, git_folder, "config"),
                                        "core.worktree", way_between(&arena, git_folder, root)),
                                  .folder = "/"};
    return git_call_run(&call, NULL, NULL, error);
}
