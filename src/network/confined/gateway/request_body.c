#include "network/confined/gateway/request_body.h"

#include "base/arena.h"

#include <stdatomic.h>
#include <strings.h>
#define ZLIB_CONST
#include <zlib.h>
#include <zstd.h>

enum {
    MIB = 1024 * 1024,
    STEP_BYTES = 256 * 1024,
    ZLIB_OR_GZIP_HEADER = 32,
};

static atomic_size_t all_bodies;

enum body_coding body_coding_named(const char *name)
{
    static const struct {
        const char *name;
        enum body_coding coding;
    } table[] = {{"identity", CODING_NONE},
                 {"gzip", CODING_ZLIB},
                 {"x-gzip", CODING_ZLIB},
                 {"deflate", CODING_ZLIB},
                 {"zstd", CODING_ZSTD}};
    for (size_t i = 0; i < COUNT(table); i++)
        if (strcasecmp(name, table[i].name) == 0)
            return table[i].coding;
    return CODING_UNKNOWN;
}

static bool charge(struct request_body *body, size_t size)
{
    body->charged += size;
    return atomic_fetch_add(&all_bodies, size) + size <= (size_t)ALL_BODIES_MIB_MAX * MIB &&
           body->charged <= body->mib_max * MIB;
}

/* This and the next function advance both buffers, and give false for damaged input. */
static bool step_zlib(struct request_body *body, ZSTD_inBuffer *in, ZSTD_outBuffer *out)
{
    z_stream *stream = body->decoder;
    if (!stream) {
        stream = body->decoder = must_realloc(NULL, sizeof *stream);
        *stream = (z_stream){0};
        if (inflateInit2(stream, MAX_WBITS + ZLIB_OR_GZIP_HEADER) != Z_OK)
            return false;
    }
    stream->next_in = (const Bytef *)in->src + in->pos;
    stream->avail_in = (uInt)(in->size - in->pos);
    stream->next_out = out->dst;
    stream->avail_out = (uInt)out->size;
    const int code = inflate(stream, Z_NO_FLUSH);
    in->pos = in->size - stream->avail_in;
    out->pos = out->size - stream->avail_out;
    body->in_stream = code != Z_STREAM_END;
    /* Another member of a gzip file may follow. */
    return code == Z_OK || code == Z_BUF_ERROR ||
           (code == Z_STREAM_END && inflateReset(stream) == Z_OK);
}

static bool step_zstd(struct request_body *body, ZSTD_inBuffer *in, ZSTD_outBuffer *out)
{
    if (!body->decoder && !(body->decoder = ZSTD_createDCtx()))
        return false;
    const size_t code = ZSTD_decompressStream(body->decoder, out, in);
    body->in_stream = code != 0;
    return !ZSTD_isError(code);
}

static enum body_result unpack(struct request_body *body, const char *bytes, size_t size)
{
    ZSTD_inBuffer in = {bytes, size, 0};
    for (;;) {
        ZSTD_outBuffer out = {buffer_reserve(&body->text, STEP_BYTES), STEP_BYTES, 0};
        if (!(body->coding == CODING_ZSTD ? step_zstd : step_zlib)(body, &in, &out))
            return BODY_DAMAGED;
        buffer_commit(&body->text, out.pos);
        if (!charge(body, out.pos))
            return BODY_TOO_LARGE;
        if (in.pos == in.size && (out.pos < out.size || !body->in_stream))
            return BODY_FINE;
    }
}

enum body_result request_body_add(struct request_body *body, const char *bytes, size_t size)
{
    body->received += size;
    if (body->received > body->mib_max * MIB)
        return BODY_TOO_LARGE;
    if (body->coding != CODING_NONE)
        return unpack(body, bytes, size);
    if (!charge(body, size))
        return BODY_TOO_LARGE;
    buffer_append(&body->text, bytes, size);
    return BODY_FINE;
}

void request_body_release(struct request_body *body)
{
    if (body->decoder && body->coding == CODING_ZSTD) {
        ZSTD_freeDCtx(body->decoder);
    } else if (body->decoder) {
        inflateEnd(body->decoder);
        free(body->decoder);
    }
    all_bodies -= body->charged;
    buffer_release(&body->text);
    *body = (struct request_body){0};
}
