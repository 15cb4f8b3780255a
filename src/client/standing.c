#include "client/standing.h"

#include "base/text.h"
#include "changes/session.h"

enum {
    TOO_SHALLOW = 2
};

static const char *const texts[] = {
    [STANDING_EXACT] = "it is exactly the run's change",
    [STANDING_PART] = "it has only a part of the run's patch",
    [STANDING_PLAIN_MERGE] = "it is a merge with no change of its own",
    [STANDING_EDITED_MERGE] = "it is a merge with a change of its own, which has no proof",
    [STANDING_UNPROVEN] = "it has no proof",
    [STANDING_TOO_SHALLOW] = "this clone is too shallow to tell; run git fetch --unshallow",
    [STANDING_OTHER_CHANGE] = "its proof is for another change",
};

/*
 * On the run's own base only the run's own tree will do, since the lines do not say where they
 * stand.
 */
static int compare(struct commit_reader *reader, const struct proof *proof, const char *base_tree,
                   const char *tree, enum standing *standing)
{
    struct digest lines;
    *standing = STANDING_OTHER_CHANGE;
    if (text_equal(base_tree, proof->base_tree)) {
        if (text_equal(tree, proof->tree))
            *standing = STANDING_EXACT;
        return 0;
    }
    if (commit_reader_digest(reader, base_tree, tree, &lines) < 0)
        return -1;
    if (text_equal(lines.hex, proof->lines.hex))
        *standing = STANDING_REBASED;
    return 0;
}

/* Whether the commit claims to be an earlier run's, whose work the proof's patch holds too. */
static bool is_built_on(const struct commit *commit, const struct proof *proof)
{
    scoped(buffer) struct buffer envelope = {0};
    scoped(proof) struct proof earlier = {0};
    return commit->parents.count < 2 && trailer_find(commit->message, PROOF_TRAILER, &envelope) &&
           proof_open(&envelope, NULL, &earlier, &(struct error){0}) == 0 &&
           proof_builds_on(proof, earlier.run_id);
}

static int judge(struct commit_reader *reader, const struct public_keys *keys, const char *id,
                 size_t depth, struct judged_commit *judged);

/*
 * Moves `*id` back to where that commit's change starts, and returns 1. Returns 0 unless the commit
 * is its run's whole change, since a follow-up would otherwise undo whatever else it holds.
 */
static int step_over(struct commit_reader *reader, const struct public_keys *keys, size_t depth,
                     struct arena *arena, const char **id)
{
    scoped(judged_commit) struct judged_commit earlier = {0};
    if (!text_equal(*id, reader->last_whole) && judge(reader, keys, *id, depth + 1, &earlier) < 0)
        return -1;
    if (!text_equal(*id, reader->last_whole))
        return earlier.standing == STANDING_TOO_SHALLOW ? TOO_SHALLOW : 0;
    *id = arena_text(arena, reader->last_base);
    return 1;
}

/* A follow-up's patch may start before the commits of the runs that it builds on. */
static int judge_change(struct commit_reader *reader, const struct public_keys *keys, size_t depth,
                        struct judged_commit *judged)
{
    int stepped;
    judged->base = judged->commit.parents.count ? judged->commit.parents.items[0] : NULL;
    do {
        struct commit base = {.tree = reader->empty_tree, .message = ""};
        if ((judged->base && commit_read(reader, &judged->arena, judged->base, &base) < 0) ||
            compare(reader, &judged->proof, base.tree, judged->commit.tree, &judged->standing) < 0)
            return -1;
        if (judged->standing != STANDING_OTHER_CHANGE || depth == FOLLOW_UPS_MAX ||
            !is_built_on(&base, &judged->proof))
            return 0;
    } while ((stepped = step_over(reader, keys, depth, &judged->arena, &judged->base)) == 1);
    if (stepped == TOO_SHALLOW)
        judged->standing = STANDING_TOO_SHALLOW;
    return stepped < 0 ? -1 : 0;
}

static int judge_merge(struct commit_reader *reader, struct judged_commit *judged)
{
    static const enum standing standings[] = {[REMERGE_SAME] = STANDING_PLAIN_MERGE,
                                              [REMERGE_OTHER] = STANDING_EDITED_MERGE,
                                              [REMERGE_TOO_SHALLOW] = STANDING_TOO_SHALLOW};
    const enum remerge result = commit_remerge(reader, &judged->commit);
    if (result == REMERGE_FAILED)
        return -1;
    judged->standing = standings[result];
    return 0;
}

static const char *why_inexact(const struct proof *proof)
{
    if (json_get_flag(json_get(proof->predicate, "check"), "pristine"))
        return "it has the run's lines, but the check did not see those in its pristine files";
    if (!proof->base_tree)
        return "it has the run's lines on another base, since the proof cannot name the files that "
               "were checked";
    return "it has the run's lines on another base, as after a rebase or with uncommitted files";
}

static int judge_single(struct commit_reader *reader, const struct public_keys *keys, size_t depth,
                        struct judged_commit *judged)
{
    scoped(buffer) struct buffer value = {0};
    const char *message = judged->commit.message;
    struct error error;
    judged->standing = STANDING_UNPROVEN;
    if (!trailer_find(message, PROOF_TRAILER, &value))
        return 0;
    const int opened = proof_open(&value, keys, &judged->proof, &error);
    if (opened < 0) {
        judged->standing = opened == ENVELOPE_OTHER_KEY ? STANDING_OTHER_KEY : STANDING_FORGED;
        judged->text =
            arena_printf(&judged->arena, "its proof cannot be trusted: %s", error.message);
        return 0;
    }
    if (judge_change(reader, keys, depth, judged) < 0)
        return -1;
    if (judged->standing == STANDING_OTHER_CHANGE && trailer_find(message, PART_TRAILER, &value))
        judged->standing = STANDING_PART;
    if (judged->standing == STANDING_REBASED)
        judged->text = why_inexact(&judged->proof);
    if (standing_is_whole(judged->standing)) {
        reader->last_whole = arena_text(reader->git.arena, judged->commit.id);
        reader->last_base = arena_text(reader->git.arena, judged->base);
    }
    return 0;
}

static int judge(struct commit_reader *reader, const struct public_keys *keys, const char *id,
                 size_t depth, struct judged_commit *judged)
{
    int result = 0;
    *judged = (struct judged_commit){.standing = STANDING_TOO_SHALLOW};
    if (commit_read(reader, &judged->arena, id, &judged->commit) < 0)
        return -1;
    if (!commit_is_cut_off(reader, &judged->commit))
        result = judged->commit.parents.count > 1 ? judge_merge(reader, judged)
                                                  : judge_single(reader, keys, depth, judged);
    if (!judged->text)
        judged->text = texts[judged->standing];
    return result;
}

int commit_judge(struct commit_reader *reader, const struct public_keys *keys, const char *id,
                 struct judged_commit *judged)
{
    return judge(reader, keys, id, 0, judged);
}

void judged_commit_release(struct judged_commit *judged)
{
    proof_release(&judged->proof);
    arena_release(&judged->arena);
}

bool standing_is_whole(enum standing standing)
{
    return standing == STANDING_EXACT || standing == STANDING_REBASED;
}

bool standing_fits_proof(enum standing standing)
{
    return standing_is_whole(standing) || standing == STANDING_PART;
}
