#!/usr/bin/env bats
# What an agent's run shows on a terminal.
# shellcheck disable=SC2016,SC2154

load ../support/common
load ../support/agents
load ../support/terminal

setup() {
    common_setup
    share_qualifications
    use_lane claude-code
}

teardown() {
    close_terminal
    common_teardown
}

# on_terminal FLAGS...: runs the contract with stderr on a terminal, which is copied to $OUT/screen.
on_terminal() {
    TERM=xterm start script --quiet --flush --return /dev/null --command \
        "stty cols 150; tallybox run $* '$ROOT/contract.json' >'$OUT/stdout'" >"$OUT/screen"
}

@test "a terminal shows the time, the cost and the tokens against their budgets and the current command" {
    turns '[{run: ": \u202e\nuntil [ -e go ]; do sleep 0.05; done"}, {text: "Done."}]'
    agent_contract '{stage: "off", limits: {tokens: 90000, cost_usd: 2}}'
    on_terminal
    eventually grep -aqE 'claude-code 0:[0-9][1-9] +4254/90000 tokens +\$ : .*until' "$OUT/screen"
    contains "$(<"$OUT/screen")" '$0.0054/$2.00  claude-code'
    touch go
    finish
    same "$status $(<"$OUT/stdout")" "0 Done."
    lacks "$(<"$OUT/screen")" $'\xe2\x80\xae'
    same "$(wc -l <"$OUT/screen")" 0
    [[ $(<"$OUT/screen") == *$'\r\e[K' ]]
}

@test "--quiet shows no progress" {
    turns '[{run: "sleep 0.5"}, {text: "Done."}]'
    agent_contract
    on_terminal --quiet
    finish
    same "$status $(<"$OUT/screen")" "0 "
}

@test "an answer cannot steer a terminal, and reaches a file as it is" {
    turns '[{text: "a\u001b]0;title\u0007\n\tb"}]'
    agent >"$OUT/answer"
    same "$(<"$OUT/answer")" $'a\e]0;title\a\n\tb'
    run -0 script --quiet --return /dev/null --command "tallybox run --quiet '$ROOT/contract.json'"
    lacks "$output" $'\e'
    contains "$output" $'\r\n\tb'
}

@test "the status line goes on during the check, and a plain command has none" {
    turns '[{run: "touch new"}, {text: "Done."}]'
    agent_contract '{accept: {command: ["sleep", "1"]}}'
    on_terminal
    finishes 0
    grep -aqE 'check 0:[0-9]{2} .* sleep 1' "$OUT/screen"
    run -0 script --quiet --return /dev/null --command "TERM=xterm tallybox run --accept 'sleep 0.5' -- printf a" </dev/null
    # The end of script's own input may be echoed.
    same "${output//^@/}" a
}

@test "a stopped run does not draw over the shell's prompt" {
    turns '[{run: "sleep 60"}]'
    agent_contract
    open_terminal 100
    type_line "tallybox run $ROOT/contract.json"
    see 'tokens +\$ sleep 60'
    terminal send-keys C-z
    see Stopped
    type_line 'clear; sleep 0.7; echo slept'
    see '^slept'
    screen_lacks tokens
    type_line fg
    see tokens
    terminal send-keys C-c
    see cancelled
}
