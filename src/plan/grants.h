/* Requests a mount for each grant. A grant of an absent path is skipped, prepared or refused. */
#pragma once

#include "plan/plan.h"

/* `declared` holds the contract's `requires`. */
int plan_grants(struct plan *plan, const struct authority *declared, struct error *error);
