#!/usr/bin/env bats
# The installed schemas, read by an independent validator, against the program.
# shellcheck disable=SC2154,SC2016
# bats file_tags=long

load ../support/common
load ../support/mocks
load ../support/project
load ../support/receipts

agree() {
    python3 -B "$TESTS/support/schemas.py" "$@"
}

@test "each object of a contract has the same keys in the schema and the program" {
    agree keys
}

@test "the schema and the program accept the same values in every field" {
    agree values
}

@test "what init prints fits the schema" {
    tallybox init --workspace . --policy read-only --include node --read /opt --deny .env \
        --allow a.test --env A=b --env C --timeout 1.5 -- make test >command.json
    tallybox init --agent pi --model m --prompt p --prompt-file f --output-schema s --tokens 9 \
        --boundary b >agent.json
    agree contracts command.json agent.json "$SAMPLES"/*.contract.json
}

@test "a receipt of every outcome and kind fits the schema" {
    keep() { mv "$RECEIPT" "$OUT/$1"; }
    box_contract '{record_changes: true, command: ["sh", "-c", "touch $(printf \"a\\377\")"]}'
    keep succeeded
    run -137 box -- sh -c 'kill -KILL $$'
    keep failed
    run -124 box --timeout 0.1 -- sleep 60
    keep stopped
    run -123 box -- sh -c 'curl -s http://blocked.invalid/; true'
    keep rejected
    run -125 box_contract '{}'
    keep invalid
    run -125 box_contract '{command: ["true"], requires: {grants: [{path: $out, access: "write"}]}}'
    keep refused
    box_contract '{command: ["true"], boundary: {kind: "external"}}' --external-owner ci
    keep external
    box_contract '{command: ["true"], boundary: {kind: "bypass"}}' --allow-bypass
    keep bypass
    start tallybox run --receipt "$OUT/cancelled" -- sh -c 'touch started && sleep 60'
    eventually test -e started
    kill -TERM "$PID"
    finish
    agree receipts "$OUT"/*
}

@test "an agent's receipt, with every section filled, fits the schema" {
    make_project
    start_provider
    agent_contract | jq '.observe = ["commands", "denials"] | .accept.command = ["make", "test"] |
        .stage = "keep" | .setup.command = ["true"]' | box -
    same "$(field '[to_entries[] | select(.value == null).key]')" '["id","reason","message","required"]'
    agree receipts "$RECEIPT"
}

@test "the stored receipts fit the schema, and a wrong one does not" {
    agree receipts "$SAMPLES"/receipt-{command,agent,refused}.json
    for fault in '.outcome = "fine"' 'del(.changes)' '.usage.observed.requests = -1' \
        '.reason = "signal"' '.agent.extra = 1'; do
        forge "$SAMPLES/receipt-agent.json" ".predicate |= ($fault)" >wrong
        run -1 agree receipts wrong
        contains "$output" "wrong: ["
    done
}
