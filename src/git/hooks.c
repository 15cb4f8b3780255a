#include "git/hooks.h"

#include "base/path.h"
#include "base/text.h"

void git_hooks_find(const struct git_reader *reader, struct git_repository *repository)
{
    const struct git_layout *layout = &repository->layout;
    const struct git_view *view = reader->view;
    const char *written = repository->settings.hooks_path;
    if (!written || !*written || !layout->root)
        return;
    const char *path = path_from(reader->arena, view->home, layout->root, written);
    const char *folder = view->resolve(view->owner, path).path;
    if (!path_within(folder, layout->root) || path_within(folder, layout->common) ||
        git_sight(view, folder) < SIGHT_READ)
        return;
    repository->hooks_setting = path_relative(folder, layout->root);
    /* Husky sets core.hooksPath to .husky/_, whose stubs run the real scripts in .husky. */
    const bool are_stubs = text_equal(path_name(folder), "_");
    const char *above = path_parent(reader->arena, folder);
    repository->hooks = are_stubs && path_below(above, layout->root) ? above : folder;
}
