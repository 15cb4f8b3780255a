#include "network/confined/apis/truncate_strings.h"

#include <string.h>

/* Whether the byte at `place` is escaped, given whether the one at `start` is. */
static bool is_escaped(const char *start, const char *place, bool start_escaped)
{
    const char *run = place;
    while (run > start && run[-1] == '\\')
        run--;
    return (place - run + (run == start && start_escaped)) % 2;
}

/* Returns the string's closing quote, or `end`. */
static const char *skip_string(struct truncator *truncator, const char *at, const char *end)
{
    for (;;) {
        const char *quote = memchr(at, '"', (size_t)(end - at));
        truncator->escaped = is_escaped(at, quote ? quote : end, truncator->escaped);
        if (!quote || !truncator->escaped)
            return quote ? quote : end;
        truncator->escaped = false;
        at = quote + 1;
    }
}

static void follow(struct truncator *state, char byte)
{
    if (byte == '"' && !state->escaped) {
        *state = (struct truncator){.in_string = !state->in_string};
    } else if (state->in_string) {
        state->digits = state->escaped && byte == 'u' ? 4 : state->digits - (state->digits > 0);
        state->escaped = !state->escaped && byte == '\\';
        state->dropping =
            ++state->length >= TRUNCATED_STRING_BYTES && !state->escaped && !state->digits;
    }
}

void truncate_strings(struct truncator *truncator, struct buffer *out, const char *bytes,
                      size_t size)
{
    struct truncator state = *truncator;
    const char *end = bytes + size;
    for (const char *at = bytes; at < end;) {
        if (state.dropping) {
            at = skip_string(&state, at, end);
            state.dropping = at == end;
        }
        const char *kept = at;
        while (at < end && !state.dropping)
            follow(&state, *at++);
        buffer_append(out, kept, (size_t)(at - kept));
    }
    *truncator = state;
}
