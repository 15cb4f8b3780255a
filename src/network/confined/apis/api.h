/* What the gateway knows about each provider API. */
#pragma once

#include "network/confined/apis/meter.h"
#include "network/confined/config.h"
#include "network/confined/headers.h"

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
    REFUSAL_UNPRICED,
    REFUSAL_UNREACHABLE,
};

/* What a request asks for. */
struct asked {
    struct arena *arena;
    const struct strings *client_tools; /* more types of tool that run at the client, or NULL */
    const char *model;
    struct strings more_models; /* models that its tools name, or its body if its path has one */
    const char *effort;
    struct tiers tiers;
    struct strings tools;
    const char *server_tool; /* the first thing that has the provider act or fetch */
    const char *unmetered;   /* a mode whose reply would not say what it used */
    bool other_models;       /* it lets the provider choose another model */
    bool usage_unasked;      /* a streamed chat completion that would come without usage */

    uint64_t output_max;    /* tokens for each choice; 0 if it sets no limit */
    uint64_t choices;       /* 0 stands for one */
    bool has_unsized_input; /* media or stored input, of which the body's size says nothing */
    bool may_compact;       /* the provider may run the model again, to shorten the input */
};

struct endpoint {
    const char *path; /* `*` stands for the model */
    void (*inspect)(const cJSON *body, struct asked *asked);
    void (*read)(struct meter *meter, const cJSON *event); /* NULL if it costs no tokens */
    bool has_effort;
};

struct api {
    const struct endpoint *endpoints; /* ends with an empty one */
    const char *const *model_lists;   /* paths that may be fetched; ends with NULL */
    size_t body_mib_max;
    const char *key_header; /* NULL for a bearer token */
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

/* For `inspect`. Each takes NULL. The first model is the request's own. */
void asked_add_model(struct asked *asked, const char *name);
void asked_add_tool(struct asked *asked, const char *name);
void asked_add_server_tool(struct asked *asked, const char *name);
/*
 * Notes a type of tool that the gateway does not know to run at the client. The contract's
 * `client_tools` may still say that it does.
 */
void asked_add_tool_type(struct asked *asked, const char *type);
/* A limit may have several spellings, and the largest counts. */
void asked_add_output_limit(struct asked *asked, const cJSON *limit);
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
