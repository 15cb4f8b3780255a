#!/usr/bin/env bats
# What real providers and clients do on the wire, and the gateway must get through.
# shellcheck disable=SC2016,SC2030,SC2031,SC2154

load ../support/common
load ../support/mocks
load ../support/network
load ../support/agents

@test "a stream that holds only an error costs nothing, in every API, also under a budget" {
    local row api endpoint events
    for row in 'anthropic messages {"type":"ping"} {"type":"error"}' \
        'openai responses {"type":"response.created"} {"type":"error"} {"type":"response.failed"}' \
        'openai chat {"error":{"code":429}}' 'gemini gemini {"error":{"code":503}}'; do
        read -r api endpoint events <<<"$row"
        provider_start "$api" "$(jq -s '[{raw: map("data: \(.)\n\n")}, {text: "hi"}]' <<<"$events")"
        run -0 client "./ask $endpoint && ./ask $endpoint" '{limits: {tokens: 1}}'
        same "$(field '.usage.observed | [.requests, .complete, .upper_bound == .total_tokens]')" \
            '[2,true,true]'
        observed_is_served
    done
}

@test "a compressed request is checked, forwarded as plain text, and counted" {
    provider_start openai '[{"text": "hi"}]'
    seq 200000 | jq -sc '{model: "m", input: tostring}' >body
    head -c 99 body | gzip >./gzip
    tail -c +100 body | gzip >>./gzip
    zstd --quiet body -o zstd
    python3 -c 'import sys, zlib; sys.stdout.buffer.write(zlib.compress(open("body", "rb").read()))' >deflate
    echo '{"model": "dear"}' | gzip >dear
    run -123 client 'for way in gzip zstd deflate; do ./ask responses @$way -H "Content-Encoding: $way"
        done; ./ask responses @dear -H "Content-Encoding: gzip"' '{provider: {models: ["m"]}}'
    same "$(statuses)" '200 200 200 400'
    ended rejected identity_mismatch
    same "$(mock_requests 'map([.headers["content-encoding"], (.body.input | length)]) | unique')" \
        "[[null,$(jq '.input | length' body)]]"
    observed_is_served
}

@test "a body that unpacks past the limit gets 413, and a damaged one is named" {
    provider_start anthropic '[{"text": "hi"}]'
    head -c 1G /dev/zero | zstd --quiet --fast >huge
    run -0 client './ask messages @huge -H "Content-Encoding: zstd" && ./ask messages'
    same "$(statuses)" '413 200'
    contains "$output" 'it takes 64 MiB in one, unpacked'

    echo '{"model": "m"}' | gzip | head -c -4 >short
    run -123 client './ask messages @short -H "Content-Encoding: gzip"'
    contains "$output" 'identity_missing: the gateway cannot tell what a request asks for: its body is damaged'
    same "$(mock_requests length)" 1
}

@test "a Gemini request is read to its end past 70 MiB of inline data, and may name a tuned model" {
    provider_start gemini '{"turns": [], "side": [{"text": "hi"}]}'
    { printf '{"contents": [{"parts": [{"inlineData": {"data": "' && head -c 70M /dev/zero | tr '\0' A &&
        printf '"}}]}], "tools": [{"googleSearch": {}}]}'; } >body
    run -123 client './ask gemini @body'
    contains "$output" 'provider-side tool (googleSearch)'

    run -0 client './ask gemini {} --request-target /v1beta/tunedModels/ours:generateContent' \
        '{provider: {models: ["tunedModels/ours"]}}'
    same "$(statuses)" 200
    observed_is_served
}

@test "a list of models passes with the real key, and is no model call" {
    provider_start openai '[]'
    run -0 client 'curl -s -H "Authorization: Bearer $OPENAI_API_KEY" "$OPENAI_BASE_URL/models?limit=2&x=1"
        curl -s $OPENAI_BASE_URL/models'
    contains "$output" '"data": [{"id": "m"}]'
    contains "$output" 'wrong key'
    same "$(mock_requests 'map([.method, .path, .headers.authorization])')" \
        "[[\"GET\",\"/v1/models?limit=2\",\"Bearer $KEY\"]]"
    same "$(field .usage.observed.requests)" 0
}

