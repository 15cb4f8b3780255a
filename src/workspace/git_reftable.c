/* The ref blocks of a reftable, as gitformat-reftable(5) describes them. */
#include "workspace/git_refs.h"

#include "base/text.h"

#include <limits.h>

enum value_type {
    VALUE_DELETED,
    VALUE_ID,
    VALUE_ID_AND_PEELED,
    VALUE_SYMBOLIC,
};

enum {
    HEADER_BYTES = 24, /* version 2 adds the name of the hash */
    RESTART_BYTES = 3,
};

static bool parse_value(struct arena *arena, struct git_cursor *block, uint64_t type,
                        size_t id_size, struct git_ref *ref)
{
    if (type == VALUE_DELETED || type > VALUE_SYMBOLIC)
        return type == VALUE_DELETED;
    const uint64_t size = type == VALUE_SYMBOLIC ? cursor_varint(block) : type * id_size;
    const uint8_t *value = cursor_take(block, size);
    if (value && type == VALUE_SYMBOLIC) {
        const char *target = arena_bytes(arena, value, size);
        ref->target = git_ref_name_valid(target) ? target : NULL;
    } else if (value) {
        char *id = arena_alloc(arena, 2 * id_size + 1);
        hex_encode(id, value, id_size);
        ref->id = id;
    }
    return value != NULL;
}

static bool parse_records(struct arena *arena, struct git_cursor block, size_t id_size,
                          struct git_refs *refs)
{
    char name[PATH_MAX];
    for (size_t length = 0; block.left;) {
        const uint64_t shared = cursor_varint(&block);
        const uint64_t suffix_and_type = cursor_varint(&block);
        const uint64_t added = suffix_and_type >> 3;
        const uint8_t *suffix = cursor_take(&block, added);
        if (!suffix || shared > length || shared + added >= sizeof name)
            return false;
        memcpy(name + shared, suffix, added);
        length = shared + added;
        cursor_varint(&block); /* the update's number */

        struct git_ref ref = {.name = arena_bytes(arena, name, length)};
        if (!parse_value(arena, &block, suffix_and_type & 7, id_size, &ref))
            return false;
        if (text_equal(ref.name, "HEAD") || git_ref_name_valid(ref.name))
            list_add(arena, refs, ref);
    }
    return !block.failed;
}

/* Leaves out the list of restart points that ends a block, after which their count stands. */
static bool trim_restarts(struct git_cursor *block)
{
    if (block->left < 2)
        return false;
    struct git_cursor end = {block->at + block->left - 2, 2, false};
    const size_t size = 2 + RESTART_BYTES * cursor_number(&end, 2);
    if (size > block->left)
        return false;
    block->left -= size;
    return true;
}

bool git_reftable_parse(struct arena *arena, const struct git_bytes *table, size_t id_size,
                        struct git_refs *refs)
{
    struct git_cursor file = {(const uint8_t *)table->data, table->size, false};
    const uint8_t *header = cursor_take(&file, HEADER_BYTES);
    if (!header || memcmp(header, "REFT", 4) != 0 || (header[4] != 1 && header[4] != 2))
        return false;
    cursor_take(&file, header[4] == 2 ? 4 : 0);

    /* A block's length counts from its start, and the first one starts with the file. */
    for (const uint8_t *start = header; cursor_number(&file, 1) == 'r'; start = file.at) {
        const uint64_t length = cursor_number(&file, 3);
        const uint64_t size = length - (uint64_t)(file.at - start);
        struct git_cursor block = {cursor_take(&file, size), size, false};
        if (!block.at || !trim_restarts(&block) || !parse_records(arena, block, id_size, refs))
            return false;
        while (file.left && *file.at == '\0')
            cursor_take(&file, 1);
    }
    return !file.failed;
}
