/* The record, in a run's directory, of what of the run's change is in the workspace. */
#pragma once

enum applied_state {
    APPLIED_NONE,
    APPLIED_PARTLY,
    APPLIED_ALL,
};

enum applied_state applied_state(const char *run_folder);
