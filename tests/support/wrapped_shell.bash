# Starts wrappers from the shell, with no SDK. Load it after common.bash.
# shellcheck shell=bash disable=SC2016,SC2034,SC2153,SC2154

load "$TESTS/support/wrapped"

setup() {
    common_setup
    share_qualifications
}

# serve JQ_ARRAY: `turns`, with the mock's address where a client would put it.
serve() {
    turns "$@"
    export ANTHROPIC_BASE_URL=$MOCK_URL OPENAI_BASE_URL=$MOCK_URL/v1
}

# ask [ARGS...]: one prompt through the wrapper, as the lane's SDK would start it. Sets $RECEIPT.
ask() {
    local status=0
    if [[ $LANE == codex ]]; then
        "$WRAPPER" exec --json --skip-git-repo-check --model "$MODEL" "$@" <<<"${PROMPT:-Work.}"
    else
        "$WRAPPER" -p --output-format stream-json --verbose --model "$MODEL" \
            --permission-mode bypassPermissions "$@" <<<"${PROMPT:-Work.}"
    fi >"$ROOT/stdout" 2>"$ROOT/stderr" || status=$?
    cat "$ROOT/stderr"
    latest_receipt
    return $status
}

latest_receipt() {
    RECEIPT=$RECEIPTS/$(sed -n 's/^tallybox: run \([0-9Ta-f-]*\)$/\1/p' "$ROOT/stderr").json
}

# With these, Codex runs a program, and needs no model.
PLAINLY=(sandbox -P:danger-full-access)

use_shell() {
    use_lane codex
    wrap --quiet "$@"
}

# inside SCRIPT [ARGS...]: runs the script in a start with those arguments. Sets $RECEIPT.
inside() {
    local status=0
    "$WRAPPER" "${@:2}" "${PLAINLY[@]}" -- sh -c "$1" 2>"$ROOT/stderr" || status=$?
    cat "$ROOT/stderr" >&2
    latest_receipt
    return $status
}

# start_refused REASON TEXT ARGS...
start_refused() {
    run -125 inside 'touch ran' "${@:3}" </dev/null
    latest_receipt
    refused "$1" "$2"
    [ ! -e ran ]
}

# through_rules: copies stdin to stdout, as app-server would get it.
through_rules() {
    printf '#!/bin/sh\nexec cat\n' | install /dev/stdin echo-input
    "$WRAPPER" "${PLAINLY[@]}" ./echo-input app-server
}

# start_turn FLAGS...: Claude Code, with its input open. $PID is the wrapper, and fd 7 its stdin.
start_turn() {
    wrap "$@"
    mkfifo "$ROOT/input"
    exec 7<>"$ROOT/input"
    start sh -c 'exec "$@" <"$0/input" >"$0/stdout" 2>"$0/stderr" 7>&-' "$ROOT" "$WRAPPER" --verbose \
        --input-format stream-json --output-format stream-json --model "$MODEL" --permission-mode bypassPermissions
    say
}

say() {
    echo '{"type": "user", "message": {"role": "user", "content": "Work."}}' >&7
}

has_result() {
    grep -q '"type":"result"' "$ROOT/stdout"
}
