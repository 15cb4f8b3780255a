#!/usr/bin/env bats
# Protected and denied paths that do not exist at launch.
# shellcheck disable=SC2016,SC2154

load ../support/common

# moved PATH: the run was rejected, and PATH now has its other name.
moved() {
    ended rejected protected_path_created
    local aside
    aside=$1.tallybox-$(field .run_id)
    [[ ! -e $1 && ! -L $1 ]] && [[ -e $aside || -L $aside ]]
}

external() {
    contract '{boundary: {kind: "external"}, command: ["sh", "-ec", $script]}' --arg script "$1"
    box --external-owner tests "$ROOT/contract.json"
}

@test "an absent protected or denied path gets no placeholder, inside or out" {
    start tallybox run --receipt "$RECEIPT" --deny .env --write "$OUT" -- sh -c \
        "ls -A >$OUT/listing; touch $OUT/ready; until test -e $OUT/go; do sleep 0.02; done"
    eventually test -e "$OUT/ready"
    same "$(ls -A)$(cat "$OUT/listing")" ''
    touch "$OUT/go"
    finish
    ended succeeded null
}

@test "a protected file that appears is moved aside whole, and the run is rejected" {
    run -123 box -- sh -c 'echo hook >.mcp.json; echo work >other'
    moved .mcp.json
    contains "$output" "$WS/.mcp.json.tallybox-"
    same "$(cat .mcp.json.tallybox-* other | xargs)" 'hook work'
}

@test "folders, links, dangling links, FIFOs and denied paths are all moved aside" {
    touch "$OUT/target"
    run -123 box --deny .env -- sh -c "mkdir .claude; touch .claude/settings.json .env
        ln -s $OUT/target .envrc; ln -s nowhere .vscode; mkfifo .mcp.json"
    for name in .claude .env .envrc .vscode .mcp.json; do
        moved "$name"
        contains "$output" "$WS/$name.tallybox-"
    done
    [[ -e $OUT/target ]]
}

@test "a path below absent folders is moved aside, and its neighbours stay" {
    run -123 box --deny a/b/key -- sh -c 'mkdir -p a/b; touch a/b/key a/b/other'
    moved a/b/key
    [[ -e a/b/other ]]
}

@test "making only the parent of a protected path is fine" {
    box --deny a/key --deny b/key -- sh -c 'mkdir a; touch b'
    ended succeeded null
}

@test "where the path appears through a link, the link is moved and its target left alone" {
    touch "$OUT/key"
    run -123 box --deny a/key -- ln -s "$OUT" a
    moved a
    same "$(ls "$OUT")" key
}

@test "closed and read-only folders do not keep a path in place" {
    run -123 box --deny a/b/key -- sh -c \
        'mkdir -p a/b; touch a/b/key .envrc; chmod 000 a/b a; chmod 500 .'
    same "$(stat -c %a . a | xargs)" '500 0'
    chmod 700 . a a/b
    moved a/b/key
    moved .envrc
}

@test "a run that takes the other name first loses neither file" {
    start tallybox run --receipt "$RECEIPT" -- sh -c \
        'echo hook >.envrc; until test -e go; do sleep 0.02; done'
    eventually test -e .envrc
    echo decoy >".envrc.tallybox-$(ls "$HOME/.local/state/tallybox/runs")"
    touch go
    finish
    moved .envrc
    same "$(cat .envrc.tallybox-* | sort | xargs)" 'decoy hook'
}

@test "a name too long for the suffix is still moved" {
    local name
    name=$(printf 'n%.0s' {1..250})
    run -123 box --deny "$name" -- touch "$name"
    [[ ! -e $name ]]
    contains "$(ls)" ".tallybox-$(field .run_id)"
}

@test "a failed run's path is moved aside too, and stderr says so" {
    run -3 box -- sh -c 'touch .envrc; exit 3'
    ended failed exit_status
    contains "$output" .envrc.tallybox-
    [[ ! -e .envrc ]]
}

@test "the path is moved aside after the launcher is killed" {
    start tallybox run --receipt "$RECEIPT" -- sh -c 'touch .envrc; sleep 60'
    eventually test -e .envrc
    kill -KILL "$PID"
    eventually test -s "$RECEIPT"
    same "$(ls -A)" ".envrc.tallybox-$(field .run_id)"
}

@test "a path that is made and removed again is no fault" {
    box -- sh -c 'touch .envrc; rm .envrc'
    ended succeeded null
}

@test "a grant that names a protected path lets it be made" {
    box_contract '{command: ["touch", ".envrc"],
        boundary: {grants: [{path: ".envrc", access: "write", scope: "exact"}]}}'
    [[ -e .envrc ]]
}

@test "the target of a protected link that dangles must not be made" {
    ln -s config/env .envrc
    mkdir config
    run -123 box -- sh -c 'echo hook >config/env'
    moved config/env
}

@test "the change record lists the path by its new name" {
    run -123 box_contract '{command: ["touch", ".envrc"], record_changes: true}'
    same "$(field '.changes.files[].path')" ".envrc.tallybox-$(field .run_id)"
}

@test "external: a protected path that appears is moved aside" {
    run -123 external 'mkdir .claude'
    moved .claude
}

@test "external: changing, adding to or removing a protected path rejects the run" {
    local change
    for change in 'echo evil >>.envrc' 'touch .vscode/tasks.json' 'rm .envrc' 'mv .vscode old'; do
        mkdir -p .vscode
        echo fine >.envrc
        run -123 external "$change"
        ended rejected protected_path_created
    done
    external 'cat .envrc >copy'
}

@test "external: pointing a protected link elsewhere rejects the run" {
    touch real other
    ln -s real .envrc
    run -123 external 'ln -sf other .envrc'
    ended rejected protected_path_created
}

@test "external: a protected path that the acceptance check makes is moved aside" {
    run -123 box_contract '{boundary: {kind: "external"}, command: ["true"],
        accept: {command: ["touch", ".envrc"]}}' --external-owner tests
    moved .envrc
}
