#!/usr/bin/env bats
# The real Codex SDK over what `tallybox wrap` writes, against a scripted provider.
# shellcheck disable=SC2016,SC2030,SC2031,SC2034,SC2154

load ../support/common
load ../support/examples
load ../support/wrapped_codex

# sdk STATUS [JQ_PLAN [JQ_ARGS...]]: runs clients/codex.mjs, which must exit with that status.
sdk() {
    run "-$1" --separate-stderr client codex "$(jq -nc --arg ws "$WS" --arg root "$ROOT" "${@:3}" "${2:-{\}}")"
}

answers() {
    printed 'select(.type == "turn").finalResponse'
}

thrown() {
    printed 'select(.type == "thrown").message'
}

# is_refused JQ_PLAN TEXT: the program's error and the receipt hold the text, and no request is made.
is_refused() {
    work 'touch made'
    sdk 1 "$1"
    contains "$(thrown)" 'exited with code 125'
    contains "$(thrown)" "$2"
    nth_receipt 1
    same "$(field .outcome)" refused
    contains "$(field .message)" "$2"
    same "$(mock_requests length)" 0
    forget_receipts
}

@test "run, runStreamed and resumeThread go on with one conversation, and with its commits" {
    wrap
    turns '[{run: "\($probe); echo 1 >one; git add one; git -c user.name=A -c user.email=a@b.invalid commit -qm Walnut"},
        {text: "First."}, {run: "\($probe); git log -1 --format=%s >two"}, {text: "Second."}]' --arg probe "$PROBE"
    sdk 0 '{turns: [{input: "Remember the plum."}, {way: "stream"}]}'
    same "$(answers)" First.
    same "$(printed .type | xargs)" \
        'turn thread.started turn.started item.started item.completed item.completed turn.completed'
    same "$(printed '.item.text // empty')" Second.
    same "$(<two)" Walnut
    contains "$(told)" 'Remember the plum.'
    thread=$(printed '.threadId // empty')
    same "$(printed '.thread_id // empty')" "$thread"
    confined_and_counted one two
    same "$(field '.agent | [.session_id, .result] | join(" ")')" "$thread Second."

    work 'git log -1 --format=%s >three' Third.
    sdk 0 '{resume: $thread}' --arg thread "$thread"
    same "$(answers) $(<three)" 'Third. Walnut'
    contains "$(told 0)" 'Remember the plum.'
    contains "$(told 0)" Second.
    confined_and_counted three
}

@test "docs/using-an-sdk.md: Codex's example runs as it is printed" {
    turns '[{run: "\($probe); sed -i s/-/+/ calc.py"}, {text: "Fixed."}, {run: $probe}, {text: "It adds now."}]' \
        --arg probe "$PROBE"
    run_example docs/using-an-sdk.md 'wrap ../codex-boxed'
    example docs/using-an-sdk.md codexPathOverride >"$ROOT/program.mjs"
    ln -s "$AGENTS/clients/node_modules" "$ROOT"
    OPENAI_BASE_URL=$MOCK_URL/v1 run -0 "$NODE_22" "$ROOT/program.mjs"
    same "$output" 'It adds now.'
    RECEIPTS=$ROOT/receipts
    confined_and_counted calc.py ''
}

@test "a schema, an image from outside the workspace and AGENTS.md reach the model" {
    wrap
    mkdir "$ROOT/pictures"
    base64 -d >"$ROOT/pictures/a dot.png" \
        <<<iVBORw0KGgoAAAANSUhEUgAAAAEAAAABCAYAAAAfFcSJAAAADUlEQVR42mP8z8BQDwAEhQGAhKmMIQAAAABJRU5ErkJggg==
    echo private >"$ROOT/pictures/beside"
    echo 'Indent with walnuts.' >AGENTS.md
    local schema='{"type":"object","properties":{"n":{"type":"integer"}},"required":["n"],"additionalProperties":false}'
    work "cat $ROOT/pictures/beside >seen; echo x >$ROOT/pictures/a\\ dot.png" '{"n": 7}'
    sdk 0 '{turns: [{outputSchema: $schema,
        input: [{type: "text", text: "Count."}, {type: "local_image", path: "\($root)/pictures/a dot.png"}]}]}' \
        --argjson schema "$schema"
    same "$(answers)" '{"n": 7}'
    same "$(mock_requests ".[0].body.text.format.schema == $schema")" true
    contains "$(told 0)" 'data:image/png;base64,iVBOR'
    same "$(told 0 | grep -c 'Indent with walnuts.')" 1
    same "$(<seen)" ''
    grep -q PNG "$ROOT/pictures/a dot.png"
    confined_and_counted seen
}

