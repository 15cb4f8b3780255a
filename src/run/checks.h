/* The order of a round's checks, up to the prepared landing. */
#pragma once

#include "run/state.h"

void run_check_and_prepare_landing(struct run *run);
