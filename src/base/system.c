#include "base/system.h"

#include "base/text.h"

#include <limits.h>
#include <signal.h>
#include <stdio.h>
#include <sys/random.h>

double clock_seconds(void)
{
    struct timespec now = {0};
    clock_gettime(CLOCK_MONOTONIC, &now);
    return (double)now.tv_sec + (double)now.tv_nsec / 1e9;
}

struct timespec clock_calendar(void)
{
    struct timespec now = {0};
    clock_gettime(CLOCK_REALTIME, &now);
    return now;
}

void timestamp_format(char out[TIMESTAMP_SIZE], struct timespec time)
{
    struct tm parts = {0};
    gmtime_r(&time.tv_sec, &parts);
    const size_t length = strftime(out, TIMESTAMP_SIZE, "%Y-%m-%dT%H:%M:%S", &parts);
    snprintf(out + length, TIMESTAMP_SIZE - length, ".%03dZ", (int)(time.tv_nsec / 1000000 % 1000));
}

int random_bytes(void *out, size_t size)
{
    return getrandom(out, size, 0) == (ssize_t)size ? 0 : -1;
}

int random_hex(char *out, size_t size)
{
    unsigned char bytes[32];
    if (size > sizeof bytes || random_bytes(bytes, size) < 0)
        return -1;
    hex_encode(out, bytes, size);
    return 0;
}

int close_other_fds(int first, const int *kept, size_t kept_count)
{
    for (;;) {
        int next = INT_MAX;
        for (size_t i = 0; i < kept_count; i++)
            if (kept[i] >= first && kept[i] < next)
                next = kept[i];
        if (next > first && close_range((unsigned)first, (unsigned)next - 1, 0) < 0)
            return -1;
        if (next == INT_MAX)
            return 0;
        first = next + 1;
    }
}

const char *run_id_new(struct arena *arena, struct error *error)
{
    enum {
        RANDOM_BYTES = 4
    };
    char random[2 * RANDOM_BYTES + 1];
    char seconds[TIMESTAMP_SIZE];
    struct tm parts = {0};
    const struct timespec now = clock_calendar();
    if (random_hex(random, RANDOM_BYTES) < 0) {
        error_set_errno(error, REASON_LAUNCHER_ERROR, "cannot name the run");
        return NULL;
    }
    gmtime_r(&now.tv_sec, &parts);
    (void)strftime(seconds, sizeof seconds, "%Y%m%dT%H%M%S", &parts);
    return arena_printf(arena, "%s-%06ld-%s", seconds, now.tv_nsec / 1000, random);
}

const char *run_id_short(const char *id)
{
    const char *dash = strrchr(id, '-');
    return dash ? dash + 1 : id;
}

const char *first_set_variable(const char *const *names)
{
    for (; names && *names; names++) {
        const char *value = getenv(*names);
        if (value && *value)
            return *names;
    }
    return NULL;
}

void stop_self(void)
{
    sigset_t stop;
    sigemptyset(&stop);
    sigaddset(&stop, SIGTSTP);
    (void)raise(SIGTSTP);
    sigprocmask(SIG_UNBLOCK, &stop, NULL);
    sigprocmask(SIG_BLOCK, &stop, NULL);
}
