#!/usr/bin/env bats
# The allowlist, forwarded ports, and what the receipt says of them.
# shellcheck disable=SC2016,SC2030,SC2031,SC2154

load ../support/common
load ../support/mocks
load ../support/network

@test "an allowed host is reached over HTTP, and its traffic is counted" {
    site_start
    head -c 300000 /dev/urandom >upload
    run -0 --separate-stderr box --allow "$SITE" -- sh -ec '
        curl -fsS -o download "$0/bytes/1000000"
        curl -fsS --data-binary @upload "$0/echo"' "http://$SITE"
    same "$stderr" ""
    same "$(jq -r .sha256 <<<"$output")  upload" "$(sha256sum upload)"
    curl -s "http://$SITE/bytes/1000000" | cmp - download
    same "$(field '.network[] | [.destination, .allowed, .connections]')" "[\"$SITE\",true,2]"
    same "$(field '.network[] | [.bytes_out, .bytes_in] | map(. / 1000 | floor)')" '[300,1000]'
    same "$(field .required)" null
}

@test "a tunnel's bytes are counted exactly" {
    site_start
    run -0 box --allow "$SITE" -- python3 -c '
import os, socket, sys
peer = socket.create_connection(("127.0.0.1", os.environ["HTTPS_PROXY"].rpartition(":")[2]))
request = b"GET /bytes/3000000 HTTP/1.0\r\n\r\n"
peer.sendall(b"CONNECT %s HTTP/1.1\r\n\r\n%s" % (sys.argv[1].encode(), request))
peer.shutdown(socket.SHUT_WR)
reply = peer.makefile("rb").read().partition(b"\r\n\r\n")[2]
assert len(reply) > 3000000
print(len(request), len(reply))' "$SITE"
    same "$(field '.network[] | "\(.bytes_out) \(.bytes_in)"')" "$output"
}

@test "a blocked host is named with its flag, fills required, and rejects a run that exits 0" {
    site_start
    run -123 --separate-stderr box -- curl -s -o /dev/null -w '%{http_code}' "http://$SITE/"
    same "$output" 403
    same "${stderr_lines[0]}" "tallybox: blocked $SITE; allow it with --allow $SITE"
    ended rejected boundary_required
    same "$(field .required)" "{\"grants\":[],\"network\":[\"$SITE\"]}"
    same "$(field '.network[] | [.destination, .allowed, .bytes_out]')" "[\"$SITE\",false,0]"
    same "$(origin_requests length)" 0
}

@test "a command that fails after a block keeps its own status, and each host is named once" {
    know_only
    run -7 --separate-stderr box -- sh -c '
        for url in https://one.test https://ONE.test. http://two.test; do curl -so /dev/null $url; done
        exit 7'
    ended failed exit_status
    same "$stderr" "tallybox: blocked one.test:443; allow it with --allow one.test
tallybox: blocked two.test:80; allow it with --allow two.test"
    same "$(field .required.network)" '["one.test:443","two.test:80"]'
    same "$(field '[.network[].connections]')" '[2,1]'
}

