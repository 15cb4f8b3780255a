/* Plans what every run sees without a grant: its private directories, /proc, /dev and its user. */
#pragma once

#include "plan/plan.h"

int plan_system_folders(struct plan *plan, struct error *error);
