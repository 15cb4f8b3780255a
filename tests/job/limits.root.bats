#!/usr/bin/env bats
# The kernel exempts root from some limits, so all of them are tried again.

load ../support/common

@test "every limit holds for root" {
    same "$(id -u)" 0
    run -0 env -i PATH=/usr/bin:/bin "TALLYBOX_PREFIX=$TALLYBOX_PREFIX" \
        "TALLYBOX_SANITIZED=${TALLYBOX_SANITIZED:-}" "ASAN_OPTIONS=${ASAN_OPTIONS:-}" bats --tap "$TESTS/job/limits.bats"
    same "$(grep -c '^ok ' <<<"$output")" "$(grep -c '^@test ' "$TESTS/job/limits.bats")"
}
