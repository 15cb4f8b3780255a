/* A toolchain's global settings lie among its programs, and may hold a registry's token. */
#pragma once

#include "plan/plan.h"

/* Shows those that may as empty files, which every tool can read, unless a grant names them. */
void plan_tool_settings(struct plan *plan);
