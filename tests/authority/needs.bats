#!/usr/bin/env bats
# `requires`, the delta that it gives, and `expand`.
# shellcheck disable=SC2016

load ../support/common
load ../support/authority

# needing JQ_REQUIRES [SCRIPT] [RUN_FLAGS...]: a launch under $ROOT/boundary.json.
needing() {
    contract "{command: [\"sh\", \"-c\", \$script], boundary: \"../boundary.json\", requires: $1}" --arg script "${2:-true}"
    box "${@:3}" "$ROOT/contract.json"
}

# expand REVISION [FLAGS...]
expand() {
    tallybox expand "$ROOT/boundary.json" --revision "$@"
}

hosts() {
    jq -nc '{network: $ARGS.positional}' --args "$@"
}

@test "requires authorizes nothing, and gives the smallest exact delta" {
    mkdir -p "$OUT/tree/inner" "$OUT/had"
    document boundary '{grants: [{path: "\($out)/had", access: "read"}], network: ["*.example.com", "half.test:80"]}'
    run needing '{grants: [{path: ".", access: "write"}, {path: "\($out)/had", access: "read"},
        {path: "\($out)/tree", access: "write"}, {path: "../out/tree/inner", access: "read"},
        {path: "\($out)/had/file", access: "write", scope: "exact"}],
        network: ["a.example.com", "half.test", "other.test:8080"]}' 'touch ran'
    refused boundary_required "beyond the boundary"
    same "$(field .required)" "{\"grants\":[$(grant "$OUT/had/file" write exact),$(grant "$OUT/tree" write)],\"network\":[\"half.test:443\",\"other.test:8080\"]}"
    [ ! -e ran ]
    same "$(tallybox plan "$ROOT/contract.json" | jq -c .required)" "$(field .required)"
}

@test "feeding the delta to expand makes the same launch run" {
    mkdir .claude docs
    document boundary '{grants: [{path: $ws, access: "write"}, {path: "docs", access: "read"}]}'
    revision=0
    for need in '{path: "\($out)/report", access: "write", scope: "exact"}' '{path: $out, access: "write"}' \
        '{path: ".claude", access: "write"}' '{path: "docs/page", access: "write", scope: "exact"}'; do
        path=$(jq -nr --arg out "$OUT" "$need | .path")
        run needing "{grants: [$need]}" "touch $path"
        refused boundary_required "$path"
        run -0 expand "$revision" < <(field .required)
        same "$output" "{\"revision\":$((++revision)),\"changed\":true}"
        box "$ROOT/contract.json"
        same "$(field .boundary.revision)" "$revision"
    done
}

@test "a need that no expansion can meet is boundary_denied, with no delta" {
    document boundary '{deny: [".env"]}'
    ceiling '{}'
    for need in '{path: ".env", access: "read"}' '{path: "~/.config/tallybox/key", access: "read"}' \
        '{path: $root, access: "write"}'; do
        run needing "{grants: [$need]}"
        same "$status $(field '"\(.reason) \(.required)"')" "125 boundary_denied null"
    done
    run needing '{grants: [{path: $out, access: "read"}]}' true --ceiling "$ROOT/ceiling.json"
    refused boundary_denied ceiling
    document boundary '{policy: "read-only"}'
    run needing '{grants: [{path: ".", access: "write"}]}'
    refused boundary_denied read-only
    run needing '{network: ["example.com"]}'
    refused boundary_denied read-only
    run needing '{grants: [{path: $out, access: "read"}]}'
    refused boundary_required "$OUT"
}

@test "a need for the workspace is met though parts of it are denied or protected" {
    touch .env .envrc
    document boundary '{deny: [".env"]}'
    needing '{grants: [{path: ".", access: "write"}]}'
}

@test "requires.revision refuses any other revision" {
    document boundary '{revision: 3}'
    needing '{revision: 3}'
    for other in 2 4; do
        run needing "{revision: $other}"
        refused stale_revision "revision 3"
    done
}

