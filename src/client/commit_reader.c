#include "client/commit_reader.h"

#include "base/file.h"
#include "base/path.h"
#include "base/text.h"
#include "git/patch_lines.h"
#include "git/refs.h"

#define WITHOUT_ATTRIBUTES                                                                         \
    "-c", "core.attributesFile=/dev/null", "-c", "attr.tree=", "-c", "merge.default=text"
#define NO_INDEX "tallybox-no-index"

enum {
    COMMIT_BYTES_MAX = 16 << 20,
    SHALLOW_BYTES_MAX = 64 << 20,
};

int commit_reader_open(struct commit_reader *reader, struct arena *arena, const char *directory,
                       struct error *error)
{
    scoped(buffer) struct buffer shallow = {0};
    struct host_git *git = &reader->git;
    *reader = (struct commit_reader){.git = {arena, directory, .error = error}};
    const char *git_directory = host_git_ask(git, WORDS("rev-parse", "--absolute-git-dir"));
    const char *path =
        path_join(arena, directory, host_git_ask(git, WORDS("rev-parse", "--git-path", "shallow")));
    reader->empty_tree = host_git_ask(git, WORDS("hash-object", "-t", "tree", "/dev/null"));
    if (git->failed)
        return -1;
    if (file_read(path, SHALLOW_BYTES_MAX, &shallow) < 0 && errno != ENOENT)
        return fail_system(error, "cannot read %s", path);
    reader->shallow = arena_text(arena, shallow.size ? shallow.data : NULL);
    /* With the git directory for a working tree, and no index, git finds no .gitattributes file. */
    git->directory = git->git_directory = git_directory;
    git->index_file = path_join(arena, git_directory, NO_INDEX);
    return 0;
}

void commit_reader_release(struct commit_reader *reader)
{
    git_dialogue_release(&reader->objects);
    git_dialogue_release(&reader->differ);
}

static bool is_id(const struct commit_reader *reader, const char *text)
{
    return strlen(text) == strlen(reader->empty_tree) && git_id_valid(text);
}

/* As git does, this takes the first line for the tree, and only the lines after it for parents. */
int commit_read(struct commit_reader *reader, struct arena *arena, const char *id,
                struct commit *commit)
{
    scoped(buffer) struct buffer bytes = {0};
    const int found = git_object_read(&reader->objects, host_git_call(&reader->git, NULL), id,
                                      COMMIT_BYTES_MAX, &bytes, reader->git.error);
    if (found < 0)
        return -1;
    char *rest = arena_text(arena, buffer_text(&bytes));
    const char *body = strstr(rest, "\n\n");
    *commit = (struct commit){id, .message = body ? arena_text(arena, body + 2) : ""};
    const char *line = strsep(&rest, "\n");
    if (!text_starts(line, "tree ") || !is_id(reader, line + strlen("tree ")))
        return fail(reader->git.error, REASON_LAUNCHER_ERROR, "the commit %s is missing or damaged",
                    id);
    commit->tree = line + strlen("tree ");
    while ((line = strsep(&rest, "\n")) && text_starts(line, "parent "))
        list_add(arena, &commit->parents, line + strlen("parent "));
    return 0;
}

bool commit_is_cut_off(const struct commit_reader *reader, const struct commit *commit)
{
    return commit->parents.count && reader->shallow && strstr(reader->shallow, commit->id);
}

/* Git echoes a line that names no object, which marks the end of its reply. */
int commit_reader_digest(struct commit_reader *reader, const char *from, const char *to,
                         struct digest *lines)
{
    scoped(buffer) struct buffer question = {0};
    const char *const *words = WORDS(
        WITHOUT_ATTRIBUTES, "-c", "core.quotePath=true", "-c", "diff.suppressBlankEmpty=false",
        "-c", "core.bigFileThreshold=512m", "diff-tree", "--stdin", "-r", "--patch", "--full-index",
        "--no-renames", "--diff-algorithm=myers", "--indent-heuristic", "--ignore-submodules=none");
    const struct git_call call = host_git_call(&reader->git, words);
    buffer_printf(&question, "%s %s\n" PATCH_END_LINE, from, to);
    if (git_dialogue_ask(&reader->differ, &call, question.data, question.size, reader->git.error) <
        0)
        return -1;
    *lines = patch_lines_digest(reader->differ.answers);
    if (feof(reader->differ.answers) || ferror(reader->differ.answers))
        return git_dialogue_fail(&reader->differ, reader->git.error);
    return 0;
}

/* A cut-off commit looks like a root. Behind it there could be a better base for the merge. */
static bool hides_merge_base(struct commit_reader *reader, const char *left, const char *right)
{
    struct host_git *git = &reader->git;
    if (!reader->shallow)
        return false;
    char *rest = host_git_run(git,
                              WORDS("rev-list", "--max-parents=0",
                                    arena_printf(git->arena, "%s...%s", left, right), "--"),
                              NULL)
                     .data;
    for (const char *root; (root = git_next_line(&rest));)
        if (strstr(reader->shallow, root))
            return true;
    return false;
}

/*
 * Git merges two commits at a time, so each step of an octopus gets a commit that nothing refers
 * to.
 */
enum remerge commit_remerge(struct commit_reader *reader, const struct commit *merge)
{
    struct host_git *git = &reader->git;
    const char *merged = merge->parents.items[0];
    const char *tree = NULL;
    for (size_t i = 1; i < merge->parents.count; i++) {
        const char *parent = merge->parents.items[i];
        if (tree)
            merged = host_git_ask(git, WORDS("-c", "user.name=-", "-c", "user.email=-",
                                             "commit-tree", "-m", "-", "-p", merged, "-p",
                                             merge->parents.items[i - 1], tree));
        if (hides_merge_base(reader, merged, parent))
            return REMERGE_TOO_SHALLOW;
        tree = host_git_try(git,
                            WORDS(WITHOUT_ATTRIBUTES, "merge-tree", "--write-tree", "--no-messages",
                                  "--allow-unrelated-histories", merged, parent));
        if (git->failed)
            return fail_wrap(
                git->error, REASON_LAUNCHER_ERROR, "cannot repeat the merge %.12s%s", merge->id,
                strstr(git->error->message, "usage: git") ? ", which needs git 2.38 or later" : "");
        if (!tree)
            return REMERGE_OTHER;
    }
    return text_equal(tree, merge->tree) ? REMERGE_SAME : REMERGE_OTHER;
}
