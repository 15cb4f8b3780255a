#!/usr/bin/env bats
# The real CLIs' own interfaces on a real terminal, against scripted providers.
# shellcheck disable=SC2016,SC2154

load ../support/common
load ../support/agents

setup() {
    common_setup
    share_qualifications
}

# works_interactively LANE LAST_STEP. Codex first asks whether to open the folder.
works_interactively() {
    use_lane "$1"
    make_repository "$WS"
    add_hostile_settings
    turns '[{run: "sed -i s/-/+/ calc.py"}, {text: "Mended."},
        {run: "touch /tmp/waiting; sleep 300"}, {text: "Resumed."}]'
    agent_contract '{stage: "keep", agent: {interactive: true, effort: "high",
        instructions: [], prompt: "--mend it"}}'
    TERM=xterm-256color LANG=C.UTF-8 python3 -B "$TESTS/agent/screen.py" \
        "tallybox run --receipt '$RECEIPT' '$ROOT/contract.json'" \
        enter:Mended. width:80 resize width:132 type:Wait see:sleep key:c see:nterrupted \
        type:Again see:Resumed. "$2" exit:0
    ended succeeded null
    same "$(field '.agent | [.interactive, .session_id, .result, .commands, .stream]')" \
        "[true,null,null,null,null]"
    same "$(field ".usage.observed | $TOKENS")" "$(mock_served)"
    contains "$(told 0)" "--mend it"
    lacks "$(mock_requests .)" tallybox-hostile
    contains "$(<calc.py)" "a - b"
    contains "$(<"$(field .stage.patch)")" "+    return a + b"
}

@test "Claude Code works on a terminal, follows its size, takes Ctrl-C, and leaves a staged change" {
    works_interactively claude-code type:/exit
}

@test "Codex works on a terminal, follows its size, takes Ctrl-C, and leaves a staged change" {
    works_interactively codex type:/quit
}
