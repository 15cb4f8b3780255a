#!/usr/bin/env bats
# Published ports, and grants of the host's Unix sockets.
# shellcheck disable=SC2016,SC2030,SC2031,SC2154

load ../support/common
load ../support/mocks
load ../support/network

# serve_inside ADDRESS PORT BOX_FLAGS...: a web server for the workspace, until `touch go`.
serve_inside() {
    rm -f go ready
    launch "${@:3}" -- sh -c 'python3 -m http.server --bind "$0" "$1" >/dev/null 2>&1 & '"$WAITER" "$1" "$2"
    eventually test -e ready
}

agent_start() {
    start ssh-agent -D -a "$1" >/dev/null
    disown "$PID"
    eventually test -S "$1"
}

needs_socket_rule() {
    box -- true
    [[ $(field .enforcement.gaps) != *host_sockets* ]] || skip "Landlock cannot guard sockets on this kernel"
}

@test "a server inside is opened from the host's loopback, by either address, and is counted" {
    head -c 2M /dev/urandom >page
    serve_inside 127.0.0.1 3000 --publish 18080:3000
    eventually curl -fso "$OUT/one" http://127.0.0.1:18080/page
    curl -fso "$OUT/two" 'http://[::1]:18080/page'
    cmp page "$OUT/one"
    cmp page "$OUT/two"
    run -7 curl -s http://127.0.0.2:18080/
    run -7 curl -s http://127.0.0.1:3000/
    touch go
    finishes 0
    same "$(field '.published[] | [.port, .host_port, .connections >= 2, (.bytes_out / 1e6 | floor)]')" '[3000,18080,true,4]'
    contains "$(tallybox show "$RECEIPT")" 'port 3000 at localhost:18080'
    python3 -B "$TESTS/support/schemas.py" receipts "$RECEIPT"
    run -7 curl -s http://127.0.0.1:18080/

    # The port is free again at once.
    serve_inside ::1 18080 --publish 18080
    eventually curl -fso /dev/null http://127.0.0.1:18080/
}

@test "a published port with no server resets the connection, even the proxy's usual one" {
    local port
    port=$(box -- printenv HTTP_PROXY | cut -d: -f3)
    launch --publish "18081:$port" -- sh -c "$WAITER"
    eventually test -e ready
    run curl -s -w '%{http_code}' http://127.0.0.1:18081/
    same "$output" 000
    touch go
    finishes 0
}

@test "a port that is busy on either address, or only for root, is refused before launch" {
    local address
    for address in 127.0.0.1 ::1; do
        origin_start --address "$address"
        run box --publish "$ORIGIN_PORT:3000" -- touch ran
        refused port_busy "the host's port $ORIGIN_PORT is in use"
    done
    run box --publish 80:3000 -- touch ran
    refused port_busy 'only for root'
    [[ ! -e ran ]]
}

@test "a port that cannot work is refused by name" {
    run box --publish 80 -- true
    refused invalid_contract 'no server inside can listen below 1024'
    run box --publish 3000 --publish 3000:3001 -- true
    refused invalid_contract 'listed twice'
    run box --publish 3000 --allow localhost:3000 -- true
    refused invalid_contract 'already leads to the host'
    run box --publish 0.0.0.0:3000:3000 -- true
    refused invalid_contract '--publish takes PORT or HOST_PORT:PORT'
    run box_contract '{command: ["true"], boundary: {kind: "external", publish: [{port: 3000}]}}' --external-owner ci
    refused enforcement_unavailable 'the external kind cannot enforce `publish`'
}

