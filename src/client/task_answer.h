/* Puts the agent's answer alone on stdout, and shows a person whose words they are. */
#pragma once

#include "client/screen.h"

/* `screen` is NULL where stderr is to stay silent. On failure it says so and gives -1. */
int task_answer_print(struct screen *screen, const struct buffer *answer);
