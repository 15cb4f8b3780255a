#!/usr/bin/env bats
# Each real CLI's words and commands become events.
# shellcheck disable=SC2016,SC2154

load ../support/common
load ../support/agents

setup() {
    common_setup
    share_qualifications
}

activities() {
    jq -r 'select(.type == "activity") | "\(.kind): \(.text)"' "$OUT/events"
}

says_and_runs() {
    use_lane "$1"
    turns '[{text: "I will look.", run: "echo \"it works\""}, {text: "Done."}]'
    agent '{}' --events "$OUT/events"
    same "$(activities)" $'said: I will look.\nran: echo "it works"\nsaid: Done.'
}

@test "Claude Code, Codex and Pi say what they do" {
    for lane in claude-code codex pi; do
        says_and_runs $lane
    done
}

# bats test_tags=long
@test "Gemini CLI, OpenCode and Qwen Code say what they do" {
    for lane in gemini-cli opencode qwen-code; do
        says_and_runs $lane
    done
}

@test "a value is masked even where a long text is cut in the middle of it" {
    use_lane claude-code
    turns '[{text: ("x" * 985 + " hunter2-Zq81-made-up and more")}]'
    agent '{env: {SECRET: "hunter2-Zq81-made-up"}}' --events "$OUT/events"
    lacks "$(<"$OUT/events")" hunter2
    same "$(jq -c 'select(.type == "activity") | [.text[985:], .truncated]' "$OUT/events")" '[" ${SECRET}",true]'
}
