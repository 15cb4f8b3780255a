/* Finds the files of an installed CLI, without running any of them. */
#pragma once

#include "agent/npm.h"
#include "agent/plan.h"
#include "base/file.h"

struct cli {
    const char *entry;    /* the file to start, free of symlinks */
    const char *version;  /* NULL if no file tells it */
    struct strings parts; /* the CLI's other files, by the paths through which it opens them */
};

enum program_kind {
    PROGRAM_NONE,
    PROGRAM_NATIVE,
    PROGRAM_NODE_SCRIPT,
    PROGRAM_SCRIPT,
};

enum program_kind program_kind_of(const char *path);

/* The program that a shim script in `folder` only execs, as pnpm's do. NULL for other scripts. */
const char *shim_target(struct arena *arena, const char *script, const char *folder);
/* Follows any such shims from `path`, and gives the program behind them. */
const char *shims_follow(struct arena *arena, const char *path);

/* Parses the JSON file FOLDER/NAME. Gives NULL if that fails. */
cJSON *manifest_read(struct arena *arena, const char *folder, const char *name);
/* If the npm package `name` holds `cli->entry`, sets `cli->version` and gives its directory. */
const char *package_of(struct arena *arena, struct cli *cli, const char *name);
/* Adds the package `name` that holds the entry, if one does, and its optional dependencies. */
void cli_add_package(struct arena *arena, struct cli *cli, const char *name);
