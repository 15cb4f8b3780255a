#include "plan/hardware.h"

#include "base/file.h"
#include "base/text.h"

#include <glob.h>
#include <limits.h>

const char *cgroup_of_caller(struct arena *arena)
{
    static const char unified[] = "0::/";
    scoped(buffer) struct buffer text = {0};
    /* A path with `..` lies outside the caller's cgroup namespace. */
    if (file_read("/proc/self/cgroup", PATH_MAX, &text) < 0 ||
        !text_starts(buffer_text(&text), unified) || strstr(text.data, "/.."))
        return NULL;
    const char *path = text_trimmed(arena, text.data + strlen(unified));
    return *path ? arena_printf(arena, CGROUP_FOLDER "/%s", path) : CGROUP_FOLDER;
}

static void show(struct plan *plan, const char *path, const char *source)
{
    struct resolved found = {.path = source, .exists = true};
    if (!source || lstat(source, &found.status) < 0 || !S_ISDIR(found.status.st_mode) ||
        authority_denies(&plan->authority, path))
        return;
    struct mount mount = mount_of(MOUNT_BIND, &found, false);
    mount.path = path;
    mount.skippable = true;
    request_mount(&plan->requests, ORIGIN_TOOL, &mount, false);
}

/* Masks the processors' serial numbers and physical addresses, which only root could read. */
static void mask_identifiers(struct plan *plan)
{
    glob_t matches;
    if (glob("/sys/devices/system/cpu/cpu[0-9]*/{topology/ppin,crash_notes}", GLOB_BRACE, NULL,
             &matches) != 0)
        return;
    for (size_t i = 0; i < matches.gl_pathc; i++) {
        const struct mount mask = {.kind = MOUNT_MASK,
                                   .path = arena_text(&plan->arena, matches.gl_pathv[i]),
                                   .type = S_IFREG,
                                   .skippable = true};
        if (!authority_granted(&plan->authority, mask.path))
            request_mount(&plan->requests, ORIGIN_HIDE, &mask, false);
    }
    globfree(&matches);
}

void plan_hardware(struct plan *plan)
{
    static const char *const folders[] = {"/sys/devices/system/cpu", "/sys/devices/system/node",
                                          "/sys/kernel/mm/transparent_hugepage"};
    for (size_t i = 0; i < COUNT(folders); i++)
        show(plan, folders[i], folders[i]);
    if (geteuid() == 0)
        mask_identifiers(plan);
    /* In a cgroup namespace, a program looks for its own limits at the root of the hierarchy. */
    const char *cgroup = cgroup_of_caller(&plan->arena);
    show(plan, plan->kind->has_mounts ? CGROUP_FOLDER : cgroup, cgroup);
}
