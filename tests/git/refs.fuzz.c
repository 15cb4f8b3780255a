/*
 * Reads the input as packed-refs, a script's records and a reflog. No name may lead out of `refs`.
 */
#include "git/records.h"

#include "base/text.h"

static void check_refs(struct arena *arena, struct git_refs *refs, size_t id_size)
{
    git_refs_settle(refs);
    size_t printable = 0;
    list_each (ref, refs) {
        const bool head = text_equal(ref->name, "HEAD");
        if ((!head && !text_starts(ref->name, "refs/")) || strstr(ref->name, "..") ||
            git_refs_find(refs, ref->name) != ref)
            abort();
        git_refs_resolve(refs, ref->name);
        printable += ref->id && !head;
    }
    scoped(buffer) struct buffer written = {0};
    struct git_refs again = {0};
    git_refs_print(&written, refs);
    if (!git_packed_refs_parse(arena, written.data, id_size, &again) || again.count != printable)
        abort();
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
    static const size_t id_sizes[] = {GIT_SHA1_SIZE, GIT_SHA256_SIZE};
    scoped(arena) struct arena arena = {0};
    const struct git_bytes bytes = {.data = arena_bytes(&arena, data, size), .size = size};
    for (size_t i = 0; i < COUNT(id_sizes); i++) {
        struct git_refs refs = {0};
        git_packed_refs_parse(&arena, arena_text(&arena, bytes.data), id_sizes[i], &refs);

        check_refs(&arena, &refs, id_sizes[i]);

        struct git_records records;
        if (git_records_parse(&arena, arena_text(&arena, bytes.data), id_sizes[i], &records)) {
            check_refs(&arena, &records.refs, id_sizes[i]);
            check_refs(&arena, &records.origin, id_sizes[i]);
        }

        struct git_log log = {0};
        git_log_parse(&arena, bytes.data, id_sizes[i], &log);
        list_each (entry, &log)
            if (strlen(entry->id) != 2 * id_sizes[i] || strchr(entry->message, '\n'))
                abort();
    }
    return 0;
}
