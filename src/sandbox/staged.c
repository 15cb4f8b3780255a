#include "sandbox/staged.h"

#include "base/file.h"
#include "base/path.h"
#include "sandbox/init.h"

#include <sched.h>
#include <sys/mount.h>
#include <sys/statvfs.h>
#include <sys/wait.h>
#include <sys/xattr.h>

static int open_part(const struct staged_view *view, const char *name)
{
    scoped(arena) struct arena arena = {0};
    return open_no_links(AT_FDCWD, path_join(&arena, view->folder, name), O_PATH | O_DIRECTORY, 0);
}

/*
 * Without `volatile`, each unmount would sync the whole file system. With it, a work directory
 * serves only once.
 */
static int overlay_new(const struct staged_view *view, int upper_fd)
{
    scoped(arena) struct arena arena = {0};
    const char *work = mkdtemp(path_join(&arena, view->folder, STAGED_WORK "XXXXXX"));
    scoped(fd) int work_fd = work ? open_part(view, work) : -1;
    scoped(fd) int lower_fd = open_no_links(AT_FDCWD, view->workspace, O_PATH | O_DIRECTORY, 0);
    if (work_fd < 0 || lower_fd < 0)
        return -1;
    const char *const options[] = {
        "lowerdir",  arena_printf(&arena, "/proc/self/fd/%d", lower_fd),
        "upperdir",  arena_printf(&arena, "/proc/self/fd/%d", upper_fd),
        "workdir",   arena_printf(&arena, "/proc/self/fd/%d", work_fd),
        "userxattr", NULL,
        "volatile",  NULL,
        NULL,
    };
    return filesystem_new("overlay", options, MOUNT_ATTR_NOSUID | MOUNT_ATTR_NODEV);
}

/* Only an attached mount can be cloned, so the overlay is attached in the old root for now. */
int staged_root_open(const struct staged_view *view)
{
    scoped(fd) int upper_fd = open_part(view, STAGED_UPPER);
    if (upper_fd < 0)
        return errno == ENOENT ? open_part(view, STAGED_COPY) : -1;
    scoped(fd) int overlay = overlay_new(view, upper_fd);
    if (overlay < 0 || move_mount(overlay, "", upper_fd, "",
                                  MOVE_MOUNT_F_EMPTY_PATH | MOVE_MOUNT_T_EMPTY_PATH) < 0)
        return -1;
    return fd_take(&overlay);
}

/* Where a file system lacks what an overlay needs, the kernel mounts it read-only or degraded. */
static bool try_overlay(const struct staged_view *view)
{
    struct init init = {.uid = geteuid(), .gid = getegid()};
    struct error ignored;
    struct statvfs status;
    if (setxattr(view->folder, "user.tallybox", "", 0, 0) < 0 ||
        unshare(CLONE_NEWUSER | CLONE_NEWNS) < 0 || map_ids(&init, &ignored) < 0)
        return false;
    const int overlay = overlay_new(view, open_part(view, STAGED_UPPER));
    return overlay >= 0 && fstatvfs(overlay, &status) == 0 && !(status.f_flag & ST_RDONLY);
}

bool staged_overlay_works(const struct staged_view *view)
{
    int status;
    const pid_t pid = fork();
    if (pid == 0)
        _exit(try_overlay(view) ? EXIT_SUCCESS : EXIT_FAILURE);
    return pid > 0 && TEMP_FAILURE_RETRY(waitpid(pid, &status, 0)) == pid && status == 0;
}
