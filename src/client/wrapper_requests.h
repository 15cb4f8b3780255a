/* Holds what a wrapped CLI's client asks for against the wrapper's contract. Nothing widens it. */
#pragma once

#include "cli/request.h"
#include "client/wrapper_rules.h"

/* One start of a wrapper. */
struct wrapper {
    struct arena *arena;
    const char *here; /* the caller's directory */
    struct request request;
    cJSON *contract;
    struct lane lane;
    struct wrapping wrapping;
    bool reads_messages; /* each line of stdin is a JSON message */
    struct plan *plan;   /* NULL until wrapper_plan is called */
};

void wrapper_release(struct wrapper *wrapper);
/* The boundary of the contract as it is at the first call. NULL with an error. */
struct plan *wrapper_plan(struct wrapper *wrapper, struct error *error);

/* Fails if the client's variables ask for another provider than the wrapper allows. */
int wrapper_check_environment(const struct wrapper *wrapper, struct error *error);
/* Before the launch: puts an argument's request into the contract, which it can only narrow. */
int wrapper_take_request(struct wrapper *wrapper, const struct client_request *request,
                         struct error *error);
/* Fails, naming the flag that would allow it, unless the boundary meets the request. */
int wrapper_check_request(struct wrapper *wrapper, const struct client_request *request,
                          struct error *error);
