#include "changes/selection.h"

#include "base/lists.h"
#include "base/path.h"
#include "base/text.h"
#include "changes/moves.h"
#include "changes/review.h"

const char *selection_word(struct arena *arena, const struct selection *selection, const char *path)
{
    scoped(buffer) struct buffer word = {0};
    const char *folder = selection->directory ?: ".";
    for (; !text_equal(folder, ".") && !path_within(path, folder);
         folder = path_parent(arena, folder))
        buffer_append_text(&word, "../");
    const char *rest = text_equal(folder, ".") ? path : path_relative(path, folder);
    buffer_printf(&word, "%s%s", !word.size && *rest == '-' ? "./" : "", rest);
    return text_shell_word(arena, word.data);
}

const char *selection_flags(struct arena *arena, const struct selection *selection)
{
    scoped(buffer) struct buffer flags = {0};
    list_each (path, &selection->only)
        buffer_printf(&flags, "--only %s ", selection_word(arena, selection, *path));
    list_each (path, &selection->excluded)
        buffer_printf(&flags, "--exclude %s ", selection_word(arena, selection, *path));
    return arena_text(arena, buffer_text(&flags));
}

/* The part's files and both ends of its moves, sorted. */
static struct strings paths_of(struct arena *arena, const struct part *part, bool with_set_aside)
{
    struct strings paths = {0};
    list_each (file, &part->files)
        list_add(arena, &paths, file->path);
    list_each (move, &part->moves) {
        if (move_sets_aside(move) && !with_set_aside)
            continue;
        list_add(arena, &paths, move->from);
        if (move->to)
            list_add(arena, &paths, move->to);
    }
    paths_sort_unique(&paths);
    return paths;
}

static int compare_to_subtree(const void *root, const void *entry)
{
    const char *path = *(const char *const *)entry;
    return path_within(path, root) ? 0 : path_compare(root, path);
}

static const char *find_within(const struct strings *sorted, const char *root)
{
    const char *const *found = list_find(sorted, root, compare_to_subtree);
    return found ? *found : NULL;
}

/* An entry that is the path, lies below it or holds it; or NULL. */
static const char *find_overlap(const struct strings *sorted, const char *path)
{
    return paths_find_around(sorted, path) ?: find_within(sorted, path);
}

/* The path as if typed at the root comes first, then a like spelling, then the same last name. */
static const char *find_nearest(struct arena *arena, const struct selection *selection,
                                const struct strings *changed, const char *path)
{
    const char *folder = selection->directory;
    if (folder && path_below(path, folder) && find_within(changed, path_relative(path, folder)))
        return path_relative(path, folder);
    struct suggestion by_path = {.word = path};
    struct suggestion by_name = {.word = path_name(path)};
    const char *namesake = NULL;
    const char *previous = "";
    list_each (each, changed) {
        for (const char *up = *each; !text_equal(up, ".") && !path_within(previous, up);
             up = path_parent(arena, up)) {
            suggestion_offer(&by_path, up);
            suggestion_offer(&by_name, path_name(up));
            if (by_name.best == path_name(up))
                namesake = up;
        }
        previous = *each;
    }
    return by_path.best ?: namesake;
}

/* A misspelt --exclude would land the very file that it was to keep out. */
int selection_check_paths(const struct selection *selection, const struct stage_record *record,
                          struct error *error)
{
    scoped(arena) struct arena arena = {0};
    struct strings named = {0};
    list_add_all(&arena, &named, &selection->only);
    list_add_all(&arena, &named, &selection->excluded);
    if (!named.count)
        return 0;
    const struct strings changed =
        paths_of(&arena, &(struct part){record->files, record->moves}, true);
    list_each (path, &named) {
        if (text_equal(*path, ".") || find_within(&changed, *path) ||
            staged_covers(&selection->ignored, *path))
            continue;
        const char *nearest = find_nearest(&arena, selection, &changed, *path);
        const char *advice = "`tallybox diff --stat` lists its files";
        if (nearest)
            advice = arena_printf(&arena, "did you mean %s?",
                                  selection_word(&arena, selection, nearest));
        return fail(error, REASON_APPLY_CONFLICT, "the patch changes nothing at %s; %s", *path,
                    advice);
    }
    return 0;
}

