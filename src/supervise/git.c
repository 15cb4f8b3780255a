#include "supervise/git.h"

#include "base/file.h"
#include "base/path.h"
#include "base/text.h"
#include "workspace/git_bundle.h"
#include "workspace/git_private.h"

#include <stdio.h>

#define STAGING_NAME "git-staging"

enum {
    SAVING_SECONDS = 600
};

struct pending {
    struct git_saving saving;
    const struct git_refs *origin; /* NULL for a submodule that the host has no copy of */
};

struct savings LIST(struct pending);

int git_run_open(struct run *run, struct git_run *git, struct error *error)
{
    const struct git_plan *plan = run->plan->git;
    const char *path = path_join(run->arena, run->plan->scratch, GIT_SETTINGS_NAME);
    if (plan->settings &&
        file_create(AT_FDCWD, path, plan->settings, strlen(plan->settings), S_IRUSR) < 0)
        return fail_system(error, "cannot write %s", path);
    list_each (repository, &plan->repositories) {
        struct git_refs origin = (*repository)->refs;
        if ((plan->kept ? git_private_continue(run->arena, *repository, &origin, error)
                        : git_private_create(*repository, error)) < 0)
            return -1;
        list_add(run->arena, git, origin);
    }
    return 0;
}

static int find_work(struct run *run, const struct git_repository *repository,
                     const struct git_refs *origin, struct savings *savings, struct git_work *work,
                     struct error *error)
{
    const struct git_reader reader = {.arena = run->arena, .error = error};
    if (git_work_find(&reader, repository, origin ? origin : &repository->refs, work) < 0)
        return -1;
    if (git_work_empty(work))
        return 0;
    const bool first = repository == run->plan->git->repositories.items[0];
    const char *stem = arena_printf(run->arena, first ? "%s/git" : "%s/git-%zu",
                                    run->plan->run_folder, savings->count);
    const struct git_saving saving = {
        .repository = repository,
        .work = *work,
        .staging =
            arena_printf(run->arena, "%s/" STAGING_NAME "/%zu", run->plan->scratch, savings->count),
        .bundle = arena_printf(run->arena, "%s.bundle", stem),
        .large_files = arena_printf(run->arena, "%s.lfs", stem),
    };
    list_add(run->arena, savings, (struct pending){saving, origin});
    return 0;
}

/* A submodule that was cloned inside borrows nothing, so its whole history is new. */
static int find_new_modules(struct run *run, const struct git_repository *outer,
                            struct savings *savings, struct error *error)
{
    const struct git_reader reader = {.arena = run->arena, .error = error};
    const struct strings names = git_work_modules(&reader, outer->private_folder);
    list_each (name, &names) {
        const char *folder = path_join(run->arena, outer->layout.folder, *name);
        if (strings_contain(&run->plan->git->host_folders, folder))
            continue;
        struct git_repository *module = arena_new(run->arena, struct git_repository);
        module->layout = (struct git_layout){.folder = folder, .id_size = outer->layout.id_size};
        module->private_folder = path_join(run->arena, outer->private_folder, *name);
        module->shallow = git_read_optional(&reader, module->private_folder, "shallow");
        struct git_work work;
        if (find_work(run, module, NULL, savings, &work, error) < 0)
            return -1;
    }
    return 0;
}

/* The system's folders, then those of the caller's PATH in which the run could not put a `git`. */
static const char *trusted_path(struct run *run)
{
    const char *path = "/usr/bin:/bin:/usr/local/bin";
    char *rest = arena_text(run->arena, getenv("PATH"));
    for (const char *folder; (folder = strsep(&rest, ":"));) {
        scoped(memory) char *real = folder[0] == '/' ? realpath(folder, NULL) : NULL;
        if (real && authority_granted(&run->plan->authority, real) == ACCESS_READ)
            path = arena_printf(run->arena, "%s:%s", path, real);
    }
    return path;
}

