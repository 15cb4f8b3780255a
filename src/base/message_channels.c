/* How a message travels: on a stream socket, in a packet, in a memory file or through a pipe. */
#include "base/file.h"
#include "base/message.h"
#include "base/system.h"

#include <math.h>
#include <poll.h>
#include <string.h>
#include <sys/socket.h>

enum {
    PIPE_READ_BYTES = 64 * 1024
};

union control {
    struct cmsghdr header;
    char room[CMSG_SPACE(sizeof(int) * MESSAGE_FDS_MAX)];
};

/* Waits after a send or a receive that moved nothing. Gives 0 if it is worth another try. */
static int await(int fd, short direction, ssize_t result, double deadline)
{
    if (result < 0 && errno != EAGAIN && errno != EINTR)
        return -1;
    const double left = deadline - clock_seconds();
    if (result == 0 || left <= 0) {
        errno = result ? ETIMEDOUT : EPIPE;
        return -1;
    }
    poll(&(struct pollfd){.fd = fd, .events = direction}, 1,
         isinf(left) ? -1 : (int)(left * 1000) + 1);
    return 0;
}

/* The size and the values go in one call, so that the reader is woken once. */
int message_write(int fd, const struct message *message, double deadline)
{
    uint64_t size = message->bytes.size;
    for (size_t done = 0; done < sizeof size + size;) {
        const size_t of_size = done < sizeof size ? done : sizeof size;
        struct iovec parts[] = {
            {(char *)&size + of_size, sizeof size - of_size},
            {(char *)buffer_text(&message->bytes) + (done - of_size), size - (done - of_size)}};
        const struct msghdr whole = {.msg_iov = parts, .msg_iovlen = COUNT(parts)};
        const ssize_t sent = sendmsg(fd, &whole, MSG_DONTWAIT | MSG_NOSIGNAL);
        if (sent > 0)
            done += (size_t)sent;
        else if (await(fd, POLLOUT, sent, deadline) < 0)
            return -1;
    }
    return 0;
}

static int receive_all(int fd, void *bytes, size_t size, double deadline)
{
    for (size_t done = 0; done < size;) {
        const ssize_t got =
            recv(fd, (char *)bytes + done, size - done, isinf(deadline) ? 0 : MSG_DONTWAIT);
        if (got > 0)
            done += (size_t)got;
        else if (await(fd, POLLIN, got, deadline) < 0)
            return -1;
    }
    return 0;
}

int message_read(int fd, size_t most, struct arena *arena, struct message *message, double deadline)
{
    uint64_t size;
    *message = (struct message){.bytes = message->bytes, .arena = arena};
    message->bytes.size = 0;
    if (receive_all(fd, &size, sizeof size, deadline) < 0)
        return -1;
    if (size > most) {
        errno = EMSGSIZE;
        return -1;
    }
    if (receive_all(fd, buffer_reserve(&message->bytes, size), size, deadline) < 0)
        return -1;
    buffer_commit(&message->bytes, size);
    return 0;
}

int packet_send(int socket, int flags, describer *carry, void *value)
{
    struct message message = {0};
    carry(&message, value);
    scoped(secret) struct buffer bytes = message.bytes;
    const size_t fds_size = message.fd_count * sizeof(int);
    union control control = {0};
    control.header.cmsg_len = CMSG_LEN(fds_size);
    control.header.cmsg_level = SOL_SOCKET;
    control.header.cmsg_type = SCM_RIGHTS;
    memcpy(CMSG_DATA(&control.header), message.fds, fds_size);
    const struct msghdr packet = {.msg_iov = &(struct iovec){bytes.data, bytes.size},
                                  .msg_iovlen = 1,
                                  .msg_control = &control,
                                  .msg_controllen = fds_size ? CMSG_SPACE(fds_size) : 0};
    return TEMP_FAILURE_RETRY(sendmsg(socket, &packet, MSG_NOSIGNAL | flags)) < 0 ? -1 : 0;
}

int packet_receive(int socket, int flags, size_t most, describer *carry, void *value)
{
    scoped(arena) struct arena arena = {0};
    scoped(message) struct message message = {.arena = &arena};
    union control control;
    struct msghdr packet = {.msg_iov = &(struct iovec){buffer_reserve(&message.bytes, most), most},
                            .msg_iovlen = 1,
                            .msg_control = &control,
                            .msg_controllen = sizeof control};
    ssize_t got = recvmsg(socket, &packet, MSG_CMSG_CLOEXEC | flags);
    /*
     * A peer that exits with packets unread resets the socket once. What it sent is still queued.
     */
    if (got < 0 && errno == ECONNRESET)
        got = recvmsg(socket, &packet, MSG_CMSG_CLOEXEC | flags);
    if (got < 0)
        return -1;
    buffer_commit(&message.bytes, (size_t)got);
    if (packet.msg_controllen && control.header.cmsg_type == SCM_RIGHTS)
        message.fd_count = (control.header.cmsg_len - CMSG_LEN(0)) / sizeof(int);
    memcpy(message.fds, CMSG_DATA(&control.header), message.fd_count * sizeof(int));
    message.failed = !got || (packet.msg_flags & (MSG_TRUNC | MSG_CTRUNC));
    carry(&message, value);
    if (message_is_whole(&message))
        return 1;
    for (size_t i = 0; i < message.fd_count; i++)
        close(message.fds[i]);
    errno = packet.msg_flags & MSG_CTRUNC ? EMFILE : EBADMSG;
    return got ? -1 : 0;
}

int message_to_file(describer *carry, void *value)
{
    struct message message = {0};
    carry(&message, value);
    scoped(secret) struct buffer bytes = message.bytes;
    return file_from_memory(bytes.data, bytes.size);
}

int message_from_file(int fd, size_t most, struct arena *arena, describer *carry, void *value)
{
    scoped(message) struct message message = {.arena = arena};
    if (fd_read_all(fd, most, &message.bytes) < 0)
        return -1;
    carry(&message, value);
    explicit_bzero(message.bytes.data, message.bytes.size);
    errno = EBADMSG;
    return message_is_whole(&message) ? 0 : -1;
}

void message_append(struct buffer *out, describer *carry, void *value)
{
    const size_t start = out->size;
    struct message message = {.bytes = *out};
    uint64_t size = carry_count(&message, 0, 0);
    carry(&message, value);
    *out = message.bytes;
    size = out->size - start - sizeof size;
    memcpy(out->data + start, &size, sizeof size);
}

int messages_from_pipe(int fd, size_t most, struct buffer *unread,
                       bool (*take)(struct message *message, void *owner), void *owner)
{
    const ssize_t got = read(fd, buffer_reserve(unread, PIPE_READ_BYTES), PIPE_READ_BYTES);
    if (got <= 0)
        return got < 0 && (errno == EAGAIN || errno == EINTR) ? 0 : -1;
    buffer_commit(unread, (size_t)got);

    scoped(arena) struct arena arena = {0};
    size_t at = 0;
    for (uint64_t size; unread->size - at >= sizeof size; at += sizeof size + size) {
        memcpy(&size, unread->data + at, sizeof size);
        if (size <= most && size > unread->size - at - sizeof size)
            break;
        struct message message = {{unread->data + at + sizeof size, size, 0}, .arena = &arena};
        if (size > most || !take(&message, owner)) {
            unread->size = 0;
            return -1;
        }
    }
    buffer_consume(unread, at);
    return 1;
}
