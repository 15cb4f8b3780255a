/* One request or tunnel to the outside, through libcurl. Calls block; nothing is read ahead. */
#pragma once

#include "network/confined/inbound.h"

enum {
    DIAL_SECONDS = 30,
    SILENCE_SECONDS = 3600, /* a model call that is not streamed is silent until it is done */
};

struct aws_signing {
    const char *scope; /* as CURLOPT_AWS_SIGV4 takes it; NULL signs nothing */
    const char *key_id;
    const char *secret;
};

struct upstream_options {
    const struct outside *outside;
    const char *url;
    const char *proxy; /* NULL dials directly */
    /* Asked about each address just before it is dialled. NULL allows any. */
    bool (*may_dial)(void *owner, const struct in6_addr *address);
    void *owner;

    const char *method; /* NULL opens a tunnel */
    struct headers headers;
    bool has_body;
    uint64_t body_size;
    const char *body; /* if NULL, it comes by upstream_write */
    /* A request to the provider is sent at most once, and its reply is decompressed. */
    bool for_provider;
    bool decodes;             /* the reply is decompressed, whatever the server does */
    int client_fd;            /* a silent request is dropped once this has hung up */
    double abandoned_seconds; /* how long it must have been silent for that; at least 1 */
    struct aws_signing aws;
};

struct upstream_head {
    unsigned status;
    struct headers headers;
    uint64_t wire_bytes;
    uint64_t body_size;
};

int upstream_setup(struct error *error);

/* What `options` points to must outlive the upstream. Failure shows in the next call. */
struct upstream *upstream_open(const struct upstream_options *options);
void upstream_release(struct upstream **pointer);

/* False if it failed before any of the request could leave. */
bool upstream_await_connection(struct upstream *upstream);
/* Bytes are discarded once the server has failed, or has answered without waiting for them. */
void upstream_write(struct upstream *upstream, const char *bytes, size_t size);
/* Ends the request's body and waits for the reply. NULL on failure. */
const struct upstream_head *upstream_await_head(struct upstream *upstream);
/* At least a byte of the reply's body; 0 at its end; -1 if it is cut short. */
ssize_t upstream_read(struct upstream *upstream, char *out, size_t room);

/* Waits until a tunnel is open, and gives its socket, to poll and to shut down. -1 on failure. */
int upstream_await_tunnel(struct upstream *upstream);
/* If not, the socket carries the bytes as they are. The way to a proxy may be encrypted. */
bool upstream_has_proxy(const struct upstream *upstream);
/* As send(2) and recv(2) on a non-blocking socket. */
ssize_t upstream_send(struct upstream *upstream, const char *bytes, size_t size);
ssize_t upstream_receive(struct upstream *upstream, char *out, size_t room);

struct upstream_fault {
    const char *summary; /* names nothing of the caller's, so the sandbox may see it */
    const char *detail;
    bool certificate;
};

struct upstream_fault upstream_fault(const struct upstream *upstream);
uint64_t upstream_head_bytes_sent(const struct upstream *upstream);
