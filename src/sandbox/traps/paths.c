/*
 * This process has the command's mounts and its user, so it tries each path itself. The path can
 * change afterwards: what is recorded is advice, and every call goes on to the kernel.
 */
#include "sandbox/traps/paths.h"

#include "sandbox/traps/records.h"
#include "sandbox/traps/running.h"

#include <fcntl.h>
#include <string.h>
#include <sys/syscall.h>

enum {
    NO_FOLDER = -1,
    /* In place of a use: it follows from the flags in the argument after the path. */
    BY_FLAGS = -1,
    BY_OPEN_HOW = -2,
    READS = 0,
    REPLACES = USE_CREATES | USE_REMOVES,
};

/* A call with two paths has two rows. */
static const struct path_use {
    struct call_match call;
    int folder; /* the position of the directory's descriptor, and then of the path */
    int path;
    int use;
} uses[] = {
    {{.number = SYS_openat}, 0, 1, BY_FLAGS},
    {{SYS_newfstatat, 3, AT_EMPTY_PATH, 0}, 0, 1, USE_LOOKS},
    {{SYS_statx, 2, AT_EMPTY_PATH, 0}, 0, 1, USE_LOOKS},
    {{.number = SYS_faccessat}, 0, 1, USE_LOOKS},
    {{.number = SYS_faccessat2}, 0, 1, USE_LOOKS},
    {{.number = SYS_openat2}, 0, 1, BY_OPEN_HOW},
    {{.number = SYS_execve}, NO_FOLDER, 0, READS},
    {{SYS_execveat, 4, AT_EMPTY_PATH, 0}, 0, 1, READS},
    {{.number = SYS_chdir}, NO_FOLDER, 0, READS},
    {{.number = SYS_truncate}, NO_FOLDER, 0, USE_WRITES},
    {{.number = SYS_fchmodat}, 0, 1, USE_WRITES},
    {{.number = SYS_mkdirat}, 0, 1, USE_CREATES},
    {{.number = SYS_mknodat}, 0, 1, USE_CREATES},
    {{.number = SYS_symlinkat}, 1, 2, USE_CREATES},
    {{.number = SYS_linkat}, 2, 3, USE_CREATES},
    {{.number = SYS_unlinkat}, 0, 1, USE_REMOVES},
    {{.number = SYS_renameat}, 0, 1, USE_REMOVES},
    {{.number = SYS_renameat}, 2, 3, REPLACES},
    {{.number = SYS_renameat2}, 0, 1, USE_REMOVES},
    {{.number = SYS_renameat2}, 2, 3, REPLACES},
#ifdef SYS_open
    {{.number = SYS_open}, NO_FOLDER, 0, BY_FLAGS},
    {{.number = SYS_creat}, NO_FOLDER, 0, USE_WRITES | USE_CREATES},
    {{.number = SYS_stat}, NO_FOLDER, 0, USE_LOOKS},
    {{.number = SYS_lstat}, NO_FOLDER, 0, USE_LOOKS},
    {{.number = SYS_access}, NO_FOLDER, 0, USE_LOOKS},
    {{.number = SYS_chmod}, NO_FOLDER, 0, USE_WRITES},
    {{.number = SYS_mkdir}, NO_FOLDER, 0, USE_CREATES},
    {{.number = SYS_symlink}, NO_FOLDER, 1, USE_CREATES},
    {{.number = SYS_link}, NO_FOLDER, 1, USE_CREATES},
    {{.number = SYS_unlink}, NO_FOLDER, 0, USE_REMOVES},
    {{.number = SYS_rmdir}, NO_FOLDER, 0, USE_REMOVES},
    {{.number = SYS_rename}, NO_FOLDER, 0, USE_REMOVES},
    {{.number = SYS_rename}, NO_FOLDER, 1, REPLACES},
#endif
};

static int use_of(const struct call *call, const struct path_use *row)
{
    if (row->use >= 0)
        return row->use;
    uint64_t flags = call->data.args[row->path + 1];
    if ((row->use == BY_OPEN_HOW && !call_read(call, flags, &flags, sizeof flags)) ||
        (flags & O_PATH))
        return USE_LOOKS;
    return ((flags & O_ACCMODE) == O_RDONLY ? 0 : USE_WRITES) | (flags & O_CREAT ? USE_CREATES : 0);
}

static bool allows(const char *path, int mode, int flags)
{
    return syscall(SYS_faccessat2, AT_FDCWD, path, mode, flags | AT_EACCESS) == 0;
}

static bool folder_takes_writes(const char *path)
{
    scoped(buffer) struct buffer folder = {0};
    size_t length = strlen(path);
    while (length > 1 && path[length - 1] == '/')
        length--;
    while (length > 1 && path[length - 1] != '/')
        length--;
    buffer_append(&folder, path, length);
    return allows(folder.data, W_OK, 0);
}

static bool will_work(const char *path, int use)
{
    if (use == READS || use == USE_LOOKS)
        return allows(path, use == READS ? R_OK : F_OK, 0);
    if (use & USE_WRITES ? allows(path, W_OK, 0) : allows(path, F_OK, AT_SYMLINK_NOFOLLOW))
        /* A read-only mount cannot be removed, though its directory takes writes. */
        return !(use & USE_REMOVES) ||
               (folder_takes_writes(path) &&
                (allows(path, W_OK, AT_SYMLINK_NOFOLLOW) || errno != EROFS));
    return errno == ENOENT && (use & USE_CREATES) && folder_takes_writes(path);
}

static void try_path(const struct call *call, const struct path_use *row)
{
    scoped(buffer) struct buffer path = {0};
    scoped(buffer) struct buffer absolute = {0};
    const int folder = row->folder == NO_FOLDER ? AT_FDCWD : (int)call->data.args[row->folder];
    const int use = use_of(call, row);
    if (!call_read_path(call, folder, call->data.args[row->path], &path) ||
        will_work(path.data, use) || !call_path_absolute(path.data, &absolute))
        return;
    records_lock();
    records_add((struct record){RECORD_PATH, .process = running_number_of(call->thread),
                                .value = use, .texts = absolute.data, .size = absolute.size + 1});
    records_unlock();
}

void paths_try(const struct call *call)
{
    for (size_t i = 0; i < COUNT(uses); i++)
        if (uses[i].call.number == call->data.nr)
            try_path(call, &uses[i]);
}

static const struct call_match *match(size_t index)
{
    return index < COUNT(uses) ? &uses[index].call : NULL;
}

const struct handler paths_handler = {.match = match};
