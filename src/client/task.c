/* `task` is only a caller: it starts `tallybox run` on a plain contract, and reads the receipts. */
#include "client/task.h"

#include "base/text.h"
#include "cli/request.h"
#include "client/apply.h"
#include "client/launcher.h"
#include "client/show_fields.h"

#include <signal.h>
#include <sys/wait.h>

enum {
    TRIES_MAX = 64,
    FILES_LISTED_MAX = 10,
};

struct attempt {
    struct launcher launcher; /* its pid is 0 once it has ended */
    int code;
    struct buffer receipt;
    struct saved_run run;
};

struct task {
    const struct arguments *arguments;
    struct places places;
    struct buffer contract;
    size_t count;
    bool lands_one; /* there are several tries, and the first that passes is applied */
    struct attempt attempts[TRIES_MAX];
    struct attempt *chosen;
    int signal; /* that cancelled it, or 0 */
};

static void task_release(struct task *task)
{
    buffer_release(&task->contract);
    for (size_t i = 0; i < task->count; i++) {
        buffer_release(&task->attempts[i].receipt);
        saved_run_release(&task->attempts[i].run);
    }
}

static int read_tries(struct task *task, struct error *error)
{
    const struct arguments *arguments = task->arguments;
    const char *text = arguments_get(arguments, "tries") ?: "1";
    double number;
    if (!number_parse(text, &number) || number < 1 || number > TRIES_MAX || number != (int)number)
        return fail(error, REASON_INVALID_CONTRACT, "--tries takes a whole number from 1 to %d",
                    TRIES_MAX);
    task->count = (size_t)number;
    task->lands_one = task->count > 1 && arguments_get(arguments, "accept") &&
                      !text_equal(arguments_get(arguments, "stage"), "keep");
    for (const char *const *flag = WORDS("receipt", "events", "events-fd", "approval", "stream",
                                         "interactive", "publish");
         task->count > 1 && *flag; flag++)
        if (arguments_get(arguments, *flag))
            return fail(error, REASON_INVALID_CONTRACT, "--%s is for one run; drop it, or --tries",
                        *flag);
    if (task->count > 1 && (text_equal(arguments_get(arguments, "prompt-file"), "-") ||
                            (!arguments_get(arguments, "accept") &&
                             text_equal(arguments_get(arguments, "stage"), "apply"))))
        return fail(error, REASON_INVALID_CONTRACT,
                    "--tries needs --accept to choose what lands, and reads piped input by itself");
    if (task->count > 1 && text_equal(arguments_get(arguments, "stage"), "off"))
        return fail(error, REASON_INVALID_CONTRACT,
                    "each of several tries needs a copy of its own; drop --stage off, or --tries");
    if (arguments_get(arguments, "receipt-fd"))
        return fail(error, REASON_INVALID_CONTRACT,
                    "task reads the receipt itself; use --receipt, or run what --print prints");
    return 0;
}

/* With several tries, only the chosen one's answer reaches stdout. */
static int start(const struct task *task, struct attempt *attempt, const sigset_t *mask)
{
    struct arena *arena = task->arguments->arena;
    struct strings words = {0};
    list_add(arena, &words, "run");
    for (const struct flag *flag = launch_flags; flag->name; flag++) {
        const char *value = arguments_get(task->arguments, flag->name);
        if (value && flag->value)
            list_add(arena, &words, arena_printf(arena, "--%s=%s", flag->name, value));
        else if (value || (task->count > 1 && text_equal(flag->name, "quiet")))
            list_add(arena, &words, arena_printf(arena, "--%s", flag->name));
    }
    const struct launcher_call call = {.words = words.items,
                                       .contract = &task->contract,
                                       .mask = mask,
                                       .captures_stdout = task->count > 1};
    return launcher_start(&attempt->launcher, &task->places, &call);
}

static void signal_all(const struct task *task, int signal)
{
    for (size_t i = 0; i < task->count; i++)
        if (task->attempts[i].launcher.pid)
            kill(task->attempts[i].launcher.pid, signal);
}

