#include "git/resume.h"

#include "base/path.h"
#include "base/text.h"
#include "git/private.h"

enum {
    RESUMING_SECONDS = 600
};

int git_resume(struct git_runner *runner, const struct git_repository *repository,
               struct error *error)
{
    struct arena *arena = runner->uplink->arena;
    struct stat status;
    if (lstat(path_join(arena, repository->private_folder, "HEAD"), &status) < 0)
        return git_private_renew(repository, error);

    struct git_script script = {
        .text = git_resume_script,
        .repository = repository,
        .arguments = strings_of(arena, WORDS(RUN_GIT_INSIDE, ORIGIN_FILE, EXCLUDES_HEADING,
                                             repository->layout.root ?: "")),
        .gets_private_dir = true,
        .seconds = RESUMING_SECONDS,
    };
    list_add_all(arena, &script.arguments, &repository->hidden);
    list_add_all(arena, &script.arguments, &repository->locked);
    if (git_script_run(runner, &script, error) < 0)
        return fail_wrap(error, error->reason, "cannot go on from the state's git directory");
    if (script.records.stale)
        return git_private_renew(repository, error);
    return git_private_resume(repository, error);
}
