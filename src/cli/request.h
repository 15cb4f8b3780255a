/* From the arguments of run, plan or approve to a plan. */
#pragma once

#include "cli/cli.h"
#include "run/planning.h"

extern struct flag contract_flags[];
extern const struct flag launch_flags[];

/* Appends the contract that the flags mean, as `init` prints it. */
int contract_from_flags(const struct arguments *arguments, struct buffer *bytes,
                        struct error *error);
/* The same, from a contract: a repeatable flag adds to its field, and another replaces it. */
int contract_apply_flags(cJSON *contract, const struct arguments *arguments, struct buffer *bytes,
                         struct error *error);

struct request {
    struct places places;
    struct launch_context context;
    struct buffer bytes;
    struct contract *contract;
    struct run_plan plan;
};

/* Finds the places, names the run, and fills the context from the launch flags. */
int request_open(struct request *request, const struct arguments *arguments, struct error *error);
/* Reads the contract and plans it. After a failure, the request keeps the parts that were done. */
int request_plan(struct request *request, const struct arguments *arguments, struct error *error);
void request_release(struct request *request);
