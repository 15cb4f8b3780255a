#!/usr/bin/env bats
# A private git directory that an agent's state keeps between runs. The CLI is a stand-in.
# shellcheck disable=SC2016,SC2154

load ../support/common
load ../support/agents
load ../support/git

setup() {
    git_setup
    share_qualifications
    use_stand_in cursor
    tallybox qualify cursor --live >/dev/null
    linked_worktree
}

# turn SCRIPT [JQ_OBJECT]: the agent runs it, with its state in $OUT.
turn() {
    agent_contract "{stage: \"off\", agent: {state: \$out, prompt: \"Run \`\(\$script)\`.\"}} * ${2:-{\}}" \
        --arg script "$1"
    box "$ROOT/contract.json"
    same "$(field '.agent.commands[].exit_code')" 0
}

@test "the last run's bundle holds the work of all that were not adopted" {
    turn 'git commit -q --allow-empty -m one && echo 1 >a && git stash -q'
    turn 'git commit -q --allow-empty -m two'
    adopt
    same "$(subjects -2) $(git show 'stash@{0}:a')" 'two,one 1'
}

@test "once the work is adopted, the next run starts from the host's later commits" {
    turn 'git commit -q --allow-empty -m one'
    adopt
    commit c
    turn 'git commit -q --allow-empty -m two'
    adopt
    same "$(subjects -3)" 'two,host: c,one'
}

@test "work that was not adopted survives the host's later commits" {
    turn 'git commit -q --allow-empty -m one'
    commit c
    turn 'git commit -q --allow-empty -m two'
    adopt
    same "$(subjects -1)" 'host: c'
    same "$(subjects -2 "tallybox-$(field .run_id)/task")" two,one
}

@test "a file that was denied in one run can be committed in the next" {
    turn 'git commit -q --allow-empty -m one' '{boundary: {deny: ["a"]}}'
    turn 'echo later >a && git commit -qam two'
    adopt
    same "$(git show HEAD:a)" later
}

@test "links that a run leaves in its git directory do not redirect the next set-up" {
    mkdir "$ROOT/victim"
    turn "cd \$(git rev-parse --git-dir) && rm -rf info && ln -s $ROOT/victim info"
    run turn true '{boundary: {deny: ["a"]}}'
    same "$(ls -A "$ROOT/victim")" ''
}

@test "a kept directory loses a file's history when it is denied, and gets it back" {
    turn 'git commit -q --allow-empty -m one'
    commit c
    turn '! git show HEAD:a && echo 2 >sub/b && git commit -qam two && git fsck' '{boundary: {deny: ["a"]}}'
    turn 'git show HEAD:a && git remote | wc -l | grep -x 0'
    adopt
    same "$(subjects -2 "tallybox-$(field .run_id)/task")" two,one
}

@test "a staged turn with a denied file goes on from the last one's commits" {
    turn 'echo 1 >sub/b && git commit -qam one' '{stage: "apply", boundary: {deny: ["a"]}}'
    turn '! git show HEAD:a && echo 2 >sub/b && git commit -qam two' '{stage: "keep", boundary: {deny: ["a"]}}'
    tallybox apply --commit
    same "$(subjects -2)" two,one
}
