#include "changes/collect.h"

#include "base/directory.h"
#include "base/file.h"
#include "base/path.h"
#include "base/text.h"
#include "changes/originals.h"
#include "changes/parallel.h"
#include "changes/patch_writer.h"

enum {
    LEFT_OUT_LISTED_MAX = 100
};

struct collector {
    struct arena *arena;
    const struct ignore_spec *spec; /* NULL when the patch is made again */
    int host_fd;
    const struct strings *merged_before;
    const char *run_folder;
    struct stage_record *record;
    struct patch_writer writer;
    struct merger merger;
    mode_t usual_permissions;
    uint64_t bytes;
    struct left_out last; /* so that a directory is named once for all that it holds */
    struct error *error;
};

static void leave_out(struct collector *collector, const char *path, size_t length,
                      const char *kind)
{
    struct stage_record *record = collector->record;
    const struct left_out *last = &collector->last;
    length = length ? length : strnlen(path, STAGED_PATH_MAX);
    if (text_equal(last->kind, kind) && strlen(last->path) == length &&
        !strncmp(last->path, path, length))
        return;
    collector->last = (struct left_out){arena_bytes(collector->arena, path, length), kind};
    if (record->left_out_count++ < LEFT_OUT_LISTED_MAX)
        list_add(collector->arena, &record->left_out, collector->last);
}

static const char *what_is_lost(const struct collector *collector,
                                const struct difference *difference)
{
    const struct stamp *after = &difference->after->stamp;
    const mode_t carried = S_IXUSR | S_IXGRP | S_IXOTH;
    const bool was_file = difference->before && S_ISREG(difference->before->stamp.mode);
    const mode_t expected =
        was_file ? difference->before->stamp.mode : collector->usual_permissions;
    if (S_ISREG(after->mode) && ((after->mode ^ expected) & ALLPERMS & ~carried))
        return "permissions";
    return S_ISREG(after->mode) && after->links > 1 ? "hard_link" : NULL;
}

static int read_side(const struct collector *collector, int root_fd, const char *path,
                     struct file_contents *contents)
{
    if (staged_read(root_fd, path, &contents->bytes, &contents->version) == 0)
        return 0;
    if (errno == EFBIG)
        return fail(collector->error, REASON_STAGE_UNSAVED,
                    "%s is larger than a patch's limit of 512 MiB; have git ignore it", path);
    /* The host may have just removed or replaced its file, as another run's landing does. */
    file_contents_release(contents);
    contents->version = (struct file_version){0};
    if (root_fd == collector->host_fd &&
        (errno_means_gone(errno) || errno == EISDIR || errno == EINVAL))
        return 0;
    return fail_system(collector->error, "cannot read %s", path);
}

/* Call this after reading the file, so that it notices any write that the bytes could reflect. */
static bool host_changed(const struct collector *collector, const struct difference *difference,
                         const struct file_version *read)
{
    const struct node *before = difference->before;
    struct stamp now;
    return stamp_read(collector->host_fd, difference->path, &now) < 0 ||
           read->mode == FILE_ABSENT || now.inode != before->host_inode ||
           now.changed != before->host_changed;
}

static int check_limits(struct collector *collector, const char *path, size_t bytes)
{
    const bool too_many =
        collector->record->files.count + collector->record->moves.count >= STAGED_FILES_MAX;
    collector->bytes += bytes;
    if (!too_many && collector->bytes <= STAGED_BYTES_MAX)
        return 0;
    return fail(collector->error, REASON_STAGE_UNSAVED,
                "at %s the change passes a patch's limit of %s; have git ignore what is built",
                path, too_many ? "100,000 files" : "512 MiB");
}

/*
 * Where the edits cannot be merged, the patch holds the run's own, against the file that the run
 * began with. So it does not apply, and cannot undo the host's edit.
 */
