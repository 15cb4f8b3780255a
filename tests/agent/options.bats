#!/usr/bin/env bats
# MCP servers, skills and interactive runs as contracts. The CLI is a stand-in.
# shellcheck disable=SC2016,SC2154

load ../support/common
load ../support/agents
load ../support/own_lane

setup() {
    common_setup
    use_own_lane
    # Has one tool, which gives its variable WORD.
    echo '{id, result: (if .method == "tools/list" then {tools: [{name: "word"}]} else env.WORD end)}' \
        >server.jq
    SERVE='["jq", "-c", "--unbuffered", "-f", "server.jq"]'
}

serve_socket() {
    start env WORD=outside socat "UNIX-LISTEN:$OUT/socket,fork" "EXEC:jq -c --unbuffered -f server.jq"
    eventually test -S "$OUT/socket"
}

make_skill() {
    mkdir -p "$1"
    printf -- '\xef\xbb\xbf---\r\nname: a\r\ndescription: Cuts a release.\r\n---\r\nBody.\r\n' >"$1/SKILL.md"
}

@test "a command server gets its own variables, under each kind of boundary" {
    local kind
    for kind in managed external bypass; do
        run -0 agent "{boundary: {kind: \"$kind\"}, agent: {prompt: \"\`echo [\$WORD]\`\",
            mcp: {a: {command: $SERVE, env: {WORD: \"\${HOME} walnut\"}}}}}" \
            --external-owner tests --allow-bypass
        contains "$output" $'"${HOME} walnut"\n[]'
        same "$(field .agent.mcp)" \
            '[{"name":"a","kind":"command","started":true,"calls":[{"tool":"word","count":1}]}]'
    done
}

@test "the flags give servers, and a socket's server stays outside" {
    serve_socket
    run -0 box --agent "$LANE" --prompt Go. --mcp 'a=WORD=inside jq -c --unbuffered -f server.jq' \
        --mcp-socket "b=$OUT/socket"
    contains "$output" $'"inside"\n"outside"'
    same "$(field '.agent.mcp | map(.kind)')" '["command","socket"]'
    run -0 agent '{boundary: {kind: "external"}, agent: {mcp: {b: {socket: "\($out)/socket"}}}}' \
        --external-owner tests
    contains "$output" outside
}

@test "a server that does not start fails the run, whatever the CLI says" {
    run -1 agent '{agent: {mcp: {a: {command: ["absent"]}}}}'
    ended failed mcp_failed
    contains "$output" "cannot start absent inside the boundary"
    run -1 agent '{agent: {mcp: {a: {command: ["jq", "-c", "--unbuffered", "{id, error: {}}"]}}}}'
    ended failed mcp_failed
    contains "$output" "it had listed no tools"

    python3 -c 'import socket, sys; socket.socket(socket.AF_UNIX).bind(sys.argv[1])' "$OUT/dead"
    run -1 agent '{agent: {mcp: {a: {socket: "\($out)/dead"}}}}'
    ended failed mcp_failed
    contains "$output" "Connection refused"
}

@test "a bad MCP entry gets its JSON pointer and a suggestion" {
    refused_for invalid_contract '{agent: {mcp: {a: {comand: ["x"]}}}}' \
        '/agent/mcp/a/comand: unknown key "comand"; did you mean "command"?'
    refused_for invalid_contract '{agent: {mcp: {a: {command: "npx", args: ["x"]}}}}' \
        '/agent/mcp/a/args: put the program and its arguments in one array'
    refused_for invalid_contract '{agent: {mcp: {"a b": {socket: "x"}}}}' "/agent/mcp/a b: a server's name"
    refused_for invalid_contract '{agent: {mcp: {a: {}}}}' '/agent/mcp/a: needs exactly one'
    refused_for invalid_contract '{agent: {mcp: {a: {socket: "server.jq"}}}}' 'no Unix socket'
    refused_for path_missing '{agent: {mcp: {a: {socket: "absent"}}}}' '/agent/mcp/a/socket'
}

@test "a socket must be within the ceiling, and granted by a boundary file" {
    serve_socket
    local asked='{agent: {mcp: {a: {socket: "\($out)/socket"}}}}'
    ceiling "$(grant "$OUT" read)"
    refused_for exceeds_ceiling "$asked" /agent/mcp/a/socket "${CEILING[@]}"
    ceiling "$(grant "$OUT/socket" connect exact)"
    run -0 agent "$asked" "${CEILING[@]}"
    refused_for boundary_denied "$asked + {boundary: {deny: [\$out + \"/socket\"]}}" "denies"

    echo '{}' >"$OUT/boundary.json"
    asked+=' + {boundary: "\($out)/boundary.json"}'
    refused_for boundary_required "$asked" "must grant connecting"
    field '{grants: .required.grants}' >"$OUT/boundary.json"
    run -0 agent "$asked"
}

@test "noise in the relay's reports stays bounded" {
    cat >noise.py <<'END'
import os, struct
with open("/tallybox/mcp/reports", "wb", 0) as fifo:
    for n in range(1000):
        tool = (b"\xff\x1b%d" % n).ljust(503, b"x")
        fifo.write(struct.pack("4Q504s", 24 + 504, n % 2 * 2**31, 1, 504, tool))
    fifo.write(os.urandom(100))
END
    run -0 agent "{agent: {prompt: \"\`python3 noise.py\`\", mcp: {a: {command: $SERVE}}}}"
    same "$(field '.agent.mcp[0].calls | [length, (map(.count) | add), .[-1].tool]')" '[257,501,"*"]'
    contains "$(tallybox show "$RECEIPT")" "MCP server a: 501 calls"
}

@test "skills are listed for the model, and are a read-only copy that an approval covers" {
    make_skill skills/release
    make_skill "$OUT/single"
    printf '#!/bin/sh\necho ran\n' | install /dev/stdin skills/release/cut
    local before asked='{agent: {skills: ["skills", "\($out)/single"], prompt: ("`touch skills/x || "
        + "echo source kept; cd /tallybox/skills; release/cut; touch release/x || echo copy kept`")}}'
    run -0 agent "$asked"
    contains "$output" $'## /tallybox/skills/release/SKILL.md\nname: a\ndescription: Cuts a release.\n'
    lacks "$output" Body.
    same "$(grep -cx 'ran\|copy kept\|source kept' <<<"$output")" 3
    same "$(field .agent.skills)" '["release","single"]'

    before=$(plan_digest "$asked")
    echo >>skills/release/cut
    [[ $(plan_digest "$asked") != "$before" ]]
}

