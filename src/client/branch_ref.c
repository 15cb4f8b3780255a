#include "client/branch_ref.h"

#include "base/directory.h"
#include "base/file.h"
#include "base/lists.h"
#include "base/path.h"
#include "base/text.h"
#include "git/refs.h"

#define refuse(error, ...) fail(error, REASON_INVALID_CONTRACT, __VA_ARGS__)

enum {
    NOTE_BYTES_MAX = 1 << 20
};

/* Git lists each worktree as "worktree PATH", and among the lines that follow, "branch REF". */
static const char *find_worktree(struct branch *branch)
{
    const char *wanted = arena_printf(branch->git.arena, "branch %s", branch->ref);
    char *rest = host_git_run(&branch->git, WORDS("worktree", "list", "--porcelain"), NULL).data;
    const char *path = NULL;
    for (const char *line; (line = git_next_line(&rest));) {
        if (text_starts(line, "worktree "))
            path = line + strlen("worktree ");
        else if (text_equal(line, wanted))
            return path;
    }
    return NULL;
}

/* A rebase or a bisection detaches HEAD, and notes the branches that it will go back to or move. */
static bool is_in_use(struct branch *branch)
{
    struct arena *arena = branch->git.arena;
    const char *common =
        path_join(arena, branch->git.directory,
                  host_git_ask(&branch->git, WORDS("rev-parse", "--git-common-dir")));
    struct strings directories = directory_names(arena, path_join(arena, common, "worktrees"));
    list_each (name, &directories)
        *name = arena_printf(arena, "%s/worktrees/%s", common, *name);
    list_add(arena, &directories, common);
    list_each (directory, &directories) {
        for (const char *const *name = WORDS("rebase-merge/head-name", "rebase-merge/update-refs",
                                             "rebase-apply/head-name", "BISECT_START");
             *name; name++) {
            scoped(buffer) struct buffer text = {0};
            file_read(path_join(arena, *directory, *name), NOTE_BYTES_MAX, &text);
            char *rest = arena_text(arena, buffer_text(&text));
            for (const char *line; (line = git_next_line(&rest));)
                if (text_among(line, WORDS(branch->ref, branch->name)))
                    return true;
        }
    }
    return false;
}

static int check_name(struct branch *branch)
{
    const char *name = branch->name;
    struct error *error = branch->git.error;
    if (!git_ref_name_valid(branch->ref) || *name == '-' || text_among(name, WORDS("HEAD", "@")))
        return refuse(
            error,
            "--branch \"%.200s\": git allows no branch of that name; choose one such as fix-parser",
            name);
    if (text_starts(name, "refs/"))
        return refuse(error, "--branch takes a name such as fix-parser, without refs/heads/");
    return 0;
}

/* Git keeps a branch as a file, so `a` and `a/b` cannot both exist. */
static int check_place(struct branch *branch)
{
    struct host_git *git = &branch->git;
    char *rest =
        host_git_run(git, WORDS("for-each-ref", "--format=%(refname) %(symref)", "refs/heads"),
                     NULL)
            .data;
    for (char *line; (line = git_next_line(&rest));) {
        const char *ref = strsep(&line, " ");
        if (path_below(ref, branch->ref) || path_below(branch->ref, ref))
            return refuse(git->error, "git allows no branch %s beside %s; choose another name",
                          branch->name, ref + strlen("refs/heads/"));
        if (text_equal(ref, branch->ref) && line && *line)
            return refuse(git->error, "%s only stands for %s; name that branch", branch->name,
                          line);
        if (text_equal(ref, branch->ref))
            branch->tip = host_git_find_commit(git, ref);
    }
    if (is_in_use(branch))
        return refuse(git->error, "git is rebasing or bisecting %s; finish that first",
                      branch->name);
    const char *worktree = branch->is_checked_out ? NULL : find_worktree(branch);
    if (worktree)
        return refuse(
            git->error,
            "%s is checked out in %s; commit there with --workspace, or choose another name",
            branch->name, worktree);
    return git->failed ? -1 : 0;
}

