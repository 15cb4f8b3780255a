#!/usr/bin/env bats
# diff, apply, list and prune.
# shellcheck disable=SC2016,SC2154,SC2011,SC2012

load ../support/common
load ../support/git
load ../support/receipts
load ../support/stage

# resign JQ_FILTER: $ROOT/hostile.json, with the statement changed and signed with the user's key.
resign() {
    statement_of "$RECEIPT" | jq -c "$1" | seal "$HOME/.config/tallybox/key" >"$ROOT/hostile.json"
}

# hostile_apply PATH [JQ_FILTER]: after a run that added `new`, its patch and record name PATH.
hostile_apply() {
    sed "s|/new|/$1|g" "$(field .stage.patch)" >"$ROOT/hostile.patch"
    local digest
    digest=$(sha256sum <"$ROOT/hostile.patch" | cut -c -64)
    resign "(.subject[1].digest.sha256, .predicate.stage.sha256) = \"$digest\" |
        .predicate.stage.files[-1].path = \"$1\" | ${2:-.}"
    tallybox apply --patch "$ROOT/hostile.patch" "$ROOT/hostile.json"
}

@test "apply lands the latest patch of this workspace once, and --reverse takes it back" {
    repository .
    mkdir empty && echo x >private && chmod 600 private a
    before=$(tree)
    staged 'echo more >>a; rm private; rm -r sub; echo file >sub; mkdir -p empty/in; touch empty/in/f'
    (cd "$OUT" && tallybox run --stage keep -- touch elsewhere)
    cd sub
    run -0 tallybox apply --workspace ..
    contains "$output" "applied 5 files in $WS"
    cd "$WS"
    same "$(stat -c %a a) $(<sub) $(ls | xargs)" "600 file a empty sub"
    run -0 tallybox apply "$(field .run_id)"
    contains "$output" "had already applied"
    tallybox apply --reverse
    same "$(tree)" "$before"
    run -1 tallybox apply --reverse
    contains "$output" "is not applied"
    cmp "$RECEIPT" "$(run_folder)/receipt.json"
}

@test "a run that did not succeed needs --force" {
    run -1 staged 'touch file; false'
    run -1 tallybox apply
    contains "$output" "failed (exit_status); to apply it all the same, add --force"
    [ ! -e file ]
    tallybox apply --force
    [ -e file ]
}

@test "a later edit that conflicts with one touched file stops all of the patch" {
    seq 100 >long && touch mode && mkdir folder && touch folder/old
    staged 'sed -i 1d long; chmod +x mode; touch first; mkdir -p new/in; touch new/in/f
        rm -r folder; touch folder'
    for edit in 'sed -i 1s/^/x/ long' 'ln -sf long mode' 'echo x >first' 'touch new' 'touch folder/more' \
        'mkfifo first' 'rm long'; do
        rm -rf "$OUT/copy" && cp -a . "$OUT/copy"
        (cd "$OUT/copy" && sh -c "$edit")
        before=$(tree "$OUT/copy")
        run -1 tallybox apply --force --workspace "$OUT/copy" "$RECEIPT"
        contains "$output" "on the host"
        same "$(tree "$OUT/copy")" "$before"
    done
    tallybox apply
    echo edited >first
    run -1 tallybox apply --reverse
    same "$(<first) $(wc -l <long)" "edited 99"
}

@test "a forged or damaged receipt or patch exits 2, and nothing lands" {
    staged 'echo good >file'
    forge "$RECEIPT" '.predicate.id = "other"' >"$ROOT/forged"
    statement_of "$RECEIPT" | seal "$SAMPLES/key" >"$ROOT/foreign"
    head -c 200 "$RECEIPT" >"$ROOT/cut"
    for receipt in forged foreign cut absent; do
        run -2 tallybox apply --force "$ROOT/$receipt"
    done
    for fault in 'del(.subject[1])' '.predicate.run_id = "../x"' 'del(.predicate.stage.files)' \
        '.predicate.stage.files[0].after.sha256 = .predicate.stage.sha256'; do
        resign "$fault"
        run -2 tallybox apply "$ROOT/hostile.json"
    done
    sed -i s/good/evil/ "$(field .stage.patch)"
    run -2 tallybox apply
    contains "$output" "forged or damaged"
    run -2 tallybox diff
    same "$(ls -A)" ""
}

