#!/usr/bin/env bats
# The property test of staging, at length. STAGE_SEEDS sets how many seeds it tries.

load ../support/common

@test "random edits give the same tree directly and staged, for many more seeds" {
    unset XDG_STATE_HOME
    python3 -B "$TESTS/changes/random_edits.py" check 100 "${STAGE_SEEDS:-40}"
}
