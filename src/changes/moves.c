#include "changes/moves.h"

#include "base/path.h"
#include "base/text.h"
#include "changes/files.h"
#include "git/worktree.h"

#include <search.h>

/* A path that the landing needs. It is `occupied` by a file or a move, or else only a parent. */
struct claim {
    const char *path;
    bool occupied;
};

enum course {
    COURSE_STAYS, /* in its directory, wherever that goes */
    COURSE_MOVES,
    COURSE_ASIDE,
    COURSE_ASIDE_WITH_PARENT,
    COURSE_REMOVED,
};

struct mover {
    struct arena arena;
    const struct differences *differences;
    void *claims;
    enum course *courses; /* for each difference */
};

static int compare_claims(const void *left, const void *right)
{
    return strcmp(((const struct claim *)left)->path, ((const struct claim *)right)->path);
}

static const struct claim *claim_at(const struct mover *mover, const char *path)
{
    struct claim *const *found =
        tfind(&(struct claim){.path = path}, &mover->claims, compare_claims);
    return found ? *found : NULL;
}

static void occupy(struct mover *mover, const char *path)
{
    for (bool occupied = true; !text_equal(path, "."); occupied = false) {
        const struct claim claim = {path, false};
        const struct claim *added = arena_copy(&mover->arena, claim);
        struct claim **kept = tsearch(added, &mover->claims, compare_claims);
        if (!kept)
            abort();
        (*kept)->occupied |= occupied;
        if (*kept != added)
            return;
        path = path_parent(&mover->arena, path);
    }
}

/* Skips the first `own_length` bytes of the place: the moved directory that the file goes with. */
static bool is_in_the_way(const struct mover *mover, const struct difference *difference,
                          size_t own_length)
{
    scoped(arena) struct arena arena = {0};
    char *path = arena_text(&arena, difference->place);
    if (node_is_file(difference->before) && claim_at(mover, path))
        return true;
    for (char *end = strchr(path, '\0'); end && (size_t)(end - path) > own_length;
         end = strrchr(path, '/')) {
        *end = '\0';
        const struct claim *claim = claim_at(mover, path);
        if (claim && claim->occupied)
            return true;
    }
    return false;
}

static bool is_retained(const struct difference *difference)
{
    return difference->before_fate == FATE_IGNORED || difference->before_fate == FATE_LEFT_OUT;
}

static const struct difference *top_of(const struct mover *mover,
                                       const struct difference *difference)
{
    for (;;) {
        const struct difference *parent = difference_parent(mover->differences, difference);
        if (!parent || difference->leaves_parent || !is_retained(parent))
            return difference;
        difference = parent;
    }
}

static const struct node *successor_of(const struct mover *mover,
                                       const struct difference *difference)
{
    const struct difference *there = difference_at(mover->differences, difference->place);
    return there ? there->after : NULL;
}

static enum course *course_of(const struct mover *mover, const struct difference *difference)
{
    return &mover->courses[difference - mover->differences->all.items];
}

/* Called first with `present`, so that files which the copy really has there win their places. */
static void place_movers(struct mover *mover, bool present)
{
    list_each (each, &mover->differences->by_path) {
        const struct difference *difference = *each;
        if (!is_retained(difference) || difference->place == difference->path ||
            *course_of(mover, difference) || top_of(mover, difference) != difference)
            continue;
        const struct node *successor = successor_of(mover, difference);
        if (present &&
            !(successor && stamps_same_file(&successor->stamp, &difference->before->stamp)))
            continue;
        const size_t above = present ? strlen(difference->place) - 1 : 0;
        const bool blocked = is_in_the_way(mover, difference, above);
        *course_of(mover, difference) = blocked ? COURSE_ASIDE : COURSE_MOVES;
        if (!blocked)
            occupy(mover, difference->place);
    }
}

static void place_rest(struct mover *mover, const struct difference *difference)
{
    enum course *course = course_of(mover, difference);
    const struct difference *top = top_of(mover, difference);
    const enum course parents =
        top == difference ? COURSE_STAYS : mover->courses[difference->parent];
    if (parents == COURSE_ASIDE || parents == COURSE_ASIDE_WITH_PARENT)
        *course = COURSE_ASIDE_WITH_PARENT;
    else if (is_in_the_way(mover, difference,
                           *course_of(mover, top) == COURSE_MOVES ? strlen(top->place) : 0))
        *course = COURSE_ASIDE;
}

/* A removed submodule's `.git` file must go too, or what is left would still be a repository. */
static bool is_removed_pointer(struct mover *mover, const struct difference *difference,
                               const char *workspace)
{
    struct arena *arena = &mover->arena;
    return difference->before && S_ISREG(difference->before->stamp.mode) &&
           text_equal(difference->before->name, ".git") && !difference->top_length &&
           strchr(difference->path, '/') && !successor_of(mover, difference) &&
           git_submodule_find(arena,
                              path_join(arena, workspace, path_parent(arena, difference->path)));
}

static void forget(void *claim)
{
    (void)claim;
}

static void decide(struct mover *mover, const char *workspace)
{
    const struct difference_index *all = &mover->differences->by_path;
    list_each (each, all) {
        if ((*each)->after_fate == FATE_CARRIED)
            occupy(mover, (*each)->path);
        if (is_removed_pointer(mover, *each, workspace))
            *course_of(mover, *each) = COURSE_REMOVED;
    }
    place_movers(mover, true);
    place_movers(mover, false);
    list_each (each, all)
        if (is_retained(*each) && !*course_of(mover, *each))
            place_rest(mover, *each);
    tdestroy(mover->claims, forget);
}

struct staged_moves moves_find(struct arena *arena, const struct differences *differences,
                               const char *workspace, const char *run_id)
{
    struct mover mover = {.differences = differences};
    struct staged_moves moves = {0};
    mover.courses = arena_alloc(&mover.arena, (differences->all.count + 1) * sizeof *mover.courses);
    decide(&mover, workspace);
    list_each (each, &differences->by_path) {
        const enum course course = *course_of(&mover, *each);
        if (course == COURSE_STAYS || course == COURSE_ASIDE_WITH_PARENT)
            continue;
        struct staged_move move = {arena_text(arena, (*each)->path), NULL};
        if (course == COURSE_MOVES)
            move.to = arena_text(arena, (*each)->place);
        else if (course == COURSE_ASIDE)
            move.to = arena_printf(arena, SET_ASIDE_PREFIX "%s/%s", run_id, move.from);
        list_add(arena, &moves, move);
    }
    arena_release(&mover.arena);
    return moves;
}

const char *moves_submodule_root(struct arena *arena, const struct staged_moves *moves,
                                 const char *root)
{
    const char *pointer = staged_path(arena, root, ".git");
    list_each (move, moves)
        if (text_equal(move->from, pointer))
            return move->to ? path_parent(arena, move->to) : NULL;
    return root;
}

bool move_sets_aside(const struct staged_move *move)
{
    return move->to && text_starts(move->to, SET_ASIDE_PREFIX);
}
