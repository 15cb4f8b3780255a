#include "changes/patch.h"

#include "base/file.h"
#include "base/lists.h"
#include "base/path.h"
#include "base/text.h"

static int run_git(const struct git_scratch *git, const char *const *words, const struct buffer *in,
                   struct buffer *out, struct error *error)
{
    return git_call_run(&(struct git_call){words, .scratch = git}, in, out, error);
}

/* Each entry of --numstat -z is "ADDED\tREMOVED\tPATH\0", with dashes for a binary file. */
int patch_count(struct arena *arena, const struct git_scratch *git, const struct buffer *patch,
                struct patch_counts *counts, struct error *error)
{
    scoped(buffer) struct buffer text = {0};
    if (patch->size && run_git(git, WORDS("apply", "--numstat", "-z"), patch, &text, error) < 0)
        return -1;
    const struct strings entries = strings_split_nul(arena, text.data, text.size);
    list_each (entry, &entries) {
        char *rest = (char *)*entry;
        const char *added = strsep(&rest, "\t");
        const char *removed = strsep(&rest, "\t") ?: "";
        list_add(arena, counts,
                 (struct patch_count){rest ?: "", *added == '-', strtoull(added, NULL, 10),
                                      strtoull(removed, NULL, 10)});
    }
    return 0;
}

static int fail_damaged(struct error *error, const char *path)
{
    error_set(error, REASON_LAUNCHER_ERROR, "the patch and the receipt disagree about %s", path);
    return PATCH_DAMAGED;
}

/* Git lists the files in the patch's order, and only a header starts a line with "diff --git". */
int patch_select(const struct git_scratch *git, const struct buffer *patch,
                 const struct staged_files *files, struct buffer *selected, struct error *error)
{
    static const char header[] = "\ndiff --git ";
    scoped(arena) struct arena arena = {0};
    struct patch_counts counts = {0};
    if (patch_count(&arena, git, patch, &counts, error) < 0)
        return -1;
    const char *part = buffer_text(patch);
    const char *const end = part + patch->size;
    list_each (count, &counts) {
        const char *next = memmem(part, (size_t)(end - part), header, strlen(header));
        next = next ? next + 1 : end;
        if (staged_find(files, count->path))
            buffer_append(selected, part, (size_t)(next - part));
        part = next;
    }
    return 0;
}

/* A patch holds a deleted or an added file whole, so git's index can be filled from it alone. */
static int index_one_side(const struct git_scratch *git, const struct buffer *patch,
                          const struct staged_files *files, bool deleted, struct error *error)
{
    scoped(arena) struct arena arena = {0};
    scoped(buffer) struct buffer part = {0};
    struct staged_files side = {0};
    list_each (file, files)
        if (deleted ? !file->after.mode : !file->before.mode)
            list_add(&arena, &side, *file);
    if (patch_select(git, patch, &side, &part, error) < 0 ||
        run_git(git, WORDS("read-tree", "--empty"), NULL, NULL, error) < 0)
        return -1;
    return run_git(git,
                   WORDS("apply", "--cached", "--whitespace=nowarn", deleted ? "--reverse" : NULL),
                   &part, NULL, error);
}

/* Each entry of --name-status -z for a rename is "Rnnn\0FROM\0TO\0". */
int patch_find_renames(struct arena *arena, const struct git_scratch *git,
                       const struct buffer *patch, const struct staged_files *files,
                       struct staged_moves *renames, struct error *error)
{
    scoped(buffer) struct buffer tree = {0};
    scoped(buffer) struct buffer text = {0};
    if (index_one_side(git, patch, files, true, error) < 0 ||
        run_git(git, WORDS("write-tree"), NULL, &tree, error) < 0 ||
        index_one_side(git, patch, files, false, error) < 0 ||
        run_git(git,
                WORDS("diff-index", "--cached", "--find-renames", "--no-rename-empty",
                      "--diff-filter=R", "--name-status", "-z",
                      text_trimmed(arena, buffer_text(&tree)), "--"),
                NULL, &text, error) < 0)
        return -1;
    const struct strings words = strings_split_nul(arena, text.data, text.size);
    for (size_t i = 0; i + 2 < words.count; i += 3)
        list_add(arena, renames, (struct staged_move){words.items[i + 1], words.items[i + 2]});
    return 0;
}

/* The patch may name only the record's files, or plain `git apply` would do more than tallybox. */
static int check_named(const struct git_scratch *git, const struct staged_files *files,
                       const struct buffer *patch, struct error *error)
{
    scoped(arena) struct arena arena = {0};
    struct patch_counts counts = {0};
    if (patch_count(&arena, git, patch, &counts, error) < 0)
        return text_starts(error->message, "git failed: error:") ? PATCH_DAMAGED : -1;
    list_each (count, &counts)
        if (!staged_find(files, count->path))
            return fail_damaged(error, count->path);
    return 0;
}

/* Patches the index: on files, git fails at a symlink loop that a directory is to replace. */
static int patch_tree(const struct git_scratch *git, const struct buffer *patch, bool reverse,
                      struct error *error)
{
    scoped(arena) struct arena arena = {0};
    struct strings names = {0};
    const char *const *apply =
        WORDS("apply", "--cached", "--whitespace=nowarn", reverse ? "--reverse" : NULL);
    if (run_git(git, WORDS("add", "--all", "--force"), NULL, NULL, error) < 0 ||
        run_git(git, apply, patch, NULL, error) < 0)
        return -1;
    if (staged_list(&arena, git->tree_fd, ".", &names) < 0)
        return fail_system(error, "cannot list %s", git->folder);
    list_each (name, &names)
        if (tree_remove(git->tree_fd, *name) < 0)
            return fail_system(error, "cannot clear %s", git->folder);
    return run_git(git, WORDS("checkout-index", "--all"), NULL, NULL, error);
}

int patch_unpack(const struct git_scratch *git, const struct staged_files *files, int base_fd,
                 const struct buffer *patch, bool reverse, struct error *error)
{
    const int named = check_named(git, files, patch, error);
    if (named < 0)
        return named;
    list_each (file, files) {
        if (!file->before.mode ||
            staged_copy(base_fd, git->tree_fd, file->path, &file->before) == 0)
            continue;
        if (errno == ESTALE)
            return fail(error, REASON_APPLY_CONFLICT, "%s has changed on the host", file->path);
        return fail_system(error, "cannot copy %s to %s", file->path, git->folder);
    }
    if (patch->size && patch_tree(git, patch, reverse, error) < 0)
        return -1;
    list_each (file, files) {
        scoped(buffer) struct buffer bytes = {0};
        struct file_version found;
        if (staged_read(git->tree_fd, file->path, &bytes, &found) < 0)
            return fail_system(error, "cannot read the patched %s", file->path);
        /* In reverse, git does not give a deleted file its mode back. */
        if (reverse && found.mode != file->after.mode && found.mode && file->after.mode) {
            scoped(fd) int parent_fd = staged_open_parent(git->tree_fd, file->path, false);
            if (unlinkat(parent_fd, path_name(file->path), 0) < 0 ||
                staged_write(git->tree_fd, file->path, file->after.mode, &bytes) < 0)
                return fail_system(error, "cannot write %s in %s", file->path, git->folder);
            found.mode = file->after.mode;
        }
        if (!file_version_equal(&found, &file->after))
            return fail_damaged(error, file->path);
    }
    return 0;
}