@test "a signed patch still cannot leave the workspace, or enter .git or a closed path" {
    repository .
    staged 'echo evil >new' --deny secret --protect .vscode
    before=$(tree "$ROOT/ws")$(ls .git/hooks)
    for pair in '../out/x|not a plain path' "$OUT/x|not a plain path" 'sub/../x|not a plain path' \
        '.git/hooks/post-commit|git directory' 'sub/.GIT/config|git directory' \
        'secret|denied or protected' '.vscode/tasks.json|denied or protected'; do
        run -2 hostile_apply "${pair%|*}"
        contains "$output" "${pair#*|}"
    done
    run -2 hostile_apply hidden '.predicate.stage.files[0].path = "new"'
    contains "$output" "disagree about hidden"
    run -2 hostile_apply .config/tallybox/ceiling ".predicate.stage.workspace = \"$HOME\""
    contains "$output" "tallybox's own"
    same "$(tree "$ROOT/ws")$(ls .git/hooks)$(ls -A "$OUT")" "$before"
    hostile_apply fine
    same "$(<fine)" evil
}

@test "nothing is written through a link, be it the host's or the patch's" {
    mkdir folder && echo old >folder/file && echo old >"$OUT/file"
    staged 'echo evil | tee folder/file >folder/new'
    mv folder real && ln -s "$OUT" folder
    run -1 tallybox apply
    staged 'echo evil >new'
    run -1 hostile_apply folder/new
    contains "$output" "folder on the host is in the way"
    staged "ln -s $OUT link; echo evil >new"
    run -2 hostile_apply link/new
    contains "$output" "leads through a file or link"
    same "$(cat "$OUT"/*)" old

    landed 'rm folder; mkdir folder; echo inside >folder/file'
    same "$(cat "$OUT"/* folder/file | xargs)" "old inside"
}

@test "an edit that comes while apply is at work is found, and kept" {
    echo old | tee a >b
    staged 'echo new | tee a >b'
    # It is stopped when it has checked both files, and moved the first.
    start env ASAN_OPTIONS=detect_leaks=0 strace -D -o /dev/null -e trace=renameat2 \
        -e inject=renameat2:signal=STOP:when=1 tallybox apply
    eventually test ! -e a
    echo host >>b
    until ! kill -CONT "$PID" 2>/dev/null; do sleep 0.05; done
    finishes 1
    same "$(cat a b | xargs) $(ls -A | xargs)" "old old host a b"
}

@test "on a full disk nothing is lost, and the next apply lands it" {
    mkdir small
    export RECEIPT
    run -0 unshare --map-root-user --mount sh -ec 'mount -t tmpfs -o size=256k none small; cd small
        echo old >a; echo old >z
        tallybox run --stage keep -- sh -c "echo new >a; head -c 100000 /dev/zero >m; rm z"
        head -c 200000 /dev/zero >filler
        tallybox apply || echo "exit $?"; echo $(ls -A) $(cat a)
        rm filler; tallybox apply; echo $(ls -A) $(cat a)'
    contains "$output" $'cannot write m: No space left on device\nexit 1\na filler z old'
    contains "$output" "a m new"
}

