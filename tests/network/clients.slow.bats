#!/usr/bin/env bats
# Real clients and servers over direct connections, services and socket grants.
# shellcheck disable=SC2016,SC2030,SC2031,SC2154

load ../support/common
load ../support/mocks
load ../support/network
load ../support/world

export TOKEN=made-up-token-7c1e

# An origin over TLS that wants $TOKEN. Sets URL, and FILES to the folder that it serves.
registry_start() {
    certify IP:127.0.0.1
    origin_start --wants "Bearer $TOKEN" "${TLS[@]}"
    URL=https://127.0.0.1:$ORIGIN_PORT FILES=$ORIGIN/files
    mkdir "$FILES"
    export SSL_CERT_FILE=$CA
}

@test "Java fetches from a name in /etc/hosts, and from one in DNS" {
    world_start '192.0.2.7 site.test'
    far_site_start
    echo 'class Get { public static void main(String[] urls) throws Exception { for (String url : urls)
        System.out.println(new java.net.URL(url).openStream().readAllBytes().length); } }' >Get.java
    run -0 direct --allow "$SITE" --allow "a.$SITE" -- java Get.java "http://$SITE/bytes/7" "http://a.$SITE/bytes/3000000"
    same "${lines[*]} $(destinations)" "7 3000000 $SITE:true a.$SITE:true"
}

@test "Maven resolves a parent from a mirror" {
    world_start
    far_site_start
    local parent='<groupId>g</groupId><artifactId>parent</artifactId><version>1</version>'
    local pom=$ORIGIN/files/g/parent/1/parent-1.pom
    mkdir -p "${pom%/*}"
    echo "<project><modelVersion>4.0.0</modelVersion>$parent<packaging>pom</packaging></project>" >"$pom"
    sha1sum <"$pom" | cut -c 1-40 >"$pom.sha1"
    echo "<project><modelVersion>4.0.0</modelVersion><parent>$parent</parent><artifactId>a</artifactId></project>" >pom.xml
    echo "<settings><mirrors><mirror><id>site</id><mirrorOf>*</mirrorOf><url>http://$SITE/files</url></mirror></mirrors></settings>" >settings.xml
    run -0 direct --allow "$SITE" -- mvn --batch-mode --settings settings.xml -Dmaven.repo.local=repository validate
    cmp "$pom" repository/g/parent/1/parent-1.pom
    same "$(destinations)" "$SITE:true"
}

@test "git clones and pushes over ssh, with a key that only the host's ssh-agent holds" {
    world_start
    export SSH_AUTH_SOCK=$OUT/agent
    ssh-keygen -q -t ed25519 -N '' -f "$OUT/host"
    ssh-keygen -q -t ed25519 -N '' -f "$OUT/user"
    start ssh-agent -D -a "$SSH_AUTH_SOCK" >/dev/null
    start in_world /usr/sbin/sshd -D -E "$OUT/log" -f /dev/null -h "$OUT/host" -o ListenAddress=192.0.2.7:2222 \
        -o "AuthorizedKeysFile=$OUT/user.pub" -o StrictModes=no -o PidFile=none
    disown -a
    eventually grep -qs listening "$OUT/log"
    eventually ssh-add -q "$OUT/user"
    echo "[site.test]:2222 $(<"$OUT/host.pub")" >known_hosts
    git init -q --bare -b main "$OUT/repo"
    head -c 3M /dev/urandom >large
    run -0 direct --allow site.test:2222 --connect "$SSH_AUTH_SOCK" --env SSH_AUTH_SOCK \
        --env "GIT_SSH_COMMAND=ssh -F none -o BatchMode=yes -o UserKnownHostsFile=$WS/known_hosts" -- sh -ec '
        git clone -q "$0" one && cp large one && cd one && git add large
        git -c user.name=n -c user.email=n@site.test commit -qm large
        git push -q origin HEAD:main && git clone -q "$0" ../two' "ssh://site.test:2222$OUT/repo"
    cmp two/large large
    same "$(field '.network[] | [.destination, .connections]')" '["site.test:2222",3]'
}

@test "psql reaches PostgreSQL by name, and by its Unix socket" {
    world_start
    local programs=(/usr/lib/postgresql/*/bin) ask=(psql --no-psqlrc -At -d postgres -c 'select 6 * 7')
    "${programs[-1]}/initdb" --no-sync --auth-local peer --auth-host trust "$OUT/data" >/dev/null
    echo 'host all all 192.0.2.0/24 trust' >>"$OUT/data/pg_hba.conf"
    start in_world "${programs[-1]}/postgres" -D "$OUT/data" -h 192.0.2.7 -k "$OUT" -c shared_memory_type=mmap -c dynamic_shared_memory_type=mmap 2>"$OUT/log"
    eventually grep -qs 'ready to accept' "$OUT/log"
    run -0 direct --allow db.test:5432 -- "${ask[@]}" -h db.test
    same "$output $(destinations)" '42 db.test:5432:true'
    run -0 direct --connect "$OUT/.s.PGSQL.5432" -- "${ask[@]}" -h "$OUT"
    same "$output" 42
    run -2 direct -- "${ask[@]}" -h "$OUT"
    kill -INT "$PID"
    finish
}

@test "Node's fetch speaks TLS to an allowed name" {
    world_start
    certify DNS:site.test
    far_site_start "${TLS[@]}"
    run -0 direct --allow "$SITE" --env "NODE_EXTRA_CA_CERTS=$CA" -- \
        node --no-warnings -e 'fetch(process.argv[1]).then(reply => console.log(reply.status))' "https://$SITE/"
    same "$output $(destinations)" "200 $SITE:true"
}

@test "a static Go program resolves and connects by itself" {
    local go=("$TALLYBOX_CACHE"/toolchains/home/sdk/go*/bin/go)
    [[ -x ${go[0]} || -n ${CI-} ]] || skip "Go is not installed"
    cat >dial.go <<'END'
package main

import (
	"io"
	"net"
	"os"
)

func main() {
	peer, err := net.Dial("tcp", os.Args[1])
	if err != nil {
		panic(err)
	}
	io.WriteString(peer, "GET / HTTP/1.0\r\n\r\n")
	io.Copy(os.Stdout, peer)
}
END
    CGO_ENABLED=0 GOPROXY=off GOTOOLCHAIN=local "${go[0]}" build dial.go
    world_start
    far_site_start
    run -0 direct --allow "$SITE" -- ./dial "$SITE"
    contains "$output" '200 OK'
    run -2 direct -- ./dial "$SITE"
    contains "$output" 'no such host'
}