@test "a ceiling must list a published port, and must grant connect and not only write" {
    agent_start "$OUT/agent"
    ceiling() { jq -n --arg ws "$WS" --arg out "$OUT" "{version: 1, boundary: ({grants: [{path: \$ws, access: \"write\"}, $1]} + $2)}" >"$ROOT/ceiling.json"; }
    ceiling '{path: $out, access: "write"}' '{publish: [{port: 3000}]}'
    box --ceiling "$ROOT/ceiling.json" --publish 3000 -- true
    run box --ceiling "$ROOT/ceiling.json" --publish 3000:3001 -- true
    refused exceeds_ceiling 'publish port 3001'
    run box --ceiling "$ROOT/ceiling.json" --connect "$OUT/agent" -- true
    refused exceeds_ceiling "connect $OUT/agent"
    ceiling '{path: "\($out)/agent", access: "connect"}' '{}'
    box --ceiling "$ROOT/ceiling.json" --connect "$OUT/agent" -- true
    run box --ceiling "$ROOT/ceiling.json" --write "$OUT/agent" -- true
    refused exceeds_ceiling "write $OUT/agent"
}

@test "ssh-agent signs for a run that is granted its socket" {
    export SSH_AUTH_SOCK=$OUT/agent
    agent_start "$SSH_AUTH_SOCK"
    ssh-keygen -q -t ed25519 -N '' -f "$OUT/key"
    ssh-add -q "$OUT/key"
    cp "$OUT/key.pub" .
    run -0 box --connect "$SSH_AUTH_SOCK" --env SSH_AUTH_SOCK --accept 'ssh-add -T key.pub' -- ssh-add -T key.pub
    same "$(field '.boundary.grants[] | select(.access == "connect") | [.path, .scope]')" "[\"$OUT/agent\",\"exact\"]"
    run -2 box --env SSH_AUTH_SOCK -- ssh-add -l
}

@test "a socket grant opens that socket and not its neighbour, in any folder and under external" {
    needs_socket_rule
    local folder kind
    for folder in "$WS" "$OUT"; do
        agent_start "$folder/one"
        agent_start "$folder/two"
        for kind in managed external; do
            contract '{command: ["sh", "-c", "for name in one two; do SSH_AUTH_SOCK=$0/$name ssh-add -l >/dev/null 2>&1; echo $?; done", $folder],
                boundary: {$kind, grants: [{path: $out, access: "read"}, {path: "\($folder)/one", access: "connect"}]}}' \
                --arg folder "$folder" --arg kind "$kind"
            run -0 box --external-owner ci "$ROOT/contract.json"
            same "$kind ${lines[*]}" "$kind 1 2"
        done
    done
}

@test "a socket grant must name a socket that exists, and deny beats it" {
    agent_start "$OUT/agent"
    run box --connect "$OUT/absent" -- true
    refused path_missing 'start its server'
    run box --connect "$OUT" -- true
    refused invalid_contract 'is not a Unix socket'
    box_contract '{command: ["true"], boundary: {grants: [{path: "\($out)/absent", access: "connect", optional: true}]}}'
    run -2 box --connect "$OUT/agent" --deny "$OUT" --env "SSH_AUTH_SOCK=$OUT/agent" -- ssh-add -l
}

@test "a link that a run made cannot turn a socket grant to another socket" {
    agent_start "$OUT/agent"
    box -- ln -s "$OUT/agent" database
    run box --read "$OUT" --connect database -- true
    refused path_escapes 'does not let it connect'
}

@test "requires names a socket, expand grants it, and taking it back stops the run" {
    agent_start "$WS/agent"
    echo '{}' >"$ROOT/boundary.json"
    contract '{command: ["sh", "-c", $script], boundary: "\($root)/boundary.json",
        requires: {grants: [{path: $ws, access: "write"}, {path: "agent", access: "connect"}]}}' --arg script "$WAITER"
    run box "$ROOT/contract.json"
    refused boundary_required "connect $WS/agent"
    field .required | tallybox expand "$ROOT/boundary.json" --revision 0
    launch "$ROOT/contract.json"
    eventually test -e ready
    echo '{"revision": 2}' >"$ROOT/boundary.json"
    finish
    ended stopped boundary_revoked
}
