#!/usr/bin/env bats
# `task`, with a stand-in CLI. tests/changes/stage.slow.bats runs it with the real Claude Code.
# shellcheck disable=SC2016,SC2030,SC2031,SC2154

load ../support/common
load ../support/git

# installed PROGRAM...: these alone are on PATH, beside what the test itself needs.
installed() {
    local program
    mkdir -p "$OUT/bin"
    for program; do
        ln -s /bin/true "$OUT/bin/$program"
    done
}

# printed JQ_FILTER ARGS...
printed() {
    PATH=$OUT/bin "$TALLYBOX_PREFIX/bin/tallybox" task --print "${@:2}" | jq -c "$1"
}

@test "task picks an installed CLI that has a key, or says what is missing" {
    installed
    run -125 env PATH="$OUT/bin" "$TALLYBOX_PREFIX/bin/tallybox" task 'Do it.' </dev/null
    contains "$output" "no agent CLI is on PATH"
    installed claude codex pi
    run -125 env PATH="$OUT/bin" "$TALLYBOX_PREFIX/bin/tallybox" task 'Do it.' </dev/null
    contains "$output" "claude-code is installed, but has no key; export ANTHROPIC_API_KEY"
    choice='[.agent.lane, .provider.api]'
    same "$(GEMINI_API_KEY=made-up printed "$choice" x </dev/null)" '["pi","gemini"]'
    export OPENAI_API_KEY=made-up
    same "$(printed "$choice" x </dev/null)" '["codex",null]'
    same "$(ANTHROPIC_API_KEY=made-up printed "$choice" x </dev/null)" '["claude-code",null]'
    same "$(printed "$choice" x --agent pi </dev/null)" '["pi",null]'
}

@test "task's contract is a plain one, with its defaults spelled out" {
    repository .
    installed claude cargo node
    export ANTHROPIC_API_KEY=made-up
    printf '\xef\xbb\xbfa log\0\xff' | printed . 'Mend it.' --accept 'make test' >"$ROOT/contract.json"
    same "$(jq -c '[.stage, .agent.prompt, .agent.on_usage_mismatch, .provider, .observe]' "$ROOT/contract.json")" \
        '["apply","Mend it.\n\na log \\xff","record",{"allow_incomplete_usage":true},["commands"]]'
    same "$(jq -cS .boundary "$ROOT/contract.json")" \
        '{"include":["node","rust","caches"],"on_blocked":"record"}'
    python3 -B "$TESTS/support/schemas.py" contracts "$ROOT/contract.json"
    same "$(printed .stage x </dev/null) $(printed .stage x --accept true --tries 2 </dev/null)" '"keep" "keep"'
    same "$(printed '[.boundary.on_blocked, .provider]' x --ceiling c </dev/null)" '[null,null]'
    same "$(printed .boundary.kind x --external-owner ci </dev/null)" '"external"'
    same "$(find "$HOME" -name tallybox)" ""
}

@test "task refuses what it cannot do, and says why" {
    installed claude
    export ANTHROPIC_API_KEY=made-up PATH=$OUT/bin:$PATH
    for pair in '|there is no task' 'x --tries 0|from 1 to 64' 'x --tries 2 --receipt r|for one run' \
        'x --tries 2 --stage apply|needs --accept' 'x --prompt y|give the task once' \
        'x --accept=|is empty'; do
        read -ra words <<<"${pair%|*}"
        run -125 tallybox task "${words[@]}" </dev/null
        contains "$output" "${pair#*|}"
    done
    run -125 tallybox task x < <(head -c 600000 /dev/zero)
    contains "$output" "over 512 KiB"
}
