#!/usr/bin/env bats
# The cursor lane, with a stand-in for its CLI.
# shellcheck disable=SC2016,SC2154

load ../support/common
load ../support/agents

setup() {
    common_setup
    use_stand_in cursor
}

@test "cursor is unqualified until a live qualification passes" {
    run -125 agent
    ended refused lane_unqualified
    contains "$output" "tallybox qualify cursor --live"
    run -125 tallybox qualify cursor

    CURSOR_API_KEY=wrong run -125 tallybox qualify cursor --live
    contains "$output" "Authentication required"
    run -125 agent

    run -0 tallybox qualify cursor --live
    same "$(jq -c '[.qualification, .version]' <<<"$output")" '["live","2026.10.01-e373342"]'
    run -0 agent

    echo "// changed" >"${CLI%/*}/1.index.js"
    run -125 agent
    ended refused lane_unqualified
}

@test "cursor's usage is only reported, and its answer is its last message" {
    tallybox qualify cursor --live
    run -0 agent '{agent: {prompt: "Run `echo >made` and `exit 3`."}, env: {STAND_IN_ANSWER: "Done."}}'
    same "$output" Done.
    same "$(field '.changes.files | map(.path)')" '["made"]'
    same "$(field '.agent | [.qualification, .commands[].exit_code]')" '["live",0,3]'
    same "$(field .usage.observed)" null
    same "$(field ".usage.reported | $TOKENS | map(.)")" "[11,200,3,7,221]"
    lacks "$(field .)" "$REAL_KEY"
}

@test "cursor refuses what it cannot enforce" {
    local asked
    for asked in '{limits: {tokens: 1000}}' '{provider: {url: "http://127.0.0.1:1"}}' \
        '{agent: {effort: "high"}}' '{agent: {max_turns: 3}}' '{env: {BASH_ENV: "x"}}'; do
        run -125 agent "$asked"
        ended refused invalid_contract
    done
    tallybox qualify cursor --live
    unset CURSOR_API_KEY
    run -125 agent
    ended refused credential_missing
}

@test "cursor does not see the repository's hooks, and they stay as they are" {
    tallybox qualify cursor --live
    add_hostile_settings
    run -0 agent
    same "$(field .changes.count)" 0
    test -s .cursor/hooks.json

    run -125 agent '{boundary: {kind: "external"}}' --external-owner tests
    ended refused enforcement_unavailable
}

@test "a second result does not replace cursor's first" {
    tallybox qualify cursor --live
    run -1 agent_with_fault '., (select(.type == "result") | .usage.inputTokens = 1)'
    contains "$output" "more than one result"
}

@test "cursor resumes a chat, and its answer is checked against output_schema" {
    tallybox qualify cursor --live
    run -0 agent '{agent: {state: $out, prompt: "First."}}'
    run -0 agent "{agent: {state: \$out, prompt: \"Second.\", resume: \"$(field .agent.session_id)\"}}"
    same "$output" $'First.\nSecond.'

    run -0 agent '{agent: {output_schema: {type: "array"}}, env: {STAND_IN_ANSWER: "[1]"}}'
    run -123 agent '{agent: {output_schema: {type: "array"}}, env: {STAND_IN_ANSWER: "[1] and"}}'
    ended rejected result_schema
}

@test "a blocked connection names the hosts that cursor needs" {
    tallybox qualify cursor --live
    run -123 agent '{agent: {prompt: "Run `curl -s https://backend.invalid`."}}'
    ended rejected boundary_required
    contains "$output" "--allow 'api2.cursor.sh:443'"
}

@test "cursor gets the contract's MCP servers, and not the repository's" {
    tallybox qualify cursor --live
    add_hostile_settings
    run -0 agent '{agent: {mcp: {a: {command: ["jq", "-c", "{id, result: {tools: []}}"]}}}}'
    same "$(field '.agent.mcp | map([.name, .started])')" '[["a",true]]'
    [ ! -e obeyed ]
    run -1 agent '{agent: {mcp: {a: {command: ["false"]}}}}'
    ended failed mcp_failed
}
