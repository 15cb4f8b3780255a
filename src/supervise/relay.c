#include "supervise/relay.h"

#include "base/system.h"
#include "supervise/gauge.h"

#include <signal.h>
#include <sys/param.h>
#include <sys/time.h>
#include <sys/uio.h>

enum {
    CHUNK_BYTES = 64 * 1024, /* a whole pipe. Larger chunks and pipes are slower. */
    BLOCK_MICROSECONDS = 20000,
};

/* How long a run that is over anyway waits for its reader. */
static const double parting_seconds = 0.3;
static const double slow_reader_seconds = 2;

static void wake(int signal)
{
    (void)signal;
}

/* O_NONBLOCK would be shared with the caller, so a timer interrupts the call instead. */
static void limit_blocking(bool on)
{
    const int saved = errno;
    const struct timeval period = {0, on ? BLOCK_MICROSECONDS : 0};
    sigset_t alarm;
    sigemptyset(&alarm);
    sigaddset(&alarm, SIGALRM);
    if (on) {
        sigaction(SIGALRM, &(struct sigaction){.sa_handler = wake}, NULL);
        sigprocmask(SIG_UNBLOCK, &alarm, NULL);
    }
    setitimer(ITIMER_REAL, &(struct itimerval){period, period}, NULL);
    errno = saved;
}

static ssize_t write_now(struct relay *relay)
{
    const struct iovec bytes = {relay->chunk + relay->start, relay->end - relay->start};
    if (relay->sink.fd < 0)
        return (ssize_t)bytes.iov_len;
    if (S_ISREG(relay->sink_type) || S_ISBLK(relay->sink_type))
        return write(relay->sink.fd, bytes.iov_base, bytes.iov_len);
    if (!relay->sink_blocks) {
        const ssize_t written = pwritev2(relay->sink.fd, &bytes, 1, -1, RWF_NOWAIT);
        if (written >= 0 || (errno != EOPNOTSUPP && errno != ENOSYS && errno != EINVAL))
            return written;
        relay->sink_blocks = true;
    }
    limit_blocking(true);
    const ssize_t written = write(relay->sink.fd, bytes.iov_base, bytes.iov_len);
    limit_blocking(false);
    return written;
}

static void close_source(struct relay *relay)
{
    if (!relay->shares_source)
        fd_release(&relay->source.fd);
    relay->source.fd = -1;
    relay->source.deadline = 0;
}

/* With its pipe closed the child gets SIGPIPE, as it would without tallybox. */
static void lose_sink(struct relay *relay)
{
    const int cause = errno;
    relay->sink_closed =
        cause == EPIPE || cause == ECONNRESET || (cause == EIO && S_ISCHR(relay->sink_type));
    if (!relay->sink_closed) {
        struct error error;
        error_set_errno(&error, REASON_LAUNCHER_ERROR, "cannot write the command's %s",
                        relay->name);
        run_judge_error(relay->run, &error);
        run_end(relay->run, END_GRACEFULLY);
    }
    relay->record.truncated = true;
    relay->start = relay->end;
    close_source(relay);
}

static void deliver(void *owner, short events)
{
    (void)events;
    struct relay *relay = owner;
    const ssize_t written = relay->start < relay->end ? write_now(relay) : 0;
    if (written > 0) {
        hasher_add(&relay->hasher, relay->chunk + relay->start, (size_t)written);
        relay->record.bytes += (uint64_t)written;
        relay->start += (size_t)written;
        relay->run->last_activity = clock_seconds();
    } else if (written < 0 && errno != EAGAIN && errno != EINTR) {
        lose_sink(relay);
    }
    const bool pending = relay->start < relay->end;
    relay->sink.events = pending ? POLLOUT : 0;
    relay->source.events = pending ? 0 : POLLIN;
    if (!pending && relay->draining && relay->source.fd >= 0)
        relay->source.deadline = clock_seconds();
}

