/*
 * The part of envelope.h that needs elliptic curves, apart so that the worker does not load them.
 */
#include "base/text.h"
#include "receipt/base64.h"
#include "receipt/envelope.h"

static bool is_named(const char *id, const struct public_key *key)
{
    scoped(buffer) struct buffer own_id = {0};
    envelope_append_key_id(&own_id, key);
    return text_equal(id, own_id.data);
}

static int check_signature(const cJSON *entry, const struct buffer *payload,
                           const struct public_keys *keys, struct error *error)
{
    scoped(buffer) struct buffer signature = {0};
    scoped(buffer) struct buffer message = {0};
    const char *id = json_get_text(entry, "keyid");
    const bool is_whole = base64_read(json_get_text(entry, "sig"), &signature) &&
                          signature.size == ED25519_SIGNATURE_SIZE;
    bool is_trusted = false;
    envelope_append_signed_bytes(&message, payload);
    list_each (key, keys) {
        if (id && *id && !is_named(id, key))
            continue;
        is_trusted = true;
        if (is_whole && ed25519_sha512_verify(key->bytes, message.size, (uint8_t *)message.data,
                                              (uint8_t *)signature.data))
            return 0;
    }
    if (is_trusted)
        return fail(error, REASON_LAUNCHER_ERROR,
                    "its signature does not match: it is forged or damaged");
    scoped(buffer) struct buffer trusted = {0};
    if (keys->count == 1)
        envelope_append_key_id(&trusted, keys->items);
    error_set(error, REASON_LAUNCHER_ERROR, "its signature names the key %.60s, not %s%s", id,
              trusted.size ? "the trusted key " : "one of the trusted keys", buffer_text(&trusted));
    return ENVELOPE_OTHER_KEY;
}

int envelope_open(const struct buffer *bytes, const struct public_keys *keys,
                  struct statement *statement, struct error *error)
{
    return envelope_read(bytes, keys ? check_signature : NULL, keys, statement, error);
}
