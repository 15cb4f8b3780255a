#include "changes/layer.h"

#include "authority/names.h"
#include "base/directory.h"
#include "base/file.h"
#include "base/lists.h"
#include "base/path.h"
#include "base/text.h"
#include "changes/files.h"
#include "changes/ignore.h"
#include "changes/layer_cache.h"
#include "changes/layer_key.h"

struct layer *layer_new(struct arena *arena, const struct plan *plan,
                        const struct stage_plan *stage, const struct git_plan *git)
{
    struct layer layer = {arena, plan, stage, git, .files_fd = -1, .lock_fd = -1};
    return arena_copy(arena, layer);
}

int layer_use(struct layer *layer, const char *folder, struct digest key, int lock_fd,
              struct error *error)
{
    scoped(fd) int lock = lock_fd;
    scoped(fd) int fd = directory_open(path_join(layer->arena, folder, LAYER_FILES));
    scoped(buffer) struct buffer list = {0};
    if (fd < 0 || file_read_regular(AT_FDCWD, path_join(layer->arena, folder, LAYER_TOPS),
                                    STAGED_BYTES_MAX, &list) < 0)
        return fail_system(error, "the layer in %s is damaged, so remove that directory", folder);
    fd_release(&layer->files_fd);
    fd_release(&layer->lock_fd);
    layer->files_fd = fd_take(&fd);
    layer->lock_fd = fd_take(&lock);
    layer->folder = folder;
    layer->key = key;
    layer->stored = strings_split_nul(layer->arena, list.data, list.size);
    paths_sort_unique(&layer->stored);
    return 0;
}

size_t layer_top_length(const struct layer *layer, const char *path)
{
    const char *top = layer ? paths_find_around(&layer->tops, path) : NULL;
    return top ? strlen(top) : 0;
}

/* Makes a node of the layer's scan, with all below it, one of the workspace's. */
static void adopt(struct node *node, const struct node *parent, size_t longest)
{
    node->parent = parent;
    node->length = parent->length + 1 + strlen(node->name);
    node->layered = true;
    if (node->length > longest)
        node->count = 0;
    for (size_t i = 0; i < node->count; i++)
        adopt(&node->children[i], node, longest);
}

/* The children get a new array, so their own children must be pointed at them again. */
static void graft(const struct layer *layer, struct tree *base, struct node *folder,
                  const struct node *layered)
{
    struct LIST(struct node) children = {0};
    struct LIST(const struct node *) sources = {0};
    scoped(arena) struct arena arena = {0};
    for (struct node_pairs pairs = {folder, layered, .left = NULL}; node_pairs_next(&pairs);) {
        const bool replaces =
            pairs.right &&
            (!pairs.left || paths_contain(&layer->tops, node_relative_path(&arena, pairs.right)));
        list_add(&base->arena, &children, *(replaces ? pairs.right : pairs.left));
        children.items[children.count - 1].layered = replaces;
        list_add(&arena, &sources, pairs.right);
    }
    folder->children = children.items;
    folder->count = children.count;
    for (size_t i = 0; i < children.count; i++) {
        struct node *child = &children.items[i];
        if (child->layered)
            adopt(child, folder, base->top.children->length + 1 + STAGED_PATH_MAX);
        for (size_t inner = 0; inner < child->count; inner++)
            child->children[inner].parent = child;
        if (!child->layered && node_is_folder(child) && node_is_folder(sources.items[i]))
            graft(layer, base, child, sources.items[i]);
    }
}

/* As in a fresh clone, so that the layer depends on nothing that the host has installed or built.
 */
