#include "authority/authority.h"

#include "authority/endpoints.h"
#include "base/path.h"
#include "base/text.h"

#include <limits.h>
#include <string.h>

enum {
    DESCRIBED_MAX = 3
};

static int compare_grants(const void *left_grant, const void *right_grant)
{
    const struct grant *left = left_grant;
    const struct grant *right = right_grant;
    const int order = path_compare(left->path, right->path);
    if (order)
        return order;
    return (int)left->scope - (int)right->scope;
}

/* Of the grants with one path and scope, the rights add up. */
static void sort_grants(struct grants *grants)
{
    list_sort(grants, compare_grants);
    size_t kept = 0;
    list_each (grant, grants) {
        struct grant *last = kept ? &grants->items[kept - 1] : NULL;
        if (last && last->scope == grant->scope && text_equal(last->path, grant->path)) {
            last->access |= grant->access;
            last->optional = last->optional && grant->optional;
        } else {
            grants->items[kept++] = *grant;
        }
    }
    grants->count = kept;
}

void authority_sort(struct authority *authority)
{
    sort_grants(&authority->grants);
    paths_sort_unique(&authority->deny);
    paths_sort_unique(&authority->protect);
}

static enum access granted_at(const struct grants *grants, const char *path, enum scope scope)
{
    const struct grant key = {.path = path, .scope = scope};
    size_t low = 0;
    for (size_t high = grants->count; low < high;) {
        const size_t middle = low + (high - low) / 2;
        if (compare_grants(&grants->items[middle], &key) < 0)
            low = middle + 1;
        else
            high = middle;
    }
    const bool found = low < grants->count && grants->items[low].scope == scope &&
                       text_equal(grants->items[low].path, path);
    return found ? grants->items[low].access : ACCESS_NONE;
}

struct standing {
    enum access granted;
    bool denied;
    bool protected;
};

/*
 * Finds what holds at `path` by walking up to the root. With SCOPE_SUBTREE it answers for any entry
 * inside `path` that no rule names. The grants in `added` count as the authority's own.
 */
static struct standing standing_of(const struct authority *authority, const struct grants *added,
                                   const char *path, enum scope scope)
{
    struct standing standing = {0};
    char walk[PATH_MAX];
    if (path[0] != '/' || strlen(path) >= sizeof walk)
        return standing;
    memcpy(walk, path, strlen(path) + 1);

    const struct grants *const lists[] = {&authority->grants, added};
    for (bool itself = scope == SCOPE_EXACT;; itself = false) {
        const bool undecided = standing.granted == ACCESS_NONE;
        for (size_t i = 0; undecided && i < COUNT(lists) && lists[i]; i++) {
            standing.granted |= granted_at(lists[i], walk, SCOPE_SUBTREE);
            if (itself)
                standing.granted |= granted_at(lists[i], walk, SCOPE_EXACT);
        }
        if (standing.granted == ACCESS_NONE && paths_contain(&authority->protect, walk))
            standing.protected = true;
        standing.denied = standing.denied || paths_contain(&authority->deny, walk);
        if (!walk[1])
            return standing;
        char *slash = strrchr(walk, '/');
        slash[slash == walk] = '\0';
    }
}

static enum access access_of(struct standing standing)
{
    if (standing.denied)
        return ACCESS_NONE;
    return standing.protected ? standing.granted & MAY_READ : standing.granted;
}

enum access authority_access(const struct authority *authority, const char *path)
{
    return access_of(standing_of(authority, NULL, path, SCOPE_EXACT));
}

enum access authority_granted(const struct authority *authority, const char *path)
{
    return standing_of(authority, NULL, path, SCOPE_EXACT).granted;
}

bool authority_denies(const struct authority *authority, const char *path)
{
    return standing_of(authority, NULL, path, SCOPE_EXACT).denied;
}

bool authority_names(const struct authority *authority, const char *path)
{
    return granted_at(&authority->grants, path, SCOPE_SUBTREE) ||
           granted_at(&authority->grants, path, SCOPE_EXACT);
}

static void add_named_paths(struct arena *arena, const struct authority *authority,
                            struct strings *paths)
{
    list_each (grant, &authority->grants)
        list_add(arena, paths, grant->path);
    list_add_all(arena, paths, &authority->deny);
    list_add_all(arena, paths, &authority->protect);
}

/*
 * Access can change only at a path that `have` or `need` names, so it is enough to compare them at
 * each such path and just inside it. Parents come first, so that a grant for one makes those below
 * it needless.
 */
