/*
 * A lane's `wrapping`: what the arguments and messages of the CLI's clients mean for the boundary,
 * and what the CLI gets in their place. See tallybox-lane(5).
 */
#pragma once

#include "agent/lane.h"

enum meaning {
    MEANS_NOTHING,
    /* The boundary must allow these. */
    MEANS_READ,
    MEANS_WRITE,
    MEANS_WORKSPACE,
    MEANS_NETWORK,
    MEANS_SERVER_TOOLS,
    /* These narrow it. */
    MEANS_READ_ONLY,
    MEANS_NO_NETWORK,
    /* Only an argument can mean these. */
    MEANS_FILE,
    MEANS_URL,
    MEANS_RESUME,
    MEANS_RESUME_LATEST,
    MEANS_MESSAGES,
    MEANS_INQUIRY,
};

enum option_values {
    VALUES_ONE,
    VALUES_NONE,
    VALUES_MANY,
};

struct wrap_rule {
    struct strings options; /* it has these or `members` */
    struct strings members;
    struct strings requests; /* the names of those that `members` is about; none for all */
    enum option_values takes;
    const char *setting;   /* a pattern for KEY, in an option whose value is KEY=VALUE */
    struct strings values; /* patterns, of which the value must match one; or none */
    enum meaning means;
    const cJSON *becomes; /* or NULL */
    const char *refuse;
    const char *prints;
    struct strings otherwise;
};

struct wrapping {
    cJSON *json; /* which the rules point into */
    const char *sdk;
    struct strings bundled;
    const char *key_variable;
    struct named_texts platform_variables;
    const char *request_name; /* a pointer */
    struct LIST(struct wrap_rule) rules;
};

int wrapping_read(struct arena *arena, const struct lane *lane, struct wrapping *wrapping,
                  struct error *error);
void wrapping_release(struct wrapping *wrapping);

/* What a client asks for with one option or member. */
struct client_request {
    const struct wrap_rule *rule;
    const char *source; /* as a message shows it */
    const char *value;  /* absolute, if it is a path; NULL for an option without one */
};

struct client_requests LIST(struct client_request);

/* Adds the requests in the arguments, and gives what the CLI gets. Paths start at `here`. */
struct strings wrapping_apply_to_arguments(struct arena *arena, const struct wrapping *wrapping,
                                           const struct strings *given, const char *here,
                                           struct client_requests *requests);
/* The same for a message, which it changes in place. Gives whether it did. */
bool wrapping_apply_to_message(struct arena *arena, const struct wrapping *wrapping, cJSON *message,
                               const char *here, struct client_requests *requests);
