/* The two packets that a direct connection needs: a client's attempt, and its refusal. */
#pragma once

#include <netinet/ip.h>
#include <netinet/tcp.h>
#include <stdbool.h>
#include <stddef.h>

/* All in network order. */
struct attempt {
    struct sockaddr_in client;
    struct sockaddr_in server;
    uint32_t sequence;
    bool refused; /* the kernel has refused it: nothing listens at that loopback address */
};

struct reset_packet {
    struct iphdr ip;
    struct tcphdr tcp;
};

/* From an IPv4 packet that holds a SYN, or the reset that answered one. */
bool attempt_parse(const unsigned char *packet, size_t size, struct attempt *attempt);
/* For a socket with IP_HDRINCL, which fills in the rest of the IP header. */
struct reset_packet attempt_reset(const struct attempt *attempt);
