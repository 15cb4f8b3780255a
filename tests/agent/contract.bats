#!/usr/bin/env bats
# What an agent's contract may name, and what a supervisor may hold it to. The CLI is a stand-in.
# shellcheck disable=SC2016,SC2154

load ../support/common
load ../support/agents

setup() {
    common_setup
    share_qualifications
    # Cursor's stand-in answers with its prompt, and runs the commands in it.
    use_stand_in cursor
    tallybox qualify cursor --live >/dev/null
}

# refused REASON JQ_OBJECT TEXT [RUN_FLAGS...]
refused() {
    run -125 agent "$2" "${@:4}"
    ended refused "$1"
    contains "$output" "$3"
}

# ceiling [JQ_OBJECT]: grants the workspace and the stand-in's key.
ceiling() {
    CEILING=(--ceiling "$ROOT/ceiling.json")
    jq -n --arg ws "$WS" --arg out "$OUT" --arg root "$ROOT" '{version: 1,
        pass_env: ["CURSOR_API_KEY"], boundary: {grants: [{path: $ws, access: "write"}]}}
        * ('"${1:-{\}}"')' >"$ROOT/ceiling.json"
}

@test "an unknown lane is refused, with what to do instead" {
    refused lane_unsupported '{agent: {lane: "claude"}}' 'did you mean "claude-code"'
    refused lane_unsupported '{agent: {lane: "zzzzzz"}}' "choose from agy, claude-code"
}

@test "a missing CLI or key is named, with the fix" {
    use_stand_in codex
    turns '[{text: "Done."}]'
    unset OPENAI_API_KEY
    refused credential_missing '{}' OPENAI_API_KEY
    run -127 agent '{agent: {executable: "\($out)/absent"}}'
    ended refused executable_missing
    contains "$output" "npm install -g @openai/codex"
    touch "$OUT/plain"
    run -126 agent '{agent: {executable: "\($out)/plain"}}'
}

@test "what a lane cannot enforce, or what would steer its CLI, is refused" {
    use_stand_in codex
    turns '[{text: "Done."}]'
    refused invalid_contract '{agent: {effort: "ultra"}}' "choose from none, minimal"
    refused invalid_contract '{agent: {max_turns: 3}}' "cannot limit turns"
    refused invalid_contract '{agent: {model: "--oss"}}' "is not a model's id"
    refused invalid_contract '{provider: {api: "gemini"}}' "speaks openai"
    refused invalid_contract '{provider: {models: ["other"]}}' "/provider/models"
    refused invalid_contract '{env: {CODEX_HOME: "."}}' CODEX_HOME
    refused invalid_contract '{pass_env: ["OPENAI_API_KEY"]}' OPENAI_API_KEY
    refused invalid_contract '{env: {NODE_OPTIONS: "-r x"}}' NODE_OPTIONS
    refused invalid_contract '{agent: {output_schema: {properties: {a: {pattern: "("}}}}}' \
        "/agent/output_schema/properties/a/pattern"
    same "$(mock_requests length)" 0
}

@test "a prompt comes from the contract, a file, stdin or a pipe" {
    run -0 agent '{agent: {prompt: "One.", prompt_file: "-"}}' <<<"Two."
    same "$output" $'One.\n\nTwo.'
    run -0 box --agent cursor --model "$MODEL" --prompt-file <(echo Piped.)
    same "$output" Piped.
    agent_contract '{agent: {prompt_file: "-"}}'
    run -125 box - <"$ROOT/contract.json"
    contains "$output" "stdin already holds the contract"
}

@test "a prompt that is absent, empty, not text or not a file is refused" {
    printf '\xff\xfeH\0i\0' >utf16.md
    printf ' \n' >blank.md
    mkfifo fifo
    refused path_missing '{agent: {prompt_file: "absent.md"}}' absent.md
    refused invalid_contract '{agent: {prompt_file: "utf16.md"}}' "save it as UTF-8"
    refused invalid_contract '{agent: {prompt: "", prompt_file: "blank.md"}}' "is empty"
    refused invalid_contract '{agent: {prompt_file: "fifo"}}' "not a regular file"
}

