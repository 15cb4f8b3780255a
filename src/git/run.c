#include "git/run.h"

#include "base/file.h"
#include "base/path.h"
#include "base/text.h"
#include "git/adopt.h"
#include "git/fingerprint.h"
#include "git/host_refs.h"
#include "git/locked.h"
#include "git/object_id.h"
#include "git/private.h"
#include "git/resume.h"
#include "git/runner.h"
#include "git/snapshot.h"
#include "git/system_settings.h"
#include "git/tree.h"

#include <stdio.h>

#define BUNDLE_INSIDE (INSIDE_FOLDER "/git-bundle")

enum {
    BLOB_SECONDS = 60,
    CARRYING_SECONDS = 600,
};

struct directory {
    struct git_repository repository; /* the plan's, with the root that it has after the run */
    struct git_fingerprint fingerprint;
    struct git_fingerprint hooks;
    bool removed; /* a submodule whose working tree is gone */
};

struct git_run {
    struct git_runner runner;
    struct arena *arena;
    const struct git_plan *git;
    struct LIST(struct directory *) directories;
    struct strings private_folders; /* sorted */
    struct strings bundles;         /* their paths, without the suffix */
    struct git_tree tree;
    struct git_record record;
};

/* Changes the plan's own repository, since a check's private directory is made from that too. */
static int open_directory(struct git_run *run, struct git_repository *repository,
                          struct error *error)
{
    const struct git_reader reader = {run->arena, &run->git->view, error};
    if (repository->layout.reftables) {
        if (git_host_refs_read(&run->runner, repository, error) < 0)
            return -1;
        git_settings_read(&reader, &repository->layout, git_branch(&repository->refs) ?: "HEAD",
                          &repository->settings);
    }
    if (repository->snapshot &&
        git_snapshot_open(&run->runner, repository, run->git->kept, error) < 0)
        return -1;
    if (git_locked_find(&run->runner, repository, error) < 0)
        return -1;
    if (run->git->kept)
        return git_resume(&run->runner, repository, error);
    return git_private_create(repository, error);
}

static void list_private_folders(struct git_run *run)
{
    run->private_folders = (struct strings){0};
    list_each (planned, &run->git->repositories)
        list_add(run->arena, &run->private_folders, (*planned)->private_folder);
    paths_sort_unique(&run->private_folders);
}

struct git_run *git_run_open(const struct uplink *uplink, const struct plan *plan,
                             const struct git_plan *git, struct error *error)
{
    struct git_run *run = arena_new(uplink->arena, struct git_run);
    *run = (struct git_run){.runner = {uplink, git_snapshots_lift(uplink->arena, plan, git), 0},
                            .arena = uplink->arena,
                            .git = git};
    run->tree.runner = &run->runner;
    const char *path = path_join(run->arena, plan->scratch, GIT_SETTINGS_NAME);
    if (git->settings &&
        file_create(AT_FDCWD, path, git->settings, strlen(git->settings), S_IRUSR) < 0) {
        error_set_errno(error, REASON_LAUNCHER_ERROR, "cannot write %s", path);
        return NULL;
    }
    list_each (planned, &git->repositories) {
        struct directory *directory = arena_new(run->arena, struct directory);
        if (open_directory(run, *planned, error) < 0)
            return NULL;
        directory->repository = **planned;
        if ((*planned)->hooks)
            directory->hooks = git_fingerprint_take((*planned)->hooks, NULL);
        list_add(run->arena, &run->directories, directory);
        if (*planned == git->workspace)
            run->tree.repository = &directory->repository;
    }
    list_private_folders(run);
    list_each (directory, &run->directories)
        if (!git->kept && (*directory)->repository.writable)
            (*directory)->fingerprint = git_fingerprint_take(
                (*directory)->repository.private_folder, &run->private_folders);
    return run;
}

void git_run_carry(struct git_run *run, const char *run_folder)
{
    const struct git_repository *repository = run->tree.repository;
    const char *bundle = path_join(run->arena, run_folder, "git.bundle");
    if (!repository || !repository->writable || run->git->kept || access(bundle, F_OK) < 0)
        return;
    struct git_script script = {git_carry_script, repository,
                                strings_of(run->arena, WORDS(RUN_GIT_INSIDE, BUNDLE_INSIDE)),
                                CARRYING_SECONDS, .gets_private_dir = true};
    struct error error;
    git_script_bind(run->arena, &script, BUNDLE_INSIDE, bundle, S_IFREG);
    if (git_script_run(&run->runner, &script, &error) < 0)
        uplink_notice(run->runner.uplink,
                      "the earlier run's commits stay in %s, and this run gets their files "
                      "uncommitted: %s",
                      bundle, text_replace(run->arena, error.message, GIT_FAILED, ""));
}

