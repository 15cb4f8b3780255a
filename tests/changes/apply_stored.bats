#!/usr/bin/env bats
# Runs in /srv that were applied without their file b. In `excluded` that is on record as
# applied.json and `excluded`; in `partly` as partly-applied.json, with a merged file. In `packed` a
# run is kept, with its old versions in a pack. Never edit a sample.
# shellcheck disable=SC2016,SC2154

load ../support/common

# in_sample FOLDER SCRIPT
in_sample() {
    bwrap --dev-bind / / --bind "$WS" /srv --setenv HOME /srv/home --chdir "/srv/$1" sh -ec "$2"
}

@test "a stored part is listed as one, gets its rest, and is taken back" {
    for rest in 'tallybox apply; grep five b; tallybox list --json | grep -q "\"applied\":true"' true; do
        for folder in excluded partly; do
            rm -rf ./* && tar -xf "$TESTS/samples/0.2/staged/parts.tar.gz"
            same "$(in_sample $folder 'tallybox list --json' | jq .partly_applied | xargs)" "true true"
            contains "$(in_sample $folder 'tallybox prune --older-than 0')" "kept 2"
            in_sample $folder "$rest; tallybox apply --reverse"
            same "$(cd $folder && echo * && stat -c %a c && cat b c)" "$(echo a b c; echo 600; seq 20; seq 20)"
        done
        same "$(<partly/a)" "$(seq 21)"
    done
}

@test "a stored run merges from its pack of old versions" {
    tar -xf "$TESTS/samples/0.2/staged/packed.tar.gz"
    in_sample packed 'echo host | tee -a a >>b; tallybox apply'
    same "$(cat packed/a packed/b)" "$({ seq 20; echo host; seq 21 40; echo host; } | sed 's/5$/five/')"
}
