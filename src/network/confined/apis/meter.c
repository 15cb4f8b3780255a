#include "network/confined/apis/meter.h"

#include "base/text.h"

enum {
    REPLY_NAMES_MAX = 256
};

static void on_event(void *owner, const char *text, size_t size)
{
    struct meter *meter = owner;
    if (meter->closed)
        return;
    if (text_starts(text + strspn(text, " "), "[DONE]")) {
        meter->finished = meter->closed = true;
        return;
    }
    struct error unused;
    scoped(json) cJSON *json = json_parse(text, size, JSON_FOREIGN, &unused);
    meter->plain = meter->events.state == EVENTS_PLAIN;
    if (!cJSON_IsArray(json)) {
        if (json)
            meter->read(meter, json);
        return;
    }
    /* Gemini's stream, when it is not asked for as server-sent events. */
    const cJSON *event;
    meter->plain = false;
    cJSON_ArrayForEach (event, json)
        meter->read(meter, event);
}

void meter_start(struct meter *meter, void (*read)(struct meter *meter, const cJSON *event))
{
    *meter = (struct meter){.read = read, .events = {.emit = on_event, .owner = meter}};
}

void meter_add(struct meter *meter, const char *bytes, size_t size)
{
    events_add(&meter->events, bytes, size);
}

enum meter_result meter_end(struct meter *meter, bool intact)
{
    events_end(&meter->events);
    if (meter->failed && !meter->started && !meter->events.lost && !tokens_total(&meter->tokens))
        return METER_ERROR;
    if (meter->failed || meter->events.lost || !meter->finished || !(intact || meter->closed))
        return METER_CUT;
    return meter->has_usage ? METER_COMPLETE : METER_MISSING;
}

void meter_release(struct meter *meter)
{
    events_release(&meter->events);
    arena_release(&meter->arena);
}

static void note(struct meter *meter, struct strings *names, const char *name)
{
    if (name && name[0] && names->count < REPLY_NAMES_MAX && !strings_contain(names, name))
        list_add(&meter->arena, names, arena_text(&meter->arena, name));
}

void meter_saw_model(struct meter *meter, const char *name)
{
    note(meter, &meter->models, name);
}

void meter_saw_call(struct meter *meter, const char *name)
{
    note(meter, &meter->calls, name);
}

void meter_saw_side_usage(struct meter *meter, const char *model, const struct tokens *tokens)
{
    if (!meter->side_model)
        meter->side_model = arena_text(&meter->arena, model);
    else if (!text_equal(meter->side_model, model))
        meter->side_model = "(several)";
    tokens_add(&meter->side_tokens, tokens);
}

uint64_t meter_count(const cJSON *object, const char *key)
{
    uint64_t count = 0;
    json_get_count(object, key, &count);
    return count;
}

struct tokens tokens_from_inclusive(struct tokens inclusive, uint64_t total)
{
    struct tokens tokens = inclusive;
    const uint64_t cached = inclusive.cache_read + inclusive.cache_write;
    /* A cache larger than the input cannot be part of it. */
    if (cached <= inclusive.input)
        tokens.input -= cached;
    if (total > tokens_total(&tokens))
        tokens.output += total - tokens_total(&tokens);
    return tokens;
}
