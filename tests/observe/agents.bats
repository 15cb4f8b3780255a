#!/usr/bin/env bats
# An agent's report against the kernel's, with a stand-in that says what it is told to.
# shellcheck disable=SC2016,SC2154

load ../support/common
load ../support/agents

setup() {
    common_setup
    share_qualifications
    use_stand_in codex
    turns '[{text: "The tests pass."}]'
}

# claims JQ_ARRAY COMMAND: the agent reports these [command, exit code] pairs, and runs the command.
claims() {
    agent_with_fault "if .type == \"thread.started\" then ., ($1 | to_entries[] | {type: \"item.completed\",
        item: {id: \"c\\(.key)\", type: \"command_execution\", command: .value[0], exit_code: .value[1]}}) else . end" \
        "{env: {STAND_IN_AFTER: $(jq -n --arg command "$2" '$command')}} * (${3:-{\}})"
}

checks() {
    field '.agent.commands | map([.observed, .exit.code])'
}

@test "the receipt exposes an agent that claims a test run that it never made" {
    run -0 claims '[["make test", 0]]' 'echo make test; sh -c "make test" 2>&-; true'
    same "$(checks)" "[[false,null]]"
    same "$(field '.agent.unreported | map([.command, .exit.code])')" '[["${STAND_IN_AFTER}",0]]'
    run -0 tallybox show
    contains "$output" "1 reported by the agent, 0 confirmed by the kernel"
    contains "$output" '$ make test  (reported exit 0, but the kernel never ran it)'
    contains "$output" "(not reported; exit 0, started 2 more)"
}

@test "a false status is exposed, and one run confirms one claim" {
    run claims '[["exit 2", 0]]' 'exit 2'
    same "$(checks)" "[[false,2]]"
    contains "$(tallybox show)" '$ ${STAND_IN_AFTER}  (reported exit 0, but the kernel saw exit 2)'
    turns '[{text: "The tests pass."}]'
    run -0 claims '[["/bin/sh -c \"ls -l\"", 0], ["ls -l", 0]]' 'ls -l'
    same "$(checks) $(field .agent.unreported)" "[[true,0],[false,null]] []"
}

@test "where commands cannot be observed, or are not to be, an agent runs and nothing is confirmed" {
    run -0 claims '[["true", 0]]' true '{observe: []}'
    same "$(checks) $(field '[.commands, .agent.unreported]')" "[[null,null]] [null,null]"
    lacks "$(field .enforcement.gaps)" commands
    turns '[{text: "Done."}]'
    agent_contract
    "$TALLYBOX_TEST_BIN/execs" under-listener tallybox run --receipt "$RECEIPT" "$ROOT/contract.json"
    same "$(field '[.commands, (.enforcement.gaps | index("commands") != null)]')" "[null,true]"
}
