#include "authority/names.h"

#include "base/path.h"
#include "base/text.h"

#include <fnmatch.h>

/* Where the path's last components start, as many as the pattern has; NULL if it has fewer. */
static const char *tail_for(const char *pattern, const char *path, const char *name)
{
    for (const char *slash = pattern; (slash = strchr(slash, '/')); slash++) {
        if (name == path)
            return NULL;
        for (name--; name > path && name[-1] != '/';)
            name--;
    }
    return name;
}

/* Turns most patterns down without fnmatch, by the first byte of `tail` and by its last. */
static bool may_fit(const char *pattern, const char *tail, char last)
{
    if (*pattern != '*')
        return *pattern == *tail || *pattern == '?' || *pattern == '[' || *pattern == '\\';
    const char end = strchr(pattern, '\0')[-1];
    return end == last || strchr("*?]", end);
}

const char *names_match(const struct strings *patterns, const char *path)
{
    const char *name = path_name(path);
    const char *found = NULL;
    if (!*name)
        return NULL;
    const char last = strchr(name, '\0')[-1];
    list_each (each, patterns) {
        const bool negated = **each == '!';
        if (negated != (found != NULL))
            continue;
        const char *pattern = *each + negated;
        const char *tail = tail_for(pattern, path, name);
        if (tail && may_fit(pattern, tail, last) && fnmatch(pattern, tail, FNM_PATHNAME) == 0)
            found = negated ? NULL : tail;
    }
    return found;
}

const char *name_sieve_match(struct name_sieve *sieve, const char *path)
{
    const char *name = path_name(path);
    if (!*name)
        return NULL;
    const char last = strchr(name, '\0')[-1];
    struct strings ***row = &sieve->by_ends[(unsigned char)*name];
    if (!*row)
        *row = arena_alloc(sieve->arena, sizeof sieve->by_ends);
    struct strings **candidates = &(*row)[(unsigned char)last];
    if (!*candidates) {
        *candidates = arena_new(sieve->arena, struct strings);
        list_each (pattern, sieve->patterns)
            if (may_fit(path_name(*pattern + (**pattern == '!')), name, last))
                list_add(sieve->arena, *candidates, *pattern);
    }
    return names_match(*candidates, path);
}

struct name_match names_find(const struct strings *patterns, const char *path)
{
    scoped(arena) struct arena arena = {0};
    char *start = arena_text(&arena, path);
    for (size_t end = 0;; start[end++] = '/') {
        end += strcspn(path + end, "/");
        start[end] = '\0';
        const char *found = names_match(patterns, start);
        if (found)
            return (struct name_match){(size_t)(found - start), end};
        if (!path[end])
            return (struct name_match){0};
    }
}

enum access names_granted(const struct grants *grants, const char *path, size_t above)
{
    enum access access = ACCESS_NONE;
    list_each (grant, grants)
        if (strlen(grant->path) > above && path_within(path, grant->path))
            access |= grant->access;
    return access;
}
