#!/usr/bin/env bats
# show: what it tells people, and what it keeps from their terminal.
# shellcheck disable=SC2154,SC2016

load ../support/common
load ../support/receipts

setup() {
    common_setup
    own_the_sample_key
}

# crafted JQ_FILTER: signs as $RECEIPT a predicate that has every section, changed by the filter.
crafted() {
    statement_of "$SAMPLES/receipt-command.json" |
        jq --slurpfile full "$TESTS/client/seeds/summary/full.json" ".predicate = (\$full[0] | $1)" |
        seal "$SAMPLES/key" >"$RECEIPT"
}

# on_terminal [NAME=VALUE...]
on_terminal() {
    env TERM=xterm "$@" script -qec "tallybox show $RECEIPT" /dev/null </dev/null | tr -d '\r'
}

@test "the stored receipts read as the stored pages" {
    cd "$SAMPLES"
    for name in command agent refused; do
        tallybox show receipt-$name.json | diff - "$TESTS/client/expected/show_$name.txt"
    done
}

@test "with no argument it shows the latest run, wherever its receipt was sent" {
    tallybox run -- echo first
    first=$(basename "$HOME"/.local/state/tallybox/runs/*)
    run -3 box -- sh -c 'exit 3'
    run -0 --separate-stderr tallybox show
    same "${lines[0]}" "Outcome    failed: exit_status"
    contains "$output" "Command    sh -c 'exit 3'"
    contains "$output" "Ended      exit 3 after"
    contains "$output" "signed with your own key"
    run -0 tallybox show "$first"
    same "${lines[0]}" "Outcome    succeeded"
    contains "$output" "echo first"
    lacks "$output" Next
}

@test "a run that is under way is passed over" {
    tallybox run -- echo finished
    start tallybox run -- sh -c 'touch started && sleep 60'
    eventually test -e started
    contains "$(tallybox show)" "echo finished"
}

@test "before any run it says how to make one" {
    run -1 tallybox show
    contains "$output" "no run has left a receipt"
}

@test "a refusal has its cause, its next step and the flags that it needs" {
    run -125 box_contract '{command: ["true"], requires: {network: ["db.test:5432"],
        grants: [{path: $out, access: "write"}]}}'
    run -0 tallybox show - <"$RECEIPT"
    same "${lines[0]}" "Outcome    refused: boundary_required"
    contains "$output" "Next       Grant what the launch needs"
    contains "$output" "Needs      --write $OUT"
    contains "$output" "--allow db.test:5432"
}

@test "changes are listed by kind, and a long list is cut with its count" {
    echo old | tee edited >removed
    box_contract '{record_changes: true, command: ["sh", "-c", "echo >edited; rm removed; echo >new"]}'
    run -0 tallybox show
    contains "$output" "Changes    3 files"
    contains "$output" "modified  edited"
    contains "$output" "deleted   removed"
    contains "$output" "added     new"
    box_contract '{record_changes: true, command: ["sh", "-c", "touch $(seq 1200)"]}'
    run -0 tallybox show
    contains "$output" "1,200 files"
    contains "$output" "and 1,180 more"
}

@test "tokens, hosts, commands, the check and the commits each have their rows" {
    crafted .
    run -0 tallybox show "$RECEIPT"
    contains "$output" "Tokens     1,001,234 observed in 4 requests"
    contains "$output" "the agent reported 1,234"
    contains "$output" "Network    example.org:443, 1 connection, 900 B sent, 1.5 MiB received"
    contains "$output" "Blocked    example.com:443, 2 attempts"
    contains "$output" "Needs      --read '/srv/my data'"
    contains "$output" '$ make test  (exit 2)'
    contains "$output" "Check      failed (killed by signal 9)"
    contains "$output" "  git fetch /srv/run/git.bundle"
    contains "$output" "not enforced here: host_sockets"
}

@test "what was not observed is never shown as clean" {
    crafted '.changes = null | .usage.observed = null | .boundary.kind = "bypass"'
    run -0 tallybox show "$RECEIPT"
    lacks "$output" Changes
    contains "$output" "1,234 as the agent reported; not observed"
    contains "$output" "the command was not confined"
    crafted '.usage.observed.complete = false'
    contains "$(tallybox show "$RECEIPT")" "at least 1,001,234"
}

@test "colour appears on a terminal only, and not under NO_COLOR" {
    crafted .
    plain=$(TERM=xterm tallybox show "$RECEIPT")
    lacks "$plain" $'\e'
    contains "$(on_terminal)" $'\e[31mrejected'
    same "$(on_terminal | sed 's/\x1b\[[0-9]*m//g')" "$plain"
    same "$(on_terminal NO_COLOR=1)" "$plain"
    same "$(on_terminal TERM=dumb)" "$plain"
    contains "$(on_terminal NO_COLOR=)" $'\e['
}

@test "a command's file names and arguments cannot steer the terminal" {
    name=$'\e]0;title\a\r\nOutcome    fine\xc2\x9b\xff'
    jq -n '{version: 1, record_changes: true,
        command: ["sh", "-c", "touch \"$(cat name)\"", "\u001b[2J"]}' >"$OUT/contract.json"
    printf %s "$name" >name
    box "$OUT/contract.json"
    run -0 tallybox show
    contains "$output" '\x1b]0;title\x07\x0d\nOutcome    fine\u009b\xff'
    same "$(LC_ALL=C tr -d '\n -~' <<<"$output")" ""
}

@test "no text anywhere in a receipt can steer the terminal or pass for a row" {
    crafted 'walk(if type == "string" then . + "\u001b[2J\u007f\u009b\u202e\r\nOutcome" else . end)'
    run -0 tallybox show "$RECEIPT"
    same "$(LC_ALL=C tr -d '\n -~' <<<"$output")" ""
    same "$(grep -c ^Outcome <<<"$output")" 1
}

@test "another signer's receipt is marked, until its key is named" {
    tallybox keygen other
    box --key other -- true
    run -0 tallybox show "$RECEIPT"
    same "${lines[0]}" "Outcome    succeeded (unverified)"
    run -0 tallybox show --key other.pub "$RECEIPT"
    same "${lines[0]}" "Outcome    succeeded"
    run -1 tallybox show --key "$SAMPLES/key.pub" "$RECEIPT"
    lacks "$output" Outcome
}

@test "a forged receipt is not shown" {
    forge "$SAMPLES/receipt-refused.json" '.predicate.outcome = "succeeded"' >forged
    run -1 --separate-stderr tallybox show forged
    same "$output" ""
    contains "$stderr" "forged or damaged"
}

@test "the title, the set-up, each round, merged files and the provider's model have their rows" {
    crafted '.agent += {title: "Mend add.", model: null, continues: "20260101T000000-000000-0badcafe"}
        | .usage.observed.models = ["served"]
        | .rounds = [{acceptance: {exit: {code: 2}}, usage}, {acceptance: null, usage: null}]
        | .setup = {command: ["sh", "-c", "npm ci"], cached: true, changed_inputs: ["package.json", "a"],
            runs: [{exit: {code: 0}, patched: true}]}
        | .stage = {files: [], merged: [{path: "calc.py"}], changed_since_check: [{path: "README.md"}]}'
    run -0 tallybox show "$RECEIPT"
    for row in "Task       Mend add." "a follow-up to 0badcafe" "model served" "and took 1 min 11 s" \
        "Set-up     cached, and ran again for the check: npm ci" "its inputs: package.json a" \
        "Rounds     1: the check failed (exit 2)" "2: the check did not run; cost not observed" \
        "merged with your edits: calc.py" "you changed since the check: README.md"; do
        contains "$output" "$row"
    done
}
