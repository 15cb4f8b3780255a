#include "changes/review.h"

#include "authority/names.h"
#include "base/path.h"
#include "base/system.h"
#include "base/text.h"
#include "changes/moves.h"

enum {
    NAMED_MAX = 5,
    NAMED_BYTES_MAX = 500,
};

struct reviewer {
    struct arena *arena;
    const struct plan *plan;
    const struct stage_plan *stage;
    struct stage_record *record;
};

/* A symlink or a moved directory called `.github` decides what `.github/workflows` holds. */
static struct name_match find_on_the_way(const struct reviewer *reviewer, const char *path)
{
    const char *name = path_name(path);
    list_each (protected, &reviewer->plan->permissions.boundary.names.protect)
        if (path_below(*protected, name))
            return (struct name_match){(size_t)(name - path), strlen(path)};
    list_each (guarded, &reviewer->stage->guarded)
        if (path_below(*guarded, path))
            return (struct name_match){(size_t)(name - path), strlen(path)};
    return (struct name_match){0};
}

/* The protected part of a path, unless a write grant names it. */
static struct name_match find_protected(const struct reviewer *reviewer, const char *path,
                                        bool leads_on)
{
    scoped(arena) struct arena arena = {0};
    const struct plan *plan = reviewer->plan;
    struct name_match match = names_find(&plan->permissions.boundary.names.protect, path);
    const char *guarded = match.end ? NULL : paths_find_around(&reviewer->stage->guarded, path);
    if (guarded)
        match = (struct name_match){(size_t)(path_name(guarded) - guarded), strlen(guarded)};
    if (!match.end)
        return leads_on ? find_on_the_way(reviewer, path) : match;
    /* As for a ceiling, a grant of `.github` leaves `.github/workflows` protected. */
    const enum access granted =
        names_granted(&plan->authority.grants, path_join(&arena, plan->workspace, path),
                      strlen(plan->workspace) + match.end);
    return granted & MAY_WRITE ? (struct name_match){0} : match;
}

static void hold(const struct reviewer *reviewer, const char *path, bool leads_on)
{
    if (path && find_protected(reviewer, path, leads_on).end)
        list_add(reviewer->arena, &reviewer->record->review,
                 (struct held_file){path, HELD_PROTECTED});
}

/* Packages are full of protected names, and no tool looks for those in an ignored directory. */
static void hold_ignored(const struct reviewer *reviewer, const struct difference *difference)
{
    struct held_files *review = &reviewer->record->review;
    const struct name_match match =
        find_protected(reviewer, difference->path, S_ISLNK(difference->after->stamp.mode));
    if (!match.end || match.start > difference->top_length)
        return;
    const char *path = arena_bytes(reviewer->arena, difference->path, match.end);
    if (!review->count || !text_equal(review->items[review->count - 1].path, path))
        list_add(reviewer->arena, review, (struct held_file){path, HELD_IGNORED});
}

/* After `cp .env.example .env`, landing all ignored files would overwrite the real one. */
static void hold_stand_in(const struct reviewer *reviewer, const struct differences *differences,
                          const char *place)
{
    const struct difference *there = difference_at(differences, place);
    if (there && there->after_fate == FATE_IGNORED)
        list_add(reviewer->arena, &reviewer->record->review,
                 (struct held_file){arena_text(reviewer->arena, place), HELD_CREDENTIAL});
}

void review_add_protected(struct arena *arena, const struct plan *plan,
                          const struct stage_plan *stage, const struct differences *differences,
                          struct stage_record *record)
{
    const struct reviewer reviewer = {arena, plan, stage, record};
    if (!plan->kind->confines)
        return;
    list_each (file, &record->files)
        hold(&reviewer, file->path,
             file->after.mode == FILE_LINK || file->before.mode == FILE_LINK);
    list_each (move, &record->moves) {
        hold(&reviewer, move->from, true);
        if (!move_sets_aside(move))
            hold(&reviewer, move->to, true);
    }
    list_each (each, &differences->by_path) {
        if ((*each)->after_fate == FATE_IGNORED && node_is_file((*each)->after))
            hold_ignored(&reviewer, *each);
        if ((*each)->before && (*each)->before->withheld)
            hold_stand_in(&reviewer, differences, (*each)->place);
    }
}

bool review_is_in_patch(const struct held_file *file)
{
    return file->cause == HELD_PROTECTED || file->cause == HELD_CHECK;
}

struct held_files review_of_patch(struct arena *arena, const struct held_files *review)
{
    struct held_files held = {0};
    list_each (file, review)
        if (review_is_in_patch(file))
            list_add(arena, &held, *file);
    return held;
}

/* How many of the held files a message has room to name. */
static size_t count_named(const struct held_files *held)
{
    size_t count = 0;
    for (size_t bytes = 0; count < held->count && count < NAMED_MAX; count++)
        if ((bytes += strlen(held->items[count].path)) > NAMED_BYTES_MAX / 2)
            break;
    return count;
}

const char *review_flags(struct arena *arena, const struct held_files *held)
{
    scoped(buffer) struct buffer flags = {0};
    if (count_named(held) < held->count)
        return "--write . ";
    list_each (file, held)
        buffer_printf(&flags, "--write %s ", text_shell_word(arena, file->path));
    return arena_text(arena, buffer_text(&flags));
}

const char *review_message(struct arena *arena, const struct held_files *held, const char *run_id)
{
    static const char *const reasons[] = {
        [HELD_PROTECTED] = "other tools run such files without asking",
        [HELD_CHECK] = "the check fails with its own files as they were",
        [HELD_IGNORED] = "other tools run such files without asking",
        [HELD_CREDENTIAL] = "that would replace your own, which it could not see",
    };
    scoped(buffer) struct buffer names = {0};
    scoped(buffer) struct buffer why = {0};
    const size_t count = count_named(held) ?: 1;
    list_each (file, held) {
        if (!strstr(buffer_text(&why), reasons[file->cause]))
            buffer_printf(&why, "%s%s", why.size ? ", and " : "", reasons[file->cause]);
        if (file < held->items + count)
            buffer_printf(&names, "%s%.*s", names.size ? ", " : "", NAMED_BYTES_MAX, file->path);
    }
    if (count < held->count)
        buffer_printf(&names, " and %zu more", held->count - count);
    if (!review_of_patch(arena, held).count)
        return arena_printf(arena,
                            "the run wrote %s: %s; to land that too, add %sor to leave it "
                            "out, put --exclude for --write",
                            names.data, why.data, review_flags(arena, held));
    return arena_printf(
        arena,
        "the run changed %s: %s; read it with `tallybox diff %s`, then land it with "
        "`tallybox apply %s%s`, or put --exclude for --write to leave a file out",
        names.data, why.data, run_id_short(run_id), review_flags(arena, held),
        run_id_short(run_id));
}
