#include "git/script.h"

#include "base/file.h"
#include "base/path.h"
#include "git/private.h"
#include "git/runner.h"

#define STAGING_NAME "git-staging"

extern const char git_common_script[];

static int prepare_staging(struct git_runner *runner, struct git_script *script,
                           struct error *error)
{
    struct arena *arena = runner->uplink->arena;
    if (!script->staging) {
        struct git_repository copy = *script->repository;
        copy.private_folder = arena_printf(arena, "%s/" STAGING_NAME "/%zu", runner->plan->scratch,
                                           runner->stagings++);
        copy.hooks_setting = NULL;
        copy.snapshot = NULL;
        copy.locked = (struct strings){0};
        /* A submodule's core.worktree would name a directory that the run may have removed. */
        if (copy.movable)
            copy.layout.config = (struct git_config){0};
        if (git_private_create(&copy, error) < 0)
            return -1;
        script->staging = copy.private_folder;
    }
    if (!script->input_name)
        return 0;
    const char *path = path_join(arena, script->staging, script->input_name);
    if (file_create(AT_FDCWD, path, script->input.data, script->input.size, S_IRUSR) < 0)
        return fail_system(error, "cannot write %s", path);
    return 0;
}

void git_script_bind(struct arena *arena, struct git_script *script, const char *path,
                     const char *source, mode_t type)
{
    list_add(arena, &script->mounts,
             (struct mount){.kind = MOUNT_BIND, .path = path, .source = source, .type = type});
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
    if (script->gets_private_dir)
        list_add(&arena, &sandbox.mounts,
                 writable_folder(RUN_GIT_INSIDE, script->repository->private_folder));
    list_add_all(&arena, &sandbox.mounts, &script->mounts);

    struct strings words = {0};
    list_add(&arena, &words, arena_printf(&arena, "%s%s", git_common_script, script->text));
    list_add_all(&arena, &words, &script->arguments);
    const struct git_call call = {words.items, .sandbox = &sandbox,
                                  .folder = path_join(&arena, inside, path_name(script->staging))};
    return git_call_run(&call, NULL, NULL, error);
}

int git_script_run(struct git_runner *runner, struct git_script *script, struct error *error)
{
    const struct git_reader reader = {.arena = runner->uplink->arena, .error = error};
    struct git_bytes text;
    if (prepare_staging(runner, script, error) < 0 || run(runner, script, error) < 0 ||
        git_read(&reader, script->staging, "records", &text) < 0)
        return -1;
    if (!git_records_parse(reader.arena, text.data, script->repository->layout.id_size,
                           &script->records))
        return fail(error, REASON_ENFORCEMENT_UNAVAILABLE, "git's listing makes no sense");
    return 0;
}
