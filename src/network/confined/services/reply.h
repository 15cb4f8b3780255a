/* A service's reply on its way in: the key is taken out, and its own URLs lead to the loopback. */
#pragma once

#include "network/confined/redact.h"
#include "network/confined/services/served.h"
#include "network/confined/upstream.h"

/* Gives the head to pass on. */
struct http_reply reply_filter_start(struct reply_filter *filter, struct arena *arena,
                                     const struct served_service *service,
                                     const struct upstream_head *head);
