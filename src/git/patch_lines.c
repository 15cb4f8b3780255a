#include "git/patch_lines.h"

#include "base/text.h"

enum place {
    BEFORE_FILE, /* also in a binary file's data */
    IN_HEADER,
    AFTER_CHANGE,
    AFTER_NEIGHBOUR, /* the unchanged line that follows a change */
    IN_CONTEXT,
};

struct reader {
    struct hasher hasher;
    enum place place;
    /* The last unchanged line or `index` line, in case it turns out to count. */
    struct buffer waiting;
};

static void hold(struct reader *reader, const char *line, size_t size)
{
    reader->waiting.size = 0;
    buffer_append(&reader->waiting, line, size);
}

/* Git quotes only a name that needs a backslash, but a run's patch quotes some others too. */
static void begin_file(struct reader *reader, const char *line)
{
    scoped(arena) struct arena arena = {0};
    if (!strchr(line, '\\'))
        line = text_replace(&arena, line, "\"", "");
    hasher_add(&reader->hasher, line, strlen(line));
    reader->place = IN_HEADER;
    reader->waiting.size = 0;
}

static void read_header_line(struct reader *reader, const char *line, size_t size)
{
    if (text_starts(line, "index ")) {
        hold(reader, line, strlen("index ") + strcspn(line + strlen("index "), " \n"));
    } else if (text_starts(line, "Binary files ") || text_starts(line, "GIT binary patch")) {
        buffer_append_text(&reader->waiting, "\n");
        hasher_add(&reader->hasher, reader->waiting.data, reader->waiting.size);
        reader->place = BEFORE_FILE;
    } else if (!text_starts(line, "--- ") && !text_starts(line, "+++ ")) {
        hasher_add(&reader->hasher, line, size);
    }
}

static void read_hunk_line(struct reader *reader, const char *line, size_t size)
{
    if (*line == '+' || *line == '-') {
        hasher_add(&reader->hasher, buffer_text(&reader->waiting), reader->waiting.size);
        reader->waiting.size = 0;
        reader->place = AFTER_CHANGE;
    } else if (*line == ' ' && reader->place == AFTER_CHANGE) {
        reader->place = AFTER_NEIGHBOUR;
    } else if (*line == ' ') {
        hold(reader, line, size);
        reader->place = IN_CONTEXT;
    }
    /* What is left is the note that a line has no newline, and it counts if that line does. */
    if (reader->place != IN_CONTEXT)
        hasher_add(&reader->hasher, line, size);
}

struct digest patch_lines_digest(FILE *patch)
{
    struct reader reader = {.place = BEFORE_FILE};
    scoped(memory) char *line = NULL;
    size_t room = 0;
    hasher_start(&reader.hasher);
    for (ssize_t size;
         (size = getline(&line, &room, patch)) > 0 && !text_equal(line, PATCH_END_LINE);) {
        if (text_starts(line, "diff --git ")) {
            begin_file(&reader, line);
        } else if (text_starts(line, "@@ ")) {
            reader.place = IN_CONTEXT;
            reader.waiting.size = 0;
        } else if (reader.place == IN_HEADER) {
            read_header_line(&reader, line, (size_t)size);
        } else if (reader.place != BEFORE_FILE) {
            read_hunk_line(&reader, line, (size_t)size);
        }
    }
    buffer_release(&reader.waiting);
    return hasher_finish(&reader.hasher);
}
