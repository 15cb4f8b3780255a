#include "network/confined/direct/packet.h"

#include <string.h>

bool attempt_parse(const unsigned char *packet, size_t size, struct attempt *attempt)
{
    struct iphdr ip;
    struct tcphdr tcp;
    if (size < sizeof ip)
        return false;
    memcpy(&ip, packet, sizeof ip);
    const size_t ip_size = ip.ihl * sizeof(uint32_t);
    if (ip_size < sizeof ip || size < ip_size + sizeof tcp)
        return false;
    memcpy(&tcp, packet + ip_size, sizeof tcp);

    const struct sockaddr_in from = {
        .sin_family = AF_INET, .sin_port = tcp.source, .sin_addr = {ip.saddr}};
    const struct sockaddr_in to = {
        .sin_family = AF_INET, .sin_port = tcp.dest, .sin_addr = {ip.daddr}};
    *attempt =
        tcp.rst ? (struct attempt){to, from, 0, true} : (struct attempt){from, to, tcp.seq, false};
    return tcp.rst || (tcp.syn && !tcp.ack);
}

static uint16_t checksum(const struct reset_packet *packet)
{
    const struct {
        in_addr_t addresses[2];
        uint16_t protocol;
        uint16_t length;
        struct tcphdr tcp;
    } covered = {{packet->ip.saddr, packet->ip.daddr},
                 htons(IPPROTO_TCP),
                 htons(sizeof packet->tcp),
                 packet->tcp};
    uint16_t words[sizeof covered / sizeof(uint16_t)];
    uint32_t sum = 0;
    memcpy(words, &covered, sizeof words);
    for (size_t i = 0; i < sizeof words / sizeof *words; i++)
        sum += words[i];
    while (sum > UINT16_MAX)
        sum = (sum & UINT16_MAX) + (sum >> 16);
    return (uint16_t)~sum;
}

struct reset_packet attempt_reset(const struct attempt *attempt)
{
    struct reset_packet packet = {
        .ip = {.version = IPVERSION,
               .ihl = sizeof packet.ip / sizeof(uint32_t),
               .ttl = IPDEFTTL,
               .protocol = IPPROTO_TCP,
               .saddr = attempt->server.sin_addr.s_addr,
               .daddr = attempt->client.sin_addr.s_addr},
        .tcp = {.source = attempt->server.sin_port,
                .dest = attempt->client.sin_port,
                .ack_seq = htonl(ntohl(attempt->sequence) + 1),
                .doff = sizeof packet.tcp / sizeof(uint32_t),
                .rst = 1,
                .ack = 1},
    };
    packet.tcp.check = checksum(&packet);
    return packet;
}
