#!/usr/bin/env bats
# Over 1,000 calls to providers that cut, stall, throttle and err at random. The seeds are fixed.
# shellcheck disable=SC2016,SC2030,SC2031,SC2154

load ../support/common
load ../support/network
load ../support/agents

setup_file() {
    share_qualifications
}

LOOSE='provider: {allow_incomplete_usage: true}'

# A provider bills a reply that it cuts in full, which is the worst case.
served_is_within_bounds() {
    local served
    served=$(mock_requests 'map((.billed // .tokens).total_tokens) | add')
    echo "served $served: $(field '.usage.observed | del(.by_model)')"
    same "$(field ".usage.observed | [.total_tokens <= $served, $served <= .upper_bound,
        .complete == (.total_tokens == .upper_bound), ([.by_model[].total_tokens] | add) == .total_tokens]")" \
        '[true,true,true,true]'
    same "$(field .usage.observed.requests)" "$(mock_requests 'map(select(.method == "POST")) | length')"
}

# soak API URL BODY [PROVIDER_MEMBERS]: four runs of 50 calls, two of them under a budget.
soak() {
    local seed
    cp "$TESTS/network/clients/hurried.py" .
    for seed in 1 2 3 4; do
        provider_start "$1" "$(jq -n '[range(50) | {text: "Hello."}]' |
            python3 "$TESTS/network/faulty_turns.py" "$1" "$seed$2" --hurried)"
        run -0 client "python3 hurried.py $2 50 '$3'" \
            "{$LOOSE, limits: {tokens: [null, 10000000][$seed % 2]}} * {provider: {${4-}}}"
        contains "$output" whole
        contains "$output" HTTPError
        served_is_within_bounds
        kill "$MOCK_PID"
    done
}

@test "200 calls to Anthropic's API" {
    soak anthropic '$ANTHROPIC_BASE_URL/v1/messages' '{"model": "m", "stream": true, "max_tokens": 500}'
}

@test "200 calls to Bedrock" {
    AWS_BEARER_TOKEN_BEDROCK=$KEY soak anthropic \
        '$ANTHROPIC_BEDROCK_BASE_URL/model/m/invoke-with-response-stream' '{"max_tokens": 500}' \
        'platform: "bedrock", region: "us-east-1"'
}

@test "200 calls to OpenAI's Responses" {
    soak openai '$OPENAI_BASE_URL/responses' '{"model": "m", "stream": true, "max_output_tokens": 500}'
}

@test "200 calls to OpenAI's Chat Completions" {
    soak openai '$OPENAI_BASE_URL/chat/completions' '{"model": "m", "stream": true, "max_tokens": 500}'
}

@test "200 calls to Gemini's API" {
    soak gemini '$GOOGLE_GEMINI_BASE_URL/v1beta/models/m:streamGenerateContent?alt=sse' \
        '{"generationConfig": {"maxOutputTokens": 500}}'
}

@test "a run that its CLI finishes through such faults succeeds" {
    local lane seed finished
    for lane in claude-code codex; do
        finished=0
        for seed in 1 2 3; do
            use_lane "$lane"
            turns '[range(5) | {run: "true"}] + [{text: "Done."}]'
            mock_start "$API" "$(python3 "$TESTS/network/faulty_turns.py" "$API" "$seed" <"$MOCK/script.json")"
            run agent "{$LOOSE}"
            served_is_within_bounds
            if [[ $(field .exit.code) == 0 ]]; then
                ended succeeded null
                finished=$((finished + 1))
            fi
        done
        echo "finished: $finished"
        ((finished))
    done
}

@test "a CLI that leaves a stalled reply and asks again succeeds, whether or not that reply ends" {
    local stall
    use_lane claude-code
    for stall in 3 600; do
        turns "[{text: \"Slow.\", delay: $stall}, {text: \"Done.\"}]"
        run -0 agent "{$LOOSE, env: {API_TIMEOUT_MS: \"2000\"}}"
        served_is_within_bounds
        same "$(field '.usage | .reported.total_tokens < .observed.upper_bound')" true
    done
}
