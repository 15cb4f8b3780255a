#include "changes/fit.h"

#include "base/file.h"
#include "base/path.h"
#include "base/text.h"
#include "changes/merge.h"
#include "changes/originals.h"

/* As application_unpack, for some of the record's files. */
static int unpack_some(const struct fit_spec *spec, const struct staged_files *files, bool reverse,
                       int base_fd, struct git_scratch **unpacked, struct error *error)
{
    struct stage_record record = *spec->application->record;
    struct application application = *spec->application;
    application.is_part = files->count < record.files.count;
    application.record = &record;
    application.reverse = reverse;
    record.files = *files;
    return application_unpack(&application, base_fd, spec->scratch, unpacked, error);
}

static bool has_digest(const struct buffer *bytes, const struct file_version *version)
{
    return text_equal(digest_bytes(buffer_text(bytes), bytes->size).hex, version->digest.hex);
}

/* A run from another machine or an earlier release has no originals, but the repository may. */
static bool find_old_version(const struct fit_spec *spec, const struct staged_file *file,
                             struct buffer *bytes)
{
    scoped(arena) struct arena arena = {0};
    const struct application *application = spec->application;
    if (originals_read(application->run_folder, &file->before.digest, bytes) ||
        (staged_read(spec->workspace_fd, file->path, bytes, &(struct file_version){0}) == 0 &&
         has_digest(bytes, &file->before)))
        return true;
    buffer_release(bytes);
    const char *name = arena_printf(&arena, "%s:./%s", spec->base_commit, file->path);
    const struct git_call call = {WORDS("cat-file", "blob", name),
                                  .folder = application->workspace};
    return git_call_run(&call, NULL, bytes, &(struct error){0}) == 0 &&
           has_digest(bytes, &file->before);
}

static int keep(const struct fit_spec *spec, const struct file_contents *contents,
                struct error *error)
{
    const char *folder = spec->application->run_folder;
    if (originals_add(folder, &contents->version.digest, &contents->bytes) < 0)
        return fail_system(error, "cannot write in %s", folder);
    return 0;
}

/* Adds both versions of these files to the originals, wherever the old one can be found. */
static int complete_originals(const struct fit_spec *spec, const struct staged_files *files,
                              struct error *error)
{
    scoped(arena) struct arena arena = {0};
    scoped(git_scratch) struct git_scratch *patched = NULL;
    const char *base = path_join(&arena, spec->scratch, "base");
    scoped(fd) int base_fd = folder_open_created(AT_FDCWD, base);
    struct staged_files found = {0};
    list_each (each, files) {
        const struct staged_file *file = staged_find(&spec->application->record->files, each->path);
        scoped(file_contents) struct file_contents old = {file->before, {0}};
        if (!find_old_version(spec, file, &old.bytes))
            continue;
        if (staged_write(base_fd, file->path, file->before.mode, &old.bytes) < 0)
            return fail_system(error, "cannot write %s in %s", file->path, spec->scratch);
        if (keep(spec, &old, error) < 0)
            return -1;
        list_add(&arena, &found, *file);
    }
    const int result = unpack_some(spec, &found, false, base_fd, &patched, error);
    tree_remove(AT_FDCWD, base);
    if (result < 0)
        return result;
    list_each (file, &found) {
        scoped(file_contents) struct file_contents new = {0};
        if (staged_read(patched->tree_fd, file->path, &new.bytes, &new.version) < 0)
            return fail_system(error, "cannot read the patched %s", file->path);
        if (keep(spec, &new, error) < 0)
            return -1;
    }
    return 0;
}

static enum merge_result merge_with_host(const struct fit_spec *spec, struct merger *merger,
                                         const struct staged_file *file, struct file_contents *host,
                                         struct file_contents *merged, struct error *error)
{
    const char *folder = spec->application->run_folder;
    scoped(file_contents) struct file_contents base = {file->before, {0}};
    scoped(file_contents) struct file_contents wanted = {file->after, {0}};
    if (staged_read(spec->workspace_fd, file->path, &host->bytes, &host->version) < 0)
        return MERGE_IMPOSSIBLE;
    originals_read(folder, &base.version.digest, &base.bytes);
    /* A change of mode alone needs no contents. */
    if (!originals_read(folder, &wanted.version.digest, &wanted.bytes) &&
        !text_equal(base.version.digest.hex, wanted.version.digest.hex))
        return MERGE_IMPOSSIBLE;
    if (text_equal(host->version.digest.hex, wanted.version.digest.hex) && !wanted.bytes.size)
        buffer_append(&wanted.bytes, buffer_text(&host->bytes), host->bytes.size);
    return merge_file(merger, &base, host, &wanted, merged, error);
}

