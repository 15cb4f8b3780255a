#include "git/script.h"

#include "base/file.h"
#include "base/path.h"
#include "base/text.h"
#include "git/private.h"
#include "git/runner.h"

#include <stdlib.h>

#define STAGING_NAME "git-staging"

extern const char git_common_script[];

const char *git_staging_create(struct git_runner *runner, const struct git_repository *repository,
                               struct error *error)
{
    const char *folder = arena_printf(runner->uplink->arena, "%s/" STAGING_NAME "/%zu",
                                      runner->plan->scratch, runner->stagings++);
    struct git_repository copy = repository ? *repository : (struct git_repository){0};
    copy.private_folder = folder;
    copy.hooks_setting = NULL;
    copy.snapshot = NULL;
    copy.locked = (struct strings){0};
    /* Its core.worktree would name a place that the run may have removed. */
    if (copy.movable)
        copy.layout.config = (struct git_config){0};
    if (repository)
        return git_private_create(&copy, error) < 0 ? NULL : folder;
    if (folder_create(folder, S_IRWXU) == 0)
        return folder;
    error_set_errno(error, REASON_LAUNCHER_ERROR, "cannot create %s", folder);
    return NULL;
}

struct strings git_arguments(struct arena *arena, const char *const *words)
{
    struct strings arguments = {0};
    for (; *words; words++)
        list_add(arena, &arguments, *words);
    return arguments;
}

static struct mount writable_folder(const char *path, const char *source)
{
    return (struct mount){
        .kind = MOUNT_BIND, .path = path, .source = source, .writable = true, .type = S_IFDIR};
}

static int run(const struct git_runner *runner, const struct git_script *script,
               struct error *error)
{
    scoped(arena) struct arena arena = {0};
    const char *inside = plan_inside(runner->plan, &arena, STAGING_NAME);
    struct git_sandbox sandbox = {runner->uplink, runner->plan, .more_path = script->more_path,
                                  .seconds = script->seconds};
    list_add(&arena, &sandbox.mounts,
             writable_folder(inside, path_parent(&arena, script->staging)));
    if (script->private_folder)
        list_add(&arena, &sandbox.mounts, writable_folder(RUN_GIT_INSIDE, script->private_folder));
    list_add_all(&arena, &sandbox.mounts, &script->mounts);

    struct strings words = {0};
    list_add(&arena, &words, arena_printf(&arena, "%s%s", git_common_script, script->text));
    list_add_all(&arena, &words, &script->arguments);
    const struct git_call call = {words.items, .sandbox = &sandbox,
                                  .folder = path_join(&arena, inside, path_name(script->staging))};
    return git_call_run(&call, NULL, NULL, error);
}

int git_script_run(const struct git_runner *runner, const struct git_script *script,
                   struct git_records *records, struct error *error)
{
    const struct git_reader reader = {.arena = runner->uplink->arena, .error = error};
    struct git_bytes text;
    if (run(runner, script, error) < 0 || git_read(&reader, script->staging, "records", &text) < 0)
        return -1;
    if (!git_records_parse(reader.arena, text.data, script->id_size, records))
        return fail(error, REASON_ENFORCEMENT_UNAVAILABLE, "git's listing makes no sense");
    return 0;
}
