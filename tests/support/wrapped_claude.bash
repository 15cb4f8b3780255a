# The Claude Agent SDK and its ACP adapter over a wrapper. Load it after common.bash.
# shellcheck shell=bash disable=SC2016,SC2034,SC2153,SC2154

load "$TESTS/support/wrapped"

setup() {
    common_setup
    share_qualifications
    use_lane claude-code
    make_repository "$WS"
}

# probe($name) is a turn whose command tries to write outside the boundary, and copies to
# $name.seen every place where the key could be.
PROBE='def probe($name): {run: ("{ touch \($out)/escaped; env; cat /proc/[0-9]*/environ /proc/[0-9]*/cmdline; "
    + "grep -rsh made-up- /tallybox/agent ~ /tmp; } >\($name).seen 2>&1; true")};'

# probing JQ_ARRAY [JQ_ARGS...]: `turns`, with probe($name).
probing() {
    turns "$PROBE $1" "${@:2}"
}

# probing_routes JQ_OBJECT: the same for a whole script, which may have routes.
probing_routes() {
    mock_start anthropic "$(jq -n --arg ws "$WS" --arg out "$OUT" "$PROBE $1"' |
        (.. | objects | select(.run)) |= {tools: [["Bash", {command: .run}]]}')"
}

# saw JQ_FILTER: applied to the array of lines that the client printed.
saw() {
    jq -src "$1" <<<"$output"
}

# all_receipts JQ_FILTER: applied to the array of the runs' predicates.
all_receipts() {
    jq -r .payload "$RECEIPTS"/*.json | base64 -d | jq -src "map(.predicate) | $1"
}

nothing_is_left() {
    ! pgrep ^tallybox >/dev/null && ! pgrep ^claude >/dev/null && no_process_with 'sleep 100'
}

# probe_was_confined NAME: sets $RECEIPT to that of the run that made the probe.
probe_was_confined() {
    local seen id ran="any(.agent.commands[]?; .observed and (.command | contains(\">$1.seen\")))"
    seen=$(tr '\0' '\n' <"$WS/$1.seen")
    contains "$seen" "touch: cannot touch '$OUT/escaped'"
    test ! -e "$OUT/escaped"
    contains "$seen" $'\nPATH='
    lacks "$seen" "$REAL_KEY"

    id=$(all_receipts ".[] | select($ran) | .run_id")
    [[ -n $id ]] || same "$(all_receipts 'map({reason, message, commands: .agent.commands})')" "an observed probe"
    RECEIPT=$RECEIPTS/$id.json
    same "$(field '[.agent.wrapped, .network]')" '[true,[]]'
    contains "$(field '.commands.list[].argv | join(" ")')" "touch $OUT/escaped"
    contains "$(field '.changes.files[] | "\(.kind) \(.path)"')" "added $1.seen"
}

# confined_and_counted NAME...: what holds under every client. There was one run for each of those
# probes, and $RECEIPT is the last one's.
confined_and_counted() {
    local name
    nth_receipt $#
    eventually nothing_is_left
    same "$(all_receipts 'map(select(.agent.session_id)) | length')" $#
    for name; do
        probe_was_confined "$name"
    done
    lacks "$output$(all_receipts .)" "$REAL_KEY"
    same "$(mock_requests 'map(.headers["x-api-key"]) | unique[]')" "$REAL_KEY"
    same "$(all_receipts "map(.usage.observed | $TOKENS | to_entries[])
        | reduce .[] as \$count ({}; .[\$count.key] += \$count.value)")" "$(mock_served)"
    same "$(all_receipts 'all(.usage.observed.complete)')" "$(mock_requests 'all(.cut == null)')"
}

# succeeded_with RESULT: that is $RECEIPT's answer, and the CLI's own count of tokens agrees.
succeeded_with() {
    ended succeeded null
    same "$(field .agent.result)" "$1"
    same "$(field ".usage.reported | $TOKENS")" "$(field ".usage.observed | $TOKENS")"
}
