/* An index that can be read still can after it is rewritten, and has as many entries. */
#include "git/index.h"

#include "git/refs.h"

#include <string.h>

/* In an input, this parts a split index from its shared half. */
#define SEPARATOR "--shared--"

/* -1 if the index is damaged. */
static long count_entries(const struct git_bytes *index)
{
    struct git_index_reader reader = git_index_start(index, GIT_SHA1_SIZE);
    long count = 0;
    for (struct git_index_entry entry; git_index_next(&reader, &entry);)
        count++;
    return reader.cursor.failed ? -1 : count;
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
    scoped(arena) struct arena arena = {0};
    const uint8_t *separator = memmem(data, size, SEPARATOR, strlen(SEPARATOR));
    const size_t own = separator ? (size_t)(separator - data) : size;
    struct git_bytes index = {.data = arena_bytes(&arena, data, own), .size = own};
    const long count = count_entries(&index);

    struct strings hidden = {0};
    struct git_bytes marked = index;
    list_add(&arena, &hidden, "sub");
    git_index_skip(&arena, &marked, GIT_SHA1_SIZE, &hidden);

    if (count_entries(&marked) != count)
        abort();
    if (!separator)
        return 0;

    const size_t rest = size - own - strlen(SEPARATOR);
    const struct git_bytes shared = {.data = arena_bytes(&arena, data + size - rest, rest),
                                     .size = rest};
    if (git_index_join(&arena, &index, &shared, GIT_SHA1_SIZE) && count_entries(&index) < 0)
        abort();
    return 0;
}
