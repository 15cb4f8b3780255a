#include "client/branch_tree.h"

#include "base/file.h"
#include "base/path.h"
#include "base/system.h"
#include "changes/originals.h"
#include "changes/part.h"

#include <stdio.h>

/* The user's attributes and filters apply, but no setting may hide a mode, a symlink or a file. */
#define AS_THEY_ARE                                                                                \
    "-c", "core.fileMode=true", "-c", "core.symlinks=true", "-c", "core.ignoreCase=false", "-c",   \
        "core.sparseCheckout=false", "-c", "core.safecrlf=false", "-c", "core.ignoreStat=false"

struct writer {
    struct host_git git; /* with an index of its own, in the scratch tree */
    const struct tree_request *request;
    const char *files; /* the workspace's place in the scratch tree */
    int fd;            /* of that */
    int workspace_fd;
};

static void append_path(const struct writer *writer, struct buffer *paths, const char *path)
{
    buffer_printf(paths, "%s%s%c", writer->request->prefix, path, '\0');
}

/* Puts the file there as the run found it, if this machine has it so. */
static int offer_as_found(const struct writer *writer, const struct staged_file *file)
{
    scoped(buffer) struct buffer bytes = {0};
    if (!S_ISREG(file->before.mode))
        return 0;
    if (originals_read(writer->request->run->folder, &file->before.digest, &bytes))
        return staged_write(writer->fd, file->path, file->before.mode, &bytes);
    if (!staged_matches(writer->workspace_fd, file->path, &file->before))
        return 0;
    return staged_copy(writer->workspace_fd, writer->fd, file->path, &file->before);
}

/*
 * The patch is for a working file, which need not be what a checkout would write, as with mixed
 * line ends. So git is offered that file, and replaces it only if it would store it as another
 * blob.
 *
 * Each entry of ls-files is "MODE ID STAGE\tPATH".
 */
static int check_out(struct writer *writer, const struct staged_files *files)
{
    struct host_git *git = &writer->git;
    const struct tree_request *request = writer->request;
    scoped(buffer) struct buffer paths = {0};
    struct strings submodules = {0};
    host_git_run(git, WORDS(AS_THEY_ARE, "read-tree", request->base ?: "--empty"), NULL);
    const struct strings entries =
        host_git_list(git, WORDS(AS_THEY_ARE, "ls-files", "--stage", "-z"));
    list_each (entry, &entries) {
        const char *path = strchr(*entry, '\t') + 1;
        if (!text_starts(path, request->prefix))
            continue;
        path += strlen(request->prefix);
        const struct staged_file *file = staged_find(files, path);
        if (text_starts(*entry, "160000"))
            list_add(git->arena, &submodules, path);
        else if (file && offer_as_found(writer, file) < 0)
            return fail_system(git->error, "cannot write %s in %s", path, writer->files);
        else if (file)
            append_path(writer, &paths, path);
    }
    paths_sort_unique(&submodules);
    list_each (file, files)
        if (paths_find_around(&submodules, file->path))
            return fail(
                git->error, REASON_APPLY_CONFLICT,
                "the patch changes %s in a submodule, which no one commit can hold; land it "
                "without --branch",
                file->path);
    host_git_run(git,
                 WORDS(AS_THEY_ARE, "update-index", "-q", "--ignore-submodules", "--ignore-missing",
                       "--refresh"),
                 NULL);
    host_git_run(git, WORDS(AS_THEY_ARE, "checkout-index", "--force", "-z", "--stdin"), &paths);
    return git->failed ? -1 : 0;
}

/* Another machine may check the file out with the other line ends. */
static int swap_line_ends(int fd, const struct staged_file *file)
{
    scoped(arena) struct arena arena = {0};
    scoped(buffer) struct buffer bytes = {0};
    struct file_version found;
    if (staged_read(fd, file->path, &bytes, &found) < 0)
        return -1;
    if (!S_ISREG(found.mode) || text_equal(found.digest.hex, file->before.digest.hex))
        return 0;
    char *text = text_replace(&arena, buffer_text(&bytes), "\r\n", "\n");
    if (strlen(text) == bytes.size)
        text = text_replace(&arena, text, "\n", "\r\n");
    const struct buffer saved = {text, .size = strlen(text)};
    if (!text_equal(digest_bytes(saved.data, saved.size).hex, file->before.digest.hex))
        return 0;
    return unlinkat(fd, file->path, 0) < 0 ? -1 : staged_write(fd, file->path, found.mode, &saved);
}

