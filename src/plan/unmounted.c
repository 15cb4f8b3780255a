#include "plan/unmounted.h"

#include "base/path.h"
#include "base/text.h"

#include <sys/stat.h>

static const char *hidden_within(const struct strings *hidden, const char *folder)
{
    list_each (path, hidden)
        if (path_within(*path, folder))
            return *path;
    return NULL;
}

/* Landlock only adds rights, so a directory that holds a hidden path is allowed entry by entry. */
int plan_allow_around(struct plan *plan, const struct mount *mount, const struct strings *hidden,
                      struct error *error)
{
    const char *inner = hidden_within(hidden, mount->path);
    if (!inner) {
        list_add(&plan->arena, &plan->mounts, *mount);
        return 0;
    }
    if (paths_contain(hidden, mount->path))
        return 0;
    if (mount->writable)
        return fail(error, REASON_ENFORCEMENT_UNAVAILABLE,
                    "%s must stay hidden, and the external kind cannot hide it inside the write "
                    "grant %s; move it out of there",
                    inner, mount->path);
    struct resolveds entries = {0};
    if (resolve_entries(&plan->permissions.resolver, mount->path, &entries, error) < 0)
        return -1;
    list_add(&plan->arena, &plan->mounts,
             (struct mount){.kind = MOUNT_FOLDER, .path = mount->path, .type = S_IFDIR});
    list_each (entry, &entries) {
        struct mount part = mount_of(MOUNT_BIND, entry, false);
        part.skippable = true;
        if (part.type != S_IFLNK && plan_allow_around(plan, &part, hidden, error) < 0)
            return -1;
    }
    return 0;
}

static int allow_grant(struct plan *plan, const struct mount_request *request,
                       const struct strings *hidden, struct error *error)
{
    const struct mount *mount = &request->mount;
    if (request->origin == ORIGIN_GRANT && !mount->writable && !mount->connects &&
        authority_granted(&plan->permissions.boundary.writes, mount->path) == ACCESS_WRITE)
        return fail(error, REASON_ENFORCEMENT_UNAVAILABLE,
                    "the external kind cannot keep %s read-only inside a write grant; list it in "
                    "`protect`, which is checked after the run",
                    mount->path);
    return plan_allow_around(plan, mount, hidden, error);
}

int plan_without_mounts(struct plan *plan, struct error *error)
{
    const bool confined = plan->kind->landlock_only;
    /* The command looks up hosts itself, and resolv.conf is often a symlink out of /etc. */
    struct resolved name_servers;
    if (confined && plan_try_resolve(plan, "/etc/resolv.conf", &name_servers) &&
        name_servers.exists)
        request_tool(&plan->requests, &name_servers);

    struct strings hidden = {0};
    list_each (request, &plan->requests.list)
        if (request->origin == ORIGIN_HIDE)
            list_add(&plan->arena, &hidden, request->mount.path);
    paths_sort_unique(&hidden);

    list_each (request, &plan->requests.list) {
        const enum mount_kind kind = request->mount.kind;
        if (request->origin == ORIGIN_SYSTEM || request->origin == ORIGIN_OWN) {
            if (confined || kind == MOUNT_PRIVATE || kind == MOUNT_LINK)
                list_add(&plan->arena, &plan->mounts, request->mount);
        } else if (confined && kind == MOUNT_BIND && request->origin != ORIGIN_PROTECT &&
                   allow_grant(plan, request, &hidden, error) < 0) {
            return -1;
        }
    }
    if (!confined)
        plan->absent = plan->read_only = (struct strings){0};
    plan->unmasked = (struct strings){0};
    return 0;
}
