#!/usr/bin/env bats
# What the gateway forwards, and where the real key goes.
# shellcheck disable=SC2016,SC2030,SC2031,SC2154

load ../support/common
load ../support/mocks
load ../support/network

@test "each API's provider gets the real key in its own header, and never the stand-in" {
    local row api endpoint header
    for row in 'anthropic messages x-api-key' 'openai responses authorization' \
        'gemini gemini x-goog-api-key'; do
        read -r api endpoint header <<<"$row"
        provider_start "$api" '[{"text": "hi"}]'
        run -0 client "printenv ${api^^}_API_KEY && ./ask $endpoint"
        same "$(statuses)" 200
        same "$(mock_requests ".[].headers[\"$header\"] | ltrimstr(\"Bearer \")")" "$KEY"
        lacks "$(mock_requests .)" "${lines[0]}"
    done
}

@test "the real key is nowhere inside, in the receipt or in the state folder" {
    provider_start anthropic '[{"text": "hi"}]'
    run -0 client './ask messages && env
        cat /proc/[0-9]*/environ /proc/[0-9]*/cmdline 2>/dev/null | tr "\0" "\n"
        grep -rsh made-up /tallybox /tmp /dev/shm /etc/passwd ~ . || true'
    contains "$output" ANTHROPIC_API_KEY=tallybox-
    lacks "$output $(field .)" "$KEY"
    run -1 grep -r "$KEY" "$HOME"
}

@test "a key that the provider echoes is blanked, in headers and across chunks" {
    provider_start anthropic "[{\"status\": 401, \"message\": \"bad key {key}.\",
        \"headers\": {\"x-seen\": \"{key}\"}}, {\"status\": 400, \"stall\": 0.1,
        \"raw\": [\"split ${KEY:0:9}\", \"${KEY:9}.\"]}]"
    run -0 client './ask messages "" --include && ./ask messages'
    contains "$output" "bad key ${KEY//?/*}."
    contains "$output" "split ${KEY//?/*}."
    lacks "$output" "$KEY"
}

@test "a client is told not to retry a key that the provider refuses" {
    provider_start anthropic '[{"status": 401}, {"status": 529}]'
    run -0 client './ask messages "" --include'
    contains "$output" 'x-should-retry: false'
    run -0 client './ask messages "" --include'
    lacks "$output" x-should-retry
}

@test "a key file works as editors save it, and is hidden even in the workspace" {
    provider_start anthropic '[{"text": "hi"}]'
    printf '\xef\xbb\xbfsk-from-a-file-77\r\n' >key.txt
    run -0 client './ask messages && ! grep from-a-file key.txt' '{provider: {key_file: "key.txt"}}'
    same "$(mock_requests '.[].headers["x-api-key"]')" sk-from-a-file-77
}

@test "a key that is absent, empty or two lines long refuses the launch" {
    provider_start anthropic '[]'
    local more
    printf 'first-line\nX-Second: line\n' >"$ROOT/two"
    for more in 'key_env: "ABSENT"' 'key_env: "EMPTY"' 'key_file: "\($root)/two"'; do
        EMPTY=' ' run -125 client 'touch ran' "{provider: {$more}}"
        ended refused credential_missing
        lacks "$output" first-line
    done
    [[ ! -e ran ]]
}

@test "the key's variable cannot be passed in, nor the gateway's set" {
    provider_start anthropic '[]'
    local more
    for more in 'pass_env: ["ANTHROPIC_API_KEY"]' 'env: {ANTHROPIC_BASE_URL: $url}' \
        'pass_env: ["MY_KEY"], provider: {key_env: "MY_KEY"}'; do
        MY_KEY=$KEY run -125 client env "{$more}"
        ended refused invalid_contract
    done
}

