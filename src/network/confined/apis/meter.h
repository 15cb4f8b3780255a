/* Reads one reply as it passes: its tokens, its model, and the tools that it calls. */
#pragma once

#include "base/json.h"
#include "base/tokens.h"
#include "network/confined/apis/events.h"
#include "network/confined/apis/tiers.h"

enum meter_result {
    METER_COMPLETE,
    METER_ERROR,   /* it holds an error and no start of a message, so it cost nothing */
    METER_CUT,     /* the reply ended early, or could not be read */
    METER_MISSING, /* it is whole, but does not say what it used */
};

struct meter {
    /* An API's reader. It gets each event, or the whole of a plain reply. */
    void (*read)(struct meter *meter, const cJSON *event);
    struct arena arena;
    struct events events;
    bool plain;

    struct tokens tokens;      /* so far */
    uint64_t written_for_1h;   /* the cache writes that are kept for an hour */
    const char *side_model;    /* one that a provider-side tool ran, or NULL */
    struct tokens side_tokens; /* its part of `tokens` */
    const char *server_tool;   /* one that the provider has run, or NULL */
    struct tiers tiers;
    struct strings models;
    struct strings calls;
    bool has_input;
    bool started;    /* the model has begun its message */
    bool has_usage;  /* the final counts have come */
    bool finished;   /* the model has stopped */
    bool closed;     /* the stream's last event has come */
    bool failed;     /* an error took the place of the final counts */
    bool gave_error; /* the reply held an error, with or without the final counts */
};

/* The meter must stay at one address. */
void meter_start(struct meter *meter, void (*read)(struct meter *meter, const cJSON *event));
void meter_add(struct meter *meter, const char *bytes, size_t size);
/* `intact` is whether the HTTP reply ended as it should. */
enum meter_result meter_end(struct meter *meter, bool intact);
void meter_release(struct meter *meter);

/* For the APIs' readers. Both take a NULL name. */
void meter_saw_model(struct meter *meter, const char *name);
void meter_saw_call(struct meter *meter, const char *name);
/* Adds to `side_tokens` only. */
void meter_saw_side_usage(struct meter *meter, const char *model, const struct tokens *tokens);
/* A count that is absent or malformed is 0. */
uint64_t meter_count(const cJSON *object, const char *key);
/*
 * For APIs whose `input` includes the cache. What `total` has beyond `input` and `output` is
 * output: some servers leave reasoning out of that.
 */
struct tokens tokens_from_inclusive(struct tokens inclusive, uint64_t total);
