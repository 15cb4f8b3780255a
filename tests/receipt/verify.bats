#!/usr/bin/env bats
# The receipt's format, checked with other people's tools, and verify's verdicts.
# shellcheck disable=SC2154,SC2016

load ../support/common
load ../support/receipts

setup() {
    common_setup
    own_the_sample_key
    GOOD=$SAMPLES/receipt-command.json REFUSED=$SAMPLES/receipt-refused.json
}

@test "a receipt is an in-toto statement about the contract's bytes" {
    box_contract '{command: ["true"]}'
    same "$(statement_of "$RECEIPT" | jq -c 'del(.predicate)')" "$(jq -nc \
        --arg digest "$(sha256sum <"$ROOT/contract.json" | cut -c 1-64)" '{
            _type: "https://in-toto.io/Statement/v1",
            subject: [{name: "contract", digest: {sha256: $digest}}],
            predicateType: "urn:tallybox:receipt:v1"}')"
}

@test "openssl alone accepts a receipt and a refusal, and not a forgery" {
    box -- true
    openssl_accepts "$RECEIPT" "$SAMPLES/key.pub"
    run -125 box_contract '{comand: ["true"]}'
    ended refused invalid_contract
    openssl_accepts "$RECEIPT" "$SAMPLES/key.pub"
    forge "$RECEIPT" '.predicate.outcome = "succeeded"' >forged
    run -1 openssl_accepts forged "$SAMPLES/key.pub"
}

@test "cosign accepts a receipt, and not a forgery or another contract" {
    use_checker cosign
    box_contract '{command: ["true"]}'
    cosign=(cosign verify-blob-attestation --key "$SAMPLES/key.pub" --insecure-ignore-tlog
        --type urn:tallybox:receipt:v1 --signature)
    "${cosign[@]}" "$RECEIPT" "$ROOT/contract.json"
    run -1 "${cosign[@]}" "$RECEIPT" "$SAMPLES/receipt-command.contract.json"
    forge "$RECEIPT" '.predicate.id = "other"' >forged
    run -1 "${cosign[@]}" forged "$ROOT/contract.json"
}

@test "the key id is the fingerprint that ssh-keygen gives the key" {
    box -- true
    wire=$({ printf '\0\0\0\13ssh-ed25519\0\0\0\40' &&
        openssl pkey -pubin -in "$SAMPLES/key.pub" -outform DER | tail -c 32; } | base64 -w0)
    contains "$(ssh-keygen -lf - <<<"ssh-ed25519 $wire")" " $(jq -r '.signatures[0].keyid' "$RECEIPT") "
}

@test "exit 0: each predicate is one line of stdout, and stderr is silent" {
    box -- true
    run -0 --separate-stderr tallybox verify "$RECEIPT" - "$SAMPLES/receipt-agent.json" <"$GOOD"
    same "$stderr" ""
    same "${#lines[@]}" 3
    same "$(jq -c . <<<"${lines[0]}")" "$(field .)"
    same "$(jq -c . <<<"${lines[1]}")" "$(field . "$GOOD")"
}

@test "exit 1: an authentic receipt of any other outcome is printed, with its reason" {
    run -3 tallybox run --receipt "$OUT/failed" -- sh -c 'exit 3'
    run -124 tallybox run --receipt "$OUT/stopped" --timeout 0.1 -- sleep 60
    run -127 tallybox run --receipt "$OUT/refused" -- no-such-program
    contract '{command: ["true"], accept: {require_changes: true}}'
    run -123 tallybox run --receipt "$OUT/rejected" "$ROOT/contract.json"
    for outcome in failed stopped refused rejected; do
        run -1 --separate-stderr tallybox verify "$GOOD" "$OUT/$outcome"
        same "$(jq -r .outcome <<<"$output" | xargs)" "succeeded $outcome"
        contains "$stderr" "$OUT/$outcome: authentic, but the outcome is $outcome ("
    done
}

@test "exit 1: a weaker kind passes only when that kind is allowed" {
    box_contract '{command: ["true"], boundary: {kind: "external"}}' --external-owner ci
    mv "$RECEIPT" external
    box_contract '{command: ["true"], boundary: {kind: "bypass"}}' --allow-bypass
    mv "$RECEIPT" bypass
    run -1 tallybox verify external
    contains "$output" "--allow-kind external"
    run -1 tallybox verify --allow-kind external bypass
    tallybox verify --allow-kind external external "$GOOD"
    tallybox verify --allow-kind external --allow-kind bypass external bypass
    run -2 tallybox verify --allow-kind any external
    contains "$output" "no such kind"
}

