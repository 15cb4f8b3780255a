#!/usr/bin/env bats
# Codex's real app-server behind what `tallybox wrap` writes, against a scripted provider.
# shellcheck disable=SC2016,SC2154

load ../support/common
load ../support/wrapped_codex

# converse STATUS [JQ_PLAN [JQ_ARGS...]]: runs clients/app_server.mjs, which must exit with that status.
converse() {
    run "-$1" --separate-stderr client app_server "$(jq -nc --arg ws "$WS" --arg out "$OUT" "${@:3}" "${2:-{\}}")"
}

# notified METHOD JQ_FILTER: applied to the parameters of each such message, on one line.
notified() {
    printed "select(.method == \"$1\").params | $2" | paste -sd ' '
}

# is_refused JQ_PLAN TEXT: the answer to a request is an error with that text, and the model is not called.
is_refused() {
    work 'touch made'
    converse 1 "$1"
    contains "$(printed '.error.message // empty')" "$2"
    same "$(mock_requests length)" 0
    nth_receipt 1
    forget_receipts
}

@test "a thread has two turns, with an approval given and one declined, and a new process resumes it" {
    wrap
    turns '[{run: "\($probe); touch accepted"}, {text: "First."}, {run: "touch declined"}, {text: "Second."}]' \
        --arg probe "$PROBE"
    converse 0 '{thread: {approvalPolicy: "untrusted"}, turns: [{text: "Remember the plum."}, {decision: "decline"}]}'
    same "$(notified item/commandExecution/requestApproval '.command | scan("touch \\w+")')" \
        'touch accepted touch declined'
    same "$(notified turn/completed '.turn | .status, .items[].text')" 'completed First. completed Second.'
    same "$(printed '.exit // empty')" 0
    thread=$(notified thread/started .thread.id)
    confined_and_counted accepted
    same "$(field '.agent | [.session_id, .result] | join(" ")')" "$thread Second."
    same "$(field '.agent.commands[1] | [.exit_code, .observed == true]')" '[null,false]'

    work 'touch resumed'
    converse 0 '{thread: {threadId: $thread}}' --arg thread "$thread"
    contains "$(told 0)" 'Remember the plum.'
    confined_and_counted resumed
    same "$(field .agent.session_id)" "$thread"
}

@test "no sandbox of a thread widens the boundary" {
    wrap
    for mode in workspace-write danger-full-access; do
        work "touch $mode"
        converse 0 '{thread: {sandbox: $mode, approvalPolicy: "untrusted"}}' --arg mode "$mode"
        confined_and_counted "$mode"
    done
}

@test "a read-only thread needs a read-only wrapper, where its commands run and write nothing" {
    wrap
    is_refused '{thread: {sandbox: "read-only"}}' '--policy read-only'
    is_refused '{turns: [{sandboxPolicy: {type: "readOnly"}}]}' '--policy read-only'
    wrap --policy read-only
    work 'touch made'
    converse 0 '{thread: {sandbox: "read-only"}, turns: [{sandboxPolicy: {type: "readOnly"}}]}'
    confined_and_counted ''
}

@test "no sandboxPolicy of a turn widens the boundary" {
    wrap
    turns '[("a", "b", "c") as $name | {run: "\($probe); touch \($name)"}, {text: "Done."}]' --arg probe "$PROBE"
    converse 0 '{thread: {approvalPolicy: "never"}, turns: [{sandboxPolicy: (
        {type: "workspaceWrite", writableRoots: [$ws], networkAccess: false},
        {type: "dangerFullAccess"}, {type: "externalSandbox"})}]}'
    confined_and_counted 'a b c'
}

# bats test_tags=long
@test "a request that reaches past the boundary is answered with the flag that allows it" {
    local roots='{turns: [{sandboxPolicy: {type: "workspaceWrite", writableRoots: [$out]}}]}'
    wrap
    is_refused "$roots" "--write $OUT"
    is_refused '{thread: {cwd: $out}}' " $OUT"
    is_refused '{thread: {runtimeWorkspaceRoots: [$out]}}' "--write $OUT"
    is_refused '{turns: [{sandboxPolicy: {type: "workspaceWrite", networkAccess: true}}]}' --allow
    is_refused '{thread: {config: {web_search: "live"}}}' --server-tools

    mkdir "$ROOT/more"
    wrap --write "$ROOT/more"
    work "touch $ROOT/more/made"
    OUT=$ROOT/more converse 0 "$roots"
    confined_and_counted "$ROOT/more/made"
}

# bats test_tags=long
@test "neither a profile of permissions nor a project's settings turn Codex's own sandbox on" {
    wrap
    work 'touch profile'
    converse 0 '{thread: {permissions: ":workspace"}, turns: [{permissions: ":workspace"}]}'
    confined_and_counted profile

    mkdir .codex
    echo 'sandbox_mode = "workspace-write"' >.codex/config.toml
    work 'touch project'
    converse 0 '{thread: {cwd: $ws}}'
    confined_and_counted project
}

# bats test_tags=long
@test "a thread goes on after a turn that fails and one that is interrupted" {
    wrap
    turns '[{status: 400, message: "No walnuts."}, {run: $sleep}, {run: "\($probe); touch made"}, {text: "Done."}]' \
        --arg sleep "$SLEEP" --arg probe "$PROBE"
    converse 0 '{turns: [{}, {interrupt: true}, {}]}'
    same "$(notified turn/completed .turn.status)" 'failed interrupted completed'
    contains "$(notified error .error.message)" 'No walnuts.'
    confined_and_counted 'made ready'
    nothing_is_left
}

# bats test_tags=long
@test "a spent budget is an error that the client can read" {
    wrap --tokens 50000
    turns '[{run: "touch made", usage: [60000, 0, 10, 0]}, {text: "Never."}]'
    run --separate-stderr client app_server
    contains "$(notified turn/completed .turn.error.message)" 'tallybox: the token budget is spent'
    same "$(printed '.exit // empty')" 124
    nth_receipt 1
    same "$(field .reason)" token_budget
    same "$(mock_requests length)" 1
}

@test "a client that is killed during a command leaves a receipt and no process" {
    wrap
    killed_mid_command app_server
}
