/* What the supervisor tells tallybox-net at its start. It never changes afterwards. */
#pragma once

#include "contract/contract.h"
#include "net/protocol.h"

struct service_socket {
    int fd;
    enum service_kind kind;
    uint16_t port;
};

/* The caller's own proxies and certificates. Each may be NULL. */
struct outside {
    const char *https_proxy;
    const char *http_proxy;
    const char *all_proxy;
    const char *no_proxy;
    const char *ca_file;
    const char *ca_folders;
};

struct scripted_reply {
    unsigned status;
    const char *content_type;
    const char *body;
};

struct gateway_config {
    enum provider_api api; /* API_UNSET without a gateway */
    const char *url;
    const char *key;
    const char *key_env;
    const char *stand_in;
    struct strings models; /* empty allows any */
    const char *effort;    /* NULL allows any */
    bool for_agent;
    bool server_tools;
    bool allow_incomplete_usage;
    bool has_budget;
    uint64_t budget;
    struct LIST(struct scripted_reply) replay; /* if any, they stand in for the provider */
    struct strings forbidden;
};

struct config {
    struct arena arena;
    cJSON *json;
    int control_fd;
    bool confinement_optional;
    struct LIST(struct service_socket) sockets;
    struct host_rules rules;
    struct outside outside;
    struct gateway_config gateway;
};

int config_read(int fd, struct config *config, struct error *error);
