#include "agent/confined/setup/install.h"

#include "base/file.h"
#include "base/path.h"
#include "base/text.h"

#include <ctype.h>
#include <elf.h>

enum {
    MANIFEST_BYTES_MAX = 1024 * 1024,
    SHIM_BYTES_MAX = 16 * 1024,
    SHIMS_MAX = 4,
    PACKAGE_DEPTH_MAX = 3, /* how far below its package's directory an entry lies */
};

enum program_kind program_kind_of(const char *path)
{
    char start[128] = "";
    scoped(fd) int fd = open_regular(AT_FDCWD, path);
    if (fd < 0 || read(fd, start, sizeof start - 1) < 0)
        return PROGRAM_NONE;
    if (text_starts(start, ELFMAG))
        return PROGRAM_NATIVE;
    if (!text_starts(start, "#!"))
        return PROGRAM_NONE;
    start[strcspn(start, "\r\n")] = '\0';
    char *rest = start;
    for (const char *word; (word = strsep(&rest, " \t"));)
        if (text_equal(path_name(word), "node"))
            return PROGRAM_NODE_SCRIPT;
    return PROGRAM_SCRIPT;
}

/* The program in `exec [NODE] PROGRAM "$@"`. */
static const char *exec_target(struct arena *arena, char *line, const char *folder)
{
    char *end = strstr(line, " \"$@\"");
    if (!end || end[strlen(" \"$@\"")] != '\0')
        return NULL;
    const bool quoted = end[-1] == '"' || end[-1] == '\'';
    if (quoted)
        end--;
    const int opening = quoted ? *end : ' ';
    *end = '\0';
    char *start = strrchr(line, opening);
    if (!start)
        return NULL;
    *start++ = '\0';
    const char *before = line + strlen("exec");
    if (before < start && before[strspn(before, " ")] && !strstr(before, "node"))
        return NULL;
    if (text_starts(start, "$basedir/"))
        return path_join(arena, folder, start + strlen("$basedir/"));
    return start[0] == '/' && !strchr(start, '$') ? start : NULL;
}

const char *shim_target(struct arena *arena, const char *script, const char *folder)
{
    const bool generated = strstr(script, "\nbasedir=");
    const char *target = NULL;
    char *rest = arena_text(arena, script);
    for (char *line; (line = strsep(&rest, "\n"));) {
        line += strspn(line, " \t");
        if (text_starts(line, "exec "))
            target = exec_target(arena, line, folder);
        else if (!generated && *line && *line != '#')
            return NULL;
    }
    return target;
}

const char *shims_follow(struct arena *arena, const char *path)
{
    for (int i = 0; i < SHIMS_MAX && program_kind_of(path) == PROGRAM_SCRIPT; i++) {
        scoped(buffer) struct buffer script = {0};
        if (file_read_regular(AT_FDCWD, path, SHIM_BYTES_MAX, &script) < 0)
            break;
        const char *target = shim_target(arena, buffer_text(&script), path_parent(arena, path));
        if (!target || !(target = real_path(arena, target)))
            break;
        path = target;
    }
    return path;
}

cJSON *manifest_read(struct arena *arena, const char *folder, const char *name)
{
    scoped(buffer) struct buffer bytes = {0};
    struct error ignored;
    const char *path = real_path(arena, path_join(arena, folder, name));
    if (!path || file_read_regular(AT_FDCWD, path, MANIFEST_BYTES_MAX, &bytes) < 0)
        return NULL;
    return json_parse(bytes.data, bytes.size, JSON_FOREIGN, &ignored);
}

/* Checks the name, so that a symlink cannot pass off an arbitrary directory as the package. */
static cJSON *package_read(struct arena *arena, const char *folder, const char *name)
{
    scoped(json) cJSON *manifest = manifest_read(arena, folder, "package.json");
    return text_equal(json_get_text(manifest, "name"), name) ? json_take(&manifest) : NULL;
}

const char *package_of(struct arena *arena, struct cli *cli, const char *name)
{
    const char *folder = cli->entry;
    for (int depth = 0; depth < PACKAGE_DEPTH_MAX; depth++) {
        folder = path_parent(arena, folder);
        scoped(json) cJSON *manifest = package_read(arena, folder, name);
        if (manifest) {
            cli->version = arena_text(arena, json_get_text(manifest, "version"));
            return folder;
        }
    }
    return NULL;
}

void cli_add_package(struct arena *arena, struct cli *cli, const char *name)
{
    const char *folder = package_of(arena, cli, name);
    if (!folder)
        return;
    list_add(arena, &cli->parts, folder);

    /* A bundled CLI loads only its native modules from outside, and those are optional. */
    scoped(json) cJSON *manifest = package_read(arena, folder, name);
    const cJSON *optional = json_get(manifest, "optionalDependencies");
    for (const cJSON *entry = cJSON_IsObject(optional) ? optional->child : NULL; entry;
         entry = entry->next) {
        const char *found = package_dependency(arena, folder, entry->string);
        scoped(json) cJSON *own = found ? package_read(arena, found, entry->string) : NULL;
        if (own)
            list_add(arena, &cli->parts, found);
    }
}
