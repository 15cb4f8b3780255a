#!/usr/bin/env bats
# The host edits files while a staged run or its check is under way. follow_up.bats has later edits.
# shellcheck disable=SC2016,SC2154

load ../support/common
load ../support/git
load ../support/stage

# paths_in FIELD: those that the receipt's `stage` lists there, on one line.
paths_in() {
    field "[.stage.$1[].path] | join(\" \")"
}

# both_edit RUN_SCRIPT HOST_SCRIPT STATUS [RUN_FLAGS...]
both_edit() {
    rm -f "$OUT"/{ready,go}
    start_paused "$1" '' --stage "${STAGE:-apply}" "${@:4}"
    sh -ec "$2"
    touch "$OUT/go"
    finishes "$3"
}

# start_checked CHECK [RUN_FLAGS...]: a run that edits the first line of `list`. Each of its checks
# prints "saw" and that file, and waits for `end_check` before it runs CHECK.
start_checked() {
    start_box --stage apply --read "$OUT" "${@:2}" --accept "number=\$(cat $OUT/number); echo saw \$number \$(cat list)
        while test \$(cat $OUT/number) = \$number; do sleep 0.02; done; $1" \
        -- sed -i s/^1/run/ list 2>"$ROOT/log"
}

# during_check NUMBER SCRIPT: runs the script on the host during that check, and then lets it end.
during_check() {
    eventually grep -qrs "saw $1" "$HOME/.local/state/tallybox/runs" --include accept.stdout
    sh -ec "$2"
    echo $(($1 + 1)) >"$OUT/next" && mv "$OUT/next" "$OUT/number"
}

setup() {
    git_setup
    echo 1 >"$OUT/number"
    seq 9 >list
}

@test "edits of different lines are merged in clean, dirty and untracked files, and can be reversed" {
    repository .
    git add list && git commit -qm list
    commit dirty old && seq 9 | tee dirty >untracked
    both_edit 'sed -i s/1/run/ list dirty untracked; echo run >a' 'sed -i s/9/host/ list dirty untracked' 0 \
        --accept 'grep -q run list && grep -q host list'
    same "$(sort -u <(xargs <list) <(xargs <dirty) <(xargs <untracked))" "run 2 3 4 5 6 7 8 host"
    same "$(paths_in merged)|$(patch_paths)" "dirty list untracked|a dirty list untracked"
    same "$(grep -c '^[-+]host' "$(field .stage.patch)")" 0
    tallybox apply --reverse
    same "$(xargs <list)" "1 2 3 4 5 6 7 8 host"
}

@test "a workspace that is no repository merges too, run after run, and so does the external kind" {
    for number in 1 2 3; do
        both_edit "sed -i s/^$number/run/ list" "sed -i s/^$((10 - number))/host/ list" 0
    done
    same "$(xargs <list)" "run run run 4 5 6 host host host"
    seq 9 >list && rm "$OUT"/{ready,go}
    start external_run apply "sed -i s/1/run/ list; touch $OUT/ready; until test -e $OUT/go; do sleep 0.02; done" \
        "{boundary: {grants: [{path: \".\", access: \"write\"}, {path: \"$OUT\", access: \"write\"}]}}"
    eventually test -e "$OUT/ready"
    sed -i s/9/host/ list && touch "$OUT/go"
    finishes 0
    same "$(xargs <list)" "run 2 3 4 5 6 7 8 host"
}

@test "files that git stores in another form are merged as they are on the disk" {
    git init -q
    git config filter.upper.smudge 'tr a-z A-Z' && git config filter.upper.clean 'tr A-Z a-z'
    printf '%s\n' 'crlf text eol=crlf' 'loud filter=upper' >.gitattributes
    printf '%s\n' a b c d e | tee crlf >loud
    git add . 2>/dev/null && git commit -qm start && rm crlf loud && git checkout -q .
    both_edit 'sed -i s/a/RUN/I crlf loud' 'sed -i s/e/HOST/I crlf loud' 0
    cmp crlf <(printf '%s\r\n' RUN b c d HOST)
    same "$(xargs <loud)" "RUN B C D HOST"
}

@test "one side's mode joins the other's contents, even of a binary file, and an equal edit is no change" {
    printf 'old\0' | tee binary >other && touch same gone
    both_edit 'chmod +x list; printf "run\0" >binary; printf "run\0" >other; echo both | tee same >new; rm gone' \
        'echo host >>list; chmod +x binary; touch other; echo both | tee same >new; rm gone' 0
    same "$(stat -c %a list binary other | xargs) $(tail -n 1 list) $(cat binary other | tr '\0' ' ')" \
        "755 755 644 host run run "
    same "$(paths_in merged)|$(patch_paths)" "binary list|binary list other"
}

