#!/usr/bin/env bats
# Calls that cost more than their bytes and their model suggest: premium tiers and stored input.
# shellcheck disable=SC2016,SC2030,SC2031,SC2154

load ../support/common
load ../support/mocks
load ../support/network

# A call of 10 output tokens costs 1, 2 or 6 cents.
PRICES='prices: ({m: 1000, "m+fast": 2000, "m+ultrafast": 6000} | map_values({input: 0, output: .}))'
OPENAI='"text": "hi", "usage": [5, 0, 10, 0]'
CLAUDE='"text": "hi", "usage": {"output_tokens": 10'
GEMINI='"text": "hi", "usage": {"promptTokenCount": 5, "candidatesTokenCount": 10'

costs() {
    field '.usage.observed.by_model | map_values(.cost_usd)'
}

# ask_tier ENDPOINT TIER: a shell command.
ask_tier() {
    echo "./ask $1 '{\"model\": \"m\", \"stream\": true, \"service_tier\": \"$2\"}';"
}

@test "each tier that a request names has its own price, and an unknown one has none" {
    provider_start openai "[{$OPENAI}]"
    run -0 client "$(for tier in auto flex priority fast ultrafast warp; do ask_tier responses $tier; done)" \
        "{provider: {$PRICES}}"
    same "$(costs)" '{"m":0.02,"m+fast":0.04,"m+ultrafast":0.06,"m+warp":null}'
    same "$(field .usage.observed.cost_usd)" null
}

@test "under a budget in dollars, a tier without a price never reaches the provider" {
    provider_start openai "[{$OPENAI}]"
    run -123 client "$(ask_tier chat warp && ask_tier chat x/m && ask_tier chat '[')" \
        "{provider: {$PRICES}, limits: {cost_usd: 1}}"
    ended rejected price_unknown
    contains "$output" 'the model m+warp has no price'
    same "$(statuses) $(mock_requests length)" '400 400 400 0'
}

@test "the tier in a reply decides, whether it is dearer or cheaper than the one asked for" {
    provider_start openai "[{$OPENAI, \"tier\": \"priority\"}, {$OPENAI, \"tier\": \"ultrafast\"},
        {$OPENAI, \"tier\": \"default\"}, {$OPENAI, \"tier\": \"auto\"}]"
    run -0 client "./ask responses; ./ask chat; $(ask_tier responses fast && ask_tier chat fast)" \
        "{provider: {$PRICES}}"
    same "$(costs)" '{"m+fast":0.04,"m+ultrafast":0.06,"m":0.01}'

    provider_start openai "[{$OPENAI, \"tier\": \"priority\"}]"
    run -123 client './ask responses "{\"model\": \"gpt-4o\"}"; ./ask responses "{\"model\": \"gpt-4o\"}"' \
        '{limits: {cost_usd: 1}}'
    ended rejected price_unknown
    contains "$output" 'the model gpt-4o+fast has no price'
    same "$(statuses)" '200 400'
}

@test "a tier's price also serves a model's snapshot and its alias" {
    provider_start openai "[{$OPENAI, \"model\": \"m-2026-01-02\"}]"
    run -0 client './ask chat "{\"model\": \"m-2026-01-02\", \"service_tier\": \"fast\"}"
        ./ask chat "{\"model\": \"ours\", \"service_tier\": \"fast\"}"' \
        "{provider: {$PRICES, aliases: {m: \"ours\"}}, limits: {cost_usd: 1}}"
    same "$(costs)" '{"m-2026-01-02+fast":0.04}'
}

@test "Anthropic's speed counts in a request and in a reply, whatever the service tier" {
    provider_start anthropic "[{$CLAUDE, \"speed\": \"fast\", \"service_tier\": \"standard\"}},
        {$CLAUDE, \"service_tier\": \"standard\"}}]"
    run -0 client './ask messages; ./ask messages "{\"model\": \"m\", \"speed\": \"fast\"}"; ./ask messages' \
        "{provider: {$PRICES}}"
    same "$(costs)" '{"m+fast":0.04,"m":0.01}'
}

@test "Bedrock's headers name a tier, in a request and in a reply" {
    provider_start anthropic "[{$CLAUDE, \"service_tier\": \"standard\"}, \"repeat\": 3},
        {$CLAUDE}, \"headers\": {\"X-Amzn-Bedrock-Service-Tier\": \"priority\"}}]"
    local call='curl -s -d {} -H "Authorization: Bearer $AWS_BEARER_TOKEN_BEDROCK" $ANTHROPIC_BEDROCK_BASE_URL/model/m/invoke'
    AWS_BEARER_TOKEN_BEDROCK=$KEY run -0 client "$call -H 'X-Amzn-Bedrock-Service-Tier: default'
        $call -H 'X-Amzn-Bedrock-Service-Tier: priority'
        $call -H 'X-Amzn-Bedrock-PerformanceConfig-Latency: optimized'; $call" \
        "{provider: {platform: \"bedrock\", region: \"us-east-1\", $PRICES}}"
    same "$(costs)" '{"m":0.01,"m+fast":0.04,"m+optimized":null}'
}

@test "Vertex's header and traffic type name a tier, and so does Gemini's reply" {
    provider_start gemini "[{$GEMINI}}, {$GEMINI, \"trafficType\": \"ON_DEMAND_PRIORITY\"}},
        {$GEMINI, \"trafficType\": \"ON_DEMAND\"}}]"
    local call='curl -s -d {} "$GOOGLE_VERTEX_BASE_URL/v1/publishers/google/models/m:streamGenerateContent?key=$GOOGLE_API_KEY"'
    local priority="-H 'X-Vertex-AI-LLM-Shared-Request-Type: priority'"
    CLOUDSDK_AUTH_ACCESS_TOKEN=$KEY run -0 client "$call $priority; $call; $call $priority" \
        "{provider: {platform: \"vertex\", region: \"global\", project: \"p\", $PRICES}}"
    same "$(costs)" '{"m+fast":0.04,"m":0.01}'

    provider_start gemini "[{$GEMINI, \"serviceTier\": \"priority\"}},
        {$GEMINI}, \"headers\": {\"x-gemini-service-tier\": \"priority\"}}]"
    run -0 client './ask gemini {}; ./ask gemini {}' "{provider: {$PRICES}}"
    same "$(costs)" '{"m+fast":0.04}'
}

@test "calls that continue a thread which the provider holds do not overrun the token limit" {
    provider_start anthropic '[{"text": "hi", "delay": 0.5, "usage": {"input_tokens": 150000}}]'
    echo '{"model": "m", "max_tokens": 10, "thread": {"type": "continue", "previous_message_id": "a"}}' >body
    run -124 client 'for _ in $(seq 8); do ./ask messages @body & done; wait' '{limits: {tokens: 100000}}'
    ended stopped token_budget
    same "$(mock_requests length)" 1
}

@test "a provider-side tool that a thread brings rejects the run" {
    provider_start anthropic "$(jq -n '[{content_type: "application/json", raw: [{model: "m",
        content: [{type: "server_tool_use", name: "web_search"}],
        usage: {input_tokens: 1, output_tokens: 1}} | tojson]}]')"
    echo '{"model": "m", "thread": {"type": "continue", "previous_message_id": "a"}}' >body
    run -123 client './ask messages @body'
    ended rejected boundary_required
    contains "$output" 'the provider ran a tool of its own (web_search)'
    run -0 client './ask messages @body' '{provider: {server_tools: true}}'
}
