#include "plan/protection.h"

#include "base/path.h"

#include <sys/stat.h>

static enum access granted(const struct plan *plan, const char *path)
{
    return authority_granted(&plan->authority, path);
}

bool plan_is_staged(const struct plan *plan)
{
    const struct contract *contract = plan->contract;
    if (!contract->stage || contract->stage_given || contract->accept || contract->setup ||
        !plan->kind->confines)
        return contract->stage;
    list_each (grant, &plan->authority.grants)
        if (grant->access == ACCESS_WRITE && path_within(grant->path, plan->workspace))
            return true;
    return granted(plan, plan->workspace) == ACCESS_WRITE;
}

/* Makes the symlinks on a path mount points, so that the run cannot point them elsewhere. */
static void fix_links(struct plan *plan, const struct resolved *resolved)
{
    list_each (link, &resolved->trail) {
        if (!link->target || !access_includes(granted(plan, link->path), MAY_SCRATCH))
            continue;
        const struct mount mount = {
            .kind = MOUNT_BIND, .path = link->path, .source = link->path, .type = S_IFLNK};
        request_mount(&plan->requests, ORIGIN_PROTECT, &mount, true);
        list_add(&plan->arena, &plan->read_only, link->path);
    }
}

static void hide(struct plan *plan, enum mount_kind kind, const struct resolved *resolved)
{
    const enum access access = granted(plan, resolved->path);
    fix_links(plan, resolved);
    if (resolved->exists) {
        const struct mount mount = mount_of(kind, resolved, false);
        request_mount(&plan->requests, ORIGIN_HIDE, &mount, true);
    }
    if (access == ACCESS_NONE)
        return;
    if (resolved->exists)
        list_add(&plan->arena, &plan->masked, resolved->path);
    else if (access == ACCESS_WRITE)
        list_add(&plan->arena, &plan->absent, resolved->path);
    else /* only the host can create the path, and no mask would cover it then */
        list_add(&plan->arena, &plan->unmasked, resolved->path);
}

static void keep_read_only(struct plan *plan, const struct resolved *resolved, bool watched)
{
    fix_links(plan, resolved);
    const enum access access = granted(plan, resolved->path);
    if (!access_includes(access, MAY_SCRATCH))
        return;
    if (access == ACCESS_WRITE)
        list_add(&plan->arena, resolved->exists ? &plan->read_only : &plan->absent, resolved->path);
    if (resolved->exists) {
        const struct mount mount = mount_of(MOUNT_BIND, resolved, false);
        request_mount(&plan->requests, ORIGIN_PROTECT, &mount, watched);
    }
}

void plan_add_empty(struct plan *plan, const struct resolved *path)
{
    hide(plan, MOUNT_EMPTY, path);
}

void plan_protect(struct plan *plan, const char *resolved_path)
{
    struct resolved resolved;
    if (plan_try_resolve(plan, resolved_path, &resolved))
        keep_read_only(plan, &resolved, true);
}

struct strings plan_paths_with(struct plan *plan, const struct strings *paths,
                               const struct strings *more)
{
    struct strings all = {0};
    list_add_all(&plan->arena, &all, paths);
    list_add_all(&plan->arena, &all, more);
    paths_sort_unique(&all);
    return all;
}

static void protect(struct plan *plan, const struct resolved *protected)
{
    if (authority_access(&plan->authority, protected->path) == ACCESS_READ ||
        granted(plan, protected->path) == ACCESS_NONE)
        keep_read_only(plan, protected, true);
    else if (!authority_names(&plan->authority, protected->path))
        fix_links(plan, protected);
}

/* Husky writes its stubs anew at each `npm install`, which fails if it cannot. */
static void let_husky_install(struct plan *plan)
{
    struct resolved stubs;
    if (!strings_contain(&plan->read_only, path_join(&plan->arena, plan->workspace, ".husky")) ||
        !plan_try_resolve(plan, ".husky/_", &stubs) ||
        authority_access(&plan->authority, stubs.path) != ACCESS_READ)
        return;
    if (stubs.exists && !stubs.trail.count && plan->kind->has_mounts) {
        struct mount mount = mount_of(MOUNT_BIND, &stubs, true);
        mount.discards = true;
        request_mount(&plan->requests, ORIGIN_GRANT, &mount, false);
    } else if (!environment_get(&plan->env, "HUSKY")) {
        environment_set(&plan->arena, &plan->env, "HUSKY", "0");
    }
}

struct authority plan_staged_rights(struct plan *plan)
{
    const struct resolved_boundary *boundary = &plan->permissions.boundary;
    struct authority rights = boundary->authority;
    rights.protect = (struct strings){0};
    list_each (protected, &boundary->protect)
        list_add(&plan->arena, &rights.protect, protected->path);
    list_each (guarded, &boundary->guarded)
        if (!path_below(guarded->path, plan->workspace))
            list_add(&plan->arena, &rights.protect, guarded->path);
    paths_sort_unique(&rights.protect);
    return rights;
}

int plan_deny_and_protect(struct plan *plan, struct error *error)
{
    list_each (denied, &plan->permissions.boundary.deny) {
        if (path_within(denied->path, "/proc") ||
            (path_within(denied->path, "/dev") && !path_below(denied->path, "/dev/shm") &&
             !authority_names(&plan->authority, "/dev")))
            return fail(error, REASON_ENFORCEMENT_UNAVAILABLE,
                        "%s is the sandbox's own, and cannot be denied; remove it from `deny`",
                        denied->path);
        hide(plan, MOUNT_MASK, denied);
    }
    /* A staged change to a policy's names is held for review, so it need not be prevented. */
    const bool staged = plan_is_staged(plan);
    list_each (guarded, &plan->permissions.boundary.guarded)
        if (!staged || !path_below(guarded->path, plan->workspace))
            protect(plan, guarded);
    list_each (protected, &plan->permissions.boundary.protect)
        protect(plan, protected);
    let_husky_install(plan);
    return 0;
}

void plan_protect_own_files(struct plan *plan)
{
    list_each (secret, &plan->permissions.own.secrets)
        hide(plan, MOUNT_MASK, secret);
    /* These are not watched, since the host may remove a contract or upgrade tallybox mid-run. */
    list_each (pinned, &plan->permissions.own.pinned)
        if (pinned->exists)
            keep_read_only(plan, pinned, false);
}
