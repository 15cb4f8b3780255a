#include "client/receipts.h"

#include "base/text.h"
#include "client/history.h"
#include "receipt/receipt.h"

/* The exit codes. Over several receipts the highest wins. */
enum finding {
    FINDING_SUCCEEDED,
    FINDING_AUTHENTIC,
    FINDING_UNTRUSTED,
};

struct expectation {
    struct public_key key;
    const char *contract; /* NULL if any will do */
    struct digest contract_digest;
    struct strings kinds; /* the weaker ones that are accepted */
};

static int expectation_read(const struct arguments *arguments, struct expectation *expectation,
                            struct error *error)
{
    expectation->kinds = arguments_get_all(arguments, "allow-kind");
    list_each (kind, &expectation->kinds)
        if (!text_among(*kind, kind_names))
            return fail(error, REASON_LAUNCHER_ERROR,
                        "--allow-kind %s: no such kind; give external or bypass", *kind);

    expectation->contract = arguments_get(arguments, "contract");
    if (expectation->contract) {
        scoped(buffer) struct buffer bytes = {0};
        if (document_read(expectation->contract, &bytes, error) < 0)
            return -1;
        expectation->contract_digest = digest_bytes(buffer_text(&bytes), bytes.size);
    }
    return trusted_key_load(arguments, &expectation->key, error);
}

static cJSON *authentic_predicate(const char *path, const struct expectation *expectation,
                                  struct error *error)
{
    scoped(buffer) struct buffer bytes = {0};
    struct statement statement;
    if (receipt_read(path, &bytes, error) < 0)
        return NULL;
    const int result = receipt_open(&bytes, &expectation->key, &statement, error);
    if (result == ENVELOPE_OTHER_KEY)
        error_set(error, error->reason, "%s; if you trust the signer, give its public key to --key",
                  error->message);
    if (result < 0)
        return NULL;
    if (!expectation->contract ||
        text_equal(statement.subject_digest.hex, expectation->contract_digest.hex))
        return statement.predicate;
    error_set(error, REASON_LAUNCHER_ERROR, "it is for another contract than %s",
              expectation->contract);
    json_release(&statement.predicate);
    return NULL;
}

static enum finding judge_run(const char *path, const cJSON *predicate, const struct strings *kinds)
{
    const char *outcome = json_get_text(predicate, "outcome") ?: "unknown";
    const char *kind = json_get_text(json_get(predicate, "boundary"), "kind") ?: "unknown";
    if (!text_equal(outcome, outcome_name(OUTCOME_SUCCEEDED)))
        print_message("%s: authentic, but the outcome is %s (%s)", path, outcome,
                      json_get_text(predicate, "reason") ?: "no reason given");
    else if (!kind_isolates(kind) && !strings_contain(kinds, kind))
        print_message("%s: authentic, but the boundary was %s, not managed; accept that with "
                      "--allow-kind %s",
                      path, kind, kind);
    else
        return FINDING_SUCCEEDED;
    return FINDING_AUTHENTIC;
}

static enum finding verify_one(struct arena *arena, const char *path,
                               const struct expectation *expectation)
{
    struct error error;
    const char *file = history_resolve(arena, &(struct run_query){.name = path}, &error);
    if (!file) {
        print_message("%s", error.message);
        return FINDING_UNTRUSTED;
    }
    scoped(json) cJSON *predicate = authentic_predicate(file, expectation, &error);
    if (!predicate) {
        print_message("%s: %s", path, error.message);
        return FINDING_UNTRUSTED;
    }
    if (print_json(predicate, JSON_COMPACT) < 0)
        return FINDING_UNTRUSTED;
    return judge_run(path, predicate, &expectation->kinds);
}

static int verify_main(const struct arguments *arguments)
{
    struct error error;
    struct expectation expectation = {0};
    if (expectation_read(arguments, &expectation, &error) < 0) {
        print_message("%s", error.message);
        return FINDING_UNTRUSTED;
    }
    enum finding worst = FINDING_SUCCEEDED;
    list_each (path, &arguments->operands) {
        const enum finding finding = verify_one(arguments->arena, *path, &expectation);
        worst = finding > worst ? finding : worst;
    }
    return (int)worst;
}

static const struct flag verify_flags[] = {
    {"key", "PUB", .help = "trust this public key in place of your own"},
    {"contract", "FILE", .help = "require that each receipt is for exactly this contract"},
    {"allow-kind", "KIND", "also accept an external or bypass boundary", .repeats = true,
     .choices = WORDS("external", "bypass")},
    {0},
};

const struct subcommand subcommand_verify = {
    .name = "verify",
    .summary = "Check receipts, and print each authentic one as a line of JSON",
    .usage = "[FLAGS] (RECEIPT | RUN)...",
    .example = "tallybox verify receipt.json | jq .changes",
    .flags = {verify_flags},
    /* It has no default run, so that a gate does not pass on an empty list. */
    .least_operands = 1,
    .most_operands = SIZE_MAX,
    .operand_completes = COMPLETE_FILE,
    .recovers = true,
    .main = verify_main,
};
