#include "receipt/proof.h"

#include "base/text.h"

#include <ctype.h>
#include <stdio.h>
#include <sys/param.h>

enum {
    LISTED_MAX = 20,
    TEXT_BYTES_MAX = 200,
};

static bool starts_local_path(const char *command, const char *at)
{
    if (*at != '/' || text_starts(at, "/dev/") || (at[1] == '/' && at > command && at[-1] == ':'))
        return false;
    const char *word = at;
    while (word > command && isalpha((unsigned char)word[-1]))
        word--;
    /* A path may follow a short option directly, as in -I/opt/include. */
    if (word > command && word[-1] == '-' && (word - 1 == command || word[-2] == ' '))
        return true;
    return at == command || strchr(" \t\n'\"=:,;<>|&(`@", at[-1]) ||
           (at - command > 2 && text_starts(at - 3, ":///"));
}

/* Keeps only the last name of each absolute path. */
static const char *without_local_paths(struct arena *arena, const char *command)
{
    scoped(buffer) struct buffer out = {0};
    for (const char *at = command; *at; at++) {
        if (starts_local_path(command, at)) {
            /* In quotes, a path may hold spaces. */
            const bool is_quoted = at > command && strchr("'\"", at[-1]);
            const size_t length = strcspn(at, is_quoted ? "'\"" : " \t\n'\":,;<>|&)`");
            at = memrchr(at, '/', length);
            buffer_append_text(&out, "...");
        }
        buffer_append(&out, at, 1);
    }
    return arena_text(arena, buffer_text(&out));
}

static void add_shortened(cJSON *parent, const char *key, const char *text, size_t most)
{
    scoped(arena) struct arena arena = {0};
    json_add_text(parent, key, text_shortened(&arena, text, most));
}

static void add_check(cJSON *predicate, const struct receipt *receipt, size_t text_bytes)
{
    scoped(arena) struct arena arena = {0};
    const struct acceptance_record *check = receipt->acceptance;
    cJSON *json = json_add(predicate, "check", check ? cJSON_CreateObject() : NULL);
    if (!check)
        return;
    const char *command = text_typed_command(&arena, &check->command);
    add_shortened(json, "command", without_local_paths(&arena, command), text_bytes);
    json_add_text(json, "sha256", digest_text(command).hex);
    json_add_flag(json, "passed", !check->exit.signal && !check->exit.code);
    if (json_get_flag(receipt->change, "pristine"))
        json_add_flag(json, "pristine", true);
}

static void add_agent(cJSON *predicate, const struct receipt *receipt, size_t listed,
                      size_t text_bytes)
{
    const struct observed_usage *observed = receipt->usage ? receipt->usage->observed : NULL;
    if (receipt->agent)
        add_shortened(predicate, "lane", receipt->agent->lane, text_bytes);
    cJSON *models = json_add_array(predicate, "models");
    for (size_t i = 0; observed && i < MIN(observed->models.count, listed + 1); i++)
        add_shortened(models, NULL, observed->models.items[i], text_bytes);
    if (!models->child && receipt->agent && receipt->agent->model)
        add_shortened(models, NULL, receipt->agent->model, text_bytes);
    json_add_count(predicate, "rounds", receipt->rounds ? receipt->rounds->count : 1);
    cJSON *usage = json_add(predicate, "usage", observed ? cJSON_CreateObject() : NULL);
    if (!observed)
        return;
    json_add_count(usage, "total_tokens", tokens_total(&observed->tokens));
    json_add(usage, "cost_usd", observed->priced ? cJSON_CreateNumber(observed->cost_usd) : NULL);
    json_add_flag(usage, "complete", observed->complete);
}

/* The other causes of a review are about ignored files, which no commit holds. */
static void add_held(cJSON *predicate, const cJSON *stage, size_t listed, size_t text_bytes)
{
    cJSON *held = json_add_array(predicate, "held");
    size_t count = 0;
    for (const cJSON *file = cJSON_GetArrayItem(json_get(stage, "review"), 0); file;
         file = file->next)
        if (text_among(json_get_text(file, "cause") ?: "", WORDS("protected", "check")) &&
            count++ < listed)
            add_shortened(held, NULL, json_get_text(file, "path") ?: "", text_bytes);
    json_add_count(predicate, "held_count", count);
}

static cJSON *predicate_of(const struct receipt *receipt, const struct digest *digest,
                           size_t listed, size_t text_bytes)
{
    cJSON *predicate = cJSON_CreateObject();
    json_add_text(predicate, "run_id", receipt->run_id);
    json_add(predicate, "builds_on", cJSON_Duplicate(json_get(receipt->change, "builds_on"), true));
    for (const char *const *name = WORDS("base_tree", "tree"); *name; name++)
        json_add_text(predicate, *name, json_get_text(receipt->change, *name));
    json_add_text(predicate, "outcome", outcome_name(reason_outcome(receipt->verdict.reason)));
    json_add_text(predicate, "reason", reason_name(receipt->verdict.reason));
    json_add_text(predicate, "kind", kind_names[receipt->boundary->kind]);
    add_check(predicate, receipt, text_bytes);
    add_agent(predicate, receipt, listed, text_bytes);
    add_held(predicate, receipt->stage, listed, text_bytes);
    json_add_text(predicate, "contract_sha256", receipt->contract_digest.hex);
    json_add_text(predicate, "receipt_sha256", digest->hex);
    return predicate;
}

/* The lists give way first, and then the texts. What a gate reads is never shortened. */
cJSON *proof_seal(const struct receipt *receipt, const struct digest *digest,
                  const struct signing_key *key)
{
    struct statement statement = {PROOF_SUBJECT, .predicate_type = PROOF_PREDICATE_TYPE};
    (void)snprintf(statement.subject_digest.hex, sizeof statement.subject_digest.hex, "%s",
                   json_get_text(receipt->change, PROOF_SUBJECT) ?: "");
    if (!digest_text_valid(statement.subject_digest.hex))
        return NULL;
    for (size_t listed = LISTED_MAX, text_bytes = TEXT_BYTES_MAX; text_bytes;) {
        scoped(buffer) struct buffer bytes = {0};
        scoped(json) cJSON *predicate = predicate_of(receipt, digest, listed, text_bytes);
        statement.predicate = predicate;
        envelope_seal(&statement, key, &bytes);
        if (bytes.size <= PROOF_BYTES_MAX)
            return cJSON_Parse(bytes.data);
        if (listed)
            listed = listed * 3 / 4;
        else
            text_bytes /= 2;
    }
    return NULL;
}
