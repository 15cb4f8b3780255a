#!/usr/bin/env bats
# A wrapped CLI's turns and conversations, and a client that leaves.
# shellcheck disable=SC2016,SC2030,SC2031,SC2153,SC2154

load ../support/common
load ../support/wrapped_shell

@test "a resumed conversation goes on from its commits, and only in its own workspace" {
    for lane in claude-code codex; do
        use_lane $lane
        make_repository "$WS"
        serve '[{run: "echo 1 >one; git add one; git -c user.name=A -c user.email=a@example.invalid commit -qm One"},
            {text: "First answer."}, {text: "Second answer."},
            {run: "git log -1 --format=%s >log; git status --short one >>log"}, {text: "Third answer."}]'
        wrap
        ask
        local first session resume=(--resume) latest=(--continue)
        [[ $lane != codex ]] || resume=(resume) latest=(resume --last)
        first=$(field .run_id) session=$(field .agent.session_id)
        ask "${resume[@]}" "$session"
        same "$(field '[.agent.continues, .usage.reported.total_tokens == .usage.observed.total_tokens]')" \
            "[\"$first\",true]"
        ask "${latest[@]}"
        contains "$(told)" "First answer."
        same "$(<log)" One

        run -125 tallybox task --continue More.
        contains "$output" "nothing to continue"
        run -125 tallybox task --continue --run "$first" More.
        contains "$output" "only its client can resume it"
        cd "$OUT"
        run -1 ask "${resume[@]}" "$session"
    done
}

@test "a kept patch grows over a conversation, and applies with a later check" {
    use_lane codex
    make_repository "$WS"
    serve '[{run: "echo 1 >one"}, {text: "First."}, {run: "cp one two"}, {text: "Second."}]'
    wrap --stage keep
    ask
    ask -c 'model_reasoning_effort="low"' resume "$(field .agent.session_id)"
    [ ! -e one ]
    tallybox apply --accept 'cmp one two'
    same "$(<two)" 1
}

@test "prune removes a workspace's old conversations, but not while a run has them" {
    export XDG_STATE_HOME=$ROOT/state
    use_shell
    start "$WRAPPER" "${PLAINLY[@]}" -- sh -c 'touch started; until test -e go; do sleep 0.05; done' </dev/null
    eventually test -e started
    tallybox prune --older-than 0
    same "$(find "$XDG_STATE_HOME/tallybox/conversations" -name sessions | wc -l)" 1
    touch go
    finishes 0
    tallybox prune --older-than 1
    same "$(find "$XDG_STATE_HOME/tallybox/conversations" -name sessions | wc -l)" 1
    tallybox prune --older-than 0
    same "$(ls "$XDG_STATE_HOME/tallybox/conversations")" ''
}

@test "neither a check nor another ceiling's run gets at the conversations" {
    use_shell --accept 'touch /tallybox/agent/.codex/sessions/by-check; true' --allow-no-changes
    inside 'touch "$CODEX_HOME/sessions/by-run"' </dev/null
    same "$(inside 'ls "$CODEX_HOME/sessions"' </dev/null)" by-run
    jq -n --argjson grant "$(grant "$WS" write)" \
        '{version: 1, boundary: {grants: [$grant]}, provider: {api: "openai"}}' >"$ROOT/ceiling.json"
    wrap --ceiling "$ROOT/ceiling.json"
    same "$(inside 'ls "$CODEX_HOME/sessions"; echo none' </dev/null)" none
    start_refused exceeds_ceiling attachments --image="$ROOT/ceiling.json"
}

@test "wrapped runs share a workspace with each other, and not with another agent's direct run" {
    use_shell
    start "$WRAPPER" "${PLAINLY[@]}" -- sh -c 'touch started; until test -e go; do sleep 0.05; done' </dev/null
    eventually test -e started
    run -125 tallybox run --agent codex --prompt Work. --stage off
    contains "$output" workspace_busy
    inside 'touch go' </dev/null
    finishes 0
}

@test "after the last result, only SIGINT cancels the check and the landing" {
    for signal in TERM HUP KILL INT; do
        use_lane claude-code
        rm -rf "$ROOT/input" "$ROOT/stdout" "$ROOT/receipts"
        serve '[{run: "echo made >new"}, {text: "Done."}]'
        start_turn --stage apply --accept 'sleep 0.2'
        eventually has_result
        kill -s $signal "$PID"
        nth_receipt 1
        if [[ $signal == INT ]]; then
            ended cancelled cancelled
            [ ! -e new ]
        else
            ended succeeded null
            eventually test -e new
        fi
    done
}

@test "a hang-up during a later turn lands nothing" {
    use_lane claude-code
    serve '[{run: "echo made >new"}, {text: "Done."}, {run: "touch \($out)/busy; sleep 60"}]'
    start_turn --stage apply --write "$OUT"
    eventually has_result
    say
    eventually test -e "$OUT/busy"
    kill -TERM "$PID"
    finishes 143
    nth_receipt 1
    ended cancelled cancelled
    [ ! -e new ]
}

