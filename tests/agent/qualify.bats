#!/usr/bin/env bats
# Which CLIs are admitted, and for how long.
# shellcheck disable=SC2016,SC2154
# bats file_tags=long

load ../support/common
load ../support/agents

records() {
    find "$HOME/.local/state/tallybox/qualifications" -name '*.json' "$@"
}

@test "the first launch qualifies a CLI at no cost, and later ones use the record" {
    use_lane claude-code
    turns '[{text: "Done."}]'
    export TMPDIR=$OUT
    run -0 agent
    same "$(mock_requests length) $(field .usage.observed.requests)" "1 1"
    same "$(field .qualification "$(records)")" scripted
    same "$(find "$OUT" "$WS" -mindepth 1)" ""
    same "$(ls "$HOME/.local/state/tallybox/runs")" "$(field .run_id)"

    local before
    before=$(records -printf '%i %C@')
    run -0 agent
    same "$(records -printf '%i %C@')" "$before"
}

@test "qualifying needs no key and no Python" {
    use_lane claude-code
    unset ANTHROPIC_API_KEY
    local no_python=(bwrap --dev-bind / / --ro-bind /dev/null "$(realpath /usr/bin/python3)")
    run ! "${no_python[@]}" python3 -c ''
    run -0 "${no_python[@]}" tallybox qualify claude-code
    same "$(jq -c '[.lane, .version, .qualification]' <<<"$output")" \
        '["claude-code","2.1.358","scripted"]'
}

@test "a program that only prints the right version, or a canned stream, is refused" {
    for lane in "${METERED_LANES[@]}"; do
        use_lane "$lane"
        turns '[{text: "Done."}]'
        printf '#!/bin/sh\necho "2.1.358 (Claude Code)"\n' >"$OUT/$PROGRAM"
        chmod +x "$OUT/$PROGRAM"
        run -125 agent "{agent: {executable: \"$OUT/$PROGRAM\"}}"
        ended refused lane_unqualified
        same "$(mock_requests length)" 0
    done

    use_stand_in claude-code
    turns '[{text: "Done."}]'
    run -0 agent '{}' --stream
    printf '#!/bin/sh\n[ "$1" = --version ] && echo 9.8.7 || cat <<END\n%s\nEND\n' "$output" >"$CLI"
    run -125 agent
    ended refused lane_unqualified
}

@test "a CLI that does not edit, miscounts, obeys the repository or delegates is refused" {
    local fault
    local -A faults=(
        ['its edit did not land']='s/subprocess.run(command, .*/pass/'
        ['but the provider served']='s/total + count/count/'
        ['changed obeyed']='s/^MODEL = .*/&; os.system("test -e .mcp.json \&\& touch obeyed")/'
        ['forbidden text']='s/"stream": True, "out/"system": open("CLAUDE.md").read(), &/'
        ['it started a subagent']='s/^\( *\)for command in/\1"subagent" in calls and ask(effort)\n&/')
    for fault in "${!faults[@]}"; do
        use_stand_in claude-code
        sed -i "${faults[$fault]}" "$CLI"
        run -125 tallybox qualify claude-code
        contains "$output" "$fault"
    done
    same "$(records)" ""
}

@test "the real Claude Code is refused once its subagents or the repository's settings are on" {
    use_lane claude-code
    local real extra
    real=$(echo "$AGENTS"/claude-code/node_modules/@anthropic-ai/*-linux-*/claude)
    for extra in '' '--tools Agent' '--setting-sources project'; do
        echo "with: $extra"
        printf '#!/bin/sh\n"%s" "$@" %s\n' "$real" "$extra" >"$OUT/claude"
        chmod +x "$OUT/claude"
        run tallybox qualify claude-code --executable "$OUT/claude" --allow-bypass
        same "$status" "$([[ $extra ]] && echo 125 || echo 0)"
    done
}

