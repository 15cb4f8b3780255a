#include "client/apply.h"

#include "base/file.h"
#include "base/path.h"
#include "base/text.h"
#include "changes/host_edits.h"
#include "changes/kept.h"
#include "changes/moves.h"
#include "client/receipts.h"
#include "client/show_fields.h"

#include <signal.h>

#define refuse(error, code, ...) (error_set(error, REASON_APPLY_CONFLICT, __VA_ARGS__), code)

/* What else has changed since the run. File times count only in the run's own workspace. */
static const char *other_change(const struct saved_run *run, const char *workspace)
{
    const struct git_worktree now = git_worktree_read(run->arena, workspace, run->places.home);
    const char *base = json_get_text(json_get(run->predicate, "git"), "base");
    const bool is_own = text_equal(workspace, run->stage.workspace) &&
                        access(path_join(run->arena, run->folder, RECEIPT_NAME), F_OK) == 0;
    const bool knows_branch = json_get(json_get(run->predicate, "stage"), "branch");
    if (is_own && knows_branch) {
        const char *switched = host_branch_change(run->arena, run->stage.branch, now.branch);
        if (switched)
            return switched;
    }
    const char *changed = is_own ? host_edit_find(run->arena, &now, workspace, &run->stage) : NULL;
    if (changed)
        return arena_printf(run->arena, "%s has changed since the run saw it", changed);
    if (base && now.head && !text_equal(base, now.head))
        return arena_printf(run->arena, "HEAD is not %.12s, where the run began", base);
    return NULL;
}

static int check_commits(const struct saved_run *run, const struct apply_request *request,
                         const struct staged_files *files, const struct locked_workspace *workspace,
                         const struct git_scratch *unpacked, struct error *error)
{
    const cJSON *acceptance = json_get(run->predicate, "acceptance");
    const bool tree_was_judged =
        run->staged || (cJSON_IsObject(acceptance) && !json_text_is(acceptance, "on", "commit"));
    /* Only the run's own look at its tree saw the files that it never added to git. */
    if (tree_was_judged && !run->staged && json_get_flag(json_get(run->predicate, "git"), "dirty"))
        return refuse(error, -1, "cannot adopt the commits: they are not all that was checked");
    if (commits_check(request->commits, workspace, tree_was_judged ? files : NULL,
                      unpacked ? path_join(run->arena, unpacked->folder, "tree") : NULL, error) < 0)
        return fail_wrap(error, error->reason, "cannot adopt the commits");
    return 0;
}

/* The workspace is locked, so anything in its scratch directory was left by a killed process. */
static const char *make_scratch(const struct saved_run *run,
                                const struct locked_workspace *workspace, struct error *error)
{
    const char *scratch = path_join(run->arena, workspace->folder, "scratch");
    if (tree_remove(AT_FDCWD, scratch) == 0 && mkdir(scratch, S_IRWXU) == 0)
        return scratch;
    error_set_errno(error, REASON_LAUNCHER_ERROR, "cannot create %s", scratch);
    return NULL;
}

/* `has_files` says that the patch's files have landed already, so that only its moves remain. */
static int unpack(const struct saved_run *run, const struct apply_request *request,
                  const struct application *application, const struct locked_workspace *workspace,
                  bool has_files, struct git_scratch **unpacked, struct error *error)
{
    const char *scratch = make_scratch(run, workspace, error);
    if (!scratch)
        return -1;
    if (has_files) {
        if (application_check_paths(application, &(struct staged_files){0}, error) < 0)
            return PATCH_DAMAGED;
        *unpacked = git_scratch_open(scratch, false, error);
        return *unpacked ? 0 : -1;
    }
    const int result = application_unpack(application, workspace->fd, scratch, unpacked, error);
    if (result < 0 || request->reverse)
        return result;
    const char *other = other_change(run, workspace->path);
    if (other && request->strict)
        return refuse(error, -1, "%s; to land it all the same: tallybox apply %s", other, run->id);
    if (other)
        print_message("warning: %s, so check the result again", other);
    return result;
}

