#!/usr/bin/env bats
# apply and diff with --only and --exclude, and a later apply over the user's own edits.
# shellcheck disable=SC2016,SC2154,SC2011,SC2012

load ../support/common
load ../support/git
load ../support/stage

listed() {
    tallybox list --json | jq -rs 'map(select(.patch)) | last | if .partly_applied then "partly" else .applied end'
}

@test "a patch lands part by part, is listed as partly applied, and prune keeps it" {
    repository .
    staged 'echo new | tee a sub/b sub/c >d' --accept 'test -e d'
    before=$(tree)
    run -0 tallybox apply --only sub --exclude sub/c
    contains "$output" "applied 1 file in"
    contains "$output" "left out 3 files; to land the rest: tallybox apply"
    contains "$output" "no check has seen this part alone; to check it: tallybox apply --only sub --exclude sub/c --accept 'test -e d'"
    same "$(git status --porcelain)" " M sub/b"
    contains "$(tallybox list)" partly
    contains "$(tallybox prune --older-than 0)" "removed 0 runs; kept 1"
    run -0 tallybox apply --only sub/b
    contains "$output" "had already applied 1 file"
    echo mine >sub/b
    tallybox apply --only d
    run -0 tallybox apply
    contains "$output" "applied 2 files in"
    lacks "$output" "no check"
    same "$(cat a sub/b sub/c d | xargs) $(listed)" "new mine new new true"

    run -1 tallybox apply --reverse
    contains "$output" "in sub/b, so it stays in place; to take back the rest, add --exclude sub/b"
    tallybox apply --reverse --exclude sub/b
    same "$(git status --porcelain)" " M sub/b"
    contains "$(tallybox list)" partly
    echo new >sub/b
    tallybox apply --reverse
    same "$(tree) $(listed)" "$before false"
}

@test "--reverse takes back only what has landed, and the directories that any part made" {
    staged 'mkdir -p new/in; touch new/a new/in/b same'
    tallybox apply --only new/a
    tallybox apply --only new/in
    touch same
    tallybox apply --reverse --only new/a
    tallybox apply --reverse
    same "$(ls -A)" same
}

@test "paths start where the user stands, and a wrong one gets the nearest" {
    repository .
    staged 'echo new | tee a sub/b sub/parser.c >-n'
    ln -s "$WS" "$OUT/link"
    cd sub
    while IFS='|' read -r path message; do
        for command in 'apply --only' 'apply --exclude' 'diff --only'; do
            # shellcheck disable=SC2086
            run -1 tallybox $command "$path"
            contains "$output" "$message"
        done
    done <<END
parsr.c|changes nothing at sub/parsr.c; did you mean parser.c?
sub/b|did you mean b?
a|did you mean ../a?
../deep/down/parser.c|did you mean parser.c?
unheard-of|tallybox diff --stat
../..|takes a path in the workspace
$OUT|takes a path in the workspace
|takes a path in the workspace
END
    same "$(git status --porcelain)" ""
    tallybox apply --only . --exclude parser.c
    tallybox apply --only ../a --only "$OUT/link/-n"
    same "$(git status --porcelain | xargs)" "M a M sub/b ?? -n"
}

@test "diff shows just the selection, in a pipe, on a terminal and with --stat" {
    repository .
    commit .gitignore '*.env'
    echo secret >sub/x.env
    staged 'echo one >a; echo two >Makefile; mv sub/x.env y.env; echo three >sub/b'
    same "$(tallybox diff --only a --only sub/b | git apply --numstat | cut -f3 | xargs)" "a sub/b"
    same "$(tallybox diff --only a --exclude a)" ""
    run -0 tallybox diff --stat --exclude sub
    contains "$output" "2 files changed, +2 -1"
    contains "$output" "! Makefile"
    lacks "$output" "-> y.env"
    run -0 script -qec 'tallybox diff --only sub' /dev/null
    contains "$output" +three
    contains "$output" "sub/x.env -> y.env"
    lacks "$output" b/Makefile
}

@test "a rename is cut in half only when both halves are named, even with an edit" {
    seq 100 >old && seq 500 600 >gone && touch empty other
    before=$(tree)
    staged 'mv old new; echo 101 >>new; rm gone empty; touch blank; echo x >other'
    for flags in '--only new' '--only old' '--exclude new' '--exclude old' '--only . --exclude new'; do
        # shellcheck disable=SC2086
        run -1 tallybox apply $flags
        contains "$output" "the run renamed old to new, and these paths take only half of that"
        same "$(tree)" "$before"
    done
    run -0 tallybox diff --stat --only new
    contains "$output" "warning: the run renamed old to new"
    tallybox apply --only gone --only blank
    tallybox apply --only old --only new
    run -1 tallybox apply --reverse --only new
    contains "$output" "add --only old, or to take that half alone, --only new --exclude old"
    tallybox apply --reverse --only new --exclude old
    same "$(ls | xargs)" "blank empty other"
    tallybox apply --reverse
    same "$(tree)" "$before"
}

