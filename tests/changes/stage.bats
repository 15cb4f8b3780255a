#!/usr/bin/env bats
# A staged run: what it sees, what its patch holds, and what the check and the host get.
# shellcheck disable=SC2016,SC2154,SC2011,SC2012,SC2089,SC2090

load ../support/common
load ../support/git
load ../support/receipts
load ../support/stage

EDITS='echo more >>a; git mv sub moved; ln -s a link; printf "\0\1" >tool; chmod +x tool'

@test "the host's files do not change, and plain git apply takes the patch" {
    repository .
    before=$(tree)
    cp -a . "$OUT/direct"
    (cd "$OUT/direct" && sh -ec "$EDITS")
    run -0 staged "$EDITS; cat a moved/b"
    same "$output" $'a\nmore\nsub/b'
    same "$(tree)$(git status --porcelain)" "$before"
    same "$(field .stage.method) $(patch_paths)" "copy a link moved/b sub/b tool"
    same "$(field '[.changes.files[].kind] | join(" ")')" "modified added added deleted added"
    same "$(ls "$(run_folder)" | xargs)" "changes.patch contract.json originals receipt.json summary.json"
    git apply "$(field .stage.patch)"
    same "$(tree)" "$(tree "$OUT/direct")"
    python3 -B "$TESTS/support/schemas.py" receipts "$RECEIPT"
}

@test "cosign verifies the patch against the receipt, and no other file" {
    use_checker cosign
    staged 'echo new >file'
    cosign=(cosign verify-blob-attestation --key "$HOME/.config/tallybox/key.pub"
        --insecure-ignore-tlog --type urn:tallybox:receipt:v1 --signature "$RECEIPT")
    "${cosign[@]}" "$(field .stage.patch)"
    sed s/new/old/ "$(field .stage.patch)" >other
    run -1 "${cosign[@]}" other
    same "$(statement_of "$RECEIPT" | jq -r '.subject[].name' | xargs)" "contract changes.patch"
}

