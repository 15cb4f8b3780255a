#include "authority/approval.h"
#include "cli/request.h"

enum {
    USUAL_SECONDS = 3600,
    MOST_SECONDS = 1000000000,
};

static int approve(const struct arguments *arguments, double seconds, struct buffer *out,
                   struct error *error)
{
    scoped(request) struct request request = {0};
    scoped(signing_key) struct signing_key key = {0};
    if (signing_key_load(arguments_get(arguments, "key"), &key, error) < 0 ||
        request_open(&request, arguments, error) < 0)
        return -1;
    /* Whoever starts the run must still pass the flags that allow a weaker kind. */
    request.context.external_owner = "approver";
    request.context.allow_bypass = true;
    request.context.dry_run = true;
    if (request_plan(&request, arguments, error) < 0)
        return -1;
    return approval_issue(&request.plan.digest, &key, seconds, out, error);
}

int approve_main(const struct arguments *arguments)
{
    const char *expires = arguments_get(arguments, "expires");
    double seconds = USUAL_SECONDS;
    if (!arguments_get(arguments, "key")) {
        print_message("approve needs --key KEY, the approver's private key");
        return EXIT_USAGE;
    }
    if (expires && (!number_parse(expires, &seconds) || seconds <= 0 || seconds > MOST_SECONDS)) {
        print_message("--expires takes seconds, above 0 and up to %d, not \"%s\"", MOST_SECONDS,
                      expires);
        return EXIT_USAGE;
    }
    struct error error;
    scoped(buffer) struct buffer approval = {0};
    if (approve(arguments, seconds, &approval, &error) < 0)
        return print_verdict(&error);
    return print_bytes(&approval) < 0 ? EXIT_FAILURE : EXIT_SUCCESS;
}
