#include "client/tries.h"

#include "base/text.h"
#include "client/apply.h"
#include "client/show_fields.h"
#include "client/task_summary.h"

#include <signal.h>
#include <sys/wait.h>

struct task {
    const struct task_order *order;
    struct attempt attempts[TRIES_MAX];
    struct attempt *chosen;
    int signal; /* that cancelled it, or 0 */
};

static void task_release(struct task *task)
{
    for (size_t i = 0; i < task->order->tries; i++) {
        buffer_release(&task->attempts[i].receipt);
        saved_run_release(&task->attempts[i].run);
    }
}

/* With several tries, only the chosen one's answer reaches stdout. */
static int start(const struct task *task, struct attempt *attempt, const sigset_t *mask)
{
    const struct task_order *order = task->order;
    struct strings words = {0};
    list_add(order->arena, &words, "run");
    list_each (flag, &order->flags)
        list_add(order->arena, &words, *flag);
    if (order->quiet || order->tries > 1)
        list_add(order->arena, &words, "--quiet");
    const struct launcher_call call = {.words = words.items,
                                       .contract = &order->bytes,
                                       .mask = mask,
                                       .captures_stdout = order->tries > 1};
    return launcher_start(&attempt->launcher, &order->places, &call);
}

static void signal_all(const struct task *task, int signal)
{
    for (size_t i = 0; i < task->order->tries; i++)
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
    *run = (struct saved_run){.arena = task->order->arena, .places = task->order->places};
    if (launcher_read(attempt->launcher.receipt_fd, &attempt->receipt) < 0 ||
        saved_run_load(run, &attempt->receipt, NULL, NULL, &error)) {
        json_release(&run->predicate);
        if (!attempt->code)
            attempt->code = EXIT_REFUSED;
    }
    if (task->order->tries > 1 && !task->order->quiet && !(task->chosen && task->order->lands_one))
        print_message("try %s: %s%s%s", run->predicate ? run->id : "without a receipt",
                      text_of(run->predicate, "outcome"), attempt->code ? ", " : "",
                      attempt->code ? text_of(run->predicate, "reason") : "");
    if (attempt->code || task->chosen)
        return;
    task->chosen = attempt;
    if (task->order->lands_one)
        signal_all(task, SIGTERM);
}

static bool reap(struct task *task)
{
    bool running = false;
    for (size_t i = 0; i < task->order->tries; i++) {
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
    for (size_t i = 0; i < task->order->tries && result == 0; i++)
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
    for (size_t i = 0; i < task->order->tries; i++)
        if (saved_run_passed(task->attempts[i].run.predicate))
            return &task->attempts[i];
    return &task->attempts[0];
}

static int conclude(const struct task *task)
{
    const struct attempt *shown = task->chosen ?: best_failure(task);
    const bool lands = task->chosen && task->order->lands_one;
    for (const struct attempt *other = task->attempts; other < task->attempts + task->order->tries;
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
    if (!task->chosen && task->order->tries > 1 && shown->code != EXIT_REFUSED)
        print_message("no try succeeded; the best: %s", text_of(shown->run.predicate, "message"));
    task_summary_print(task->order, task->attempts, shown,
                       lands ? code == 0 : shown->run.stage.applied);
    return code;
}

int tries_run(const struct task_order *order)
{
    scoped(task) struct task task = {.order = order};
    struct error error;
    if (run_all(&task, &error) < 0)
        return print_verdict(&error);
    return conclude(&task);
}
