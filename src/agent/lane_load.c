#include "agent/lane_load.h"

#include "base/file.h"
#include "base/path.h"

struct strings shipped_lanes(struct arena *arena, const struct places *places)
{
    struct strings names = {0};
    scoped(dir) DIR *dir = opendir(path_join(arena, places->policies, "lanes"));
    for (const struct dirent *entry; dir && (entry = readdir(dir));)
        if (entry->d_name[0] != '.')
            list_add(arena, &names, arena_text(arena, entry->d_name));
    paths_sort_unique(&names);
    return names;
}

bool lane_is_path(const char *source)
{
    return strchr(source, '/') || text_equal(strrchr(source, '.'), ".json");
}

static int refuse_name(const struct strings *names, const char *name, struct error *error)
{
    scoped(buffer) struct buffer choices = {0};
    struct suggestion suggestion = {.word = name};
    const char *meant = NULL;
    list_each (known, names) {
        /* Suggest the lane for its program's name: both begin with the same word. */
        const size_t length = strcspn(*known, "-");
        if (strcspn(name, "-") == length && strncmp(*known, name, length) == 0)
            meant = *known;
        suggestion_offer(&suggestion, *known);
        buffer_printf(&choices, "%s, ", *known);
    }
    if (meant || suggestion.best)
        return fail(error, REASON_LANE_UNSUPPORTED,
                    "there is no lane \"%.200s\"; did you mean \"%s\"?", name,
                    meant ? meant : suggestion.best);
    return fail(error, REASON_LANE_UNSUPPORTED,
                "there is no lane \"%.200s\"; choose from %sor give the path of a lane file", name,
                buffer_text(&choices));
}

/* Gives the resolved path, or NULL with an error. */
static const char *read_file(struct plan *plan, const char *path, bool shipped,
                             struct strings *writable, struct buffer *bytes, struct error *error)
{
    struct resolved file;
    if (shipped) {
        if (file_read(path, DOCUMENT_BYTES_MAX, bytes) == 0)
            return path;
        fail_system(error, "tallybox is not wholly installed: cannot read %s", path);
        return NULL;
    }
    if (permissions_reach(&plan->permissions, "agent.lane", path, ACCESS_READ, &file, error) < 0)
        return NULL;
    if (file_read_regular(AT_FDCWD, file.path, DOCUMENT_BYTES_MAX, bytes) < 0) {
        fail_errno(error, errno == ENOENT ? REASON_PATH_MISSING : REASON_INVALID_CONTRACT,
                   "agent.lane: cannot read %s as a regular file of up to 1 MiB", file.path);
        return NULL;
    }
    if (authority_access(&plan->authority, file.path) == ACCESS_WRITE)
        list_add(&plan->arena, writable, file.path);
    return file.path;
}

static int read_copied(struct plan *plan, struct lane *lane, const char *folder,
                       struct error *error)
{
    struct hasher hasher;
    size_t total = 0;
    hasher_start(&hasher);
    hasher_add_text(&hasher, lane->digest.hex);
    list_each (file, &lane->copied) {
        scoped(buffer) struct buffer bytes = {0};
        const char *path = read_file(plan, path_join(&plan->arena, folder, file->name), !lane->path,
                                     &lane->writable_files, &bytes, error);
        if (!path)
            return -1;
        if (lane->path && authority_denies(&plan->authority, path))
            return fail(error, REASON_BOUNDARY_DENIED,
                        "lane %s: /copy: the boundary denies %s; remove it from one of the two",
                        lane->source, path);
        if ((total += bytes.size) > DOCUMENT_BYTES_MAX || !utf8_valid(bytes.data, bytes.size) ||
            strlen(buffer_text(&bytes)) != bytes.size)
            return fail(error, REASON_INVALID_CONTRACT,
                        "lane %s: /copy: %s must be UTF-8 text, and all the files within 1 MiB",
                        lane->source, path);
        file->text = arena_text(&plan->arena, buffer_text(&bytes));
        hasher_add_text(&hasher, file->text);
    }
    if (lane->copied.count)
        lane->digest = hasher_finish(&hasher);
    return 0;
}

static int load(struct plan *plan, const char *source, struct lane *lane, struct error *error)
{
    struct arena *arena = &plan->arena;
    const struct places *places = plan->context.places;
    const struct strings names = shipped_lanes(arena, places);
    const bool shipped = !lane_is_path(source);
    if (shipped && !strings_contain(&names, source))
        return refuse_name(&names, source, error);

    scoped(buffer) struct buffer bytes = {0};
    struct strings writable = {0};
    const char *named =
        shipped ? arena_printf(arena, "%s/lanes/%s/lane.json", places->policies, source) : source;
    const char *path = read_file(plan, named, shipped, &writable, &bytes, error);
    if (!path)
        return -1;
    if (lane_parse(arena, &bytes, lane, error) < 0)
        return fail_wrap(error, REASON_INVALID_CONTRACT, "lane %s", path);
    /* A receipt that names a shipped lane must never mean a user's file. */
    if (!shipped && strings_contain(&names, lane->name))
        return fail(error, REASON_INVALID_CONTRACT,
                    "lane %s: /name: tallybox ships a lane of that name; call this one \"my-%s\"",
                    path, lane->name);
    lane->source = shipped ? lane->name : path;
    lane->path = shipped ? NULL : path;
    lane->writable_files = writable;
    lane->digest = digest_bytes(bytes.data, bytes.size);
    return read_copied(plan, lane, path_parent(arena, path), error);
}

const struct lane *lane_load(struct plan *plan, const char *source, struct error *error)
{
    struct lane *lane = arena_new(&plan->arena, struct lane);
    return load(plan, source, lane, error) < 0 ? NULL : lane;
}
