#include "client/branch.h"

#include "base/directory.h"
#include "base/file.h"
#include "base/lists.h"
#include "base/path.h"
#include "base/system.h"
#include "changes/session.h"
#include "client/branch_message.h"
#include "client/branch_ref.h"
#include "client/branch_tree.h"
#include "client/standing.h"

/* A run and its proof. The receipt's signature vouches for both. */
struct proven_run {
    struct saved_run run;
    struct buffer envelope; /* empty for a run without a proof */
    struct proof proof;
    const char *commit; /* once one has been made of its whole patch */
};

struct committer {
    struct arena *arena;
    const struct apply_request *request;
    struct branch branch;
    struct proven_run own;
    struct LIST(struct proven_run *) earlier; /* the runs that it continues, the latest first */
    const char *base;                         /* the commit that the patch starts from, or NULL */
    /* Of the new commit: `base`, or a later one whose work the patch has too. */
    const char *parent;
    /* The earlier run whose commit the branch ends with, or NULL. */
    const struct proven_run *latest;
    struct branch_result *result;
    struct error *error;
};

static void release_proof(struct proven_run *proven)
{
    buffer_release(&proven->envelope);
    proof_release(&proven->proof);
}

static void committer_release(struct committer *committer)
{
    branch_release(&committer->branch);
    release_proof(&committer->own);
    list_each (each, &committer->earlier) {
        release_proof(*each);
        saved_run_release(&(*each)->run);
    }
}

static void read_proof(struct proven_run *proven)
{
    const cJSON *envelope = json_at(proven->run.predicate, "/stage/proof");
    if (envelope)
        json_print(&proven->envelope, envelope, JSON_COMPACT);
    if (proof_open(&proven->envelope, NULL, &proven->proof, &(struct error){0}) < 0)
        buffer_release(&proven->envelope);
}

/*
 * Only this machine's own directories are read, so no signature is checked. A missing run has just
 * its id.
 */
static void load_earlier(struct committer *committer)
{
    struct arena *arena = committer->arena;
    const struct saved_run *own = &committer->own.run;
    const char *id = json_get_text(json_get(own->predicate, "agent"), "continues");
    if (!run_id_valid(id))
        return;
    for (const char *folder = path_join(arena, own->places.runs, id);
         folder && committer->earlier.count < FOLLOW_UPS_MAX;
         folder = session_continued(arena, folder)) {
        scoped(buffer) struct buffer receipt = {0};
        struct proven_run *proven = arena_new(arena, struct proven_run);
        struct error ignored;
        proven->run = (struct saved_run){arena, .places = own->places};
        if (receipt_read(path_join(arena, folder, RECEIPT_NAME), &receipt, &ignored) == 0 &&
            !saved_run_load(&proven->run, &receipt, NULL, NULL, &ignored))
            read_proof(proven);
        proven->run.id = path_name(folder);
        list_add(arena, &committer->earlier, proven);
    }
}

static const struct proven_run *find_earlier(const struct committer *committer, const char *run_id)
{
    list_each (each, &committer->earlier)
        if (text_equal((*each)->run.id, run_id))
            return *each;
    return NULL;
}

static const char *tree_of(struct committer *committer, const char *id)
{
    struct commit commit = {.tree = committer->branch.reader.empty_tree};
    if (id && commit_read(&committer->branch.reader, committer->arena, id, &commit) < 0)
        committer->branch.git.failed = true;
    return commit.tree;
}

/*
 * A new branch starts where the commit will be exact. Failing that, it takes in the user's later
 * commits.
 */
static const char *choose_start(struct committer *committer)
{
    struct branch *branch = &committer->branch;
    const char *wanted = committer->own.proof.base_tree;
    const char *began = saved_run_base(&committer->own.run);
    if (!began || !host_git_find_commit(&branch->git, began) ||
        text_equal(tree_of(committer, branch->head), wanted))
        return branch->head;
    if (!branch->head || text_equal(tree_of(committer, began), wanted) ||
        !host_git_try(&branch->git, WORDS("merge-base", "--is-ancestor", began, branch->head)))
        return began;
    return branch->head;
}

