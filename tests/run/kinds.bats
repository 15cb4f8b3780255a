#!/usr/bin/env bats
# The external and bypass kinds.
# shellcheck disable=SC2016

load ../support/common

STRAY='(setsid sh -c "trap \"\" TERM; sleep 600; :" "$PWD" &);'

# external SCRIPT [JQ_OBJECT]: where namespaces are forbidden, as under Docker's default profile.
external() {
    contract "{command: [\"sh\", \"-c\", \$script], boundary: {kind: \"external\"}} * ${2:-{\}}" --arg script "$1"
    "$TALLYBOX_TEST_BIN/probe" without clone EPERM \
        tallybox run --receipt "$RECEIPT" --external-owner "the container" "$ROOT/contract.json"
}

@test "a weaker kind needs its flag, and a flag does not choose one" {
    for kind in external bypass; do
        run box_contract "{command: [\"touch\", \"ran\"], boundary: {kind: \"$kind\"}}"
        refused kind_not_allowed "$kind"
    done
    run "$TALLYBOX_TEST_BIN/probe" without clone EPERM \
        tallybox run --receipt "$RECEIPT" --external-owner x --allow-bypass -- touch ran
    refused enforcement_unavailable "seccomp profile"
    [ ! -e ran ]
    box --external-owner x --allow-bypass -- true
    same "$(field '.boundary | [.kind, .owner]')" '["managed",null]'
}

@test "external applies the grants and seccomp without namespaces, and verify tells it apart" {
    echo secret >"$OUT/file"
    run -0 external "exec 2>&-; touch made; cat $OUT/file $HOME/.config/tallybox/key; touch $OUT/new
        kill -0 $$ && echo signal; unshare --user true && echo namespace; true"
    same "$output $(ls) $(ls "$OUT")" \
        "$(field 'if .enforcement.gaps | index("host_signals") then "signal" else "" end') made file"
    same "$(field '[.boundary.kind, .boundary.owner, .enforcement.namespaces, .enforcement.seccomp, .network]')" \
        '["external","the container",[],true,null]'
    run -1 tallybox verify "$RECEIPT"
    run -1 tallybox verify --allow-kind bypass "$RECEIPT"
    run -0 tallybox verify --allow-kind external "$RECEIPT"
}

@test "external has a temporary HOME, TMPDIR and folder of links, and moves files between folders" {
    echo seen >file
    run -0 external 'cat project/file; touch ~/a "$(mktemp)"; mkdir project/d; ln project/file project/d/link
        echo "$HOME"; echo "$TMPDIR"; pwd' '{links: {project: "."}}'
    same "${lines[0]} ${#lines[@]}" "seen 4"
    for folder in "${lines[@]:1}"; do
        [ ! -e "$folder" ]
    done
}

@test "external hides the key inside a read grant, and refuses what it cannot enforce" {
    echo seen >"$HOME/file"
    run -0 external "cat $HOME/file; ! cat $HOME/.config/tallybox/key 2>&-" '{boundary: {grants: [{path: "~", access: "read"}]}}'
    same "$output" seen
    mkdir inner
    for boundary in '{deny: [".env"]}' '{grants: [{path: "~", access: "write"}]}' '{grants: [{path: "inner", access: "read"}]}'; do
        run external 'touch ran' "{boundary: $boundary}"
        refused enforcement_unavailable "external kind cannot"
    done
    [ ! -e ran ]
}

@test "external checks protected paths after the run" {
    echo old >.envrc
    for script in 'echo new >.envrc' 'mkdir .vscode'; do
        run -123 external "$script"
        ended rejected protected_path_created
    done
}

@test "external leaves no process behind, however it ends" {
    external "$STRAY true"
    no_process_with "$WS"
    run -124 external "$STRAY sleep 600" '{limits: {wall_seconds: 0.3}}'
    no_process_with "$WS"
    run -124 external "for i in \$(seq 30); do $STRAY done; sleep 600" '{limits: {processes: 20}}'
    ended stopped process_limit
    no_process_with "$WS"
    rm "$RECEIPT"
    contract '{command: ["sh", "-c", $script], boundary: {kind: "external"}}' --arg script "$STRAY $WAITER"
    start_box --external-owner x "$ROOT/contract.json"
    eventually test -e ready
    kill -KILL "$PID"
    eventually test -e "$RECEIPT"
    ended cancelled launcher_killed
    no_process_with "$WS"
}

@test "external keeps the limits on memory and temporary space" {
    run -124 external 'python3 -c "import time; a = b\"x\" * 90_000_000; time.sleep(600)"' '{limits: {memory_bytes: 50000000}}'
    ended stopped memory_limit
    run -124 external 'head -c 2000000 /dev/zero >"$TMPDIR/file"' '{limits: {tmp_bytes: 1000000}}'
    ended stopped tmp_limit
}

@test "bypass confines nothing, says so, and still ends the tree" {
    echo seen >"$OUT/file"
    contract '{command: ["sh", "-c", $script], boundary: {kind: "bypass"}}' --arg script "$STRAY cat $OUT/file"
    same "$(box --allow-bypass "$ROOT/contract.json")" seen
    same "$(field '.enforcement | [.namespaces, .landlock_abi, .seccomp]')" '[[],null,false]'
    no_process_with "$WS"
    run -1 tallybox verify --allow-kind external "$RECEIPT"
    run -0 tallybox verify --allow-kind bypass "$RECEIPT"
}

@test "a bypass run that kills its first process still leaves nothing" {
    contract '{command: ["sh", "-c", $script], boundary: {kind: "bypass"}}' --arg script "$STRAY"' kill -KILL $PPID; sleep 600'
    run -123 box --allow-bypass "$ROOT/contract.json"
    no_process_with "$WS"
}
