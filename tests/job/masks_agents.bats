#!/usr/bin/env bats
# The values of a contract's variables are in nothing that tallybox stores of an agent's run.
# shellcheck disable=SC2016,SC2154

load ../support/common
load ../support/agents
load ../support/own_lane

export TOKEN='hunter2"Zq81vKd0-secret'

stored() {
    find "$HOME/.local/state" -type f -exec cat {} +
    field .
}

@test "Claude Code's stream, answer and commands are stored masked, and its answer is printed whole" {
    use_lane claude-code
    turns "$(jq -nc '[{run: "echo \(env.TOKEN | @sh)"}, {text: "It is \(env.TOKEN)."}]')"
    run -0 --separate-stderr agent '{pass_env: ["TOKEN"]}' --events "$OUT/events"
    same "$output" "It is $TOKEN."
    lacks "$(stored; cat "$OUT/events")" Zq81
    same "$(field '.agent | [.result, .commands[0].command, .commands[0].observed]')" \
        '["It is ${TOKEN}.","echo '"'\${TOKEN}'"'",true]'
    stream=$HOME/.local/state/tallybox/runs/$(field .run_id)/stream.jsonl
    same "$(sha256sum <"$stream")" "$(field .agent.stream.sha256)  -"
    same "$(jq -r 'select(.type == "result").result' "$stream")" 'It is ${TOKEN}.'
}

@test "the end of a failed CLI's stderr holds no part of a value" {
    use_own_lane
    sed -i '/^prompt = /i import os\nif "TOKEN" in os.environ: sys.exit(os.environ["TOKEN"] + "." * 580)' "$CLI"
    tallybox qualify "$LANE" --live >/dev/null
    run -1 agent '{pass_env: ["TOKEN"]}'
    contains "$(field .message)" '${TOKEN}'
    lacks "$(field .message)" secret
}