static int pack_in_sandbox(struct run *run, const struct savings *savings, struct error *error)
{
    struct arena *arena = run->arena;
    scoped(buffer) struct buffer out = {0};
    scoped(buffer) struct buffer err = {0};
    const char *inside = plan_inside(run->plan, arena, STAGING_NAME);
    struct errand errand = {
        .cwd = inside, .wall_seconds = SAVING_SECONDS, .out = &out, .err = &err};
    const char *const words[] = {"/bin/sh", "-c", git_bundle_script, "sh"};
    for (size_t i = 0; i < COUNT(words); i++)
        list_add(arena, &errand.argv, words[i]);
    list_each (item, savings)
        list_add(arena, &errand.argv, path_join(arena, inside, path_name(item->saving.staging)));
    environment_set(arena, &errand.env, "PATH", trusted_path(run));
    list_add(arena, &errand.mounts,
             (struct mount){.kind = MOUNT_BIND,
                            .path = inside,
                            .source = path_join(arena, run->plan->scratch, STAGING_NAME),
                            .writable = true,
                            .type = S_IFDIR});

    const int status = run_errand(run, &errand, error);
    if (status <= 0)
        return status;
    const char *message = buffer_text(&err);
    return fail(error, REASON_GIT_UNSAVED, "git ended with status %d: %.*s", status,
                (int)strcspn(message, "\n"), message);
}

static int write_bundles(struct run *run, struct savings *savings, struct git_record *record,
                         struct error *error)
{
    list_each (item, savings)
        if (git_bundle_stage(&item->saving, error) < 0)
            return -1;
    if (savings->count && pack_in_sandbox(run, savings, error) < 0)
        return -1;
    list_each (item, savings) {
        struct git_saving *saving = &item->saving;
        const struct git_layout *layout = &saving->repository->layout;
        if (git_bundle_write(saving, error) < 0)
            return -1;
        if (!saving->bundle)
            continue;
        record->bundle = record->bundle ? record->bundle : saving->bundle;
        if (item->origin)
            git_bundle_adopt(run->arena, saving, item->origin, run->plan->context.run_id,
                             &record->adopt);
        run_notice(run, "saved the git work of %s in %s%s",
                   layout->root ? layout->root : layout->folder, saving->bundle,
                   item->origin ? "; `tallybox show` prints the commands that adopt it" : "");
    }
    return 0;
}

static int save(struct run *run, const struct git_run *git, struct git_record *record,
                struct error *error)
{
    struct savings savings = {0};
    for (size_t i = 0; i < git->count; i++) {
        const struct git_repository *repository = run->plan->git->repositories.items[i];
        struct git_work work = {.head = git_refs_resolve(&repository->refs, "HEAD")};
        if (repository->writable &&
            (find_work(run, repository, &git->items[i], &savings, &work, error) < 0 ||
             (!repository->nested && find_new_modules(run, repository, &savings, error) < 0)))
            return -1;
        if (i == 0)
            record->head = work.head;
    }
    return write_bundles(run, &savings, record, error);
}

/* Takes the directories out of the scratch folder, and returns where the first one now is. */
static const char *keep(struct run *run)
{
    const struct git_plan *git = run->plan->git;
    const char *first = NULL;
    list_each (repository, &git->repositories) {
        const char *folder = (*repository)->private_folder;
        const char *kept = path_join(run->arena, run->plan->run_folder, path_name(folder));
        /* Moving a folder takes the right to write to it. */
        if (!git->kept && !(*repository)->nested && (*repository)->writable &&
            chmod(folder, S_IRWXU) == 0 && rename(folder, kept) == 0)
            folder = kept;
        first = first ? first : folder;
    }
    return first;
}

void git_run_finish(struct run *run, const struct git_run *git)
{
    if (!git->count)
        return;
    struct git_record *record = arena_new(run->arena, struct git_record);
    run->receipt->git = record;
    struct error error;
    if (save(run, git, record, &error) == 0)
        return;
    const bool first_fault = run_succeeding(run);
    const char *message =
        arena_printf(run->arena, "cannot save git's work, so its directory is kept at %s: %s",
                     keep(run), error.message);
    run_judge(run, REASON_GIT_UNSAVED, "%s", message);
    if (!first_fault)
        run_notice(run, "%s", message);
}