@test "edits that cannot be merged land nothing, and the patch holds only the run's" {
    for pair in 'sed -i s/5/run/ list|sed -i s/5/host/ list' 'rm list|echo host >>list' 'echo run >>list|rm list' \
        'echo run >new|echo host >new' ': >new|echo host >new' 'ln -sf run link|ln -sf host link' \
        'sed -i s/1/run/ binary|sed -i s/9/host/ binary'; do
        echo "$pair"
        rm -f new other && seq 9 | tee list >binary && printf '\0' >>binary && ln -sf old link
        both_edit "${pair%|*}; touch other" "${pair#*|}; cp -a . $ROOT/after" 123
        ended rejected apply_conflict
        same "$(paths_in conflicts)" "${pair##*[ >]}"
        contains "$(field .message)" "you and the run both changed ${pair##*[ >]}"
        run -1 grep -a host "$(field .stage.patch)"
        run -1 tallybox apply --force
        same "$(tree)" "$(tree "$ROOT/after")"
        rm -r "$ROOT/after"
    done
    tallybox apply --force --exclude binary
    [ -e other ]
}

@test "a kept patch with a conflict says so, and lands once the host has taken its edit back" {
    STAGE=keep both_edit 'sed -i s/5/run/ list' 'sed -i s/5/host/ list' 0 2>"$ROOT/log"
    contains "$(<"$ROOT/log")" "you and the run both changed list"
    seq 9 >list
    tallybox apply
    same "$(xargs <list)" "1 2 3 4 run 6 7 8 9"
}

@test "a file that is too large to pack merges from git, and without git is a conflict" {
    git init -q
    seq 1500000 | tee clean >untracked
    sleep 0.02 && git add clean
    both_edit 'sed -i 1s/^/run/ clean' 'echo host >>clean' 0
    same "$(head -n 1 clean) $(tail -n 1 clean)" "run1 host"
    both_edit 'sed -i 1s/^/run/ untracked' 'echo host >>untracked' 123
    same "$(field '[.reason, .stage.files[0].host_changed]')" '["apply_conflict",true]'
    run -1 tallybox apply --force
}

@test "git's blob does not stand for a large file that was dirty, even if it has the same size" {
    git init -q
    seq 1500000 >large && git add large && sed -i 1s/1/x/ large
    both_edit 'sed -i 1s/x/1/ large' 'echo host >>large' 123
    same "$(paths_in conflicts)" large
}

@test "the pack leaves out ignored directories, and grows only by what changed" {
    mkdir built && echo built >.gitignore
    (cd built && seq 1100 | xargs touch && head -c 1M /dev/zero >large)
    pack_size() { stat -c %s "$HOME"/.local/state/tallybox/copies/*/baseline.pack; }
    staged true
    same "$(pack_size)" 24
    echo 10 >>list
    staged true
    same "$(pack_size)" 45
}

@test "an edit of the patch's file during the check is merged, and checked before it lands" {
    start_checked true
    during_check 1 'sed -i s/9/host/ list'
    during_check 2 true
    finishes 0
    same "$(<"$(run_folder)/accept.stdout")|$(xargs <list)" "saw 2 run 2 3 4 5 6 7 8 host|run 2 3 4 5 6 7 8 host"
    same "$(field .stage.sha256)  -" "$(sha256sum <"$(field .stage.patch)")"
    same "$(field '.changes.files[0].sha256')  -" "$(sha256sum <list)"
    same "$(paths_in merged)" list
}

@test "a merge that fails the repeated check, or that overlaps, does not land" {
    for pair in 's/9/host/ acceptance_failed' 's/^1/host/ apply_conflict'; do
        seq 9 >list && rm -rf "$HOME/.local/state/tallybox/runs" && echo 1 >"$OUT/number"
        start_checked '! grep host list'
        during_check 1 "sed -i ${pair% *} list"
        [[ $pair == *conflict ]] || during_check 2 true
        finishes 123
        ended rejected "${pair#* }"
        same "$(grep -c 'run\|host' list)" 1
    done
}

@test "a host that keeps saving a file of the patch gets nothing unchecked" {
    start_checked true
    for number in 1 2 3; do
        during_check $number "echo host >>list"
    done
    finishes 123
    ended rejected apply_conflict
    contains "$(field .message)" "the host changed list again after the last check"
    same "$(xargs <list)" "1 2 3 4 5 6 7 8 9 host host host"
    contains "$(field .message)" "tallybox apply --accept "
}

@test "a host that keeps saving other files gets one repeat, and the receipt names them" {
    repository .
    commit README.md && commit sub/gone && rm sub/gone
    start_checked true
    during_check 1 'echo host >>a'
    during_check 2 'echo host >>README.md; rm sub/b'
    finishes 0
    same "$(paths_in changed_since_check)|$(head -n 1 list)" "README.md sub/b|run"
    contains "$(<"$ROOT/log")" "the host has changed README.md and more since the last check"
}

@test "a check of the commit does not stand for a merged tree" {
    git init -q && git add list && git commit -qm list
    both_edit 'sed -i s/1/run/ list; git commit -qam run' 'sed -i s/9/host/ list' 123 \
        --accept-on commit --accept '! grep host list'
    ended rejected acceptance_failed
}

@test "random edits on both sides give what git merge-file gives" {
    python3 -B "$TESTS/changes/random_merges.py" 1 18
}

@test "the check gets a set-up of the merged inputs, also when they are merged during the check" {
    echo installed >.gitignore
    start_checked 'cmp list installed/list' --setup 'mkdir installed; cp list installed' --setup-input list
    during_check 1 'sed -i s/9/host/ list'
    during_check 2 true
    finishes 0
    same "$(xargs <list) $(ls)" "run 2 3 4 5 6 7 8 host list"
}
