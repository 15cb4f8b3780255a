#!/usr/bin/env bats
# Lane files: a user's own, and the two shipped ones that have only a stand-in.
# shellcheck disable=SC2016,SC2154

load ../support/common
load ../support/agents
load ../support/own_lane

@test "a user's lane runs its CLI, and what it cannot promise is null or refused" {
    use_own_lane
    run -0 agent '{agent: {prompt: "Run `echo >made`."}}'
    same "$output" 'Run `echo >made`.'
    same "$(field '.changes.files | map(.path)')" '["made"]'
    same "$(field '.agent | [.lane, .version, .qualification, .session_id, .commands]')" \
        '["plain","1.2.3","live",null,null]'
    same "$(field '.agent.lane_file | "\(.sha256)  \(.path)"')" "$(sha256sum "$LANE")"
    python3 -B "$TESTS/support/schemas.py" receipts "$RECEIPT"

    refused_for invalid_contract '{agent: {state: "s"}}' "/agent/state: the plain lane cannot"
    refused_for invalid_contract '{agent: {interactive: true}}' "/agent/interactive"
    refused_for invalid_contract '{agent: {delegation: "allow"}}' "/agent/delegation"
    refused_for invalid_contract '{limits: {tokens: 5}}' "/limits/tokens"
    write_lane 'del(.features)'
    refused_for invalid_contract '{agent: {mcp: {a: {command: ["true"]}}}}' "/agent/mcp"
}

@test "steps write read-only JSON and TOML, and a value stays text" {
    use_own_lane
    echo copied >"$OUT/notes.txt"
    write_lane '.copy = ["notes.txt"] | .launch += [
        {env: {AT: "{{home}}", TZ: null}, files: {"a.toml": {t: {list: [1]}, "{{cwd}}": "{{model|upper}}"}}},
        {when: {model: ["any"], effort: false}, files: {"a.toml": {t: {list: [{p: "{{prompt}}"}]}}}},
        {when: {model: "other"}, files: {"a.toml": {t: "skipped"}}}]'
    printf '\xef\xbb\xbf%s' "$(sed 's/$/\r/' "$LANE")" >"$LANE"
    tallybox qualify "$LANE" --live --model any
    local prompt='{{key}} "\ é `cp $AT/* .; echo >>$AT/a.toml; echo "[$TZ]"`'
    agent_contract '{agent: {$prompt}}' --arg prompt "$prompt"
    TZ=UTC run -0 box "$ROOT/contract.json"
    contains "$output" "Read-only file system"
    contains "$output" "[]"
    same "$(<notes.txt)" copied
    same "$(python3 -c 'import json, tomllib; print(json.dumps(tomllib.load(open("a.toml", "rb"))))' |
        jq -c .)" "$(jq -nc --arg p "$prompt" --arg ws "$WS" '{t: {list: [1, {$p}]}, ($ws): "ANY"}')"
}

@test "a bad lane file gets its JSON pointer and a suggestion, and breaks the schema too" {
    use_own_lane
    local fault wanted
    while IFS='|' read -r fault wanted; do
        write_lane "$fault"
        refused_for invalid_contract '{}' "$wanted"
        contains "$output" "$LANE"
        cp "$LANE" "$(mktemp "$WS/bad.XXXXXX")"
    done <<'END'
.progam = "x"|/progam: unknown key "progam"; did you mean "program"?
.launch[0].arg = []|/launch/0/arg: unknown key "arg"; did you mean "args"?
.launch[0].when = {efort: true}|/launch/0/when/efort: unknown value "efort"; did you mean "effort"?
.launch[0].files = {"../x": ""}|/launch/0/files/..~1x: must be a relative path
.qualification.repository = {"/x": ""}|/qualification/repository/~1x: must be a relative path
.apis = ["antropic"]|/apis/0: unknown value "antropic"; did you mean "anthropic"?
.platforms = ["bedrok"]|/platforms/0: unknown value "bedrok"; did you mean "bedrock"?
.stream = [{answer: "part.text"}]|/stream/0/answer: must be a JSON pointer; did you mean "/part/text"?
.stream = [{session: "/id"}]|/stream: no rule finds the answer
.home = ".."|/home: must be one name
del(.key_variables)|/apis: name the API
END
    python3 -B "$TESTS/support/lane_schema.py" invalid bad.*

    write_lane '.launch[1].args = ["{{modle}}"]'
    refused_for invalid_contract '{}' '/launch/1/args/0: unknown value "modle"; did you mean "model"?'
    write_lane '.launch[0].args = ["{{effort}}"]'
    refused_for invalid_contract '{}' '/launch/0: it needs {{effort}}'
    write_lane '.launch += [range(40) | {prompt: "{{prompt}}{{prompt}}"}]'
    refused_for invalid_contract '{}' '64 MiB'
    write_lane '.name = "codex"'
    refused_for invalid_contract '{}' '/name: tallybox ships a lane of that name'
    rm "$LANE"
    refused_for path_missing '{}' "$LANE"
}

@test "each object of a lane file has the same keys in the schema and the program" {
    use_own_lane
    local edit place stranger=zzzzzzzzzzzzzzzzzzzzzzzzzzzzzz
    while IFS='|' read -r edit place; do
        write_lane "${edit//@/$stranger}"
        # The program lists an object's keys when it meets one that resembles none of them.
        refused_for invalid_contract '{}' "use one of: " </dev/null
        same "$(field '.message | split("use one of: ")[1] | split(", ") | sort')" \
            "$(jq -c "$place | .properties | keys" "$TALLYBOX_PREFIX/share/tallybox/lane.schema.json")"
    done <<'END'
.@ = 1|.
.instruction_search.@ = 1|.properties.instruction_search
.qualification.@ = 1|.properties.qualification
.qualification.edit.@ = 1|.["$defs"].call
.launch[0].@ = 1|.["$defs"].step
.stream = [{@: 1}]|.["$defs"].rule
.stream = [{usage: {@: 1}}]|.["$defs"].rule.properties.usage
END
}

