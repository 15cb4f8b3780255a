#!/usr/bin/env bats
# A qualified CLI whose stream then lacks evidence or lies. Stand-ins play all five lanes.
# shellcheck disable=SC2016,SC2154
# bats file_tags=long

load ../support/common
load ../support/agents

ALL_LANES=("${METERED_LANES[@]}" cursor)
IS_LAST='(.type | IN("result", "turn.completed", "agent_settled"))'

setup() {
    common_setup
    share_qualifications
}

use_qualified_stand_in() {
    use_stand_in "$1"
    if [[ $1 == cursor ]]; then
        tallybox qualify cursor --live >/dev/null
    else
        turns '[{text: "Done.", repeat: 20}]'
    fi
}

# before_the_end EVENT: a filter that adds the event.
before_the_end() {
    echo "if $IS_LAST then ($1), . else . end"
}

@test "a stream that names no session, or no model, is identity_missing" {
    for lane in "${ALL_LANES[@]}"; do
        use_qualified_stand_in "$lane"
        run -0 agent_with_fault .
        run -123 agent_with_fault 'del(.session_id, .thread_id, .id)'
        ended rejected identity_missing
        [[ $lane != codex ]] || continue
        run -123 agent_with_fault 'del(.model, .message.model)'
        ended rejected identity_missing
    done
}

@test "a stream that names another model, effort or version is identity_mismatch" {
    local -A faults=(
        [claude-code]='.model = "other"'
        [codex]=$(before_the_end '{type: "item.completed",
            item: {type: "error", message: "model rerouted: a -> b"}}')
        [pi]='.message.model = "other"'
        [gemini-cli]='.model = "other"'
        [cursor]='.model = "Auto"')
    for lane in "${ALL_LANES[@]}"; do
        use_qualified_stand_in "$lane"
        run -123 agent_with_fault "${faults[$lane]}"
        ended rejected identity_mismatch
    done
    use_qualified_stand_in claude-code
    run -123 agent_with_fault '.claude_code_version = "1.0.0"'
    contains "$output" "the version 1.0.0, not 9.8.7"
    use_qualified_stand_in pi
    run -123 agent_with_fault '.message.thinkingLevel = "low"' '{agent: {effort: "high"}}'
    contains "$output" "the effort low, not high"
}

@test "a stream without usage is usage_missing" {
    for lane in "${ALL_LANES[@]}"; do
        use_qualified_stand_in "$lane"
        run -123 agent_with_fault \
            'del(.usage, .stats, .message.usage, .model_usage_since_last_result)'
        ended rejected usage_missing
        same "$(field .usage.reported)" null
    done
}

@test "reported usage that is one token off is usage_mismatch" {
    for lane in "${METERED_LANES[@]}"; do
        use_qualified_stand_in "$lane"
        run -123 agent_with_fault '(.. | objects | (.outputTokens, .output_tokens, .output,
            .total_tokens) | numbers) -= 1'
        ended rejected usage_mismatch
        same "$(field '.usage | .observed.total_tokens - .reported.total_tokens')" 1
    done
}

@test "a stream that stops before its last event is result_missing" {
    for lane in "${ALL_LANES[@]}"; do
        use_qualified_stand_in "$lane"
        run -123 --separate-stderr agent_with_fault "select($IS_LAST | not)"
        ended rejected result_missing
        same "$output" ""
    done
}

@test "a subagent that ran rejects the run" {
    local -A events=(
        [claude-code]='{type: "system", subtype: "task_started", task_type: "local_workflow"}'
        [codex]='{type: "item.completed", item: {type: "collab_tool_call", tool: "spawn_agent"}}'
        [pi]='{type: "tool_execution_start", toolName: "subagent"}'
        [gemini-cli]='{type: "tool_use", tool_name: "invoke_agent"}'
        [cursor]='{type: "tool_call", subtype: "completed",
            tool_call: {taskToolCall: {result: {success: {agentId: "a"}}}}}')
    for lane in "${ALL_LANES[@]}"; do
        use_qualified_stand_in "$lane"
        run -123 agent_with_fault "$(before_the_end "${events[$lane]}")"
        ended rejected delegation_attempted
    done
}

