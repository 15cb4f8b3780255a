#include "changes/uncommitted.h"

#include "base/lists.h"
#include "base/path.h"
#include "base/text.h"
#include "changes/files.h"
#include "changes/ignore.h"

/* Untracked files are hashed anew in every run, so a run does not wait for many. */
enum {
    UNTRACKED_FILES_MAX = 1000,
    UNTRACKED_BYTES_MAX = 32 << 20,
};

struct search {
    struct arena *arena;
    const struct view *view;
    const struct staged_files *patch;
    struct uncommitted *found;
    struct ignorer *ignorer;
    size_t untracked_files;
    uint64_t untracked_bytes;
};

static void check_submodule(struct search *search, const struct tracked_file *file)
{
    const char *root = path_join(search->arena, search->view->plan->workspace, file->path);
    const char *id =
        git_id_text(search->arena, file->index->id_size, file->entry->fixed + INDEX_STAT_BYTES);
    list_add(search->arena, &search->found->submodules, arena_text(search->arena, file->path));
    list_each (inner, &search->view->stage->worktree.indexes)
        if (text_equal(inner->root, root) &&
            !(text_equal(inner->head, id) && git_index_has_tree(&inner->index, inner->id_size)))
            search->found->is_unknown = true;
}

/* An unmerged entry, and one that is only intended, has no metadata, so its file is a suspect. */
static bool check_tracked(void *owner, const struct tracked_file *file)
{
    struct search *search = owner;
    const struct view *view = search->view;
    const struct node *node = node_find_tracked(view->base->top.children, file->path);
    struct git_version indexed = {.mode = git_index_field(file->entry, INDEX_MODE)};
    memcpy(indexed.id.bytes, file->entry->fixed + INDEX_STAT_BYTES, file->index->id_size);
    if (indexed.mode == INDEX_MODE_GITLINK) {
        check_submodule(search, file);
        return false;
    }
    const struct staged_file *patched = staged_find(search->patch, file->path);
    if (patched) {
        search->found->patched[patched - search->patch->items] = indexed;
        return false;
    }
    if (node_is_file(node) && (node->withheld || node_is_as_indexed(node, file)))
        return false;
    if (!node && (file->sparse || paths_hold(&view->stage->hidden, file->path)))
        return false;
    list_add(search->arena, &search->found->suspects,
             (struct suspect){arena_text(search->arena, file->path),
                              node_is_file(node) ? node : NULL, indexed,
                              file->index != view->stage->worktree.indexes.items});
    return false;
}

static void add_untracked(struct search *search, const char *path, const struct node *node)
{
    struct uncommitted *found = search->found;
    search->untracked_bytes += node->stamp.size;
    found->is_unknown = ++search->untracked_files > UNTRACKED_FILES_MAX ||
                        search->untracked_bytes > UNTRACKED_BYTES_MAX ||
                        paths_find_around(&found->submodules, path);
    list_add(search->arena, &found->suspects, (struct suspect){path, .node = node});
}

/*
 * Recurses no deeper than STAGED_PATH_MAX allows, since the copy has cleared longer paths' modes.
 */
static int find_untracked(struct search *search, const struct node *directory, struct error *error)
{
    for (size_t i = 0; i < directory->count && !search->found->is_unknown; i++) {
        const struct node *node = &directory->children[i];
        const bool is_directory = node_is_folder(node);
        if (node->withheld || node->layered || staged_name_is_git(node->name) ||
            (!is_directory && (node->tracked || !staged_mode(node->stamp.mode))))
            continue;
        const char *path = node_relative_path(search->arena, node);
        const ptrdiff_t ignored =
            node->tracked ? 0 : ignorer_ask(search->ignorer, BEFORE, path, is_directory, error);
        if (ignored < 0 || (!ignored && is_directory && find_untracked(search, node, error) < 0))
            return -1;
        if (!ignored && !is_directory && !staged_find(search->patch, path))
            add_untracked(search, path, node);
    }
    return 0;
}

int uncommitted_find(struct arena *arena, const struct view *view, const struct git_plan *git,
                     int host_fd, const struct staged_files *patch, struct uncommitted *found,
                     struct error *error)
{
    scoped(ignorer) struct ignorer *ignorer = ignorer_for_tree(view->plan, git, host_fd);
    struct search search = {arena, view, patch, found, .ignorer = ignorer};
    *found =
        (struct uncommitted){.patched = arena_alloc(arena, patch->count * sizeof *found->patched)};
    git_worktree_visit(&view->stage->worktree, view->plan->workspace, check_tracked, &search);
    paths_sort_unique(&found->submodules);
    return find_untracked(&search, view->base->top.children, error);
}
