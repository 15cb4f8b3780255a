#include "changes/check.h"

#include "base/directory.h"
#include "base/file.h"
#include "base/path.h"
#include "base/text.h"
#include "changes/moves.h"
#include "git/private.h"
#include "plan/redirect.h"

#include <stdio.h>

static bool is_pristine(const struct check_views *views, const char *path, bool leads_on)
{
    const struct stage_run *run = views->stage;
    if (views->kind == CHECK_PRISTINE)
        return paths_contain(&run->check_files.all, path);
    return stage_plan_is_pristine(run->plan, run->stage, path, leads_on);
}

/* The parent directories of each pristine file that the patch changes or deletes. */
static struct strings pristine_folders(struct arena *arena, const struct check_views *views)
{
    struct strings folders = {0};
    list_each (file, &views->stage->record.files)
        if (file->before.mode && is_pristine(views, file->path, file->before.mode == FILE_LINK))
            for (const char *up = file->path; !text_equal(up = path_parent(arena, up), ".");)
                list_add(arena, &folders, up);
    paths_sort_unique(&folders);
    return folders;
}

/* Drops the changes to pristine files, and any that would replace one's parent directory. */
static void leave_out_pristine(const struct check_views *views, struct landing_spec *spec)
{
    struct arena *arena = views->uplink->arena;
    const struct strings folders = pristine_folders(arena, views);
    const struct landing_spec whole = *spec;
    struct strings staying = {0};
    size_t noticed = views->count > 1 ? NOTICED_MAX : 0;
    list_each (file, &whole.files)
        if (paths_contain(&folders, file->path) ||
            is_pristine(views, file->path,
                        file->before.mode == FILE_LINK || file->after.mode == FILE_LINK))
            list_add(arena, &staying, file->path);
    paths_sort_unique(&staying);
    spec->files = (struct staged_files){0};
    spec->moves = (struct staged_moves){0};
    list_each (file, &whole.files) {
        if (!paths_find_around(&staying, file->path) ||
            (!file->after.mode && !paths_contain(&staying, file->path)))
            list_add(arena, &spec->files, *file);
        else if (noticed++ < NOTICED_MAX)
            uplink_notice(views->uplink,
                          "the patch changes %s, which the check sees as it was before",
                          file->path);
    }
    list_each (move, &whole.moves)
        if (!is_pristine(views, move->from, true) && !is_pristine(views, move->to, true) &&
            !paths_contain(&folders, move->to) && !paths_find_around(&staying, move->to))
            list_add(arena, &spec->moves, *move);
}

/* The second check is of the patch that passed the first. A newer edit has both repeated. */
static void override_newer_edits(const struct check_views *views, int view_fd,
                                 struct landing_spec *spec)
{
    const struct staged_files planned = spec->files;
    spec->files = (struct staged_files){0};
    list_each (file, &planned)
        if (staged_version(view_fd, file->path, &file->before) < 0 ||
            !file_version_equal(&file->before, &file->after))
            list_add(views->uplink->arena, &spec->files, *file);
}

static int land_in_view(void *owner, const struct view *view, struct error *error)
{
    const struct check_views *views = owner;
    scoped(fd) int folder_fd = directory_open(view->place->folder);
    struct landing_spec spec;
    if ((views->kind == CHECK_TREE && stage_run_merge(views->stage, view->fd, error) < 0) ||
        stage_run_plan_landing(views->stage, view->fd, &spec, error) < 0)
        return -1;
    leave_out_pristine(views, &spec);
    if (views->kind == CHECK_PRISTINE)
        override_newer_edits(views, view->fd, &spec);
    return landing_rehearse(view->fd, folder_fd, views->plan->workspace, &spec, error);
}

int check_view_renew_git(struct check_views *views, struct plan *plan, struct error *error)
{
    struct arena *arena = views->uplink->arena;
    const struct git_plan *git = views->git_plan;
    const char *root = arena_printf(arena, "%s/check-%u", plan->scratch, ++views->renewals);
    list_each (each, &git->repositories) {
        const struct git_repository *planned = *each;
        struct git_repository fresh = *planned;
        fresh.private_folder =
            arena_printf(arena, "%s%s", root, planned->private_folder + strlen(git->private_root));
        if (fresh.movable) {
            const char *old = path_relative(fresh.layout.root, plan->workspace);
            const char *moved = moves_submodule_root(arena, &views->stage->record.moves, old);
            fresh.layout.root = path_join(arena, plan->workspace, moved ?: old);
        }
        if (git_private_create(&fresh, error) < 0)
            return -1;
        list_each (mount, &plan->mounts)
            if (mount->kind == MOUNT_BIND && text_equal(mount->source, planned->private_folder))
                mount->source = fresh.private_folder;
    }
    return 0;
}

