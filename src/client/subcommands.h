/* Every subcommand that users can type, the launcher's among them. */
#pragma once

#include "cli/cli.h"

/* In the order of --help, and ended by NULL. */
extern const struct subcommand *const subcommands[];

struct flag_list LIST(struct flag);

/* The rows of all its tables. */
struct flag_list subcommand_flags(struct arena *arena, const struct subcommand *subcommand);
/* NULL if there is none. */
const struct subcommand *subcommand_named(const char *name);
