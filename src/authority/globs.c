#include "authority/globs.h"

#include "base/file.h"
#include "base/path.h"
#include "base/text.h"

#include <fcntl.h>
#include <fnmatch.h>
#include <glob.h>

enum {
    MATCHES_MAX = 10000
};

/* One name of a pattern. The steps of all patterns lie in a row, in their order. */
struct step {
    const char *name; /* NULL for `**`, which stands for any number of folders */
    bool last;
    bool folders_only;
    bool negated;
};

struct pending {
    const char *path;
    const bool *reached; /* for each step, whether the folder's entries are tried against it */
};

struct matcher {
    struct arena arena;
    struct LIST(struct step) steps;
    struct LIST(struct pending) pending;
    struct strings matches;
};

/* Git drops the spaces at a line's end, unless a backslash keeps them. */
static char *trimmed(struct arena *arena, const char *pattern)
{
    size_t length = strlen(pattern);
    while (length > 1 && pattern[length - 1] == ' ' && pattern[length - 2] != '\\')
        length--;
    return arena_bytes(arena, pattern, length);
}

static void compile(struct matcher *matcher, const char *pattern)
{
    struct arena *arena = &matcher->arena;
    const bool negated = *pattern == '!';
    char *rest = trimmed(arena, pattern + negated);
    const char *slash = strchr(rest, '/');
    const bool folders_only = slash && !strrchr(rest, '/')[1];
    if (!slash || !slash[1])
        list_add(arena, &matcher->steps, (struct step){0});
    for (const char *name; (name = strsep(&rest, "/"));)
        if (*name)
            list_add(arena, &matcher->steps,
                     (struct step){.name = text_equal(name, "**") ? NULL : name});
    /* At the end, `**` is all that the folder holds. */
    struct step *last = &matcher->steps.items[matcher->steps.count - 1];
    if (!last->name && folders_only) {
        list_add(arena, &matcher->steps, (struct step){0});
        last = &matcher->steps.items[matcher->steps.count - 1];
    }
    *last = (struct step){last->name ?: "*", true, folders_only, negated};
}

static void add_folder(struct matcher *matcher, const char *path, bool *reached)
{
    bool any = false;
    for (size_t i = 0; i < matcher->steps.count; i++) {
        if (reached[i] && !matcher->steps.items[i].name)
            reached[i + 1] = true;
        any = any || reached[i];
    }
    if (any)
        list_add(&matcher->arena, &matcher->pending, (struct pending){path, reached});
}

static void try_entry(struct matcher *matcher, const struct pending *folder, const char *name,
                      bool is_folder)
{
    bool *below = is_folder ? arena_alloc(&matcher->arena, matcher->steps.count) : NULL;
    bool selected = false;
    for (size_t i = 0; i < matcher->steps.count; i++) {
        const struct step *step = &matcher->steps.items[i];
        if (!folder->reached[i] || (step->name && fnmatch(step->name, name, 0) != 0))
            continue;
        if (step->last && (is_folder || !step->folders_only))
            selected = !step->negated;
        else if (!step->last && below)
            below[step->name ? i + 1 : i] = true;
    }
    if (selected)
        list_add(&matcher->arena, &matcher->matches,
                 path_join(&matcher->arena, folder->path, name));
    else if (below)
        add_folder(matcher, path_join(&matcher->arena, folder->path, name), below);
}

/* Another user's folder that cannot be entered hides nothing that the command could reach. */
static bool is_closed_for_good(const char *path)
{
    struct stat status;
    return lstat(path, &status) == 0 && status.st_uid != geteuid() &&
           faccessat(AT_FDCWD, path, X_OK, AT_EACCESS) < 0;
}

static int try_folder(struct matcher *matcher, struct pending folder, struct error *error)
{
    scoped(fd) int fd = open_no_links(AT_FDCWD, folder.path, O_RDONLY | O_DIRECTORY, 0);
    scoped(dir) DIR *dir = NULL;
    if (fd >= 0)
        dir = fdopendir(fd);
    const int cause = errno;
    if (!dir && (cause == ENOENT || (cause == EACCES && is_closed_for_good(folder.path))))
        return 0;
    if (!dir)
        return fail(error, REASON_ENFORCEMENT_UNAVAILABLE,
                    "cannot look for a glob's matches in %.1000s: %s; open or remove that folder, "
                    "or start the pattern with the folder that it is meant for",
                    folder.path, strerror(cause));
    const int dir_fd = fd_take(&fd);
    for (const struct dirent *entry; (errno = 0, entry = readdir(dir));) {
        struct stat status = {.st_mode = (mode_t)DTTOIF(entry->d_type)};
        if (entry->d_type == DT_UNKNOWN &&
            fstatat(dir_fd, entry->d_name, &status, AT_SYMLINK_NOFOLLOW) < 0 && errno != ENOENT)
            break;
        if (!text_among(entry->d_name, WORDS(".", "..", ".git")))
            try_entry(matcher, &folder, entry->d_name, S_ISDIR(status.st_mode));
    }
    if (errno)
        return fail_errno(error, REASON_ENFORCEMENT_UNAVAILABLE,
                          "cannot look for a glob's matches in %.1000s", folder.path);
    if (matcher->matches.count > MATCHES_MAX)
        return fail(error, REASON_INVALID_CONTRACT,
                    "globs match more than the limit of 10,000 paths; name their folders instead");
    return 0;
}

