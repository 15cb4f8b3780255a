#include "network/confined/upstream.h"

#include "base/system.h"
#include "base/text.h"
#include "network/confined/lock.h"

#include <curl/curl.h>

enum {
    POOL_MAX = 32,
    IDLE_CONNECTION_SECONDS = 50,
    TICK_MS = 1000,
    /* The most that is kept of a reply that arrives while its request is still being sent. */
    EARLY_REPLY_BYTES_MAX = 8 * 1024 * 1024,
};

/* Idle multi handles, which keep their connections. The gateway and the proxy share none. */
static struct pool {
    CURLM *idle[POOL_MAX];
    size_t count;
} pools[2];
static pthread_mutex_t pools_mutex = PTHREAD_MUTEX_INITIALIZER;

struct upstream {
    struct arena arena;
    struct upstream_options options;
    CURLM *multi;
    CURL *easy;
    struct curl_slist *header_lines;

    const char *pending; /* of the request's body */
    size_t pending_size;
    bool body_ended;
    bool sent;

    struct upstream_head head;
    bool has_head;
    struct buffer received;
    size_t received_at;
    double last_progress;
    bool done;
    CURLcode result;
    char detail[CURL_ERROR_SIZE];
};

int upstream_setup(struct error *error)
{
    const CURLcode code = curl_global_init(CURL_GLOBAL_DEFAULT);
    return code ? fail(error, REASON_LAUNCHER_ERROR, "libcurl: %s", curl_easy_strerror(code)) : 0;
}

static CURLM *pool_take(struct pool *pool)
{
    HOLD(&pools_mutex);
    return pool->count ? pool->idle[--pool->count] : NULL;
}

static bool pool_give(struct pool *pool, CURLM *multi)
{
    HOLD(&pools_mutex);
    if (pool->count == POOL_MAX)
        return false;
    pool->idle[pool->count++] = multi;
    return true;
}

/* The address is judged here, so there is no second look-up that could give another. */
static curl_socket_t on_socket(void *owner, curlsocktype purpose, struct curl_sockaddr *peer)
{
    (void)purpose;
    const struct upstream_options *options = owner;
    const struct in6_addr address = address_of_socket(&peer->addr);
    if (options->may_dial && !options->may_dial(options->owner, &address))
        return CURL_SOCKET_BAD;
    return socket(peer->family, peer->socktype | SOCK_CLOEXEC, peer->protocol);
}

/* libcurl repeats a request whose connection dies, but the provider may have billed the first. */
static int on_connected(void *owner, char *peer, char *local, int peer_port, int local_port)
{
    (void)peer, (void)local, (void)peer_port, (void)local_port;
    struct upstream *upstream = owner;
    if (upstream->sent && upstream->options.for_provider)
        return CURL_PREREQFUNC_ABORT;
    upstream->sent = true;
    return CURL_PREREQFUNC_OK;
}

static size_t on_body_wanted(char *out, size_t one, size_t room, void *owner)
{
    (void)one;
    struct upstream *upstream = owner;
    if (!upstream->pending_size)
        return upstream->body_ended ? 0 : CURL_READFUNC_PAUSE;
    const size_t size = upstream->pending_size < room ? upstream->pending_size : room;
    memcpy(out, upstream->pending, size);
    upstream->pending += size;
    upstream->pending_size -= size;
    upstream->last_progress = clock_seconds();
    return size;
}

static void end_head(struct upstream *upstream)
{
    long status = 0;
    curl_easy_getinfo(upstream->easy, CURLINFO_RESPONSE_CODE, &status);
    upstream->head.status = (unsigned)status;
    upstream->has_head = status >= 200;
    if (!upstream->has_head)
        upstream->head.headers = (struct headers){0};

    const struct headers *headers = &upstream->head.headers;
    const char *length = headers_get(headers, "content-length");
    upstream->head.body_size = length && !headers_get(headers, "transfer-encoding")
                                   ? strtoull(length, NULL, 10)
                                   : SIZE_UNKNOWN;
}

static size_t on_header_line(char *bytes, size_t one, size_t size, void *owner)
{
    (void)one;
    struct upstream *upstream = owner;
    if (upstream->has_head)
        return size;
    upstream->head.wire_bytes += size;
    if (upstream->head.wire_bytes > HEAD_BYTES_MAX)
        return 0;

    char *line = arena_bytes(&upstream->arena, bytes, size);
    line[strcspn(line, "\r\n")] = '\0';
    if (!line[0])
        end_head(upstream);
    const char *name = strsep(&line, ":");
    const struct header header = {name, line ? line + strspn(line, " \t") : NULL};
    if (header.value && header_valid(&header))
        list_add(&upstream->arena, &upstream->head.headers, header);
    return size;
}

