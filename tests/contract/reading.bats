#!/usr/bin/env bats
# Contracts from files, stdin and flags, as people really write them.
# shellcheck disable=SC2016

load ../support/common

# bad TEXT WORDS...: the contract is refused, the message has each of the words, and nothing ran.
bad() {
    printf '%s' "$1" >"$ROOT/contract.json"
    run box "$ROOT/contract.json"
    for words in "${@:2}"; do
        refused invalid_contract "$words"
    done
}

@test "a command runs from flags, a file and stdin, and tallybox is silent" {
    run -0 box -- echo flags
    same "$output" flags
    run -0 box_contract '{command: ["echo", "file"], id: "label"}'
    same "$output $(field .id)" "file label"
    run -0 box - <"$ROOT/contract.json"
    same "$output" file
    tallybox verify --contract "$ROOT/contract.json" "$RECEIPT"
}

@test "init prints the very bytes that a run from the same flags signs" {
    flags=(--policy read-only --read "$OUT" --deny .env --allow example.com --env A=1 --env B --timeout 1.5)
    tallybox init "${flags[@]}" -- true >"$ROOT/contract.json"
    same "$(jq -c '[.boundary.policy, .boundary.grants[0].access, .boundary.deny, .boundary.network,
        .env, .pass_env, .limits]' "$ROOT/contract.json")" \
        '["read-only","read",[".env"],["example.com"],{"A":"1"},["B"],{"wall_seconds":1.5}]'
    box "${flags[@]}" -- true
    tallybox verify --contract "$ROOT/contract.json" "$RECEIPT"
    tallybox init | box -
}

@test "arguments and variables stay literal" {
    text=$'a b "c" $HOME `d` \\ \n\t\033[0m é --flag'
    run -0 box --env "V=$text" -- sh -c 'printf "%s|%s" "$1" "$V"' sh "$text"
    same "$output" "$text|$text"
    box -- true "$text"
    same "$(field '.launch.argv[1]')" "$text"
}

@test "arguments, values and paths that are not UTF-8 are passed on byte for byte" {
    name=$'caf\xe9'
    mkdir "$ROOT/$name" "$OUT/$name"
    echo seen | tee "$OUT/$name/file" >"$ROOT/$name/$name"
    flags=(--workspace "$ROOT/$name" --read "$OUT/$name" --deny "$name" --env "V=$name")
    run -0 box "${flags[@]}" -- sh -c 'cat "$0/file" "$V" 2>&-; echo "$1" "$V" "${PWD##*/}"' "$OUT/$name" "$name"
    same "$output" $'seen\n'"$name $name $name"
    box -- true "$name"
    same "$(field '.launch.argv[1]')" 'caf\xe9'
    tallybox init "${flags[@]}" -- echo "$name" >"$ROOT/contract.json"
    same "$(jq -c '.command[1]' "$ROOT/contract.json") $(box "$ROOT/contract.json")" '{"hex":"636166e9"} '"$name"
    for digits in '""' '"6"' '"6100"' '"zz"' 7; do
        run box_contract "{command: [\"echo\", {hex: $digits}]}"
        refused invalid_contract "/command/1/hex"
    done
    run box --allow "$name" -- true
    refused invalid_contract "not UTF-8"
}

@test "the child gets only the named variables, and the receipt only their names" {
    run -0 env SECRET=hunter2 PASSED=swordfish LC_TIME=C TZ=UTC tallybox run --receipt "$RECEIPT" \
        --env PASSED --env UNSET -- env
    same "$(cut -d= -f1 <<<"$output" | grep -vi proxy | sort | xargs)" "HOME LC_TIME PASSED PATH TMPDIR TZ USER"
    contains "$output" PASSED=swordfish
    same "$(field '.launch.env_names | index("PASSED") != null')" true
    lacks "$(field .)" swordfish
}

@test "stdin is inherited, or closed, and only one reader may claim it" {
    same "$(echo piped | box -- cat)" piped
    contract '{command: ["cat"], stdin: "closed"}'
    same "$(echo piped | box "$ROOT/contract.json")" ""
    contract '{command: ["cat"], stdin: "inherit"}'
    run box - <"$ROOT/contract.json"
    refused invalid_contract "came from stdin"
}

@test "a byte-order mark and CRLF work" {
    printf '\xef\xbb\xbf{\r\n"$schema": "x",\r\n"version": 1,\r\n"command": ["echo", "fine"]\r\n}\r\n' >c.json
    run -0 box c.json
    same "$output" fine
}

@test "UTF-16 is named, with or without its mark" {
    for encoding in UTF-16 UTF-16LE UTF-16BE; do
        echo '{"version": 1, "command": ["true"]}' | iconv -t "$encoding" >c.json
        run box c.json
        refused invalid_contract UTF-16
        contains "$output" UTF-8
    done
}

