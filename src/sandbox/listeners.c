#include "sandbox/listeners.h"

#include "contract/hosts.h"

#include <linux/filter.h>
#include <netinet/udp.h>

/* Only a whole header with one question passes: libevent 2.1.12 crashes on a shorter datagram. */
static int filter_queries(int fd)
{
    enum {
        QUESTION_COUNT_AT = sizeof(struct udphdr) + 4,
        HEADER_END = sizeof(struct udphdr) + 12,
    };
    static struct sock_filter code[] = {
        BPF_STMT(BPF_LD | BPF_W | BPF_LEN, 0),
        BPF_JUMP(BPF_JMP | BPF_JGE | BPF_K, HEADER_END, 0, 3),
        BPF_STMT(BPF_LD | BPF_H | BPF_ABS, QUESTION_COUNT_AT),
        BPF_JUMP(BPF_JMP | BPF_JEQ | BPF_K, 1, 0, 1),
        BPF_STMT(BPF_RET | BPF_K, UINT32_MAX),
        BPF_STMT(BPF_RET | BPF_K, 0),
    };
    const struct sock_fprog program = {COUNT(code), code};
    return setsockopt(fd, SOL_SOCKET, SO_ATTACH_FILTER, &program, sizeof program);
}

int listener_open(const struct listener *listener)
{
    const int on = 1;
    const bool tcp = listener->kind == LISTENER_TCP;
    const union socket_address address = socket_address_of(&listener->address, listener->port);
    scoped(fd) int fd = socket(address.any.sa_family,
                               (tcp ? SOCK_STREAM : SOCK_DGRAM) | SOCK_NONBLOCK | SOCK_CLOEXEC, 0);
    /* The port may linger from an earlier run, and the address may be routed but not assigned. */
    if (fd < 0 || (!tcp && filter_queries(fd) < 0) ||
        (tcp && setsockopt(fd, SOL_SOCKET, SO_REUSEADDR, &on, sizeof on) < 0) ||
        setsockopt(fd, IPPROTO_IP, IP_FREEBIND, &on, sizeof on) < 0 ||
        bind(fd, &address.any, sizeof address) < 0 || (tcp && listen(fd, SOMAXCONN) < 0))
        return -1;
    return fd_take(&fd);
}
