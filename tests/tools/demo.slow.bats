#!/usr/bin/env bats
# shellcheck disable=SC2016,SC2154

load ../support/common
load ../support/examples

without_run_ids() {
    sed -E '/^$/d; s/[0-9]{8}T[0-9a-f-]+/RUN_ID/g'
}

@test "the demo has Claude Code fix the test as the README shows, ends with the summary and leaves nothing" {
    mkdir -p "$HOME/.cache/tallybox"
    ln -s "$TALLYBOX_CACHE/agents" "$HOME/.cache/tallybox/agents"
    run -0 env -u TALLYBOX_CACHE PATH=/usr/bin:/bin TMPDIR="$OUT" "$TESTS/../tools/demo"
    contains "$output" "+    return a + b"
    contains "$output" " M calc.py"
    contains "$(without_run_ids <<<"$output")" "$(example README.md '$ tallybox task' | without_run_ids)"
    contains "$output" $'| jq .outcome\n"succeeded"\n'
    summary=${output##*$'$ tallybox show\n'}
    same "${summary%%$'\n'*}" "Outcome    succeeded"
    contains "$summary" "claude-code 2.1.358"
    same "$(grep -oP 'test_calc.py  \(exit \K\d+' <<<"$summary" | xargs)" "1 0"
    contains "${lines[-1]}" "signed with your own key"
    ((${#output} < 4000))
    same "$(ls -A "$OUT")$(ls -A "$HOME")" .cache
    eventually no_process_with mock_anthropic.py
}
