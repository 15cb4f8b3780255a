#include "changes/ignore.h"

#include "base/file.h"
#include "base/lists.h"
#include "base/path.h"
#include "base/text.h"
#include "changes/files.h"
#include "changes/workspace.h"
#include "git/dialogue.h"
#include "git/worktree.h"

#define IGNORE_FILE ".gitignore"

enum {
    PATTERN_BYTES_MAX = 16 << 20,
    INDEX_BYTES_MAX = 1 << 30,
    REPLY_FIELDS = 4, /* source, line, pattern and path */
    PATTERN_FIELD = 2,
};

struct repository {
    const char *root; /* on the host; NULL for one that the run made */
    bool exists;
    struct git_exclusions exclusions;
    struct strings *tracked_at_end; /* NULL until it is needed */
};

/* One working tree's rules, before or after the run. They are in the scratch tree's `number`/. */
struct rules {
    struct repository *repository;
    const char *root;   /* relative to the workspace; "" for the outermost working tree */
    const char *prefix; /* the workspace relative to the outermost root; else "." */
    unsigned number;
    bool has_patterns;
};

/* A directory on the way to the path that was last asked about. */
struct level {
    const char *path;
    struct rules *rules; /* for the directory's contents */
    bool loaded;
    size_t ignored; /* ignorer_ask's answer for the directory's contents */
};

struct ignorer {
    struct arena arena;
    struct ignore_spec spec;
    struct LIST(struct repository *) repositories;
    struct LIST(struct level) levels[2];
    unsigned rules_count;
    struct git_scratch *scratch; /* NULL while there is no pattern */
    struct git_dialogue gits[2]; /* the second ignores case */
};

struct ignorer *ignorer_new(const struct ignore_spec *spec)
{
    struct ignorer *ignorer = must_realloc(NULL, sizeof *ignorer);
    *ignorer = (struct ignorer){.spec = *spec};
    return ignorer;
}

struct ignorer *ignorer_for_tree(const struct plan *plan, const struct git_plan *git, int root_fd)
{
    static const struct differences none;
    return ignorer_new(&(struct ignore_spec){plan, git, &none, root_fd, root_fd});
}

void ignorer_release(struct ignorer **ignorer)
{
    for (size_t i = 0; i < COUNT((*ignorer)->gits); i++)
        git_dialogue_release(&(*ignorer)->gits[i]);
    git_scratch_release(&(*ignorer)->scratch);
    arena_release(&(*ignorer)->arena);
    free(*ignorer);
}

static struct repository *repository_at(struct ignorer *ignorer, const char *root)
{
    list_each (known, &ignorer->repositories)
        if (text_equal((*known)->root, root))
            return *known;
    struct repository *repository = arena_new(&ignorer->arena, struct repository);
    repository->root = root;
    repository->exists = git_exclusions_read(&ignorer->arena, root, ignorer->spec.plan->home,
                                             &repository->exclusions);
    list_add(&ignorer->arena, &ignorer->repositories, repository);
    return repository;
}

static struct rules *rules_new(struct ignorer *ignorer, struct repository *repository,
                               const char *root, const char *prefix)
{
    struct rules rules = {repository, root, prefix, ignorer->rules_count++, false};
    return arena_copy(&ignorer->arena, rules);
}

/* The path as the working tree's git knows it. */
static const char *path_in(struct arena *arena, const struct rules *rules, const char *path)
{
    if (*rules->root)
        return path_relative(path, rules->root);
    return text_equal(path, ".") ? rules->prefix : staged_path(arena, rules->prefix, path);
}

/* Which tree has that file. An unchanged one is in the copy, unless it was too large to copy. */
static int root_of(const struct ignorer *ignorer, enum side side, const char *path)
{
    const struct ignore_spec *spec = &ignorer->spec;
    if (difference_at(spec->differences, path))
        return side == AFTER ? spec->run_fd : spec->host_fd;
    return workspace_has(spec->run_fd, path) > 0 ? spec->run_fd : spec->host_fd;
}

