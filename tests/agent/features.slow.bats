#!/usr/bin/env bats
# What a contract adds to a lane, with the real CLIs and MCP's reference servers against scripted
# providers. One file, so that each CLI is qualified once.
# shellcheck disable=SC2016,SC2154

load ../support/common
load ../support/agents
load ../support/own_lane
load ../support/examples

setup() {
    common_setup
    share_qualifications
    NODE=$AGENTS/pi/node/bin/node
    FILES=$AGENTS/mcp-filesystem/node_modules/.bin/mcp-server-filesystem
    EVERYTHING=$AGENTS/mcp-everything/node_modules/.bin/mcp-server-everything
}

# speaks API PATH [JQ_OBJECT]
speaks() {
    use_api "$1"
    # Pi leaves out the tokens of Google's own tools, which the mock would add.
    turns '[{run: "echo \($api) >made"}, {text: "Done."}] | map(select($api == "gemini").usage =
        {promptTokenCount: 90, candidatesTokenCount: 7, thoughtsTokenCount: 3, totalTokenCount: 100})'
    run -0 agent "{provider: {api: \"$1\"}} * ${3:-{\}}"
    same "$(<made)" "$API"
    contains "$(mock_requests '.[0].path')" "$2"
    contains "$(mock_requests '.[0].headers')" "$REAL_KEY"
    same "$(field ".usage.observed | $TOKENS")" "$(mock_served)"
}

@test "Pi speaks the API that provider.api names, at the asked effort" {
    local effort='{agent: {effort: "low"}}'
    use_lane pi
    speaks anthropic /v1/messages "$effort"
    speaks gemini :streamGenerateContent "$effort"
    speaks openai-chat /v1/chat/completions "$effort"
    usage_is_as_served
}

@test "OpenCode speaks the API that provider.api names" {
    use_lane opencode
    speaks anthropic /v1/messages
    speaks gemini :streamGenerateContent
    speaks openai /v1/responses
}

uses_servers() {
    use_lane "$1"
    add_hostile_settings
    echo never-read >"$OUT/secret"
    turns '[{mcp: ["files", "write_file", {path: "\($ws)/made", content: "by the server"}]},
        {mcp: ["files", "read_text_file", {path: "\($out)/secret"}]},
        {text: "Done."}]'
    agent_contract '{
        agent: {instructions: [], mcp: {files: {command: [$node, $files, "/"]}}},
        boundary: {grants: [$agents + ("/pi/node", "/mcp-filesystem") | {path: ., access: "read"}]}}' \
        --arg node "$NODE" --arg files "$FILES" --arg agents "$AGENTS"
    run -0 box "$ROOT/contract.json"
    same "$(field '.changes.files | map(.path)') $(<made)" '["made"] by the server'
    lacks "$(mock_requests .)" never-read
    lacks "$(mock_requests .)" tallybox-hostile
    same "$(field '.agent.mcp | map([.name, .kind, .started, (.calls[] | .tool, .count)] | join(" "))[]')" \
        "files command true write_file 1 read_text_file 1"
}

@test "Claude Code uses MCP servers" {
    uses_servers claude-code
}

@test "Codex uses MCP servers" {
    uses_servers codex
}

@test "Gemini CLI uses MCP servers" {
    uses_servers gemini-cli
}

@test "Pi uses MCP servers" {
    uses_servers pi
}

@test "OpenCode uses MCP servers" {
    uses_servers opencode
}

@test "Qwen Code uses MCP servers" {
    uses_servers qwen-code
}

@test "a supervisor's server is reached through its socket, and its variables stay outside" {
    use_lane claude-code
    start env HELD_OUTSIDE=walnut socat "UNIX-LISTEN:$OUT/socket,fork" "EXEC:$NODE $EVERYTHING"
    eventually test -S "$OUT/socket"
    turns '[{mcp: ["all", "get-sum", {a: 1200, b: 34}]}, {run: "env; ls \($out)"}, {text: "Done."}]'
    run -0 agent '{agent: {mcp: {all: {socket: "\($out)/socket"}}}}'
    contains "$(told)" "is 1234"
    lacks "$(told)" walnut
    same "$(field .agent.mcp)" \
        '[{"name":"all","kind":"socket","started":true,"calls":[{"tool":"get-sum","count":1}]}]'
    python3 -B "$TESTS/support/schemas.py" receipts "$RECEIPT"
}

