#include "changes/journal.h"

#include "base/file.h"
#include "base/text.h"
#include "changes/parallel.h"

#include <inttypes.h>
#include <stdio.h>

void journal_release(struct journal *journal)
{
    json_release(&journal->applied);
    journal->applied = NULL;
    arena_release(&journal->arena);
}

const char *journal_spare_path(struct journal *journal, const struct step *step, const char *suffix)
{
    return staged_path(&journal->arena, step->in_place ? "." : step->anchor,
                       arena_printf(&journal->arena, ".tallybox-%s-%td.%s", journal->token,
                                    step - journal->steps.items, suffix));
}

const char *journal_transit_path(struct journal *journal, const struct move_step *step)
{
    return staged_path(&journal->arena, step->anchor,
                       arena_printf(&journal->arena, ".tallybox-%s-%td.moved", journal->token,
                                    step - journal->move_steps.items));
}

int journal_set_phase(struct journal *journal, const char *phase)
{
    if (renameat(journal->fd, journal->phase, journal->fd, phase) < 0)
        return -1;
    journal->phase = phase;
    return fsync(journal->fd);
}

static size_t folder_length(const char *folder)
{
    return text_equal(folder, ".") ? 0 : strlen(folder);
}

static const char *prefix_of(struct arena *arena, const char *path, const cJSON *json,
                             const char *key)
{
    uint64_t length = 0;
    json_get_count(json, key, &length);
    return length && length < strlen(path) && path[length] == '/' ? arena_bytes(arena, path, length)
                                                                  : ".";
}

/* A directory is written as the length of a prefix of the path, which need not be UTF-8. */
void steps_to_json(cJSON *json, const struct steps *steps, const struct move_steps *move_steps)
{
    scoped(arena) struct arena arena = {0};
    struct staged_moves moves = {0};
    cJSON *array = json_add_array(json, "steps");
    list_each (step, steps) {
        cJSON *item = json_add_object(array, NULL);
        json_add_count(item, "anchor", folder_length(step->anchor));
        json_add_count(item, "kept", folder_length(step->kept));
        json_add_count(item, "permissions", step->permissions);
        if (step->in_place)
            json_add_flag(item, "in_place", true);
        if (step->file->outside_patch)
            json_add_flag(item, "outside_patch", true);
    }
    list_each (step, move_steps)
        list_add(&arena, &moves, *step->move);
    cJSON *item = json_add(json, "moves", staged_moves_to_json(&moves))->child;
    list_each (step, move_steps) {
        /* The inode is written as text, since a JSON number cannot hold 64 bits. */
        char inode[sizeof "ffffffffffffffff"];
        snprintf(inode, sizeof inode, "%" PRIx64, step->inode);
        json_add_text(item, "inode", inode);
        json_add_count(item, "anchor", folder_length(step->anchor));
        json_add_count(item, "kept", folder_length(step->kept));
        json_add_count(item, "to_anchor", folder_length(step->to_anchor));
        json_add_text(item, "git_folder", step->git_folder);
        item = item->next;
    }
}

int journal_write(struct journal *journal)
{
    scoped(json) cJSON *json = cJSON_CreateObject();
    json_add_text(json, "token", journal->token);
    json_add_text(json, "run_folder", journal->run_folder);
    json_add_flag(json, "by_receipt", journal->by_receipt);
    json_add_text(json, "named_receipt", journal->named_receipt);
    json_add_flag(json, "reverse", journal->marking == MARK_REVERSED);
    json_add_flag(json, "unmarked", journal->marking == MARK_NOTHING);
    json_add(json, "files", staged_files_to_json(&journal->files));
    steps_to_json(json, &journal->steps, &journal->move_steps);
    if (journal->applied)
        cJSON_AddItemReferenceToObject(json, "applied", journal->applied);
    journal->phase = PREPARING;
    return json_file_publish(journal->fd, PREPARING, json);
}

