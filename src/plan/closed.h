/*
 * Extra planning for a run that root starts. Inside the sandbox root has no capabilities but still
 * owns /etc, so the files there that other users cannot read are masked. A grant of another user's
 * files, which root could not use, is refused.
 */
#pragma once

#include "plan/plan.h"

int plan_closed_files(struct plan *plan, struct error *error);