@test "instructions are the usual files, or just those that the contract names" {
    echo usual >AGENTS.md
    echo named >"$OUT/rules.md"
    run -0 agent
    contains "$output" usual
    run -0 agent '{agent: {instructions: ["\($out)/rules.md"]}}'
    contains "$output" named
    lacks "$output" usual
    run -0 agent '{boundary: {deny: ["AGENTS.md"]}}'
    lacks "$output" usual
    refused path_missing '{agent: {instructions: ["absent.md"]}}' absent.md
}

@test "a link in the workspace cannot hand the model a file from outside the boundary" {
    echo private >"$OUT/secret"
    ln -s "$OUT/secret" task.md
    ln -s "$OUT" state
    refused path_escapes '{agent: {prompt_file: "task.md"}}' task.md
    refused path_escapes '{agent: {instructions: ["task.md"]}}' task.md
    refused path_escapes '{agent: {output_schema: "task.md"}}' task.md
    refused path_escapes '{agent: {state: "state"}}' state
    mv task.md AGENTS.md
    run -0 agent
    lacks "$output" private
    contains "$output" 'AGENTS.md leads to'
    refused boundary_denied "{agent: {prompt_file: \"$XDG_CONFIG_HOME/tallybox/key\"}}" key
}

@test "naming a CLI shows nothing that a planted link leads to, or that is denied" {
    ln -s "$CLI" planted
    refused path_escapes '{agent: {executable: "./planted"}}' planted
    install -D "$CLI" private/cursor-agent
    refused boundary_denied '{agent: {executable: "private/cursor-agent"}, boundary: {deny: ["private"]}}' \
        private/cursor-agent
}

@test "only a session of the same lane, workspace and kind can be resumed" {
    run -0 agent '{agent: {state: $out}}'
    local resume
    resume="{agent: {state: \$out, resume: \"$(field .agent.session_id)\"}}"
    refused invalid_contract '{agent: {state: $out, resume: "unknown"}}' "has no session unknown"
    refused invalid_contract '{agent: {state: $out, resume: "../x"}}' "not a session's id"
    refused invalid_contract "$resume"' * {boundary: {kind: "bypass"}}' "kind was managed" \
        --allow-bypass
    mkdir "$ROOT/other"
    refused invalid_contract "$resume"' * {workspace: "\($root)/other"}' "workspace was $WS"
    refused invalid_contract "$resume"' * {agent: {lane: "claude-code"}}' "lane was cursor"
}

@test "state keeps the conversation and private git, but nothing that the agent plants" {
    make_repository "$WS"
    git config --global user.name Test
    git config --global user.email test@example.invalid
    cat >plant.sh <<'END'
git commit -q --allow-empty -m Inside
cd "$CURSOR_CONFIG_DIR" && echo planted | tee hooks.json chats/hooks.json
ln -s /etc/passwd "$(echo chats/*/*)/link"
END
    run -0 agent '{agent: {state: $out, prompt: "Run `sh plant.sh`."}}'
    same "$(field '.agent.commands[].exit_code')" 0
    same "$(find "$OUT/sessions" ! -type d -printf '%f\n' | sort | xargs)" "session.json store.db"
    run -0 agent "{agent: {state: \$out, resume: \"$(field .agent.session_id)\",
        prompt: \"Run \`git log --format=%s >log\`.\"}}"
    same "$(xargs <log)" "Inside Start"
}

@test "a state folder inside the workspace is not the agent's to change" {
    run -0 agent '{stage: "off", agent: {state: "kept/state",
        prompt: "Run `touch kept/state/x || mv kept/state kept/moved || mv kept moved`."}}'
    same "$(field '.agent.commands[].exit_code')" 1
    lacks "$(field .changes)" kept/state
    same "$(ls kept/state)" sessions
}

