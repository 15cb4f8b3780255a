/* Where a run's receipt goes. It appears whole or not at all. */
#pragma once

#include "receipt/receipt.h"
#include "worker/worker.h"

struct receipt_file {
    const char *path; /* NULL if there is none; its directory is free of symlinks */
    mode_t mode;
    int reserved_fd; /* disk space that is held for it, or -1 */
};

struct delivery {
    struct receipt_file own;   /* in the run's directory */
    struct receipt_file named; /* --receipt */
    int fd;                    /* --receipt-fd, or -1 */
    bool sync;                 /* each copy is on the disk before the exit */
    struct worker *worker;
    bool landing_prepared; /* it lands if a receipt of success is delivered, and only then */
    void (*notice)(const char *message); /* or NULL */
};

/*
 * Makes sure that `path` can be written. Removes an older file, which could pass for this run's
 * receipt.
 */
int receipt_file_reserve(struct arena *arena, const char *path, mode_t mode,
                         struct receipt_file *file, struct error *error);
/*
 * Signs the receipt, writes it to every place, and ends a prepared landing. If any place fails, the
 * verdict becomes launcher_error, and a place that has no room gets a shortened receipt.
 */
void delivery_send(struct arena *arena, struct delivery *delivery, struct receipt *receipt,
                   const struct signing_key *key);