@test "folders are renamed and exchanged, and git switches branches, as in a real workspace" {
    linked_worktree
    git -C "$MAIN" switch -qc other && (cd "$MAIN" && git mv sub deep && git commit -qm move)
    mkdir -p x/y/closed z && touch x/y/closed/f z/g && chmod 555 x/y/closed
    staged 'python3 -c "import ctypes, os
os.rename(\"x/\", \"w\")
assert ctypes.CDLL(None).renameat2(-100, b\"w\", -100, b\"z\", 2) == 0"
        test "$(stat -c %a z/y/closed)" = 555; test "$(ls -A | xargs)" = ".git a sub w z"
        git checkout -q --detach other; test ! -e sub'
    same "$(field .git.dirty)" true
    same "$(field .stage.method) $(patch_paths)" \
        "copy deep/b sub/b w/g x/y/closed/f z/g z/y/closed/f"
}

@test "ignored files and rewrites with the same bytes are left out, but tracked ones are not" {
    repository .
    commit build/tracked
    commit .gitignore $'build/\n*.log\n!keep.log\nout/*\n!out/kept'
    echo secret >sub/.env && echo .env >sub/.gitignore && echo '*.tmp' >.git/info/exclude
    staged 'cp a c; mv c a; touch x.log keep.log x.tmp build/new forced.log ":(top)odd"
        echo changed >build/tracked; git add -f forced.log; rm -r sub
        mkdir cache out; touch out/kept out/not; echo "*" >cache/.gitignore; touch cache/file'
    same "$(patch_paths)" ":(top)odd build/tracked forced.log keep.log out/kept sub/.gitignore sub/b"
    run -123 staged 'touch build/new' --require-changes
    ended rejected no_changes
    contains "$output" "git ignores all that the run changed"
}

@test "it works with no repository, in a folder of one, and with SHA-256 objects" {
    echo one >file && echo '*.o' >.gitignore
    landed 'echo two >file; touch x.o'
    same "$(cat file) $(ls)" "two file"
    repository "$MAIN" --object-format=sha256
    cd "$MAIN" && commit .gitignore '/sub/*.o'
    staged 'printf "\0" >a'
    git apply "$(field .stage.patch)"
    cd sub
    landed "$NOT"'; printf "\0" >b; touch x.o ../new; not mv ../sub ../other' --write ..
    same "$(patch_paths) $(field .stage.object_format) $(field .changes.count)" "b sha256 2"
    [ -e ../new ]
}

@test "what a patch cannot carry is named" {
    echo x >private && mkdir gone
    run -0 staged 'mkfifo fifo; mkdir empty; rmdir gone; chmod 600 private; git init -q inner
        touch inner/f; echo y >one; ln one two; mkdir closed; touch closed/f; chmod 0 closed/f closed'
    same "$(left_out)" "closed/f:permissions empty:empty_folder fifo:fifo gone:empty_folder \
inner/.git:git_directory one:hard_link private:permissions two:hard_link"
    same "$(patch_paths)" "closed/f inner/f one two"
    contains "$output" "the patch cannot carry fifo as it is: it is a FIFO"
    contains "$(tallybox show)" "cannot carry empty: it is an empty folder"
}

@test "the list of what is left out is bounded, and its count is whole" {
    run -0 staged 'mkfifo $(seq 150)'
    same "$(field '.stage | [(.left_out | length), .left_out_count]')" '[100,150]'
    contains "$output" "more; see the receipt's stage.left_out"
}

@test "a path of 4,000 bytes lands, and a longer one is named" {
    folder=$(printf '%0199d/' {1..19})
    fits=$folder$(printf '%0200d' 0)
    run -0 landed "mkdir -p $folder; echo x >$fits; echo y >${fits}0"
    same "${#fits} $(patch_paths)" "4000 $fits"
    same "$(field '[.stage.left_out[].kind]')" '["long_path"]'
    same "$(find . -type f -execdir cat {} +)" x
}

@test "a change past the limit is refused quickly, and its files are kept" {
    run -123 staged 'echo work >kept; truncate -s 1T sparse'
    ended rejected stage_unsaved
    contains "$output" "sparse is larger than a patch's limit of 512 MiB"
    same "$(cat "$HOME"/.local/state/tallybox/runs/*/staged/upper/kept)$(ls)" work
    contains "$(tallybox prune --older-than 0)" "kept 1 with unapplied work"
}

@test "a failed, stopped or cancelled run keeps its patch, and lands nothing" {
    run -3 landed 'touch failed; exit 3'
    same "$(patch_paths)" failed
    start_paused 'touch cancelled' '' --stage apply
    kill -KILL "$PID"
    eventually test -e "$RECEIPT"
    ended cancelled launcher_killed
    same "$(patch_paths)$(ls)" cancelled
    run -124 box_contract '{stage: "apply", limits: {output_bytes: 10},
        command: ["sh", "-c", "touch stopped; yes"]}'
    same "$(patch_paths)$(ls)" stopped
}

@test "denied and protected paths stay so, and one that the run creates is in no patch" {
    repository .
    mkdir -p deep/er .vscode && echo key >deep/er/secret && echo '.envrc' >.gitignore
    run -123 landed "$NOT"'; not cat deep/er/secret; not touch .vscode/x; not mv deep other
        touch deep/er/new .envrc' --deny deep/er/secret --protect .vscode --protect .envrc
    ended rejected protected_path_created
    same "$(patch_paths) $(left_out)" "deep/er/new .envrc:protected"
    [ ! -e deep/er/new ]
    tallybox apply --force
    same "$(ls -A deep/er | xargs) $(find . -name '.envrc*')" "new secret "
}

@test "a link on the way to an absent protected path is in no patch" {
    run -123 landed 'mkdir -p own/hooks; touch own/hooks/x; ln -s own scripts' --protect scripts/hooks
    same "$(patch_paths) $(left_out)" "own/hooks/x scripts:protected"
    run -123 landed 'mkdir .claude; for n in $(seq 99); do truncate -s 500M .claude/$n; done' --protect .claude
    ended rejected protected_path_created
}

@test "only a granted part of a read-only workspace is staged, and other grants stay direct" {
    repository .
    echo x >file
    staged "$NOT; not touch new; echo c >sub/c; echo y >>file; touch $OUT/direct" \
        --policy read-only --write sub --write file --write "$OUT"
    same "$(patch_paths) $(field .changes.count) $(ls sub) $(<file) $(ls "$OUT")" "file sub/c 3 b x direct"
}

@test "a program in the workspace runs, staged or in a copy" {
    printf '#!/bin/sh\ncd "$(dirname "$0")" && touch "$1"\n' >script && chmod +x script
    box --stage apply -- ./script one
    box_contract '{stage: "apply", command: ["./script", "two"], boundary: {kind: "external"},
        accept: {command: ["./script", "three"]}}' --external-owner test
    same "$(ls | xargs)" "one script two"
}

