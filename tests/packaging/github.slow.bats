#!/usr/bin/env bats
# The GitHub workflows under act, on this machine, with the real Claude Code and a local remote.
# shellcheck disable=SC2016,SC2030,SC2031,SC2154

load ../support/common
load ../support/recipes

RECIPE=$PACKAGING/github-action
ACTIONS=./.github/tallybox/packaging/github-action

setup() {
    common_setup
    make_checkout
    use_checker act
    export REMOTE=$ROOT/remote ARTIFACTS=$ROOT/artifacts
    KEPT=$ARTIFACTS/tallybox-receipt
    # The registry is out of reach, so npm only checks that it is asked for what the tests installed.
    mkdir "$ROOT/bin"
    printf '#!/bin/sh\ntest "$*" = "install --global %s"\n' \
        "$(<"$TALLYBOX_CACHE/agents/claude-code/installed")" >"$ROOT/bin/npm"
    chmod +x "$ROOT/bin/npm"
    PATH=$ROOT/bin:$PATH
}

# adopt_recipe [PATH...]: commits the workflows, and tallybox's packaging and those paths as a submodule.
adopt_recipe() {
    git init -q "$ROOT/tallybox"
    (cd "$TESTS/.." && cp -R packaging "$@" "$ROOT/tallybox")
    commit_all "$ROOT/tallybox"
    git -c protocol.file.allow=always submodule -q add "$ROOT/tallybox" .github/tallybox
    install -D -m 644 -t .github/workflows "$RECIPE"/{workflow,gate}.yml
    commit_contract "$RECIPE/contract.json" .github/contract.json
}

# github EVENT WORKFLOW [ACT_FLAGS...]: act finds no container engine, serves nothing and fetches nothing.
github() {
    local name flags=()
    for name in checkout upload-artifact download-artifact; do
        flags+=(--local-repository "actions/$name@v4=$TESTS/support/stand_ins/actions/$name")
    done
    env -u ANTHROPIC_API_KEY TERM=dumb ACT_DISABLE_VERSION_CHECK=1 DOCKER_HOST="unix://$ROOT/no-engine" \
        act "$1" --workflows "$2" --platform ubuntu-24.04=-self-hosted --container-daemon-socket - \
        --no-cache-server --no-skip-checkout --env GITHUB_RUN_ID=7 --secret GITHUB_TOKEN=unused \
        --secret "TALLYBOX_KEY=$(<"$SAMPLES/key")" --secret ANTHROPIC_API_KEY=secret-key \
        --var "TALLYBOX_KEY_PUB=$(<"$SAMPLES/key.pub")" "${flags[@]}" "${@:3}"
}

# job STEPS [ACT_FLAGS...]: runs a checkout and then that JSON array of steps.
job() {
    jq -n --argjson steps "$1" '{on: "workflow_dispatch", jobs: {job: {"runs-on": "ubuntu-24.04",
        steps: ([{uses: "actions/checkout@v4", with: {submodules: true}}] + $steps)}}}' >"$OUT/job.yml"
    github workflow_dispatch "$OUT/job.yml" "${@:2}"
}

# run_action CONTRACT [CEILING]: the first action. Its outputs go to $OUT/outputs.
run_action() {
    rm -rf "$ARTIFACTS"
    job "$(jq -n --arg uses "$ACTIONS" --arg contract "$1" --arg ceiling "${2-}" --arg out "$OUT" '[
        {id: "run", $uses, with: {$contract, $ceiling, "signing-key": "${{ secrets.TALLYBOX_KEY }}"},
            env: {ANTHROPIC_API_KEY: "${{ secrets.ANTHROPIC_API_KEY }}"}},
        {if: "always()", env: {OUTPUTS: "${{ toJSON(steps.run.outputs) }}"},
            run: "printenv OUTPUTS >\($out)/outputs; cp \"$(jq -r .receipt \($out)/outputs)\" \($out)"}]')"
}

# apply_action INPUTS [SCRIPT]: the second action, and then the script, with the output in $APPLIED.
apply_action() {
    job "$(jq -n --arg uses "$ACTIONS/apply" --arg run "${2:-true}" '[
        {id: "apply", $uses, with: ({"public-key": "${{ vars.TALLYBOX_KEY_PUB }}"} + '"$1"')},
        {$run, env: {APPLIED: "${{ steps.apply.outputs.receipt }}"}}]')"
}

# gate REF [WORKFLOW]: for a pull request from that ref of the remote to its default branch.
gate() {
    jq -n --arg ref "$(git -C "$REMOTE" branch --show-current)" --arg sha "$(git -C "$REMOTE" rev-parse "$1")" \
        '{action: "opened", number: 1, pull_request: {base: {$ref}, head: {$sha}}}' >"$OUT/event.json"
    github pull_request_target "${2:-.github/workflows/gate.yml}" --eventpath "$OUT/event.json"
}

