#include "git/dialogue.h"

#include "base/text.h"

#include <fcntl.h>

int git_dialogue_ask(struct git_dialogue *dialogue, const struct git_call *call,
                     const void *question, size_t size, struct error *error)
{
    if (!dialogue->answers) {
        if (git_process_start(call, &dialogue->process, error) < 0)
            return -1;
        dialogue->answers = fdopen(fcntl(dialogue->process.socket, F_DUPFD_CLOEXEC, 0), "r");
        if (!dialogue->answers)
            return fail_system(error, "cannot read git's output");
    }
    if (!git_process_send(&dialogue->process, question, size))
        return git_dialogue_fail(dialogue, error);
    return 0;
}

char *git_dialogue_read(struct git_dialogue *dialogue, struct arena *arena, char end,
                        struct error *error)
{
    scoped(memory) char *line = NULL;
    const ssize_t size = getdelim(&line, &(size_t){0}, end, dialogue->answers);
    if (size > 0 && line[size - 1] == end)
        return arena_bytes(arena, line, (size_t)size - 1);
    git_dialogue_fail(dialogue, error);
    return NULL;
}

static void close_answers(struct git_dialogue *dialogue)
{
    if (dialogue->answers)
        (void)fclose(dialogue->answers);
    dialogue->answers = NULL;
}

int git_dialogue_fail(struct git_dialogue *dialogue, struct error *error)
{
    close_answers(dialogue);
    if (git_process_wait(&dialogue->process, error) < 0)
        return -1;
    return fail(error, REASON_LAUNCHER_ERROR, "git gave no answer");
}

void git_dialogue_release(struct git_dialogue *dialogue)
{
    close_answers(dialogue);
    git_process_release(&dialogue->process);
}

/* The reply is "ID missing", or "ID TYPE SIZE", the object and a newline. */
int git_object_read(struct git_dialogue *dialogue, struct git_call where, const char *id,
                    size_t most, struct buffer *bytes, struct error *error)
{
    scoped(arena) struct arena arena = {0};
    const char *question = arena_printf(&arena, "%s\n", id);
    where.words = WORDS("cat-file", "--batch");
    if (git_dialogue_ask(dialogue, &where, question, strlen(question), error) < 0)
        return -1;
    const char *header = git_dialogue_read(dialogue, &arena, '\n', error);
    double size;
    if (!header)
        return -1;
    if (!number_parse(strrchr(header, ' ') ? strrchr(header, ' ') + 1 : "", &size))
        return 0;
    if (size > (double)most) {
        git_dialogue_release(dialogue);
        return fail(error, REASON_LAUNCHER_ERROR, "%s is larger than the limit of %zu MiB", id,
                    most >> 20);
    }
    if (!fread(buffer_reserve(bytes, (size_t)size + 1), (size_t)size + 1, 1, dialogue->answers))
        return git_dialogue_fail(dialogue, error);
    buffer_commit(bytes, (size_t)size);
    return 1;
}

void git_append_quoted(struct buffer *out, const char *path)
{
    static const char named[] = "\a\b\t\n\v\f\r\"\\";
    static const char names[] = "abtnvfr\"\\";
    buffer_append_text(out, "\"");
    for (; *path; path++) {
        const unsigned char byte = (unsigned char)*path;
        const char *found = strchr(named, *path);
        if (found)
            buffer_printf(out, "\\%c", names[found - named]);
        else if (byte < ' ' || byte > '~')
            buffer_printf(out, "\\%03o", byte);
        else
            buffer_append(out, path, 1);
    }
    buffer_append_text(out, "\"");
}
