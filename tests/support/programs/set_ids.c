/* set_ids OCTAL_MODE [DIRECTORY]: asks for that mode by each call, on new files or the directory.
 */
#include <errno.h>
#include <fcntl.h>
#include <linux/openat2.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>
#include <sys/syscall.h>
#include <sys/xattr.h>
#include <unistd.h>

enum {
    FCHMODAT2 = 452
};

static const char *directory;

/* For a directory it prints the mode that the call gave it, and then takes that back. */
static void report(const char *call, long result)
{
    struct stat status;
    if (result < 0)
        printf("%s %s\n", call, strerrorname_np(errno));
    else if (!directory)
        printf("%s ok\n", call);
    else if (stat(directory, &status) == 0 && chmod(directory, 0755) == 0)
        printf("%s %o\n", call, status.st_mode & ALLPERMS);
}

static const char *target(const char *name)
{
    if (!directory)
        close(open(name, O_WRONLY | O_CREAT, 0755));
    return directory ? directory : name;
}

static void create_files(mode_t mode)
{
    const struct open_how how = {.flags = O_WRONLY | O_CREAT, .mode = mode};
    /* Version 2, effective, with CAP_SETUID. */
    const __u32 capabilities[] = {0x02000001, 1 << 7, 0, 0, 0};
#ifdef SYS_open
    report("open", syscall(SYS_open, "open", O_WRONLY | O_CREAT, mode));
    report("creat", syscall(SYS_creat, "creat", mode));
    report("mknod", syscall(SYS_mknod, "mknod", S_IFREG | mode, 0));
#endif
    report("openat", syscall(SYS_openat, AT_FDCWD, "openat", O_WRONLY | O_CREAT, mode));
    report("tmpfile", syscall(SYS_openat, AT_FDCWD, ".", O_WRONLY | O_TMPFILE, mode));
    report("openat2", syscall(SYS_openat2, AT_FDCWD, "openat2", &how, sizeof how));
    report("mknodat", syscall(SYS_mknodat, AT_FDCWD, "mknodat", S_IFREG | mode, 0));
    report("setxattr", setxattr(target("setxattr"), "security.capability", capabilities,
                                sizeof capabilities, 0));
    report("read", syscall(SYS_openat, AT_FDCWD, "setxattr", O_RDONLY, mode));
}

int main(int argc, char **argv)
{
    const mode_t mode = argc > 1 ? (mode_t)strtoul(argv[1], NULL, 8) : 0;
    directory = argc > 2 ? argv[2] : NULL;
    report("chmod", chmod(target("chmod"), mode));
    report("fchmod", fchmod(open(target("fchmod"), O_RDONLY), mode));
    report("fchmodat", fchmodat(open(".", O_PATH), target("fchmodat"), mode, 0));
    report("lchmod", fchmodat(AT_FDCWD, target("lchmod"), mode, AT_SYMLINK_NOFOLLOW));
    const long result =
        syscall(FCHMODAT2, open(target("fchmodat2"), O_PATH), "", mode, AT_EMPTY_PATH);
    if (result == 0 || errno != ENOSYS)
        report("fchmodat2", result);
    if (!directory)
        create_files(mode);
    return 0;
}
