# Scripted providers on loopback. Load it after common.bash; tests/support/mocks/ describes the scripts.
# shellcheck shell=bash disable=SC2034,SC2154

# mock_start anthropic|openai|gemini SCRIPT_JSON [MOCK_FLAGS...]
# Sets MOCK (its folder), MOCK_PID, MOCK_PORT and MOCK_URL (the origin). The teardown ends it.
mock_start() {
    MOCK=$(mktemp -d "$ROOT/mock.XXXXXX")
    printf '%s\n' "$2" >"$MOCK/script.json"
    start python3 -B "$TESTS/support/mocks/mock_$1.py" "$MOCK/script.json" "$MOCK" "${@:3}" >/dev/null
    MOCK_PID=$PID
    disown "$PID"
    eventually test -e "$MOCK/port"
    MOCK_PORT=$(<"$MOCK/port")
    MOCK_URL=http://127.0.0.1:$MOCK_PORT
}

# mock_requests JQ_FILTER: applied to the array of requests that the mock has had.
mock_requests() {
    jq -src "$1" "$MOCK/requests.jsonl"
}

# mock_has_requests N: for `eventually`.
mock_has_requests() {
    (($(wc -l <"$MOCK/requests.jsonl") >= $1))
}

# Picks the five counts from a receipt's usage, in the order in which mock_served prints them.
TOKENS='{input_tokens, cache_read_tokens, cache_write_tokens, output_tokens, total_tokens}'

# mock_served: the sum of the tokens served, to compare with `field ".usage.observed | $TOKENS"`.
mock_served() {
    mock_requests "reduce (.[].tokens // {} | to_entries[]) as \$count
        ({}; .[\$count.key] += \$count.value) | $TOKENS | map_values(. // 0)"
}
