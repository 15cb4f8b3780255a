#include "changes/record.h"

#include "base/path.h"

#include <string.h>

enum {
    LISTED_PATH_BYTES_MAX = 4 << 20,
    ALWAYS_HASHED_BYTES = 1 << 20,
    HASHED_FILE_BYTES_MAX = 1 << 30,
    LARGE_FILES_HASHED_GIB = 4,
};

/* A new or deleted directory is listed itself only if it is empty. Otherwise its files are. */
static bool counts(const struct difference *difference)
{
    const struct node *before = difference->before;
    const struct node *after = difference->after;
    if (before && after)
        return !node_is_folder(after) || before->stamp.mode != after->stamp.mode;
    return (!before || !before->count) && (!after || !after->count);
}

static enum change_kind kind_of_change(bool existed, bool exists)
{
    if (!existed)
        return CHANGE_ADDED;
    return exists ? CHANGE_MODIFIED : CHANGE_DELETED;
}

/* A run can make huge sparse files for free, so large files share a budget. NULL if not hashed. */
static const char *hash_file(struct arena *arena, const struct tree *tree, const struct node *node,
                             off_t *budget)
{
    scoped(fd) int fd = node && S_ISREG(node->stamp.mode) ? tree_open_file(tree, node) : -1;
    struct stat status;
    if (fd < 0 || fstat(fd, &status) < 0 || !S_ISREG(status.st_mode))
        return NULL;
    if (status.st_size > ALWAYS_HASHED_BYTES) {
        if (status.st_size > HASHED_FILE_BYTES_MAX || status.st_size > *budget)
            return NULL;
        *budget -= status.st_size;
    }
    struct digest digest;
    return digest_fd(fd, &digest) == 0 ? arena_text(arena, digest.hex) : NULL;
}

static int compare_changes(const void *left, const void *right)
{
    return strcmp(((const struct change *)left)->path, ((const struct change *)right)->path);
}

/* Ignored files are added last, so that they never crowd an edit out of the limited list. */
struct changes_record record_direct(struct arena *arena, const struct differences *differences,
                                    const struct tree *after, const char *workspace)
{
    struct changes_record record = {0};
    off_t budget = (off_t)LARGE_FILES_HASHED_GIB << 30;
    size_t path_bytes = 0;
    for (int ignored = false; ignored <= true; ignored++) {
        list_each (difference, &differences->all) {
            const struct node *node = difference->after ? difference->after : difference->before;
            if (!counts(difference) || (difference->after_fate == FATE_IGNORED) != ignored)
                continue;
            record.count++;
            record.ignored += (uint64_t)ignored;
            if (record.files.count == CHANGES_LISTED_MAX ||
                path_bytes + node->length > LISTED_PATH_BYTES_MAX)
                continue;
            path_bytes += node->length;
            const char *path = node_path(arena, node);
            list_add(arena, &record.files,
                     (struct change){path_within(path, workspace) ? path_relative(path, workspace)
                                                                  : path,
                                     kind_of_change(difference->before, difference->after),
                                     hash_file(arena, after, difference->after, &budget), ignored});
        }
    }
    record.truncated = record.files.count < record.count;
    list_sort(&record.files, compare_changes);
    return record;
}

const struct changes_record *record_with_patch(struct arena *arena,
                                               const struct changes_record *direct,
                                               const struct stage_record *stage)
{
    if (!direct || !stage)
        return NULL;
    struct changes_record record = {.count = direct->count + stage->files.count};
    list_each (file, &stage->files) {
        const bool is_file = file->after.mode && file->after.mode != FILE_LINK;
        if (record.files.count + direct->files.count < CHANGES_LISTED_MAX)
            list_add(arena, &record.files,
                     (struct change){file->path,
                                     kind_of_change(file->before.mode, file->after.mode),
                                     is_file ? file->after.digest.hex : NULL, false});
    }
    list_add_all(arena, &record.files, &direct->files);
    record.truncated = record.files.count < record.count;
    return arena_copy(arena, record);
}
