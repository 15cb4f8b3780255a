#!/usr/bin/env bats
# `setup` runs first, with hosts of its own, and what it writes is a cached layer that never lands.
# shellcheck disable=SC2016,SC2154

load ../support/common
load ../support/agents
load ../support/git
load ../support/network
load ../support/own_lane
load ../support/stage

# It "installs" each line of requirements.txt, in the workspace and in the home.
INSTALL='mkdir deps ~/.store || exit; for name in $(cat requirements.txt); do
    test $name != broken || { echo "no package $name" >&2; exit 4; }
    echo real >deps/$name; echo real >~/.store/$name; done; date +%N >deps/made'

setup() {
    git_setup
    export XDG_STATE_HOME=$HOME/state
    LAYERS=$XDG_STATE_HOME/tallybox/layers
    repository .
    commit .gitignore deps
    commit requirements.txt first
}

# with_setup SCRIPT [RUN_FLAGS...]
with_setup() {
    inside "$1" --setup "$INSTALL" "${@:2}"
}

set_ups() {
    field '"\(.setup.cached) \([.setup.runs[].patched])"'
}

layers() {
    find "$LAYERS" -mindepth 1 -maxdepth 1 | wc -l
}

@test "the run and its check see the layer, which does not land, and the next run has it cached" {
    run with_setup 'cat deps/first ~/.store/first >seen; cp deps/made made' \
        --accept 'cat deps/first ~/.store/first' --events "$OUT/events"
    run ! grep -w wait "$OUT/events"
    ended succeeded null
    same "$(set_ups) $(xargs <seen) $(patch_paths)" 'false [false] real real made seen'
    same "$(field .stage.left_out)" '[]'
    [ ! -e deps ]
    [ ! -e "$HOME/.store" ]
    with_setup 'cmp deps/made made; test -e ~/.store/first'
    same "$(set_ups)" 'true []'
}

@test "the layer takes the place of the host's directory, which the set-up never sees or changes" {
    commit .gitignore $'deps\nbuild\nlocal.cfg'
    mkdir deps build
    echo mine | tee deps/stale build/o >local.cfg
    inside 'ls deps >seen; cat build/o deps/saw >>seen' --setup 'ls >/tmp/saw; mkdir deps; mv /tmp/saw deps'
    same "$(xargs <seen)" 'saw mine a local.cfg requirements.txt sub'
    same "$(ls deps)" stale
}

@test "a changed input, command, variable, toolchain or boundary makes a new layer, and nothing else does" {
    mkdir "$OUT/bin" && install /bin/true "$OUT/bin/node"
    PATH=$OUT/bin:$PATH
    with_setup true
    echo edit >>a
    mkdir -p node_modules/x dist && touch node_modules/x/package.json dist/package.json
    TERM=other PATH=$PATH:/absent with_setup true --timeout 99
    same "$(set_ups)" 'true []'
    for change in 'echo second >>requirements.txt' 'touch sub/package.json' 'INSTALL+=";true"' \
        "echo >>$OUT/bin/node"; do
        eval "$change"
        with_setup true
        same "$change $(set_ups)" "$change false [false]"
    done
    for flag in --env=MODE=test --read="$OUT" --deny=a --setup-allow=example.com; do
        with_setup true "$flag"
        same "$flag $(set_ups)" "$flag false [false]"
    done
}

@test "the inputs are the globs given, and the files that the command names" {
    commit tools/prepare.sh 'mkdir deps'
    commit list.deps one
    local flags=(--setup 'sh tools/prepare.sh' --setup-input '*.deps')
    inside true "${flags[@]}"
    echo second >>requirements.txt
    inside true "${flags[@]}"
    same "$(set_ups)" 'true []'
    for file in list.deps tools/prepare.sh; do
        echo '#' >>"$file"
        inside true "${flags[@]}"
        same "$file $(set_ups)" "$file false [false]"
    done
}

@test "a patch that changes an input is checked with a set-up of its own, which no other run gets" {
    with_setup 'echo second >>requirements.txt' --accept 'cat deps/second ~/.store/second' --stage keep
    same "$(set_ups) $(field .setup.changed_inputs)" 'false [false,true] ["requirements.txt"]'
    same "$(layers)" 1
    with_setup 'test ! -e deps/second'
    echo second >>requirements.txt
    with_setup true
    same "$(set_ups)" 'false [false]'
}

