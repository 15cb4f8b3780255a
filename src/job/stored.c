#include "job/stored.h"

#include "base/system.h"

#include <fcntl.h>
#include <fts.h>
#include <linux/magic.h>
#include <math.h>
#include <sys/param.h>
#include <sys/vfs.h>

enum {
    BLOCK_BYTES = 512,
    REST_PER_WALK = 50, /* so that walks take a fiftieth of a processor */
};

static struct stored_file file_of(const struct stat *status)
{
    return (struct stored_file){status->st_dev, status->st_ino,
                                (uint64_t)status->st_blocks * BLOCK_BYTES, false};
}

static int compare_files(const void *left_file, const void *right_file)
{
    const struct stored_file *left = left_file;
    const struct stored_file *right = right_file;
    if (left->device != right->device)
        return left->device < right->device ? -1 : 1;
    return (left->inode > right->inode) - (left->inode < right->inode);
}

double stored_bytes(struct stored_files *files)
{
    list_sort(files, compare_files);
    double bytes = 0;
    size_t kept = 0;
    list_each (file, files) {
        if (kept && compare_files(&files->items[kept - 1], file) == 0)
            continue;
        bytes += (double)file->bytes;
        files->items[kept++] = *file;
    }
    files->count = kept;
    return bytes;
}

bool stored_contains(const struct stored_files *files, dev_t device, ino_t inode)
{
    const struct stored_file key = {.device = device, .inode = inode};
    return files->count && bsearch(&key, files->items, files->count, sizeof key, compare_files);
}

static bool is_hidden(const FTSENT *entry)
{
    if (entry->fts_errno == ENOENT || entry->fts_errno == ENOTDIR)
        return false;
    return entry->fts_info != FTS_DNR || entry->fts_statp->st_uid == geteuid() ||
           faccessat(AT_FDCWD, entry->fts_path, W_OK | X_OK, 0) == 0;
}

bool stored_in_folder(struct arena *arena, const char *folder, struct stored_files *files)
{
    char *roots[] = {(char *)folder, NULL};
    FTS *walk = fts_open(roots, FTS_PHYSICAL | FTS_NOCHDIR, NULL);
    if (!walk)
        return false;
    bool whole = true;
    for (const FTSENT *entry; (entry = fts_read(walk));) {
        if (entry->fts_info == FTS_DNR || entry->fts_info == FTS_NS || entry->fts_info == FTS_ERR)
            whole = whole && !is_hidden(entry);
        else if (entry->fts_info != FTS_DP)
            list_add(arena, files, file_of(entry->fts_statp));
    }
    whole = whole && errno == 0;
    fts_close(walk);
    return whole;
}

/* An overlay has its own device, but reports the size of the file system that takes its writes. */
static bool is_in_store(const struct stat *status, const struct statfs *system, int store_fd)
{
    struct stat store;
    struct statfs store_system;
    if (store_fd < 0 || fstat(store_fd, &store) < 0 || fstatfs(store_fd, &store_system) < 0)
        return false;
    return status->st_dev == store.st_dev ||
           (system->f_type == OVERLAYFS_SUPER_MAGIC && system->f_blocks == store_system.f_blocks &&
            system->f_files == store_system.f_files);
}

void stored_without_name(struct arena *arena, int proc_fd, pid_t pid, int store_fd,
                         struct stored_files *files)
{
    scoped(fd) int fd =
        openat(proc_fd, arena_printf(arena, "%d/fd", pid), O_RDONLY | O_DIRECTORY | O_CLOEXEC);
    scoped(dir) DIR *dir = fd < 0 ? NULL : fdopendir(fd);
    if (dir)
        fd_take(&fd);
    for (const struct dirent *entry; dir && (entry = readdir(dir));) {
        struct stat status;
        struct statfs system;
        if (fstatat(dirfd(dir), entry->d_name, &status, 0) < 0 || !S_ISREG(status.st_mode) ||
            status.st_nlink)
            continue;
        scoped(fd) int file_fd = openat(dirfd(dir), entry->d_name, O_PATH | O_CLOEXEC);
        if (file_fd < 0 || fstatfs(file_fd, &system) < 0 || is_in_store(&status, &system, store_fd))
            continue;
        struct stored_file file = file_of(&status);
        file.in_memory = system.f_type == TMPFS_MAGIC || system.f_type == HUGETLBFS_MAGIC;
        list_add(arena, files, file);
    }
}

static double used_by_all(const struct strings *folders)
{
    scoped(arena) struct arena arena = {0};
    struct stored_files systems = {0};
    list_each (folder, folders) {
        struct stat status;
        struct statfs system;
        if (stat(*folder, &status) == 0 && statfs(*folder, &system) == 0)
            list_add(&arena, &systems,
                     (struct stored_file){.device = status.st_dev,
                                          .bytes = (system.f_blocks - system.f_bfree) *
                                                   (uint64_t)system.f_frsize});
    }
    return stored_bytes(&systems);
}

/* If an unreadable or very deep directory hides files, the whole file system's growth counts. */
static void walk(struct growth *growth, struct arena *arena, struct stored_files *files)
{
    const double began = clock_seconds();
    bool whole = true;
    growth->used = used_by_all(&growth->folders);
    list_each (folder, &growth->folders)
        whole = stored_in_folder(arena, *folder, files) && whole;
    growth->bytes = stored_bytes(files) - growth->start_bytes;
    if (!whole)
        growth->bytes = MAX(growth->bytes, growth->used - growth->start_used);
    growth->next_walk = began + (clock_seconds() - began) * REST_PER_WALK;
}

void growth_start(struct growth *growth)
{
    scoped(arena) struct arena arena = {0};
    growth->start_used = INFINITY;
    walk(growth, &arena, &(struct stored_files){0});
    growth->start_bytes = growth->bytes;
    growth->start_used = growth->used;
    growth->bytes = 0;
}

double growth_sample(struct growth *growth, const struct stored_files *nameless, double most)
{
    scoped(arena) struct arena arena = {0};
    struct stored_files files = {0};
    list_add_all(&arena, &files, nameless);
    const double nameless_bytes = stored_bytes(&files);
    const double gained =
        MAX(used_by_all(&growth->folders) - growth->used, nameless_bytes - growth->nameless_bytes);
    if (clock_seconds() < growth->next_walk && growth->bytes + gained <= most)
        return growth->bytes;
    growth->nameless_bytes = nameless_bytes;
    walk(growth, &arena, &files);
    return growth->bytes;
}

bool growth_has_device(const struct growth *growth, dev_t device)
{
    struct stat status;
    list_each (folder, &growth->folders)
        if (stat(*folder, &status) == 0 && status.st_dev == device)
            return true;
    return false;
}