@test "mistakes of syntax get the place, the cause and the fix" {
    bad $'{"version": 1,\n// why\n"command": ["true"]}' "line 2" comment remove
    bad $'{"version": 1,\n"command": ["true"],\n}' "line 2" comma remove
    bad '{"version": 1, "command": ["true",]}' "line 1" comma
    bad "{'version': 1}" "line 1" "double quotes"
    bad '{"version": 1, "command": ["true"]} {}' "line 1" after
    bad '{"version": 1, "version": 1, "command": ["true"]}' /version duplicate
    bad '{"version": 1, "command": ["a\u0000b"]}' 'u0000'
    bad $'{"version": 1, "command": ["\xff"]}' UTF-8
    bad '' empty
}

@test "mistakes of meaning get the pointer, the cause and the fix" {
    bad '{"version": 1, "comand": ["true"]}' /comand 'did you mean "command"'
    bad '{"version": 1, "Command": ["true"]}' /Command 'did you mean "command"'
    bad '{"version": 1, "command": "make test"}' /command '["make", "test"]'
    bad '{"version": 1, "command": ["true"], "limits": {"wall_seconds": "9"}}' /limits/wall_seconds quotes
    bad '{"version": 1, "command": ["true"], "limits": {"processes": 1.5}}' /limits/processes whole
    bad '{"version": 1, "command": ["true"], "boundary": {"grants": [{"path": "a", "access": "rw"}]}}' \
        /boundary/grants/0/access read write
    bad '{"version": 1, "command": ["true"], "boundary": {"include": ["../x"]}}' /boundary/include
    bad '{"version": 1, "command": ["true"], "boundary": {"policy": "read-only", "include": ["workspace-write"]}}' /boundary/include
    bad '{"version": 2, "command": ["true"]}' /version
    bad '{"command": ["true"]}' version
    bad '{"version": 1}' '"command" and "agent"'
}

@test "input past the limits is refused, and an endless one is not read to its end" {
    run box - < <(yes)
    refused invalid_contract "1 MiB"
    bad "$(printf '[%.0s' {1..5000})" 64
    contract '{command: ["true"], boundary: {grants: [range(10001) | {path: "\(.)", access: "read"}]}}'
    run box "$ROOT/contract.json"
    refused invalid_contract 10,000
}

@test "flags cannot alter a contract file, and mistakes among them leave a receipt" {
    contract '{command: ["touch", "ran"]}'
    run box --write "$OUT" "$ROOT/contract.json"
    refused invalid_contract "--write cannot alter"
    run box "$ROOT/contract.json" -- true
    refused invalid_contract "not both"
    run box --timout 3 -- touch ran
    refused invalid_contract "did you mean --timeout"
    run box --timeout 3s -- touch ran
    refused invalid_contract "plain number"
    run box --boundary b.json --read /usr -- touch ran
    refused invalid_contract "--read cannot alter"
    run box --agent pi --prompt task
    refused invalid_contract "add --model"
    run box make
    refused invalid_contract "goes after --"
    [ ! -e ran ]
}

@test "a defaulted workspace of the home or / is refused, and a named one is not" {
    for folder in "$HOME" /; do
        cd "$folder"
        run box -- true
        refused invalid_contract --workspace
    done
    box --workspace "$HOME" -- touch made
    [ -e "$HOME/made" ]
}

@test "a hostile message reaches the terminal as text" {
    run box --read $'/absent\033]0;title\a' -- true
    refused path_missing /absent
    lacks "$output" $'\033'
}

@test "the command's own status and signal are passed on, and the receipt tells them from a refusal" {
    run -125 box -- sh -c 'exit 125'
    ended failed exit_status
    same "$output$(field .exit)" '{"code":125,"signal":null}'
    run -139 box -- sh -c 'kill -SEGV $$'
    ended failed signal
    same "$(field .exit.signal)" 11
}

@test "the receipt's times enclose the command" {
    local now='date -u +%Y-%m-%dT%H:%M:%S.%3NZ' before during
    before=$($now)
    during=$(box -- sh -c "sleep 0.01; $now; sleep 0.01")
    printf '%s\n' "$before" "$(field .started_at)" "$during" "$(field .finished_at)" "$($now)" | LC_ALL=C sort -c
}

@test "the receipt names what ran and what it printed" {
    box -- sh -c 'printf out; printf error >&2' >/dev/null 2>&1
    same "$(field '.stdout | [.bytes, .sha256, .truncated]')" "[3,\"$(printf out | sha256sum | cut -c-64)\",false]"
    same "$(field .stderr.bytes)" 5
    same "$(field '.launch.executable | "\(.sha256)  \(.path)"')" "$(sha256sum "$(realpath /bin/sh)")"
    same "$(field '[.launch.cwd, .network, .changes, .usage, .agent]')" "[\"$WS\",[],null,null,null]"
    cmp "$RECEIPT" "$HOME/.local/state/tallybox/runs/$(field .run_id)/receipt.json"
    same "$(stat -c %a "$HOME/.local/state/tallybox/runs/$(field .run_id)")" 700
}
