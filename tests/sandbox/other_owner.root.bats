#!/usr/bin/env bats
# Root in a checkout that another user owns, as in a CI container.
# shellcheck disable=SC2016,SC2154

load ../support/common

setup() {
    common_setup
    git config --global user.name T && git config --global user.email t@example.com
    git init -q && mkdir src && echo old >src/file && git add . && git commit -qm first
    chown -R daemon: . "$OUT"
}

@test "a direct run is refused before the launch, and the fixes that it names work" {
    run box -- sh -c 'echo new >src/file'
    refused enforcement_unavailable "add --stage apply, start tallybox as that user, or run chown -R 0:0 $WS"
    same "$(box --policy read-only -- cat src/file)" old
    chown -R 0:0 "$WS"
    box -- sh -c 'echo new >src/file'
    run box --write "$OUT" -- true
    refused enforcement_unavailable "chown -R 0:0 $OUT"
}

@test "a direct run starts where the mode lets root write" {
    chmod -R a+w .
    box -- sh -c 'echo new >src/file'
    chmod -R o-w . && chgrp -R 0 .
    box -- sh -c 'echo newer >src/file'
}

@test "a staged run edits, commits and is checked, and a changed file keeps its owner" {
    box --stage apply --accept 'grep new src/file && touch src/built && git status' -- \
        sh -ec 'echo new >src/file; touch src/more; git add .; git commit -qm second'
    same "$(<src/file) $(stat -c %U src/file) $(echo src/*)" "new daemon src/file src/more"
}

@test "a checkout that is closed to others is refused with the fix, staged too" {
    chmod 700 .
    run box --stage apply -- true
    refused enforcement_unavailable "start tallybox as that user, or run chown -R 0:0 $WS"
}
