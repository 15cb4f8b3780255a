/* Reads what the model will be told: the prompt and the output schema. */
#pragma once

#include "agent/agent_plan.h"

enum {
    TEXT_BYTES_MAX = 8 * 1024 * 1024
};

/* Reads the text file that the contract's `field` names, without a BOM. False with an error. */
bool agent_text_read(struct plan *plan, const char *field, const char *path, struct buffer *bytes,
                     struct error *error);
int plan_agent_texts(struct plan *plan, struct agent_plan *agent, struct error *error);

/* The descriptor that agent.prompt_file names, as in /dev/fd/63, or -1. */
int agent_prompt_fd(const struct contract *contract);
