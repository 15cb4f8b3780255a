#include "workspace/git_work.h"

#include "base/path.h"
#include "base/text.h"

enum {
    MODULE_FOLDERS_MAX = 10000
};

struct search {
    const struct git_reader *reader;
    const struct git_repository *repository;
    struct git_work *work;
    struct strings host_ids; /* sorted, once it is needed */
};

static bool host_has(struct search *search, const char *id)
{
    const struct git_repository *repository = search->repository;
    struct strings *ids = &search->host_ids;
    if (!id || text_equal(id, git_refs_resolve(&repository->refs, "HEAD")))
        return true;
    if (!ids->count) {
        list_each (ref, &repository->refs)
            list_add(search->reader->arena, ids, ref->id ? ref->id : "");
        list_each (stash, &repository->stashes)
            list_add(search->reader->arena, ids, stash->id);
        paths_sort_unique(ids);
    }
    return paths_contain(ids, id);
}

static void add_unnamed(struct search *search, const char *id)
{
    if (!host_has(search, id))
        list_add(search->reader->arena, &search->work->unnamed, id);
}

/* A shallow fetch leaves refs whose history stops where the host's does not. */
static bool fetched_shallow(const struct search *search)
{
    const struct git_repository *repository = search->repository;
    return !text_equal(
        git_read_optional(search->reader, repository->private_folder, "shallow").data,
        repository->shallow.data);
}

static void find_refs(struct search *search, const struct git_refs *refs,
                      const struct git_refs *origin)
{
    struct git_work *work = search->work;
    const bool skip_remotes = fetched_shallow(search);
    list_each (ref, refs) {
        if (!ref->id || text_equal(ref->name, "HEAD") || text_equal(ref->name, "refs/stash") ||
            text_equal(ref->id, git_refs_resolve(origin, ref->name)) ||
            text_equal(ref->id, git_refs_resolve(&search->repository->refs, ref->name)) ||
            (skip_remotes && text_starts(ref->name, "refs/remotes/")))
            continue;
        struct git_ref saved = *ref;
        if (path_within(ref->name, "refs/saved"))
            saved.name = arena_printf(search->reader->arena, SAVED_REFS "%s", ref->name);
        list_add(search->reader->arena, &work->refs, saved);
        work->host_has_all = work->host_has_all && host_has(search, ref->id);
    }
}

static void find_stashes(struct search *search, const struct git_refs *refs)
{
    const struct git_repository *repository = search->repository;
    const struct git_log stashes = git_stashes_read(search->reader, repository->private_folder,
                                                    refs, repository->layout.id_size);
    list_each (stash, &stashes) {
        if (host_has(search, stash->id))
            continue;
        list_add(search->reader->arena, &search->work->stashes, *stash);
        search->work->host_has_all = false;
    }
}

static int find_former_heads(struct search *search, const char *folder)
{
    struct git_bytes text;
    struct git_log log = {0};
    if (git_read(search->reader, folder, "logs/HEAD", &text) < 0)
        return -1;
    git_log_parse(search->reader->arena, text.data, search->repository->layout.id_size, &log);
    list_each (entry, &log)
        add_unnamed(search, entry->id);
    return 0;
}

/* Worktrees that the run added have heads of their own. */
static int find_other_heads(struct search *search)
{
    const struct git_reader *reader = search->reader;
    const char *worktrees =
        path_join(reader->arena, search->repository->private_folder, "worktrees");
    const struct strings names = git_list(reader, worktrees, ".");
    list_each (name, &names) {
        const char *folder = path_join(reader->arena, worktrees, *name);
        const char *head = git_read_line(reader, folder, "HEAD");
        if (!head || !git_read_line(reader, folder, "commondir"))
            continue;
        if (git_id_starts(head, search->repository->layout.id_size))
            add_unnamed(search,
                        arena_bytes(reader->arena, head, 2 * search->repository->layout.id_size));
        if (find_former_heads(search, folder) < 0)
            return -1;
    }
    return 0;
}

/* As after `rm -rf .git`. */
static bool emptied(const char *folder, struct arena *arena)
{
    struct stat status;
    return lstat(path_join(arena, folder, "objects"), &status) < 0 && errno == ENOENT &&
           lstat(path_join(arena, folder, "HEAD"), &status) < 0 && errno == ENOENT;
}

int git_work_find(const struct git_reader *reader, const struct git_repository *repository,
                  const struct git_refs *origin, struct git_work *work)
{
    const char *folder = repository->private_folder;
    const struct git_ref_store store = {folder, folder, repository->layout.id_size, true};
    struct search search = {.reader = reader, .repository = repository, .work = work};
    struct git_refs refs;
    *work = (struct git_work){0};
    if (git_refs_read(reader, &store, &refs) < 0)
        return emptied(folder, reader->arena) ? 0 : -1;

    work->head = git_refs_resolve(&refs, "HEAD");
    work->branch = git_branch(&refs);
    work->host_has_all = host_has(&search, work->head);
    add_unnamed(&search, work->head);
    find_refs(&search, &refs, origin);
    find_stashes(&search, &refs);
    if (find_former_heads(&search, folder) < 0 || find_other_heads(&search) < 0)
        return -1;
    paths_sort_unique(&work->unnamed);
    return 0;
}

bool git_work_empty(const struct git_work *work)
{
    return !work->refs.count && !work->stashes.count && !work->unnamed.count;
}

struct strings git_work_modules(const struct git_reader *reader, const char *private_folder)
{
    struct strings modules = {0};
    struct strings pending = {0};
    list_add(reader->arena, &pending, "modules");
    /* A submodule's name may have slashes, and a submodule may have its own. */
    for (size_t i = 0; i < pending.count && i < MODULE_FOLDERS_MAX; i++) {
        const char *name = pending.items[i];
        const struct strings held = git_list(reader, private_folder, name);
        if (strings_contain(&held, "HEAD") && strings_contain(&held, "objects")) {
            list_add(reader->arena, &modules, name);
            list_add(reader->arena, &pending, path_join(reader->arena, name, "modules"));
            continue;
        }
        list_each (child, &held)
            list_add(reader->arena, &pending, path_join(reader->arena, name, *child));
    }
    return modules;
}
