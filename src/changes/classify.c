#include "changes/classify.h"

#include "authority/names.h"
#include "base/lists.h"
#include "base/path.h"
#include "base/text.h"
#include "changes/files.h"
#include "changes/layer.h"

struct classifier {
    struct arena *arena;
    const struct ignore_spec *spec;
    const struct stage_plan *stage;
    const struct differences *differences;
    struct ignorer *ignorer;
    struct difference_index by_place; /* the host's files that no patch may hold */
    const char **forbidden;
    struct error *error;
};

int classify_direct(const struct ignore_spec *spec, struct error *error)
{
    scoped(ignorer) struct ignorer *ignorer = ignorer_new(spec);
    list_each (each, &spec->differences->by_path) {
        struct difference *difference = *each;
        const bool is_folder = node_is_folder(difference->after ?: difference->before);
        const ptrdiff_t top = ignorer_ask(ignorer, AFTER, difference->path, is_folder, error);
        if (top < 0)
            return -1;
        difference->after_fate = top ? FATE_IGNORED : FATE_CARRIED;
    }
    return 0;
}

static const char *special_kind(const struct node *node)
{
    if (node && S_ISFIFO(node->stamp.mode))
        return "fifo";
    return node && S_ISSOCK(node->stamp.mode) ? "socket" : NULL;
}

static bool is_same_file(const struct node *left, const struct node *right)
{
    return left && right && stamps_same_file(&left->stamp, &right->stamp);
}

/*
 * As ignorer_ask, but all in a set-up's layer counts as ignored, and so does what is in a `.git` if
 * the directory around that is.
 */
static ptrdiff_t ignored_top(struct classifier *classifier, enum side side, const char *path,
                             const struct node *node)
{
    scoped(arena) struct arena arena = {0};
    const size_t git_length = staged_git_length(path);
    const size_t layer_length = layer_top_length(classifier->stage->layer, path);
    if (layer_length)
        return (ptrdiff_t)layer_length;
    if (!git_length)
        return ignorer_ask(classifier->ignorer, side, path, node_is_folder(node),
                           classifier->error);
    const char *holder = path_parent(&arena, arena_bytes(&arena, path, git_length));
    if (text_equal(holder, "."))
        return 0;
    return ignorer_ask(classifier->ignorer, side, holder, true, classifier->error);
}

/* Where the host's file would be now, if it had only moved along with its parent directory. */
static const char *place_in_parent(const struct classifier *classifier,
                                   const struct difference *difference)
{
    const struct stamp *holder = difference->before->holder;
    const struct difference *taken =
        holder ? difference_of_file(classifier->differences, AFTER, holder) : NULL;
    if (taken)
        return path_join(classifier->arena, taken->path, difference->before->name);
    const struct difference *parent = difference_parent(classifier->differences, difference);
    if (!parent || parent->place == parent->path)
        return difference->path;
    return path_join(classifier->arena, parent->place, difference->before->name);
}

/*
 * Where the run renamed the host's file to, or else `expected`. An ignored file stays put if the
 * run left another file in its place, as after `sed -i.bak`, since that other file does not land.
 * The host has no layer to rename from, so what the run takes out of one counts as new.
 */
static const char *own_place(const struct classifier *classifier,
                             const struct difference *difference, const char *expected)
{
    const struct node *before = difference->before;
    if (is_same_file(before, difference->after))
        return difference->path;
    const struct difference *there = difference_at(classifier->differences, expected);
    const struct node *successor = there ? there->after : NULL;
    if (is_same_file(before, successor) || staged_name_is_git(before->name) || before->layered ||
        (difference->before_fate == FATE_IGNORED && successor &&
         node_is_folder(successor) == node_is_folder(before)))
        return expected;
    const struct difference *found =
        difference_of_file(classifier->differences, AFTER, &before->stamp);
    return found && !is_same_file(found->before, before) ? found->path : expected;
}

static bool may_move(const struct classifier *classifier, const char *from, const char *to)
{
    const struct plan *plan = classifier->spec->plan;
    const size_t git_length = staged_git_length(to);
    return strlen(to) <= STAGED_PATH_MAX &&
           (!git_length || (!to[git_length] && staged_name_is_git(path_name(from)))) &&
           stage_plan_allows_move(plan, classifier->stage, from) &&
           stage_plan_allows_move(plan, classifier->stage, to);
}

/*
 * A file inside an ignored directory moves with that directory, unless the run moves it to where
 * git sees it. Renames among ignored files are a build's own business, and do not land.
 */
static int place_inner(struct classifier *classifier, struct difference *difference)
{
    const char *path = difference->path;
    const char *expected = difference->place = place_in_parent(classifier, difference);
    const char *own = staged_git_length(path) ? path : own_place(classifier, difference, expected);
    if (own == expected || own == path || !may_move(classifier, path, own))
        return 0;
    const ptrdiff_t ignored = ignored_top(classifier, AFTER, own, difference->before);
    if (ignored == 0) {
        difference->place = own;
        difference->leaves_parent = true;
    }
    return ignored < 0 ? -1 : 0;
}

