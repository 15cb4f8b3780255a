#include "changes/session.h"

#include "base/directory.h"
#include "base/file.h"
#include "base/message.h"
#include "base/path.h"
#include "base/system.h"
#include "base/text.h"
#include "changes/applied.h"
#include "changes/kept.h"
#include "changes/moves.h"
#include "changes/workspace.h"

#include <inttypes.h>
#include <limits.h>
#include <stdio.h>

/* In a run's directory, in place of KEPT_STAGE_NAME, for files that are not pinned. */
#define UNPINNED_NAME "follow-up"
/* In KEPT_STAGE_NAME, beside STAGED_UPPER with the changed files. */
#define HAD_IGNORED_NAME "had-ignored"
#define SINCE_NAME "since"
#define MOVES_NAME "moves.json"
#define EDITS_NAME "edits.json"
/* Version 0.1 kept a whole STAGED_COPY in place of that, and this list of how the copy began. */
#define LIST_NAME "copied"

static const char *note_name(struct arena *arena, const char *session_id)
{
    return arena_printf(arena, "staged-%.32s", digest_text(session_id).hex);
}

static bool has(const char *folder, const char *name)
{
    scoped(arena) struct arena arena = {0};
    return access(path_join(&arena, folder, name), F_OK) == 0;
}

/* The directory of the run whose id is in that file, or NULL. `sibling` is any run's directory. */
static const char *named_run(struct arena *arena, const char *sibling, const char *folder,
                             const char *name)
{
    scoped(buffer) struct buffer id = {0};
    if (file_read_regular(AT_FDCWD, path_join(arena, folder, name), NAME_MAX, &id) < 0 ||
        !id.size || strpbrk(id.data, "./"))
        return NULL;
    return path_join(arena, path_parent(arena, sibling), id.data);
}

const char *session_continued(struct arena *arena, const char *run_folder)
{
    return named_run(arena, run_folder, run_folder, CONTINUES_NAME);
}

/* Where a run's changed files are kept, or NULL. */
static const char *kept_folder(struct arena *arena, const char *run_folder)
{
    for (const char *const *name = WORDS(KEPT_STAGE_NAME, UNPINNED_NAME); *name; name++)
        if (has(run_folder, *name))
            return path_join(arena, run_folder, *name);
    return NULL;
}

/* A run that ended before it had saved anything stands for the one that it continued. */
static const char *continued_run(struct arena *arena, const struct plan *plan)
{
    const char *folder =
        path_join(arena, path_parent(arena, plan->run_folder), plan->contract->agent->continues);
    if (!kept_folder(arena, folder) && !has(folder, STAGE_PATCH_NAME))
        folder = session_continued(arena, folder) ?: folder;
    const char *id = path_name(folder);
    file_create(AT_FDCWD, path_join(arena, plan->run_folder, CONTINUES_NAME), id, strlen(id), 0600);
    return folder;
}

const char *session_find(const struct uplink *uplink, const struct plan *plan,
                         const struct stage_plan *stage)
{
    struct arena *arena = uplink->arena;
    const struct agent *agent = plan->contract->agent;
    const char *earlier = NULL;
    if (!agent)
        return NULL;
    if (agent->continues)
        earlier = continued_run(arena, plan);
    else if (stage->state && agent->resume)
        earlier = named_run(arena, plan->run_folder, stage->state, note_name(arena, agent->resume));
    if (!earlier || (!agent->continues && applied_state(earlier) == APPLIED_ALL))
        return NULL;
    if (!has(earlier, ".")) {
        uplink_notice(uplink, "the session's last run has been pruned, so it goes on from "
                              "the workspace as that is now");
        return NULL;
    }
    /* Version 0.1 moved the kept files to the run's copy, and a killed run left them there. */
    if (has(plan->staged->folder, path_name(earlier)))
        rename(plan->staged->folder, path_join(arena, earlier, KEPT_STAGE_NAME));
    const char *kept = kept_folder(arena, earlier);
    if (kept && has(kept, HAD_IGNORED_NAME) && !has(earlier, KEPT_IGNORED_NAME))
        uplink_notice(uplink,
                      "the ignored files of run %s have made way for those of newer runs, so what "
                      "it built or installed is gone",
                      run_id_short(path_name(earlier)));
    return earlier;
}

