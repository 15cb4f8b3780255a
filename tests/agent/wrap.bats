#!/usr/bin/env bats
# `tallybox wrap` and its wrappers, started from a shell. The wrapped_*.bats files have the SDKs.
# shellcheck disable=SC2016,SC2030,SC2031

load ../support/common
load ../support/wrapped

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

@test "a start is one run, with the CLI's own events on stdout, and its id on stderr" {
    for lane in claude-code codex; do
        use_lane $lane
        serve '[{run: "echo made > new.txt"}, {text: "Done."}]'
        wrap
        ask
        ended succeeded null
        same "$(<new.txt)" made
        same "$(field '[.agent | .wrapped, .result, .prompt_sha256, .delegation]')" \
            '[true,"Done.",null,"allow"]'
        same "$(field '.agent.commands | map(.observed)')" '[true]'
        same "$(field '[.stage, (.changes.files | map(.path))]')" '[null,["new.txt"]]'
        same "$(field .stdout.sha256)" "$(sha256sum <"$ROOT/stdout" | cut -d ' ' -f 1)"
        usage_is_as_served
        tallybox verify "$RECEIPT" >/dev/null
    done
}
