#!/usr/bin/env bats
# The CI recipes' own commands, run here with the real Claude Code. No CI service takes part.
# shellcheck disable=SC2154,SC2016

load ../helpers/common
load ../helpers/mocks
load ../helpers/project
load ../helpers/receipts

PACKAGING=$TESTS/../packaging
ACTION=$PACKAGING/github-action/action.yml

setup() {
    common_setup
    make_project
    # A CI service checks out an ordinary repository.
    WS=$ROOT/primary
    cd "$WS" || return
    export RUNNER_TEMP=$OUT
}

recipe() {
    python3 -B "$TESTS/helpers/recipes.py" "$@"
}

action() {
    recipe action "$ACTION" "signing-key=$(<"$SAMPLES/key")" "$@"
}

# in_container [BWRAP_FLAGS...] COMMAND...: where namespaces are forbidden.
in_container() {
    bwrap --unshare-user --disable-userns --dev-bind / / "$@"
}

@test "GitHub: actionlint passes the example workflow and the action's steps" {
    use_checker actionlint
    mkdir -p .github/{tallybox,workflows}
    cp -R "$PACKAGING" .github/tallybox
    cp "$PACKAGING/github-action/workflow.yml" .github/workflows
    recipe workflow "$ACTION" >.github/workflows/steps.yml
    actionlint
    sed -i s/signing-key:/key:/ .github/workflows/workflow.yml
    run -1 actionlint
    contains "$output" 'missing input "signing-key"'
}

@test "GitHub: the action installs tallybox, runs an agent, and keeps a receipt but no key" {
    if grep -qs 1 /proc/sys/kernel/apparmor_restrict_unprivileged_userns; then
        skip "here the action would load an AppArmor profile"
    fi
    start_provider
    agent_contract >contract.json
    PATH=${PATH#*:}
    run -0 --separate-stderr action contract=contract.json
    same "$(jq -c '[.outcome, .reason, .kept[0] == .receipt]' <<<"$output")" '["succeeded","",true]'
    receipt=$(jq -r .receipt <<<"$output")
    job_was_done "$receipt"
    "$OUT/tallybox/bin/tallybox" verify --key "$SAMPLES/key.pub" "$receipt"
    run -1 grep -rF "$(sed -n 2p "$SAMPLES/key")" "$ROOT"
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

@test "GitLab: the job's script runs an agent where namespaces are forbidden" {
    start_provider
    cp "$PACKAGING/gitlab/contract.json" .
    run -125 in_container tallybox run -- true
    job=$(recipe json "$PACKAGING/gitlab/gitlab-ci.yml" | jq .agent)
    export TALLYBOX_KEY=$SAMPLES/key TALLYBOX_KEY_PUB=$SAMPLES/key.pub
    run -0 in_container bash -ec "$(jq -r '(.variables | to_entries[] | "export \(.key)=\(.value)"),
        .script[], .after_script[]' <<<"$job")"
    contains "$output" "external: isolation and egress are up to gitlab-runner"
    job_was_done "$(jq -r '.artifacts.paths[0]' <<<"$job")"
}

# volume NAME FILE: stdin becomes a file of that volume, behind the links that a kubelet makes.
volume() {
    mkdir -p "$OUT/$1/..stamp"
    cat >"$OUT/$1/..stamp/$2"
    ln -sfn ..stamp "$OUT/$1/..data"
    ln -s "..data/$2" "$OUT/$1/$2"
}

@test "Kubernetes: the Job's command runs an agent with its volumes, where namespaces are forbidden" {
    start_provider
    recipe json "$PACKAGING/kubernetes/job.yaml" >"$ROOT/objects"
    jq -r '.data["contract.json"] // empty' "$ROOT/objects" | volume contract contract.json
    volume secrets key <"$SAMPLES/key"
    volume secrets anthropic-api-key <<<secret-key
    unset ANTHROPIC_API_KEY
    mkdir "$OUT/receipts"
    ln -s "$WS" "$OUT/workspace"
    mapfile -t words < <(jq -r --arg out "$OUT" '.spec.template.spec.containers[0] // empty |
        (.volumeMounts[] | if .readOnly then "--ro-bind" else "--bind" end, "\($out)/\(.name)",
            .mountPath), (.command[] | sub("\\$\\(POD_NAME\\)"; "pod"))' "$ROOT/objects")
    in_container --chdir / --tmpfs /mnt "${words[@]}"
    tallybox verify --key "$SAMPLES/key.pub" --allow-kind external "$OUT/receipts/pod.json"
    job_was_done "$OUT/receipts/pod.json"
    same "$(mock_requests '[.[].headers["x-api-key"]] | unique')" '["secret-key"]'
}

@test "the image installs every library that the programs link" {
    for library in $(readelf --dynamic "$TALLYBOX_PREFIX"/{bin/tallybox,libexec/tallybox/*} |
        sed -n 's/.*NEEDED.*\[\(.*\)\]/\1/p' | sort -u); do
        package=$(dpkg-query --search "*/$library" | sed -n '/^lib/{s/:.*//p;q}')
        [[ $package == libc6* ]] || contains "$(<"$PACKAGING/Containerfile")" " $package "
    done
}
