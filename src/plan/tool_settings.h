/* Hides a toolchain's global settings, which lie among its programs and may hold a token. */
#pragma once

#include "plan/plan.h"

/* Shows each file that may hold a secret as an empty, readable one, unless a grant names it. */
void plan_tool_settings(struct plan *plan);
