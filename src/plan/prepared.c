#include "plan/prepared.h"

#include "base/file.h"
#include "base/path.h"

#include <fcntl.h>
#include <sys/stat.h>

static int open_folder_of(const struct prepared_file *file)
{
    scoped(arena) struct arena arena = {0};
    return open_no_links(file->dir_fd, path_parent(&arena, file->path), O_PATH | O_DIRECTORY, 0);
}

int files_prepare(const struct plan *plan, int copy_fd, struct arena *arena,
                  struct prepared_files *made, struct error *error)
{
    /* An old time shows any write, however soon it comes, and tells make that the file is stale. */
    static const struct timespec long_ago[] = {{.tv_nsec = UTIME_OMIT}, {.tv_sec = 1}};
    list_each (path, &plan->prepared) {
        const bool staged = plan->staged && path_within(*path, plan->workspace);
        if (staged != (copy_fd >= 0))
            continue;
        struct prepared_file file = {.dir_fd = AT_FDCWD, .path = *path};
        if (staged)
            file = (struct prepared_file){copy_fd, .path = path_relative(*path, plan->workspace)};
        scoped(fd) int fd =
            open_no_links(file.dir_fd, file.path, O_WRONLY | O_CREAT | O_EXCL, 0666);
        if (fd < 0 && errno == EEXIST)
            continue;
        if (fd < 0)
            return fail_errno(error, REASON_PATH_MISSING, "cannot prepare %s", *path);
        if (futimens(fd, long_ago) < 0 || fstat(fd, &file.status) < 0) {
            error_set_errno(error, REASON_LAUNCHER_ERROR, "cannot prepare %s", *path);
            scoped(fd) int dir_fd = open_folder_of(&file);
            unlinkat(dir_fd, path_name(*path), 0);
            return -1;
        }
        list_add(arena, made, file);
    }
    return 0;
}

void files_remove_untouched(const struct prepared_files *made)
{
    list_each (file, made) {
        struct stat now;
        scoped(fd) int dir_fd = open_folder_of(file);
        if (dir_fd >= 0 && fstatat(dir_fd, path_name(file->path), &now, AT_SYMLINK_NOFOLLOW) == 0 &&
            stat_unchanged(&file->status, &now))
            unlinkat(dir_fd, path_name(file->path), 0);
    }
}
