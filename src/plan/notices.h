/* Warns of parts of a contract that have no effect, or an effect that may surprise its author. */
#pragma once

#include "plan/plan.h"

/* Call this after every mount has been requested. */
void plan_add_notices(struct plan *plan);
