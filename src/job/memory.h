/* The memory that a tree of processes has mapped. */
#pragma once

#include "job/stored.h"

/* Files in memory whose whole size is counted elsewhere, so that their mapped pages are skipped. */
struct counted_files {
    int store_fd; /* every file on this descriptor's file system, or -1 */
    const struct stored_files *others;
};

/* A result above `most` is exact. A lower one may count shared pages several times. */
double memory_mapped(int proc_fd, const struct processes *processes,
                     const struct counted_files *counted, double most);