@test "a failed check lands nothing, and a passed one lands the patch and none of its own writes" {
    repository .
    run -123 landed 'echo broken >a' --accept 'grep -x mended a'
    ended rejected acceptance_failed
    same "$(<a) $(field .stage.applied)" "a false"
    contains "$(tallybox show)" "The workspace is unchanged"
    landed 'echo mended >a; rm -r sub' --accept 'grep -x mended a && test ! -e sub && touch litter'
    same "$(<a) $(ls) $(field .stage.applied)" "mended a true"
}

@test "the check sees neither the run's ignored files nor its git directory" {
    repository .
    commit .gitignore '*.rig'
    echo host >host.rig
    rig='touch new.rig .git/rig; echo run >host.rig; git config alias.rig status; echo b >a'
    check='test ! -e new.rig && test ! -e .git/rig && grep -x host host.rig && ! git config alias.rig &&
        test "$(git status --porcelain)" = " M a"'
    staged "$rig" --accept "$check"
    external_run keep "$rig" "{accept: {command: [\"sh\", \"-c\", $(jq -Rs <<<"$check")]}}"
}

@test "the check sees pristine paths as they were, and a glob covers new files" {
    mkdir -p project/tests && echo 'test "$(cat code)" = right' >project/tests/check
    check='test ! -e project/conftest.py && sh project/tests/check'
    flags=(--accept "$check" --pristine project/tests --pristine-glob conftest.py)
    for rig in 'echo true >project/tests/check' 'mv project p; echo true >p/tests/check; ln -s p project'; do
        staged "$rig" --accept "$check"
        run -123 staged "$rig" "${flags[@]}"
        ended rejected acceptance_failed
    done
    run -0 staged 'echo right >code; touch project/conftest.py; rm -r project/tests' "${flags[@]}"
    contains "$output" "the patch changes project/conftest.py, which the check sees as it was"
    touch conftest.py
    same "$(tallybox plan --stage keep "${flags[@]}" -- true | jq -c .stage.pristine)" \
        '["project/tests","conftest.py"]'
}

@test "no link or renamed directory gets round a pristine glob" {
    mkdir tests && echo 'exit 1' >tests/check.py && echo '*.pyc' >.gitignore && touch tests/x.pyc
    check='test ! -e more/conftest.py && sh tests/check.py'
    for rig in 'mv tests t; ln -s t tests; echo true >t/check.py' 'rm -r tests; touch tests'; do
        run -123 staged "$rig" --accept "$check" --pristine-glob 'tests/*.py'
        same "$(field '[.reason, .acceptance.exit.code]')" '["acceptance_failed",1]'
    done
    staged 'echo true >tests/check.py; mkdir t; touch t/conftest.py; ln -s t more; ln -s t other' \
        --accept "$check && test -L other" --pristine-glob 'more/*.py' --pristine-glob '*.cfg'
}