static int fail_moved(const struct committer *committer)
{
    return fail(committer->error, REASON_APPLY_CONFLICT,
                "the branch %s is not where the run began, so it stays as it is; commit on a new "
                "one: tallybox apply --branch NAME %s",
                committer->branch.name, run_id_short(committer->own.run.id));
}

/*
 * Goes back from the tip, over nothing but the untouched commits of the runs that this one
 * continues.
 */
static int find_base(struct committer *committer)
{
    struct branch *branch = &committer->branch;
    const struct proven_run *own = &committer->own;
    const char *began = saved_run_base(&own->run) ?: branch->head;
    committer->parent = committer->base = branch->tip;
    while (committer->base) {
        scoped(judged_commit) struct judged_commit judged = {0};
        if (commit_judge(&branch->reader, NULL, committer->base, &judged) < 0)
            return -1;
        const bool is_whole = standing_is_whole(judged.standing);
        const struct proven_run *earlier =
            is_whole ? find_earlier(committer, judged.proof.run_id) : NULL;
        if (committer->base == branch->tip) {
            committer->latest = earlier;
            /*
             * The branch ends with this run's own commit, or with a part that the rest can follow.
             */
            if (text_equal(judged.proof.run_id, own->run.id) &&
                standing_fits_proof(judged.standing)) {
                committer->result->already = is_whole;
                return 0;
            }
        }
        if (text_equal(committer->base, began) ||
            text_equal(judged.commit.tree, own->proof.base_tree) ||
            (earlier && judged.proof.tree && text_equal(judged.proof.tree, own->proof.base_tree)))
            return 0;
        if (!earlier || !proof_builds_on(&own->proof, earlier->run.id))
            return fail_moved(committer);
        committer->base = arena_text(committer->arena, judged.base);
    }
    return 0;
}

/* The proof joins the trailers of the user's own message. An agent's has none. */
static const char *write_commit(struct committer *committer, const char *tree,
                                const struct buffer *text, const char *proof, const char *part)
{
    scoped(buffer) struct buffer message = {0};
    const char *const *words = WORDS("interpret-trailers", "--parse", "--no-divider");
    buffer_append(&message, text->data, text->size);
    if (proof &&
        !(committer->request->message && host_git_run(&committer->branch.git, words, text).size))
        buffer_append_text(&message, "\n");
    if (proof && part)
        buffer_printf(&message, PART_TRAILER ": %s\n", part);
    if (proof)
        buffer_printf(&message, PROOF_TRAILER ": %s\n", proof);
    return branch_write_commit(&committer->branch, tree, committer->parent, &message);
}

static const char *caveat_of(const struct judged_commit *judged, const struct proven_run *proven)
{
    if (!proven->envelope.size)
        return "the commit has no proof, since its receipt has none";
    if (judged->standing == STANDING_REBASED)
        return arena_printf(proven->run.arena, "%s, so verify --commits needs --allow-rebased",
                            judged->text);
    if (judged->standing == STANDING_PART)
        return "the commit has only a part of what was checked, so verify --commits rejects it";
    if (judged->standing != STANDING_EXACT)
        return "the commit has no proof, since it has other lines than were checked";
    if (!json_text_is(proven->run.predicate, "outcome", outcome_name(OUTCOME_SUCCEEDED)))
        return "the run did not succeed by itself, so verify --commits rejects the commit";
    return NULL;
}

static int fail_amiss(const struct committer *committer, const struct judged_commit *judged)
{
    if (judged->standing == STANDING_TOO_SHALLOW)
        return fail(committer->error, REASON_APPLY_CONFLICT, "%s", judged->text);
    return fail(
        committer->error, REASON_APPLY_CONFLICT,
        "git would commit other lines than were checked, as through a filter, a merge or another "
        "directory than the run's; to commit them without a proof: tallybox apply --force %s%s",
        selection_flags(committer->arena, &committer->request->selection),
        run_id_short(committer->own.run.id));
}

