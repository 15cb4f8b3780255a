#include "changes/merge.h"

#include "base/file.h"
#include "base/lists.h"
#include "base/text.h"

#include <sys/param.h>

#define HOST_LABEL "the user's edit in the workspace"
#define RUN_LABEL "the agent's earlier edit"

enum {
    BINARY_SAMPLE_BYTES = 8000, /* git takes a file for binary if these hold a NUL */
    CONFLICTS_MAX = 127,        /* git-merge-file(1) exits with their number, up to this */
};

void file_contents_release(struct file_contents *contents)
{
    buffer_release(&contents->bytes);
}

void merger_release(struct merger *merger)
{
    git_scratch_release(&merger->scratch);
}

static bool is_regular(const struct file_contents *file)
{
    return file && (file->version.mode == FILE_PLAIN || file->version.mode == FILE_EXECUTABLE);
}

static bool is_text(const struct file_contents *file)
{
    return is_regular(file) &&
           !memchr(buffer_text(&file->bytes), '\0', MIN(file->bytes.size, BINARY_SAMPLE_BYTES));
}

static bool same_bytes(const struct file_contents *left, const struct file_contents *right)
{
    return text_equal(left->version.digest.hex, right->version.digest.hex);
}

static bool has_bytes(const struct file_contents *file)
{
    const struct digest digest = digest_bytes(buffer_text(&file->bytes), file->bytes.size);
    return text_equal(digest.hex, file->version.digest.hex);
}

static enum merge_result take(const struct file_contents *side, enum file_mode mode,
                              struct file_contents *merged)
{
    merged->version = (struct file_version){mode, side->version.digest};
    buffer_append(&merged->bytes, buffer_text(&side->bytes), side->bytes.size);
    return MERGE_CLEAN;
}

/* `sides` are the host's, the base's and the run's. */
static enum merge_result merge_lines(struct merger *merger, const struct buffer *const sides[3],
                                     struct file_contents *merged, struct error *error)
{
    static const char *const names[] = {"host", "base", "run"};
    if (!merger->scratch && !(merger->scratch = git_scratch_open(merger->parent, false, error)))
        return MERGE_FAILED;
    const int fd = merger->scratch->tree_fd;
    for (size_t i = 0; i < COUNT(names); i++)
        if (tree_remove(fd, names[i]) < 0 ||
            file_create(fd, names[i], sides[i]->data, sides[i]->size, S_IRUSR) < 0)
            return fail_system(error, "cannot write in %s", merger->scratch->folder);
    int conflicts = 0;
    const struct git_call call = {WORDS("merge-file", "--stdout", "-L", HOST_LABEL, "-L", "base",
                                        "-L", RUN_LABEL, names[0], names[1], names[2]),
                                  .scratch = merger->scratch, .exit_code = &conflicts};
    if (git_call_run(&call, NULL, &merged->bytes, error) < 0 &&
        (!conflicts || conflicts > CONFLICTS_MAX || !merged->bytes.size))
        return MERGE_FAILED;
    merged->version.digest = digest_bytes(buffer_text(&merged->bytes), merged->bytes.size);
    return conflicts ? MERGE_MARKED : MERGE_CLEAN;
}

enum merge_result merge_file(struct merger *merger, const struct file_contents *base,
                             const struct file_contents *host, const struct file_contents *run,
                             struct file_contents *merged, struct error *error)
{
    if (file_version_equal(&host->version, &run->version) ||
        (base && file_version_equal(&base->version, &host->version)))
        return take(run, run->version.mode, merged);
    if (base && file_version_equal(&base->version, &run->version))
        return take(host, host->version.mode, merged);
    if (!is_regular(host) || !is_regular(run))
        return MERGE_IMPOSSIBLE;

    merged->version.mode = host->version.mode;
    if (is_regular(base)) {
        if (host->version.mode == base->version.mode)
            merged->version.mode = run->version.mode;
        if (same_bytes(host, run) || same_bytes(base, host))
            return take(run, merged->version.mode, merged);
        if (same_bytes(base, run))
            return take(host, merged->version.mode, merged);
    }
    if (!is_text(host) || !is_text(run))
        return MERGE_IMPOSSIBLE;
    const bool has_base = is_text(base) && has_bytes(base);
    const struct buffer *const sides[] = {
        &host->bytes, has_base ? &base->bytes : &(struct buffer){0}, &run->bytes};
    const enum merge_result result = merge_lines(merger, sides, merged, error);
    /* Without a base, git can only show where the two sides differ. */
    return result == MERGE_CLEAN && !has_base ? MERGE_IMPOSSIBLE : result;
}

bool merge_has_marker(const struct buffer *bytes)
{
    for (const char *const *marker = WORDS("<<<<<<< " HOST_LABEL, ">>>>>>> " RUN_LABEL); *marker;
         marker++)
        if (memmem(buffer_text(bytes), bytes->size, *marker, strlen(*marker)))
            return true;
    return false;
}
