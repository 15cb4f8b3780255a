#include "git/private.h"

#include "base/file.h"
#include "base/path.h"
#include "base/text.h"
#include "git/index.h"

#define SPARSE_PATTERNS "info/sparse-checkout"
#define SNAPSHOT_MARK "tallybox-snapshot" /* in a kept directory that was last used with one */

/* Writes files in a directory, following no symlink. After one failure, it writes no more. */
struct git_writer {
    const char *folder;
    int fd;
    bool replace; /* otherwise the directory must be new */
    struct error *error;
    int result;
};

static void check(struct git_writer *writer, int result, const char *name)
{
    if (result < 0 && writer->result == 0)
        writer->result = fail_system(writer->error, "cannot write %s/%s", writer->folder, name);
}

static struct git_writer git_writer_open(const char *folder, bool replace, struct error *error)
{
    struct git_writer writer = {folder, folder_open_created(AT_FDCWD, folder), replace, error, 0};
    check(&writer, writer.fd, "");
    return writer;
}

static void git_writer_release(struct git_writer *writer)
{
    fd_release(&writer->fd);
}

static void git_write_folder(struct git_writer *writer, const char *name)
{
    if (writer->result < 0)
        return;
    scoped(fd) int fd = folder_open_created(writer->fd, name);
    check(writer, fd, name);
}

static void write_dated(struct git_writer *writer, const char *name, const char *bytes, size_t size,
                        const struct timespec *modified)
{
    if (writer->result < 0)
        return;
    scoped(arena) struct arena arena = {0};
    scoped(fd) int parent_fd = -1;
    if (strchr(name, '/')) {
        parent_fd = folder_open_created(writer->fd, path_parent(&arena, name));
        check(writer, parent_fd, name);
    }
    const int dir_fd = strchr(name, '/') ? parent_fd : writer->fd;
    if (writer->replace)
        check(writer, tree_remove(dir_fd, path_name(name)), name);
    check(writer, file_create(dir_fd, path_name(name), bytes, size, DEFFILEMODE), name);
    if (modified) {
        const struct timespec times[] = {*modified, *modified};
        check(writer, utimensat(dir_fd, path_name(name), times, AT_SYMLINK_NOFOLLOW), name);
    }
}

static void git_write(struct git_writer *writer, const char *name, const char *bytes, size_t size)
{
    write_dated(writer, name, bytes, size, NULL);
}

static void git_write_buffer(struct git_writer *writer, const char *name, struct buffer *text)
{
    git_write(writer, name, text->data, text->size);
    buffer_release(text);
}

static void write_history(struct git_writer *writer, const struct git_repository *repository)
{
    struct buffer text = {0};
    list_each (folder, &repository->borrowed)
        buffer_printf(&text, "%s\n", *folder);
    git_write_buffer(writer, "objects/info/alternates", &text);
    git_write_folder(writer, "refs");
    const struct git_bytes *shallow =
        repository->snapshot ? &repository->snapshot->shallow : &repository->shallow;
    if (shallow->data)
        git_write(writer, "shallow", shallow->data, shallow->size);
    if (repository->snapshot && writer->replace)
        git_write(writer, SNAPSHOT_MARK, "", 0);
}

static void write_refs(struct git_writer *writer, const struct git_repository *repository)
{
    struct buffer text = {0};
    git_refs_print(&text, &repository->refs);
    git_write_buffer(writer, "packed-refs", &text);
    list_each (ref, &repository->refs) {
        if (!ref->target && !text_equal(ref->name, "HEAD"))
            continue;
        buffer_printf(&text, "%s%s\n", ref->target ? "ref: " : "", ref->target ?: ref->id);
        git_write_buffer(writer, ref->name, &text);
    }

    const char *previous = NULL;
    list_each (stash, &repository->stashes) {
        if (previous)
            buffer_append_text(&text, previous);
        else
            buffer_printf(&text, "%0*d", (int)strlen(stash->id), 0);
        buffer_printf(&text, " %s git stash <git@stash> %lld +0000\t%s\n", stash->id,
                      stash->time > 0 ? stash->time : 1, stash->message);
        previous = stash->id;
    }
    if (previous)
        git_write_buffer(writer, "logs/refs/stash", &text);
}