@test "every shipped lane fits the schema, and the manual names each key and value" {
    python3 -B "$TESTS/support/lane_schema.py" valid "$TALLYBOX_PREFIX"/share/tallybox/policies/lanes/*/lane.json
    local name names page
    page=$(<"$TESTS/../docs/man/tallybox-lane.5.scd")
    names=$(jq -er '(.. | .properties? | objects | keys[]), .["$defs"].value.enum[]' \
        "$TALLYBOX_PREFIX/share/tallybox/lane.schema.json")
    for name in $names; do
        contains "$page" "*$name*"
    done
}

@test "a changed lane file voids its record and its approvals, whatever it claims" {
    use_own_lane
    local before
    before=$(plan_digest '{}')
    write_lane ".qualification.earlier_digest = \"$(sha256sum <"$LANE" | cut -c -64)\""
    refused_for lane_unqualified '{}' "tallybox qualify $LANE --live"
    [[ $(plan_digest '{}') != "$before" ]]
}

@test "a run cannot rewrite its lane file" {
    use_own_lane
    cp "$LANE" lane.json
    run -0 agent '{agent: {lane: "lane.json", prompt: "`echo >>lane.json; rm lane.json`"}}'
    cmp "$LANE" lane.json
}

@test "a ceiling must grant a lane file, what it copies, and what it calls a package" {
    use_own_lane
    ceiling
    run -0 agent '{}' "${CEILING[@]}"
    cp "$LANE" "$OUT/other.json"
    refused_for exceeds_ceiling '{agent: {lane: "\($out)/other.json"}}' agent.lane "${CEILING[@]}"
    write_lane '.copy = ["other.json"]'
    refused_for exceeds_ceiling '{}' other.json "${CEILING[@]}"
    echo '{"name": "private", "version": "1.0.0"}' >"$OUT/package.json"
    write_lane '.package = "private"'
    refused_for exceeds_ceiling '{}' agent.lane "${CEILING[@]}"
}

@test "the lane file in the manual qualifies against a scripted provider, and is metered" {
    use_stand_in pi
    sed -n '/^{$/,/^}$/p' "$TESTS/../docs/man/tallybox-lane.5.scd" |
        jq --arg cli "$CLI" '.program = $cli' >"$OUT/example.json"
    turns '[{run: "echo a > made"}, {text: "Done."}]'
    LANE=$OUT/example.json
    run -0 --separate-stderr agent
    same "$output $(<made) $(field .agent.qualification)" "Done. a scripted"
    usage_is_as_served
    run -123 agent_with_fault 'if .message then .message.usage.output += 1 else . end'
    ended rejected usage_mismatch
    run -123 agent_with_fault 'select(.type != "agent_settled")'
    ended rejected result_missing
}

@test "a new version of a shipped lane voids its record and its approvals, and says so" {
    use_stand_in cursor
    cp -r "$TALLYBOX_PREFIX" "$ROOT/prefix"
    PATH=$ROOT/prefix/bin:$PATH
    tallybox qualify cursor --live
    local before
    before=$(plan_digest '{}')
    echo >>"$ROOT/prefix/share/tallybox/policies/lanes/cursor/lane.json"
    [[ $(plan_digest '{}') != "$before" ]]
    refused_for lane_unqualified '{}' 'the lane file has changed; '
    contains "$output" 'run: tallybox qualify cursor --live'
    tallybox qualify cursor --live
    run -0 agent
}

@test "muse runs only once it is qualified live, and with subagents accepted" {
    use_stand_in muse
    local allowed='{agent: {delegation: "allow", prompt: "Run `echo >made`."}}'
    refused_for invalid_contract '{}' "cannot turn subagents off"
    refused_for lane_unqualified "$allowed" "tallybox qualify muse --live"
    META_API_KEY=wrong run -125 tallybox qualify muse --live
    tallybox qualify muse --live
    run -0 agent "$allowed"
    same "$output" "Done by muse-spark."
    same "$(field '[.agent | .version, .session_id, .commands] + [.usage.observed, .changes.count]')" \
        '["1.4.1","session-1",null,null,1]'
    run -1 agent_with_fault '.payload_type |= sub("completed"; "failed")' "$allowed"
    ended failed agent_error
}

@test "agy runs only once it is qualified live, with its key outside and its tokens counted" {
    use_stand_in agy
    local allowed='{agent: {delegation: "allow", prompt: "Say \"hi\",\n`env >environment`."}}'
    turns '[{text: "Done.", repeat: 3}]'
    refused_for lane_unqualified "$allowed" "tallybox qualify agy --live"
    GOOGLE_GEMINI_BASE_URL=$MOCK_URL tallybox qualify agy --live
    turns '[{text: "Done.", repeat: 3}]'
    run -0 agent "$allowed"
    same "$output" Done.
    contains "$(told)" $'Say "hi",\n'
    lacks "$(<environment)" "$REAL_KEY"
    same "$(field ".usage.observed | $TOKENS")" "$(mock_served)"
    run -1 agent_with_fault '.result.denied_actions = [{action: "command"}]' "$allowed"
    run -1 agent_with_fault '.result.status = "ERROR"' "$allowed"
    ended failed agent_error
}
