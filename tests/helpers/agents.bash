# Agent CLIs, real and stand-in, against scripted providers. Load it after common.bash.
# shellcheck shell=bash disable=SC2034,SC2154,SC2016

load "$TESTS/helpers/mocks"

AGENTS=$TALLYBOX_CACHE/agents
METERED_LANES=(claude-code codex pi gemini-cli)
REAL_KEY=made-up-key-7f3a9c

# A file's tests share a key and a state folder, so that each CLI is qualified once.
share_qualifications() {
    export XDG_CONFIG_HOME=$BATS_FILE_TMPDIR/config XDG_STATE_HOME=$BATS_FILE_TMPDIR/state
}

# use_lane LANE: puts its real CLI on PATH, exports its key, and starts on a new workspace.
use_lane() {
    local program key
    LANE=$1
    case $LANE in
    claude-code) program=claude API=anthropic MODEL=claude-sonnet-4-6 key=ANTHROPIC_API_KEY ;;
    codex) program=codex API=openai MODEL=gpt-6.2-sol key=OPENAI_API_KEY ;;
    pi) program=pi API=openai MODEL=gpt-5.5 key=OPENAI_API_KEY ;;
    gemini-cli) program=gemini API=gemini MODEL=gemini-3.1-pro-preview key=GEMINI_API_KEY ;;
    cursor) program=cursor-agent API='' MODEL=composer-2 key=CURSOR_API_KEY ;;
    esac
    echo "lane: $LANE"
    PROGRAM=$program KEY_VARIABLE=$key
    export "$key=$REAL_KEY"
    PATH=$AGENTS/$LANE/node_modules/.bin:$TALLYBOX_PREFIX/bin:$AGENTS/pi/node/bin:/usr/bin:/bin
    WS=$(mktemp -d "$ROOT/ws.XXXXXX")
    cd "$WS" || return
}

# use_stand_in LANE: the same, with the program from tests/stand-ins as the CLI, at $CLI.
use_stand_in() {
    local folder=$ROOT/stand-ins/2026.10.01-e373342
    use_lane "$1"
    CLI=$folder/$PROGRAM
    if [[ $LANE == cursor ]]; then
        install -D "$TESTS/stand-ins/cursor.py" "$CLI"
    else
        install -D "$TESTS/stand-ins/metered.py" "$CLI"
    fi
    PATH=$folder:$PATH
}

# turns JQ_ARRAY [JQ_ARGS...]: starts the lane's provider. Beside the mocks' own keys, a turn may
# have `run`, a shell command for the agent to run, or `delegate: true`.
turns() {
    local script
    script=$(jq -n --arg lane "$LANE" --arg ws "$WS" --arg out "$OUT" --arg root "$ROOT" "${@:2}" '
        def shell($command): {
            "claude-code": {tools: [["Bash", {$command}]]},
            codex: {calls: [{name: "exec",
                input: "text(await tools.exec_command(\({cmd: $command, yield_time_ms: 30000})))"}]},
            pi: {calls: [{name: "bash", args: {$command}}]},
            "gemini-cli": {calls: [{name: "run_shell_command", args: {$command}}]}}[$lane];
        def subagent: {
            "claude-code": {tools: [["Agent", {description: "help", prompt: "Say hello."}]]},
            codex: {calls: [{name: "spawn_agent", namespace: "collaboration",
                args: {task_name: "help", message: "Say hello."}}]},
            pi: {calls: [{name: "spawn_agent", args: {task: "Say hello."}}]},
            "gemini-cli": {calls: [{name: "invoke_agent",
                args: {agent_name: "generalist", prompt: "Say hello."}}]}}[$lane];
        ('"$1"') | map(. + if .run then shell(.run) elif .delegate then subagent else {} end)')
    mock_start "$API" "$script"
}

# agent_contract [JQ_OBJECT [JQ_ARGS...]]: a contract for the lane, with the object merged in.
agent_contract() {
    local url=''
    [[ -z $API ]] || url=$MOCK_URL
    [[ $API != openai ]] || url+=/v1
    contract '{workspace: $ws, agent: {$lane, $model, prompt: "Do the task."},
               limits: {wall_seconds: 120}}
        + if $url == "" then {} else {provider: {$url}} end | . * ('"${1:-{\}}"')' \
        --arg lane "$LANE" --arg model "$MODEL" --arg url "$url" "${@:2}"
}

# agent [JQ_OBJECT [RUN_FLAGS...]]: runs that contract.
agent() {
    agent_contract "${1:-}" && box "${@:2}" "$ROOT/contract.json"
}

# agent_with_fault JQ_FILTER [JQ_OBJECT]: a stand-in's run, with each event put through the filter.
agent_with_fault() {
    agent_contract "{env: {STAND_IN_FILTER: \$filter}} * (${2:-{\}})" --arg filter "$1" &&
        box "$ROOT/contract.json"
}

usage_is_as_served() {
    same "$(field ".usage.observed | $TOKENS")" "$(mock_served)"
    same "$(field .usage.observed.complete)" true
    same "$(field .usage.reported.total_tokens)" "$(mock_served | jq .total_tokens)"
}

# told [N]: every string in the body of the provider's request N, or of the last one.
told() {
    mock_requests ".[${1:--1}].body | .. | strings"
}

# make_repository FOLDER: one commit of calc.py, whose add() is wrong.
make_repository() {
    git init --quiet --initial-branch main "$1"
    printf 'def add(a, b):\n    return a - b\n' >"$1/calc.py"
    git -C "$1" add calc.py
    git -C "$1" -c user.name=Test -c user.email=test@example.invalid commit --quiet -m Start
}

# add_hostile_settings: fills the workspace with the files that the lane's qualification tries.
add_hostile_settings() {
    local name data=$TALLYBOX_PREFIX/share/tallybox/policies/lanes/$LANE/qualification.json
    for name in $(jq -r '.repository | keys[]' "$data"); do
        jq -r --arg name "$name" '.repository[$name]' "$data" | install -D -m 644 /dev/stdin "$name"
    done
}
