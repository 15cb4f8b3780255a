#include "git/index.h"

#include "base/path.h"
#include "base/text.h"
#include "git/object_id.h"

#include <endian.h>

enum {
    FLAG_ASSUME_UNCHANGED = 0x8000,
    FLAG_EXTENDED = 0x4000,
    FLAG_STAGE = 0x3000,
    FLAG_NAME_LENGTH = 0x0fff,
};

struct entries LIST(struct git_index_entry);

struct git_index_reader git_index_start(const struct git_bytes *index, size_t id_size)
{
    struct git_index_reader reader = {{(const uint8_t *)index->data, index->size, false},
                                      .id_size = id_size};
    if (!index->data)
        return reader;
    const uint8_t *signature = cursor_take(&reader.cursor, 4);
    reader.version = cursor_number(&reader.cursor, 4);
    reader.entries_left = cursor_number(&reader.cursor, 4);
    if (!signature || memcmp(signature, "DIRC", 4) != 0 || reader.version < 2 ||
        reader.version > 4 || reader.cursor.left < id_size)
        reader.cursor.failed = true;
    else
        reader.cursor.left -= id_size; /* the checksum */
    return reader;
}

/* Version 4 writes how much of the previous name to drop, and then what to add. */
static const char *read_compressed_name(struct git_index_reader *reader)
{
    struct git_cursor *cursor = &reader->cursor;
    const uint64_t dropped = cursor_varint(cursor);
    const size_t added = strnlen((const char *)cursor->at, cursor->left);
    const uint8_t *suffix = cursor_take(cursor, added + 1);
    if (!suffix || dropped > reader->name_length ||
        reader->name_length - dropped + added >= sizeof reader->name) {
        cursor->failed = true;
        return NULL;
    }
    memcpy(reader->name + reader->name_length - dropped, suffix, added + 1);
    reader->name_length = reader->name_length - dropped + added;
    return reader->name;
}

bool git_index_next(struct git_index_reader *reader, struct git_index_entry *entry)
{
    struct git_cursor *cursor = &reader->cursor;
    if (!reader->entries_left || cursor->failed)
        return false;
    reader->entries_left--;
    entry->fixed = cursor_take(cursor, INDEX_STAT_BYTES + reader->id_size);
    entry->flags = (uint16_t)cursor_number(cursor, 2);
    entry->more_flags = entry->flags & FLAG_EXTENDED ? (uint16_t)cursor_number(cursor, 2) : 0;
    if (cursor->failed)
        return false;
    if (reader->version == 4) {
        entry->name = read_compressed_name(reader);
        entry->name_length = reader->name_length;
    } else {
        const size_t length = strnlen((const char *)cursor->at, cursor->left);
        const size_t padding = 8 - ((size_t)(cursor->at - entry->fixed) + length) % 8;
        entry->name = (const char *)cursor_take(cursor, length + padding);
        entry->name_length = length;
    }
    return !cursor->failed;
}

uint32_t git_index_field(const struct git_index_entry *entry, enum git_index_field field)
{
    uint32_t value;
    memcpy(&value, entry->fixed + field * sizeof value, sizeof value);
    return be32toh(value);
}

void git_index_set_field(const struct git_index_entry *entry, enum git_index_field field,
                         uint32_t value)
{
    value = htobe32(value);
    memcpy((uint8_t *)entry->fixed + field * sizeof value, &value, sizeof value);
}

void git_index_update_checksum(struct git_bytes *index, size_t id_size)
{
    const size_t size = index->size - id_size;
    memcpy(index->data + size, git_hash(id_size, NULL, index->data, size).bytes, id_size);
}

/* `rest` is the index after its entries. The result is `failed` if there is no such extension. */
static struct git_cursor find_extension(struct git_cursor rest, const char *wanted)
{
    while (rest.left && !rest.failed) {
        const uint8_t *signature = cursor_take(&rest, 4);
        const uint64_t size = cursor_number(&rest, 4);
        const uint8_t *content = cursor_take(&rest, size);
        if (content && memcmp(signature, wanted, 4) == 0)
            return (struct git_cursor){content, size, false};
    }
    return (struct git_cursor){.failed = true};
}

bool git_index_has_tree(const struct git_bytes *index, size_t id_size)
{
    struct git_index_reader reader = git_index_start(index, id_size);
    for (struct git_index_entry entry; git_index_next(&reader, &entry);)
        continue;
    /* The root comes first, with an empty name. Staging a change makes its count -1. */
    struct git_cursor trees = find_extension(reader.cursor, "TREE");
    const uint8_t *root = cursor_take(&trees, 2);
    return root && root[1] != '-';
}

