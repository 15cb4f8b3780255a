#include "client/wrapper_input.h"

#include "base/file.h"
#include "base/lists.h"
#include "base/system.h"
#include "client/settings.h"

#include <poll.h>

enum {
    CHUNK_BYTES = 64 * 1024,
    MIB = 1024 * 1024,
    MESSAGE_BYTES_MAX = 256 * MIB,
    KEY_LENGTH_MIN = 16, /* a local server's dummy key, such as "test", is also a word in prompts */
    QUIET_MILLISECONDS = 100,
    DRAIN_SECONDS = 2,
};

struct input {
    struct wrapper *wrapper;
    int fd;
    struct masking masking;
    struct buffer line; /* the start of a message */
};

static void input_release(struct input *input)
{
    masking_release(&input->masking);
    buffer_release(&input->line);
}

struct masks wrapper_key_masks(const struct wrapper *wrapper)
{
    struct arena *arena = wrapper->arena;
    const char *own = json_get_text(json_get(wrapper->contract, "provider"), "key_env");
    struct strings names = strings_of(arena, WORDS(arena_text(arena, own)));
    struct contract keys = {0};
    list_add_all(arena, &names, &wrapper->lane.key_variables);
    list_each (name, &names)
        if (strlen(getenv(*name) ?: "") >= KEY_LENGTH_MIN)
            strings_add_once(arena, &keys.pass_env, *name);
    return masks_of(arena, &keys, NULL);
}

/*
 * A refused request becomes one that the CLI does not know. The CLI then does nothing, and answers
 * with an error that quotes the reason, in its own protocol and at the right place in its output.
 */
static bool apply_rules(struct wrapper *wrapper, cJSON *message)
{
    scoped(arena) struct arena arena = {0};
    struct client_requests requests = {0};
    struct error error;
    const bool has_changed =
        wrapping_apply_to_message(&arena, &wrapper->wrapping, message, wrapper->here, &requests);
    list_each (request, &requests) {
        if (wrapper_check_request(wrapper, request, &error) == 0)
            continue;
        print_verdict(&error);
        settings_set(message, wrapper->wrapping.request_name,
                     json_string(arena_printf(&arena, "tallybox: %s: %s", reason_name(error.reason),
                                              error.message)));
        return true;
    }
    return has_changed;
}

/* A line that no rule changes goes on byte for byte, even if it is no JSON. */
static int send_line(struct input *input)
{
    struct buffer *line = &input->line;
    scoped(json) cJSON *message =
        json_parse(buffer_text(line), line->size, JSON_FOREIGN, &(struct error){0});
    if (message && apply_rules(input->wrapper, message)) {
        line->size = 0;
        json_print(line, message, JSON_COMPACT);
        buffer_append_text(line, "\n");
    }
    const int result = fd_write_all(input->fd, line->data, line->size);
    buffer_release(line);
    return result;
}

static int send_messages(struct input *input, const char *bytes, size_t size)
{
    for (const char *end = bytes + size; bytes < end;) {
        const char *newline = memchr(bytes, '\n', (size_t)(end - bytes));
        const char *next = newline ? newline + 1 : end;
        buffer_append(&input->line, bytes, (size_t)(next - bytes));
        bytes = next;
        if (input->line.size > MESSAGE_BYTES_MAX) {
            print_message("a message is over %d MiB, so the CLI's input ends here",
                          MESSAGE_BYTES_MAX / MIB);
            return -1;
        }
        if (newline && send_line(input) < 0)
            return -1;
    }
    return 0;
}

void wrapper_input_relay(struct wrapper *wrapper, const struct masks *keys, int fd)
{
    scoped(input) struct input input = {wrapper, fd, .masking.masks = keys};
    const struct buffer *masked = &input.masking.out;
    char chunk[CHUNK_BYTES];
    for (ssize_t got = 1; got;) {
        struct pollfd ends[] = {{STDIN_FILENO, POLLIN, 0}, {fd, 0, 0}};
        if (poll(ends, COUNT(ends), -1) < 0 && errno == EINTR)
            continue;
        if (ends[1].revents)
            return;
        got = read(STDIN_FILENO, chunk, sizeof chunk);
        if (got < 0 && (errno == EINTR || errno == EAGAIN))
            continue;
        if (got < 0)
            return;
        masking_add(&input.masking, chunk, (size_t)got);
        if (wrapper->reads_messages ? send_messages(&input, buffer_text(masked), masked->size) < 0
                                    : fd_write_all(fd, masked->data, masked->size) < 0)
            return;
    }
    if (input.line.size)
        send_line(&input);
}

void wrapper_input_drain(void)
{
    char chunk[CHUNK_BYTES];
    const double deadline = clock_seconds() + DRAIN_SECONDS;
    while (!isatty(STDIN_FILENO) && clock_seconds() < deadline &&
           poll(&(struct pollfd){STDIN_FILENO, POLLIN, 0}, 1, QUIET_MILLISECONDS) > 0 &&
           read(STDIN_FILENO, chunk, sizeof chunk) > 0)
        continue;
}
