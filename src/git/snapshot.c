#include "git/snapshot.h"

#include "base/directory.h"
#include "base/file.h"
#include "base/path.h"
#include "base/text.h"
#include "git/index.h"
#include "git/private.h"

#include <math.h>
#include <stdio.h>

enum {
    MAKING_SECONDS = 600
};

/* A sparse index has one entry for a whole directory, whose name ends with a slash. */
static bool tracks_any(const struct git_repository *repository, const struct strings *sorted)
{
    struct git_index_reader entries =
        git_index_start(&repository->index, repository->layout.id_size);
    for (struct git_index_entry entry; sorted->count && git_index_next(&entries, &entry);) {
        const uint32_t mode = git_index_field(&entry, INDEX_MODE);
        if (mode != INDEX_MODE_GITLINK && paths_find_around(sorted, entry.name))
            return true;
        for (size_t i = 0; S_ISDIR(mode) && i < sorted->count; i++)
            if (text_starts(sorted->items[i], entry.name))
                return true;
    }
    return false;
}

/* Worktrees share their objects, so a path that is denied in one must be hidden in all. */
static struct strings denied_in(struct plan *plan, const struct git_plan *git, const char *common)
{
    struct strings all = {0};
    bool tracked = false;
    list_each (each, &git->repositories) {
        if (!text_equal((*each)->layout.common, common))
            continue;
        tracked = tracked || tracks_any(*each, &(*each)->denied);
        list_add_all(&plan->arena, &all, &(*each)->denied);
    }
    paths_sort_unique(&all);
    return tracked ? all : (struct strings){0};
}

static void add_pathspec(struct arena *arena, struct git_snapshot *snapshot, const char *magic,
                         const char *path)
{
    list_add(arena, &snapshot->pathspecs, arena_printf(arena, ":(%sliteral)%s", magic, path));
}

static void replace_mounts(struct plan *plan, struct git_plan *git,
                           const struct git_repository *repository)
{
    struct arena *arena = &plan->arena;
    list_each (borrowed, &repository->borrowed) {
        const char *inside = path_parent(arena, *borrowed);
        list_each (request, &plan->requests.list) {
            struct mount *mount = &request->mount;
            if (!path_below(mount->path, inside))
                continue;
            list_add(arena, &git->host_objects, *mount);
            mount->source =
                path_join(arena, repository->snapshot->folder, path_relative(mount->path, inside));
            mount->device = mount->inode = 0;
        }
    }
}

void git_snapshots_plan(struct plan *plan, struct git_plan *git)
{
    struct arena *arena = &plan->arena;
    for (size_t i = 0; i < git->repositories.count; i++) {
        struct git_repository *repository = git->repositories.items[i];
        const struct strings denied = denied_in(plan, git, repository->layout.common);
        if ((!denied.count && !repository->shown.count) ||
            authority_names(&plan->authority, repository->object_folders.items[0]))
            continue;
        struct git_snapshot *snapshot = repository->snapshot =
            arena_new(arena, struct git_snapshot);
        snapshot->folder = arena_printf(arena, "%s/git-snapshot-%zu", plan->scratch, i);
        list_each (path, &repository->shown)
            add_pathspec(arena, snapshot, "", *path);
        list_each (path, &repository->shown_above)
            add_pathspec(arena, snapshot, "", *path);
        const struct strings *excluded = denied.count ? &denied : &repository->denied;
        list_each (path, excluded) {
            add_pathspec(arena, snapshot, "exclude,", *path);
            if (!paths_contain(&repository->denied, *path))
                list_add(arena, &repository->hidden, *path);
        }
        replace_mounts(plan, git, repository);
    }
}

const struct plan *git_snapshots_lift(struct arena *arena, const struct plan *plan,
                                      const struct git_plan *git)
{
    if (!git->host_objects.count)
        return plan;
    struct plan *lifted = arena_duplicate(arena, plan, sizeof *plan);
    lifted->mounts = (struct mounts){0};
    list_add_all(arena, &lifted->mounts, &plan->mounts);
    list_each (mount, &lifted->mounts)
        list_each (host, &git->host_objects)
            if (text_equal(mount->path, host->path)) {
                mount->source = host->source;
                mount->device = host->device;
                mount->inode = host->inode;
            }
    return lifted;
}

