#include "changes/checked_change.h"

#include "base/path.h"
#include "base/text.h"
#include "changes/converter.h"
#include "changes/patch_writer.h"
#include "changes/uncommitted.h"
#include "git/patch_lines.h"

/* A path at which a tree is not as the index has it. */
struct override {
    const char *path; /* relative to the repository's root */
    struct git_version versions[2];
    struct buffer stored[2]; /* where git stores other bytes than the patch has */
    const struct buffer *bytes[2];
};

struct finder {
    struct arena arena;
    const struct change_source *source;
    const struct tracked_index *index;
    const char *prefix; /* the workspace, relative to the repository's root */
    struct converter converter;
    struct uncommitted uncommitted;
    struct LIST(struct override *) overrides;
    bool is_converted; /* git would print another patch than the run's */
    struct error *error;
};

static void finder_release(struct finder *finder)
{
    list_each (each, &finder->overrides) {
        buffer_release(&(*each)->stored[BEFORE]);
        buffer_release(&(*each)->stored[AFTER]);
    }
    converter_release(&finder->converter);
    arena_release(&finder->arena);
}

static struct override *add_override(struct finder *finder, const char *path)
{
    struct override *override = arena_new(&finder->arena, struct override);
    override->path = staged_path(&finder->arena, finder->prefix, path);
    list_add(&finder->arena, &finder->overrides, override);
    return override;
}

static bool has_same_id(const struct git_version *left, const struct git_version *right)
{
    return memcmp(&left->id, &right->id, sizeof left->id) == 0;
}

static struct git_id blob_id(const struct finder *finder, const struct buffer *bytes)
{
    return git_object_id(finder->index->id_size, "blob", bytes->data, bytes->size);
}

/*
 * Fills in one side. Git leaves alone the bytes that its index has, whatever the attributes say
 * now.
 */
static int store(struct finder *finder, struct override *override, enum side side,
                 const struct file_contents *file, const struct git_version *indexed,
                 bool keeps_crlf)
{
    struct git_version *version = &override->versions[side];
    *version = (struct git_version){file->version.mode, blob_id(finder, &file->bytes)};
    override->bytes[side] = &file->bytes;
    if (!S_ISREG(version->mode) || has_same_id(version, indexed))
        return 0;
    const int converted = converter_store(&finder->converter, override->path, &file->bytes,
                                          keeps_crlf, &override->stored[side], finder->error);
    if (converted > 0) {
        override->bytes[side] = &override->stored[side];
        version->id = blob_id(finder, override->bytes[side]);
    }
    return converted;
}

static uint32_t stored_mode(const struct finder *finder, uint32_t mode,
                            const struct git_version *indexed)
{
    const bool stays =
        finder->converter.storage.ignores_modes && S_ISREG(mode) && S_ISREG(indexed->mode);
    return stays ? indexed->mode : mode;
}

static int add_edit(struct finder *finder, const struct edit *edit,
                    const struct git_version *indexed)
{
    const struct file_contents *before = edit_before(edit);
    const struct file_contents *after = edit_after(edit);
    struct override *override = add_override(finder, edit->path);
    struct git_version *versions = override->versions;
    const int first = store(finder, override, BEFORE, before, indexed, false);
    if (first < 0)
        return -1;
    /* With text=auto, a file that was committed with CRLF keeps it. */
    const bool keeps_crlf =
        !first && memmem(buffer_text(&before->bytes), before->bytes.size, "\r\n", 2);
    const int second = store(finder, override, AFTER, after, indexed, keeps_crlf);
    versions[BEFORE].mode = stored_mode(finder, before->version.mode, indexed);
    if (after->version.mode == before->version.mode)
        versions[AFTER].mode = versions[BEFORE].mode;
    if (first || second || versions[BEFORE].mode != before->version.mode)
        finder->is_converted = true;
    return second;
}

/* A large workspace's copy lacks the files that show through the overlay. */
static int read_suspect(const struct change_source *source, const struct suspect *suspect,
                        struct file_contents *file)
{
    const struct node *shared = suspect->node;
    while (shared && !shared->shared)
        shared = shared->parent;
    return staged_read(shared ? source->host_fd : source->view->fd, suspect->path, &file->bytes,
                       &file->version);
}

static int add_suspect(struct finder *finder, const struct suspect *suspect)
{
    scoped(file_contents) struct file_contents file = {0};
    struct override *override = add_override(finder, suspect->path);
    struct git_version *version = &override->versions[BEFORE];
    if (suspect->node && read_suspect(finder->source, suspect, &file) < 0)
        finder->uncommitted.is_unknown = true;
    else if (store(finder, override, BEFORE, &file, &suspect->indexed, false) < 0)
        return -1;
    buffer_release(&override->stored[BEFORE]);
    override->bytes[BEFORE] = NULL;
    version->mode = stored_mode(finder, version->mode, &suspect->indexed);
    override->versions[AFTER] = *version;
    if (!suspect->in_submodule)
        return 0;
    finder->overrides.count--;
    if (version->mode != suspect->indexed.mode || !has_same_id(version, &suspect->indexed))
        finder->uncommitted.is_unknown = true;
    return 0;
}

