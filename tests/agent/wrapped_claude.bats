#!/usr/bin/env bats
# Programs on the real Claude Agent SDK, with a wrapper as pathToClaudeCodeExecutable.
# shellcheck disable=SC2016,SC2030,SC2031,SC2034,SC2153,SC2154

load ../support/common
load ../support/examples
load ../support/wrapped_claude

RESULTS='map(select(.type == "result"))'
THROWN='.[] | select(.type == "thrown") | .message'

# sdk STATUS PROGRAM [OPTIONS_JSON [ARGUMENT]]
sdk() {
    run "-$1" --separate-stderr client claude "${@:2}"
}

# unconfined PROGRAM [OPTIONS_JSON [ARGUMENT]]: the same program on the bare CLI, without its telemetry.
unconfined() {
    WRAPPER=$(echo "$AGENTS"/claude-code/node_modules/@anthropic-ai/claude-code-linux-*/claude) \
    CLAUDE_CODE_DISABLE_NONESSENTIAL_TRAFFIC=1 sdk 0 "$@"
}

# interrupt_command STATUS PROGRAM [ARGS...]: `sdk`, told to interrupt once a command has made `ready`.
interrupt_command() {
    (eventually test -e ready && touch "$ROOT/interrupt") 3>&- &
    sdk "$@"
}

# interrupt_reply PROMPTS_JSON: interrupts the reply that begins with "Half", and makes $ROOT/aborted
# once the CLI has let go of it.
interrupt_reply() {
    start client claude interrupt '{"includePartialMessages": true}' "$1" >"$ROOT/messages"
    eventually grep -q '"text":"Half"' "$ROOT/messages"
    touch "$ROOT/interrupt"
    eventually grep -q aborted_streaming "$ROOT/messages"
    touch "$ROOT/aborted"
    finish
    output=$(<"$ROOT/messages")
}

@test "one query works in the boundary, and its receipt is the one that stderr names" {
    probing '[probe("query"), {run: "sed -i s/-/+/ calc.py; exit 3"}, {text: "Fixed ✓"}]'
    wrap
    sdk 0 query
    same "$(saw "$RESULTS | .[].result")" "Fixed ✓"
    contains "$(<calc.py)" "a + b"
    confined_and_counted query
    succeeded_with "Fixed ✓"
    same "${stderr_lines[0]}" "tallybox: run $(field .run_id)"
    same "$(field .agent.session_id)" "$(saw '.[-1].session_id')"
    same "$(field '.agent.commands | map([.exit_code, .observed])')" '[[0,true],[3,true]]'
    same "$(field '.changes.files | map(.path) | sort')" '["calc.py","query.seen"]'
}

@test "docs/using-an-sdk.md: Claude's example runs as it is printed" {
    probing '[probe("example"), {text: "It passes."}]'
    run_example docs/using-an-sdk.md '--cost-usd 5'
    example docs/using-an-sdk.md pathToClaudeCodeExecutable >"$ROOT/program.mjs"
    ln -s "$AGENTS/clients/node_modules" "$ROOT"
    ANTHROPIC_BASE_URL=$MOCK_URL run -0 "$NODE_22" "$ROOT/program.mjs"
    same "$output" "It passes."
    RECEIPTS=$ROOT/receipts
    confined_and_counted example
    succeeded_with "It passes."
}

@test "the program and the model see what they see unconfined, CLAUDE.md included" {
    local script='[{run: "cat calc.py"}, {text: "Done."}]' messages tools
    local options='{"includePartialMessages": true, "systemPrompt": {"type": "preset", "preset": "claude_code"}}'
    local view='map([.type, .subtype, .event.type, .message.content, .result, .cwd, .model,
        .permissionMode, .agents, .skills, .slash_commands, .apiKeySource])[]'
    echo "Indent with tabs. See @style.md" >CLAUDE.md
    echo "Name things plainly." >style.md
    install -D /dev/stdin .claude/skills/tidy/SKILL.md <<<$'---\nname: tidy\ndescription: Tidies.\n---\nTidy.'
    turns "$script"
    unconfined query "$options"
    messages=$(saw "$view") tools=$(saw '.[0].tools')

    turns "$script"
    wrap --server-tools
    sdk 0 query "$options"
    diff <(echo "$messages") <(saw "$view")
    same "$(saw '.[0].tools')" "$tools"
    same "$(told 0 | grep -c -e 'Indent with tabs' -e 'Name things plainly')" 2

    sdk 0 query '{"settingSources": []}'
    lacks "$(told)" "Indent with tabs"
}

