/*
 * tallybox-mcp SERVER.json: what an agent's CLI starts, inside the sandbox, for each MCP server.
 * It passes the messages on unchanged, and reports the server's start and each call of a tool.
 */
#include "agent/confined/events.h"
#include "agent/confined/mcp_server.h"
#include "agent/protocol.h"
#include "base/file.h"
#include "base/path.h"
#include "base/text.h"

#include <poll.h>
#include <signal.h>
#include <stdio.h>
#include <sys/prctl.h>
#include <sys/socket.h>
#include <sys/wait.h>

enum {
    SETTINGS_BYTES_MAX = 16 * 1024 * 1024,
    DIAGNOSTIC_BYTES_KEPT = 380,
};

struct relay {
    int reports_fd;
    uint32_t index;
    bool started;
    struct buffer diagnostics; /* the start of the server's stderr */
};

static void report(const struct relay *relay, enum mcp_report_kind kind, const char *text)
{
    struct mcp_report record = {.index = relay->index, .kind = kind};
    (void)snprintf(record.text, sizeof record.text, "%s", text ? text : "");
    scoped(buffer) struct buffer bytes = {0};
    message_append(&bytes, carry_mcp_report, &record);
    /* It is shorter than PIPE_BUF, so it does not mix with another relay's. */
    (void)fd_write_all(relay->reports_fd, bytes.data, bytes.size);
}

static void note_request(void *owner, const cJSON *message, bool shortened)
{
    (void)shortened;
    if (json_text_is(message, "method", "tools/call"))
        report(owner, MCP_CALL, json_get_text(json_get(message, "params"), "name"));
}

/* A server has started once it has listed its tools, or has said that it has none. */
static void note_reply(void *owner, const cJSON *message, bool shortened)
{
    (void)shortened;
    struct relay *relay = owner;
    const cJSON *result = json_get(message, "result");
    const cJSON *capabilities = json_get(result, "capabilities");
    if (cJSON_IsArray(json_get(result, "tools")) ||
        (capabilities && !json_get(capabilities, "tools"))) {
        relay->started = true;
        report(relay, MCP_STARTED, NULL);
    }
}

/* A message is noted before it is passed on, so no call is made that was not reported. */
static bool pass_chunk(int from, int to, struct event_reader *reader)
{
    char chunk[64 * 1024];
    const ssize_t size = read(from, chunk, sizeof chunk);
    if (size <= 0)
        return size < 0 && errno == EINTR;
    if (reader)
        event_reader_feed(reader, chunk, (size_t)size);
    return fd_write_all(to, chunk, (size_t)size) == 0;
}

/* A process of its own, so that neither direction waits for the other. */
static void start_requests(struct relay *relay, struct server_link *link)
{
    if (fork() == 0) {
        struct event_reader reader = {.deliver = note_request, .owner = relay};
        prctl(PR_SET_PDEATHSIG, SIGKILL);
        close(STDOUT_FILENO);
        while (pass_chunk(STDIN_FILENO, link->to, &reader))
            continue;
        shutdown(link->to, SHUT_WR);
        _exit(EXIT_SUCCESS);
    }
    fd_release(&link->to);
}

static bool pass_diagnostics(struct relay *relay, int from)
{
    char chunk[4096];
    struct buffer *kept = &relay->diagnostics;
    const ssize_t size = read(from, chunk, sizeof chunk);
    if (size <= 0)
        return false;
    (void)fd_write_all(STDERR_FILENO, chunk, (size_t)size);
    /* The first lines name the fault, and a stack trace follows them. */
    if (kept->size < DIAGNOSTIC_BYTES_KEPT)
        buffer_append(kept, chunk, (size_t)size);
    return true;
}

static void pass_replies(struct relay *relay, const struct server_link *link)
{
    struct event_reader reader = {.deliver = note_reply, .owner = relay};
    struct pollfd sources[] = {{link->errors, POLLIN, 0}, {link->from, POLLIN, 0}};
    while (poll(sources, COUNT(sources), -1) >= 0 || errno == EINTR) {
        if (sources[0].revents && !pass_diagnostics(relay, link->errors))
            sources[0].fd = -1;
        if (sources[1].revents &&
            !pass_chunk(link->from, STDOUT_FILENO, relay->started ? NULL : &reader))
            return;
    }
}

static void report_early_end(struct relay *relay, int status)
{
    /* A CLI may start a server only to ask for its version, and then hang up. */
    if (relay->started || poll(&(struct pollfd){STDIN_FILENO, POLLRDHUP, 0}, 1, 0) > 0)
        return;
    scoped(arena) struct arena arena = {0};
    const char *said = text_trimmed(&arena, buffer_text(&relay->diagnostics));
    const char *how = status < 0 ? "it closed the connection"
                      : WIFSIGNALED(status)
                          ? arena_printf(&arena, "it was ended by signal %d", WTERMSIG(status))
                          : arena_printf(&arena, "it exited with status %d", WEXITSTATUS(status));
    report(relay, MCP_FAILED,
           arena_printf(&arena, "%s%s%.*s", how, *said ? ": " : "", DIAGNOSTIC_BYTES_KEPT, said));
}

static int serve(struct relay *relay, const cJSON *settings)
{
    struct server_link link;
    struct error error;
    if (server_link_open(settings, &link, &error) < 0) {
        report(relay, MCP_FAILED, error.message);
        return EXIT_FAILURE;
    }
    (void)signal(SIGPIPE, SIG_IGN);
    start_requests(relay, &link);
    pass_replies(relay, &link);
    int status = -1;
    close(link.from);
    if (link.pid > 0)
        waitpid(link.pid, &status, 0);
    report_early_end(relay, status);
    return relay->started ? EXIT_SUCCESS : EXIT_FAILURE;
}

int main(int argc, char **argv)
{
    struct arena arena = {0};
    struct buffer bytes = {0};
    struct error error;
    uint64_t index = 0;
    const cJSON *settings = argc == 2 && file_read(argv[1], SETTINGS_BYTES_MAX, &bytes) == 0
                                ? json_parse(bytes.data, bytes.size, JSON_STRICT, &error)
                                : NULL;
    const int reports_fd =
        json_get_count(settings, "index", &index)
            ? open(path_join(&arena, path_parent(&arena, argv[1]), MCP_REPORTS_NAME),
                   O_WRONLY | O_CLOEXEC)
            : -1;
    if (reports_fd < 0) {
        (void)fputs("tallybox-mcp: only an agent's CLI starts this, inside a run\n", stderr);
        _exit(EXIT_FAILURE);
    }
    _exit(serve(&(struct relay){.reports_fd = reports_fd, .index = (uint32_t)index}, settings));
}