static int compare_overrides(const void *left, const void *right)
{
    return strcmp((*(struct override *const *)left)->path,
                  (*(struct override *const *)right)->path);
}

/* An unmerged file is in the index, and so among the overrides, more than once. */
static const char *tree_of(const struct finder *finder, struct arena *arena, enum side side)
{
    const size_t id_size = finder->index->id_size;
    scoped(tree_hasher) struct tree_hasher hasher = {.id_size = id_size};
    struct git_index_reader reader = git_index_start(&finder->index->index, id_size);
    struct git_index_entry entry;
    bool has_entry = git_index_next(&reader, &entry);
    const char *last = NULL;
    for (size_t i = 0; i < finder->overrides.count || has_entry;) {
        const struct override *override =
            i < finder->overrides.count ? finder->overrides.items[i] : NULL;
        if (override && (!has_entry || strcmp(override->path, entry.name) <= 0)) {
            const struct git_version *version = &override->versions[side];
            if (version->mode && !text_equal(override->path, last))
                tree_hasher_add(&hasher, override->path, version->mode, version->id.bytes);
            last = override->path;
            i++;
            continue;
        }
        if (!text_equal(entry.name, last))
            tree_hasher_add(&hasher, entry.name, git_index_field(&entry, INDEX_MODE),
                            entry.fixed + INDEX_STAT_BYTES);
        has_entry = git_index_next(&reader, &entry);
    }
    return git_id_text(arena, id_size, tree_hasher_finish(&hasher).bytes);
}

/* Call while the overrides are only the patch's. */
static int find_lines(struct finder *finder, struct digest *lines)
{
    const struct view *view = finder->source->view;
    const struct buffer *patch = finder->source->patch;
    scoped(buffer) struct buffer converted = {0};
    scoped(patch_writer) struct patch_writer writer = {
        view->plan->scratch, .sha256_ids = view->stage->worktree.sha256_ids};
    if (finder->is_converted) {
        list_each (each, &finder->overrides) {
            const struct staged_file file = {(*each)->path,
                                             .before.mode = (*each)->versions[BEFORE].mode,
                                             .after.mode = (*each)->versions[AFTER].mode};
            if (patch_writer_add(&writer, &file, (*each)->bytes[BEFORE], (*each)->bytes[AFTER],
                                 finder->error) < 0)
                return -1;
        }
        if (patch_writer_finish(&writer, &converted, finder->error) < 0)
            return -1;
        patch = &converted;
    }
    FILE *stream = fmemopen((char *)buffer_text(patch), patch->size, "r");
    if (!stream)
        return fail_system(finder->error, "cannot read the patch");
    *lines = patch_lines_digest(stream);
    (void)fclose(stream);
    return 0;
}

static bool fits_a_commit(const struct finder *finder)
{
    list_each (file, finder->source->files)
        if (file->host_changed || paths_find_around(&finder->uncommitted.submodules, file->path))
            return false;
    return true;
}

int checked_change_find(struct arena *arena, const struct change_source *source,
                        struct checked_change *change, struct error *error)
{
    const struct view *view = source->view;
    const struct git_worktree *worktree = &view->stage->worktree;
    scoped(finder) struct finder finder = {
        .source = source, .index = worktree->indexes.items, .converter.view = view, .error = error};
    struct checked_change found = {0};
    *change = found;
    if (!worktree->indexes.count || !source->files->count)
        return 0;
    finder.prefix = path_relative(view->plan->workspace, finder.index->root);
    finder.is_converted = !text_equal(finder.prefix, ".");
    finder.converter.storage = git_storage_read(&finder.arena, worktree, view->plan->home);
    if (uncommitted_find(&finder.arena, view, source->git, source->host_fd, source->files,
                         &finder.uncommitted, error) < 0)
        return -1;
    if (!fits_a_commit(&finder))
        return 0;
    list_each (edit, source->edits) {
        const struct staged_file *file = staged_find(source->files, edit->path);
        if (file &&
            add_edit(&finder, edit, &finder.uncommitted.patched[file - source->files->items]) < 0)
            return -1;
    }
    if (find_lines(&finder, &found.lines) < 0)
        return -1;
    list_each (suspect, &finder.uncommitted.suspects)
        if (!finder.uncommitted.is_unknown && add_suspect(&finder, suspect) < 0)
            return -1;
    list_sort(&finder.overrides, compare_overrides);
    if (!finder.uncommitted.is_unknown) {
        found.base_tree = tree_of(&finder, arena, BEFORE);
        found.tree = tree_of(&finder, arena, AFTER);
    }
    *change = found;
    return 0;
}
