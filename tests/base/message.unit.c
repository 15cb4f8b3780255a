/* Seeded messages arrive as they were sent on every channel, and no part of one passes for one. */
#include "base/message.h"
#include "base/file.h"
#include "support/check.h"
#include "support/seeded.h"

#include <fcntl.h>
#include <sys/socket.h>

enum {
    SAMPLES = 300,
    BYTES_MAX = 16 * 1024,
    ITEMS_MAX = 5,
};

struct sample {
    unsigned number;
    int signed_number;
    bool flag;
    const char *text;
    const char *optional;
    const char *bytes;
    size_t size;
    char chars[16];
    const double *fraction;
    struct strings strings;
    struct error error;
    cJSON *json;
};

static struct arena arena;

static void carry_sample(struct message *message, void *value)
{
    struct sample *sample = value;
    carry_number(message, &sample->number, 1000);
    carry_int(message, &sample->signed_number);
    carry_flag(message, &sample->flag);
    carry_text(message, &sample->text);
    carry_optional_text(message, &sample->optional);
    carry_bytes(message, &sample->bytes, &sample->size);
    carry_chars(message, sample->chars, sizeof sample->chars);
    double *fraction = carry_pointer(message, &sample->fraction);
    if (fraction)
        carry_raw(message, fraction, sizeof *fraction);
    carry_up_to (text, message, &sample->strings, ITEMS_MAX)
        carry_text(message, text);
    carry_error(message, &sample->error);
    carry_json(message, &sample->json);
}

static void sample_release(struct sample *sample)
{
    cJSON_Delete(sample->json);
}

static const char *any_bytes(size_t size, size_t least, size_t most)
{
    char *bytes = arena_alloc(&arena, size + 1);
    for (size_t i = 0; i < size; i++)
        bytes[i] = (char)(least + pick(most - least + 1));
    return bytes;
}

static const char *any_text(size_t longest)
{
    return any_bytes(pick(longest + 1), 1, UINT8_MAX);
}

static cJSON *any_json(int depth)
{
    const size_t kind = pick(depth ? 6 : 4);
    if (kind < 2)
        return kind ? cJSON_CreateBool(pick(2)) : cJSON_CreateNull();
    if (kind == 2)
        return cJSON_CreateNumber((double)pick(1000) / 7);
    if (kind == 3)
        return cJSON_CreateString(any_bytes(pick(8), ' ', '~'));
    cJSON *json = kind == 4 ? cJSON_CreateArray() : cJSON_CreateObject();
    for (size_t i = pick(4); i > 0; i--)
        json_add(json, kind == 4 ? NULL : arena_printf(&arena, "%zu", i), any_json(depth - 1));
    return json;
}

static struct sample any_sample(void)
{
    const double fraction = (double)pick(1000) / 3;
    struct sample sample = {.number = pick(1001),
                            .signed_number = (int)pick(200) - 100,
                            .flag = pick(2),
                            .text = any_text(40),
                            .optional = pick(2) ? any_text(3) : NULL,
                            .size = pick(40),
                            .fraction = pick(2) ? arena_copy(&arena, fraction) : NULL,
                            .json = pick(4) ? any_json(3) : NULL};
    sample.bytes = any_bytes(sample.size, 0, 3);
    snprintf(sample.chars, sizeof sample.chars, "%s", any_text(sizeof sample.chars));
    for (size_t i = pick(ITEMS_MAX + 1); i > 0; i--)
        list_add(&arena, &sample.strings, any_text(5));
    error_set(&sample.error, pick(REASON_COUNT), "%s", any_text(20));
    sample.error.exit_code = (int)pick(UINT8_MAX + 1);
    return sample;
}

static bool same_text(const char *left, const char *right)
{
    return left == right || (left && right && strcmp(left, right) == 0);
}

