#include "agent/npm.h"

#include "base/path.h"
#include "base/text.h"

#include <unistd.h>

const char *package_dependency(struct arena *arena, const char *folder, const char *name)
{
    for (;; folder = path_parent(arena, folder)) {
        const char *path = path_join(arena, path_join(arena, folder, "node_modules"), name);
        if (access(path, F_OK) == 0)
            return path;
        if (text_equal(folder, "/"))
            return NULL;
    }
}

const char *platform_dependency(struct arena *arena, const char *folder, const char *pattern)
{
    const char *name = text_replace(arena, pattern, "{{npm_platform}}", NPM_PLATFORM);
    return package_dependency(arena, folder, text_replace(arena, name, "{{cpu}}", RUST_CPU));
}
