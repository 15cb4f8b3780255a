#include "git/refs.h"

#include "base/file.h"
#include "base/lists.h"
#include "base/path.h"
#include "base/text.h"

#include <limits.h>

enum {
    SYMBOLIC_DEPTH_MAX = 5
};

bool git_id_valid(const char *text)
{
    return text && *text && !text[strspn(text, "0123456789abcdef")];
}

bool git_id_starts(const char *text, size_t id_size)
{
    return strspn(text, "0123456789abcdef") == 2 * id_size;
}

bool git_ref_name_valid(const char *name)
{
    static const bool forbidden[UCHAR_MAX + 1] = {
        [1 ... ' '] = true, [0x7f] = true, ['~'] = true, ['^'] = true, [':'] = true,
        ['?'] = true,       ['*'] = true,  ['['] = true, ['\\'] = true};
    if (!text_starts(name, "refs/"))
        return false;
    for (const char *at = name; *at; at++) {
        const bool ends_part = at[1] == '/' || at[1] == '\0';
        if (forbidden[(unsigned char)*at] || (*at == '/' && (ends_part || at[1] == '.')) ||
            (*at == '@' && at[1] == '{') || (*at == '.' && (at[1] == '.' || at[1] == '\0')) ||
            (ends_part && at - name > 4 && memcmp(at - 4, ".lock", 5) == 0))
            return false;
    }
    return true;
}

bool git_packed_refs_parse(struct arena *arena, char *text, size_t id_size, struct git_refs *refs)
{
    for (char *line; (line = git_next_line(&text));) {
        if (*line == '#' || *line == '^')
            continue;
        if (!git_id_starts(line, id_size) || line[2 * id_size] != ' ')
            return false;
        line[2 * id_size] = '\0';
        const struct git_ref ref = {.name = line + 2 * id_size + 1, .id = line};
        if (git_ref_name_valid(ref.name))
            list_add(arena, refs, ref);
    }
    return true;
}

void git_log_parse(struct arena *arena, const char *text, size_t id_size, struct git_log *log)
{
    const size_t digits = 2 * id_size;
    char *rest = arena_text(arena, text);
    for (char *line; (line = git_next_line(&rest));) {
        if (!git_id_starts(line, id_size) || line[digits] != ' ')
            continue;
        char *id = line + digits + 1;
        if (!git_id_starts(id, id_size) || strspn(id, "0") == digits)
            continue;
        const char *tab = strchr(id + digits, '\t');
        const char *email_end = strchr(id + digits, '>');
        const long long time = email_end ? strtoll(email_end + 1, NULL, 10) : 0;
        id[digits] = '\0';
        list_add(arena, log, (struct git_log_entry){id, tab ? tab + 1 : "", time});
    }
}

static bool parse_loose(struct arena *arena, const char *text, size_t id_size, struct git_ref *ref)
{
    if (text_starts(text, "ref:")) {
        const char *target = text + 4 + strspn(text + 4, " \t");
        ref->target = arena_bytes(arena, target, strcspn(target, " \t\r\n"));
        return git_ref_name_valid(ref->target);
    }
    if (!git_id_starts(text, id_size))
        return false;
    ref->id = arena_bytes(arena, text, 2 * id_size);
    return true;
}

struct reading {
    const struct git_reader *reader;
    const char *folder;
    size_t id_size;
    struct git_refs loose;
    struct strings subfolders;
};

/* A ref that has vanished is no error: the host's git may pack it at any moment. */
static int read_loose(struct reading *reading, int dir_fd, const char *name)
{
    struct arena *arena = reading->reader->arena;
    char text[PATH_MAX];
    scoped(fd) int fd = open_no_links(dir_fd, path_name(name), O_RDONLY | O_NONBLOCK | O_NOCTTY, 0);
    const ssize_t size = fd < 0 ? -1 : read(fd, text, sizeof text - 1);
    if (size < 0 && errno == EISDIR)
        list_add(arena, &reading->subfolders, name);
    if (size < 0 && (errno == EISDIR || errno == ENOENT))
        return 0;
    if (size < 0 && errno != ELOOP)
        return git_fail_open(reading->reader, reading->folder, name);

    text[size < 0 ? 0 : size] = '\0';
    struct git_ref ref = {.name = name};
    if (parse_loose(arena, text, reading->id_size, &ref))
        list_add(arena, &reading->loose, ref);
    return 0;
}

static int read_loose_folder(struct reading *reading, const char *prefix)
{
    struct arena *arena = reading->reader->arena;
    scoped(fd) int fd = git_open(reading->reader, reading->folder, prefix, O_RDONLY | O_DIRECTORY);
    scoped(dir) DIR *dir = fd < 0 ? NULL : fdopendir(fd);
    if (!dir && errno == ENOENT)
        return 0;
    if (!dir)
        return git_fail_open(reading->reader, reading->folder, prefix);
    const int dir_fd = fd_take(&fd);
    for (const struct dirent *entry; (errno = 0, entry = readdir(dir));) {
        if (entry->d_name[0] == '.')
            continue;
        const char *name = path_join(arena, prefix, entry->d_name);
        if (entry->d_type == DT_DIR)
            list_add(arena, &reading->subfolders, name);
        else if (git_ref_name_valid(name) && read_loose(reading, dir_fd, name) < 0)
            return -1;
    }
    if (errno)
        return git_fail_open(reading->reader, reading->folder, prefix);
    return 0;
}