@test "a renamed directory is named as one" {
    mkdir -p old/in kept && seq 10 >old/in/a && seq 20 50 >old/b && seq 60 90 >kept/c && touch kept/d
    staged 'mv old new; mkdir other; mv kept/c other; echo x >kept/d'
    run -1 tallybox apply --only new
    contains "$output" "renamed old to new, and these paths take only half of that; add --only old,"
    run -1 tallybox apply --only other --exclude kept
    contains "$output" "renamed kept/c to other/c"
    tallybox apply --only new --exclude old
    diff -r old new
}

@test "ignored files move with their part, and stay aside while any file needs their place" {
    echo '*.env' >.gitignore
    mkdir dir && echo 1 >one.env && echo 3 >dir/three.env && echo 4 >four.env
    before=$(tree)
    staged 'mv one.env two.env; rm -r dir; echo file >dir
        rm four.env; sed -i "\$a!four.env" .gitignore; mkdir four.env; touch four.env/a four.env/b'
    tallybox apply --only four.env/a
    same "$(cat .tallybox-kept-*/four.env one.env dir/three.env | xargs)" "4 1 3"
    tallybox apply --only four.env/b --only dir --only one.env
    same "$(cat two.env dir .tallybox-kept-*/dir/three.env | xargs)" "1 file 3"
    tallybox apply --reverse --only four.env/a --only dir
    same "$(cat dir/three.env .tallybox-kept-*/{four.env,.gitignore} | xargs)" "3 4 *"
    tallybox apply --reverse
    same "$(tree)" "$before"
}

@test "a move is not parted from another that shares its place" {
    echo '/build' >.gitignore
    mkdir build && echo 1 >build/one && echo 2 >build/two
    staged 'mv build/one first; mv build dist'
    same "$(moves)" "build>dist build/one>first"
    for flags in '--only dist' '--only first'; do
        # shellcheck disable=SC2086
        run -1 tallybox apply $flags
        contains "$output" "which goes together with its change at build"
    done
    tallybox apply --only build
    same "$(cat first dist/* | xargs)" "1 2"
}

@test "a held file needs --write in whichever part it lands, and --ignored lands no rest" {
    repository .
    commit .gitignore dist
    run -123 landed 'echo new | tee a sub/b .envrc >dist'
    run -1 tallybox apply --only .envrc --only a
    contains "$output" "tallybox apply --write .envrc --only .envrc --only a "
    tallybox apply --only a
    run -1 tallybox apply
    contains "$output" "--write .envrc"
    tallybox apply --ignored dist
    same "$(git status --porcelain --ignored | xargs)" "M a !! dist"
    tallybox apply --write .envrc
    tallybox apply --reverse --only dist --ignored dist
    same "$(git status --porcelain --ignored | xargs) $(listed)" "M a M sub/b ?? .envrc true"
}

@test "--commit adopts the commits with the last part, and only if they hold every part" {
    repository .
    staged 'echo new | tee a >c; git add .; git commit -qm work; touch forgotten'
    run -1 tallybox apply --commit --only a
    contains "$output" "does not hold c as it was checked"
    tallybox apply --only forgotten --only c
    run -1 tallybox apply --commit
    contains "$output" "does not hold forgotten as it was checked"
    tallybox apply --reverse --only forgotten
    tallybox apply --commit --exclude forgotten
    same "$(git log -1 --format=%s)$(git status --porcelain)" work
}

@test "what the user has thrown away lands again, and nothing else does" {
    repository .
    echo /build >.gitignore && mkdir build && touch build/out
    landed 'echo new | tee a >sub/b; mv build dist'
    git checkout -q a && echo mine >sub/b && mkdir build
    run -0 tallybox apply
    contains "$output" "applied 1 file in"
    same "$(cat a sub/b | xargs) $(listed) $(ls | xargs)" "new mine true a build dist sub"
}

@test "what has landed in one workspace has not landed in another" {
    staged 'touch a b'
    tallybox apply --only a
    tallybox apply --workspace "$OUT" "$RECEIPT"
    same "$(ls "$OUT" | xargs)" "a b"
}

@test "a file whose base is unknown never undoes the edit that the host made during the run" {
    head -c 20M /dev/urandom | base64 >large
    start_paused 'echo run >>large; touch other' '' --stage keep
    sed -i 1s/^/host/ large
    resume
    same "$(field '.stage.files[0].host_changed')" true
    run -1 tallybox apply
    contains "$output" "conflict with the patch in large"
}

