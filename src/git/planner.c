#include "git/planner.h"

#include "base/lists.h"
#include "base/path.h"
#include "base/text.h"
#include "git/hooks.h"
#include "git/subfolder.h"
#include "plan/protection.h"

enum {
    MOVABLE_MAX = 256 /* each such submodule holds a descriptor open during the run */
};

enum sight planner_sight(void *owner, const char *path)
{
    const struct plan *plan = owner;
    if (plan_is_secret(plan, path) || authority_denies(&plan->authority, path))
        return SIGHT_DENIED;
    const enum access access = authority_access(&plan->authority, path);
    if (access == ACCESS_WRITE)
        return SIGHT_WRITE;
    return access_includes(access, ACCESS_READ) ? SIGHT_READ : SIGHT_NONE;
}

struct git_path planner_resolve(void *owner, const char *path)
{
    struct plan *plan = owner;
    struct resolved resolved;
    struct error ignored;
    if (plan_resolve(plan, path, &resolved, &ignored) < 0)
        return (struct git_path){.path = "/nonexistent"};
    struct git_path found = {resolved.path, resolved.exists, false, resolved.status};
    list_each (link, &resolved.trail)
        if (link->target && (path_within(link->path, plan->workspace) ||
                             authority_granted(&plan->authority, link->path) == ACCESS_WRITE))
            found.planted = true;
    return found;
}

bool planner_shows(struct plan *plan, const char *path)
{
    return !paths_hold(&plan->masked, path) && planner_sight(plan, path) >= SIGHT_READ;
}

void planner_bind(struct plan *plan, const char *source, const char *path, bool writable,
                  const struct stat *status)
{
    request_own_mount(&plan->requests, &(struct mount){.kind = MOUNT_BIND,
                                                       .path = path,
                                                       .source = source,
                                                       .writable = writable,
                                                       .type = S_IFDIR,
                                                       .device = status ? status->st_dev : 0,
                                                       .inode = status ? status->st_ino : 0});
}

/* A run may have written objects/info/alternates, so a directory named there needs a grant. */
static int check_lender(struct git_planner *planner, const struct git_layout *layout,
                        const char *path)
{
    struct plan *plan = planner->plan;
    const enum sight sight = planner_sight(plan, path);
    if (sight >= SIGHT_READ || (sight == SIGHT_NONE && path_below(path, layout->common)))
        return 0;
    if (sight == SIGHT_DENIED)
        return fail(planner->reader.error, REASON_BOUNDARY_DENIED,
                    "%s borrows git objects from %s, which is denied", layout->common, path);
    list_add(&plan->arena, &plan->required.grants,
             (struct grant){.path = path, .access = ACCESS_READ});
    return fail(planner->reader.error, REASON_BOUNDARY_REQUIRED,
                "%s borrows git objects from outside the boundary; allow it with --read %s",
                layout->common, path);
}

/* Mounts the host's objects read-only, with the Git LFS store beside them, where LFS looks. */
static int borrow_objects(struct git_planner *planner, struct git_repository *repository)
{
    struct plan *plan = planner->plan;
    struct arena *arena = &plan->arena;
    list_each (folder, &repository->object_folders) {
        if (check_lender(planner, &repository->layout, *folder) < 0)
            return -1;
        const char *inside = plan_inside(
            plan, arena, arena_printf(arena, "borrowed-%zu", planner->borrowed_count++));
        const struct git_path objects = planner_resolve(plan, *folder);
        list_add(arena, &repository->borrowed, path_join(arena, inside, "objects"));
        planner_bind(plan, *folder, path_join(arena, inside, "objects"), false, &objects.status);

        const char *store = path_join(arena, repository->layout.common, "lfs/objects");
        const struct git_path large = planner_resolve(plan, store);
        if (folder == repository->object_folders.items && large.exists &&
            S_ISDIR(large.status.st_mode) && text_equal(large.path, store) &&
            planner_sight(plan, store) != SIGHT_DENIED)
            planner_bind(plan, store, path_join(arena, inside, "lfs/objects"), false,
                         &large.status);
    }
    return 0;
}

struct git_repository *planner_holder(const struct git_plan *git, const char *path)
{
    struct git_repository *closest = NULL;
    list_each (repository, &git->repositories)
        if (path_within(path, (*repository)->layout.folder) &&
            (!closest || path_below((*repository)->layout.folder, closest->layout.folder)))
            closest = *repository;
    return closest;
}

