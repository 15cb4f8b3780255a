# Loaded by every bats file. tools/test runs them as a non-root user, in a network namespace that
# has only loopback, with TALLYBOX_PREFIX naming an installed build.
# shellcheck shell=bash disable=SC2034,SC2154

bats_require_minimum_version 1.5.0

TESTS=${BATS_TEST_DIRNAME%/*}

# The tests start jq thousands of times, and Debian 12's takes ten times as long to start as a newer one.
if [[ -x ${TALLYBOX_CACHE-}/checkers/bin/jq ]]; then
    jq() { "$TALLYBOX_CACHE/checkers/bin/jq" "$@"; }
fi

# Gives the test an empty HOME, a workspace WS as its directory, and a folder OUT beside it. They
# are not under /tmp, where a stray write would land in the sandbox's private folder and succeed.
common_setup() {
    ROOT=$(mktemp -d /var/tmp/tallybox-test.XXXXXX)
    WS=$ROOT/ws OUT=$ROOT/out RECEIPT=$ROOT/receipt.json
    export HOME=$ROOT/home PATH=${TALLYBOX_PREFIX:?run the tests with tools/test}/bin:/usr/bin:/bin
    mkdir "$HOME" "$WS" "$OUT"
    STARTED=()
    cd "$WS" || return
}

common_teardown() {
    local pid
    for pid in "${STARTED[@]}"; do
        kill -KILL "$pid" 2>/dev/null || true
    done
    cd / || return
    # A supervisor whose front was just killed may still be writing its receipt.
    rm -rf "$ROOT" 2>/dev/null || eventually remove_root
}

remove_root() {
    chmod -R u+rwX "$ROOT" 2>/dev/null || true
    rm -rf "$ROOT"
}

setup() {
    common_setup
}

teardown() {
    common_teardown
}

# box ARGS...: `tallybox run`, with the receipt at $RECEIPT.
box() {
    tallybox run --receipt "$RECEIPT" "$@"
}

# contract JQ_OBJECT [JQ_ARGS...]: writes $ROOT/contract.json. $ws, $out and $root are set.
contract() {
    jq -n --arg ws "$WS" --arg out "$OUT" --arg root "$ROOT" "${@:2}" "{version: 1} + ($1)" \
        >"$ROOT/contract.json"
}

# box_contract JQ_OBJECT [RUN_FLAGS...]
box_contract() {
    contract "$1" && box "${@:2}" "$ROOT/contract.json"
}

# field JQ_FILTER [FILE]: from a receipt's predicate, read without tallybox.
field() {
    jq -r .payload "${2:-$RECEIPT}" | base64 -d | jq -rc ".predicate | $1"
}

same() {
    [[ $1 == "$2" ]] || { printf 'expected: %s\n     got: %s\n' "$2" "$1" >&2 && return 1; }
}

contains() {
    [[ $1 == *"$2"* ]] || { printf 'expected to find: %s\nin: %s\n' "$2" "$1" >&2 && return 1; }
}

lacks() {
    [[ $1 != *"$2"* ]] || { printf 'did not expect: %s\nin: %s\n' "$2" "$1" >&2 && return 1; }
}

# ended OUTCOME REASON: what $RECEIPT says.
ended() {
    same "$(field '"\(.outcome) \(.reason)"')" "$1 $2" || { field .message >&2 && return 1; }
}

# start COMMAND...: in the background, as $PID. The teardown kills it.
start() {
    "$@" 3>&- &
    PID=$!
    STARTED+=("$PID")
}

# finish [PID]: waits for what `start` began, and sets $status.
finish() {
    status=0
    wait "${1:-$PID}" || status=$?
}

# finishes STATUS: the same, and the status must be that.
finishes() {
    finish "$PID"
    same "$status" "$1"
}

# eventually COMMAND...: retries for 30 seconds. The bound only keeps a failure from hanging.
eventually() {
    local deadline=$((SECONDS + 30))
    until "$@"; do
        ((SECONDS < deadline)) || { echo "never came true: $*" >&2 && return 1; }
        sleep 0.02
    done
}

# no_process_with TEXT: no command line on the machine holds it.
no_process_with() {
    ! pgrep -f -- "$1" >/dev/null
}

# start_box ARGS...: `box` in the background, with $PID the process that a caller would hold.
start_box() {
    start tallybox run --receipt "$RECEIPT" "$@"
}

# refused REASON TEXT: after `run`. The launch was refused, and both stderr and the receipt say why.
refused() {
    same "$status" 125 && ended refused "$1" && contains "$output" "$2" && same "$(field .exit)" null
}

# grant PATH ACCESS [SCOPE]: as JSON.
grant() {
    jq -nc --arg path "$1" --arg access "$2" --arg scope "${3:-subtree}" '{$path, $access, $scope}'
}

# A command that says when it runs, and waits for `touch $WS/go`.
WAITER='touch ready; until [ -e go ]; do sleep 0.02; done'
