#!/usr/bin/env bats
# Real clients through the proxy, and the caller's own proxy behind it.
# shellcheck disable=SC2016,SC2030,SC2031,SC2034,SC2154
# bats file_tags=long

load ../support/common
load ../support/mocks
load ../support/network

# The caller's proxy, at $OUTER, which takes every request to the origin that was started last.
outer_start() {
    origin_start --relay-to "$ORIGIN_PORT" "$@"
    OUTER=127.0.0.1:$ORIGIN_PORT
}

@test "curl speaks TLS through a tunnel, and checks the certificate itself" {
    certify IP:127.0.0.2
    site_start "${TLS[@]}"
    run -0 box --allow "$SITE" -- curl -fsS --cacert "$CA" "https://$SITE/bytes/5000000" -o got
    curl -s --cacert "$CA" "https://$SITE/bytes/5000000" | cmp - got
    run -60 box --allow "$SITE" -- curl -fsS "https://$SITE/"
}

@test "git clones and pushes, over HTTP and over HTTPS" {
    certify IP:127.0.0.2
    head -c 3M /dev/urandom >large
    local scheme flags=()
    for scheme in http https; do
        site_start "${flags[@]}"
        git init -q --bare -b main "$ORIGIN/git/repo"
        run -0 box --allow "$SITE" --env "GIT_SSL_CAINFO=$CA" -- sh -ec '
            git clone -q "$1" "$0" && cp large "$0" && cd "$0" && git add large
            git -c user.name=n -c user.email=n@site.test commit -qm large
            git push -q origin HEAD:main
            git clone -q "$1" again' "$scheme" "$scheme://$SITE/git/repo"
        git -C "$ORIGIN/git/repo" show main:large | cmp - large
        cmp "$scheme/again/large" large
        flags=("${TLS[@]}")
    done
}

@test "npm installs from an allowed registry, and names one that is blocked" {
    know_only '127.0.0.2 registry.test'
    certify DNS:registry.test
    site_start "${TLS[@]}"
    local registry=registry.test:$ORIGIN_PORT
    mkdir "$ORIGIN/files" "$ROOT/package"
    echo '{"name": "tiny", "version": "1.0.0"}' >"$ROOT/package/package.json"
    tar -C "$ROOT" -czf "$ORIGIN/files/tiny.tgz" package
    jq --arg url "https://$registry/files/tiny.tgz" '{name, "dist-tags": {latest: .version},
        versions: {(.version): (. + {dist: {tarball: $url}})}}' "$ROOT/package/package.json" \
        >"$ORIGIN/files/tiny"
    echo '{}' >package.json
    local install=(npm install --no-audit --no-update-notifier --fetch-retries 0 --cafile "$CA"
        --registry "https://$registry/files/" tiny)
    run -1 box -- "${install[@]}"
    contains "$output" "allow it with --allow $registry"
    run -0 box --allow "$registry" --allow "$SITE" -- "${install[@]}"
    cmp node_modules/tiny/package.json "$ROOT/package/package.json"
}

@test "Node's fetch reaches a forwarded port, and from Node 22 an allowed host" {
    local fetch='fetch(process.argv[1]).then(reply => console.log(reply.status))' newer
    origin_start
    run -0 box --allow "localhost:$ORIGIN_PORT" -- node -e "$fetch" "http://localhost:$ORIGIN_PORT/"
    same "$output" 200

    newer=$(realpath "$TALLYBOX_CACHE/agents/pi/node")
    site_start
    run -0 --separate-stderr box --read "$newer" --allow "localhost:$ORIGIN_PORT" --allow "$SITE" \
        -- "$newer/bin/node" -e "$fetch" "http://$SITE/"
    same "$output" 200
    same "$(field '.network[].destination')" "$SITE"
}

@test "tunnels and requests go through the caller's proxy, whose password stays outside" {
    know_only
    certify DNS:a.site.test
    origin_start "${TLS[@]}"
    outer_start
    HTTPS_PROXY=http://me:pass%40word@$OUTER run -0 box --allow '*.site.test' -- \
        sh -c 'env && curl -fsS --cacert ca.pem https://a.site.test/'
    same "$(origin_requests '.[] | [.method, .path, .headers["proxy-authorization"]]')" \
        "[\"CONNECT\",\"a.site.test:443\",\"Basic $(printf me:pass@word | base64)\"]"
    lacks "$output $(field .)" word
    same "$(field '.network[].destination')" a.site.test:443

    origin_start
    outer_start
    http_proxy=$OUTER run -0 box --allow '*' -- curl -fsS -d abc http://other.test/path
    same "$(origin_requests '.[].path')" http://other.test/path
    same "$(jq .size <<<"$output")" 3
}

@test "the caller's proxy may itself be reached over TLS" {
    certify IP:127.0.0.1
    know_only
    origin_start
    outer_start "${TLS[@]}"
    local get=(box --allow site.test -- curl -fsS --proxytunnel -o got http://site.test/bytes/3000000)
    HTTPS_PROXY=https://$OUTER run -22 "${get[@]}"
    contains "$output" 'through your proxy: SSL certificate problem'
    SSL_CERT_FILE=$CA HTTPS_PROXY=https://$OUTER run -0 "${get[@]}"
    same "$(wc -c <got)" 3000000
}

@test "the caller's proxy is never asked for a blocked host, nor for a name of the loopback" {
    know_only '127.0.0.2 local.site.test'
    origin_start
    outer_start
    HTTPS_PROXY=http://$OUTER run -123 box --allow '*.site.test' -- sh -c '
        for host in site.test notsite.test a.site.test.other.test local.site.test; do
            ! curl -fs "https://$host/" || exit
        done'
    same "$(field '.required.network | length')" 4
    same "$(origin_requests length)" 0
}

@test "the caller's NO_PROXY and forwarded ports are dialled directly" {
    site_start
    origin_start
    local port=$ORIGIN_PORT
    outer_start
    HTTPS_PROXY=http://$OUTER NO_PROXY='other.test, 127.0.0.2/32' run -0 box --allow "$SITE" \
        --allow "localhost:$port" -- curl -fsS "http://$SITE/" "http://localhost:$port/"
    same "$(origin_requests length)" 0
}

@test "a caller's proxy that is unusable is named as the cause, without its password" {
    site_start
    HTTPS_PROXY='http://me:hidden word@127.0.0.1:port' run -56 box --allow "$SITE" -- \
        curl -s --proxytunnel "http://$SITE/"
    contains "$output" "cannot reach $SITE through your proxy: the proxy variable is not valid"
    lacks "$output $(field .)" hidden
    same "$(origin_requests length)" 0
}

@test "the gateway reaches its provider through the caller's proxy" {
    know_only
    certify DNS:provider.test
    provider_start anthropic '[{"text": "hi"}]' "${TLS[@]}"
    origin_start --relay-to "$MOCK_PORT"
    MOCK_URL=https://provider.test
    SSL_CERT_FILE=$CA HTTPS_PROXY=http://127.0.0.1:$ORIGIN_PORT run -0 client './ask messages'
    same "$(statuses) $(origin_requests '.[].path')" '200 provider.test:443'
    lacks "$(origin_requests .)" "$KEY"
    observed_is_served
}
