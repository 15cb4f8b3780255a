#include "changes/restamp.h"

#include "base/path.h"
#include "base/units.h"

struct restamper {
    const struct view *view;
    bool changed;
};

static bool restamp_entry(void *owner, const struct tracked_file *file)
{
    struct restamper *restamper = owner;
    const struct view *view = restamper->view;
    const struct node *node = node_find(view->base->top.children, file->path);
    /* Git compares whole seconds, so it might miss a write in the second that the copy was made. */
    if (!node_is_file(node) || !node_is_as_indexed(node, file) ||
        node->stamp.changed / SECOND >= view->copied / SECOND)
        return false;
    git_index_set_field(file->entry, INDEX_INODE, (uint32_t)node->stamp.inode);
    git_index_set_field(file->entry, INDEX_CHANGED_SECONDS,
                        (uint32_t)(node->stamp.changed / SECOND));
    git_index_set_field(file->entry, INDEX_CHANGED_NANOSECONDS,
                        (uint32_t)(node->stamp.changed % SECOND));
    restamper->changed = true;
    return false;
}

static void restamp(const void *owner, struct arena *arena, const struct git_layout *layout,
                    struct git_bytes *index)
{
    struct restamper restamper = {owner, false};
    if (!restamper.view->base)
        return;
    struct git_worktree worktree = {0};
    index->data = arena_bytes(arena, index->data, index->size);
    list_add(arena, &worktree.indexes,
             (struct tracked_index){layout->root, *index, layout->id_size, NULL});
    git_worktree_visit(&worktree, restamper.view->place->workspace, restamp_entry, &restamper);
    if (restamper.changed)
        git_index_update_checksum(index, layout->id_size);
}

void restamp_indexes(const struct git_plan *git, const struct view *view)
{
    const char *workspace = view->place->workspace;
    list_each (repository, &git->repositories) {
        const char *root = (*repository)->layout.root;
        if (root && (path_within(root, workspace) || path_within(workspace, root)))
            (*repository)->index_hook = (struct index_hook){restamp, view};
    }
}
