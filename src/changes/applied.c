#include "changes/applied.h"

#include "base/directory.h"
#include "base/file.h"
#include "base/lists.h"
#include "base/path.h"
#include "base/system.h"
#include "base/text.h"

/* Takes the place of APPLIED_NAME while only a part of the change has landed. */
#define PARTLY_NAME "partly-applied.json"
/* Earlier releases wrote APPLIED_NAME for a part too, and listed here the paths left out. */
#define EXCLUDED_NAME "excluded"

static bool has(const char *run_folder, const char *name)
{
    scoped(arena) struct arena arena = {0};
    return access(path_join(&arena, run_folder, name), F_OK) == 0;
}

enum applied_state applied_state(const char *run_folder)
{
    if (has(run_folder, APPLIED_NAME))
        return has(run_folder, EXCLUDED_NAME) ? APPLIED_PARTLY : APPLIED_ALL;
    return has(run_folder, PARTLY_NAME) ? APPLIED_PARTLY : APPLIED_NONE;
}

static cJSON *read_json(struct arena *arena, const char *run_folder)
{
    const char *name = has(run_folder, APPLIED_NAME) ? APPLIED_NAME : PARTLY_NAME;
    return json_file_read(AT_FDCWD, path_join(arena, run_folder, name));
}

struct strings applied_paths(struct arena *arena, const char *run_folder)
{
    scoped(json) cJSON *json = read_json(arena, run_folder);
    struct staged_files files = {0};
    struct strings paths = {0};
    staged_files_from_json(arena, json_get(json, "files"), &files);
    list_each (file, &files)
        list_add(arena, &paths, file->path);
    paths_sort_unique(&paths);
    return paths;
}

/* A record that lists no files stands for those of the receipt, less any in EXCLUDED_NAME. */
static void imply_files(struct arena *arena, const char *run_folder,
                        const struct stage_record *record, struct staged_files *files,
                        struct staged_moves *left_moves)
{
    scoped(buffer) struct buffer bytes = {0};
    file_read(path_join(arena, run_folder, EXCLUDED_NAME), STAGED_BYTES_MAX, &bytes);
    const struct strings excluded = strings_split_nul(arena, bytes.data, bytes.size);
    list_each (file, &record->files)
        if (!staged_covers(&excluded, file->path))
            list_add(arena, files, *file);
    list_each (move, &record->moves)
        if (staged_covers(&excluded, move->from) ||
            (move->to && staged_covers(&excluded, move->to)))
            list_add(arena, left_moves, *move);
}

struct applied applied_read(struct arena *arena, const char *run_folder, const char *workspace,
                            const struct stage_record *record)
{
    scoped(json) cJSON *json = read_json(arena, run_folder);
    scoped(buffer) struct buffer written = {0};
    struct applied applied = {.state = applied_state(run_folder)};
    struct staged_files files = {0};
    const cJSON *listed = json_get(json, "files");
    text_append_utf8(&written, workspace);
    if (!listed)
        imply_files(arena, run_folder, record, &files, &applied.left_moves);
    if (json_text_is(json, "workspace", written.data) &&
        (!listed || staged_files_from_json(arena, listed, &files)) &&
        staged_moves_from_json(arena, json_get(json, "left_moves"), &applied.left_moves) &&
        steps_from_json(arena, json, &files, &applied.steps, &applied.move_steps))
        return applied;
    return (struct applied){APPLIED_NONE, .left_moves = record->moves};
}

static int compare_paths(const void *left, const void *right)
{
    return strcmp(((const struct step *)left)->file->path,
                  ((const struct step *)right)->file->path);
}

static int compare_sources(const void *left, const void *right)
{
    return staged_compare_sources(((const struct move_step *)left)->move,
                                  ((const struct move_step *)right)->move);
}

static int compare_targets(const void *left, const void *right)
{
    return staged_compare_targets(((const struct move_step *)left)->move,
                                  ((const struct move_step *)right)->move);
}

const struct step *applied_find(const struct applied *applied, const char *path)
{
    const struct step key = {.file = &(struct staged_file){.path = path}};
    return list_find(&applied->steps, &key, compare_paths);
}

