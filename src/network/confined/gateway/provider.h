/* An admitted request on its way to the provider, or to a script that stands in for one. */
#pragma once

#include "network/confined/gateway/admit.h"
#include "network/confined/redact.h"
#include "network/confined/upstream.h"

struct provider_reply {
    unsigned status;
    struct headers headers; /* fit to pass on */
    struct upstream *upstream;
    const char *scripted; /* what is left of the body, where there is no upstream */
    struct reply_filter filter;
    bool cut;
};

enum provider_result {
    PROVIDER_ANSWERED,
    PROVIDER_UNREACHED, /* nothing was sent */
    PROVIDER_SILENT,    /* the request may have arrived, but no reply did */
};

/* `number` counts model calls from 0. `body` must outlive the reply. */
enum provider_result provider_ask(struct provider_reply *reply, struct exchange *exchange,
                                  const struct admission *admission, const struct buffer *body,
                                  uint64_t number);
/* As upstream_read. The real key is in neither the body nor the headers. */
ssize_t provider_read(struct provider_reply *reply, char *out, size_t room);
void provider_reply_release(struct provider_reply *reply);
