#include "git/object_id.h"

#include "base/text.h"

#include <nettle/nettle-meta.h>
#include <nettle/sha1.h>
#include <nettle/sha2.h>
#include <stdio.h>

struct git_id git_hash(size_t id_size, const char *header, const void *bytes, size_t size)
{
    const struct nettle_hash *hash = id_size == GIT_SHA1_SIZE ? &nettle_sha1 : &nettle_sha256;
    union {
        struct sha1_ctx sha1;
        struct sha256_ctx sha256;
    } context;
    struct git_id id = {0};
    hash->init(&context);
    if (header)
        hash->update(&context, strlen(header) + 1, (const uint8_t *)header);
    if (size)
        hash->update(&context, size, bytes);
    hash->digest(&context, id_size, id.bytes);
    return id;
}

struct git_id git_object_id(size_t id_size, const char *type, const void *bytes, size_t size)
{
    char header[32];
    (void)snprintf(header, sizeof header, "%s %zu", type, size);
    return git_hash(id_size, header, bytes, size);
}

const char *git_id_text(struct arena *arena, size_t id_size, const uint8_t *bytes)
{
    char *text = arena_alloc(arena, 2 * id_size + 1);
    hex_encode(text, bytes, id_size);
    return text;
}

/* An entry of a tree object is its mode in octal, a space, its name, a NUL and its id. */
static void add_entry(struct tree_hasher *hasher, uint32_t mode, const char *name,
                      const uint8_t *id)
{
    /* Nearly every entry has this mode, and printing it takes as long as all the rest. */
    if (mode == (S_IFREG | 0644))
        buffer_append_text(&hasher->entries, "100644 ");
    else
        buffer_printf(&hasher->entries, "%o ", mode);
    buffer_append(&hasher->entries, name, strcspn(name, "/"));
    buffer_append(&hasher->entries, "", 1);
    buffer_append(&hasher->entries, id, hasher->id_size);
}

static void close_directory(struct tree_hasher *hasher)
{
    const size_t start = hasher->starts.items[--hasher->starts.count];
    const struct git_id id = git_object_id(hasher->id_size, "tree", hasher->entries.data + start,
                                           hasher->entries.size - start);
    const char *slash = memrchr(hasher->path.data, '/', hasher->path.size - 1);
    hasher->entries.size = start;
    hasher->path.size = slash ? (size_t)(slash + 1 - hasher->path.data) : 0;
    add_entry(hasher, S_IFDIR, hasher->path.data + hasher->path.size, id.bytes);
}

void tree_hasher_add(struct tree_hasher *hasher, const char *path, uint32_t mode, const uint8_t *id)
{
    while (hasher->path.size && strncmp(path, hasher->path.data, hasher->path.size) != 0)
        close_directory(hasher);
    const char *name = path + hasher->path.size;
    for (const char *slash; (slash = strchr(name, '/')) && slash[1]; name = slash + 1) {
        buffer_append(&hasher->path, name, (size_t)(slash + 1 - name));
        list_add(&hasher->arena, &hasher->starts, hasher->entries.size);
    }
    add_entry(hasher, mode, name, id);
}

struct git_id tree_hasher_finish(struct tree_hasher *hasher)
{
    while (hasher->starts.count)
        close_directory(hasher);
    return git_object_id(hasher->id_size, "tree", hasher->entries.data, hasher->entries.size);
}

void tree_hasher_release(struct tree_hasher *hasher)
{
    buffer_release(&hasher->path);
    buffer_release(&hasher->entries);
    arena_release(&hasher->arena);
}
