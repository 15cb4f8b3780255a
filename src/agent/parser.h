/* The supervisor's side of tallybox-parse. It reads hostile bytes, so each reply is checked. */
#pragma once

#include "agent/plan.h"
#include "agent/protocol.h"
#include "job/supervisor.h"

/* Once a request has failed, `failure` is set and later ones do nothing. */
struct parser {
    struct arena *arena;
    pid_t pid;
    int fd;
    struct error failure;
    bool starting;
    struct parser_status status; /* its session id lies in the arena */
};

void parser_start(struct parser *parser, struct arena *arena, const struct plan *plan,
                  const struct agent_plan *agent, const char *version);
/* Waits until the parser has confined itself, and has read what parser_start sent. */
void parser_await_start(struct parser *parser);
/* Sends bytes of any kind but PARSE_SUMMARY, and updates `status`. */
void parser_feed(struct parser *parser, enum parser_request kind, const char *bytes, size_t size);
/* parser_feed for the CLI's stdout. It also passes on what the agent says and runs. */
void parser_feed_events(struct parser *parser, struct supervisor *supervisor, const char *bytes,
                        size_t size);
/* After a failure the summary is empty. */
void parser_finish(struct parser *parser, struct summary *summary);
void parser_release(struct parser *parser);

/* Reads the reply to PARSE_SUMMARY. False if it is not one. */
bool summary_read(struct message *reply, struct summary *summary);
