/* The launcher's side of the gateway: what it is told, what it reports, and the verdict on that. */
#pragma once

#include "contract/contract.h"
#include "network/protocol.h"
#include "receipt/usage.h"

/* Kept current as reports arrive. The gateway itself enforces the model and the effort. */
struct gateway_view {
    struct observed_usage usage;
    /* Of replies that failed or that the client left, where the contract accepts such: it may not
     * have counted these. */
    uint64_t unread_tokens;
    struct strings efforts;  /* distinct, in lower case; "" for a request without one */
    struct strings sessions; /* distinct client sessions, where requests name theirs */
    struct strings tools;    /* distinct names of the tools that requests offered to the model */
    struct strings calls;    /* distinct names of the tools that replies called */
};

struct gateway {
    const char *url;          /* where the child finds it */
    const char *key;          /* the stand-in that the child must show */
    const char *key_variable; /* the caller's variable that holds the real one, or NULL */
    struct gateway_view view;

    struct supervisor *supervisor;
    const struct provider *provider;
    const char *replay;       /* JSON to answer from, in place of the provider; or NULL */
    struct buffer credential; /* as credential_read gives it */
    bool rereads_key;
    bool key_is_stale; /* the user has been told that the key file is unusable */
    struct usage_totals totals;
};

/* `supervisor`, `provider` and `replay` are set. Reads the credential, and makes the stand-in. */
int gateway_open(struct gateway *gateway, struct error *error);
/* Adds the variables by which clients find it at that port of their loopback. */
void gateway_announce(struct gateway *gateway, int port, struct strings *env);
/* Its part of tallybox-net's configuration. `agent` may be NULL. NULL with an error. */
cJSON *gateway_configuration(const struct gateway *gateway, const struct agent *agent,
                             struct error *error);
/* Takes any report of the gateway's own kinds. False for one that makes no sense. */
bool gateway_take_report(struct gateway *gateway, const struct report *report, int control_fd);
/* After tallybox-net has ended, with or without saying that it was done. */
void gateway_judge(struct gateway *gateway, bool reports_lost);
void gateway_release(struct gateway *gateway);