static bool covers_either(const struct strings *paths, const char *path, const char *other)
{
    return staged_covers(paths, path) || (other && staged_covers(paths, other));
}

/* `other` is a move's second end, or NULL. */
static bool selects(const struct selection *selection, const char *path, const char *other)
{
    return (!selection->only.count || covers_either(&selection->only, path, other)) &&
           !covers_either(&selection->excluded, path, other);
}

/* A host's file is aside for as long as any file that needs its place is in the workspace. */
static void divide_set_aside(struct arena *arena, const struct selection *selection,
                             const struct part *whole, bool reverse, struct division *division)
{
    const struct strings taken = paths_of(arena, &division->taken, false);
    const struct strings left = paths_of(arena, &division->left, false);
    list_each (move, &whole->moves) {
        if (!move_sets_aside(move))
            continue;
        const bool for_taken = find_overlap(&taken, move->from);
        const bool for_left = find_overlap(&left, move->from);
        bool takes = selects(selection, move->from, move->to);
        if (for_taken || for_left)
            takes = reverse ? !for_left : for_taken;
        if (covers_either(&selection->excluded, move->from, move->to))
            takes = false;
        struct part *part = takes ? &division->taken : &division->left;
        list_add(arena, &part->moves, *move);
    }
    list_sort(&division->taken.moves, staged_compare_sources);
    list_sort(&division->left.moves, staged_compare_sources);
}

struct division selection_divide(struct arena *arena, const struct selection *selection,
                                 const struct part *whole, bool reverse)
{
    struct division division = {0};
    list_each (file, &whole->files) {
        struct part *part = selects(selection, file->path, NULL) ? &division.taken : &division.left;
        list_add(arena, &part->files, *file);
    }
    list_each (move, &whole->moves) {
        struct part *part =
            selects(selection, move->from, move->to) ? &division.taken : &division.left;
        if (!move_sets_aside(move))
            list_add(arena, &part->moves, *move);
    }
    if (whole->moves.count)
        divide_set_aside(arena, selection, whole, reverse, &division);
    return division;
}

static int check_moves(const struct part *part, const struct part *other, struct error *error)
{
    scoped(arena) struct arena arena = {0};
    const struct strings paths = paths_of(&arena, other, false);
    list_each (move, &part->moves) {
        if (!move->to || move_sets_aside(move))
            continue;
        const char *tied = find_overlap(&paths, move->from) ?: find_overlap(&paths, move->to);
        if (tied)
            return fail(error, REASON_APPLY_CONFLICT,
                        "the run moved %s to %s, which goes together with its change at %s; take "
                        "both, or neither",
                        move->from, move->to, tied);
    }
    return 0;
}

static bool may_be_renamed(const struct part *from, const struct part *to)
{
    bool deletes = false;
    bool adds = false;
    list_each (file, &from->files)
        deletes = deletes || !file->after.mode;
    list_each (file, &to->files)
        adds = adds || !file->before.mode;
    return deletes && adds;
}

/* The sorted paths of the files that exist before the patch, or else after it. */
static struct strings paths_on_side(struct arena *arena, const struct staged_files *files,
                                    bool before)
{
    struct strings paths = {0};
    list_each (file, files)
        if (before ? file->before.mode : file->after.mode)
            list_add(arena, &paths, file->path);
    paths_sort_unique(&paths);
    return paths;
}

struct rename_judge {
    struct arena *arena;
    const struct selection *selection;
    const struct division *division;
    struct strings before;
    struct strings after;
};

