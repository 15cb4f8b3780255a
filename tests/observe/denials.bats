#!/usr/bin/env bats
# The receipt's `denials`, and `why`.
# shellcheck disable=SC2016,SC2030,SC2031,SC2154

load ../support/common

watched() {
    box --observe denials "$@"
}

# denials: those that are not routine, with $ROOT left out.
denials() {
    field '.denials[] | select(.routine | not) | "\(.access) \(.path) \(.cause)"' | sed "s|$ROOT/||"
}

required() {
    field '.required.grants[]? | "\(.access) \(.path) \(.scope)"' | sed "s|$ROOT/||"
}

# passes_after_expand SCRIPT: it fails, `expand` takes `required` as it stands, and then it passes.
passes_after_expand() {
    echo '{}' >"$ROOT/boundary.json"
    run ! watched --boundary "$ROOT/boundary.json" -- sh -c "$1"
    same "$(<"$ROOT/boundary.json")" '{}'
    field .required | tallybox expand "$ROOT/boundary.json" --revision 0
    box --boundary "$ROOT/boundary.json" -- sh -c "$1"
}

@test "a failure names the hidden file and its flag, and not what is absent on the host too" {
    echo data >"$OUT/a file"
    run -1 watched -- sh -c 'cat ../out/absent /etc/shadow; cat "../out/a file"; cat "../out/a file"'
    ended failed exit_status
    contains "$output" "allow it with --read '$OUT/a file'"
    same "$(field '[.commands, (.denials[] | select(.routine | not))]')" \
        "[null,{\"path\":\"$OUT/a file\",\"access\":\"read\",\"cause\":\"not_granted\",\"routine\":false,\"count\":2}]"
    same "$(required)" "read out/a file exact"
    contains "$(tallybox show)" "Refused    read $OUT/a file  (not granted)"
    contains "$(tallybox show)" "Needs      --read '$OUT/a file'"
}

@test "denials never change the outcome, and a run that succeeds requires nothing" {
    touch "$OUT/file"
    run -0 watched -- sh -c '[ ! -e ../out/file ]'
    same "$output|$(denials)|$(field .required)" "|read out/file not_granted|null"
}

@test "expand takes what was required, and the run then passes" {
    mkdir "$OUT"/{tools,results,real,bin} "$ROOT/links"
    echo data | tee "$OUT/input" "$OUT/old" "$OUT/real/file" .envrc >/dev/null
    cp /bin/true "$OUT/tools/check"
    ln -s "$OUT/real" "$ROOT/links/current"
    ln -s "$OUT/real/file" "$ROOT/links/file"
    ln -s "$ROOT/links/file" own-link
    ln -s /bin/true "$OUT/bin/true"
    for script in 'cat ../out/input' "$OUT/tools/check" 'cd ../out/tools' 'echo x >../out/results/new' \
        'echo x >>../out/input' 'mkdir ../out/results/folder' "cat $ROOT/links/current/file" 'cat own-link' \
        "$OUT/bin/true" 'echo x >>.envrc' "python3 -c 'import os; os.remove(\"$OUT/old\")'"; do
        echo "$script"
        passes_after_expand "$script"
    done
}

@test "a write to a folder that is granted for reading asks for writing" {
    run -1 watched --read "$OUT" -- touch "$OUT/new"
    same "$(required)" "write out subtree"
    # `expand` would refuse this one.
    run -1 watched --policy read-only -- touch new
    contains "$output" "allow it with --write $WS"
    same "$(field .required)" null
}

@test "routine probing does not bury the cause" {
    mkdir -p "$HOME/.config/git" "$HOME/.local/lib/python3."{9,10,11,12,13}/site-packages "$OUT/many"
    touch "$HOME"/{.gitconfig,.config/git/config,.bashrc} "$ROOT/.editorconfig" "$OUT"/{settings,optional} \
        "$OUT/many/"{1..30}
    cat >work.py <<END
import os, subprocess
subprocess.run("test -e $OUT/optional; for i in \$(seq 30); do test -e $OUT/many/\$i; done; true", shell=True)
try:
    open("$OUT/settings")
finally:
    subprocess.run("git config --list >/dev/null; true", shell=True)
    os.path.exists("../.editorconfig"), os.path.exists("$HOME/.bashrc")
END
    run -1 watched -- python3 work.py
    same "$(field '.denials[0].path')" "$OUT/settings"
    same "$(required)" "read out/settings exact"
    contains "$(field '.denials[] | select(.routine).path')" "$HOME/.gitconfig"
    run -0 tallybox show
    lacks "$output" .gitconfig
    contains "$output" "paths that programs routinely look for"
}

@test "a routine path is suggested when it is named, or when nothing else explains the failure" {
    printf '[user]\nname = Test\n' >"$HOME/.gitconfig"
    passes_after_expand 'git config user.name'
    run -1 watched -- cat "$HOME/.gitconfig"
    same "$(denials)" "read home/.gitconfig not_granted"
    run -1 watched -- sh -c 'git config --list >/dev/null; git version; exit 1'
    same "$(field .required)" null
}

