#!/usr/bin/env bats
# A run goes on from an earlier one that planned for no such thing.
# shellcheck disable=SC2016,SC2154

load ../support/common
load ../support/agents
load ../support/git
load ../support/own_lane
load ../support/stage

setup_file() {
    share_qualifications
}

setup() {
    git_setup
}

# follow PROMPT [JQ_OBJECT [RUN_FLAGS...]]: continues the run of $RECEIPT, and keeps the patch.
follow() {
    agent_contract "{stage: \"keep\", agent: {continues: \$id, prompt: \$prompt}} * (${2:-{\}})" \
        --arg id "$(field .run_id)" --arg prompt "$1" && box "${@:3}" "$ROOT/contract.json"
}

goes_on() {
    use_lane "$1"
    repository .
    commit .gitignore build
    turns '[{run: "touch one; mkdir build; echo built >build/o"}, {text: "First answer."},
        {run: "cp build/o two"}, {text: "Second answer."}, {text: "Third answer."}]'
    agent '{stage: "keep"}'
    local session first
    session=$(field .agent.session_id) first=$(field .run_id)
    follow 'Now the second.'
    same "$(field .agent.session_id) $(field .agent.continues)" "$session $first"
    same "$(field .agent.title)" 'Now the second.'
    contains "$(told 2)" 'First answer.'
    same "$(patch_paths)" 'one two'
    same "$(field '[.usage[] | .total_tokens] | unique | length')" 1
    follow 'And the third.'
    contains "$(told)" 'First answer.'
    contains "$(told)" 'Second answer.'
    tallybox apply "$RECEIPT"
    same "$(<two)" built
}

@test "Claude Code goes on with its conversation and its files" {
    goes_on claude-code
}

# bats test_tags=long
@test "so does Codex" {
    goes_on codex
}

# bats test_tags=long
@test "so does Gemini CLI" {
    goes_on gemini-cli
}

@test "so does Pi" {
    goes_on pi
}

@test "a lane that cannot resume is given all the earlier prompts" {
    use_own_lane
    agent '{stage: "keep", agent: {prompt: "First `touch one`"}}'
    follow 'Second `touch two`'
    run follow 'Third'
    contains "$output" 'starts a new one'
    [[ $output == *First*Second*'The task now'*Third* ]]
    same "$(patch_paths)" 'one two'
}

@test "continuing an earlier run again forgets the follow-up that came between" {
    use_lane pi
    turns '[{text: "First answer."}, {text: "Second answer."}, {text: "Other answer."}]'
    agent '{stage: "keep"}'
    cp "$RECEIPT" "$ROOT/first.json"
    follow 'One way.'
    cp "$ROOT/first.json" "$RECEIPT"
    follow 'Another way.'
    contains "$(told)" 'First answer.'
    lacks "$(told)" 'Second answer.'
}

@test "prune keeps a chain of unlanded runs, and removes it once its last has landed" {
    use_own_lane
    export XDG_STATE_HOME=$ROOT/state
    tallybox qualify "$LANE" --live >/dev/null
    agent '{stage: "keep", agent: {prompt: "`touch one`"}}'
    follow '`touch two`'
    follow '`touch three`'
    contains "$(tallybox prune --older-than 0)" 'kept 3'
    tallybox apply "$RECEIPT"
    same "$(tallybox prune --older-than 0)" 'removed 3 runs'
}

@test "the kept conversation, contract and prompt hold no variable's value" {
    use_lane pi
    turns '[{run: "echo $TOKEN"}, {text: "Done."}, {text: "Again."}]'
    agent '{env: {TOKEN: "s3cr3t-9f8e7d6c"}, agent: {prompt: "Use s3cr3t-9f8e7d6c."}}'
    grep -rqF '${TOKEN}' "$(run_folder)/sessions"
    run ! grep -r s3cr3t-9f8e7d6c "$(run_folder)"
    follow 'More.'
    contains "$(told)" Done.
}

@test "only a finished agent's run of the same workspace and ceiling can be continued" {
    use_own_lane
    box -- true
    run follow More
    refused path_missing 'no agent'"'"'s run'
    refused_for invalid_contract '{agent: {continues: "../runs"}}' 'not a path'

    agent '{agent: {prompt: "First"}}'
    cp "$RECEIPT" "$ROOT/first.json"
    run follow More '{workspace: $out}'
    refused invalid_contract 'had another workspace'

    cp "$ROOT/first.json" "$RECEIPT"
    ceiling
    run follow More '' "${CEILING[@]}"
    refused exceeds_ceiling 'was not under this ceiling'
    agent '{agent: {prompt: "First"}}' "${CEILING[@]}"
    follow More '' "${CEILING[@]}"

    rm "$(run_folder)/receipt.json"
    run follow More
    refused workspace_busy 'has no receipt'
}