/*
 * Returns 1 if the branch has the change already. A gate would take a proof that is amiss for
 * forged.
 */
static int add_commit(struct committer *committer, struct proven_run *proven,
                      const struct selection *selection, const char *message)
{
    struct branch *branch = &committer->branch;
    const struct saved_run *run = &proven->run;
    const struct tree_request request = {run, selection, committer->request->workspace,
                                         branch->prefix, committer->base};
    scoped(judged_commit) struct judged_commit judged = {0};
    scoped(buffer) struct buffer text = {0};
    struct patched_tree tree;
    const int result = patched_tree_write(&branch->git, &request, &tree);
    if (result < 0)
        return result;
    if (text_equal(tree.id, tree_of(committer, committer->parent)))
        return 1;
    if (message)
        buffer_printf(&text, "%s\n", text_trimmed(committer->arena, message));
    else
        branch_message_write(&branch->git, run, committer->latest ? &committer->latest->run : NULL,
                             &text);
    const char *part = NULL;
    if (tree.files < run->stage.files.count)
        part =
            arena_printf(committer->arena, "%zu of %zu files", tree.files, run->stage.files.count);
    const char *commit = write_commit(committer, tree.id, &text, proven->envelope.data, part);
    if (!commit || commit_judge(&branch->reader, NULL, commit, &judged) < 0)
        return -1;
    const bool is_amiss = proven->envelope.size && !standing_fits_proof(judged.standing);
    if (is_amiss && !committer->request->allows_no_proof)
        return fail_amiss(committer, &judged);
    if (is_amiss && !(commit = write_commit(committer, tree.id, &text, NULL, NULL)))
        return -1;
    committer->result->caveat = caveat_of(&judged, proven) ?: committer->result->caveat;
    committer->parent = committer->base = commit;
    committer->latest = proven;
    proven->commit = part ? NULL : commit;
    return 0;
}

/*
 * A follow-up's patch lacks the work that has landed. Unless the user has committed that, it comes
 * first.
 */
static int add_landed(struct committer *committer)
{
    const struct proven_run *own = &committer->own;
    const char *present = tree_of(committer, committer->base);
    const char *wanted = own->proof.base_tree;
    struct LIST(struct proven_run *) missing = {0};
    list_each (each, &committer->earlier) {
        struct proven_run *earlier = *each;
        if (!wanted || text_equal(wanted, present) || earlier == committer->latest ||
            committer->base != committer->parent)
            break;
        if (text_equal(earlier->proof.tree, wanted) &&
            text_equal(saved_run_base(&earlier->run), saved_run_base(&own->run))) {
            list_add(committer->arena, &missing, earlier);
            wanted = earlier->proof.base_tree;
        }
    }
    const struct selection all = {.written = strings_of(committer->arena, WORDS("."))};
    for (size_t i = missing.count; i-- > 0;) {
        const int result = add_commit(committer, missing.items[i], &all, NULL);
        if (result < 0)
            return result;
        if (result == 0)
            list_add(committer->arena, &committer->result->earlier, missing.items[i]->run.id);
    }
    return 0;
}

static int make_commits(struct committer *committer)
{
    const struct apply_request *request = committer->request;
    struct branch *branch = &committer->branch;
    if (!committer->own.run.stage.files.count)
        return fail(committer->error, REASON_NO_CHANGES,
                    "the patch is empty, so there is nothing to commit");
    if (branch_open(branch, committer->arena, request->workspace, request->branch,
                    committer->error) < 0)
        return -1;
    read_proof(&committer->own);
    load_earlier(committer);
    if (!branch->tip && !branch->is_checked_out)
        committer->parent = committer->base = choose_start(committer);
    else if (find_base(committer) < 0)
        return -1;
    if (committer->result->already)
        return 0;
    /* Built on the earlier base, a part would undo the earlier commits' other files. */
    if (request->selection.only.count || request->selection.excluded.count)
        committer->base = committer->parent;
    int result = add_landed(committer);
    if (result == 0)
        result = add_commit(committer, &committer->own, &request->selection, request->message);
    if (result > 0)
        return fail(committer->error, REASON_NO_CHANGES,
                    "%.12s has this change already, so there is nothing to commit",
                    committer->parent);
    return result == 0 && branch->git.failed ? -1 : result;
}

