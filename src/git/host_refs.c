#include "git/host_refs.h"

#include "base/path.h"
#include "base/text.h"

#include <stdlib.h>

#define HOST_GIT_INSIDE INSIDE_FOLDER "/git-host"

enum {
    LISTING_SECONDS = 60
};

static void show(struct arena *arena, struct git_script *script, const char *name,
                 const char *source, mode_t type)
{
    list_add(arena, &script->mounts,
             (struct mount){.kind = MOUNT_BIND,
                            .path = path_join(arena, HOST_GIT_INSIDE, name),
                            .source = source,
                            .type = type});
}

/* The git that wrote the tables may lie outside the boundary. It needs only its libraries. */
static void show_callers_git(struct arena *arena, const struct plan *plan,
                             struct git_script *script)
{
    const struct strings folders = search_path_folders(arena, getenv("PATH"));
    list_each (folder, &folders) {
        scoped(memory) char *real = realpath(path_join(arena, *folder, "git"), NULL);
        if (!real || authority_granted(&plan->authority, real) == ACCESS_WRITE)
            continue;
        if (authority_granted(&plan->authority, real) == ACCESS_READ)
            return;
        const char *libraries =
            path_join(arena, path_parent(arena, path_parent(arena, real)), "lib");
        show(arena, script, "bin/git", arena_text(arena, real), S_IFREG);
        list_each (secret, &plan->permissions.own.secrets)
            libraries = libraries && path_within(secret->path, libraries) ? NULL : libraries;
        if (libraries)
            show(arena, script, "lib", libraries, S_IFDIR);
        script->more_path = HOST_GIT_INSIDE "/bin";
        return;
    }
}

static int read_tables(struct git_runner *runner, struct git_repository *repository,
                       struct error *error)
{
    struct arena *arena = runner->uplink->arena;
    const struct git_layout *layout = &repository->layout;
    const bool linked = git_layout_linked(layout);
    struct git_script script = {
        .text = git_reftable_script,
        .staging = git_staging_create(runner, repository, error),
        .arguments = git_arguments(
            arena, WORDS(HOST_GIT_INSIDE "/common", linked ? HOST_GIT_INSIDE "/own" : NULL)),
        .id_size = layout->id_size,
        .seconds = LISTING_SECONDS,
    };
    show(arena, &script, "common", path_join(arena, layout->common, "reftable"), S_IFDIR);
    if (linked)
        show(arena, &script, "own", path_join(arena, layout->folder, "reftable"), S_IFDIR);
    show_callers_git(arena, runner->plan, &script);

    struct git_records records;
    if (!script.staging || git_script_run(runner, &script, &records, error) < 0)
        return fail_wrap(error, error->reason,
                         "cannot read the reftables of %s; put git 2.45 or later on the PATH, "
                         "repair the repository, or run without git by --deny .git",
                         layout->common);
    list_add(arena, &records.refs,
             (struct git_ref){.name = "HEAD",
                              .id = records.branch ? NULL : records.head,
                              .target = records.branch});
    git_refs_settle(&records.refs);
    repository->refs = records.refs;
    repository->stashes = records.stashes;
    return 0;
}

int git_host_refs_read(struct git_runner *runner, struct git_repository *repository,
                       struct error *error)
{
    const struct git_layout *layout = &repository->layout;
    const struct git_reader reader = {.arena = runner->uplink->arena, .error = error};
    const struct git_ref_store store = {layout->folder, layout->common, layout->id_size};
    return layout->reftables ? read_tables(runner, repository, error)
                             : git_refs_read(&reader, &store, &repository->refs);
}