/* Git accepts missing objects only if a remote promises them. This remote explains the refusal. */
static void describe_snapshot(struct arena *arena, struct git_config *config)
{
    git_config_add(arena, config, "remote.tallybox.url", "/");
    git_config_add(arena, config, "remote.tallybox.promisor", "true");
    git_config_add(arena, config, "remote.tallybox.skipfetchall", "true");
    git_config_add(arena, config, "remote.tallybox.uploadpack",
                   "echo 'tallybox: this needs a file that the boundary hides; name the paths that "
                   "you want, as in: git show -- .' >&2; false");
    git_config_add(arena, config, "merge.stat", "false");
}

/* In a sparse checkout the patterns, and not the index's flags, say what git leaves alone. */
static bool has_own_patterns(const struct git_repository *repository)
{
    return repository->shown.count ||
           (repository->locked.count &&
            git_config_flag(&repository->settings.kept, "core.sparsecheckout"));
}

static void write_config(struct git_writer *writer, const struct git_repository *repository)
{
    scoped(arena) struct arena arena = {0};
    const struct git_layout *layout = &repository->layout;
    const struct git_settings *settings = &repository->settings;
    struct git_config own = {0};
    git_format_describe(&arena, &own, layout->id_size, settings->bare);
    if (layout->root && git_config_get(&layout->config, "core.worktree") && !settings->bare)
        git_config_add(&arena, &own, "core.worktree", layout->root);
    if (settings->attributes.data) {
        git_write(writer, "attributes", settings->attributes.data, settings->attributes.size);
        git_config_add(&arena, &own, "core.attributesfile",
                       path_join(&arena, layout->folder, "attributes"));
    }
    if (repository->hooks_setting)
        git_config_add(&arena, &own, "core.hookspath", repository->hooks_setting);
    struct git_config last = {0};
    if (has_own_patterns(repository)) {
        git_config_add(&arena, &last, "core.sparsecheckout", "true");
        git_config_add(&arena, &last, "core.sparsecheckoutcone", "false");
        git_config_add(&arena, &last, "sparse.expectfilesoutsideofpatterns", "true");
    }
    if (repository->snapshot)
        describe_snapshot(&arena, &last);
    struct buffer text = {0};
    git_config_print(&text, &own);
    git_config_print(&text, &settings->kept);
    git_config_print(&text, &last);
    git_write_buffer(writer, "config", &text);
}

/* Leaves out comments, so that the file that `git init` makes need not be written at all. */
static void append_patterns(struct buffer *out, const char *text)
{
    text = git_skip_bom(text);
    while (*text) {
        const size_t length = strcspn(text, "\n");
        if (length && *text != '#')
            buffer_printf(out, "%.*s\n", (int)length, text);
        text += length + (text[length] != '\0');
    }
}

static void append_paths(struct buffer *out, const char *start, const struct strings *paths)
{
    list_each (path, paths) {
        buffer_append_text(out, start);
        for (const char *at = *path; *at; at++) {
            if (strchr("\\*?[ ", *at))
                buffer_append_text(out, "\\");
            buffer_append(out, strchr("\r\n", *at) ? "?" : at, 1);
        }
        buffer_append_text(out, "\n");
    }
}

/* `git add -A`, `clean` and `stash -u` would fail on a denied or protected untracked file. */
static void write_excludes(struct git_writer *writer, const struct git_repository *repository,
                           struct buffer *text)
{
    if (repository->hidden.count || repository->fixed.count)
        buffer_append_text(text, EXCLUDES_HEADING "\n");
    append_paths(text, "/", &repository->hidden);
    append_paths(text, "/", &repository->fixed);
    if (text->size || writer->replace)
        git_write_buffer(writer, "info/exclude", text);
}

/* Git rereads every file that is no older than the index, so the copy keeps the index's time. */
static void write_index(struct git_writer *writer, const struct git_repository *repository)
{
    const struct git_snapshot *snapshot = repository->snapshot;
    struct git_bytes index = snapshot && snapshot->index.data ? snapshot->index : repository->index;
    scoped(arena) struct arena arena = {0};
    git_index_narrow(&arena, &index, repository->layout.id_size, &repository->shown);
    git_index_skip(&arena, &index, repository->layout.id_size, &repository->hidden);
    git_index_skip(&arena, &index, repository->layout.id_size, &repository->locked);
    if (index.data && repository->index_hook.adapt)
        repository->index_hook.adapt(repository->index_hook.owner, &arena, &repository->layout,
                                     &index);
    if (index.data)
        write_dated(writer, "index", index.data, index.size, &index.modified);
}

