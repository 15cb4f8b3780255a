#!/usr/bin/env bats
# A state folder that a release wrote, less the CLI's own prompts. Never edit a sample.
# shellcheck disable=SC2016,SC2154

load helpers/common
load helpers/agents

@test "a stored session resumes" {
    local label session
    use_lane claude-code
    cp -r "$TESTS/samples/0.1/agent/state" "$OUT"
    session=$(ls "$OUT/state/sessions")
    turns '[{text: "Still walnut."}]'
    agent_contract '{agent: {state: "\($out)/state", resume: $session}}' --arg session "$session"
    run -125 box "$ROOT/contract.json"
    contains "$output" "workspace was /srv/task"

    label=$OUT/state/sessions/$session/session.json
    sed -i "s|/srv/task|$WS|" "$label"
    run -0 box "$ROOT/contract.json"
    contains "$(told)" "The word is walnut."
    same "$(field .agent.session_id)" "$session"
}
