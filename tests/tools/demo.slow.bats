#!/usr/bin/env bats
# shellcheck disable=SC2154

load ../support/common

@test "the demo builds, has Claude Code fix the test, verifies the receipt and leaves nothing" {
    mkdir -p "$HOME/.cache/tallybox"
    ln -s "$TALLYBOX_CACHE/agents" "$HOME/.cache/tallybox/agents"
    run -0 env -u TALLYBOX_CACHE PATH=/usr/bin:/bin TMPDIR="$OUT" "$TESTS/../tools/demo"
    contains "$output" "+    return a + b"
    contains "$output" " M calc.py"
    same "$(grep '^{"' <<<"$output" | jq -c '[.outcome, .agent.version, .agent.commands[].exit_code]')" \
        '["succeeded","2.1.358",1,0]'
    same "$(ls -A "$OUT")$(ls -A "$HOME")" .cache
    eventually no_process_with mock_anthropic.py
}
