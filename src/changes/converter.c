#include "changes/converter.h"

#include "base/file.h"
#include "base/path.h"
#include "base/text.h"
#include "changes/files.h"

#define ATTRIBUTES_NAME ".gitattributes"
#define POINTER_START "version https://git-lfs.github.com/spec/v1\n"

enum {
    ATTRIBUTES_BYTES_MAX = 16 << 20
};

enum attribute {
    FILTER,
    IDENT,
    ENCODING,
    ATTRIBUTE_COUNT
};

static int open_scratch(struct converter *converter, struct error *error)
{
    const struct view *view = converter->view;
    const struct git_storage *storage = &converter->storage;
    const struct {
        const char *path;
        const struct git_bytes *bytes;
    } files[] = {{"git/info/attributes", &storage->own_attributes},
                 {"git/attributes", &storage->callers_attributes}};
    if (converter->scratch)
        return 0;
    converter->scratch =
        git_scratch_open(view->plan->scratch, view->stage->worktree.sha256_ids, error);
    if (!converter->scratch)
        return -1;
    const int fd = converter->scratch->fd;
    for (size_t i = 0; i < COUNT(files); i++)
        if (tree_remove(fd, files[i].path) < 0 ||
            file_create(fd, files[i].path, files[i].bytes->data, files[i].bytes->size, 0600) < 0)
            return fail_system(error, "cannot write in %s", converter->scratch->folder);
    return 0;
}

/* Replaces whatever has that path in the scratch tree. */
static int put_file(struct converter *converter, const char *path, const struct buffer *bytes,
                    struct error *error)
{
    if (open_scratch(converter, error) < 0)
        return -1;
    scoped(fd) int parent_fd = staged_open_parent(converter->scratch->tree_fd, path, true);
    if (parent_fd < 0 || tree_remove(parent_fd, path_name(path)) < 0 ||
        staged_write(converter->scratch->tree_fd, path, FILE_PLAIN, bytes) < 0)
        return fail_system(error, "cannot write %s in %s", path, converter->scratch->folder);
    return 0;
}

/* The host has the files that are above the workspace, and those that show through an overlay. */
static bool read_attributes(const struct view *view, const char *path, struct buffer *text)
{
    const char *workspace = view->plan->workspace;
    const bool is_inside = path_below(path, workspace);
    if (is_inside && file_read_regular(view->fd, path_relative(path, workspace),
                                       ATTRIBUTES_BYTES_MAX, text) == 0)
        return true;
    return (!is_inside || view->overlay) &&
           file_read_regular(AT_FDCWD, path, ATTRIBUTES_BYTES_MAX, text) == 0;
}

static int copy_attributes(struct converter *converter, const char *path, struct error *error)
{
    scoped(arena) struct arena arena = {0};
    const char *root = converter->view->stage->worktree.indexes.items[0].root;
    const char *last = converter->directory;
    const char *up = path_parent(&arena, path);
    if (!text_equal(up, last))
        converter->directory = arena_text(&converter->arena, up);
    for (; !last || !(text_equal(up, ".") || path_within(last, up)); up = path_parent(&arena, up)) {
        scoped(buffer) struct buffer text = {0};
        const char *file = staged_path(&arena, up, ATTRIBUTES_NAME);
        if (read_attributes(converter->view, path_join(&arena, root, file), &text) &&
            put_file(converter, file, &text, error) < 0)
            return -1;
        if (text_equal(up, "."))
            break;
    }
    return 0;
}

/* For each attribute, the reply has the path, the attribute's name and its value. */
static int ask_attributes(struct converter *converter, struct arena *arena, const char *path,
                          const char *values[ATTRIBUTE_COUNT], struct error *error)
{
    const struct git_call call = {WORDS("-c", "core.attributesFile=../git/attributes", "check-attr",
                                        "-z", "--stdin", "filter", "ident",
                                        "working-tree-encoding"),
                                  .scratch = converter->scratch};
    if (git_dialogue_ask(&converter->attributes, &call, path, strlen(path) + 1, error) < 0)
        return -1;
    for (size_t field = 0; field < 3 * (size_t)ATTRIBUTE_COUNT; field++)
        if (!(values[field / 3] = git_dialogue_read(&converter->attributes, arena, '\0', error)))
            return -1;
    return 0;
}

static int store_by_git(struct converter *converter, const char *path, const struct buffer *bytes,
                        struct buffer *stored, struct error *error)
{
    scoped(arena) struct arena arena = {0};
    scoped(buffer) struct buffer question = {0};
    if (put_file(converter, path, bytes, error) < 0)
        return -1;
    const struct git_call call = {
        WORDS("-c", "core.attributesFile=../git/attributes", "-c", "core.safecrlf=false", "-c",
              converter->storage.converts_crlf ? "core.autocrlf=input" : "core.autocrlf=false",
              "hash-object", "-w", "--stdin-paths"),
        .scratch = converter->scratch};
    git_append_quoted(&question, path);
    buffer_append_text(&question, "\n");
    if (git_dialogue_ask(&converter->hasher, &call, question.data, question.size, error) < 0)
        return -1;
    const char *id = git_dialogue_read(&converter->hasher, &arena, '\n', error);
    if (!id || git_object_read(&converter->objects, call, id, STAGED_BYTES_MAX, stored, error) < 0)
        return -1;
    /* The other side of the patch may have a directory there. */
    if (!text_equal(path_name(path), ATTRIBUTES_NAME))
        unlinkat(converter->scratch->tree_fd, path, 0);
    return stored->size != bytes->size ||
           memcmp(buffer_text(stored), bytes->data, bytes->size) != 0;
}

int converter_store(struct converter *converter, const char *path, const struct buffer *bytes,
                    bool keeps_crlf, struct buffer *stored, struct error *error)
{
    scoped(arena) struct arena arena = {0};
    const struct git_storage *storage = &converter->storage;
    const char *values[ATTRIBUTE_COUNT];
    if (!bytes->size)
        return 0;
    const bool loses_crlf = !keeps_crlf && memmem(bytes->data, bytes->size, "\r\n", 2);
    if (copy_attributes(converter, path, error) < 0)
        return -1;
    if (!converter->scratch && !storage->own_attributes.size && !storage->callers_attributes.size &&
        !(storage->converts_crlf && loses_crlf))
        return 0;
    if (open_scratch(converter, error) < 0 ||
        ask_attributes(converter, &arena, path, values, error) < 0)
        return -1;
    if (text_equal(values[FILTER], "lfs") && !text_starts(bytes->data, POINTER_START)) {
        buffer_printf(stored, POINTER_START "oid sha256:%s\nsize %zu\n",
                      digest_bytes(bytes->data, bytes->size).hex, bytes->size);
        return 1;
    }
    if (!loses_crlf && !text_equal(values[IDENT], "set") &&
        text_among(values[ENCODING], WORDS("unspecified", "unset")))
        return 0;
    return store_by_git(converter, path, bytes, stored, error);
}

void converter_release(struct converter *converter)
{
    git_dialogue_release(&converter->attributes);
    git_dialogue_release(&converter->hasher);
    git_dialogue_release(&converter->objects);
    git_scratch_release(&converter->scratch);
    arena_release(&converter->arena);
}
