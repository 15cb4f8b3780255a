#!/usr/bin/env bats
# The real CLIs, each in its own mode for a platform, against scripted providers.
# shellcheck disable=SC2016,SC2030,SC2031,SC2153,SC2154

load ../support/common
load ../support/agents

setup_file() {
    share_qualifications
}

# The agent shows the provider all that it can find of a credential, and then ends.
WORK='[{run: "touch worked; env; cat $CODEX_HOME/auth.json ~/.codex/auth.json"}, {text: "Done."}]'

# worked_on PATH_PART: after `agent`.
worked_on() {
    ended succeeded null
    usage_is_as_served
    [[ -e worked ]]
    same "$(mock_requests 'map(select(.tokens)) | length')" 2
    contains "$(mock_requests '.[-1].path')" "$1"
    contains "$(told)" tallybox-
    lacks "$(told) $(field .)" "$REAL_KEY"
}

header() {
    mock_requests ".[-1].headers[\"$1\"]"
}

@test "Claude Code works on Bedrock with an API key, and gets over an exception in the stream" {
    use_lane claude-code
    turns "[{overloaded: true}] + $WORK"
    AWS_BEARER_TOKEN_BEDROCK=$REAL_KEY run -0 agent \
        '{provider: {platform: "bedrock", region: "eu-west-1"}}'
    worked_on '/model/'
    same "$(header authorization)" "Bearer $REAL_KEY"
}

@test "Claude Code works on Bedrock with a signature, and an alias of its own" {
    use_lane claude-code
    turns "$WORK"
    mock_start anthropic "$(jq --arg key "$REAL_KEY" '{turns: ., aws_secret: $key}' "$MOCK/script.json")"
    AWS_ACCESS_KEY_ID=MADEUP AWS_SECRET_ACCESS_KEY=$REAL_KEY AWS_REGION=us-east-1 run -0 agent \
        '{agent: {model: "haiku"}, provider: {platform: "bedrock"}}'
    worked_on /invoke-with-response-stream
    contains "$(mock_requests '.[-1].scope')" /us-east-1/bedrock/
    same "$(field '.usage.observed.cost_usd > 0')" true
}

@test "Claude Code works on Vertex" {
    use_lane claude-code
    turns "$WORK"
    CLOUDSDK_AUTH_ACCESS_TOKEN=$REAL_KEY run -0 agent \
        '{provider: {platform: "vertex", region: "us-east5", project: "team-1"}}'
    worked_on "/v1/projects/team-1/locations/us-east5/publishers/anthropic/models/$MODEL:stream"
    same "$(header authorization)" "Bearer $REAL_KEY"
}

@test "Claude Code works on Azure" {
    use_lane claude-code
    turns "$WORK"
    ANTHROPIC_FOUNDRY_API_KEY=$REAL_KEY run -0 agent '{provider: {platform: "azure"}}'
    worked_on /anthropic/v1/messages
    same "$(header api-key) $(header x-api-key)" "$REAL_KEY $REAL_KEY"
}

@test "Claude Code's task needs no flag with only ANTHROPIC_AUTH_TOKEN, and Pi takes that too" {
    use_lane claude-code
    unset ANTHROPIC_API_KEY
    export ANTHROPIC_AUTH_TOKEN=$REAL_KEY
    turns '[{run: "touch worked; env; cat /proc/[0-9]*/environ | tr -cd [:print:] | grep -o made-up..... "}, {text: "Done."}]'
    ANTHROPIC_BASE_URL=$MOCK_URL run -0 tallybox task 'Work.' </dev/null
    contains "$(tallybox diff)" worked
    same "$(mock_requests 'map(.headers | [.authorization, ."x-api-key"]) | unique')" \
        "[[\"Bearer $REAL_KEY\",null]]"
    contains "$(told)" ANTHROPIC_API_KEY=tallybox-
    lacks "$(told)" made-up-key

    use_lane pi
    use_api anthropic
    unset ANTHROPIC_API_KEY
    turns "$WORK"
    run -0 agent '{provider: {api: "anthropic"}}'
    worked_on /v1/messages
    same "$(header authorization)" "Bearer $REAL_KEY"
}

@test "Gemini CLI works on Vertex with an express key alone" {
    use_lane gemini-cli
    turns "$WORK"
    GOOGLE_API_KEY=$REAL_KEY run -0 agent '{provider: {platform: "vertex"}}'
    worked_on "/v1beta1/publishers/google/models/$MODEL"
    same "$(header authorization) $(header x-goog-api-key)" "null $REAL_KEY"
}

