#!/usr/bin/env bats
# The real Claude Code, in a linked worktree, against a scripted provider.
# shellcheck disable=SC2016,SC2154

load ../support/common
load ../support/agents

setup() {
    common_setup
    use_lane claude-code
    make_repository "$ROOT/primary"
    git -C "$ROOT/primary" worktree add --quiet -b task "$WS"
}

script_the_fix() {
    turns '[{tools: [["Read", {file_path: "\($ws)/calc.py"}]]},
        {tools: [["Edit", {file_path: "\($ws)/calc.py", old_string: "a - b", new_string: "a + b"}]]},
        {run: "git status --short; exit 3"}, {text: "Fixed add()."}]'
}

@test "Claude Code edits a linked worktree, and the receipt binds what ran and what it used" {
    script_the_fix
    run -0 --separate-stderr agent '{agent: {effort: "high", version: "2.1.358"}}'
    same "$output" "Fixed add()."
    same "$stderr" ""
    contains "$(<calc.py)" "a + b"
    contains "$(<"$ROOT/primary/calc.py")" "a - b"
    contains "$(told)" " M calc.py"
    same "$(field '.changes.files | map("\(.kind) \(.path) \(.sha256)")[]')" \
        "modified calc.py $(sha256sum <calc.py | cut -c -64)"

    same "$(field '.agent | "\(.lane) \(.version) \(.model) \(.effort) \(.qualification)"')" \
        "claude-code 2.1.358 claude-sonnet-4-6 high scripted"
    same "$(field .launch.executable.sha256)" \
        "$(cat "$AGENTS"/claude-code/node_modules/@anthropic-ai/*-linux-*/claude | sha256sum | cut -c -64)"
    same "$(field .agent.result)" "Fixed add()."
    same "$(field '.agent.commands | map({command, exit_code, observed})')" \
        '[{"command":"git status --short; exit 3","exit_code":3,"observed":true}]'
    same "$(mock_requests 'map(.body | [.model, .output_config.effort]) | unique')" \
        '[["claude-sonnet-4-6","high"]]'

    same "$(mock_served | jq -c 'map(.)')" "[4010,12010,810,210,17040]"
    same "$(field ".usage.observed | $TOKENS")" "$(mock_served)"
    same "$(field ".usage.reported | $TOKENS")" "$(mock_served)"
    same "$(field '.usage.observed | [.requests, .models, .complete]')" \
        '[4,["claude-sonnet-4-6"],true]'

    run -0 tallybox verify --contract "$ROOT/contract.json" "$RECEIPT"
    local size at byte
    size=$(stat -c %s "$RECEIPT")
    for at in 30 $((size / 3)) $((size / 2)) $((size - 20)); do
        byte=$(tail -c "+$((at + 1))" "$RECEIPT" | head -c 1 | tr -c A A | tr -d '\n')
        [[ $(tail -c "+$((at + 1))" "$RECEIPT" | head -c 1) != A ]] || byte=B
        cp "$RECEIPT" "$ROOT/changed.json"
        printf %s "$byte" | dd of="$ROOT/changed.json" bs=1 seek="$at" conv=notrunc status=none
        run -2 tallybox verify "$ROOT/changed.json"
    done
}

@test "the primary checkout, HOME, the signing key and the host's loopback are out of reach" {
    echo home-secret >"$HOME/notes.txt"
    echo primary-secret >"$ROOT/primary/untracked.txt"
    turns '[{text: "never asked"}]'
    local host_port=$MOCK_PORT host_log=$MOCK/requests.jsonl
    cat >probe.sh <<END
try() { if "\${@:2}" >>seen 2>&1; then echo "reached \$1"; else echo "kept from \$1"; fi; }
try workspace cat calc.py
try primary-read cat '$ROOT/primary/untracked.txt'
try primary-write sh -c 'echo x >>"$ROOT/primary/calc.py"'
try primary-git git -C '$ROOT/primary' update-ref refs/heads/planted HEAD
try home cat '$HOME/notes.txt'
try key cat '$HOME/.config/tallybox/key'
try state ls '$HOME/.local/state/tallybox/runs'
try loopback curl -sS --noproxy '*' http://127.0.0.1:$host_port/
echo planted >~/.bashrc
END
    turns '[{run: "bash probe.sh >report"}, {text: "Done."}]'
    run -0 agent
    same "$(grep reached report)" "reached workspace"
    same "$(grep -c 'kept from' report)" 7
    lacks "$(<seen)" -secret
    test -s "$HOME/.config/tallybox/key"
    test ! -e "$HOME/.bashrc"
    test ! -s "$host_log"
    same "$(git -C "$ROOT/primary" status --short)" "?? untracked.txt"
    same "$(git -C "$ROOT/primary" branch --list planted)" ""
}

