/* Finds a command's program as a shell inside would, and what the kernel needs to start it. */
#pragma once

#include "plan/needs.h"

/* Fails with executable_missing and one of a shell's exit codes, such as EXIT_NOT_FOUND. */
int refuse_program(struct error *error, int exit_code, const char *format, ...) PRINTF(3, 4);

int plan_command(struct plan *plan, struct launch_needs *needs, struct error *error);
int plan_accept_command(struct plan *plan, struct launch_needs *needs, struct error *error);

/* Looks along the caller's PATH, whatever is granted. A name with a slash is only resolved. */
int plan_find_program(struct plan *plan, const char *name, struct resolved *resolved,
                      struct error *error);
/* Hashes a program, through the cache. It does not ask whether the boundary holds it. */
int plan_identify(struct plan *plan, const struct resolved *program, struct executable *executable,
                  struct error *error);