static struct step step_from_json(struct arena *arena, struct staged_file *file, const cJSON *json)
{
    uint64_t permissions = 0;
    json_get_count(json, "permissions", &permissions);
    file->outside_patch = json_get_flag(json, "outside_patch");
    return (struct step){file, prefix_of(arena, file->path, json, "anchor"),
                         prefix_of(arena, file->path, json, "kept"),
                         (mode_t)(permissions & ACCESSPERMS), json_get_flag(json, "in_place")};
}

static bool read_moves(struct arena *arena, const cJSON *json, struct move_steps *steps)
{
    struct staged_moves moves = {0};
    const cJSON *array = json_get(json, "moves");
    if (!staged_moves_from_json(arena, array, &moves))
        return false;
    const cJSON *item = array ? array->child : NULL;
    for (const struct staged_move *move = moves.items; item; move++, item = item->next) {
        if (!move->to)
            return false;
        list_add(arena, steps,
                 (struct move_step){move, strtoull(json_get_text(item, "inode") ?: "", NULL, 16),
                                    prefix_of(arena, move->from, item, "anchor"),
                                    prefix_of(arena, move->from, item, "kept"),
                                    prefix_of(arena, move->to, item, "to_anchor"),
                                    arena_text(arena, json_get_text(item, "git_folder"))});
    }
    return true;
}

bool steps_from_json(struct arena *arena, const cJSON *json, const struct staged_files *files,
                     struct steps *steps, struct move_steps *move_steps)
{
    const cJSON *item = cJSON_GetArrayItem(json_get(json, "steps"), 0);
    list_each (file, files) {
        list_add(arena, steps, step_from_json(arena, file, item));
        if (item)
            item = item->next;
    }
    return read_moves(arena, json, move_steps);
}

int journal_read(struct journal *journal, const char *phase)
{
    struct arena *arena = &journal->arena;
    scoped(json) cJSON *json = json_file_read(journal->fd, phase);
    if (!json)
        return -1;
    const cJSON *steps = json_get(json, "steps");
    journal->phase = phase;
    journal->token = arena_text(arena, json_get_text(json, "token"));
    journal->run_folder = arena_text(arena, json_get_text(json, "run_folder"));
    journal->by_receipt = json_get_flag(json, "by_receipt");
    journal->named_receipt = arena_text(arena, json_get_text(json, "named_receipt"));
    journal->marking = json_get_flag(json, "reverse") ? MARK_REVERSED : MARK_APPLIED;
    if (json_get_flag(json, "unmarked"))
        journal->marking = MARK_NOTHING;
    const bool whole =
        journal->token && journal->run_folder &&
        staged_files_from_json(arena, json_get(json, "files"), &journal->files) &&
        (size_t)cJSON_GetArraySize(steps) == journal->files.count &&
        steps_from_json(arena, json, &journal->files, &journal->steps, &journal->move_steps);
    list_each (step, &journal->move_steps)
        list_add(arena, &journal->moves, *step->move);
    journal->applied = cJSON_DetachItemFromObjectCaseSensitive(json, "applied");
    errno = EBADMSG;
    return whole ? 0 : -1;
}

struct step_work {
    const struct journal *journal;
    step_action *action;
    const void *argument;
};

static int act_on_step(void *owner, size_t index)
{
    const struct step_work *work = owner;
    struct journal own = *work->journal;
    own.arena = (struct arena){0};
    const int result = work->action(&own, &own.steps.items[index], work->argument);
    const int cause = errno;
    arena_release(&own.arena);
    errno = cause;
    return result;
}

const struct step *journal_each_step(const struct journal *journal, step_action *action,
                                     const void *argument)
{
    struct step_work work = {journal, action, argument};
    size_t failed;
    if (parallel_run(&(struct parallel_work){journal->steps.count, act_on_step, .owner = &work},
                     &failed) == 0)
        return NULL;
    return &journal->steps.items[failed];
}
