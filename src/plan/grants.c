#include "plan/grants.h"

#include "base/path.h"
#include "base/text.h"

#include <sys/stat.h>

static int plan_absent(struct plan *plan, const struct authority *declared,
                       const struct resolved_grant *found, struct error *error)
{
    const struct resolved *absent = &found->resolved;
    const enum access needed = authority_granted(declared, absent->path);
    /* Requiring a directory does not declare the absent files in it. */
    const bool named = needed != ACCESS_NONE && authority_names(declared, absent->path);
    if (!named && (found->grant.optional || found->grant.scope == SCOPE_EXACT)) {
        list_add(&plan->arena, &plan->skipped, absent->path);
        return 0;
    }
    if (found->grant.scope == SCOPE_SUBTREE)
        return fail(error, REASON_PATH_MISSING, "%s is granted but does not exist; create it%s",
                    absent->path, named ? "" : ", or mark the grant optional");
    if (needed != ACCESS_WRITE)
        return fail(error, REASON_PATH_MISSING, "%s is required for reading but does not exist",
                    absent->path);
    if (!absent->parent_exists)
        return fail(error, REASON_PATH_MISSING,
                    "%s is required, but its folder does not exist; create %s", absent->path,
                    path_parent(&plan->arena, absent->path));
    list_add(&plan->arena, &plan->prepared, absent->path);
    request_trail(&plan->requests, absent);
    request_mount(&plan->requests, ORIGIN_GRANT,
                  &(struct mount){.kind = MOUNT_BIND,
                                  .path = absent->path,
                                  .source = absent->path,
                                  .writable = true,
                                  .type = S_IFREG},
                  true);
    return 0;
}

/* A policy's scratch grant is only a warm cache, so a run can do without it. */
static int check_scratch(const struct plan *plan, const struct resolved_grant *found,
                         struct error *error)
{
    const struct resolved *resolved = &found->resolved;
    if (found->from_policy)
        return 0;
    if (!plan->kind->has_mounts)
        return fail(error, REASON_ENFORCEMENT_UNAVAILABLE,
                    "the %s kind cannot discard writes to %s; grant it for reading, or use the "
                    "managed kind",
                    kind_names[plan->kind->id], resolved->path);
    if (text_equal(resolved->path, plan->workspace) && plan->boundary.policy != POLICY_READ_ONLY)
        return fail(error, REASON_INVALID_CONTRACT,
                    "/boundary/grants: the policy lets writes reach the workspace; to discard "
                    "them, add --policy read-only");
    if (!resolved->path[1] || (resolved->exists && !S_ISDIR(resolved->status.st_mode) &&
                               !S_ISREG(resolved->status.st_mode)))
        return fail(error, REASON_INVALID_CONTRACT,
                    "/boundary/grants: writes to %s cannot be discarded; name a file, or a folder "
                    "below the root",
                    resolved->path);
    return 0;
}

static int check_socket(const struct resolved_grant *found, enum access access, struct error *error)
{
    const struct resolved *resolved = &found->resolved;
    if (!resolved->exists && !found->grant.optional)
        return fail(error, REASON_PATH_MISSING,
                    "the socket %s does not exist; start its server, or mark the grant optional",
                    resolved->path);
    if (resolved->exists && !S_ISSOCK(resolved->status.st_mode))
        return fail(
            error, REASON_INVALID_CONTRACT,
            "/boundary/grants: %s is not a Unix socket; \"connect\" names the socket itself",
            resolved->path);
    if (access_includes(access, MAY_SCRATCH))
        return fail(
            error, REASON_INVALID_CONTRACT,
            "/boundary/grants: %s is granted for both writing and connecting; keep \"connect\"",
            resolved->path);
    return 0;
}

static int plan_grant(struct plan *plan, const struct authority *declared,
                      const struct resolved_grant *found, struct error *error)
{
    const struct resolved *resolved = &found->resolved;
    const bool exact = found->grant.scope == SCOPE_EXACT;
    const enum access access = authority_granted(&plan->authority, resolved->path);
    const bool writable = access_includes(access, MAY_SCRATCH);
    if (path_within(resolved->path, INSIDE_FOLDER) ||
        (path_within(resolved->path, "/proc") && found->grant.access != ACCESS_READ))
        return fail(error, REASON_INVALID_CONTRACT,
                    "/boundary/grants: the sandbox has its own %s; remove the grant",
                    resolved->path);
    if (path_within(resolved->path, "/proc"))
        return 0;
    if (found->grant.access == ACCESS_SCRATCH && check_scratch(plan, found, error) < 0)
        return -1;
    if (found->grant.access == ACCESS_CONNECT && check_socket(found, access, error) < 0)
        return -1;
    if (!resolved->exists)
        return plan_absent(plan, declared, found, error);
    if (access == ACCESS_SCRATCH && !plan->kind->has_mounts) {
        list_add(&plan->arena, &plan->skipped, resolved->path);
        return 0;
    }
    if (exact && S_ISDIR(resolved->status.st_mode))
        return fail(
            error, REASON_INVALID_CONTRACT,
            "/boundary/grants: %s is a folder, and \"exact\" names one file; use \"subtree\"",
            resolved->path);

    const bool required = authority_names(declared, resolved->path);
    const bool hidden =
        authority_denies(&plan->authority, resolved->path) || plan_is_secret(plan, resolved->path);
    struct mount mount = mount_of(hidden ? MOUNT_MASK : MOUNT_BIND, resolved, writable && !hidden);
    mount.connects = !hidden && access == ACCESS_CONNECT;
    mount.discards = mount.writable && access == ACCESS_SCRATCH;
    mount.skippable = !required && ((exact && !mount.connects) || found->grant.optional);
    request_trail(&plan->requests, resolved);
    /* Watch a required file: if the host replaced it, the command's writes would be lost. */
    request_mount(&plan->requests, ORIGIN_GRANT, &mount,
                  required && mount.writable && !mount.discards && mount.type == S_IFREG);
    return 0;
}

int plan_grants(struct plan *plan, const struct authority *declared, struct error *error)
{
    list_each (found, &plan->permissions.boundary.grants)
        if (plan_grant(plan, declared, found, error) < 0)
            return -1;
    paths_sort_unique(&plan->skipped);
    paths_sort_unique(&plan->prepared);

    /* Writes through a dangling entry of `links` would land in a private directory, and be lost. */
    list_each (link, &plan->links) {
        struct resolved target;
        if (plan_resolve(plan, link->text, &target, error) < 0)
            return -1;
        if (!target.exists && !paths_contain(&plan->prepared, target.path) &&
            authority_access(&plan->authority, path_parent(&plan->arena, target.path)) !=
                ACCESS_WRITE)
            return fail(error, REASON_PATH_MISSING,
                        "links.%s: %s does not exist; create it, or declare it in `requires`",
                        link->name, target.path);
    }
    return 0;
}
