#include "cli/request.h"

#include "base/system.h"
#include "base/text.h"

const struct flag launch_flags[] = {
    {"receipt", "PATH", "also write the receipt here", .group = GROUP_OUTPUT},
    {"receipt-dir", "DIR", "also write the receipt to DIR/RUN_ID.json", .group = GROUP_OUTPUT},
    {"receipt-fd", "N", "also write the receipt to this descriptor", .group = GROUP_OUTPUT},
    {"events", "PATH", "write JSON lines here as things happen", .group = GROUP_OUTPUT},
    {"events-fd", "N", "write them to this descriptor", .group = GROUP_OUTPUT},
    {"sync", NULL, "have the receipt on the disk before the exit", .group = GROUP_OUTPUT},
    {"key", "PATH", "sign with this private key", .group = GROUP_OUTPUT},
    {"ceiling", "FILE", "refuse or stop a run that exceeds this ceiling", .group = GROUP_AUTHORITY},
    {"approval", "FILE", "what `tallybox approve` printed for this plan", .group = GROUP_AUTHORITY},
    {"external-owner", "NAME", "allow the external kind, and name who isolates it",
     .group = GROUP_AUTHORITY},
    {"allow-bypass", NULL, "allow the bypass kind, which confines nothing",
     .group = GROUP_AUTHORITY},
    {"stream", NULL, "put an agent's raw events on stdout", .group = GROUP_OUTPUT},
    {"quiet", NULL, "print no notices or progress", .group = GROUP_OUTPUT},
    {0},
};

int request_open(struct request *request, const struct arguments *arguments, struct error *error)
{
    const char *operand = arguments->operands.count ? arguments->operands.items[0] : NULL;
    const char *run_id = run_id_new(arguments->arena, error);
    const char *folder = arguments_get(arguments, "receipt-dir");
    const char *receipt = arguments_get(arguments, "receipt");
    if (folder && (receipt || !*folder))
        return fail(error, REASON_LAUNCHER_ERROR,
                    "--receipt-dir names a directory, in place of --receipt; give one of the two");
    if (folder && run_id)
        receipt = arena_printf(arguments->arena, "%s/%s.json", folder, run_id);
    request->context = (struct launch_context){
        .places = &request->places,
        .run_id = run_id,
        .contract_path = text_equal(operand, "-") ? NULL : operand,
        .stdin_claimed = text_equal(operand, "-"),
        .key_path = arguments_get(arguments, "key"),
        .receipt_path = receipt ? path_of_caller(arguments->arena, receipt, error) : NULL,
        .collects_receipts = folder,
        .ceiling_path = arguments_get(arguments, "ceiling"),
        .external_owner = arguments_get(arguments, "external-owner"),
        .allow_bypass = arguments_get(arguments, "allow-bypass"),
    };
    if (!request->context.run_id || (receipt && !request->context.receipt_path))
        return -1;
    return places_find(arguments->arena, &request->places, error);
}

static int read_contract_file(const char *path, const struct arguments *arguments,
                              struct buffer *bytes, struct error *error)
{
    if (document_read(path, bytes, error) < 0) {
        if (errno == ENOENT && !strpbrk(path, "./"))
            error_set(error, REASON_INVALID_CONTRACT,
                      "there is no contract file \"%.200s\"; a command goes after --", path);
        return -1;
    }
    for (const struct flag *flag = contract_flags; flag->name; flag++)
        if (arguments_get(arguments, flag->name))
            return fail(error, REASON_INVALID_CONTRACT,
                        "--%s cannot alter a contract file; drop the flag, or pipe `tallybox init "
                        "--from FILE --%s ...` into `tallybox run -`",
                        flag->name, flag->name);
    if (arguments->command.count)
        return fail(error, REASON_INVALID_CONTRACT, "give a contract file or a command, not both");
    return 0;
}

int request_plan(struct request *request, const struct arguments *arguments, struct error *error)
{
    const char *operand = arguments->operands.count ? arguments->operands.items[0] : NULL;
    if (operand && arguments_get(arguments, "agent") && !arguments_get(arguments, "prompt") &&
        !text_equal(operand, "-") && access(operand, F_OK) < 0)
        return fail(
            error, REASON_INVALID_CONTRACT,
            "\"%.200s\" would be a contract file; an agent's task goes after --prompt, in quotes",
            operand);
    if (arguments->error.reason) {
        *error = arguments->error;
        return -1;
    }
    if (operand && read_contract_file(operand, arguments, &request->bytes, error) < 0)
        return -1;
    if (!operand && contract_from_flags(arguments, &request->bytes, error) < 0)
        return -1;
    request->contract = contract_parse(buffer_text(&request->bytes), request->bytes.size, error);
    if (!request->contract && request->context.contract_path)
        return fail_wrap(error, error->reason, "%s", request->context.contract_path);
    if (!request->contract)
        return -1;
    if (arguments_get(arguments, "stream") && !request->contract->agent)
        return fail(error, REASON_INVALID_CONTRACT, "--stream is for an agent's events; drop it");
    return run_plan_build(&request->plan, request->contract, &request->context, error);
}

void request_release(struct request *request)
{
    run_plan_release(&request->plan);
    contract_release(&request->contract);
    buffer_release(&request->bytes);
}
