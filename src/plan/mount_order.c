#include "plan/mount_order.h"

#include "base/path.h"
#include "base/text.h"

#include <string.h>
#include <sys/stat.h>

static int compare_requests(const void *left_request, const void *right_request)
{
    const struct mount_request *left = left_request;
    const struct mount_request *right = right_request;
    const int order = path_compare(left->mount.path, right->mount.path);
    if (order)
        return order;
    if (left->origin != right->origin)
        return (int)right->origin - (int)left->origin;
    if (left->mount.kind != right->mount.kind)
        return (int)right->mount.kind - (int)left->mount.kind;
    return (int)left->mount.skippable - (int)right->mount.skippable;
}

/* Whether the mount shows the host's own file or directory, at the same path. */
static bool shows_host(const struct mount_request *request)
{
    return request && request->mount.kind == MOUNT_BIND &&
           text_equal(request->mount.source, request->mount.path);
}

static bool is_needed(const struct mount_request *request, const struct mount_request *around,
                      bool over_host)
{
    const enum mount_kind outer = around ? around->mount.kind : MOUNT_FOLDER;
    if (outer == MOUNT_MASK || outer == MOUNT_EMPTY || outer == MOUNT_PROC)
        return false;
    /* Below a private git directory, the host's files are out of sight. */
    if (outer == MOUNT_BIND && !shows_host(around))
        return request->origin == ORIGIN_OWN;
    switch (request->origin) {
    case ORIGIN_TRAIL:
    case ORIGIN_TOOL:
        return outer != MOUNT_BIND;
    case ORIGIN_SYSTEM:
    case ORIGIN_OWN:
        return true;
    case ORIGIN_GRANT:
        /* A device opens only through its own mount, and a socket needs its own Landlock rule. */
        return request->mount.connects || outer != MOUNT_BIND ||
               request->mount.kind != MOUNT_BIND ||
               around->mount.writable != request->mount.writable ||
               around->mount.discards != request->mount.discards || S_ISCHR(request->mount.type) ||
               S_ISBLK(request->mount.type);
    case ORIGIN_PROTECT:
        return over_host || (outer == MOUNT_BIND && around->mount.writable);
    case ORIGIN_HIDE:
        return over_host || outer == MOUNT_BIND;
    }
    return true;
}

/* The root directory stays tallybox's own, so a grant of `/` becomes a grant of each entry. */
static int spread_root(struct plan *plan, struct error *error)
{
    const enum access access = authority_granted(&plan->authority, "/");
    struct resolveds entries = {0};
    if (access != ACCESS_NONE &&
        resolve_entries(&plan->permissions.resolver, "/", &entries, error) < 0)
        return -1;
    list_each (entry, &entries) {
        const bool skip = entry->trail.count || authority_names(&plan->authority, entry->path) ||
                          text_among(entry->path, WORDS("/dev", "/proc", "/tmp", INSIDE_FOLDER));
        struct mount mount = mount_of(MOUNT_BIND, entry, access == ACCESS_WRITE);
        mount.skippable = true;
        request_trail(&plan->requests, entry);
        if (!skip)
            request_mount(&plan->requests, ORIGIN_GRANT, &mount, false);
    }
    return 0;
}

struct nest {
    struct plan *plan;
    /* The mounts that enclose the current path, the outermost first. */
    struct LIST(struct mount_request) open;
};

static const struct mount_request *innermost(const struct nest *nest)
{
    return nest->open.count ? &nest->open.items[nest->open.count - 1] : NULL;
}

static void keep(struct nest *nest, struct mount_request request)
{
    struct plan *plan = nest->plan;
    const struct mount_request *around = innermost(nest);
    request.mount.covered = around && around->mount.kind == MOUNT_BIND;
    /* In /tmp a write beside a grant would seem to reach the host; in HOME it is a tool's cache. */
    request.mount.closed_way = around && around->mount.kind == MOUNT_PRIVATE &&
                               text_among(around->mount.path, WORDS("/tmp", "/var/tmp"));
    list_add(&plan->arena, &plan->mounts, request.mount);
    if (request.watched || (request.origin == ORIGIN_OWN && shows_host(around) &&
                            request.mount.kind == MOUNT_BIND && !shows_host(&request)))
        list_add(&plan->arena, &plan->watched, request.mount.path);
    if (request.mount.kind != MOUNT_LINK && request.mount.kind != MOUNT_FOLDER)
        list_add(&plan->arena, &nest->open, request);
}

/* Makes each ancestor a mount point, since renaming one would move the mount and free its path. */
static void pin_ancestors(struct nest *nest, const char *path)
{
    const struct mount_request *around = innermost(nest);
    if (!shows_host(around) || !around->mount.writable || around->mount.discards)
        return;
    for (const char *slash = path + strlen(around->mount.path); (slash = strchr(slash + 1, '/'));) {
        const char *folder = arena_bytes(&nest->plan->arena, path, (size_t)(slash - path));
        keep(nest, (struct mount_request){{.kind = MOUNT_BIND,
                                           .path = folder,
                                           .source = folder,
                                           .writable = true,
                                           .type = S_IFDIR,
                                           .pin = true},
                                          ORIGIN_GRANT,
                                          false});
    }
}

int plan_order_mounts(struct plan *plan, struct error *error)
{
    if (spread_root(plan, error) < 0)
        return -1;
    __typeof__(plan->requests.list) *requests = &plan->requests.list;
    list_sort(requests, compare_requests);

    struct nest nest = {.plan = plan};
    for (size_t first = 0, end = 0; first < requests->count; first = end) {
        const char *path = requests->items[first].mount.path;
        bool over_host = false;
        for (; end < requests->count && text_equal(requests->items[end].mount.path, path); end++)
            over_host = over_host || requests->items[end].origin == ORIGIN_GRANT ||
                        requests->items[end].origin == ORIGIN_TOOL;
        while (nest.open.count && !path_below(path, innermost(&nest)->mount.path))
            nest.open.count--;
        /* A denied home that no grant shows needs no mask, and leaves the private one in place. */
        while (!over_host && first + 1 < end &&
               !is_needed(&requests->items[first], innermost(&nest), false))
            first++;
        if (!path[1] || !is_needed(&requests->items[first], innermost(&nest), over_host))
            continue;
        pin_ancestors(&nest, path);
        keep(&nest, requests->items[first]);
    }
    return 0;
}
