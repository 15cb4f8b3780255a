/* Reads the input as a commit's message, as a proof's payload, and as a patch. */
#include "client/trailer.h"
#include "base/text.h"
#include "git/patch_lines.h"
#include "receipt/base64.h"

#include <assert.h>

static void read_message(const char *message)
{
    static const struct public_key key = {{1}};
    scoped(buffer) struct buffer value = {0};
    scoped(proof) struct proof proof = {0};
    struct error error;
    if (!trailer_find(message, PROOF_TRAILER, &value))
        return;
    assert(strcasestr(message, PROOF_TRAILER ":") && !strpbrk(buffer_text(&value), " \r\n"));
    assert(proof_open(&value, ONE_KEY(key), &proof, &error) < 0);
    if (proof_open(&value, NULL, &proof, &error) == 0)
        assert(proof.run_id && digest_text_valid(proof.lines.hex));
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
    scoped(buffer) struct buffer message = {0};
    buffer_append(&message, data, size);
    read_message(buffer_text(&message));
    FILE *patch = fmemopen((char *)buffer_text(&message), message.size, "r");
    patch_lines_digest(patch);
    (void)fclose(patch);

    /* Whatever comes before it, the last trailer is the one that is read. */
    scoped(buffer) struct buffer envelope = {0};
    scoped(buffer) struct buffer found = {0};
    buffer_append_text(&envelope, "{\"payloadType\":\"" PAYLOAD_TYPE
                                  "\",\"signatures\":[{\"sig\":\"\"}],\"payload\":\"");
    base64_append(&envelope, data, size);
    buffer_append_text(&envelope, "\"}");
    message.size = strlen(buffer_text(&message));
    buffer_printf(&message, "\n\n" PROOF_TRAILER ": %s\n", envelope.data);
    assert(trailer_find(message.data, PROOF_TRAILER, &found) &&
           text_equal(found.data, envelope.data));
    read_message(message.data);
    return 0;
}
