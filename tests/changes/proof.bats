#!/usr/bin/env bats
# What a staged run signs for a commit. Git itself says what the trees should be.
# shellcheck disable=SC2016,SC2030,SC2031,SC2154

load ../support/common
load ../support/git
load ../support/stage
load ../support/proof
load ../support/receipts

setup() {
    git_setup
    numbered_repository
}

EVERY_KIND='sed -i s/20/twenty/ list; chmod +x a; rm sub/b; ln -s ../a sub/link; mkdir -p new/deep
    printf "\0\1" >new/deep/binary; printf "no newline" >"new/sp ace"; mkdir "end "; touch "end /f" sub.c sub0 "$(printf "n\377\n\"")"'

@test "openssl and cosign accept the envelope in the trailer, and its digests lead to the receipt and contract" {
    use_checker cosign
    box_contract '{stage: "keep", command: ["sed", "-i", "s/20/twenty/", "list"], accept: {command: ["grep", "-q", "twenty", "list"]}}'
    tallybox apply --branch fix
    envelope_of fix >"$ROOT/proof.json"
    same "$(jq -c . "$ROOT/proof.json")" "$(field .stage.proof)"
    openssl_accepts "$ROOT/proof.json" "$HOME/.config/tallybox/key.pub"
    printf '%s\n' 'diff --git a/list b/list' ' 19' -20 +twenty ' 21' >"$ROOT/lines"
    cosign verify-blob-attestation --key "$HOME/.config/tallybox/key.pub" --signature "$ROOT/proof.json" \
        --type urn:tallybox:proof:v1 --insecure-ignore-tlog "$ROOT/lines"
    same "$(proof .contract_sha256 fix)  -" "$(sha256sum <"$ROOT/contract.json")"
    same "$(proof .receipt_sha256 fix)  -" \
        "$(tallybox verify "$RECEIPT" | sed 's/"proof":{[^]]*]}/"proof":null/' | tr -d '\n' | sha256sum)"
    same "$(proof '[.outcome, .kind, .check.command, .check.passed]' fix)" '["succeeded","managed","grep -q twenty list",true]'
}

@test "a receipt cannot pass for a proof, nor a proof for a receipt" {
    proven 'touch new' fix
    envelope_of fix >"$ROOT/proof.json"
    run -2 tallybox verify "$ROOT/proof.json"
    statement_of "$ROOT/proof.json" | jq -c '.predicateType = "urn:tallybox:receipt:v1"' |
        seal "$HOME/.config/tallybox/key" >"$ROOT/other.json"
    git switch -q fix
    git commit -q --amend -m x -m "Tallybox-Proof: $(<"$ROOT/other.json")"
    gate 2 main..fix 'its type is'
}

@test "the trailer stays under 2,000 bytes, and has no local path" {
    local check name
    name=$(printf 'n%.0s' {1..150})
    check="true $WS/a '$HOME/my files/x' -I$OUT PATH=$ROOT/b:$ROOT/c file://$ROOT/d 2>/dev/null a/b http://x/y $(printf '\x01%.0s' {1..3000})"
    run staged "mkdir .vscode; for n in \$(seq 300); do touch .vscode/$name\$n; done" --accept "$check"
    tallybox apply --write .vscode --branch fix
    (($(git log -1 --format=%B fix | grep ^Tallybox-Proof | wc -c) < 2000))
    same "$(proof .held_count)" 300
    run staged 'touch new' --accept "${check% *}"
    same "$(proof .check.command)" "true .../a '.../x' -I.../out PATH=.../b:.../c file://.../d 2>/dev/null a/b http://x/y"
    lacks "$(proof .)" "${ROOT##*/}"
}

@test "the trees are git's for every kind of change" {
    exact_and_rebased "$EVERY_KIND"
    trees_are_gits "$EVERY_KIND"
    git add -A && git commit -qm all
    exact_and_rebased 'rm -r new sub/link a; echo file >new; mkdir a; touch a/b; ln -sf a list; printf "\0" >sub0'
}

@test "the trees are git's with SHA-256 ids, index version 4 and a sparse index" {
    cd "$OUT" && WS=$OUT numbered_repository --object-format=sha256
    git update-index --index-version 4
    exact_and_rebased "$EVERY_KIND"
    commit far/away/file
    git sparse-checkout set --sparse-index sub
    exact_and_rebased 'echo more >>sub/b'
}

@test "the trees hold what is uncommitted, but not what git ignores or the run could not see" {
    commit .gitignore '*.log'
    commit denied/file
    echo edited >a && rm sub/b && mkdir -p new/empty logs && touch new/file logs/x.log intended staged
    git add -N intended && git add staged
    trees_are_gits 'echo more >>list; echo more >>new/file'
    git add -A && git commit -qm all
    echo edited >denied/file && touch denied/new
    proven 'echo again >>list' fix --deny denied
    gate 0 main..fix exactly
}

@test "an unmerged file counts as it stands" {
    git switch -qc side && commit a theirs && git switch -q main && commit a ours
    run ! git merge side
    trees_are_gits 'touch new'
}

