/* As a query to the name server. Only a name below site.test may get an answer record. */
#include "network/confined/direct/dns.h"
#include "network/confined/report.h"
#include "sandbox/listeners.h"

#include <string.h>
#include <sys/socket.h>

static int queries[2];
static int reports[2];

static struct dns *open_server(void)
{
    static struct host_rule rule = {HOST_SUFFIX, "*.site.test", 0, false};
    static const struct host_rules rules = {&rule, 1, 1};
    union socket_address address = socket_address_of(&ipv4_loopback, 0);
    struct error error;
    queries[0] = listener_open(&(struct listener){LISTENER_DNS, .address = ipv4_loopback});
    queries[1] = socket(AF_INET, SOCK_DGRAM | SOCK_NONBLOCK, 0);
    if (getsockname(queries[0], &address.any, &(socklen_t){sizeof address}) < 0 ||
        connect(queries[1], &address.any, sizeof address) < 0 ||
        socketpair(AF_UNIX, SOCK_SEQPACKET | SOCK_NONBLOCK, 0, reports) < 0)
        abort();
    report_open(reports[0]);
    return dns_open(queries[0], &rules, &error);
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
    enum {
        ANSWER_COUNT_AT = 7,
        QUESTION_AT = 12,
    };
    static struct dns *dns;
    struct report report = {0};
    char reply[2048] = "";
    dns = dns ?: open_server();
    send(queries[1], data, size, 0);
    dns_serve(dns);
    while (packet_receive(reports[1], 0, REPORT_BYTES_MAX, carry_net_report, &report) > 0)
        if (report.name[strspn(report.name, "abcdefghijklmnopqrstuvwxyz0123456789-_.*")])
            abort();
    if (recv(queries[1], reply, sizeof reply - 1, 0) > QUESTION_AT && reply[ANSWER_COUNT_AT] &&
        !strcasestr(reply + QUESTION_AT, "\4site\4test"))
        abort();
    return 0;
}
