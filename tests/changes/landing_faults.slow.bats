#!/usr/bin/env bats
# A run's own landing that is killed, or runs out of room, at the calls that change a file.

load ../support/common

@test "a run's receipt and its landing agree after a kill at any step" {
    unset XDG_STATE_HOME
    python3 -B "$TESTS/changes/interrupt_apply.py" run kill 1
}

@test "they agree when the disk is full from a step on, or only for that step" {
    unset XDG_STATE_HOME
    python3 -B "$TESTS/changes/interrupt_apply.py" run full 2
    python3 -B "$TESTS/changes/interrupt_apply.py" run once 3
}
