/*
 * tallybox-mcp-http URL: a remote MCP server as a command, for tallybox-mcp to start inside the
 * sandbox. The URL is a service's, so tallybox-net adds the credential.
 */
#include "agent/confined/mcp_post.h"
#include "base/text.h"

#include <curl/curl.h>
#include <pthread.h>
#include <stdio.h>

enum {
    JSON_RPC_INTERNAL_ERROR = -32603
};

static const char *url;
static pthread_mutex_t mutex = PTHREAD_MUTEX_INITIALIZER;
static struct mcp_session session;
static const char *opening; /* the client's `initialize` */

struct pending {
    char *text;
    cJSON *message;
    atomic_bool cancelled;
    struct pending *next;
};

static struct pending *in_flight;

static struct mcp_session send_silently(const char *text, struct mcp_session with)
{
    struct error unused;
    scoped(json) cJSON *message = json_parse(text, strlen(text), JSON_FOREIGN, &unused);
    struct mcp_post post = {url, text, message, with, .silent = true};
    mcp_post_send(&post);
    return post.session;
}

/* If `expired` is given, opens a new session in its place, unless another thread has done that. */
static struct mcp_session current_session(const struct mcp_session *expired)
{
    pthread_mutex_lock(&mutex);
    if (expired && opening && text_equal(expired->id, session.id)) {
        const struct mcp_session opened = send_silently(opening, (struct mcp_session){0});
        if (opened.version[0])
            session = send_silently(
                "{\"jsonrpc\":\"2.0\",\"method\":\"notifications/initialized\"}", opened);
    }
    const struct mcp_session copy = session;
    pthread_mutex_unlock(&mutex);
    return copy;
}

static void answer_with_fault(const struct mcp_post *post)
{
    scoped(arena) struct arena arena = {0};
    scoped(json) cJSON *answer = cJSON_CreateObject();
    json_add_text(answer, "jsonrpc", "2.0");
    json_add(answer, "id", cJSON_Duplicate(json_get(post->message, "id"), true));
    cJSON *error = json_add_object(answer, "error");
    json_add(error, "code", cJSON_CreateNumber(JSON_RPC_INTERNAL_ERROR));
    json_add_text(error, "message",
                  arena_printf(&arena, "the remote server failed: %s", post->fault));
    const char *text = json_text(&arena, answer);
    mcp_write_line(text, strlen(text));
}

static void forget(struct pending *pending)
{
    pthread_mutex_lock(&mutex);
    struct pending **link = &in_flight;
    while (*link != pending)
        link = &(*link)->next;
    *link = pending->next;
    pthread_mutex_unlock(&mutex);
}

static void *forward(void *owner)
{
    scoped(memory) struct pending *pending = owner;
    scoped(memory) char *text = pending->text;
    scoped(json) cJSON *message = pending->message;
    struct mcp_post post = {url, text, message, .session = current_session(NULL),
                            .cancelled = &pending->cancelled};
    mcp_post_send(&post);
    if (post.status == 404 && post.session.id[0] && !pending->cancelled) {
        post.session = current_session(&post.session);
        mcp_post_send(&post);
    }
    forget(pending);
    if (mcp_is_request(message) && !post.answered && !pending->cancelled)
        answer_with_fault(&post);
    return NULL;
}

/* tallybox-mcp quotes stderr as the cause of a server that did not start. */
static void open_session(const char *text, const cJSON *message)
{
    struct mcp_post post = {.url = url, .text = text, .message = message};
    mcp_post_send(&post);
    if (!post.answered) {
        scoped(buffer) struct buffer fault = {0};
        text_append_printable(&fault, post.fault);
        fputs(buffer_text(&fault), stderr);
        _exit(EXIT_FAILURE);
    }
    static struct arena arena;
    pthread_mutex_lock(&mutex);
    session = post.session;
    opening = arena_text(&arena, text);
    pthread_mutex_unlock(&mutex);
}

static void cancel(const cJSON *id)
{
    pthread_mutex_lock(&mutex);
    for (struct pending *pending = in_flight; pending; pending = pending->next)
        if (cJSON_Compare(json_get(pending->message, "id"), id, true))
            pending->cancelled = true;
    pthread_mutex_unlock(&mutex);
}

/* Requests run side by side. All else keeps its order. */
static void take_line(char *text, size_t size)
{
    struct error unused;
    cJSON *message = json_parse(text, size, JSON_FOREIGN, &unused);
    const bool opens = json_text_is(message, "method", "initialize");
    const bool cancels = json_text_is(message, "method", "notifications/cancelled");
    if (opens)
        open_session(text, message);
    if (cancels)
        cancel(json_get(json_get(message, "params"), "requestId"));
    /* MCP's revisions without `initialize` take a closed stream as the cancellation. */
    if (!message || opens || (cancels && !opening)) {
        cJSON_Delete(message);
        free(text);
        return;
    }
    pthread_t thread;
    struct pending *pending = must_realloc(NULL, sizeof *pending);
    pthread_mutex_lock(&mutex);
    *pending = (struct pending){text, message, .next = in_flight};
    in_flight = pending;
    pthread_mutex_unlock(&mutex);
    if (mcp_is_request(message) && pthread_create(&thread, NULL, forward, pending) == 0)
        pthread_detach(thread);
    else
        forward(pending);
}

int main(int argc, char **argv)
{
    if (argc != 2 || curl_global_init(CURL_GLOBAL_DEFAULT) != CURLE_OK) {
        fputs("tallybox-mcp-http: only tallybox-mcp starts this, inside a run\n", stderr);
        return EXIT_FAILURE;
    }
    url = argv[1];
    for (;;) {
        char *text = NULL;
        const ssize_t size = getline(&text, &(size_t){0}, stdin);
        if (size < 0)
            _exit(EXIT_SUCCESS);
        take_line(text, (size_t)size);
    }
}
