#!/usr/bin/env bats
# Each platform's credential, address and paths. The slow tests have the real CLIs and SDKs.
# shellcheck disable=SC2016,SC2030,SC2031,SC2154

load ../support/common
load ../support/mocks
load ../support/network

BEDROCK='platform: "bedrock", region: "us-east-1"'
ARN=arn:aws:bedrock:us-east-1:1:inference-profile%2Fus.anthropic.claude-haiku-4-5-20251001-v1:0

# invoke MODEL [VERB]: a shell command.
invoke() {
    echo "curl -s -w '\nstatus %{http_code}\n' --path-as-is -d {} -o reply" \
        '-H "Authorization: Bearer $AWS_BEARER_TOKEN_BEDROCK" -H "x-amz-date: 1"' \
        "\$ANTHROPIC_BEDROCK_BASE_URL/model/$1/${2:-invoke-with-response-stream};"
}

# address RUN_FLAGS...: where the gateway would dial.
address() {
    tallybox plan "$@" -- true | jq -r .provider.url
}

@test "Bedrock calls are signed, with a session token and whatever the model's id holds" {
    provider_start anthropic '{"aws_secret": "made-up-secret", "turns": [{"text": "hi"}]}'
    export AWS_ACCESS_KEY_ID=MADEUP AWS_SECRET_ACCESS_KEY=made-up-secret AWS_SESSION_TOKEN=made-up-session
    run -0 client "$(invoke "$ARN" && invoke 'anthropic.claude-haiku-4-5-v1%3A0' invoke) env" \
        "{provider: {$BEDROCK}}"
    same "$(statuses)" '200 200'
    lacks "$output" made-up
    observed_is_served
    same "$(mock_requests '.[0] | [.path, (.scope | sub("/[0-9]+"; "")), .headers["x-amz-security-token"]]')" \
        "[\"/model/$ARN/invoke-with-response-stream\",\"MADEUP/us-east-1/bedrock/aws4_request\",\"made-up-session\"]"
    same "$(field '.usage.observed.cost_usd > 0')" true

    echo '{"AccessKeyId": "MADEUP", "SecretAccessKey": "wrong", "SessionToken": "made-up-session"}' >"$OUT/aws"
    run -0 client "$(invoke m)" "{provider: {$BEDROCK, key_file: \"$OUT/aws\"}}"
    contains "$output" "refused the credential from $OUT/aws in the region us-east-1 (403)"
    contains "$(<reply)" 'does not match: ***************'
}

