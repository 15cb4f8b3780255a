#!/usr/bin/env bats
# Packages that are hard links to a store outside the workspace, as pnpm and uv install them.
# shellcheck disable=SC2016,SC2154

load ../support/common

# link_package DIRECTORY [COUNT]: fills it with links to new files in $OUT.
link_package() {
    local number file
    mkdir -p "$1"
    for number in $(seq "${2:-1}"); do
        file=$(mktemp -p "$OUT")
        echo stored >"$file" && ln "$file" "$1/$number.js"
    done
}

store_is_whole() {
    same "$(cat "$OUT"/* | sort -u)" stored
}

@test "a direct run cannot change the store, and a write grant that names the directory can" {
    link_package node_modules/.pnpm/left@1/node_modules/left
    ln -s .pnpm/left@1/node_modules/left node_modules/left
    run -2 box -- sh -c 'echo more >>node_modules/left/1.js'
    contains "$output" "add --write $WS/node_modules"
    run ! box -- sh -c 'ln node_modules/left/1.js own && echo more >>own'
    run ! box -- sh -c 'mv node_modules moved && echo more >>moved/left/1.js'
    store_is_whole
    run -1 tallybox why --access write node_modules/left/1.js
    contains "$output" "hard links to a store"
    box --write node_modules -- sh -c 'echo more >>node_modules/left/1.js'
    same "$(xargs <"$OUT"/*)" "stored more"
}

@test "virtual environments, hoisted packages and projects two levels down are found" {
    for number in $(seq 40); do
        link_package ".venv/lib/python3.12/site-packages/p$number" 2
        link_package "apps/web/node_modules/p$number" 2
    done
    mkdir -p .venv/{bin,include,share} && touch .venv/bin/activate{,.csh,.fish,.nu,.ps1} && touch file-{1..600}
    run -0 --separate-stderr box -- sh -c 'for file in $(find . -name "*.js"); do echo more >>$file || echo kept; done'
    same "${#lines[@]}" 160
    store_is_whole
}

@test "caches beside linked packages can be made and changed, with nothing said" {
    link_package node_modules/.pnpm/left@1/node_modules/left
    link_package .venv/lib/site-packages/left && echo 'x = 1' >.venv/lib/site-packages/module.py
    mkdir node_modules/.cache && touch node_modules/.cache/old
    run -0 box -- sh -ec 'echo new >node_modules/.cache/old; mkdir -p node_modules/.vite/deps
        PYTHONPATH=.venv/lib/site-packages python3 -c "import module"'
    same "$output$(<node_modules/.cache/old)" new
    [[ -d node_modules/.vite/deps ]]
}

@test "links among a project's own files leave them writable" {
    mkdir -p node_modules/{esbuild,native} target/{debug,deps}
    touch node_modules/native/program target/deps/{1..9}
    ln node_modules/native/program node_modules/esbuild && ln target/deps/* target/debug
    box -- touch node_modules/esbuild/program target/debug/1
    touch node_modules/{esbuild,native}/{1..9}
    box -- touch node_modules/esbuild/program
}

@test "a staged run and a check change only their own copies, and a landing replaces the link" {
    link_package node_modules/left
    box --stage apply --accept 'echo checked >>node_modules/left/1.js' -- \
        sh -c 'echo more >>node_modules/left/1.js; chmod +x node_modules/left/1.js'
    same "$(xargs <node_modules/left/1.js)" "stored more"
    store_is_whole
    same "$(stat -c %a "$OUT"/*)" 600
}