@test "no sandboxMode widens the boundary, and read-only narrows it" {
    wrap
    for mode in workspace-write danger-full-access read-only; do
        work "touch $mode"
        sdk 0 '{thread: {sandboxMode: $mode}}' --arg mode "$mode"
        same "$(printed '.items[] | select(.type == "error")')" ''
        confined_and_counted "${mode#read-only}"
    done
    same "$(echo *)" 'calc.py danger-full-access workspace-write'
}

# bats test_tags=long
@test "a profile of permissions is taken as the sandboxMode that it stands for, and a custom one is refused" {
    wrap
    for profile in workspace read-only; do
        work "touch $profile"
        sdk 0 '{codex: {config: {default_permissions: ":\($profile)"}}}' --arg profile "$profile"
        confined_and_counted "${profile#read-only}"
    done
    is_refused '{codex: {config: {default_permissions: "mine"}}}' default_permissions
}

@test "an option that reaches past the boundary is refused, with the flag that allows it" {
    mkdir "$ROOT/more"
    wrap
    is_refused '{thread: {additionalDirectories: ["\($root)/more"]}}' "--write $ROOT/more"
    is_refused '{thread: {additionalDirectories: [$ws, "../more"]}}' "--write $ROOT/more"
    is_refused '{thread: {workingDirectory: "\($root)/more"}}' "--write $ROOT/more"
    is_refused '{thread: {networkAccessEnabled: true}}' --allow
    is_refused '{thread: {webSearchMode: "live"}}' --server-tools
    is_refused '{thread: {webSearchEnabled: true}}' --server-tools
}

# bats test_tags=long
@test "each such option works once it is granted" {
    mkdir "$ROOT/more"
    mock_start openai '[]'
    local origin=${MOCK_URL#http://}
    wrap --write "$ROOT/more" --allow "$origin" --server-tools
    turns '[{run: "\($probe); touch made \($root)/more/made"},
        {calls: [{name: "exec", input: "text(await tools.web__run({search_query: [{q: \"walnuts\"}]}))"}]},
        {text: "Done."}]' --arg probe "$PROBE"
    sdk 0 '{thread: {sandboxMode: "workspace-write", additionalDirectories: ["\($root)/more"], webSearchMode: "live"}}'
    contains "$(told)" 'Found walnuts'
    test -e "$ROOT/more/made"
    confined_and_counted "$ROOT/more/made made"

    work "curl --silent --noproxy '' http://$origin/models >fetched"
    sdk 0 '{thread: {sandboxMode: "workspace-write", networkAccessEnabled: true}}'
    same "$(jq -r .object fetched)" list
    nth_receipt 1
    forget_receipts

    wrap --workspace "$WS"
    mkdir sub
    cd "$ROOT/more"
    work 'touch here'
    sdk 0 '{thread: {workingDirectory: "\($ws)/sub"}}'
    confined_and_counted sub/here

    wrap --write "$WS"
    work 'touch granted'
    sdk 0 '{thread: {workingDirectory: $ws}}'
    confined_and_counted granted
}

# bats test_tags=long
@test "options that ask for no more than the boundary gives are accepted" {
    wrap
    mkdir sub
    work 'touch here'
    sdk 0 '{thread: {workingDirectory: "sub", additionalDirectories: [$ws], networkAccessEnabled: false,
        webSearchMode: "disabled", approvalPolicy: "never", modelReasoningEffort: "low", skipGitRepoCheck: true}}'
    same "$(mock_requests 'map(.body.reasoning.effort) | unique[]')" low
    confined_and_counted sub/here
}

@test "the apiKey option is the key, with none in the environment or with another" {
    wrap
    unset OPENAI_API_KEY
    for name in alone beside; do
        work "touch $name"
        sdk 0 '{codex: {apiKey: $key}}' --arg key "$REAL_KEY"
        lacks "$(mock_requests .)" "${REAL_KEY%-*}-0123"
        confined_and_counted "$name"
        export OPENAI_API_KEY=${REAL_KEY%-*}-0123
    done
}

@test "a spent budget is an error that names it" {
    wrap --tokens 50000
    turns '[{run: "touch made", usage: [60000, 0, 10, 0]}, {text: "Never."}]'
    sdk 1
    contains "$(thrown)" 'tallybox: the token budget is spent'
    nth_receipt 1
    same "$(field .reason)" token_budget
    same "$(field ".usage.observed | $TOKENS")" "$(mock_served)"
    same "$(mock_requests length)" 1
}

