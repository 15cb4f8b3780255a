/* Finds the files of an installed CLI, without running any of them. */
#pragma once

#include "agent/plan.h"
#include "base/file.h"

#if defined(__aarch64__)
#define NPM_PLATFORM "linux-arm64"
#define RUST_CPU "aarch64"
#else
#define NPM_PLATFORM "linux-x64"
#define RUST_CPU "x86_64"
#endif

struct cli {
    const char *entry;    /* the file to start, free of links */
    const char *version;  /* NULL if no file tells it */
    struct strings parts; /* its other files and folders, by the paths that it opens them by */
};

enum program_kind {
    PROGRAM_NONE,
    PROGRAM_NATIVE,
    PROGRAM_NODE_SCRIPT,
    PROGRAM_SCRIPT,
};

enum program_kind program_kind_of(const char *path);

/* What a shell script in `folder` only hands over to, as pnpm's do. NULL for any other text. */
const char *shim_target(struct arena *arena, const char *script, const char *folder);
/* The program behind any such shims. */
const char *shims_follow(struct arena *arena, const char *path);

/* NULL unless the file holds JSON. */
cJSON *manifest_read(struct arena *arena, const char *folder, const char *name);
/* Whether `cli->entry` lies in the npm package `name`: then its folder, and the version is set. */
const char *package_of(struct arena *arena, struct cli *cli, const char *name);
/* Where Node finds the package `name` from `folder`, or NULL. */
const char *package_dependency(struct arena *arena, const char *folder, const char *name);
/* Adds the package `name` that holds the entry, if one does, and its optional dependencies. */
void cli_add_package(struct arena *arena, struct cli *cli, const char *name);
