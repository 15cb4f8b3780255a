#include "agent/confined/setup/locate.h"

#include "base/path.h"
#include "plan/executable.h"

/* An npm package may only wrap a native program, which one of its dependencies holds. */
static int unwrap(struct arena *arena, const struct lane *lane, struct cli *cli,
                  struct error *error)
{
    const char *wrapper = package_of(arena, cli, lane->package);
    if (!wrapper || program_kind_of(cli->entry) == PROGRAM_NATIVE)
        return 0;
    list_each (pattern, &lane->native) {
        const char *path = platform_dependency(arena, wrapper, *pattern);
        if (path && (path = real_path(arena, path))) {
            cli->entry = path;
            return 0;
        }
    }
    return refuse_program(error, EXIT_NOT_FOUND,
                          "%s is installed without its package for " NPM_PLATFORM
                          "; install it again without --omit=optional",
                          cli->entry);
}

/* The vendor's own installer names the file after its version. */
static void complete_claude_code(struct arena *arena, struct cli *cli)
{
    if (!package_of(arena, cli, "@anthropic-ai/claude-code-" NPM_PLATFORM) &&
        version_valid(path_name(cli->entry)))
        cli->version = path_name(cli->entry);
}

static void complete_codex(struct arena *arena, struct cli *cli)
{
    const char *bin = path_parent(arena, cli->entry);
    const char *root = path_parent(arena, bin);
    scoped(json) cJSON *manifest = manifest_read(arena, root, "codex-package.json");
    if (manifest)
        cli->version = arena_text(arena, json_get_text(manifest, "version"));
    const char *const parts[] = {
        path_join(arena, bin, "codex-code-mode-host"),
        path_join(arena, root, "codex-package.json"),
        path_join(arena, root, "codex-path"),
        path_join(arena, root, "codex-resources"),
    };
    /* A symlink with one of these names could lead anywhere, so it is left out. */
    for (size_t i = 0; i < COUNT(parts); i++)
        if (text_equal(real_path(arena, parts[i]), parts[i]))
            list_add(arena, &cli->parts, parts[i]);
}

/* Cursor's script starts a Node and a bundle beside it, in a directory named for the version. */
static void complete_cursor(struct arena *arena, struct cli *cli)
{
    const char *folder = path_parent(arena, cli->entry);
    if (version_valid(path_name(folder)))
        cli->version = path_name(folder);
    if (text_equal(path_name(cli->entry), "cursor-agent") &&
        (cli->version || (real_path(arena, path_join(arena, folder, "index.js")) &&
                          real_path(arena, path_join(arena, folder, "node")))))
        list_add(arena, &cli->parts, folder);
}

int cli_locate(struct arena *arena, const struct lane *lane, struct cli *cli, struct error *error)
{
    static void (*const complete[])(struct arena *, struct cli *) = {
        [LAYOUT_CLAUDE_CODE] = complete_claude_code,
        [LAYOUT_CODEX] = complete_codex,
        [LAYOUT_CURSOR] = complete_cursor,
    };
    if (lane->native.count && unwrap(arena, lane, cli, error) < 0)
        return -1;
    if (lane->package && program_kind_of(cli->entry) != PROGRAM_NATIVE)
        cli_add_package(arena, cli, lane->package);
    if (complete[lane->layout])
        complete[lane->layout](arena, cli);
    return 0;
}
