#include "job/memory.h"

#include "base/text.h"

#include <fcntl.h>
#include <stdio.h>
#include <sys/param.h>
#include <sys/sysmacros.h>

enum {
    PATH_SIZE = 32
};

/* The line is "ADDRESSES PERMISSIONS OFFSET MAJOR:MINOR INODE PATH". */
static bool maps_counted_file(const char *line, dev_t store, const struct stored_files *others)
{
    const char *at = line;
    for (int field = 0; at && field < 3; field++)
        at = strchr(at + 1, ' ');
    if (!at)
        return false;
    char *end;
    const unsigned high = (unsigned)strtoul(at, &end, 16);
    const unsigned low = *end == ':' ? (unsigned)strtoul(end + 1, &end, 16) : 0;
    const dev_t device = makedev(high, low);
    return device && (device == store || stored_contains(others, device, strtoull(end, NULL, 10)));
}

static double bytes_in(const char *line)
{
    return strtod(strchr(line, ':') + 1, NULL) * 1024;
}

/* Shared pages are divided among their users. Of a counted file, only private copies count. */
static double share_of(int proc_fd, const struct process *process, dev_t store,
                       const struct stored_files *others)
{
    char path[PATH_SIZE];
    (void)snprintf(path, sizeof path, "%d/smaps", process->pid);
    scoped(fd) int fd = openat(proc_fd, path, O_RDONLY | O_CLOEXEC);
    FILE *maps = fd < 0 ? NULL : fdopen(fd, "r");
    /* A process that hides its map counts in full, and one that has exited counts for nothing. */
    if (!maps)
        return errno == EACCES || errno == EPERM ? (double)process->resident_bytes : 0;
    fd_take(&fd);
    scoped(memory) char *line = NULL;
    double bytes = 0;
    double share = 0;
    bool counted = false;
    for (size_t size = 0; getline(&line, &size, maps) > 0;) {
        if (text_starts(line, "Pss:"))
            share = bytes_in(line);
        else if (text_starts(line, "Anonymous:"))
            bytes += counted ? MIN(share, bytes_in(line)) : share;
        else if (strchr("0123456789abcdef", *line))
            counted = maps_counted_file(line, store, others);
    }
    (void)fclose(maps);
    return bytes;
}

double memory_mapped(int proc_fd, const struct processes *processes,
                     const struct counted_files *counted, double most)
{
    double bytes = 0;
    list_each (process, processes)
        bytes += (double)process->resident_bytes;
    if (bytes <= most)
        return bytes;
    struct stat store;
    const dev_t device = fstat(counted->store_fd, &store) == 0 ? store.st_dev : 0;
    bytes = 0;
    list_each (process, processes)
        bytes += share_of(proc_fd, process, device, counted->others);
    return bytes;
}