@test "on_blocked: record still blocks, and lets the run succeed" {
    site_start
    run -0 box_contract "{command: [\"curl\", \"-s\", \"http://$SITE/\"],
        boundary: {on_blocked: \"record\"}}"
    ended succeeded null
    same "$(field .required.network)" "[\"$SITE\"]"
    same "$(origin_requests length)" 0
}

@test "expanding the boundary by what a blocked run required makes the same launch run" {
    site_start
    echo '{}' >"$ROOT/boundary.json"
    run -22 box --boundary "$ROOT/boundary.json" -- curl -fs "http://$SITE/"
    field .required | tallybox expand "$ROOT/boundary.json" --revision 0
    run -0 box --boundary "$ROOT/boundary.json" -- curl -fs "http://$SITE/"
}

@test "an entry allows only its own port, and no client gets round the list" {
    site_start
    local other=$SITE other_log=$ORIGIN
    site_start
    run -123 box --allow "$SITE" --allow 127.0.0.2 -- sh -c '
        ! curl -fs "http://$0/" && ! curl -fs --proxytunnel "http://$0/" &&
            ! curl -fs --noproxy "*" "http://$0/"' "$other"
    same "$(origin_requests length) $(origin_requests length "$other_log")" '0 0'
}

@test "a name that leads to the loopback is dialled only with a literal entry" {
    site_start
    know_only '127.0.0.2 a.site.test'
    local name=a.site.test:$ORIGIN_PORT
    run -22 box --allow "$name" --allow "*:$ORIGIN_PORT" -- curl -fs "http://$name/"
    contains "$output" "blocked $name, which resolves to 127.0.0.2; allow it with --allow $SITE"
    same "$(origin_requests length)" 0
    run -0 box --allow "*.site.test:$ORIGIN_PORT" --allow "$SITE" -- curl -fs "http://$name/"
}

@test "an allowed name is looked up once, a blocked one never, and no port means 80" {
    echo 'nameserver 127.0.0.1' >"$ROOT/resolv.conf"
    export TESTS ROOT RECEIPT
    export -f eventually
    run -123 unshare --map-current-user --keep-caps --mount --net bash -ec '
        PATH=$PATH:/usr/sbin:/sbin ip link set lo up
        mount --bind "$ROOT/resolv.conf" /etc/resolv.conf
        python3 -B "$TESTS/support/mocks/names.py" 127.0.0.2 "$ROOT/asked" &
        python3 -B "$TESTS/support/mocks/origin.py" "$ROOT" --address 127.0.0.2 --port 80 &
        trap "kill $(jobs -p | xargs)" EXIT
        eventually test -e "$ROOT/asked" -a -e "$ROOT/port"
        setpriv --inh-caps=-all --ambient-caps=-all tallybox run --receipt "$RECEIPT" \
            --allow site.test --allow 127.0.0.2 -- curl -s http://site.test/ http://secret.test/' 3>&-
    same "$(<"$ROOT/asked")" site.test
    same "$(origin_requests 'map(.headers.host)' "$ROOT")" '["site.test"]'
}

@test "a request passes unchanged, but for its Host and the headers of one hop" {
    site_start
    run -0 box --allow "$SITE" -- curl -s -D head --path-as-is -X PATCH -d abc \
        -H 'Transfer-Encoding: chunked' -H 'Host: other.test' -H 'X-Kept: 1' \
        -H 'Proxy-Authorization: x' "http://$SITE/a/../b%2f?q=1+%20"
    same "$(jq -c '[.method, .path, .size, .headers["host", "x-kept", "proxy-authorization"]]' \
        <<<"$output")" "[\"PATCH\",\"/a/../b%2f?q=1+%20\",3,\"$SITE\",\"1\",null]"
    same "$(grep -c '^set-cookie' head)" 2
}

@test "replies pass as they are: empty, chunked, redirecting, early, or cut short" {
    site_start
    head -c 20M /dev/zero >upload
    run -0 box --allow "$SITE" -- sh -c '
        get() { curl -s -o /dev/null -w "%{http_code} %{size_download} %{exitcode}, " "$@"; }
        get -I "$0/bytes/9"; get "$0/status/204"; get "$0/status/304"; get "$0/chunks/200000"
        get "$0/status/302"; get -T upload "$0/early"; get "$0/cut" || true' "http://$SITE"
    same "$output" '200 0 0, 204 0 0, 304 0 0, 200 200000 0, 302 0 0, 413 9 0, 200 4 18, '
}

@test "an allowed host that cannot be reached is an error, not a block" {
    know_only
    run -56 --separate-stderr box --allow site.test -- curl -s https://site.test/
    contains "$stderr" 'tallybox: cannot reach site.test:443: Could not resolve host'
    same "$(field '[.required, .network[].allowed]')" '[null,true]'
    run -0 box --allow site.test -- curl -s -w '%{http_code}' http://site.test/
    contains "$output" $'cannot reach site.test:80: Couldn\'t resolve host name\n502'
}

@test "a forwarded port reaches the host's loopback by any of its names, and no other port does" {
    origin_start
    local other=$ORIGIN_PORT other_log=$ORIGIN
    origin_start
    run -0 box --allow "localhost:$ORIGIN_PORT" -- sh -ec '
        for host in localhost 127.0.0.1 "[::1]"; do curl -fsS "http://$host:$0/bytes/5" -o got; done
        ! curl -s "http://localhost:$1/"' "$ORIGIN_PORT" "$other"
    same "$(field '.network[] | [.destination, .connections]')" "[\"localhost:$ORIGIN_PORT\",3]"
    run -22 box -- curl -fs --noproxy '' "http://localhost:$other/"
    same "$(field .required.network)" "[\"localhost:$other\"]"
    same "$(origin_requests length "$other_log")" 0
}

@test "a forwarded port finds a server that listens only on ::1" {
    origin_start --address ::1
    run -0 box --allow "localhost:$ORIGIN_PORT" -- curl -fsS "http://127.0.0.1:$ORIGIN_PORT/"
}

@test "localhost without a port forwards 80 and 443, and a closed port resets the connection" {
    run box --allow localhost -- curl -s http://localhost/ http://localhost:443/
    ended failed exit_status
    same "$(field '[.network[].destination]')" '["localhost:80","localhost:443"]'
}

@test "forwarding the proxy's usual port moves the proxy" {
    site_start
    local port
    port=$(box -- printenv HTTP_PROXY | cut -d: -f3)
    origin_start --port "$port"
    run -0 box --allow "localhost:$port" --allow "$SITE" -- \
        curl -fsS "http://localhost:$port/" "http://$SITE/"
    same "$(origin_requests length)" 1
}

@test "a server started inside is reached over the loopback, and is not on record" {
    run -0 box -- python3 -c '
import http.server, threading, urllib.request
server = http.server.HTTPServer(("127.0.0.1", 0), http.server.SimpleHTTPRequestHandler)
threading.Thread(target=server.serve_forever, daemon=True).start()
for host in "localhost", "127.0.0.1", "0.0.0.0":
    assert urllib.request.urlopen(f"http://{host}:{server.server_port}/").status == 200'
    same "$(field .network)" '[]'
}

@test "proxy variables that the contract sets are kept, and the loopback stays exempt" {
    run -0 box --env HTTPS_PROXY=http://localhost:8080 --env NO_PROXY=site.test -- \
        sh -c 'echo "$HTTPS_PROXY ${https_proxy-unset} $no_proxy"'
    same "$output" 'http://localhost:8080 unset site.test,localhost,127.0.0.1,::1,0.0.0.0'
}

@test "what a command sends just before it exits is delivered and counted" {
    origin_start
    run -0 box --allow "localhost:$ORIGIN_PORT" -- bash -c \
        'printf "GET /last HTTP/1.0\r\n\r\n" >"/dev/tcp/127.0.0.1/$0"' "$ORIGIN_PORT"
    same "$(field '.network[].bytes_out')" 22
    eventually grep -q /last "$ORIGIN/requests.jsonl"
}
