/* As an instruction file. Only comments are dropped from it, and each import follows an @ in it. */
#include "agent/confined/setup/imports.h"

#include <stdint.h>

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
    scoped(arena) struct arena arena = {0};
    const char *text = arena_bytes(&arena, data, size);
    for (int strips_comments = 0; strips_comments <= 1; strips_comments++) {
        scoped(buffer) struct buffer kept = {0};
        const struct strings paths = imports_find(&arena, text, strips_comments, &kept);
        if ((!strips_comments || !strstr(text, "<!--")) && !text_equal(text, buffer_text(&kept)))
            abort();
        list_each (path, &paths)
            if (!strchr(*path, ' ') && !strstr(text, arena_printf(&arena, "@%s", *path)))
                abort();
    }
    return 0;
}
