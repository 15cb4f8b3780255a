#include "agent/parser.h"

#include "base/system.h"
#include "job/helper.h"
#include "job/status.h"

#include <string.h>
#include <sys/socket.h>

/* The run's limits are not checked while the parser answers, so one that hangs is given up. */
static const double answer_seconds = 30;

static void give_up(struct parser *parser, const char *cause)
{
    if (!parser->failure.reason)
        error_set(&parser->failure, REASON_LAUNCHER_ERROR,
                  "tallybox-parse, which reads the agent's output, failed: %s; run again", cause);
    parser_release(parser);
}

static void give_up_on_errno(struct parser *parser)
{
    give_up(parser, errno == EPIPE || errno == ECONNRESET ? "it has ended" : strerror(errno));
}

static void send_request(struct parser *parser, const struct message *request)
{
    if (!parser->failure.reason &&
        message_write(parser->fd, request, clock_seconds() + answer_seconds) < 0)
        give_up_on_errno(parser);
}

static bool receive_reply(struct parser *parser, struct arena *arena, struct message *reply)
{
    const double deadline = clock_seconds() + answer_seconds;
    if (!parser->failure.reason &&
        message_read(parser->fd, PARSER_MESSAGE_BYTES_MAX, arena, reply, deadline) < 0)
        give_up_on_errno(parser);
    return !parser->failure.reason;
}

/* `supervisor`, unless it is NULL, is told of the activities. */
static void receive_status(struct parser *parser, struct supervisor *supervisor)
{
    scoped(arena) struct arena arena = {0};
    scoped(message) struct message reply = {0};
    struct parser_status status = {0};
    if (!receive_reply(parser, &arena, &reply))
        return;
    carry_parser_status(&reply, &status);
    if (!message_is_whole(&reply)) {
        give_up(parser, "its reply makes no sense");
        return;
    }
    if (!status.session_id || text_equal(status.session_id, parser->status.session_id))
        status.session_id = parser->status.session_id;
    else
        status.session_id = arena_text(parser->arena, status.session_id);
    list_each (activity, &status.activities)
        if (supervisor)
            status_add_activity(supervisor, activity);
    status.activities = (struct activities){0};
    parser->status = status;
}

void parser_start(struct parser *parser, struct arena *arena, const struct plan *plan,
                  const struct agent_plan *agent, const char *version)
{
    int pair[2];
    *parser = (struct parser){.arena = arena, .fd = -1};
    if (socketpair(AF_UNIX, SOCK_STREAM | SOCK_CLOEXEC, 0, pair) < 0) {
        give_up(parser, strerror(errno));
        return;
    }
    parser->fd = pair[0];
    parser->pid = helper_start(WORDS(plan->context.places->parser_program,
                                     plan->kind->confines ? NULL : "--confinement-optional"),
                               pair[1], NULL, 0, &parser->failure);
    close(pair[1]);

    const struct agent *asked = plan->contract->agent;
    const struct lane *lane = agent->lane;
    struct parser_setup setup = {lane->stream.reader,
                                 lane->name,
                                 agent->exact_model,
                                 asked->effort,
                                 version,
                                 agent->resume,
                                 agent->schema,
                                 lane->stream.rules,
                                 lane->delegating_tools,
                                 asked->wrapped};
    scoped(message) struct message request = {0};
    carry_parser_setup(&request, &setup);
    send_request(parser, &request);
    parser->starting = true;
}

void parser_await_start(struct parser *parser)
{
    if (parser->starting)
        receive_status(parser, NULL);
    parser->starting = false;
}

static void send_bytes(struct parser *parser, enum parser_request kind, const char *bytes,
                       size_t size)
{
    scoped(message) struct message request = {0};
    carry_parser_request(&request, &kind, &bytes, &size);
    parser_await_start(parser);
    send_request(parser, &request);
}

void parser_feed(struct parser *parser, enum parser_request kind, const char *bytes, size_t size)
{
    send_bytes(parser, kind, bytes, size);
    receive_status(parser, NULL);
}

void parser_feed_events(struct parser *parser, struct supervisor *supervisor, const char *bytes,
                        size_t size)
{
    send_bytes(parser, PARSE_EVENTS, bytes, size);
    receive_status(parser, supervisor);
}

bool summary_read(struct message *reply, struct summary *summary)
{
    scoped(json) cJSON *value = NULL;
    *summary = (struct summary){0};
    carry_summary(reply, summary, &value);
    /* Printed here, so that the receipt holds one whole value whatever was sent. */
    summary->result_json = value ? json_text(reply->arena, value) : NULL;
    return message_is_whole(reply) && (!summary->result || *summary->result);
}

void parser_finish(struct parser *parser, struct summary *summary)
{
    scoped(message) struct message message = {0};
    carry_parser_request(&message, &(enum parser_request){PARSE_SUMMARY}, &(const char *){""},
                         &(size_t){0});
    send_request(parser, &message);
    if (receive_reply(parser, parser->arena, &message) && !summary_read(&message, summary))
        give_up(parser, "its summary makes no sense");
    if (parser->failure.reason)
        *summary = (struct summary){0};
    helper_kill(&parser->pid);
}

void parser_release(struct parser *parser)
{
    fd_release(&parser->fd);
    helper_end(&parser->pid);
}
