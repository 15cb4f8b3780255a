#!/usr/bin/env bats
# The CI recipes' own commands, run here with the real Claude Code. No CI service takes part.
# shellcheck disable=SC2016,SC2030,SC2031,SC2154

load ../support/common
load ../support/recipes

ACTION=$PACKAGING/github-action/action.yml
APPLY_ACTION=$PACKAGING/github-action/apply/action.yml

setup() {
    common_setup
    make_checkout
    export RUNNER_TEMP=$OUT
}

action() {
    recipe action "$ACTION" "signing-key=$(<"$SAMPLES/key")" "$@"
}

# in_container [BWRAP_FLAGS...] COMMAND...: where namespaces are forbidden.
in_container() {
    bwrap --unshare-user --disable-userns --dev-bind / / "$@"
}

# second_job: the first one's checkout is unchanged, and its home and keys are gone.
second_job() {
    git diff --quiet
    rm -rf "$HOME"/.{local,config}
    unset ANTHROPIC_API_KEY TALLYBOX_KEY
    WS=$ROOT/second
    cd "$WS" || return
}

@test "GitHub: actionlint passes the example workflow and the action's steps" {
    use_checker actionlint
    mkdir -p .github/{tallybox,workflows}
    cp -R "$PACKAGING" .github/tallybox
    cp "$PACKAGING/github-action/workflow.yml" .github/workflows
    recipe workflow "$ACTION" >.github/workflows/steps.yml
    recipe workflow "$APPLY_ACTION" >.github/workflows/apply-steps.yml
    actionlint
    sed -i s/signing-key:/key:/ .github/workflows/workflow.yml
    run -1 actionlint
    contains "$output" 'missing input "signing-key"'
}

