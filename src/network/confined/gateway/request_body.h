/* A request's body as it arrives: unpacked if it is compressed, and kept within limits. */
#pragma once

#include "base/buffer.h"

#include <stdbool.h>

enum {
    ALL_BODIES_MIB_MAX = 256
};

enum body_coding {
    CODING_NONE,
    CODING_ZLIB, /* gzip or deflate */
    CODING_ZSTD,
    CODING_UNKNOWN,
};

enum body_result {
    BODY_FINE,
    BODY_TOO_LARGE, /* alone, or together with the other requests' bodies */
    BODY_DAMAGED,
};

/* Set the first two members, and zero the rest. */
struct request_body {
    enum body_coding coding;
    size_t mib_max;
    struct buffer text;

    size_t charged; /* its part of what all bodies hold */
    size_t received;
    void *decoder;
    bool in_stream; /* a compressed stream has not come to its end */
};

/* For the value of a Content-Encoding header. */
enum body_coding body_coding_named(const char *name);
enum body_result request_body_add(struct request_body *body, const char *bytes, size_t size);
void request_body_release(struct request_body *body);
