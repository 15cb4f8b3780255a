/* The host's paths that the boundary kept from the run, the likeliest cause of a failure first. */
#pragma once

#include "job/supervisor.h"
#include "plan/plan.h"
#include "receipt/observation.h"
#include "sandbox/traps/records.h"

struct denials *denials_new(struct supervisor *supervisor, const struct plan *plan);
/* For a RECORD_PATH. `words` are the arguments of the command that met it. */
void denials_add(struct denials *denials, const struct record *record, const char *words);
void denials_note_exit(struct denials *denials, uint64_t process, int status);
/* Call it between jobs, since each numbers its processes from 1. */
void denials_forget_processes(struct denials *denials);
/* `required` gets the grants that could have saved a run that did not succeed. */
const struct denials_record *denials_finish(struct denials *denials, struct grants *required);