/* The receipt comes straight from the launcher, so its signature is not checked. */
static void note_end(struct task *task, struct attempt *attempt, int status)
{
    struct saved_run *run = &attempt->run;
    struct error error;
    attempt->launcher.pid = 0;
    attempt->code = WIFEXITED(status) ? WEXITSTATUS(status) : EXIT_SIGNAL_BASE + WTERMSIG(status);
    *run = (struct saved_run){.arena = task->arguments->arena, .places = task->places};
    if (launcher_read(attempt->launcher.receipt_fd, &attempt->receipt) < 0 ||
        saved_run_load(run, &attempt->receipt, NULL, NULL, &error)) {
        json_release(&run->predicate);
        if (!attempt->code)
            attempt->code = EXIT_REFUSED;
    }
    if (task->count > 1 && !arguments_get(task->arguments, "quiet") &&
        !(task->chosen && task->lands_one))
        print_message("try %s: %s%s%s", run->predicate ? run->id : "without a receipt",
                      text_of(run->predicate, "outcome"), attempt->code ? ", " : "",
                      attempt->code ? text_of(run->predicate, "reason") : "");
    if (attempt->code || task->chosen)
        return;
    task->chosen = attempt;
    if (task->lands_one)
        signal_all(task, SIGTERM);
}

static bool reap(struct task *task)
{
    bool running = false;
    for (size_t i = 0; i < task->count; i++) {
        struct attempt *attempt = &task->attempts[i];
        int status;
        if (attempt->launcher.pid && waitpid(attempt->launcher.pid, &status, WNOHANG) > 0)
            note_end(task, attempt, status);
        running = running || attempt->launcher.pid;
    }
    return running;
}

static int run_all(struct task *task, struct error *error)
{
    static const int signals[] = {SIGCHLD, SIGINT, SIGTERM, SIGHUP, SIGQUIT};
    sigset_t heard;
    sigset_t before;
    int result = 0;
    sigemptyset(&heard);
    for (size_t i = 0; i < COUNT(signals); i++)
        sigaddset(&heard, signals[i]);
    sigprocmask(SIG_BLOCK, &heard, &before);
    for (size_t i = 0; i < task->count && result == 0; i++)
        if (start(task, &task->attempts[i], &before) < 0)
            result = fail_system(error, "cannot start a run");
    if (result < 0)
        signal_all(task, SIGTERM);
    while (reap(task)) {
        siginfo_t info;
        const int signal = sigwaitinfo(&heard, &info);
        if (signal <= 0 || signal == SIGCHLD)
            continue;
        task->signal = signal == SIGHUP ? task->signal : signal;
        /* The terminal signals the runs too. */
        if (info.si_code != SI_KERNEL)
            signal_all(task, signal);
    }
    return result;
}

static void print_files(struct page *page, const struct stage_record *stage, bool applied)
{
    const size_t count = stage->files.count;
    if (!count) {
        print_message("no file changed");
        return;
    }
    print_message("%s %s:", page_plural(page, count, "file"),
                  applied ? "changed in the workspace" : "held back in a patch");
    for (size_t i = 0; i < count && i < FILES_LISTED_MAX; i++) {
        const struct staged_file *file = &stage->files.items[i];
        print_message("  %-9s %s",
                      !file->before.mode ? "added"
                      : file->after.mode ? "modified"
                                         : "deleted",
                      file->path);
    }
    if (count > FILES_LISTED_MAX)
        print_message("  and %s more", page_count(page, count - FILES_LISTED_MAX));
}

/* The cost of all tries together. */
static void print_cost(struct page *page, const struct task *task)
{
    uint64_t tokens = 0;
    double dollars = 0;
    bool observed = false;
    bool priced = true;
    bool complete = true;
    for (size_t i = 0; i < task->count; i++) {
        const cJSON *usage = json_at(task->attempts[i].run.predicate, "/usage/observed");
        const cJSON *cost = json_get(usage, "cost_usd");
        if (!cJSON_IsObject(usage))
            continue;
        observed = true;
        tokens += count_of(usage, "total_tokens");
        complete = complete && json_get_flag(usage, "complete");
        priced = priced && cJSON_IsNumber(cost);
        dollars += cJSON_IsNumber(cost) ? cost->valuedouble : 0;
    }
    if (!observed)
        print_message("cost: not observed");
    else
        print_message("cost: %s%s, %s", complete ? "" : "at least ",
                      page_plural(page, tokens, "token"),
                      priced ? dollars_text(&page->arena, dollars) : "with no known price");
}