static int land_patch(const struct saved_run *run, const struct apply_request *request,
                      const struct application *application, struct locked_workspace *workspace,
                      bool *already, struct error *error)
{
    scoped(git_scratch) struct git_scratch *unpacked = NULL;
    struct landing_spec spec = {0};
    /* A later `apply --ignored` leaves the patch's files alone, which the user may have edited. */
    const bool has_files =
        (request->selection.ignored.count && !request->reverse &&
         applied_read(run->arena, run->folder, workspace->path, &(struct staged_moves){0})) ||
        application_has_files(application, workspace->fd);
    if (!has_files || application->record->moves.count) {
        const int result =
            unpack(run, request, application, workspace, has_files, &unpacked, error);
        if (result < 0)
            return result;
        if (application_plan(run->arena, application, workspace->fd, unpacked, has_files, &spec,
                             error) < 0)
            return -1;
    }
    *already = !spec.files.count && !spec.moves.count;
    if (request->commits && check_commits(run, request, &application->record->files, workspace,
                                          has_files ? NULL : unpacked, error) < 0)
        return -1;
    if (!*already && (application_secure(application, workspace->fd, &spec.files, error) < 0 ||
                      landing_run(workspace, &spec, error) < 0))
        return -1;
    if (request->commits && commits_adopt(request->commits, workspace, error) < 0)
        return fail_wrap(error, error->reason, "the files are in place, but the commits are not");
    if (!request->reverse)
        return landing_mark(run->folder, workspace->path, error);
    unlink(path_join(run->arena, run->folder, APPLIED_NAME));
    return 0;
}

static int land_ignored(const struct apply_request *request, const struct application *application,
                        struct locked_workspace *workspace, struct apply_result *result,
                        struct error *error)
{
    if (!request->selection.ignored.count)
        return 0;
    const ptrdiff_t count = kept_land(application, workspace, &request->selection.ignored,
                                      &request->selection.excluded, error);
    if (count < 0)
        return fail_wrap(error, error->reason, "%s",
                         request->reverse ? "cannot take the ignored files back"
                                          : "the patch is in place, but the ignored files are not");
    result->ignored = (size_t)count;
    return 0;
}

/* Ignored files may lie in what the patch moves, so they come after it and go before it. */
int apply_saved_run(const struct saved_run *run, const struct apply_request *request,
                    struct apply_result *result, struct error *error)
{
    struct application application = {&run->stage,        &run->patch,
                                      run->folder,        &run->places,
                                      request->workspace, .reverse = request->reverse};
    scoped(locked_workspace) struct locked_workspace workspace = {0};
    if ((request->selection.ignored.count &&
         kept_check(&application, &request->selection.ignored, error) < 0) ||
        locked_workspace_open(&workspace, request->workspace, run->places.state, LOCK_EX, error) <
            0)
        return EXIT_NOT_APPLIED;
    if (workspace.recovery)
        print_message("%s an apply that was cut short", workspace.recovery);
    if (run->staged &&
        selection_narrow(run->arena, &request->selection, run->id, &application, error) < 0)
        return EXIT_NOT_APPLIED;
    result->files = application.record->files.count;
    result->excluded = application.excluded.count;
    if (request->reverse && land_ignored(request, &application, &workspace, result, error) < 0)
        return EXIT_NOT_APPLIED;
    const int landed = land_patch(run, request, &application, &workspace, &result->already, error);
    if (landed == PATCH_DAMAGED)
        return EXIT_UNTRUSTED;
    if (landed < 0 ||
        (!request->reverse && land_ignored(request, &application, &workspace, result, error) < 0))
        return EXIT_NOT_APPLIED;
    return 0;
}

/* --bundle names the first repository's bundle. The others are looked for beside it. */
static int find_bundle(const struct saved_run *run, const char *named, bool is_first,
                       struct git_work *work, struct error *error)
{
    const char *path = saved_run_file(run, work->saved_as);
    if (named && is_first)
        path = named;
    else if (named && access(path, F_OK) < 0)
        path = path_join(run->arena, path_parent(run->arena, named), path_name(path));
    scoped(memory) char *real = realpath(path, NULL);
    scoped(fd) int fd = real ? open_regular(AT_FDCWD, real) : -1;
    struct digest digest;
    if (fd < 0 || digest_fd(fd, &digest) < 0)
        return refuse(error, EXIT_UNTRUSTED, "cannot read the bundle %s: %s; name it with --bundle",
                      path, strerror(errno));
    if (!text_equal(work->bundle_sha256, digest.hex))
        return refuse(error, EXIT_UNTRUSTED,
                      "%s is not the bundle that the receipt names: it is forged or damaged", path);
    work->bundle = arena_text(run->arena, real);
    return 0;
}

