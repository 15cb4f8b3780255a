#include "changes/commits.h"

#include "base/directory.h"
#include "base/file.h"
#include "base/lists.h"
#include "base/path.h"
#include "base/text.h"
#include "changes/moves.h"
#include "changes/tree.h"
#include "changes/workspace.h"
#include "git/adopt.h"
#include "git/bundle.h"
#include "git/host.h"

#include <stdio.h>

#define BUNDLE_ENDING ".bundle"

enum {
    LARGE_FILE_DEPTH = 3 /* in Git LFS's store */
};

#define refuse(adopter, ...) fail((adopter)->git.error, REASON_APPLY_CONFLICT, __VA_ARGS__)

/* Works in one repository. */
struct adopter {
    struct arena *arena;
    const struct commits *commits;
    const struct git_work *work;
    struct host_git git; /* its directory is where the working tree is now */
    const char *prefix;  /* from there to a workspace below it, with a final slash; or "" */
};

static bool is_ref(const char *name)
{
    return name && git_ref_name_valid(name);
}

bool git_work_is_valid(const struct git_work *work)
{
    scoped(arena) struct arena arena = {0};
    bool valid = work->bundle && work->bundle_sha256 && (!work->head || git_id_valid(work->head)) &&
                 (!work->base || git_id_valid(work->base)) &&
                 (!work->branch || is_ref(work->branch)) && work->root[0] != '/' &&
                 !strstr(arena_printf(&arena, "/%s/", work->root), "/../");
    list_each (ref, &work->refs)
        valid = valid && is_ref(ref->name) && git_id_valid(ref->id);
    list_each (stash, &work->stashes)
        valid = valid && git_id_valid(stash->id) && stash->message;
    return valid;
}

/* These commands succeed for an unborn or a detached HEAD, so any failure is a real one. */
static struct git_refs read_refs(struct adopter *adopter)
{
    struct arena *arena = adopter->arena;
    struct git_refs refs = {0};
    const char *branch = host_git_ask(&adopter->git, WORDS("branch", "--show-current"));
    struct git_ref head = {.name = "HEAD"};
    if (*branch)
        head.target = path_join(arena, "refs/heads", branch);
    else
        head.id = host_git_ask(&adopter->git, WORDS("rev-parse", "--verify", "HEAD"));
    list_add(arena, &refs, head);
    char *rest = host_git_run(&adopter->git,
                              WORDS("for-each-ref", "--format=%(objectname) %(refname)"), NULL)
                     .data;
    for (char *line; (line = git_next_line(&rest));) {
        const char *id = strsep(&line, " ");
        list_add(arena, &refs, (struct git_ref){.name = line ?: "", .id = id});
    }
    git_refs_settle(&refs);
    return refs;
}

/* Adoption resets the index, so refuse if it holds a version of a file that exists nowhere else. */
static int check_index(struct adopter *adopter, const char *base)
{
    host_git_run(&adopter->git, WORDS("update-index", "-q", "--unmerged", "--refresh"), NULL);
    struct strings from_base =
        host_git_list(&adopter->git, WORDS("diff-index", "--cached", "-z", "--name-only", base));
    struct strings from_head = host_git_list(
        &adopter->git, WORDS("diff-index", "--cached", "-z", "--name-only", adopter->work->head));
    const struct strings from_file =
        host_git_list(&adopter->git, WORDS("diff-files", "-z", "--name-only"));
    paths_sort_unique(&from_base);
    paths_sort_unique(&from_head);
    list_each (path, &from_file)
        if (paths_contain(&from_base, *path) && paths_contain(&from_head, *path))
            return refuse(adopter, "the index holds a version of %s that would be lost", *path);
    return adopter->git.failed ? -1 : 0;
}

/*
 * Each line of --raw is ":MODE MODE ID ID STATUS", followed by its path. `missed` gets the paths
 * that `git add --update` in the workspace would pass over.
 */
