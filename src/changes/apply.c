#include "changes/apply.h"

#include "base/directory.h"
#include "base/file.h"
#include "base/path.h"
#include "base/text.h"
#include "changes/moves.h"
#include "changes/workspace.h"

static struct staged_files files_of(struct arena *arena, const struct application *application)
{
    const struct staged_files *files = &application->record->files;
    return application->reverse ? staged_reversed(arena, files) : *files;
}

/* Why this path is forbidden, or NULL. `leads_on` is for a symlink or a moved directory. */
static const char *fault_of(const struct stage_record *record, const char *path, bool leads_on,
                            bool may_be_git)
{
    scoped(arena) struct arena arena = {0};
    if (strlen(path) > (text_starts(path, SET_ASIDE_PREFIX) ? PATH_MAX - 1 : STAGED_PATH_MAX))
        return "is too long";
    char *rest = arena_text(&arena, path);
    for (const char *name; (name = strsep(&rest, "/"));) {
        if (text_among(name, WORDS("", ".", "..")))
            return "is not a plain path below the workspace";
        if (staged_name_is_git(name) && (rest || !may_be_git))
            return "is in a git directory";
    }
    list_each (closed, &record->closed)
        if (text_equal(*closed, ".") || path_within(path, *closed) ||
            (leads_on && path_below(*closed, path)))
            return "is denied or protected";
    return NULL;
}

static bool leads_through_file(const struct staged_files *files, const struct staged_file *file)
{
    scoped(arena) struct arena arena = {0};
    for (const char *up = file->path; !text_equal(up = path_parent(&arena, up), ".");) {
        const struct staged_file *above = staged_find(files, up);
        if (above &&
            ((above->after.mode && file->after.mode) || (above->before.mode && file->before.mode)))
            return true;
    }
    return false;
}

/* Tallybox's own files may lie in this workspace, even if the run's workspace held none. */
static bool is_tallyboxes(const struct strings *own, const char *workspace, const char *relative)
{
    scoped(arena) struct arena arena = {0};
    const char *path = path_join(&arena, workspace, relative);
    list_each (folder, own)
        if (path_within(path, *folder) || path_within(*folder, path))
            return true;
    return false;
}

static int check_path(const struct application *application, const struct strings *own,
                      const char *path, const char *fault, struct error *error)
{
    if (!fault && is_tallyboxes(own, application->workspace, path))
        fault = "is tallybox's own";
    if (fault)
        return fail(error, REASON_LAUNCHER_ERROR, "the patch's path %s %s", path, fault);
    return 0;
}

/* A nested `.git` may move along with its directory, but no other file may become a `.git`. */
static int check_move(const struct application *application, const struct strings *own,
                      const struct staged_move *move, struct error *error)
{
    const bool is_git = text_equal(path_name(move->from), ".git") && strchr(move->from, '/');
    const char *fault = fault_of(application->record, move->from, true, is_git);
    if (!fault && !move->to && !is_git)
        fault = "is no submodule's pointer";
    if (check_path(application, own, move->from, fault, error) < 0)
        return -1;
    if (!move->to)
        return 0;
    fault = fault_of(application->record, move->to, true, is_git && strchr(move->to, '/'));
    return check_path(application, own, move->to, fault, error);
}

int application_check_paths(const struct application *application, const struct staged_files *files,
                            struct error *error)
{
    scoped(arena) struct arena arena = {0};
    const struct places *places = application->places;
    struct strings own = {0};
    for (const char *const *path = WORDS(places->config, places->state, places->program,
                                         places->client_program, places->worker_module);
         *path; path++)
        list_add(&arena, &own, real_path(&arena, *path) ?: *path);
    list_each (file, files) {
        const char *fault =
            fault_of(application->record, file->path, file->after.mode == FILE_LINK, false);
        if (!fault && leads_through_file(files, file))
            fault = "leads through a file or link";
        if (check_path(application, &own, file->path, fault, error) < 0)
            return PATCH_DAMAGED;
    }
    list_each (move, &application->record->moves)
        if (check_move(application, &own, move, error) < 0)
            return PATCH_DAMAGED;
    return 0;
}

int application_check(const struct application *application, struct error *error)
{
    const struct staged_files *files = &application->record->files;
    if (application_check_paths(application, files, error) < 0)
        return PATCH_DAMAGED;
    list_each (file, files)
        if (file->host_changed && !application->reverse)
            return fail(error, REASON_APPLY_CONFLICT,
                        "the host changed %s during the run, and the patch would undo that",
                        file->path);
    return 0;
}

int application_unpack(const struct application *application, int workspace_fd, const char *parent,
                       struct git_scratch **unpacked, struct error *error)
{
    scoped(arena) struct arena arena = {0};
    const struct staged_files files = files_of(&arena, application);
    const int checked = application_check(application, error);
    if (checked < 0)
        return checked;
    *unpacked = git_scratch_open(parent, application->record->sha256_ids, error);
    scoped(buffer) struct buffer part = {0};
    if (!*unpacked)
        return -1;
    if (application->is_part && !files.count)
        return 0;
    if (application->is_part &&
        patch_select(*unpacked, application->patch, &files, &part, error) < 0)
        return -1;
    return patch_unpack(*unpacked, &files, workspace_fd,
                        application->is_part ? &part : application->patch, application->reverse,
                        error);
}