void git_run_note_root(struct git_run *run, const char *git_folder, const char *root)
{
    list_each (directory, &run->directories) {
        struct git_layout *layout = &(*directory)->repository.layout;
        if (!text_equal(layout->folder, git_folder))
            continue;
        (*directory)->removed = !root;
        layout->root = root ?: layout->root;
    }
}

int git_run_host_branches(struct git_run *run, const char **at_launch, const char **now,
                          struct error *error)
{
    const struct git_repository *repository = run->tree.repository;
    if (!repository || !repository->layout.reftables)
        return 0;
    struct git_repository current = *repository;
    if (git_host_refs_read(&run->runner, &current, error) < 0)
        return -1;
    *at_launch = git_branch(&repository->refs);
    *now = git_branch(&current.refs);
    return 1;
}

bool git_run_read_blob(struct git_run *run, const struct tracked_file *file, size_t most,
                       struct buffer *bytes)
{
    const char *id =
        git_id_text(run->arena, file->index->id_size, file->entry->fixed + INDEX_STAT_BYTES);
    list_each (planned, &run->git->repositories) {
        if (!text_equal((*planned)->layout.root, file->index->root))
            continue;
        struct git_script script = {git_blob_script, *planned, strings_of(run->arena, WORDS(id)),
                                    .seconds = BLOB_SECONDS};
        return git_script_run(&run->runner, &script, &(struct error){0}) == 0 &&
               file_read_regular(AT_FDCWD, path_join(run->arena, script.staging, "contents"), most,
                                 bytes) == 0;
    }
    return false;
}

static int save(struct git_run *run, struct git_saving *saving, struct git_record *record,
                struct error *error)
{
    const struct git_layout *layout = &saving->repository->layout;
    const char *stem = arena_printf(run->arena, saving->is_first ? "%s/git" : "%s/git-%zu",
                                    run->runner.plan->run_folder, run->bundles.count);
    if (git_bundle_save(&run->runner, saving, stem, error) < 0)
        return -1;
    if (saving->is_first)
        record->head = saving->work.head;
    if (!saving->bundle)
        return 0;
    list_add(run->arena, &run->bundles, stem);
    if (run->bundles.count == 1) {
        record->bundle = saving->bundle;
        record->bundle_sha256 = arena_text(run->arena, saving->digest.hex);
    }
    if (saving->adoptable)
        git_adoption_record(&run->runner, saving, record);
    uplink_notice(run->runner.uplink, "saved the git work of %s in %s%s",
                  layout->root ? layout->root : layout->folder, saving->bundle,
                  saving->adoptable ? "; `tallybox show` prints the commands that adopt it" : "");
    return 0;
}

static int save_new_modules(struct git_run *run, const struct git_saving *outer,
                            struct git_record *record, struct error *error)
{
    const struct git_layout *layout = &outer->repository->layout;
    list_each (name, &outer->work.modules) {
        const struct git_repository module = {
            .layout = {.folder = path_join(run->arena, layout->folder, *name),
                       .id_size = layout->id_size},
            .private_folder = path_join(run->arena, outer->repository->private_folder, *name)};
        struct git_saving saving = {.repository = &module, .new_module = true};
        if (paths_contain(&run->private_folders, module.private_folder))
            continue;
        list_add(run->arena, &run->private_folders, module.private_folder);
        paths_sort_unique(&run->private_folders);
        if (save(run, &saving, record, error) < 0)
            return -1;
    }
    return 0;
}

static int save_all(struct git_run *run, struct git_record *record, struct error *error)
{
    list_each (directory, &run->directories) {
        const struct git_repository *repository = &(*directory)->repository;
        struct git_saving saving = {.repository = repository,
                                    .is_first = directory == run->directories.items,
                                    .kept = run->git->kept,
                                    .adoptable = !(*directory)->removed,
                                    .work.head = git_refs_resolve(&repository->refs, "HEAD")};
        /* A kept directory may hold the work of earlier runs, even if this run left it alone. */
        const bool touched =
            repository->writable &&
            (run->git->kept || git_fingerprint_differs(&(*directory)->fingerprint));
        if (saving.is_first && !touched)
            record->head = saving.work.head;
        if (touched && (save(run, &saving, record, error) < 0 ||
                        save_new_modules(run, &saving, record, error) < 0))
            return -1;
        if (repository == run->tree.repository) {
            run->tree.staging = saving.staging;
            run->tree.head = saving.work.head;
        }
    }
    return 0;
}