static void read_commit_changes(struct adopter *adopter, const char *base, struct buffer *missed,
                                struct strings *submodules)
{
    const struct strings raw =
        host_git_list(&adopter->git, WORDS("diff-tree", "-r", "-z", "--raw", "--no-renames", base,
                                           adopter->work->head));
    for (size_t i = 0; i + 1 < raw.count; i += 2) {
        const char *line = raw.items[i];
        if (text_starts(line, ":160000") || strstr(line, " 160000 "))
            list_add(adopter->arena, submodules, raw.items[i + 1]);
        else if (line[strlen(line) - 1] == 'D' || !text_starts(raw.items[i + 1], adopter->prefix))
            buffer_append(missed, raw.items[i + 1], strlen(raw.items[i + 1]) + 1);
    }
    paths_sort_unique(submodules);
}

/*
 * Checks that the last commit holds exactly the files that land. The files of a submodule whose
 * commit the run changed are checked with that submodule.
 */
static int check_files(struct adopter *adopter, const char *base, const struct staged_files *files,
                       const char *tree)
{
    struct arena *arena = adopter->arena;
    const struct git_work *work = adopter->work;
    const char *landed_root = moves_submodule_root(arena, adopter->commits->moves, work->root);
    scoped(buffer) struct buffer missed = {0};
    scoped(buffer) struct buffer paths = {0};
    struct strings submodules = {0};
    read_commit_changes(adopter, base, &missed, &submodules);
    list_each (file, files) {
        const bool is_outer = text_equal(landed_root, ".");
        const char *path =
            is_outer ? arena_printf(arena, "%s%s", adopter->prefix, file->path) : NULL;
        if (!is_outer && path_below(file->path, landed_root))
            path = path_relative(file->path, landed_root);
        if (path && !paths_find_around(&submodules, path))
            buffer_append(&paths, path, strlen(path) + 1);
    }
    const char *git_folder = host_git_ask(&adopter->git, WORDS("rev-parse", "--absolute-git-dir"));
    const char *const root = adopter->git.directory;
    host_git_run(&adopter->git, WORDS("read-tree", "--reset", "-i", work->head), NULL);
    host_git_run(&adopter->git,
                 WORDS("-C", adopter->prefix, "add", "--update", *adopter->prefix ? "." : NULL),
                 NULL);
    host_git_run(&adopter->git,
                 WORDS("update-index", "-z", "--add", "--remove", "--replace", "--stdin"), &missed);
    if (tree &&
        folder_create(adopter->git.directory = path_join(arena, tree, landed_root), S_IRWXU) < 0)
        return fail_system(adopter->git.error, "cannot create %s", adopter->git.directory);
    host_git_run(&adopter->git,
                 WORDS("--git-dir", git_folder, "--work-tree=.", "update-index", "-z", "--add",
                       "--remove", "--replace", "--stdin"),
                 &paths);
    adopter->git.directory = root;
    const struct strings differing = host_git_list(
        &adopter->git, WORDS("diff-index", "--cached", "-z", "--name-only", work->head));
    list_each (path, &differing)
        if (!paths_contain(&submodules, *path))
            return refuse(adopter, "the run's last commit does not hold %s as it was checked",
                          staged_path(arena, landed_root, *path));
    return adopter->git.failed ? -1 : 0;
}

/* Runs check_files on a copy of the index, which spares git from reading unchanged files. */
static int check_files_apart(struct adopter *adopter, const struct locked_workspace *workspace,
                             const char *base, const struct staged_files *files, const char *tree)
{
    struct arena *arena = adopter->arena;
    const char *index =
        path_join(arena, adopter->git.directory,
                  host_git_ask(&adopter->git, WORDS("rev-parse", "--git-path", "index")));
    scoped(fd) int from_fd = open(path_parent(arena, index), O_PATH | O_DIRECTORY | O_CLOEXEC);
    unlinkat(workspace->journal_fd, "index.lock", 0);
    unlinkat(workspace->journal_fd, "index", 0);
    if (!adopter->git.failed &&
        staged_clone(from_fd, path_name(index), workspace->journal_fd, "index", O_EXCL) < 0 &&
        errno != ENOENT)
        return fail_system(adopter->git.error, "cannot copy %s", index);
    adopter->git.index_file = path_join(arena, workspace->folder, "index");
    /* Git looks for a file, and for its attributes, by its path from the repository's root. */
    const bool nests = tree && *adopter->prefix;
    const char *top = nests ? arena_printf(arena, "%s-root", tree) : tree;
    const char *nested = nests ? path_join(arena, top, adopter->prefix) : NULL;
    if (nests && (folder_create(nested, S_IRWXU) < 0 || rename(tree, nested) < 0))
        return fail_system(adopter->git.error, "cannot create %s", nested);
    const int result = check_files(adopter, base, files, top);
    unlink(adopter->git.index_file);
    if (nests && rename(nested, tree) < 0)
        return fail_system(adopter->git.error, "cannot rename %s", nested);
    return result;
}

