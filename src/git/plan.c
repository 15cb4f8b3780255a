#include "git/plan.h"

#include "base/path.h"
#include "base/text.h"
#include "git/hooks.h"
#include "git/snapshot.h"
#include "git/subfolder.h"
#include "git/system_settings.h"
#include "plan/protection.h"

#include <string.h>
#include <sys/stat.h>

enum {
    REPOSITORIES_MAX = 1000,
    MOVABLE_MAX = 256, /* each takes a descriptor for as long as the run lasts */
};

struct planner {
    struct plan *plan;
    struct git_plan *git;
    struct git_reader reader;
    const char *state;
    size_t borrowed_count;
};

static enum sight sight_of(void *owner, const char *path)
{
    const struct plan *plan = owner;
    if (plan_is_secret(plan, path) || authority_denies(&plan->authority, path))
        return SIGHT_DENIED;
    const enum access access = authority_access(&plan->authority, path);
    return access == ACCESS_WRITE                 ? SIGHT_WRITE
           : access_includes(access, ACCESS_READ) ? SIGHT_READ
                                                  : SIGHT_NONE;
}

static struct git_path resolve_path(void *owner, const char *path)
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

static bool is_shown(struct plan *plan, const char *path)
{
    list_each (masked, &plan->masked)
        if (path_within(path, *masked))
            return false;
    return sight_of(plan, path) >= SIGHT_READ;
}

static bool is_denied(struct plan *plan, const struct git_layout *layout)
{
    return sight_of(plan, layout->folder) == SIGHT_DENIED ||
           sight_of(plan, path_join(&plan->arena, layout->common, "objects")) == SIGHT_DENIED;
}

