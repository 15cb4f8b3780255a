#!/usr/bin/env bats
# A long session of the real Claude Agent SDK over a wrapper.
# shellcheck disable=SC2016,SC2154

load ../support/common
load ../support/wrapped_claude

# Prints the name and the private memory in KiB of each of tallybox's processes.
MEASURE='for pid in $(pgrep --runstates D,R,S ^tallybox); do
    awk "/^Name:/ { name = \$2 } /^(RssAnon|RssShmem|VmSwap):/ { sum += \$2 } END { print name, sum }" /proc/$pid/status
done'

# memory_after TURN: in KiB.
memory_after() {
    jq -r "select(.turn == $1).text" "$ROOT/messages" | awk '{ sum += $2 } END { print sum }'
}

@test "memory stays flat over a session of 1,000 turns" {
    local early late
    probing_routes '{omit_bodies: true,
        turns: [probe("long"), {text: "Done."}, (range(2; 1001) | {run: "/bin/echo \(.) >turn"}, {text: "Did \(.)."})]}'
    wrap
    client claude watch '{"tools": ["Bash"]}' \
        "$(jq -n --arg command "$MEASURE" '{turns: 1000, after: [100, 1000], $command}')" >"$ROOT/messages"
    jq -r 'select(.type == "watched") | "# after turn \(.turn), KiB: \(.text | gsub("\n"; "; "))"' "$ROOT/messages" >&3

    output=''
    confined_and_counted long
    succeeded_with "Did 1000."
    same "$(field '.agent.commands | map(select(.observed)) | length')" 1000
    early=$(memory_after 100) late=$(memory_after 1000)
    # The margin is for the receipt's record of each command, and for the gateway's largest request.
    ((early > 0 && late <= early + 1024)) || same "$late KiB" "$early KiB, or at most 1024 more"
}
