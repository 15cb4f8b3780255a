#include "git/tree.h"

#include "base/file.h"
#include "base/path.h"
#include "base/text.h"

#include <fcntl.h>

enum {
    STATUS_SECONDS = 60,
    CHECKOUT_SECONDS = 600,
};

static int open_staging(struct git_tree *tree, struct error *error)
{
    if (!tree->staging)
        tree->staging = git_staging_create(tree->runner, tree->repository, error);
    return tree->staging ? 0 : -1;
}

static int run(struct git_tree *tree, struct git_script script, struct git_records *records,
               struct error *error)
{
    if (open_staging(tree, error) < 0)
        return -1;
    script.staging = tree->staging;
    return git_script_run(tree->runner, &script, records, error);
}

/* Gives the script a file. */
static int write_input(struct git_tree *tree, const char *name, const struct buffer *bytes,
                       struct error *error)
{
    if (open_staging(tree, error) < 0)
        return -1;
    const char *path = path_join(tree->runner->uplink->arena, tree->staging, name);
    if (file_create(AT_FDCWD, path, bytes->data, bytes->size, S_IRUSR) < 0)
        return fail_system(error, "cannot write %s", path);
    return 0;
}

int git_tree_compare(struct git_tree *tree, bool *dirty, struct error *error)
{
    const struct git_script script = {
        .text = git_tree_script,
        .arguments = git_arguments(tree->runner->uplink->arena,
                                   WORDS(tree->repository->layout.root, tree->head ?: "")),
        .seconds = STATUS_SECONDS};
    struct git_records records;
    if (run(tree, script, &records, error) < 0)
        return -1;
    *dirty = records.dirty;
    return records.dirty || records.clean
               ? 0
               : fail(error, REASON_ENFORCEMENT_UNAVAILABLE, "git gave no answer");
}

static int check_out(struct git_tree *tree, const struct git_plan *git, struct error *error)
{
    struct arena *arena = tree->runner->uplink->arena;
    const struct git_repository *repository = tree->repository;
    scoped(buffer) struct buffer protected = {0};
    list_each (path, &repository->fixed)
        buffer_append(&protected, *path, strlen(*path) + 1);
    struct git_script script = {
        .text = git_checkout_script,
        .arguments = git_arguments(arena, WORDS(tree->head, repository->layout.root)),
        .seconds = CHECKOUT_SECONDS};
    list_each (each, &git->repositories)
        list_add_all(arena, &script.arguments, &(*each)->borrowed);
    struct git_records records;
    return write_input(tree, "protected", &protected, error) < 0
               ? -1
               : run(tree, script, &records, error);
}

/* So that git works in the checkout. A submodule that the commit lacks has no folder there. */
static void add_git_entry(const char *root, const struct git_layout *layout)
{
    scoped(fd) int fd = open_no_links(AT_FDCWD, root, O_PATH | O_DIRECTORY, 0);
    scoped(buffer) struct buffer pointer = {0};
    buffer_printf(&pointer, "gitdir: %s\n", layout->folder);
    if (layout->pointer)
        file_create(fd, ".git", pointer.data, pointer.size, S_IRUSR);
    else
        mkdirat(fd, ".git", S_IRWXU);
}

const char *git_tree_check_out(struct git_tree *tree, const struct git_plan *git,
                               struct error *error)
{
    struct arena *arena = tree->runner->uplink->arena;
    const char *root = tree->repository->layout.root;
    if (!tree->head) {
        error_set(error, REASON_ACCEPTANCE_FAILED, "there is no commit to check");
        return NULL;
    }
    if (check_out(tree, git, error) < 0) {
        error_wrap(error, REASON_ACCEPTANCE_FAILED, "cannot check out the run's last commit");
        return NULL;
    }
    const char *checkout = path_join(arena, tree->staging, "tree");
    list_each (each, &git->repositories) {
        const struct git_layout *layout = &(*each)->layout;
        if (layout->root && path_within(layout->root, root))
            add_git_entry(path_join(arena, checkout, path_relative(layout->root, root)), layout);
    }
    return checkout;
}
