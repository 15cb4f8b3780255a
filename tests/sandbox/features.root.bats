#!/usr/bin/env bats
# What a feature or /sys would open to root, and to nobody else.
# shellcheck disable=SC2016,SC2154

load ../support/common

@test "where a feature makes /proc writable, the kernel's settings are not" {
    run -0 box --feature debug -- sh -c 'test -w /proc/self/mem && find /proc -path "/proc/[0-9]*" -prune \
        -o -type f -writable -print'
    same "$output" ""
}

@test "a processor's serial number is hidden" {
    mkdir -p "$OUT/cpu0/topology"
    echo serial >"$OUT/cpu0/topology/ppin"
    echo 7 >"$OUT/cpu0/topology/core_id"
    run -1 unshare --mount sh -c 'mount --bind "$0" /sys/devices/system/cpu &&
        tallybox run --quiet -- sh -c "cat /sys/devices/system/cpu/cpu0/topology/* 2>&-"' "$OUT"
    contains "$output" 7
    lacks "$output" serial
}
