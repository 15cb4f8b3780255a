#include "changes/credentials.h"

#include "authority/globs.h"
#include "authority/names.h"
#include "base/file.h"
#include "base/path.h"
#include "base/text.h"
#include "changes/files.h"
#include "changes/walk.h"
#include "git/worktree.h"
#include "plan/protection.h"

enum {
    CREDENTIALS_MAX = 10000,
    PATTERN_BYTES_MAX = 1 << 20,
};

/* A directory in the search. Its git files are read only once a credential's name turns up. */
struct level {
    const char *path;
    struct level *parent;
    bool may_be_root; /* of a working tree */
    bool git_read;
    struct git_exclusions *git; /* NULL unless it is the root of a working tree */
    struct strings *patterns;
};

struct search {
    struct arena *arena;
    struct plan *plan;
    const struct policy_names *names;
    struct name_sieve sieve;
    struct strings found;
    struct LIST(struct level *) looked_up; /* by level_at */
};

/* The root of the working tree that holds a directory, or NULL. */
static struct level *root_of(struct search *search, struct level *level)
{
    for (; level; level = level->parent) {
        struct git_exclusions git;
        if (level->may_be_root && !level->git_read &&
            git_exclusions_read(search->arena, level->path, search->plan->home, &git))
            level->git = arena_copy(search->arena, git);
        level->git_read = true;
        if (level->git)
            return level;
    }
    return NULL;
}

static bool is_tracked(struct search *search, struct level *parent, const char *path,
                       bool is_folder)
{
    const struct level *root = root_of(search, parent);
    return root &&
           staged_is_listed(&root->git->tracked, path_relative(path, root->path), is_folder);
}

static const struct strings *patterns_of(struct search *search, struct level *level)
{
    struct arena *arena = search->arena;
    scoped(buffer) struct buffer own = {0};
    if (level->patterns)
        return level->patterns;
    level->patterns = arena_new(arena, struct strings);
    file_read_regular(AT_FDCWD, path_join(arena, level->path, ".gitignore"), PATTERN_BYTES_MAX,
                      &own);
    char *rest = arena_printf(arena, "%s%s", level->git ? level->git->patterns : "",
                              git_skip_bom(buffer_text(&own)));
    for (const char *line; (line = strsep(&rest, "\r\n"));)
        if (*line != '#' && line[strspn(line, "!/ ")])
            list_add(arena, level->patterns, line);
    return level->patterns;
}

/* Approximates git, which is too slow to start. A wrong "no" only makes the search longer. */
static bool is_ignored(struct search *search, struct level *folder)
{
    const struct level *root = root_of(search, folder);
    const char *inner = path_join(search->arena, folder->path, "-");
    for (struct level *level = folder; level; level = level->parent) {
        if (globs_select(patterns_of(search, level), path_relative(inner, level->path)))
            return true;
        if (level == root || (!root && text_equal(level->path, search->plan->workspace)))
            break;
    }
    return false;
}

/* Installed packages are skipped: they ship test keys and CA lists, and break without them. */
static bool is_passed_over(struct search *search, struct level *folder)
{
    const char *name = path_name(folder->path);
    if (text_equal(name, ".git") || authority_denies(&search->plan->authority, folder->path) ||
        plan_is_secret(search->plan, folder->path))
        return true;
    const bool built = names_match(&search->names->builds, name);
    return (built || names_match(&search->names->dependencies, name)) &&
           !is_tracked(search, folder->parent, folder->path, true) &&
           (!built || is_ignored(search, folder));
}

static struct level *level_new(struct search *search, const char *path, struct level *parent)
{
    struct level level = {path, parent, .may_be_root = true};
    return arena_copy(search->arena, level);
}

/* A directory with all its parents. They are remembered, so that each index is read once. */
static struct level *level_at(struct search *search, const char *path)
{
    list_each (known, &search->looked_up)
        if (text_equal((*known)->path, path))
            return *known;
    struct level *parent = path[1] ? level_at(search, path_parent(search->arena, path)) : NULL;
    struct level *level = level_new(search, path, parent);
    list_add(search->arena, &search->looked_up, level);
    return level;
}

static void visit(void *owner, struct walk *walk, struct walk_folder *folder, void *notes,
                  struct walk_listing *listing)
{
    struct search *search = owner;
    struct level *level = notes;
    scoped(buffer) struct buffer path = {0};
    if (level) {
        level->may_be_root = false;
        for (size_t i = 0; i < listing->count; i++)
            level->may_be_root = level->may_be_root || text_equal(listing->entries[i].name, ".git");
        buffer_printf(&path, "%s/", level->path[1] ? level->path : "");
    }
    const size_t length = path.size;
    for (size_t i = 0; i < listing->count && search->found.count <= CREDENTIALS_MAX; i++) {
        const struct walk_entry *entry = &listing->entries[i];
        path.size = length;
        buffer_append_text(&path, entry->name);
        if (path.size >= PATH_MAX)
            continue;
        if (S_ISDIR(entry->stamp.mode)) {
            const char *kept = arena_text(search->arena, path.data);
            struct level *inner = level ? level_new(search, kept, level) : level_at(search, kept);
            if (!level || !is_passed_over(search, inner))
                walk_descend(walk, folder, entry->name, entry->stamp.mode, inner);
        } else if (name_sieve_match(&search->sieve, path.data + 1) &&
                   (S_ISLNK(entry->stamp.mode) || !is_tracked(search, level, path.data, false))) {
            list_add(search->arena, &search->found, arena_text(search->arena, path.data));
        }
    }
}

