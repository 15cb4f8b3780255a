#!/usr/bin/env bats
# Observation with each real CLI against a scripted provider, and under a flood of commands.
# shellcheck disable=SC2016,SC2154

load ../support/common
load ../support/agents

@test "each CLI's shell commands are matched with the observed ones, and have their status" {
    share_qualifications
    commands=$(jq -n '$ARGS.positional' --args 'ls | wc -l; exit 3' "echo 'it' \"x\" \\\$y! é" ls \
        $'cat <<E\nhi\nE' '  true # note ' 'grep absent /etc/passwd' 'test -e made' 'touch made' 'test -e made' \
        "echo ' && eval ls && pwd -P >| x-cwd' </dev/null" 'kill -KILL $$')
    for lane in "${METERED_LANES[@]}"; do
        use_lane "$lane"
        turns '($commands | map({run: .})) + [{text: "Done."}]' --argjson commands "$commands"
        run -0 agent
        same "$(field '.agent.commands | map(.observed) | unique') $(field .agent.unreported)" "[true] []"
        same "$(field '.agent.commands | map(.exit.code // .exit.signal)')" "[3,0,0,0,0,1,1,0,0,0,9]"
        same "$(field '. as $run | .agent.commands[0].index as $index | $run.commands
            | [.complete, (.list | map(select(.parent == $index).argv[0]) | contains(["ls", "wc"]))]')" "[true,true]"
        contains "$(tallybox show)" "11 reported by the agent, 11 confirmed by the kernel"
    done
}

# peak_after N: the largest peak, in KiB, of tallybox's own processes once N commands have run.
peak_after() {
    local supervisor pid
    rm -f ready go
    start_box --observe commands --observe denials -- sh -c "./execs chain $1; $WAITER"
    until [[ -e ready ]]; do kill -0 "$PID" && sleep 0.2; done
    supervisor=$(pgrep -P "$PID")
    PEAK=$(for pid in $supervisor $(pgrep -P "$supervisor"); do
        awk '/^VmHWM/ { print $2 }' "/proc/$pid/status"
    done | sort -n | tail -n 1)
    touch go
    finishes 0
}

@test "memory and the receipt do not grow with the count of commands" {
    [[ -z ${TALLYBOX_SANITIZED:-} ]] || skip "a sanitizer keeps freed memory"
    cp "$TALLYBOX_TEST_BIN/execs" .
    peak_after 2000
    before=$PEAK size=$(wc -c <"$RECEIPT")
    peak_after 10000
    ((PEAK < before + 512 && $(wc -c <"$RECEIPT") < size + 8192))
    same "$(field '.commands | [.complete, .list[1].descendants]')" "[true,10000]"
}
