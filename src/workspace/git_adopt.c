/* The commands that adopt a bundle. None of them overwrites a commit or touches a working file. */
#include "workspace/git_bundle.h"

#include "base/path.h"
#include "base/text.h"

#include <stdarg.h>

/* The first command fetches everything, so a run with more loses nothing. */
enum {
    NAMED_MAX = 100
};

struct adoption {
    struct arena *arena;
    const struct git_saving *saving;
    const struct git_refs *origin;
    const char *run_id;
    struct git_refs host; /* as they are now */
    struct strings *commands;
};

__attribute__((sentinel)) static void add_git(const struct adoption *adoption, ...)
{
    const struct git_layout *layout = &adoption->saving->repository->layout;
    scoped(buffer) struct buffer command = {0};
    buffer_append_text(&command, "git -C ");
    text_append_shell_word(&command, layout->root ? layout->root : layout->folder);
    va_list words;
    va_start(words, adoption);
    for (const char *word; (word = va_arg(words, const char *));) {
        buffer_append_text(&command, " ");
        text_append_shell_word(&command, word);
    }
    va_end(words);
    list_add(adoption->arena, adoption->commands, arena_text(adoption->arena, command.data));
}

static const char *printable(struct arena *arena, const char *text)
{
    scoped(buffer) struct buffer safe = {0};
    text_append_printable(&safe, text);
    return arena_text(arena, buffer_text(&safe));
}

/* The name below `prefix`, if it is one that a command can carry through a terminal. */
static const char *short_name(struct arena *arena, const char *name, const char *prefix)
{
    if (!name || !text_starts(name, prefix) || !text_equal(name, printable(arena, name)))
        return NULL;
    name += strlen(prefix);
    return name[0] == '-' || text_equal(name, "HEAD") ? NULL : name;
}

static bool host_left_alone(const struct adoption *adoption, const char *name)
{
    return text_equal(git_refs_resolve(&adoption->host, name),
                      git_refs_resolve(adoption->origin, name));
}

/* Only the host's current branch is moved. Another may be checked out in some other worktree. */
static bool takes_name(const struct adoption *adoption, const char *name)
{
    return host_left_alone(adoption, name) &&
           (!git_refs_find(&adoption->host, name) || text_equal(name, git_branch(&adoption->host)));
}

static void adopt_ref(const struct adoption *adoption, const struct git_ref *ref)
{
    struct arena *arena = adoption->arena;
    const char *branch = short_name(arena, ref->name, "refs/heads/");
    if (!branch && !short_name(arena, ref->name, "refs/tags/") &&
        !short_name(arena, ref->name, "refs/notes/"))
        return;
    const char *old = git_refs_resolve(&adoption->host, ref->name);
    if (takes_name(adoption, ref->name))
        add_git(adoption, "update-ref", ref->name, ref->id, old ? old : "", NULL);
    else if (branch)
        add_git(adoption, "branch", arena_printf(arena, "tallybox-%s/%s", adoption->run_id, branch),
                ref->id, NULL);
}

/* Whether the host will have the run's last branch at the run's last commit. */
static bool branch_follows(const struct adoption *adoption)
{
    const struct git_work *work = &adoption->saving->work;
    if (!short_name(adoption->arena, work->branch, "refs/heads/"))
        return false;
    for (size_t i = 0; i < work->refs.count && i < NAMED_MAX; i++)
        if (text_equal(work->refs.items[i].name, work->branch))
            return takes_name(adoption, work->branch);
    return text_equal(work->branch, git_branch(&adoption->host)) &&
           text_equal(work->head, git_refs_resolve(&adoption->host, "HEAD"));
}

/* The working files are already the run's, so only HEAD and the index have to catch up. */
static void adopt_head(const struct adoption *adoption)
{
    const struct git_repository *repository = adoption->saving->repository;
    const struct git_work *work = &adoption->saving->work;
    const char *now = git_refs_resolve(&adoption->host, "HEAD");
    const char *branch = git_branch(&adoption->host);
    if (!work->head || repository->settings.bare ||
        !text_equal(now, git_refs_resolve(&repository->refs, "HEAD")) ||
        (branch && !host_left_alone(adoption, branch)))
        return;
    const bool follows = branch_follows(adoption);
    if (follows && !text_equal(work->branch, branch))
        add_git(adoption, "symbolic-ref", "HEAD", work->branch, NULL);
    else if (!follows && !text_equal(work->head, now))
        add_git(adoption, "update-ref", "--no-deref", "HEAD", work->head, NULL);
    if (!text_equal(work->head, now))
        add_git(adoption, "reset", "--quiet", NULL);
}

static void adopt_large_files(const struct adoption *adoption)
{
    const struct git_saving *saving = adoption->saving;
    const char *store =
        path_join(adoption->arena, saving->repository->layout.common, "lfs/objects");
    scoped(buffer) struct buffer command = {0};
    buffer_append_text(&command, "mkdir -p ");
    text_append_shell_word(&command, store);
    buffer_append_text(&command, " && cp -Rf ");
    text_append_shell_word(&command, path_join(adoption->arena, saving->large_files, "."));
    buffer_append_text(&command, " ");
    text_append_shell_word(&command, store);
    list_add(adoption->arena, adoption->commands, arena_text(adoption->arena, command.data));
}

void git_bundle_adopt(struct arena *arena, const struct git_saving *saving,
                      const struct git_refs *origin, const char *run_id, struct strings *commands)
{
    const struct git_layout *layout = &saving->repository->layout;
    const struct git_work *work = &saving->work;
    struct adoption adoption = {arena, saving, origin, run_id, {0}, commands};
    struct error ignored;
    const struct git_reader reader = {.arena = arena, .error = &ignored};
    const struct git_ref_store store = {layout->folder, layout->common, layout->id_size, false};
    if (git_refs_read(&reader, &store, &adoption.host) < 0)
        adoption.host = saving->repository->refs;

    add_git(&adoption, "fetch", "--quiet", "--no-tags", "--no-recurse-submodules", saving->bundle,
            arena_printf(arena, "refs/*:refs/tallybox/%s/*", run_id), NULL);
    if (saving->large_files)
        adopt_large_files(&adoption);
    for (size_t i = 0; i < work->refs.count && i < NAMED_MAX; i++)
        adopt_ref(&adoption, &work->refs.items[i]);
    adopt_head(&adoption);
    for (size_t i = 0; i < work->stashes.count && i < NAMED_MAX; i++)
        add_git(&adoption, "stash", "store", "--message",
                printable(arena, work->stashes.items[i].message), work->stashes.items[i].id, NULL);
}