static void print_next(const struct saved_run *run, bool applied)
{
    if (!run->stage.files.count)
        print_message("next: tallybox show %s", run->id);
    else if (applied)
        print_message(
            "next: review it with `tallybox diff %s`; `tallybox apply --reverse` undoes it",
            run->id);
    else
        print_message("next: tallybox diff %s && %s", run->id,
                      saved_run_apply_command(run->arena, run->predicate));
}

static void print_ending(const struct task *task, const struct attempt *attempt, bool applied)
{
    const struct saved_run *run = &attempt->run;
    struct page page = {0};
    if (!run->predicate || arguments_get(task->arguments, "quiet") ||
        json_text_is(run->predicate, "outcome", outcome_name(OUTCOME_REFUSED)))
        return;
    if (run->staged)
        print_files(&page, &run->stage, applied);
    print_cost(&page, task);
    print_next(run, applied);
    arena_release(&page.arena);
}

static int land_chosen(const struct task *task)
{
    const struct saved_run *run = &task->chosen->run;
    const struct apply_request request = {.workspace = run->stage.workspace, .strict = true};
    struct error error;
    struct apply_result result;
    if (task->signal)
        return EXIT_SIGNAL_BASE + task->signal;
    if (apply_saved_run(run, &request, &result, &error) == 0)
        return 0;
    print_verdict(&error);
    return EXIT_REJECTED;
}

/* A try that waits only for a review is worth more than one that failed. */
static const struct attempt *best_failure(const struct task *task)
{
    for (size_t i = 0; i < task->count; i++)
        if (saved_run_passed(task->attempts[i].run.predicate))
            return &task->attempts[i];
    return &task->attempts[0];
}

static int conclude(const struct task *task)
{
    const struct attempt *shown = task->chosen ?: best_failure(task);
    const bool lands = task->chosen && task->lands_one;
    for (const struct attempt *other = task->attempts; other < task->attempts + task->count;
         other++)
        if (other != shown && other->run.folder)
            history_pass_over(other->run.folder);
    int code = shown->code;
    if (lands)
        code = land_chosen(task);
    scoped(buffer) struct buffer answer = {0};
    scoped(buffer) struct buffer safe = {0};
    if (shown->launcher.stdout_fd >= 0 && launcher_read(shown->launcher.stdout_fd, &answer) == 0) {
        char *rest = answer.data;
        for (const char *line; isatty(STDOUT_FILENO) && (line = strsep(&rest, "\n"));) {
            text_append_printable(&safe, line);
            buffer_append_text(&safe, rest ? "\n" : "");
        }
        print_bytes(isatty(STDOUT_FILENO) ? &safe : &answer);
    }
    if (!task->chosen && task->count > 1 && shown->code != EXIT_REFUSED)
        print_message("no try succeeded; the best: %s", text_of(shown->run.predicate, "message"));
    print_ending(task, shown, lands ? code == 0 : shown->run.stage.applied);
    return code;
}

static int task_main(const struct arguments *arguments)
{
    scoped(task) struct task task = {.arguments = arguments};
    struct error error;
    if (places_find(arguments->arena, &task.places, &error) < 0 || read_tries(&task, &error) < 0 ||
        task_contract(arguments, &task.places, task.count > 1, &task.contract, &error) < 0)
        return print_verdict(&error);
    if (arguments_get(arguments, "print"))
        return print_bytes(&task.contract) < 0 ? EXIT_FAILURE : EXIT_SUCCESS;
    if (run_all(&task, &error) < 0)
        return print_verdict(&error);
    return conclude(&task);
}

static const struct flag task_flags[] = {
    {"tries", "N", .help = "start this many runs at once, and land one that passes"},
    {"print", .help = "print the plain contract, and run nothing"},
    {0},
};

const struct subcommand subcommand_task = {
    .name = "task",
    .summary = "Have an agent do a task, and land its edits only if they pass a check",
    .usage = "PROMPT [--accept COMMAND] [--tries N] [FLAGS]",
    .example = "tallybox task 'Make the failing test pass.' --accept 'make test'",
    .flags = {task_flags, contract_flags, launch_flags},
    .most_operands = 1,
    .main = task_main,
};
