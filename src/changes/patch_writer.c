/* The writer speaks git-fast-import(1): it makes one commit for each side, for git to compare. */
#include "changes/patch_writer.h"

#include "base/lists.h"
#include "base/text.h"
#include "changes/window.h"
#include "git/dialogue.h"
#include "git/object_id.h"

#include <limits.h>

#define HEADER_START "diff --git "

enum {
    BATCH_BYTES = 32 * 1024,
    LARGE_BYTES = 4 << 20,
    SAMPLED_BYTES = 64 * 1024,
};

struct windowed_file {
    const char *header; /* the first line of its part of the patch */
    const char *ids;    /* of the whole versions, as an `index` line has them */
    size_t lines_above;
};

bool patch_is_text(const struct file_version *version, const struct buffer *bytes)
{
    return S_ISREG(version->mode) && !memchr(buffer_text(bytes), '\0', bytes->size);
}

static bool send_unsent(struct patch_writer *writer)
{
    const bool sent = git_process_send(&writer->importer, writer->unsent.data, writer->unsent.size);
    writer->unsent.size = 0;
    return sent;
}

/* Git's importer hashes a blob four times, which for a large one takes longer than a process. */
static int name_large_blob(struct patch_writer *writer, const struct buffer *bytes,
                           struct buffer *commit, struct error *error)
{
    scoped(buffer) struct buffer id = {0};
    const struct git_call call = {WORDS("hash-object", "-w", "--stdin"),
                                  .scratch = writer->scratch};
    if (git_call_run(&call, bytes, &id, error) < 0)
        return -1;
    buffer_append_text(commit, text_trimmed(&writer->arena, buffer_text(&id)));
    return 0;
}

static int name_small_blob(struct patch_writer *writer, const struct buffer *bytes,
                           struct buffer *commit, struct error *error)
{
    buffer_printf(commit, ":%zu", ++writer->blobs);
    buffer_printf(&writer->unsent, "blob\nmark :%zu\ndata %zu\n", writer->blobs, bytes->size);
    buffer_append(&writer->unsent, bytes->data, bytes->size);
    if (writer->unsent.size < BATCH_BYTES || send_unsent(writer))
        return 0;
    if (git_process_wait(&writer->importer, error) < 0)
        return -1;
    return fail(error, REASON_LAUNCHER_ERROR, "git did not take all of the files");
}

static int add_version(struct patch_writer *writer, struct buffer *commit, const char *path,
                       enum file_mode mode, const struct buffer *bytes, const struct window *window,
                       struct error *error)
{
    const struct buffer shown = {(char *)buffer_text(bytes) + window->bytes_above,
                                 .size = bytes->size - window->bytes_above - window->bytes_below};
    if (mode == FILE_ABSENT)
        return 0;
    buffer_printf(commit, "M %o ", mode);
    if ((shown.size >= LARGE_BYTES ? name_large_blob : name_small_blob)(writer, &shown, commit,
                                                                        error) < 0)
        return -1;
    buffer_append_text(commit, " ");
    git_append_quoted(commit, path);
    buffer_append_text(commit, "\n");
    return 0;
}

/* In an archive, an image or a model, no value of a byte is much more common than the others. */
static bool seems_compressed(const struct buffer *bytes)
{
    unsigned counts[UCHAR_MAX + 1] = {0};
    const size_t step = bytes->size / SAMPLED_BYTES;
    for (size_t i = 0; step && i < SAMPLED_BYTES; i++)
        if (++counts[(unsigned char)bytes->data[i * step + i % step]] >
            4 * SAMPLED_BYTES / COUNT(counts))
            return false;
    return step > 0;
}

static void note_binary(struct patch_writer *writer, const struct buffer *bytes)
{
    writer->binary_bytes[!seems_compressed(bytes)] += bytes->size;
}

static const char *blob_id(struct patch_writer *writer, const struct buffer *bytes)
{
    const size_t id_size = writer->sha256_ids ? GIT_SHA256_SIZE : GIT_SHA1_SIZE;
    return git_id_text(&writer->arena, id_size,
                       git_object_id(id_size, "blob", bytes->data, bytes->size).bytes);
}

/* Git quotes a path only if some byte of it needs a backslash. */
static const char *header_of(struct arena *arena, const char *path)
{
    scoped(buffer) struct buffer quoted = {0};
    git_append_quoted(&quoted, path);
    if (!strchr(quoted.data, '\\'))
        return arena_printf(arena, HEADER_START "a/%s b/%s\n", path, path);
    return arena_printf(arena, HEADER_START "\"a/%s \"b/%s\n", quoted.data + 1, quoted.data + 1);
}

int patch_writer_add(struct patch_writer *writer, const struct staged_file *file,
                     const struct buffer *before, const struct buffer *after, struct error *error)
{
    struct window window = {0};
    if (!writer->scratch) {
        writer->scratch = git_scratch_open(writer->parent, writer->sha256_ids, error);
        const struct git_call call = {
            WORDS("fast-import", "--quiet", "--done", "--depth=0", "--force"),
            .scratch = writer->scratch};
        if (!writer->scratch || git_process_start(&call, &writer->importer, error) < 0)
            return -1;
    }
    const bool is_text[] = {patch_is_text(&file->before, before),
                            patch_is_text(&file->after, after)};
    if (!is_text[0])
        note_binary(writer, before);
    if (!is_text[1])
        note_binary(writer, after);
    if (is_text[0] && is_text[1] && window_find(before, after, &window)) {
        const char *ids =
            arena_printf(&writer->arena, "%s..%s", blob_id(writer, before), blob_id(writer, after));
        list_add(
            &writer->arena, &writer->windowed,
            (struct windowed_file){header_of(&writer->arena, file->path), ids, window.lines_above});
    }
    writer->has_unclear_header = writer->has_unclear_header || strstr(file->path, " /");
    if (add_version(writer, &writer->commits[0], file->path, file->before.mode, before, &window,
                    error) < 0)
        return -1;
    return add_version(writer, &writer->commits[1], file->path, file->after.mode, after, &window,
                       error);
}

