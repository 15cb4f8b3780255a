#include "changes/list.h"

#include "base/lists.h"
#include "base/path.h"
#include "base/text.h"
#include "changes/files.h"

struct level {
    struct node_pairs pairs;
    ptrdiff_t listed; /* the directory's index in the list, or -1 */
};

static bool differs(const struct node *before, const struct node *after)
{
    if (!before || !after || before->stamp.mode != after->stamp.mode)
        return true;
    if (!node_is_folder(after))
        return before->stamp.changed != after->stamp.changed ||
               !stamps_same_contents(&before->stamp, &after->stamp);
    return !stamps_same_file(&before->stamp, &after->stamp) || !before->count != !after->count;
}

static const char *path_of(struct arena *arena, const struct node *node, const char *workspace)
{
    const struct node *root = node;
    size_t depth = 0;
    for (; root->parent->parent; root = root->parent)
        if (++depth > STAGED_PATH_MAX / 2)
            return NULL;
    const char *start = workspace ? workspace : root->name;
    if (node->length > strlen(start) + 1 + STAGED_PATH_MAX)
        return NULL;
    const char *path = node_path(arena, node);
    return path_below(path, start) ? path_relative(path, start) : NULL;
}

static int compare_listed(const void *left, const void *right)
{
    return path_compare((*(struct difference *const *)left)->path,
                        (*(struct difference *const *)right)->path);
}

static int compare_before(const void *left, const void *right)
{
    return stamps_compare_files(&(*(struct difference *const *)left)->before->stamp,
                                &(*(struct difference *const *)right)->before->stamp);
}

static int compare_after(const void *left, const void *right)
{
    return stamps_compare_files(&(*(struct difference *const *)left)->after->stamp,
                                &(*(struct difference *const *)right)->after->stamp);
}

static void make_indexes(struct arena *arena, struct differences *found, bool in_order)
{
    list_each (difference, &found->all) {
        if (!difference->path)
            continue;
        list_add(arena, &found->by_path, difference);
        if (difference->before)
            list_add(arena, &found->by_inode[BEFORE], difference);
        if (difference->after)
            list_add(arena, &found->by_inode[AFTER], difference);
    }
    if (!in_order)
        list_sort(&found->by_path, compare_listed);
    list_sort(&found->by_inode[BEFORE], compare_before);
    list_sort(&found->by_inode[AFTER], compare_after);
}

/* A run can make a tree of any depth, so this uses a stack of its own and does not recurse. */
int differences_find(struct arena *arena, const struct node *before, const struct node *after,
                     const char *workspace, struct differences *found, struct error *error)
{
    struct LIST(struct level) levels = {0};
    *found = (struct differences){0};
    list_add(arena, &levels, (struct level){{before, after, .left = NULL}, -1});
    while (levels.count) {
        struct level *level = &levels.items[levels.count - 1];
        if (!node_pairs_next(&level->pairs)) {
            levels.count--;
            continue;
        }
        const struct node *old = level->pairs.left;
        const struct node *now = level->pairs.right;
        if (now && now->unreadable && node_is_folder(old) && !old->unreadable)
            return fail(error, REASON_LAUNCHER_ERROR, "%s can no longer be listed",
                        node_path(arena, now));

        ptrdiff_t listed = -1;
        if (differs(old, now)) {
            listed = (ptrdiff_t)found->all.count;
            list_add(arena, &found->all,
                     (struct difference){old, now, path_of(arena, now ? now : old, workspace),
                                         .parent = level->listed});
        }
        if ((old ? old->children : NULL) != (now ? now->children : NULL))
            list_add(arena, &levels, (struct level){{old, now, .left = NULL}, listed});
    }
    make_indexes(arena, found, !workspace);
    return 0;
}

static struct difference *search(const struct difference_index *index, const struct difference *key,
                                 int (*compare)(const void *, const void *))
{
    struct difference *const *found = list_find(index, &key, compare);
    return found ? *found : NULL;
}

struct difference *difference_at(const struct differences *differences, const char *path)
{
    return search(&differences->by_path, &(struct difference){.path = path}, compare_listed);
}

struct difference *difference_of_file(const struct differences *differences, enum side side,
                                      const struct stamp *stamp)
{
    const struct node node = {.stamp = *stamp};
    return search(&differences->by_inode[side],
                  &(struct difference){.before = &node, .after = &node},
                  side == BEFORE ? compare_before : compare_after);
}

const struct difference *difference_parent(const struct differences *differences,
                                           const struct difference *difference)
{
    return difference->parent < 0 ? NULL : &differences->all.items[difference->parent];
}

struct difference *difference_end(const struct differences *differences, struct difference *folder)
{
    struct difference *const last = differences->all.items + differences->all.count;
    struct difference *end = folder + 1;
    while (end < last && (end->path ? path_below(end->path, folder->path)
                                    : end->parent >= folder - differences->all.items))
        end++;
    return end;
}
