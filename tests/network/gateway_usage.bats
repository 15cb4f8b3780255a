#!/usr/bin/env bats
# Counting tokens, and keeping a budget.
# shellcheck disable=SC2016,SC2030,SC2031,SC2154
# bats file_tags=long

load ../support/common
load ../support/mocks
load ../support/network

STREAMS=('anthropic messages' 'openai responses' 'openai chat' 'gemini gemini')

@test "observed usage is what was served, in every API, streamed and plain" {
    local row endpoint
    for row in "${STREAMS[@]}"; do
        endpoint=${row#* }
        provider_start "${row% *}" '{"turns": [{"text": "hi", "repeat": 2}], "side": [{"text": "hi"}]}'
        run -0 client "./ask $endpoint && ./ask $endpoint &&
            ./ask ${endpoint/gemini/gemini-plain} '{\"model\": \"m\"}'"
        same "$(statuses)" '200 200 200'
        observed_is_served
        same "$(field '.usage | [.reported, (.observed | .requests, .models, .complete,
            .cache_read_tokens > 0)]')" '[null,3,["m"],true,true]'
    done
}

@test "a streamed completion's client gets the chunk of usage only if it asked for one" {
    provider_start openai '[{"text": "hi"}]'
    run -0 client './ask chat'
    lacks "$output" prompt_tokens
    contains "$output" $'"stop"}], "usage": null}\n\n\ndata: [DONE]'
    observed_is_served
    echo '{"model": "m", "stream": true, "stream_options": {"include_usage": true}}' >body
    run -0 client './ask chat @body'
    contains "$output" prompt_tokens
}

@test "a run with no provider has no usage, and one that never calls has used nothing" {
    run -0 box -- true
    same "$(field .usage)" null
    provider_start anthropic '[]'
    run -0 client true
    same "$(field '.usage.observed | [.requests, .total_tokens, .complete]')" '[0,0,true]'
}

@test "the receipt names the model that answered" {
    provider_start openai '[{"text": "hi", "model": "m-2026-01-01"}]'
    run -0 client './ask responses'
    same "$(field .usage.observed.models)" '["m-2026-01-01"]'
}

@test "an error reply and a count of tokens pass through, and cost nothing" {
    provider_start anthropic '[{"status": 429, "headers": {"retry-after": 7}}, {"text": "hi"}]'
    run -0 client './ask messages "" --include && ./ask messages &&
        ./ask messages "" --request-target /v1/messages/count_tokens'
    same "$(statuses)" '429 200 200'
    contains "$output" 'retry-after: 7'
    observed_is_served
}

@test "a reply that is compressed unasked is still counted" {
    provider_start anthropic '[{"text": "hi", "gzip": true}]'
    run -0 client './ask messages "{\"model\": \"m\"}" -H "Accept-Encoding: gzip, br"'
    contains "$output" '"text": "hi"'
    same "$(mock_requests '.[].headers["accept-encoding"]')" identity
    observed_is_served
}

@test "calls made at once are all counted" {
    provider_start anthropic '[{"text": "hi", "stall": 0.1}]'
    run -0 client 'for _ in $(seq 40); do ./ask messages >/dev/null & done; wait'
    same "$(field .usage.observed.requests)" 40
    observed_is_served
}

@test "a reply that is cut short rejects the run, unless that is allowed" {
    local row api endpoint cut
    for row in 'anthropic messages close' 'anthropic messages error' 'openai responses close' \
        'openai chat close' 'gemini gemini reset' 'gemini gemini eof'; do
        read -r api endpoint cut <<<"$row"
        provider_start "$api" "[{\"text\": \"hi\", \"cut\": \"$cut\", \"repeat\": 2}]"
        run -123 client "./ask $endpoint || true"
        ended rejected usage_incomplete
        observed_is_served
        run -0 client "./ask $endpoint || true" '{provider: {allow_incomplete_usage: true}}'
        same "$(field .usage.observed.complete)" false
    done
}

@test "the client sees a cut as a cut, and a request with no reply is not sent twice" {
    provider_start anthropic '[{"text": "hi"}, {"text": "hi", "cut": "close"}]'
    run -18 client './ask messages && sleep 0.2 && ./ask messages "{\"model\": \"m\"}" && ./ask messages'
    same "$(statuses) $(mock_requests length)" '200 502 200 3'
    same "$(field '.usage.observed | [.requests, .complete]')" '[3,false]'
}

