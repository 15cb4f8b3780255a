/* What a contract asks for in vain, or gets otherwise than its author expects. */
#pragma once

#include "plan/plan.h"

/* After the subjects have asked for their mounts. */
void plan_add_notices(struct plan *plan);
