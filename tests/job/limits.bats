#!/usr/bin/env bats
# Each limit, with its own reason. tests/job/limits.root.bats runs these as root.
# shellcheck disable=SC2016

load ../support/common

# limited LIMITS SCRIPT
limited() {
    contract "{command: [\"sh\", \"-c\", \$script], limits: $1}" --arg script "$2"
    box "$ROOT/contract.json"
}

stopped_for() {
    same "$status" 124 && ended stopped "$1" && no_process_with "$ROOT"
}

@test "the wall limit lets a handler finish, and the exit is 124 whatever the handler says" {
    run limited '{wall_seconds: 1.5}' 'trap "touch cleaned; exit 0" TERM; sleep 600 & wait'
    stopped_for wall_limit
    contains "$output" limits.wall_seconds
    [ -e cleaned ]
}

@test "a command that ignores SIGTERM is killed after the grace period" {
    run limited '{wall_seconds: 1, grace_seconds: 0.1}' 'trap "" TERM; sleep 600'
    stopped_for wall_limit
    same "$(field .exit.signal)" 9
}

@test "the idle limit counts from the last output on either stream" {
    run limited '{idle_seconds: 2}' 'for i in 1 2 3 4 5 6; do sleep 0.4; echo "$i" >&2; done; sleep 600'
    stopped_for idle_limit
    same "$(field .stderr.bytes)" 12
}

@test "output is cut at the exact byte, on each stream" {
    status=0
    limited '{output_bytes: 100001}' yes >"$OUT/out" || status=$?
    stopped_for output_limit
    same "$(field '.stdout | "\(.bytes) \(.truncated) \(.sha256)"')" "100001 true $(sha256sum <"$OUT/out" | cut -c-64)"
    cmp "$OUT/out" <(yes | head -c 100001)
    run limited '{output_bytes: 3}' 'printf abcd >&2'
    stopped_for output_limit
    same "${output%%tallybox*}" abc
    run -0 limited '{output_bytes: 3}' 'printf abc; printf def >&2'
    same "$(field '[.stdout.truncated, .stderr.truncated]')" '[false,false]'
}

@test "memory is counted over the whole tree" {
    hog='python3 -c "import time; a = b\"x\" * 60_000_000; time.sleep(600)"'
    run limited '{memory_bytes: 150000000}' "$hog & $hog & $hog & wait"
    stopped_for memory_limit
    run limited '{memory_bytes: 50000000}' 'python3 -c "b\"x\" * 80_000_000"'
    stopped_for memory_limit
    run limited '{memory_bytes: 50000000}' 'head -c 80000000 /dev/zero >/tmp/file; sleep 600'
    stopped_for memory_limit
}

@test "reserved address space and shared pages do not count against the memory limit" {
    run -0 limited '{memory_bytes: 150000000}' 'python3 -c "
import mmap, os, time
reserved, shared = mmap.mmap(-1, 1 << 36, mmap.MAP_PRIVATE, 0), b\"x\" * 60_000_000
os.fork(); os.fork(); time.sleep(0.4)"'
    (($(field .resources.max_rss_bytes) > 60000000))
}

@test "the process limit stops a tree that passes it, setsid or not" {
    run limited '{processes: 20}' 'for i in $(seq 30); do setsid sleep 600 & done; sleep 600'
    stopped_for process_limit
    run -0 limited '{processes: 20}' 'for i in $(seq 15); do sleep 0.3 & done; wait; for i in $(seq 50); do /bin/true; done'
}

@test "a loop that forks without end is stopped" {
    run limited '{processes: 100}' 'while :; do sleep 600 & done'
    stopped_for process_limit
}

@test "temporary space is shared by /tmp, /dev/shm and HOME" {
    run limited '{tmp_bytes: 1048576}' 'for f in /tmp/a /dev/shm/b ~/c; do head -c 409600 /dev/zero >$f; done; true'
    stopped_for tmp_limit
    run -0 limited '{tmp_bytes: 1048576}' 'head -c 1048576 /dev/zero >/tmp/a; head -c 2000000 /dev/zero >file'
}

