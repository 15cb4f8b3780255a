# For tests of the proxy and the gateway. Load it after common.bash and mocks.bash.
# shellcheck shell=bash disable=SC2034,SC2154,SC2016

KEY=sk-made-up-5f0c1d7e9a

# origin_start [FLAGS...]: tests/support/mocks/origin.py. Sets ORIGIN (its folder) and ORIGIN_PORT.
origin_start() {
    ORIGIN=$(mktemp -d "$ROOT/origin.XXXXXX")
    start python3 -B "$TESTS/support/mocks/origin.py" "$ORIGIN" "$@" >/dev/null
    disown "$PID"
    eventually test -e "$ORIGIN/port"
    ORIGIN_PORT=$(<"$ORIGIN/port")
}

# site_start [FLAGS...]: an origin that clients reach through the proxy. Sets SITE to HOST:PORT.
site_start() {
    origin_start --address 127.0.0.2 "$@"
    SITE=127.0.0.2:$ORIGIN_PORT
}

# origin_requests JQ_FILTER [FOLDER]
origin_requests() {
    jq -src "$1" "${2:-$ORIGIN}/requests.jsonl"
}

# certify SUBJECT_ALT_NAMES: makes an authority, $CA, and a certificate. Sets TLS to a server's flags.
certify() {
    local request=(openssl req -x509 -newkey ec -pkeyopt ec_paramgen_curve:P-256 -nodes -days 2)
    CA=$WS/ca.pem TLS=(--tls "$ROOT/site.pem" "$ROOT/site.key")
    "${request[@]}" -subj /CN=authority -keyout "$ROOT/ca.key" -out "$CA" 2>/dev/null
    "${request[@]}" -subj /CN=site -keyout "$ROOT/site.key" -out "$ROOT/site.pem" -CA "$CA" \
        -CAkey "$ROOT/ca.key" -addext "subjectAltName=$1" -addext basicConstraints=CA:FALSE \
        2>/dev/null
}

# know_only HOSTS_LINE...: from here on, tallybox finds these names and no others.
know_only() {
    mkdir "$ROOT/names"
    printf '%s\n' "$@" >"$ROOT/names/hosts"
    echo 'hosts: files' >"$ROOT/names/nsswitch.conf"
    cat >"$ROOT/names/tallybox" <<END
#!/bin/sh
exec unshare --map-current-user --keep-caps --mount sh -ec '
    for file in hosts nsswitch.conf; do mount --bind "$ROOT/names/\$file" "/etc/\$file"; done
    exec setpriv --inh-caps=-all --ambient-caps=-all "\$@"' - "$TALLYBOX_PREFIX/bin/tallybox" "\$@"
END
    chmod +x "$ROOT/names/tallybox"
    PATH=$ROOT/names:$PATH
}

# provider_start API SCRIPT_JSON [MOCK_FLAGS...]: mock_start, with $KEY as the caller's key.
provider_start() {
    mock_start "$@"
    API=$1
    export "${API^^}_API_KEY=$KEY"
    cp "$TESTS/support/ask" "$WS"
}

# client_contract SHELL_SCRIPT [JQ_OBJECT]: a contract for that provider. The object is merged in.
client_contract() {
    contract '{command: ["sh", "-c", $script], provider: {api: $api, url: $url}} * '"${2:-{\}}" \
        --arg script "$1" --arg api "$API" --arg url "$MOCK_URL"
}

# client SHELL_SCRIPT [JQ_OBJECT [RUN_FLAGS...]]
client() {
    client_contract "$1" "${2-}" && box "${@:3}" "$ROOT/contract.json"
}

# The statuses that `ask` printed in $output, on one line.
statuses() {
    sed -n 's/^status //p' <<<"$output" | xargs
}

observed_is_served() {
    same "$(field ".usage.observed | $TOKENS")" "$(mock_served)"
}

# launch ARGS...: `box` in the background, with $PID as the launcher and its stderr in $ROOT/stderr.
launch() {
    start tallybox run --receipt "$RECEIPT" "$@" 2>"$ROOT/stderr"
}

# net_process PID: prints the id of the tallybox-net below that process. Fails if there is none.
net_process() {
    local child
    pgrep --parent "$1" --exact tallybox-net && return
    for child in $(pgrep --parent "$1"); do
        net_process "$child" && return
    done
    return 1
}

has_ended() {
    [[ $(ps -o stat= -p "$1") != [!Z]* ]]
}
