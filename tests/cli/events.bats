#!/usr/bin/env bats
# `run --events`, as tallybox-events(5) describes it.
# shellcheck disable=SC2016,SC2154

load ../support/common
load ../support/events
load ../support/mocks

setup() {
    common_setup
    EVENTS=$OUT/events
}

events() {
    jq -src "$1" "$EVENTS"
}

# A command with 12 MB of events.
FLOOD='x=$(printf "%4000s" | tr " " "\1"); i=0; while [ $((i += 1)) -le 500 ]; do /bin/true "$x"; done; touch flooded'

@test "every type of event is written while the run is under way, and fits the schema" {
    cp "$TESTS/support/ask" .
    touch "$OUT/hidden"
    mock_start anthropic '[{"text": "done"}]'
    contract '{id: "job", observe: ["commands", "denials"], provider: {api: "anthropic", $url},
        command: ["sh", "-c", "./ask messages; curl -s http://blocked.invalid/; cat ../out/hidden; \($wait)"]}' \
        --arg url "$MOCK_URL" --arg wait "$WAITER"
    ANTHROPIC_API_KEY=made-up start_box --events "$EVENTS" "$ROOT/contract.json"
    for type in usage blocked "denied.*hidden"; do
        eventually grep -qs "\"type\":\"$type" "$EVENTS"
    done
    touch go
    finishes 123
    schema=$TALLYBOX_PREFIX/share/tallybox/events.schema.json
    # The other three come from an agent and a check: see tests/client/progress.bats.
    same "$(events 'map(.type) + ["activity", "output", "ended"] | unique')" \
        "$(jq -c '.properties.type.examples | sort' "$schema")"
    events_fit_schema "$EVENTS"
    same "$(events '[(map(.run_id) | unique[]), (.[0] | .type, .id, .digest)]')" \
        "$(field '[.run_id, "started", .id, .launch.digest]')"
    same "$(events '.[-1] | [.type, .outcome, .reason, .required, .exit_code, .dropped]')" \
        "$(field '["finished", .outcome, .reason, .required, 123, 0]')"
    cmp "$(events '.[-1].receipt')" "$RECEIPT"
    same "$(events 'map(select(.type == "usage"))[-1].observed.total_tokens')" "$(mock_served | jq .total_tokens)"
    same "$(events 'map(select(.type == "blocked").destination)')" '["blocked.invalid:80"]'
    same "$(events 'map(select(.type == "command").argv)')" "$(field '.commands.list | map(.argv)')"
}

@test "a refusal and a killed launcher end with finished too, and the command does not get the descriptor" {
    run -125 box --events "$EVENTS" --read /nonexistent -- true
    same "$(events 'map([.type, .reason])')" '[["finished","path_missing"]]'
    run -2 box --events-fd 7 -- sh -c 'echo forged >&7' 7>"$EVENTS"
    same "$(events 'map(.type)')" '["started","phase","phase","phase","finished"]'
    start_box --events "$EVENTS" -- sh -c "$WAITER"
    eventually test -e ready
    kill -KILL "$PID"
    eventually grep -q launcher_killed "$EVENTS"
}

@test "a reader that takes nothing does not stall the run, and then learns what it missed" {
    mkfifo "$OUT/pipe"
    start_box --observe commands --events "$OUT/pipe" -- sh -c "$FLOOD; $WAITER"
    eventually test -e ready
    cat "$OUT/pipe" >"$EVENTS" 3>&- &
    touch go
    finishes 0
    wait $!
    same "$(events '.[-1] | [.type, .dropped > 0]')" '["finished",true]'
    same "$(events 'length + .[-1].dropped')" "$(($(wc -l <"$(field .commands.log.path)") + 5))"
}

@test "a reader that never reads, or that has gone, does not change the outcome" {
    mkfifo "$OUT/pipe"
    timeout 60 tallybox run --observe commands --events-fd 7 -- sh -c "${FLOOD/500/10}" 7<>"$OUT/pipe"
    box --observe commands --events >(head -c 1 >/dev/null) -- sh -c "${FLOOD/500/10}"
    ended succeeded null
}

@test "the events file is no change of the run's" {
    run -123 box_contract '{command: ["true"], accept: {require_changes: true}}' --events events
    ended rejected no_changes
}

@test "events that cannot be written are refused, and nothing is overwritten" {
    echo kept >"$OUT/file"
    ln -s "$OUT/file" link
    ln -s "$OUT" folder
    contract '{command: ["touch", "ran"]}'
    for case in "--events=link:is a link" "--events=absent/file:No such file" "--events-fd=9:not open for writing" \
        "--events=$ROOT/contract.json:would replace" "--events=$RECEIPT:name one file" "--events=-:--events-fd 1"; do
        run box "${case%%:*}" "$ROOT/contract.json"
        refused launcher_error "${case#*:}"
    done
    run box --events folder/file "$ROOT/contract.json"
    refused path_escapes "$WS/folder"
    same "$(<"$OUT/file") $(jq -r '.command[1]' "$ROOT/contract.json")" "kept ran"
    [[ ! -e ran ]]
}

@test "a check's flood of output makes few events, and the last has its end" {
    run -123 box --events "$EVENTS" --env SECRET=hunter2-Zq81 \
        --accept 'seq 1000000; printf "a\0b $SECRET\n"; false hunter2-Zq81' -- true
    lacks "$(<"$EVENTS")" hunter2
    (($(events 'map(select(.type == "output")) | length') < 100))
    tail=$(events 'map(select(.type == "output"))[-1].tail')
    [[ $tail == 999[0-9][0-9][0-9]$'\n'*$'\n1000000\na b ${SECRET}' ]]
    same "$(events 'map(select(.type == "ended").exit.code)')" '[1]'
    same "$(grep -c '^tallybox: accept: ' <<<"$output")" 10
}

@test "--status-fd gets the same events, and its reader is left to give the verdict" {
    run -123 box --events "$EVENTS" --status-fd 7 --accept 'echo wrong; false' -- true 7>"$OUT/status"
    same "$output" ""
    same "$(jq -c 'del(.time)' "$OUT/status")" "$(jq -c 'del(.time)' "$EVENTS")"
}
