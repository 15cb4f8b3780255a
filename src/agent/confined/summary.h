/* Turns a finished transcript into the summary for the supervisor. */
#pragma once

#include "agent/confined/transcript.h"
#include "agent/protocol.h"

/* Writes the reply to PARSE_SUMMARY. `schema` is NULL if the answer is free text. */
void summary_write(const struct transcript *transcript, const cJSON *schema, struct message *reply);