@test "a turn that failed does not count against a later one" {
    use_lane claude-code
    serve '[{status: 403, message: "Not now."}, {text: "Done."}]'
    start_turn
    eventually has_result
    contains "$(<"$ROOT/stdout")" "Not now."
    say
    exec 7>&-
    finishes 0
    nth_receipt 1
    same "$(field .agent.result)" Done.
}

@test "without namespaces, conversations and attachments work too" {
    use_lane codex
    serve '[{text: "First answer."}, {text: "{}"}]'
    wrap --external-owner test
    ask
    echo '{"type": "object", "description": "From outside."}' >"$OUT/schema.json"
    ask --output-schema "$OUT/schema.json" resume "$(field .agent.session_id)"
    same "$(field .boundary.kind)" external
    contains "$(told)" "First answer."
    contains "$(told)" "From outside."
}

@test "a wrapped run that leaves git alone starts no git to compare the tree" {
    use_shell
    make_repository "$WS"
    inside 'touch new' </dev/null
    same "$(field .git.dirty)" null
    inside 'git add new && git -c user.name=A -c user.email=a@example.invalid commit -qm New' </dev/null
    same "$(field .git.dirty)" false
}

@test "asking about the sign-in needs no check, and can write nothing" {
    use_lane claude-code
    wrap --stage apply --accept false
    "$WRAPPER" auth status --json </dev/null | jq -e .loggedIn
    nth_receipt 1
    same "$(field '[.outcome, .stage, .acceptance]')" '["succeeded",null,null]'
    same "$(field ".boundary.grants[] | select(.path == \"$WS\").access")" read
}

@test "a resume waits for a run whose client has closed it, and not for one that goes on" {
    use_shell
    local id=00000000-0000-0000-0000-000000000001 first
    local script="echo '{\"id\":1,\"result\":{\"thread\":{\"id\":\"$id\"}}}'; cat; sleep 1.5"
    mkfifo "$ROOT/input"
    exec 7<>"$ROOT/input"
    start sh -c 'exec "$@" <"$0/input" >"$0/first" 2>&1 7>&-' "$ROOT" "$WRAPPER" "${PLAINLY[@]}" -- sh -c "$script"
    eventually grep -q $id "$ROOT/first"
    first=$(sed -n 's/^tallybox: run //p' "$ROOT/first")
    # The two words after `true` only tell the wrapper what is resumed.
    "$WRAPPER" "${PLAINLY[@]}" true resume $id </dev/null 2>"$ROOT/stderr" 7>&-
    latest_receipt
    same "$(field .agent.continues)" null
    exec 7>&-
    "$WRAPPER" "${PLAINLY[@]}" true resume $id </dev/null 2>"$ROOT/stderr"
    latest_receipt
    same "$(field .agent.continues)" "$first"
}

@test "a direct run does not take the commits of a staged one, whose files it lacks" {
    use_lane codex
    make_repository "$WS"
    serve '[{run: "touch one; git add one; git -c user.name=A -c user.email=a@example.invalid commit -qm One"},
        {text: "First."}, {run: "git log -1 --format=%s >log"}, {text: "Second."}]'
    wrap --stage keep
    ask
    wrap
    ask resume "$(field .agent.session_id)"
    same "$(<log)" Start
}

@test "a CLI that exits with status 0 during a turn does not succeed" {
    use_shell
    run -123 inside "echo '{\"type\":\"thread.started\",\"thread_id\":\"t\"}'" </dev/null
    latest_receipt
    ended rejected result_missing
}

@test "a slash command as the last turn keeps the work before it" {
    use_lane claude-code
    serve '[{run: "echo made >new"}, {text: "Done."}]'
    start_turn --stage apply
    eventually has_result
    echo '{"type": "user", "message": {"role": "user", "content": "/context"}}' >&7
    exec 7>&-
    finishes 0
    same "$(grep -c '"type":"result"' "$ROOT/stdout") $(<new)" '2 made'
}

@test "later turns of a staged conversation may only read, or only talk" {
    use_lane codex
    make_repository "$WS"
    serve '[{run: "echo 1 >one"}, {text: "Made."}, {run: "cat one; touch two"}, {text: "Read."},
        {run: "cp one three"}, {text: "Made."}, {text: "Talked."}]'
    wrap --stage apply --accept 'test -e three'
    run -123 ask
    latest_receipt
    local session
    session=$(field .agent.session_id)
    ask --sandbox read-only resume "$session"
    same "$(field '[.stage.files, .acceptance]') $(ls)" '[[],null] calc.py'
    contains "$(jq -r .item.aggregated_output "$ROOT/stdout")" $'1\ntouch: cannot touch'
    ask resume "$session"
    same "$(echo *)" 'calc.py one three'
    ask resume "$session"
}

@test "a client that goes away during the set-up ends it" {
    use_shell --setup 'sleep 101'
    "$WRAPPER" "${PLAINLY[@]}" true </dev/null | eventually pgrep -fx 'sleep 101'
    nth_receipt 1
    ended cancelled cancelled
    no_process_with 'sleep 101'
}