/* The rename of the outermost directory that explains this file's, or else the file's own. */
static struct staged_move widen(const struct rename_judge *judge, struct staged_move rename)
{
    while (strchr(rename.from, '/') && strchr(rename.to, '/') &&
           text_equal(path_name(rename.from), path_name(rename.to))) {
        const struct staged_move above = {path_parent(judge->arena, rename.from),
                                          path_parent(judge->arena, rename.to)};
        if (find_within(&judge->after, above.from) || find_within(&judge->before, above.to))
            break;
        rename = above;
    }
    return rename;
}

static bool names_within(const struct strings *named, const char *path, const char *root)
{
    const char *nearest = paths_find_around(named, path);
    return nearest && path_within(nearest, root);
}

/* To name each half by its own path says that the cut is meant. */
static int check_half(const struct rename_judge *judge, struct staged_move rename, bool takes_old,
                      struct error *error)
{
    const struct selection *selection = judge->selection;
    struct arena *arena = judge->arena;
    const char *half = takes_old ? rename.from : rename.to;
    const char *other = takes_old ? rename.to : rename.from;
    if (!staged_find(&judge->division->taken.files, half) ||
        !staged_find(&judge->division->left.files, other))
        return 0;
    const struct staged_move wide = widen(judge, rename);
    const char *wide_half = takes_old ? wide.from : wide.to;
    const char *wide_other = takes_old ? wide.to : wide.from;
    if (names_within(&selection->only, half, wide_half) &&
        names_within(&selection->excluded, other, wide_other))
        return 0;
    const char *taken = selection_word(arena, selection, wide_half);
    const char *left = selection_word(arena, selection, wide_other);
    const char *mending = arena_printf(arena, "--only %s", left);
    if (staged_covers(&selection->excluded, other))
        mending = arena_printf(arena, "--exclude %s", taken);
    const char *all = "";
    if (!selection->only.count)
        all = arena_printf(arena, "--only %s ", selection_word(arena, selection, "."));
    return fail(error, REASON_APPLY_CONFLICT,
                "the run renamed %s to %s, and these paths take only half of that; add %s, or to "
                "take that half alone, %s--only %s --exclude %s",
                wide.from, wide.to, mending, all, taken, left);
}

int selection_check_ties(const struct selection *selection, const struct division *division,
                         const struct application *application, const char *scratch,
                         struct error *error)
{
    scoped(arena) struct arena arena = {0};
    const struct part *taken = &division->taken;
    const struct part *left = &division->left;
    struct staged_moves renames = {0};
    if (check_moves(taken, left, error) < 0 || check_moves(left, taken, error) < 0)
        return -1;
    if (!may_be_renamed(taken, left) && !may_be_renamed(left, taken))
        return 0;
    scoped(git_scratch) struct git_scratch *git =
        git_scratch_open(scratch, application->record->sha256_ids, error);
    if (!git || patch_find_renames(&arena, git, application->patch, &application->record->files,
                                   &renames, error) < 0)
        return -1;
    const struct rename_judge judge = {&arena, selection, division,
                                       paths_on_side(&arena, &application->record->files, true),
                                       paths_on_side(&arena, &application->record->files, false)};
    list_each (rename, &renames)
        if (check_half(&judge, *rename, true, error) < 0 ||
            check_half(&judge, *rename, false, error) < 0)
            return -1;
    return 0;
}

/* --ignored releases a held file only if it names that very path, and not a directory above. */
static bool lands_as_ignored(const struct selection *selection, const char *path)
{
    return staged_covers(&selection->ignored, path) && !paths_contain(&selection->ignored, path) &&
           !staged_covers(&selection->excluded, path);
}

struct held_files selection_unnamed(struct arena *arena, const struct selection *selection,
                                    const struct held_files *review, const struct part *taken)
{
    struct held_files held = {0};
    if (!review->count)
        return held;
    const struct strings paths = paths_of(arena, taken, true);
    list_each (file, review) {
        const bool lands = review_is_in_patch(file) ? paths_contain(&paths, file->path)
                                                    : lands_as_ignored(selection, file->path);
        if (lands && !staged_covers(&selection->written, file->path))
            list_add(arena, &held, *file);
    }
    return held;
}
