#include "base/file.h"
#include "base/path.h"
#include "base/system.h"
#include "cli/caller.h"
#include "cli/request.h"
#include "qualify/qualify.h"
#include "supervise/approval.h"
#include "supervise/delivery.h"

#include <limits.h>
#include <signal.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/wait.h>

struct launch {
    const struct arguments *arguments;
    struct request request;
    struct caller caller;
    struct signing_key *key; /* NULL until one is loaded */
    struct delivery delivery;
    struct receipt receipt;
};

/* Before tallybox opens anything, so that the number cannot be one of its own. */
static int take_receipt_fd(struct launch *launch, struct error *error)
{
    const char *text = arguments_get(launch->arguments, "receipt-fd");
    double number;
    if (!text)
        return 0;
    const bool valid =
        number_parse(text, &number) && number >= 0 && number <= INT_MAX && number == (int)number;
    const int flags = valid ? fcntl((int)number, F_GETFL) : -1;
    if (flags < 0 || (flags & O_ACCMODE) == O_RDONLY)
        return fail(
            error, REASON_LAUNCHER_ERROR,
            "--receipt-fd %.20s is not open for writing; open it first, as in 3>receipt.json",
            text);
    launch->delivery.fd = (int)number;
    if (launch->delivery.fd > STDERR_FILENO && fcntl(launch->delivery.fd, F_SETFD, FD_CLOEXEC) < 0)
        return fail_system(error, "cannot keep --receipt-fd to tallybox");
    return 0;
}