@test "an input that git ignores counts as the host has it, whoever rewrites it in the run" {
    use_own_lane
    commit .gitignore '*.lock'
    echo host | tee yarn.lock >uv.lock
    local fields='setup: {command: ["sh", "-c", "echo set-up >>yarn.lock"]}, accept: {rounds: 2,
        command: ["test", "-e", "two"]}, stage: "keep",
        agent: {prompt: "`echo agent | tee -a yarn.lock >>uv.lock; test -e one && touch two; touch one`"}'
    agent "{$fields}"
    same "$(set_ups)" 'false [false]'
    echo more >>yarn.lock
    agent "{$fields}"
    same "$(set_ups)" 'false [false]'
}

@test "what a run writes in the layer reaches neither its check nor another run" {
    local intact='test "$(cat deps/first ~/.store/first | xargs)" = "real real"; test ! -e deps/more'
    with_setup 'cp -p deps/first /tmp/old; echo fake >deps/first; touch -r /tmp/old deps/first
        echo fake >~/.store/first; touch deps/more b' --accept "set -e; $intact; echo fake >deps/first"
    same "$(patch_paths)" b
    with_setup "$intact"
    same "$(set_ups)" 'true []'
    run ! grep -r fake "$LAYERS"
}

@test "another workspace with the same files has a layer of its own" {
    with_setup true
    git clone -q . "$OUT/clone"
    cd "$OUT/clone"
    with_setup true
    same "$(set_ups) $(layers)" 'false [false] 2'
}

@test "a layer that saw a credential does not serve a run from which it is hidden" {
    commit .gitignore $'deps\n.env'
    echo TOKEN=1 >.env
    # A file that the command named would be an input, and make the layers differ by itself.
    local fields='setup: {command: ["sh", "-c", "mkdir deps; cp .en? deps/copy; true"]}'
    box_contract "{$fields, command: [\"test\", \"-e\", \"deps/copy\"]}"
    box_contract "{$fields, as_agent: true, command: [\"test\", \"!\", \"-e\", \"deps/copy\"]}"
}

@test "a cached layer is never made from a run's unlanded files" {
    use_own_lane
    commit payload clean
    local fields='stage: "keep", setup: {command: ["sh", "-c", "mkdir deps; cat pay* >deps/copy"]}'
    agent "{$fields, agent: {prompt: \"\`echo poison >payload\`\"}}"
    echo second >>requirements.txt
    run agent "{$fields, agent: {continues: \"$(field .run_id)\", prompt: \"\`cat payload deps/copy | xargs\`\"}}"
    contains "$output" 'poison clean'
    same "$(set_ups)" 'false [false]'
}

@test "a layer that is cached in the middle of a run has nothing of that run's git work" {
    start_paused 'git commit --allow-empty -qm planted; git config core.pager planted; touch new' '' \
        --setup 'mkdir deps; { git log -1 --format=%s; git config core.pager; } >deps/git; true' \
        --accept 'cat deps/git'
    echo second >>requirements.txt
    resume
    same "$status $(set_ups)" '0 false [false,false]'
    same "$(cat "$LAYERS"/*/layer/workspace/deps/git | sort -u)" 'host: requirements.txt'
}

@test "runs at the same time build a layer once" {
    local pids=() i
    for i in 1 2 3 4; do
        start tallybox run --receipt "$OUT/$i.json" --stage keep --setup "sleep 1; $INSTALL" -- \
            sh -c "cp deps/made made"
        pids+=("$PID")
    done
    for i in "${pids[@]}"; do wait "$i"; done
    same "$(for i in 1 2 3 4; do field '.setup.runs | length' "$OUT/$i.json"; done | sort | xargs)" '0 0 0 1'
    same "$(for i in 1 2 3 4; do field '.stage.digest // .stage.sha256' "$OUT/$i.json"; done | sort -u | wc -l)" 1
}

@test "a run that waits for a layer can be cancelled, and builds it if the builder is killed" {
    local flags=(--read "$OUT" --setup "echo begun; until test -e $OUT/go; do sleep 0.02; done; $INSTALL")
    start tallybox run "${flags[@]}" -- true
    local builder=$PID
    eventually grep -rqs begun "$XDG_STATE_HOME/tallybox/runs" --include setup.stdout
    start_box "${flags[@]}" --events "$OUT/events" -- true
    eventually grep -qs wait "$OUT/events"
    kill -TERM "$PID"
    finishes 143
    start_box "${flags[@]}" -- test -e deps/first
    kill -KILL "$builder"
    touch "$OUT/go"
    finishes 0
    same "$(set_ups) $(layers)" 'false [false] 1'
}

