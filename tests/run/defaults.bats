#!/usr/bin/env bats
# What an agent's run gets with no flag: a copy to work in, and a change to show for it.
# shellcheck disable=SC2016,SC2154

load ../support/common
load ../support/defaults

@test "an agent's edit lands only after its check, unless stage is off" {
    project
    run -123 does 'echo broken >add.sh' --accept false
    ended rejected acceptance_failed
    same "$(git status --porcelain) $(patch_paths)" ' add.sh'
    does "$MEND" --accept 'make test'
    same "$(git status --porcelain) $(field .stage.applied)" ' M add.sh true'
    run -123 does 'echo broken >add.sh' --accept false --stage off
    same "$(<add.sh) $(field .stage)" 'broken null'
}

@test "a plain command, an interactive agent and one that can write nothing are not staged" {
    box -- touch plain
    same "$(field .stage) $(ls)" 'null plain'
    does 'ls' --policy read-only
    same "$(field .stage)" null
    write_lane '.features += ["interactive"]'
    for pair in false:true true:false; do
        agent_contract "{agent: {interactive: ${pair%:*}}}"
        same "$(script -qec "tallybox plan $ROOT/contract.json >$OUT/plan" /dev/null </dev/null)" ''
        same "$(jq 'has("stage")' "$OUT/plan")" "${pair#*:}"
    done
}

@test "an agent that has a check and changes nothing is rejected, unless that is allowed" {
    repository .
    for mode in apply off; do
        run -123 does true --accept true --stage "$mode"
        ended rejected no_changes
        does true --accept true --stage "$mode" --allow-no-changes
    done
    run -123 tallybox task --agent "$LANE" 'Rest.' --accept true </dev/null
    contains "$output" 'add --allow-no-changes'
    does true
    box --accept true -- true
    run does true --accept true --allow-no-changes --require-changes
    refused invalid_contract 'contradict'
}

@test "a staged run makes a required file in its copy, and lands it only if it was written" {
    fields='{requires: {grants: [{path: "report", access: "write", scope: "exact"}]},
        boundary: {policy: "read-only", grants: [{path: "report", access: "write", scope: "exact"}]}}'
    agent "$fields"
    same "$(ls) $(patch_paths)" ' '
    agent "$fields * {agent: {prompt: \"\`echo done >report\`\"}, accept: {command: [\"grep\", \"done\", \"report\"]}}"
    same "$(<report) $(patch_paths)" 'done report'
}

@test "a repository that an agent makes or commits in without a bundle is kept, for git to fetch from" {
    run -0 does 'git init -q; echo new >new; git add new; git commit -qm first'
    [[ -e new && ! -e .git ]]
    git init -q
    eval "$(sed -n 's/.*to get its commits: //p' <<<"$output")"
    git reset -q FETCH_HEAD
    same "$(git log --format=%s) $(git status --porcelain)" 'first '
    contains "$(tallybox prune --older-than 0)" 'kept 1'

    run -0 external_run apply 'git commit -q --allow-empty -m second'
    eval "$(sed -n 's/.*to get its commits: //p' <<<"$output")"
    same "$(git log --format=%s FETCH_HEAD | xargs)" 'second first'
}

@test "a check on the commit works staged, and what is not committed must pass too" {
    project
    check=(--accept-on commit --accept 'make test && git log -1 --format=%s | grep -x mend')
    run -123 does "$MEND; git commit -qam mend; echo 'echo 0' >add.sh" "${check[@]}"
    ended rejected acceptance_failed
    run -123 does "git commit -q --allow-empty -m mend; $MEND" "${check[@]}"
    ended rejected acceptance_failed
    same "$(git status --porcelain)" ''
    does "$MEND; git commit -qam mend" "${check[@]}"
    tallybox apply --commit
    same "$(git log -1 --format=%s) $(git status --porcelain)" 'mend '
}

@test "a staged change does not land on another branch, until a later apply" {
    repository .
    start does "echo new >new; touch $OUT/ready; until [ -e $OUT/go ]; do sleep 0.02; done" --write "$OUT"
    eventually test -e "$OUT/ready"
    git switch -qc other
    touch "$OUT/go"
    finishes 123
    ended rejected apply_conflict
    contains "$(field .message)" 'began on main, and the workspace is now on other'
    contains "$(field .message)" "tallybox apply $(field '.run_id[-8:]')"
    [[ ! -e new ]]
    run -0 tallybox apply
    contains "$output" 'warning: the run began on main'
    same "$(<new)" new
}

@test "the branch counts in a repository with reftables too, and a commit on it does not" {
    newer_git
    repository . --ref-format=reftable
    for pair in 'commit -q --allow-empty -m more|0' 'switch -qc other|123'; do
        rm -f "$OUT"/{ready,go}
        start_paused 'date +%N >new' true --stage apply
        # shellcheck disable=SC2086
        git ${pair%|*}
        resume
        same "$status" "${pair#*|}"
    done
    contains "$(field .message)" 'now on other'
}

@test "the winner of several tries does not land on another branch either" {
    repository .
    start tallybox task --agent "$LANE" --tries 2 --accept true --write "$OUT" </dev/null \
        "\`echo new >new; touch $OUT/ready-\$(date +%N); until [ -e $OUT/go ]; do sleep 0.02; done\`"
    eventually bash -c '(($(ls "$0" | grep -c ready) == 2))' "$OUT"
    git switch -qc other
    touch "$OUT/go"
    finishes 123
    [[ ! -e new ]]
}