/* A note that cannot be written only makes `prune` keep the run for longer. */
static void note_commit(const struct proven_run *proven)
{
    scoped(fd) int fd = proven->commit ? directory_open(proven->run.folder) : -1;
    if (fd >= 0)
        file_publish(fd, COMMITTED_NAME, proven->commit, strlen(proven->commit), 0600,
                     PUBLISH_REPLACE);
}

int branch_commit(const struct saved_run *run, const struct apply_request *request,
                  struct branch_result *result, struct error *error)
{
    scoped(committer) struct committer committer = {run->arena, request, .own.run = *run,
                                                    .result = result, .error = error};
    struct branch *branch = &committer.branch;
    *result = (struct branch_result){0};
    const int made = make_commits(&committer);
    if (made < 0)
        return made == PATCH_DAMAGED ? EXIT_UNTRUSTED : EXIT_NOT_APPLIED;
    result->commit = committer.parent;
    result->is_checked_out = branch->is_checked_out;
    if (result->already)
        return 0;
    if (branch->is_checked_out && branch_check_index(branch, result->commit) < 0)
        return EXIT_NOT_APPLIED;
    const int code = branch->is_checked_out
                         ? apply_saved_run(run, request, &(struct apply_result){0}, error)
                         : 0;
    if (code)
        return code;
    if (branch_move(branch, result->commit, run->id) < 0)
        return EXIT_NOT_APPLIED;
    note_commit(&committer.own);
    list_each (each, &committer.earlier)
        note_commit(*each);
    return 0;
}

static bool has_files_of_head(struct branch *branch)
{
    return branch->head && host_git_try(&branch->git, WORDS("diff-tree", "--quiet", branch->head,
                                                            branch->tip, "--"));
}

int branch_check_ahead(struct arena *arena, const char *workspace, const char *name, bool continues,
                       const char **uncommitted, struct error *error)
{
    scoped(branch) struct branch branch = {0};
    *uncommitted = NULL;
    if (branch_open(&branch, arena, workspace, name, error) < 0)
        return -1;
    const char *start = branch.tip;
    /*
     * A follow-up brings the work of its earlier runs along, so their commits may lie in between.
     */
    while (continues && start && !text_equal(start, branch.head)) {
        scoped(judged_commit) struct judged_commit judged = {0};
        if (commit_judge(&branch.reader, NULL, start, &judged) < 0)
            return -1;
        if (!standing_is_whole(judged.standing))
            break;
        start = arena_text(arena, judged.base);
    }
    if (branch.tip && !text_equal(start, branch.head) && !has_files_of_head(&branch))
        return fail(error, REASON_INVALID_CONTRACT,
                    "the branch %s has other files than HEAD, which the task would start from; "
                    "switch to it, or give --branch a new name",
                    branch.name);
    if (continues)
        return 0;
    /* Each entry is two letters, a space and the path. */
    const struct strings entries =
        host_git_list(&branch.git, WORDS("--no-optional-locks", "status", "--porcelain", "-z",
                                         "--untracked-files=normal"));
    if (entries.count)
        *uncommitted = entries.items[0] + strlen("?? ");
    return 0;
}

const char *branch_in_advice(struct arena *arena, const char *text, const char *name)
{
    static const char command[] = "tallybox apply ";
    if (!name || !text || strstr(text, "--branch") || strstr(text, "--reverse"))
        return text;
    return text_replace(
        arena, text, command,
        arena_printf(arena, "%s--branch %s ", command, text_shell_word(arena, name)));
}