static size_t on_body_received(char *bytes, size_t one, size_t size, void *owner)
{
    (void)one;
    struct upstream *upstream = owner;
    if (!upstream->body_ended && upstream->received.size > EARLY_REPLY_BYTES_MAX)
        return 0;
    buffer_append(&upstream->received, bytes, size);
    upstream->last_progress = clock_seconds();
    return size;
}

static void add_header_line(struct upstream *upstream, const char *line)
{
    struct curl_slist *longer = curl_slist_append(upstream->header_lines, line);
    if (longer)
        upstream->header_lines = longer;
    else
        upstream->result = CURLE_OUT_OF_MEMORY;
}

/* The first failure stays in `result`. */
#define SET(option, value)                                                                         \
    do {                                                                                           \
        if (upstream->result == CURLE_OK)                                                          \
            upstream->result = curl_easy_setopt(upstream->easy, option, value);                    \
    } while (0)

static void set_connection(struct upstream *upstream)
{
    const struct upstream_options *options = &upstream->options;
    SET(CURLOPT_URL, options->url);
    SET(CURLOPT_PROXY, options->proxy ? options->proxy : "");
    SET(CURLOPT_SUPPRESS_CONNECT_HEADERS, 1L);
    SET(CURLOPT_NOSIGNAL, 1L);
    SET(CURLOPT_ERRORBUFFER, upstream->detail);
    SET(CURLOPT_CONNECTTIMEOUT, (long)DIAL_SECONDS);
    SET(CURLOPT_MAXAGE_CONN, (long)IDLE_CONNECTION_SECONDS);
    SET(CURLOPT_TCP_KEEPALIVE, 1L);
    SET(CURLOPT_HTTP_VERSION, (long)CURL_HTTP_VERSION_1_1);
    SET(CURLOPT_OPENSOCKETFUNCTION, on_socket);
    SET(CURLOPT_OPENSOCKETDATA, &upstream->options);
    if (options->outside->ca_file) {
        SET(CURLOPT_CAINFO, options->outside->ca_file);
        SET(CURLOPT_PROXY_CAINFO, options->outside->ca_file);
    }
    if (options->outside->ca_folders) {
        SET(CURLOPT_CAPATH, options->outside->ca_folders);
        SET(CURLOPT_PROXY_CAPATH, options->outside->ca_folders);
    }
}

static void set_body(struct upstream *upstream)
{
    const struct upstream_options *options = &upstream->options;
    if (options->body) {
        SET(CURLOPT_POSTFIELDSIZE_LARGE, (curl_off_t)options->body_size);
        SET(CURLOPT_POSTFIELDS, options->body);
        return;
    }
    SET(CURLOPT_UPLOAD, 1L);
    SET(CURLOPT_INFILESIZE_LARGE,
        options->body_size == SIZE_UNKNOWN ? (curl_off_t)-1 : (curl_off_t)options->body_size);
    SET(CURLOPT_READFUNCTION, on_body_wanted);
    SET(CURLOPT_READDATA, upstream);
    /* A streamed body cannot be sent again, should a kept connection turn out to be dead. */
    SET(CURLOPT_FRESH_CONNECT, 1L);
}

/*
 * AWS signs a path escaped once more than it is sent. Before 8.14 libcurl signs it as it stands in
 * the URL, so there the URL has the form to sign, and the request line the form to send.
 */
static void set_signing(struct upstream *upstream)
{
    const struct upstream_options *options = &upstream->options;
    struct arena *arena = &upstream->arena;
    SET(CURLOPT_AWS_SIGV4, options->aws.scope);
    SET(CURLOPT_USERNAME, options->aws.key_id);
    SET(CURLOPT_PASSWORD, options->aws.secret);
    if (curl_version_info(CURLVERSION_NOW)->version_num >= CURL_VERSION_BITS(8, 14, 0))
        return;
    const char *path = strchrnul(strstr(options->url, "://") + strlen("://"), '/');
    const char *escaped = text_replace(arena, text_replace(arena, path, "%", "%25"), ":", "%3A");
    SET(CURLOPT_URL,
        arena_printf(arena, "%.*s%s", (int)(path - options->url), options->url, escaped));
    SET(CURLOPT_REQUEST_TARGET,
        options->proxy && text_starts(options->url, "http:") ? options->url : path);
}

