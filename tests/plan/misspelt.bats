#!/usr/bin/env bats
# A check or set-up whose program is missing is refused before anything runs.
# shellcheck disable=SC2016,SC2030,SC2031,SC2154

load ../support/common

@test "a misspelt check or set-up is refused, with the nearest name on PATH" {
    for script in pyhton3 ' A=1 B="x y" C=$HOME pyhton3 -m pytest' 'pyhton3&&true' 'pyhton3 | cat'; do
        for flag in --accept --setup; do
            run -127 box "$flag" "$script" -- touch ran
            ended refused executable_missing
            contains "$output" '"pyhton3", is not on PATH; did you mean "python3"?'
        done
    done
    run -127 box --accept zzqqzzqq -- touch ran
    contains "$output" "is not on PATH; install it"
    run -127 box --setup true --accept zzqqzzqq -- touch ran
    [ ! -e ran ]
}

@test "a check's program outside the boundary is refused, with the grant that it needs" {
    install -D /bin/true "$OUT/bin/checker"
    PATH=$PATH:$OUT/bin run box --accept 'checker -q' -- true
    refused boundary_required "--read $OUT/bin/checker"
}

@test "a script is not refused where the name may be something else, or may come later" {
    for script in 'cd . && absent' 'if absent; then :; fi' 'f() { :; }; f' 'f () { :; }; f' './absent.sh' \
        '.venv/bin/absent' 'absent || true' 'PATH=bin absent' 'A=$(echo x y) true' 'A="$(echo "x y")" true' \
        'A=x\ y true' '$RUNNER x' 'abs"ent"' '! absent' '(absent)' '2>&1 true' '# absent' 'A=1' '. ./absent' \
        'A=1;B=2 true' 'command -v absent' 'ulimit -n 99'; do
        tallybox plan --accept "$script" -- true >/dev/null || same "$script" planned
    done
    install -D -m 644 /dev/null bin/broken
    PATH=$PATH:$WS/bin tallybox plan --accept broken -- true
}

@test "a check may name a program that the set-up installs in the workspace or the home" {
    git init -q .
    echo /tools >.gitignore
    for directory in "$WS/tools" "$HOME/.local/bin"; do
        install="mkdir -p $directory && cp /bin/true $directory/checker"
        PATH=$PATH:$directory run -127 box --accept checker -- true
        PATH=$PATH:$directory box --setup "$install" --accept checker -- true
        for program in checker "$directory/checker"; do
            contract '{command: ["true"], setup: {command: ["sh", "-c", $install]}, accept: {command: [$program]}}' \
                --arg install "$install" --arg program "$program"
            PATH=$PATH:$directory box "$ROOT/contract.json"
        done
    done
}
