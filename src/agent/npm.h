/* How npm names and places the packages that hold a CLI. */
#pragma once

#include "base/arena.h"

#if defined(__aarch64__)
#define NPM_PLATFORM "linux-arm64"
#define RUST_CPU "aarch64"
#else
#define NPM_PLATFORM "linux-x64"
#define RUST_CPU "x86_64"
#endif

/* Where Node finds the package `name` from `folder`, or NULL. */
const char *package_dependency(struct arena *arena, const char *folder, const char *name);
/* The same, for a lane's pattern with {{npm_platform}} or {{cpu}} in it. */
const char *platform_dependency(struct arena *arena, const char *folder, const char *pattern);
