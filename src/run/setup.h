/* The supervisor's part of `setup`. changes/layer.h says what becomes of the files. */
#pragma once

#include "run/state.h"

/*
 * The plan for the next job, from the worker's `view`. If that lacks its layer, this first runs the
 * set-up, and then asks for the view `again`. NULL with a finding.
 */
struct plan *run_prepare_view(struct run *run, struct work_reply *view, struct work_request again);