@test "a contained delta changes nothing at any revision, and a stale one exits 1" {
    printf '\xef\xbb\xbf{"revision": 2, "deny": [".env"],\r\n"network": ["*.example.com"]}\r\n' >"$ROOT/boundary.json"
    chmod 640 "$ROOT/boundary.json" && cp "$ROOT/boundary.json" "$ROOT/before"
    run -0 expand 0 < <(hosts a.example.com)
    same "$output" '{"revision":2,"changed":false}'
    run -1 expand 1 < <(hosts other.test)
    contains "$output" stale_revision
    cmp "$ROOT/boundary.json" "$ROOT/before"
    (umask 077 && hosts other.test:443 | expand 2)
    hosts other.test:443 | expand 2
    same "$(jq -cS . "$ROOT/boundary.json")" '{"deny":[".env"],"network":["*.example.com","other.test:443"],"revision":3}'
    same "$(stat -c %a "$ROOT/boundary.json")" 640
}

@test "what expand refuses leaves the file as it was" {
    document boundary '{policy: "read-only", deny: ["\($out)/secret"]}'
    ceiling '{}'
    cp "$ROOT/boundary.json" "$ROOT/before"
    for delta in "$(hosts example.com)" "{\"grants\": [$(grant "$OUT" write)]}" \
        "{\"grants\": [$(grant "$OUT/secret/a" read)]}" "{\"grants\": [$(grant relative read)]}" \
        '{"deny": []}' '{"grants": [' null; do
        run -125 expand 0 <<<"$delta"
    done
    run -125 expand 0 --ceiling "$ROOT/ceiling.json" <<<"{\"grants\": [$(grant /var read)]}"
    contains "$output" exceeds_ceiling
    run -2 expand soon </dev/null
    cmp "$ROOT/boundary.json" "$ROOT/before"
    expand 0 <<<"{\"grants\": [$(grant "$OUT" read)]}"
}

@test "a boundary that is a link stays one" {
    document real '{}'
    ln -s real.json "$ROOT/boundary.json"
    hosts example.com | expand 0
    same "$(readlink "$ROOT/boundary.json") $(jq .revision "$ROOT/real.json")" "real.json 1"
}

@test "of racing writers one wins, and racing twins all succeed" {
    document boundary '{}'
    export -f expand hosts && export ROOT
    same "$(seq 20 | xargs -P 20 -I{} bash -c 'hosts h{}.test:1 | expand 0 >/dev/null 2>&1; echo $?' | sort | uniq -c | xargs)" "1 0 19 1"
    same "$(seq 20 | xargs -P 20 -I{} bash -c 'hosts same.test:1 | expand 1 | jq .changed' | sort | uniq -c | xargs)" "19 false 1 true"
    same "$(jq -c '[.revision, (.network | length)]' "$ROOT/boundary.json")" '[2,2]'
}

@test "expand is durable, and killed at any system call leaves the old file or the new" {
    hosts example.com:1 >"$ROOT/delta"
    document boundary '{}'
    strace -o "$ROOT/trace" tallybox expand "$ROOT/boundary.json" --revision 0 <"$ROOT/delta"
    new=$(<"$ROOT/boundary.json")
    same "$(grep -oE '^(fsync|rename)' "$ROOT/trace" | xargs)" "fsync rename fsync"
    seen=
    while read -r call number; do
        echo '{}' >"$ROOT/boundary.json"
        run strace -o /dev/null -e "inject=$call:signal=KILL:when=$number" \
            tallybox expand "$ROOT/boundary.json" --revision 0 <"$ROOT/delta"
        case $(<"$ROOT/boundary.json") in '{}') seen+=o ;; "$new") seen+=n ;; *) false ;; esac
    done < <(awk -F'(' '{ count[$1]++ } /^flock/ { on = 1 } on && /^[a-z]/ { print $1, count[$1] }' "$ROOT/trace")
    [[ $seen =~ ^o+n+$ ]]
}

@test "a boundary or ceiling file under a write grant is refused, as is a link to one" {
    echo '{}' >inside.json
    run box --boundary inside.json -- true
    refused invalid_contract "$WS/inside.json"
    document boundary '{}'
    ln -s ../boundary.json link.json
    run box --boundary link.json -- true
    refused invalid_contract "$WS/link.json"
    ceiling '{}'
    cp "$ROOT/ceiling.json" .
    run box --ceiling ceiling.json -- true
    refused invalid_contract "$WS/ceiling.json"
}
