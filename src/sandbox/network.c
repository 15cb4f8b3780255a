/* The sandbox's network namespace, and the sockets in it that tallybox-net serves. */
#include "base/file.h"
#include "sandbox/diagnosis.h"
#include "sandbox/init.h"

#include <linux/fib_rules.h>
#include <linux/filter.h>
#include <linux/rtnetlink.h>
#include <net/if.h>
#include <netinet/tcp.h>
#include <sched.h>
#include <string.h>
#include <sys/socket.h>

enum {
    LOOPBACK_INDEX = 1,
    DIRECT_TABLE = 100,
    ATTEMPTS_BUFFER_BYTES = 2 * 1024 * 1024,
};

/* `request` starts with its header, and is `size` bytes long. */
static int ask_kernel(struct nlmsghdr *request, uint16_t type, size_t size)
{
    struct {
        struct nlmsghdr header;
        struct nlmsgerr result;
    } answer;
    *request =
        (struct nlmsghdr){(uint32_t)size, type, NLM_F_REQUEST | NLM_F_CREATE | NLM_F_ACK, 0, 0};
    scoped(fd) int fd = socket(AF_NETLINK, SOCK_RAW | SOCK_CLOEXEC, NETLINK_ROUTE);
    if (fd < 0 || send(fd, request, size, 0) < 0 || recv(fd, &answer, sizeof answer, 0) < 0)
        return -1;
    errno = -answer.result.error;
    return errno ? -1 : 0;
}

struct local_route {
    struct nlmsghdr header;
    struct rtmsg route;
    struct rtattr device_header;
    uint32_t device;
    struct rtattr address_header;
    struct in6_addr address;
};

/* Adds a route that delivers on the loopback. `address` becomes the route's attribute `meaning`. */
static int add_local_route(struct rtmsg route, unsigned short meaning, const void *address,
                           size_t size)
{
    struct local_route request = {.route = route,
                                  .device_header = {RTA_LENGTH(sizeof request.device), RTA_OIF},
                                  .device = LOOPBACK_INDEX,
                                  .address_header = {(unsigned short)RTA_LENGTH(size), meaning}};
    request.route.rtm_type = RTN_LOCAL;
    request.route.rtm_scope = RT_SCOPE_HOST;
    memcpy(&request.address, address, size);
    return ask_kernel(&request.header, RTM_NEWROUTE, offsetof(struct local_route, address) + size);
}

/*
 * TCP to any other address arrives on the loopback. The route is not in the kernel's local table,
 * so only a transparent socket can answer from such an address: the kernel sends no reset, and a
 * server inside cannot take the call. The client waits until tallybox-net decides.
 */
static int route_direct_connections(void)
{
    const in_addr_t source = htonl(INADDR_LOOPBACK);
    struct {
        struct nlmsghdr header;
        struct fib_rule_hdr rule;
        struct rtattr protocol_header;
        uint8_t protocol;
    } request = {.rule = {.family = AF_INET, .table = DIRECT_TABLE, .action = FR_ACT_TO_TBL},
                 .protocol_header = {RTA_LENGTH(sizeof request.protocol), FRA_IP_PROTO},
                 .protocol = IPPROTO_TCP};
    if (add_local_route((struct rtmsg){.rtm_family = AF_INET, .rtm_table = DIRECT_TABLE},
                        RTA_PREFSRC, &source, sizeof source) < 0)
        return -1;
    return ask_kernel(&request.header, RTM_NEWRULE, sizeof request);
}

/* A raw socket that gets each SYN to an outside address, and each refusal from 127.0.0.2 and up. */
static int open_attempts(void)
{
    enum {
        SOURCE_AT = 12,
        DESTINATION_AT = 16,
        SEQUENCE_AT = 4,
        FLAGS_AT = 13,
    };
    static struct sock_filter code[] = {
        BPF_STMT(BPF_LDX | BPF_B | BPF_MSH, 0),
        BPF_STMT(BPF_LD | BPF_B | BPF_IND, FLAGS_AT),
        BPF_STMT(BPF_ALU | BPF_AND | BPF_K, TH_SYN | TH_ACK | TH_RST),
        BPF_JUMP(BPF_JMP | BPF_JEQ | BPF_K, TH_SYN, 0, 2),
        BPF_STMT(BPF_LD | BPF_B | BPF_ABS, DESTINATION_AT),
        BPF_JUMP(BPF_JMP | BPF_JEQ | BPF_K, IN_LOOPBACKNET, 8, 7),
        /* Not a SYN. A reset that answers one has the sequence number 0. */
        BPF_JUMP(BPF_JMP | BPF_JEQ | BPF_K, TH_RST | TH_ACK, 0, 7),
        BPF_STMT(BPF_LD | BPF_W | BPF_IND, SEQUENCE_AT),
        BPF_JUMP(BPF_JMP | BPF_JEQ | BPF_K, 0, 0, 5),
        BPF_STMT(BPF_LD | BPF_W | BPF_ABS, SOURCE_AT),
        BPF_JUMP(BPF_JMP | BPF_JEQ | BPF_K, INADDR_LOOPBACK, 3, 0),
        BPF_STMT(BPF_LD | BPF_B | BPF_ABS, SOURCE_AT),
        BPF_JUMP(BPF_JMP | BPF_JEQ | BPF_K, IN_LOOPBACKNET, 0, 1),
        BPF_STMT(BPF_RET | BPF_K, UINT32_MAX),
        BPF_STMT(BPF_RET | BPF_K, 0),
    };
    const struct sock_fprog program = {COUNT(code), code};
    const int bytes = ATTEMPTS_BUFFER_BYTES;
    scoped(fd) int fd = socket(AF_INET, SOCK_RAW | SOCK_NONBLOCK | SOCK_CLOEXEC, IPPROTO_TCP);
    if (fd < 0 || setsockopt(fd, SOL_SOCKET, SO_ATTACH_FILTER, &program, sizeof program) < 0 ||
        setsockopt(fd, SOL_SOCKET, SO_RCVBUF, &bytes, sizeof bytes) < 0 ||
        route_direct_connections() < 0)
        return -1;
    return fd_take(&fd);
}