static void write_patterns(struct git_writer *writer, const struct git_repository *repository)
{
    if (!has_own_patterns(repository))
        return;
    struct buffer patterns = {0};
    list_each (copy, &repository->copies)
        if (!repository->shown.count && text_equal(copy->name, SPARSE_PATTERNS))
            append_patterns(&patterns, copy->bytes.data);
    append_paths(&patterns, "/", &repository->shown);
    if (!patterns.size)
        buffer_append_text(&patterns, "/*\n");
    append_paths(&patterns, "!/", &repository->hidden);
    append_paths(&patterns, "!/", &repository->locked);
    git_write_buffer(writer, SPARSE_PATTERNS, &patterns);
}

static bool may_hold_patch(const char *name)
{
    return text_starts(name, "rebase-apply/") || text_equal(name, "rebase-merge/patch");
}

static void fill(struct git_writer *writer, const struct git_repository *repository)
{
    write_history(writer, repository);
    write_refs(writer, repository);
    write_config(writer, repository);
    write_index(writer, repository);

    scoped(buffer) struct buffer excludes = {0};
    append_patterns(&excludes, repository->settings.excludes.data);
    append_patterns(&excludes, repository->excludes.data);
    write_excludes(writer, repository, &excludes);

    list_each (copy, &repository->copies)
        if ((!has_own_patterns(repository) || !text_equal(copy->name, SPARSE_PATTERNS)) &&
            (!repository->snapshot || !may_hold_patch(copy->name)))
            git_write(writer, copy->name, copy->bytes.data, copy->bytes.size);
    write_patterns(writer, repository);
    /* Without the lock, `git gc` in the main worktree would prune this linked worktree. */
    if (repository->nested && git_layout_linked(&repository->layout))
        git_write(writer, "locked", "", 0);
    /* Projects' scripts expect these two directories wherever .git is a directory. */
    if (repository->writable && !repository->layout.pointer) {
        git_write_folder(writer, "hooks");
        git_write_folder(writer, "info");
    }
}

static int finish(struct git_writer *writer, const struct git_repository *repository)
{
    list_each (name, &repository->mount_points)
        git_write_folder(writer, *name);
    return writer->result;
}

int git_private_create(const struct git_repository *repository, struct error *error)
{
    scoped(git_writer) struct git_writer writer =
        git_writer_open(repository->private_folder, false, error);
    fill(&writer, repository);
    return finish(&writer, repository);
}

/* Objects and reflogs stay, so that commits which only they hold are not lost. */
int git_private_renew(const struct git_repository *repository, struct error *error)
{
    static const char *const stale[] = {"refs", "reftable", "index", "shallow"};
    scoped(git_writer) struct git_writer writer =
        git_writer_open(repository->private_folder, true, error);
    for (size_t i = 0; writer.result == 0 && i < COUNT(stale); i++)
        check(&writer, tree_remove(writer.fd, stale[i]), stale[i]);
    fill(&writer, repository);

    const char *head = git_refs_resolve(&repository->refs, "HEAD");
    struct buffer text = {0};
    buffer_printf(&text, "%s\n", head ? head : "");
    git_refs_print(&text, &repository->refs);
    git_write_buffer(&writer, ORIGIN_FILE, &text);
    return finish(&writer, repository);
}

int git_private_resume(const struct git_repository *repository, struct error *error)
{
    scoped(git_writer) struct git_writer writer =
        git_writer_open(repository->private_folder, true, error);
    /* The shallow boundary and the missing objects differ from one snapshot to the next. */
    if (repository->snapshot || unlinkat(writer.fd, SNAPSHOT_MARK, 0) == 0) {
        check(&writer, tree_remove(writer.fd, "shallow"), "shallow");
        write_history(&writer, repository);
        write_config(&writer, repository);
        write_patterns(&writer, repository);
    }
    return finish(&writer, repository);
}
