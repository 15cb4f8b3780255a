/* A mount for each grant, and what becomes of a grant whose path is absent. */
#pragma once

#include "plan/plan.h"

/* `declared` holds the contract's `requires`. */
int plan_grants(struct plan *plan, const struct authority *declared, struct error *error);
