#!/usr/bin/env bats
# The copy that a staged run works in: programs get the host's answers, and no run sees another's files.
# shellcheck disable=SC2016,SC2154,SC2011,SC2012

load ../support/common
load ../support/git
load ../support/stage

COPIES=.local/state/tallybox/copies

@test "a directory's rename is atomic, for a writer and for a process that works in it" {
    mkdir -p out/deep && touch out/app.log && (cd out/deep && seq 300 | xargs touch)
    landed 'python3 -c "
import os, threading
written = 0
def append():
    global written
    while renamer.is_alive():
        try:
            fd = os.open(\"out/app.log\", os.O_WRONLY | os.O_APPEND)
        except FileNotFoundError:
            continue
        written += os.write(fd, b\"x\")
        os.close(fd)
def rename():
    for _ in range(300):
        os.rename(\"out\", \"away\")
        os.rename(\"away\", \"out\")
inner = os.open(\"out/deep\", os.O_RDONLY)
renamer = threading.Thread(target=rename)
renamer.start()
append()
assert len(os.listdir(inner)) == 300
open(\"written\", \"w\").write(str(written))"'
    same "$(stat -c %s out/app.log)" "$(<written)"
}

@test "no signal interrupts a rename or a look at a file, staged or with commands observed" {
    cp "$TESTS/changes/under_signals.py" .
    same "$(staged 'python3 under_signals.py' --observe commands)" "exists 0 replace 0 signal 0"
    too_large data/set
    same "$(staged 'python3 under_signals.py') $(field .stage.method)" "exists 0 replace 0 signal 0 overlay"
}

@test "hard links work as on the host" {
    echo one >f && echo two >shared && ln shared twin
    landed 'ln f g; python3 -c "import os; os.rename(\"f\", \"g\")"; test f -ef g
        echo more >>shared; grep -q more twin'
    same "$(cat f g twin | xargs)" "one one two more"
}

@test "a check's programs can rename a directory too, after a direct run and on a commit" {
    repository .
    check='python3 -c "import os; os.rename(\"sub\", \"moved\")"'
    inside true --accept "$check"
    inside true --accept "$check" --accept-on commit
    same "$(ls | xargs)" "a sub"
}

@test "a name that git would not quote lands, with git apply too" {
    staged 'mkdir "a " "b c"; touch "a /x" "b c/ y "; echo text >"a /z"'
    (cd "$OUT" && git apply "$(field .stage.patch)")
    tallybox apply
    same "$(tree)" "$(tree "$OUT")"
    [ -e "a /x" ]
    tallybox apply --reverse
    same "$(ls)" ""
}

@test "a patched file keeps its ACL and its other attributes, and the run sees them" {
    echo old >file
    setfacl -m user:daemon:rw file && setfattr -n user.note -v kept file
    before=$(getfacl file && getfattr -d file)
    landed 'getfattr -n user.note file >/dev/null; echo new >file'
    same "$(<file) $(getfacl file && getfattr -d file)" "new $before"
    mkdir folder && echo old >folder/plain && setfacl -d -m user:daemon:rw folder
    landed 'echo new >folder/plain'
    lacks "$(getfacl folder/plain)" daemon
}

@test "with line endings converted or a clean filter, apply lands the working files' own bytes" {
    repository .
    git config filter.upper.clean 'tr a-z A-Z' && git config filter.upper.smudge 'tr A-Z a-z'
    commit .gitattributes $'*.txt text eol=crlf\n*.up filter=upper'
    commit dos.txt $'one\r' && commit word.up word
    staged 'printf "two\r\n" >>dos.txt; echo more >>word.up'
    tallybox apply
    same "$(cat dos.txt word.up)" $'one\r\ntwo\r\nword\nmore'
}

@test "the next run takes the same copy, and copies only what has changed" {
    echo old | tee same >edited
    first=$(staged 'stat -c "%i %z" same')
    echo new >edited && touch added
    same "$(staged 'stat -c "%i %z" same; cat edited; ls' | xargs)" "$first new added edited same"
    same "$(ls "$HOME/$COPIES" | wc -l)" 1
}

@test "nothing that one run or check leaves in the copy reaches the next, however it is disguised" {
    mkdir -p folder/inner && echo right | tee file other folder/inner/deep >secret && ln -s file link
    look='find . -printf "%p %y %m %n %s %T@ %l\n" | sort; cat file other folder/inner/deep; getfattr -Rd .'
    wanted=$(inside "$look")
    for script in 'cp -p file ../old; echo wrong >file; touch -r ../old file' 'chmod 0 folder/inner folder .' \
        'mv file swap; mv other file; mv swap other' 'setfattr -n user.x -v y folder file' \
        'rm -r folder link; touch folder; mkdir link' 'ln file folder/inner/more' 'mkfifo folder/fifo'; do
        echo "$script"
        staged "${script//..\//\/tmp\/}"
        same "$(staged "$look")" "$wanted"
        staged true --accept "${script//..\//\/tmp\/}"
        same "$(staged "$look")" "$wanted"
    done
    staged "$NOT; not cat secret" --deny secret
    same "$(cat "$HOME/$COPIES"/*/workspace/secret)" ""
    same "$(staged 'cat secret')" right
}

@test "a copy from before a restart is made again, since it was never synced" {
    echo old >file
    first=$(staged 'stat -c %z file')
    mv "$HOME/$COPIES"/*/pairings/* "$(echo "$HOME/$COPIES"/*/pairings)/earlier-boot"
    [ "$(staged 'stat -c %z file')" != "$first" ]
}

@test "ten copies are kept at most, and prune removes them" {
    for number in {1..12}; do
        mkdir "$number" && (cd "$number" && staged true)
    done
    same "$(ls "$HOME/$COPIES" | wc -l)" 10
    tallybox prune --older-than 1
    same "$(ls "$HOME/$COPIES" | wc -l)" 10
    tallybox prune --older-than 0
    same "$(ls "$HOME/$COPIES")" ""
}

@test "what is too large to copy shows through an overlay, and the rest is renamed freely" {
    repository .
    commit .gitignore /deep/target && commit deep/src/main
    too_large deep/target/blob && echo old >deep/target/stamp
    landed 'test -s deep/target/blob; echo new >deep/target/stamp; git mv sub moved; rm a
        python3 -c "import os; os.rename(\"deep/src\", \"deep/lib\")"' \
        --accept 'test -s deep/target/blob -a ! -e a -a ! -e sub -a -e deep/lib/main && grep old deep/target/stamp'
    same "$(field .stage.method) $(patch_paths) $(left_out)" \
        "overlay a deep/lib/main deep/src/main moved/b sub/b deep/target:ignored"
    same "$(find "$HOME/$COPIES" -name blob)" ""
    run -1 staged 'python3 -c "import os; os.rename(\"deep/target\", \"deep/other\")"'
    contains "$output" "Invalid cross-device link"
}

@test "a signal ends the copying, and the run is cancelled" {
    seq 3000 | xargs touch
    start env ASAN_OPTIONS=detect_leaks=0 strace -D -f -o /dev/null -e trace=fchmod -e inject=fchmod:delay_enter=20000 \
        tallybox run --receipt "$RECEIPT" --stage keep -- touch ran
    eventually compgen -G "$HOME/.local/state/tallybox/runs/*/scratch/stage/workspace/*"
    kill -TERM "$PID"
    finishes 143
    same "$(field '[.outcome, .exit]')" '["cancelled",null]'
}

# old_repository: git's index vouches for each of its files.
old_repository() {
    repository .
    mkdir -p sub
    echo same | tee a b sub/c >sub/d
    touch -d 2020-01-01 a b sub/c sub/d
    sleep 0.05
    git add -A && git commit -qm files
}

@test "git need not read a kept copy's files again, and still sees every edit of the host's or the run's" {
    old_repository
    echo host >b && touch -d 2020-01-01 b
    staged true
    sleep 1.1
    run -0 staged 'git diff-files --name-only; git fsck --no-progress
        echo mine >sub/c; touch -d 2020-01-01 sub/c; git status --short' \
        --accept 'test "$(git diff-files --name-only | xargs)" = "b sub/c"' --quiet
    same "$(xargs <<<"$output")" 'b M b M sub/c'
    cd sub
    staged true
    sleep 1.1
    echo host >c && touch -d 2020-01-01 c
    run -0 staged 'git diff-files --name-only .' --quiet
    same "$output" sub/c
}

@test "git sees an edit that keeps the size and the time, in the second that the file was copied" {
    old_repository
    run -0 staged 'echo mine >a; touch -d 2020-01-01 a; sleep 1.1; git diff --name-only' --accept true --quiet
    same "$output $(field .git.dirty)" 'a true'
}
