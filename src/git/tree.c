#include "git/tree.h"

#include "base/directory.h"
#include "base/file.h"
#include "base/path.h"
#include "base/text.h"

enum {
    STATUS_SECONDS = 60,
    CHECKOUT_SECONDS = 600,
};

static int run(struct git_tree *tree, struct git_script *script, struct error *error)
{
    script->repository = tree->repository;
    script->staging = tree->staging;
    const int result = git_script_run(tree->runner, script, error);
    tree->staging = script->staging;
    return result;
}

int git_tree_compare(struct git_tree *tree, const char *skipped, bool *dirty, struct error *error)
{
    struct git_script script = {
        .text = git_tree_script,
        .arguments = strings_of(tree->runner->uplink->arena,
                                WORDS(tree->repository->layout.root, tree->head ?: "", skipped)),
        .seconds = STATUS_SECONDS};
    if (run(tree, &script, error) < 0)
        return -1;
    *dirty = script.records.dirty;
    if (!script.records.dirty && !script.records.clean)
        return fail(error, REASON_ENFORCEMENT_UNAVAILABLE, "git gave no answer");
    return 0;
}

static int check_out(struct git_tree *tree, const struct git_plan *git, struct error *error)
{
    struct arena *arena = tree->runner->uplink->arena;
    const struct git_repository *repository = tree->repository;
    scoped(buffer) struct buffer protected = {0};
    strings_join_nul(&protected, &repository->fixed);
    struct git_script script = {.text = git_checkout_script,
                                .arguments =
                                    strings_of(arena, WORDS(tree->head, repository->layout.root)),
                                .input_name = "protected",
                                .input = {.data = protected.data, .size = protected.size},
                                .seconds = CHECKOUT_SECONDS};
    list_each (each, &git->repositories)
        list_add_all(arena, &script.arguments, &(*each)->borrowed);
    return run(tree, &script, error);
}

/* Adds `.git`, so git works in the checkout. Does nothing for a submodule that the commit lacks. */
static void add_git_entry(const char *root, const struct git_layout *layout)
{
    scoped(fd) int fd = directory_open(root);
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
