#!/usr/bin/env bats
# Two real CLIs that only a lane file describes, against scripted providers.
# shellcheck disable=SC2016,SC2154

load ../support/common
load ../support/agents

edits_repository() {
    use_lane "$1"
    make_repository "$WS"
    add_hostile_settings
    echo "Use tabs." >rules.md
    turns '[{run: "sed -i s/-/+/ calc.py; env >environment; exit 3", text: "Looking."},
        {text: "Fixed ✓"}]'
    run -0 --separate-stderr agent '{agent: {instructions: ["rules.md"],
        prompt: "/help @mentioned.txt a@b.c !`touch obeyed` {env:HOME}"}}'
    same "$output" "Fixed ✓"
    contains "$(<calc.py)" "a + b"
    same "$(field '.changes.files | map(.path) | sort')" '["calc.py","environment"]'
    same "$(field '.agent | [.version, .qualification] | join(" ")')" "$2 scripted"
    same "$(field '.agent.commands | map(select(.command | contains("exit 3")) | .observed)')" "[true]"
    same "$(field ".usage.observed | $TOKENS")" "$(mock_served)"
    same "$(field .network)" "[]"
    contains "$(told)" '/help @mentioned.txt a@b.c !`touch obeyed` {env:HOME}'
    contains "$(told)" "Use tabs."
    lacks "$(mock_requests .)" tallybox-hostile
    lacks "$(<environment)" "$REAL_KEY"

    turns '[{status: 401, message: "wrong key"}]'
    run -1 agent
    ended failed agent_error
    contains "$(field .message)" "wrong key"
}

@test "OpenCode qualifies, and edits a repository with metered usage" {
    edits_repository opencode 1.19.5
}

@test "Qwen Code qualifies, and edits a repository with metered usage" {
    edits_repository qwen-code 0.24.4
    turns '[{run: "true"}]'
    run -1 agent '{agent: {max_turns: 2}}'
    ended failed agent_error
    same "$(mock_requests length)" 2
}