static int show_patch(struct check_views *views, struct plan *plan, struct error *error)
{
    struct stage_run *run = views->stage;
    struct arena *arena = views->uplink->arena;
    struct view_change change = {.make = land_in_view, .owner = views};
    list_each (file, &run->record.files)
        list_add(arena, &change.paths, file->path);
    view_change_add_moves(arena, &change, &run->record.moves);
    /* A check with accept.on "commit" keeps the run's git directories, to see that commit. */
    if (view_build(&run->view, &change, false, error) < 0 ||
        (plan->contract->accept->on == ON_TREE && check_view_renew_git(views, plan, error) < 0))
        return fail_wrap(error, error->reason, "cannot check the patch");
    if (views->kind == CHECK_TREE)
        run->record.since_us = run->view.since_us;
    return 0;
}

/* This second check's output is kept beside the first one's, which the receipt vouches for. */
static int show_pristine(struct check_views *views, struct plan *plan, struct error *error)
{
    const struct strings *altered = &views->stage->check_files.altered;
    uplink_notice(views->uplink,
                  "the patch changes %s%s, so the check runs again with its own files as they "
                  "were",
                  altered->items[0], altered->count > 1 ? " and more" : "");
    const char *folder = path_join(views->uplink->arena, plan->run_folder, PRISTINE_NAME);
    if (folder_create(folder, S_IRWXU) < 0)
        return fail_system(error, "cannot create %s", folder);
    return show_patch(views, plan, error);
}

/* Mounts the view's files in place of the host's. The read-only ones come from `source`. */
static void mount_view(struct arena *arena, struct plan *plan, struct staged_view place,
                       const char *source, const struct strings *kept)
{
    plan->staged = arena_copy(arena, place);
    plan->mounts = mounts_redirect(arena, &plan->mounts, place.workspace, source, kept);
    list_each (mount, &plan->mounts)
        mount->staged = mount->kind == MOUNT_BIND && mount->writable && !mount->discards &&
                        path_within(mount->path, place.workspace) &&
                        path_within(mount->source, source) &&
                        text_equal(path_relative(mount->source, source),
                                   path_relative(mount->path, place.workspace));
}

static int show_commit(struct check_views *views, struct plan *plan, struct error *error)
{
    struct arena *arena = views->uplink->arena;
    const char *checkout = git_run_check_out(views->git, error);
    if (!checkout)
        return -1;
    const char *folder = path_parent(arena, checkout);
    const char *copy = path_join(arena, folder, STAGED_COPY);
    struct strings pointers = {0};
    if (rename(checkout, copy) < 0)
        return fail_system(error, "cannot rename %s", checkout);
    list_each (each, &views->git_plan->repositories)
        if ((*each)->layout.pointer)
            list_add(arena, &pointers, (*each)->layout.pointer);
    mount_view(arena, plan, (struct staged_view){views->git_plan->workspace->layout.root, folder},
               copy, &pointers);
    return 0;
}

/* If the workspace is too large to copy, an overlay in memory takes the check's writes. */
static int show_host(struct check_views *views, struct plan *plan, struct error *error)
{
    struct arena *arena = views->uplink->arena;
    const struct staged_view place = {plan->workspace, path_join(arena, plan->scratch, "check")};
    if (!plan->kind->has_mounts || !plan->workspace[1] ||
        authority_access(&plan->authority, plan->workspace) != ACCESS_WRITE)
        return 0;
    views->own = (struct view){views->uplink, views->plan,
                               stage_plan_for_copy(arena, plan, views->git_plan, views->state),
                               arena_copy(arena, place), .fd = -1};
    const int result = view_build(&views->own, NULL, true, error);
    if (result < 0)
        return fail_wrap(error, error->reason, "cannot copy the workspace for the check");
    if (result != VIEW_TOO_LARGE)
        mount_view(arena, plan, place, plan->workspace, &(struct strings){0});
    return 0;
}

const struct plan *check_view_next(struct check_views *views, enum check_kind kind,
                                   struct error *error)
{
    struct arena *arena = views->uplink->arena;
    struct plan *plan = arena_duplicate(arena, views->plan, sizeof *plan);
    plan->mounts = (struct mounts){0};
    list_add_all(arena, &plan->mounts, &views->plan->mounts);
    views->count++;
    views->kind = kind;
    int result;
    if (kind == CHECK_COMMIT)
        result = show_commit(views, plan, error);
    else if (kind == CHECK_PRISTINE)
        result = show_pristine(views, plan, error);
    else if (views->stage)
        result = show_patch(views, plan, error);
    else
        result = show_host(views, plan, error);
    return result < 0 ? NULL : plan;
}
