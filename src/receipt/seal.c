/* The signing half of envelope.h, apart so that a program which only verifies does not link it. */
#include "receipt/base64.h"
#include "receipt/envelope.h"

static void add_subject(cJSON *subjects, const char *name, const struct digest *digest)
{
    cJSON *subject = json_add_object(subjects, NULL);
    json_add_text(subject, "name", name);
    json_add_text(json_add_object(subject, "digest"), "sha256", digest->hex);
}

static void append_statement(struct buffer *out, const struct statement *statement)
{
    scoped(json) cJSON *json = cJSON_CreateObject();
    json_add_text(json, "_type", STATEMENT_TYPE);
    cJSON *subjects = json_add_array(json, "subject");
    add_subject(subjects, statement->subject_name, &statement->subject_digest);
    if (statement->second_digest.hex[0])
        add_subject(subjects, statement->second_name, &statement->second_digest);
    json_add_text(json, "predicateType", statement->predicate_type);
    cJSON_AddItemReferenceToObject(json, "predicate", statement->predicate);
    json_print(out, json, JSON_COMPACT);
}

void envelope_seal(const struct statement *statement, const struct signing_key *key,
                   struct buffer *out)
{
    scoped(buffer) struct buffer payload = {0};
    scoped(buffer) struct buffer message = {0};
    append_statement(&payload, statement);
    envelope_append_signed_bytes(&message, &payload);
    uint8_t signature[ED25519_SIGNATURE_SIZE];
    const struct public_key public = signing_key_public(key);
    ed25519_sha512_sign(public.bytes, key->secret, message.size, (uint8_t *)message.data,
                        signature);

    /* Every value is base64 or a constant, so nothing needs escaping. */
    buffer_append_text(out, "{\"payloadType\":\"" PAYLOAD_TYPE "\",\"payload\":\"");
    base64_append(out, payload.data, payload.size);
    buffer_append_text(out, "\",\"signatures\":[{\"keyid\":\"");
    envelope_append_key_id(out, &public);
    buffer_append_text(out, "\",\"sig\":\"");
    base64_append(out, signature, sizeof signature);
    buffer_append_text(out, "\"}]}\n");
}