struct strings session_unlanded(struct arena *arena, const char *earlier, size_t most)
{
    struct strings ids = {0};
    for (; earlier && applied_state(earlier) != APPLIED_ALL && ids.count < most;
         earlier = session_continued(arena, earlier))
        list_add(arena, &ids, run_id_short(path_name(earlier)));
    return ids;
}

static int publish_moves(const char *folder, const struct staged_moves *moves)
{
    scoped(fd) int fd = open(folder, O_RDONLY | O_DIRECTORY | O_CLOEXEC);
    scoped(json) cJSON *json = staged_moves_to_json(moves);
    return json_file_publish(fd, MOVES_NAME, json);
}

/* Converts version 0.1's files. Deletions are noted first, so it can be cut short and repeated. */
static int migrate_whole_copy(struct arena *arena, const char *folder)
{
    const char *copy = path_join(arena, folder, STAGED_COPY);
    scoped(fd) int fd = directory_open(copy);
    scoped(message) struct message list = {.arena = arena};
    struct staged_moves deleted = {0};
    struct strings untouched = {0};
    if (fd < 0 || file_read_regular(AT_FDCWD, path_join(arena, folder, LIST_NAME), SIZE_MAX - 1,
                                    &list.bytes) < 0)
        return errno == ENOENT ? 0 : -1;
    while (list.taken < list.bytes.size && !list.failed) {
        const char *path;
        carry_text(&list, &path);
        const uint64_t inode = carry_count(&list, 0, UINT64_MAX);
        const uint64_t changed = carry_count(&list, 0, UINT64_MAX);
        struct stamp now;
        if (stamp_read(fd, path, &now) < 0)
            list_add(arena, &deleted, (struct staged_move){path, NULL});
        else if (!S_ISDIR(now.mode) && now.inode == inode && (uint64_t)now.changed == changed)
            list_add(arena, &untouched, path);
    }
    list_sort(&deleted, staged_compare_sources);
    if (access(path_join(arena, folder, MOVES_NAME), F_OK) < 0 &&
        publish_moves(folder, &deleted) < 0)
        return -1;
    list_each (path, &untouched)
        workspace_remove(fd, *path, 0);
    return rename(copy, path_join(arena, folder, STAGED_UPPER));
}

static void note_node(struct session *session, const struct node *node, size_t longest,
                      bool replayed)
{
    if (replayed && !node->count && node->parent->parent)
        list_add(&session->arena, &session->change.paths,
                 node_relative_path(&session->arena, node));
    if (node_is_file(node) && node->stamp.modified > session->newest)
        session->newest = node->stamp.modified;
    for (size_t i = 0; i < node->count && node->length < longest; i++)
        note_node(session, &node->children[i], longest, replayed);
}

static int read_trees(struct session *session, const struct stage_plan *stage, const char *kept,
                      struct error *error)
{
    struct arena *arena = &session->arena;
    const char *const folders[] = {
        [SESSION_CHANGED] = path_join(arena, kept, STAGED_UPPER),
        [SESSION_REPOSITORIES] = path_join(arena, session->earlier, KEPT_REPOSITORIES_NAME),
        [SESSION_IGNORED] = path_join(arena, session->earlier, KEPT_IGNORED_NAME),
    };
    for (enum session_tree i = 0; i < SESSION_TREES; i++) {
        if (!has(folders[i], "."))
            continue;
        if (!(session->trees[i] = tree_scan_folder(folders[i], &stage->hidden, true, error)))
            return -1;
        note_node(session, session->trees[i]->top.children, strlen(folders[i]) + STAGED_PATH_MAX,
                  session_replays(session, i));
    }
    return 0;
}

static bool read_edits(struct session *session, const char *kept)
{
    struct arena *arena = &session->arena;
    struct staged_files rewritten = {0};
    scoped(json) cJSON *json = json_file_read(AT_FDCWD, path_join(arena, kept, EDITS_NAME));
    if (!json)
        return errno == ENOENT;
    if (!staged_files_from_json(arena, json_get(json, "edited"), &session->edits) ||
        !staged_files_from_json(arena, json_get(json, "rewritten"), &rewritten) ||
        !staged_paths_from_json(arena, json_get(json, "held_back"), &session->held_back))
        return false;
    list_each (file, &rewritten)
        list_add(arena, &session->edits,
                 (struct staged_file){file->path, file->after, .after = file->after});
    staged_sort(&session->edits);
    return session->has_edits = true;
}