static void bind_folder(struct plan *plan, const char *source, const char *path, bool writable,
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

/* An earlier run may have written the list of lenders, so it grants nothing. */
static int check_lender(struct planner *planner, const struct git_layout *layout, const char *path)
{
    struct plan *plan = planner->plan;
    const enum sight sight = sight_of(plan, path);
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

/* Git LFS looks for its own store beside each borrowed folder of objects. */
static int borrow_objects(struct planner *planner, struct git_repository *repository)
{
    struct plan *plan = planner->plan;
    struct arena *arena = &plan->arena;
    list_each (folder, &repository->object_folders) {
        if (check_lender(planner, &repository->layout, *folder) < 0)
            return -1;
        const char *inside = plan_inside(
            plan, arena, arena_printf(arena, "borrowed-%zu", planner->borrowed_count++));
        const struct git_path objects = resolve_path(plan, *folder);
        list_add(arena, &repository->borrowed, path_join(arena, inside, "objects"));
        bind_folder(plan, *folder, path_join(arena, inside, "objects"), false, &objects.status);

        const char *store = path_join(arena, repository->layout.common, "lfs/objects");
        const struct git_path large = resolve_path(plan, store);
        if (folder == repository->object_folders.items && large.exists &&
            S_ISDIR(large.status.st_mode) && text_equal(large.path, store) &&
            sight_of(plan, store) != SIGHT_DENIED)
            bind_folder(plan, store, path_join(arena, inside, "lfs/objects"), false, &large.status);
    }
    return 0;
}

/* The repository whose git directory most closely holds `path`, or NULL. */
static struct git_repository *holder_of(const struct git_plan *git, const char *path)
{
    struct git_repository *closest = NULL;
    list_each (repository, &git->repositories)
        if (path_within(path, (*repository)->layout.folder) &&
            (!closest || path_below((*repository)->layout.folder, closest->layout.folder)))
            closest = *repository;
    return closest;
}

static void place(struct planner *planner, struct git_repository *repository)
{
    struct plan *plan = planner->plan;
    struct arena *arena = &plan->arena;
    const struct git_layout *layout = &repository->layout;
    const struct git_repository *holder = holder_of(planner->git, layout->folder);
    if (holder) {
        repository->nested = true;
        repository->writable = holder->writable;
        repository->private_folder = path_join(
            arena, holder->private_folder, path_relative(layout->folder, holder->layout.folder));
        return;
    }
    list_each (earlier, &planner->git->repositories)
        if (!(*earlier)->nested && path_below((*earlier)->layout.folder, layout->folder))
            list_add(arena, &repository->mount_points,
                     path_relative((*earlier)->layout.folder, layout->folder));
    /* A state folder may serve several workspaces. */
    const struct digest name = digest_bytes(layout->folder, strlen(layout->folder));
    repository->private_folder = planner->git->repositories.count || planner->git->kept
                                     ? arena_printf(arena, "%s%s%.16s", planner->git->private_root,
                                                    planner->git->kept ? "/" : "-", name.hex)
                                     : planner->git->private_root;

    struct resolved written;
    struct error ignored;
    if (layout->pointer && plan_resolve(plan, layout->written, &written, &ignored) == 0 &&
        written.trail.count && text_equal(written.path, layout->folder))
        request_tool(&plan->requests, &written);
    bind_folder(plan, repository->private_folder, layout->folder, repository->writable, NULL);
}

/* `git mv` rewrites a submodule's pointer and `git rm` removes it, which a mount would prevent. */
static bool is_movable(const struct planner *planner, const struct git_repository *repository)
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
        if (root && path_below(*path, root))
            list_add(&plan->arena, &denied, path_relative(*path, root));
    list_each (secret, &plan->permissions.own.secrets)
        if (root && path_below(secret->path, root))
            list_add(&plan->arena, &denied, path_relative(secret->path, root));
    paths_sort_unique(&denied);
    return denied;
}

static struct git_repository *add_repository(struct planner *planner,
                                             const struct git_layout *layout, bool writable)
{
    struct plan *plan = planner->plan;
    struct arena *arena = &plan->arena;
    struct git_repository *repository = arena_new(arena, struct git_repository);
    const struct strings denied = denied_below(plan, layout->root);
    /* Anything that is hidden or staged has the index read again, entry by entry. */
    const bool only_copied = text_equal(layout->root, plan->workspace) && !plan->masked.count &&
                             !denied.count && !planner->state && !plan->contract->stage;
    if (git_repository_read(&planner->reader, layout, only_copied, repository) < 0 ||
        borrow_objects(planner, repository) < 0)
        return NULL;
    repository->writable = writable;
    repository->denied = denied;
    git_hooks_find(&planner->reader, repository);
    if (layout->root && path_below(plan->workspace, layout->root) &&
        !planner->git->repositories.count && !is_shown(plan, layout->root))
        git_subfolder_narrow(plan, repository);
    place(planner, repository);
    list_add(arena, &planner->git->repositories, repository);
    list_add(arena, &planner->git->host_folders, layout->folder);

    repository->movable = is_movable(planner, repository);
    if (layout->pointer && !repository->movable)
        plan_protect(plan, layout->pointer);
    /* The host's git would run what a child wrote there. */
    list_each (path, &repository->settings.included)
        if (sight_of(plan, *path) == SIGHT_WRITE)
            plan_protect(plan, *path);
    list_each (path, &plan->masked)
        if (layout->root && path_below(*path, layout->root))
            list_add(arena, &repository->hidden, path_relative(*path, layout->root));
    list_each (path, &plan->read_only)
        if (layout->root && path_below(*path, layout->root) &&
            !text_equal(path_name(*path), ".git"))
            list_add(arena, &repository->fixed, path_relative(*path, layout->root));
    /* A later step of planning protects them. */
    if (repository->hooks && path_below(repository->hooks, layout->root) &&
        !plan->contract->stage && !authority_names(&plan->authority, repository->hooks))
        list_add(arena, &repository->fixed, path_relative(repository->hooks, layout->root));
    const char *state = planner->state;
    if (state && layout->root && path_below(state, layout->root))
        list_add(arena, &repository->hidden, path_relative(state, layout->root));
    return repository;
}

/* A submodule, or a linked worktree that lies inside this one. */
static int add_inner(struct planner *planner, const struct git_repository *outer, const char *root)
{
    struct plan *plan = planner->plan;
    const struct git_path found = resolve_path(plan, root);
    if (!found.exists || !text_equal(found.path, root) || !path_below(root, outer->layout.root) ||
        !is_shown(plan, root))
        return 0;
    const char *dot_git = path_join(&plan->arena, root, ".git");
    struct stat status;
    if (lstat(dot_git, &status) < 0 && errno == ENOENT && sight_of(plan, dot_git) == SIGHT_WRITE)
        list_add(&plan->arena, &planner->git->vacancies, dot_git);
    if (!is_shown(plan, dot_git))
        return 0;

    struct git_layout layout;
    const int result = git_layout_find(&planner->reader, root, &outer->layout, &layout);
    if (result <= 0 || is_denied(plan, &layout) ||
        strings_contain(&planner->git->host_folders, layout.folder))
        return result;
    if (planner->git->repositories.count == REPOSITORIES_MAX)
        return fail(planner->reader.error, REASON_ENFORCEMENT_UNAVAILABLE,
                    "the workspace holds more than %d repositories", REPOSITORIES_MAX);
    return add_repository(planner, &layout, outer->writable) ? 0 : -1;
}

static int add_inner_repositories(struct planner *planner, const struct git_repository *outer)
{
    const struct git_reader *reader = &planner->reader;
    const struct git_layout *layout = &outer->layout;
    list_each (path, &outer->submodules)
        if (add_inner(planner, outer, path_join(reader->arena, layout->root, *path)) < 0)
            return -1;

    const char *worktrees = path_join(reader->arena, layout->folder, "worktrees");
    const struct strings names = git_list(reader, layout->folder, "worktrees");
    list_each (name, &names) {
        const char *folder = path_join(reader->arena, worktrees, *name);
        const char *pointer = git_read_line(reader, folder, "gitdir");
        if (!pointer || (pointer[0] == '/' && !path_below(pointer, layout->root)))
            continue;
        const char *root = path_parent(reader->arena, path_join(reader->arena, folder, pointer));
        if (add_inner(planner, outer, resolve_path(planner->plan, root).path) < 0)
            return -1;
    }
    return 0;
}

/* Where a grant shows the main worktree's git directory too, a read-only copy stands in for it. */
static int cover_main(struct planner *planner, const struct git_layout *linked)
{
    struct plan *plan = planner->plan;
    if (!git_layout_linked(linked) || !is_shown(plan, linked->common) ||
        holder_of(planner->git, linked->common) != NULL)
        return 0;
    const struct git_layout layout = git_layout_main(&plan->arena, linked);
    return add_repository(planner, &layout, false) ? 0 : -1;
}

/* The host's git goes on working there, and the run cannot see it. */
static void forget_covered(const struct git_plan *git, struct strings *paths)
{
    size_t kept = 0;
    list_each (path, paths)
        if (!holder_of(git, *path))
            paths->items[kept++] = *path;
    paths->count = kept;
}

/* Also adds the repositories that come with it: those inside, and a linked worktree's main one. */
static int add_outer(struct planner *planner, const struct git_layout *layout, const char *granted)
{
    struct plan *plan = planner->plan;
    struct git_plan *git = planner->git;
    const bool writable =
        plan->boundary.git == GIT_PRIVATE && sight_of(plan, granted) == SIGHT_WRITE;
    if (!git->repositories.count) {
        const char *state = writable ? planner->state : NULL;
        git->kept = state != NULL;
        git->private_root = path_join(&plan->arena, state ? state : plan->scratch, "git");
    }
    size_t next = git->repositories.count;
    if (!add_repository(planner, layout, writable))
        return -1;
    for (; next < git->repositories.count; next++) {
        const struct git_repository *repository = git->repositories.items[next];
        if (cover_main(planner, &repository->layout) < 0 ||
            (repository->layout.root &&
             (repository->shown.count || is_shown(plan, repository->layout.root)) &&
             add_inner_repositories(planner, repository) < 0))
            return -1;
    }
    return 0;
}

/* A write grant that is a repository's root would otherwise open its hooks to the run. */
static int add_granted(struct planner *planner, const struct grant *grant)
{
    struct plan *plan = planner->plan;
    if (grant->access != ACCESS_WRITE || grant->scope != SCOPE_SUBTREE ||
        text_equal(grant->path, plan->workspace))
        return 0;
    const char *dot_git = path_join(&plan->arena, grant->path, ".git");
    if (access(dot_git, F_OK) < 0 || !is_shown(plan, dot_git))
        return 0;
    struct git_layout layout;
    const int found = git_layout_find(&planner->reader, grant->path, NULL, &layout);
    if (found <= 0 || is_denied(plan, &layout) ||
        strings_contain(&planner->git->host_folders, layout.folder))
        return found;
    return add_outer(planner, &layout, grant->path);
}

/* `layout` is NULL unless git works in the workspace. */
static int plan_private(struct planner *planner, const struct git_layout *layout)
{
    struct plan *plan = planner->plan;
    if (layout && add_outer(planner, layout, plan->workspace) < 0)
        return -1;
    /* Inside, the workspace may be on another file system than the folders above it. */
    if (layout && path_below(plan->workspace, layout->root))
        environment_set(&plan->arena, &plan->env, "GIT_DISCOVERY_ACROSS_FILESYSTEM", "1");
    planner->git->workspace = layout ? planner->git->repositories.items[0] : NULL;
    list_each (grant, &plan->authority.grants)
        if (add_granted(planner, grant) < 0)
            return -1;
    git_snapshots_plan(plan, planner->git);
    forget_covered(planner->git, &plan->absent);
    forget_covered(planner->git, &plan->unmasked);
    return 0;
}

/* Without mounts git follows the grants, and a linked worktree's folders are only readable. */
static int plan_shared(struct planner *planner, const struct git_layout *layout,
                       struct error *error)
{
    struct plan *plan = planner->plan;
    const struct git_path common = resolve_path(plan, layout->common);
    if (plan->kind->landlock_only && plan->boundary.git == GIT_READ_ONLY &&
        sight_of(plan, layout->common) == SIGHT_WRITE)
        return fail(error, REASON_ENFORCEMENT_UNAVAILABLE,
                    "the external kind cannot keep %s read-only inside a write grant; remove "
                    "`git`, or use a linked worktree",
                    layout->common);
    if (layout->pointer)
        plan_protect(plan, layout->pointer);
    if (sight_of(plan, layout->common) == SIGHT_NONE)
        bind_folder(plan, layout->common, layout->common, false, &common.status);
    list_add(&plan->arena, &planner->git->host_folders, layout->common);
    return 0;
}

/* Returns 1 if the workspace is in a repository that git may use. */
static int find_repository(struct planner *planner, struct git_layout *layout)
{
    struct plan *plan = planner->plan;
    const bool may_narrow = plan->kind->has_mounts && is_shown(plan, plan->workspace);
    for (const char *root = plan->workspace; may_narrow || is_shown(plan, root);
         root = path_parent(&plan->arena, root)) {
        if (sight_of(plan, path_join(&plan->arena, root, ".git")) == SIGHT_DENIED)
            return 0;
        const int result = git_layout_find(&planner->reader, root, NULL, layout);
        if (result != 0 && !is_shown(plan, root))
            return result > 0 && git_subfolder_admits(plan, &planner->reader, layout);
        if (result != 0 || layout->pointer || !root[1])
            return result;
    }
    return 0;
}

static int explain(const struct planner *planner, struct error *error)
{
    const struct error *cause = planner->reader.error;
    const bool avoidable =
        cause->reason == REASON_ENFORCEMENT_UNAVAILABLE && planner->plan->kind->has_mounts;
    return fail(error, cause->reason, "%s%s", cause->message,
                avoidable ? "; repair the repository, or run without git by --deny .git" : "");
}

int git_plan(struct plan *plan, const char *state, const struct git_plan **planned,
             struct error *error)
{

    struct error cause;
    struct git_plan *git = arena_new(&plan->arena, struct git_plan);
    git->view = (struct git_view){plan->home, plan, sight_of, resolve_path};
    struct planner planner = {
        .plan = plan, .git = git, .reader = {&plan->arena, &git->view, &cause}, .state = state};

    struct git_layout found;
    const int result = find_repository(&planner, &found);
    if (result < 0 && plan->kind->confines)
        return explain(&planner, error);
    const struct git_layout *layout = result > 0 && !is_denied(plan, &found) ? &found : NULL;
    if (result > 0 && !layout)
        plan_protect(plan, path_join(&plan->arena, found.root, ".git"));

    if (plan->kind->has_mounts && plan_private(&planner, layout) < 0)
        return explain(&planner, error);
    if (!plan->kind->has_mounts && layout && plan_shared(&planner, layout, error) < 0)
        return -1;
    git->settings = git_plan_system_settings(plan, &planner.reader, layout);
    const struct accept *accept = plan->contract->accept;
    if (accept && accept->on == ON_COMMIT && !git->workspace)
        return fail(error, REASON_ENFORCEMENT_UNAVAILABLE,
                    "accept.on is \"commit\", which needs a managed boundary and a workspace in a "
                    "git repository that it can read; run git init, or check the tree");
    git->root = layout ? layout->root : NULL;
    *planned = git->host_folders.count || git->settings ? git : NULL;
    return 0;
}