/* The cache's key: all that snapshot.sh reads, except the file times in the index. */
static struct digest key_of(const struct git_repository *repository, const char *origin)
{
    const size_t id_size = repository->layout.id_size;
    struct hasher hasher;
    hasher_start(&hasher);
    for (const char *const *text = WORDS(git_snapshot_script, repository->layout.folder,
                                         repository->shallow.data ?: "", origin ?: "");
         *text; text++)
        hasher_add_text(&hasher, *text);
    list_each (pathspec, &repository->snapshot->pathspecs)
        hasher_add_text(&hasher, *pathspec);
    list_each (ref, &repository->refs) {
        hasher_add_text(&hasher, ref->name);
        hasher_add_text(&hasher, ref->target ?: ref->id);
    }
    list_each (stash, &repository->stashes)
        hasher_add_text(&hasher, stash->id);
    list_each (copy, &repository->copies)
        hasher_add_text(&hasher, copy->bytes.data);
    struct git_index_reader entries = git_index_start(&repository->index, id_size);
    for (struct git_index_entry entry; git_index_next(&entries, &entry);) {
        const uint32_t facts[] = {git_index_field(&entry, INDEX_MODE), entry.flags,
                                  entry.more_flags};
        hasher_add(&hasher, facts, sizeof facts);
        hasher_add(&hasher, entry.fixed + INDEX_STAT_BYTES, id_size);
        hasher_add(&hasher, entry.name, entry.name_length);
    }
    return hasher_finish(&hasher);
}

/* Each run gets hard links of its own, so that the cache can drop a snapshot that is in use. */
static int link_all(struct arena *arena, const char *from, const char *to)
{
    struct stat status;
    if (lstat(from, &status) < 0)
        return -1;
    if (!S_ISDIR(status.st_mode))
        return link(from, to);
    if (mkdir(to, S_IRWXU) < 0)
        return -1;
    const struct strings names = git_list(&(struct git_reader){.arena = arena}, from, ".");
    list_each (name, &names)
        if (link_all(arena, path_join(arena, from, *name), path_join(arena, to, *name)) < 0)
            return -1;
    return 0;
}

static int make(struct git_runner *runner, const struct git_repository *repository,
                struct git_bytes origin, struct error *error)
{
    struct arena *arena = runner->uplink->arena;
    const struct git_snapshot *snapshot = repository->snapshot;
    /* With no remotes set, git does not try to fetch the objects that a partial clone lacks. */
    struct git_repository plain = *repository;
    plain.settings.kept = (struct git_config){0};
    plain.hidden = plain.shown = (struct strings){0};
    struct git_script script = {git_snapshot_script,
                                &plain,
                                snapshot->pathspecs,
                                MAKING_SECONDS,
                                .input_name = origin.data ? "origin" : NULL,
                                .input = origin};
    if (git_script_run(runner, &script, error) < 0)
        return -1;
    if (rename(path_join(arena, script.staging, "made"), snapshot->folder) < 0)
        return fail_system(error, "cannot create %s", snapshot->folder);
    return 0;
}

/* Failures are ignored: without the cache, the next run only takes longer. */
static void store(struct arena *arena, const char *folder, const char *cached)
{
    const char *cache = path_parent(arena, cached);
    const char *draft = arena_printf(arena, "%s.draft", folder);
    if (folder_create(cache, S_IRWXU) == 0 && link_all(arena, folder, draft) == 0 &&
        rename(draft, cached) == 0)
        directory_trim(cache, SNAPSHOTS_CACHED_MAX, INFINITY);
}

int git_snapshot_open(struct git_runner *runner, const struct git_repository *repository, bool kept,
                      struct error *error)
{
    struct arena *arena = runner->uplink->arena;
    struct git_snapshot *snapshot = repository->snapshot;
    const struct git_reader reader = {.arena = arena, .error = error};
    /* A kept directory's commits build on the refs that the host had when it was filled. */
    struct git_bytes origin = {0};
    if (kept)
        origin = git_read_optional(&reader, repository->private_folder, ORIGIN_FILE);
    const char *state = real_path(arena, runner->plan->context.places->state);
    if (!state)
        return fail_system(error, "cannot open %s", runner->plan->context.places->state);
    const char *cached = arena_printf(arena, "%s/" STATE_SNAPSHOTS "/%s", state,
                                      key_of(repository, origin.data).hex);
    if (link_all(arena, cached, snapshot->folder) < 0 || utimensat(AT_FDCWD, cached, NULL, 0) < 0) {
        tree_remove(AT_FDCWD, snapshot->folder);
        if (make(runner, repository, origin, error) < 0)
            return fail_wrap(error, error->reason,
                             "cannot give git the history of %s without its hidden files; repair "
                             "the repository, or run without git by --deny .git",
                             repository->layout.common);
        store(arena, snapshot->folder, cached);
    }
    if (git_read(&reader, snapshot->folder, "shallow", &snapshot->shallow) < 0)
        return -1;
    return git_read(&reader, snapshot->folder, "index", &snapshot->index);
}
