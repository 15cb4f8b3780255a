#include "job/relay.h"

#include "base/system.h"

#include <fcntl.h>
#include <math.h>
#include <poll.h>
#include <signal.h>
#include <sys/param.h>
#include <sys/stat.h>
#include <sys/time.h>
#include <sys/uio.h>

enum {
    USUAL_PIPE_BYTES = 64 * 1024,
    CHUNK_BYTES = 256 * 1024,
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

ssize_t write_without_waiting(int fd, mode_t type, bool *blocks, const char *bytes, size_t size)
{
    if (S_ISREG(type) || S_ISBLK(type))
        return write(fd, bytes, size);
    if (!*blocks) {
        const ssize_t written =
            pwritev2(fd, &(struct iovec){(char *)bytes, size}, 1, -1, RWF_NOWAIT);
        if (written >= 0 || (errno != EOPNOTSUPP && errno != ENOSYS && errno != EINVAL))
            return written;
        *blocks = true;
    }
    limit_blocking(true);
    const ssize_t written = write(fd, bytes, size);
    limit_blocking(false);
    return written;
}

static ssize_t write_now(struct relay *relay)
{
    const size_t size = relay->end - relay->start;
    if (!size || relay->sink.fd < 0)
        return (ssize_t)size;
    return write_without_waiting(relay->sink.fd, relay->sink_type, &relay->sink_blocks,
                                 relay->bytes + relay->start, size);
}

static void close_source(struct relay *relay)
{
    if (!relay->shares_source)
        fd_release(&relay->source.fd);
    relay->source.fd = -1;
    relay->source.deadline = 0;
}

/* Closes the source too, so that the command gets SIGPIPE, as it would without tallybox. */
static void lose_sink(struct relay *relay)
{
    relay->sink_closed =
        errno == EPIPE || errno == ECONNRESET || (errno == EIO && S_ISCHR(relay->sink_type));
    if (!relay->sink_closed)
        supervisor_stop(relay->supervisor, END_GRACEFULLY, REASON_LAUNCHER_ERROR,
                        "cannot write the command's %s: %m", relay->name);
    relay->tally.record.truncated = true;
    relay->start = relay->end;
    close_source(relay);
}

static void deliver(void *owner, short events)
{
    (void)events;
    struct relay *relay = owner;
    const ssize_t written = write_now(relay);
    if (written > 0) {
        hasher_add(&relay->tally.hasher, relay->bytes + relay->start, (size_t)written);
        relay->tally.record.bytes += (uint64_t)written;
        relay->start += (size_t)written;
        relay->supervisor->last_activity = clock_seconds();
    } else if (written < 0 && errno != EAGAIN && errno != EINTR) {
        lose_sink(relay);
    }
    const bool pending = relay->start < relay->end;
    relay->sink.events = pending ? POLLOUT : 0;
    relay->source.events = pending ? 0 : POLLIN;
    if (!pending && relay->draining && relay->source.fd >= 0)
        relay->source.deadline = clock_seconds();
}

/* Output past the limit is read and dropped, so that a signal handler can print and finish. */
static size_t within_limit(struct relay *relay, size_t size)
{
    if ((double)(relay->taken + size) <= relay->most_bytes)
        return size;
    relay->tally.record.truncated = true;
    supervisor_stop(relay->supervisor, END_GRACEFULLY, REASON_OUTPUT_LIMIT,
                    "%s passed %.0f bytes, and was cut there; raise limits.output_bytes",
                    relay->name, relay->most_bytes);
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
    /* A terminal reports its end with EIO. */
    if (got < 0 && errno != EAGAIN && !(errno == EIO && relay->shares_source) &&
        errno != ECONNRESET)
        findings_add(&relay->supervisor->findings, REASON_LAUNCHER_ERROR,
                     "cannot read the command's %s", relay->name);
    /* A command that fills its pipe gets a larger one, so the two wait less for its lock. */
    if (got == USUAL_PIPE_BYTES && !relay->shares_source)
        fcntl(relay->source.fd, F_SETPIPE_SZ, CHUNK_BYTES);
    if (got <= 0)
        close_source(relay);
    relay->start = 0;
    relay->end = got > 0 ? within_limit(relay, (size_t)got) : 0;
    relay->taken += relay->end;
    relay->bytes = relay->chunk;
    if (relay->masked) {
        masking_add(&relay->masking, relay->chunk, relay->end);
        relay->bytes = relay->masking.out.data;
        relay->end = relay->masking.out.size;
    }
    if (relay->target.observe && relay->end)
        relay->target.observe(relay->target.owner, relay->bytes, relay->end);
    deliver(relay, 0);
}

void relay_start(struct relay *relay, int source_fd)
{
    struct stat status;
    if (relay->target.fd >= 0 && fstat(relay->target.fd, &status) == 0)
        relay->sink_type = status.st_mode & S_IFMT;
    relay->chunk = must_realloc(NULL, CHUNK_BYTES);
    relay->masking.masks = &relay->supervisor->masks;
    relay->source =
        (struct watch){.fd = source_fd, .events = POLLIN, .ready = take, .owner = relay};
    relay->sink = (struct watch){.fd = relay->target.fd, .ready = deliver, .owner = relay};
    relay->taken = relay->tally.record.bytes;
    if (!relay->taken)
        hasher_start(&relay->tally.hasher);
    loop_add(&relay->supervisor->loop, &relay->source);
    loop_add(&relay->supervisor->loop, &relay->sink);
}

static bool relay_busy(const struct relay *relay)
{
    return relay->chunk && (relay->source.fd >= 0 || relay->start < relay->end);
}

void relay_finish(struct relay *relay)
{
    if (!relay->chunk)
        return;
    relay->tally.record.truncated = relay->tally.record.truncated || relay_busy(relay);
    struct hasher so_far = relay->tally.hasher;
    relay->tally.record.digest = hasher_finish(&so_far);
    close_source(relay);
    loop_remove(&relay->supervisor->loop, &relay->source);
    loop_remove(&relay->supervisor->loop, &relay->sink);
    masking_release(&relay->masking);
    free(relay->chunk);
    relay->chunk = NULL;
}

/* When to stop waiting for the reader. */
static double patience_ends(struct supervisor *supervisor, double *cut_at)
{
    const double due = supervisor_check_time(supervisor);
    if (!findings_cut_short(&supervisor->findings))
        return due;
    /* Output within the limit is still owed to a reader that is only slow. */
    if (findings_verdict(&supervisor->findings)->reason == REASON_OUTPUT_LIMIT)
        return MIN(due, supervisor->last_activity + slow_reader_seconds);
    *cut_at = MIN(*cut_at, clock_seconds());
    return *cut_at + parting_seconds;
}

void relays_flush(struct supervisor *supervisor, struct relay *const *relays, size_t count)
{
    struct watch timer = {.fd = -1};
    double cut_at = INFINITY;
    loop_add(&supervisor->loop, &timer);
    for (size_t i = 0; i < count; i++) {
        relays[i]->draining = true;
        if (relays[i]->chunk)
            take(relays[i], 0);
    }
    for (size_t i = 0; i < count; i++) {
        while (relay_busy(relays[i])) {
            timer.deadline = patience_ends(supervisor, &cut_at);
            if (findings_cut_short(&supervisor->findings) && clock_seconds() >= timer.deadline)
                break;
            supervisor_turn(supervisor);
        }
    }
    loop_remove(&supervisor->loop, &timer);
    for (size_t i = 0; i < count; i++)
        relay_finish(relays[i]);
}
