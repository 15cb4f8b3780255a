#include "git/plan.h"

#include "base/path.h"
#include "base/text.h"
#include "git/planner.h"
#include "git/snapshot.h"
#include "git/subfolder.h"
#include "git/system_settings.h"
#include "git/worktree.h"
#include "plan/protection.h"

enum {
    REPOSITORIES_MAX = 1000
};

static bool is_denied(struct plan *plan, const struct git_layout *layout)
{
    return planner_sight(plan, layout->folder) == SIGHT_DENIED ||
           planner_sight(plan, path_join(&plan->arena, layout->common, "objects")) == SIGHT_DENIED;
}

/* Adds the submodule or linked worktree at `root`, which lies in the working tree of `outer`. */
static int add_inner(struct git_planner *planner, const struct git_repository *outer,
                     const char *root)
{
    struct plan *plan = planner->plan;
    const struct git_path found = planner_resolve(plan, root);
    if (!found.exists || !text_equal(found.path, root) || !path_below(root, outer->layout.root) ||
        !planner_shows(plan, root))
        return 0;
    const char *dot_git = path_join(&plan->arena, root, ".git");
    struct stat status;
    if (lstat(dot_git, &status) < 0 && errno == ENOENT &&
        planner_sight(plan, dot_git) == SIGHT_WRITE)
        list_add(&plan->arena, &planner->git->vacancies, dot_git);
    if (!planner_shows(plan, dot_git))
        return 0;

    struct git_layout layout;
    const int result = git_layout_find(&planner->reader, root, &outer->layout, &layout);
    if (result <= 0 || is_denied(plan, &layout) ||
        strings_contain(&planner->git->host_folders, layout.folder))
        return result;
    if (planner->git->repositories.count == REPOSITORIES_MAX)
        return fail(planner->reader.error, REASON_ENFORCEMENT_UNAVAILABLE,
                    "the workspace holds more than %d repositories", REPOSITORIES_MAX);
    return planner_add(planner, &layout, outer->writable) ? 0 : -1;
}

static int add_inner_repositories(struct git_planner *planner, const struct git_repository *outer)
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
        if (add_inner(planner, outer, planner_resolve(planner->plan, root).path) < 0)
            return -1;
    }
    return 0;
}

/* If a grant shows the main worktree's git directory too, covers it with a read-only copy. */
static int cover_main(struct git_planner *planner, const struct git_layout *linked)
{
    struct plan *plan = planner->plan;
    if (!git_layout_linked(linked) || !planner_shows(plan, linked->common) ||
        planner_holder(planner->git, linked->common) != NULL)
        return 0;
    const struct git_layout layout = git_layout_main(&plan->arena, linked);
    return planner_add(planner, &layout, false) ? 0 : -1;
}

/* Drops the paths that a private directory covers. Only the host's git can change those. */
static void forget_covered(const struct git_plan *git, struct strings *paths)
{
    size_t kept = 0;
    list_each (path, paths)
        if (!planner_holder(git, *path))
            paths->items[kept++] = *path;
    paths->count = kept;
}

/* Adds a repository, those inside it, and the main repository of each linked worktree. */
static int add_outer(struct git_planner *planner, const struct git_layout *layout,
                     const char *granted)
{
    struct plan *plan = planner->plan;
    struct git_plan *git = planner->git;
    const bool writable =
        plan->boundary.git == GIT_PRIVATE && planner_sight(plan, granted) == SIGHT_WRITE;
    if (!git->repositories.count) {
        const char *state = writable ? planner->state : NULL;
        git->kept = state != NULL;
        git->private_root = path_join(&plan->arena, state ? state : plan->scratch, "git");
    }
    size_t next = git->repositories.count;
    if (!planner_add(planner, layout, writable))
        return -1;
    for (; next < git->repositories.count; next++) {
        const struct git_repository *repository = git->repositories.items[next];
        if (cover_main(planner, &repository->layout) < 0 ||
            (repository->layout.root &&
             (repository->shown.count || planner_shows(plan, repository->layout.root)) &&
             add_inner_repositories(planner, repository) < 0))
            return -1;
    }
    return 0;
}

