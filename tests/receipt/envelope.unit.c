#include "support/check.h"

#include "client/show.h"
#include "receipt/base64.h"
#include "receipt/receipt.h"

#include <ctype.h>
#include <string.h>

static struct signing_key key_from(uint8_t seed)
{
    struct signing_key key = {0};
    memset(key.secret, seed, sizeof key.secret);
    return key;
}

static int open_and_drop(const struct buffer *bytes, const struct public_key *key)
{
    struct error error;
    struct statement statement;
    const int result = receipt_open(bytes, key ? ONE_KEY(*key) : NULL, &statement, &error);
    json_release(&statement.predicate);
    return result;
}

/* Flipping the low bits reaches the spare bits before base64's padding. */
static size_t changes_accepted(struct buffer *bytes, const struct public_key *key)
{
    size_t accepted = 0;
    for (size_t at = 0; at < bytes->size; at++) {
        const char original = bytes->data[at];
        const char others[] = {original ^ 1, original ^ 3, original ^ 0x20, ' ', '=', '\0'};
        for (size_t i = 0; i < COUNT(others); i++) {
            if (others[i] == original || (isspace(original) && isspace(others[i])))
                continue;
            bytes->data[at] = others[i];
            accepted += open_and_drop(bytes, key) == 0;
        }
        bytes->data[at] = original;
    }
    return accepted;
}

static void check_envelope(void)
{
    const struct signing_key key = key_from(1);
    const struct signing_key other = key_from(2);
    const struct public_key public = signing_key_public(&key);
    const struct public_key other_public = signing_key_public(&other);
    const struct receipt receipt = {.contract_digest = digest_bytes("{}", 2), .run_id = "r"};
    scoped(buffer) struct buffer bytes = {0};
    receipt_seal(&receipt, &key, &bytes);
    check(open_and_drop(&bytes, &public) == 0, "a sealed receipt opens");
    check(open_and_drop(&bytes, &other_public) == ENVELOPE_OTHER_KEY, "another key is told apart");
    check(changes_accepted(&bytes, &public) == 0, "no changed byte goes unnoticed");

    scoped(json) cJSON *predicate = receipt_to_json(&receipt);
    const struct statement impostors[] = {
        {RECEIPT_SUBJECT, receipt.contract_digest, "urn:tallybox:approval:v1",
         .predicate = predicate},
        {"plan", receipt.contract_digest, RECEIPT_PREDICATE_TYPE, .predicate = predicate},
    };
    for (size_t i = 0; i < COUNT(impostors); i++) {
        buffer_release(&bytes);
        envelope_seal(&impostors[i], &key, &bytes);
        check(open_and_drop(&bytes, &public) < 0, "a signed %s about a %s is no receipt",
              impostors[i].predicate_type, impostors[i].subject_name);
    }
}

static void check_base64(void)
{
    static const char *const bad[] = {"QR==",   "QUJ=", "QQ",   "QQ=",      "QQ===", "Q Q==",
                                      "QQ==\n", "-_8=", "Q===", "QQ==QQ==", "===="};
    for (size_t i = 0; i < COUNT(bad); i++) {
        scoped(buffer) struct buffer bytes = {0};
        check(!base64_read(bad[i], &bytes), "misspelt base64 number %zu is refused", i);
    }
    scoped(buffer) struct buffer bytes = {0};
    check(base64_read("QUI=", &bytes) && strcmp(bytes.data, "AB") == 0, "canonical base64 is read");
}

static void check_field(const struct receipt *receipt, const char *name, const char *expected,
                        const char *behaviour)
{
    scoped(json) cJSON *predicate = receipt_to_json(receipt);
    scoped(buffer) struct buffer text = {0};
    json_print(&text, json_get(predicate, name), JSON_COMPACT);
    if (!check(strstr(text.data, expected) != NULL, "%s", behaviour))
        printf("# got %s\n", text.data);
}

static void check_predicate(void)
{
    struct receipt receipt = {.exit = &(struct exit_record){.code = 3, .signal = 9}};
    check_field(&receipt, "exit", "{\"code\":null,\"signal\":9}", "a signal leaves no exit code");
    check_field(&receipt, "network", "null", "what was not observed is null");

    struct change change = {"a\xff", CHANGE_DELETED, NULL, false};
    scoped(json) cJSON *changes =
        changes_to_json(&(struct changes_record){.count = 1, .files = {&change, 1, 1}});
    receipt.changes = changes;
    check_field(&receipt, "changes", "\"path_hex\":\"61ff\"", "a name that is not UTF-8 is kept");

    struct agent_record agent = {.result = "{\"a\": 1}"};
    receipt.agent = &agent;
    check_field(&receipt, "agent", "\"result\":\"{", "a plain result stays text");
    agent.result_json = "{\"a\":1}";
    check_field(&receipt, "agent", "\"result\":{\"a\":1}", "a validated result is a JSON value");
}

static void check_advice(void)
{
#define X(identifier, name, outcome) REASON_##identifier,
    static const enum reason reasons[] = {REASONS(X)};
#undef X
    size_t advised = 0;
    for (size_t i = 0; i < COUNT(reasons); i++) {
        if (advice_find(outcome_name(reason_outcome(reasons[i])), reason_name(reasons[i])))
            advised++;
        else
            printf("# no advice for %s\n", reason_name(reasons[i]));
    }
    check(advised == COUNT(reasons), "show has advice for every reason");
}

int main(void)
{
    check_envelope();
    check_base64();
    check_predicate();
    check_advice();
    return check_finish();
}
