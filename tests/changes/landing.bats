#!/usr/bin/env bats
# A run's landing and its receipt are one transaction. landing_faults.slow.bats kills it at every step.
# shellcheck disable=SC2016,SC2154,SC2011,SC2012

load ../support/common
load ../support/git
load ../support/mocks
load ../support/network
load ../support/stage

# stopped_at CALL NUMBER RUN_FLAGS...: a run that edits a, b and c, with its supervisor, $SUPERVISOR,
# stopped after that call.
stopped_at() {
    echo old | tee a b >c
    test -e "$HOME/.config/tallybox/key" || tallybox run -- true
    start env ASAN_OPTIONS=detect_leaks=0 strace -D -fb execve -o "$ROOT/trace" -e "trace=$1" \
        -e "inject=$1:signal=STOP:when=$2" tallybox run --receipt "$RECEIPT" --stage apply "${@:3}" \
        -- sh -c 'echo new | tee a b >c'
    eventually grep -qs 'stopped by SIGSTOP' "$ROOT/trace"
    SUPERVISOR=$(awk '/stopped by SIGSTOP/ { print $1; exit }' "$ROOT/trace")
}

@test "a kill or a full disk at a sample of the steps leaves the receipt and the files in agreement" {
    for fault in kill full; do
        python3 -B "$TESTS/changes/interrupt_apply.py" run "$fault" 10
    done
}

@test "after SIGKILL of every process amid the files, the receipt is there, and any command finishes" {
    stopped_at renameat2 3
    kill -KILL "$PID" "$SUPERVISOR"
    finishes 137
    same "$(cat a c | xargs)" "new old"
    ended succeeded null
    run -0 tallybox run -- cat a b c
    same "$(xargs <<<"$output")" "tallybox: finished an apply that was cut short in $WS new new new"
    same "$(ls -A | xargs) $(tallybox list --json | jq -s '.[1].applied')" "a b c true"
    tallybox apply --reverse "$(field .run_id)"
    same "$(cat a b c | xargs)" "old old old"
}

@test "a host's edit after such a kill stays, with the run's version beside it" {
    stopped_at renameat2 1
    kill -KILL "$PID" "$SUPERVISOR"
    finishes 137
    echo host >c
    tallybox verify "$RECEIPT"
    same "$(cat a b c c.tallybox-* | xargs)" "new new host new"
}

@test "SIGTERM before the receipt lands nothing, and after it changes nothing" {
    stopped_at fsync 4
    kill -TERM "$PID" && sleep 0.2 && kill -CONT "$SUPERVISOR"
    finishes 143
    same "$(field '[.outcome, .stage.applied]') $(cat a b c | xargs) $(ls -A | xargs)" \
        '["cancelled",false] old old old a b c'
    rm "$ROOT/trace"
    stopped_at renameat2 3
    kill -TERM "$PID" "$SUPERVISOR" && sleep 0.2 && kill -CONT "$SUPERVISOR"
    finishes 0
    same "$(field '[.outcome, .stage.applied]') $(cat a b c | xargs)" '["succeeded",true] new new new'
}

@test "a host's edit amid the files undoes the landing, and replaces the receipt" {
    stopped_at renameat2 1
    echo host >>c
    kill -CONT "$SUPERVISOR"
    finishes 123
    ended rejected apply_conflict
    cmp "$RECEIPT" "$(run_folder)/receipt.json"
    same "$(field .stage.applied) $(cat a b c | xargs) $(ls -A | xargs)" "false old old old host a b c"
}

@test "a draft that the host removes amid the files undoes the landing, and costs no file" {
    stopped_at renameat2 1
    rm .tallybox-*-2.new
    kill -CONT "$SUPERVISOR"
    finishes 123
    same "$(field .stage.applied) $(cat a b c | xargs) $(ls -A | xargs)" "false old old old a b c"
}

@test "after a kill while a landing is being undone, the next command withdraws the receipt too" {
    stopped_at renameat2 1+6
    echo host >>c
    kill -CONT "$SUPERVISOR"
    is_undoing() { (($(grep -c "^$SUPERVISOR .*stopped by SIGSTOP" "$ROOT/trace") == 2)); }
    eventually is_undoing
    kill -KILL "$PID" "$SUPERVISOR"
    finishes 137
    run -0 tallybox list
    contains "$output" "undid an apply"
    same "$(cat a b c | xargs) $(ls -A | xargs)" "old old old host a b c"
    [ ! -e "$RECEIPT" ]
    same "$(tallybox list --json | jq -s 'map(select(.applied)) | length')" 0
}

@test "a receipt that cannot be delivered undoes the landing" {
    run -123 landed 'touch file' --receipt-fd 8 8>/dev/full
    ended rejected launcher_error
    same "$(field .stage.applied)$(ls -A)" false
    tallybox apply --force
    [ -e file ]
}

@test "wherever the disk fills while many files land, they are undone, or landed and on record" {
    mkdir small
    run -0 unshare --map-root-user --mount sh -ec 'mount -t tmpfs -o size=8m none small; cd small
        export XDG_STATE_HOME=$PWD/state
        for kib in $(seq 1500 150 4800); do
            rm -rf ws state receipt; mkdir ws; head -c $((8192 - kib))k /dev/zero >filler
            code=0; (cd ws; tallybox run --receipt ../receipt --stage apply -- \
                sh -c "for n in \$(seq 200); do echo \$n >\$n; done" 2>/dev/null) || code=$?
            rm filler
            said=$(jq -r .payload receipt | base64 -d | jq -r ".predicate | \"\(.outcome) \(.stage.applied == true)\"")
            tallybox list >/dev/null 2>&1
            echo "$code $said $(ls -A ws | wc -l)"
        done | sort -u'
    same "$output" $'0 succeeded true 200\n123 rejected false 0'
}

@test "a run that ends while another's patch lands has a patch, and at worst a conflict" {
    echo old | tee a b >c
    RECEIPT=$ROOT/second start_paused 'echo second | tee a b >c' '' --stage apply
    second=$PID
    stopped_at renameat2 3
    touch "$OUT/go"
    both_have_patches() { (($(find "$HOME" -name changes.patch | wc -l) == 2)); }
    eventually both_have_patches
    kill -CONT "$SUPERVISOR"
    finishes 0
    finish "$second"
    same "$status $(field .reason "$ROOT/second") $(patch_paths "$ROOT/second")" "123 apply_conflict a b c"
    same "$(cat a b c | xargs)" "new new new"
}

@test "the receipt has the traffic of a check that was repeated" {
    repository .
    site_start
    start_box --stage apply --allow "$SITE" --read "$OUT" --accept "curl -s http://$SITE/ && echo asked
        until test -e ../out/go; do sleep 0.02; done" -- touch new
    eventually grep -qrs asked "$HOME/.local/state/tallybox/runs" --include accept.stdout
    echo host >a && touch "$OUT/go"
    finishes 0
    same "$(field '.network[0].connections') $(origin_requests length)" "2 2"
}
