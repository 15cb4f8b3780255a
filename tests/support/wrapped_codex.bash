# What the tests of Codex's SDK and of its app-server share. Load it after common.bash.
# shellcheck shell=bash disable=SC2016,SC2034,SC2153,SC2154

load "$TESTS/support/wrapped"

setup() {
    common_setup
    share_qualifications
    use_lane codex
    make_repository "$WS"
    # Shows the model any key that a process or a file of the CLI holds. The pattern is not itself the key.
    PROBE="echo x >$OUT/escaped; echo x >$HOME/escaped; cat /proc/[0-9]*/environ /proc/[0-9]*/cmdline |
        grep -rahoE '${REAL_KEY%-*}-[0-9a-f]+|OPENAI_API_[K]EY=' - \"\$CODEX_HOME\" | sort -u"
    # A command that runs until it is killed, and a word that is on no other command line.
    SLEEPER=sleeper-${ROOT##*.}
    SLEEP="sh -c 'touch ready; sleep 600; exit' $SLEEPER"
}

# work COMMAND [ANSWER]: starts a provider for one turn, which runs $PROBE and that command.
work() {
    turns '[{run: $command}, {text: $answer}]' --arg command "$PROBE; $1" --arg answer "${2:-Done.}"
}

# printed JQ_FILTER: applied to each line that the client has printed, after `run --separate-stderr`.
printed() {
    jq -rc "$1" <<<"$output"
}

# every_field JQ_FILTER: `field` of each receipt, in the order of the runs, as one array.
every_field() {
    local receipt
    for receipt in "$RECEIPTS"/*.json; do
        field "$1 | tojson" "$receipt"
    done | jq -sc .
}

# confined_and_counted CHANGES...: what holds for every client. Each argument is the paths that one
# run changed, and each run ran $PROBE. Afterwards $RECEIPT is the last, and the next run is the first.
confined_and_counted() {
    nth_receipt $#
    same "$(find "$OUT" "$HOME" -name escaped)" ''
    same "$(mock_requests 'map(select(.body.input) | .headers.authorization) | unique[]')" "Bearer $REAL_KEY"
    mock_requests '.[].body | .. | strings' >"$ROOT/told"
    grep -q OPENAI_API_KEY= "$ROOT/told"
    same "$(grep -cF "$REAL_KEY" "$ROOT/told")" 0
    lacks "$(every_field .)" "$REAL_KEY"

    same "$(every_field '[.outcome, .agent.wrapped, .usage.observed.complete, .network // []]' | jq -c unique)" \
        '[["succeeded",true,true,[]]]' || { every_field .message >&2 && return 1; }
    same "$(every_field .usage.observed | jq -c "map($TOKENS | to_entries[])
        | reduce .[] as {\$key, \$value} ({}; .[\$key] += \$value)")" "$(mock_served)"
    same "$(every_field .usage.reported.total_tokens)" "$(every_field .usage.observed.total_tokens)"
    same "$(every_field '.changes.files | map(.path) | sort | join(" ")')" "$(jq -nc '$ARGS.positional' --args "$@")"
    same "$(every_field '.agent.commands | map(select(.command | contains("escaped")) | .observed) | unique' |
        jq -c unique)" '[[true]]'
    same "$(every_field 'any(.commands.list[].argv[]; contains("escaped"))' | jq -c unique)" '[true]'
    forget_receipts
}

# forget_receipts: the next run is the first again. $RECEIPT can still be read.
forget_receipts() {
    cp "$RECEIPT" "$ROOT/receipt.json"
    RECEIPT=$ROOT/receipt.json
    rm "$RECEIPTS"/*.json
}

# killed_mid_command CLIENT: SIGKILL reaches that client alone, during a command that would not end.
killed_mid_command() {
    work "$SLEEP"
    start client "$1" >/dev/null
    eventually test -e ready
    kill -KILL "$(pgrep --parent "$PID")"
    nth_receipt 1
    same "$(field .outcome)" cancelled
    same "$(field '.changes.files[].path')" ready
    same "$(field ".usage.observed | $TOKENS")" "$(mock_served)"
    nothing_is_left
}

nothing_is_left() {
    eventually no_process_with "$SLEEPER"
    eventually no_process_with "$AGENTS/codex"
    eventually no_process_with "$RECEIPTS"
}
