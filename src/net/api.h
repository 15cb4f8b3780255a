/* What the gateway knows about each provider API. */
#pragma once

#include "net/config.h"
#include "net/headers.h"
#include "net/meter.h"

enum refusal_kind {
    REFUSAL_NOT_FOUND,
    REFUSAL_WEBSOCKET,
    REFUSAL_KEY,
    REFUSAL_TOO_LARGE,
    REFUSAL_UNREADABLE,
    REFUSAL_ENDPOINT,
    REFUSAL_SERVER_TOOL,
    REFUSAL_UNMETERED,
    REFUSAL_IDENTITY,
    REFUSAL_DELEGATION,
    REFUSAL_BUDGET,
    REFUSAL_UNREACHABLE,
};

/* What a request's body asks for. */
struct asked {
    struct arena *arena;
    const char *model;
    const char *effort;
    struct strings tools;
    const char *server_tool; /* the first thing that has the provider act or fetch */
    const char *unmetered;   /* a mode whose reply would not say what it used */
    bool other_models;       /* it lets the provider choose another model */
    bool usage_unasked;      /* a streamed chat completion that would come without usage */
};

struct endpoint {
    const char *path; /* `*` stands for the model */
    void (*inspect)(const cJSON *body, struct asked *asked);
    void (*read)(struct meter *meter, const cJSON *event); /* NULL if it costs no tokens */
    bool has_effort;
};

struct api {
    const struct endpoint *endpoints; /* ends with an empty one */
    const char *key_header;           /* NULL for a bearer token */
    /* The only query parameters that are passed on, as NAME=VALUE or NAME=*. Ends with NULL. */
    const char *const *parameters;
    /* The statuses at which the API's clients give up without retrying. */
    unsigned refusal_status;
    unsigned budget_status;
    void (*write_error)(cJSON *body, enum refusal_kind kind, unsigned status, const char *message);
};

extern const struct api anthropic_api;
extern const struct api openai_api;
extern const struct api gemini_api;

const struct api *api_of(enum provider_api api);

/* The provider's URL for one of the API's paths, which start with their version. */
const char *api_url(struct arena *arena, const struct gateway_config *config, const char *path);
/* Whether a reply's model is the one asked for, or a dated snapshot of it. */
bool model_is_served_by(const char *asked, const char *claimed);

/* For `inspect`. Both take NULL. */
void asked_add_tool(struct asked *asked, const char *name);
void asked_add_server_tool(struct asked *asked, const char *name);
/* Whether the member is there and is not null, false, or an empty array. */
bool member_is_set(const cJSON *object, const char *key);
/* For a URL that the provider would fetch. */
void asked_add_fetch(struct asked *asked);
/*
 * Inspects every named member below `json`. Those named in `opaque`, which ends with NULL, hold a
 * tool's own data and are passed over.
 */
void inspect_members(const cJSON *json, struct asked *asked, const char *const *opaque,
                     void (*inspect)(const cJSON *member, struct asked *asked));