@test "on Bedrock a model's name allows its ids, but one geography does not allow another" {
    provider_start anthropic '[{"text": "hi"}]'
    export AWS_BEARER_TOKEN_BEDROCK=$KEY
    run -123 client "$(invoke eu.anthropic.a-v1:0 && invoke eu.anthropic.b && invoke us.anthropic.b &&
        invoke .. && invoke 'eu.anthropic.a%2F..%2Fc' && invoke eu.anthropic.a converse)" \
        "{provider: {$BEDROCK, models: [\"a\", \"eu.anthropic.b\"]}}"
    same "$(statuses)" '200 200 403 403 403 403'
    same "$(mock_requests 'map(.headers.authorization) | unique[]')" "Bearer $KEY"
}

@test "on Vertex the contract's project and region replace the client's" {
    provider_start anthropic '[{"text": "hi"}]'
    local call='curl -s -w "\nstatus %{http_code}\n" -d {}'
    local path=/projects/other/locations/other/publishers/anthropic/models/m@20260101:rawPredict
    CLOUDSDK_AUTH_ACCESS_TOKEN=$KEY GOOGLE_CLOUD_PROJECT=ours CLOUD_ML_REGION=global run -0 client \
        "$call \$ANTHROPIC_VERTEX_BASE_URL$path; $call \${ANTHROPIC_VERTEX_BASE_URL%/tallybox-*}/tallybox-0/v1$path" \
        '{provider: {platform: "vertex"}}'
    same "$(statuses)" '200 401'
    same "$(mock_requests '.[] | .path, .headers.authorization' | xargs)" \
        "/v1/projects/ours/locations/global/publishers/anthropic/models/m@20260101:rawPredict Bearer $KEY"
}

@test "on Azure a key goes as api-key, and an Entra token as a bearer token" {
    provider_start openai '[{"text": "hi"}]'
    local call='curl -s -H "api-key: $AZURE_OPENAI_API_KEY" -d {}
        $AZURE_OPENAI_ENDPOINT/openai/deployments/ours/chat/completions?api-version=2024-10-21'
    MOCK_URL+=/openai/v1/
    AZURE_OPENAI_API_KEY=$KEY run -0 client "${call//$'\n'/}" '{provider: {platform: "azure", models: ["ours"]}}'
    AZURE_OPENAI_AD_TOKEN=eyJmade-up run -0 client "${call//$'\n'/}" '{provider: {platform: "azure"}}'
    same "$(mock_requests 'map(.headers | [.["api-key"], .authorization])')" \
        "[[\"$KEY\",null],[null,\"Bearer eyJmade-up\"]]"
    same "$(mock_requests '.[0].path')" '/openai/deployments/ours/chat/completions?api-version=2024-10-21'
}

@test "a keyless provider gets no key, not even the caller's" {
    provider_start openai '[{"text": "hi"}]'
    run -0 client './ask chat' '{provider: {keyless: true}}'
    same "$(statuses) $(mock_requests '.[].headers.authorization')" '200 null'
}

@test "each platform and region has its public address" {
    local row url flags
    for row in 'bedrock-runtime.eu-west-1.amazonaws.com anthropic --platform bedrock --region eu-west-1' \
        'us-east5-aiplatform.googleapis.com/v1 anthropic --platform vertex --project p --region us-east5' \
        'aiplatform.eu.rep.googleapis.com/v1 anthropic --platform vertex --project p --region eu' \
        'aiplatform.googleapis.com gemini --platform vertex --project p --region global' \
        'chatgpt.com/backend-api/codex openai --platform chatgpt'; do
        read -r url flags <<<"$row"
        # shellcheck disable=SC2086
        same "$(address --api $flags)" "https://$url"
    done
}

@test "a bad credential, region or project is named, and nothing runs" {
    local bedrock=(--api anthropic --platform bedrock) vertex=(--api gemini --platform vertex --region global)
    try() {
        run box "${@:3}" -- touch ran
        refused "$1" "$2"
    }
    try invalid_contract 'needs a region; add it, or give --region, or export AWS_REGION' "${bedrock[@]}"
    try invalid_contract '"a.test/x" is not a region of AWS' "${bedrock[@]}" --region a.test/x
    AWS_REGION=useast1 try invalid_contract 'AWS_REGION: "useast1" is not a region' "${bedrock[@]}"
    try invalid_contract 'needs a project' "${vertex[@]}"
    try invalid_contract '"../x" is not a project' "${vertex[@]}" --project ../x
    try invalid_contract 'export AZURE_OPENAI_ENDPOINT' --api openai --platform azure
    try invalid_contract 'no gemini API on bedrock' --api gemini --platform bedrock
    run box --agent codex --prompt p --platform vertex
    refused invalid_contract 'the codex lane does not run on vertex'

    export AWS_REGION=us-east-1
    try credential_missing 'AWS_BEARER_TOKEN_BEDROCK is not set' "${bedrock[@]}"
    AWS_SECRET_ACCESS_KEY=$KEY try credential_missing 'AWS_ACCESS_KEY_ID is not set' "${bedrock[@]}"
    try credential_missing 'run `codex login`' --api openai --platform chatgpt
    echo "{\"private_key\": \"$KEY\"" >"$OUT/key"
    try credential_missing 'is not JSON with AccessKeyId' "${bedrock[@]}" --provider-key-file "$OUT/key"
    lacks "$output" "$KEY"
    try credential_missing 'such as a service account' "${vertex[@]}" --project p --provider-key-file "$OUT/key"
    [[ ! -e ran ]]
}

@test "Claude on Azure gets its key as x-api-key too, at the address of the caller's resource" {
    provider_start anthropic '[{"text": "hi"}]'
    ANTHROPIC_FOUNDRY_API_KEY=$KEY run -0 client \
        'curl -s -d {} -H "x-api-key: $ANTHROPIC_FOUNDRY_API_KEY" $ANTHROPIC_FOUNDRY_BASE_URL/v1/messages' \
        '{provider: {platform: "azure"}}'
    same "$(mock_requests '.[].headers | [."x-api-key", ."api-key"]')" "[\"$KEY\",\"$KEY\"]"

    same "$(ANTHROPIC_FOUNDRY_RESOURCE=ours address --api anthropic --platform azure)" \
        https://ours.services.ai.azure.com/anthropic
    ANTHROPIC_FOUNDRY_RESOURCE=a.test/ run -125 tallybox plan --api anthropic --platform azure -- true
    contains "$output" "is not a resource's name"
}

@test "a Vertex express key needs no region or project, but an access token does" {
    provider_start gemini '[{"text": "hi", "repeat": 2}]'
    local path=/publishers/google/models/m:streamGenerateContent vertex=(--api gemini --platform vertex)
    local call="curl -s -d {} -H \"x-goog-api-key: \$GOOGLE_API_KEY\" \$GOOGLE_VERTEX_BASE_URL/v1beta1"
    GOOGLE_API_KEY=$KEY run -0 client "$call$path" '{provider: {platform: "vertex"}}'
    echo "$KEY" >"$OUT/key"
    run -0 client "$call/projects/other/locations/global$path" \
        "{provider: {platform: \"vertex\", key_file: \"$OUT/key\"}}"
    same "$(mock_requests 'map([.path, .headers."x-goog-api-key", .headers.authorization]) | [length, unique]')" \
        "[2,[[\"/v1beta1$path\",\"$KEY\",null]]]"
    same "$(GOOGLE_API_KEY=$KEY address "${vertex[@]}")" https://aiplatform.googleapis.com

    # Express mode has no regions, so it would send the data elsewhere than asked.
    GOOGLE_API_KEY=$KEY run -125 tallybox plan "${vertex[@]}" --region europe-west4 -- true
    contains "$output" 'needs a project'
    echo ya29.made-up >"$OUT/key"
    run box "${vertex[@]}" --provider-url "$MOCK_URL" --provider-key-file "$OUT/key" -- true
    refused credential_missing 'an access token, which needs a project'
}

@test "Bedrock's address follows the partition and AWS's variables" {
    local bedrock=(--api anthropic --platform bedrock --region)
    same "$(address "${bedrock[@]}" cn-north-1)" https://bedrock-runtime.cn-north-1.amazonaws.com.cn
    same "$(address "${bedrock[@]}" eusc-de-east-1)" https://bedrock-runtime.eusc-de-east-1.amazonaws.eu
    bedrock+=(us-gov-west-1)
    AWS_USE_FIPS_ENDPOINT=yes run -125 tallybox plan "${bedrock[@]}" -- true
    contains "$output" 'AWS_USE_FIPS_ENDPOINT must be true or false'
    export AWS_USE_FIPS_ENDPOINT=true
    local fips=https://bedrock-runtime-fips.us-gov-west-1.amazonaws.com
    jq -n --arg ws "$WS" '{version: 1, boundary: {grants: [{path: $ws, access: "write"}]},
        provider: {platform: "bedrock"}}' >"$ROOT/ceiling"
    same "$(address "${bedrock[@]}" --ceiling "$ROOT/ceiling")" "$fips"

    export AWS_ENDPOINT_URL_BEDROCK_RUNTIME=https://ours.test
    same "$(address "${bedrock[@]}")" https://ours.test
    same "$(ANTHROPIC_BEDROCK_BASE_URL=https://first.test address "${bedrock[@]}")" https://first.test
    same "$(AWS_IGNORE_CONFIGURED_ENDPOINT_URLS=true address "${bedrock[@]}")" "$fips"
    run -125 tallybox plan "${bedrock[@]}" --ceiling "$ROOT/ceiling" -- true
    contains "$output" "the ceiling allows only anthropic at $fips"
}

@test "ANTHROPIC_AUTH_TOKEN alone goes as a bearer token, stays outside, and is bound by a ceiling" {
    provider_start anthropic '[{"text": "hi"}]'
    unset ANTHROPIC_API_KEY
    export ANTHROPIC_AUTH_TOKEN=$KEY
    run -0 client './ask messages; env'
    same "$(mock_requests '.[].headers | [.authorization, ."x-api-key"]')" "[\"Bearer $KEY\",null]"
    lacks "$output$(field .)" "$KEY"
    run client true '{pass_env: ["ANTHROPIC_AUTH_TOKEN"]}'
    refused invalid_contract "ANTHROPIC_AUTH_TOKEN is the gateway's own"

    jq -n --arg ws "$WS" --arg url "$MOCK_URL" '{version: 1, provider: {$url, key_env: "ANTHROPIC_API_KEY"},
        boundary: {grants: [{path: $ws, access: "write"}]}}' >"$ROOT/ceiling"
    run client true '' --ceiling "$ROOT/ceiling"
    refused exceeds_ceiling 'would come from ANTHROPIC_AUTH_TOKEN'
}

@test "a key that a reply quotes escaped for JSON or for a URL is hidden too" {
    provider_start anthropic "$(jq -n '[{status: 400, headers: {"x-seen": "made-up%2Fkey%2B1%3D"},
        raw: ["made-up/key+1= made-up\\/k", "ey+1= made-up%2Fkey%2B1%3D end"]}]')"
    ANTHROPIC_API_KEY=made-up/key+1= run -0 client './ask messages "" --include'
    contains "$output" 'x-seen: ********************'
    contains "$output" '************** *************** ******************** end'
}
