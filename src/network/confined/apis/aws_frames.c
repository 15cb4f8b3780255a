#include "network/confined/apis/aws_frames.h"

#include "base/json.h"

#include <endian.h>
#include <nettle/base64.h>
#include <string.h>
#include <sys/param.h>
#include <zlib.h>

/* A frame is its size, its headers' size, a checksum, the headers, a payload and a checksum. */
enum {
    WORD_BYTES = 4,
    PRELUDE_BYTES = 3 * WORD_BYTES,
    FRAME_BYTES_MAX = 16 * 1024 * 1024,
};

/* A header of a frame. Each size precedes that many bytes; 7 is the type of a string. */
#define IS_EVENT                                                                                   \
    "\x0d:message-type\x07\x00\x05"                                                                \
    "event"

static size_t word_at(const struct buffer *frame, size_t place)
{
    uint32_t word;
    memcpy(&word, frame->data + place, sizeof word);
    return be32toh(word);
}

static bool has_checksum_at(const struct buffer *frame, size_t place)
{
    return crc32(0, (const Bytef *)frame->data, (uInt)place) == word_at(frame, place);
}

static bool prelude_is_valid(const struct buffer *frame)
{
    return has_checksum_at(frame, PRELUDE_BYTES - WORD_BYTES) &&
           word_at(frame, 0) <= FRAME_BYTES_MAX &&
           word_at(frame, WORD_BYTES) + PRELUDE_BYTES + WORD_BYTES <= word_at(frame, 0);
}

static bool unwrap(const struct buffer *frame, struct buffer *event)
{
    const size_t headers_size = word_at(frame, WORD_BYTES);
    const size_t payload_at = PRELUDE_BYTES + headers_size;
    const size_t payload_end = frame->size - WORD_BYTES;
    if (!has_checksum_at(frame, payload_end))
        return false;
    if (!memmem(frame->data + PRELUDE_BYTES, headers_size, IS_EVENT, sizeof IS_EVENT - 1)) {
        buffer_append_text(event, "{\"type\":\"error\"}");
        return true;
    }

    struct error unused;
    scoped(json) cJSON *payload =
        json_parse(frame->data + payload_at, payload_end - payload_at, JSON_FOREIGN, &unused);
    const char *text = json_get_text(payload, "bytes") ?: "";
    size_t size = BASE64_DECODE_LENGTH(strlen(text));
    struct base64_decode_ctx decoder;
    base64_decode_init(&decoder);
    if (!base64_decode_update(&decoder, &size, (uint8_t *)buffer_reserve(event, size), strlen(text),
                              text))
        return false;
    buffer_commit(event, size);
    return true;
}

const char *aws_frames_add(struct aws_frames *frames, const char *at, const char *end,
                           struct buffer *event)
{
    struct buffer *frame = &frames->frame;
    if (frames->broken)
        return end;
    const bool has_prelude = frame->size >= PRELUDE_BYTES;
    const size_t wanted = has_prelude ? word_at(frame, 0) : PRELUDE_BYTES;
    const size_t size = MIN(wanted - frame->size, (size_t)(end - at));
    buffer_append(frame, at, size);
    if (frame->size == wanted) {
        frames->broken = has_prelude ? !unwrap(frame, event) : !prelude_is_valid(frame);
        if (has_prelude)
            frame->size = 0;
    }
    return at + size;
}

void aws_frames_release(struct aws_frames *frames)
{
    buffer_release(&frames->frame);
}
