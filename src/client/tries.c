#include "client/tries.h"

#include "base/file.h"
#include "base/path.h"
#include "base/system.h"
#include "base/text.h"
#include "client/apply.h"
#include "client/show_fields.h"
#include "client/task_answer.h"
#include "client/task_summary.h"

struct task {
    const struct task_order *order;
    struct follower follower;
    struct attempt attempts[TRIES_MAX];
    struct attempt *chosen;
};

static void task_release(struct task *task)
{
    follower_release(&task->follower);
    for (size_t i = 0; i < task->order->tries; i++) {
        buffer_release(&task->attempts[i].receipt);
        saved_run_release(&task->attempts[i].run);
    }
}

/* Whether the user has asked the launcher to write to that stream of the caller's as it goes. */
static bool is_claimed(const struct task_order *order, int fd, const char *name)
{
    struct arena *arena = order->arena;
    const char *const *flags = WORDS(arena_printf(arena, "--events-fd=%d", fd),
                                     arena_printf(arena, "--events=/dev/%s", name),
                                     arena_printf(arena, "--events=/dev/fd/%d", fd),
                                     arena_printf(arena, "--events=/proc/self/fd/%d", fd),
                                     fd == STDOUT_FILENO ? "--stream" : NULL);
    list_each (flag, &order->flags)
        if (text_among(*flag, flags))
            return true;
    return order->contract->agent && order->contract->agent->interactive;
}

static int start(struct task *task, struct error *error)
{
    const struct task_order *order = task->order;
    struct strings words = {0};
    list_add(order->arena, &words, "run");
    list_add_all(order->arena, &words, &order->flags);
    if (order->quiet)
        list_add(order->arena, &words, "--quiet");
    const struct launcher_call call = {
        .words = words.items,
        .contract = &order->bytes,
        .captures_stdout = !is_claimed(order, STDOUT_FILENO, "stdout"),
        .reports_status = !order->quiet,
        .pipes_stderr = !order->quiet && !is_claimed(order, STDERR_FILENO, "stderr")};
    return follower_start(&task->follower, call, error);
}

static void tell_end_of_try(struct task *task, size_t index)
{
    const struct attempt *attempt = &task->attempts[index];
    struct progress *progress = &task->follower.runs[index];
    scoped(page) struct page page = screen_page(&task->follower.screen.kept);
    const char *verdict = verdict_of(&page, attempt->run.predicate);
    if (task->chosen && task->order->lands_one &&
        json_text_is(attempt->run.predicate, "reason", reason_name(REASON_CANCELLED)))
        verdict = "not needed";
    page.label = arena_printf(&page.arena, "Try %zu", index + 1);
    page_fit(&page, attempt->code ? TONE_PLAIN : TONE_GOOD, "", 2,
             arena_printf(&page.arena, "%s  %s",
                          attempt->run.predicate ? run_id_short(attempt->run.id) : "no receipt",
                          verdict));
    progress->has_ended = true;
}

/* The receipt comes straight from the launcher, so its signature is not checked. */
static void note_end(struct task *task, size_t index, int code)
{
    const struct task_order *order = task->order;
    struct attempt *attempt = &task->attempts[index];
    struct saved_run *run = &attempt->run;
    struct error error;
    attempt->code = code;
    *run = (struct saved_run){.arena = order->arena, .places = order->places};
    if (launcher_read(task->follower.launchers[index].receipt_fd, &attempt->receipt) < 0 ||
        saved_run_load(run, &attempt->receipt, NULL, NULL, &error)) {
        json_release(&run->predicate);
        if (!attempt->code)
            attempt->code = EXIT_REFUSED;
    }
    if (order->mark && run->folder)
        file_create(AT_FDCWD, path_join(run->arena, run->folder, order->mark), "", 0, 0600);
    if (order->branch && run->folder)
        file_create(AT_FDCWD, path_join(run->arena, run->folder, BRANCH_NAME), order->branch,
                    strlen(order->branch), 0600);
    if (order->tries > 1 && !order->quiet)
        tell_end_of_try(task, index);
    if (attempt->code || task->chosen)
        return;
    task->chosen = attempt;
    if (order->lands_one)
        follower_signal(&task->follower, SIGTERM);
}

