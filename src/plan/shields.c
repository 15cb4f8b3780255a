/* Paths inside grants that are hidden or kept read-only. */
#include "base/path.h"
#include "plan/draft.h"

static enum access granted(const struct plan *plan, const char *path)
{
    return authority_granted(&plan->authority, path);
}

/* As mount points, the links on the way cannot be swapped for something that is not shielded. */
static void fix_links(struct plan *plan, const struct resolved *resolved)
{
    list_each (link, &resolved->trail) {
        if (!link->target || granted(plan, link->path) != ACCESS_WRITE)
            continue;
        const struct mount mount = {
            .kind = MOUNT_BIND, .path = link->path, .source = link->path, .type = S_IFLNK};
        wish_add(plan, ORIGIN_PROTECT, &mount, true);
        list_add(&plan->arena, &plan->read_only, link->path);
    }
}

static void hide(struct plan *plan, enum mount_kind kind, const struct resolved *resolved)
{
    const enum access access = granted(plan, resolved->path);
    fix_links(plan, resolved);
    if (resolved->exists) {
        const struct mount mount = mount_of(kind, resolved, false);
        wish_add(plan, ORIGIN_HIDE, &mount, true);
    }
    if (access == ACCESS_NONE)
        return;
    /* Where the child cannot make it, only the host can, and then nothing would cover it. */
    struct strings *list = resolved->exists         ? &plan->masked
                           : access == ACCESS_WRITE ? &plan->absent
                                                    : &plan->unmasked;
    list_add(&plan->arena, list, resolved->path);
}

static void keep_read_only(struct plan *plan, const struct resolved *resolved, bool watched)
{
    fix_links(plan, resolved);
    if (granted(plan, resolved->path) != ACCESS_WRITE)
        return;
    list_add(&plan->arena, resolved->exists ? &plan->read_only : &plan->absent, resolved->path);
    if (resolved->exists) {
        const struct mount mount = mount_of(MOUNT_BIND, resolved, false);
        wish_add(plan, ORIGIN_PROTECT, &mount, watched);
    }
}

void plan_add_empty(struct plan *plan, const struct resolved *path)
{
    hide(plan, MOUNT_EMPTY, path);
}

void plan_protect(struct plan *plan, const char *resolved_path)
{
    struct resolved resolved;
    struct error unreachable;
    if (plan_resolve(plan, resolved_path, &resolved, &unreachable) == 0)
        keep_read_only(plan, &resolved, true);
}

int plan_boundary_shields(struct plan *plan, struct error *error)
{
    list_each (denied, &plan->draft->boundary.deny) {
        if (path_within(denied->path, "/proc") ||
            (path_within(denied->path, "/dev") && !path_below(denied->path, "/dev/shm") &&
             !authority_names(&plan->authority, "/dev")))
            return fail(error, REASON_ENFORCEMENT_UNAVAILABLE,
                        "%s is the sandbox's own, and cannot be denied; remove it from `deny`",
                        denied->path);
        hide(plan, MOUNT_MASK, denied);
    }
    list_each (protected, &plan->draft->boundary.protect) {
        if (authority_access(&plan->authority, protected->path) == ACCESS_READ ||
            granted(plan, protected->path) == ACCESS_NONE)
            keep_read_only(plan, protected, true);
        else if (!authority_names(&plan->authority, protected->path))
            fix_links(plan, protected);
    }
    return 0;
}

void plan_own_shields(struct plan *plan)
{
    list_each (secret, &plan->draft->secrets)
        hide(plan, MOUNT_MASK, secret);
    /* The host may remove a contract or upgrade tallybox during a run. */
    list_each (pinned, &plan->draft->pinned)
        if (pinned->exists)
            keep_read_only(plan, pinned, false);
}
