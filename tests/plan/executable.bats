#!/usr/bin/env bats
# Finding the command, naming what it lacks, and running the bytes that were hashed.
# shellcheck disable=SC2016

load ../support/common

# script PATH FIRST_LINE
script() {
    mkdir -p "$(dirname "$1")"
    printf '%s\necho "ran $0"\n' "$2" >"$1" && chmod +x "$1"
}

@test "a missing command is 127, and one that cannot be executed 126" {
    run -127 box -- no-such-command
    ended refused executable_missing
    run -127 box -- "make test"
    contains "$output" "no shell splits it"
    touch plain && script bare 'true'
    for name in ./plain /usr ./bare; do
        run -126 box -- "$name"
        ended refused executable_missing
    done
    contains "$output" '#!/bin/sh'
}

@test "a script runs by its own name" {
    script bin/tool '#!/bin/sh'
    same "$(box -- bin/tool)" "ran $WS/bin/tool"
    same "$(box --env PATH=bin -- tool)" "ran $WS/bin/tool"
}

@test "a program outside the boundary is boundary_required, with the flag that allows it" {
    script "$OUT/tool" '#!/bin/sh'
    PATH=$OUT:$PATH run box -- tool
    refused boundary_required "--read $OUT/tool"
    same "$(field .required)" "{\"grants\":[$(grant "$OUT/tool" read exact)],\"network\":[]}"
    PATH=$OUT:$PATH box --read "$OUT/tool" -- tool
}

@test "a granted bin with links into lib names the missing path" {
    script "$OUT/lib/tool.js" '#!/bin/sh'
    mkdir "$OUT/bin" && ln -s ../lib/tool.js "$OUT/bin/tool"
    run box --read "$OUT/bin" -- "$OUT/bin/tool"
    refused boundary_required "$OUT/lib/tool.js"
    box --read "$OUT/bin" --read "$OUT/lib" -- "$OUT/bin/tool"
}

@test "an interpreter or a loader that is missing or not granted is the one named" {
    cp /bin/sh "$OUT/own-shell"
    script direct "#!$OUT/own-shell"
    script searched '#!/usr/bin/env own-shell'
    for name in direct searched; do
        PATH=$PATH:$OUT run box -- "./$name"
        refused boundary_required "--read $OUT/own-shell"
        PATH=$PATH:$OUT box --read "$OUT/own-shell" -- "./$name"
    done
    script lost '#!/opt/absent/python'
    run -127 box -- ./lost
    contains "$output" "the interpreter of $WS/lost, /opt/absent/python, does not exist"
    script saved $'#!/bin/sh\r'
    run -127 box -- ./saved
    contains "$output" "carriage return"

    cp "$(ldd /bin/true | grep -o '/[^ ]*ld-linux[^ ]*')" "$OUT/loader"
    echo 'int main(void) { return 0; }' | cc -x c - -o linked "-Wl,--dynamic-linker=$OUT/loader"
    run box -- ./linked
    refused boundary_required "the loader of $WS/linked, $OUT/loader"
}

@test "a virtualenv's link to the system's Python is fine, and a link out of the boundary is not" {
    python3 -m venv --without-pip venv
    same "$(box -- venv/bin/python -c 'import sys; print(sys.prefix)')" "$WS/venv"
    cp /bin/true "$OUT/true" && ln -s "$OUT/true" planted
    run box -- ./planted
    refused path_escapes "$WS/planted"
}

@test "executable_sha256 admits those bytes and no others" {
    script tool '#!/bin/sh'
    contract '{command: ["./tool"], executable_sha256: $digest}' --arg digest "$(sha256sum tool | cut -c-64)"
    box "$ROOT/contract.json"
    echo 'touch ran' >>tool
    run box "$ROOT/contract.json"
    refused executable_mismatch "$(sha256sum tool | cut -c-64)"
    [ ! -e ran ]
}

@test "a cached digest is void once the file changes, even with its size and mtime kept" {
    cp /bin/bash tool && sleep 0.1
    box -- ./tool -c :
    box -- ./tool -c :
    same "$(find "$HOME/.local/state/tallybox/digests" -type f | wc -l)" 1
    touch -r tool stamp
    printf x | dd of=tool bs=1 seek=$(($(stat -c %s tool) - 1)) conv=notrunc status=none
    touch -r stamp tool
    box -- ./tool -c :
    same "$(field .launch.executable.sha256)" "$(sha256sum tool | cut -c-64)"
}

# between_plan_and_launch CHANGE FLAGS...: an approval on a pipe holds the launch after planning.
between_plan_and_launch() {
    tallybox keygen "$ROOT/approver"
    jq -n --arg root "$ROOT" '{version: 1, approver: "\($root)/approver.pub",
        boundary: {grants: [{path: "\($root)/ws", access: "write"}, {path: "\($root)/out", access: "read"}]}}' >"$ROOT/ceiling.json"
    tallybox approve --key "$ROOT/approver" "$ROOT/contract.json" >"$ROOT/approval"
    mkfifo "$ROOT/pipe"
    start_box --ceiling "$ROOT/ceiling.json" --approval "$ROOT/pipe" "$ROOT/contract.json"
    { sh -c "$1" && cat "$ROOT/approval"; } >"$ROOT/pipe"
    finishes 125
}

@test "a program swapped after its digest was taken does not run" {
    cp /bin/true tool && cp /bin/touch other
    contract '{command: ["./tool", "ran"]}'
    between_plan_and_launch 'mv other tool'
    ended refused executable_mismatch
    [ ! -e ran ]
}

@test "a grant swapped after planning, for another folder, is not mounted" {
    contract '{command: ["touch", "ran"], boundary: {grants: [{path: $out, access: "read"}]}}'
    between_plan_and_launch "mv $OUT $OUT.old && mkdir $OUT"
    ended refused path_missing
    [ ! -e ran ]
}

@test "a file grant swapped after planning, for a link, is not followed" {
    mkdir "$OUT/dir" "$ROOT/other" && touch "$OUT/dir/file" "$ROOT/other/file"
    contract '{command: ["touch", "ran"], boundary: {grants: [{path: "\($out)/dir/file", access: "read"}]}}'
    between_plan_and_launch "mv $OUT/dir $OUT/old && ln -s old $OUT/dir"
    ended refused path_missing
    [ ! -e ran ]
}
