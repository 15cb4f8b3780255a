#!/usr/bin/env bats
# When tallybox-net starts and ends, and the gateway outside a managed sandbox.
# shellcheck disable=SC2016,SC2030,SC2031,SC2154

load ../support/common
load ../support/mocks
load ../support/network

# A run that is in the middle of its second reply, with $NET as its tallybox-net.
launch_in_mid_reply() {
    provider_start anthropic '[{"text": "one"}, {"text": "two", "stall": 600}]'
    client_contract './ask messages >/dev/null && ./ask messages >reply' "${1-}"
    launch "${@:2}" "$ROOT/contract.json"
    eventually grep -qs two reply
    NET=$(net_process "$PID")
}

# The first reply, and what the start of the second told.
has_usage_so_far() {
    same "$(field '.usage.observed | [.requests, .input_tokens, .output_tokens, .complete]')" \
        '[2,2003,52,false]'
}

@test "tallybox-net starts at the first connection, confined, and ends with the run" {
    site_start
    SECRET=$KEY launch --allow "$SITE" -- sh -c '
        await() { touch "$1" && while [ -e "$1" ]; do sleep 0.02; done; }
        await idle && curl -fso /dev/null "$0" && await used' "http://$SITE/"
    eventually test -e idle
    run -1 net_process "$PID"
    rm idle
    eventually test -e used
    NET=$(net_process "$PID")
    same "$(awk '/^(NoNewPrivs|Seccomp):/ { print $2 }' "/proc/$NET/status" | xargs)" '1 2'
    run -1 cat "/proc/$NET/environ"
    rm used
    finishes 0
    [[ ! -e /proc/$NET ]]
}

@test "an installation without tallybox-net fails only a run that connects, and says why" {
    site_start
    cp -r "$TALLYBOX_PREFIX" "$ROOT/prefix"
    find "$ROOT/prefix" -name tallybox-net -delete
    PATH=$ROOT/prefix/bin:$PATH
    run -0 box --allow "$SITE" -- true
    run -123 box --allow "$SITE" -- curl -s "http://$SITE/"
    ended rejected launcher_error
    contains "$output" 'tallybox-net: No such file or directory'
}

@test "a tallybox-net that dies ends the run, which keeps the usage so far" {
    launch_in_mid_reply '{provider: {allow_incomplete_usage: true}}'
    kill -KILL "$NET"
    finishes 123
    ended rejected launcher_error
    contains "$(<"$ROOT/stderr")" 'tallybox-net, which serves'
    has_usage_so_far
}

@test "a tallybox-net that dies while idle fails a command that would never notice" {
    site_start
    launch --allow "$SITE" -- sh -c 'curl -fso got "$0" && touch ready && sleep 600' "http://$SITE/"
    eventually test -e ready
    kill -KILL "$(net_process "$PID")"
    finish
    ended rejected launcher_error
}

@test "SIGKILL of the launcher leaves a receipt with the usage so far, and no tallybox-net" {
    launch_in_mid_reply
    kill -KILL "$PID"
    eventually test -s "$RECEIPT"
    ended cancelled launcher_killed
    has_usage_so_far
    has_ended "$NET"
}

@test "SIGTERM in the middle of a reply does not wait for the provider" {
    launch_in_mid_reply
    kill -TERM "$PID" "$NET"
    finishes 143
    ended cancelled cancelled
    has_usage_so_far
}

@test "SIGTERM ends the wait for a reply that the command has left behind" {
    provider_start anthropic '[{"text": "early", "stall": 600}]'
    client_contract './ask messages >reply & until grep -q early reply; do sleep 0.02; done'
    launch "$ROOT/contract.json"
    eventually grep -q 'waiting to count a reply' "$ROOT/stderr"
    kill -TERM "$PID"
    finish
    ended cancelled cancelled
}

@test "a signal's handler can still use the network" {
    site_start
    launch --allow "$SITE" -- sh -c \
        'trap "sleep 0.3; curl -fso got $0; exit" TERM; touch ready; sleep 600 & wait' "http://$SITE/bye"
    eventually test -e ready
    kill -TERM "$PID"
    finish
    same "$status $(origin_requests '.[].path')" '143 /bye'
}

