#include "base/message.h"

#include <limits.h>
#include <string.h>

bool message_is_whole(const struct message *message)
{
    return !message->failed && message->taken == message->bytes.size &&
           message->fds_taken == message->fd_count;
}

void message_release(struct message *message)
{
    buffer_release(&message->bytes);
    *message = (struct message){0};
}

/* The next bytes of a message that is being read, or NULL. */
static const char *take(struct message *message, uint64_t size)
{
    message->failed = message->failed || size > message->bytes.size - message->taken;
    if (message->failed)
        return NULL;
    message->taken += size;
    return buffer_text(&message->bytes) + message->taken - size;
}

void carry_raw(struct message *message, void *value, size_t size)
{
    const char *bytes = message->arena ? take(message, size) : NULL;
    if (!message->arena)
        buffer_append(&message->bytes, value, size);
    else if (bytes)
        memcpy(value, bytes, size);
    else
        memset(value, 0, size);
}

uint64_t carry_count(struct message *message, uint64_t value, uint64_t most)
{
    carry_raw(message, &value, sizeof value);
    if (!message->arena || value <= most)
        return value;
    message->failed = true;
    return 0;
}

void carry_flag(struct message *message, bool *flag)
{
    const bool value = carry_count(message, !message->arena && *flag, 1);
    if (message->arena)
        *flag = value;
}

void carry_int(struct message *message, void *number)
{
    carry_raw(message, number, sizeof(int));
}

/* In the bytes, 0 stands for the next descriptor, and anything else for a negative number. */
void carry_fd(struct message *message, void *place)
{
    int *fd = place;
    const int absent = (int)carry_count(message, *fd < 0 ? -(uint64_t)*fd : 0, INT_MAX);
    if (!message->arena) {
        if (!absent)
            message->fds[message->fd_count++] = *fd;
        return;
    }
    message->failed = message->failed || (!absent && message->fds_taken == message->fd_count);
    if (message->failed)
        *fd = -1;
    else
        *fd = absent ? -absent : message->fds[message->fds_taken++];
}

void *carry_presence(struct message *message, const void *pointer, size_t size)
{
    if (!carry_count(message, pointer != NULL, 1))
        return NULL;
    return message->arena ? arena_alloc(message->arena, size) : (void *)pointer;
}

void carry_bytes(struct message *message, const char **bytes, size_t *size)
{
    const uint64_t claimed = carry_count(message, message->arena ? 0 : *size, UINT64_MAX);
    if (!message->arena) {
        buffer_append(&message->bytes, *bytes, claimed);
        return;
    }
    const char *taken = take(message, claimed);
    *size = taken ? claimed : 0;
    *bytes = arena_bytes(message->arena, taken ? taken : "", *size);
}

/* A text travels with its NUL, and NULL as no bytes at all. */
const char *carry_text_in_place(struct message *message, const char *text)
{
    const uint64_t size = carry_count(message, text ? strlen(text) + 1 : 0, UINT64_MAX);
    if (!message->arena) {
        buffer_append(&message->bytes, text, size);
        return text;
    }
    text = size ? take(message, size) : NULL;
    message->failed = message->failed || (text && strnlen(text, size) != size - 1);
    return message->failed ? NULL : text;
}

void carry_optional_text(struct message *message, const char **text)
{
    if (message->arena)
        *text = arena_text(message->arena, carry_text_in_place(message, NULL));
    else
        carry_text_in_place(message, *text);
}

void carry_text(struct message *message, const char **text)
{
    carry_optional_text(message, text);
    if (message->arena && !*text) {
        message->failed = true;
        *text = "";
    }
}

void carry_chars(struct message *message, char *array, size_t size)
{
    const char *text = carry_text_in_place(message, message->arena ? NULL : array);
    if (!message->arena)
        return;
    message->failed = !text || strlen(text) >= size;
    text = message->failed ? "" : text;
    memcpy(array, text, strlen(text) + 1);
}

/* Each item takes at least a number, which bounds what a short message can have allocated. */
void *carry_items(struct message *message, void *items, size_t *count, size_t *capacity,
                  size_t item_size, size_t most)
{
    const size_t fitting = (message->bytes.size - message->taken) / sizeof(uint64_t);
    carry_number(message, count, fitting < most ? fitting : most);
    if (!message->arena)
        return items;
    *capacity = *count + 1;
    return arena_alloc(message->arena, *capacity * item_size);
}

void carry_strings(struct message *message, struct strings *strings)
{
    carry_each (text, message, strings)
        carry_text(message, text);
}

void carry_error(struct message *message, struct error *error)
{
    if (message->arena)
        *error = (struct error){0};
    error->reason = (enum reason)carry_count(message, error->reason, REASON_COUNT - 1);
    error->exit_code = (int)carry_count(message, (uint64_t)error->exit_code, UINT8_MAX);
    carry_chars(message, error->message, sizeof error->message);
}
