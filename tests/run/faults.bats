#!/usr/bin/env bats
# When the host fails, the command never runs less confined, and exit 0 always has a receipt.
# shellcheck disable=SC2016

load ../support/common

# on_small_disk SCRIPT: with $OUT a file system of 256 KiB.
on_small_disk() {
    export OUT RECEIPT
    unshare --map-root-user --mount sh -c 'mount -t tmpfs -o size=256k none "$OUT" &&
        exec unshare --map-user 1000 --map-group 1000 sh -c "$1"' sh "$1"
}

@test "a destination that cannot be written is refused before the launch" {
    mkdir "$OUT/closed" && chmod 555 "$OUT/closed" && mkfifo "$OUT/fifo"
    for path in "$OUT/absent/r.json" "$OUT/closed/r.json" "$OUT" "$OUT/fifo" /dev/stdout -; do
        run -125 tallybox run --receipt "$path" -- touch ran
        contains "$output" "cannot write the receipt"
    done
    run box --receipt-fd 9 -- touch ran
    refused launcher_error "--receipt-fd 9"
    [ ! -e ran ]
}

@test "a directory of receipts has each run's under its id, and no run changes it" {
    mkdir receipts
    tallybox run --receipt-dir receipts -- true
    local first
    first=$(echo receipts/*)
    same "$first" "receipts/$(field .run_id "$first").json"
    tallybox run --receipt-dir receipts -- sh -c "! rm $first && ! touch receipts/forged.json"
    tallybox verify "$first"
    same "$(find receipts -type f | wc -l)" 2
}

@test "the receipt never replaces the contract or the key" {
    contract '{command: ["true"]}'
    for path in "$ROOT/contract.json" "$HOME/.config/tallybox/key"; do
        run -125 tallybox run --receipt "$path" "$ROOT/contract.json"
        contains "$output" "would replace"
    done
    box "$ROOT/contract.json"
}

@test "a full disk under the receipt is refused before the launch" {
    run -125 on_small_disk 'cat /dev/zero >"$OUT/filler" 2>&-; tallybox run --receipt "$OUT/r.json" -- touch ran'
    contains "$output" "No space left"
    [ ! -e ran ]
}

@test "a child that fills the disk does not cost the receipt" {
    on_small_disk 'tallybox run --receipt "$OUT/r.json" --write "$OUT" -- sh -c "! cat /dev/zero >$OUT/filler" &&
        tallybox verify "$OUT/r.json"'
}

@test "a receipt that does not fit is a failure, in the copy that does" {
    run -123 on_small_disk 'tallybox run --receipt "$OUT/r.json" --receipt-fd 8 --write "$OUT" -- \
        sh -c "! cat /dev/zero >$OUT/filler" "$(seq 10000)" 8>"$RECEIPT"; status=$?; cp "$OUT/r.json" short; exit $status'
    ended rejected launcher_error
    cmp "$RECEIPT" "$HOME"/.local/state/tallybox/runs/*/receipt.json
    same "$(field '[.outcome, .exit.code, .launch]' short)" '["rejected",0,null]'
}

@test "a state folder that fills during a run still gets a receipt, which says that it ran" {
    contract '{command: ["sh", "-c", "seq 3000 | xargs touch; \($waiter)"], record_changes: true}' \
        --arg waiter "$WAITER"
    run -123 on_small_disk 'XDG_STATE_HOME=$OUT tallybox run ../contract.json &
        until test -e ready; do sleep 0.02; done; cat /dev/zero >"$OUT/filler" 2>&-; touch go
        wait $!; status=$?; cp "$OUT"/tallybox/runs/*/receipt.json "$RECEIPT"; exit $status'
    contains "$output" 'No space left'
    ended rejected launcher_error
    same "$(field '[.exit.code, .changes.count, .changes.truncated]')" '[0,3002,true]'
    run -1 tallybox verify "$RECEIPT"
    run -0 tallybox show "$RECEIPT"
    contains "$output" 'The command ran'
}

@test "a destination that the child replaced still gets the receipt, and redirects nothing" {
    echo kept >"$OUT/r.json"
    for script in "ln -s $OUT/r.json dir/r.json" 'mkdir -p dir/r.json/inner' 'mkfifo dir/r.json' \
        'echo forged >dir/r.json' "rmdir dir; ln -s $OUT dir" 'mv dir moved' 'rmdir dir; touch dir'; do
        rm -rf ./* && mkdir dir
        tallybox run --receipt dir/r.json -- sh -c "$script"
        [ ! -L dir ]
        [ ! -L dir/r.json ]
        tallybox verify dir/r.json
    done
    same "$(cat "$OUT"/*)" kept
}

@test "--sync syncs each copy of the receipt and its folder, and a failure of that is one of the run" {
    trace=(strace -f -qq -y -e trace=fsync -o "$OUT/trace")
    box -- true
    "${trace[@]}" tallybox run --receipt "$RECEIPT" -- true
    lacks "$(<"$OUT/trace")" fsync
    "${trace[@]}" tallybox run --sync --receipt "$RECEIPT" --receipt-fd 8 -- true 8>"$OUT/copy"
    same "$(grep -c 'fsync' "$OUT/trace")" "$(grep -c 'fsync.*= 0' "$OUT/trace")"
    # Two receipts, the descriptor, and each folder above the two.
    local own=$HOME/.local/state/tallybox/runs/id/receipt.json
    same "$(grep -c fsync "$OUT/trace")" $(($(tr -cd / <<<"$RECEIPT$own" | wc -c) + 3))
    tallybox run --sync --receipt-fd 1 -- true | tallybox verify -
    run -123 "${trace[@]}" -e inject=fsync:error=EIO tallybox run --sync --receipt "$RECEIPT" -- true
    ended rejected launcher_error
}

@test "a full disk under stdout fails the run" {
    status=0
    box -- echo lost >/dev/full || status=$?
    same "$status $(field .stdout.truncated)" "123 true"
    ended rejected launcher_error
}

@test "closed standard descriptors are harmless" {
    box -- sh -c 'cat; echo out; echo error >&2; touch ran' <&- >&- 2>&-
    tallybox verify "$RECEIPT"
    [ -e ran ]
}

@test "a key that cannot be used is a refusal, signed with the default key" {
    echo nonsense >"$OUT/key"
    run box --key "$OUT/key" -- touch ran
    refused launcher_error "$OUT/key"
    run -1 tallybox verify "$RECEIPT"
}

@test "a state folder that cannot be made is a refusal that names the fix" {
    XDG_STATE_HOME=/usr/state run box -- touch ran
    refused launcher_error XDG_STATE_HOME
}

@test "under any limit on open files, the run succeeds with a receipt or fails" {
    box -- true
    for limit in $(seq 6 40); do
        rm -f "$RECEIPT"
        run bash -c 'exec 3>&- 4>&-; ulimit -n "$1"; exec tallybox run --receipt "$2" -- grep Seccomp: /proc/self/status' - "$limit" "$RECEIPT"
        if ((status == 0)); then
            same "$output" $'Seccomp:\t2'
            tallybox verify "$RECEIPT"
        else
            contains "$output" "Too many open files"
        fi
    done
    same "$status" 0
}

# bats test_tags=long
@test "a failure injected at each system call of the set-up never weakens the sandbox" {
    python3 "$TESTS/run/inject.py" "$ROOT"
}

@test "a set-up that hangs still ends at the wall limit, or at a signal" {
    # The front, the supervisor and the worker come before the sandbox's first process.
    stuck=(env "FAIL_CALL_HANG=$ROOT/hung" "$TALLYBOX_TEST_BIN/fail_call" 3 1
        "$(command -v tallybox)" run --receipt "$RECEIPT")
    run -124 "${stuck[@]}" --timeout 0.5 -- touch ran
    ended stopped wall_limit

    rm "$ROOT/hung"
    start "${stuck[@]}" -- touch ran
    eventually test -e "$ROOT/hung"
    kill -TERM "$(pgrep -P "$PID")"
    finishes 143
    ended cancelled cancelled
    same "$(field .exit)" null
    [ ! -e ran ]
}

@test "a worker that hangs while it plans ends at a signal" {
    start env "FAIL_CALL_HANG=$ROOT/hung" "$TALLYBOX_TEST_BIN/fail_call" 2 1 "$(command -v tallybox)" \
        run --receipt "$RECEIPT" -- touch ran
    eventually test -e "$ROOT/hung"
    kill -TERM "$(pgrep -P "$PID")"
    finishes 143
    ended cancelled cancelled
    [ ! -e ran ]
    no_process_with "$RECEIPT"
}
