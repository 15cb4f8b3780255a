#include "base/path.h"

#include "base/buffer.h"

#include <string.h>

bool path_within(const char *path, const char *root)
{
    const size_t length = strlen(root);
    return strncmp(path, root, length) == 0 &&
           (strcmp(root, "/") == 0 || path[length] == '\0' || path[length] == '/');
}

bool path_below(const char *path, const char *root)
{
    return path_within(path, root) && path[strlen(root)] != '\0';
}

static int sort_weight(char byte)
{
    if (byte == '\0')
        return 0;
    return byte == '/' ? 1 : (unsigned char)byte + 1;
}

int path_compare(const char *left, const char *right)
{
    while (*left && *left == *right) {
        left++;
        right++;
    }
    return sort_weight(*left) - sort_weight(*right);
}

const char *path_relative(const char *path, const char *root)
{
    const char *rest = path + strlen(root);
    rest += *rest == '/';
    return *rest ? rest : ".";
}

const char *path_name(const char *path)
{
    const char *slash = strrchr(path, '/');
    return slash ? slash + 1 : path;
}

char *path_parent(struct arena *arena, const char *path)
{
    const char *slash = strrchr(path, '/');
    if (!slash)
        return arena_text(arena, ".");
    return arena_bytes(arena, path, slash == path ? 1 : (size_t)(slash - path));
}

char *path_join(struct arena *arena, const char *base, const char *path)
{
    if (path[0] == '/')
        return arena_text(arena, path);
    char *joined = arena_alloc(arena, strlen(base) + strlen(path) + 2);
    stpcpy(stpcpy(stpcpy(joined, strcmp(base, "/") == 0 ? "" : base), "/"), path);
    return joined;
}

static int compare_paths(const void *left, const void *right)
{
    return path_compare(*(const char *const *)left, *(const char *const *)right);
}

void paths_sort_unique(struct strings *paths)
{
    list_sort(paths, compare_paths);
    size_t kept = 0;
    list_each (path, paths)
        if (!kept || strcmp(paths->items[kept - 1], *path) != 0)
            paths->items[kept++] = *path;
    paths->count = kept;
}

bool paths_contain(const struct strings *sorted, const char *path)
{
    return sorted->count &&
           bsearch(&path, sorted->items, sorted->count, sizeof path, compare_paths) != NULL;
}

const char *paths_find_around(const struct strings *sorted, const char *path)
{
    scoped(buffer) struct buffer copy = {0};
    buffer_append_text(&copy, path);
    for (char *end = strchr(copy.data, '\0'); end && sorted->count; end = strrchr(copy.data, '/')) {
        *end = '\0';
        const char *const *found =
            bsearch(&copy.data, sorted->items, sorted->count, sizeof path, compare_paths);
        if (found)
            return *found;
    }
    return NULL;
}

bool path_needs_workspace(const char *path)
{
    return path[0] != '/' && strcmp(path, "~") != 0 && strncmp(path, "~/", 2) != 0;
}

char *path_from(struct arena *arena, const char *home, const char *base, const char *path)
{
    if (path[0] == '/' || path_needs_workspace(path))
        return path_join(arena, base, path);
    return path_join(arena, home, path + 1 + strspn(path + 1, "/"));
}

struct strings search_path_folders(struct arena *arena, const char *search_path)
{
    struct strings folders = {0};
    char *rest = arena_text(arena, search_path);
    for (const char *folder; (folder = strsep(&rest, ":"));)
        if (folder[0] == '/')
            list_add(arena, &folders, folder);
    return folders;
}