/* Renaming `.kube` must not uncover `.kube/config` for the next run. */
static bool would_show(const struct classifier *classifier, const struct difference *difference)
{
    const struct strings *names = &classifier->spec->plan->permissions.boundary.names.credentials;
    return difference->before->withheld && !names_match(names, difference->place);
}

static int judge_before(struct classifier *classifier, struct difference *difference)
{
    const struct node *before = difference->before;
    const char *path = difference->path;
    const ptrdiff_t ignored = ignored_top(classifier, BEFORE, path, before);
    if (ignored < 0)
        return -1;
    size_t top = ignored ? (size_t)ignored : staged_git_length(path);
    if (!top && (special_kind(before) || before->unreadable || before->withheld))
        top = strlen(path);
    if (top)
        difference->before_fate = FATE_IGNORED;
    else if (node_is_file(before))
        difference->before_fate = FATE_CARRIED;
    difference->top_length = (size_t)ignored;

    const bool is_inner = top && path[top];
    if (is_inner && place_inner(classifier, difference) < 0)
        return -1;
    if (!is_inner && (top || node_is_folder(before)))
        difference->place =
            own_place(classifier, difference, place_in_parent(classifier, difference));
    if (!difference->place || text_equal(difference->place, path) ||
        (top && !is_inner && !may_move(classifier, path, difference->place)) ||
        (!is_inner && would_show(classifier, difference)))
        difference->place = path;
    if (top)
        list_add(classifier->arena, &classifier->by_place, difference);
    return 0;
}

static int compare_places(const void *left, const void *right)
{
    return strcmp((*(struct difference *const *)left)->place,
                  (*(struct difference *const *)right)->place);
}

/* The host's ignored file or directory whose place is this path, or NULL. */
static const struct difference *counterpart_of(const struct classifier *classifier,
                                               const struct difference *difference)
{
    const struct difference_index *index = &classifier->by_place;
    const struct difference *key = &(struct difference){.place = difference->path};
    struct difference **at = list_find(index, &key, compare_places);
    const struct difference *found = NULL;
    while (at && at > index->items && compare_places(at - 1, &key) == 0)
        at--;
    for (; at && at < index->items + index->count && compare_places(at, &key) == 0; at++)
        if (is_same_file((*at)->before, difference->after) ||
            (!found && node_is_folder((*at)->before) == node_is_folder(difference->after)))
            found = *at;
    return found;
}

/* Without mounts, git works in the copy's own `.git`. No bundle saves that, so it is reported. */
static void judge_in_git(struct difference *difference, const struct difference *counterpart)
{
    const size_t length = staged_git_length(difference->path);
    const char *rest = difference->path + length;
    difference->after_fate = FATE_LEFT_OUT;
    if (*rest ? text_equal(rest, "/logs/HEAD") : !counterpart) {
        difference->left_out = "git_directory";
        difference->top_length = length;
    }
}

static bool showed_any(const struct node *folder)
{
    for (size_t i = 0; i < folder->count; i++)
        if (!folder->children[i].withheld)
            return true;
    return false;
}

/* Judges an empty directory. Any other is judged by its contents, in gather_ignored. */
static void judge_folder(struct difference *difference, bool ignored)
{
    const bool is_new = !node_is_folder(difference->before);
    if (difference->after->count)
        return;
    if (ignored && is_new)
        difference->after_fate = FATE_IGNORED;
    else if (!ignored && (is_new || showed_any(difference->before)))
        difference->left_out = "empty_folder";
}

/*
 * Whether a file stays out of the patch. The contents of a host's ignored file do, wherever the run
 * puts them. A file that git saw before does not, or moving it into an ignored directory would
 * delete it.
 */
static bool is_held_back(const struct classifier *classifier, const struct difference *difference,
                         bool ignored)
{
    const struct difference *origin =
        is_same_file(difference->before, difference->after)
            ? difference
            : difference_of_file(classifier->differences, BEFORE, &difference->after->stamp);
    if (origin && origin->before_fate == FATE_IGNORED && !origin->before->layered)
        return true;
    return ignored && difference->before_fate != FATE_CARRIED &&
           !(origin && !origin->before->layered && !node_is_file(origin->after));
}

static int judge_after(struct classifier *classifier, struct difference *difference)
{
    const struct node *after = difference->after;
    const struct difference *counterpart = counterpart_of(classifier, difference);
    if (counterpart && (node_is_folder(after)
                            ? is_same_file(counterpart->before, after)
                            : stamps_same_contents(&counterpart->before->stamp, &after->stamp))) {
        difference->after_fate = FATE_MOVED;
        return 0;
    }
    const ptrdiff_t ignored = ignored_top(classifier, AFTER, difference->path, after);
    if (ignored < 0)
        return -1;
    if (!ignored && staged_git_length(difference->path)) {
        judge_in_git(difference, counterpart);
        return 0;
    }
    difference->top_length = ignored ? (size_t)ignored : strlen(difference->path);
    if (node_is_folder(after)) {
        judge_folder(difference, ignored);
    } else if (counterpart || staged_git_length(difference->path) ||
               is_held_back(classifier, difference, ignored)) {
        difference->after_fate = FATE_IGNORED;
        if (!counterpart && difference->before_fate == FATE_CARRIED)
            difference->before_fate = FATE_LEFT_OUT;
    } else {
        difference->left_out = special_kind(after);
        difference->after_fate = difference->left_out ? FATE_LEFT_OUT : FATE_CARRIED;
    }
    return 0;
}