@test "a failed set-up ends the run before its command, and is not cached" {
    echo broken >requirements.txt
    run with_setup "touch $OUT/ran" --write "$OUT"
    same "$status" 123
    ended rejected setup_failed
    contains "$output" 'no package broken'
    contains "$(field .message)" 'status 4'
    same "$(field '[.exit, .stage, .setup.runs[].exit.code]') $(layers)" '[null,null,4] 0'
    [ ! -e "$OUT/ran" ]
}

@test "a set-up that the agent's changes break goes back to the agent, which keeps its layer" {
    use_own_lane
    run agent_contract '{setup: {command: ["sh", "-c", $install]}, accept: {rounds: 2, command: ["cat", "deps/second"]},
        agent: {prompt: "`cat deps/first; sed -i s/broken/second/ requirements.txt; grep -q second requirements.txt || echo broken >>requirements.txt`"}}' \
        --arg install "$INSTALL"
    run box "$ROOT/contract.json"
    ended succeeded null
    contains "$output" 'The set-up failed with status 4'
    contains "$output" $'\nreal'
    same "$(field '[.setup.runs[].exit.code]') $(xargs <requirements.txt)" '[0,4,0] first second'
}

@test "a follow-up has the dependency that the earlier run declared, or can mend a broken one" {
    use_own_lane
    too_large deps/huge
    too_large data.bin
    local name
    for name in second broken; do
        agent_contract '{stage: "keep", setup: {command: ["sh", "-c", $install]},
            agent: {prompt: "`grep -q \($name) requirements.txt || { echo \($name) >>requirements.txt; touch deps/own; }`"}}' \
            --arg install "$INSTALL" --arg name "$name"
        box "$ROOT/contract.json"
        jq --arg id "$(field .run_id)" '.agent += {continues: $id, prompt: "`ls deps | xargs echo has`"}
            | .accept.command = ["test", "!", "-e", "deps/own"]' "$ROOT/contract.json" >"$ROOT/next.json"
        run box "$ROOT/next.json"
        if [[ $name == second ]]; then
            ended succeeded null
            contains "$output" 'has first made own second'
        else
            ended rejected setup_failed
            contains "$output" 'has first made own'
        fi
    done
}

@test "the set-up has its own hosts, and no provider, service or stdin" {
    site_start
    local fetch="curl -fsS http://$SITE/bytes/5"
    echo input | TOKEN=t0ken-12345 ANTHROPIC_API_KEY=$REAL_KEY inside "! $fetch; cat deps/* >seen; cat >given" \
        --setup "mkdir deps; $fetch | wc -c >deps/size; cat >deps/stdin; env | grep -e _URL -e _KEY >deps/env; true" \
        --setup-allow "$SITE" --api anthropic --service "site=http://$SITE,key_env=TOKEN" || true
    ended rejected boundary_required
    tallybox apply --force "$RECEIPT"
    same "$(<seen) $(<given)" '5 input'
    same "$(field '[.network[].allowed] | sort')" '[false,true]'

    run inside true --allow "$SITE" --setup "$fetch"
    ended rejected setup_failed
    contains "$output" "allow it with --setup-allow $SITE"
}

@test "the set-up sees nothing of the agent's own" {
    use_own_lane
    write_lane '.launch += [{files: {"auth": "{{key}}"}}]'
    tallybox qualify "$LANE" --live >/dev/null
    run agent '{setup: {command: ["sh", "-c", "mkdir deps; find /tallybox -name auth >deps/found; true"]},
        agent: {prompt: "`find /tallybox -name auth | wc -l | xargs echo mine; wc -l <deps/found | xargs echo its`"}}'
    contains "$output" $'mine 1\nits 0'
}