@test "an OAuth token goes as a bearer token, with its beta" {
    provider_start anthropic '[{"text": "hi"}]'
    CLAUDE_CODE_OAUTH_TOKEN=made-up-token run -0 client './ask messages "" -H "anthropic-beta: a"' \
        '{provider: {key_env: "CLAUDE_CODE_OAUTH_TOKEN"}}'
    same "$(mock_requests '.[].headers | [.authorization, .["x-api-key", "anthropic-beta"]]')" \
        '["Bearer made-up-token",null,"a,oauth-2025-04-20"]'
}

@test "a request keeps its body and headers, but cannot choose another account or host" {
    provider_start anthropic '[{"text": "hi", "headers": {"request-id": "r1"}}]'
    head -c 5M /dev/zero | tr '\0' x | jq -R '{model: "m", system: .}' >body
    MOCK_URL+=/team/
    run -0 client './ask messages @body --include -H "anthropic-version: 2023-06-01" \
        -H "Authorization: Bearer other" -H "anthropic-workspace-id: other" -H "Host: other"'
    contains "$output" 'request-id: r1'
    same "$(mock_requests '.[] | [.path, .headers["anthropic-version"], (.body.system | length)]')" \
        '["/team/v1/messages","2023-06-01",5242880]'
    lacks "$(mock_requests '.[].headers')" other
}

@test "each event is passed on before the provider sends the next" {
    local row
    for row in 'anthropic messages' 'openai responses' 'openai chat' 'gemini gemini'; do
        provider_start "${row% *}" "[{\"text\": \"earlyearly\", \"hold\": \"$WS/seen\"}]"
        run -0 client "./ask ${row#* } | { grep -q early && touch seen && cat; }" \
            '{limits: {wall_seconds: 30}}'
        observed_is_served
        rm seen
    done
}

@test "TLS works with the caller's authority, from a file or a folder, on one connection" {
    certify DNS:localhost
    provider_start anthropic '[{"text": "hi"}]' "${TLS[@]}"
    MOCK_URL=https://localhost:$MOCK_PORT
    SSL_CERT_FILE=$CA run -0 client './ask messages && sleep 0.5 && ./ask messages'
    same "$(statuses) $(mock_requests 'map(.client_port) | unique | length')" '200 200 1'
    observed_is_served

    ln -s "$CA" "$OUT/$(openssl x509 -noout -hash -in "$CA").0"
    SSL_CERT_DIR=$OUT run -0 client './ask messages'
    same "$(statuses)" 200
}

@test "a certificate from an unknown authority or for another name is refused" {
    certify DNS:other.test
    provider_start anthropic '[{"text": "hi"}]' "${TLS[@]}"
    MOCK_URL=https://localhost:$MOCK_PORT
    SSL_CERT_FILE=$CA run -22 client './ask messages "" --fail'
    contains "$output" 'tallybox: cannot reach the provider: SSL: no alternative certificate subject'
    same "$(mock_requests length)" 0

    certify DNS:localhost
    provider_start anthropic '[{"text": "hi"}]' "${TLS[@]}"
    MOCK_URL=https://localhost:$MOCK_PORT
    run -22 client './ask messages "" --fail'
    contains "$output" 'to trust another authority, set SSL_CERT_FILE'
    same "$(statuses) $(mock_requests length)" '502 0'
    same "$(field '.usage.observed | [.requests, .complete]')" '[0,true]'
}

@test "a redirect is not followed with the key" {
    origin_start
    provider_start anthropic "[{\"status\": 307,
        \"headers\": {\"location\": \"http://127.0.0.1:$ORIGIN_PORT/\"}}]"
    run -0 client './ask messages'
    same "$(statuses) $(origin_requests length)" '307 0'
}

@test "only model calls are forwarded, and the provider is not reachable otherwise" {
    provider_start anthropic '[{"text": "hi"}]'
    run -0 client "./ask messages '' -X GET --request-target /v1/files && ! curl -s $MOCK_URL"
    same "$(statuses)" 404
    run -123 client 'for path in /v1/files /v1/messages/batches /v1/messages/../files; do
        ./ask messages "" --request-target $path; done'
    same "$(statuses)" '403 403 403'
    ended rejected boundary_required
    same "$(mock_requests length)" 0
}

