#!/usr/bin/env bats
# Root's set-up, in root's workspace and in another user's.
# shellcheck disable=SC2016,SC2154

load ../support/common
load ../support/git

@test "root's layer is cached, and never lands" {
    local owner cached
    for owner in root nobody; do
        mkdir "$WS/$owner" && cd "$WS/$owner"
        echo deps >.gitignore
        chown -R "$owner" .
        for cached in false true; do
            inside 'cat deps/x ~/x >seen' --setup 'mkdir deps; echo real | tee deps/x >~/x' --accept 'cat deps/x'
            same "$(field .setup.cached) $(xargs <seen) $(echo *)" "$cached real real seen"
        done
    done
}