/* Quotes a header in which a directory's name ends in a space. Git cannot read it back unquoted. */
static void append_header(struct buffer *patch, const char *line, size_t size)
{
    static const char start[] = HEADER_START "a/";
    const char *path = line + strlen(start);
    const size_t length =
        text_starts(line, start) ? (size - strlen(start) - strlen(" b/\n")) / 2 : 0;
    if (length && memmem(path, length, " /", 2))
        buffer_printf(patch, HEADER_START "\"a/%.*s\" \"b/%.*s\"\n", (int)length, path, (int)length,
                      path);
    else
        buffer_append(patch, line, size);
}

/* The line is "@@ -START,COUNT +START,COUNT @@", and either count may be left out. */
static void append_hunk_header(struct buffer *patch, const char *line, size_t size,
                               size_t lines_above)
{
    char *old_rest;
    char *new_rest;
    const size_t old_start = strtoull(line + strlen("@@ -"), &old_rest, 10);
    const char *plus = strchrnul(old_rest, '+');
    const size_t new_start = strtoull(plus, &new_rest, 10);
    buffer_printf(patch, "@@ -%zu%.*s+%zu%.*s", old_start + lines_above, (int)(plus - old_rest),
                  old_rest, new_start + lines_above, (int)(line + size - new_rest), new_rest);
}

static void append_line(struct buffer *patch, const char *line, size_t size,
                        const struct windowed_file *windowed)
{
    if (text_starts(line, HEADER_START)) {
        append_header(patch, line, size);
    } else if (windowed && text_starts(line, "index ")) {
        const char *mode = line + strlen("index ") + strcspn(line + strlen("index "), " \n");
        buffer_printf(patch, "index %s%.*s", windowed->ids, (int)(line + size - mode), mode);
    } else if (windowed && text_starts(line, "@@ -")) {
        append_hunk_header(patch, line, size, windowed->lines_above);
    } else {
        buffer_append(patch, line, size);
    }
}

static int compare_windowed(const void *left, const void *right)
{
    return strcmp(((const struct windowed_file *)left)->header,
                  ((const struct windowed_file *)right)->header);
}

/* Makes git's patch of what it was shown into one of the whole files. */
static int complete(struct patch_writer *writer, const struct buffer *made, struct buffer *patch,
                    struct error *error)
{
    size_t found = 0;
    const char *const end = made->data + made->size;
    const struct windowed_file *windowed = NULL;
    list_sort(&writer->windowed, compare_windowed);
    buffer_reserve(patch, made->size);
    for (const char *line = made->data, *next; line < end; line = next) {
        next = text_next_line(line, end);
        if (writer->windowed.count && text_starts(line, HEADER_START)) {
            const struct windowed_file key = {
                .header = arena_bytes(&writer->arena, line, (size_t)(next - line))};
            windowed = list_find(&writer->windowed, &key, compare_windowed);
            found += windowed != NULL;
        }
        append_line(patch, line, (size_t)(next - line), windowed);
    }
    if (found != writer->windowed.count)
        return fail(error, REASON_LAUNCHER_ERROR, "git's patch lacks a large file");
    return 0;
}

int patch_writer_finish(struct patch_writer *writer, struct buffer *patch, struct error *error)
{
    scoped(buffer) struct buffer made = {0};
    if (!writer->scratch)
        return 0;
    for (size_t i = 0; i < COUNT(writer->commits); i++)
        buffer_printf(&writer->unsent, "commit refs/%zu\ncommitter - <> 0 +0000\ndata 0\n%s\n", i,
                      buffer_text(&writer->commits[i]));
    buffer_append_text(&writer->unsent, "done\n");
    send_unsent(writer);
    /* Deflate is at its slowest on bytes that it cannot make smaller. */
    const bool compresses = 4 * writer->binary_bytes[1] >= writer->binary_bytes[0];
    const struct git_call diff = {
        WORDS("-c", compresses ? "core.looseCompression=1" : "core.looseCompression=0", "diff-tree",
              "--binary", "--full-index", "refs/0", "refs/1"),
        .scratch = writer->scratch};
    if (git_process_wait(&writer->importer, error) < 0)
        return -1;
    if (!writer->windowed.count && !writer->has_unclear_header)
        return git_call_run(&diff, NULL, patch, error);
    if (git_call_run(&diff, NULL, &made, error) < 0)
        return -1;
    return complete(writer, &made, patch, error);
}

void patch_writer_release(struct patch_writer *writer)
{
    git_process_release(&writer->importer);
    git_scratch_release(&writer->scratch);
    buffer_release(&writer->unsent);
    for (size_t i = 0; i < COUNT(writer->commits); i++)
        buffer_release(&writer->commits[i]);
    arena_release(&writer->arena);
}
