#!/usr/bin/env bats
# Ceilings, and taking authority back from a run that is under way.
# shellcheck disable=SC2016

load ../support/common
load ../support/authority

# exceeds JQ_OBJECT TEXT [RUN_FLAGS...]
exceeds() {
    run under_ceiling "$1" "${@:3}"
    refused exceeds_ceiling "$2"
    [ ! -e ran ]
}

@test "a launch within its ceiling runs, and a ceiling implies no workspace" {
    ceiling '{}'
    under_ceiling '{}'
    rm ran
    document ceiling '{version: 1}'
    exceeds '{}' "write $WS"
    document ceiling '{version: 1, boundary: {grants: [{path: ".", access: "write"}]}}'
    run under_ceiling '{}'
    refused invalid_contract absolute
}

@test "paths are compared resolved, component by component" {
    mkdir "$WS-other" "$OUT/in" && ln -s "$WS-other" "$OUT/link"
    ceiling '{boundary: {grants: [{path: $ws, access: "write"}, {path: $out, access: "read"}]}}'
    for path in "$WS-other" "$WS/../ws-other" "$OUT/link"; do
        exceeds "{boundary: {grants: [$(grant "$path" read)]}}" "read $WS-other"
    done
    exceeds '{workspace: "\($ws)-other"}' "write $WS-other"
    exceeds '{boundary: {grants: [{path: "\($out)/in", access: "write"}]}}' "write $OUT/in"
    exceeds '{boundary: {grants: [{path: "/var/absent", access: "read", scope: "exact"}]}}' /var/absent
    run under_ceiling '{links: {other: "\($ws)-other"}}'
    refused boundary_denied ceiling
    under_ceiling '{boundary: {grants: [{path: "../out/./in/", access: "read"}]}}'
}

@test "fewer denies or protections exceed it" {
    ceiling '{boundary: {deny: ["\($ws)/.env"], protect: ["\($ws)/Makefile"]}}'
    exceeds '{boundary: {protect: ["Makefile"]}}' "$WS/.env"
    exceeds '{boundary: {deny: [".env"]}}' "$WS/Makefile"
    under_ceiling '{boundary: {deny: [".env"], protect: ["Makefile"]}}'
}

@test "more network, a weaker kind or another variable exceeds it" {
    ceiling '{boundary: {network: ["*.example.com"]}, pass_env: ["CI"]}'
    for host in example.com a.example.com:22 a.example.com.evil.test '*' localhost:80; do
        exceeds "{boundary: {network: [\"$host\"]}}" "reach $host"
    done
    exceeds '{boundary: {kind: "external"}}' weaker --external-owner test
    exceeds '{boundary: {kind: "bypass"}}' weaker --allow-bypass
    exceeds '{pass_env: ["CI", "AWS_SECRET_ACCESS_KEY"]}' AWS_SECRET_ACCESS_KEY
    under_ceiling '{boundary: {network: ["a.example.com", "*.b.example.com:443"]}, pass_env: ["CI"]}'
}

@test "its git and on_blocked bind where it spells them out" {
    ceiling '{boundary: {git: "read-only", on_blocked: "reject"}}'
    exceeds '{}' boundary.git
    exceeds '{boundary: {git: "read-only", on_blocked: "record"}}' on_blocked
    ceiling '{}'
    under_ceiling '{boundary: {on_blocked: "record"}}'
}

@test "a higher limit exceeds it, and one that is left out is capped" {
    ceiling '{limits: {wall_seconds: 0.3, memory_bytes: 1e9}}'
    exceeds '{limits: {wall_seconds: 1}}' limits.wall_seconds
    exceeds '{limits: {memory_bytes: null}}' limits.memory_bytes
    run -124 under_ceiling '{command: ["sleep", "600"]}'
    ended stopped wall_limit
}

@test "another provider, key or model exceeds it" {
    export ANTHROPIC_API_KEY=made-up OTHER=made-up
    echo made-up >key
    ceiling '{}'
    exceeds '{provider: {api: "anthropic"}}' "names none"
    ceiling '{provider: {api: "anthropic", url: "http://127.0.0.1:9", models: ["small"]}}'
    allowed='{api: "anthropic", url: "http://127.0.0.1:9/", models: ["small"]}'
    for change in 'api: "openai"' 'url: "http://127.0.0.1:99"' 'key_env: "OTHER"' 'key_file: "key"' \
        'models: ["small", "large"]' 'server_tools: true' 'allow_incomplete_usage: true'; do
        exceeds "{provider: ($allowed + {$change})}" ceiling
    done
    exceeds "{provider: ($allowed | del(.models))}" provider.models
    under_ceiling "{provider: $allowed}"
}

# held FILES_CHANGE: starts a run that holds $OUT and a host, and makes the change.
held() {
    rm -f ready go
    document boundary '{grants: [{path: $out, access: "write"}], network: ["example.com"]}'
    ceiling '{boundary: {grants: [{path: $ws, access: "write"}, {path: $out, access: "write"}], network: ["*"]}}'
    start_box --boundary ../boundary.json --ceiling "$ROOT/ceiling.json" -- \
        sh -c "trap '' TERM; setsid sh -c 'sleep 600; :' $WS & $WAITER"
    eventually test -e ready
    "$@"
}

revoked() {
    held "$@"
    finishes 124
    ended stopped boundary_revoked
    no_process_with "$WS"
}

write_in_place() {
    exec 5>"$ROOT/boundary.json"
    sleep "$2"
    echo "$1" >&5
    exec 5>&-
}

@test "narrowing the boundary file stops the run and its background processes" {
    revoked document boundary '{network: ["example.com"]}'
    revoked document boundary '{grants: [{path: $out, access: "read"}], network: ["example.com"]}'
    revoked document boundary '{grants: [{path: $out, access: "write"}], network: ["example.com:443"]}'
    revoked document boundary '{grants: [{path: $out, access: "write"}], network: ["example.com"], deny: ["a"]}'
    revoked document boundary '{grants: [{path: $out, access: "write"}], network: ["example.com"], policy: "read-only"}'
    revoked write_in_place '{}' 0
}

@test "a boundary file that is gone or invalid stops the run" {
    revoked rm "$ROOT/boundary.json"
    revoked write_in_place '{"grants": ' 0
}

@test "narrowing or removing the ceiling stops the run" {
    wide='boundary: {grants: [{path: $ws, access: "write"}, {path: $out, access: "write"}], network: ["*"]}'
    revoked ceiling '{boundary: {network: ["*"]}}'
    revoked ceiling "{$wide, limits: {wall_seconds: 1000}}"
    revoked ceiling "{$wide, approver: \"/etc/approver.pub\"}"
    revoked rm "$ROOT/ceiling.json"
}

@test "widening leaves a run as it is, and so does narrowing what it does not hold" {
    held ceiling '{boundary: {grants: [{path: $ws, access: "write"}, {path: $out, access: "write"}], network: ["*.com"]}}'
    echo '{"network": ["other.com"]}' | tallybox expand "$ROOT/boundary.json" --revision 0
    sleep 0.2
    write_in_place "$(<"$ROOT/boundary.json")" 0
    sleep 0.6
    touch go && finish
    same "$status $(field .boundary.revision)" "0 0"
}