@test "the contract chooses the workspace that pays, and the client cannot" {
    provider_start anthropic '[{"text": "hi"}]'
    run -0 client './ask messages "" -H "anthropic-workspace-id: other"' '{provider: {project: "wrk_1"}}'
    same "$(mock_requests '.[].headers["anthropic-workspace-id"]')" wrk_1
}

@test "a new type of tool passes once the contract says that the client runs it" {
    provider_start anthropic '[{"text": "hi"}]'
    echo '{"model": "m", "tools": [{"type": "camera_20270101"}]}' >body
    run -123 client './ask messages @body'
    contains "$output" 'add its type to provider.client_tools'
    run -0 client './ask messages @body' '{provider: {client_tools: ["camera_20270101"]}}'
    same "$(statuses)" 200
}

@test "a tool that a stored conversation made the provider run rejects the run" {
    provider_start openai "$(jq -n '[{raw: [{output: [{type: "web_search_call"}],
        usage: {input_tokens: 1, output_tokens: 1}} | tojson]}]')"
    echo '{"model": "m", "conversation": "conv_1"}' >body
    run -123 client './ask responses @body'
    contains "$output" 'boundary_required: the provider ran a tool of its own (web_search_call)'
    run -0 client './ask responses @body' '{provider: {server_tools: true}}'
}

@test "a key file is read for each call, and a broken one leaves the last key in use" {
    provider_start anthropic '[{"text": "hi"}, {"status": 401, "message": "bad {key}"}]'
    echo made-up-first >"$OUT/1"
    ln -s 1 "$OUT/key"
    client_contract 'for step in 1 2 3 4; do until [ -e go$step ]; do sleep 0.02; done
        ./ask messages "" --include >>replies; touch did$step; done' '{provider: {key_file: "\($out)/key"}}'
    launch "$ROOT/contract.json"
    step() {
        touch "go$1" && eventually test -e "did$1"
    }
    step 1
    echo made-up-second >"$OUT/new" && mv "$OUT/new" "$OUT/1" && step 2
    echo made-up-third >"$OUT/2" && ln -sf 2 "$OUT/key" && step 3
    : >"$OUT/2" && step 4
    finishes 0
    same "$(mock_requests 'map(.headers["x-api-key"][8:])')" '["first","second","third","third"]'
    contains "$(<"$ROOT/stderr")" "the earlier key stays in use: $OUT/1 is empty"
    contains "$(<"$ROOT/stderr")" "the provider refused the credential from $OUT/1 (401)"
    lacks "$(<replies)" made-up
    lacks "$(<replies)" x-should-retry
}

@test "a run cannot put a key of its own in the place of a key file in its workspace" {
    provider_start anthropic '[{"text": "hi"}]'
    mkdir -p keys/old
    echo "$KEY" >keys/old/key
    run -0 client 'mv keys/old keys/older; mv keys gone; mkdir -p keys/old; echo own >keys/old/key
        ./ask messages' '{provider: {key_file: "keys/old/key"}}'
    same "$(mock_requests '.[].headers["x-api-key"]')" "$KEY"
}

@test "a client may retry a refused key from a file three times" {
    provider_start anthropic '[{"status": 401}]'
    echo "$KEY" >"$OUT/key"
    run -0 client 'for _ in 1 2 3 4; do ./ask messages "" --include | grep -c x-should-retry; done >told' \
        '{provider: {key_file: "\($out)/key"}}'
    same "$(xargs <told)" '0 0 0 1'
}

@test "a router's name for an agent's model is fine, and any other needs an alias" {
    use_stand_in codex
    turns '[{text: "Done.", model: "openai/gpt-6.2-sol"}]'
    run -0 agent
    same "$(field .usage.observed.models)" '["openai/gpt-6.2-sol"]'
    turns '[{text: "Done.", model: "house-blend"}]'
    run -123 agent
    contains "$output" 'add it to provider.aliases'
    run -0 agent '{provider: {aliases: {"house-blend": $model}}}'

    local fault='(.usage.output_tokens | numbers) -= 1'
    turns '[{text: "Done."}]'
    run -123 agent_with_fault "$fault" '{provider: {allow_incomplete_usage: true}}'
    ended rejected usage_mismatch
    run -0 agent_with_fault "$fault" '{agent: {on_usage_mismatch: "record"}}'
    same "$(field '.usage | .observed.total_tokens - .reported.total_tokens')" 1
}
