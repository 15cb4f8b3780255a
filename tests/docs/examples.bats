#!/usr/bin/env bats
# Every example in the README, the man pages and --help does what it says.
# shellcheck disable=SC2154

load ../support/common
load ../support/examples
load ../support/mocks
load ../support/project
load ../support/receipts

PROGRAM_PAGE=docs/man/tallybox.1.scd
CONTRACT_PAGE=docs/man/tallybox-contract.5.scd
RECEIPT_PAGE=docs/man/tallybox-receipt.5.scd

setup() {
    common_setup
    make_project
}

latest_receipt() {
    printf '%s\n' "$HOME"/.local/state/tallybox/runs/*/receipt.json | tail -n 1
}

@test "no example has been added without a test" {
    same "$(for page in README.md $PROGRAM_PAGE $CONTRACT_PAGE $RECEIPT_PAGE; do
        examples_in "$page"
    done | xargs)" "3 3 2 3"
}

@test "README: a command, an agent, and their receipts" {
    start_provider
    run -0 run_example README.md 'tallybox show'
    contains "$output" "modified  add.sh"
    make -s test
}

@test "docs/staging.md: a patch is kept, applied and taken back, and task lands one" {
    run -0 run_example docs/staging.md --reverse
    contains "$output" "1 file changed, +1 -1"
    git diff --quiet
    start_provider
    bash -ec "$(example docs/staging.md 'tallybox task')"
    make -s test
    contains "$(mock_requests '.[0].body.messages')" "sh add.sh 2 3"
}

@test "docs/staging.md: a run's ignored files land when they are asked for" {
    run -0 run_example docs/staging.md 'apply --ignored'
    contains "$output" "to land it: tallybox apply --ignored dist"
    [ -s dist/built ]
}

@test "docs/staging.md: cosign verifies the patch, and git applies it" {
    use_checker cosign
    run_example docs/staging.md cosign
    [ -e new ]
}

@test "every link in the README and the docs leads to a file, and the README lists every page" {
    cd "$TESTS/.."
    for page in *.md docs/*.md; do
        while read -r target; do
            [ -e "$(dirname "$page")/$target" ] || same "" "$target, from $page"
        done < <(grep -oP '\]\(\K[^)#:]+(?=[)#])' "$page")
    done
    for page in docs/*.md docs/man/*.scd SECURITY.md; do
        contains "$(<README.md)" "($page)"
    done
}

@test "--help: each command's example runs" {
    start_provider
    mend_project
    cd "$OUT"
    cp "$WS"/{Makefile,add.sh} .
    tallybox keygen approver
    from_help() {
        bash -ec "$(tallybox "$1" --help | sed '1,/^Example:/d')"
    }
    for command in init plan run show keygen approve qualify doctor; do
        from_help $command
    done
    tallybox run --receipt receipt.json contract.json
    from_help verify
    printf 'format:\n\ttouch formatted\n' >>Makefile
    for command in apply diff list prune; do
        from_help $command
    done
    echo '{}' >boundary.json
    jq -n --arg ws "$WS" '{version: 1, workspace: $ws, command: ["true"],
        boundary: "../out/boundary.json", requires: {network: ["a.test:443"]}}' >contract.json
    from_help expand
    same "$(jq -c .network boundary.json)" '["a.test:443"]'
}

@test "tallybox(1): a test run with a secret hidden" {
    mend_project
    echo secret >.env
    printf '\t! grep -s secret .env\n' >>Makefile
    run -0 run_example $PROGRAM_PAGE '--deny .env'
    contains "$output" "Outcome    succeeded"
}

@test "tallybox(1): a contract is kept, planned, run and verified" {
    mend_project
    run -0 run_example $PROGRAM_PAGE 'tallybox plan'
    contains "$output" $'\n'"$WS"$'\n'
    contains "$output" '"wall_ms"'
}

@test "tallybox(1): an agent within a budget" {
    start_provider
    run_example $PROGRAM_PAGE --agent
    job_was_done "$(latest_receipt)"
}

@test "tallybox-contract(5): a check that writes one report" {
    mend_project
    example $CONTRACT_PAGE report.txt | box -
    contains "$(<"$ROOT/report.txt")" add.sh
}

@test "tallybox-contract(5): an agent with an acceptance check" {
    start_provider
    example $CONTRACT_PAGE fix-flaky-test | box -
    job_was_done "$RECEIPT"
    same "$(field .acceptance.exit.code)" 0
}

@test "tallybox-receipt(5): a receipt is checked with openssl" {
    mend_project
    run_example $RECEIPT_PAGE keygen
    run -0 run_example $RECEIPT_PAGE pkeyutl
    same "$output" "Signature Verified Successfully"
}

@test "tallybox-receipt(5): a receipt is checked with cosign" {
    use_checker cosign
    mend_project
    run_example $RECEIPT_PAGE keygen
    run -0 run_example $RECEIPT_PAGE cosign
    contains "$output" "Verified OK"
}
