#!/usr/bin/env bats
# Malformed and excessive input to the proxy.
# shellcheck disable=SC2016,SC2030,SC2031,SC2154

load ../support/common
load ../support/mocks
load ../support/network

# in_python SCRIPT: in a sandbox that allows $SITE, with `dial()` and `status_of(REQUEST)`.
in_python() {
    box --allow "$SITE" -- python3 -c '
import os, resource, socket, sys
resource.setrlimit(resource.RLIMIT_NOFILE, (2000, 2000))
socket.setdefaulttimeout(20)
site = sys.argv[1].encode()

def dial():
    return socket.create_connection(("127.0.0.1", os.environ["HTTP_PROXY"].rpartition(":")[2]))

def status_of(request):
    try:
        with dial() as peer:
            peer.sendall(request)
            return peer.recv(12)[9:].decode() or "closed"
    except ConnectionError:
        return "closed"
'"$1" "$SITE"
}

@test "a host that is not written plainly is a bad request, and reaches nothing" {
    site_start
    run -0 in_python '
host, port = site.split(b":")
for wrong in [host + b"\0.site.test", b"me@" + host, b"127.2", b"0x7f000002", host + b"%00",
              b"\x1b[31m.test", b"*", b"a" * 300 + b".test", b""]:
    for form in b"CONNECT %s:%s HTTP/1.1\r\n\r\n", b"GET http://%s:%s/ HTTP/1.1\r\nHost: h\r\n\r\n":
        print(status_of(form % (wrong, port)))'
    same "$(grep -cvE '^(400|closed)$' <<<"$output")" 0
    same "$(origin_requests length) $(field .network)" '0 []'
}

@test "a request that two parsers could read differently is refused" {
    site_start
    run -0 in_python '
for lines in [b"Content-Length: 5\r\nTransfer-Encoding: chunked", b"Transfer-Encoding: gzip",
              b"X-A: 1\x0b2", b"X A: 1"]:
    print(status_of(b"POST http://%s/ HTTP/1.1\r\nHost: h\r\n%s\r\n\r\n0\r\n\r\n" % (site, lines)))'
    same "${lines[*]}" '400 400 400 400'
    same "$(origin_requests length)" 0
}

@test "a head of 16 KiB passes, and one past 64 KiB does not" {
    site_start
    run -0 in_python '
for size in 16000, 70000:
    for start in b"GET http://%s/" % site, b"CONNECT " + site:
        print(status_of(start + b" HTTP/1.1\r\nHost: h\r\nX-A: " + b"a" * size + b"\r\n\r\n") == "200")'
    same "${lines[*]}" 'True True False False'
}

@test "200 downloads at once all arrive" {
    site_start
    run -0 box --allow "$SITE" -- sh -c 'for flag in --proxytunnel --no-proxytunnel; do
        curl -f --no-progress-meter $flag -Z --parallel-immediate --parallel-max 200 "$0?[1-200]" | grep -o GET
    done | wc -l' "http://$SITE/echo"
    same "$output" 400
    same "$(field '.network[].connections >= 201')" true
}

@test "connections past the limit are closed, and the proxy recovers" {
    site_start
    run -0 in_python '
request = b"GET http://%s/ HTTP/1.1\r\nHost: h\r\n\r\n" % site
held = [dial() for _ in range(1024)]
print(status_of(request))
for peer in held:
    peer.close()
while status_of(request) != "200":
    pass'
    same "$output" closed
}

@test "a flood of blocked hosts leaves a bounded record and few messages" {
    know_only
    site_start
    run -123 --separate-stderr in_python '
for n in range(1100):
    assert status_of(b"CONNECT host%d.test:443 HTTP/1.1\r\n\r\n" % n) == "403"
assert status_of(b"CONNECT %s HTTP/1.1\r\n\r\n" % site) == "200"'
    same "$(field '[(.network, .required.network | length), (.network[-2:][] | .destination)]')" \
        "[1002,1000,\"*\",\"$SITE\"]"
    same "$(field '[.network[].connections] | add')" 1101
    ((${#stderr_lines[@]} < 25))
}

@test "a download passes in bounded memory, even to a client that has stopped reading" {
    site_start
    launch --allow "$SITE" -- sh -c '
        for flag in --proxytunnel --no-proxytunnel; do
            curl -s $flag "$0" | { sleep 1 && wc -c; } &
        done >sizes
        wait && touch ready && until [ -e go ]; do sleep 0.02; done' "http://$SITE/bytes/200000000"
    eventually test -e ready
    local peak
    peak=$(awk '/^VmHWM/ { print $2 }' "/proc/$(net_process "$PID")/status")
    touch go
    finish
    same "$status $(xargs <sizes)" '0 200000000 200000000'
    ((peak < 100000))
}

# bulk CONNECTIONS [TWIST]: prints how the connections ended.
bulk() {
    cp "$TESTS/network/bulk.py" .
    start python3 bulk.py serve >"$ROOT/port"
    eventually test -s "$ROOT/port"
    run -0 box --allow "localhost:$(<"$ROOT/port")" -- python3 bulk.py "$1" "$(<"$ROOT/port")" "${@:2}"
}

@test "large transfers both ways arrive whole and are counted, even more than there are pipes for" {
    bulk 40
    same "$output $(field '.network[] | [.bytes_out, .bytes_in]')" 'end [160000000,160000000]'
}

@test "a large transfer goes on past urgent data" {
    bulk 4 urgent
    same "$output" end
}

@test "a reset after a large transfer is not passed on as an orderly end" {
    bulk 1 reset
    same "$output" reset
}
