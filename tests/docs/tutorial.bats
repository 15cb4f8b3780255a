#!/usr/bin/env bats
# docs/getting-started.md, followed from top to bottom in one shell. Each `sh` block must succeed, and
# print what the `text` block after it shows, or else nothing. There, `...` matches anything.
# shellcheck disable=SC2016,SC2154

load ../support/common
load ../support/mocks
load ../support/project

PAGE=docs/getting-started.md

setup() {
    common_setup
    STEPS=$ROOT/steps
    mkdir "$STEPS"
    # Writes NN.sh and NN.text. It fails on a block that would be neither run nor compared.
    awk -v steps="$STEPS" '
        file && /^```$/ { file = ""; next }
        file { print >file; next }
        /^```sh$/ { file = sprintf("%s/%02d.sh", steps, ++step); next }
        /^```text$/ && step && !shown[step]++ { file = sprintf("%s/%02d.text", steps, step); next }
        /```/ { print "an untested block at line " NR; bad = 1 }
        END { exit bad || file || !step }' "$TESTS/../$PAGE" >&2 || return
}

teardown() {
    # The page's server is still there only if a step failed before the one that stops it.
    [[ ! -s $ROOT/jobs ]] || mapfile -t -O "${#STARTED[@]}" STARTED <"$ROOT/jobs"
    common_teardown
}

# step_with TEXT: the file of the one step that holds TEXT.
step_with() {
    local files
    files=$(grep -lF -- "$1" "$STEPS"/*.sh) && [[ -f $files ]] && echo "$files"
}

# printed_as_shown STEP
printed_as_shown() {
    local shown pattern printed
    shown=$(cat "${1%.sh}.text" 2>/dev/null) || true
    printed=$(<"${1%.sh}.out")
    pattern=$(sed 's/[][\\*?+@!()|]/\\&/g; s/\.\.\./*/g' <<<"$shown")
    # shellcheck disable=SC2053
    [[ $printed == $pattern ]] || { cat "$1" >&2 && same "$printed" "$shown"; }
}

# A line that ends in `echo "exit $?"` may fail, since the page shows its status. No other may.
follow_the_page() {
    local step status=0
    sed -i 's/^\(.*\); echo "exit $?"$/set +e; &; set -e/' "$STEPS"/*.sh
    ROOT=$ROOT bash -e -o pipefail -c '
        trap "jobs -pr >\"\$ROOT/jobs\"" EXIT
        for step; do . "$step" >"${step%.sh}.out" 2>&1; done
        trap - EXIT' - "$STEPS"/*.sh 3>&- || status=$?
    for step in "$STEPS"/*.sh; do
        [[ -e ${step%.sh}.out ]] || break
        printed_as_shown "$step"
    done
    same "$status" 0
}

# receipts JQ_FILTER: applied to the array of the page's runs, oldest first, once verified.
receipts() {
    { tallybox verify "$HOME"/.local/state/tallybox/runs/*/receipt.json || true; } |
        jq -sc "sort_by(.started_at) | $1"
}

@test "the tutorial prints what it shows, with the real Claude Code" {
    start_provider
    follow_the_page

    same "$(receipts 'map(.reason // .outcome) | join(" ")' | xargs)" \
        "succeeded exit_status succeeded succeeded succeeded boundary_required succeeded succeeded"
    same "$(receipts ".[] | select(.agent).usage.observed | $TOKENS")" "$(mock_served)"
    contains "$(mock_requests '.[0].body')" "Fix add.sh so that make test passes."
    same "$(receipts '[.[].network[] | [.destination, .allowed]]')" \
        '[["127.0.0.2:8000",false],["127.0.0.2:8000",true]]'
    # The page leaves no folder and no server behind.
    [ ! -e "$HOME/tallybox-tutorial" ]
    eventually no_process_with 'http.server --bind 127.0.0.2'
}

@test "without a key, the edit that the tutorial gives replaces the agent" {
    step=$(step_with --agent)
    grep -oP 'make the edit with `\K[^`]+' "$TESTS/../$PAGE" >"$step"
    rm "${step%.sh}.text"
    follow_the_page
    same "$(receipts 'map(.agent) | unique')" '[null]'
}
