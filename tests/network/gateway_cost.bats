#!/usr/bin/env bats
# Dollars, upper bounds, and calls side by side under a budget.
# shellcheck disable=SC2016,SC2030,SC2031,SC2154

load ../support/common
load ../support/mocks
load ../support/network

# 40 fresh and 20 cached tokens in, and 40 out: $0.001 at PRICE.
REPLY='"text": "hi", "usage": [60, 20, 40, 0]'
PRICE='prices: {m: {input: 4, cache_read: 2, output: 20}}'

@test "the receipt and show have the cost, in all and by model" {
    provider_start openai "[{$REPLY}, {$REPLY, \"model\": \"gpt-4o-2024-08-06\"}]"
    run -0 client './ask responses && ./ask chat "{\"model\": \"gpt-4o\"}" &&
        ./ask chat "{\"model\": \"gpt-4o\"}"' "{provider: {$PRICE}}"
    same "$(field '.usage.observed | [.cost_usd, .upper_bound,
        (.by_model[] | [.requests, .total_tokens, .cost_usd])]')" \
        '[0.00205,300,[1,100,0.001],[2,200,0.00105]]'
    [[ $(field .usage.observed.list_prices_date) =~ ^20[0-9]{2}-[01][0-9]-[0-3][0-9]$ ]]
    run -0 tallybox show "$RECEIPT"
    contains "$output" 'cost $0.002'
    contains "$output" '100 with m: $0.0010'
}

@test "a model without a price has no cost, and cannot be used under a budget in dollars" {
    provider_start openai "[{$REPLY}]"
    run -0 client './ask responses'
    same "$(field '.usage.observed | [.cost_usd, .by_model.m.cost_usd]')" '[null,null]'
    contains "$(tallybox show "$RECEIPT")" 'no price; add it with --price'

    run client 'touch ran' '{provider: {models: ["m"]}, limits: {cost_usd: 1}}'
    refused price_unknown 'the model m has no price'
    run -123 client './ask responses; ./ask responses "{\"model\": \"gpt-4o\", \"service_tier\": \"priority\"}"' \
        '{limits: {cost_usd: 1}}'
    ended rejected price_unknown
    same "$(statuses) $(mock_requests length)" '400 400 1'
}

@test "a budget in dollars is spent at exactly its size" {
    provider_start openai "[{$REPLY}]"
    local flags=(--api openai --provider-url "$MOCK_URL" --price 'm=4,20,2')
    local asks='for _ in 1 2 3 4; do ./ask responses; done'
    run -124 box "${flags[@]}" --cost-usd 0.003 -- sh -c "$asks"
    ended stopped cost_budget
    same "$(statuses) $(field .usage.observed.cost_usd)" '200 200 200 429 0.003'
    contains "$output" 'the budget of $0.003 is spent'
    run -0 box "${flags[@]}" --cost-usd 0.0031 -- sh -c "$asks"
}

@test "a bad price is named" {
    run box --api openai --price m=3 -- true
    refused invalid_contract '--price takes MODEL=INPUT,OUTPUT'
    run box --api openai --price m=3,-1 -- true
    refused invalid_contract '/provider/prices/m/output: must be from 0'
    run box --cost-usd 1 -- true
    refused invalid_contract 'add a provider or an agent'
}

@test "a ceiling that limits dollars sets the prices and the aliases" {
    provider_start openai "[{$REPLY}]"
    jq -n --arg ws "$WS" --arg url "$MOCK_URL" "{version: 1, limits: {cost_usd: 0.001},
        boundary: {grants: [{path: \$ws, access: \"write\"}]}, provider: {\$url, $PRICE}}" >"$ROOT/ceiling"
    run -124 client './ask responses; ./ask responses' '' --ceiling "$ROOT/ceiling"
    ended stopped cost_budget
    local more
    for more in 'provider: {prices: {m: {input: 0, output: 0}}}' 'limits: {cost_usd: 2}' \
        'provider: {aliases: {"gpt-5-nano": "dear"}}' 'provider: {project: "other"}' \
        'provider: {client_tools: ["web_search"]}' 'provider: {platform: "azure", key_env: "OPENAI_API_KEY"}'; do
        run -125 client true "{$more}" --ceiling "$ROOT/ceiling"
        ended refused exceeds_ceiling
    done
}

@test "a cut reply is charged the most that it can have cost" {
    provider_start anthropic '[{"text": "hi", "cut": "close"}]'
    echo '{"model": "m", "stream": true, "max_tokens": 1000}' >body
    local asks='./ask messages @body; ./ask messages @body; true' loose='allow_incomplete_usage: true'
    run -124 client "$asks" "{provider: {$loose}, limits: {tokens: 5000}}"
    ended stopped token_budget
    same "$(field '.usage.observed | [.requests, .total_tokens, .upper_bound]')" '[1,4204,5203]'
    contains "$(tallybox show "$RECEIPT")" 'at most 5,203'

    run -124 client "$asks" "{provider: {$loose, prices: {m: {input: 0, output: 1000}}}, limits: {cost_usd: 0.9}}"
    ended stopped cost_budget
    same "$(field '.usage.observed | [.requests, .cost_usd]')" '[1,0.001]'

    echo '{"model": "m", "stream": true, "tools": [{"type": "web_search_20250305"}]}' >body
    run -0 client "$asks" "{provider: {$loose, server_tools: true}}"
    same "$(field .usage.observed.upper_bound)" null
}

@test "under a budget, as many calls run side by side as fit" {
    echo '{"model": "m", "stream": true, "max_output_tokens": 100000}' >body
    local row
    # Each call can use 108,252 tokens, which cost $2.03.
    for row in '8 tokens: 1000000' '3 tokens: 400000' '2 cost_usd: 5'; do
        rm -f "$ROOT/go"
        provider_start openai "[{$REPLY, \"hold\": \"$ROOT/go\"}]"
        client_contract 'for _ in $(seq 8); do ./ask responses @body >/dev/null & done; wait' \
            "{provider: {$PRICE}, limits: {${row#* }}}"
        launch "$ROOT/contract.json"
        eventually mock_has_requests "${row%% *}"
        sleep 0.3
        same "$(mock_requests length)" "${row%% *}"
        touch "$ROOT/go"
        finishes 0
        same "$(field .usage.observed.total_tokens)" 800
    done
}