static bool same_sample(const struct sample *sent, const struct sample *got)
{
    bool same =
        sent->strings.count == got->strings.count && !got->strings.items[got->strings.count];
    for (size_t i = 0; same && i < sent->strings.count; i++)
        same = same_text(sent->strings.items[i], got->strings.items[i]);
    return same && sent->number == got->number && sent->signed_number == got->signed_number &&
           sent->flag == got->flag && same_text(sent->text, got->text) &&
           same_text(sent->optional, got->optional) && sent->size == got->size &&
           memcmp(sent->bytes, got->bytes, sent->size + 1) == 0 &&
           same_text(sent->chars, got->chars) &&
           (sent->fraction ? got->fraction && *sent->fraction == *got->fraction : !got->fraction) &&
           sent->error.reason == got->error.reason &&
           sent->error.exit_code == got->error.exit_code &&
           same_text(sent->error.message, got->error.message) &&
           (sent->json ? cJSON_Compare(sent->json, got->json, true) : !got->json);
}

static bool reads_as(struct message *message, void *sent)
{
    scoped(sample) struct sample got = {0};
    carry_sample(message, &got);
    return message_is_whole(message) && same_sample(sent, &got);
}

static bool crosses_stream(struct sample *sent)
{
    int pair[2];
    scoped(message) struct message message = {0};
    carry_sample(&message, sent);
    socketpair(AF_UNIX, SOCK_STREAM, 0, pair);
    scoped(fd) int from = pair[0];
    scoped(fd) int to = pair[1];
    const size_t size = message.bytes.size;
    for (int copy = 0; copy < 2; copy++)
        if (message_write(from, &message, 0) < 0)
            return false;
    return message_read(to, size, &arena, &message, 0) == 0 && reads_as(&message, sent) &&
           message_read(to, size - 1, &arena, &message, 0) < 0 && errno == EMSGSIZE;
}

static bool crosses_file(struct sample *sent)
{
    scoped(sample) struct sample got = {0};
    scoped(fd) int fd = message_to_file(carry_sample, sent);
    return message_from_file(fd, BYTES_MAX, &arena, carry_sample, &got) == 0 &&
           same_sample(sent, &got);
}

static size_t taken;

static bool count_taken(struct message *message, void *sent)
{
    taken++;
    return reads_as(message, sent);
}

static bool crosses_pipe_in_pieces(struct sample *sent)
{
    int ends[2];
    scoped(buffer) struct buffer bytes = {0};
    scoped(buffer) struct buffer unread = {0};
    bool fine = pipe2(ends, O_NONBLOCK) == 0;
    scoped(fd) int fd = ends[0];
    taken = 0;
    for (int i = 0; i < 3; i++)
        message_append(&bytes, carry_sample, sent);
    for (size_t at = 0, piece; fine && at < bytes.size; at += piece) {
        piece = 1 + pick(pick(2) ? bytes.size - at : 1);
        fine = fd_write_all(ends[1], bytes.data + at, piece) == 0 &&
               messages_from_pipe(fd, BYTES_MAX, &unread, count_taken, sent) == 1;
    }
    fine = fine && messages_from_pipe(fd, BYTES_MAX, &unread, count_taken, sent) == 0 &&
           fd_write_all(ends[1], bytes.data, sizeof(uint64_t)) == 0 &&
           messages_from_pipe(fd, bytes.size / 3 - 9, &unread, count_taken, sent) < 0;
    close(ends[1]);
    return fine && taken == 3 && !unread.size &&
           messages_from_pipe(fd, BYTES_MAX, &unread, count_taken, sent) < 0;
}

/* Whether these bytes are a whole sample. Whatever they are, what is read must keep its bounds. */
static bool is_whole(const char *bytes, size_t size)
{
    scoped(arena) struct arena own = {0};
    scoped(message) struct message message = {.arena = &own};
    scoped(sample) struct sample got = {0};
    buffer_append(&message.bytes, bytes, size);
    carry_sample(&message, &got);
    if (got.number > 1000 || !got.text || got.size > size || got.bytes[got.size] ||
        !memchr(got.chars, 0, sizeof got.chars) || got.strings.count > ITEMS_MAX ||
        got.error.reason >= REASON_COUNT || (message.failed && got.json))
        abort();
    return message_is_whole(&message);
}

