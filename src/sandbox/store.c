#include "base/file.h"
#include "base/text.h"
#include "base/units.h"
#include "sandbox/diagnosis.h"
#include "sandbox/init.h"

#include <stdio.h>
#include <string.h>
#include <sys/mount.h>
#include <sys/prctl.h>

enum {
    BYTES_AN_INODE = 1024, /* about what the kernel spends on an empty file */
    SPARE_INODES = 4096,
    NAME_SIZE = 48,
};

/* The id maps of a process that is not dumpable belong to root, so it is dumpable meanwhile. */
int map_ids(struct init *init, struct error *error)
{
    const char *uids =
        arena_printf(&init->arena, "%u %u 1", init->as_root ? 0 : init->uid, init->uid);
    const char *gids =
        arena_printf(&init->arena, "%u %u 1", init->as_root ? 0 : init->gid, init->gid);
    if (prctl(PR_SET_DUMPABLE, 1) < 0 || file_write_setting("/proc/self/setgroups", "deny") < 0 ||
        file_write_setting("/proc/self/uid_map", uids) < 0 ||
        file_write_setting("/proc/self/gid_map", gids) < 0 || prctl(PR_SET_DUMPABLE, 0) < 0)
        return diagnose(STAGE_CAPABILITIES, "map the user into its namespace", error);
    return 0;
}

static int configure(int context, const char *const *options, unsigned command)
{
    if (context < 0)
        return -1;
    for (; options && *options; options += 2)
        if (fsconfig(context, options[1] ? FSCONFIG_SET_STRING : FSCONFIG_SET_FLAG, options[0],
                     options[1], 0) < 0)
            return -1;
    return fsconfig(context, command, NULL, NULL, 0);
}

int filesystem_new(const char *type, const char *const *options, unsigned attributes)
{
    scoped(fd) int context = fsopen(type, FSOPEN_CLOEXEC);
    if (configure(context, options, FSCONFIG_CMD_CREATE) < 0)
        return -1;
    return fsmount(context, FSMOUNT_CLOEXEC, attributes);
}

/* The clone is private, or what the host mounts later would appear without these attributes. */
int mount_clone(int fd, unsigned attributes)
{
    struct mount_attr change = {.attr_set = attributes | MOUNT_ATTR_NOSUID,
                                .propagation = MS_PRIVATE};
    scoped(fd) int tree =
        open_tree(fd, "", OPEN_TREE_CLONE | OPEN_TREE_CLOEXEC | AT_EMPTY_PATH | AT_RECURSIVE);
    if (tree < 0 ||
        mount_setattr(tree, "", AT_EMPTY_PATH | AT_RECURSIVE, &change, sizeof change) < 0)
        return -1;
    return fd_take(&tree);
}

int mount_onto(int tree_fd, int target_fd)
{
    return move_mount(tree_fd, "", target_fd, "",
                      MOVE_MOUNT_F_EMPTY_PATH | MOVE_MOUNT_T_EMPTY_PATH);
}

/* One page more than the limit, so that going over it can be told from reaching it. */
static const char *store_size(struct init *init)
{
    double bytes = init->spec->tmp_bytes + PAGE_BYTES;
    list_each (mount, init->spec->mounts)
        if (mount->kind == MOUNT_TEXT || mount->kind == MOUNT_LINK)
            bytes += (double)strlen(mount->source) + (mount->kind == MOUNT_TEXT ? PAGE_BYTES : 0);
    return arena_printf(&init->arena, "%.0f", bytes);
}

int store_limit(struct init *init, struct error *error)
{
    if (!isfinite(init->spec->tmp_bytes))
        return 0;
    const double inodes = init->spec->tmp_bytes / BYTES_AN_INODE + SPARE_INODES +
                          16 * (double)init->spec->mounts->count;
    const char *const *options =
        WORDS("size", store_size(init), "nr_inodes", arena_printf(&init->arena, "%.0f", inodes));
    scoped(fd) int context = fspick(init->store.fd, "", FSPICK_EMPTY_PATH | FSPICK_CLOEXEC);
    if (configure(context, options, FSCONFIG_CMD_RECONFIGURE) < 0)
        return diagnose(STAGE_CAPABILITIES, "limit the size of the sandbox's root", error);
    return 0;
}