static void find_missing_grants(struct arena *arena, const struct authority *have,
                                const struct authority *need, struct grants *missing,
                                const char **denied)
{
    struct strings paths = {0};
    add_named_paths(arena, have, &paths);
    add_named_paths(arena, need, &paths);
    paths_sort_unique(&paths);
    list_each (path, &paths) {
        for (enum scope scope = SCOPE_SUBTREE; scope <= SCOPE_EXACT; scope++) {
            const enum access needed = access_of(standing_of(need, NULL, *path, scope));
            if (needed == ACCESS_NONE)
                continue;
            const struct standing held = standing_of(have, missing, *path, scope);
            if (held.denied && !*denied)
                *denied = *path;
            if (!held.denied && !access_includes(access_of(held), needed))
                list_add(arena, missing, (struct grant){*path, needed, scope, false});
        }
    }
}

static void add_missing_host(struct arena *arena, const struct host_rules *have,
                             struct host_rule need, uint16_t port, struct host_rules *missing)
{
    need.port = port;
    if (host_rules_allow(have, &need) || host_rules_allow(missing, &need))
        return;
    size_t kept = 0;
    list_each (earlier, missing)
        if (!host_rule_covers(&need, earlier, earlier->port))
            missing->items[kept++] = *earlier;
    missing->count = kept;
    list_add(arena, missing, need);
}

bool authority_contains(struct arena *arena, const struct authority *have,
                        const struct authority *need, struct delta *missing, const char **denied)
{
    enum {
        HTTP_PORT = 80,
        HTTPS_PORT = 443
    };
    *missing = (struct delta){.features = need->features & ~have->features};
    *denied = NULL;
    missing->endpoints = endpoints_missing(arena, &have->endpoints, &need->endpoints);
    find_missing_grants(arena, have, need, &missing->grants, denied);
    list_each (rule, &need->network) {
        add_missing_host(arena, &have->network, *rule, rule->port ? rule->port : HTTP_PORT,
                         &missing->network);
        if (!rule->port)
            add_missing_host(arena, &have->network, *rule, HTTPS_PORT, &missing->network);
    }
    return delta_empty(missing) && !*denied;
}

struct authority authority_of_needs(struct arena *arena, const struct delta *needs,
                                    const struct authority *have)
{
    struct authority writes = {0};
    list_each (grant, &needs->grants)
        if (grant->access == ACCESS_WRITE)
            list_add(arena, &writes.grants, *grant);
    authority_sort(&writes);

    struct authority need = {
        .network = needs->network, .endpoints = needs->endpoints, .features = needs->features};
    bool any_denied = false;
    list_each (grant, &needs->grants) {
        /* The nearest grant decides, so a read inside a needed write would narrow that write. */
        if (grant->access == ACCESS_WRITE || grant->access == ACCESS_CONNECT ||
            !standing_of(&writes, NULL, grant->path, grant->scope).granted)
            list_add(arena, &need.grants, *grant);
        any_denied = any_denied || authority_denies(have, grant->path);
    }
    list_each (path, &have->deny) {
        bool asked_for = false;
        for (size_t i = 0; any_denied && i < needs->grants.count; i++)
            asked_for = asked_for || path_within(needs->grants.items[i].path, *path);
        if (!asked_for)
            list_add(arena, &need.deny, *path);
    }
    list_add_all(arena, &need.protect, &have->protect);
    authority_sort(&need);
    return need;
}

const char *delta_describe(struct arena *arena, const struct delta *delta)
{
    scoped(buffer) struct buffer text = {0};
    const size_t count = delta->grants.count + delta->network.count;
    for (size_t i = 0; i < count && i < DESCRIBED_MAX; i++) {
        buffer_append_text(&text, i ? ", " : "");
        if (i < delta->grants.count)
            buffer_printf(&text, "%s %.400s", access_name(delta->grants.items[i].access),
                          delta->grants.items[i].path);
        else
            buffer_printf(&text, "reach %s",
                          host_rule_text(arena, &delta->network.items[i - delta->grants.count]));
    }
    if (count > DESCRIBED_MAX)
        buffer_printf(&text, " and %zu more", count - DESCRIBED_MAX);
    endpoints_describe(&text, &delta->endpoints);
    for (unsigned rest = delta->features; rest; rest &= rest - 1)
        buffer_printf(&text, "%suse the %s feature", text.size ? ", " : "", feature_name(rest));
    return arena_text(arena, buffer_text(&text));
}