@test "a whole reply without usage is usage_missing" {
    local row
    for row in "${STREAMS[@]}"; do
        provider_start "${row% *}" '[{"text": "hi", "usage": null}]'
        run -123 client "./ask ${row#* }"
        ended rejected usage_missing
        same "$(field .usage.observed.complete)" false
    done
}

@test "a reply is read to its end after the client hangs up and the command exits" {
    provider_start anthropic "[{\"text\": \"early\", \"hold\": \"$ROOT/go\"}]"
    client_contract './ask messages >reply & until grep -q early reply; do sleep 0.02; done'
    launch "$ROOT/contract.json"
    eventually grep -q 'waiting to count a reply' "$ROOT/stderr"
    touch "$ROOT/go"
    finish
    ended succeeded null
    observed_is_served
}

@test "a reply is counted when the client leaves before its first byte" {
    provider_start openai '[{"text": "hi", "delay": 2}]'
    run -0 client './ask responses "" --max-time 1 || true'
    same "$(statuses) $(field .usage.observed.requests)" '000 1'
    observed_is_served
}

@test "the wall limit ends the wait for a reply that never ends" {
    provider_start anthropic '[{"text": "hi", "stall": 600}]'
    run -124 client './ask messages >reply & until grep -q hi reply; do sleep 0.02; done' \
        '{limits: {wall_seconds: 3}}'
    ended stopped wall_limit
    same "$(field '.usage.observed | [.input_tokens, .complete]')" '[1001,false]'
}

@test "a spent budget stops the run, with the status at which each API's clients give up" {
    local row api endpoint refusal
    for row in 'anthropic messages 402 billing_error' 'openai chat 429 insufficient_quota' \
        'gemini gemini 402 FAILED_PRECONDITION'; do
        read -r api endpoint refusal <<<"$row"
        provider_start "$api" '[{"text": "hi", "repeat": 2}]'
        run -124 client "./ask $endpoint && ./ask $endpoint '' --include" '{limits: {tokens: 10}}'
        ended stopped token_budget
        same "$(statuses) $(mock_requests length)" "200 ${refusal% *} 1"
        contains "$output" "\"${refusal#* }\""
        contains "$output" 'x-should-retry: false'
        observed_is_served
    done
}

@test "a budget is spent at exactly its size, and the last reply may overshoot it" {
    provider_start openai '[{"text": "hi", "usage": [60, 20, 40, 0]}]'
    run -124 client './ask responses && ./ask responses' '{limits: {tokens: 100}}'
    run -0 client './ask responses && ./ask responses' '{limits: {tokens: 101}}'
    same "$(field .usage.observed.total_tokens)" 200
}

@test "under a budget, calls made at once go out one at a time" {
    provider_start openai '[{"text": "hi", "usage": [60, 20, 40, 0], "stall": 0.2}]'
    run -124 client 'for _ in $(seq 12); do ./ask responses >/dev/null & done; wait' \
        '{limits: {tokens: 250}}'
    same "$(mock_requests length) $(field .usage.observed.total_tokens)" '3 300'
}

@test "a command that keeps asking after its budget is ended" {
    provider_start anthropic '[{"text": "hi"}]'
    run -124 client 'while :; do ./ask messages >/dev/null; sleep 0.1; done' '{limits: {tokens: 10}}'
    ended stopped token_budget
    same "$(mock_requests length)" 1
}

@test "hanging up does not dodge the budget" {
    provider_start anthropic '[{"text": "early", "stall": 1}]'
    run -124 client './ask messages >reply & until grep -q early reply; do sleep 0.02; done
        kill $! && ./ask messages' '{limits: {tokens: 4250}}'
    same "$(statuses)" 402
    observed_is_served
}

@test "a budget admits nothing after a reply that could not be counted" {
    provider_start openai '[{"text": "hi", "usage": null}]'
    run -123 client './ask responses && ./ask responses' '{limits: {tokens: 1000000}}'
    ended rejected usage_missing
    same "$(statuses) $(mock_requests length)" '200 429 1'
}
