/* `task` is only a caller: it starts `tallybox run` on a plain contract, and reads the receipts. */
#include "client/task.h"

#include "base/text.h"
#include "cli/request.h"
#include "client/tries.h"

static void task_order_release(struct task_order *order)
{
    contract_release(&order->contract);
    buffer_release(&order->bytes);
}

static int read_tries(const struct arguments *arguments, struct task_order *order,
                      struct error *error)
{
    const char *text = arguments_get(arguments, "tries") ?: "1";
    double number;
    if (!number_parse(text, &number) || number < 1 || number > TRIES_MAX || number != (int)number)
        return fail(error, REASON_INVALID_CONTRACT, "--tries takes a whole number from 1 to %d",
                    TRIES_MAX);
    order->tries = (size_t)number;
    order->lands_one = order->tries > 1 && arguments_get(arguments, "accept") &&
                       !text_equal(arguments_get(arguments, "stage"), "keep");
    for (const char *const *flag = WORDS("receipt", "events", "events-fd", "approval", "stream",
                                         "interactive", "publish");
         order->tries > 1 && *flag; flag++)
        if (arguments_get(arguments, *flag))
            return fail(error, REASON_INVALID_CONTRACT, "--%s is for one run; drop it, or --tries",
                        *flag);
    if (order->tries > 1 && (text_equal(arguments_get(arguments, "prompt-file"), "-") ||
                             (!arguments_get(arguments, "accept") &&
                              text_equal(arguments_get(arguments, "stage"), "apply"))))
        return fail(error, REASON_INVALID_CONTRACT,
                    "--tries needs --accept to choose what lands, and reads piped input by itself");
    if (order->tries > 1 && text_equal(arguments_get(arguments, "stage"), "off"))
        return fail(error, REASON_INVALID_CONTRACT,
                    "each of several tries needs a copy of its own; drop --stage off, or --tries");
    if (arguments_get(arguments, "receipt-fd"))
        return fail(error, REASON_INVALID_CONTRACT,
                    "task reads the receipt itself; use --receipt, or run what --print prints");
    return 0;
}

static void pass_launch_flags(const struct arguments *arguments, struct task_order *order)
{
    order->quiet = arguments_get(arguments, "quiet");
    for (const struct flag *flag = launch_flags; flag->name; flag++) {
        const char *value = arguments_get(arguments, flag->name);
        if (value && !text_equal(flag->name, "quiet"))
            list_add(
                order->arena, &order->flags,
                arena_printf(order->arena, "--%s%s%s", flag->name, flag->value ? "=" : "", value));
    }
}

static int task_main(const struct arguments *arguments)
{
    scoped(task_order) struct task_order order = {.arena = arguments->arena};
    struct error error;
    if (places_find(order.arena, &order.places, &error) < 0 ||
        read_tries(arguments, &order, &error) < 0 ||
        task_contract(arguments, &order.places, order.tries > 1, &order.bytes, &error) < 0 ||
        !(order.contract = contract_parse(order.bytes.data, order.bytes.size, &error)))
        return print_verdict(&error);
    if (arguments_get(arguments, "print"))
        return print_bytes(&order.bytes) < 0 ? EXIT_FAILURE : EXIT_SUCCESS;
    pass_launch_flags(arguments, &order);
    return tries_run(&order);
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
