/*
 * The pages of --help and --help-all, made from the subcommands' tables. Each gives an exit code.
 */
#pragma once

#include "cli/cli.h"

/* The flags that every subcommand takes. */
extern const struct flag help_flags[];

int help_print_version(void);
/* With `all`, it also has every subcommand's usage. */
int help_print_overview(bool all);
/* Without `all`, it has only the subcommand's own flags and the common ones. */
int help_print(const struct subcommand *subcommand, bool all);