static int merge_one(struct arena *arena, const struct fit_spec *spec, struct merger *merger,
                     const struct staged_file *file, struct fitted *result, struct error *error)
{
    scoped(file_contents) struct file_contents host = {0};
    scoped(file_contents) struct file_contents merged = {0};
    const enum merge_result outcome = merge_with_host(spec, merger, file, &host, &merged, error);
    if (outcome == MERGE_FAILED)
        return fail_wrap(error, error->reason, "cannot merge %s", file->path);
    if (outcome != MERGE_CLEAN) {
        list_add(arena, &result->conflicts, file->path);
        return 0;
    }
    if (file_version_equal(&host.version, &merged.version)) {
        list_add(arena, &result->in_place, *file);
        return 0;
    }
    /* No patch has these two versions, and a reversal needs both. */
    if (!spec->application->reverse &&
        (keep(spec, &host, error) < 0 || keep(spec, &merged, error) < 0))
        return -1;
    if (staged_write(result->unpacked->tree_fd, file->path, merged.version.mode, &merged.bytes) < 0)
        return fail_system(error, "cannot write %s in %s", file->path, spec->scratch);
    list_add(arena, &result->files,
             (struct staged_file){file->path, host.version, .after = merged.version});
    if (!file_version_equal(&host.version, &file->before))
        list_add(arena, &result->merged, file->path);
    return 0;
}

static struct strings ends_of(struct arena *arena, const struct staged_moves *moves, bool sources)
{
    struct strings ends = {0};
    list_each (move, moves)
        if (move->to)
            list_add(arena, &ends, sources ? move->from : move->to);
    paths_sort_unique(&ends);
    return ends;
}

/* False for the reversal of a merge, which the patch cannot make. */
static bool is_as_patched(const struct staged_file *file, const struct staged_file *recorded,
                          bool reverse)
{
    return file_version_equal(&file->before, reverse ? &recorded->after : &recorded->before) &&
           file_version_equal(&file->after, reverse ? &recorded->before : &recorded->after);
}

int fit_files(struct arena *arena, const struct fit_spec *spec, struct fitted *result,
              struct error *error)
{
    const struct application *application = spec->application;
    /* A moved file may lie where the patch adds a file, or where it has deleted one. */
    const struct strings vacated = ends_of(arena, &spec->moves, !application->reverse);
    struct strings filled = {0};
    if (spec->may_have_moved)
        filled = ends_of(arena, &application->record->moves, application->reverse);
    struct staged_files patched = {0};
    struct staged_files edited = {0};
    list_each (file, &spec->wanted) {
        const struct staged_file *recorded = staged_find(&application->record->files, file->path);
        struct file_version host = {0};
        const bool is_vacated = !file->before.mode && paths_find_around(&vacated, file->path);
        const bool is_read =
            is_vacated || staged_version(spec->workspace_fd, file->path, &host) == 0;
        const bool is_before = is_read && file_version_equal(&host, &file->before);
        if (is_read && !is_before &&
            (file_version_equal(&host, &file->after) ||
             (!file->after.mode && paths_find_around(&filled, file->path))))
            list_add(arena, &result->in_place, *file);
        else if (!file->host_changed && is_before &&
                 is_as_patched(file, recorded, application->reverse))
            list_add(arena, &patched, *recorded);
        else if (!file->host_changed && S_ISREG(host.mode) && S_ISREG(file->before.mode) &&
                 S_ISREG(file->after.mode))
            list_add(arena, &edited, *file);
        else
            list_add(arena, &result->conflicts, file->path);
    }
    int code = unpack_some(spec, &patched, application->reverse, spec->workspace_fd,
                           &result->unpacked, error);
    if (code == 0 && edited.count)
        code = complete_originals(spec, &edited, error);
    if (code < 0)
        return code;
    result->files = application->reverse ? staged_reversed(arena, &patched) : patched;
    scoped(merger) struct merger merger = {.parent = spec->scratch};
    list_each (file, &edited)
        if (merge_one(arena, spec, &merger, file, result, error) < 0)
            return -1;
    if (edited.count && !application->reverse && originals_sync(application->run_folder) < 0)
        return fail_system(error, "cannot sync %s", application->run_folder);
    staged_sort(&result->files);
    paths_sort_unique(&result->conflicts);
    return 0;
}
