/* What a child controls and the launcher reads: a program's first bytes, and a process's name. */
#include "base/text.h"
#include "plan/interpreter.h"
#include "sandbox/processes.h"

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
    scoped(arena) struct arena arena = {0};
    const struct interpreter found = interpreter_parse(&arena, (const char *)data, size);
    if ((found.path && strlen(found.path) > size) || (found.searched && !found.is_script))
        abort();

    const char *text = arena_bytes(&arena, data, size);
    struct process process = {0};
    process_parse(text, &process);
    const char *line =
        arena_printf(&arena, "9 (%s) S 7 9 1 0 -1 0 0 0 0 0 0 0 0 0 20 0 1 0 5 8192 2 0", text);
    if (!process_parse(line, &process) || process.parent != 7 ||
        process.resident_bytes != 2 * (uint64_t)getpagesize())
        abort();

    scoped(buffer) struct buffer shown = {0};
    text_append_printable(&shown, text);
    if (!utf8_valid(buffer_text(&shown), shown.size) || strpbrk(buffer_text(&shown), "\033\n\r"))
        abort();
    return 0;
}
