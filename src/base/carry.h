/*
 * The one format of messages between tallybox's processes: a size, and then values in an order that
 * both sides know. One function describes a message for both sides, since each carry_* call appends
 * a value to a message that is being written, and fills in that value from one that is being read.
 *
 * The sender may be hostile. So a reader bounds a message's size and its time, and once a value
 * does not fit, `failed` is set and every later value reads as zero, NULL or empty.
 */
#pragma once

#include "base/json.h"

/* A zeroed one is ready to be written. */
struct message {
    struct buffer bytes;
    struct arena *arena; /* set while it is being read: it gets the texts and lists */
    size_t taken;
    bool failed;
};

/* On a stream socket, by a deadline of clock_seconds. -1 with errno set; EPIPE at the end. */
int message_write(int fd, const struct message *message, double deadline);
int message_read(int fd, size_t most, struct arena *arena, struct message *message,
                 double deadline);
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
/* What is read gets a NUL after it. */
void carry_bytes(struct message *message, const char **bytes, size_t *size);
/* The first never reads as NULL. */
void carry_text(struct message *message, const char **text);
void carry_optional_text(struct message *message, const char **text);
void carry_strings(struct message *message, struct strings *strings);
void carry_error(struct message *message, struct error *error);
/* The value may be NULL. What is read is valid UTF-8, and is the reader's to release. */
void carry_json(struct message *message, cJSON **json);

void *carry_items(struct message *message, void *items, size_t *count, size_t *capacity,
                  size_t item_size);
/* A loop over a list's items, whose body carries each. They are zeroed before they are read. */
#define carry_each(item, message, list)                                                            \
    (list)->items = carry_items(message, (list)->items, &(list)->count, &(list)->capacity,         \
                                sizeof(__typeof__(*(list)->items)));                               \
    list_each (item, list)