@test "a later apply merges the user's edits, and --reverse takes back only the patch's lines" {
    seq 30 | tee edited mode >both && chmod 600 edited
    staged 'sed -i s/^5$/five/ edited both; chmod +x mode; touch new' --accept true
    sed -i s/^7$/seven/ edited mode both
    sed -i s/^5$/five/ both
    mine=$(tree)
    run -0 tallybox apply
    contains "$output" "merged with your edits: edited, mode"
    contains "$output" "no check has seen the merged result"
    same "$(sed -n 5,7p edited | xargs) $(stat -c %a edited) $(sed -n 7p mode)" "five 6 seven 600 seven"
    test -x mode
    tallybox apply --reverse --exclude both
    same "$(tree)" "$mine"

    tallybox apply
    sed -i s/^20$/twenty/ edited
    run -0 tallybox apply --reverse
    contains "$output" "merged with your edits: both, edited"
    same "$(<edited)" "$(seq 30 | sed 's/^7$/seven/; s/^20$/twenty/')"
}

@test "--reverse of a run's own landing keeps later edits, and a line that both had changed" {
    seq 30 >file
    landed 'sed -i s/^5$/five/ file'
    echo 31 >>file
    tallybox apply --reverse
    same "$(<file)" "$(seq 31)"

    staged 'sed -i "s/^5$/five/; s/^15$/fifteen/" file'
    sed -i s/^15$/fifteen/ file
    tallybox apply
    tallybox apply --reverse
    same "$(<file)" "$(seq 31 | sed s/^15$/fifteen/)"
}

@test "overlapping edits land nothing, and the message names each file and the way on" {
    seq 30 | tee text gone >fine && printf '\0old' >binary
    staged 'sed -i s/^5$/run/ text fine; rm gone; printf "\0run" >binary; echo run >new'
    sed -i s/^5$/host/ text gone && printf '\0host' >binary && echo host | tee new >>fine
    before=$(tree)
    run -1 tallybox apply
    contains "$output" "conflict with the patch in binary, gone, new, text, so nothing has landed"
    same "$(tree) $(listed)" "$before false"
    # shellcheck disable=SC2086
    tallybox apply ${output##*, add }
    same "$(sed -n '5p;$p' fine | xargs) $(sed -n 5p text)" "run host host"
}

@test "a patch from another machine merges with the repository's version, and never with a wrong one" {
    repository .
    commit file "$(seq 30)"
    commit dirty "$(seq 20)"
    seq 30 >dirty
    staged 'sed -i s/^5$/five/ file dirty'
    LC_ALL=C sed -i s/^9$/x/ "$(run_folder)"/originals/*
    echo 31 >>dirty
    run -1 tallybox apply --only dirty
    contains "$output" "conflict with the patch in dirty"
    for original in "$(run_folder)"/originals/*; do
        echo damaged >"$original"
    done
    run -1 tallybox apply --only dirty
    contains "$output" "conflict with the patch in dirty"
    cp "$(field .stage.patch)" "$HOME/.config/tallybox/key.pub" "$ROOT"
    rm -r "${HOME:?}/.local"
    commit file "$(seq 31)"
    tallybox apply --key "$ROOT/key.pub" --only file "$RECEIPT"
    same "$(<file)" "$(seq 31 | sed s/^5$/five/)"
}

@test "a signal or a kill while a part lands leaves the files and the record in agreement" {
    seq 30 | tee a b >c
    staged 'sed -i s/^5$/five/ a b c'
    tallybox apply --only a
    echo 31 >>b
    before=$(tree)
    stopped() {
        ASAN_OPTIONS=detect_leaks=0 strace -o /dev/null -e "trace=$1" -e "inject=$1:signal=$2" \
            "${@:3}" tallybox apply
    }
    run -1 stopped symlink TERM
    contains "$output" "a signal came"
    run -137 stopped renameat2 KILL:when=3
    contains "$(tallybox list 2>&1)" "undid an apply"
    same "$(tree)" "$before"
    contains "$(tallybox list)" partly
    run -137 stopped unlink KILL -P "$(run_folder)/partly-applied.json"
    contains "$(tallybox list 2>&1)" "finished an apply"
    same "$(grep -c five a b c | xargs) $(listed)" "a:1 b:1 c:1 true"
    tallybox apply --reverse
    same "$(cat a b c)" "$(seq 30; seq 31; seq 30)"
}

@test "any split of a patch, landed in any order over any edits, gives the whole, and reverses" {
    python3 -B "$TESTS/changes/apply_splits.py" 0 8
}
