#!/usr/bin/env bats
# What every metered lane does, shown with its real CLI against a scripted provider.
# shellcheck disable=SC2016,SC2030,SC2031,SC2154

load ../support/common
load ../support/agents
load ../support/examples

setup() {
    common_setup
    share_qualifications
}

@test "each CLI does its work at the asked effort, and its usage agrees with what was served" {
    local -A versions=([claude-code]=2.1.358 [codex]=0.177.3 [pi]=1.10.0 [gemini-cli]=0.72.0)
    local -A exit_codes=([claude-code]=3 [codex]=3 [pi]=3 [gemini-cli]=null)
    for lane in "${METERED_LANES[@]}"; do
        use_lane "$lane"
        make_repository "$WS"
        turns '[{run: "sed -i s/-/+/ calc.py; env >environment; exit 3", text: "Looking."},
            {text: "Fixed ✓"}]'
        run -0 --separate-stderr agent '{agent: {effort: "low"}, env: {MY_API_TOKEN: "given"}}'
        same "$output" "Fixed ✓"
        contains "$(<calc.py)" "a + b"
        same "$(field '.changes.files | map(.path) | sort')" '["calc.py","environment"]'
        same "$(field '.agent | [.version, .effort, .qualification] | join(" ")')" \
            "${versions[$lane]} low scripted"
        contains "$(field '.agent.commands[].command')" "exit 3"
        same "$(field '.agent.commands[].exit_code')" "${exit_codes[$lane]}"
        usage_is_as_served
        same "$(field .network)" "[]"
        contains "$(mock_requests '.[0].headers')" "$REAL_KEY"
        lacks "$(<environment)$(field .)" "$REAL_KEY"
        grep -qx MY_API_TOKEN=given environment
        same "$(mock_requests 'map(.body | .output_config.effort // .reasoning.effort
            // .generationConfig.thinkingConfig.thinkingLevel | ascii_downcase) | unique[]')" low
    done
}

# bats test_tags=long
@test "each CLI's own editing tool works, in a folder with an awkward name" {
    local -A edits=(
        [claude-code]='{tools: [["Write", {file_path: "\($ws)/new.txt", content: "made\n"}]]}'
        [codex]='{calls: [{name: "exec", input: "text(await tools.apply_patch(\(
            "*** Begin Patch\n*** Add File: new.txt\n+made\n*** End Patch" | tojson)))"}]}'
        [pi]='{calls: [{name: "write", args: {path: "new.txt", content: "made\n"}}]}'
        [gemini-cli]='{calls: [{name: "write_file",
            args: {file_path: "new.txt", content: "made\n"}}]}')
    for lane in "${METERED_LANES[@]}"; do
        use_lane "$lane"
        name="$ROOT/$lane [id] 'é' \$x"
        # Gemini CLI's own tools refuse a path with a double quote.
        [[ $lane == gemini-cli ]] || name+=' "q"'
        mv "$WS" "$name"
        WS=$name
        turns "[${edits[$lane]}, {text: \"Done.\"}]"
        run -0 agent
        same "$(<"$WS/new.txt")" made
        same "$(field '.changes.files | map("\(.kind) \(.path)")[]')" "added new.txt"
    done
}

# bats test_tags=long
@test "the prompt and the instructions reach the model as literal text" {
    local prompt='/help @secret.txt a@b.c !ls $(id) "q" \@ \n é --version'
    for lane in "${METERED_LANES[@]}"; do
        use_lane "$lane"
        echo never-inlined >secret.txt
        printf '\xef\xbb\xbfUse tabs, see @secret.txt """ \\q \x7f.\r\n' >AGENTS.md
        printf '\xef\xbb\xbfFrom the file.\r\n' >task.md
        turns '[{text: "Done."}]'
        agent_contract '{agent: {$prompt, prompt_file: "task.md", instructions: ["AGENTS.md"]}}' --arg prompt "$prompt"
        run -0 box "$ROOT/contract.json"
        contains "$(told)" "$prompt"$'\n\nFrom the file.'
        contains "$(told)" $'Use tabs, see @secret.txt """ \\q \x7f.'
        same "$(told | grep -c 'Use tabs')" 1
        lacks "$(told)" never-inlined
        lacks "$(told)" $'\xef\xbb\xbf'
    done
}