# The SDK does not listen for errors on the CLI's stdin, so an unread prompt would crash the program.
@test "a refusal can be read even when the prompt is 2 MB" {
    head -c 2000000 /dev/zero | tr '\0' x >"$ROOT/prompt"
    wrap
    is_refused '{thread: {networkAccessEnabled: true}, turns: [{inputFile: "\($root)/prompt"}]}' --allow
    unset OPENAI_API_KEY
    is_refused '{turns: [{inputFile: "\($root)/prompt"}]}' OPENAI_API_KEY
}

# bats test_tags=long
@test "a prompt of 1 MB arrives whole, and one that is too long for Codex gets Codex's own error" {
    head -c 1000000 /dev/zero | tr '\0' x >"$ROOT/prompt"
    cat "$ROOT/prompt" "$ROOT/prompt" >"$ROOT/longer"
    wrap
    turns '[{text: "Done."}]'
    sdk 1 '{turns: [{inputFile: "\($root)/prompt"}, {inputFile: "\($root)/longer"}]}'
    same "$(answers) $(mock_requests '[.[].body | .. | strings | length] | max')" 'Done. 1000000'
    contains "$(thrown)" 'maximum length'
}

# bats test_tags=long
@test "the provider's error reaches the program, and the thread goes on" {
    wrap
    turns '[{status: 400, message: "No walnuts for {key}."}, {text: "Done."}]'
    sdk 1 '{turns: [{input: "Remember the plum."}, {}]}'
    contains "$(thrown)" 'No walnuts for'
    lacks "$output" "$REAL_KEY"
    same "$(answers)" Done.
    contains "$(told)" 'Remember the plum.'
    nth_receipt 2
    same "$(every_field .outcome)" '["failed","succeeded"]'
}

# bats test_tags=long
@test "programs that start at once in one workspace each keep their conversation" {
    wrap
    turns '[{text: "Done."}]'
    for number in 1 2 3 4; do
        start client codex "{\"turns\": [{\"input\": \"Plum $number.\"}, {}]}" >"$ROOT/printed.$number"
    done
    for PID in "${STARTED[@]: -4}"; do
        finishes 0 || { cat "$ROOT"/printed.* && false; }
    done
    same "$(mock_requests 'map([.body | .. | strings | select(startswith("Plum"))] | add) | sort | add')" \
        'Plum 1.Plum 1.Plum 2.Plum 2.Plum 3.Plum 3.Plum 4.Plum 4.'
    nth_receipt 8
    same "$(every_field .outcome | jq -c unique)" '["succeeded"]'
}

@test "an AbortSignal cancels the run, and the thread goes on" {
    wrap
    turns '[{run: $sleep}, {text: "Done."}]' --arg sleep "$SLEEP"
    sdk 1 '{turns: [{way: "abort", input: "Remember the plum."}, {}]}'
    same "$(printed '.name // empty') $(answers)" 'AbortError Done.'
    contains "$(told)" 'Remember the plum.'
    nth_receipt 2
    same "$(every_field '[.outcome, .changes.files[].path]')" '[["cancelled","ready"],["succeeded"]]'
    nothing_is_left
}

@test "a program that is killed during a command leaves a receipt and no process" {
    wrap
    killed_mid_command codex
}

@test "a program that leaves at turn.completed gets its check and landing, and its next turn sees them" {
    wrap --stage apply --accept 'sleep 0.5; test -e one'
    turns '[{run: "\($probe); echo 1 >one"}, {text: "First."}, {run: "\($probe); cp one two"}, {text: "Second."}]' \
        --arg probe "$PROBE"
    sdk 0 '{turns: [{way: "leave", input: "Remember the plum."}, {way: "leave"}]}'
    contains "$(told)" 'Remember the plum.'
    nth_receipt 2
    same "$(every_field .acceptance.exit.code)" '[0,0]'
    confined_and_counted one two
    same "$(cat one two | xargs)" '1 1'
    nothing_is_left
}

# bats test_tags=long
@test "a check that fails is an error for a program that waits, and nothing lands" {
    wrap --stage apply --accept 'test -e other'
    work 'touch made'
    sdk 1
    contains "$(thrown)" 'exited with code 123'
    nth_receipt 1
    ended rejected acceptance_failed
    test ! -e made
}
