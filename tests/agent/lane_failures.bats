#!/usr/bin/env bats
# How a run fails, shown with each real CLI. lane_streams.bats has what only a stand-in can do.
# shellcheck disable=SC2016,SC2154
# bats file_tags=long

load ../support/common
load ../support/agents

setup() {
    common_setup
    share_qualifications
}

@test "a refused key fails the run, whatever the CLI's exit status" {
    for lane in "${METERED_LANES[@]}"; do
        use_lane "$lane"
        turns '[{status: 401, message: "bad key"}]'
        run -1 --separate-stderr agent
        ended failed agent_error
        same "$output" ""
        contains "$(field .message)" "bad key"
        [[ $lane != pi ]] || same "$(field .exit.code)" 0
    done
}

@test "each CLI stops by itself at the first request after limits.tokens is spent" {
    for lane in "${METERED_LANES[@]}"; do
        use_lane "$lane"
        turns '[{run: "echo >>ran", repeat: 5}, {text: "Done."}]'
        run -124 --separate-stderr agent '{stage: "off", limits: {tokens: 500}}' --stream
        ended stopped token_budget
        same "$(mock_requests length) $(wc -l <ran)" "1 1"
        same "$(field ".usage.observed | $TOKENS")" "$(mock_served)"
        # Its own stream ends with the gateway's answer, and shows no retry.
        tail -n 4 <<<"$output" | grep -qE "token budget is spent|Quota exceeded"
        run -1 grep -E 'api_retry|Reconnecting|auto_retry|Retrying' <<<"$output$stderr"
    done
}

@test "a provider that answers with another model is a mismatch" {
    for lane in "${METERED_LANES[@]}"; do
        use_lane "$lane"
        turns '[{text: "Done.", model: "cheaper-model"}]'
        run -123 agent
        ended rejected identity_mismatch
        contains "$(field .usage.observed.models)" cheaper-model
    done
}

@test "a CLI that swaps the model or the effort never reaches the provider" {
    use_lane gemini-cli
    turns '[{text: "Done."}]'
    run -123 agent '{agent: {model: "gemini-3.5-flash"},
        provider: {models: ["gemini-3.5-flash", "gemini-3.8-flash"]}}'
    ended rejected identity_mismatch
    contains "$output" gemini-3.8-flash
    same "$(mock_requests length)" 0

    use_lane claude-code
    turns '[{text: "Done."}]'
    run -123 agent '{agent: {effort: "xhigh"}}'
    ended rejected identity_mismatch
    contains "$output" "the effort high, not xhigh"
    same "$(mock_requests length)" 0
}

@test "a reply without usage is usage_missing" {
    for lane in "${METERED_LANES[@]}"; do
        use_lane "$lane"
        turns '[{text: "Done.", usage: null}]'
        run -123 agent
        ended rejected usage_missing
        same "$(field .usage.observed.complete)" false
    done
}

@test "a reply that is cut short rejects a run that recovers from it, unless that is allowed" {
    local cut='[{text: "Half", cut: ({anthropic: "close", gemini: "eof"}[$api] // true)},
        {text: "Whole."}]'
    for lane in "${METERED_LANES[@]}"; do
        use_lane "$lane"
        turns "$cut" --arg api "$API"
        run -123 agent
        ended rejected usage_incomplete
    done
    use_lane codex
    turns "$cut" --arg api "$API"
    run -0 --separate-stderr agent '{provider: {allow_incomplete_usage: true}}'
    same "$output $(field .usage.observed.complete)" "Whole. false"
}

@test "a run that ends without an answer is result_missing" {
    for lane in "${METERED_LANES[@]}"; do
        use_lane "$lane"
        turns '[{text: "Starting.", run: "true"}, {text: "", repeat: 5}]'
        run -123 agent
        ended rejected result_missing
    done
}

@test "a denied attempt to delegate rejects the run" {
    for lane in "${METERED_LANES[@]}"; do
        use_lane "$lane"
        turns '[{delegate: true}, {text: "I did it myself."}]'
        run -123 agent
        ended rejected delegation_attempted
        same "$(mock_requests length)" 2
    done
}

@test "an attempt to delegate from Codex's JavaScript rejects the run" {
    use_lane codex
    turns '[{calls: [{name: "exec", input: "await tools.spawn_agent({message: \"Hello.\"})"}]},
        {text: "I did it myself."}]'
    run -123 agent
    ended rejected delegation_attempted
}

@test "a second client started from the shell is refused, and rejects the run" {
    local -A clients=(
        [claude-code]='$CLAUDE_CODE_EXECPATH -p'
        [codex]='/proc/$PPID/exe exec --skip-git-repo-check'
        [pi]="/proc/\$PPID/exe $AGENTS/pi/node_modules/*/pi-coding-agent/dist/bundle/cli.js \\
            -p --agent-dir /tallybox/agent/.pi --provider tallybox"
        [gemini-cli]="env -u GEMINI_CLI_IN_SHELL /proc/\$PPID/exe \\
            $AGENTS/gemini-cli/node_modules/*/*/bundle/gemini.js")
    for lane in "${METERED_LANES[@]}"; do
        use_lane "$lane"
        turns '[{run: "echo Hello. | \($client) --model \($model) >second 2>&1"}, {text: "Done."}]' \
            --arg client "${clients[$lane]}" --arg model "$MODEL"
        run -123 agent '{stage: "off"}'
        ended rejected delegation_attempted
        same "$(mock_requests length)" 2
        contains "$(<second)" "delegation to another agent is not allowed"
    done
}

@test "a second client that poses as the first is counted, and the usage does not agree" {
    use_lane claude-code
    cat >pose.sh <<'END'
curl -sS "$ANTHROPIC_BASE_URL/v1/messages" -H "x-api-key: $ANTHROPIC_API_KEY" \
    -H "x-claude-code-session-id: $CLAUDE_CODE_SESSION_ID" -d '{"model": "claude-sonnet-4-6"}'
END
    turns '[{run: "sh pose.sh"}, {text: "Done."}]'
    run -123 agent
    ended rejected usage_mismatch
    same "$(field ".usage.observed | $TOKENS")" "$(mock_served)"
    same "$(field .usage.observed.requests)" 3
}

@test "max_turns fails a run that goes on too long" {
    for lane in claude-code gemini-cli; do
        use_lane "$lane"
        turns '[{run: "true", repeat: 5}, {text: "Done."}]'
        run -1 agent '{agent: {max_turns: 2}}'
        ended failed agent_error
        same "$(mock_requests length)" 2
    done
}

@test "Gemini CLI in a loop is ended, and has failed" {
    use_lane gemini-cli
    turns '[{run: "true", repeat: 500}, {text: "Done."}]'
    run -1 agent
    ended failed agent_error
    contains "$output" "is in a loop"
    (($(mock_requests length) < 500))
}

@test "Pi's reply that runs out of room fails the run" {
    use_lane pi
    turns '[{text: "Half an ans", incomplete: "max_output_tokens"}]'
    run -1 agent
    ended failed agent_error
}

@test "a cancelled agent leaves no process, and a receipt with the usage so far" {
    for lane in "${METERED_LANES[@]}"; do
        use_lane "$lane"
        turns '[{run: "touch started; exec -a \($root)/sleeper sleep 100"}, {text: "Done."}]'
        agent_contract '{stage: "off"}'
        start tallybox run --receipt "$RECEIPT" "$ROOT/contract.json"
        eventually test -e started
        kill -TERM "$PID"
        finishes 143
        ended cancelled cancelled
        same "$(field ".usage.observed | $TOKENS")" "$(mock_served)"
        no_process_with "$ROOT/sleeper"
    done
}
