#include "git/adopt.h"

#include "base/lists.h"
#include "base/path.h"
#include "base/text.h"
#include "git/host_refs.h"

/* Refs and stashes past this get no command of their own. The first command still fetches them. */
enum {
    NAMED_MAX = 1000
};

struct adoption {
    struct arena *arena;
    const struct git_work *work;
    const struct git_refs *host;
    const char *run_id;
    struct git_steps steps;
};

static void add_step(struct adoption *adoption, const char *const *words)
{
    list_add(adoption->arena, &adoption->steps, strings_of(adoption->arena, words));
}

static const char *printable(struct arena *arena, const char *text)
{
    scoped(buffer) struct buffer safe = {0};
    text_append_printable(&safe, text);
    return arena_text(arena, buffer_text(&safe));
}

/* The part of `name` after `prefix`, or NULL unless it is safe to print and to pass to git. */
static const char *short_name(struct arena *arena, const char *name, const char *prefix)
{
    if (!name || !text_starts(name, prefix) || !text_equal(name, printable(arena, name)))
        return NULL;
    name += strlen(prefix);
    return name[0] == '-' || text_equal(name, "HEAD") ? NULL : name;
}

static const struct moved_ref *find_ref(const struct git_work *work, const char *name)
{
    list_each (ref, &work->refs)
        if (text_equal(ref->name, name))
            return ref;
    return NULL;
}

/* Of existing branches only the current one may move, since another worktree may have the rest. */
static bool takes_name(const struct adoption *adoption, const struct moved_ref *ref)
{
    const char *now = git_refs_resolve(adoption->host, ref->name);
    if (text_equal(now, ref->id))
        return true;
    return text_equal(now, ref->base) && (!git_refs_find(adoption->host, ref->name) ||
                                          text_equal(ref->name, git_branch(adoption->host)));
}

static void adopt_ref(struct adoption *adoption, const struct moved_ref *ref)
{
    struct arena *arena = adoption->arena;
    const char *branch = short_name(arena, ref->name, "refs/heads/");
    if (!branch && !short_name(arena, ref->name, "refs/tags/") &&
        !short_name(arena, ref->name, "refs/notes/"))
        return;
    const char *old = git_refs_resolve(adoption->host, ref->name);
    if (takes_name(adoption, ref)) {
        add_step(adoption, WORDS("update-ref", ref->name, ref->id, old ? old : ""));
    } else if (branch) {
        const char *beside = arena_printf(arena, "tallybox-%s/%s", adoption->run_id, branch);
        if (!git_refs_find(adoption->host, path_join(arena, "refs/heads", beside)))
            add_step(adoption, WORDS("branch", beside, ref->id));
    }
}

/* Whether, after adoption, the run's last branch will point at the run's last commit. */
static bool branch_follows(const struct adoption *adoption)
{
    const struct git_work *work = adoption->work;
    const struct moved_ref *ref = find_ref(work, work->branch);
    if (!short_name(adoption->arena, work->branch, "refs/heads/"))
        return false;
    if (ref)
        return takes_name(adoption, ref);
    return text_equal(work->branch, git_branch(adoption->host)) &&
           text_equal(work->head, git_refs_resolve(adoption->host, "HEAD"));
}

/* The working files are already the run's, so only HEAD and the index have to catch up. */
static void adopt_head(struct adoption *adoption)
{
    const struct git_work *work = adoption->work;
    const char *now = git_refs_resolve(adoption->host, "HEAD");
    const char *branch = git_branch(adoption->host);
    const struct moved_ref *current = find_ref(work, branch);
    if (!work->head || !text_equal(now, work->base) || (current && !takes_name(adoption, current)))
        return;
    const bool follows = branch_follows(adoption);
    if (follows && !text_equal(work->branch, branch))
        add_step(adoption, WORDS("symbolic-ref", "HEAD", work->branch));
    else if (!follows && !text_equal(work->head, now))
        add_step(adoption, WORDS("update-ref", "--no-deref", "HEAD", work->head));
    if (!text_equal(work->head, now))
        add_step(adoption, WORDS("reset", "--quiet"));
}