/* A --key that cannot be used is a refusal, which the default key signs. */
static int load_key(struct launch *launch, struct error *error)
{
    const char *path = launch->request.context.key_path;
    /* The sandbox's first process is a fork, and gets zeros. */
    struct signing_key *key =
        mmap(NULL, sizeof *key, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
    if (key == MAP_FAILED || madvise(key, sizeof *key, MADV_WIPEONFORK) < 0)
        return fail_system(error, "cannot set memory aside for the key");
    if (path && signing_key_load(path, key, error) == 0) {
        /* It must exist to be hidden, or the child could plant a default key. */
        folder_create(launch->request.places.config, S_IRWXU);
        launch->key = key;
        return 0;
    }
    struct error second;
    if (signing_key_load_or_create(launch->request.places.default_key, key,
                                   path ? &second : error) < 0)
        return -1;
    launch->key = key;
    return path ? -1 : 0;
}

static int create_run_folder(struct launch *launch, struct error *error)
{
    struct arena *arena = launch->arguments->arena;
    const char *folder = path_join(arena, launch->request.places.runs, launch->receipt.run_id);
    if (folder_create(folder, S_IRWXU) < 0)
        return fail(error, REASON_LAUNCHER_ERROR,
                    "cannot create %s: %s; set XDG_STATE_HOME to a folder that can be written",
                    folder, strerror(errno));
    return receipt_file_reserve(arena, path_join(arena, folder, "receipt.json"), 0600,
                                &launch->delivery.own, error);
}

static int reserve_named_receipt(struct launch *launch, struct error *error)
{
    const struct request *request = &launch->request;
    const struct plan *plan = request->plan;
    const char *path = plan ? plan->context.receipt_path : request->context.receipt_path;
    const char *const inputs[] = {request->context.contract_path, request->context.key_path,
                                  request->places.default_key, request->context.ceiling_path,
                                  plan ? plan->boundary_file : NULL};
    struct stat old;
    struct stat input;
    const bool exists = path && lstat(path, &old) == 0;
    for (size_t i = 0; exists && i < COUNT(inputs); i++)
        if (inputs[i] && stat(inputs[i], &input) == 0 && stat_unchanged(&old, &input))
            return fail(error, REASON_LAUNCHER_ERROR,
                        "--receipt would replace %s; name another file", inputs[i]);
    return path ? receipt_file_reserve(launch->arguments->arena, path, 0666,
                                       &launch->delivery.named, error)
                : 0;
}

static int read_and_plan(struct launch *launch, struct error *error)
{
    file_reads_cancel_on(launch->caller.signal_fd);
    const int result = request_plan(&launch->request, launch->arguments, error);
    file_reads_cancel_on(-1);
    if (launch->request.contract)
        launch->receipt.id = launch->request.contract->id;
    if (launch->request.plan)
        launch->receipt.required = launch->request.plan->required;
    return caller_check(&launch->caller, error) < 0 ? -1 : result;
}

static int check_approval(struct launch *launch, struct run_options *options, struct error *error)
{
    const struct plan *plan = launch->request.plan;
    const char *path = arguments_get(launch->arguments, "approval");
    if (!path && plan->ceiling && plan->ceiling->approver)
        return fail(error, REASON_APPROVAL_REQUIRED,
                    "the ceiling asks for an approval; get one with `tallybox approve`, and pass "
                    "it with --approval");
    struct approval *approval = path ? arena_new(launch->arguments->arena, struct approval) : NULL;
    options->approval = approval;
    return path ? approval_check(plan, path, approval, error) : 0;
}

static int launch_plan(struct launch *launch, struct error *error)
{
    struct plan *plan = launch->request.plan;
    struct run_options options = {
        .caller = &launch->caller,
        .stdout_fd = STDOUT_FILENO,
        .stderr_fd = STDERR_FILENO,
        .stream = arguments_get(launch->arguments, "stream"),
        .terminal = !plan->agent && plan->contract->stdin_mode == STDIN_INHERIT &&
                    !plan->context.stdin_claimed && isatty(STDIN_FILENO) && isatty(STDOUT_FILENO),
    };
    if (check_approval(launch, &options, error) < 0 ||
        (plan->agent &&
         !(options.qualification = qualify_admit(plan, launch->key, &launch->caller, error))))
        return -1;

    double *wall = &plan->limits.value[LIMIT_WALL_SECONDS];
    if (options.terminal && !plan->limits.given[LIMIT_WALL_SECONDS])
        *wall = INFINITY;
    if (options.approval && approval_seconds_left(options.approval) < *wall)
        *wall = approval_seconds_left(options.approval);
    supervise(plan, &options, &launch->receipt);
    return 0;
}

typedef int launch_step(struct launch *launch, struct error *error);

/* A refusal needs a receipt too, so these steps are taken even after one has failed. */
static void attempt(struct launch *launch, launch_step *step)
{
    struct error error;
    if (step(launch, &error) < 0 && !launch->receipt.verdict.reason)
        launch->receipt.verdict = error;
}

static int detach(struct launch *launch, struct error *error)
{
    return caller_detach(&launch->caller, arguments_get(launch->arguments, "quiet"), error);
}

/* As in a shell, a command's own status and a closed pipe speak for themselves. */
static bool is_worth_saying(const struct launch *launch)
{
    const struct error *verdict = &launch->receipt.verdict;
    if (reason_outcome(verdict->reason) == OUTCOME_REFUSED)
        return true;
    return verdict->reason && !arguments_get(launch->arguments, "quiet") &&
           verdict->reason != REASON_EXIT_STATUS &&
           error_exit_code(verdict) != EXIT_SIGNAL_BASE + SIGPIPE;
}

static int run_main(const struct arguments *arguments)
{
    struct launch launch = {
        .arguments = arguments, .delivery.fd = -1, .receipt.started_at = clock_calendar()};
    struct receipt *receipt = &launch.receipt;
    if (request_open(&launch.request, arguments, &receipt->verdict) < 0)
        return print_verdict(&receipt->verdict);
    receipt->run_id = launch.request.context.run_id;

    attempt(&launch, take_receipt_fd);
    attempt(&launch, detach);
    attempt(&launch, load_key);
    attempt(&launch, create_run_folder);
    attempt(&launch, read_and_plan);
    attempt(&launch, reserve_named_receipt);
    if (!receipt->verdict.reason)
        attempt(&launch, launch_plan);

    receipt->contract_digest = digest_bytes(launch.request.bytes.data, launch.request.bytes.size);
    if (launch.key)
        delivery_send(&launch.delivery, receipt, launch.key);
    if (is_worth_saying(&launch))
        print_verdict(&receipt->verdict);
    /* The first processes of managed sandboxes have been exiting meanwhile. */
    while (receipt->boundary && receipt->boundary->kind == KIND_MANAGED && wait(NULL) > 0)
        continue;
    _exit(error_exit_code(&receipt->verdict));
}

const struct subcommand subcommand_run = {
    .name = "run",
    .summary = "Run a command or an agent in a sandbox, and sign a receipt",
    .usage =
        "[FLAGS] -- CMD...\n[FLAGS] --agent LANE --model MODEL --prompt TEXT\n[FLAGS] CONTRACT",
    .example = "tallybox run --deny .env --timeout 600 -- make test",
    .flags = {contract_flags, launch_flags},
    .most_operands = 1,
    .takes_command = true,
    .reports_mistakes = true,
    .main = run_main,
};