static bool has_pattern(const char *text)
{
    for (; *(text += strspn(text, "\n")); text += strcspn(text, "\n"))
        if (*text != '#')
            return true;
    return false;
}

/*
 * Like git, skips a .gitignore that is a symlink or unreadable. The last matching pattern wins, so
 * core.excludesFile and info/exclude, which rank lower, go before the root's own patterns.
 */
static int copy_patterns(struct ignorer *ignorer, struct rules *rules, const char *folder,
                         int dir_fd, const char *file, struct error *error)
{
    scoped(arena) struct arena arena = {0};
    scoped(buffer) struct buffer own = {0};
    scoped(buffer) struct buffer text = {0};
    if (text_equal(folder, ".") && rules->repository->exists)
        buffer_append_text(&text, rules->repository->exclusions.patterns);
    if (file_read_regular(dir_fd, file, PATTERN_BYTES_MAX, &own) == 0)
        buffer_append_text(&text, git_skip_bom(buffer_text(&own)));
    if (!has_pattern(buffer_text(&text)))
        return 0;
    rules->has_patterns = true;
    if (!ignorer->scratch &&
        !(ignorer->scratch = git_scratch_open(ignorer->spec.plan->scratch, false, error)))
        return -1;
    const char *path = arena_printf(&arena, "%u/%s/" IGNORE_FILE, rules->number, folder);
    /* The file may be there from an earlier visit, or a directory may have its name. */
    if (staged_write(ignorer->scratch->tree_fd, path, FILE_PLAIN, &text) < 0 && errno != EEXIST &&
        errno != ENOTDIR)
        return fail_system(error, "cannot write %s in %s", path, ignorer->scratch->folder);
    return 0;
}

/* Git caches a directory's patterns, so they must be there before the first question below it. */
static int load_patterns(struct ignorer *ignorer, enum side side, struct error *error)
{
    scoped(arena) struct arena arena = {0};
    const char *workspace = ignorer->spec.plan->workspace;
    list_each (level, &ignorer->levels[side]) {
        struct rules *rules = level->rules;
        if (level->loaded || level->ignored)
            continue;
        level->loaded = true;
        const char *file = staged_path(&arena, level->path, IGNORE_FILE);
        if (copy_patterns(ignorer, rules, path_in(&arena, rules, level->path),
                          root_of(ignorer, side, file), file, error) < 0)
            return -1;
        for (const char *above = workspace;
             level == ignorer->levels[side].items && path_below(above, rules->repository->root);) {
            above = path_parent(&arena, above);
            if (copy_patterns(ignorer, rules, path_relative(above, rules->repository->root),
                              AT_FDCWD, path_join(&arena, above, IGNORE_FILE), error) < 0)
                return -1;
        }
    }
    return 0;
}

static int open_runs_index(struct ignorer *ignorer, const struct rules *rules)
{
    struct arena *arena = &ignorer->arena;
    list_each (planned, &ignorer->spec.git->repositories)
        if (text_equal((*planned)->layout.folder, rules->repository->exclusions.git_folder))
            return open_regular(AT_FDCWD, path_join(arena, (*planned)->private_folder, "index"));
    return open_regular(ignorer->spec.run_fd,
                        staged_path(arena, *rules->root ? rules->root : ".", ".git/index"));
}

