/* Clocks, random bytes, environment variables, and closing inherited descriptors. */
#pragma once

#include "base/arena.h"
#include "base/error.h"

#include <stddef.h>
#include <time.h>

/* Seconds on a clock that never steps. */
double clock_seconds(void);
struct timespec clock_calendar(void);

enum {
    TIMESTAMP_SIZE = 32
};
/* RFC 3339 in UTC, to the millisecond. */
void timestamp_format(char out[TIMESTAMP_SIZE], struct timespec time);

/* These fail with -1 and errno. random_hex writes 2 * `size` digits and a NUL; `size` <= 32. */
int random_bytes(void *out, size_t size);
int random_hex(char *out, size_t size);

/* Makes a run's id, which sorts by time and is safe as a file name. Gives NULL with an error. */
const char *run_id_new(struct arena *arena, struct error *error);
/* The id's random end, by which messages name a run. Commands take any unique end of an id. */
const char *run_id_short(const char *id);

/* The first name whose environment variable is set and not empty, or NULL. `names` may be NULL. */
const char *first_set_variable(const char *const *names);

/* Closes every descriptor from `first` up, except those in `kept`, where -1 is ignored. */
int close_other_fds(int first, const int *kept, size_t kept_count);

/* Does what SIGTSTP would have done, in a process that blocks it. */
void stop_self(void);
