/* Measures the space that files take, in blocks: holes cost nothing, and hard links count once. */
#pragma once

#include "sandbox/processes.h"

#include <sys/stat.h>

struct stored_file {
    dev_t device;
    ino_t inode;
    uint64_t bytes;
    bool in_memory;
};

struct stored_files LIST(struct stored_file);

/* Gives the total size. It sorts `files` and removes the duplicates. */
double stored_bytes(struct stored_files *files);
/* `files` must have been sorted by stored_bytes. */
bool stored_contains(const struct stored_files *files, dev_t device, ino_t inode);

/* Adds every file below the directory. False if some that the run could write were unreadable. */
bool stored_in_folder(struct arena *arena, const char *folder, struct stored_files *files);
/* Adds the deleted files and memfds that a process holds open, unless the store holds them. */
void stored_without_name(struct arena *arena, int proc_fd, pid_t pid, int store_fd,
                         struct stored_files *files);

/* How much the files in some directories have grown. */
struct growth {
    struct strings folders;
    double start_bytes;
    double start_used; /* the space in use on the directories' whole file systems */
    double bytes;      /* at the last walk, as are the next two */
    double used;
    double nameless_bytes;
    double next_walk;
};

/* Measures the starting size. Call it with `folders` set, before the job can write to them. */
void growth_start(struct growth *growth);
/* Gives the growth at the last walk. Walks are slow, so it walks only if due or near `most`. */
double growth_sample(struct growth *growth, const struct stored_files *nameless, double most);
bool growth_has_device(const struct growth *growth, dev_t device);
