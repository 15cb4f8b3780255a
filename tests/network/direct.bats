#!/usr/bin/env bats
# Clients that use no proxy, and the name server inside.
# shellcheck disable=SC2016,SC2030,SC2031,SC2154

load ../support/common
load ../support/mocks
load ../support/network
load ../support/world

GET=(bash -c 'exec 5<>"/dev/tcp/${0%:*}/${0##*:}" && printf "GET /bytes/5000 HTTP/1.0\r\n\r\n" >&5 && wc -c <&5')

@test "an allowed name is reached with no proxy, looked up once outside, and counted exactly" {
    world_start
    far_site_start
    run -0 --separate-stderr direct --allow "$SITE" -- "${GET[@]}" "$SITE"
    same "$stderr" ""
    same "$(field '.network[] | [.destination, .allowed, .connections, .bytes_out, .bytes_in]')" \
        "[\"$SITE\",true,1,28,$output]"
    same "$(<"$ROOT/asked")" site.test
}

@test "a name from /etc/hosts is reached, and recorded by the name that is allowed" {
    world_start '192.0.2.7 first.test site.test'
    far_site_start
    run -0 direct --allow "$SITE" -- "${GET[@]}" "$SITE"
    same "$(destinations)" "$SITE:true"
    run -1 direct -- "${GET[@]}" "$SITE"
    same "$(destinations) $(origin_requests length)" "first.test:$ORIGIN_PORT:false 1"
}

@test "a literal is reached: IPv4, IPv6, and one of the loopback's range" {
    world_start
    local address host
    for address in 192.0.2.7 2001:db8::7 127.0.0.2; do
        origin_start --address "$address"
        host=$address:$ORIGIN_PORT
        [[ $address != *:* ]] || host=[$address]:$ORIGIN_PORT
        run -0 direct --allow "$host" --allow other.test -- "${GET[@]}" "$address:$ORIGIN_PORT"
        same "$(destinations) $(origin_requests length)" "$host:true 1"
    done
}

@test "a wildcard admits its names, and * a public literal too" {
    world_start
    far_site_start
    run -0 direct --allow "*.site.test:$ORIGIN_PORT" -- "${GET[@]}" "A.b.Site.test.:$ORIGIN_PORT"
    same "$(destinations)" "a.b.$SITE:true"
    run -0 direct --allow "*:$ORIGIN_PORT" -- "${GET[@]}" "192.0.2.7:$ORIGIN_PORT"
}

@test "a look-up that asks only for configured families finds an allowed name, and both localhosts" {
    world_start '::1 localhost'
    run -0 direct --allow site.test -- python3 -c '
import socket
for name, family in ("site.test", socket.AF_INET), ("localhost", socket.AF_INET6):
    print(socket.getaddrinfo(name, 80, family, flags=socket.AI_ADDRCONFIG)[0][4][0])'
    same "${lines[*]}" '198.19.192.0 ::1'
}

@test "no look-up leaves the sandbox, for any name or type" {
    world_start
    run -0 direct --allow '*.site.test' -- sh -c '
        for name in secret.test site.test a.site.test; do
            for type in A AAAA TXT; do dig +noall +comments $name $type | grep -o "status: [A-Z]*"; done
        done 2>&1 | cut -c 9- | xargs >statuses
        ! dig +tries=1 @192.0.2.7 secret.test >/dev/null && ! getent hosts secret.test'
    same "$(<statuses)" "$(printf 'NXDOMAIN %.0s' {1..6})NOERROR NOERROR NOERROR"
    same "$(<"$ROOT/asked")" ""
    same "$(field .required.network)" '["secret.test","site.test"]'
    contains "$output" 'blocked a look-up of secret.test; allow it with --allow secret.test'
}

@test "a datagram that is no query does not end the name server" {
    run -0 direct --allow site.test -- python3 -c '
import socket
for junk in b"", b"x", bytes(11), bytes(12), b"\0\0\0\0\0\1" + bytes(6), b"\xff" * 2000:
    socket.socket(type=socket.SOCK_DGRAM).sendto(junk, ("127.0.0.1", 53))
print(socket.gethostbyname("site.test"))'
    same "$output" 198.19.192.0
}

@test "a refused attempt fails to connect, is listed, and does not reject the run" {
    world_start
    origin_start --address 0.0.0.0
    local host hosts=("site.test:$ORIGIN_PORT" "192.0.2.8:$ORIGIN_PORT" "127.0.0.2:$ORIGIN_PORT")
    run -0 direct --allow site.test -- bash -c 'for host; do ! : <>"/dev/tcp/${host/://}" || exit; done' - "${hosts[@]}"
    ended succeeded null
    same "$(grep -c 'connect: Connection refused' <<<"$output")" 3
    for host in "${hosts[@]}"; do
        contains "$output" "tallybox: blocked $host; allow it with --allow $host"
    done
    same "$(field '.required.network | join(" ")')" "${hosts[*]}"
    same "$(origin_requests length) $(<"$ROOT/asked")" '0 '
}

@test "a block at the proxy still rejects after a direct attempt on the same host" {
    world_start
    run -123 box --env PATH=/usr/bin -- sh -c 'curl -s --noproxy "*" "$0"; curl -s "$0"' http://192.0.2.7/
    same "$(field '.network[] | [.destination, .connections]')" '["192.0.2.7:80",2]'
}

