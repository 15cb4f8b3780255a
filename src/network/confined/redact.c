#include "network/confined/redact.h"

#include "base/text.h"

#include <curl/curl.h>

static void redact_bytes(char *bytes, size_t size, const char *secret)
{
    const size_t length = secret ? strlen(secret) : 0;
    const char *end = bytes + size;
    for (char *at = bytes; length && (at = memmem(at, (size_t)(end - at), secret, length));
         at += length)
        memset(at, '*', length);
}

static void replace_new(struct redactor *redactor)
{
    struct buffer *held = &redactor->held;
    scoped(buffer) struct buffer rest = {0};
    buffer_append(&rest, held->data + redactor->safe, held->size - redactor->safe);
    held->size = redactor->safe;
    const size_t length = strlen(redactor->secret);
    const char *at = rest.data;
    const char *end = rest.data + rest.size;
    for (const char *found; (found = memmem(at, (size_t)(end - at), redactor->secret, length));
         at = found + length) {
        buffer_append(held, at, (size_t)(found - at));
        buffer_append_text(held, redactor->replacement);
        redactor->safe = held->size;
    }
    buffer_append(held, at, (size_t)(end - at));
}

/* Holds back only an ending that could be the start of the secret, so whole events pass at once. */
void redactor_add(struct redactor *redactor, const char *bytes, size_t size)
{
    struct buffer *held = &redactor->held;
    buffer_append(held, bytes, size);
    if (redactor->replacement)
        replace_new(redactor);
    else
        redact_bytes(held->data + redactor->safe, held->size - redactor->safe, redactor->secret);

    const size_t length = redactor->secret ? strlen(redactor->secret) : 0;
    size_t doubtful = length < held->size - redactor->safe ? length : held->size - redactor->safe;
    while (doubtful && memcmp(held->data + held->size - doubtful, redactor->secret, doubtful) != 0)
        doubtful--;
    redactor->safe = held->size - doubtful;
}

void redactor_end(struct redactor *redactor)
{
    redactor->safe = redactor->held.size;
}

size_t redactor_take(struct redactor *redactor, char *out, size_t room)
{
    const size_t size = redactor->safe < room ? redactor->safe : room;
    if (size)
        memcpy(out, redactor->held.data, size);
    buffer_consume(&redactor->held, size);
    redactor->safe -= size;
    return size;
}

static void redactor_pass(struct redactor *from, struct redactor *to)
{
    if (from->safe)
        redactor_add(to, from->held.data, from->safe);
    buffer_consume(&from->held, from->safe);
    from->safe = 0;
}

void redactor_release(struct redactor *redactor)
{
    buffer_release(&redactor->held);
}

void secrets_add(struct arena *arena, struct strings *secrets, const char *secret)
{
    if (!secret)
        return;
    char *escaped = curl_easy_escape(NULL, secret, 0);
    strings_add_once(arena, secrets, secret);
    strings_add_once(arena, secrets, text_replace(arena, secret, "/", "\\/"));
    strings_add_once(arena, secrets, arena_text(arena, escaped ?: secret));
    curl_free(escaped);
}

struct headers headers_redacted(struct arena *arena, const struct headers *headers,
                                const struct strings *secrets)
{
    struct headers kept = {0};
    list_each (header, headers) {
        char *value = arena_text(arena, header->value);
        bool name_quotes_secret = false;
        list_each (secret, secrets) {
            redact_bytes(value, strlen(value), *secret);
            name_quotes_secret = name_quotes_secret || strcasestr(header->name, *secret);
        }
        if (!name_quotes_secret)
            list_add(arena, &kept, (struct header){header->name, value});
    }
    return kept;
}

void reply_filter_hide(struct reply_filter *filter, struct arena *arena,
                       const struct strings *secrets)
{
    list_each (secret, secrets)
        list_add(arena, &filter->stages, (struct redactor){.secret = *secret});
    /* The output is taken from the last stage, so there must be at least one. */
    if (!filter->stages.count)
        list_add(arena, &filter->stages, (struct redactor){0});
}

void reply_filter_add(struct reply_filter *filter, const char *bytes, size_t size)
{
    struct redactor *previous = NULL;
    filter->ended = !size;
    list_each (stage, &filter->stages) {
        if (previous)
            redactor_pass(previous, stage);
        else
            redactor_add(stage, bytes, size);
        if (filter->ended)
            redactor_end(stage);
        previous = stage;
    }
}

size_t reply_filter_take(struct reply_filter *filter, char *out, size_t room)
{
    return redactor_take(&filter->stages.items[filter->stages.count - 1], out, room);
}

void reply_filter_release(struct reply_filter *filter)
{
    list_each (stage, &filter->stages)
        redactor_release(stage);
}