struct git_steps git_adoption_steps(struct arena *arena, const struct git_work *work,
                                    const struct git_refs *host, const char *run_id, bool bare)
{
    struct adoption adoption = {arena, work, host, run_id, .steps = {0}};
    add_step(&adoption,
             WORDS("fetch", "--quiet", "--no-tags", "--no-recurse-submodules", work->bundle,
                   arena_printf(arena, "refs/*:refs/tallybox/%s/*", run_id)));
    list_each (ref, &work->refs)
        adopt_ref(&adoption, ref);
    if (!bare)
        adopt_head(&adoption);
    list_each (stash, &work->stashes)
        add_step(&adoption,
                 WORDS("stash", "store", "--message", printable(arena, stash->message), stash->id));
    return adoption.steps;
}

/* HEAD's steps need the run's last branch and the host's current one, even past NAMED_MAX. */
static struct git_work work_of(struct git_runner *runner, const struct git_saving *saving,
                               const struct git_refs *host)
{
    struct arena *arena = runner->uplink->arena;
    const struct git_records *saved = &saving->work;
    const struct git_refs *at_launch = &saving->repository->refs;
    const struct git_refs *origin = saving->kept ? &saved->origin : at_launch;
    struct git_work work = {.bundle = saving->bundle,
                            .bundle_sha256 = arena_text(arena, saving->digest.hex),
                            .base = git_refs_resolve(at_launch, "HEAD"),
                            .base_branch = git_branch(at_launch),
                            .head = saved->head,
                            .branch = saved->branch};
    list_each (ref, &saved->refs)
        if (ref->id && (work.refs.count < NAMED_MAX || text_equal(ref->name, saved->branch) ||
                        text_equal(ref->name, git_branch(host))))
            list_add(arena, &work.refs,
                     (struct moved_ref){ref->name, ref->id, git_refs_resolve(origin, ref->name)});
    list_each (stash, &saved->stashes)
        if (work.stashes.count < NAMED_MAX)
            list_add(arena, &work.stashes, (struct saved_stash){stash->id, stash->message});

    const size_t left_out =
        saved->refs.count - work.refs.count + saved->stashes.count - work.stashes.count;
    if (left_out)
        uplink_notice(runner->uplink,
                      "the commands that adopt the run's work leave %zu of its refs and stashes "
                      "below refs/tallybox/%s/ only",
                      left_out, runner->plan->context.run_id);
    return work;
}

static const char *shell_command(struct arena *arena, const char *const *words)
{
    const struct strings list = strings_of(arena, words);
    return text_shell_command(arena, &list);
}

static const char *large_files_command(struct arena *arena, const struct git_saving *saving)
{
    const char *store = path_join(arena, saving->repository->layout.common, "lfs/objects");
    return arena_printf(
        arena, "%s && %s", shell_command(arena, WORDS("mkdir", "-p", store)),
        shell_command(arena,
                      WORDS("cp", "-Rf", path_join(arena, saving->large_files, "."), store)));
}

void git_adoption_record(struct git_runner *runner, const struct git_saving *saving,
                         struct git_record *record)
{
    struct arena *arena = runner->uplink->arena;
    const char *workspace = runner->plan->workspace;
    const struct git_layout *layout = &saving->repository->layout;
    struct git_repository now = *saving->repository;
    struct error ignored;
    if (git_host_refs_read(runner, &now, &ignored) < 0)
        now.refs = saving->repository->refs;
    struct git_work work = work_of(runner, saving, &now.refs);

    const char *root = layout->root ? layout->root : layout->folder;
    const char *git = shell_command(arena, WORDS("git", "-C", root));
    const struct git_steps steps = git_adoption_steps(
        arena, &work, &now.refs, runner->plan->context.run_id, saving->repository->settings.bare);
    if (saving->large_files)
        list_add(arena, &record->adopt, large_files_command(arena, saving));
    list_each (step, &steps)
        list_add(arena, &record->adopt,
                 arena_printf(arena, "%s %s", git, text_shell_command(arena, step)));

    if (path_within(root, workspace))
        work.root = path_relative(root, workspace);
    else if (path_below(workspace, root) && saving->is_first)
        work.root = ".";
    if (work.root)
        list_add(arena, &record->repositories, work);
}