/*
 * A look-up with AI_ADDRCONFIG fails unless the machine has an address of that family besides the
 * usual loopback one. With only IPv4's, `localhost` would lose ::1, so IPv6 gets one too.
 */
static int add_spare_addresses(void)
{
    struct {
        struct nlmsghdr header;
        struct ifaddrmsg link;
        struct rtattr address_header;
        unsigned char address[sizeof(struct in6_addr)];
    } ipv4 = {.link = {AF_INET, 8, 0, RT_SCOPE_HOST, LOOPBACK_INDEX},
              {RTA_LENGTH(sizeof(struct in_addr)), IFA_LOCAL},
              {127, 255, 255, 254}},
      ipv6 = {.link = {AF_INET6, 128, IFA_F_NODAD, 0, LOOPBACK_INDEX},
              {RTA_LENGTH(sizeof ipv6.address), IFA_LOCAL},
              {0x01, [15] = 1}};
    /* 100::1 is from the range for discarded traffic (RFC 6666). The kernel may lack IPv6. */
    ask_kernel(&ipv6.header, RTM_NEWADDR, sizeof ipv6);
    return ask_kernel(&ipv4.header, RTM_NEWADDR,
                      sizeof ipv4 - sizeof ipv4.address + sizeof(struct in_addr));
}

static int open_socket_maker(struct init *init)
{
    int ends[2];
    if (socketpair(AF_UNIX, SOCK_SEQPACKET | SOCK_CLOEXEC, 0, ends) < 0)
        return -1;
    init->socket_requests = ends[0];
    return ends[1];
}

static int open_one(struct init *init, const struct listener *listener)
{
    const struct in6_addr *address = &listener->address;
    const struct rtmsg route = {
        .rtm_family = AF_INET6, .rtm_dst_len = 128, .rtm_table = RT_TABLE_LOCAL};
    if (listener->kind == LISTENER_ATTEMPTS)
        return open_attempts();
    if (listener->kind == LISTENER_SOCKET_MAKER)
        return open_socket_maker(init);
    if (listener->resolves_names && add_spare_addresses() < 0)
        return -1;
    if (!IN6_IS_ADDR_V4MAPPED(address) && !IN6_IS_ADDR_LOOPBACK(address) &&
        add_local_route(route, RTA_DST, address, sizeof *address) < 0 && errno != EEXIST)
        return -1;
    return listener_open(listener);
}

int namespace_open_network(struct error *error)
{
    struct ifreq loopback = {.ifr_name = "lo", .ifr_flags = IFF_UP | IFF_LOOPBACK | IFF_RUNNING};
    if (unshare(CLONE_NEWNET) < 0)
        return diagnose(STAGE_CAPABILITIES, "create a network namespace", error);
    scoped(fd) int fd = socket(AF_INET, SOCK_DGRAM | SOCK_CLOEXEC, 0);
    if (fd < 0 || ioctl(fd, SIOCSIFFLAGS, &loopback) < 0)
        return diagnose(STAGE_CAPABILITIES, "bring up the sandbox's loopback", error);
    return 0;
}

int namespace_open_listeners(struct init *init, struct error *error)
{
    /* The sandbox's own setting, which starts as the host's. BBR would pace the loopback. */
    if (init->spec->kind->has_network && init->spec->listeners && init->spec->listeners->count)
        file_write_setting("/proc/sys/net/ipv4/tcp_congestion_control", "reno");
    for (size_t i = 0; init->spec->listeners && i < init->spec->listeners->count; i++) {
        const struct listener *listener = &init->spec->listeners->items[i];
        const int opened = open_one(init, listener);
        if (opened < 0 && !listener->optional)
            return fail_system(error, "cannot listen on port %u inside", listener->port);
        init->ready.fds[init->ready.fd_count++] = opened;
    }
    return 0;
}