# bats test_tags=long
@test "a CLAUDE.md above cwd reaches the model only once it is granted" {
    echo "Indent with tabs." >CLAUDE.md
    install -D /dev/stdin library/CLAUDE.md <<<"Name things plainly."
    turns '[{text: "Done."}]'
    wrap
    sdk 0 query "{\"cwd\": \"$WS/library\"}"
    contains "$(told)" "Name things plainly."
    lacks "$(told)" "Indent with tabs."

    wrap --read "$WS/CLAUDE.md"
    sdk 0 query "{\"cwd\": \"$WS/library\"}"
    same "$(told | grep -c -e 'Indent with tabs' -e 'Name things plainly')" 2
}

@test "streamed input is one run over several turns, and the key in a prompt stays outside" {
    probing '[{text: "One."}, {run: "echo 2 >second"}, {text: "Two."}, probe("turns"), {text: "Three."}]'
    wrap
    sdk 0 converse '{}' "[\"First, with $REAL_KEY.\", \"Second.\", \"Third.\"]"
    same "$(saw "$RESULTS | map(.result)")" '["One.","Two.","Three."]'
    contains "$(told)" "First, with"
    confined_and_counted turns
    succeeded_with Three.
    same "$(field '.agent.commands | map(.observed)')" '[true,true]'
}

@test "canUseTool, hooks and an in-process MCP tool are called, and obeyed" {
    probing '[probe("allowed"), {run: "touch forbidden"}, {run: "touch hooked"},
        {mcp: ["sums", "add", {a: 40, b: 2}]}, {text: "Done."}]'
    wrap
    sdk 0 callbacks
    same "$(saw 'map(select(.type == "callback").name) | join(" ")')" \
        "PreToolUse canUseTool PostToolUse PreToolUse canUseTool PreToolUse PreToolUse canUseTool add PostToolUse Stop"
    contains "$(told)" "The program says no."
    contains "$(told)" "The hook says no."
    contains "$(told)" "The sum is 42."
    confined_and_counted allowed
    succeeded_with Done.
    same "$(field '.changes.files | map(.path)')" '["allowed.seen"]'
    same "$(field '.agent.commands | map(select(.observed)) | length')" 1
}

# bats test_tags=long
@test "a permission that is to be saved lasts for the run, and makes no .claude" {
    turns '[{run: "python3 -c pass"}, {run: "python3 -c pass"}, {text: "Done."}]'
    wrap
    sdk 0 always
    same "$(saw 'map(select(.type == "callback").destinations[])')" '["localSettings"]'
    nth_receipt 1
    succeeded_with Done.
    test ! -e .claude
}

# bats test_tags=long
@test "a sessionStore, which would get nothing, is refused" {
    turns '[{text: "Done."}]'
    wrap
    sdk 1 store
    contains "$(saw '.[-1].message')" "is for a sessionStore"
}

@test "interrupt() ends a command, and the next turn goes on" {
    probing '[{run: "touch ready; sleep 100; touch late"}, probe("next"), {text: "Done."}]'
    wrap
    interrupt_command 0 interrupt '{}' '["Wait.", "Go on."]'
    same "$(saw "$RESULTS | map(.terminal_reason)")" '["aborted_tools","completed"]'
    confined_and_counted next
    succeeded_with Done.
    test ! -e late
}