@test "a patch whose old file is not known has no proof" {
    head -c 9M /dev/zero >large
    start_paused 'echo run >>large' '' --stage keep
    echo host >>large
    resume
    same "$(field '.stage | [.files[0].host_changed, .proof]')" '[true,null]'
}

@test "an edit that git's own metadata hides still counts as another base" {
    git update-index --assume-unchanged a
    git update-index --skip-worktree sub/b
    for file in a sub/b; do
        cp -p "$file" "$ROOT/kept" && sed -i y/ab/xy/ "$file" && touch -r "$ROOT/kept" "$file"
        proven 'touch new' "fix-$file"
        gate 1 "main..fix-$file" 'another base'
        cp "$ROOT/kept" "$file"
    done
    proven 'touch new' fix
    gate 0 main..fix exactly
}

@test "the trees are those that the check saw, whatever the host did before or does after" {
    start_paused 'echo more >>list' '' --stage keep --accept true
    commit a meanwhile
    resume
    same "$(proof .base_tree)" "$(git rev-parse 'HEAD^{tree}')"
    echo dirty >a
    dirty=$(working_tree)
    start_box --stage keep --read "$OUT" --accept "echo by-check >sub/b; until [ -e $OUT/clean ]; do echo waiting; sleep 0.02; done" -- touch new
    eventually sh -c 'grep -qs waiting "$HOME"/.local/state/tallybox/runs/*/accept.stdout'
    git checkout -q a && touch "$OUT/clean"
    finishes 0
    same "$(proof .base_tree)" "$dirty"
    tallybox apply --branch fix "$RECEIPT"
    gate 1 main..fix 'another base'
}

@test "a patch that was merged with the host's edit has the merged lines" {
    for flags in --stage=apply '--stage=keep --accept=true'; do
        rm -f "$OUT"/*
        # shellcheck disable=SC2086
        start_paused 'sed -i s/^20/x20/ list' '' $flags
        sed -i s/^17/y17/ list && git commit -qam meanwhile
        resume
        git checkout -q list
        tallybox apply --branch fix "$RECEIPT"
        gate 0 main..fix exactly
        git branch -qD fix && git reset -q --hard HEAD^
    done
}

@test "so has one that was merged only as it landed" {
    start_paused 'sed -i s/^20/x20/ list' '' --stage apply
    exec {lock}<"$(echo "$HOME"/.local/state/tallybox/applying/*)"
    flock "$lock"
    touch "$OUT/go"
    eventually compgen -G "$HOME/.local/state/tallybox/runs/*/changes.patch"
    sed -i s/^17/y17/ list && git commit -qam meanwhile
    exec {lock}<&-
    finishes 0
    same "$(proof '"\(.base_tree) \(.tree)"')" "$(git rev-parse 'HEAD^{tree}') $(working_tree)"
}

@test "a variable's value in the check is masked in the proof too" {
    TOKEN=made-up-value-1234 proven 'touch new' fix --env TOKEN --accept 'test $TOKEN = made-up-value-1234'
    same "$(proof .check.command fix)" 'test $TOKEN = ${TOKEN}'
}

@test "CRLF, ident and encodings are stored as git stores them" {
    printf 'one\r\ntwo\r\n' >legacy && git add legacy && git commit -qm legacy
    commit .gitattributes $'* text=auto\n*.bat eol=crlf\n*.c ident\n*.u16 working-tree-encoding=UTF-16LE eol=lf\nlist -diff'
    printf 'one\r\n' | tee sub/x.bat >saved && echo '$Id$' >x.c && echo one | iconv -t UTF-16LE >x.u16
    git add . 2>/dev/null && git commit -qm files && rm x.c && git checkout -q x.c
    local script='for f in legacy sub/x.bat saved new.bat; do printf "more\r\n" >>$f; done
        echo more >>x.c; echo more >>list; printf "m\0\n\0" >>x.u16'
    exact_and_rebased "$script"
    touch sub/x.bat saved legacy
    trees_are_gits "$script"
}

@test "core.autocrlf, core.fileMode and the attributes outside the tree count too" {
    git config core.autocrlf true && git config core.fileMode false && git config core.safecrlf false
    rm list && git checkout -q list && chmod +x list a
    exact_and_rebased 'printf "more\r\n" >>list'
    exact_and_rebased 'printf "more\r\n" >>list; chmod +x sub/b'
    git config core.autocrlf false && rm list && git checkout -q list
    echo '*.one text' >.git/info/attributes
    install -D /dev/stdin "$HOME/.config/git/attributes" <<<'*.two text'
    exact_and_rebased 'printf "x\r\n" | tee x.one x.two >x.three'
    trees_are_gits 'printf "x\r\n" | tee x.one x.two >x.three'
}

