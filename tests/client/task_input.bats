#!/usr/bin/env bats
# What `task` takes from stdin.
# shellcheck disable=SC2016,SC2154

load ../support/common
load ../support/agents
load ../support/own_lane
load ../support/task

@test "a loop over a file of prompts makes one run for each line" {
    use_own_lane
    printf '%s\n' first second third >"$OUT/prompts"
    while read -r prompt; do
        tallybox task "$prompt" --agent "$LANE" 2>>"$OUT/said"
    done <"$OUT/prompts" >"$OUT/answers"
    same "$(grep -ho 'first\|second\|third' "$HOME"/.local/state/tallybox/runs/*/prompt.txt | xargs)" "first second third"
    lacks "$(<"$OUT/said")" stdin
}

@test "input that joins the prompt is announced, from a whole file or from a pipe" {
    pretend_cli
    printf 'one\ntwo' >"$OUT/input"
    run -0 --separate-stderr tallybox task x --print <"$OUT/input"
    same "$(jq .agent.prompt <<<"$output")" '"x\n\none\ntwo"'
    same "$stderr" "tallybox: the prompt includes 2 lines from stdin; to leave it out, add </dev/null"
    run -0 --separate-stderr tallybox task x --print < <(seq 30000)
    contains "$stderr" "includes 30000 lines"
    run -0 --separate-stderr tallybox task x --print --quiet <"$OUT/input"
    same "$stderr" ""
}

@test "an idle pipe is named while task waits, and its late input is not lost" {
    pretend_cli
    # shellcheck disable=SC2094 # the writer waits for what task says
    { echo early && eventually grep -qs "waiting for the end of stdin" "$OUT/said" && echo late; } |
        tallybox task x --print 2>"$OUT/said" >"$OUT/contract"
    same "$(jq .agent.prompt "$OUT/contract")" '"x\n\nearly\nlate\n"'
}
