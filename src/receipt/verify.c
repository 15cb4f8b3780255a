/*
 * The part of envelope.h that needs elliptic curves, apart so that the worker does not load them.
 */
#include "base/text.h"
#include "receipt/base64.h"
#include "receipt/envelope.h"

static int check_signature(const cJSON *entry, const struct buffer *payload,
                           const struct public_key *key, struct error *error)
{
    scoped(buffer) struct buffer own_id = {0};
    envelope_append_key_id(&own_id, key);
    const char *id = json_get_text(entry, "keyid");
    if (id && *id && !text_equal(id, own_id.data)) {
        error_set(error, REASON_LAUNCHER_ERROR,
                  "its signature names the key %.60s, not the trusted key %s", id, own_id.data);
        return ENVELOPE_OTHER_KEY;
    }
    scoped(buffer) struct buffer signature = {0};
    scoped(buffer) struct buffer message = {0};
    envelope_append_signed_bytes(&message, payload);
    if (!base64_read(json_get_text(entry, "sig"), &signature) ||
        signature.size != ED25519_SIGNATURE_SIZE ||
        !ed25519_sha512_verify(key->bytes, message.size, (uint8_t *)message.data,
                               (uint8_t *)signature.data))
        return fail(error, REASON_LAUNCHER_ERROR,
                    "its signature does not match: it is forged or damaged");
    return 0;
}

int envelope_open(const struct buffer *bytes, const struct public_key *key,
                  struct statement *statement, struct error *error)
{
    return envelope_read(bytes, key ? check_signature : NULL, key, statement, error);
}