@test "a file of Git LFS is committed as its pointer, and its contents are in the store" {
    newer_git
    git lfs install --local --skip-repo >/dev/null
    git lfs track '*.big' >/dev/null
    seq 100 >old.big && git add . && git commit -qm big
    exact_and_rebased 'seq 200 >old.big; seq 300 >new.big' "${RUN_FLAGS[@]}"
    tallybox apply --branch fix "$RECEIPT"
    contains "$(git show fix:new.big)" 'oid sha256:'
    git switch -q fix
    same "$(<new.big)" "$(seq 300)"
}

@test "where a filter changes the lines, only --force commits them, and without a proof" {
    git config filter.upper.clean 'tr a-z A-Z'
    commit .gitattributes '*.up filter=upper'
    staged 'echo word >x.up'
    run -1 tallybox apply --branch fix
    contains "$output" 'tallybox apply --branch fix --force'
    run -0 tallybox apply --branch fix --force
    contains "$output" 'no proof'
    same "$(git show fix:x.up)" WORD
    gate 1 main..fix 'it has no proof'
}

@test "a workspace below the root, a linked worktree and the external kind give the repository's trees" {
    commit 'sub/é "dir /f'
    commit .gitattributes '*.txt text'
    cd sub
    exact_and_rebased 'echo more >>b; printf "x\r\n" >new.txt; for f in */f; do echo more >>"$f"; done'
    git worktree add -q -b other "$OUT/linked" && cd "$OUT/linked"
    proven 'touch new' linked
    gate 0 main..linked exactly
    cd "$WS"
    external_run keep 'echo more >>list'
    tallybox apply --branch outer
    gate 1 main..outer '--allow-kind external'
    gate 0 main..outer exactly --allow-kind external
}

@test "a changed submodule is another base, and a patch inside one has no proof and no commit" {
    repository "$MAIN"
    git submodule add -q "$MAIN" module && git commit -qm module
    exact_and_rebased 'touch new'
    for change in 'echo x >a' 'touch untracked' 'echo x >a && git add a' 'git checkout -q HEAD^' 'rm a'; do
        (cd module && eval "$change")
        staged 'touch new'
        same "$change: $(proof .base_tree)" "$change: null"
        (cd module && git reset -q --hard && git clean -qf && git checkout -q main)
    done
    staged 'echo x >module/a'
    same "$(field .stage.proof)" null
    run -1 tallybox apply --branch fix
    contains "$output" 'in a submodule'
}

@test "with much that is untracked the base is unknown, and outside a repository there is no proof" {
    too_large data/huge
    proven 'echo more >>list' fix
    same "$(proof .base_tree)" null
    gate 0 main..fix 'another base' --allow-rebased
    cd "$OUT" && staged 'touch new'
    same "$(field .stage.proof)" null
}

@test "the first commit of a repository carries a proof" {
    cd "$OUT" && git init -q
    proven 'mkdir d; echo one >d/f' main
    gate 0 main exactly
    same "$(git status --porcelain)$(<d/f)" one
}

@test "seeded: random edits give git's trees, and keep their lines under a random rebase" {
    python3 -B "$TESTS/changes/random_proofs.py" 8
}

@test "a patch that the check saw without its pristine files is not exact" {
    commit tests/t 'exit 0'
    proven 'echo more >>a' exact --accept 'sh tests/t' --pristine tests
    gate 0 main..exact exactly
    proven 'echo "exit 1" >tests/t' unseen --accept 'sh tests/t' --pristine tests
    gate 1 main..unseen 'did not see those in its pristine files'
    gate 0 main..unseen 'did not see those in its pristine files' --allow-rebased
    contains "$(tallybox show --markdown unseen)" pristine
}

@test "below the root, uncommitted files count wherever a grant shows them" {
    commit lib/f
    cd sub
    proven 'echo more >>b' clean --read ..
    gate 0 main..clean exactly
    echo edited >../a
    proven 'echo more >>b' unseen --read ../lib
    gate 0 main..unseen exactly
    proven 'echo more >>b' edited --read ..
    gate 1 main..edited 'another base'
    touch ../lib/untracked
    proven 'echo more >>b' untracked --read ../lib
    gate 1 main..untracked 'another base'
}

@test "a clean file that is not as a checkout would write it is committed, here and on another machine" {
    commit .gitattributes $'*.bat eol=crlf\n*.c ident\n*.txt text=auto'
    seq 3 >x.bat && echo '$Id$' >x.c && printf '1\r\n2\n' >mixed.txt && printf '1\r\n' >dos.txt
    git add . 2>/dev/null && git commit -qm files
    exact_and_rebased 'for f in x.bat x.c mixed.txt; do echo more >>$f; done'
    exact_and_rebased 'rm x.c mixed.txt'
    staged 'echo more >>x.bat; printf "2\r\n" >>dos.txt'
    mv "$(field .stage.patch)" "$ROOT" && rm -r "$HOME/.local"
    git clone -q . "$OUT" && cd "$OUT"
    tallybox apply --workspace . --branch fix "$RECEIPT"
    gate 0 main..fix exactly
}

@test "a run that failed before its check has a proof of that" {
    run -7 staged 'touch new; exit 7' --accept true
    tallybox apply --force --branch fix
    gate 1 main..fix 'with no check: the outcome is failed'
}