/* Deletions come first, since a directory may take a file's place. */
static int add_files(struct writer *writer, const struct fitted *fitted)
{
    struct host_git *git = &writer->git;
    scoped(buffer) struct buffer deleted = {0};
    scoped(buffer) struct buffer written = {0};
    if (tree_remove(AT_FDCWD, writer->files) < 0 ||
        renameat(fitted->unpacked->fd, "tree", AT_FDCWD, writer->files) < 0)
        return fail_system(git->error, "cannot create %s", writer->files);
    list_each (file, &fitted->files)
        append_path(writer, file->after.mode ? &written : &deleted, file->path);
    host_git_run(git, WORDS(AS_THEY_ARE, "update-index", "--force-remove", "-z", "--stdin"),
                 &deleted);
    host_git_run(git, WORDS(AS_THEY_ARE, "update-index", "--add", "-z", "--stdin"), &written);
    return git->failed ? -1 : 0;
}

static int patch_index(struct writer *writer, const struct application *application,
                       struct part_plan *plan)
{
    struct arena *arena = writer->git.arena;
    struct error *error = writer->git.error;
    const struct staged_files *files = &plan->division.taken.files;
    scoped(fd) int fd = folder_open_created(AT_FDCWD, writer->files);
    if (fd < 0)
        return fail_system(error, "cannot create %s", writer->files);
    writer->fd = fd;
    if (check_out(writer, files) < 0)
        return -1;
    list_each (file, files)
        if (swap_line_ends(fd, file) < 0)
            return fail_system(error, "cannot read %s in %s", file->path, writer->files);
    const struct fit_spec spec = {application, *files, .workspace_fd = fd, .scratch = plan->scratch,
                                  .base_commit = saved_run_base(writer->request->run) ?: "HEAD"};
    const int result = fit_files(arena, &spec, &plan->found, error);
    if (result < 0)
        return result;
    if (plan->found.conflicts.count)
        return fail(error, REASON_APPLY_CONFLICT,
                    "the patch is for another %s than %.12s has; commit the files that the run "
                    "began with, and try again",
                    plan->found.conflicts.items[0], writer->request->base ?: "an empty branch");
    return add_files(writer, &plan->found);
}

int patched_tree_write(const struct host_git *git, const struct tree_request *request,
                       struct patched_tree *tree)
{
    struct arena *arena = git->arena;
    const struct saved_run *run = request->run;
    const struct application application = {&run->stage, &run->patch, run->folder, &run->places,
                                            .workspace = request->workspace};
    scoped(locked_workspace) struct locked_workspace workspace = {0};
    scoped(part_plan) struct part_plan plan = {0};
    const struct part_request part = {&application, request->selection, &workspace,
                                      .run_name = run_id_short(run->id)};
    struct writer writer = {*git, .request = request};
    writer.git.git_directory = host_git_ask(&writer.git, WORDS("rev-parse", "--absolute-git-dir"));
    int result = locked_workspace_open(&workspace, request->workspace, run->places.state, LOCK_EX,
                                       git->error);
    if (result == 0)
        result = part_plan_divide(arena, &part, &plan, git->error);
    if (result < 0)
        return result;
    writer.git.directory = path_join(arena, plan.scratch, "root");
    writer.workspace_fd = workspace.fd;
    writer.git.index_file = path_join(arena, plan.scratch, "index");
    writer.files =
        path_parent(arena, arena_printf(arena, "%s/%s.", writer.git.directory, request->prefix));
    result = patch_index(&writer, &application, &plan);
    *tree = (struct patched_tree){.files = plan.found.files.count};
    if (result == 0)
        tree->id = host_git_ask(&writer.git, WORDS(AS_THEY_ARE, "write-tree"));
    tree_remove(AT_FDCWD, plan.scratch);
    return result == 0 && writer.git.failed ? -1 : result;
}