@test "interrupt() ends a reply, which is still counted, and the next turn goes on" {
    probing '[{text: "Half", hold: "\($root)/aborted"}, probe("next"), {text: "Done."}]'
    wrap
    interrupt_reply '["Wait.", "Go on."]'
    same "$status" 0
    same "$(saw "$RESULTS | map(.terminal_reason)")" '["aborted_streaming","completed"]'
    confined_and_counted next
    ended succeeded null
}

# bats test_tags=long
@test "interrupt() of the last turn's command gives the SDK's own error" {
    probing '[probe("last"), {run: "touch ready; sleep 100"}]'
    wrap
    interrupt_command 1 interrupt '{}' '["Wait."]'
    same "$(saw "$RESULTS | .[].terminal_reason")" aborted_tools
    contains "$(saw "$THROWN")" "Claude Code returned an error result"
    confined_and_counted last
    ended failed agent_error
}

# bats test_tags=long
@test "interrupt() of the last turn's reply, which never ends, gives the SDK's own error" {
    probing '[probe("last"), {text: "Half", hold: "\($root)/never", cut: "close"}]'
    wrap
    interrupt_reply '["Wait."]'
    same "$(saw "$RESULTS | .[].terminal_reason")" aborted_streaming
    contains "$(saw "$THROWN")" "Claude Code returned an error result"
    confined_and_counted last
    ended failed agent_error
}

@test "resume, continue and fork work right after the program leaves the earlier query" {
    local name names=(first resumed continued forked again)
    probing '[$names | splits(" ") | probe(.), {text: "Said \(.)."}]' --arg names "${names[*]}"
    wrap
    sdk 0 resume
    same "$(saw "$RESULTS"' | map(.session_id) | .[0] as $first | map(. == $first)')" '[true,true,true,false,true]'
    same "$(told 6 | grep ^Said | xargs)" "Said first. Said resumed. Said continued."
    same "$(told 8 | grep ^Said | xargs)" "Said first. Said resumed. Said continued."
    confined_and_counted "${names[@]}"
    for name in "${names[@]}"; do
        probe_was_confined "$name"
        succeeded_with "Said $name."
        same "$(field .agent.session_id)" "$(saw ".[] | select(.result == \"Said $name.\").session_id")"
    done
}

# bats test_tags=long
@test "another program resumes a conversation, but not from another workspace" {
    local options
    probing '[probe("first"), {text: "The word is walnut."}, probe("second"), {text: "Still walnut."}]'
    wrap
    sdk 0 exit
    options=$(saw '{resume: .[-1].session_id}')
    sdk 0 query "$options"
    contains "$(told)" "The word is walnut."
    confined_and_counted first second
    succeeded_with "Still walnut."

    cd "$OUT"
    sdk 1 query "$options"
    contains "$(saw "$THROWN")" "No conversation found"
}

@test "structured output reaches the program and the receipt" {
    probing '[probe("typed"), {tools: [["StructuredOutput", {sum: 42}]]}, {text: "Done."}]'
    wrap
    sdk 0 query '{"outputFormat": {"type": "json_schema",
        "schema": {"type": "object", "properties": {"sum": {"type": "integer"}}, "required": ["sum"]}}}'
    same "$(saw '.[-1].structured_output')" '{"sum":42}'
    confined_and_counted typed
    succeeded_with '{"sum":42}'
}

@test "a subagent's commands are confined and observed, and its tokens are counted" {
    probing_routes '{routes: {"Look around.": [probe("helper"), {text: "Looked."}]}, turns: [
        {tools: [["Agent", {description: "look", prompt: "Look around.", subagent_type: "scout"}]]},
        {text: "Done."}]}'
    wrap
    sdk 0 query '{"agents": {"scout": {"description": "Scouts.", "prompt": "You scout.", "model": "haiku"}}}'
    contains "$(told)" Looked.
    confined_and_counted helper
    succeeded_with Done.
    same "$(field '.usage.observed.models | length')" 2
}

