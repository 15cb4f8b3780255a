#include "changes/collect.h"

#include "base/directory.h"
#include "base/path.h"
#include "base/text.h"
#include "changes/patch.h"

enum {
    LEFT_OUT_LISTED_MAX = 100
};

struct collector {
    struct arena *arena;
    const struct ignore_spec *spec;
    uint64_t since_us;
    struct stage_record *record;
    struct patch_writer *writer;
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
                     struct buffer *bytes, struct file_version *version)
{
    if (staged_read(root_fd, path, bytes, version) == 0)
        return 0;
    if (errno == EFBIG)
        return fail(collector->error, REASON_STAGE_UNSAVED,
                    "%s is larger than a patch's limit of 512 MiB; have git ignore it", path);
    /* The host may have just removed or replaced its file, as another run's landing does. */
    *version = (struct file_version){0};
    if (root_fd == collector->spec->host_fd &&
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
    if (difference->before_fate != FATE_CARRIED)
        return read->mode != FILE_ABSENT;
    return stamp_read(collector->spec->host_fd, difference->path, &now) < 0 ||
           read->mode == FILE_ABSENT || now.inode != before->host_inode ||
           now.changed != before->host_changed ||
           (uint64_t)now.changed / 1000 >= collector->since_us;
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

static int add_file(struct collector *collector, const struct difference *difference)
{
    const struct ignore_spec *spec = collector->spec;
    scoped(buffer) struct buffer before = {0};
    scoped(buffer) struct buffer after = {0};
    struct staged_file file = {.path = difference->path};
    if ((difference->before_fate != FATE_IGNORED &&
         read_side(collector, spec->host_fd, file.path, &before, &file.before) < 0) ||
        (difference->after_fate == FATE_CARRIED &&
         read_side(collector, spec->run_fd, file.path, &after, &file.after) < 0))
        return -1;
    if (file_version_equal(&file.before, &file.after))
        return 0;
    if (check_limits(collector, file.path, before.size + after.size) < 0)
        return -1;
    file.path = arena_text(collector->arena, file.path);
    file.host_changed = host_changed(collector, difference, &file.before);
    list_add(collector->arena, &collector->record->files, file);
    return patch_writer_add(collector->writer, &file, &before, &after, collector->error);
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

int collect_patch(struct arena *arena, const struct ignore_spec *spec, uint64_t since_us,
                  struct stage_record *record, struct buffer *patch, struct error *error)
{
    scoped(patch_writer) struct patch_writer writer = {spec->plan->scratch, record->sha256_ids,
                                                       .scratch = NULL};
    const mode_t mask = umask(0);
    umask(mask);
    struct collector collector = {
        arena,         spec, since_us, record, &writer, DEFFILEMODE & ~mask, .last = {"", ""},
        .error = error};
    if (record->moves.count && check_limits(&collector, record->moves.items[0].from, 0) < 0)
        return -1;
    list_each (each, &spec->differences->by_path)
        if (((*each)->before_fate == FATE_CARRIED || (*each)->after_fate == FATE_CARRIED) &&
            add_file(&collector, *each) < 0)
            return -1;
    staged_sort(&record->files);
    name_left_out(&collector);
    return patch_writer_finish(&writer, patch, error);
}