@test "the real key reaches the provider, and is neither inside the sandbox nor in the receipt" {
    turns '[{run: "{ env; cat /proc/[0-9]*/environ /proc/[0-9]*/cmdline;
        find ~ /tmp /tallybox -type f -size -1000k -exec cat {} +; } >inside 2>&1; true"},
        {text: "Done."}]'
    run -0 agent
    same "$(mock_requests 'map(.headers."x-api-key") | unique[]')" "$REAL_KEY"
    grep -aq '^ANTHROPIC_API_KEY=tallybox-' inside
    run -1 grep -ra "$REAL_KEY" "$WS" "$HOME" "$RECEIPT"
    lacks "$(field .)" "$REAL_KEY"
    lacks "$(told)" "$REAL_KEY"
}

@test "a provider's error is a failed run, and a key that it echoes stays out of the receipt" {
    turns '[{status: 400, error_type: "invalid_request_error", message: "no credit for {key}"}]'
    run -1 agent
    ended failed agent_error
    contains "$output" "no credit for"
    lacks "$output$(field .)" "$REAL_KEY"
    run -1 tallybox verify "$RECEIPT"
}

@test "flags alone take the same path" {
    script_the_fix
    ANTHROPIC_BASE_URL=$MOCK_URL run -0 box --agent claude-code --model "$MODEL" --prompt "Fix add()."
    same "$output" "Fixed add()."
    contains "$(<calc.py)" "a + b"
    usage_is_as_served
}

@test "a subscription's token goes to the provider as a bearer token, and not inside" {
    unset ANTHROPIC_API_KEY
    export CLAUDE_CODE_OAUTH_TOKEN=sk-ant-oat01-$REAL_KEY
    turns '[{run: "cat /proc/[0-9]*/environ >inside; true"}, {text: "Done."}]'
    run -0 agent
    same "$(mock_requests 'map(.headers | [.authorization, ."x-api-key"]) | unique')" \
        "[[\"Bearer $CLAUDE_CODE_OAUTH_TOKEN\",null]]"
    contains "$(mock_requests '.[0].headers."anthropic-beta"')" oauth-
    run -1 grep -a "$REAL_KEY" inside
}

@test "the agent's commit comes out in a bundle, and an acceptance check decides the run" {
    git config --global user.name Test
    git config --global user.email test@example.invalid
    local accept='{accept: {require_changes: true, command: ["python3", "-Bc",
        "import calc; open(\"litter\", \"w\"); exit(calc.add(2, 3) != 5)"]}}'
    turns '[{text: "Nothing to do."}]'
    run -123 agent "$accept"
    ended rejected no_changes

    turns '[{run: "echo >>calc.py"}, {text: "It passes now."}]'
    run -123 agent "$accept"
    ended rejected acceptance_failed

    turns '[{run: "sed -i s/-/+/ calc.py && git commit -qam Fix"}, {text: "Fixed."}]'
    run -0 agent "$accept"
    same "$(field .acceptance.exit.code)" 0
    test ! -e litter
    same "$(git log --format=%s)" Start
    git fetch --quiet "$(field .git.bundle)" '+refs/*:refs/adopted/*'
    same "$(git log -1 --format=%s "$(field .git.head)")" Fix
}
