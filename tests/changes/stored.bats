#!/usr/bin/env bats
# Staged runs, their workspaces and a landing that was cut short, as a release left them in /srv.
# Never edit a sample.
# shellcheck disable=SC2016,SC2154

load ../support/common

setup() {
    common_setup
    tar -xf "$TESTS/samples/0.1/staged/runs.tar.gz"
}

# in_sample FOLDER SCRIPT: with the runs' ids as $1 to $4.
in_sample() {
    bwrap --dev-bind / / --bind "$WS" /srv --setenv HOME /srv/home --chdir "/srv/$1" \
        sh -ec "set -- \$(ls /srv/home/.local/state/tallybox/runs); $2"
}

@test "stored runs list and verify" {
    same "$(in_sample task 'tallybox list --json' | jq -c '[.outcome, .files, .applied]' | xargs)" \
        "[succeeded,3,true] [succeeded,3,false] [succeeded,1,false] [succeeded,3,false]"
    in_sample task 'tallybox verify "$@"; tallybox show "$2"; tallybox diff --stat "$2"'
}

@test "a stored patch applies and reverses, and one that was applied reverses" {
    in_sample task 'tallybox apply "$2"'
    same "$(cat task/link) $(od -An -tx1 task/binary)" "new  00"
    in_sample task 'tallybox apply --reverse "$2"; test -z "$(git status --porcelain)"
        tallybox apply --reverse "$1"'
    same "$(cat task/applied task/folder/old | xargs) $(stat -c %a task/applied)" "old old 600"
    same "$(find task/empty)" task/empty
}

@test "stored commits are adopted" {
    same "$(in_sample task 'tallybox apply --commit "$3"; git log -1 --format="%s %D"; git status -s')" \
        "work HEAD -> main"
}

@test "a stored landing that was cut short is undone, and then lands" {
    run -0 in_sample cut 'tallybox apply'
    contains "$output" "undid an apply that was cut short"
    same "$(cat cut/* | xargs) $(find cut -type f | wc -l)" "new new new 3"
}
