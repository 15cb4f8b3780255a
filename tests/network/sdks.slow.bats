#!/usr/bin/env bats
# The gateway between parts that others wrote: the providers' SDKs, and llama.cpp's server.
# shellcheck disable=SC2016,SC2030,SC2031,SC2154

load ../support/common
load ../support/mocks
load ../support/network

SDKS=$TALLYBOX_CACHE/providers/sdks
NODE=$TALLYBOX_CACHE/agents/pi/node
LLAMA=$TALLYBOX_CACHE/providers/llama/bin/llama-server
TURNS='{"turns": [{"text": "Hello."}], "side": [{"text": "Hello."}]}'

setup() {
    common_setup
    cp "$TESTS"/network/clients/*.mjs .
    ln -s "$SDKS/node_modules" node_modules
}

# sdk CLIENT MODEL RUN_FLAGS...: what the SDK counted must be what the gateway did.
sdk() {
    run -0 --separate-stderr box --read "$SDKS" --read "$NODE" "${@:3}" -- "$NODE/bin/node" sdks.mjs "$1" "$2"
    same "$(field '.usage.observed | [.total_tokens, .complete]')" "[${lines[-1]},true]"
}

# scripted CLIENT MODEL RUN_FLAGS...: the same, with the mock that is running.
scripted() {
    sdk "$@" --api "$API" --provider-url "$MOCK_URL"
    same "$(printf '%s\n' "${lines[@]:0:${#lines[@]}-1}" | sort -u)" Hello.
    observed_is_served
}

@test "Anthropic's SDK" {
    provider_start anthropic "$TURNS"
    scripted anthropic claude-sonnet-4-6
}

@test "Anthropic's SDK for Bedrock, with an API key and with a signature" {
    local model=us.anthropic.claude-haiku-4-5-20251001-v1:0 flags=(--platform bedrock --region us-west-2)
    provider_start anthropic "$TURNS"
    AWS_BEARER_TOKEN_BEDROCK=$KEY scripted bedrock "$model" "${flags[@]}"

    provider_start anthropic "$(jq --arg key "$KEY" '.aws_secret = $key' <<<"$TURNS")"
    export AWS_ACCESS_KEY_ID=MADEUP AWS_SECRET_ACCESS_KEY=$KEY AWS_SESSION_TOKEN=made-up-session
    scripted bedrock "$model" "${flags[@]}"
    local arn=arn:aws:bedrock:us-west-2:1:inference-profile/$model
    sdk bedrock "$arn" "${flags[@]}" --api anthropic --provider-url "$MOCK_URL"

    # The mock's check of a signature is right only if it also takes Amazon's own signer's.
    ANTHROPIC_BEDROCK_BASE_URL=$MOCK_URL run -0 "$NODE/bin/node" sdks.mjs bedrock "$arn"
    same "$(mock_requests 'map(.status) | [length, unique]')" '[9,[200]]'
}

@test "signatures are also right with a recent libcurl, which escapes paths itself" {
    local net curl=$TALLYBOX_CACHE/providers/llama/lib/libcurl.so.4
    [[ -z ${TALLYBOX_SANITIZED-} ]] || skip "the sanitizer's library must be loaded first"
    [[ -e $curl || ${CI-} ]] || skip "that libcurl needs micromamba"
    cp -r "$TALLYBOX_PREFIX" "$ROOT/prefix"
    net=$(find "$ROOT/prefix" -name tallybox-net)
    mv "$net" "$net.real"
    printf '#!/bin/sh\n[ -e %s ] && LD_PRELOAD=%s exec %s\n' "$curl" "$curl" "$net.real" >"$net"
    chmod +x "$net"
    PATH=$ROOT/prefix/bin:$PATH

    provider_start anthropic "$(jq --arg key "$KEY" '.aws_secret = $key' <<<"$TURNS")"
    AWS_ACCESS_KEY_ID=MADEUP AWS_SECRET_ACCESS_KEY=$KEY scripted bedrock \
        arn:aws:bedrock:us-west-2:1:inference-profile/us.anthropic.m-v1:0 --platform bedrock --region us-west-2
}

@test "Anthropic's SDK for Vertex" {
    provider_start anthropic "$TURNS"
    CLOUDSDK_AUTH_ACCESS_TOKEN=$KEY scripted vertex claude-haiku-4-5@20251001 \
        --platform vertex --region us-east5 --project ours
    same "$(field '.usage.observed.cost_usd > 0')" true
}

@test "Anthropic's SDK for Azure, whose key the gateway sends as that SDK does" {
    provider_start anthropic "$TURNS"
    export ANTHROPIC_FOUNDRY_API_KEY=$KEY
    scripted foundry claude-sonnet-4-6 --platform azure
    ANTHROPIC_FOUNDRY_BASE_URL=$MOCK_URL/anthropic run -0 "$NODE/bin/node" sdks.mjs foundry claude-sonnet-4-6
    same "$(mock_requests 'map([.path, .headers."x-api-key"]) | [length, (unique | length)]')" '[6,2]'
}

@test "Bedrock's address is the one that Amazon's SDK works out" {
    local url fips dual region count=0
    while read -r region fips dual url; do
        same "$(AWS_USE_FIPS_ENDPOINT=$fips AWS_USE_DUALSTACK_ENDPOINT=$dual tallybox plan --api anthropic \
            --platform bedrock --region "$region" -- true | jq -r .provider.url)" "$url"
        ((++count))
    done < <("$NODE/bin/node" costly.mjs addresses)
    same "$count" 32
}

@test "a premium tier that an SDK asks for is not priced as standard" {
    costly() {
        run -0 box --read "$SDKS" --read "$NODE" --api "$API" --provider-url "$MOCK_URL" --price m=1,1 \
            "${@:3}" -- "$NODE/bin/node" costly.mjs "$1"
        same "$(field '.usage.observed | [.cost_usd, (.by_model | keys[])]')" "[null,\"$2\"]"
    }
    provider_start openai "$TURNS"
    costly openai m+ultrafast
    provider_start anthropic "$TURNS"
    AWS_BEARER_TOKEN_BEDROCK=$KEY costly bedrock m+fast --platform bedrock --region us-east-1
    provider_start gemini "$TURNS"
    GOOGLE_API_KEY=$KEY costly vertex m+fast --platform vertex --region global --project ours
}

@test "threads that Anthropic's SDK continues side by side keep to the token limit" {
    provider_start anthropic '[{"text": "hi", "delay": 0.5, "usage": {"input_tokens": 150000}}]'
    run -124 box --read "$SDKS" --read "$NODE" --api anthropic --provider-url "$MOCK_URL" --tokens 100000 \
        -- "$NODE/bin/node" costly.mjs threads
    same "$(mock_requests length)" 1
}

@test "with an express key, Vertex gets the paths and the key that Google's SDK itself sends" {
    provider_start gemini '{"turns": [{"text": "Hello.", "repeat": 2}], "side": [{"text": "Hello.", "repeat": 2}]}'
    unset GEMINI_API_KEY
    export GOOGLE_API_KEY=$KEY
    scripted google gemini-3.5-flash --platform vertex
    GOOGLE_GENAI_USE_VERTEXAI=true GOOGLE_VERTEX_BASE_URL=$MOCK_URL run -0 "$NODE/bin/node" sdks.mjs google gemini-3.5-flash
    same "$(mock_requests 'map([.path, .headers."x-goog-api-key"]) | [length, (unique | length)]')" '[4,2]'
}

@test "OpenAI's SDK, also for Azure" {
    provider_start openai "$TURNS"
    scripted openai gpt-5.5
    provider_start openai "$TURNS"
    AZURE_OPENAI_API_KEY=$KEY scripted azure ours --platform azure
    contains "$(mock_requests '.[0].path')" '/openai/deployments/ours/chat/completions?api-version='
}

@test "Google's SDK, also for Vertex" {
    provider_start gemini "$TURNS"
    scripted google gemini-3.5-flash
    provider_start gemini "$TURNS"
    CLOUDSDK_AUTH_ACCESS_TOKEN=$KEY scripted google gemini-3.5-flash \
        --platform vertex --region global --project ours
    contains "$(mock_requests '.[0].path')" /v1beta1/projects/ours/locations/global/publishers/google/
}

# The tokens that the server has read, less those from its cache, and written.
llama_counts() {
    curl --silent --fail "$LOCAL/metrics" |
        awk '/^llamacpp:(prompt_tokens|tokens_predicted)_total/ { print $2 }' | xargs
}

@test "a local model needs no key, and its server counts what the gateway does" {
    [[ -x $LLAMA || ${CI-} ]] || skip "llama-server needs micromamba"
    LOCAL=http://127.0.0.1:18080
    python3 "$TESTS/network/tiny_model.py" "$ROOT/tiny.gguf"
    start "$LLAMA" --model "$ROOT/tiny.gguf" --alias tiny --chat-template chatml --metrics --offline \
        --host 127.0.0.1 --port "${LOCAL##*:}" --threads 1 --parallel 1 --ctx-size 32768 2>"$ROOT/log"
    eventually curl --silent --fail --output /dev/null "$LOCAL/health"

    local api read=0 written=0
    for api in openai anthropic; do
        sdk "$api" tiny --api "$api" --provider-url "$LOCAL" --keyless
        same "${lines[0]} ${lines[1]}" 'a a'
        ((read += $(field .usage.observed.input_tokens), written += $(field .usage.observed.output_tokens)))
        same "$read $written" "$(llama_counts)"
    done

    # This client asks for no usage, so the gateway must.
    cp "$TESTS/support/ask" .
    run -0 box --api openai --provider-url "$LOCAL/v1" --keyless -- ./ask chat \
        '{"model": "tiny", "stream": true, "max_tokens": 5, "messages": [{"role": "user", "content": "Hi"}]}'
    same "$(field ".usage.observed | \"\($read + .input_tokens) \($written + .output_tokens)\"")" "$(llama_counts)"

    PATH=$TALLYBOX_CACHE/agents/pi/node_modules/.bin:$NODE/bin:$PATH
    run -0 --separate-stderr box --agent pi --api openai-chat --provider-url "$LOCAL/v1" --keyless \
        --model tiny --prompt 'Say a.'
    same "$output $(field '.usage | .observed.total_tokens == .reported.total_tokens')" 'a true'
}
