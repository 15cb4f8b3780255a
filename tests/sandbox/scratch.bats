#!/usr/bin/env bats
# Scratch grants: the host's files, with the run's writes discarded.
# shellcheck disable=SC2016,SC2154

load ../support/common
load ../support/authority

@test "a run sees its own writes to a scratch grant, and neither the host nor the next run does" {
    echo old | tee "$OUT/edited" "$OUT/removed" "$ROOT/file"
    run -0 box --scratch "$OUT" --scratch "$ROOT/file" -- sh -ec 'cd "$0"
        echo new | tee -a edited added >>../file; rm removed; cat * ../file' "$OUT"
    same "$(xargs <<<"$output")" "new old new old new"
    same "$(box --scratch "$OUT" -- sh -c 'cat "$0"/*' "$OUT" | xargs) $(<"$ROOT/file")" "old old old"
    same "$(field ".boundary.grants[] | select(.path == \"$OUT\") | .access")" scratch
}

@test "the most specific grant wins, and deny and protect hold inside a scratch grant" {
    mkdir -p cache/kept cache/deep/secret
    echo secret >cache/deep/secret/token && echo old >cache/pinned
    run -0 box_contract '{record_changes: true, boundary: {deny: ["cache/deep/secret"], protect: ["cache/pinned"],
        grants: [{path: "cache", access: "scratch"}, {path: "cache/kept", access: "write"}]},
        command: ["sh", "-c", "exec 2>&-; cd cache; touch lost deep/lost kept/new; cat deep/secret/token; echo new >pinned; cat pinned"]}'
    same "$output" old
    same "$(find . -name lost -o -name new)" ./cache/kept/new
    same "$(field '[.changes.files[].path]')" '["cache/kept/new"]'
}

@test "scratch never passes for write, and read never for scratch" {
    scratch=$(grant "$OUT" scratch)
    run box_contract "{command: [\"true\"], boundary: {grants: [$scratch]}, requires: {grants: [$(grant "$OUT" write)]}}"
    refused boundary_required "write $OUT"
    ceiling "{boundary: {grants: [$(grant "$WS" write), $scratch]}}"
    under_ceiling "{boundary: {grants: [$scratch]}}"
    run under_ceiling "{boundary: {grants: [$(grant "$OUT" write)]}}"
    refused exceeds_ceiling "write $OUT"
    ceiling "{boundary: {grants: [$(grant "$WS" write), $(grant "$OUT" read)]}}"
    run under_ceiling "{boundary: {grants: [$scratch]}}"
    refused exceeds_ceiling "scratch $OUT"
}

@test "a scratch grant whose writes would reach the host is refused" {
    run box --scratch . -- touch new
    refused invalid_contract "--policy read-only"
    box --policy read-only --scratch . -- touch new
    [ ! -e new ]
    run box_contract "{command: [\"true\"], boundary: {kind: \"external\", grants: [$(grant "$OUT" scratch)]}}" \
        --external-owner tests
    refused enforcement_unavailable "cannot discard writes"
    run box --scratch / -- true
    refused invalid_contract "cannot be discarded"
}

@test "without mounts, the caches policy is skipped" {
    mkdir -p ~/.cache/pip
    contract '{command: ["touch", $cache + "/new"], boundary: {kind: "external", include: ["caches"]}}' \
        --arg cache ~/.cache/pip
    run -1 box --external-owner tests "$ROOT/contract.json"
    contains "$(field .boundary.skipped)" "$HOME/.cache/pip"
}