# gate_with REF SED_SCRIPT: the same, with an edited workflow.
gate_with() {
    sed "$2" "$RECIPE/gate.yml" >"$OUT/gate.yml"
    gate "$1" "$OUT/gate.yml"
}

# printed: what the steps wrote in $output, without their own text, which act also shows.
printed() {
    sed -n 's/^\[[^]]*\] *| //p' <<<"$output"
}

# commands_were_off: act, which marks an error command with ❗, read none in $output, and they are on again.
commands_were_off() {
    lacks "$output" ❗
    [[ $(grep -E '⚙ +::(stop-commands::)?[0-9a-f]{32}' <<<"$output" | tail -n 1) == *:: ]]
}

@test "actionlint passes the example workflows and the actions' steps" {
    use_checker actionlint
    adopt_recipe
    for action in "$RECIPE"/{,*/}action.yml; do
        recipe workflow "$action" >".github/workflows/steps-$(basename "${action%/*}").yml"
        lacks "$(recipe json "$action" | jq '.runs.steps[].run')" '${{'
    done
    actionlint
    sed -i s/signing-key:/key:/ .github/workflows/workflow.yml
    run -1 actionlint
    contains "$output" 'missing input "signing-key"'
}

@test "no job has both a secret and the right to push" {
    workflow=$(recipe json "$RECIPE/workflow.yml")
    same "$(jq -c '[.permissions, .jobs.agent.permissions]' <<<"$workflow")" '[{"contents":"read"},null]'
    lacks "$(jq .jobs.apply <<<"$workflow")" secrets
    gate=$(recipe json "$RECIPE/gate.yml")
    same "$(jq -c '[.permissions, .jobs[].permissions]' <<<"$gate")" '[{"contents":"read"},null]'
    lacks "$gate" secrets
}

@test "an agent runs, its commit is pushed, and that passes the gate until a line is amended" {
    start_agent "$AWKWARD && git add --all && git -c user.name=A -c user.email=a@example.com commit -qm 'Mend the sum'"
    adopt_recipe
    run -0 github workflow_dispatch .github/workflows/workflow.yml
    contains "$(printed)" "The run succeeded"
    awkward_was_pushed
    same "$(git -C "$REMOTE" log -1 --format='%an: %s' agent/7)" 'tallybox: Mend the sum'
    same "$(mock_requests '[.[].headers["x-api-key"]] | unique')" '["secret-key"]'

    run -0 gate agent/7
    contains "${output#*Summary}" claude-sonnet-4-6
    (cd "$ROOT/second" && tamper tampered)
    run -1 gate tampered
    contains "$(printed)" 'another change'
    run -1 gate_with agent/7 's/make test/make all/'
    contains "$(printed)" 'make all'
    run -1 gate_with agent/7 /fetch-depth/s/0/1/
    contains "$(printed)" shallow
}

@test "the gate takes a merge of the base branch, and a rebase only if it is allowed" {
    adopt_recipe
    contract '{stage: "keep", accept: {command: ["make", "test"]}, command: ["sed", "-i", "s/ - / + /", "add.sh"]}'
    run_action "$ROOT/contract.json"
    apply_action "{contract: \"$ROOT/contract.json\", branch: \"agent/7\"}" 'git push origin agent/7'
    touch later
    commit_all .
    git push -q origin HEAD
    (
        cd "$ROOT/second"
        git config user.name Test && git config user.email test@example.com
        git fetch -q
        git checkout -q -b merged origin/agent/7 && git merge -q --no-edit origin/HEAD
        git checkout -q -b rebased origin/agent/7 && git rebase -q origin/HEAD
        git push -q origin merged rebased
    )
    gate merged
    run -1 gate rebased
    contains "$(printed)" --allow-rebased
    gate_with rebased 's/require-check.*/allow-rebased: true/'
}

@test "a fork's pull request can neither replace the gate nor issue workflow commands" {
    adopt_recipe
    (
        cd "$ROOT/second"
        git rm -q .github/tallybox
        mkdir -p "$ACTIONS/gate"
        echo 'runs: {using: composite, steps: [{shell: bash, run: "true"}]}' >"$ACTIONS/gate/action.yml"
        git add .github
        git -c user.name=Test -c user.email=test@example.com commit -qm '::error::forged ##[error]forged'
        git push -q origin HEAD:refs/pull/1/head
    )
    run -1 gate refs/pull/1/head
    contains "$(printed)" 'no proof (::error::forged ##[error]forged)'
    commands_were_off
}

@test "the action builds tallybox if it is not on PATH, and the signing key is on no disk" {
    if grep -qs 1 /proc/sys/kernel/apparmor_restrict_unprivileged_userns; then
        skip "here the action would load an AppArmor profile"
    fi
    adopt_recipe completions docs meson.build meson_options.txt policies schemas src tests tools
    contract '{command: ["true"]}'
    PATH=${PATH/$TALLYBOX_PREFIX\/bin:/}
    run -0 job "$(jq -n --arg uses "$ACTIONS" --arg root "$ROOT" --arg key "$SAMPLES/key" '[
        {$uses, with: {contract: "\($root)/contract.json", "signing-key": "${{ secrets.TALLYBOX_KEY }}"}},
        {run: "command -v tallybox; ! sed -n 2p \($key) | grep -rFf - \"$RUNNER_TEMP\""}]')"
    contains "$(printed)" /tmp/tallybox/bin/tallybox
}