@test "Gemini CLI works on Vertex" {
    use_lane gemini-cli
    turns "$WORK"
    CLOUDSDK_AUTH_ACCESS_TOKEN=$REAL_KEY run -0 agent \
        '{provider: {platform: "vertex", region: "global", project: "team-1"}}'
    worked_on "/projects/team-1/locations/global/publishers/google/models/$MODEL"
    same "$(header authorization) $(header x-goog-api-key)" "Bearer $REAL_KEY null"
}

@test "Pi works with Claude on Azure" {
    use_lane pi
    use_api anthropic
    turns "$WORK"
    ANTHROPIC_FOUNDRY_API_KEY=$REAL_KEY run -0 agent '{provider: {api: "anthropic", platform: "azure"}}'
    worked_on /anthropic/v1/messages
}

@test "Codex and Pi work on Azure, where a deployment renames the model" {
    local lane
    for lane in codex pi; do
        use_lane "$lane"
        turns "$WORK"' | map(.model = "gpt-5.5-2026-04-23")'
        AZURE_OPENAI_API_KEY=$REAL_KEY run -0 agent \
            '{agent: {model: "\($model)-ours"},
            provider: {platform: "azure", aliases: {"gpt-5.5": "\($model)-ours"}}}'
        worked_on /openai/v1/responses
        same "$(header api-key) $(field '.usage.observed.cost_usd > 0')" "$REAL_KEY true"
    done
}

@test "Codex works with the caller's ChatGPT sign-in, and compresses its requests" {
    use_lane codex
    turns "$WORK"
    mkdir ~/.codex
    jq -n --arg key "$REAL_KEY" '{tokens: {access_token: $key, refresh_token: "\($key)-refresh",
        account_id: "account-7"}}' >~/.codex/auth.json
    run -0 agent "{provider: {platform: \"chatgpt\", url: \"$MOCK_URL/backend-api/codex\"}}"
    worked_on /backend-api/codex/responses
    same "$(header authorization) $(header chatgpt-account-id)" "Bearer $REAL_KEY account-7"
    same "$(field .usage.observed.cost_usd)" null
}

@test "Claude Code's retry after an overloaded event, its alias and a router's name all succeed" {
    use_lane claude-code
    turns '[{overloaded: true}, {text: "Done.", model: "us.anthropic.claude-sonnet-4-6"}]'
    run -0 agent
    usage_is_as_served
    same "$(field '.usage.observed | [.requests, .models]')" '[2,["us.anthropic.claude-sonnet-4-6"]]'

    turns '[{text: "Done."}]'
    run -0 agent '{agent: {model: "sonnet"}}'
    same "$(field .usage.observed.models)" "$(mock_requests 'map(.body.model)')"
    contains "$(field .usage.observed.models)" claude-sonnet-
}

@test "a run costs what Claude Code itself says, for its default model and for each alias" {
    local model
    use_lane claude-code
    turns '[{text: "Done.", usage: {cache_creation_input_tokens: 900,
        cache_creation: {ephemeral_5m_input_tokens: 200, ephemeral_1h_input_tokens: 700}}}]'
    for model in default sonnet haiku; do
        run -0 --separate-stderr agent "{agent: {model: \"$model\"}, limits: {cost_usd: 5}}" --stream
        same "$(field '.usage.observed.cost_usd * 1e9 | round')" \
            "$(jq 'select(.type == "result").total_cost_usd * 1e9 | round' <<<"$output")"
    done
}

@test "Codex's retry after a response that fails before its first item succeeds" {
    use_lane codex
    turns '[{usage: null, failed: {code: "rate_limit_exceeded", message: "Try again in 0.01s."}}, {text: "Done."}]'
    run -0 agent
    usage_is_as_served
    same "$(field .usage.observed.requests)" 2
}

@test "a CLI may choose its own model, and then only provider.models restricts it" {
    local row
    for row in 'claude-code del(.agent.model)' 'codex del(.agent.model)' 'gemini-cli .agent.model="flash"'; do
        use_lane "${row% *}"
        turns '[{text: "Done.", repeat: 2}]'
        agent_contract && jq "${row#* }" "$ROOT/contract.json" >"$ROOT/free.json"
        run -0 box "$ROOT/free.json"
        same "$(field '.usage.observed | [.requests, .cost_usd > 0]')" '[1,true]'
        jq '.provider.models = ["another"]' "$ROOT/free.json" >"$ROOT/bound.json"
        run -123 box "$ROOT/bound.json"
        ended rejected identity_mismatch
    done
}