static void judge_deletion(const struct classifier *classifier, struct difference *difference)
{
    const struct node *before = difference->before;
    if (difference->before_fate == FATE_CARRIED) {
        const struct difference *found =
            difference_of_file(classifier->differences, AFTER, &before->stamp);
        if (found && found->after_fate != FATE_CARRIED)
            difference->before_fate = FATE_LEFT_OUT;
        return;
    }
    const struct difference *there = difference_at(classifier->differences, difference->place);
    if (difference->after || before->withheld || (there && there->after))
        return;
    if (difference->before_fate == FATE_NONE)
        difference->left_out = before->count ? NULL : "empty_folder";
    else if (difference->top_length)
        difference->left_out = "ignored_deletion";
    else if (node_is_folder(before) && staged_name_is_git(before->name))
        difference->left_out = "git_directory";
    else
        difference->left_out = special_kind(before);
}

/* No limit bounds the size of these files, so one is read only if its size is the host's. */
static bool is_rewritten_alike(const struct classifier *classifier,
                               const struct difference *difference)
{
    struct file_version version;
    return node_is_file(difference->before) && node_is_file(difference->after) &&
           difference->before->stamp.size == difference->after->stamp.size &&
           staged_version(classifier->spec->host_fd, difference->path, &version) == 0 &&
           staged_matches(classifier->spec->run_fd, difference->path, &version);
}

/* Reports a change that the run had no right to, even if ignored: a run can edit .gitignore. */
static void judge_rights(struct classifier *classifier, struct difference *difference)
{
    scoped(arena) struct arena arena = {0};
    const struct plan *plan = classifier->spec->plan;
    const struct node *after = difference->after;
    if ((!node_is_file(after) &&
         (!node_is_file(difference->before) || difference->before->withheld)) ||
        staged_git_length(difference->path))
        return;
    /* may_move has already checked the rights for all that a moved directory holds. */
    if (after ? difference->after_fate == FATE_MOVED && !difference->before
              : difference->before_fate == FATE_IGNORED && difference->place != difference->path)
        return;
    /* A symlink above a protected path would redirect that path to the run's own files. */
    const bool is_symlink = after && S_ISLNK(after->stamp.mode);
    const char *absolute = path_join(&arena, plan->workspace, difference->path);
    if ((is_symlink && stage_plan_allows_move(plan, classifier->stage, difference->path)) ||
        (!is_symlink && stage_plan_allows(plan, classifier->stage, absolute)))
        return;
    if (difference->before_fate == FATE_CARRIED)
        difference->before_fate = FATE_LEFT_OUT;
    difference->after_fate = FATE_LEFT_OUT;
    difference->left_out =
        plan_only_looks(plan) || is_rewritten_alike(classifier, difference) ? NULL : "protected";
    difference->top_length = 0;
    if (difference->left_out && !*classifier->forbidden)
        *classifier->forbidden = difference->path;
}

/* A new directory that holds only ignored files is reported as one entry, as by `git status`. */
static void gather_ignored(const struct differences *differences, struct difference *folder)
{
    if (folder->before || !node_is_folder(folder->after) || !folder->after->count ||
        folder->after_fate != FATE_NONE)
        return;
    struct difference *const end = difference_end(differences, folder);
    for (const struct difference *inner = folder + 1; inner < end; inner++)
        if (inner->after_fate != FATE_IGNORED)
            return;
    for (struct difference *inner = folder; inner < end; inner++) {
        inner->after_fate = FATE_IGNORED;
        inner->top_length = folder->top_length;
    }
}

int classify_staged(struct arena *arena, const struct ignore_spec *spec,
                    const struct stage_plan *stage, const char **forbidden, struct error *error)
{
    scoped(ignorer) struct ignorer *ignorer = ignorer_new(spec);
    const struct difference_index *all = &spec->differences->by_path;
    struct classifier classifier = {
        arena, spec, stage, spec->differences, ignorer, .forbidden = forbidden, .error = error};
    list_each (each, all)
        if ((*each)->before && judge_before(&classifier, *each) < 0)
            return -1;
    list_sort(&classifier.by_place, compare_places);
    list_each (each, all) {
        if ((*each)->after && judge_after(&classifier, *each) < 0)
            return -1;
        judge_rights(&classifier, *each);
    }
    list_each (each, all)
        if ((*each)->before && !node_is_file((*each)->after) && !(*each)->left_out)
            judge_deletion(&classifier, *each);
    for (size_t i = all->count; i-- > 0;)
        gather_ignored(spec->differences, all->items[i]);
    return 0;
}