@test "the apply action refuses another contract, and can leave the patch in the checkout and its index" {
    adopt_recipe
    contract '{stage: "keep", command: ["sh", "-c", $change]}' --arg change "sed -i 's/ - / + /' add.sh && $AWKWARD"
    run_action "$ROOT/contract.json"
    same "$(jq -c '[.outcome, .reason]' "$OUT/outputs")" '["succeeded",""]'
    cmp "$OUT/receipt.json" "$KEPT/receipt.json"
    run -1 apply_action '{contract: "Makefile"}'
    contains "$(printed)" "another contract"
    apply_action "{contract: \"$ROOT/contract.json\"}" 'make test && git diff --quiet && test -s "$APPLIED" && test "$(git branch)" = "* main" &&
        git -c user.name=Test -c user.email=test@example.com commit -qm Apply &&
        git push origin HEAD:refs/heads/agent/7'
    awkward_was_pushed
}

@test "a change that is held for review fails the first job, and the second refuses it" {
    adopt_recipe
    contract '{stage: "keep", command: ["touch", ".github/workflows/new.yml"]}'
    run -1 run_action "$ROOT/contract.json"
    same "$(jq -r .reason "$OUT/outputs")" review_required
    run -1 apply_action "{contract: \"$ROOT/contract.json\"}"
    contains "$(printed)" review_required
    tallybox apply --key "$SAMPLES/key.pub" --patch "$KEPT"/tallybox/runs/*/changes.patch \
        --write .github/workflows/new.yml "$KEPT/receipt.json"
    [ -e .github/workflows/new.yml ]
}

@test "the second job fails if a commit cannot hold the patch" {
    adopt_recipe
    contract '{stage: "keep", command: ["sh", "-c", "echo >.github/tallybox/packaging/build-deb"]}'
    run_action "$ROOT/contract.json"
    run -1 apply_action "{contract: \"$ROOT/contract.json\", branch: \"agent/7\"}"
    contains "$(printed)" submodule
}

@test "inputs are data, and a refusal fails the step and keeps its receipt" {
    name='--x $(touch $OUT_OF_REACH) "; touch $OUT_OF_REACH; "'
    export OUT_OF_REACH=$OUT/owned
    tallybox init --allow a.test -- true >"./$name"
    adopt_recipe
    jq -n --arg root "$ROOT" '{version: 1, boundary: {grants: [{path: $root, access: "write"}]}}' >"$OUT/$name"
    run -1 run_action "$name" "$OUT/$name"
    same "$(jq -c '[.outcome, .reason]' "$OUT/outputs")" '["refused","exceeds_ceiling"]'
    cmp "$OUT/receipt.json" "$KEPT/receipt.json"
    [ ! -e "$OUT/owned" ]
}

@test "the command can neither get the signing key, issue workflow commands nor have a file of the host uploaded" {
    adopt_recipe
    echo 'of the host' >"$OUT/private"
    contract '{stage: "keep", pass_env: ["SIGNING_KEY"], command: ["sh", "-c",
        "{ env; cat /dev/fd/63; } >seen; ln -s \($out)/private link.gen; printf \"::error::forged\\nno newline\""]}'
    run -0 run_action "$ROOT/contract.json"
    contains "$output" ::error::forged
    commands_were_off
    grep -q PATH= "$KEPT"/tallybox/runs/*/changes.patch
    run -1 grep -rF -e "$(sed -n 2p "$SAMPLES/key")" -e 'of the host' "$KEPT"
    contains "$(tar --list --file "$KEPT"/tallybox/runs/*/ignored.tar)" link.gen
}
