/* tmpfs keeps no time for a write through a mapping, so there only the contents show one. */
#pragma once

#include <stdbool.h>
#include <stdint.h>

bool contents_change_unseen(int fd);
/* The start of a digest of a regular file, or 0 if it cannot be read. Holes cost nothing. */
uint64_t contents_mark(int dir_fd, const char *path);