@test "Gemini CLI's claim of success after a warning is not believed" {
    use_qualified_stand_in gemini-cli
    run -1 agent_with_fault "$(before_the_end '{type: "error", severity: "warning", message: "Loop"}')"
    ended failed agent_error
}

@test "a CLI that exits badly after a good stream has failed" {
    for lane in "${ALL_LANES[@]}"; do
        use_qualified_stand_in "$lane"
        run -1 agent '{env: {STAND_IN_AFTER: "echo out of memory >&2; exit 7"}}'
        ended failed agent_error
        contains "$(field .message)" "exited with status 7: out of memory"
    done
}

@test "a CLI that stays alive after its result is ended, and the run succeeds" {
    for lane in "${ALL_LANES[@]}"; do
        use_qualified_stand_in "$lane"
        run -0 agent '{limits: {grace_seconds: 0.2},
            env: {STAND_IN_AFTER: "trap \"\" TERM; setsid sleep 1007 & sleep 1007"}}'
        ended succeeded null
        no_process_with "sleep 1007"
    done
}

@test "an agent gets the end of stdin while the caller holds its own open" {
    use_qualified_stand_in cursor
    mkfifo "$ROOT/held"
    exec 8<>"$ROOT/held"
    echo "not for the agent" >&8
    run -0 agent '{agent: {prompt: "Run `cat >got`."}, env: {STAND_IN_AFTER: "cat >>got"}}' <&8
    same "$(<got)" ""
    read -r line <&8
    same "$line" "not for the agent"
}

@test "lines that are not events, and events of unknown kinds, are passed over" {
    for lane in "${ALL_LANES[@]}"; do
        use_qualified_stand_in "$lane"
        run -0 agent_with_fault '"Warning: {", "", "[1]", "{\"type\":", {type: "new", x: "\u0000"}, .'
    done
}

@test "a line of 200 MB is read in bounded memory" {
    use_qualified_stand_in claude-code
    cat >long.sh <<'END'
printf '{"type":"user","text":"'
head -c 200000000 /dev/zero | tr '\0' x
printf '","parent_tool_use_id":"after the long text"}\n'
touch printed
until [ -e go ]; do sleep 0.05; done
END
    agent_contract '{stage: "off", env: {STAND_IN_AFTER: "sh long.sh"}, limits: {grace_seconds: 100}}'
    start tallybox run --receipt "$RECEIPT" "$ROOT/contract.json"
    eventually test -e printed
    local peak_kib
    peak_kib=$(awk '/^VmHWM/ { print $2 }' "/proc/$(pgrep -P "$PID")/status")
    touch go
    finish
    ended rejected delegation_attempted
    [[ ${TALLYBOX_SANITIZED:-} ]] || ((peak_kib < 32 * 1024))
}

@test "reported commands past the limit on their number or size are dropped, and the receipt says so" {
    use_qualified_stand_in claude-code
    local row count size kept
    for row in '10000 1 [10000,false]' '10001 1 [10000,true]' '9 500000 [8,true]'; do
        read -r count size kept <<<"$row"
        run -0 agent_with_fault "$(before_the_end "range($count) as \$n | {type: \"assistant\",
            message: {content: [{type: \"tool_use\", id: \"call\\(\$n)\", name: \"Bash\",
                                 input: {command: (\"x\" * $size)}}]}}")"
        same "$(field '.agent | [(.commands | length), .commands_truncated]')" "$kept"
    done
}

@test "an answer too long to keep is refused, not cut" {
    use_qualified_stand_in claude-code
    run -123 --separate-stderr agent_with_fault '.result = "x" * 5000000'
    ended rejected result_missing
    same "$output" ""
    contains "$stderr" "have it write a file"
}
