#include "agent/answer.h"

#include "base/file.h"
#include "base/system.h"
#include "base/text.h"
#include "job/relay.h"

#include <signal.h>
#include <string.h>

/* A model's words must not steer the terminal that shows them. */
static const char *for_terminal(struct arena *arena, const char *text)
{
    scoped(buffer) struct buffer shown = {0};
    for (char *line = arena_text(arena, text); *line;) {
        const size_t length = strcspn(line, "\n\t");
        const char spacing = line[length];
        line[length] = '\0';
        text_append_printable(&shown, line);
        buffer_append(&shown, &spacing, spacing != '\0');
        line += length + (spacing != '\0');
    }
    return arena_text(arena, buffer_text(&shown));
}

struct stream_record answer_deliver(struct supervisor *supervisor, const char *answer, int fd)
{
    const char *text = answer ? answer : "";
    if (*text && text[strlen(text) - 1] != '\n')
        text = arena_printf(supervisor->arena, "%s\n", text);
    if (isatty(fd))
        text = for_terminal(supervisor->arena, text);

    struct relay relay = {.supervisor = supervisor,
                          .name = "answer",
                          .target.fd = fd,
                          .most_bytes = supervisor->limits.value[LIMIT_OUTPUT_BYTES]};
    const int source = file_from_memory(text, strlen(text));
    if (source < 0)
        findings_add(&supervisor->findings, REASON_LAUNCHER_ERROR, "cannot hold the answer: %s",
                     strerror(errno));
    supervisor->last_activity = clock_seconds();
    relay_start(&relay, source);
    relays_flush(supervisor, (struct relay *[]){&relay}, 1);
    if (relay.sink_closed)
        findings_add_error(&supervisor->findings,
                           &(struct error){REASON_SIGNAL, EXIT_SIGNAL_BASE + SIGPIPE,
                                           "stdout was closed before the answer was delivered"});
    return relay.tally.record;
}