int branch_open(struct branch *branch, struct arena *arena, const char *workspace, const char *name,
                struct error *error)
{
    struct host_git *git = &branch->git;
    *branch = (struct branch){{arena, workspace, .error = error},
                              .name = name,
                              .ref = arena_printf(arena, "refs/heads/%s", name)};
    if (check_name(branch) < 0)
        return -1;
    branch->prefix = host_git_ask(git, WORDS("rev-parse", "--show-prefix"));
    git->directory = host_git_ask(git, WORDS("rev-parse", "--show-toplevel"));
    if (git->failed || commit_reader_open(&branch->reader, arena, workspace, error) < 0)
        return fail_wrap(error, REASON_INVALID_CONTRACT, "--branch needs a git repository at %s",
                         workspace);
    host_git_ask(git, WORDS("var", "GIT_AUTHOR_IDENT"));
    host_git_ask(git, WORDS("var", "GIT_COMMITTER_IDENT"));
    if (git->failed)
        return refuse(
            error, "git does not know who commits; set user.name and user.email with git config");
    branch->head = host_git_find_commit(git, "HEAD");
    branch->is_checked_out =
        text_equal(host_git_try(git, WORDS("symbolic-ref", "--quiet", "HEAD")), branch->ref);
    return check_place(branch);
}

void branch_release(struct branch *branch)
{
    commit_reader_release(&branch->reader);
}

/* Unlike `git commit`, commit-tree does not read commit.gpgSign. */
const char *branch_write_commit(struct branch *branch, const char *tree, const char *parent,
                                const struct buffer *message)
{
    struct host_git *git = &branch->git;
    struct strings words =
        strings_of(git->arena, WORDS("-c", "i18n.commitEncoding=UTF-8", "commit-tree", tree));
    if (parent)
        strings_add_words(git->arena, &words, WORDS("-p", parent));
    if (text_equal(host_git_try(git, WORDS("config", "--type=bool", "commit.gpgSign")), "true"))
        list_add(git->arena, &words, "--gpg-sign");
    const char *id = text_trimmed(git->arena, host_git_run(git, words.items, message).data);
    return git->failed ? NULL : id;
}

static void update_index(struct branch *branch, const char *commit, const char *option)
{
    host_git_run(
        &branch->git,
        WORDS("read-tree", option, "-m", "-i", branch->tip ?: branch->reader.empty_tree, commit),
        NULL);
}

int branch_check_index(struct branch *branch, const char *commit)
{
    struct host_git *git = &branch->git;
    bool is_busy =
        access(path_join(git->arena, branch->reader.git.directory, "rebase-apply"), F_OK) == 0;
    for (const char *const *name = WORDS("MERGE_HEAD", "CHERRY_PICK_HEAD", "REVERT_HEAD"); *name;
         name++)
        is_busy = is_busy || host_git_find_commit(git, *name);
    if (is_busy)
        return fail(git->error, REASON_APPLY_CONFLICT,
                    "git is in the middle of a merge or a patch on %s; finish that first",
                    branch->name);
    update_index(branch, commit, "--dry-run");
    if (git->failed)
        return fail_wrap(
            git->error, REASON_APPLY_CONFLICT,
            "cannot update the index; if you have staged a file of the patch, unstage it");
    return 0;
}

int branch_move(struct branch *branch, const char *commit, const char *run_id)
{
    struct host_git *git = &branch->git;
    host_git_run(git,
                 WORDS("update-ref", "-m", arena_printf(git->arena, "tallybox: run %s", run_id),
                       branch->ref, commit, branch->tip ?: ""),
                 NULL);
    if (git->failed)
        return fail_wrap(git->error, REASON_APPLY_CONFLICT,
                         "%s%s stays as it is, without the commit %s",
                         branch->is_checked_out ? "the patch has landed in your files, but " : "",
                         branch->name, commit);
    if (!branch->is_checked_out)
        return 0;
    update_index(branch, commit, "--quiet");
    host_git_run(git, WORDS("update-index", "-q", "--refresh"), NULL);
    if (git->failed)
        return fail_wrap(git->error, REASON_APPLY_CONFLICT,
                         "the commit is made, but the index lacks it; run git reset");
    return 0;
}
