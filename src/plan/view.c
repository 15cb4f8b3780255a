/* What the child is to see: the private folders, and each grant by the table for absent paths. */
#include "base/file.h"
#include "base/path.h"
#include "base/text.h"
#include "plan/draft.h"

enum {
    PASSWD_BYTES_MAX = 16 * 1024 * 1024
};

void wish_add(struct plan *plan, enum origin origin, const struct mount *mount, bool watched)
{
    list_add(&plan->arena, &plan->draft->wishes, (struct wish){*mount, origin, watched});
}

void wish_trail(struct plan *plan, const struct resolved *resolved)
{
    list_each (link, &resolved->trail) {
        const struct mount mount = {.kind = link->target ? MOUNT_LINK : MOUNT_FOLDER,
                                    .path = link->path,
                                    .source = link->target,
                                    .type = link->target ? S_IFLNK : S_IFDIR};
        if (link->path[1])
            wish_add(plan, ORIGIN_TRAIL, &mount, false);
    }
}

struct mount mount_of(enum mount_kind kind, const struct resolved *resolved, bool writable)
{
    return (struct mount){.kind = kind,
                          .path = resolved->path,
                          .source = kind == MOUNT_BIND ? resolved->path : NULL,
                          .writable = writable,
                          .type = resolved->status.st_mode & S_IFMT,
                          .device = resolved->status.st_dev,
                          .inode = resolved->status.st_ino};
}

void plan_add_mount(struct plan *plan, const struct mount *mount)
{
    wish_add(plan, ORIGIN_OWN, mount, false);
}

void plan_show_tool(struct plan *plan, const struct resolved *tool)
{
    const struct mount mount = mount_of(MOUNT_BIND, tool, false);
    wish_trail(plan, tool);
    wish_add(plan, ORIGIN_TOOL, &mount, false);
}

static void add_system(struct plan *plan, enum mount_kind kind, const char *path)
{
    const struct mount mount = {
        .kind = kind, .path = path, .writable = kind == MOUNT_PRIVATE, .type = S_IFDIR};
    wish_add(plan, ORIGIN_SYSTEM, &mount, false);
}

/* Git and ssh refuse to work for a uid that has no name. */
static int plan_account(struct plan *plan, struct error *error)
{
    struct account account = {"user", NULL};
    const bool known = account_find(&plan->arena, &account);
    environment_set(&plan->arena, &plan->env, "USER", account.name);
    if (known || plan->boundary.kind != KIND_MANAGED)
        return 0;

    struct resolved passwd;
    scoped(buffer) struct buffer text = {0};
    if (plan_resolve(plan, "/etc/passwd", &passwd, error) < 0)
        return -1;
    if (!passwd.exists)
        return 0;
    if (file_read(passwd.path, PASSWD_BYTES_MAX, &text) < 0)
        return fail_system(error, "cannot read %s", passwd.path);
    const char *home = strpbrk(plan->home_inside, ":\n") ? "/" : plan->home_inside;
    struct mount mount = mount_of(MOUNT_TEXT, &passwd, false);
    mount.source = arena_printf(&plan->arena, "%s:x:%u:%u::%s:/bin/sh\n%s", account.name, geteuid(),
                                getegid(), home, buffer_text(&text));
    plan_add_mount(plan, &mount);
    return 0;
}

int plan_system_folders(struct plan *plan, struct error *error)
{
    const bool managed = plan->boundary.kind == KIND_MANAGED;
    const bool keeps_home = managed && plan->home[1] && !path_within(plan->home, "/proc") &&
                            !path_within(plan->home, "/dev") &&
                            authority_granted(&plan->authority, plan->home) == ACCESS_NONE;
    plan->home_inside = keeps_home ? plan->home : plan_inside(plan, &plan->arena, "home");
    plan->tmp_inside = managed ? "/tmp" : plan_inside(plan, &plan->arena, "tmp");
    add_system(plan, MOUNT_PRIVATE, plan->home_inside);
    add_system(plan, MOUNT_PRIVATE, plan->tmp_inside);
    add_system(plan, MOUNT_PROC, "/proc");
    add_system(plan, MOUNT_DEV, "/dev");
    if (managed)
        add_system(plan, MOUNT_PRIVATE, "/dev/shm");
    if (keeps_home)
        wish_trail(plan, &plan->draft->home);
    return plan_account(plan, error);
}