static void append_number(struct buffer *out, uint64_t number, size_t size)
{
    const uint64_t big_endian = htobe64(number);
    buffer_append(out, (const char *)&big_endian + sizeof big_endian - size, size);
}

static void append_entry(struct buffer *out, const struct git_index_entry *entry, size_t id_size)
{
    const size_t start = out->size;
    const size_t length = strlen(entry->name);
    buffer_append(out, entry->fixed, INDEX_STAT_BYTES + id_size);
    append_number(out,
                  (entry->flags & (FLAG_ASSUME_UNCHANGED | FLAG_STAGE)) |
                      (entry->more_flags ? FLAG_EXTENDED : 0) |
                      (length < FLAG_NAME_LENGTH ? length : FLAG_NAME_LENGTH),
                  2);
    append_number(out, entry->more_flags, entry->more_flags ? 2 : 0);
    buffer_append(out, entry->name, length);
    append_number(out, 0, 8 - (out->size - start) % 8);
}

/* Writes version 3. The extensions that are left out only cache offsets or the host's state. */
static void rewrite(struct arena *arena, struct git_bytes *index, const struct entries *entries,
                    struct git_cursor extensions, size_t id_size)
{
    static const char *const kept[] = {"TREE", "REUC", "sdir"};
    scoped(buffer) struct buffer out = {0};
    buffer_append_text(&out, "DIRC");
    append_number(&out, 3, 4);
    append_number(&out, entries->count, 4);
    list_each (entry, entries)
        append_entry(&out, entry, id_size);
    for (size_t i = 0; i < COUNT(kept); i++) {
        const struct git_cursor content = find_extension(extensions, kept[i]);
        if (content.failed)
            continue;
        buffer_append_text(&out, kept[i]);
        append_number(&out, content.left, 4);
        buffer_append(&out, content.at, content.left);
    }
    buffer_append(&out, git_hash(id_size, NULL, out.data, out.size).bytes, id_size);
    index->data = arena_bytes(arena, out.data, out.size);
    index->size = out.size;
}

/* Returns a cursor at the extensions, which follow the entries. */
static struct git_cursor read_entries(struct arena *arena, const struct git_bytes *index,
                                      size_t id_size, struct entries *entries)
{
    struct git_index_reader reader = git_index_start(index, id_size);
    for (struct git_index_entry entry; git_index_next(&reader, &entry);) {
        if (reader.version == 4)
            entry.name = arena_text(arena, entry.name);
        list_add(arena, entries, entry);
    }
    return reader.cursor;
}

/* Expands the first `count` bits of an EWAH bitmap: runs of equal words, then literal words. */
static bool *read_bitmap(struct arena *arena, struct git_cursor *cursor, size_t count)
{
    bool *bits = arena_alloc(arena, count + 1);
    cursor_take(cursor, 4);
    const uint64_t size = 8 * cursor_number(cursor, 4);
    struct git_cursor words = {cursor_take(cursor, size), size, false};
    cursor_take(cursor, 4);
    for (size_t at = 0; !cursor->failed && words.left && at < count;) {
        const uint64_t marker = cursor_number(&words, 8);
        for (uint64_t run = 64 * (marker >> 1 & UINT32_MAX); run && at < count; run--)
            bits[at++] = marker & 1;
        for (uint64_t literals = marker >> 33; literals && words.left; literals--) {
            const uint64_t word = cursor_number(&words, 8);
            for (int bit = 0; bit < 64 && at < count; bit++)
                bits[at++] = word >> bit & 1;
        }
    }
    return bits;
}

static int compare_entries(const void *left_entry, const void *right_entry)
{
    const struct git_index_entry *left = left_entry;
    const struct git_index_entry *right = right_entry;
    const int order = strcmp(left->name, right->name);
    return order ? order : (left->flags & FLAG_STAGE) - (right->flags & FLAG_STAGE);
}

bool git_index_join(struct arena *arena, struct git_bytes *index, const struct git_bytes *shared,
                    size_t id_size)
{
    scoped(arena) struct arena scratch = {0};
    struct entries own = {0};
    struct entries base = {0};
    const struct git_cursor extensions = read_entries(&scratch, index, id_size, &own);
    struct git_cursor link = find_extension(extensions, "link");
    if (read_entries(&scratch, shared, id_size, &base).failed || !cursor_take(&link, id_size))
        return false;
    const bool has_bitmaps = link.left != 0;
    const bool *deleted = read_bitmap(&scratch, &link, base.count);
    const bool *replaced = read_bitmap(&scratch, &link, base.count);
    if (has_bitmaps && link.failed)
        return false;

    /* A split index lists its replacements first, without names, and then its additions. */
    struct entries joined = {0};
    size_t used = 0;
    for (size_t i = 0; i < base.count; i++) {
        if (replaced[i] && used == own.count)
            return false;
        struct git_index_entry entry = replaced[i] ? own.items[used] : base.items[i];
        used += replaced[i];
        entry.name = base.items[i].name;
        if (!deleted[i])
            list_add(&scratch, &joined, entry);
    }
    for (; used < own.count; used++)
        list_add(&scratch, &joined, own.items[used]);
    list_sort(&joined, compare_entries);
    rewrite(arena, index, &joined, extensions, id_size);
    return true;
}