/* The workspace, and each other project that the contract itself grants. */
static struct strings roots_of(struct search *search)
{
    const struct plan *plan = search->plan;
    struct strings roots = {0};
    list_add(search->arena, &roots, plan->workspace);
    list_each (grant, &plan->permissions.boundary.grants) {
        const char *path = grant->resolved.path;
        if (!grant->from_policy && !text_equal(path, plan->home) &&
            access(path_join(search->arena, path, ".git"), F_OK) == 0)
            list_add(search->arena, &roots, path);
    }
    paths_sort_unique(&roots);
    return roots;
}

/* A grant of `.aws` opens the files in it, but a grant of the directory around `.env` does not. */
static bool is_granted(const struct plan *plan, const char *path)
{
    const char *name = names_match(&plan->permissions.boundary.names.credentials, path + 1);
    const size_t above = (size_t)((name ?: path_name(path)) - path);
    return names_granted(&plan->authority.grants, path, above);
}

/* Finds the regular file to hide for `path`. For a symlink that is its untracked target. */
static bool finds_bytes(struct search *search, const char *path, struct resolved *file)
{
    struct plan *plan = search->plan;
    struct error unreachable;
    if (plan_resolve(plan, path, file, &unreachable) < 0 || !file->exists ||
        !S_ISREG(file->status.st_mode) || is_granted(plan, path) || is_granted(plan, file->path) ||
        authority_access(&plan->authority, file->path) == ACCESS_NONE ||
        plan_is_secret(plan, file->path))
        return false;
    if (text_equal(file->path, path))
        return true;
    struct level *parent = level_at(search, path_parent(search->arena, file->path));
    return path_below(file->path, plan->workspace) &&
           !is_tracked(search, parent, file->path, false);
}

static bool is_required(struct plan *plan, const char *path)
{
    list_each (need, &plan->contract->needs.delta.grants) {
        struct resolved found;
        struct error unreachable;
        if (plan_resolve(plan, need->path, &found, &unreachable) == 0 &&
            text_equal(found.path, path))
            return true;
    }
    return false;
}

/* Landlock alone cannot hide a file in a writable directory. `exposed` gets such files. */
static void hide(struct search *search, struct credentials *found, struct strings *exposed)
{
    struct plan *plan = search->plan;
    const struct authority rights = plan_staged_rights(plan);
    const bool staged = plan_is_staged(plan);
    list_each (path, &search->found) {
        struct resolved file;
        if (!finds_bytes(search, arena_text(&plan->arena, *path), &file) ||
            is_required(plan, file.path))
            continue;
        /* A read-only file is mounted from the host, so omitting it from the copy is not enough. */
        const bool writable = authority_access(&rights, file.path) == ACCESS_WRITE;
        const bool withheld = staged && path_below(file.path, plan->workspace) &&
                              (writable || !plan->kind->has_mounts);
        const bool covered =
            !withheld && plan->kind->confines &&
            (plan->kind->has_mounts || authority_granted(&rights, file.path) != ACCESS_WRITE);
        if (withheld)
            list_add(&plan->arena, &found->withheld, path_relative(file.path, plan->workspace));
        if (covered)
            plan_add_empty(plan, &file);
        struct strings *list =
            covered || (withheld && plan->kind->confines) ? &found->all : exposed;
        list_add(&plan->arena, list, file.path);
    }
    paths_sort_unique(&found->all);
    paths_sort_unique(&found->withheld);
    paths_sort_unique(exposed);
    plan->authority.deny = plan_paths_with(plan, &plan->authority.deny, &found->all);
}

static void announce(struct plan *plan, const struct strings *all, bool hidden)
{
    if (!all->count)
        return;
    const char *path = all->items[0];
    const char *first = text_shell_word(&plan->arena, path_below(path, plan->workspace)
                                                          ? path_relative(path, plan->workspace)
                                                          : path);
    const char *files = all->count == 1 ? "file" : "files";
    if (hidden)
        plan_notice(plan,
                    "hid %zu untracked %s with a credential's name, which `tallybox plan` lists; "
                    "to show one: --read %s",
                    all->count, files, first);
    else
        plan_notice(plan,
                    "the %s kind cannot hide %zu untracked %s with a credential's name, such as "
                    "%s; move them out of the workspace, or use the managed kind",
                    kind_names[plan->kind->id], all->count, files, first);
}

int credentials_hide(struct plan *plan, struct credentials *found, struct error *error)
{
    if (!plan->contract->as_agent && !plan->contract->provider)
        return 0;
    scoped(arena) struct arena arena = {0};
    const struct policy_names *names = &plan->permissions.boundary.names;
    struct search search = {&arena, plan, names,
                            .sieve = {.arena = &arena, .patterns = &names->credentials}};
    const struct strings roots = roots_of(&search);
    const struct walk_request request = {&roots, &roots, visit, &search, .types_only = true};
    scoped(walk) struct walk *walk = walk_run(&request, error);
    if (!walk)
        return fail_wrap(error, error->reason, "cannot look for credentials");
    if (search.found.count > CREDENTIALS_MAX)
        return fail(error, REASON_INVALID_CONTRACT,
                    "more than the limit of 10,000 untracked files have a credential's name, such "
                    "as %s; hide their folder with --deny",
                    search.found.items[CREDENTIALS_MAX]);
    struct strings exposed = {0};
    hide(&search, found, &exposed);
    announce(plan, &found->all, true);
    announce(plan, &exposed, false);
    return 0;
}