@test "exit 2: a forgery is not printed, and outranks the receipts around it" {
    forge "$REFUSED" '.predicate.outcome = "succeeded"' >forged
    run -2 --separate-stderr tallybox verify "$GOOD" forged "$REFUSED"
    same "$(jq -r .outcome <<<"$output" | xargs)" "succeeded refused"
    contains "$stderr" "forged: its signature does not match"
}

@test "exit 2: one changed byte, anywhere in a receipt" {
    box -- true
    python3 - "$RECEIPT" <<'END'
import sys
good = open(sys.argv[1], "rb").read()
for at in range(len(good)):
    open(f"at-{at}", "wb").write(good[:at] + bytes([good[at] ^ 1]) + good[at + 1:])
END
    run -2 --separate-stderr tallybox verify at-*
    same "$output" ""
    same "${#stderr_lines[@]}" "$(wc -c <"$RECEIPT")"
}

@test "exit 2: a file that is absent, empty, cut, or no envelope" {
    touch empty
    head -c 500 "$GOOD" >short
    field . "$GOOD" >bare
    cat "$GOOD" "$REFUSED" >two
    jq '.signatures = []' "$GOOD" >unsigned
    jq '.outcome = "succeeded"' "$REFUSED" >padded
    for name in absent empty short bare two unsigned padded .; do
        run -2 --separate-stderr tallybox verify $name
        same "$output" ""
        contains "$stderr" "tallybox: $name: "
    done
}

@test "exit 2: a signed statement of another type" {
    statement_of "$GOOD" | seal "$SAMPLES/key" >same
    tallybox verify same
    statement_of "$GOOD" | jq '.predicateType = "urn:other"' | seal "$SAMPLES/key" >other
    run -2 tallybox verify other
    contains "$output" "its type is urn:other"
}

@test "exit 2: stdout cannot take the predicate" {
    run -2 sh -c 'tallybox verify "$0" >/dev/full' "$GOOD"
    contains "$output" "No space left"
}

@test "only --key is trusted, or else the user's own key" {
    tallybox keygen other
    box --key other -- true
    cp other.pub "$ROOT/key.pub"
    run -2 tallybox verify "$RECEIPT"
    contains "$output" "give its public key to --key"
    tallybox verify --key other.pub "$RECEIPT"
    run -2 tallybox verify --key other.pub "$GOOD"
    jq 'del(.signatures[0].keyid)' "$RECEIPT" >anonymous
    run -2 tallybox verify anonymous
    run -2 tallybox verify --key other "$RECEIPT"
    contains "$output" "it is a private key"
}

@test "with no key, verify says so and makes none" {
    rm -r "$HOME/.config"
    run -2 tallybox verify "$GOOD"
    contains "$output" "there is no public key"
    same "$(ls -A "$HOME")" ""
}

@test "--contract accepts only the very bytes that ran" {
    tallybox verify --contract "$SAMPLES/receipt-command.contract.json" "$GOOD"
    { cat "$SAMPLES/receipt-command.contract.json" && echo; } >longer
    run -2 --separate-stderr tallybox verify --contract longer "$GOOD"
    same "$output" ""
    contains "$stderr" "for another contract"
    run -2 tallybox verify --contract absent "$GOOD"
}

@test "a run from flags is for the contract that init prints" {
    box --timeout 60 -- echo hello
    tallybox init --timeout 60 -- echo hello | tallybox verify --contract - "$RECEIPT"
}

@test "a receipt survives being indented, sorted, and saved with CRLF and a byte-order mark" {
    { printf '\xef\xbb\xbf' && jq -S . "$GOOD" | sed 's/$/\r/'; } >resaved
    same "$(tallybox verify resaved)" "$(tallybox verify "$GOOD")"
}

@test "the stored receipts still verify, field for field" {
    run -1 --separate-stderr tallybox verify "$SAMPLES"/receipt-{command,agent,refused}.json
    same "$(jq -r '.reason // .outcome' <<<"$output" | xargs)" "succeeded succeeded boundary_required"
    same "$(jq -c . <<<"${lines[1]}")" "$(field . "$SAMPLES/receipt-agent.json")"
}

@test "a later version's fields and reasons are passed on" {
    statement_of "$REFUSED" | jq '.predicate += {reason: "new_reason", news: [1]}' |
        seal "$SAMPLES/key" >later
    run -1 --separate-stderr tallybox verify later
    same "$(jq -c '[.reason, .news]' <<<"$output")" '["new_reason",[1]]'
}

@test "a predicate stays one inert line, whatever the command's text" {
    text=$'a\n\r\e[2J\x7f\xc2\x85\xc2\x9b\xe2\x80\xa8"z'
    box -- true "$text"
    tallybox verify "$RECEIPT" >line
    same "$(jq -r '.launch.argv[1]' line)" "$text"
    same "$(LC_ALL=C tr -d ' -~' <line | od -An -tx1)" " 0a"
}
