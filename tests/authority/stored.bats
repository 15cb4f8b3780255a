#!/usr/bin/env bats
# Contracts, boundaries, ceilings and approvals that a release wrote or read. Never edit a sample.

load ../support/common

setup() {
    common_setup
    cp "$TESTS"/samples/0.1/authority/* "$ROOT"
    export SAMPLE_KEY=made-up
}

@test "a stored contract runs under its stored boundary and ceiling" {
    tallybox keygen "$HOME/approver"
    tallybox approve --key "$HOME/approver" "$ROOT/contract.json" >"$ROOT/fresh"
    box --ceiling "$ROOT/ceiling.json" --approval "$ROOT/fresh" "$ROOT/contract.json"
    same "$(cat note "$OUT/report" | xargs) $(field '[.id, .boundary.revision, .changes.count]')" 'hello hello ["sample",1,2]'
}

@test "a stored boundary expands" {
    echo '{"network": ["example.org:1"]}' | tallybox expand "$ROOT/boundary.json" --revision 1
    same "$(jq -cS 'del(.revision, .network[1])' "$ROOT/boundary.json")" \
        "$(jq -cS 'del(.revision)' "$TESTS/samples/0.1/authority/boundary.json")"
}

@test "a stored approval is read, and found to be for another version" {
    cp "$ROOT/approver.pub" "$HOME"
    run box --ceiling "$ROOT/ceiling.json" --approval "$ROOT/approval.json" "$ROOT/contract.json"
    refused approval_invalid "made with tallybox 0.1, and this is 0.2"
}
