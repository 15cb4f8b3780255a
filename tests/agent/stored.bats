#!/usr/bin/env bats
# A state folder that a release wrote, less the CLI's own prompts. Never edit a sample.
# shellcheck disable=SC2016,SC2154

load ../support/common
load ../support/agents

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

@test "a stored qualification record is read, and the next run replaces one that no longer fits" {
    use_stand_in codex
    export XDG_CONFIG_HOME=$OUT/config XDG_STATE_HOME=$OUT/state
    install -D -m 600 -t "$OUT/config/tallybox" "$TESTS"/samples/0.1/receipts/key{,.pub}
    install -D -t "$OUT/state/tallybox/qualifications/codex" "$TESTS"/samples/0.1/agent/qualifications/*
    run tallybox doctor
    contains "$output" 'the record of 2026-12-25, by tallybox 0.1.0, does not fit'
    turns '[{text: "Done."}]'
    run -0 agent
    same "$(field .agent.qualification)" scripted
}

@test "a copy of a lane that a release shipped still opens" {
    use_stand_in cursor
    jq '.name = "my-cursor" | .instructions = ["AGENTS.md"] | del(.instruction_search)
        | .qualification.earlier_digest = "73eb99fb"' \
        "$TALLYBOX_PREFIX/share/tallybox/policies/lanes/cursor/lane.json" >"$OUT/lane.json"
    LANE=$OUT/lane.json
    echo 'Use tabs.' >AGENTS.md
    tallybox qualify "$LANE" --live
    run -0 agent
    contains "$output" 'Use tabs.'
}