static int plan_absent(struct plan *plan, const struct found_grant *found, struct error *error)
{
    const struct resolved *absent = &found->resolved;
    const enum access declared = authority_granted(&plan->draft->declared, absent->path);
    /* A need for the folder around it does not declare the file. */
    const bool named =
        declared != ACCESS_NONE && authority_names(&plan->draft->declared, absent->path);
    if (!named && (found->grant.optional || found->grant.scope == SCOPE_EXACT)) {
        list_add(&plan->arena, &plan->skipped, absent->path);
        return 0;
    }
    if (found->grant.scope == SCOPE_SUBTREE)
        return fail(error, REASON_PATH_MISSING, "%s is granted but does not exist; create it%s",
                    absent->path, named ? "" : ", or mark the grant optional");
    if (declared != ACCESS_WRITE)
        return fail(error, REASON_PATH_MISSING, "%s is required for reading but does not exist",
                    absent->path);
    if (!absent->parent_exists)
        return fail(error, REASON_PATH_MISSING,
                    "%s is required, but its folder does not exist; create %s", absent->path,
                    path_parent(&plan->arena, absent->path));
    list_add(&plan->arena, &plan->prepared, absent->path);
    wish_trail(plan, absent);
    wish_add(plan, ORIGIN_GRANT,
             &(struct mount){.kind = MOUNT_BIND,
                             .path = absent->path,
                             .source = absent->path,
                             .writable = true,
                             .type = S_IFREG},
             true);
    return 0;
}

static int plan_grant(struct plan *plan, const struct found_grant *found, struct error *error)
{
    const struct resolved *resolved = &found->resolved;
    const bool exact = found->grant.scope == SCOPE_EXACT;
    const bool writable = authority_granted(&plan->authority, resolved->path) == ACCESS_WRITE;
    if (path_within(resolved->path, INSIDE_FOLDER) ||
        (path_within(resolved->path, "/proc") && found->grant.access == ACCESS_WRITE))
        return fail(error, REASON_INVALID_CONTRACT,
                    "/boundary/grants: the sandbox has its own %s; remove the grant",
                    resolved->path);
    if (path_within(resolved->path, "/proc"))
        return 0;
    if (!resolved->exists)
        return plan_absent(plan, found, error);
    if (exact && S_ISDIR(resolved->status.st_mode))
        return fail(
            error, REASON_INVALID_CONTRACT,
            "/boundary/grants: %s is a folder, and \"exact\" names one file; use \"subtree\"",
            resolved->path);

    const bool declared = authority_names(&plan->draft->declared, resolved->path);
    const bool hidden =
        authority_denies(&plan->authority, resolved->path) || plan_is_secret(plan, resolved->path);
    struct mount mount = mount_of(hidden ? MOUNT_MASK : MOUNT_BIND, resolved, writable && !hidden);
    mount.skippable = !declared && (exact || found->grant.optional);
    wish_trail(plan, resolved);
    /* If the host replaced a required artifact, the child's writes to it would vanish. */
    wish_add(plan, ORIGIN_GRANT, &mount, declared && mount.writable && mount.type == S_IFREG);
    return 0;
}

int plan_grants(struct plan *plan, struct error *error)
{
    list_each (found, &plan->draft->boundary.grants)
        if (plan_grant(plan, found, error) < 0)
            return -1;
    paths_sort_unique(&plan->skipped);
    paths_sort_unique(&plan->prepared);

    /* Writes through a link that leads nowhere would land in a private folder, and vanish. */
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