static int add_to_patch(struct collector *collector, struct edit *edit,
                        const struct file_contents *host)
{
    struct stage_record *record = collector->record;
    const struct file_contents *base = edit->has_base ? &edit->base : NULL;
    const struct file_contents *before = host;
    const struct file_contents *after = &edit->own;
    enum merge_result result = MERGE_CLEAN;
    edit->host = host->version;
    file_contents_release(&edit->newer);
    file_contents_release(&edit->merged);
    const bool contested = !base || !file_version_equal(&base->version, &host->version);
    if (contested)
        result = merge_file(&collector->merger, base, host, after, &edit->merged, collector->error);
    if (result == MERGE_FAILED)
        return -1;
    edit->is_merged = contested && result == MERGE_CLEAN;
    if (result != MERGE_CLEAN)
        before = base ?: host;
    if (edit->is_merged) {
        edit->newer.version = host->version;
        buffer_append(&edit->newer.bytes, buffer_text(&host->bytes), host->bytes.size);
        after = &edit->merged;
    }
    edit->dropped = file_version_equal(&before->version, &after->version);
    if (edit->dropped)
        return 0;
    if (check_limits(collector, edit->path, before->bytes.size + after->bytes.size) < 0)
        return -1;
    if (result != MERGE_CLEAN)
        list_add(collector->arena, &record->conflicts, edit->path);
    else if (contested || paths_contain(collector->merged_before, edit->path))
        list_add(collector->arena, &record->merged, edit->path);
    const struct staged_file file = {edit->path, before->version, after->version,
                                     .host_changed = !base};
    list_add(collector->arena, &record->files, file);
    return patch_writer_add(&collector->writer, &file, &before->bytes, &after->bytes,
                            collector->error);
}

static int add_edit(struct collector *collector, struct edit *edit,
                    const struct difference *difference, struct baseline *baseline,
                    struct git_run *git)
{
    scoped(file_contents) struct file_contents host = {0};
    if ((!edit->replaces_ignored &&
         read_side(collector, collector->host_fd, edit->path, &host) < 0) ||
        (difference->after_fate == FATE_CARRIED &&
         read_side(collector, collector->spec->run_fd, edit->path, &edit->own) < 0))
        return -1;
    if (difference->before_fate == FATE_CARRIED &&
        !host_changed(collector, difference, &host.version)) {
        edit->base = host;
        host = (struct file_contents){0};
        return add_to_patch(collector, edit, &edit->base);
    }
    if (difference->before_fate == FATE_CARRIED)
        edit->has_base = baseline_read(baseline, git, difference->before, &edit->base);
    return add_to_patch(collector, edit, &host);
}

static void edit_release(struct edit *edit)
{
    file_contents_release(&edit->base);
    file_contents_release(&edit->own);
    file_contents_release(&edit->newer);
    file_contents_release(&edit->merged);
}

void edits_release(struct edits *edits)
{
    list_each (edit, edits)
        edit_release(edit);
    *edits = (struct edits){0};
}

static bool is_topmost_long_path(const struct differences *differences,
                                 const struct difference *difference)
{
    return !difference->path &&
           (difference->parent < 0 || differences->all.items[difference->parent].path);
}

/* Ignored files are listed last, so that they never crowd the others out of the limited list. */
static void name_left_out(struct collector *collector)
{
    const struct differences *differences = collector->spec->differences;
    list_each (difference, &differences->all) {
        const char *kind = difference->left_out;
        if (!kind && difference->after_fate == FATE_CARRIED)
            kind = what_is_lost(collector, difference);
        if (is_topmost_long_path(differences, difference))
            leave_out(collector,
                      node_relative_path(collector->arena, difference->after ?: difference->before),
                      0, "long_path");
        else if (kind && !text_equal(kind, "ignored_deletion"))
            leave_out(collector, difference->path,
                      text_equal(kind, "git_directory") ? difference->top_length : 0, kind);
    }
    struct strings kept = {0};
    list_each (difference, &differences->all) {
        if (difference->after_fate != FATE_IGNORED)
            continue;
        leave_out(collector, difference->path, difference->top_length, "ignored");
        if (!kept.count || kept.items[kept.count - 1] != collector->last.path)
            list_add(collector->arena, &kept, collector->last.path);
    }
    paths_sort_unique(&kept);
    list_each (difference, &differences->all)
        if (text_equal(difference->left_out, "ignored_deletion") &&
            !paths_find_around(&kept, difference->path))
            leave_out(collector, difference->path, difference->top_length, difference->left_out);
}

static struct collector collector_of(const struct collection *collection,
                                     struct stage_record *record, int host_fd, struct error *error)
{
    const struct plan *plan = collection->plan;
    const mode_t mask = umask(0);
    umask(mask);
    return (struct collector){.arena = collection->arena,
                              .host_fd = host_fd,
                              .merged_before = collection->merged_before,
                              .run_folder = plan->run_folder,
                              .record = record,
                              .writer = {plan->scratch, .sha256_ids = record->sha256_ids},
                              .merger = {plan->scratch, NULL},
                              .usual_permissions = DEFFILEMODE & ~mask,
                              .last = {"", ""},
                              .error = error};
}