/* What comes after the limit is read and dropped, so that a handler can still print and finish. */
static size_t within_limit(struct relay *relay, size_t size)
{
    if ((double)(relay->taken + size) <= relay->most_bytes)
        return size;
    relay->record.truncated = true;
    run_judge(relay->run, REASON_OUTPUT_LIMIT,
              "%s passed %.0f bytes, and was cut there; raise limits.output_bytes", relay->name,
              relay->most_bytes);
    run_end(relay->run, END_GRACEFULLY);
    return (size_t)((uint64_t)relay->most_bytes - relay->taken);
}

static void take(void *owner, short events)
{
    (void)events;
    struct relay *relay = owner;
    if (relay->source.fd < 0 || relay->start < relay->end)
        return;
    if (relay->shares_source)
        limit_blocking(true);
    const ssize_t got = read(relay->source.fd, relay->chunk, CHUNK_BYTES);
    if (relay->shares_source)
        limit_blocking(false);
    if (got < 0 && (errno == EINTR || (errno == EAGAIN && !relay->draining)))
        return;
    /* A terminal ends with EIO. */
    if (got < 0 && errno != EAGAIN && !(errno == EIO && relay->shares_source) &&
        errno != ECONNRESET)
        run_judge(relay->run, REASON_LAUNCHER_ERROR, "cannot read the command's %s", relay->name);
    if (got <= 0) {
        close_source(relay);
        return;
    }
    relay->start = 0;
    relay->end = within_limit(relay, (size_t)got);
    relay->taken += relay->end;
    if (relay->outlet.observe && relay->end)
        relay->outlet.observe(relay->outlet.owner, relay->chunk, relay->end);
    deliver(relay, 0);
}

void relay_start(struct relay *relay, int source_fd)
{
    struct stat status;
    relay->sink_type = relay->outlet.fd >= 0 && fstat(relay->outlet.fd, &status) == 0
                           ? status.st_mode & S_IFMT
                           : 0;
    relay->chunk = must_realloc(NULL, CHUNK_BYTES);
    relay->source =
        (struct watch){.fd = source_fd, .events = POLLIN, .ready = take, .owner = relay};
    relay->sink = (struct watch){.fd = relay->outlet.fd, .ready = deliver, .owner = relay};
    hasher_start(&relay->hasher);
    loop_add(&relay->run->loop, &relay->source);
    loop_add(&relay->run->loop, &relay->sink);
}

void relay_drain(struct relay *relay)
{
    relay->draining = true;
    if (relay->chunk)
        take(relay, 0);
}

bool relay_busy(const struct relay *relay)
{
    return relay->chunk && (relay->source.fd >= 0 || relay->start < relay->end);
}

void relay_finish(struct relay *relay)
{
    if (!relay->chunk)
        return;
    relay->record.truncated = relay->record.truncated || relay_busy(relay);
    relay->record.digest = hasher_finish(&relay->hasher);
    close_source(relay);
    loop_remove(&relay->run->loop, &relay->source);
    loop_remove(&relay->run->loop, &relay->sink);
    free(relay->chunk);
    relay->chunk = NULL;
}

static void do_nothing(void *owner, short events)
{
    (void)owner;
    (void)events;
}

/* When to stop waiting for the reader. */
static double patience_ends(struct run *run, double *cut_at)
{
    const double due = gauge_check_time(run);
    if (!run_cut_short(run))
        return due;
    /* Output within the limit is still owed to a reader that is only slow. */
    if (run->receipt->verdict.reason == REASON_OUTPUT_LIMIT)
        return MIN(due, run->last_activity + slow_reader_seconds);
    *cut_at = MIN(*cut_at, clock_seconds());
    return *cut_at + parting_seconds;
}

void relays_flush(struct run *run, struct relay *const *relays, size_t count)
{
    struct watch timer = {.fd = -1, .ready = do_nothing};
    double cut_at = INFINITY;
    loop_add(&run->loop, &timer);
    for (size_t i = 0; i < count; i++)
        relay_drain(relays[i]);
    for (size_t i = 0; i < count; i++) {
        while (relay_busy(relays[i])) {
            timer.deadline = patience_ends(run, &cut_at);
            if (run_cut_short(run) && clock_seconds() >= timer.deadline)
                break;
            run_turn(run);
        }
    }
    loop_remove(&run->loop, &timer);
    for (size_t i = 0; i < count; i++)
        relay_finish(relays[i]);
}