static int read_kept(struct session *session, const char *kept, struct error *error)
{
    struct arena *arena = &session->arena;
    scoped(buffer) struct buffer since = {0};
    if (migrate_whole_copy(arena, kept) < 0 ||
        file_read_regular(AT_FDCWD, path_join(arena, kept, SINCE_NAME), NAME_MAX, &since) < 0)
        return fail_system(error, "cannot read the session's files in %s", kept);
    session->since_us = strtoull(buffer_text(&since), NULL, 10);
    if (!read_edits(session, kept))
        return fail(error, REASON_LAUNCHER_ERROR, "%s/%s is damaged", kept, EDITS_NAME);
    if (session->all_landed)
        return 0;
    scoped(json) cJSON *moves = json_file_read(AT_FDCWD, path_join(arena, kept, MOVES_NAME));
    if ((!moves && errno != ENOENT) || !staged_moves_from_json(arena, moves, &session->moves))
        return fail(error, REASON_LAUNCHER_ERROR, "%s/%s is damaged", kept, MOVES_NAME);
    view_change_add_moves(arena, &session->change, &session->moves);
    return 0;
}

int session_open(struct session *session, const struct view *view, const char *earlier,
                 struct error *error)
{
    struct arena *arena = &session->arena;
    *session = (struct session){.earlier = earlier};
    if (!earlier)
        return 0;
    session->all_landed = applied_state(earlier) == APPLIED_ALL;
    session->landed = applied_paths(arena, earlier);
    const char *kept = kept_folder(arena, earlier);
    if (!kept && !session->all_landed &&
        (!view->plan->contract->agent->continues || has(earlier, STAGE_PATCH_NAME) ||
         has(earlier, KEPT_COPY_NAME)))
        return fail(error, REASON_PATH_MISSING,
                    "the staged files to go on from are gone from %s; land that run's patch first, "
                    "or start anew",
                    earlier);
    /* That run was not staged, or a release made it and its patch has landed. */
    if (!kept) {
        session->earlier = NULL;
        return 0;
    }
    list_each (path, &view->stage->hidden)
        if (!session->all_landed && view->plan->contract->agent->continues &&
            !staged_git_length(*path) && has(path_join(arena, kept, STAGED_UPPER), *path))
            return fail(error, REASON_BOUNDARY_DENIED,
                        "run %s has unlanded work in %s, which this run may not see; land that "
                        "first, or do not deny it",
                        run_id_short(path_name(earlier)), *path);
    if (read_kept(session, kept, error) < 0)
        return -1;
    return read_trees(session, view->stage, kept, error);
}

void session_release(struct session *session)
{
    for (size_t i = 0; i < COUNT(session->trees); i++)
        tree_release(&session->trees[i]);
    arena_release(&session->arena);
}

void session_hold_back(const struct session *session, const struct differences *differences)
{
    list_each (path, &session->held_back) {
        struct difference *difference = difference_at(differences, *path);
        if (difference && !difference->before && difference->after_fate == FATE_CARRIED)
            difference->after_fate = FATE_IGNORED;
    }
}

/* As the backup that `sed -i.bak` leaves. Only its inode tells what it is, and a replay loses that.
 */
static struct strings list_held_back(struct arena *arena, const struct session *session,
                                     const struct differences *differences)
{
    struct strings paths = {0};
    list_each (each, &differences->by_path) {
        const struct difference *difference = *each;
        if (difference->before || !node_is_file(difference->after) ||
            difference->after_fate != FATE_IGNORED)
            continue;
        const struct difference *origin =
            difference_of_file(differences, BEFORE, &difference->after->stamp);
        if ((origin && !origin->before->layered) ||
            paths_contain(&session->held_back, difference->path))
            list_add(arena, &paths, difference->path);
    }
    return paths;
}

