#include "agent/confined/mcp_post.h"

#include "agent/confined/mcp_headers.h"
#include "agent/confined/mcp_reply.h"
#include "base/text.h"

#include <poll.h>
#include <stdio.h>

#define SESSION_HEADER "Mcp-Session-Id"

enum {
    USUAL_RETRY_MS = 1000,
    WAIT_STEP_MS = 100,
    FAILURES_MAX = 3,
};

struct transfer {
    struct mcp_post *post;
    CURL *easy;
    long status;
    struct mcp_reply reply;
};

void mcp_write_line(const char *text, size_t size)
{
    flockfile(stdout);
    if (fwrite(text, 1, size, stdout) != size || putchar('\n') == EOF || fflush(stdout) == EOF)
        _exit(EXIT_FAILURE);
    funlockfile(stdout);
}

/* Since the revision 2026-07-28, each request names its own version. NULL before that. */
static const char *own_version(const struct mcp_post *post)
{
    return json_get_text(json_get(json_get(post->message, "params"), "_meta"),
                         "io.modelcontextprotocol/protocolVersion");
}

static void on_message(void *owner, const char *text, size_t size)
{
    const struct transfer *transfer = owner;
    struct mcp_post *post = transfer->post;
    const long status = transfer->status;
    /* An event with no data only gives the stream its first id. */
    if (text_is_blank(text))
        return;
    struct error unused;
    scoped(json) cJSON *message = json_parse(text, size, JSON_FOREIGN, &unused);
    const bool answers =
        !json_get(message, "method") &&
        cJSON_Compare(json_get(message, "id"), json_get(post->message, "id"), true);
    /* A 404 may mean that the session has expired, and the request is then sent again. */
    if (!json_get(message, "jsonrpc") ||
        (status >= 300 && (!answers || (status == 404 && post->session.id[0])))) {
        snprintf(post->fault, sizeof post->fault, "HTTP %ld: %.280s", status, text);
        return;
    }
    const char *version = json_get_text(json_get(message, "result"), "protocolVersion");
    if (answers && version && json_text_is(post->message, "method", "initialize"))
        snprintf(post->session.version, sizeof post->session.version, "%s", version);
    if (answers && own_version(post) && json_text_is(post->message, "method", "tools/list"))
        mcp_headers_learn(json_get(message, "result"));
    post->answered = post->answered || answers;
    if (!post->silent)
        mcp_write_line(text, size);
}

static size_t on_header(char *bytes, size_t one, size_t size, void *owner)
{
    (void)one;
    struct mcp_post *post = owner;
    scoped(arena) struct arena arena = {0};
    char *value = arena_bytes(&arena, bytes, size);
    if (strcasecmp(strsep(&value, ":"), SESSION_HEADER) == 0 && value)
        snprintf(post->session.id, sizeof post->session.id, "%s", text_trimmed(&arena, value));
    return size;
}

static size_t on_body(char *bytes, size_t one, size_t size, void *owner)
{
    (void)one;
    struct transfer *transfer = owner;
    const char *type = NULL;
    curl_easy_getinfo(transfer->easy, CURLINFO_RESPONSE_CODE, &transfer->status);
    curl_easy_getinfo(transfer->easy, CURLINFO_CONTENT_TYPE, &type);
    transfer->reply.is_stream = type && strcasestr(type, "text/event-stream");
    /* A server may keep the stream open after its answer. */
    return mcp_reply_add(&transfer->reply, bytes, size) && !transfer->post->answered ? size : 0;
}

static bool is_cancelled(const struct mcp_post *post)
{
    return post->cancelled && *post->cancelled;
}

/* libcurl calls it about once a second, even while nothing arrives. */
static int on_progress(void *owner, curl_off_t to_get, curl_off_t got, curl_off_t to_send,
                       curl_off_t sent)
{
    (void)to_get, (void)got, (void)to_send, (void)sent;
    return is_cancelled(owner);
}

static struct curl_slist *headers_of(const struct mcp_post *post, const char *event_id)
{
    struct curl_slist *lines = NULL;
    mcp_header_add(&lines, "Accept", "application/json, text/event-stream");
    mcp_header_add(&lines, SESSION_HEADER, post->session.id);
    mcp_header_add(&lines, "MCP-Protocol-Version", own_version(post) ?: post->session.version);
    mcp_header_add(&lines, "Last-Event-ID", event_id);
    if (!*event_id) {
        mcp_header_add(&lines, "Content-Type", "application/json");
        mcp_headers_mirror(&lines, post->message);
    }
    return lines;
}