@test "expanding by what direct attempts required makes the same launch run" {
    world_start '192.0.2.7 site.test'
    far_site_start
    echo '{}' >"$ROOT/boundary.json"
    run -1 direct --boundary "$ROOT/boundary.json" -- "${GET[@]}" "$SITE"
    field .required | tallybox expand "$ROOT/boundary.json" --revision 0
    run -0 direct --boundary "$ROOT/boundary.json" -- "${GET[@]}" "$SITE"
}

@test "the address rules hold: a name that leads to the loopback needs the literal" {
    world_start '127.0.0.2 site.test'
    site_start
    local name=site.test:$ORIGIN_PORT
    run -1 direct --allow "$name" -- "${GET[@]}" "$name"
    contains "$output" "blocked $name, which resolves to 127.0.0.2; allow it with --allow $SITE"
    # With /etc/hosts hidden, the name gets a placeholder.
    run -1 direct --allow "$name" --deny /etc/hosts -- "${GET[@]}" "$name"
    same "$(field .required.network) $(origin_requests length)" "[\"$SITE\"] 0"
    run -0 direct --allow "$name" --allow "$SITE" -- "${GET[@]}" "$name"
    same "$(destinations)" "$name:true"
}

@test "an allowed host with a closed port refuses the connection, and is no block" {
    world_start
    run -1 direct --allow site.test:9 -- bash -c ': <>/dev/tcp/site.test/9'
    contains "$output" 'tallybox: cannot reach site.test:9'
    contains "$output" 'Connection refused'
    same "$(field .required) $(destinations)" 'null site.test:9:true'
}

@test "a server inside keeps a port on which a host is allowed, and each gets its own clients" {
    world_start
    far_site_start
    run -0 direct --allow "$SITE" -- python3 -c '
import socket, sys, urllib.request
port = int(sys.argv[1])
for _ in range(2):
    with socket.create_server(("0.0.0.0", port)) as server:
        print(urllib.request.urlopen(f"http://site.test:{port}/").status)
        client = socket.create_connection(("127.0.0.1", port))
        assert server.accept()[1] == client.getsockname()' "$ORIGIN_PORT"
    same "${lines[*]}" '200 200'
}

@test "UDP has no way out, and another address cannot be bound" {
    world_start
    run -0 direct --allow '*' -- python3 -c '
import errno, socket
udp, tcp = socket.socket(type=socket.SOCK_DGRAM), socket.socket()
for attempt in lambda: udp.sendto(b"x", ("192.0.2.7", 443)), lambda: tcp.bind(("192.0.2.7", 0)):
    try:
        attempt()
    except OSError as error:
        print(errno.errorcode[error.errno])'
    same "${lines[*]}" 'ENETUNREACH EADDRNOTAVAIL'
}

@test "a look-up of the machine's own name is not on record" {
    world_start
    run -0 direct -- sh -c '! getent ahosts "$(uname -n).test"'
    same "$(field '[.network, .required]')" '[[],null]'
}

@test "the caller's proxy carries a direct connection, and gets its name" {
    world_start
    origin_start
    origin_start --relay-to "$ORIGIN_PORT"
    HTTPS_PROXY=http://127.0.0.1:$ORIGIN_PORT run -0 direct --allow site.test:22 -- "${GET[@]}" site.test:22
    ((output > 5000))
    same "$(origin_requests '.[] | [.method, .path]')" '["CONNECT","site.test:22"]'
}

@test "a client that repeats its SYN while a slow host is dialled makes one connection" {
    world_start
    origin_start
    origin_start --relay-to "$ORIGIN_PORT"
    local slow=$PID
    kill -STOP "$slow"
    HTTPS_PROXY=http://127.0.0.1:$ORIGIN_PORT launch --allow site.test -- \
        sh -c 'getent hosts site.test >address && curl -fs --noproxy "*" http://site.test/bytes/0'
    eventually test -s address
    sleep 1.5
    kill -CONT "$slow"
    finishes 0
    same "$(origin_requests length) $(field '.network[].connections')" '1 1'
}

@test "revoking a host ends a direct connection" {
    world_start
    far_site_start
    echo "{\"network\": [\"$SITE\"]}" >"$ROOT/boundary.json"
    launch --boundary "$ROOT/boundary.json" -- curl -sN --noproxy '*' -o got "http://$SITE/endless"
    eventually test -s got
    echo '{}' >"$ROOT/boundary.json"
    eventually test -e "$ORIGIN/hung-up"
    finish
    ended stopped boundary_revoked
}

@test "the acceptance check and a run under observation connect directly too" {
    world_start
    far_site_start
    run -0 direct --observe commands --allow "$SITE" --accept "curl -fs --noproxy '*' http://$SITE/" -- "${GET[@]}" "$SITE"
    same "$(field '.network[].connections')" 2
}

@test "the process that serves the proxy and DNS is never told a key" {
    local net
    cp -r "$TALLYBOX_PREFIX" "$ROOT/prefix"
    net=$(find "$ROOT/prefix" -name tallybox-net)
    mv "$net" "$net.real"
    printf '#!/bin/sh\ncat >%s/$$ && exec "$0.real" <%s/$$\n' "$OUT" "$OUT" >"$net"
    chmod +x "$net"
    provider_start anthropic '[{"text": "hi"}]'
    PATH=$ROOT/prefix/bin:$PATH TOKEN=made-up-token run -0 client 'getent hosts site.test && ./ask messages' \
        "{boundary: {network: [\"site.test\"], services: {one: {url: \"$MOCK_URL\", key_env: \"TOKEN\"}}}}"
    same "$(for told in "$OUT"/*; do grep -aoE "site.test|made-up-token|$KEY" "$told" | sort -u | xargs; done | sort)" \
        "made-up-token $KEY"$'\n'site.test
}
