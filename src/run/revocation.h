/* Ends a run whose boundary or ceiling file no longer allows it. */
#pragma once

#include "authority/recheck.h"
#include "job/supervisor.h"

/* Samples both files for as long as the supervisor's loop turns. */
struct revocation *revocation_open(struct supervisor *supervisor, const struct holdings *held);
/* Checks both files at once, without waiting for the next sample. */
void revocation_check(struct revocation *revocation);