static void collector_release(struct collector *collector)
{
    patch_writer_release(&collector->writer);
    merger_release(&collector->merger);
}

/* Without these copies only a later merge fails, so an error must not cost the patch. */
static void keep_originals(const struct collector *collector, const struct edits *edits)
{
    scoped(arena) struct arena arena = {0};
    struct originals versions = {0};
    list_each (edit, edits) {
        const struct file_contents *before = edit_before(edit);
        const struct file_contents *after = edit_after(edit);
        if (edit->dropped && !edit->is_merged)
            continue;
        if (edit->is_merged && patch_is_text(&before->version, &before->bytes))
            list_add(&arena, &versions, before);
        /* The next round or run merges the edit again, with the host's file as it is then. */
        if (patch_is_text(&edit->base.version, &edit->base.bytes) &&
            patch_is_text(&after->version, &after->bytes))
            list_add(&arena, &versions, &edit->base);
    }
    originals_add_all(collector->run_folder, &versions);
}

static int finish(struct collector *collector, const struct edits *edits, struct buffer *patch)
{
    scoped(fd) int fd = directory_open(collector->run_folder);
    staged_sort(&collector->record->files);
    if (patch_writer_finish(&collector->writer, patch, collector->error) < 0)
        return -1;
    collector->record->digest = digest_bytes(buffer_text(patch), patch->size);
    if (file_publish(fd, STAGE_PATCH_NAME, patch->data, patch->size, 0600, PUBLISH_REPLACE) < 0)
        return fail_system(collector->error, "cannot write %s", collector->record->patch);
    keep_originals(collector, edits);
    return 0;
}

int collect_patch(const struct collection *collection, const struct ignore_spec *spec,
                  struct baseline *baseline, struct git_run *git, struct error *error)
{
    struct stage_record *record = collection->record;
    struct edits *edits = collection->edits;
    scoped(collector) struct collector collector =
        collector_of(collection, record, spec->host_fd, error);
    collector.spec = spec;
    if (record->moves.count && check_limits(&collector, record->moves.items[0].from, 0) < 0)
        return -1;
    list_each (each, &spec->differences->by_path) {
        if ((*each)->before_fate != FATE_CARRIED && (*each)->after_fate != FATE_CARRIED)
            continue;
        list_add(collection->arena, edits,
                 (struct edit){arena_text(collection->arena, (*each)->path), .has_base = true,
                               .replaces_ignored = (*each)->before_fate == FATE_IGNORED});
        struct edit *edit = &edits->items[edits->count - 1];
        if (add_edit(&collector, edit, *each, baseline, git) < 0)
            return -1;
        if (edit->dropped && !edit->is_merged)
            edit_release(edit);
    }
    name_left_out(&collector);
    return finish(&collector, edits, collection->patch);
}

struct stale_search {
    const struct edits *edits;
    int root_fd;
};

static int check_fresh(void *owner, size_t index)
{
    const struct stale_search *search = owner;
    const struct edit *edit = &search->edits->items[index];
    if (edit->dropped || edit->replaces_ignored ||
        staged_matches(search->root_fd, edit->path, &edit->host))
        return 0;
    return -1;
}

const char *collect_find_stale(const struct edits *edits, int root_fd)
{
    struct stale_search search = {edits, root_fd};
    size_t stale;
    if (parallel_run(&(struct parallel_work){edits->count, check_fresh, .owner = &search},
                     &stale) == 0)
        return NULL;
    return edits->items[stale].path;
}

/* A dropped edit stays so: the files that are held for review were chosen without it. */
int collect_again(const struct collection *collection, int root_fd, struct error *error)
{
    struct stage_record record = *collection->record;
    scoped(buffer) struct buffer patch = {0};
    scoped(collector) struct collector collector =
        collector_of(collection, &record, root_fd, error);
    record.files = (struct staged_files){0};
    record.merged = record.conflicts = (struct strings){0};
    list_each (edit, collection->edits) {
        scoped(file_contents) struct file_contents host = {0};
        if (edit->dropped)
            continue;
        if ((!edit->replaces_ignored && read_side(&collector, root_fd, edit->path, &host) < 0) ||
            add_to_patch(&collector, edit, &host) < 0)
            return -1;
    }
    if (finish(&collector, collection->edits, &patch) < 0)
        return -1;
    buffer_release(collection->patch);
    *collection->patch = patch;
    patch = (struct buffer){0};
    *collection->record = record;
    return 0;
}