static int check_one(struct adopter *adopter, const struct locked_workspace *workspace,
                     const struct staged_files *files, const char *tree)
{
    const struct git_work *work = adopter->work;
    const bool is_outer = text_equal(work->root, ".");
    adopter->prefix = host_git_ask(&adopter->git, WORDS("rev-parse", "--show-prefix"));
    if (*adopter->prefix && !is_outer)
        return refuse(adopter, "%s is not the root of its repository", work->root);
    if (*adopter->prefix)
        adopter->git.directory = host_git_ask(&adopter->git, WORDS("rev-parse", "--show-toplevel"));
    const struct git_refs refs = read_refs(adopter);
    const char *now = git_refs_resolve(&refs, "HEAD");
    if (adopter->git.failed)
        return -1;
    if (!work->head || text_equal(now, work->head))
        return 0;
    if (!text_equal(now, work->base))
        return refuse(adopter, "HEAD has moved since the run began at %s",
                      work->base ?: "no commit");
    host_git_run(&adopter->git, WORDS("bundle", "unbundle", work->bundle), NULL);
    host_git_run(&adopter->git,
                 WORDS("rev-list", "--quiet", "--objects", work->head, "--not", "--all"), NULL);
    /* A submodule is usually detached, and may well be taken to another version. */
    if (work->base && (is_outer || (work->branch && text_equal(work->branch, work->base_branch))) &&
        *host_git_ask(&adopter->git,
                      WORDS("rev-list", "--max-count=1", work->base, "--not", work->head)))
        return refuse(adopter, "the run's last commit does not follow from %s", work->base);
    const char *base = work->base;
    if (!base)
        base = host_git_ask(&adopter->git, WORDS("hash-object", "-t", "tree", "/dev/null"));
    if (check_index(adopter, base) < 0)
        return -1;
    if (files)
        return check_files_apart(adopter, workspace, base, files, tree);
    return 0;
}

int commits_check(const struct commits *commits, const struct locked_workspace *workspace,
                  const struct staged_files *files, const char *tree, struct error *error)
{
    list_each (work, &commits->works) {
        scoped(arena) struct arena arena = {0};
        struct adopter adopter = {&arena, commits, work, .git = {&arena, .error = error}};
        const char *landed_root = moves_submodule_root(&arena, commits->moves, work->root);
        if (!landed_root)
            continue;
        const bool has_moved =
            !workspace_has(workspace->fd, staged_path(&arena, work->root, ".git"));
        adopter.git.directory =
            path_join(&arena, workspace->path, has_moved ? landed_root : work->root);
        if (check_one(&adopter, workspace, files, tree) < 0) {
            error->reason = REASON_APPLY_CONFLICT;
            return -1;
        }
    }
    return 0;
}

/* Maps the branch that the run began on to the current one, which may differ in another clone. */
static struct git_work on_current_branch(struct arena *arena, const struct git_work *work,
                                         const char *current)
{
    struct git_work mapped = *work;
    if (!text_equal(work->branch, work->base_branch))
        return mapped;
    mapped.branch = current;
    mapped.refs = (__typeof__(mapped.refs)){0};
    list_each (ref, &work->refs)
        if (!text_equal(ref->name, work->branch) && !text_equal(ref->name, current))
            list_add(arena, &mapped.refs, *ref);
    if (current && work->head && !text_equal(work->head, work->base))
        list_add(arena, &mapped.refs, (struct moved_ref){current, work->head, work->base});
    return mapped;
}