static void set_request(struct upstream *upstream)
{
    const struct upstream_options *options = &upstream->options;
    /* To libcurl, "Name;" is an empty header, and "Name:" removes one of its own. */
    list_each (header, &options->headers)
        add_header_line(upstream, arena_printf(&upstream->arena, "%s%s%s", header->name,
                                               header->value[0] ? ": " : ";", header->value));
    /* libcurl would sign such a removal as if it were a header. */
    if (options->aws.scope)
        set_signing(upstream);
    else
        add_header_line(upstream, "Expect:");
    if (!options->aws.scope && !headers_get(&options->headers, "accept"))
        add_header_line(upstream, "Accept:");
    SET(CURLOPT_HTTPHEADER, upstream->header_lines);
    /* Newer libcurl refuses to sign with this option. A path that is signed has no dot segments. */
    SET(CURLOPT_PATH_AS_IS, (long)!options->aws.scope);
    SET(CURLOPT_NOBODY, (long)text_equal(options->method, "HEAD"));
    if (options->has_body)
        set_body(upstream);
    SET(CURLOPT_CUSTOMREQUEST, options->method);
    SET(CURLOPT_ACCEPT_ENCODING, options->for_provider || options->decodes ? "identity" : NULL);
    SET(CURLOPT_PREREQFUNCTION, on_connected);
    SET(CURLOPT_PREREQDATA, upstream);
    SET(CURLOPT_HEADERFUNCTION, on_header_line);
    SET(CURLOPT_HEADERDATA, upstream);
    SET(CURLOPT_WRITEFUNCTION, on_body_received);
    SET(CURLOPT_WRITEDATA, upstream);
}

static void set_tunnel(struct upstream *upstream)
{
    SET(CURLOPT_CONNECT_ONLY, 1L);
    SET(CURLOPT_HTTPPROXYTUNNEL, 1L);
}

struct upstream *upstream_open(const struct upstream_options *options)
{
    struct upstream *upstream = must_realloc(NULL, sizeof *upstream);
    CURLM *kept = options->method ? pool_take(&pools[options->for_provider]) : NULL;
    *upstream = (struct upstream){
        .options = *options, .multi = kept ? kept : curl_multi_init(), .easy = curl_easy_init()};
    if (!upstream->multi || !upstream->easy)
        upstream->result = CURLE_FAILED_INIT;
    set_connection(upstream);
    (options->method ? set_request : set_tunnel)(upstream);
    if (!upstream->result && curl_multi_add_handle(upstream->multi, upstream->easy))
        upstream->result = CURLE_FAILED_INIT;
    upstream->done = upstream->result != CURLE_OK;
    return upstream;
}

void upstream_release(struct upstream **pointer)
{
    struct upstream *upstream = *pointer;
    if (!upstream)
        return;
    curl_multi_remove_handle(upstream->multi, upstream->easy);
    curl_easy_cleanup(upstream->easy);
    if (!upstream->options.method || upstream->result ||
        !pool_give(&pools[upstream->options.for_provider], upstream->multi))
        curl_multi_cleanup(upstream->multi);
    curl_slist_free_all(upstream->header_lines);
    buffer_release(&upstream->received);
    arena_release(&upstream->arena);
    free(upstream);
    *pointer = NULL;
}

static void give_up(struct upstream *upstream, CURLcode result)
{
    upstream->done = true;
    upstream->result = result;
}

static bool waited_too_long(const struct upstream *upstream)
{
    const struct upstream_options *options = &upstream->options;
    const double silence = clock_seconds() - upstream->last_progress;
    return silence > SILENCE_SECONDS || (silence > 1 && silence > options->abandoned_seconds &&
                                         peer_hung_up(options->client_fd));
}

/* Lets libcurl work until the transfer is over or `enough`, if given, is true. */
static void pump(struct upstream *upstream, bool (*enough)(const struct upstream *upstream))
{
    upstream->last_progress = clock_seconds();
    for (bool first = true; !upstream->done && !(enough && enough(upstream)); first = false) {
        int count = 0;
        if ((!first && curl_multi_poll(upstream->multi, NULL, 0, TICK_MS, NULL)) ||
            curl_multi_perform(upstream->multi, &count)) {
            give_up(upstream, CURLE_RECV_ERROR);
            return;
        }
        const CURLMsg *message = curl_multi_info_read(upstream->multi, &count);
        if (message)
            give_up(upstream, message->data.result);
        else if (waited_too_long(upstream))
            give_up(upstream, CURLE_OPERATION_TIMEDOUT);
    }
}