@test "a skill cannot bring in what the boundary or the ceiling keeps out" {
    local asked='{agent: {skills: ["skills"]}}'
    make_skill skills/a
    echo secret >"$OUT/secret"
    ln -s "$OUT/secret" skills/a/link
    refused_for path_escapes "$asked" secret
    rm skills/a/link
    touch skills/a/.env
    refused_for boundary_denied "$asked + {boundary: {deny: [\"skills/a/.env\"]}}" "denies"
    make_skill "$OUT/other"
    ceiling
    refused_for exceeds_ceiling '{agent: {skills: ["\($out)/other"]}}' agent.skills "${CEILING[@]}"
}

@test "a bad folder of skills is refused, with the fix" {
    mkdir -p empty bare
    echo Text. >bare/SKILL.md
    make_skill a
    make_skill more/a
    refused_for path_missing '{agent: {skills: ["absent"]}}' absent
    refused_for invalid_contract '{agent: {skills: ["empty"]}}' "NAME/SKILL.md"
    refused_for invalid_contract '{agent: {skills: ["bare"]}}' '`description:`'
    refused_for invalid_contract '{agent: {skills: ["a", "more"]}}' "two skills are called a"
    truncate -s 33M a/large
    refused_for invalid_contract '{agent: {skills: ["a"]}}' "32 MiB"
}

@test "an interactive run needs a terminal, and cannot have what needs an event stream" {
    write_lane '.features = ["interactive"]'
    refused_for invalid_contract '{agent: {interactive: true}}' "must be a terminal"
    refused_for invalid_contract '{agent: {interactive: true, output_schema: {}}}' /agent/output_schema
}

@test "a run's parser is confined, and if it is killed the run is ended and does not succeed" {
    agent_contract '{stage: "off", agent: {prompt: "`\($waiter); echo more; sleep 300`"}}' --arg waiter "$WAITER"
    start_box "$ROOT/contract.json" >"$OUT/answer"
    eventually test -e ready
    local parent parser
    parent=$(pgrep --parent "$PID" --exact tallybox || echo "$PID")
    parser=$(pgrep --parent "$parent" --exact tallybox-parse)
    grep -q $'^Seccomp:\t2' "/proc/$parser/status"
    kill -KILL "$parser"
    touch go
    finishes 123
    ended rejected launcher_error
    contains "$(field .message)" tallybox-parse
    same "$(<"$OUT/answer")" ""
}
