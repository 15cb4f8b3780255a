#include "receipt/envelope.h"

#include "base/text.h"
#include "receipt/base64.h"

#define fail_envelope(error, ...) fail(error, REASON_LAUNCHER_ERROR, __VA_ARGS__)

void envelope_append_key_id(struct buffer *out, const struct public_key *key)
{
    static const char wire_header[] = "\0\0\0\x0bssh-ed25519\0\0\0\x20";
    struct sha256_ctx context;
    uint8_t hash[SHA256_DIGEST_SIZE];
    sha256_init(&context);
    sha256_update(&context, sizeof wire_header - 1, (const uint8_t *)wire_header);
    sha256_update(&context, sizeof key->bytes, key->bytes);
    sha256_digest(&context, sizeof hash, hash);

    buffer_append_text(out, "SHA256:");
    base64_append(out, hash, sizeof hash);
    out->data[--out->size] = '\0'; /* a fingerprint has no padding */
}

void envelope_append_signed_bytes(struct buffer *out, const struct buffer *payload)
{
    buffer_printf(out, "DSSEv1 %zu %s %zu ", strlen(PAYLOAD_TYPE), PAYLOAD_TYPE, payload->size);
    buffer_append(out, payload->data, payload->size);
}

static bool read_subject(const cJSON *subject, const char *name, struct digest *digest)
{
    const char *hex = json_get_text(json_get(subject, "digest"), "sha256");
    if (!name || !hex || !digest_text_valid(hex) || !json_text_is(subject, "name", name))
        return false;
    memcpy(digest->hex, hex, sizeof digest->hex);
    return true;
}

/* The signature does not cover the envelope itself, so that may hold nothing unexpected. */
static bool is_well_formed(const cJSON *envelope)
{
    const cJSON *signatures = json_get(envelope, "signatures");
    const cJSON *entry = cJSON_IsArray(signatures) ? signatures->child : NULL;
    const int entry_size = json_get_text(entry, "keyid") ? 2 : 1;
    return cJSON_GetArraySize(envelope) == 3 && json_get_text(envelope, "payload") &&
           text_equal(json_get_text(envelope, "payloadType"), PAYLOAD_TYPE) && entry &&
           !entry->next && json_get_text(entry, "sig") && cJSON_GetArraySize(entry) == entry_size;
}

static int read_statement(const struct buffer *payload, struct statement *statement,
                          struct error *error)
{
    /* The foreign dialect, for its depth: a predicate may hold a result that is at the limit. */
    scoped(json) cJSON *json = json_parse(payload->data, payload->size, JSON_FOREIGN, error);
    if (!json)
        return fail_wrap(error, REASON_LAUNCHER_ERROR, "its payload is damaged");
    const char *type = json_get_text(json, "predicateType");
    if (!type || !text_equal(json_get_text(json, "_type"), STATEMENT_TYPE) ||
        !cJSON_IsObject(json_get(json, "predicate")))
        return fail_envelope(error, "its payload is not an in-toto statement");
    if (!text_equal(type, statement->predicate_type))
        return fail_envelope(error, "its type is %.100s, not %s", type, statement->predicate_type);

    const cJSON *subjects = json_get(json, "subject");
    const cJSON *subject = cJSON_IsArray(subjects) ? subjects->child : NULL;
    const cJSON *second = subject ? subject->next : NULL;
    if (!read_subject(subject, statement->subject_name, &statement->subject_digest) ||
        (second && (second->next ||
                    !read_subject(second, statement->second_name, &statement->second_digest))))
        return fail_envelope(error, "its subject is not one %s with a SHA-256 digest",
                             statement->subject_name);
    statement->predicate = cJSON_DetachItemFromObjectCaseSensitive(json, "predicate");
    return 0;
}

int envelope_read(const struct buffer *bytes, signature_check *check,
                  const struct public_keys *keys, struct statement *statement, struct error *error)
{
    scoped(json) cJSON *envelope = json_parse(bytes->data, bytes->size, JSON_STRICT, error);
    if (!envelope)
        return fail_wrap(error, REASON_LAUNCHER_ERROR, "it is damaged, or not a DSSE envelope");
    if (!is_well_formed(envelope))
        return fail_envelope(error, "it is not a DSSE envelope with one in-toto payload and one "
                                    "signature");
    scoped(buffer) struct buffer payload = {0};
    if (!base64_read(json_get_text(envelope, "payload"), &payload))
        return fail_envelope(error, "its payload is damaged: it is not base64");
    const cJSON *entry = json_get(envelope, "signatures")->child;
    const int result = check ? check(entry, &payload, keys, error) : 0;
    if (result < 0)
        return result;
    return read_statement(&payload, statement, error);
}