static bool has_connected(const struct upstream *upstream)
{
    return upstream->sent;
}

static bool has_written(const struct upstream *upstream)
{
    /* libcurl stops sending when a reply tells of an error. */
    return !upstream->pending_size || (upstream->has_head && upstream->head.status >= 300);
}

static bool has_head(const struct upstream *upstream)
{
    return upstream->has_head;
}

static bool has_body(const struct upstream *upstream)
{
    return upstream->received.size;
}

static void resume_sending(struct upstream *upstream)
{
    if (!upstream->done && upstream->options.has_body && !upstream->options.body)
        curl_easy_pause(upstream->easy, CURLPAUSE_CONT);
}

bool upstream_await_connection(struct upstream *upstream)
{
    pump(upstream, has_connected);
    return upstream->sent;
}

void upstream_write(struct upstream *upstream, const char *bytes, size_t size)
{
    upstream->pending = bytes;
    upstream->pending_size = size;
    resume_sending(upstream);
    pump(upstream, has_written);
    upstream->pending_size = 0;
}

const struct upstream_head *upstream_await_head(struct upstream *upstream)
{
    upstream->body_ended = true;
    resume_sending(upstream);
    pump(upstream, has_head);
    return upstream->has_head ? &upstream->head : NULL;
}

ssize_t upstream_read(struct upstream *upstream, char *out, size_t room)
{
    pump(upstream, has_body);
    const size_t left = upstream->received.size - upstream->received_at;
    if (!left)
        return upstream->result ? -1 : 0;
    const size_t size = left < room ? left : room;
    memcpy(out, upstream->received.data + upstream->received_at, size);
    upstream->received_at += size;
    if (size == left)
        upstream->received.size = upstream->received_at = 0;
    return (ssize_t)size;
}

int upstream_await_tunnel(struct upstream *upstream)
{
    curl_socket_t fd = CURL_SOCKET_BAD;
    pump(upstream, NULL);
    if (!upstream->result)
        curl_easy_getinfo(upstream->easy, CURLINFO_ACTIVESOCKET, &fd);
    return fd;
}

static ssize_t as_system_call(CURLcode code, size_t size)
{
    errno = code == CURLE_AGAIN ? EAGAIN : ECONNRESET;
    return code ? -1 : (ssize_t)size;
}

bool upstream_has_proxy(const struct upstream *upstream)
{
    return upstream->options.proxy != NULL;
}

ssize_t upstream_send(struct upstream *upstream, const char *bytes, size_t size)
{
    size_t sent = 0;
    const CURLcode code = curl_easy_send(upstream->easy, bytes, size, &sent);
    return as_system_call(code, sent);
}

ssize_t upstream_receive(struct upstream *upstream, char *out, size_t room)
{
    size_t received = 0;
    const CURLcode code = curl_easy_recv(upstream->easy, out, room, &received);
    return as_system_call(code, received);
}

struct upstream_fault upstream_fault(const struct upstream *upstream)
{
    const CURLcode code = upstream->result;
    const bool repeated = code == CURLE_ABORTED_BY_CALLBACK;
    const char *summary = curl_easy_strerror(repeated ? CURLE_GOT_NOTHING : code);
    const char *detail = upstream->detail[0] && !repeated ? upstream->detail : summary;
    /* libcurl quotes a proxy's URL that it cannot use, password and all. */
    if (strstr(detail, "://") || strchr(detail, '@'))
        detail = upstream->options.proxy ? "the proxy variable is not valid; write it like "
                                           "http://USER:PASSWORD@HOST:PORT, percent-encoded"
                                         : summary;
    return (struct upstream_fault){.summary = summary,
                                   .detail = detail,
                                   .certificate = code == CURLE_PEER_FAILED_VERIFICATION ||
                                                  code == CURLE_SSL_CACERT_BADFILE};
}

uint64_t upstream_head_bytes_sent(const struct upstream *upstream)
{
    long size = 0;
    curl_easy_getinfo(upstream->easy, CURLINFO_REQUEST_SIZE, &size);
    return (uint64_t)size;
}