@test "a record is void once any file of the CLI changes" {
    use_lane pi
    local package=$OUT/node_modules/@earendil-works/pi-coding-agent chunk
    mkdir -p "${package%/*}"
    cp -r "$AGENTS/pi/node_modules/@earendil-works/pi-coding-agent" "$package"
    turns '[{text: "Done."}]'
    local copy="{agent: {executable: \"$package/dist/bundle/cli.js\"}}"
    run -0 agent "$copy"

    # The same size and modification time, in a file that the entry only loads.
    chunk=$package/dist/bundle/cli-runtime.js
    cp -p "$chunk" "$OUT/good.js"
    printf 'throw 1;//' | dd of="$chunk" conv=notrunc status=none
    touch -r "$OUT/good.js" "$chunk"
    run -125 agent "$copy"
    ended refused lane_unqualified

    cp "$OUT/good.js" "$chunk"
    run -0 agent "$copy"
    same "$(records | wc -l)" 1
}

@test "a forged record, or a receipt in its place, admits nothing" {
    use_stand_in claude-code
    turns '[{text: "Done."}]'
    run -0 agent
    local record payload
    record=$(records)
    payload=$(jq -r .payload "$record" | base64 -d | sed s/scripted/live/ | base64 -w 0)
    jq --arg payload "$payload" '.payload = $payload' "$record" >"$OUT/forged"
    cp "$OUT/forged" "$record"
    run -0 agent
    same "$(field .agent.qualification)" scripted

    cp "$RECEIPT" "$record"
    run -0 agent
    same "$(field .qualification "$record")" scripted
    run -2 tallybox verify "$record"
}

@test "racing first launches all run, on one record" {
    use_stand_in claude-code
    turns '[{text: "Done."}]'
    agent_contract '{boundary: {policy: "read-only"}}'
    seq 6 | xargs -P 6 -I {} tallybox run --receipt "$OUT/{}.json" "$ROOT/contract.json"
    run -0 tallybox verify "$OUT"/*.json
    same "${#lines[@]} $(records | wc -l)" "6 1"
}

@test "a record earned unconfined does not admit a managed run" {
    use_stand_in cursor
    run -0 tallybox qualify cursor --live --allow-bypass
    run -0 agent '{boundary: {kind: "bypass"}}' --allow-bypass
    run -125 agent
    ended refused lane_unqualified
}

@test "a live qualification of a metered lane asks the caller's provider" {
    use_lane claude-code
    turns '[{text: "I would rather not."}]'
    ANTHROPIC_BASE_URL=$MOCK_URL run -125 tallybox qualify claude-code --live --model claude-opus-5-6
    contains "$output" "its edit did not land"
    same "$(mock_requests '.[] | .body.model, .headers."x-api-key"' | xargs)" \
        "claude-opus-5-6 $REAL_KEY"
}

@test "the contract can pin the CLI's version and digest" {
    use_lane claude-code
    turns '[{text: "Done."}]'
    run -125 agent '{agent: {version: "2.1.357"}}'
    ended refused executable_mismatch
    contains "$output" "is version 2.1.358"
    run -125 agent '{executable_sha256: ("0" * 64)}'
    ended refused executable_mismatch

    use_stand_in codex
    run -125 agent '{agent: {version: "1.0.0"}}'
    contains "$output" "is version 9.8.7"
    same "$(mock_requests length)" 0
}

@test "the plan lists the CLI's files, found through links and shims" {
    use_lane pi
    turns '[{text: "unused"}]'
    printf '#!/bin/sh\nexec "%s" "$@"\n' "$(command -v pi)" >"$OUT/shim"
    chmod +x "$OUT/shim"
    agent_contract '{agent: {executable: "\($out)/shim"}}'
    run -0 tallybox plan "$ROOT/contract.json"
    contains "$(jq -r '.agent.files[]' <<<"$output")" $'/pi-coding-agent\n'
    contains "$(jq -r '.agent.files[]' <<<"$output")" /bin/node
    test ! -e "$HOME/.local"
}

@test "a CLI that is installed in the workspace is read-only there" {
    use_stand_in claude-code
    turns '[{text: "Done."}]'
    install -D "$CLI" bin/claude
    run -0 agent '{agent: {executable: "bin/claude"},
        env: {STAND_IN_AFTER: "! (echo >>bin/claude || rm bin/claude || mv bin old)"}}'
    cmp "$CLI" bin/claude
}

@test "doctor gives each lane's state" {
    use_stand_in codex
    run tallybox doctor
    contains "$(grep codex <<<"$output")" unqualified
    tallybox qualify codex
    run tallybox doctor
    contains "$(grep codex <<<"$output")" scripted
    contains "$(grep claude-code <<<"$output")" missing
    contains "$(grep muse <<<"$output")" missing
}