/* Without a private directory, a write grant of a repository would let the run edit its hooks. */
static int add_granted(struct git_planner *planner, const struct grant *grant)
{
    struct plan *plan = planner->plan;
    if (grant->access != ACCESS_WRITE || grant->scope != SCOPE_SUBTREE ||
        text_equal(grant->path, plan->workspace))
        return 0;
    const char *dot_git = path_join(&plan->arena, grant->path, ".git");
    if (access(dot_git, F_OK) < 0 || !planner_shows(plan, dot_git))
        return 0;
    struct git_layout layout;
    const int found = git_layout_find(&planner->reader, grant->path, NULL, &layout);
    if (found <= 0 || is_denied(plan, &layout) ||
        strings_contain(&planner->git->host_folders, layout.folder))
        return found;
    return add_outer(planner, &layout, grant->path);
}

/* `layout` is NULL unless git works in the workspace. */
static int plan_private(struct git_planner *planner, const struct git_layout *layout)
{
    struct plan *plan = planner->plan;
    if (layout && add_outer(planner, layout, plan->workspace) < 0)
        return -1;
    /* In the sandbox, the workspace may be on another file system than its parent directories. */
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

/* Without mounts, git works in the host's repository. One outside the grants is made readable. */
static int plan_shared(struct git_planner *planner, const struct git_layout *layout,
                       struct error *error)
{
    struct plan *plan = planner->plan;
    const struct git_path common = planner_resolve(plan, layout->common);
    if (plan->kind->landlock_only && plan->boundary.git == GIT_READ_ONLY &&
        planner_sight(plan, layout->common) == SIGHT_WRITE)
        return fail(error, REASON_ENFORCEMENT_UNAVAILABLE,
                    "the external kind cannot keep %s read-only inside a write grant; remove "
                    "`git`, or use a linked worktree",
                    layout->common);
    if (layout->pointer)
        plan_protect(plan, layout->pointer);
    if (planner_sight(plan, layout->common) == SIGHT_NONE)
        planner_bind(plan, layout->common, layout->common, false, &common.status);
    list_add(&plan->arena, &planner->git->host_folders, layout->common);
    return 0;
}

/* Returns 1 if the workspace is in a repository that git may use. */
static int find_repository(struct git_planner *planner, struct git_layout *layout)
{
    struct plan *plan = planner->plan;
    const bool may_narrow = plan->kind->has_mounts && planner_shows(plan, plan->workspace);
    for (const char *root = plan->workspace; may_narrow || planner_shows(plan, root);
         root = path_parent(&plan->arena, root)) {
        if (planner_sight(plan, path_join(&plan->arena, root, ".git")) == SIGHT_DENIED)
            return 0;
        const int result = git_layout_find(&planner->reader, root, NULL, layout);
        if (result != 0 && !planner_shows(plan, root))
            return result > 0 && git_subfolder_admits(plan, &planner->reader, layout);
        if (result != 0 || layout->pointer || !root[1])
            return result;
    }
    return 0;
}

/* A staged run may edit the hooks in its copy, since such a patch is held for review. */
static void protect_hooks(struct plan *plan, struct git_plan *git)
{
    list_each (repository, &git->repositories)
        if ((*repository)->hooks)
            list_add(&plan->arena, &git->hooks, (*repository)->hooks);
    if (git->root && !git->workspace && plan->kind->confines) {
        const char *shared = git_worktree_read(&plan->arena, plan->workspace, plan->home).hooks;
        if (shared)
            list_add(&plan->arena, &git->hooks, shared);
    }
    list_each (folder, &git->hooks)
        if (!authority_names(&plan->authority, *folder) &&
            !(plan_is_staged(plan) && path_within(*folder, plan->workspace)))
            plan_protect(plan, *folder);
    if (git->hooks.count)
        plan->authority.protect = plan_paths_with(plan, &plan->authority.protect, &git->hooks);
}

static int explain(const struct git_planner *planner, struct error *error)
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
    git->view = (struct git_view){plan->home, plan, planner_sight, planner_resolve};
    struct git_planner planner = {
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
    protect_hooks(plan, git);
    *planned = git;
    return 0;
}
