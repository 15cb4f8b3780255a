# Boundary files and ceilings. Load it after common.bash.
# shellcheck shell=bash disable=SC2154,SC2016

# document NAME JQ_OBJECT: replaces $ROOT/NAME.json atomically. $ws, $out and $root are set.
document() {
    jq -n --arg ws "$WS" --arg out "$OUT" --arg root "$ROOT" "$2" >"$ROOT/draft"
    mv "$ROOT/draft" "$ROOT/$1.json"
}

# ceiling JQ_OBJECT: one that grants the workspace, with these members merged in.
ceiling() {
    document ceiling '{version: 1, boundary: {grants: [{path: $ws, access: "write"}]}} * '"($1)"
}

# under_ceiling JQ_OBJECT [RUN_FLAGS...]: a contract that touches `ran`, unless it says otherwise.
under_ceiling() {
    box_contract '{command: ["touch", "ran"]} + '"($1)" --ceiling "$ROOT/ceiling.json" "${@:2}"
}
