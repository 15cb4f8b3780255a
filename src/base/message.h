/*
 * The one format of messages between tallybox's processes: values in an order that both sides know.
 * One function describes a message for both sides, since each carry_* call appends a value to a
 * message that is being written, and fills in that value from one that is being read. On a stream
 * or a pipe, each message follows its size.
 *
 * The sender may be hostile. So a reader bounds a message's size and its time, and once a value
 * does not fit, `failed` is set and every later value reads as zero, NULL or empty.
 */
#pragma once

#include "base/json.h"

enum {
    MESSAGE_FDS_MAX = 253 /* the kernel's limit */
};

/* A zeroed one is ready to be written. */
struct message {
    struct buffer bytes;
    struct arena *arena; /* set while it is being read: it gets the texts and lists */
    size_t taken;
    bool failed;
    int fds[MESSAGE_FDS_MAX];
    size_t fd_count;
    size_t fds_taken;
};

/* Carries all of one kind of message. A reader gives it a zeroed value to fill. */
typedef void describer(struct message *message, void *value);

/* On a stream socket, by a deadline of clock_seconds. -1 with errno set; EPIPE at the end. */
int message_write(int fd, const struct message *message, double deadline);
int message_read(int fd, size_t most, struct arena *arena, struct message *message,
                 double deadline);

/*
 * On a SOCK_SEQPACKET socket, with the flags of send and recv. Only a packet can carry descriptors.
 * It is read without a lasting arena, so its value holds any text itself: see carry_chars.
 * Receiving gives 1, or 0 at the end, or -1 with errno set; only with 1 is the value of any use.
 */
int packet_send(int socket, int flags, describer *carry, void *value);
int packet_receive(int socket, int flags, size_t most, describer *carry, void *value);

/* In a sealed memory file, for a process that is starting. Each gives -1 with errno set. */
int message_to_file(describer *carry, void *value);
int message_from_file(int fd, size_t most, struct arena *arena, describer *carry, void *value);

/* For a pipe. One with several writers keeps each write of up to PIPE_BUF bytes together. */
void message_append(struct buffer *out, describer *carry, void *value);
/*
 * Reads once, and gives `take` each message that is now complete; its texts last for that call.
 * Gives 1 if bytes came, and 0 if none are there yet. Gives -1 at the end, and for a message that
 * is too large or that `take` refuses, after which the rest of `unread` is dropped.
 */
int messages_from_pipe(int fd, size_t most, struct buffer *unread,
                       bool (*take)(struct message *message, void *owner), void *owner);

/* Whether every value that was read fitted, and nothing is left. */
bool message_is_whole(const struct message *message);
void message_release(struct message *message);

/* Gives the value that was written or read. */
uint64_t carry_count(struct message *message, uint64_t value, uint64_t most);
/* For any integer or enum, from 0 to `most`. */
#define carry_number(message, place, most)                                                         \
    (*(place) = (__typeof__(*(place)))carry_count(message, (uint64_t) * (place), most))
void carry_flag(struct message *message, bool *flag);
/* For a value in which any bytes are valid, such as a `struct stat`. */
void carry_raw(struct message *message, void *value, size_t size);
/* Each takes an `int *`. A negative descriptor arrives as it is, and any other closes on exec. */
describer carry_int, carry_fd;
/* What is read gets a NUL after it. */
void carry_bytes(struct message *message, const char **bytes, size_t *size);
/* The first never reads as NULL. */
void carry_text(struct message *message, const char **text);
void carry_optional_text(struct message *message, const char **text);
/* Gives the text, which may be NULL. What is read is not copied, and lasts as the message does. */
const char *carry_text_in_place(struct message *message, const char *text);
/* A text in an array of `size` bytes. */
void carry_chars(struct message *message, char *array, size_t size);
void carry_strings(struct message *message, struct strings *strings);
void carry_error(struct message *message, struct error *error);
/* The value may be NULL. What is read is valid UTF-8, and is the reader's to release. */
void carry_json(struct message *message, cJSON **json);

void *carry_presence(struct message *message, const void *pointer, size_t size);
/* For a pointer that may be NULL. Gives it, so that the caller can carry what it points to. */
#define carry_pointer(message, place)                                                              \
    ((void *)(*(place) = carry_presence(message, *(place), sizeof(__typeof__(**(place))))))

void *carry_items(struct message *message, void *items, size_t *count, size_t *capacity,
                  size_t item_size, size_t most);
/* A loop over a list's items, whose body carries each. They are zeroed before they are read. */
#define carry_each(item, message, list) carry_up_to (item, message, list, SIZE_MAX)
#define carry_up_to(item, message, list, most)                                                     \
    (list)->items = carry_items(message, (list)->items, &(list)->count, &(list)->capacity,         \
                                sizeof(__typeof__(*(list)->items)), most);                         \
    list_each (item, list)
