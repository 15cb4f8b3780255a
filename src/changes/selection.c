#include "changes/selection.h"

#include "base/directory.h"
#include "base/file.h"
#include "base/lists.h"
#include "base/path.h"
#include "changes/review.h"

/* In a run's directory: the paths that its latest landing went without, each ended by a NUL. */
#define EXCLUDED_NAME "excluded"

static bool covers_move(const struct strings *paths, const struct staged_move *move)
{
    return staged_covers(paths, move->from) || (move->to && staged_covers(paths, move->to));
}

static bool changes_any(const struct stage_record *record, const char *path)
{
    const struct strings named = {&path, 1, 1};
    list_each (file, &record->files)
        if (staged_covers(&named, file->path))
            return true;
    list_each (move, &record->moves)
        if (covers_move(&named, move))
            return true;
    return false;
}

/* A misspelt --exclude would land the very file that it was to keep out. */
static int check_excluded(const struct selection *selection, const struct stage_record *record,
                          struct error *error)
{
    list_each (path, &selection->excluded)
        if (!changes_any(record, *path) && !staged_covers(&selection->ignored, *path))
            return fail(error, REASON_APPLY_CONFLICT,
                        "the patch changes nothing at %s; give --exclude a path from the "
                        "workspace's root, as `tallybox diff --stat` lists them",
                        *path);
    return 0;
}

/* --ignored releases a held file only if it names that very path, and not a directory above. */
static bool lands_unnamed(const struct selection *selection, const struct held_file *file,
                          bool lands_patch)
{
    if (staged_covers(&selection->written, file->path) ||
        staged_covers(&selection->excluded, file->path))
        return false;
    if (review_is_in_patch(file))
        return lands_patch;
    return staged_covers(&selection->ignored, file->path) &&
           !paths_contain(&selection->ignored, file->path);
}

static int check_review(struct arena *arena, const struct selection *selection,
                        const struct stage_record *record, bool lands_patch, const char *run_id,
                        struct error *error)
{
    struct held_files held = {0};
    list_each (file, &record->review)
        if (lands_unnamed(selection, file, lands_patch))
            list_add(arena, &held, *file);
    if (!held.count)
        return 0;
    return fail(error, REASON_REVIEW_REQUIRED, "%s", review_message(arena, &held, run_id));
}

static struct strings read_excluded(struct arena *arena, const char *path)
{
    scoped(buffer) struct buffer bytes = {0};
    file_read(path, STAGED_BYTES_MAX, &bytes);
    return strings_split_nul(arena, bytes.data, bytes.size);
}

static int write_excluded(const char *folder, const struct strings *paths)
{
    scoped(arena) struct arena arena = {0};
    scoped(buffer) struct buffer bytes = {0};
    if (unlink(path_join(&arena, folder, EXCLUDED_NAME)) < 0 && errno != ENOENT)
        return -1;
    if (!paths->count)
        return 0;
    strings_join_nul(&bytes, paths);
    scoped(fd) int fd = directory_open_made(folder);
    if (fd < 0)
        return -1;
    return file_publish(fd, EXCLUDED_NAME, bytes.data, bytes.size, 0600, PUBLISH_DURABLE);
}

static void narrow(struct arena *arena, const struct strings *excluded,
                   struct application *application)
{
    const struct stage_record *whole = application->record;
    struct stage_record *part = arena_duplicate(arena, whole, sizeof *whole);
    part->files = (struct staged_files){0};
    part->moves = (struct staged_moves){0};
    list_each (file, &whole->files) {
        struct staged_files *files =
            staged_covers(excluded, file->path) ? &application->excluded : &part->files;
        list_add(arena, files, *file);
    }
    list_each (move, &whole->moves)
        if (!covers_move(excluded, move))
            list_add(arena, &part->moves, *move);
    application->record = part;
}

static bool selects_otherwise(const struct selection *selection, const struct strings *earlier,
                              const struct stage_record *record)
{
    if (!selection->written.count && !selection->excluded.count)
        return false;
    list_each (file, &record->files) {
        const bool was_excluded = staged_covers(earlier, file->path);
        if (staged_covers(&selection->excluded, file->path)
                ? !was_excluded
                : was_excluded && staged_covers(&selection->written, file->path))
            return true;
    }
    return false;
}

int selection_narrow(struct arena *arena, const struct selection *selection, const char *run_id,
                     struct application *application, struct error *error)
{
    const struct stage_record *record = application->record;
    const char *folder = application->run_folder;
    const bool applied =
        applied_read(arena, folder, application->workspace, &(struct staged_moves){0});
    struct strings excluded = selection->excluded;
    if (applied)
        excluded = read_excluded(arena, path_join(arena, folder, EXCLUDED_NAME));
    if (!application->reverse &&
        (check_excluded(selection, record, error) < 0 ||
         check_review(arena, selection, record, !applied, run_id, error) < 0))
        return -1;
    if (applied && selects_otherwise(selection, &excluded, record))
        return fail(error, REASON_APPLY_CONFLICT,
                    "other files of this run have landed already; first take them back with "
                    "`tallybox apply --reverse %s`",
                    run_id);
    if (!applied && write_excluded(folder, &excluded) < 0)
        return fail_system(error, "cannot write in %s", folder);
    narrow(arena, &excluded, application);
    return 0;
}