struct planner {
    struct arena *arena;
    const struct application *application;
    int workspace_fd;
    struct landing_spec *spec;
};

/* Adds a file that the patch does not hold. Its new version, if any, is in `spec->source_fd`. */
static int add_outside_patch(const struct planner *planner, const char *path)
{
    struct staged_file file = {.path = path, .outside_patch = true};
    if (staged_find(&planner->application->record->files, path))
        return 0;
    if (staged_version(planner->workspace_fd, path, &file.before) < 0 ||
        staged_version(planner->spec->source_fd, path, &file.after) < 0)
        return -1;
    if (!file_version_equal(&file.before, &file.after))
        list_add(planner->arena, &planner->spec->files, file);
    return 0;
}

/* Gives the directory of set-aside files a .gitignore, so that they stay out of commits. */
static int add_aside_rules(const struct planner *planner, const char *aside)
{
    const char *path =
        arena_printf(planner->arena, "%.*s/.gitignore", (int)strcspn(aside, "/"), aside);
    scoped(buffer) struct buffer text = {0};
    buffer_append_text(&text, "*\n");
    if (!planner->application->reverse &&
        staged_write(planner->spec->source_fd, path, FILE_PLAIN, &text) < 0 && errno != EEXIST)
        return -1;
    return add_outside_patch(planner, path);
}

static int add_pointer(const struct planner *planner, const char *path)
{
    const struct application *application = planner->application;
    scoped(fd) int replaced_fd = open_no_links(
        AT_FDCWD, path_join(planner->arena, application->run_folder, REPLACED_NAME), O_PATH, 0);
    struct file_version version;
    if (!application->reverse)
        return add_outside_patch(planner, path);
    if (replaced_fd < 0 || workspace_has(planner->workspace_fd, path) ||
        staged_version(replaced_fd, path, &version) < 0 || !version.mode)
        return 0;
    if (staged_copy(replaced_fd, planner->spec->source_fd, path, &version) < 0)
        return -1;
    return add_outside_patch(planner, path);
}

/* Ignored files differ from machine to machine, so a move of an absent file is left out. */
static int add_moves(const struct planner *planner, bool others_are_aside)
{
    const bool reverse = planner->application->reverse;
    const char *aside = NULL;
    list_each (move, &planner->application->record->moves) {
        const struct staged_move wanted =
            reverse ? (struct staged_move){move->to, move->from} : *move;
        const int present = move->to ? workspace_has(planner->workspace_fd, wanted.from) : 0;
        if (present < 0)
            return -1;
        if (present)
            list_add(planner->arena, &planner->spec->moves, wanted);
        if (present && move_sets_aside(move))
            aside = move->to;
    }
    list_sort(&planner->spec->moves, staged_compare_sources);
    list_each (move, &planner->application->record->moves)
        if (!move->to && add_pointer(planner, move->from) < 0)
            return -1;
    if (aside && !others_are_aside)
        return add_aside_rules(planner, aside);
    return 0;
}

int application_plan(struct arena *arena, const struct application *application, int workspace_fd,
                     int source_fd, bool others_are_aside, struct landing_spec *spec,
                     struct error *error)
{
    const struct planner planner = {arena, application, workspace_fd, spec};
    const struct staged_files files = files_of(arena, application);
    *spec = (struct landing_spec){.source_fd = source_fd,
                                  .run_folder = application->run_folder,
                                  .marking = application->reverse ? MARK_REVERSED : MARK_APPLIED};
    list_add_all(arena, &spec->files, &files);
    if (add_moves(&planner, others_are_aside) < 0)
        return fail_system(error, "cannot look at the files that the run moved");
    staged_sort(&spec->files);
    return 0;
}

static int keep_replaced(int run_fd, int workspace_fd, const struct staged_file *file)
{
    scoped(arena) struct arena arena = {0};
    const char *path = path_join(&arena, REPLACED_NAME, file->path);
    scoped(fd) int parent_fd = staged_open_parent(run_fd, path, true);
    if (parent_fd < 0 || tree_remove(parent_fd, path_name(path)) < 0)
        return -1;
    return staged_clone(workspace_fd, file->path, parent_fd, path_name(path), O_EXCL);
}

int application_secure(const struct application *application, int workspace_fd,
                       const struct staged_files *files, struct error *error)
{
    const char *folder = application->run_folder;
    scoped(fd) int fd = directory_open_made(folder);
    bool kept_any = false;
    list_each (file, files) {
        if (application->reverse || !file->outside_patch || !file->before.mode)
            continue;
        kept_any = true;
        if (keep_replaced(fd, workspace_fd, file) < 0)
            return fail_system(error, "cannot keep the old %s in %s", file->path, folder);
    }
    for (const char *const *name = WORDS(STAGE_PATCH_NAME, RECEIPT_NAME, ".", ".."); *name;
         name++) {
        scoped(fd) int part_fd = openat(fd, *name, O_RDONLY | O_CLOEXEC);
        if (part_fd < 0 ? errno != ENOENT : fsync(part_fd) < 0)
            return fail_system(error, "cannot sync %s", folder);
    }
    if (kept_any && syncfs(fd) < 0)
        return fail_system(error, "cannot sync %s", folder);
    return 0;
}
