#include "base/arena.h"

#include "base/error.h"
#include "base/units.h"

#include <stdalign.h>
#include <stdarg.h>
#include <stdint.h>
#include <stdio.h>
#include <string.h>
#include <sys/mman.h>

enum {
#ifdef __SANITIZE_ADDRESS__
    BLOCK_BYTES = 0, /* each allocation is a block of its own, so that ASan sees overruns */
#else
    BLOCK_BYTES = 32 * 1024,
#endif
    LARGE_BYTES = 8 * PAGE_BYTES,
};

struct arena_block {
    struct arena_block *next;
    size_t used;
    size_t size;
    alignas(max_align_t) char bytes[];
};

void *must_realloc(void *pointer, size_t size)
{
    void *resized = realloc(pointer, size ? size : 1);
    if (!resized) {
        fputs("tallybox: out of memory\n", stderr);
        _exit(EXIT_REFUSED);
    }
    return resized;
}

void *arena_alloc(struct arena *arena, size_t size)
{
    const size_t padded = (size + alignof(max_align_t) - 1) & ~(alignof(max_align_t) - 1);
    struct arena_block *block = arena->blocks;
    if (!block || block->used + padded > block->size) {
        const size_t room = size > BLOCK_BYTES ? size : BLOCK_BYTES;
        block = must_realloc(NULL, sizeof *block + room);
        /* Map a large block at once: zeroing it with a fault for each page is 3 times slower. */
        const size_t skipped = -(uintptr_t)block % PAGE_BYTES;
        if (size >= LARGE_BYTES)
            madvise((char *)block + skipped, size - skipped, MADV_POPULATE_WRITE);
        *block = (struct arena_block){.next = arena->blocks, .size = room};
        arena->blocks = block;
    }
    char *start = block->bytes + block->used;
    block->used += padded;
    return memset(start, 0, size);
}

void *arena_duplicate(struct arena *arena, const void *value, size_t size)
{
    return memcpy(arena_alloc(arena, size), value, size);
}

char *arena_bytes(struct arena *arena, const void *bytes, size_t size)
{
    char *copy = arena_alloc(arena, size + 1);
    if (size)
        memcpy(copy, bytes, size);
    return copy;
}

char *arena_text(struct arena *arena, const char *text)
{
    return text ? arena_bytes(arena, text, strlen(text)) : NULL;
}

char *arena_printf(struct arena *arena, const char *format, ...)
{
    va_list arguments;
    va_start(arguments, format);
    const int length = vsnprintf(NULL, 0, format, arguments);
    va_end(arguments);

    const size_t size = length > 0 ? (size_t)length + 1 : 1;
    char *text = arena_alloc(arena, size);
    va_start(arguments, format);
    vsnprintf(text, size, format, arguments);
    va_end(arguments);
    return text;
}

void arena_release(struct arena *arena)
{
    while (arena->blocks) {
        struct arena_block *block = arena->blocks;
        arena->blocks = block->next;
        free(block);
    }
}

void *list_grow(struct arena *arena, void *items, size_t count, size_t *capacity, size_t item_size)
{
    if (items && count + 1 < *capacity) {
        memset((char *)items + (count + 1) * item_size, 0, item_size);
        return items;
    }
    *capacity = count ? 2 * (count + 1) : 8;
    void *larger = arena_alloc(arena, *capacity * item_size);
    if (items)
        memcpy(larger, items, count * item_size);
    return larger;
}

struct strings strings_of(struct arena *arena, const char *const *words)
{
    struct strings strings = {0};
    strings_add_words(arena, &strings, words);
    return strings;
}

void strings_add_words(struct arena *arena, struct strings *strings, const char *const *words)
{
    for (; *words; words++)
        list_add(arena, strings, *words);
}

bool strings_contain(const struct strings *strings, const char *text)
{
    list_each (item, strings)
        if (strcmp(*item, text) == 0)
            return true;
    return false;
}

void strings_add_once(struct arena *arena, struct strings *strings, const char *text)
{
    if (!strings_contain(strings, text))
        list_add(arena, strings, text);
}

static const char **environment_find(const struct strings *env, const char *name)
{
    const size_t length = strlen(name);
    list_each (entry, env)
        if (strncmp(*entry, name, length) == 0 && (*entry)[length] == '=')
            return entry;
    return NULL;
}

void environment_set(struct arena *arena, struct strings *env, const char *name, const char *value)
{
    const char *entry = arena_printf(arena, "%s=%s", name, value);
    const char **earlier = environment_find(env, name);
    if (earlier)
        *earlier = entry;
    else
        list_add(arena, env, entry);
}

const char *environment_get(const struct strings *env, const char *name)
{
    const char **entry = environment_find(env, name);
    return entry ? *entry + strlen(name) + 1 : NULL;
}
