#!/usr/bin/env bats
# shellcheck disable=SC2016,SC2154

load ../support/common

@test "the demo has Claude Code fix the test, follows up, ends with the list and leaves nothing" {
    mkdir -p "$HOME/.cache/tallybox"
    ln -s "$TALLYBOX_CACHE/agents" "$HOME/.cache/tallybox/agents"
    run -0 env -u TALLYBOX_CACHE PATH=/usr/bin:/bin TMPDIR="$OUT" "$TESTS/../tools/demo"
    contains "$output" "+    return a + b"
    contains "$output" " M calc.py"
    contains "$output" "passed in round 2: python3 -B test_calc.py"
    contains "$output" $'\n"succeeded"\n'
    contains "${lines[-2]}" "Also give mean a docstring."
    contains "${lines[-1]}" "2 runs, 2 succeeded"
    ((${#output} < 6000))
    same "$(ls -A "$OUT")$(ls -A "$HOME")" .cache
    eventually no_process_with mock_anthropic.py
}
