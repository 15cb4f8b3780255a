/* The prompt that the caller gives `task`, on the command line and on stdin. */
#pragma once

#include "cli/cli.h"

/* The argument or --prompt, or NULL. */
const char *task_prompt_given(const struct arguments *arguments);
/* That, joined with piped input; "" if there is neither. NULL with an error. */
const char *task_prompt_read(const struct arguments *arguments, struct error *error);
