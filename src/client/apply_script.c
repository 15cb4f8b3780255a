#include "client/apply_script.h"

#include "base/path.h"
#include "base/text.h"
#include "changes/moves.h"

#include <sys/param.h>

enum {
    PATHS_AT_ONCE = 25, /* so that even the longest fit in a command line */
    BYTES_AT_ONCE = 1 << 16,
};

/* A file that cannot be removed, as in a read-only directory, is overwritten instead. */
static const char functions[] =
    "remove() { rm -rf \"$@\" 2>/dev/null || :; }\n"
    "tidy() { rmdir -p \"$@\" 2>/dev/null || :; }\n"
    "room() { [ ! -d \"$1\" ] || rm -rf \"$1\"; [ -d \"${1%/*}\" ] || mkdir -p \"${1%/*}\"; }\n"
    "move() { if [ -e \"$1\" ] || [ -L \"$1\" ]; then room \"$2\"; mv \"$1\" \"$2\"; fi; }\n";

static void append_path(struct buffer *script, const char *path)
{
    buffer_append_text(script, "./");
    text_append_shell_word(script, path);
}

static void append_call(struct buffer *script, const char *command, const char *const *paths,
                        size_t count)
{
    buffer_append_text(script, command);
    for (size_t i = 0; i < count; i++) {
        buffer_append_text(script, " ");
        append_path(script, paths[i]);
    }
    buffer_append_text(script, "\n");
}

static void append_calls(struct buffer *script, const char *command, const struct strings *paths)
{
    for (size_t i = 0; i < paths->count; i += PATHS_AT_ONCE)
        append_call(script, command, paths->items + i, MIN(paths->count - i, PATHS_AT_ONCE));
}

/* printf is built into the shell, so a file costs no process. */
static void append_contents(struct buffer *script, const char *path, const struct buffer *bytes)
{
    for (size_t start = 0; !start || start < bytes->size; start += BYTES_AT_ONCE) {
        buffer_append_text(script, "printf '");
        for (size_t i = start; i < MIN(bytes->size, start + BYTES_AT_ONCE); i++) {
            const unsigned char byte = (unsigned char)bytes->data[i];
            if (byte == '\n' || (byte >= ' ' && byte <= '~' && !strchr("%-'\\", byte)))
                buffer_append(script, &byte, 1);
            else
                buffer_printf(script, "\\%03o", byte);
        }
        buffer_append_text(script, start ? "' >>" : "' >");
        append_path(script, path);
        buffer_append_text(script, "\n");
    }
}

static int append_file(struct buffer *script, int source_fd, const struct staged_file *file)
{
    scoped(buffer) struct buffer bytes = {0};
    if (staged_read(source_fd, file->path, &bytes, &(struct file_version){0}) < 0)
        return -1;
    append_call(script, "room", &file->path, 1);
    if (file->after.mode != FILE_LINK) {
        append_contents(script, file->path, &bytes);
        return 0;
    }
    buffer_append_text(script, "ln -s -- ");
    text_append_shell_word(script, buffer_text(&bytes));
    append_call(script, "", &file->path, 1);
    return 0;
}

/* Each file waits under a spare name, since one may take another's place or lie inside another. */
static void append_moves(struct arena *arena, struct buffer *script,
                         const struct staged_moves *moves)
{
    struct staged_moves waiting = {0};
    for (size_t i = moves->count; i-- > 0;) {
        const struct staged_move *move = &moves->items[i];
        const char *spare = arena_printf(arena, ".tallybox-%zu.moved", i);
        /* The run's own landing sets aside a file that is gone, and whose place is taken. */
        if (move_sets_aside(move)) {
            append_call(script, "remove", &move->from, 1);
            continue;
        }
        append_call(script, "move", WORDS(move->from, spare), 2);
        list_add(arena, &waiting, (struct staged_move){spare, move->to});
    }
    list_sort(&waiting, staged_compare_targets);
    list_each (move, &waiting)
        append_call(script, "move", WORDS(move->from, move->to), 2);
}

/*
 * The run's patch would go without any new file that git ignores, unless the index has it. Only a
 * copy that is mounted in the workspace's place is sure to have a private index.
 */
static void append_tracking(struct buffer *script, const char *workspace,
                            const struct strings *added)
{
    if (!added->count)
        return;
    buffer_append_text(script, "[ \"$(pwd -P)\" != ");
    text_append_shell_word(script, workspace);
    buffer_append_text(script, " ] || {\n");
    append_calls(script, "printf '%s\\000'", added);
    buffer_append_text(script,
                       "} | git update-index --add --replace -z --stdin 2>/dev/null || :\n");
}

/* A file that is overwritten keeps its permissions, but so would its hard links get the change. */
static bool can_overwrite(const struct landing_spec *spec, int workspace_fd,
                          const struct staged_file *file)
{
    struct stat status;
    return !spec->moves.count && S_ISREG(file->after.mode) &&
           staged_status(workspace_fd, file->path, &status) == 0 && S_ISREG(status.st_mode) &&
           status.st_nlink == 1 && (status.st_mode & S_IWUSR);
}

int landing_script(const struct landing_spec *spec, const struct locked_workspace *workspace,
                   struct buffer *script)
{
    scoped(arena) struct arena arena = {0};
    struct strings old = {0};
    struct strings added = {0};
    struct strings executable = {0};
    struct strings plain = {0};
    struct strings emptied = {0};
    list_each (file, &spec->files) {
        if (file->before.mode && !can_overwrite(spec, workspace->fd, file))
            list_add(&arena, &old, file->path);
        if (!file->after.mode && strchr(file->path, '/'))
            list_add(&arena, &emptied, path_parent(&arena, file->path));
    }
    paths_sort_unique(&emptied);
    buffer_append_text(script, functions);
    append_calls(script, "remove", &old);
    append_moves(&arena, script, &spec->moves);
    list_each (file, &spec->files) {
        if (!file->after.mode || file->outside_patch)
            continue;
        if (append_file(script, spec->source_fd, file) < 0)
            return -1;
        if (!file->before.mode)
            list_add(&arena, &added, file->path);
        if (file->after.mode == FILE_EXECUTABLE)
            list_add(&arena, &executable, file->path);
        if (file->after.mode == FILE_PLAIN && file->before.mode == FILE_EXECUTABLE)
            list_add(&arena, &plain, file->path);
    }
    append_calls(script, "chmod u+x", &executable);
    append_calls(script, "chmod a-x", &plain);
    append_calls(script, "tidy", &emptied);
    append_tracking(script, workspace->path, &added);
    return 0;
}
