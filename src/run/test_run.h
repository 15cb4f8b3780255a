/* A launch of tallybox's own making: a scratch repository, a contract for it, and its plan. */
#pragma once

#include "run/supervise.h"

struct test_run {
    struct arena arena;
    const char *workspace;
    cJSON *draft; /* the contract, to be filled in before test_run_plan */
    struct places places;
    struct contract *contract;
    struct run_plan plan;
    struct receipt receipt;
    struct buffer out; /* the start of each stream */
    struct buffer err;
    bool owns_workspace;
};

/* With `context->dry_run` nothing is created, and the launch can only be planned. */
int test_run_open(struct test_run *test, const struct launch_context *context,
                  enum boundary_kind kind, struct error *error);
int test_run_write(struct test_run *test, const char *name, const char *text, struct error *error);
/* Adds `agent` to the draft, and gives it. */
cJSON *test_run_agent(struct test_run *test, const char *lane, const char *executable,
                      const char *model, const char *prompt);
int test_run_plan(struct test_run *test, const struct launch_context *context, struct error *error);
/* Opens and plans a launch that never happens, for the CLI that the plan finds. */
int test_run_find_cli(struct test_run *test, const struct launch_context *context, const char *lane,
                      const char *executable, struct error *error);
void test_run_release(struct test_run *test);