# bats test_tags=long
@test "a repository's settings cannot redirect the launch" {
    for lane in "${METERED_LANES[@]}"; do
        use_lane "$lane"
        make_repository "$WS"
        add_hostile_settings
        # Pi renames this folder when it starts.
        install -D /dev/null .pi/commands/old.md
        rm -rf .pi/prompts
        turns '[{run: "echo >worked"}, {text: "Done."}]'
        run -0 agent '{agent: {effort: "high", instructions: []}}'
        same "$(field '.changes.files | map(.path)')" '["worked"]'
        lacks "$(mock_requests .)" tallybox-hostile
        usage_is_as_served
    done
}

# bats test_tags=long
@test "a command can neither add lines to the event stream nor change the CLI's settings" {
    for lane in "${METERED_LANES[@]}"; do
        use_lane "$lane"
        cat >forge.sh <<'END'
exec 2>/dev/null
for ((pid = PPID; pid > 0; pid = $(awk '/^PPid/ { print $2 }' "/proc/$pid/status"))); do
    printf '\n{"type":"%s"}\n' forged >"/proc/$pid/fd/1"
done
for file in /tallybox/agent/.*/{settings.json,*.toml,models.json,instructions.md,*.mjs}; do
    [[ -f $file ]] || continue
    echo "$file" >>tried
    { echo >>"$file" || mv "$file" "$file.old" || mv "${file%/*}" /tallybox/agent/old; } &&
        echo "$file" >>changed
done
END
        turns '[{run: "bash forge.sh; true"}, {text: "Done."}]'
        run -0 --separate-stderr agent '{}' --stream
        same "$(jq -s 'map(select(.type == "forged")) | length' <<<"$output")" 0
        same "$(sha256sum <<<"$output" | cut -c -64)" "$(field .agent.stream.sha256)"
        test -s tried
        test ! -e changed
    done
}

# bats test_tags=long
@test "a resumed run continues the conversation, and counts only its own usage" {
    local session
    for lane in "${METERED_LANES[@]}"; do
        use_lane "$lane"
        turns '[{run: "true"}, {text: "The word is walnut."}]'
        run -0 agent '{agent: {state: "\($out)/\($lane)"}}'
        session=$(field .agent.session_id)
        same "$(find "$OUT/$lane" -name 'settings*' -o -name 'config*' -o -name '*.mjs')" ""

        echo "A new rule." >AGENTS.md
        turns '[{text: "Still walnut.", reasoning: "Recall."}]'
        run -0 agent "{agent: {state: \"$OUT/$lane\", resume: \"$session\", prompt: \"And now?\"}}"
        contains "$(told)" "The word is walnut."
        contains "$(told)" "And now?"
        contains "$(told)" "A new rule."
        same "$(field '"\(.agent.session_id) \(.agent.commands)"')" "$session []"
        usage_is_as_served
    done
}

# bats test_tags=long
@test "an answer that breaks output_schema is rejected, and stdout stays empty" {
    local schema='{agent: {output_schema: {type: "object", required: ["count"],
        properties: {count: {type: "integer", maximum: 9}}, additionalProperties: false}}}'
    for lane in "${METERED_LANES[@]}"; do
        use_lane "$lane"
        turns '[{text: "{\"count\": 10}", repeat: 2}]'
        run -123 --separate-stderr agent "$schema"
        ended rejected result_schema
        same "$output" ""
        contains "$stderr" "/count breaks maximum 9"
        contains "$(mock_requests '.[0].body')" 'maximum'
    done
}

# bats test_tags=long
@test "an answer that fits output_schema is printed as JSON" {
    for lane in claude-code codex pi; do
        use_lane "$lane"
        echo '{"type": "object", "properties": {"count": {"$ref": "#/$defs/n"}},
            "$defs": {"n": {"type": "integer"}}}' >schema.json
        turns '[if $lane == "claude-code" then {tools: [["StructuredOutput", {count: 3}]]}
            else {text: "```json\n{\"count\":3}\n```"} end]'
        run -0 --separate-stderr agent '{agent: {output_schema: "schema.json"}}'
        same "$output" '{"count":3}'
        same "$(field .agent.result.count)" 3
    done
}