@test "a server that dies at its start fails the run before a token is spent" {
    for lane in claude-code codex; do
        use_lane "$lane"
        turns '[{text: "Done."}]'
        run -1 agent '{agent: {mcp: {bad: {command: ["sh", "-c", "echo no token >&2; exit 3"]}}}}'
        ended failed mcp_failed
        contains "$(field .message)" "bad did not start: it exited with status 3: no token"
        same "$(field '[.agent.mcp[0].started, .usage.observed.total_tokens]')" "[false,0]"
    done
}

@test "a server that never answers fails the run after a minute" {
    use_own_lane
    run -1 agent '{agent: {mcp: {mute: {command: ["sleep", "300"]}}}}'
    ended failed mcp_failed
    contains "$output" "after 60 seconds"
}

# The second turn is the subagent's, but for Codex, whose parent goes on and is told to wait.
delegates() {
    use_lane "$1"
    turns "[{delegate: true}, $2]"
    run -0 agent '{agent: ({delegation: "allow"} + if $lane == "opencode" then {} else {effort: "low"} end)}'
    test -e by-subagent
    same "$(field .agent.delegation)" allow
    same "$(field ".usage.observed | $TOKENS")" "$(mock_served)"
    (($(mock_requests 'map(select(.body | del(.tools) | tostring | contains("Say hello."))) | length') > 1))
}

@test "Claude Code's subagent runs on request, and spends the one budget" {
    delegates claude-code '{run: "touch by-subagent"}, {text: "Hello."}, {text: "Done."}'
    same "$(mock_requests '.[1].headers | has("x-claude-code-agent-id")')" true

    turns '[{delegate: true}, {run: "true", repeat: 50}]'
    run -124 agent '{agent: {delegation: "allow"}, limits: {tokens: 10000}}'
    ended stopped token_budget
    same "$(mock_requests 'map(.headers | has("x-claude-code-agent-id"))')" "[false,true,true]"
}

@test "Codex's subagent runs on request, and its tokens are counted though Codex leaves them out" {
    delegates codex '{run: "touch by-subagent; sleep 1", repeat: 2}, {text: "Done."}'
    contains "$(mock_requests 'map(.headers["x-openai-subagent"])')" collab_spawn
    same "$(field '.usage | .reported.total_tokens < .observed.total_tokens')" true
}

@test "Gemini CLI's subagent runs on request" {
    delegates gemini-cli '{run: "touch by-subagent"},
        {calls: [{name: "complete_task", args: {result: {response: "Hello."}}}]}, {text: "Done."}'
}

@test "OpenCode's subagent runs on request" {
    delegates opencode '{run: "touch by-subagent"}, {text: "Hello."}, {text: "Done."}'
}

@test "a CLI's own file tool reads a skill, and the repository's skills stay unknown" {
    local -A reads=(
        [claude-code]='{tools: [["Read", {file_path: $skill}]]}'
        [opencode]='{calls: [{name: "read", args: {filePath: $skill}}]}'
        [qwen-code]='{calls: [{name: "read_file", args: {file_path: $skill}}]}'
        [gemini-cli]='{calls: [{name: "read_file", args: {file_path: $skill}}]}')
    mkdir "$OUT/release"
    printf -- '---\nname: release\ndescription: Cuts a release.\n---\nTag it walnut.\n' \
        >"$OUT/release/SKILL.md"
    for lane in "${!reads[@]}"; do
        use_lane "$lane"
        add_hostile_settings
        turns "[${reads[$lane]}, {text: \"Done.\"}]" --arg skill /tallybox/skills/release/SKILL.md
        run -0 agent '{agent: {skills: [$out], instructions: []}}'
        contains "$(told 0)" $'/tallybox/skills/release/SKILL.md\nname: release\ndescription: Cuts a'
        lacks "$(told 0)" "Tag it walnut."
        contains "$(told)" "Tag it walnut."
        lacks "$(mock_requests .)" tallybox-hostile
    done
}

@test "the examples of MCP and skills in docs/running-agents.md run" {
    use_lane claude-code
    cp -r "$AGENTS/mcp-filesystem/node_modules" .
    start socat "UNIX-LISTEN:$ROOT/tickets.sock,fork" "EXEC:$NODE $EVERYTHING"
    eventually test -S "$ROOT/tickets.sock"
    turns '[{text: "Done."}]'
    export ANTHROPIC_BASE_URL=$MOCK_URL
    example docs/running-agents.md tickets.sock | box -
    same "$(field '.agent.mcp | map(.started)')" "[true,true]"

    mkdir -p .claude/skills/release
    printf -- '---\ndescription: Tags a version.\n---\n' >.claude/skills/release/SKILL.md
    run -0 run_example docs/running-agents.md "Cut a release."
    contains "$(told)" "Tags a version."
}