static void start(struct matcher *matcher, const struct strings *patterns, const char *root)
{
    list_each (pattern, patterns)
        compile(matcher, *pattern);
    bool *reached = arena_alloc(&matcher->arena, matcher->steps.count);
    for (size_t i = 0; i < matcher->steps.count; i++)
        reached[i] = i == 0 || matcher->steps.items[i - 1].last;
    add_folder(matcher, root, reached);
}

static void follow(struct matcher *matcher, const struct strings *patterns, const char *path,
                   bool is_folder)
{
    start(matcher, patterns, ".");
    for (char *rest = arena_text(&matcher->arena, path); rest && matcher->pending.count;) {
        const struct pending folder = matcher->pending.items[--matcher->pending.count];
        const char *name = strsep(&rest, "/");
        try_entry(matcher, &folder, name, rest || is_folder);
    }
}

bool globs_select(const struct strings *patterns, const char *path)
{
    struct matcher matcher = {0};
    follow(&matcher, patterns, path, false);
    arena_release(&matcher.arena);
    return matcher.matches.count;
}

bool globs_lead_through(const struct strings *patterns, const char *path)
{
    struct matcher matcher = {0};
    follow(&matcher, patterns, path, true);
    bool leads = matcher.matches.count;
    bool after_name = false;
    for (size_t i = 0; matcher.pending.count && i < matcher.steps.count; i++) {
        const struct step *step = &matcher.steps.items[i];
        leads = leads || (after_name && matcher.pending.items[0].reached[i]);
        after_name = !step->last && (after_name || step->name);
    }
    arena_release(&matcher.arena);
    return leads;
}

static int search(struct resolver *resolver, const struct strings *patterns,
                  struct strings *matches, struct error *error)
{
    struct matcher matcher = {0};
    start(&matcher, patterns, resolver->workspace.path);

    int result = 0;
    while (result == 0 && matcher.pending.count)
        result = try_folder(&matcher, matcher.pending.items[--matcher.pending.count], error);
    list_each (match, &matcher.matches)
        list_add(resolver->arena, matches, arena_text(resolver->arena, *match));
    paths_sort_unique(matches);
    arena_release(&matcher.arena);
    return result;
}

static const struct strings *remembered(const struct resolver *resolver, const char *patterns)
{
    for (; resolver; resolver = resolver->earlier)
        list_each (known, &resolver->globs)
            if (text_equal(known->patterns, patterns))
                return &known->matches;
    return NULL;
}

int globs_match(struct resolver *resolver, const struct strings *patterns, struct strings *matches,
                struct error *error)
{
    if (!patterns->count || !resolver->workspace.path)
        return 0;
    scoped(buffer) struct buffer lines = {0};
    list_each (pattern, patterns)
        buffer_printf(&lines, "%s\n", *pattern);
    if (!remembered(resolver, lines.data)) {
        struct glob_matches found = {.patterns = arena_text(resolver->arena, lines.data)};
        if (search(resolver, patterns, &found.matches, error) < 0)
            return -1;
        list_add(resolver->arena, &resolver->globs, found);
    }
    const struct strings *known = remembered(resolver, lines.data);
    list_add_all(resolver->arena, matches, known);
    return 0;
}

const char *globs_mistaken(struct resolver *resolver, const char *written,
                           const struct resolved *absent)
{
    if (!strpbrk(written, "*?[{"))
        return NULL;
    struct strings matches = {0};
    const struct strings patterns = {(const char *[]){written}, 1, 1};
    struct error ignored;
    if (path_needs_workspace(written) && resolver->workspace.path && *written != '!')
        search(resolver, &patterns, &matches, &ignored);

    /* The user may also have meant a shell's pattern, which can lie outside the workspace. */
    glob_t found = {0};
    if (!matches.count && glob(absent->path, GLOB_BRACE | GLOB_PERIOD, NULL, &found) == 0)
        for (size_t i = 0; i < found.gl_pathc; i++)
            if (!text_among(path_name(found.gl_pathv[i]), WORDS(".", "..")))
                list_add(resolver->arena, &matches, arena_text(resolver->arena, found.gl_pathv[i]));
    globfree(&found);
    return matches.count ? matches.items[0] : NULL;
}
