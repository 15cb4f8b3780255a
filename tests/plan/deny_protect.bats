#!/usr/bin/env bats
# Denied and protected paths, and tallybox's own files.
# shellcheck disable=SC2016

load ../support/common

@test "a denied file can be neither read, written, replaced nor linked" {
    echo secret >.env
    for attempt in 'cat .env' 'echo x >.env' 'rm .env' 'mv .env other' 'ln .env other' 'chmod 644 .env'; do
        run ! box --deny .env -- sh -c "$attempt"
        ended failed exit_status
        lacks "$output" secret
    done
    same "$(cat .env) $(ls -A)" "secret .env"
}

@test "a write into a denied folder is an error, and deny beats a grant inside it" {
    mkdir -p keys/inner && echo secret >keys/inner/file
    run ! box --deny keys -- touch keys/new
    run ! box --deny keys --write keys/inner -- cat keys/inner/file
    same "$(ls keys)" inner
}

@test "a denied tree of 3,500 files is one mount" {
    mkdir big && (cd big && seq 3500 | xargs touch)
    same "$(box --deny big -- grep -c "$WS/big" /proc/self/mountinfo)" 1
}

@test "renaming a parent does not free a denied or protected name" {
    mkdir -p a/b && echo secret >a/b/token && echo old >a/b/rules
    contract '{command: ["sh", "-c", "! mv a/b a/c && ! mv a c && touch a/b/free"],
        boundary: {deny: ["a/b/token"], protect: ["a/b/rules"]}}'
    box "$ROOT/contract.json"
    same "$(find . -type f | sort | xargs)" "./a/b/free ./a/b/rules ./a/b/token"
}

@test "protected paths are read-only unless a grant names them" {
    mkdir .claude && echo old | tee .claude/settings.json .envrc >Makefile
    run -0 box_contract '{command: ["sh", "-c", "exec 2>&-; for f in .claude/* .claude/new .envrc Makefile; do
        echo new >>$f || echo kept; done; rm .envrc; cat .envrc"], boundary: {protect: ["Makefile"]}}'
    same "$(xargs <<<"$output")" "kept kept kept kept old"
    box --write .claude -- touch .claude/new
}

@test "a protected or denied dotfile that is a link works, and cannot be swapped" {
    mkdir config && echo old | tee config/envrc >config/env
    ln -s config/envrc .envrc && ln -s config/env .env && ln -s "$OUT/absent" .mcp.json
    run -0 box --deny .env -- sh -c 'exec 2>&-; cat .envrc .env config/env; echo new >.envrc
        rm .envrc .env .mcp.json; ln -sfn /tmp .envrc; mv config moved; true'
    same "$output $(readlink .envrc .env .mcp.json | xargs) $(<.envrc)" "old config/envrc config/env $OUT/absent old"
}

@test "denying the home or /tmp leaves the private ones, and what cannot be denied is refused" {
    box --deny "$HOME" --deny /tmp -- sh -c 'touch ~/a /tmp/b'
    for path in /proc/cpuinfo /dev/zero; do
        run box --deny "$path" -- true
        refused enforcement_unavailable "$path"
    done
    ln -s .envrc .envrc
    run box -- true
    refused path_missing .envrc
}

@test "an absent denied path gets no placeholder; created, it is moved aside and the run rejected" {
    same "$(box --deny .env -- ls -A)" ""
    run -123 box --deny .env -- sh -c 'echo x >.env; mkdir .vscode'
    ended rejected protected_path_created
    id=$(field .run_id)
    same "$(echo .[ev]*)" ".env.tallybox-$id .vscode.tallybox-$id"
}

# loses CHANGE: the host makes that change to a/b/token during a run.
loses() {
    rm -rf a ready && mkdir -p a/b && echo old >a/b/token
    start_box --deny a/b/token -- sh -c "$WAITER"
    eventually test -e ready
    sh -c "$1"
    finishes 124
    ended stopped protection_lost
}

@test "the run stops if the host replaces a masked path, in any way" {
    loses 'echo new >a/b/next && mv a/b/next a/b/token'
    loses 'rm a/b/token && echo new >a/b/token'
    loses 'mv a/b/token a/b/old && echo new >a/b/token'
    loses 'mv a/b a/c && mkdir a/b && echo new >a/b/token'
}

@test "the host may edit a masked file in place, and work beside it" {
    echo old >token
    start_box --deny token -- sh -c "$WAITER; ! cat token"
    eventually test -e ready
    echo new >token && touch other && mv other go
    finishes 0
}

@test "the run stops if the host creates a denied path in a read grant, and the file stays" {
    start_box --read "$OUT" --deny "$OUT/token" -- sh -c "$WAITER"
    eventually test -e ready
    echo new >"$OUT/token"
    finish
    ended stopped protection_lost
    same "$(ls "$OUT")" token
}

@test "the signing key and the state are hidden, whatever is granted" {
    box -- true
    key=$HOME/.config/tallybox/key
    before=$(cat "$key" "$key.pub")
    for path in "$HOME" "$HOME/.config/tallybox" "$key" /; do
        run -0 box --write "$path" -- sh -c "exec 2>&-; cat $key $HOME/.local/state/tallybox/runs/*/*
            echo x >$key.pub; mv $HOME/.config $HOME/moved; true"
        same "$output" ""
    done
    same "$(cat "$key" "$key.pub")" "$before"
    tallybox keygen own
    run -0 box --key own -- sh -c '! cat own && ! echo x >own.pub'
    tallybox verify --key own.pub "$RECEIPT"
}

@test "a run signed with another key cannot plant a default key" {
    tallybox keygen "$OUT/key"
    run ! box --key "$OUT/key" --write "$HOME" -- sh -c "mkdir -p $HOME/.config/tallybox; echo x >$HOME/.config/tallybox/key"
    [ ! -e "$HOME/.config/tallybox/key" ]
}

@test "the contract file and tallybox's own programs are read-only, whatever is granted" {
    echo '{"version": 1, "command": ["sh", "-c", "! echo x >>c.json && ! rm c.json && cat c.json"]}' >c.json
    same "$(box c.json 2>/dev/null)" "$(<c.json)"
    cp -r "$TALLYBOX_PREFIX" prefix
    prefix/bin/tallybox run -- sh -c 'cd prefix; ! rm bin/tallybox && ! rm libexec/tallybox/tallybox-net &&
        ! touch share/tallybox/policies/new.json && touch free'
}
