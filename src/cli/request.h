/* From the arguments of run, plan or approve to a plan. */
#pragma once

#include "cli/cli.h"
#include "plan/plan.h"

extern const struct flag contract_flags[];
extern const struct flag launch_flags[];

/* Appends the contract that the flags mean, as `init` prints it. */
int contract_from_flags(const struct arguments *arguments, struct buffer *bytes,
                        struct error *error);
/* False unless all of `text` is a decimal number. */
bool number_parse(const char *text, double *number);

struct request {
    struct places places;
    struct plan_context context;
    struct buffer bytes;
    struct contract *contract;
    struct plan *plan;
};

/* Finds the places, names the run, and fills the context from the launch flags. */
int request_open(struct request *request, const struct arguments *arguments, struct error *error);
/* Reads the contract and plans it. What it got to stays in the request, also after a failure. */
int request_plan(struct request *request, const struct arguments *arguments, struct error *error);
void request_release(struct request *request);

/* "REASON: MESSAGE" on stderr. Gives the exit code. */
int print_verdict(const struct error *verdict);