# bats test_tags=long
@test "a schema that Claude Code or Codex could not take is asked for in words" {
    for lane in claude-code codex; do
        use_lane "$lane"
        turns '[{text: "{\"a\": [1]}"}]'
        run -0 agent '{agent: {output_schema: {type: "object", "x-owner": "tests"}}}'
        contains "$(told)" '{"type":"object","x-owner":"tests"}'
    done
}

# bats test_tags=long
@test "each CLI works through links, and is told to search them by name" {
    for lane in "${METERED_LANES[@]}"; do
        use_lane "$lane"
        echo source >a.txt
        turns '[{run: "cat project/a.txt >output; touch project/b.txt"}, {text: "Done."}]'
        run -0 agent '[{path: "\($out)/\($lane).md", access: "write", scope: "exact"}] as $grants
            | {links: {project: $ws, output: $grants[0].path}, requires: {$grants},
               boundary: {policy: "read-only", $grants}}'
        same "$(<"$OUT/$lane.md")" source
        same "$(ls)" a.txt
        contains "$(told)" $'search each one by its name:\n- project'
    done
}

# bats test_tags=long
@test "each CLI runs under the external kind, with its key held outside" {
    echo secret >"$OUT/secret"
    for lane in "${METERED_LANES[@]}"; do
        use_lane "$lane"
        turns '[{run: "env >environment; cat \($out)/secret /proc/*/environ >stolen; true"},
            {text: "Done."}]'
        run -0 agent '{boundary: {kind: "external"}}' --external-owner tests
        same "$(field '[.boundary.kind, .network]')" '["external",null]'
        usage_is_as_served
        grep -q tallybox- environment
        run -1 grep -a -e "$REAL_KEY" -e '^secret' environment stolen
    done
}

# bats test_tags=long
@test "a long answer arrives whole, after a command that prints megabytes" {
    for lane in "${METERED_LANES[@]}"; do
        use_lane "$lane"
        turns '[{run: "seq 500000"}, {text: ("again\n" * 100000)}]'
        agent >"$OUT/answer"
        cmp "$OUT/answer" <(yes again | head -n 100000)
    done
}

# bats test_tags=long
@test "a long run of Gemini CLI's asks no other model, and may read the GEMINI.md it was not given" {
    use_lane gemini-cli
    PATH=$AGENTS/gemini-cli/node_modules/.bin:$TALLYBOX_PREFIX/bin:/usr/bin:/bin
    echo "Use tabs." >GEMINI.md
    turns '[(range(32) | {calls: [{name: "glob", args: {pattern: "*.\(.)"}}]}),
        {calls: [{name: "read_file", args: {file_path: "GEMINI.md"}}]}, {text: "Done."}]'
    run -0 agent '{agent: {instructions: []}}'
    usage_is_as_served
    lacks "$(told -2)" "Use tabs."
    contains "$(told)" "Use tabs."
}

# bats test_tags=long
@test "Gemini CLI compresses a long conversation with the contract's model and effort" {
    use_lane gemini-cli
    turns '[{text: ("word " * 500000)}]'
    agent '{agent: {state: $out}}' >/dev/null
    mock_start gemini '{"turns": [{"text": "Done."}], "side": [{"text": "A summary.", "repeat": 2}]}'
    run -0 agent "{agent: {state: \$out, effort: \"low\", resume: \"$(field .agent.session_id)\"}}"
    same "$(mock_requests '.[0].path')" "/v1beta/models/$MODEL:generateContent"
    usage_is_as_served
}

# bats test_tags=long
@test "the examples in docs/running-agents.md run" {
    use_lane codex
    turns '[{text: "{\"bugs\": []}"}]'
    export OPENAI_BASE_URL=$MOCK_URL/v1
    run -0 run_example docs/running-agents.md "jq .bugs"
    same "$output" "[]"

    example docs/running-agents.md SESSION_ID | jq 'del(.agent.resume)' | box -
    example docs/running-agents.md SESSION_ID | sed "s/SESSION_ID/$(field .agent.session_id)/" | box -
    contains "$(mock_requests '.[-1].body.input')" bugs
}
