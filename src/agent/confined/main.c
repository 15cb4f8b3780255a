/* tallybox-parse: reads what an agent wrote, so that the holder of the signing key need not. */
#include "agent/confined/confine.h"
#include "agent/confined/formats.h"
#include "agent/confined/summary.h"
#include "agent/protocol.h"
#include "base/system.h"
#include "base/text.h"

#include <math.h>
#include <stdio.h>
#include <string.h>
#include <sys/prctl.h>

struct parser {
    struct arena arena;
    struct expected expected;
    cJSON *schema;
    struct transcript transcript;
    struct event_reader log;
    void (*read_entry)(struct transcript *transcript, const cJSON *entry); /* for `log` */
};

static void deliver_entry(void *owner, const cJSON *entry, bool shortened)
{
    (void)shortened;
    struct parser *parser = owner;
    if (parser->read_entry)
        parser->read_entry(&parser->transcript, entry);
}

static int start(struct parser *parser)
{
    struct expected *expected = &parser->expected;
    struct parser_setup setup = {0};
    scoped(message) struct message message = {0};
    if (message_read(STDIN_FILENO, PARSER_MESSAGE_BYTES_MAX, &parser->arena, &message, INFINITY) <
        0)
        return -1;
    carry_parser_setup(&message, &setup);
    *expected = (struct expected){setup.lane,
                                  setup.model,
                                  setup.effort,
                                  setup.version,
                                  setup.resume,
                                  .delegating_tools = setup.delegating_tools.items,
                                  .wrapped = setup.wrapped};

    const char *rules = setup.rules;
    const char *schema = setup.schema;
    struct error ignored;
    const struct stream_format *const *format = stream_formats;
    while (*format && !text_equal((*format)->name, setup.reader))
        format++;
    if (!message_is_whole(&message) || !*format ||
        (rules && !(expected->rules = json_parse(rules, strlen(rules), JSON_STRICT, &ignored))) ||
        (schema && !(parser->schema = json_parse(schema, strlen(schema), JSON_STRICT, &ignored))))
        return -1;
    transcript_start(&parser->transcript, &parser->arena, *format, expected);
    parser->log = (struct event_reader){.deliver = deliver_entry, .owner = parser};
    return 0;
}

static void feed(struct parser *parser, enum parser_request kind, const char *bytes, size_t size)
{
    const struct stream_format *format = parser->transcript.format;
    parser->read_entry = kind == PARSE_EARLIER_LOG ? format->read_earlier : format->read_saved;
    if (kind == PARSE_EVENTS)
        transcript_feed(&parser->transcript, bytes, size);
    else if (size)
        event_reader_feed(&parser->log, bytes, size);
    else
        event_reader_finish(&parser->log);
}

static int send_status(struct transcript *transcript)
{
    scoped(message) struct message reply = {0};
    struct parser_status status = {transcript->ended, transcript->abandoned, transcript->session_id,
                                   transcript->narration.activities};
    carry_parser_status(&reply, &status);
    transcript->narration.activities.count = 0;
    return message_write(STDIN_FILENO, &reply, INFINITY);
}

static int answer(struct parser *parser, struct message *request)
{
    enum parser_request kind = PARSE_SUMMARY;
    const char *bytes;
    size_t size;
    carry_parser_request(request, &kind, &bytes, &size);
    if (!message_is_whole(request))
        return -1;
    if (kind != PARSE_SUMMARY) {
        feed(parser, kind, bytes, size);
        return send_status(&parser->transcript);
    }
    scoped(message) struct message reply = {0};
    summary_write(&parser->transcript, parser->schema, &reply);
    return message_write(STDIN_FILENO, &reply, INFINITY);
}

int main(int argc, char **argv)
{
    /* The bypass kind must work without seccomp, and its command can read the key anyway. */
    const bool optional = argc == 2 && text_equal(argv[1], "--confinement-optional");
    if (prctl(PR_SET_DUMPABLE, 0) < 0 || close_other_fds(STDERR_FILENO + 1, NULL, 0) < 0 ||
        (confine_parser() < 0 && !optional)) {
        perror("tallybox-parse: cannot confine itself");
        return EXIT_FAILURE;
    }
    struct parser parser = {0};
    if (start(&parser) < 0 || send_status(&parser.transcript) < 0)
        _exit(EXIT_FAILURE);
    for (struct message request = {0};;) {
        scoped(arena) struct arena arena = {0};
        if (message_read(STDIN_FILENO, PARSER_MESSAGE_BYTES_MAX, &arena, &request, INFINITY) < 0)
            _exit(EXIT_SUCCESS);
        if (answer(&parser, &request) < 0)
            _exit(EXIT_FAILURE);
    }
}