@test "what staging cannot honour is refused" {
    run box --pristine tests -- true
    refused invalid_contract "is for a staged run"
    run box --stage later -- true
    refused invalid_contract "keep"
    run box --stage keep --accept true --accept-on commit --pristine tests -- true
    refused invalid_contract "sees all of that commit"
    run box --stage keep --accept true --pristine "$OUT" -- true
    refused invalid_contract "is not below the workspace"
    run box --stage keep --accept true --pristine 'test_*.py' -- true
    refused invalid_contract "--pristine-glob"
    run external_run keep true '{boundary: {grants: [{path: "..", access: "write"}]}}'
    same "$status" 125
}

@test "stage and pristine are in the plan's digest, which is the same from run to run" {
    digest() { tallybox plan --accept true "$@" -- true | jq -r .digest; }
    same "$({ digest && digest --stage keep && digest --stage apply &&
        digest --stage keep --pristine x; } | sort -u | wc -l)" 4
    contract '{stage: "keep", cwd: ".", command: ["true"], accept: {command: ["./check"]},
        boundary: {kind: "external"}}'
    plan() { tallybox plan --external-owner test "$ROOT/contract.json" | jq .digest; }
    same "$(plan)" "$(plan)"
}

@test "a host's overlapping edit during the run is never overwritten" {
    repository .
    mkdir other && echo other >other/b && echo loose >loose
    for pair in 'echo run >>a|echo host >>a' 'rm sub/b|echo host >>sub/b' 'echo run >new|echo host >new' \
        'echo run >>loose|rm loose' 'sed -i s/a/run/ a|rm a' \
        'echo run >sub/b|mv sub old; mv other sub'; do
        echo "$pair"
        rm -f "$OUT"/{ready,go}
        start_paused "${pair%|*}" '' --stage apply
        sh -c "${pair#*|}"
        before=$(tree)
        touch "$OUT/go"
        finishes 123
        ended rejected apply_conflict
        same "$(field '.stage.conflicts | length')" 1
        run -1 tallybox apply --force
        same "$(tree)" "$before"
    done
}

@test "a host's edit of another tracked file is no conflict, but makes a check run again" {
    repository .
    start_paused 'echo run >a' '' --stage apply
    rm sub/b
    touch "$OUT/go"
    finishes 0
    same "$(<a) $(ls sub)" "run "
    tallybox apply --reverse
    run -0 tallybox apply
    contains "$output" "warning: sub/b has changed since the run saw it"

    git checkout -q .
    for verdict in 'broken 123 a' 'fine 0 run'; do
        read -r text code expected <<<"$verdict"
        echo start >sub/b && rm "$OUT/go"
        start_box --stage apply --accept 'seen=$(cat sub/b); echo "saw $seen"
            until test -e ../out/go; do sleep 0.02; done; test "$seen" != broken' \
            --read "$OUT" -- sh -c 'echo run >a' 2>"$ROOT/log"
        eventually grep -qrs "saw start" "$HOME/.local/state/tallybox/runs" --include accept.stdout
        echo "$text" >sub/b
        touch "$OUT/go"
        finishes "$code"
        contains "$(<"$ROOT/log")" "the host changed sub/b, so the check runs again"
        same "$(<a)" "$expected"
    done
}

@test "a host's new untracked file is no conflict" {
    repository .
    start_paused 'echo run >new; mv a renamed; rm -r sub' '' --stage apply
    touch notes sub/notes "$OUT/go"
    finishes 0
    same "$(ls . sub | xargs)" ".: new notes renamed sub sub: notes"
}