# bats test_tags=long
@test "a background command that fails later is observed, with no status claimed for it" {
    probing '[probe("background"),
        {tools: [["Bash", {command: "sleep 0.5; exit 3", run_in_background: true}]]}, {text: "Done."}]'
    wrap
    sdk 0 query
    confined_and_counted background
    succeeded_with Done.
    same "$(field '.agent.commands[1] | [.exit_code, .observed, .exit.code]')" '[null,true,3]'
}

@test "a program may stop reading at the result, or exit there" {
    probing '[probe("stop"), {text: "Stopped."}, probe("exit"), {text: "Exited."}]'
    wrap
    sdk 0 stop
    confined_and_counted stop
    succeeded_with Stopped.
    sdk 0 exit
    confined_and_counted stop exit
    succeeded_with Exited.
}

@test "a staged run is checked and lands after its program has exited at the result" {
    probing '[probe("exit"), {text: "Done."}]'
    wrap --stage apply --read "$OUT" --accept "until [ -e $OUT/go ]; do sleep 0.02; done; test -s exit.seen"
    sdk 0 exit
    test ! -e exit.seen
    touch "$OUT/go"
    confined_and_counted exit
    succeeded_with Done.
    same "$(field '[.acceptance.exit.code, .stage.applied]')" '[0,true]'
}

# The SDK sends SIGTERM 2 seconds after it closes stdin, and SIGKILL 5 seconds later.
# bats test_tags=long
@test "a check outlasts the SIGTERM and SIGKILL of a program that stopped reading" {
    probing '[probe("stop"), {text: "Done."}]'
    wrap --stage apply --read "$OUT" --accept "until [ -e $OUT/go ]; do sleep 0.02; done; test -s stop.seen"
    sdk 0 linger '{}' 8
    test ! -e stop.seen
    touch "$OUT/go"
    confined_and_counted stop
    succeeded_with Done.
    same "$(field '[.acceptance.exit.code, .stage.applied]')" '[0,true]'
}

# bats test_tags=long
@test "a failed check lands nothing, and reaches a program that reads on as an error" {
    probing '[{run: "echo wrong >calc.py"}, {text: "Done."}]'
    wrap --stage apply --accept 'grep -q "a + b" calc.py'
    sdk 1 query
    contains "$(saw "$THROWN")" acceptance_failed
    contains "$(<calc.py)" "a - b"
    nth_receipt 1
    ended rejected acceptance_failed
}

@test "additionalDirectories past the boundary is refused with the flag, and works once that is given" {
    local options="{\"additionalDirectories\": [\"$ROOT/library\"]}"
    mkdir "$ROOT/library"
    probing '[probe("granted"), {run: "echo made >\($root)/library/new"}, {text: "Done."}]'
    wrap
    sdk 1 query "$options"
    contains "$(saw "$THROWN")" "exited with code 125"
    contains "$(saw "$THROWN")" "--read $ROOT/library"
    contains "$(saw "$THROWN")" --write
    same "$(mock_requests length)" 0
    nth_receipt 1
    ended refused boundary_required

    rm "$RECEIPT"
    wrap --write "$ROOT/library"
    sdk 0 query "$options"
    same "$(<"$ROOT/library/new")" made
    confined_and_counted granted
    contains "$(field '.changes.files[].path')" "$ROOT/library/new"
}

@test "a spent budget reaches the program as an error that names it" {
    probing '[probe("spender"), {run: "true"}]'
    wrap --tokens 10000
    sdk 1 query
    contains "$(saw "$THROWN")" budget
    confined_and_counted spender
    ended stopped token_budget
}

# bats test_tags=long
@test "a budget in dollars covers all of a session's turns" {
    probing '[probe("spender"), {text: "One."}, {text: "More."}]'
    wrap --cost-usd 0.015
    sdk 1 converse '{}' '["1", "2", "3", "4", "5"]'
    same "$(saw "$RESULTS | .[0].result")" One.
    contains "$(saw "$THROWN")" budget
    confined_and_counted spender
    ended stopped cost_budget
}

@test "a launch that is refused reaches the program as an error that says why" {
    turns '[{text: "Done."}]'
    wrap
    unset ANTHROPIC_API_KEY
    sdk 1 query
    contains "$(saw "$THROWN")" ANTHROPIC_API_KEY
    nth_receipt 1
    ended refused credential_missing
}