@test "GitHub: the action installs tallybox and runs an agent, and a second job lands its patch" {
    if grep -qs 1 /proc/sys/kernel/apparmor_restrict_unprivileged_userns; then
        skip "here the action would load an AppArmor profile"
    fi
    start_agent "$AWKWARD"
    commit_contract "$PACKAGING/github-action/contract.json" .github/contract.json
    PATH=${PATH#*:}
    run -0 --separate-stderr action contract=.github/contract.json
    same "$(jq -c '[.outcome, .reason, .kept[0] == .receipt]' <<<"$output")" '["succeeded","",true]'
    receipt=$(jq -r .receipt <<<"$output")
    run -1 grep -rF "$(sed -n 2p "$SAMPLES/key")" "$ROOT"

    second_job
    export PATH=$OUT/tallybox/bin:$PATH ARTIFACT=${receipt%/*}
    apply=(recipe action "$APPLY_ACTION" "public-key=$(<"$SAMPLES/key.pub")")
    run -2 "${apply[@]}" contract=Makefile
    git diff --quiet
    "${apply[@]}" contract=.github/contract.json
    make -s test
    workflow=$(recipe json "$PACKAGING/github-action/workflow.yml")
    same "$(jq -c '[.permissions, .jobs.agent.permissions]' <<<"$workflow")" '[{"contents":"read"},null]'
    lacks "$(jq .jobs.apply <<<"$workflow")" secrets
    GITHUB_RUN_ID=7 bash -ec "$(jq -r '.jobs.apply.steps[-1].run' <<<"$workflow")"
    awkward_was_pushed
}

# What the agent does besides its fix, each of which must keep the patch from being pushed.
HELD=('mkdir -p .github/workflows && touch .github/workflows/new.yml' 'touch .gitlab-ci.yml'
    'git checkout add.sh && echo test: >Makefile')

@test "GitHub: a change that is held for review fails the first job, and the second refuses it" {
    commit_contract "$PACKAGING/github-action/contract.json" .github/contract.json
    for more in "${HELD[@]}"; do
        cd "$WS"
        start_agent "$more"
        run -123 --separate-stderr action contract=.github/contract.json
        same "$(jq -r .reason <<<"$output")" review_required
        receipt=$(jq -r .receipt <<<"$output")
        cd "$ROOT/second"
        ARTIFACT=${receipt%/*} run -1 recipe action "$APPLY_ACTION" "public-key=$(<"$SAMPLES/key.pub")" \
            contract=.github/contract.json
        same "$(git status --porcelain)" '?? stray'
    done
    cp "${receipt%/*}"/tallybox/runs/*/changes.patch "$OUT"
    tallybox apply --key "$SAMPLES/key.pub" --patch "$OUT/changes.patch" --write Makefile "$receipt"
    same "$(<Makefile)" test:
}

@test "GitHub: the second job fails if a commit cannot hold the patch" {
    git init -q "$ROOT/library"
    touch "$ROOT/library"/{one,two}
    commit_all "$ROOT/library"
    git -c protocol.file.allow=always submodule -q add "$ROOT/library" library
    commit_all .
    for change in 'echo >library/one' 'rm library/two' 'touch "$(printf "\377")"' 'git mv library moved'; do
        cd "$WS"
        contract '{stage: "keep", command: ["sh", "-c", $change]}' --arg change "$change"
        run -0 --separate-stderr action "contract=$ROOT/contract.json"
        receipt=$(jq -r .receipt <<<"$output")
        cd "$(mktemp -d "$ROOT/second.XXXXXX")"
        git -c protocol.file.allow=always clone -q --recurse-submodules "$WS" .
        ARTIFACT=${receipt%/*} run ! recipe action "$APPLY_ACTION" "public-key=$(<"$SAMPLES/key.pub")" \
            "contract=$ROOT/contract.json"
        contains "$output" 'tallybox: applied'
    done
}

@test "GitHub: inputs are data, and a refusal fails the step and keeps its receipt" {
    name='--x $(touch owned) "; touch owned; "'
    tallybox init --allow a.test -- true >"./$name"
    jq -n --arg ws "$WS" '{version: 1, boundary: {grants: [{path: $ws, access: "write"}]}}' \
        >"$OUT/$name"
    run -125 --separate-stderr action "contract=$name" "ceiling=$OUT/$name"
    same "$(jq -c '[.outcome, .reason, .kept[0] == .receipt]' <<<"$output")" \
        '["refused","exceeds_ceiling",true]'
    [ ! -e owned ]
    lacks "$(recipe json "$ACTION" | jq '.runs.steps[].run')" '${{'
}

@test "GitHub: the command can neither get the signing key nor issue workflow commands" {
    contract '{pass_env: ["SIGNING_KEY"],
        command: ["sh", "-c", "env; cat /dev/fd/63; printf \"::error::forged\\nno newline\""]}'
    run -0 --separate-stderr action "contract=$ROOT/contract.json"
    lacks "$stderr" "$(sed -n 2p "$SAMPLES/key")"
    contains "$stderr" ::error::forged
    same "$(awk '!token && sub(/^::stop-commands::/, "") { token = "::" $0 "::" }
        !token && /^::/ { print }
        $0 == token { token = "" }
        END { if (token) print "never resumed" }' <<<"$stderr")" ""
}

# gitlab_job NAME
gitlab_job() {
    CI_PROJECT_DIR=$PWD in_container bash -eo pipefail -c "$(gitlab_script "$1")"
}

@test "GitLab: one job runs an agent where namespaces are forbidden, and another pushes its patch" {
    start_agent "$AWKWARD"
    commit_contract "$PACKAGING/gitlab/contract.json" contract.json
    run -125 in_container tallybox run -- true
    export TALLYBOX_KEY=$SAMPLES/key TALLYBOX_KEY_PUB=$SAMPLES/key.pub CI_PROJECT_URL=$ROOT/remote
    run -0 gitlab_job agent
    contains "$output" "external: isolation and egress are up to gitlab-runner"
    recipe json "$PACKAGING/gitlab/gitlab-ci.yml" | jq -r '.agent.artifacts.paths[]' |
        xargs cp -t "$ROOT/second"
    second_job
    TMPDIR=$OUT PUSH_URL=$ROOT/remote CI_PIPELINE_ID=7 gitlab_job apply
    make -s test
    awkward_was_pushed
}

@test "GitLab: a change that is held for review, no change, or one to the contract is never pushed" {
    commit_contract "$PACKAGING/gitlab/contract.json" contract.json
    export TALLYBOX_KEY=$SAMPLES/key TALLYBOX_KEY_PUB=$SAMPLES/key.pub CI_PROJECT_URL=$ROOT/remote
    reasons=()
    for more in "${HELD[@]}" 'git checkout add.sh' 'echo >>contract.json'; do
        cd "$WS"
        start_agent "$more"
        run -123 gitlab_job agent
        reasons+=("$(field .reason receipt.json)")
        tallybox diff --key "$TALLYBOX_KEY_PUB" receipt.json >"$ROOT/second/changes.patch"
        cp receipt.json "$ROOT/second"
        cd "$ROOT/second"
        TMPDIR=$OUT PUSH_URL=$ROOT/remote CI_PIPELINE_ID=7 run -1 gitlab_job apply
        same "$(git status --porcelain) $(git -C "$ROOT/remote" branch --list 'agent/*')" '?? stray '
    done
    same "${reasons[*]}" 'review_required review_required review_required no_changes protected_path_created'
}

# volume NAME FILE: stdin becomes a file of that volume, behind the links that a kubelet makes.
volume() {
    mkdir -p "$OUT/$1/..stamp"
    cat >"$OUT/$1/..stamp/$2"
    ln -sfn ..stamp "$OUT/$1/..data"
    ln -s "..data/$2" "$OUT/$1/$2"
}

# kubernetes_job FILE: its container's command, with its variables and volumes.
kubernetes_job() {
    local words
    mapfile -d '' -t words < <(recipe json "$PACKAGING/kubernetes/$1" | jq -j --arg out "$OUT" '
        .spec.template.spec.containers[0] // empty | (.env[] | "--setenv", .name, .value),
        (.volumeMounts[] | if .readOnly then "--ro-bind" else "--bind" end, "\($out)/\(.name)",
            .mountPath), .command[] | . + "\u0000"')
    in_container --chdir / --tmpfs /mnt "${words[@]}"
}

@test "Kubernetes: one Job runs an agent on a read-only workspace, and another lands its patch" {
    start_provider
    recipe json "$PACKAGING/kubernetes/job.yaml" | jq -r '.data["contract.json"] // empty' |
        volume contract contract.json
    volume secrets key <"$SAMPLES/key"
    volume secrets anthropic-api-key <<<secret-key
    volume public key.pub <"$SAMPLES/key.pub"
    unset ANTHROPIC_API_KEY
    mkdir "$OUT/receipts"
    ln -s "$WS" "$OUT/workspace"
    kubernetes_job job.yaml
    git diff --quiet
    kubernetes_job apply.yaml
    job_was_done "$OUT/receipts/receipt.json"
    same "$(mock_requests '[.[].headers["x-api-key"]] | unique')" '["secret-key"]'
}

@test "the image installs every library that the programs link" {
    libraries=$(readelf --dynamic "$TALLYBOX_PREFIX"/{bin/tallybox,libexec/tallybox/*} |
        sed -n 's/.*NEEDED.*\[\(.*\)\]/\1/p' | sort -u)
    contains "$libraries" libcjson
    for library in $libraries; do
        package=$(dpkg-query --search "*/$library" | sed -n '/^lib/{s/:.*//p;q}')
        [[ $package == libc6* ]] || contains "$(<"$PACKAGING/Containerfile")" " $package "
    done
}