@test "the patch and the journal are on the disk before the workspace is touched" {
    echo old >file
    trace=(env ASAN_OPTIONS=detect_leaks=0 strace -fy -o "$ROOT/trace" -e 'trace=fsync,renameat2')
    order() {
        sed -n 's|.*fsync(.*/changes.patch>.*|patch|p; s|.*fsync(.*/receipt.json>.*|receipt|p
            s|.*fsync(.*/applying/[^/]*>.*|journal|p; s|.*fsync(.*\.new>.*|draft|p
            s|.*renameat2(.*/ws>.*|move|p' "$ROOT/trace" | uniq | xargs
    }
    staged 'echo new >file'
    "${trace[@]}" tallybox apply
    same "$(order)" "patch receipt journal draft journal move journal"
}

@test "another machine lands the patch and the commits with the signer's public key" {
    repository "$MAIN"
    git clone -q "$MAIN" "$WS"
    staged 'echo more >>a; git mv sub moved; git commit -qam work; git branch side' --accept true
    cp "$(run_folder)"/{changes.patch,git.bundle} "$HOME/.config/tallybox/key.pub" "$OUT"
    rm -rf "$HOME"/.{local,config} "$WS"
    flags=(--key "$OUT/key.pub" --patch "$OUT/changes.patch" --bundle "$OUT/git.bundle")
    cd /
    echo x >"$OUT/other"
    run -2 tallybox apply "${flags[@]::4}" --bundle "$OUT/other" --workspace "$MAIN" "$RECEIPT"
    bwrap --unshare-user --disable-userns --dev-bind / / \
        tallybox apply "${flags[@]}" --workspace "$MAIN" "$RECEIPT"
    cd "$MAIN"
    same "$(git log -1 --format='%H %D')$(git status --porcelain)" "$(field .git.head) HEAD -> main, side"
    git rev-parse --verify "refs/tallybox/$(field .run_id)/heads/side"
}

@test "another signer's receipt does not choose the workspace" {
    staged 'touch file'
    cd "$OUT"
    tallybox apply --key "$HOME/.config/tallybox/key.pub" "$RECEIPT"
    same "$(ls "$OUT"):$(ls "$WS")" file:
}

@test "--commit lands nothing unless the last commit holds what was checked" {
    repository .
    commit .vscode/tasks.json
    head=$(git rev-parse HEAD)
    for script in 'git commit -qam evil; echo good >a' 'git commit -qam work; touch forgotten' \
        'git rm -q --cached sub/b; git commit -qam smuggle' \
        'git update-index --cacheinfo 100644,$(git hash-object -w a),.vscode/tasks.json; git add a
         git commit -qm smuggle' 'git commit -qa --amend -m rewritten'; do
        staged "echo changed >a; $script"
        run -1 tallybox apply --commit
        contains "$output" "cannot adopt the commits: the run's last commit does not"
        same "$(git rev-parse HEAD)$(git status --porcelain)$(git for-each-ref refs/tallybox)" "$head"
    done
    staged 'echo changed >a; git commit -qam work'
    echo staged >sub/b && git add sub/b && echo sub/b >sub/b
    run -1 tallybox apply --commit
    contains "$output" "the index holds a version of sub/b"
    git reset -q && commit later
    run -1 tallybox apply --commit
    contains "$output" "HEAD has moved"
    same "$(<a)" a
}

@test "apply adopts an unstaged run's commits, and runs no hook" {
    linked_worktree
    printf '#!/bin/sh\ntouch %s\n' "$OUT/ran" | install /dev/stdin "$MAIN/.git/hooks/reference-transaction"
    inside 'echo more >>a; git commit -qam work' --accept true
    tallybox apply
    same "$(git log -1 --format='%s %D')$(git status --porcelain)$(ls "$OUT")" "work HEAD -> task"
    same "$(tallybox list --json | jq .applied)" true
    inside 'echo more >>a; git commit -qam part; touch rest' --accept 'test -e rest'
    run -1 tallybox apply
    contains "$output" "not all that was checked"
}

@test "diff prints the signed bytes into a pipe, and only inert text on a terminal" {
    repository .
    git config core.hooksPath scripts/hooks
    mkdir -p scripts/hooks
    staged 'printf "\tred \033[2J\n" >>a; mkdir -p scripts/hooks; touch scripts/hooks/pre-push "$(printf "x\033y")"
        printf "\0" >data' --write scripts/hooks
    tallybox diff | cmp - "$(field .stage.patch)"
    run -0 env TERM=xterm script -qec 'tallybox diff' /dev/null
    contains "$output" $'\e[32m+\tred \\'
    lacks "$output" $'\e[2J'
    lacks "$output" literal
    contains "$output" "! scripts/hooks/pre-push: a git hook"
    run -0 tallybox diff --stat
    contains "$(tr -s ' ' <<<"$output")" $' +1 -0 a\n binary data'
    contains "$output" "4 files changed, +1 -0"
    lacks "$output" $'\e'
    cd "$OUT"
    run -1 tallybox diff
    contains "$output" "no run has left a receipt for"
}

@test "list has a line for each run, old receipts among them" {
    same "$(tallybox list --json)" ""
    runs=$HOME/.local/state/tallybox/runs
    install -D "$SAMPLES/receipt-agent.json" "$runs/2020/receipt.json"
    mkdir "$runs/2021" && echo damaged >"$runs/2021/receipt.json"
    run -1 box -- false
    staged 'touch a b'
    landed 'touch c'
    same "$(tallybox list --json | jq -c '[.outcome, .files, .applied]' | tail -n 3 | xargs)" \
        "[failed,null,null] [succeeded,2,false] [succeeded,1,true]"
    same "$(tallybox list --json | jq -s '.[0].tokens')" \
        "$(field .usage.observed.total_tokens "$SAMPLES/receipt-agent.json")"
    contains "$(tallybox list | grep "$(field '.run_id[-8:]')" | xargs)" " succeeded 1 yes "
}

@test "prune keeps young runs, running ones and unapplied work" {
    repository .
    runs=$HOME/.local/state/tallybox/runs
    box -- true
    cp -R "$runs/$(field .run_id)" "$runs/20200101T000000-000000-00000000"
    mkdir "$runs/notes"
    landed 'touch applied'
    staged true
    staged 'touch kept'
    landed 'touch more; git add .; git commit -qm work'
    same "$(tallybox prune --older-than 1)" "removed 1 run"
    start_paused true
    same "$(tallybox prune --older-than 0)" \
        "removed 3 runs; kept 2 with unapplied work, which --force removes too"
    tallybox apply --commit
    contains "$(tallybox prune --older-than 0)" "removed 1 run; kept 1"
    same "$(tallybox prune --older-than 0 --force)" "removed 1 run"
    touch "$OUT/go"
    finishes 0
    same "$(ls "$runs" | xargs)" "$(field .run_id) notes"
    for days in '' -1 soon; do
        run -2 tallybox prune ${days:+--older-than "$days"}
    done
}

@test "random edits give the same tree directly and staged, and --reverse restores the first" {
    python3 -B "$TESTS/changes/random_edits.py" check 0 8
}

@test "an apply that was killed is undone by the next staged run, and a host's edit since stays" {
    echo old | tee a b >c
    staged 'echo new | tee a b >c'
    run -137 env ASAN_OPTIONS=detect_leaks=0 strace -o /dev/null -e trace=renameat2 \
        -e inject=renameat2:signal=KILL:when=5 tallybox apply
    same "$(cat a b c | xargs)" "new new old"
    echo host >>a
    run -0 staged 'cat a b c'
    same "$(xargs <<<"$output")" "tallybox: undid an apply that was cut short in $WS new host old old"
    same "$(cat a.tallybox-*) $(find . -mindepth 1 -maxdepth 1 | wc -l)" "old 4"
}

@test "apply undoes a landing that was cut short, even if that run has no receipt" {
    mkdir sub && echo old | tee a >b
    staged 'echo new | tee a >b'
    run -137 env ASAN_OPTIONS=detect_leaks=0 strace -o /dev/null -e trace=renameat2 \
        -e inject=renameat2:signal=KILL:when=3 tallybox apply
    same "$(cat a b | xargs)" "new old"
    rm "$(run_folder)"/{receipt,summary}.json
    cd sub
    run -1 tallybox apply
    contains "$output" "undid an apply that was cut short"
    same "$(cat ../a ../b | xargs) $(ls -A .. | xargs)" "old old a b sub"
}