# unsampled SCRIPT: runs it under a limit of 1 MiB while the supervisor, which would end it, is stopped.
unsampled() {
    contract '{command: ["sh", "-c", $script], limits: {tmp_bytes: 1048576}}' --arg script "$WAITER; $1; sleep 0.1; touch over"
    start_box "$ROOT/contract.json"
    eventually test -e ready
    supervisor=$(pgrep --parent "$PID")
    kill -STOP "$supervisor"
    touch go
    eventually test -e over || true
    kill -CONT "$supervisor"
    finish
    rm ready go over
}

@test "the kernel bounds temporary space between samples, in bytes and in files" {
    unsampled 'head -c 8000000 /dev/zero >/tmp/a; wc -c </tmp/a >bytes'
    stopped_for tmp_limit
    (($(<bytes) > 1000000 && $(<bytes) < 1100000))
    unsampled 'n=0; while [ $n -lt 10000 ] && true >/tmp/$n; do n=$((n + 1)); done; echo $n >files'
    stopped_for tmp_limit
    (($(<files) > 1000 && $(<files) < 10000))
}

@test "null lifts a limit" {
    run -0 limited '{wall_seconds: null, output_bytes: null, processes: null}' 'sleep 0.1; echo fine'
    same "$(tallybox plan "$ROOT/contract.json" | jq -c '.limits | [.wall_seconds, .grace_seconds]')" '[null,5]'
}

@test "a stalled reader does not hold up a limit" {
    mkfifo "$OUT/fifo" && exec 5<>"$OUT/fifo"
    for script in yes 'yes >&2' 'head -c 100000 /dev/zero'; do
        status=0
        limited '{wall_seconds: 0.5}' "$script" >&5 2>&5 || status=$?
        stopped_for wall_limit
    done
    same "$(field .stdout.truncated)" true
}

@test "a slow reader gets every byte" {
    same "$(box -- head -c 3000000 /dev/zero | (sleep 0.5 && wc -c))" 3000000
    ended succeeded null
}

@test "a closed reader gives the child SIGPIPE" {
    box -- yes | head -n 1
    same "${PIPESTATUS[0]} $(field .exit.signal)" "141 13"
    ended failed signal
}

@test "the launcher stays under 16 MiB, whatever a command prints" {
    start_box -- sh -c "head -c 300000000 /dev/zero; $WAITER" >/dev/null
    eventually test -e ready
    peak=$(cat "/proc/$PID/status" "/proc/$(pgrep -P "$PID")/status" | awk '/VmHWM/ { sum += $2 } END { print sum }')
    touch go && finish
    same "$(field .stdout.bytes)" 300000000
    [[ -n ${TALLYBOX_SANITIZED:-} ]] || ((peak < 16384))
}

@test "the times are the whole tree's" {
    box -- sh -c '(python3 -c "
import time
while time.process_time() < 0.3: pass
open(\"done\", \"w\")" &); until [ -e done ]; do sleep 0.05; done'
    (($(field '.resources | .user_ms + .system_ms') >= 290 && $(field .resources.wall_ms) >= 290))
}

@test "when memory runs out, the run and its check go before the supervisor" {
    own=$(</proc/self/oom_score_adj)
    start_box --accept 'grep -x 1000 /proc/self/oom_score_adj' -- \
        sh -c "cat /proc/self/oom_score_adj >score; $WAITER"
    eventually test -e ready
    supervisor=$(pgrep -P "$PID")
    same "$(cat "/proc/$PID/oom_score_adj" "/proc/$supervisor/oom_score_adj" score | xargs)" "$own $own 1000"
    touch go && finishes 0
    same "$(box --observe commands -- cat /proc/self/oom_score_adj)" 1000
    same "$(box_contract '{command: ["cat", "/proc/self/oom_score_adj"], boundary: {kind: "external"}}' \
        --external-owner test)" 1000
}
