#include "job/events.h"

#include "base/system.h"
#include "base/text.h"
#include "job/relay.h"

#include <fcntl.h>
#include <limits.h>
#include <string.h>
#include <sys/ioctl.h>
#include <sys/param.h>
#include <sys/stat.h>

enum {
    QUEUED_BYTES_MAX = 8 * 1024 * 1024,
    UNREAD_POLL_MICROSECONDS = 10000,
};

/* At the end, the longest wait to send the queued events, and then again to send `finished`. */
static const double parting_seconds = 2;

struct events {
    struct watch sink;
    mode_t type;
    bool blocks;
    const char *run_id;
    const struct masks *masks; /* or NULL */
    struct buffer queue;
    size_t sent; /* of the queue's bytes */
    uint64_t dropped;
    struct events *next; /* another reader of the same events, or NULL */
};

/* Sends whole lines of at most PIPE_BUF bytes, so that runs which share a pipe do not mix them. */
static size_t next_size(const struct events *events)
{
    const char *start = events->queue.data + events->sent;
    const size_t size = MIN(events->queue.size - events->sent, PIPE_BUF);
    const char *end = memrchr(start, '\n', size);
    return end ? (size_t)(end - start) + 1 : size;
}

static void deliver(void *owner, short ready)
{
    (void)ready;
    struct events *events = owner;
    struct pollfd room = {.fd = events->sink.fd, .events = POLLOUT};
    while (events->sent < events->queue.size && poll(&room, 1, 0) > 0) {
        const ssize_t written =
            write_without_waiting(room.fd, events->type, &events->blocks,
                                  events->queue.data + events->sent, next_size(events));
        if (written < 0 && errno != EAGAIN && errno != EINTR)
            fd_release(&events->sink.fd);
        if (written <= 0)
            break;
        events->sent += (size_t)written;
    }
    if (events->sink.fd < 0)
        events->sent = events->queue.size;
    if (events->sent && events->sent >= events->queue.size / 2) {
        buffer_consume(&events->queue, events->sent);
        events->sent = 0;
    }
    events->sink.events = events->queue.size ? POLLOUT : 0;
}

struct events *events_open(struct arena *arena, int fd, const char *run_id, struct events *next)
{
    struct stat status;
    struct events *events = arena_new(arena, struct events);
    events->sink = (struct watch){fd, 0, 0, deliver, events};
    events->type = fstat(fd, &status) == 0 ? status.st_mode : 0;
    events->run_id = run_id;
    events->next = next;
    return events;
}

void events_attach(struct events *events, struct loop *loop)
{
    for (; events; events = events->next)
        loop_add(loop, &events->sink);
}

void events_mask(struct events *events, const struct masks *masks)
{
    for (; events; events = events->next)
        events->masks = masks;
}

static void add_masked(const struct events *events, cJSON *event, cJSON *member)
{
    scoped(arena) struct arena arena = {0};
    if (events->masks && text_among(member->string, WORDS("destination", "allow")) &&
        cJSON_IsString(member)) {
        json_add_text(event, member->string,
                      masks_apply(events->masks, &arena, member->valuestring));
        cJSON_Delete(member);
    } else {
        json_add(event, member->string, member);
    }
}

static void enqueue(struct events *events, const char *type, cJSON *members)
{
    char time[TIMESTAMP_SIZE];
    timestamp_format(time, clock_calendar());
    scoped(json) cJSON *event = cJSON_CreateObject();
    json_add_text(event, "type", type);
    json_add_text(event, "run_id", events->run_id);
    json_add_text(event, "time", time);
    while (members->child)
        add_masked(events, event, cJSON_DetachItemViaPointer(members, members->child));
    json_print(&events->queue, event, JSON_COMPACT);
    buffer_append_text(&events->queue, "\n");
    /* If other events are queued, the loop is already waiting for room. */
    if (!events->sink.events)
        deliver(events, 0);
}

void events_send(struct events *events, const char *type, cJSON *members)
{
    if (events && events->next)
        events_send(events->next, type, cJSON_Duplicate(members, true));
    if (events && events->queue.size - events->sent > QUEUED_BYTES_MAX)
        events->dropped++;
    else if (events && events->sink.fd >= 0)
        enqueue(events, type, members);
    cJSON_Delete(members);
}

static void wait_for_room(struct events *events, double deadline)
{
    for (double left; events->queue.size && (left = deadline - clock_seconds()) > 0;) {
        poll(&(struct pollfd){.fd = events->sink.fd, .events = POLLOUT}, 1, (int)(left * 1000) + 1);
        deliver(events, 0);
    }
}

/* Drops all queued lines but the first, which may have been sent in part. */
static void drop_queued(struct events *events)
{
    size_t kept = 0;
    for (size_t at = events->sent; at < events->queue.size; at++) {
        if (events->queue.data[at] != '\n')
            continue;
        if (kept)
            events->dropped++;
        else
            kept = at + 1;
    }
    events->queue.size = kept;
}

/* What a FIFO holds is lost if it is closed before its reader has opened it. */
static bool awaits_first_reader(const struct events *events)
{
    int unread;
    return S_ISFIFO(events->type) && (fcntl(events->sink.fd, F_GETFL) & O_ACCMODE) == O_RDWR &&
           ioctl(events->sink.fd, FIONREAD, &unread) == 0 && unread > 0;
}

void events_finish(struct events *events, cJSON *members)
{
    scoped(json) cJSON *last = members;
    if (!events)
        return;
    events_finish(events->next, cJSON_Duplicate(last, true));
    events->masks = NULL;
    wait_for_room(events, clock_seconds() + parting_seconds);
    drop_queued(events);
    json_add_count(last, "dropped", events->dropped);
    enqueue(events, "finished", last);
    const double deadline = clock_seconds() + parting_seconds;
    wait_for_room(events, deadline);
    while (awaits_first_reader(events) && clock_seconds() < deadline)
        usleep(UNREAD_POLL_MICROSECONDS);
    fd_release(&events->sink.fd);
    buffer_release(&events->queue);
}
