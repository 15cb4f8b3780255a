#!/usr/bin/env bats
# A day's work on a Node project, with the real Claude Code, npm and registry, and a scripted provider.
# shellcheck disable=SC2016,SC2154

load ../support/common
load ../support/agents
load ../support/git
load ../support/registry

setup() {
    git_setup
    use_lane claude-code
    registry_start ms bytes
    git init -q
    commit .gitignore node_modules
    commit .npmrc "registry=http://$REGISTRY"$'\naudit=false\nupdate-notifier=false'
    commit README.md 'Formats reports.'
    commit package.json '{"name": "report", "version": "1.0.0", "scripts": {"test": "node --test"}}'
    commit report.js "$(printf '%s\n' '// Formats reports.' "const ms = require('ms');" '' \
        'exports.time = (n) => ms(n);' '' '' 'exports.size = (n) => String(n);')"
    commit report.test.js "require('node:test')('formats', () => {
        require('node:assert').equal(require('./report').size(2048), '2KB');
        require('node:assert').equal(require('./report').time(60000), '1m');
    });"
    npm install --silent --package-lock-only ms
    git add -A && git commit -qm 'Depend on ms'
}

task() {
    ANTHROPIC_BASE_URL=$MOCK_URL tallybox task --receipt "$RECEIPT" "$@" </dev/null
}

@test "save the settings, fail the check once, add a dependency, edit meanwhile, follow up, land a part" {
    tallybox task --save --model "$MODEL" --setup 'npm ci' --setup-allow "$REGISTRY" --allow "$REGISTRY" \
        --accept 'npm test' --cost-usd 2
    same "$(jq -c '[.setup.command[2], .accept.command[2], .limits.cost_usd]' tallybox.json)" '["npm ci","npm test",2]'
    git add tallybox.json && git commit -qm 'Save the settings'

    # The first round uses a package that the project lacks. The second installs it, while I edit.
    turns '[{run: "sed -i \"s/String(n)/require(\\\"bytes\\\")(n)/\" report.js"}, {text: "I fixed it."},
        {run: "npm install bytes && npm test"}, {text: "It needed a package.", hold: ($out + "/go")},
        {run: "npm test && echo \"Sizes have units.\" >NOTES.md && echo \"exports.n = 1;\" >>report.js"}, {text: "Noted."}]'
    start task 'Make the failing test pass.' >"$OUT/answer" 2>"$OUT/log"
    eventually mock_has_requests 4
    sed -i '1s/.*/\/\/ My own comment./' report.js
    echo 'My own words.' >>README.md
    touch "$OUT/go"
    finish
    cat "$OUT/log"
    same "$status $(<"$OUT/answer")" '0 It needed a package.'
    contains "$(told 0)" 'npm test'
    contains "$(told 2)" "Cannot find module 'bytes'"
    contains "$(told 3)" '# pass 1'
    same "$(field '[.rounds[].acceptance.exit.code]')" '[1,0]'
    same "$(field '.setup | [.cached, [.runs[].patched], .changed_inputs]')" \
        '[false,[false,true],["package-lock.json","package.json"]]'
    same "$(field '[.stage.merged[].path]')" '["report.js"]'
    usage_is_as_served
    same "$(git status --short --ignored | xargs)" 'M README.md M package-lock.json M package.json M report.js'
    same "$(head -1 report.js) $(tail -1 README.md)" '// My own comment. My own words.'
    grep -q 'require("bytes")' report.js
    [[ $(<"$OUT/log") =~ Check\ +passed.*Next.*npm\ ci ]]
    lacks "$(<"$OUT/log")" $'\e'
    local first
    first=$(field .agent.session_id)

    task --continue 'Also write a note, and export n.' --stage keep
    same "$(field .agent.session_id)" "$first"
    contains "$(told 4)" 'It needed a package.'
    contains "$(told 5)" '# pass 1'
    same "$(tallybox diff | grep -c '^diff --git')" 2

    tallybox apply --only NOTES.md --accept 'npm test'
    same "$(<NOTES.md)" 'Sizes have units.'
    run ! grep exports.n report.js
    [[ $(tallybox list) =~ yes.*'Make the failing test pass.'.*partly.*'Also write a note' ]]

    # What landed works on the host too.
    npm ci --silent
    npm test --silent
    grep -q "GET /bytes/-/bytes-" "$REGISTRY_LOG"
}
