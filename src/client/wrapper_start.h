/* What a wrapper does when a client starts it. It is a caller of `tallybox run`, as `task` is. */
#pragma once

#include "client/wrapper_requests.h"

/* A wrapper is a script that ends in this line, and then has its contract. */
#define WRAPPER_LAST_WORDS " -- \"$@\"\n"

/* Checks the wrapper's contract against its lane, and reads that lane's rules. */
int wrapper_open(struct wrapper *wrapper, struct error *error);
/* The operand is the wrapper, and the command has the CLI's arguments. Gives the exit code. */
int wrapper_start(const struct arguments *arguments);