/* Loose refs are read first, so that one which the host packs meanwhile is still found. */
static int read_files(const struct git_reader *reader, const char *folder, size_t id_size,
                      struct git_refs *refs)
{
    struct reading reading = {reader, folder, .id_size = id_size};
    list_add(reader->arena, &reading.subfolders, "refs");
    for (size_t i = 0; i < reading.subfolders.count; i++)
        if (read_loose_folder(&reading, reading.subfolders.items[i]) < 0)
            return -1;

    struct git_bytes packed;
    if (git_read(reader, folder, "packed-refs", &packed) < 0)
        return -1;
    if (!git_packed_refs_parse(reader->arena, packed.data, id_size, refs))
        return git_fail_damaged(reader, folder, "packed-refs");
    list_add_all(reader->arena, refs, &reading.loose);
    return 0;
}

static bool belongs_to_worktree(const char *name)
{
    return text_equal(name, "HEAD") || text_starts(name, "refs/bisect/") ||
           text_starts(name, "refs/worktree/") || text_starts(name, "refs/rewritten/");
}

int git_refs_read(const struct git_reader *reader, const struct git_layout *layout,
                  struct git_refs *refs)
{
    const char *head_text = git_read_line(reader, layout->folder, "HEAD");

    *refs = (struct git_refs){0};
    if (read_files(reader, layout->common, layout->id_size, refs) < 0)
        return -1;
    if (git_layout_linked(layout)) {
        list_each (ref, refs)
            if (belongs_to_worktree(ref->name))
                *ref = (struct git_ref){.name = ref->name};
        if (read_files(reader, layout->folder, layout->id_size, refs) < 0)
            return -1;
    }
    struct git_ref head = {.name = "HEAD"};
    if (head_text && parse_loose(reader->arena, head_text, layout->id_size, &head))
        list_add(reader->arena, refs, head);
    git_refs_settle(refs);
    if (!git_refs_find(refs, "HEAD"))
        return git_fail_damaged(reader, layout->folder, "HEAD");
    return 0;
}

static int compare_names(const void *left, const void *right)
{
    return strcmp(((const struct git_ref *)left)->name, ((const struct git_ref *)right)->name);
}

static int compare_mentions(const void *left, const void *right)
{
    const int order = compare_names(left, right);
    if (order)
        return order;
    return ((const struct git_ref *)left)->age < ((const struct git_ref *)right)->age ? -1 : 1;
}

/* Packed refs come first and are already sorted, so only the rest are sorted, and merged in. */
static void sort_mentions(struct git_refs *refs)
{
    struct git_ref *items = refs->items;
    size_t sorted = 1;
    while (sorted < refs->count && compare_mentions(&items[sorted - 1], &items[sorted]) < 0)
        sorted++;
    if (sorted >= refs->count)
        return;
    scoped(arena) struct arena arena = {0};
    size_t left = refs->count - sorted;
    struct git_ref *rest = arena_duplicate(&arena, items + sorted, left * sizeof *items);
    qsort(rest, left, sizeof *rest, compare_mentions);
    for (size_t end = refs->count; left;) {
        if (sorted && compare_mentions(&items[sorted - 1], &rest[left - 1]) > 0)
            items[--end] = items[--sorted];
        else
            items[--end] = rest[--left];
    }
}

void git_refs_settle(struct git_refs *refs)
{
    for (size_t i = 0; i < refs->count; i++)
        refs->items[i].age = refs->count - 1 - i;
    sort_mentions(refs);
    size_t kept = 0;
    const char *previous = NULL;
    list_each (ref, refs) {
        const bool latest = !text_equal(ref->name, previous);
        previous = ref->name;
        if (latest && (ref->id || ref->target))
            refs->items[kept++] = *ref;
    }
    refs->count = kept;
}

const struct git_ref *git_refs_find(const struct git_refs *refs, const char *name)
{
    const struct git_ref key = {.name = name};
    return list_find(refs, &key, compare_names);
}

const char *git_refs_resolve(const struct git_refs *refs, const char *name)
{
    const struct git_ref *ref = git_refs_find(refs, name);
    for (int depth = 0; ref && ref->target && depth < SYMBOLIC_DEPTH_MAX; depth++)
        ref = git_refs_find(refs, ref->target);
    return ref ? ref->id : NULL;
}

void git_refs_print(struct buffer *out, const struct git_refs *refs)
{
    buffer_append_text(out, "# pack-refs with: sorted \n");
    list_each (ref, refs) {
        if (!ref->id || text_equal(ref->name, "HEAD"))
            continue;
        const size_t size = strlen(ref->id) + strlen(ref->name) + 2;
        char *space = stpcpy(buffer_reserve(out, size), ref->id);
        *space = ' ';
        *stpcpy(space + 1, ref->name) = '\n';
        buffer_commit(out, size);
    }
}
