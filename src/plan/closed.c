#include "plan/closed.h"

#include "base/path.h"
#include "base/text.h"
#include "plan/protection.h"

#include <fcntl.h>
#include <sys/stat.h>

static bool is_open(const struct stat *status)
{
    const mode_t needed = S_ISDIR(status->st_mode) ? S_IROTH | S_IXOTH : S_IROTH;
    return (status->st_mode & needed) == needed;
}

static bool is_asked_for(const struct plan *plan, const char *path)
{
    list_each (grant, &plan->authority.grants)
        if (path_within(grant->path, path))
            return true;
    return false;
}

static int mask_closed(struct plan *plan, const char *folder, struct error *error)
{
    scoped(dir) DIR *dir = opendir(folder);
    if (!dir && (errno == ENOENT || errno == EACCES))
        return 0;
    if (!dir)
        return fail_system(error, "cannot list %s", folder);
    for (const struct dirent *entry; (errno = 0, entry = readdir(dir));) {
        struct resolved found = {.exists = true};
        if (entry->d_type == DT_LNK || text_equal(entry->d_name, ".") ||
            text_equal(entry->d_name, ".."))
            continue;
        if (fstatat(dirfd(dir), entry->d_name, &found.status, AT_SYMLINK_NOFOLLOW) < 0) {
            if (errno == ENOENT)
                continue;
            break;
        }
        if (is_open(&found.status) && !S_ISDIR(found.status.st_mode))
            continue;
        found.path = path_join(&plan->arena, folder, entry->d_name);
        if (authority_names(&plan->authority, found.path))
            continue;
        if (is_open(&found.status) || is_asked_for(plan, found.path)) {
            if (S_ISDIR(found.status.st_mode) && mask_closed(plan, found.path, error) < 0)
                return -1;
            continue;
        }
        struct mount mount = mount_of(MOUNT_MASK, &found, false);
        mount.skippable = true;
        request_mount(&plan->requests, ORIGIN_HIDE, &mount, true);
    }
    if (errno)
        return fail_system(error, "cannot list %s", folder);
    return 0;
}

/* Without capabilities, root has only the group's or the others' rights on another user's file. */
static bool root_may(const struct stat *status, mode_t others_bits)
{
    const mode_t bits = status->st_gid == getegid() ? others_bits << 3 : others_bits;
    return status->st_uid == 0 || (status->st_mode & bits) == bits;
}

static int refuse_owner(struct plan *plan, const struct resolved *found, const char *verb,
                        const char *other_fix, struct error *error)
{
    return fail(error, REASON_ENFORCEMENT_UNAVAILABLE,
                "%.600s belongs to uid %u, and inside the sandbox root cannot %s another user's "
                "files; %sstart tallybox as that user, or run chown -R 0:0 %.600s",
                found->path, found->status.st_uid, verb, other_fix,
                text_shell_word(&plan->arena, found->path));
}

/* A staged run needs no write access: it works in root's own copy, and tallybox lands the patch. */
static int check_owners(struct plan *plan, struct error *error)
{
    list_each (grant, &plan->permissions.boundary.grants) {
        const struct resolved *found = &grant->resolved;
        const bool is_workspace = text_equal(found->path, plan->workspace);
        const bool staged = plan_is_staged(plan) && path_within(found->path, plan->workspace);
        const mode_t enter = S_ISDIR(found->status.st_mode) ? S_IXOTH : 0;
        if (!found->exists || (grant->from_policy && !is_workspace))
            continue;
        if (is_workspace && !root_may(&found->status, enter))
            return refuse_owner(plan, found, "read", "", error);
        if (!staged && grant->grant.access == ACCESS_WRITE &&
            authority_access(&plan->authority, found->path) == ACCESS_WRITE &&
            !root_may(&found->status, S_IWOTH | enter))
            return refuse_owner(plan, found, "write", is_workspace ? "add --stage apply, " : "",
                                error);
    }
    return 0;
}

int plan_closed_files(struct plan *plan, struct error *error)
{
    struct resolved etc;
    if (geteuid() != 0 || !plan->kind->confines)
        return 0;
    if (check_owners(plan, error) < 0 || plan_resolve(plan, "/etc", &etc, error) < 0)
        return -1;
    return mask_closed(plan, etc.path, error);
}