/* Gives the exit code. */
static int land_chosen(const struct task *task, struct task_ending *ending)
{
    const struct saved_run *run = &task->chosen->run;
    const struct apply_request request = {.workspace = run->stage.workspace,
                                          .branch = task->order->branch,
                                          .message = task->order->message,
                                          .launch_flags = task->order->flags,
                                          .strict = !task->order->branch,
                                          .quiet = task->order->quiet,
                                          .contract = task->order->contract->json};
    const int signal = task->follower.signal;
    struct apply_result result = {0};
    struct error error;
    if (signal) {
        error_set(&ending->landing, REASON_CANCELLED, "cancelled by SIG%s", sigabbrev_np(signal));
        return EXIT_SIGNAL_BASE + signal;
    }
    if (request.branch ? branch_commit(run, &request, &ending->commit, &error)
                       : apply_saved_run(run, &request, &result, &error)) {
        ending->commit = (struct branch_result){0};
        if (error.reason == REASON_INVALID_CONTRACT)
            error.reason = REASON_APPLY_CONFLICT;
        error_after_launch(&error);
        ending->landing = error;
        ending->conflicts = result.conflicts;
        return EXIT_REJECTED;
    }
    ending->applied = !request.branch || ending->commit.is_checked_out;
    ending->merged = result.merged;
    return 0;
}

/* A try that waits only for a review is worth more than one that failed. */
static struct attempt *best_failure(struct task *task)
{
    for (size_t i = 0; i < task->order->tries; i++)
        if (saved_run_passed(task->attempts[i].run.predicate))
            return &task->attempts[i];
    return &task->attempts[0];
}

static int conclude(struct task *task)
{
    const struct task_order *order = task->order;
    struct follower *follower = &task->follower;
    const struct attempt *shown = task->chosen ?: best_failure(task);
    const size_t index = (size_t)(shown - task->attempts);
    for (size_t i = 0; i < order->tries; i++)
        if (i != index && task->attempts[i].run.folder)
            history_pass_over(task->attempts[i].run.folder);
    buffer_append_text(&follower->screen.kept, buffer_text(&follower->runs[index].notes));
    screen_settle(&follower->screen);

    struct task_ending ending = {order, task->attempts, shown, .applied = shown->run.stage.applied};
    int code = shown->code;
    /* Signing a commit may wait for a passphrase, and the user must be able to give up. */
    if (order->branch)
        follower_unblock(follower);
    if (task->chosen && (order->lands_one || order->branch))
        code = land_chosen(task, &ending);
    ending.milliseconds = (uint64_t)((clock_seconds() - follower->began) * 1000);
    follower_unblock(follower);

    scoped(buffer) struct buffer answer = {0};
    if (follower->launchers[index].stdout_fd >= 0)
        launcher_read(follower->launchers[index].stdout_fd, &answer);
    if (!answer.size)
        progress_keep_words(&follower->runs[index]);
    if (task_answer_print(order->quiet ? NULL : &follower->screen, &answer) < 0 && !code)
        code = EXIT_FAILURE;
    if (!order->quiet)
        task_summary_write(&ending, &follower->screen.kept);
    else if (ending.landing.reason)
        print_verdict(&ending.landing);
    else if (ending.commit.caveat)
        print_message("warning: %s", ending.commit.caveat);
    screen_settle(&follower->screen);
    return code;
}

int tries_run(const struct task_order *order)
{
    scoped(task) struct task task = {
        order, .follower = {order->arena, &order->places, order->contract, .count = order->tries}};
    struct error error;
    const bool started = start(&task, &error) == 0;
    size_t index;
    for (int code; follower_wait(&task.follower, &index, &code);)
        note_end(&task, index, code);
    return started ? conclude(&task) : print_verdict(&error);
}
