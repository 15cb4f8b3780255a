#include "changes/patch.h"

#include "base/file.h"
#include "base/lists.h"
#include "base/path.h"
#include "base/text.h"
#include "changes/hunks.h"
#include "changes/merge.h"
#include "changes/parallel.h"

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
static size_t part_size(const struct buffer *patch, const char *part)
{
    static const char header[] = "\ndiff --git ";
    const size_t rest = patch->size - (size_t)(part - patch->data);
    const char *next = memmem(part, rest, header, strlen(header));
    return next ? (size_t)(next + 1 - part) : rest;
}

int patch_select(const struct git_scratch *git, const struct buffer *patch,
                 const struct staged_files *files, struct buffer *selected, struct error *error)
{
    scoped(arena) struct arena arena = {0};
    struct patch_counts counts = {0};
    if (patch_count(&arena, git, patch, &counts, error) < 0)
        return -1;
    const char *part = patch->data;
    list_each (count, &counts) {
        const size_t size = part_size(patch, part);
        if (staged_find(files, count->path))
            buffer_append(selected, part, size);
        part += size;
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

struct unpacker {
    struct arena arena;
    const struct git_scratch *git;
    const struct staged_files *files;
    int base_fd;
    bool reverse;
    struct patch_counts counts;
    struct error *error;
};

static void unpacker_release(struct unpacker *unpacker)
{
    arena_release(&unpacker->arena);
}

/* The patch may name only the record's files, or plain `git apply` would do more than tallybox. */
static int check_named(struct unpacker *unpacker, const struct buffer *patch)
{
    struct error *error = unpacker->error;
    if (patch_count(&unpacker->arena, unpacker->git, patch, &unpacker->counts, error) < 0)
        return text_starts(error->message, "git failed: error:") ? PATCH_DAMAGED : -1;
    list_each (count, &unpacker->counts)
        if (!staged_find(unpacker->files, count->path))
            return fail_damaged(error, count->path);
    return 0;
}

/* Gives the first file for which the action fails, with errno set, or NULL. */
static const struct staged_file *each_file(struct unpacker *unpacker,
                                           int (*action)(void *unpacker, size_t index))
{
    const struct parallel_work work = {unpacker->files->count, action, .owner = unpacker};
    size_t failed;
    return parallel_run(&work, &failed) < 0 ? &unpacker->files->items[failed] : NULL;
}

static int copy_old(void *owner, size_t index)
{
    const struct unpacker *unpacker = owner;
    const struct staged_file *file = &unpacker->files->items[index];
    if (!file->before.mode)
        return 0;
    return staged_copy(unpacker->base_fd, unpacker->git->tree_fd, file->path, &file->before);
}

/* Leaves `joined` empty if the patch will do as it is. */
static void join_hunks(const struct unpacker *unpacker, const struct buffer *patch,
                       struct buffer *joined)
{
    const char *part = patch->data;
    const char *taken = part;
    list_each (count, &unpacker->counts) {
        scoped(file_contents) struct file_contents base = {0};
        const size_t size = part_size(patch, part);
        if (hunks_are_many(part, size) &&
            staged_read(unpacker->git->tree_fd, count->path, &base.bytes, &base.version) == 0) {
            buffer_append(joined, taken, (size_t)(part - taken));
            taken = part;
            if (hunks_join(part, size, &base.bytes, unpacker->reverse, joined))
                taken += size;
        }
        part += size;
    }
    if (joined->size)
        buffer_append(joined, taken, patch->size - (size_t)(taken - patch->data));
}

/* On files, git fails at a symlink loop that a directory is to replace. This way is much slower. */
static int patch_by_index(struct unpacker *unpacker, const struct buffer *patch)
{
    const struct git_scratch *git = unpacker->git;
    struct error *error = unpacker->error;
    struct strings names = {0};
    const char *const *apply =
        WORDS("apply", "--cached", "--whitespace=nowarn", unpacker->reverse ? "--reverse" : NULL);
    if (run_git(git, WORDS("add", "--all", "--force"), NULL, NULL, error) < 0 ||
        run_git(git, apply, patch, NULL, error) < 0)
        return -1;
    if (staged_list(&unpacker->arena, git->tree_fd, ".", &names) < 0)
        return fail_system(error, "cannot list %s", git->folder);
    list_each (name, &names)
        if (tree_remove(git->tree_fd, *name) < 0)
            return fail_system(error, "cannot clear %s", git->folder);
    return run_git(git, WORDS("checkout-index", "--all"), NULL, NULL, error);
}

static int patch_tree(struct unpacker *unpacker, const struct buffer *patch)
{
    scoped(buffer) struct buffer joined = {0};
    join_hunks(unpacker, patch, &joined);
    if (joined.size)
        patch = &joined;
    list_each (file, unpacker->files)
        if (file->before.mode == FILE_LINK && !file->after.mode)
            return patch_by_index(unpacker, patch);
    return run_git(unpacker->git,
                   WORDS("apply", "--whitespace=nowarn", unpacker->reverse ? "--reverse" : NULL),
                   patch, NULL, unpacker->error);
}

/* In reverse, git does not give a deleted file its mode back. */
static int restore_mode(int tree_fd, const struct staged_file *file)
{
    scoped(file_contents) struct file_contents found = {0};
    scoped(fd) int parent_fd = staged_open_parent(tree_fd, file->path, false);
    if (staged_read(tree_fd, file->path, &found.bytes, &found.version) < 0 ||
        unlinkat(parent_fd, path_name(file->path), 0) < 0)
        return -1;
    return staged_write(tree_fd, file->path, file->after.mode, &found.bytes);
}

/* ESTALE unless the patch has made the version that the record names. */
static int check_new(void *owner, size_t index)
{
    const struct unpacker *unpacker = owner;
    const struct staged_file *file = &unpacker->files->items[index];
    struct file_version found;
    if (staged_version(unpacker->git->tree_fd, file->path, &found) < 0)
        return -1;
    if (unpacker->reverse && found.mode != file->after.mode && found.mode && file->after.mode) {
        if (restore_mode(unpacker->git->tree_fd, file) < 0)
            return -1;
        found.mode = file->after.mode;
    }
    errno = ESTALE;
    return file_version_equal(&found, &file->after) ? 0 : -1;
}

int patch_unpack(const struct git_scratch *git, const struct staged_files *files, int base_fd,
                 const struct buffer *patch, bool reverse, struct error *error)
{
    scoped(unpacker) struct unpacker unpacker = {
        .git = git, .files = files, .base_fd = base_fd, .reverse = reverse, .error = error};
    const int named = check_named(&unpacker, patch);
    if (named < 0)
        return named;
    const struct staged_file *failed = each_file(&unpacker, copy_old);
    if (failed && errno == ESTALE)
        return fail(error, REASON_APPLY_CONFLICT, "%s has changed on the host", failed->path);
    if (failed)
        return fail_system(error, "cannot copy %s to %s", failed->path, git->folder);
    if (patch->size && patch_tree(&unpacker, patch) < 0)
        return -1;
    failed = each_file(&unpacker, check_new);
    if (failed && errno == ESTALE)
        return fail_damaged(error, failed->path);
    if (failed)
        return fail_system(error, "cannot read the patched %s", failed->path);
    return 0;
}