@test "1,000 direct connections hold at once, and those past the limit are refused" {
    world_start
    start python3 -c '
import resource, socket, sys
resource.setrlimit(resource.RLIMIT_NOFILE, (2000, 2000))
server, held = socket.create_server(("192.0.2.7", 7000), backlog=2000), []
open(sys.argv[1], "w").close()
while True:
    held.append(server.accept()[0])
    held[-1].send(b"x")' "$OUT/listening"
    disown "$PID"
    eventually test -e "$OUT/listening"
    run -0 direct --allow 192.0.2.7:7000 -- python3 -c '
import asyncio, resource
resource.setrlimit(resource.RLIMIT_NOFILE, (2000, 2000))

async def dial():
    reader, writer = await asyncio.open_connection("192.0.2.7", 7000)
    assert await reader.read(1) == b"x"
    return writer

async def main():
    held = await asyncio.gather(*(dial() for _ in range(1000)))
    more = await asyncio.gather(*(dial() for _ in range(30)), return_exceptions=True)
    print(len(held), sum(isinstance(one, ConnectionRefusedError) for one in more))

asyncio.run(main())'
    same "$output $(field '.network[].connections')" '1000 6 1024'
}

@test "a client that reuses its port straight after the server has closed is still connected" {
    world_start
    far_site_start
    run -0 direct --allow "$SITE" -- python3 -c '
import socket, sys
for number in range(60):
    with socket.socket() as peer:
        peer.setsockopt(socket.SOL_SOCKET, socket.SO_REUSEADDR, 1)
        peer.bind(("", 40000 + number % 3))
        peer.connect(("site.test", int(sys.argv[1])))
        peer.sendall(b"GET /bytes/9 HTTP/1.0\r\n\r\n")
        assert b" 200 " in peer.makefile("rb").read()' "$ORIGIN_PORT"
    same "$(origin_requests length)" 60
}

@test "npm installs a scoped package from a registry that wants a token" {
    registry_start
    mkdir "$ROOT/package"
    echo '{"name": "@org/tiny", "version": "1.0.0"}' >"$ROOT/package/package.json"
    tar -C "$ROOT" -czf "$FILES/tiny.tgz" package
    jq --arg tarball "$URL/files/tiny.tgz" --arg shasum "$(sha1sum <"$FILES/tiny.tgz" | cut -c 1-40)" \
        '{name, "dist-tags": {latest: .version}, versions: {(.version): (. + {dist: {$tarball, $shasum}})}}' \
        "$ROOT/package/package.json" >"$FILES/@org%2ftiny.json"
    echo '{}' >package.json
    run -0 box --service "npm=$URL/files/,key_env=TOKEN,env=npm_config_registry" -- \
        npm install --no-audit --no-update-notifier --omit-lockfile-registry-resolved @org/tiny
    cmp node_modules/@org/tiny/package.json "$ROOT/package/package.json"
    same "$(field '.services[].requests') $(field .network)" '2 []'
    run -1 grep -rF -e "$TOKEN" -e 127.0.0.1 .

    # A lock file from outside names the registry's own URL.
    jq --arg url "$URL/files/tiny.tgz" '.packages["node_modules/@org/tiny"].resolved = $url' package-lock.json >lock
    mv lock package-lock.json
    run -0 box --service "npm=$URL,key_env=TOKEN,env=npm_config_registry" -- \
        npm ci --no-audit --no-update-notifier --replace-registry-host always
}

@test "pip installs from an index that wants a token" {
    registry_start
    local wheel=tiny-1.0-py3-none-any.whl
    mkdir -p "$ROOT/tiny-1.0.dist-info" "$FILES/tiny"
    echo 'print("installed")' >"$ROOT/tiny.py"
    printf 'Metadata-Version: 2.1\nName: tiny\nVersion: 1.0\n' >"$ROOT/tiny-1.0.dist-info/METADATA"
    printf 'Wheel-Version: 1.0\nRoot-Is-Purelib: true\n' >"$ROOT/tiny-1.0.dist-info/WHEEL"
    touch "$ROOT/tiny-1.0.dist-info/RECORD"
    python3 -m zipfile -c "$FILES/$wheel" "$ROOT"/tiny{.py,-1.0.dist-info}
    echo "<a href=\"$URL/files/$wheel#sha256=$(sha256sum <"$FILES/$wheel" | cut -c 1-64)\">$wheel</a>" >"$FILES/tiny/index.html"
    run -0 box --service "pip=$URL/files,key_env=TOKEN,env=PIP_INDEX_URL" --env PIP_CONFIG_FILE=/dev/null -- \
        python3 -m pip install --disable-pip-version-check --target site tiny
    same "$(python3 site/tiny.py) $(field '.services[].requests')" 'installed 2'
    run -1 grep -rF "$TOKEN" .
}
