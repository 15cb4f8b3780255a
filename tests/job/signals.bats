#!/usr/bin/env bats
# However a run ends, nothing survives it.
# shellcheck disable=SC2016

load ../support/common

# Leaves a process in another session, with the workspace's path on its command line.
STRAY='setsid sh -c "sleep 600; :" "$PWD" &'

@test "SIGINT, SIGTERM and SIGHUP reach a handler, which finishes, and the exit is not 0" {
    for name in INT TERM HUP; do
        rm -f ready
        start_box -- sh -c "trap 'sleep 0.2; echo $name >got; exit 0' $name; $STRAY $WAITER"
        eventually test -e ready
        kill "-$name" "$PID"
        finish
        same "$status $(<got) $(field .exit.code)" "$((128 + $(kill -l "$name"))) $name 0"
        ended cancelled cancelled
        no_process_with "$WS"
    done
}

@test "a handler finishes though the shell that started it dies at once" {
    echo "trap 'sleep 0.3; touch cleaned; exit' TERM; $WAITER" >inner
    start_box -- sh -c 'sh inner; true'
    eventually test -e ready
    kill -TERM "$PID"
    finish
    [ -e cleaned ]
}

@test "a command that ignores the signal is killed after the grace period, though its reader has stalled" {
    mkfifo "$OUT/fifo" && exec 5<>"$OUT/fifo"
    contract '{command: ["sh", "-c", "trap \"\" TERM; head -c 70000 /dev/zero; touch ready; yes"], limits: {grace_seconds: 0.2}}'
    start_box "$ROOT/contract.json" >&5 2>&5
    eventually test -e ready
    kill -TERM "$PID"
    finish
    same "$status $(field .exit.signal)" "143 9"
}

@test "a background process does not outlive the command, or hold its output open" {
    same "$(box -- sh -c "$STRAY echo done")" "done"
    ended succeeded null
    no_process_with "$WS"
}

@test "SIGKILL still ends the tree, removes prepared files and leaves a receipt" {
    contract '{command: ["sh", "-c", $script], boundary: {grants: [$file], deny: [".env"]}, requires: {grants: [$file]}}' \
        --arg script "trap '' TERM; $STRAY $WAITER" --argjson file "$(grant "$OUT/report" write exact)"
    mkfifo "$ROOT/pipe"
    start sh -c 'exec tallybox run --receipt "$1" --receipt-fd 8 "$2/contract.json" 8>"$2/pipe"' sh "$RECEIPT" "$ROOT"
    exec 5<"$ROOT/pipe"
    eventually test -e ready
    [ -e "$OUT/report" ]
    kill -KILL "$PID"
    cat <&5 >"$ROOT/sent"
    cmp "$ROOT/sent" "$RECEIPT"
    ended cancelled launcher_killed
    same "$(ls -A "$OUT") $(ls -A)" " ready"
    no_process_with "$WS"
}

@test "SIGKILL of the caller's whole process group leaves a receipt too" {
    start setsid tallybox run --receipt "$RECEIPT" -- sh -c "$WAITER"
    eventually test -e ready
    kill -KILL -- "-$PID"
    eventually test -e "$RECEIPT"
    ended cancelled launcher_killed
}

@test "if the supervisor itself is killed the tree ends, and an older receipt is not left to mislead" {
    box -- true
    start_box -- sh -c "$STRAY $WAITER"
    eventually test -e ready
    kill -KILL "$(pgrep -P "$PID")"
    finishes 123
    eventually no_process_with "$WS"
    [ ! -e "$RECEIPT" ]
}

@test "a signal ends a wait for the contract" {
    mkfifo "$ROOT/pipe"
    start_box "$ROOT/pipe"
    exec 5>"$ROOT/pipe"
    kill -TERM "$PID"
    finishes 143
    ended cancelled cancelled
}

@test "under nohup a hang-up is ignored" {
    start nohup tallybox run -- sh -c "$WAITER" >/dev/null 2>&1
    eventually test -e ready
    kill -HUP "$PID"
    touch go && finish
    same "$status" 0
}

@test "the command starts with no signal blocked or ignored" {
    run -0 env --ignore-signal=CHLD,PIPE,TERM --block-signal=USR1,ALRM,CHLD tallybox run -- grep -E '^Sig(Blk|Ign)' /proc/self/status
    same "$(cut -f2 <<<"$output" | xargs)" "0000000000000000 0000000000000000"
}

@test "100 runs at once share nothing, and agree on the first key" {
    for i in $(seq 100); do
        mkdir "$OUT/$i"
        start tallybox run --receipt "$ROOT/$i.json" --write "$OUT/$i" -- \
            sh -c 'echo "$1" >/tmp/own; sleep 0.2; echo $(cat /tmp/own; ls "$2") >"$2/$1/result"' sh "$i" "$OUT"
    done
    for pid in "${STARTED[@]}"; do
        wait "$pid"
    done
    for i in $(seq 100); do
        same "$(<"$OUT/$i/result")" "$i $i"
    done
    same "$(tallybox verify "$ROOT"/*.json | jq -r .run_id | sort -u | wc -l)" 100
    same "$(cd "$HOME/.config/tallybox" && find . -type f | sort | xargs)" "./key ./key.pub"
}