@test "another model is refused, and that decides the reason whatever the command does next" {
    provider_start anthropic '[{"text": "hi"}]'
    run -123 client './ask messages; ./ask messages "{\"model\": \"dear\"}"; exit 9' \
        '{provider: {models: ["m"]}}'
    same "$(statuses) $(mock_requests 'map(.body.model)')" '200 403 ["m"]'
    ended rejected identity_mismatch
    contains "$output" 'asked for the model dear, not m; to allow it, add it to provider.models'

    provider_start gemini '[{"text": "hi"}]'
    run -123 client './ask gemini {}' '{provider: {models: ["cheap"]}}'
    same "$(statuses) $(mock_requests length)" '403 0'
}

@test "a body whose model cannot be told is refused" {
    provider_start openai '[{"text": "hi"}]'
    echo '{"model": "m", "model": "dear"}' >twice
    echo '{"model": "m"}' >packed
    run -123 client './ask chat @twice; ./ask chat @packed -H "Content-Encoding: gzip"; ./ask chat {}' \
        '{provider: {models: ["m"]}}'
    same "$(statuses) $(mock_requests length)" '400 400 400 0'
    ended rejected identity_missing
}

@test "provider-side tools need server_tools" {
    local row api endpoint tool
    for row in 'anthropic messages {"type":"web_search_20250305"}' \
        'openai responses {"type":"web_search"}' 'gemini gemini {"googleSearch":{}}'; do
        read -r api endpoint tool <<<"$row"
        provider_start "$api" '[{"text": "hi"}]'
        echo "{\"model\": \"m\", \"tools\": [$tool]}" >body
        run -123 client "./ask $endpoint @body"
        contains "$output" 'set provider.server_tools'
        same "$(mock_requests length)" 0
        run -0 client "./ask $endpoint @body" '{provider: {server_tools: true}}'
        same "$(statuses)" 200
    done
}

@test "a plain command may use subagents, whose tokens count" {
    provider_start anthropic '[{"text": "hi"}]'
    run -0 client './ask messages "" -H "x-claude-code-agent-id: 1" -H "session-id: 1"
        ./ask messages "" -H "session-id: 2"'
    same "$(statuses)" '200 200'
    observed_is_served
}

@test "a request past 64 MiB is refused, and the next one works" {
    provider_start anthropic '[{"text": "hi"}]'
    truncate -s 65M body
    run -0 client './ask messages @body && ./ask messages'
    same "$(statuses) $(mock_requests length)" '413 200 1'
}

@test "the acceptance check has no gateway" {
    provider_start anthropic '[{"text": "hi"}]'
    run -0 client './ask messages && echo $ANTHROPIC_BASE_URL >url' \
        '{accept: {command: ["sh", "-c", "! printenv ANTHROPIC_API_KEY && ! curl -s $(cat url)"]}}'
    same "$(field .acceptance.exit.code)" 0
}

@test "the examples in docs/connecting-providers.md and docs/using-the-network.md are accepted" {
    local page=$TESTS/../docs/connecting-providers.md
    sed -n '/^{$/,/^}$/p' "$page" >"$ROOT/contract.json"
    run -0 tallybox plan "$ROOT/contract.json"
    run -0 sh -ec "$(sed -n 's/^tallybox run /tallybox init /p; /^    --/p' "$page")"
    same "$(jq -sc 'map(.provider.platform)' <<<"$output")" '["bedrock","vertex","chatgpt","vertex",null,null,null,null]'

    page=$TESTS/../docs/using-the-network.md
    run -0 sh -c "$(sed -n 's/^tallybox run /tallybox init /p' "$page" | head -n 1)"
    same "$(jq -c .boundary.network <<<"$output")" '["packages.example.com","*.example.org:8443"]'
}