@test "revoking a host ends its open connections, with no grace period" {
    local flag
    for flag in --proxytunnel --no-proxytunnel; do
        site_start
        echo "{\"network\": [\"$SITE\"]}" >"$ROOT/boundary.json"
        contract '{boundary: "\($root)/boundary.json", limits: {grace_seconds: 600},
            command: ["sh", "-c", "trap \"\" TERM; curl -sN \($flag) \($url) >got"]}' \
            --arg flag "$flag" --arg url "http://$SITE/endless"
        launch "$ROOT/contract.json"
        eventually test -s got
        echo '{"network": []}' >"$ROOT/boundary.json"
        eventually test -e "$ORIGIN/hung-up"
        finish
        ended stopped boundary_revoked
        same "$(field '.network[].bytes_in > 0')" true
        rm got
    done
}

@test "revocation ends a reply under way" {
    echo '{}' >"$ROOT/boundary.json"
    launch_in_mid_reply '{boundary: "\($root)/boundary.json"}'
    rm "$ROOT/boundary.json"
    finish
    ended stopped boundary_revoked
    has_usage_so_far
    has_ended "$NET"
}

@test "external and bypass runs are metered and budgeted, and have no proxy" {
    local row
    for row in 'external --external-owner=ci' 'bypass --allow-bypass'; do
        provider_start anthropic '[{"text": "hi"}]'
        run -124 client 'env && ./ask messages && ./ask messages' \
            "{boundary: {kind: \"${row% *}\"}, limits: {tokens: 10}}" "${row#* }"
        same "$(statuses) $(mock_requests '.[].headers["x-api-key"]')" "200 402 $KEY"
        lacks "$output" "$KEY"
        lacks "$output" HTTPS_PROXY
        same "$(field .network)" null
        observed_is_served
    done
}

@test "an external run cannot read the key from the processes above it" {
    provider_start anthropic '[{"text": "hi"}]'
    run -0 client './ask messages; cat /proc/[0-9]*/environ 2>/dev/null | tr "\0" "\n"' \
        '{boundary: {kind: "external"}}' --external-owner ci
    contains "$output" ANTHROPIC_API_KEY=tallybox-
    lacks "$output" "$KEY"
}

@test "a neighbour on the same loopback can neither use an external run's gateway nor spoil the run" {
    provider_start anthropic '[{"text": "hi"}]'
    client_contract 'echo $ANTHROPIC_BASE_URL >url && while [ -e url ]; do sleep 0.02; done' \
        '{boundary: {kind: "external"}, provider: {models: ["cheap"]}}'
    launch --external-owner ci "$ROOT/contract.json"
    eventually test -s url
    ANTHROPIC_BASE_URL=$(<url) ANTHROPIC_API_KEY=tallybox-guess run -0 ./ask messages
    same "$(statuses) $(mock_requests length)" '401 0'
    rm url
    finish
    ended succeeded null
}

@test "an external run's gateway is reached directly, whatever proxy the command is given" {
    origin_start
    provider_start anthropic '[{"text": "hi"}]'
    http_proxy=http://127.0.0.1:$ORIGIN_PORT no_proxy=site.test run -0 client \
        './ask messages && printenv no_proxy' \
        '{boundary: {kind: "external"}, pass_env: ["http_proxy", "no_proxy"]}' --external-owner ci
    same "$(origin_requests length) $(mock_requests length)" '0 1'
    contains "$output" site.test
}

@test "a reply that is arriving counts as activity, and one that stalls does not" {
    provider_start anthropic '[{"text": "hi", "pings": 30}, {"text": "hi", "stall": 600}]'
    run -124 client './ask messages >/dev/null && ./ask messages >/dev/null' \
        '{limits: {idle_seconds: 2}}'
    ended stopped idle_limit
    same "$(mock_requests length)" 2
}