@test "credentials get a warning and no suggestion, also through a link or a folder around them" {
    mkdir -p "$HOME/.ssh" "$HOME/.config/gh" "$OUT/vault"
    touch "$HOME/.ssh/id" "$HOME/.config/gh/hosts.yml" "$OUT/vault/config" "$OUT/server.key"
    ln -s "$HOME/.ssh/id" innocent
    ln -s "$OUT/vault" "$HOME/.aws"
    run -2 watched -- sh -c 'cat innocent ../out/vault/config ../out/server.key; ls ~/.config'
    same "$(denials | sort)" "read home/.config credential
read home/.ssh/id credential
read out/server.key credential
read out/vault/config credential"
    same "$(field .required)" null
    lacks "$output" --read
    run -0 tallybox show
    contains "$output" "read $HOME/.ssh/id  (warning: it may hold credentials, so no grant is suggested)"
    lacks "$output" Needs
}

@test "what no grant can meet is listed, and left out of required" {
    touch secret "$OUT"/{low,high}
    jq -n --arg ws "$WS" --arg low "$OUT/low" \
        '{version: 1, boundary: {grants: [{path: $ws, access: "write"}, {path: $low, access: "read"}]}}' >"$ROOT/ceiling.json"
    run -1 watched --deny secret --ceiling "$ROOT/ceiling.json" -- \
        cat secret ../out/low ../out/high "$HOME/.config/tallybox/key"
    same "$(denials | sort)" "read home/.config/tallybox/key never
read out/high never
read out/low not_granted
read ws/secret denied"
    same "$(required)" "read out/low exact"
}

@test "what the acceptance check could not reach is listed too" {
    touch "$OUT/expected"
    run -123 watched --observe commands --accept 'cat ../out/expected' -- true
    same "$(required) $(field .commands.count)" "read out/expected exact 1"
}

@test "the list is bounded" {
    touch "$OUT/"{1..900} "$HOME/."{1..300}
    run -1 watched -- bash -c 'for i in {1..900}; do [ -e ~/.$i ] || [ -e ../out/$i ]; done'
    same "$(field '.denials | group_by(.routine) | map(length)')" "[800,200]"
}

# agrees STATUS ACCESS PATH TEXT [FLAGS...]: why's answer, and that of a real run.
agrees() {
    run "-$1" tallybox why "${@:5}" --access "$2" "$3"
    contains "$output" "$4"
    if [[ $2 == read ]]; then run box "${@:5}" -- cat "$3"; else run box "${@:5}" -- sh -c 'echo x >>"$0"' "$3"; fi
    same "$((status != 0))" "$1"
}

@test "why names the rule that decides about a path, and a run agrees" {
    touch file secret .envrc "$OUT/file" "$HOME/.netrc"
    ln -s "$OUT/file" link
    agrees 0 write file "Allowed to write $WS/file: a policy grants write access to $WS."
    agrees 0 read /etc/passwd "a policy grants read access to /etc"
    agrees 0 write /dev/null "the run has its own /dev"
    agrees 0 read "$OUT/file" "the boundary grants read access to $OUT" --read "$OUT"
    agrees 1 write "$OUT/file" "Allow it with --write $OUT/file" --read "$OUT"
    agrees 1 read link "Allow it with --read $OUT/file"
    agrees 1 write "$OUT/new" "Allow it with --write $OUT"
    agrees 1 read secret "the boundary denies $WS/secret" --deny secret
    agrees 1 write .envrc "$WS/.envrc is protected"
    agrees 0 write .envrc "the boundary grants write access" --write .envrc
    agrees 1 write .mcp.json "$WS/.mcp.json is protected"
    agrees 1 write file "Allow it with --write $WS/file" --policy read-only
    agrees 0 write file "the boundary grants write" --policy read-only --write file
    agrees 0 write file "a policy grants write access" --stage keep
    agrees 1 read "$HOME/.config/tallybox/key" "tallybox hides its own keys" --read "$HOME"
    agrees 1 read "$HOME/.netrc" "would expose credentials"
    lacks "$(tallybox why "$HOME/.netrc")" --read
}

@test "why answers for hosts and contracts, and changes nothing" {
    run -0 tallybox why --allow '*.example.test' a.example.test:443
    same "$output" "Allowed to reach a.example.test:443: boundary.network lists *.example.test."
    run -1 tallybox why --allow '*.example.test' a.example.test:22
    contains "$output" "Allow it with --allow a.example.test:22"
    contract '{command: ["true"], boundary: {network: ["localhost:5432"], deny: ["x"]}}'
    run -0 tallybox why --contract "$ROOT/contract.json" localhost:5432
    run -1 tallybox why --contract "$ROOT/contract.json" x
    run -0 tallybox why example.test
    contains "$output" "To ask about a host, add its port"
    run -1 tallybox why $'/\e[2J'
    lacks "$output" $'\e'
    for mistake in '--access execute x' '--access write a.test:1' 'https://a.test/' '*.a.test:1' 'a.test:99999' ''; do
        read -ra words <<<"$mistake"
        run -2 tallybox why "${words[@]}"
    done
    run -125 tallybox why --read /nonexistent x
    same "$(find "$HOME" "$WS" -mindepth 1)" ""
}
