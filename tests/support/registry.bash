# A real npm registry, Verdaccio, on this machine. Load it after common.bash.
# shellcheck shell=bash disable=SC2034,SC2154

# registry_start PACKAGE...: publishes those, from among its own dependencies. Sets REGISTRY to
# HOST:PORT, where clients reach it through the proxy, and REGISTRY_LOG.
registry_start() {
    local agents=$TALLYBOX_CACHE/agents folder name
    folder=$(mktemp -d "$ROOT/registry.XXXXXX")
    REGISTRY=127.0.0.2:$((20000 + RANDOM % 8000)) REGISTRY_LOG=$folder/log
    jq -n '{storage: "storage", web: {enable: false}, log: {type: "stdout", format: "pretty", level: "http"},
        packages: {"**": {access: "$all", publish: "$all"}}}' >"$folder/config.json"
    start "$agents/pi/node/bin/node" "$agents/registry/node_modules/.bin/verdaccio" \
        --config "$folder/config.json" --listen "$REGISTRY" >"$REGISTRY_LOG" 2>&1
    disown "$PID"
    eventually curl -fso /dev/null "http://$REGISTRY/-/ping"
    for name; do
        HOME=$folder npm publish --silent --ignore-scripts --registry "http://$REGISTRY" \
            "--//$REGISTRY/:_authToken=none" "$agents/registry/node_modules/$name" >/dev/null
    done
}
