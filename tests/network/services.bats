#!/usr/bin/env bats
# Services: servers that a run uses with a key that it never sees.
# shellcheck disable=SC2016,SC2030,SC2031,SC2154

load ../support/common
load ../support/mocks
load ../support/network

export TOKEN=made/up+token-7c1e

# service_start [FLAGS...]: an origin that wants $TOKEN. Sets URL, and SERVICE to a flag's value.
service_start() {
    origin_start --wants "Bearer $TOKEN" "$@"
    URL=http://127.0.0.1:$ORIGIN_PORT SERVICE=site=http://127.0.0.1:$ORIGIN_PORT,key_env=TOKEN
}

# A command that prints the status of each "METHOD PATH" that follows.
ASK=(sh -c 'for request; do
    curl -gso /dev/null -w "%{http_code} " -X "${request%% *}" --request-target "${request#* }" "$SITE_URL"
done' -)

@test "a service gets its key over TLS, in place of the client's, and its requests are counted" {
    certify IP:127.0.0.1
    service_start "${TLS[@]}"
    SSL_CERT_FILE=$CA run -0 --separate-stderr box --service "${SERVICE/http/https},allow=* /*,env=API" -- sh -ec '
        curl -fsS -o got "$API/bytes/300000"
        curl -fsS -o /dev/null -u me:guess -b a=1 -H "Host: other.test" --data-binary @got "$API/echo?q=%2e"'
    same "$stderr" ""
    same "$(origin_requests '.[1] | [.path, .headers["host", "authorization", "cookie"]]')" \
        "[\"/echo?q=%2e\",\"127.0.0.1:$ORIGIN_PORT\",\"Bearer $TOKEN\",null]"
    same "$(field '.services[] | [.name, .requests, .blocked, .bytes_out, .bytes_in > 300000]')" '["site",2,0,300000,true]'
    same "$(field .network)" '[]'
    contains "$(tallybox show "$RECEIPT")" 'site, 2 requests, 0 blocked'
    python3 -B "$TESTS/support/schemas.py" receipts "$RECEIPT"

    run -0 box --service "${SERVICE/http/https}" -- "${ASK[@]}" 'GET /'
    contains "$output" 'to trust another authority, set SSL_CERT_FILE'
    same "$(origin_requests length)" 2
}

@test "the key is not in the environment, the files, /proc, the plan or the receipt" {
    service_start
    printf '\xef\xbb\xbf%s\r\n' "$TOKEN" >token
    local flags=(--service "$SERVICE" --service "other=$URL,key_file=token")
    run -0 box "${flags[@]}" --feature debug -- sh -c '
        curl -fsS "$SITE_URL/" "$OTHER_URL/" || exit
        env; cat token /proc/[0-9]*/environ /proc/[0-9]*/cmdline | tr "\0" "\n"
        grep -rsh "made.up" . /tmp "$HOME" /tallybox; ! head -c 1 /proc/1/maps'
    contains "$output" 'token: Permission denied'
    lacks "$output $(field .) $(tallybox plan "${flags[@]}" -- true)" made/up
    run -1 grep -r made/up "$HOME"
}

@test "a reply that quotes the key loses it: in a header, in pieces, compressed or escaped" {
    service_start
    run -0 box --service "$SERVICE" -- sh -c 'curl -fsSi -r 0-3 --compressed "$SITE_URL/quote/{pieces,gzip}"'
    same "$(grep -cE '^(x-quoted|plain|json|url): Bearer(%20| )\*+\s*$' <<<"$output")" 8
    lacks "$output" token-7c1e
    lacks "$output" set-cookie
    same "$(origin_requests 'map(.headers.range)')" '[null,null]'
}

@test "allow holds against other methods, dot segments, encoded slashes and their like" {
    service_start
    local allowed=('GET /org/a' 'GET /org/@scope%2fname' 'GET /org/a%20b/?x=../..' 'POST /org/a/b/fetch')
    local refused=('PUT /org/a' 'GET /org' 'GET /other' 'GET /orgs/a' 'GET /org/../other' 'GET /org/..'
        'GET /org/%2e%2E/other' 'GET /org/.%2e%2fother' 'GET /org/..%2Fother' 'GET /org%2fa'
        'GET /org/%252e%252e/other' 'GET /org/..;/other' 'GET /org/..\other' 'GET /org/..%5cother'
        'GET /org/..%20/other' 'GET /org/%c0%ae%c0%ae/other' 'GET /org/%u002e%u002e/other' 'GET //org/a'
        'GET /org/a%00' 'POST /org/a/push?/fetch' 'POST /org/a/push%3f/fetch' 'POST /org/a/push#/fetch'
        'POST /org/a/push;/fetch' "GET $URL/org/a" 'GET @other.test/org/a' 'GET /x%2foo')
    run -123 --separate-stderr box --service "$SERVICE,allow=GET /org/*,allow=POST /org/*/fetch,allow=GET /x*foo" -- \
        "${ASK[@]}" "${allowed[@]}" "${refused[@]}"
    same "$output" "$(printf '200 %.0s' "${allowed[@]}" && printf '403 %.0s' "${refused[@]}")"
    same "$(origin_requests '.[] | "\(.method) \(.path)"')" "$(printf '%s\n' "${allowed[@]}")"
    ended rejected boundary_required
    same "$(field '.services[] | [.requests, .blocked]')" "[${#allowed[@]},${#refused[@]}]"
    same "${stderr_lines[0]}" "tallybox: blocked PUT /org/a to the service site; add it to the service's allow"
}

@test "a service's path bounds its requests, GET is the default, and no header changes the method" {
    service_start
    run -0 box_contract "{command: [\"sh\", \"-c\", \"echo \$SITE_URL; curl -so /dev/null -H 'X-HTTP-Method-Override: DELETE' \$SITE_URL\"],
        boundary: {services: {site: {url: \"$URL/base\"}}}}"
    same "${output##*/} $(origin_requests '.[] | [.path, .headers["x-http-method-override", "authorization"]]')" 'base ["/base",null,null]'
    run -123 --separate-stderr box --service "site=$URL/base/,key_env=TOKEN" -- "${ASK[@]}" 'GET /base/a' 'GET /based' 'GET /' 'POST /base/a'
    same "$output" '200 403 403 403 '
}

@test "a redirect is judged again, and takes no key to another server" {
    site_start
    local other=$ORIGIN
    service_start
    run -123 --separate-stderr box --allow "$SITE" --service "$SERVICE,allow=GET /redirect/*,allow=GET /org/*" -- sh -c '
        for target; do curl -sLo /dev/null -w "%{http_code} " "$SITE_URL/redirect/?$target"; done' - \
        "$URL/org/a" /org/b "$URL/admin" /admin "http://$SITE/file"
    same "$output" '200 200 403 403 200 '
    lacks "$(origin_requests 'map(.path)')" '"/admin'
    same "$(origin_requests '.[].headers.authorization' "$other")" null
}

@test "a service's own URLs lead back to it in JSON and HTML, and a file is left as it is" {
    service_start
    mkdir "$ORIGIN/files"
    printf '["%s/a", "%s\\/b", "%s0/c"]' "$URL" "${URL//\//\\/}" "$URL" | tee "$ORIGIN"/files/list.{json,html,bin} >/dev/null
    run -0 box --service "$SERVICE" -- sh -c 'curl -fsS --remote-name-all "$SITE_URL/files/list.{json,html,bin}" && echo $SITE_URL'
    same "$(jq -c . list.json)" "[\"$output/a\",\"$output/b\",\"${URL}0/c\"]"
    cmp list.json list.html
    cmp list.bin "$ORIGIN/files/list.bin"
}

@test "git fetches over HTTP with Basic credentials, and cannot push" {
    origin_start --wants "Basic $(printf %s "me:$TOKEN" | base64)"
    git init -q --bare -b main "$ORIGIN/git/repo"
    git -C "$ORIGIN/git/repo" update-ref refs/heads/main \
        "$(git -C "$ORIGIN/git/repo" -c user.name=n -c user.email=n@site.test commit-tree -m first "$(git -C "$ORIGIN/git/repo" mktree </dev/null)")"
    run -123 box --service "git=http://127.0.0.1:$ORIGIN_PORT/git,key_env=TOKEN,header=Authorization: Basic me:{key},allow=GET /*/info/refs,allow=POST /*/git-upload-pack" -- sh -ec '
        git clone -q "$GIT_URL/repo" && cd repo && git log --format=%s && git fetch -q
        ! git push -q origin HEAD:other'
    contains "$output" first
    contains "$output" 'blocked POST /repo/git-receive-pack to the service git'
    same "$(git -C "$ORIGIN/git/repo" branch --format '%(refname:short)')" main
}

@test "a blocked request fills required, and expand adds just that request" {
    service_start
    jq -n --arg url "$URL" '{on_blocked: "record", services: {site: {$url, key_env: "TOKEN"}}}' >"$ROOT/boundary.json"
    local ask=(box --boundary "$ROOT/boundary.json" -- "${ASK[@]}" 'GET /a' 'POST /a' 'POST /*')
    run -0 --separate-stderr "${ask[@]}"
    same "$output $(field .required.services.site.allow)" '200 403 403  ["POST /a"]'
    field .required | tallybox expand "$ROOT/boundary.json" --revision 0
    run -0 --separate-stderr "${ask[@]}"
    same "$output" '200 200 403 '

    run -125 tallybox expand "$ROOT/boundary.json" --revision 1 <<<'{"services": {"site": {"url": "http://127.0.0.2"}}}'
    contains "$output" 'has another url, key or header'
}

@test "requires names a service and a port, and a read-only boundary never gains them" {
    local needs='{services: {site: {url: "http://127.0.0.1:9", key_env: "TOKEN"}}, publish: [{port: 3000}]}'
    echo '{}' >"$ROOT/boundary.json"
    run box_contract "{command: [\"true\"], boundary: \"\(\$root)/boundary.json\", requires: $needs}"
    refused boundary_required 'send GET /* to the service site at http://127.0.0.1:9 with the key in TOKEN, publish port 3000'
    field .required | tallybox expand "$ROOT/boundary.json" --revision 0
    box "$ROOT/contract.json"
    run box_contract "{command: [\"true\"], boundary: {policy: \"read-only\"}, requires: $needs}"
    refused boundary_denied 'read-only boundary never gains'
}

@test "a ceiling bounds a service's URL, key, header and requests" {
    echo "$TOKEN" >"$OUT/token"
    jq -n --arg ws "$WS" --arg file "$OUT/token" '{version: 1, boundary: {grants: [{path: $ws, access: "write"}],
        services: {site: {url: "http://127.0.0.1:9", key_file: $file, allow: ["GET /org/*"]}}}}' >"$ROOT/ceiling.json"
    local wrong right="site=http://127.0.0.1:9,key_file=../out/token,allow=GET /org/*/tags"
    box --ceiling "$ROOT/ceiling.json" --service "$right" -- true
    for wrong in "${right/:9/:10}" "${right/site/other}" "${right/key_file=..\/out\/token/key_env=TOKEN}" \
        "$right,header=X-Key: {key}" "$right,allow=GET /org*" "$right,allow=* /org/a"; do
        run box --ceiling "$ROOT/ceiling.json" --service "$wrong" -- true
        refused exceeds_ceiling 'to the service'
    done
}

@test "a boundary file's services are in the plan's digest, and narrowing one stops the run" {
    service_start
    boundary() { jq -n --arg url "$URL" --arg rule "$1" '{services: {site: {$url, key_env: "TOKEN", allow: [$rule]}}}' >"$ROOT/boundary.json"; }
    digest() { boundary "$1" && tallybox plan --boundary "$ROOT/boundary.json" -- true | jq -r .digest; }
    [[ $(digest 'GET /a') != "$(digest 'GET /*')" ]]
    launch --boundary "$ROOT/boundary.json" -- sh -c 'curl -sN -o got "$SITE_URL/endless"'
    eventually test -s got
    boundary 'GET /a'
    eventually test -e "$ORIGIN/hung-up"
    finish
    ended stopped boundary_revoked
}

@test "the acceptance check has the services too, and its requests are counted" {
    service_start
    run -0 box --service "$SERVICE" --accept 'curl -fs "$SITE_URL"' -- "${ASK[@]}" 'GET /'
    same "$(field '.services[].requests')" 2
}

@test "a service is reached through the caller's proxy" {
    know_only
    service_start
    origin_start --relay-to "$ORIGIN_PORT"
    http_proxy=127.0.0.1:$ORIGIN_PORT run -0 box --service site=http://site.test,key_env=TOKEN -- "${ASK[@]}" 'GET /a'
    same "$output$(origin_requests '.[].path')" '200 http://site.test/a'
}

@test "a mistaken service is refused before launch, by its cause" {
    local row url=site=http://127.0.0.1:9
    for row in "credential_missing|UNSET is not set|$url,key_env=UNSET" \
        "credential_missing|cannot read boundary.services.site.key_file|$url,key_file=absent" \
        "invalid_contract|PATH is set already|$url,env=PATH" \
        "invalid_contract|HTTPS_PROXY is set already|$url,env=HTTPS_PROXY" \
        "invalid_contract|did you mean \"key_env\"|$url,keyenv=TOKEN" \
        "invalid_contract|with {key} in its value|$url,key_env=TOKEN,header=Authorization: $TOKEN" \
        "invalid_contract|a method in capitals|$url,allow=/org/*" \
        "invalid_contract|has a bad port|${url}9999999" \
        "invalid_contract|write --service as NAME=URL|http://127.0.0.1:9"; do
        IFS='|' read -r reason text service <<<"$row"
        run box --service "$service" -- touch ran
        refused "$reason" "$text"
        lacks "$output" "$TOKEN"
    done
    run box --service "$url,key_env=TOKEN" --env TOKEN -- touch ran
    refused invalid_contract 'TOKEN holds the key of the service site'
    run box --service "$url,env=LD_PRELOAD" --agent claude-code --prompt p
    refused invalid_contract "LD_PRELOAD could change the code of the agent's CLI"
    [[ ! -e ran ]]
}

@test "under external a service works, and a neighbour without the whole URL cannot use it" {
    service_start
    contract '{command: ["sh", "-c", $script], boundary: {kind: "external", services: {site: {$url, key_env: "TOKEN"}}}}' \
        --arg url "$URL" --arg script 'curl -fsSL "$SITE_URL/redirect/?/a" >got && cat /proc/[0-9]*/environ >>got 2>&1; echo $SITE_URL >url; '"$WAITER"
    launch --external-owner ci "$ROOT/contract.json"
    eventually test -e ready
    run -22 curl -f "$(cut -d / -f 1-3 url)/$(printf '0%.0s' {1..32})/a"
    touch go
    finishes 0
    run -1 grep -aF "$TOKEN" got
    same "$(origin_requests length) $(field '[.network, .services[].requests]')" '2 [null,2]'
}
