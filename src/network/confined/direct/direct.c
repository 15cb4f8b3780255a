#include "network/confined/direct/direct.h"

#include "network/confined/direct/addresses.h"
#include "network/confined/direct/inside.h"
#include "network/confined/lock.h"
#include "network/confined/proxy/destination.h"
#include "network/confined/proxy/relay.h"

#include <string.h>

enum {
    HEADERS_BYTES_MAX = 120
};

/* The attempts being dialled, so that a SYN which a client repeats meanwhile is ignored. */
static struct LIST(struct attempt) under_way;
static struct arena under_way_arena;
static pthread_mutex_t mutex = PTHREAD_MUTEX_INITIALIZER;

static struct attempt *find_under_way(const struct attempt *attempt)
{
    list_each (known, &under_way)
        if (known->sequence == attempt->sequence &&
            memcmp(&known->client, &attempt->client, sizeof known->client) == 0 &&
            memcmp(&known->server, &attempt->server, sizeof known->server) == 0)
            return known;
    return NULL;
}

bool direct_receive(int fd, struct attempt *attempt)
{
    unsigned char packet[HEADERS_BYTES_MAX];
    const ssize_t size = recv(fd, packet, sizeof packet, 0);
    if (size < 0 || !attempt_parse(packet, (size_t)size, attempt))
        return false;
    HOLD(&mutex);
    if (!attempt->refused && find_under_way(attempt))
        return false;
    list_add(&under_way_arena, &under_way, *attempt);
    return true;
}

static void forget(const struct attempt *attempt)
{
    HOLD(&mutex);
    struct attempt *known = find_under_way(attempt);
    if (known)
        *known = under_way.items[--under_way.count];
}

void direct_refuse(int fd, const struct attempt *attempt)
{
    const int on = 1;
    const struct reset_packet reset = attempt_reset(attempt);
    if (!attempt->refused && setsockopt(fd, IPPROTO_IP, IP_HDRINCL, &on, sizeof on) == 0)
        sendto(fd, &reset, sizeof reset, 0, (const struct sockaddr *)&attempt->client,
               sizeof attempt->client);
    forget(attempt);
}

/* False if the client was not connected. */
static bool carry(const struct tunnel_client *client, const struct attempt *attempt)
{
    scoped(arena) struct arena arena = {0};
    const struct in6_addr address = address_of_socket((const struct sockaddr *)&attempt->server);
    struct passage passage = {
        &arena, client->config,
        destination_at(&arena, &client->config->rules, &address, ntohs(attempt->server.sin_port)),
        .direct = true, .reply_unseen = true};
    if (attempt->refused) {
        if (!is_own_name(passage.destination.host))
            passage_note_refusal(&passage, &address);
        return false;
    }
    struct relay_ends ends = {.finishing_fd = client->finishing_fd};
    scoped(upstream) struct upstream *upstream = tunnel_dial(&passage, -1, &ends);
    if (!upstream)
        return false;
    scoped(fd) int fd = ends.inside_fd =
        inside_answer(client->config, &attempt->client, &attempt->server);
    if (fd >= 0)
        relay_bytes(&ends, passage.tally);
    return fd >= 0;
}

void direct_serve(const struct tunnel_client *client, const struct attempt *attempt)
{
    if (carry(client, attempt))
        forget(attempt);
    else
        direct_refuse(client->fd, attempt);
}
