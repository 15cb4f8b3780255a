#!/usr/bin/env bats
# An apply that is killed, or runs out of room, at each call that changes a file.

load ../support/common

@test "apply loses nothing when it is killed at any step" {
    unset XDG_STATE_HOME
    python3 -B "$TESTS/changes/interrupt_apply.py" apply kill 1
}

@test "apply loses nothing when the disk is full from any step on" {
    unset XDG_STATE_HOME
    python3 -B "$TESTS/changes/interrupt_apply.py" apply full 1
}
