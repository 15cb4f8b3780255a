#!/usr/bin/env bats
# The bridge to a remote MCP server, inside a run, against the official SDK's server.
# shellcheck disable=SC2016,SC2154

load ../support/common
load ../support/agents

# connect PATH [ALLOW...]: starts the server, and a run whose stdin and stdout are the bridge's.
connect() {
    local bridge
    bridge=$(find "$TALLYBOX_PREFIX" -name tallybox-mcp-http)
    start "$AGENTS/pi/node/bin/node" "$TESTS/support/stand_ins/mcp_sdk_server.mjs" \
        "$AGENTS/mcp-sdk/node_modules" 3003 >"$OUT/log"
    disown "$PID"
    eventually logged listening
    mkfifo "$OUT/requests"
    exec {REQUESTS}<>"$OUT/requests"
    box --read "$bridge" --service "tools=http://127.0.0.1:3003$1$(printf ',allow=%s' "${@:2}")" \
        -- sh -c '"$0" "$TOOLS_URL"' "$bridge" <"$OUT/requests" >"$OUT/answers" {REQUESTS}>&- 3>&- &
    RUN=$!
    META={}
}

teardown() {
    exec {REQUESTS}>&-
    wait "$RUN" || true
    cat "$OUT/log" "$OUT/answers"
    common_teardown
}

logged() {
    grep -qsx -- "$1" "$OUT/log"
}

# send JQ_OBJECT
send() {
    jq -nc "{jsonrpc: \"2.0\"} + $1 | if .id then .params += $META else . end" >&"$REQUESTS"
}

# answer ID: waits for it, and prints its text or its error.
answer() {
    eventually jq -se --argjson id "$1" 'any(.id == $id)' "$OUT/answers" >/dev/null
    jq -r --argjson id "$1" 'select(.id == $id) | .error.message // .result.content[0].text' "$OUT/answers"
}

open_session() {
    connect /sessions "$@"
    send '{id: 1, method: "initialize", params: {protocolVersion: "2025-11-25", capabilities: {},
        clientInfo: {name: "test", version: "1"}}}'
    answer 1
    send '{method: "notifications/initialized"}'
}

go_stateless() {
    connect /stateless 'POST /'
    META='{_meta: {"io.modelcontextprotocol/protocolVersion": "2026-07-28",
        "io.modelcontextprotocol/clientCapabilities": {}}}'
}

# Cancels a call, and sees that the server stops it and that the client gets no answer to it.
cancel_call() {
    send '{id: "slow", method: "tools/call", params: {name: "hang"}}'
    eventually logged 'called hang'
    send '{method: "notifications/cancelled", params: {requestId: "slow"}}'
    eventually logged 'cancelled hang'
    send '{id: 9, method: "tools/list"}'
    answer 9
    lacks "$(<"$OUT/answers")" slow
}

@test "a stream that the server closes after an event id is resumed, and the call runs once" {
    open_session 'POST /' 'GET /'
    send '{id: 2, method: "tools/call", params: {name: "poll"}}'
    same "$(answer 2)" 'worth the wait'
    same "$(grep -c 'called poll' "$OUT/log") $(grep -c '^GET after [0-9]' "$OUT/log")" '1 1'
}

@test "a stream that the service may not resume is the request's error, which names the fix" {
    open_session 'POST /'
    send '{id: 2, method: "tools/call", params: {name: "poll"}}'
    contains "$(answer 2)" 'GET /'
    same "$(grep -c 'called poll' "$OUT/log")" 1
}

@test "in a session, a cancellation is posted" {
    open_session 'POST /' 'GET /'
    cancel_call
    logged 'POST notifications/cancelled'
}

@test "without a session, a cancellation closes the stream and is not posted" {
    go_stateless
    cancel_call
    lacks "$(<"$OUT/log")" notifications/cancelled
}

@test "a name that no header can hold as it is gets encoded" {
    go_stateless
    send '{id: 1, method: "tools/call", params: {name: "größe"}}'
    send '{id: 2, method: "tools/call", params: {name: "=?base64?plain?="}}'
    same "$(answer 1) $(answer 2)" 'größe =?base64?plain?='
}

@test "the arguments that a tool marks are copied into headers" {
    go_stateless
    send '{id: 1, method: "tools/list"}'
    answer 1
    send '{id: 2, method: "tools/call", params: {name: "route",
        arguments: {region: " Zürich\r\nX: y", note: "", page: {size: 9007199254740991, all: false}}}}'
    same "$(answer 2)" $' Zürich\r\nX: y'
}
