#!/usr/bin/env bats
# docs/getting-started.md, followed from top to bottom in one shell. Each `sh` block must succeed, and
# print what the `text` block after it shows, or else nothing. There, `...` matches anything.
# shellcheck disable=SC2016,SC2154

load ../support/common
load ../support/mocks
load ../support/registry

PAGE=docs/getting-started.md

setup() {
    common_setup
    git config --global user.name Reader
    git config --global user.email reader@example.com
    registry_start ms bytes
    printf 'registry=http://%s/\naudit=false\nupdate-notifier=false\n' "$REGISTRY" >"$HOME/.npmrc"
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
    bash -e -o pipefail -c 'for step; do . "$step" >"${step%.sh}.out" 2>&1; done' - "$STEPS"/*.sh \
        </dev/null 3>&- || status=$?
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

# The agent's first round forgets to install the package. Its second ends only once the reader has edited.
start_provider() {
    mock_start anthropic "$(jq -n --arg edited "$OUT/edited" --arg q "'" '
        def run($command): {tools: [["Bash", {$command}]]};
        [run("sed -i \"s/String/require(\($q)bytes\($q))/\" report.js"),
         {text: "size() uses bytes now."},
         run("npm install bytes") + {hold: $edited},
         {text: "I had not installed bytes. The test passes now."},
         run("echo Formats reports. >README.md && echo \"require(\($q)./report\($q)).time(1);\" >>test.js"),
         {text: "I added a test and a README."}]')"
    PATH=$PATH:$TALLYBOX_CACHE/agents/claude-code/node_modules/.bin
    export ANTHROPIC_API_KEY=made-up-key ANTHROPIC_BASE_URL=$MOCK_URL
}

# The page gives this edit in its text, for another terminal.
edit_meanwhile() {
    until mock_has_requests 3 2>/dev/null; do sleep 0.1; done
    bash -c "$(grep -oP '^`\Ksed -i [^`]+' "$TESTS/../$PAGE")" || true
    touch "$OUT/edited"
}

@test "the tutorial prints what it shows, with the real Claude Code, npm and registry" {
    start_provider
    start edit_meanwhile
    follow_the_page

    same "$(receipts 'map(.reason // .outcome) | join(" ")' | xargs)" \
        "succeeded succeeded succeeded exit_status succeeded boundary_required succeeded"
    same "$(receipts '.[0] | [.rounds[].acceptance.exit.code, .stage.merged[].path]')" '[1,0,"report.js"]'
    same "$(receipts '.[0].agent.session_id == .[1].agent.session_id')" true
    same "$(receipts 'map(.usage.observed.total_tokens) | add')" "$(mock_served | jq .total_tokens)"
    contains "$(mock_requests '.[2].body')" "Cannot find module 'bytes'"
    [ ! -e "$HOME/tallybox-tutorial" ]
}

@test "without a key, the tutorial works with steps 2 to 4 skipped" {
    local first last step
    first=$(awk '/^## 2\./ { exit } /^```sh$/ { n++ } END { print n + 1 }' "$TESTS/../$PAGE")
    last=$(awk '/^## 5\./ { exit } /^```sh$/ { n++ } END { print n }' "$TESTS/../$PAGE")
    for step in $(seq -f %02g "$first" "$last"); do
        rm "$STEPS/$step.sh"
    done
    follow_the_page
    same "$(receipts 'map(.agent)')" '[null,null,null,null]'
}
