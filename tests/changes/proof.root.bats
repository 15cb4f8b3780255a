#!/usr/bin/env bats
# Only root can trace the worker.
# shellcheck disable=SC2016,SC2154

load ../support/common
load ../support/git
load ../support/stage
load ../support/proof

@test "a file that the host edits between the scan and the copy counts as uncommitted" {
    numbered_repository
    sleep 0.05 && touch .git/index
    start strace -f -qq -o "$ROOT/trace" -P sub/b -e trace=openat2 -e inject=openat2:delay_enter=1s:when=1 \
        tallybox run --receipt "$RECEIPT" --stage keep -- cp sub/b seen
    eventually grep -qs sub/b "$ROOT/trace"
    echo sub/x >sub/b
    finishes 0
    contains "$(tallybox diff)" +sub/x
    same "$(proof .base_tree)" "$(working_tree)"
}
