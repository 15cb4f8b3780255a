#include "git/bundle.h"

#include "base/directory.h"
#include "base/file.h"
#include "base/path.h"
#include "base/text.h"
#include "git/private.h"

#include <stdio.h>

#define SNAPSHOT_INSIDE (INSIDE_FOLDER "/git-snapshot")

enum {
    SAVING_SECONDS = 600
};

static int take_files(struct arena *arena, struct git_saving *saving, const char *stem,
                      struct error *error)
{
    const char *made = path_join(arena, saving->staging, "bundle");
    const char *bundle = arena_printf(arena, "%s.bundle", stem);
    scoped(fd) int fd = open_regular(AT_FDCWD, made);
    if (fd < 0 && errno == ENOENT)
        return 0;
    if (fd < 0 || fchmod(fd, S_IRUSR | S_IWUSR) < 0 || digest_fd(fd, &saving->digest) < 0 ||
        fsync(fd) < 0 || rename(made, bundle) < 0)
        return fail_system(error, "cannot write %s", bundle);
    saving->bundle = bundle;

    const char *large_files = arena_printf(arena, "%s.lfs", stem);
    /* These replace an earlier round's, as the bundle does. */
    if (tree_remove(AT_FDCWD, large_files) == 0 &&
        rename(path_join(arena, saving->staging, "large"), large_files) == 0)
        saving->large_files = large_files;
    else if (errno != ENOENT)
        return fail_system(error, "cannot write %s", large_files);
    return 0;
}

int git_bundle_save(struct git_runner *runner, struct git_saving *saving, const char *stem,
                    struct error *error)
{
    struct arena *arena = runner->uplink->arena;
    const struct git_repository *repository = saving->repository;
    scoped(fd) int fd = directory_open(repository->private_folder);
    if (fd < 0 && errno == ENOENT)
        return 0;
    if (fd < 0)
        return fail_system(error, "cannot open %s", repository->private_folder);

    struct git_script script = {
        .text = git_save_script,
        .repository = repository,
        .arguments = strings_of(arena, WORDS(RUN_GIT_INSIDE, saving->kept ? ORIGIN_FILE : "",
                                             saving->new_module ? "new" : "known")),
        .gets_private_dir = true,
        .seconds = SAVING_SECONDS,
    };
    if (repository->snapshot) {
        git_script_bind(arena, &script, SNAPSHOT_INSIDE, repository->snapshot->folder, S_IFDIR);
        list_add(arena, &script.arguments, SNAPSHOT_INSIDE);
        list_add_all(arena, &script.arguments, &repository->snapshot->pathspecs);
    }
    if (git_script_run(runner, &script, error) < 0)
        return -1;
    saving->staging = script.staging;
    saving->work = script.records;
    return take_files(arena, saving, stem, error);
}

void git_bundle_remove(const char *stem)
{
    scoped(arena) struct arena arena = {0};
    for (const char *const *suffix = WORDS("bundle", "lfs"); *suffix; suffix++)
        tree_remove(AT_FDCWD, arena_printf(&arena, "%s.%s", stem, *suffix));
}