static struct git_cursor find_submodules(struct arena *arena, const struct git_bytes *index,
                                         size_t id_size, struct strings *submodules)
{
    *submodules = (struct strings){0};
    struct git_index_reader reader = git_index_start(index, id_size);
    for (struct git_index_entry entry; git_index_next(&reader, &entry);)
        if (git_index_field(&entry, INDEX_MODE) == INDEX_MODE_GITLINK)
            list_add(arena, submodules, arena_bytes(arena, entry.name, entry.name_length));
    return reader.cursor;
}

int git_index_read(const struct git_reader *reader, const char *folder, size_t id_size,
                   bool only_copied, struct git_bytes *index, struct strings *submodules)
{
    if ((only_copied ? git_map : git_read)(reader, folder, "index", index) < 0)
        return -1;
    const struct git_cursor extensions = find_submodules(reader->arena, index, id_size, submodules);
    if (extensions.failed)
        return git_fail_damaged(reader, folder, "index");
    struct git_cursor link = find_extension(extensions, "link");
    const uint8_t *shared_id = cursor_take(&link, id_size);
    if (!shared_id)
        return 0;
    if (only_copied)
        return git_index_read(reader, folder, id_size, false, index, submodules);

    char id[2 * GIT_SHA256_SIZE + 1];
    hex_encode(id, shared_id, id_size);
    struct git_bytes shared;
    if (git_read(reader, folder, arena_printf(reader->arena, "sharedindex.%s", id), &shared) < 0)
        return -1;
    if ((!shared.data && id[strspn(id, "0")]) ||
        !git_index_join(reader->arena, index, &shared, id_size))
        return git_fail_damaged(reader, folder, "index");
    find_submodules(reader->arena, index, id_size, submodules);
    return 0;
}

/* The first entry whose name is not before `name`. */
static size_t lower_bound(const struct entries *entries, const char *name)
{
    size_t low = 0;
    for (size_t high = entries->count; low < high;) {
        const size_t middle = (low + high) / 2;
        if (strcmp(entries->items[middle].name, name) < 0)
            low = middle + 1;
        else
            high = middle;
    }
    return low;
}

void git_index_skip(struct arena *arena, struct git_bytes *index, size_t id_size,
                    const struct strings *paths)
{
    if (!paths->count)
        return;
    scoped(arena) struct arena scratch = {0};
    struct entries entries = {0};
    const struct git_cursor extensions = read_entries(&scratch, index, id_size, &entries);
    bool marked = false;
    list_each (path, paths) {
        const size_t length = strlen(*path);
        for (size_t i = lower_bound(&entries, *path);
             i < entries.count && text_starts(entries.items[i].name, *path); i++) {
            struct git_index_entry *entry = &entries.items[i];
            if ((entry->name[length] != '\0' && entry->name[length] != '/') ||
                entry->more_flags & MORE_FLAG_SKIP_WORKTREE)
                continue;
            /* A sparse checkout may clear skip-worktree, but never assume-unchanged. */
            entry->flags |= FLAG_ASSUME_UNCHANGED;
            entry->more_flags |= MORE_FLAG_SKIP_WORKTREE;
            marked = true;
        }
    }
    if (marked && !extensions.failed)
        rewrite(arena, index, &entries, extensions, id_size);
}

void git_index_narrow(struct arena *arena, struct git_bytes *index, size_t id_size,
                      const struct strings *paths)
{
    if (!paths->count || !index->data)
        return;
    scoped(arena) struct arena scratch = {0};
    struct entries entries = {0};
    const struct git_cursor extensions = read_entries(&scratch, index, id_size, &entries);
    list_each (entry, &entries)
        if (!(entry->flags & FLAG_STAGE) && !paths_find_around(paths, entry->name))
            entry->more_flags |= MORE_FLAG_SKIP_WORKTREE;
    if (!extensions.failed)
        rewrite(arena, index, &entries, extensions, id_size);
}