static int find_commits(const struct saved_run *run, const struct arguments *arguments,
                        struct apply_request *request, struct error *error)
{
    const cJSON *git = json_get(run->predicate, "git");
    const struct commits commits = {git_works_from_json(run->arena, git), run->id, run->folder,
                                    &run->stage.moves};
    if (!json_get_text(git, "bundle"))
        return refuse(error, EXIT_NOT_APPLIED, "the run made no commit; %s",
                      run->staged ? "apply it without --commit"
                                  : "it left no patch either, so there is nothing to apply");
    if (!commits.works.count)
        return refuse(
            error, EXIT_NOT_APPLIED,
            "the run's commits are for no repository in the workspace; they are kept in %s",
            json_get_text(git, "bundle"));
    list_each (work, &commits.works) {
        if (!git_work_is_valid(work))
            return refuse(
                error, EXIT_NOT_APPLIED,
                "the receipt does not pin its bundle; use the commands that `tallybox show` "
                "prints");
        const int code = find_bundle(run, arguments_get(arguments, "bundle"),
                                     work == commits.works.items, work, error);
        if (code)
            return code;
    }
    request->commits = arena_copy(run->arena, commits);
    return 0;
}

/* A flag's paths, made relative to the workspace's root. */
static int find_paths(const struct saved_run *run, const struct arguments *arguments,
                      const char *flag, const char *workspace, struct strings *paths,
                      struct error *error)
{
    const struct strings written = arguments_get_all(arguments, flag);
    if (written.count && !run->staged)
        return refuse(error, EXIT_NOT_APPLIED, "--%s is for a staged run, and %s left no patch",
                      flag, run->id);
    list_each (each, &written) {
        const char *path = ".";
        const bool is_inner = path_within(*each, workspace);
        char *rest = arena_text(run->arena, is_inner ? path_relative(*each, workspace) : *each);
        bool is_outside = *rest == '/' || !*rest;
        for (const char *name; (name = strsep(&rest, "/"));) {
            is_outside = is_outside || text_equal(name, "..");
            if (!text_among(name, WORDS("", ".")))
                path = staged_path(run->arena, path, name);
        }
        if (is_outside)
            return refuse(error, EXIT_NOT_APPLIED,
                          "--%s takes a path in the workspace, from its root, and not \"%s\"", flag,
                          *each);
        list_add(run->arena, paths, path);
    }
    paths_sort_unique(paths);
    return 0;
}

/* Another signer's receipt does not get to say where its patch is written. */
static int find_workspace(const struct saved_run *run, const struct arguments *arguments,
                          struct apply_request *request, struct error *error)
{
    const char *recorded = run->staged ? run->stage.workspace
                                       : json_get_text(json_get(run->predicate, "launch"), "cwd");
    const char *named = arguments_get(arguments, "workspace");
    if (!named)
        named = arguments_get(arguments, "key") || !recorded ? "." : recorded;
    scoped(memory) char *real = realpath(named, NULL);
    if (!real)
        return refuse(error, EXIT_NOT_APPLIED,
                      "cannot find the workspace %s: %s; name it with --workspace", named,
                      strerror(errno));
    request->workspace = arena_text(run->arena, real);
    return 0;
}

static int make_request(const struct saved_run *run, const struct arguments *arguments,
                        struct apply_request *request, struct error *error)
{
    const bool commit = arguments_get(arguments, "commit") || arguments_get(arguments, "bundle");
    const char *kind = text_of(json_get(run->predicate, "boundary"), "kind");
    request->reverse = arguments_get(arguments, "reverse");
    if (request->reverse && (commit || !run->staged))
        return refuse(
            error, EXIT_NOT_APPLIED,
            "--reverse takes back only a staged run's files; for commits, use git revert");
    if (request->reverse &&
        (arguments_get(arguments, "write") || arguments_get(arguments, "exclude")))
        return refuse(error, EXIT_NOT_APPLIED,
                      "--reverse takes back all that has landed; drop --write and --exclude");
    if (!request->reverse && !arguments_get(arguments, "force") &&
        !saved_run_passed(run->predicate))
        return refuse(error, EXIT_NOT_APPLIED,
                      "the run's outcome is %s (%s); to apply it all the same, add --force",
                      text_of(run->predicate, "outcome"), text_of(run->predicate, "reason"));
    if (arguments_get(arguments, "key") && !kind_isolates(kind))
        print_message("warning: the run's boundary was %s, not managed", kind);
    int code = find_workspace(run, arguments, request, error);
    struct selection *selection = &request->selection;
    struct strings *const lists[] = {&selection->ignored, &selection->written,
                                     &selection->excluded};
    const char *const *flags = WORDS("ignored", "write", "exclude");
    for (size_t i = 0; i < COUNT(lists) && !code; i++)
        code = find_paths(run, arguments, flags[i], request->workspace, lists[i], error);
    if (!code && (commit || !run->staged))
        code = find_commits(run, arguments, request, error);
    return code;
}