/* Git LFS names its files by their digests, so a file that the store already has is skipped. */
static int add_large_files(const struct node *node, int from_fd, int to_fd, int depth)
{
    scoped(arena) struct arena arena = {0};
    const char *path = node_relative_path(&arena, node);
    for (size_t i = 0; depth && i < node->count; i++)
        if (add_large_files(&node->children[i], from_fd, to_fd, depth - 1) < 0)
            return -1;
    if (!S_ISREG(node->stamp.mode) || workspace_has(to_fd, path))
        return 0;
    scoped(fd) int parent_fd = staged_open_parent(to_fd, path, true);
    if (parent_fd < 0 || staged_clone(from_fd, path, parent_fd, ".tallybox-draft", O_TRUNC) < 0)
        return -1;
    return workspace_move(parent_fd, ".tallybox-draft", path_name(path));
}

static const char *bundle_stem(struct arena *arena, const char *bundle)
{
    const char *ending = strrchr(bundle, '.');
    return text_equal(ending, BUNDLE_ENDING) ? arena_bytes(arena, bundle, (size_t)(ending - bundle))
                                             : bundle;
}

static int adopt_large_files(struct adopter *adopter)
{
    struct arena *arena = adopter->arena;
    const char *folder = arena_printf(arena, "%s.lfs", bundle_stem(arena, adopter->work->bundle));
    scoped(fd) int from_fd = directory_open(folder);
    if (from_fd < 0 && errno == ENOENT)
        return 0;
    if (from_fd < 0)
        return fail_system(adopter->git.error, "cannot open %s", folder);
    const char *common =
        path_join(arena, adopter->git.directory,
                  host_git_ask(&adopter->git, WORDS("rev-parse", "--git-common-dir")));
    const char *store = path_join(arena, common, "lfs/objects");
    if (adopter->git.failed)
        return -1;
    scoped(tree) struct tree *tree = tree_scan_folder(folder, NULL, false, adopter->git.error);
    if (!tree)
        return -1;
    scoped(fd) int to_fd = -1;
    if (folder_create(store, ACCESSPERMS) < 0 || (to_fd = open(store, O_PATH | O_CLOEXEC)) < 0 ||
        add_large_files(tree->top.children, from_fd, to_fd, LARGE_FILE_DEPTH) < 0)
        return fail_system(adopter->git.error, "cannot copy Git LFS's files to %s", store);
    return 0;
}

/* The file in a run's directory that says that this bundle has been adopted. */
static const char *marker_of(struct arena *arena, const char *bundle)
{
    const char *stem = bundle_stem(arena, path_name(bundle));
    return text_equal(stem, "git") ? ADOPTED_NAME : arena_printf(arena, "%s." ADOPTED_NAME, stem);
}

static int adopt_one(struct adopter *adopter)
{
    struct arena *arena = adopter->arena;
    const struct commits *commits = adopter->commits;
    const struct git_refs refs = read_refs(adopter);
    struct git_work work = on_current_branch(arena, adopter->work, git_branch(&refs));
    const char *marker = path_join(arena, commits->run_folder, marker_of(arena, work.saved_as));
    if (adopter->git.failed || adopt_large_files(adopter) < 0)
        return -1;
    /* After an earlier adoption, storing the stashes again would list them twice. */
    if (access(marker, F_OK) == 0)
        work.stashes.count = 0;
    const struct git_steps steps = git_adoption_steps(arena, &work, &refs, commits->run_id, false);
    list_each (step, &steps)
        host_git_run(&adopter->git, step->items, NULL);
    if (adopter->git.failed)
        return -1;
    /* A marker that cannot be written only makes `prune` keep the run for longer. */
    file_create_with_folders(marker, "", 0, 0600);
    return 0;
}

int commits_adopt(const struct commits *commits, const struct locked_workspace *workspace,
                  struct error *error)
{
    list_each (work, &commits->works) {
        scoped(arena) struct arena arena = {0};
        struct adopter adopter = {&arena, commits, work, .git = {&arena, .error = error}};
        const char *root = moves_submodule_root(&arena, commits->moves, work->root);
        if (!root)
            continue;
        adopter.git.directory = path_join(&arena, workspace->path, root);
        if (adopt_one(&adopter) < 0)
            return -1;
    }
    return 0;
}

bool commits_await_adoption(int run_fd)
{
    scoped(arena) struct arena arena = {0};
    struct strings names = {0};
    if (staged_list(&arena, run_fd, ".", &names) < 0)
        return true;
    list_each (name, &names)
        if (bundle_stem(&arena, *name) != *name && !workspace_has(run_fd, marker_of(&arena, *name)))
            return true;
    return false;
}