@test "two agents cannot write to one workspace or state, but may read one" {
    agent_contract '{stage: "off", agent: {state: $out,
        prompt: "Run `touch started; until [ -e go ]; do sleep 0.05; done`."}}'
    mv "$ROOT/contract.json" "$ROOT/first.json"
    start tallybox run --receipt "$ROOT/first-receipt.json" "$ROOT/first.json"
    eventually test -e started
    mkdir "$ROOT/other"
    ln -s "$WS" "$ROOT/alias"
    refused workspace_busy '{stage: "off"}' "workspace $WS"
    refused workspace_busy '{stage: "off", workspace: "\($root)/alias"}' "workspace $WS"
    refused workspace_busy '{workspace: "\($root)/other", agent: {state: $out}}' "state folder"
    run -0 agent '{boundary: {policy: "read-only"}}'
    run -0 box -- touch go
    finishes 0
    run -0 agent '{agent: {state: $out}}'
}

@test "a ceiling covers state, prompt, instruction and schema files" {
    local beyond
    echo true >"$OUT/file"
    ceiling
    run -0 agent '{}' "${CEILING[@]}"
    for beyond in 'state: "\($out)/state"' 'prompt_file: "\($out)/file"' \
        'instructions: ["\($out)/file"]' 'output_schema: "\($out)/file"'; do
        refused exceeds_ceiling "{agent: {$beyond}}" "$OUT" "${CEILING[@]}"
    done
    test ! -e "$OUT/state"

    ceiling '{boundary: {grants: [{path: $ws, access: "write"}, {path: $out, access: "read"}]}}'
    run -0 agent '{agent: {prompt_file: "\($out)/file", instructions: ["\($out)/file"]}}' \
        "${CEILING[@]}"
    refused exceeds_ceiling '{agent: {state: "\($out)/state"}}' state "${CEILING[@]}"
}

@test "a ceiling covers an agent's key and tokens" {
    ceiling '{pass_env: []}'
    refused exceeds_ceiling '{}' CURSOR_API_KEY "${CEILING[@]}"
    ceiling '{limits: {tokens: 100}}'
    refused exceeds_ceiling '{}' "cannot count" "${CEILING[@]}"

    use_stand_in claude-code
    turns '[{run: "true"}, {text: "Done."}]'
    ceiling
    refused exceeds_ceiling '{}' provider "${CEILING[@]}"
    ceiling "{limits: {tokens: 100}, provider: {api: \"anthropic\", url: \"$MOCK_URL\"}}"
    run -124 agent '{}' "${CEILING[@]}"
    ended stopped token_budget
}

@test "an approval does not move to another prompt, instructions, schema or CLI" {
    tallybox keygen "$ROOT/approver"
    ceiling '{approver: "\($root)/approver.pub"}'
    local file approved=("${CEILING[@]}" --approval "$ROOT/approval.json" "$ROOT/contract.json")
    echo true | tee task.md AGENTS.md >schema.json
    agent_contract '{agent: {prompt_file: "task.md", output_schema: "schema.json", state: "state"},
        env: {STAND_IN_ANSWER: "1"}}'
    run -125 box "${CEILING[@]}" "$ROOT/contract.json"
    ended refused approval_required
    tallybox approve --key "$ROOT/approver" "${CEILING[@]}" "$ROOT/contract.json" \
        >"$ROOT/approval.json"

    for file in task.md AGENTS.md schema.json "${CLI%/*}/chunk.js"; do
        echo '{}' >"$file"
        run -125 box "${approved[@]}"
        ended refused approval_invalid
        if [[ $file == /* ]]; then rm "$file"; else echo true >"$file"; fi
    done
    run -0 box "${approved[@]}"
    run -125 box "${approved[@]}"
    ended refused approval_used
}

@test "a schema's numbers keep all their digits" {
    echo '{"enum": [9007199254740992, 0.30000000000000004]}' >schema.json
    local answer
    for answer in 9007199254740992 0.30000000000000004; do
        run -0 agent "{agent: {output_schema: \"schema.json\"}, env: {STAND_IN_ANSWER: \"$answer\"}}"
    done
    run -123 agent '{agent: {output_schema: "schema.json"}, env: {STAND_IN_ANSWER: "0.3"}}'
}
