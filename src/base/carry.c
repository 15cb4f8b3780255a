#include "base/carry.h"

#include "base/system.h"
#include "base/text.h"

#include <math.h>
#include <poll.h>
#include <string.h>
#include <sys/socket.h>

/* After a call that moved nothing. Gives 0 if it is worth another try. */
static int await(int fd, short direction, ssize_t result, double deadline)
{
    if (result < 0 && errno != EAGAIN && errno != EINTR)
        return -1;
    const double left = deadline - clock_seconds();
    if (result == 0 || left <= 0) {
        errno = result ? ETIMEDOUT : EPIPE;
        return -1;
    }
    poll(&(struct pollfd){.fd = fd, .events = direction}, 1,
         isinf(left) ? -1 : (int)(left * 1000) + 1);
    return 0;
}

/* The size and the values go in one call, so that the reader is woken once. */
int message_write(int fd, const struct message *message, double deadline)
{
    uint64_t size = message->bytes.size;
    for (size_t done = 0; done < sizeof size + size;) {
        const size_t of_size = done < sizeof size ? done : sizeof size;
        struct iovec parts[] = {
            {(char *)&size + of_size, sizeof size - of_size},
            {(char *)buffer_text(&message->bytes) + (done - of_size), size - (done - of_size)}};
        const struct msghdr whole = {.msg_iov = parts, .msg_iovlen = COUNT(parts)};
        const ssize_t sent = sendmsg(fd, &whole, MSG_DONTWAIT | MSG_NOSIGNAL);
        if (sent > 0)
            done += (size_t)sent;
        else if (await(fd, POLLOUT, sent, deadline) < 0)
            return -1;
    }
    return 0;
}

static int receive_all(int fd, void *bytes, size_t size, double deadline)
{
    for (size_t done = 0; done < size;) {
        const ssize_t got =
            recv(fd, (char *)bytes + done, size - done, isinf(deadline) ? 0 : MSG_DONTWAIT);
        if (got > 0)
            done += (size_t)got;
        else if (await(fd, POLLIN, got, deadline) < 0)
            return -1;
    }
    return 0;
}

int message_read(int fd, size_t most, struct arena *arena, struct message *message, double deadline)
{
    uint64_t size;
    *message = (struct message){.bytes = message->bytes, .arena = arena};
    message->bytes.size = 0;
    if (receive_all(fd, &size, sizeof size, deadline) < 0)
        return -1;
    if (size > most) {
        errno = EMSGSIZE;
        return -1;
    }
    if (receive_all(fd, buffer_reserve(&message->bytes, size), size, deadline) < 0)
        return -1;
    buffer_commit(&message->bytes, size);
    return 0;
}

bool message_is_whole(const struct message *message)
{
    return !message->failed && message->taken == message->bytes.size;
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

/* A text travels with its NUL, and NULL as no bytes at all. What this gives is in the message. */
static const char *pass_text(struct message *message, const char *text)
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
        *text = arena_text(message->arena, pass_text(message, NULL));
    else
        pass_text(message, *text);
}

void carry_text(struct message *message, const char **text)
{
    carry_optional_text(message, text);
    if (message->arena && !*text) {
        message->failed = true;
        *text = "";
    }
}

/* Each item takes at least a number, which bounds what a short message can have allocated. */
void *carry_items(struct message *message, void *items, size_t *count, size_t *capacity,
                  size_t item_size)
{
    carry_number(message, count, (message->bytes.size - message->taken) / sizeof(uint64_t));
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
    const bool reads = message->arena;
    const uint64_t reason = carry_count(message, reads ? 0 : error->reason, REASON_COUNT - 1);
    const uint64_t code = carry_count(message, reads ? 0 : (uint64_t)error->exit_code, UINT8_MAX);
    const char *text = pass_text(message, reads ? NULL : error->message);
    if (!reads)
        return;
    error_set(error, (enum reason)reason, "%s", text ? text : "");
    error->exit_code = (int)code;
}

static void put_json(struct message *message, const cJSON *json)
{
    double number = json->valuedouble;
    carry_count(message, (uint8_t)json->type, UINT8_MAX);
    if (cJSON_IsNumber(json))
        carry_raw(message, &number, sizeof number);
    if (cJSON_IsString(json))
        pass_text(message, json->valuestring);
    if (cJSON_IsArray(json) || cJSON_IsObject(json))
        carry_count(message, (uint64_t)cJSON_GetArraySize(json), UINT64_MAX);
    for (const cJSON *child = json->child; child; child = child->next) {
        if (cJSON_IsObject(json))
            pass_text(message, child->string);
        put_json(message, child);
    }
}

static const char *take_utf8(struct message *message)
{
    const char *text = pass_text(message, NULL);
    message->failed = !text || !utf8_valid(text, strlen(text));
    return message->failed ? "" : text;
}

static cJSON *take_json(struct message *message, int depth)
{
    const uint64_t type = carry_count(message, 0, UINT8_MAX);
    if (type == cJSON_True || type == cJSON_False)
        return cJSON_CreateBool(type == cJSON_True);
    if (type == cJSON_String)
        return cJSON_CreateString(take_utf8(message));
    if (type == cJSON_Number) {
        double number;
        carry_raw(message, &number, sizeof number);
        message->failed = message->failed || isnan(number);
        return cJSON_CreateNumber(message->failed ? 0 : number);
    }
    if ((type != cJSON_Array && type != cJSON_Object) || depth > JSON_DEPTH_MAX) {
        message->failed = message->failed || type != cJSON_NULL;
        return cJSON_CreateNull();
    }
    cJSON *json = type == cJSON_Array ? cJSON_CreateArray() : cJSON_CreateObject();
    for (uint64_t count = carry_count(message, 0, UINT64_MAX); count && !message->failed; count--) {
        const char *key = type == cJSON_Object ? take_utf8(message) : NULL;
        json_add(json, key, take_json(message, depth + 1));
    }
    return json;
}

void carry_json(struct message *message, cJSON **json)
{
    const bool present = carry_count(message, !message->arena && *json, 1);
    if (!message->arena) {
        if (present)
            put_json(message, *json);
        return;
    }
    scoped(json) cJSON *taken = present ? take_json(message, 0) : NULL;
    *json = message->failed ? NULL : json_take(&taken);
}