static int drop_ignored(const struct layer *layer, struct ignorer *ignorer, struct node *folder,
                        struct error *error)
{
    const struct strings *dependencies = &layer->plan->permissions.boundary.names.dependencies;
    for (struct node *node = folder->children; node && node < folder->children + folder->count;
         node++) {
        if (!node_is_folder(node) || staged_name_is_git(node->name))
            continue;
        scoped(arena) struct arena arena = {0};
        const char *path = node_relative_path(&arena, node);
        if (strlen(path) > STAGED_PATH_MAX)
            continue;
        const ptrdiff_t ignored = ignorer_ask(ignorer, BEFORE, path, true, error);
        if (ignored > 0 || (!node->tracked && names_match(dependencies, path))) {
            node->withheld = true;
            node->count = 0;
        } else if (ignored < 0 || drop_ignored(layer, ignorer, node, error) < 0) {
            return -1;
        }
    }
    return 0;
}

static int take_cached(struct layer *layer, struct error *error)
{
    const char *folder = layer_cache_path(layer->arena, layer->plan, &layer->host_key);
    const int lock_fd = layer_cache_try(folder);
    if (lock_fd < 0)
        return 0;
    layer->was_cached = true;
    return layer_use(layer, layer_cache_files(layer->arena, folder), layer->host_key, lock_fd,
                     error);
}

int layer_put_in(struct layer *layer, struct tree *base, int host_fd, struct arena *arena,
                 struct strings *needed, struct error *error)
{
    struct node *root = base->top.children;
    const bool is_first = !layer->first.hex[0];
    node_mark_tracked(root, &layer->stage->worktree);
    layer->inputs = layer_find_inputs(layer, root);
    struct layer_inputs inputs = {0};
    list_each (path, &layer->inputs)
        list_add(arena, &inputs, (struct layer_input){*path, host_fd});
    const struct digest digest = layer_digest(layer, &inputs);
    layer->host_key = layer_key(layer, &digest);
    list_add_all(arena, needed, &layer->inputs);
    if (is_first)
        layer->first = digest;
    if (is_first && take_cached(layer, error) < 0)
        return -1;
    layer->tops = (struct strings){0};
    if (layer->is_bare || !layer->folder) {
        scoped(ignorer) struct ignorer *ignorer =
            ignorer_for_tree(layer->plan, layer->git, host_fd);
        return drop_ignored(layer, ignorer, root, error);
    }
    struct tree *files = tree_scan_folder(path_join(arena, layer->folder, LAYER_FILES),
                                          &layer->stage->hidden, false, error);
    if (!files)
        return -1;
    tree_close(files);
    base->grafted = files;
    /* What git has come to track since the set-up is the project's own. */
    list_each (top, &layer->stored) {
        const struct node *own = node_find(root, *top);
        struct node *layered = node_find(files->top.children, *top);
        if (layered && own && own->tracked)
            layered->stamp.mode = 0;
        else if (layered)
            list_add(layer->arena, &layer->tops, *top);
    }
    graft(layer, base, root, files->top.children);
    list_add_all(arena, needed, &layer->tops);
    return 0;
}

/* No patch changes an ignored input, such as a library's lock file, though a set-up or a run may.
 */
void layer_read_inputs(struct layer *layer, int view_fd, const struct strings *changed)
{
    scoped(arena) struct arena arena = {0};
    scoped(fd) int host_fd = directory_open(layer->plan->workspace);
    scoped(ignorer) struct ignorer *ignorer = ignorer_for_tree(layer->plan, layer->git, host_fd);
    struct strings touched = layer_inputs_among(&arena, layer, changed);
    struct strings paths = {0};
    struct layer_inputs inputs = {0};
    paths_sort_unique(&touched);
    list_add_all(&arena, &paths, &layer->inputs);
    list_add_all(&arena, &paths, &touched);
    paths_sort_unique(&paths);
    list_each (path, &paths) {
        struct error unknown;
        const bool is_ignored = layer_top_length(layer, *path) ||
                                (paths_contain(&touched, *path) &&
                                 ignorer_ask(ignorer, BEFORE, *path, false, &unknown) > 0);
        list_add(&arena, &inputs, (struct layer_input){*path, is_ignored ? host_fd : view_fd});
    }
    const struct digest digest = layer_digest(layer, &inputs);
    layer->view_key = layer_key(layer, &digest);
}