@test "a ceiling bounds the set-up's hosts, also while it runs" {
    jq -n --argjson ws "$(grant "$WS" write)" \
        '{version: 1, boundary: {grants: [$ws], network: ["127.0.0.2"]}}' >"$OUT/ceiling.json"
    run inside true --ceiling "$OUT/ceiling.json" --setup true --setup-allow 127.0.0.3
    refused exceeds_ceiling 'setup.network would'
    start_box --ceiling "$OUT/ceiling.json" --setup 'echo begun; sleep 60' --setup-allow 127.0.0.2 -- true
    eventually grep -rqs begun "$XDG_STATE_HOME/tallybox/runs" --include setup.stdout
    sed -i s/127.0.0.2/127.0.0.4/ "$OUT/ceiling.json"
    finishes 124
    ended stopped boundary_revoked
}

@test "the set-up's other writes are dropped, and a notice names those in the workspace" {
    commit .gitignore .claude
    run inside 'test ! -e new; test "$(cat a)" = a; test ! -e .claude; ! git config core.pager' --write "$OUT" \
        --setup "echo edit >a; touch new $OUT/outside; git config core.pager evil; mkdir -p .claude; touch .claude/settings.json"
    ended succeeded null
    contains "$output" 'the set-up wrote .claude/settings.json and more, which is protected or not ignored'
    same "$(patch_paths)" ''
    [ ! -e "$OUT/outside" ]
}

@test "a file that the run takes out of the layer lands as a new one" {
    with_setup 'mv deps/first moved; cp deps/made copied; mv deps vendored'
    same "$(patch_paths) $(<moved) $(moves)" 'copied moved vendored/made real '
}

@test "without a repository or a .gitignore, a directory of dependencies is the layer too" {
    mkdir "$OUT/plain" && cd "$OUT/plain"
    inside 'touch node_modules/more new' --setup 'mkdir node_modules; touch node_modules/x' \
        --accept 'test -e node_modules/x'
    same "$(echo *)" new
}

@test "the command and the check may be programs that the set-up installs" {
    install -D /bin/false .venv/bin/say
    run box_contract '{setup: {command: ["install", "-D", "/bin/echo", ".venv/bin/say"]},
        command: [".venv/bin/say", "a  b"], accept: {command: [".venv/bin/say"]}}'
    same "$status $output" '0 a  b'
}

@test "with a read-only workspace, a set-up still fills the home" {
    run inside 'cat ~/x a; ! touch new' --policy read-only --setup 'echo real >~/x'
    same "$status ${lines[0]} ${lines[1]}" '0 real a'
}

@test "what git has come to track is not hidden by an older layer" {
    with_setup true
    mkdir deps && echo tracked >deps/first && git add -f deps
    with_setup 'sed -i s/tracked/edited/ deps/first'
    same "$(set_ups) $(<deps/first)" 'true [] edited'
}

@test "a check of the commit has the layer too" {
    with_setup 'echo second >>requirements.txt; git commit -qam more' --accept-on commit \
        --accept 'cat deps/second ~/.store/second && touch deps/litter'
    same "$(field .acceptance.on) $(set_ups)" 'commit false [false,true]'
}

@test "it works in a workspace inside the home, in a subdirectory, and beside a part too large to copy" {
    mv "$WS" "$HOME/project" && cd "$HOME/project/sub"
    echo first >requirements.txt
    too_large deps/huge
    too_large data.bin
    with_setup 'test -e data.bin; ls deps ~/.store ~ >seen' --accept 'test -e deps/first'
    same "$(field .stage.method) $(grep -v : seen | xargs)" 'overlay project first first made'
    same "$(ls "$LAYERS"/*/layer/home -A)" .store
}

@test "prune reclaims the layers that no run is using, and a workspace keeps only its latest three" {
    local i
    for i in 1 2 3 4 5; do
        echo "p$i" >requirements.txt
        with_setup true
    done
    same "$(layers)" 3
    lacks "$(tallybox prune --older-than 1)" layer
    start_paused true 'cat deps/p5' --setup "$INSTALL" --accept 'cat ~/.store/p5'
    contains "$(tallybox prune --older-than 0)" 'and 2 set-up layers'
    resume
    same "$status" 0
    contains "$(tallybox prune --older-than 0)" 'and 1 set-up layer'
    same "$(layers)" 0
}

@test "a run that cannot have a layer is refused" {
    run inside true --setup true --stage off
    refused invalid_contract "its files go into a staged run's copy"
    run box_contract '{command: ["true"], setup: {command: ["true"]}, boundary: {kind: "external"}}' \
        --external-owner test
    refused enforcement_unavailable 'run that command beforehand'
    run box --setup-allow example.com -- true
    refused invalid_contract command
}