int store_open(struct store *store, struct error *error)
{
    /* Mounted over the old root, it hides nothing yet: path lookups still start beneath it. */
    store->fd =
        filesystem_new("tmpfs", WORDS("mode", "0755"), MOUNT_ATTR_NOSUID | MOUNT_ATTR_NODEV);
    if (store->fd < 0 || move_mount(store->fd, "", AT_FDCWD, "/", MOVE_MOUNT_F_EMPTY_PATH) < 0)
        return diagnose(STAGE_CAPABILITIES, "mount the sandbox's root", error);
    store->hidden_fd = -1;
    store->made = 0;
    return 0;
}

/* Makes an entry in the hidden directory, and opens it. */
static int make_hidden(struct store *store, mode_t mode)
{
    static const char hidden[] = "." INSIDE_FOLDER "/.hidden";
    if (store->hidden_fd < 0 &&
        ((mkdirat(store->fd, "." INSIDE_FOLDER, 0755) < 0 && errno != EEXIST) ||
         mkdirat(store->fd, hidden, 0) < 0 ||
         (store->hidden_fd = open_beneath(store->fd, hidden, O_PATH, 0)) < 0))
        return -1;
    char name[NAME_SIZE];
    (void)snprintf(name, sizeof name, "%u", store->made++);
    if (!S_ISDIR(mode))
        return open_beneath(store->hidden_fd, name, O_WRONLY | O_CREAT | O_EXCL, mode & 0777);
    if (mkdirat(store->hidden_fd, name, mode & 0777) < 0)
        return -1;
    return open_beneath(store->hidden_fd, name, O_PATH, 0);
}

int store_stand_in(struct store *store, const struct mount *mount)
{
    const mode_t readable = mount->writable ? 0777 : mount->type == S_IFDIR ? 0555 : 0444;
    scoped(fd) int fd =
        make_hidden(store, mount->type | (mount->kind == MOUNT_MASK ? 0 : readable));
    if (fd < 0 ||
        (mount->kind == MOUNT_TEXT && fd_write_all(fd, mount->source, strlen(mount->source)) < 0))
        return -1;
    return mount_clone(fd, (mount->writable ? 0 : MOUNT_ATTR_RDONLY) | MOUNT_ATTR_NODEV);
}

struct fd_path {
    char text[NAME_SIZE];
};

static struct fd_path path_of_fd(int fd)
{
    struct fd_path path;
    (void)snprintf(path.text, sizeof path.text, "/proc/self/fd/%d", fd);
    return path;
}

static int copy_file(struct store *store, int source_fd, const struct stat *status)
{
    scoped(fd) int from = open(path_of_fd(source_fd).text, O_RDONLY | O_CLOEXEC);
    scoped(fd) int to = make_hidden(store, status->st_mode);
    if (from < 0 || to < 0 || fd_copy_sparse(from, to, status->st_size) < 0 ||
        futimens(to, (struct timespec[]){status->st_atim, status->st_mtim}) < 0)
        return -1;
    return mount_clone(to, MOUNT_ATTR_NODEV);
}

int store_overlay(struct store *store, int source_fd, const struct stat *status)
{
    if (S_ISREG(status->st_mode))
        return copy_file(store, source_fd, status);
    scoped(fd) int upper = make_hidden(store, status->st_mode);
    scoped(fd) int work = make_hidden(store, S_IFDIR | S_IRWXU);
    if (upper < 0 || work < 0)
        return -1;
    const struct fd_path paths[] = {path_of_fd(source_fd), path_of_fd(upper), path_of_fd(work)};
    const char *const options[] = {"lowerdir",    paths[0].text, "upperdir",
                                   paths[1].text, "workdir",     paths[2].text,
                                   "userxattr",   NULL,          NULL};
    return filesystem_new("overlay", options, MOUNT_ATTR_NOSUID | MOUNT_ATTR_NODEV);
}
