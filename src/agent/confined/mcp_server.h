/* Reaches an MCP server, whatever its kind, as a stream of lines in each direction. */
#pragma once

#include "base/json.h"

#include <sys/types.h>

struct server_link {
    int to;
    int from;
    int errors; /* or -1 */
    pid_t pid;  /* or 0 */
};

/* `settings` is the server's file beside the FIFO, which the run's set-up wrote. */
int server_link_open(const cJSON *settings, struct server_link *link, struct error *error);
