# Agent CLIs, real and stand-in, against scripted providers. Load it after common.bash.
# shellcheck shell=bash disable=SC2034,SC2154,SC2016

load "$TESTS/support/mocks"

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
    opencode) program=opencode API=openai MODEL=gpt-5.5 key=OPENAI_API_KEY ;;
    qwen-code) program=qwen API=openai MODEL=qwen3-coder-plus key=OPENAI_API_KEY ;;
    muse) program=muse API='' MODEL=muse-spark key=META_API_KEY ;;
    agy) program=agy API=gemini MODEL=gemini-3.1-pro-preview key=GEMINI_API_KEY ;;
    cursor) program=cursor-agent API='' MODEL=composer-2 key=CURSOR_API_KEY ;;
    esac
    echo "lane: $LANE"
    PROGRAM=$program KEY_VARIABLE=$key
    export "$key=$REAL_KEY"
    PATH=$AGENTS/$LANE/node_modules/.bin:$TALLYBOX_PREFIX/bin:$AGENTS/pi/node/bin:/usr/bin:/bin
    # The others do not run on that Node, so tallybox would say that it is out of their sight.
    [[ $LANE == @(pi|gemini-cli|qwen-code) ]] || PATH=${PATH/$AGENTS\/pi\/node\/bin:/}
    WS=$(mktemp -d "$ROOT/ws.XXXXXX")
    cd "$WS" || return
}

# use_stand_in LANE: the same, with the program from tests/support/stand_ins as the CLI, at $CLI.
use_stand_in() {
    local folder=$ROOT/stand-ins/2026.10.01-e373342
    use_lane "$1"
    CLI=$folder/$PROGRAM
    if [[ -e $TESTS/support/stand_ins/$LANE.py ]]; then
        install -D "$TESTS/support/stand_ins/$LANE.py" "$CLI"
    else
        install -D "$TESTS/support/stand_ins/metered.py" "$CLI"
    fi
    PATH=$folder:$PATH
}

# use_api API: the lane's provider speaks that, as provider.api spells it.
use_api() {
    API=${1%-chat}
    case $API in
    anthropic) MODEL=claude-sonnet-4-6 ;;
    gemini) MODEL=gemini-3.1-pro-preview ;;
    openai) MODEL=gpt-5.5 ;;
    esac
    export "${API^^}_API_KEY=$REAL_KEY"
}

# turns JQ_ARRAY [JQ_ARGS...]: starts the lane's provider. Beside the mocks' own keys, a turn may
# have `run`, a shell command for the agent to run, `mcp: [SERVER, TOOL, INPUT]`, or `delegate: true`.
turns() {
    local script
    script=$(jq -n --arg lane "$LANE" --arg api "$API" --arg ws "$WS" --arg out "$OUT" \
        --arg root "$ROOT" "${@:2}" '
        def call($name; $args):
            if $api == "anthropic" then {tools: [[$name, $args]]} else {calls: [{$name, $args}]} end;
        def script($call): {calls: [{name: "exec", input: "text(await tools.\($call))"}]};
        def shell($command): {
            "claude-code": call("Bash"; {$command}),
            codex: script("exec_command(\({cmd: $command, yield_time_ms: 30000}))"),
            pi: call("bash"; {$command}),
            opencode: call("bash"; {$command, description: "work"})
        }[$lane] // call("run_shell_command"; {$command});
        def server_tool($server; $tool; $args): {
            codex: script("mcp__\($server)__\($tool)(\($args))"),
            "gemini-cli": call("mcp_\($server)_\($tool)"; $args),
            opencode: call("\($server)_\($tool)"; $args)
        }[$lane] // call("mcp__\($server)__\($tool)"; $args);
        def subagent: {description: "help", prompt: "Say hello."} as $task | {
            "claude-code": call("Agent"; $task),
            codex: {calls: [{name: "spawn_agent", namespace: "collaboration",
                args: {task_name: "help", message: "Say hello."}}]},
            pi: call("spawn_agent"; {task: "Say hello."}),
            opencode: call("task"; $task + {subagent_type: "general"}),
            "qwen-code": call("agent"; $task + {subagent_type: "general-purpose"}),
            "gemini-cli": call("invoke_agent"; {agent_name: "generalist", prompt: "Say hello."})
        }[$lane];
        ('"$1"') | map(. + if .run then shell(.run) elif .delegate then subagent
            elif .mcp then server_tool(.mcp[0]; .mcp[1]; .mcp[2]) else {} end)')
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
    local name names data=$TALLYBOX_PREFIX/share/tallybox/policies/lanes/$LANE/lane.json
    names=$(jq -er '.qualification.repository | keys[]' "$data")
    for name in $names; do
        jq -r --arg name "$name" '.qualification.repository[$name]' "$data" | install -D -m 644 /dev/stdin "$name"
    done
}
