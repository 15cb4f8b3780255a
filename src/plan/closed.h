/*
 * For root, which has no capabilities inside. It still owns /etc, so what other users cannot read
 * there is masked. And a grant that it could not use, being another user's, is refused.
 */
#pragma once

#include "plan/plan.h"

int plan_closed_files(struct plan *plan, struct error *error);