/*
 * Posts the message, or if the cursor has an event id, gets the rest of the reply. Gives the
 * status.
 */
static long exchange(struct mcp_post *post, struct mcp_cursor *cursor)
{
    struct transfer transfer = {post, curl_easy_init(),
                                .reply = {on_message, &transfer, .cursor = *cursor}};
    struct curl_slist *lines = headers_of(post, cursor->event_id);
    CURL *easy = transfer.easy;
    post->fault[0] = '\0';
    const CURLcode settings[] = {
        curl_easy_setopt(easy, CURLOPT_URL, post->url),
        curl_easy_setopt(easy, CURLOPT_PROXY, ""),
        curl_easy_setopt(easy, CURLOPT_NOSIGNAL, 1L),
        curl_easy_setopt(easy, CURLOPT_USERAGENT, "tallybox"),
        curl_easy_setopt(easy, CURLOPT_HTTPHEADER, lines),
        curl_easy_setopt(easy, CURLOPT_POSTFIELDS, post->text),
        curl_easy_setopt(easy, CURLOPT_HTTPGET, (long)(cursor->event_id[0] != '\0')),
        curl_easy_setopt(easy, CURLOPT_HEADERFUNCTION, on_header),
        curl_easy_setopt(easy, CURLOPT_HEADERDATA, post),
        curl_easy_setopt(easy, CURLOPT_WRITEFUNCTION, on_body),
        curl_easy_setopt(easy, CURLOPT_WRITEDATA, &transfer),
        curl_easy_setopt(easy, CURLOPT_XFERINFOFUNCTION, on_progress),
        curl_easy_setopt(easy, CURLOPT_XFERINFODATA, post),
        curl_easy_setopt(easy, CURLOPT_NOPROGRESS, 0L),
    };
    CURLcode code = CURLE_OK;
    for (size_t i = 0; i < COUNT(settings) && code == CURLE_OK; i++)
        code = settings[i];
    if (code == CURLE_OK)
        code = curl_easy_perform(easy);
    curl_easy_getinfo(easy, CURLINFO_RESPONSE_CODE, &transfer.status);
    if (code == CURLE_OK)
        mcp_reply_end(&transfer.reply);
    if (code != CURLE_OK)
        snprintf(post->fault, sizeof post->fault, "its reply was cut short or too large (%s)",
                 curl_easy_strerror(code));
    else if (!post->fault[0])
        snprintf(post->fault, sizeof post->fault, "HTTP %ld, with no answer", transfer.status);
    *cursor = transfer.reply.cursor;
    /* A message that is too large would only be sent again. */
    if (code == CURLE_WRITE_ERROR)
        cursor->event_id[0] = '\0';
    mcp_reply_release(&transfer.reply);
    curl_slist_free_all(lines);
    curl_easy_cleanup(easy);
    return transfer.status;
}

/* False if the request is cancelled meanwhile. */
static bool wait_to_resume(const struct mcp_post *post, unsigned long milliseconds)
{
    unsigned long waited = 0;
    do {
        poll(NULL, 0, WAIT_STEP_MS);
        waited += WAIT_STEP_MS;
    } while (waited < milliseconds && !is_cancelled(post));
    return !is_cancelled(post);
}

void mcp_post_send(struct mcp_post *post)
{
    struct mcp_cursor cursor = {.retry_ms = USUAL_RETRY_MS};
    post->status = exchange(post, &cursor);
    if (own_version(post) || !mcp_is_request(post->message))
        return;
    /* A server may close each of many polls with nothing new, so only failures are counted. */
    for (int failures = 0; !post->answered && cursor.event_id[0] && failures < FAILURES_MAX &&
                           wait_to_resume(post, cursor.retry_ms);) {
        const long status = exchange(post, &cursor);
        if (status == 403)
            snprintf(post->fault, sizeof post->fault,
                     "it closed the stream, and resuming that got HTTP 403; the service's allow "
                     "must have \"GET /\"");
        if (status >= 400 && status < 500 && status != 409 && status != 429)
            return;
        failures = status == 200 ? 0 : failures + 1;
    }
}