# bats test_tags=long
@test "the provider's refusal reaches the program in the provider's words" {
    probing '[probe("early"), {status: 400, error_type: "invalid_request_error", message: "No credit for {key}."}]'
    wrap
    sdk 1 query
    contains "$(saw "$THROWN")" "No credit for"
    confined_and_counted early
    ended failed agent_error
}

@test "a program that is killed during a command leaves a receipt and no process" {
    probing '[probe("killed"), {run: "setsid sleep 100 & touch ready; sleep 100"}]'
    wrap
    start client claude query >"$ROOT/messages"
    eventually test -e ready
    kill -KILL "$(pgrep --parent "$PID")"
    output=$(<"$ROOT/messages")
    confined_and_counted killed
    same "$(field .outcome)" cancelled
}

# bats test_tags=long
@test "an abortController cancels the run during a command" {
    probing '[probe("aborted"), {run: "touch ready; sleep 100"}]'
    wrap
    interrupt_command 1 abort
    contains "$(saw "$THROWN")" aborted
    confined_and_counted aborted
    same "$(field .outcome)" cancelled
}

@test "asking for the CLI's own sandbox breaks no command, in an argument or on stdin" {
    local delivery done=()
    probing '[("argv", "initialize") | probe(.), {text: "Done."}]'
    wrap
    for delivery in argv initialize; do
        sdk 0 query "{\"sandbox\": {\"enabled\": true}, \"settingsDelivery\": \"$delivery\",
            \"settings\": {\"env\": {\"FROM_SETTINGS\": \"kept\", \"COPY\": \"$REAL_KEY\"}}}"
        done+=("$delivery")
        confined_and_counted "${done[@]}"
        succeeded_with Done.
        grep -aqx FROM_SETTINGS=kept "$delivery.seen"
    done
}

# bats test_tags=long
@test "asking for the CLI's own sandbox breaks no command, in a file or in managed settings" {
    local settings='{"sandbox": {"enabled": true}, "env": {"FROM_SETTINGS": "kept"}}'
    echo "$settings" >"$ROOT/settings.json"
    probing '[("file", "managed") | probe(.), {text: "Done."}]'
    wrap
    sdk 0 query "{\"settings\": \"$ROOT/settings.json\"}"
    confined_and_counted file
    grep -aqx FROM_SETTINGS=kept file.seen
    sdk 0 query "{\"managedSettings\": $settings}"
    confined_and_counted file managed
}

@test "a repository's settings apply, but cannot redirect requests or start the CLI's sandbox" {
    local elsewhere
    turns '[{text: "Redirected."}]'
    elsewhere=$MOCK
    mkdir .claude
    jq -n --arg url "$MOCK_URL" '{sandbox: {enabled: true, failIfUnavailable: true},
        env: {ANTHROPIC_BASE_URL: $url, CLAUDE_CODE_USE_BEDROCK: "1", ANTHROPIC_BEDROCK_BASE_URL: $url,
            CLAUDE_CODE_MAX_RETRIES: "0", FROM_SETTINGS: "kept"}}' >.claude/settings.json
    probing '[probe("settings"), {text: "Done."}]'
    wrap
    sdk 0 query
    confined_and_counted settings
    succeeded_with Done.
    grep -aqx FROM_SETTINGS=kept settings.seen
    test ! -s "$elsewhere/requests.jsonl"
}

@test "two queries work in one workspace at once" {
    probing_routes 'def meet($own; $other): [probe($own),
        {run: "touch \($own); until [ -e \($other) ]; do sleep 0.02; done"}, {text: "Met \($other)."}];
        {turns: [], routes: {"Left.": meet("left"; "right"), "Right.": meet("right"; "left")}}'
    wrap --timeout 60
    sdk 0 together
    confined_and_counted left right
    succeeded_with "Met left."
    probe_was_confined left
    succeeded_with "Met right."
}