static void place(struct git_planner *planner, struct git_repository *repository)
{
    struct plan *plan = planner->plan;
    struct arena *arena = &plan->arena;
    const struct git_layout *layout = &repository->layout;
    const struct git_repository *holder = planner_holder(planner->git, layout->folder);
    if (holder) {
        repository->nested = true;
        repository->writable = holder->writable;
        repository->private_folder = path_join(
            arena, holder->private_folder, path_relative(layout->folder, holder->layout.folder));
        return;
    }
    list_each (earlier, &planner->git->repositories)
        if (!(*earlier)->nested)
            paths_add_below(arena, &repository->mount_points, (*earlier)->layout.folder,
                            layout->folder);
    /* The name is a digest, since one state directory may serve several workspaces. */
    const struct digest name = digest_text(layout->folder);
    const struct git_plan *git = planner->git;
    repository->private_folder = git->private_root;
    if (git->repositories.count || git->kept)
        repository->private_folder =
            arena_printf(arena, "%s%s%.16s", git->private_root, git->kept ? "/" : "-", name.hex);

    struct resolved written;
    struct error ignored;
    if (layout->pointer && plan_resolve(plan, layout->written, &written, &ignored) == 0 &&
        written.trail.count && text_equal(written.path, layout->folder))
        request_tool(&plan->requests, &written);
    planner_bind(plan, repository->private_folder, layout->folder, repository->writable, NULL);
}

/* `git mv` and `git rm` must change a submodule's `.git` file, so no mount may protect it. */
static bool is_movable(const struct git_planner *planner, const struct git_repository *repository)
{
    const struct git_layout *layout = &repository->layout;
    struct stat status;
    return repository->nested && repository->writable && git_layout_is_submodule(layout) &&
           path_below(layout->root, planner->plan->workspace) &&
           planner->git->repositories.count <= MOVABLE_MAX &&
           lstat(layout->pointer, &status) == 0 && S_ISREG(status.st_mode);
}

static struct strings denied_below(struct plan *plan, const char *root)
{
    struct strings denied = {0};
    list_each (path, &plan->authority.deny)
        paths_add_below(&plan->arena, &denied, *path, root);
    list_each (secret, &plan->permissions.own.secrets)
        paths_add_below(&plan->arena, &denied, secret->path, root);
    paths_sort_unique(&denied);
    return denied;
}

struct git_repository *planner_add(struct git_planner *planner, const struct git_layout *layout,
                                   bool writable)
{
    struct plan *plan = planner->plan;
    struct arena *arena = &plan->arena;
    struct git_repository *repository = arena_new(arena, struct git_repository);
    const struct strings denied = denied_below(plan, layout->root);
    /* Hiding or staging files parses the index a second time, so then it must not be mapped. */
    const bool only_copied = text_equal(layout->root, plan->workspace) && !plan->masked.count &&
                             !denied.count && !planner->state && !plan->contract->stage;
    if (git_repository_read(&planner->reader, layout, only_copied, repository) < 0 ||
        borrow_objects(planner, repository) < 0)
        return NULL;
    repository->writable = writable;
    repository->denied = denied;
    git_hooks_find(&planner->reader, repository);
    if (layout->root && path_below(plan->workspace, layout->root) &&
        !planner->git->repositories.count && !planner_shows(plan, layout->root))
        git_subfolder_narrow(plan, repository);
    place(planner, repository);
    list_add(arena, &planner->git->repositories, repository);
    list_add(arena, &planner->git->host_folders, layout->folder);

    repository->movable = is_movable(planner, repository);
    if (layout->pointer && !repository->movable)
        plan_protect(plan, layout->pointer);
    /* The host's git would obey what the run wrote to an included configuration file. */
    list_each (path, &repository->settings.included)
        if (planner_sight(plan, *path) == SIGHT_WRITE)
            plan_protect(plan, *path);
    list_each (path, &plan->masked)
        paths_add_below(arena, &repository->hidden, *path, layout->root);
    paths_add_below(arena, &repository->hidden, planner->state, layout->root);
    list_each (path, &plan->read_only)
        if (!text_equal(path_name(*path), ".git"))
            paths_add_below(arena, &repository->fixed, *path, layout->root);
    /* git_plan makes the hooks read-only once it has found every repository. */
    if (repository->hooks && !plan->contract->stage &&
        !authority_names(&plan->authority, repository->hooks))
        paths_add_below(arena, &repository->fixed, repository->hooks, layout->root);
    return repository;
}
