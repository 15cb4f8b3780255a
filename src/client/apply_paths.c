#include "client/apply_paths.h"

#include "base/file.h"
#include "base/path.h"
#include "base/system.h"

/* An absolute path may reach the workspace through a symlink, as $PWD does. NULL if it is outside.
 */
static const char *below_workspace(struct arena *arena, const char *path, const char *workspace)
{
    for (size_t length = 1; length <= strlen(path); length += 1 + strcspn(path + length + 1, "/")) {
        const char *real = real_path(arena, arena_bytes(arena, path, length));
        if (text_equal(real, workspace))
            return path + length;
        if (!path[length])
            break;
    }
    return NULL;
}

/* Resolves `.` and `..` by their names alone, as git does. NULL for a path that leads outside. */
static const char *from_root(struct arena *arena, const char *written, const char *start,
                             const char *workspace)
{
    const char *path = *written == '/' ? "." : start;
    char *rest =
        arena_text(arena, *written == '/' ? below_workspace(arena, written, workspace) : written);
    if (!rest || !*written)
        return NULL;
    for (const char *name; (name = strsep(&rest, "/"));) {
        if (text_equal(name, "..") && text_equal(path, "."))
            return NULL;
        if (text_equal(name, ".."))
            path = path_parent(arena, path);
        else if (!text_among(name, WORDS("", ".")))
            path = staged_path(arena, path, name);
    }
    return path;
}

int selection_from_flags(const struct saved_run *run, const struct arguments *arguments,
                         const char *workspace, struct selection *selection, struct error *error)
{
    struct arena *arena = run->arena;
    const char *here = real_path(arena, ".");
    if (here && path_below(here, workspace))
        selection->directory = path_relative(here, workspace);
    const struct {
        const char *flag;
        struct strings *paths;
        const char *start;
    } rows[] = {{"only", &selection->only, selection->directory},
                {"exclude", &selection->excluded, selection->directory},
                {"write", &selection->written, NULL},
                {"ignored", &selection->ignored, NULL}};
    for (size_t i = 0; i < COUNT(rows); i++) {
        const struct strings written = arguments_get_all(arguments, rows[i].flag);
        if (written.count && !run->staged)
            return fail(error, REASON_APPLY_CONFLICT,
                        "--%s is for a staged run, and %s left no patch", rows[i].flag,
                        run_id_short(run->id));
        list_each (each, &written) {
            const char *path = from_root(arena, *each, rows[i].start ?: ".", workspace);
            if (!path)
                return fail(error, REASON_APPLY_CONFLICT,
                            "--%s takes a path in the workspace %s, and not \"%s\"", rows[i].flag,
                            workspace, *each);
            list_add(arena, rows[i].paths, path);
        }
        paths_sort_unique(rows[i].paths);
    }
    return 0;
}
