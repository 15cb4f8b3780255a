/* Whether the gateway may forward a request, as pure functions. */
#pragma once

#include "network/confined/apis/api.h"
#include "network/confined/apis/platform.h"
#include "network/confined/gateway/request_body.h"
#include "network/confined/inbound.h"

struct refusal {
    enum refusal_kind kind;
    enum reason reason; /* REASON_NONE if it has no bearing on the run's outcome */
    const char *message;
};

struct admission {
    struct arena *arena;
    const struct gateway_config *config;
    const struct endpoint *endpoint;
    const char *path; /* with its version, and with what is kept of its query */
    const char *session;
    enum body_coding coding;
    struct asked asked;
    struct refusal refusal;
};

/* Each sets `refusal` when it returns false. `arena` and `config` are set before the first. */
bool admit_head(struct admission *admission, const struct http_request *request);
/* It may change the body, to have the provider report usage. */
bool admit_body(struct admission *admission, struct buffer *body);
bool admit_refuse(struct admission *admission, enum refusal_kind kind, enum reason reason,
                  const char *format, ...) PRINTF(4, 5);
/* Such a call is a GET, and has no body. */
bool admission_lists_models(const struct admission *admission);