static bool needs_every_byte(struct sample *sent)
{
    scoped(message) struct message message = {0};
    carry_sample(&message, sent);
    const struct buffer *bytes = &message.bytes;
    for (size_t size = 0; size <= bytes->size + 1; size++)
        if (is_whole(bytes->data, size) != (size == bytes->size))
            return false;
    for (int i = 0; i < 20; i++) {
        bytes->data[pick(bytes->size)] = (char)pick(UINT8_MAX + 1);
        is_whole(bytes->data, bytes->size);
    }
    return true;
}

static void check_samples(bool (*holds)(struct sample *sent), const char *name)
{
    int held = 0;
    for (int i = 0; i < SAMPLES; i++) {
        scoped(sample) struct sample sample = any_sample();
        held += holds(&sample);
    }
    check(held == SAMPLES, "%s", name);
}

static void check_bounds(void)
{
    struct sample sample = {.text = "", .bytes = "", .number = 1001};
    check(!crosses_file(&sample), "a number above its bound is refused");
    sample.number = 0;
    for (int i = 0; i <= ITEMS_MAX; i++)
        list_add(&arena, &sample.strings, "");
    check(!crosses_file(&sample), "a list above its bound is refused");

    scoped(message) struct message message = {0};
    char chars[4];
    carry_text(&message, &(const char *){"four"});
    message.arena = &arena;
    carry_chars(&message, chars, sizeof chars);
    check(message.failed && !chars[0], "a text that does not fit its array is refused");
}

static void carry_three(struct message *message, void *fds)
{
    for (int i = 0; i < 3; i++)
        carry_fd(message, (int *)fds + i);
}

static void check_packets(void)
{
    int pair[2];
    int ends[2];
    int got[3] = {0};
    char byte;
    if (socketpair(AF_UNIX, SOCK_SEQPACKET, 0, pair) < 0 || pipe2(ends, O_NONBLOCK) < 0)
        abort();
    int sent[] = {ends[0], -2, ends[1]};
    packet_send(pair[0], 0, carry_three, sent);
    check(packet_receive(pair[1], 0, BYTES_MAX, carry_three, got) == 1 && got[1] == -2 &&
              write(got[2], "x", 1) == 1 && read(got[0], &byte, 1) == 1 &&
              fcntl(got[0], F_GETFD) == FD_CLOEXEC,
          "descriptors and negative numbers keep their places in a packet");
    close(got[2]);

    packet_send(pair[0], 0, carry_three, sent);
    packet_send(pair[0], 0, carry_three, sent);
    close(ends[1]);
    check(packet_receive(pair[1], 0, BYTES_MAX, carry_fd, got) < 0 && errno == EBADMSG &&
              packet_receive(pair[1], 0, sizeof(uint64_t), carry_three, got) < 0 &&
              read(ends[0], &byte, 1) == 0,
          "a packet of another kind or too large is refused, and its descriptors are closed");

    send(pair[0], &(uint64_t){0}, sizeof(uint64_t), 0);
    check(packet_receive(pair[1], 0, BYTES_MAX, carry_fd, got) < 0 && got[0] == -1,
          "a packet that lacks the descriptor it names is refused");

    packet_send(pair[1], 0, carry_int, &(int){1});
    packet_send(pair[0], 0, carry_int, &(int){7});
    close(pair[0]);
    check(packet_receive(pair[1], 0, BYTES_MAX, carry_int, got) == 1 && got[0] == 7 &&
              packet_receive(pair[1], 0, BYTES_MAX, carry_int, got) == 0,
          "the last packet of a peer that left one unread arrives, and then the end");
}

int main(void)
{
    check_samples(crosses_stream, "a message crosses a stream, unless it is above the bound");
    check_samples(crosses_file, "a message crosses a memory file");
    check_samples(crosses_pipe_in_pieces, "messages cross a pipe in any pieces, up to the bound");
    check_samples(needs_every_byte, "a message that is cut short or has a byte more is not whole");
    check_bounds();
    check_packets();
    return check_finish();
}
