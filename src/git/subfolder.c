#include "git/subfolder.h"

#include "base/lists.h"
#include "base/path.h"
#include "base/text.h"
#include "git/index.h"

static bool tracks_below(const struct git_repository *repository, const char *prefix)
{
    struct git_index_reader entries =
        git_index_start(&repository->index, repository->layout.id_size);
    for (struct git_index_entry entry; git_index_next(&entries, &entry);)
        if (path_below(entry.name, prefix))
            return true;
    return false;
}

/* Git's history would reveal the file names in a denied directory outside the workspace. */
static bool denies_beside_workspace(const struct plan *plan, const char *root)
{
    list_each (path, &plan->authority.deny)
        if (path_within(*path, root) && !path_within(*path, plan->workspace))
            return true;
    return false;
}

bool git_subfolder_admits(struct plan *plan, const struct git_reader *reader,
                          const struct git_layout *layout)
{
    const struct grant history = {.path = layout->root, .access = ACCESS_READ};
    struct git_repository repository;
    struct stat status;
    /* A repository that covers the whole home directory holds dotfiles, and is not a project. */
    return !path_within(plan->home, layout->root) && !denies_beside_workspace(plan, layout->root) &&
           lstat(layout->written, &status) == 0 &&
           status.st_uid == plan->permissions.resolver.workspace.status.st_uid &&
           ceiling_check_grant(plan->permissions.ceiling, "git", &history, reader->error) == 0 &&
           git_repository_read(reader, layout, false, &repository) == 0 &&
           repository.object_folders.count == 1 &&
           tracks_below(&repository, path_relative(plan->workspace, layout->root));
}

static void show_file(struct plan *plan, const char *folder, const char *name)
{
    const char *path = path_join(&plan->arena, folder, name);
    struct resolved file;
    struct error unreachable;
    if (plan_resolve(plan, path, &file, &unreachable) == 0 && file.exists &&
        text_equal(file.path, path) && S_ISREG(file.status.st_mode) &&
        !authority_denies(&plan->authority, path) && !plan_is_secret(plan, path))
        request_tool(&plan->requests, &file);
}

void git_subfolder_narrow(struct plan *plan, struct git_repository *repository)
{
    const char *root = repository->layout.root;
    /* The run depends on the root, so a ceiling that later withdraws the root must stop it. */
    list_add(&plan->arena, &plan->permissions.reached,
             (struct grant){.path = root, .access = ACCESS_READ});
    list_each (grant, &plan->authority.grants)
        paths_add_below(&plan->arena, &repository->shown, grant->path, root);
    paths_sort_unique(&repository->shown);

    show_file(plan, root, ".git");
    list_add(&plan->arena, &repository->shown_above, ".gitmodules");
    for (const char *folder = plan->workspace; !text_equal(folder, root);) {
        folder = path_parent(&plan->arena, folder);
        for (const char *const *name = WORDS(".gitignore", ".gitattributes"); *name; name++) {
            show_file(plan, folder, *name);
            list_add(&plan->arena, &repository->shown_above,
                     path_relative(path_join(&plan->arena, folder, *name), root));
        }
    }
}
