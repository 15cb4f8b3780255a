/* Amazon's binary event stream, in which Bedrock wraps each of a model's events. */
#pragma once

#include "base/buffer.h"

#include <stdbool.h>

/* Starts zeroed. */
struct aws_frames {
    struct buffer frame; /* as much of one as has come */
    bool broken;         /* a frame made no sense, so nothing more is read */
};

/*
 * Takes bytes from `at`, at least one and at most to the end of a frame, and returns the first that
 * it did not take. A frame that is then whole appends its event to `event`: the model's own JSON,
 * or {"type":"error"} for one of Bedrock's exceptions.
 */
const char *aws_frames_add(struct aws_frames *frames, const char *at, const char *end,
                           struct buffer *event);
void aws_frames_release(struct aws_frames *frames);
