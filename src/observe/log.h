/* The log in the run's directory, with a line for each command's start and for each exit. */
#pragma once

#include "base/digest.h"
#include "base/json.h"

struct command_log {
    const char *path;
    int fd;
    struct buffer unwritten;
    struct hasher hasher; /* of what is in the file */
    uint64_t bytes;
    int failure; /* the errno after which no more was written */
};

int log_open(struct command_log *log, const char *path, struct error *error);
void log_add(struct command_log *log, const cJSON *line);
struct digest log_close(struct command_log *log);
