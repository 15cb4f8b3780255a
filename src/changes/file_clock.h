/*
 * The clock from which files take their times, in nanoseconds. It moves once a timer tick, so two
 * writes can have one change time, and a scan must wait for it before a run may write.
 *
 * From Linux 6.13 most local file systems never give a time before the latest that the kernel gave
 * to any file. There, stamping a file of our own moves their clock on, and nothing has to wait.
 */
#pragma once

#include <stdbool.h>
#include <stdint.h>

/* No write from now on gets an earlier time, on any file system. */
int64_t file_clock_coarse(void);
/* Whether that file's file system can be moved on so. ZFS, for one, reads the ticks itself. */
bool file_clock_can_push(int fd);
/* Returns once no write can get a time before `time`, or if the clock is set back. */
void file_clock_await(int64_t time, bool can_push);
/* Returns a time in microseconds that is after every write so far, and before every later one. */
uint64_t file_clock_mark(bool can_push);