/* A list of files cannot hold one that stays the same, so those are listed as if they were new. */
static int publish_edits(const char *folder, const struct session *session,
                         const struct session_work *work)
{
    scoped(arena) struct arena arena = {0};
    struct staged_files edited = {0};
    struct staged_files rewritten = {0};
    list_each (edit, work->edits) {
        if (!edit->has_base)
            continue;
        if (!file_version_equal(&edit->base.version, &edit->own.version))
            list_add(
                &arena, &edited,
                (struct staged_file){edit->path, edit->base.version, .after = edit->own.version});
        else if (edit->own.version.mode)
            list_add(&arena, &rewritten,
                     (struct staged_file){edit->path, .after = edit->own.version});
    }
    staged_sort(&edited);
    staged_sort(&rewritten);
    scoped(fd) int fd = open(folder, O_RDONLY | O_DIRECTORY | O_CLOEXEC);
    scoped(json) cJSON *json = cJSON_CreateObject();
    json_add(json, "edited", staged_files_to_json(&edited));
    json_add(json, "rewritten", staged_files_to_json(&rewritten));
    const struct strings held_back = list_held_back(&arena, session, work->differences);
    json_add(json, "held_back", staged_paths_to_json(&held_back));
    return json_file_publish(fd, EDITS_NAME, json);
}

int session_store(const struct session *session, const struct session_work *work, int copy_fd,
                  const char *store)
{
    scoped(arena) struct arena arena = {0};
    const struct differences *differences = work->differences;
    const char *folder = path_join(&arena, store, work->pinned ? KEPT_STAGE_NAME : UNPINNED_NAME);
    const char *since = arena_printf(&arena, "%" PRIu64 "\n", work->since_us);
    const struct staged_move *move = work->moves->items;
    struct staged_moves steps = {0};
    list_each (each, &differences->by_path) {
        const struct difference *difference = *each;
        const struct difference *parent = difference_parent(differences, difference);
        const bool moved = move && text_equal(move->from, difference->path);
        if (moved && move->to && !move_sets_aside(move))
            list_add(&arena, &steps, *move);
        else if (!difference->after && (!parent || node_is_folder(parent->after)))
            list_add(&arena, &steps, (struct staged_move){difference->path, NULL});
        if (moved)
            move++;
    }
    const char *upper = path_join(&arena, folder, STAGED_UPPER);
    const unsigned fates = 1U << FATE_NONE | 1U << FATE_CARRIED | 1U << FATE_LEFT_OUT;
    if (folder_create(folder, S_IRWXU) < 0 || publish_moves(folder, &steps) < 0 ||
        file_create(AT_FDCWD, path_join(&arena, folder, SINCE_NAME), since, strlen(since), 0600) <
            0 ||
        (work->edits && publish_edits(folder, session, work) < 0) ||
        (work->has_ignored &&
         file_create(AT_FDCWD, path_join(&arena, folder, HAD_IGNORED_NAME), "", 0, 0600) < 0))
        return -1;
    return kept_store(differences, fates, copy_fd, upper) < 0 ? -1 : 0;
}

/* Leaves the old directory at `draft`. Not every file system can exchange two names. */
static int exchange(struct arena *arena, const char *draft, const char *place)
{
    if (renameat2(AT_FDCWD, draft, AT_FDCWD, place, RENAME_EXCHANGE) == 0)
        return 0;
    if (rename(place, arena_printf(arena, "%s.old", draft)) < 0 && errno != ENOENT)
        return -1;
    return rename(draft, place);
}

int session_replace(const char *run_folder, const char *draft)
{
    scoped(arena) struct arena arena = {0};
    struct strings unused = {0};
    for (const char *const *name =
             WORDS(KEPT_STAGE_NAME, UNPINNED_NAME, KEPT_REPOSITORIES_NAME, KEPT_IGNORED_NAME);
         *name; name++) {
        const char *place = path_join(&arena, run_folder, *name);
        if (!has(draft, *name))
            list_add(&arena, &unused, place);
        else if (exchange(&arena, path_join(&arena, draft, *name), place) < 0)
            return -1;
    }
    list_each (place, &unused)
        if (rename(*place, path_join(&arena, draft, path_name(*place))) < 0 && errno != ENOENT)
            return -1;
    return tree_remove(AT_FDCWD, draft);
}

int session_note(const struct plan *plan, const struct stage_plan *stage, const char *earlier,
                 const char *session_id)
{
    scoped(arena) struct arena arena = {0};
    const char *id = plan->context.run_id;
    scoped(fd) int fd = directory_open(stage->state);
    if (fd < 0 ||
        file_publish(fd, note_name(&arena, session_id), id, strlen(id), 0600, PUBLISH_REPLACE) < 0)
        return -1;
    if (earlier && text_equal(session_id, plan->contract->agent->resume))
        rename(path_join(&arena, earlier, KEPT_STAGE_NAME),
               path_join(&arena, earlier, UNPINNED_NAME));
    return 0;
}