/* The files in the run's own index, as after `git add --force`. None if it is unchanged or bad. */
static const struct strings *tracked_at_end(struct ignorer *ignorer, const struct rules *rules)
{
    struct repository *repository = rules->repository;
    if (repository->tracked_at_end)
        return repository->tracked_at_end;
    struct strings *tracked = repository->tracked_at_end =
        arena_new(&ignorer->arena, struct strings);

    struct error ignored;
    struct stat status;
    scoped(buffer) struct buffer index = {0};
    scoped(buffer) struct buffer names = {0};
    scoped(fd) int fd = repository->root ? open_runs_index(ignorer, rules) : -1;
    if (fd < 0 || fstat(fd, &status) < 0 || status.st_size > INDEX_BYTES_MAX ||
        !memcmp(&status.st_mtim, &repository->exclusions.index_modified, sizeof status.st_mtim) ||
        fd_read_all(fd, INDEX_BYTES_MAX, &index) < 0)
        return tracked;
    scoped(git_scratch) struct git_scratch *scratch =
        git_scratch_open(ignorer->spec.plan->scratch, repository->exclusions.sha256_ids, &ignored);
    const struct git_call call = {WORDS("ls-files", "-z"), .scratch = scratch};
    if (!scratch || staged_write(scratch->fd, "git/index", FILE_PLAIN, &index) < 0 ||
        git_call_run(&call, NULL, &names, &ignored) < 0)
        return tracked;
    *tracked = strings_split_nul(&ignorer->arena, names.data, names.size);
    return tracked;
}

/* 1 if ignored, 0 if not, or -1. The reply's pattern is empty for no match; "!" negates it. */
static int ask_git(struct ignorer *ignorer, const struct rules *rules, const char *question,
                   struct error *error)
{
    const bool ignore_case = rules->repository->exclusions.ignore_case;
    scoped(arena) struct arena arena = {0};
    const char *fields[REPLY_FIELDS];
    struct git_dialogue *git = &ignorer->gits[ignore_case];
    const struct git_call call = {
        WORDS("-c", ignore_case ? "core.ignoreCase=true" : "core.ignoreCase=false", "check-ignore",
              "--no-index", "--stdin", "-z", "--verbose", "--non-matching"),
        .scratch = ignorer->scratch};
    if (git_dialogue_ask(git, &call, question, strlen(question) + 1, error) < 0)
        return -1;
    for (size_t i = 0; i < REPLY_FIELDS; i++)
        if (!(fields[i] = git_dialogue_read(git, &arena, '\0', error)))
            return -1;
    return *fields[PATTERN_FIELD] && *fields[PATTERN_FIELD] != '!';
}

/* Returns 1 if git ignores this path in the innermost level, 0 if not, and -1 with an error. */
static int is_ignored(struct ignorer *ignorer, enum side side, const char *path, bool is_folder,
                      struct error *error)
{
    scoped(arena) struct arena arena = {0};
    struct rules *rules = ignorer->levels[side].items[ignorer->levels[side].count - 1].rules;
    const char *inner = path_in(&arena, rules, path);
    const struct strings *tracked = &rules->repository->exclusions.tracked;
    /* The index lists a submodule as it does a file. */
    if (staged_is_listed(tracked, inner, false) ||
        (is_folder && staged_is_listed(tracked, inner, true)))
        return 0;
    if (load_patterns(ignorer, side, error) < 0)
        return -1;
    /* A question about a directory has git read that one's patterns too. */
    const char *own = staged_path(&arena, path, IGNORE_FILE);
    if (is_folder && rules->has_patterns &&
        copy_patterns(ignorer, rules, inner, root_of(ignorer, side, own), own, error) < 0)
        return -1;
    if (!rules->has_patterns)
        return 0;
    const char *question = arena_printf(&arena, "%u/%s", rules->number, inner);
    int matched =
        ask_git(ignorer, rules, is_folder ? path_join(&arena, question, "") : question, error);
    /* With the slash, a pattern for the contents matches too. So create it, and ask without. */
    if (matched > 0 && is_folder) {
        scoped(fd) int fd = folder_open_created(ignorer->scratch->tree_fd, question);
        if (fd < 0)
            return 0;
        matched = ask_git(ignorer, rules, question, error);
    }
    if (matched <= 0 || side == BEFORE)
        return matched;
    return !staged_is_listed(tracked_at_end(ignorer, rules), inner, is_folder);
}