void applied_start_steps(struct journal *journal, const struct applied *earlier)
{
    struct arena *arena = &journal->arena;
    struct move_steps made = {0};
    list_each (file, &journal->files) {
        const struct step *landed = earlier ? applied_find(earlier, file->path) : NULL;
        struct step step = {.anchor = "."};
        if (landed && !file->outside_patch)
            step = *landed;
        step.file = file;
        list_add(arena, &journal->steps, step);
    }
    if (earlier)
        list_add_all(arena, &made, &earlier->move_steps);
    list_sort(&made, compare_targets);
    list_each (move, &journal->moves) {
        const struct move_step key = {.move = &(struct staged_move){.to = move->from}};
        const struct move_step *found = list_find(&made, &key, compare_targets);
        list_add(arena, &journal->move_steps,
                 (struct move_step){.move = move, .kept = found ? found->to_anchor : "."});
    }
}

/* The first name of `path` below `anchor`: the topmost that its landing had to create. */
static const char *first_made(struct arena *arena, const char *path, const char *anchor)
{
    const size_t start = text_equal(anchor, ".") ? 0 : strlen(anchor) + 1;
    return arena_bytes(arena, path, start + strcspn(path + start, "/"));
}

static const char *above_made(struct arena *arena, const struct strings *made, const char *anchor)
{
    const char *topmost = paths_find_around(made, anchor);
    return topmost ? path_parent(arena, topmost) : anchor;
}

/*
 * A reversal removes emptied directories up to a step's anchor. Parts may be taken back in any
 * order, so a new step's anchor is lifted above the directories that earlier parts created.
 */
static void add_landed(struct arena *arena, struct applied *all, const struct journal *journal)
{
    struct strings made = {0};
    list_each (step, &all->steps)
        if (!step->file->before.mode)
            list_add(arena, &made, first_made(arena, step->file->path, step->anchor));
    list_each (step, &all->move_steps)
        list_add(arena, &made, first_made(arena, step->move->to, step->to_anchor));
    paths_sort_unique(&made);
    list_each (step, &journal->steps) {
        struct step lifted = *step;
        lifted.anchor = above_made(arena, &made, step->anchor);
        if (!step->file->outside_patch)
            list_add(arena, &all->steps, lifted);
    }
    list_each (step, &journal->move_steps) {
        struct move_step lifted = *step;
        lifted.to_anchor = above_made(arena, &made, step->to_anchor);
        list_add(arena, &all->move_steps, lifted);
    }
}

cJSON *applied_to_json(const struct journal *journal, const struct applied *rest)
{
    scoped(arena) struct arena arena = {0};
    struct applied all = {0};
    char time[TIMESTAMP_SIZE];
    if (rest && rest->state == APPLIED_NONE)
        return NULL;
    if (rest) {
        list_add_all(&arena, &all.steps, &rest->steps);
        list_add_all(&arena, &all.move_steps, &rest->move_steps);
    }
    if (journal->marking == MARK_APPLIED)
        add_landed(&arena, &all, journal);
    list_sort(&all.steps, compare_paths);
    list_sort(&all.move_steps, compare_sources);

    cJSON *json = cJSON_CreateObject();
    timestamp_format(time, clock_calendar());
    json_add_text(json, "workspace", journal->workspace);
    json_add_text(json, "applied_at", time);
    steps_to_json(json, &all.steps, &all.move_steps);
    if (!rest)
        return json;
    struct staged_files files = {0};
    list_each (step, &all.steps)
        list_add(&arena, &files, *step->file);
    json_add_flag(json, "partly", rest->state == APPLIED_PARTLY);
    json_add(json, "files", staged_files_to_json(&files));
    json_add(json, "left_moves", staged_moves_to_json(&rest->left_moves));
    return json;
}

/* APPLIED_NAME outranks PARTLY_NAME, so in this order a reader finds the old or the new record. */
int applied_publish(const char *run_folder, const cJSON *json)
{
    scoped(arena) struct arena arena = {0};
    const char *name = NULL;
    if (json) {
        name = json_get_flag(json, "partly") ? PARTLY_NAME : APPLIED_NAME;
        scoped(fd) int fd = directory_open_made(run_folder);
        if (fd < 0 || json_file_publish(fd, name, json) < 0)
            return -1;
        if (!json_get(json, "files"))
            return 0;
    }
    for (const char *const *old = WORDS(PARTLY_NAME, APPLIED_NAME, EXCLUDED_NAME); *old; old++)
        if (!text_equal(*old, name) && unlink(path_join(&arena, run_folder, *old)) < 0 &&
            errno != ENOENT)
            return -1;
    return 0;
}
