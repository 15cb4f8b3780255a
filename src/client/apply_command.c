/* The `apply` subcommand: from its flags to a request, and from the result to a report. */
#include "base/file.h"
#include "base/path.h"
#include "base/system.h"
#include "changes/moves.h"
#include "client/apply.h"
#include "client/apply_paths.h"
#include "client/branch.h"
#include "client/receipts.h"
#include "client/show_fields.h"

#include <signal.h>

#define refuse(error, code, ...) (error_set(error, REASON_APPLY_CONFLICT, __VA_ARGS__), code)

enum {
    MERGED_NAMED_MAX = 10
};

/* --bundle names the first repository's bundle. The others are looked for beside it. */
static int find_bundle(const struct saved_run *run, const char *named, bool is_first,
                       struct git_work *work, struct error *error)
{
    const char *path = saved_run_file(run, work->saved_as);
    if (named && is_first)
        path = named;
    else if (named && access(path, F_OK) < 0)
        path = path_join(run->arena, path_parent(run->arena, named), path_name(path));
    return saved_run_find_bundle(run, path, work, error);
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

/* The run's own check, as a word for --accept. NULL if it had none. */
static const char *check_word(const struct saved_run *run)
{
    scoped(json) cJSON *kept =
        json_file_read(AT_FDCWD, path_join(run->arena, run->folder, CONTRACT_NAME));
    const cJSON *command =
        json_at(run->predicate, "/acceptance/command") ?: json_at(kept, "/accept/command");
    struct strings words = {0};
    for (const cJSON *word = cJSON_GetArrayItem(command, 0); word; word = word->next)
        list_add(run->arena, &words, cJSON_GetStringValue(word) ?: "");
    if (!words.count)
        return NULL;
    if (words.count == 3 && text_equal(words.items[0], "sh") && text_equal(words.items[1], "-c"))
        return text_shell_word(run->arena, words.items[2]);
    return text_shell_word(run->arena, text_shell_command(run->arena, &words));
}

/* A conflict with the host's edits may end a run before its check. */
static bool was_never_checked(const struct saved_run *run)
{
    return run->stage.conflicts.count && check_word(run) &&
           json_text_is(run->predicate, "reason", reason_name(REASON_APPLY_CONFLICT)) &&
           !exit_is_zero(json_at(run->predicate, "/acceptance/exit"));
}

/* Another check makes up for a failed check, and for no other failure. */
static int check_outcome(const struct saved_run *run, const struct arguments *arguments,
                         struct error *error)
{
    const bool failed_check =
        was_never_checked(run) ||
        json_text_is(run->predicate, "reason", reason_name(REASON_ACCEPTANCE_FAILED));
    const bool adds_ignored =
        arguments_get(arguments, "ignored") && !arguments_get(arguments, "commit") &&
        !arguments_get(arguments, "bundle") && !arguments_get(arguments, "workspace") &&
        applied_state(run->folder) == APPLIED_ALL;
    if (arguments_get(arguments, "force") || (saved_run_passed(run->predicate) && !failed_check) ||
        (failed_check && (arguments_get(arguments, "accept") || adds_ignored)))
        return 0;
    scoped(buffer) struct buffer ways = {0};
    if (run->staged && saved_run_is_task(run->predicate))
        buffer_printf(&ways, "to have the agent go on: tallybox task --continue --run %s; ",
                      run_id_short(run->id));
    if (run->staged && failed_check && !arguments_get(arguments, "branch"))
        buffer_printf(&ways, "to land it if a check passes now, add --accept %.300s; ",
                      check_word(run) ?: "COMMAND");
    return refuse(error, EXIT_NOT_APPLIED,
                  "the run's outcome is %s (%s); %sto apply it all the same, add --force",
                  text_of(run->predicate, "outcome"), text_of(run->predicate, "reason"),
                  buffer_text(&ways));
}

static const char *fault_of_branch(const struct saved_run *run, const struct arguments *arguments)
{
    const char *message = arguments_get(arguments, "message");
    if (!arguments_get(arguments, "branch"))
        return message ? "--message is for a commit; add --branch NAME" : NULL;
    if (message && text_is_blank(message))
        return "--message is empty; give a text, or drop it";
    for (const char *const *flag = WORDS("reverse", "commit", "bundle", "ignored", "accept"); *flag;
         flag++)
        if (arguments_get(arguments, *flag))
            return arena_printf(run->arena,
                                "--branch commits only the patch that the run checked; drop --%s",
                                *flag);
    return run->staged ? NULL : "--branch commits a staged run's patch, and this run left none";
}

/* Why these flags cannot be used, or NULL. */
static const char *fault_of_flags(const struct saved_run *run, const struct arguments *arguments,
                                  const struct apply_request *request, bool commit)
{
    if (request->reverse && (commit || !run->staged))
        return "--reverse takes back only a staged run's files; for commits, use git revert";
    if (request->reverse && (arguments_get(arguments, "write") || request->accept))
        return "--write and --accept are for what is to land; drop them, or --reverse";
    if (!request->accept && (request->launch_flags.count || arguments_get(arguments, "env")))
        return "--env, --ceiling, --external-owner and --allow-bypass are for a check; add "
               "--accept";
    if (!request->accept)
        return NULL;
    if (text_is_blank(request->accept))
        return "--accept is empty, and would always pass; give a command";
    if (!run->staged)
        return "--accept checks a staged run's patch, and this run left none";
    if (arguments_get(arguments, "ignored"))
        return "no check sees a run's ignored files; land the patch with --accept, and then those "
               "with --ignored";
    return NULL;
}

static int make_request(const struct saved_run *run, const struct arguments *arguments,
                        struct apply_request *request, struct error *error)
{
    const bool commit = arguments_get(arguments, "commit") || arguments_get(arguments, "bundle");
    const char *kind = text_of(json_get(run->predicate, "boundary"), "kind");
    request->reverse = arguments_get(arguments, "reverse");
    request->accept = arguments_get(arguments, "accept");
    request->branch = arguments_get(arguments, "branch");
    request->message = arguments_get(arguments, "message");
    request->allows_no_proof = arguments_get(arguments, "force");
    request->arguments = arguments;
    list_each (flag, &arguments->flags)
        if (text_among(flag->name, WORDS("ceiling", "external-owner", "allow-bypass")))
            list_add(run->arena, &request->launch_flags,
                     arena_printf(run->arena, "--%s%s%s", flag->name, *flag->value ? "=" : "",
                                  flag->value));
    const char *fault =
        fault_of_branch(run, arguments) ?: fault_of_flags(run, arguments, request, commit);
    if (fault)
        return refuse(error, EXIT_NOT_APPLIED, "%s", fault);
    if (!request->reverse && check_outcome(run, arguments, error))
        return EXIT_NOT_APPLIED;
    if (arguments_get(arguments, "key") && !kind_isolates(kind))
        print_message("warning: the run's boundary was %s, not managed", kind);
    if (find_workspace(run, arguments, request, error) ||
        selection_from_flags(run, arguments, request->workspace, &request->selection, error) < 0)
        return EXIT_NOT_APPLIED;
    if (commit || !run->staged)
        return find_commits(run, arguments, request, error);
    return 0;
}

static const char *plural(size_t count)
{
    return count == 1 ? "" : "s";
}

static void report_merged(const struct strings *merged)
{
    scoped(buffer) struct buffer names = {0};
    for (size_t i = 0; i < merged->count && i < MERGED_NAMED_MAX; i++)
        buffer_printf(&names, "%s%s", i ? ", " : "", merged->items[i]);
    if (merged->count > MERGED_NAMED_MAX)
        buffer_printf(&names, " and %zu more", merged->count - MERGED_NAMED_MAX);
    if (merged->count)
        print_message("merged with your edits: %s", names.data);
}

/* The run's check saw the whole patch, on the files as they were then. */
static void report_check(const struct saved_run *run, const struct apply_request *request,
                         const struct apply_result *result)
{
    const char *check = check_word(run);
    const bool is_part = result->state == APPLIED_PARTLY;
    if (result->check_id)
        print_message("the check passed; its receipt: tallybox show %s",
                      run_id_short(result->check_id));
    else if (check && !result->already && !request->reverse && (is_part || result->merged.count))
        print_message("no check has seen %s; to check it: tallybox apply %s--accept %s %s",
                      is_part ? "this part alone" : "the merged result",
                      selection_flags(run->arena, &request->selection), check,
                      run_id_short(run->id));
}

static void report(const struct saved_run *run, const struct apply_request *request,
                   const struct apply_result *result)
{
    static const char *const verbs[2][2] = {{"applied", "had already applied"},
                                            {"took back", "had already taken back"}};
    const char *id = run_id_short(run->id);
    if (run->staged && !run->stage.files.count)
        print_message("the patch is empty");
    else if (run->staged && result->files)
        print_message("%s %zu file%s in %s", verbs[request->reverse][result->already],
                      result->files, plural(result->files), request->workspace);
    report_merged(&result->merged);
    if (result->left && !request->reverse)
        print_message("left out %zu file%s; to land the rest: tallybox apply %s", result->left,
                      plural(result->left), id);
    else if (result->left && result->state != APPLIED_NONE)
        print_message(
            "left %zu file%s in place; to take back the rest: tallybox apply --reverse %s",
            result->left, plural(result->left), id);
    report_check(run, request, result);
    if (request->selection.ignored.count)
        print_message("%s %zu ignored file%s", verbs[request->reverse][false], result->ignored,
                      plural(result->ignored));
    list_each (move, &result->moves)
        if (move_sets_aside(move))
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
        print_message("to adopt the run's commits too: tallybox apply --commit %s", id);
}

static int land(const struct saved_run *run, const struct apply_request *request,
                struct error *error)
{
    struct apply_result result;
    const int code = apply_saved_run(run, request, &result, error);
    if (!code)
        report(run, request, &result);
    return code;
}

static int commit_on_branch(const struct saved_run *run, const struct apply_request *request,
                            struct error *error)
{
    struct branch_result result;
    const int code = branch_commit(run, request, &result, error);
    if (code)
        return code;
    list_each (id, &result.earlier)
        print_message("run %s had landed but was not committed, so it got a commit first",
                      run_id_short(*id));
    print_message("%s %.12s on %s", result.already ? "had already committed" : "committed",
                  result.commit, request->branch);
    if (result.caveat)
        print_message("warning: %s", result.caveat);
    return 0;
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
    (void)signal(SIGXFSZ, SIG_IGN);
    const enum wanted_run wanted = arguments_get(arguments, "reverse") ? WANT_APPLIED : WANT_WORK;
    int code = recover_here(arguments, &error);
    if (!code)
        code = saved_run_open(&run, arguments, wanted, &error);
    if (!code)
        code = make_request(&run, arguments, &request, &error);
    if (!code)
        code = request.branch ? commit_on_branch(&run, &request, &error)
                              : land(&run, &request, &error);
    if (code)
        print_message("%s", branch_in_advice(arguments->arena, error.message, request.branch));
    return code;
}

static const struct flag apply_flags[] = {
    {"only", "PATH", "take only what the patch changes there", .repeats = true},
    {"exclude", "PATH", "take the patch without what it changes there", .repeats = true},
    {"accept", "COMMAND", .help = "land it only if this passes on the result, in the sandbox"},
    {"branch", "NAME", .help = "commit it on this branch, with its proof"},
    {"message", "TEXT", .help = "that commit's message, in place of the agent's"},
    {"reverse", .help = "take the change back"},
    {"commit", .help = "also adopt the run's commits, if they hold what was checked"},
    {"write", "PATH", "also land what is held for review there", .repeats = true},
    {"ignored", "PATH", "also land what the run wrote there that git ignores", .repeats = true},
    {"force", .help = "apply a run that did not succeed"},
    KEY_FLAG,
    {"patch", "FILE", .help = "the run's patch, if it has been moved"},
    {"bundle", "FILE", .help = "the same for its bundle; implies --commit"},
    {"workspace", "DIR", .help = "where to apply it; with --key, the current folder by default"},
    {"env", "NAME[=VALUE]", "set a variable for the check, or pass on yours", .repeats = true},
    {"ceiling", "FILE", .help = "refuse or stop a check that exceeds this ceiling"},
    {"external-owner", "NAME",
     .help = "allow a check of the external kind, and name who isolates it"},
    {"allow-bypass", .help = "allow a check of the bypass kind, which confines nothing"},
    {0},
};

const struct subcommand subcommand_apply = {
    .name = "apply",
    .summary = "Verify a run's patch, and land it or a part of it",
    .usage = "[FLAGS] [RECEIPT | RUN]",
    .example = "tallybox run --stage keep -- make format && tallybox apply",
    .flags = {apply_flags},
    .common = WORDS("only", "exclude", "accept", "branch", "reverse", "commit", "write", "ignored",
                    "force", "key", "workspace"),
    .most_operands = 1,
    .operand_completes = COMPLETE_FILE,
    .recovers = true,
    .main = apply_main,
};
