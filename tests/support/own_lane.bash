# A user's lane file for tests/support/stand_ins/plain.py. Load it after agents.bash.
# shellcheck shell=bash disable=SC2034,SC2154,SC2016

# write_lane JQ_FILTER: writes $LANE, with the filter applied.
write_lane() {
    jq -n --arg program "$CLI" '{version: 1, name: "plain", $program, key_variables: ["PLAIN_KEY"],
        features: ["mcp"], stream: "text", qualification: {}, launch: [
            {prompt: "{{instructions}}{{prompt}}"},
            {for_each_server: true, args: ["{{server_command}}", "{{server_argument}}"]}]}
        | '"$1" >"$LANE"
}

# use_own_lane: a qualified lane file at $LANE.
use_own_lane() {
    LANE=$OUT/plain.json CLI=$OUT/bin/plain API='' MODEL=any
    export PLAIN_KEY=$REAL_KEY
    install -D "$TESTS/support/stand_ins/plain.py" "$CLI"
    write_lane .
    tallybox qualify "$LANE" --live >/dev/null
}

# refused_for REASON JQ_OBJECT TEXT [RUN_FLAGS...]
refused_for() {
    run agent "$2" "${@:4}"
    refused "$1" "$3"
}

# ceiling [GRANT...]: allows the workspace, the lane, its key and those. Sets CEILING, for `agent`.
ceiling() {
    CEILING=(--ceiling "$ROOT/ceiling.json")
    jq -n '{version: 1, pass_env: ["PLAIN_KEY"], boundary: {grants: $ARGS.positional}}' --jsonargs \
        "$(grant "$WS" write)" "$(grant "$LANE" read exact)" "$@" >"$ROOT/ceiling.json"
}

plan_digest() {
    agent_contract "$1" && tallybox plan "$ROOT/contract.json" | jq -er .digest
}