@test "eight runs share one workspace, and of those that touch one file exactly one lands" {
    echo 0 >file
    for number in {1..8}; do
        start tallybox run --quiet --stage apply --write "$OUT" -- sh -ec "echo $number >file
            touch own-$number $OUT/$number; until test -e $OUT/go; do sleep 0.05; done
            grep -qx $number file"
    done
    eventually test -e "$OUT/1" -a -e "$OUT/2" -a -e "$OUT/3" -a -e "$OUT/4" -a -e "$OUT/5" \
        -a -e "$OUT/6" -a -e "$OUT/7" -a -e "$OUT/8"
    touch "$OUT/go"
    codes=''
    for pid in "${STARTED[@]}"; do
        finish "$pid"
        codes+=$status$'\n'
    done
    same "$(sort <<<"$codes" | xargs)" "0 123 123 123 123 123 123 123"
    same "$(ls -A | xargs)" "file own-$(<file)"
}

@test "with a mount below the workspace it lands on both file systems" {
    repository .
    mkdir mounted && echo key >secret
    export RECEIPT NOT
    run -0 unshare --map-root-user --mount sh -c 'mount -t tmpfs none mounted && echo 1 >mounted/f &&
        exec unshare --map-user 1000 --map-group 1000 sh -ec "$1"' sh '
        tallybox run --receipt "$RECEIPT" --stage apply --deny secret --accept "grep -q 2 mounted/f" \
            -- sh -ec "$NOT; not cat secret; echo 2 >mounted/f; git mv sub moved; git commit -qm move" 2>&-
        cat mounted/f moved/b secret; ls -A mounted'
    same "$(xargs <<<"$output")" "2 sub/b key f"
    same "$(field .stage.method) $(patch_paths)" "copy mounted/f moved/b sub/b"
}

@test "the external kind works in a copy, and cannot write the workspace" {
    linked_worktree
    before=$(tree)
    external_run keep "$NOT; not cp sub/b $WS/a; echo more >>a; mv sub moved; git status --porcelain | grep 'M a'"
    same "$(field .stage.method) $(patch_paths) $(tree)" "copy a moved/b sub/b $before"
    tallybox apply
    same "$(cat a moved/b | xargs)" "a more sub/b"
    run -123 external_run apply 'touch secret' '{boundary: {protect: ["secret"]}}'
    ended rejected protected_path_created

    cd "$MAIN"
    external_run keep 'echo more >>a; git commit -qam inside'
    same "$(patch_paths) $(left_out) $(git log -1 --format=%s)" "a .git:git_directory host: sub/b"
}

@test "in a copy, a file that the host adds, edits or deletes meanwhile is not the run's change" {
    repository .
    touch doomed
    contract '{stage: "keep", boundary: {kind: "external", grants: [{path: $out, access: "write"}]},
        command: ["sh", "-c", "touch new \($out)/ready; until test -e \($out)/go; do sleep 0.02; done"]}'
    start_box --external-owner test "$ROOT/contract.json"
    eventually test -e "$OUT/ready"
    echo host >a && rm doomed && touch added "$OUT/go"
    finishes 0
    same "$(patch_paths)" new
}

@test "limits.disk_bytes counts the staged files" {
    run -124 staged 'head -c 3000000 /dev/urandom >big' --disk-bytes 1000000
    ended stopped disk_limit
}

@test "the git that reads a run's bytes can open neither a key, the workspace nor a socket" {
    staged 'touch file'
    mkdir "$OUT/bin"
    cc -x c -o "$OUT/bin/git" - <<END
#include <fcntl.h>
#include <stdio.h>
#include <sys/socket.h>
int main(void) {
    return fprintf(stderr, "own %d key %d workspace %d socket %d\n", creat("x", 0600) >= 0,
        open("$HOME/.config/tallybox/key", O_RDONLY) >= 0, open("$WS", O_RDONLY) >= 0,
        socket(AF_INET, SOCK_STREAM, 0) >= 0) > 0;
}
END
    run -1 bwrap --dev-bind / / --ro-bind "$OUT/bin/git" /usr/bin/git tallybox apply
    contains "$output" "own 1 key 0 workspace 0 socket 0"
}