/* The directory that had this `.git` before the run, or NULL if the run made it. */
static const char *origin_of(struct ignorer *ignorer, const struct difference *dot_git)
{
    const struct difference *origin =
        difference_of_file(ignorer->spec.differences, BEFORE, &dot_git->after->stamp);
    return origin ? path_parent(&ignorer->arena, origin->path) : NULL;
}

/*
 * The repository whose working tree starts at this directory, or NULL. Below an ignored directory a
 * repository counts only if the run left it in place. Otherwise a run's `rm -r build` would land as
 * the deletion of a clone that the user keeps there.
 */
static struct repository *repository_of(struct ignorer *ignorer, enum side side, const char *folder,
                                        bool ignored)
{
    scoped(arena) struct arena arena = {0};
    const char *path = path_join(&arena, folder, ".git");
    const struct difference *dot_git = difference_at(ignorer->spec.differences, path);
    const bool in_place = !dot_git || (dot_git->before && dot_git->after);
    struct stat status;
    if ((ignored && !in_place) || staged_status(root_of(ignorer, side, path), path, &status) < 0 ||
        !status.st_mode)
        return NULL;
    const char *origin = folder;
    if (side == AFTER && !in_place)
        origin = dot_git->after ? origin_of(ignorer, dot_git) : NULL;
    struct repository *repository = repository_at(
        ignorer, origin ? path_join(&ignorer->arena, ignorer->spec.plan->workspace, origin) : NULL);
    return repository->exists ? repository : NULL;
}

/* The rules of a repository above the workspace apply only if the run could see it. */
static void enter_workspace(struct ignorer *ignorer, enum side side)
{
    const struct ignore_spec *spec = &ignorer->spec;
    const char *root = spec->git->root ?: spec->plan->workspace;
    struct rules *rules = rules_new(ignorer, repository_at(ignorer, root), "",
                                    path_relative(spec->plan->workspace, root));
    list_add(&ignorer->arena, &ignorer->levels[side], (struct level){".", rules, .loaded = false});
}

static int enter(struct ignorer *ignorer, enum side side, const char *folder, struct error *error)
{
    const struct level *outer = &ignorer->levels[side].items[ignorer->levels[side].count - 1];
    struct level level = {folder, outer->rules, .ignored = outer->ignored};
    const int ignored = level.ignored ? 0 : is_ignored(ignorer, side, folder, true, error);
    if (ignored < 0)
        return -1;
    if (ignored)
        level.ignored = strlen(folder);
    struct repository *repository = repository_of(ignorer, side, folder, level.ignored);
    if (repository)
        level =
            (struct level){folder, rules_new(ignorer, repository, folder, "."), .loaded = false};
    list_add(&ignorer->arena, &ignorer->levels[side], level);
    return 0;
}

ptrdiff_t ignorer_ask(struct ignorer *ignorer, enum side side, const char *path, bool is_folder,
                      struct error *error)
{
    __typeof__(ignorer->levels[0]) *levels = &ignorer->levels[side];
    if (!levels->count)
        enter_workspace(ignorer, side);
    while (levels->count > 1 && !path_below(path, levels->items[levels->count - 1].path))
        levels->count--;
    size_t at = levels->count > 1 ? strlen(levels->items[levels->count - 1].path) + 1 : 0;
    for (;; at++) {
        at += strcspn(path + at, "/");
        if (!path[at] && !is_folder)
            break;
        if (enter(ignorer, side, arena_bytes(&ignorer->arena, path, at), error) < 0)
            return -1;
        if (!path[at])
            return (ptrdiff_t)levels->items[levels->count - 1].ignored;
    }
    if (levels->items[levels->count - 1].ignored)
        return (ptrdiff_t)levels->items[levels->count - 1].ignored;
    const int ignored = is_ignored(ignorer, side, path, false, error);
    return ignored > 0 ? (ptrdiff_t)at : ignored;
}
