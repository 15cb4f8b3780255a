/* Writes an agent's answer to the caller's stdout. */
#pragma once

#include "job/supervisor.h"
#include "receipt/receipt.h"

/* Ends the answer with a newline, and adds a finding if it is not all delivered. It may be NULL. */
struct stream_record answer_deliver(struct supervisor *supervisor, const char *answer, int fd);
