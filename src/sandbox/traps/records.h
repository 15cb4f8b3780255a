/* What tallybox-init tells the supervisor: one message for each record, through a pipe. */
#pragma once

#include "base/message.h"

enum {
    /* The kernel gives an exec's arguments at most 6 MiB. */
    RECORD_BYTES_MAX = 7 * 1024 * 1024,
    GATHERING_MILLISECONDS = 20,
};

enum record_kind {
    /* Its texts are the executable, the working directory and the arguments; empty if unknown. */
    RECORD_COMMAND,
    RECORD_EXIT, /* `value` is the wait status, or -1 if that is unknown */
    RECORD_PATH, /* its text is an absolute path, which the process cannot use as `value` says */
    RECORD_END,  /* the tree is gone, and nothing is missing */
};

/* The `value` of RECORD_PATH. */
enum {
    USE_LOOKS = 1 << 0, /* it only asks whether the path exists */
    USE_WRITES = 1 << 1,
    USE_CREATES = 1 << 2,
    USE_REMOVES = 1 << 3,
};

/*
 * Commands are numbered from 1 in the order of their records. A process has the number of its first
 * command, or before that its nearest ancestor's; 0 is none.
 */
struct record {
    enum record_kind kind;
    uint64_t process;
    uint64_t starter;  /* for RECORD_COMMAND, the number that the process had before this exec */
    int value;         /* for RECORD_COMMAND, 1 if it was read after the kernel had started it */
    double time;       /* by clock_seconds */
    const char *texts; /* each ends with a NUL */
    size_t size;
};

describer carry_record;

/* In tallybox-init. Records are gathered for a moment, so that the supervisor wakes less often. */
void records_open(int fd);
/* The lock must be held for the calls that follow, and for those of running.h. */
void records_lock(void);
void records_unlock(void);
void records_add(struct record record);
/* Sends those that are due. Gives the milliseconds until the next are, or -1. */
int records_send_due(void);
void records_finish(void);
