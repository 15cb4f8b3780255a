#!/usr/bin/env bats
# A task in /srv/project whose patch is kept, with an ignored file. Never edit a sample.
# shellcheck disable=SC2016,SC2154

load ../support/common
load ../support/agents
load ../support/own_lane

in_sample() {
    PLAIN_KEY=$REAL_KEY bwrap --dev-bind / / --bind "$WS" /srv --setenv HOME /srv/home \
        --chdir /srv/project "$@" </dev/null
}

add_lane() {
    install -D "$TESTS/support/stand_ins/plain.py" lane/plain
    LANE=lane/lane.json CLI=/srv/lane/plain write_lane .
    in_sample tallybox qualify /srv/lane/lane.json --live >/dev/null
}

@test "a stored task is continued, with its prompt, its files and its ignored files" {
    tar -xf "$TESTS/samples/0.2/staged/task.tar.gz"
    add_lane
    run -0 in_sample tallybox task --continue --stage apply '`cp main.o copied`'
    contains "$output" walnut
    same "$(cd project && echo * && cat added copied edited)" $'added copied edited\nnew\nbuilt\none\ntwo\nthree'
}