static void report(const struct saved_run *run, const struct apply_request *request,
                   const struct apply_result *result)
{
    static const char *const verbs[2][2] = {{"applied", "had already applied"},
                                            {"took back", "had already taken back"}};
    const size_t count = result->files;
    if (run->staged && !run->stage.files.count)
        print_message("the patch is empty");
    else if (run->staged)
        print_message("%s %zu file%s in %s", verbs[request->reverse][result->already], count,
                      count == 1 ? "" : "s", request->workspace);
    if (result->excluded && !request->reverse)
        print_message("left out %zu file%s; no check has seen the rest alone", result->excluded,
                      result->excluded == 1 ? "" : "s");
    if (request->selection.ignored.count)
        print_message("%s %zu ignored file%s", verbs[request->reverse][false], result->ignored,
                      result->ignored == 1 ? "" : "s");
    list_each (move, &run->stage.moves)
        if (!request->reverse && !result->already && move_sets_aside(move) &&
            access(path_join(run->arena, request->workspace, move->to), F_OK) == 0)
            print_message("%s was in the way, and is now %s", move->from, move->to);
    for (size_t i = 0; request->commits && i < request->commits->works.count; i++) {
        const struct git_work *work = &request->commits->works.items[i];
        print_message("HEAD%s%s is now %.12s; the run's refs are under refs/tallybox/%s",
                      text_equal(work->root, ".") ? "" : " of ",
                      text_equal(work->root, ".") ? "" : work->root, work->head ?: "unborn",
                      run->id);
    }
    if (!request->commits && !request->reverse &&
        json_get_text(json_get(run->predicate, "git"), "bundle"))
        print_message("to adopt the run's commits too: tallybox apply --commit %s", run->id);
}

/* Unlike landings_recover, this waits for a landing here, and fails if it cannot be completed. */
static int recover_here(const struct arguments *arguments, struct error *error)
{
    struct arena *arena = arguments->arena;
    scoped(memory) char *real = realpath(arguments_get(arguments, "workspace") ?: ".", NULL);
    struct places places;
    if (places_find(arena, &places, error) < 0)
        return EXIT_NOT_APPLIED;
    for (const char *folder = real; folder && folder[1]; folder = path_parent(arena, folder)) {
        scoped(locked_workspace) struct locked_workspace workspace = {0};
        if (landing_is_pending(folder, places.state) &&
            locked_workspace_open(&workspace, folder, places.state, LOCK_EX, error) < 0)
            return EXIT_NOT_APPLIED;
        if (workspace.recovery)
            print_message("%s an apply that was cut short", workspace.recovery);
    }
    return 0;
}

static int apply_main(const struct arguments *arguments)
{
    scoped(saved_run) struct saved_run run = {0};
    struct apply_request request = {0};
    struct error error;
    struct apply_result result = {0};
    (void)signal(SIGXFSZ, SIG_IGN);
    const enum wanted_run wanted = arguments_get(arguments, "reverse") ? WANT_APPLIED : WANT_WORK;
    int code = recover_here(arguments, &error);
    if (!code)
        code = saved_run_open(&run, arguments, wanted, &error);
    if (!code)
        code = make_request(&run, arguments, &request, &error);
    if (!code)
        code = apply_saved_run(&run, &request, &result, &error);
    if (code)
        print_message("%s", error.message);
    else
        report(&run, &request, &result);
    return code;
}

static const struct flag apply_flags[] = {
    {"force", .help = "apply a run that did not succeed"},
    {"reverse", .help = "take the change back"},
    {"commit", .help = "also adopt the run's commits, if they hold what was checked"},
    {"write", "PATH", "also land what is held for review there", .repeats = true},
    {"exclude", "PATH", "land the patch without what it changes there", .repeats = true},
    {"ignored", "PATH", "also land what the run wrote there that git ignores", .repeats = true},
    {"key", "PUB", .help = "trust this public key in place of your own"},
    {"patch", "FILE", .help = "the run's patch, if it has been moved"},
    {"bundle", "FILE", .help = "the same for its bundle; implies --commit"},
    {"workspace", "DIR", .help = "where to apply it; with --key, the current folder by default"},
    {0},
};

const struct subcommand subcommand_apply = {
    .name = "apply",
    .summary = "Verify a run's patch, and land all of it or none",
    .usage = "[FLAGS] [RECEIPT | RUN_ID]",
    .example = "tallybox run --stage keep -- make format && tallybox apply",
    .flags = {apply_flags},
    .most_operands = 1,
    .operand_completes = COMPLETE_FILE,
    .recovers = true,
    .main = apply_main,
};