/* Rescues the private directories from the scratch directory. Returns the first one's path. */
static const char *keep(struct git_run *run)
{
    const struct git_plan *git = run->git;
    const char *first = NULL;
    list_each (repository, &git->repositories) {
        const char *folder = (*repository)->private_folder;
        const char *kept = path_join(run->arena, run->runner.plan->run_folder, path_name(folder));
        /* Renaming a directory needs write permission on it, which the run may have removed. */
        if (!git->kept && !(*repository)->nested && (*repository)->writable &&
            chmod(folder, S_IRWXU) == 0 && rename(folder, kept) == 0)
            folder = kept;
        first = first ? first : folder;
    }
    return first;
}

static void compare_tree(struct git_run *run)
{
    struct git_record *record = &run->record;
    const struct uplink *uplink = run->runner.uplink;
    const struct contract *contract = run->runner.plan->contract;
    struct error error;
    record->has_dirty = git_tree_compare(&run->tree, NULL, &record->dirty, &error) == 0;
    if (!record->has_dirty)
        uplink_notice(uplink, "cannot compare the working tree with the last commit: %s",
                      error.message);
    const bool checks_tree = contract->accept && contract->accept->command.count &&
                             contract->accept->on == ON_TREE && !contract->stage;
    if (record->dirty && !text_equal(record->head, record->base))
        uplink_notice(uplink, "the working tree differs from the run's last commit, %s",
                      checks_tree ? "and the check runs on the tree; to check the commit, set "
                                    "accept.on to \"commit\", or --accept-on commit"
                                  : "so the commit alone is not all of the work");
}

const struct git_record *git_run_finish(struct git_run *run)
{
    if (!run->directories.count)
        return NULL;
    const struct contract *contract = run->runner.plan->contract;
    struct git_record *record = &run->record;
    const struct strings earlier = run->bundles;
    run->bundles = (struct strings){0};
    list_private_folders(run);
    *record = (struct git_record){0};
    record->base = git_refs_resolve(&run->directories.items[0]->repository.refs, "HEAD");
    struct error error;
    if (save_all(run, record, &error) < 0) {
        uplink_report(run->runner.uplink, REASON_GIT_UNSAVED,
                      "cannot save git's work, so its directory is kept at %s: %s", keep(run),
                      error.message);
        return record;
    }
    list_each (stem, &earlier)
        if (!strings_contain(&run->bundles, *stem))
            git_bundle_remove(*stem);
    /*
     * Comparing starts git in a sandbox. A command or a wrapped CLI that left git alone is spared.
     */
    const bool has_task = contract->agent && !contract->agent->wrapped;
    if (run->tree.repository && (run->tree.staging || has_task || contract->accept))
        compare_tree(run);
    return record;
}

bool git_run_is_clean_outside(struct git_run *run)
{
    const struct git_repository *repository = run->tree.repository;
    bool dirty = true;
    if (!repository)
        return false;
    struct git_tree tree = {&run->runner, repository,
                            .head = git_refs_resolve(&repository->refs, "HEAD")};
    const char *workspace = path_relative(run->runner.plan->workspace, repository->layout.root);
    return git_tree_compare(&tree, workspace, &dirty, &(struct error){0}) == 0 && !dirty;
}

const char *git_run_check_out(struct git_run *run, struct error *error)
{
    return git_tree_check_out(&run->tree, run->git, error);
}

static bool hooks_were_edited(const struct git_run *run, const struct directory *directory,
                              const struct changes_record *changes)
{
    const char *hooks = directory->repository.hooks;
    for (size_t i = 0; changes && i < changes->files.count; i++)
        if (path_within(
                path_join(run->arena, run->runner.plan->workspace, changes->files.items[i].path),
                hooks))
            return true;
    return git_fingerprint_differs(&directory->hooks);
}

void git_run_check_hooks(struct git_run *run, const struct changes_record *changes)
{
    list_each (directory, &run->directories) {
        const char *hooks = (*directory)->repository.hooks;
        if (!hooks || !hooks_were_edited(run, *directory, changes))
            continue;
        list_add(run->arena, &run->record.edited_hooks, hooks);
        uplink_notice(
            run->runner.uplink,
            "the run edited the hooks in %s, which git will run on the host; review them first",
            hooks);
    }
}
