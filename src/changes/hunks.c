#include "changes/hunks.h"

#include "base/text.h"

#define HUNK_START "\n@@ -"

enum {
    MANY_HUNKS = 16
};

/* Each pair of numbers is for the old version and the new. Lines count from 1. */
struct hunk {
    size_t starts[2];
    size_t counts[2];
    const char *body;
    const char *end;
};

/* The newline before the next hunk's header. No line of a hunk's body starts as a header does. */
static const char *find_hunk(const char *from, const char *end)
{
    return memmem(from, (size_t)(end - from), HUNK_START, strlen(HUNK_START));
}

bool hunks_are_many(const char *part, size_t size)
{
    const char *found = find_hunk(part, part + size);
    for (int count = 1; found && count < MANY_HUNKS; count++)
        found = find_hunk(found + 1, part + size);
    return found != NULL;
}

/* Reads "@@ -START,COUNT +START,COUNT". False unless the body has just those lines. */
static bool read_hunk(const char *header, const char *end, struct hunk *hunk)
{
    size_t found[2] = {0};
    char *rest = (char *)header + strlen("@@");
    for (size_t side = 0; side < 2; side++) {
        if (!text_starts(rest, side ? " +" : " -"))
            return false;
        hunk->starts[side] = strtoull(rest + 2, &rest, 10);
        if (*rest != ',')
            return false;
        hunk->counts[side] = strtoull(rest + 1, &rest, 10);
    }
    const char *next = find_hunk(header, end);
    hunk->end = next ? next + 1 : end;
    hunk->body = text_next_line(header, end);
    for (const char *line = hunk->body; line < hunk->end; line = text_next_line(line, end)) {
        if (!*line || !strchr(" -+\\", *line))
            return false;
        found[0] += *line == ' ' || *line == '-';
        found[1] += *line == ' ' || *line == '+';
    }
    return found[0] && found[1] && memcmp(found, hunk->counts, sizeof found) == 0;
}

/* Goes over the base's lines, and gives them as context to `body`, unless that is NULL. */
static bool pass_lines(const struct buffer *base, const char **place, size_t count,
                       struct buffer *body)
{
    const char *const end = buffer_text(base) + base->size;
    for (; count && *place < end; count--) {
        const char *next = text_next_line(*place, end);
        if (body) {
            buffer_append(body, " ", 1);
            buffer_append(body, *place, (size_t)(next - *place));
        }
        *place = next;
    }
    return !count;
}

bool hunks_join(const char *part, size_t size, const struct buffer *base, bool reverse,
                struct buffer *out)
{
    scoped(buffer) struct buffer body = {0};
    const char *const end = part + size;
    const char *const first = find_hunk(part, end) + 1;
    const char *place = buffer_text(base);
    size_t passed[2] = {0};
    size_t above = 0;
    struct hunk hunk;
    for (const char *header = first; header < end; header = hunk.end) {
        if (!read_hunk(header, end, &hunk))
            return false;
        const size_t gap = hunk.starts[0] - 1 - passed[0];
        if (gap != hunk.starts[1] - 1 - passed[1] ||
            !pass_lines(base, &place, gap, header == first ? NULL : &body) ||
            !pass_lines(base, &place, hunk.counts[reverse], NULL))
            return false;
        buffer_append(&body, hunk.body, (size_t)(hunk.end - hunk.body));
        above = header == first ? gap : above;
        passed[0] += gap + hunk.counts[0];
        passed[1] += gap + hunk.counts[1];
    }
    buffer_append(out, part, (size_t)(first - part));
    buffer_printf(out, "@@ -%zu,%zu +%zu,%zu @@\n", above + 1, passed[0] - above, above + 1,
                  passed[1] - above);
    buffer_append(out, body.data, body.size);
    return true;
}
