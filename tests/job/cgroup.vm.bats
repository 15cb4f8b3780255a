#!/usr/bin/env bats
# Limits in a delegated cgroup. Only tools/extra/test-vm runs these, and it starts them in one.
# shellcheck disable=SC2016,SC2154

load ../support/common

CGROUP=/sys/fs/cgroup$(cut -d : -f 3 /proc/self/cgroup)

# No cgroup is left, and this shell is back where it was.
left_as_found() {
    same "$(find "$CGROUP" -mindepth 1 -type d)" ""
    same "$(cat "$CGROUP/cgroup.subtree_control")" ""
    same "/sys/fs/cgroup$(cut -d : -f 3 /proc/self/cgroup)" "$CGROUP"
}

# inside NAME COMMAND...: in that cgroup below the delegated one.
inside() {
    sh -c 'echo 0 >"$0/cgroup.procs" && exec "$@"' "$CGROUP/$1" "${@:2}"
}

@test "the kernel holds the memory limit, which the command can read and cannot change" {
    run -0 box --memory-bytes 67108864 -- sh -c \
        'cd /sys/fs/cgroup; cat memory.max pids.max; exec 2>&-; ! echo max >memory.max'
    same "$output" $'67108864\n12288'
    same "$(field .enforcement.limits)" cgroup
    left_as_found
}

@test "memory that sampling cannot see is stopped too" {
    run -124 box --memory-bytes 50000000 -- perl -e '
        my $segment = shmget(0, 200e6, 0600);
        shmwrite($segment, "x" x 1e6, $_ * 1e6, 1e6) for 0 .. 199;
        open(my $file, ">", "survived")'
    ended stopped memory_limit
    [ ! -e survived ]
    left_as_found
}

@test "the page cache of a large file is no excess" {
    run -0 box --memory-bytes 50000000 -- dd if=/dev/zero of=large bs=1M count=120
    same "$(field .enforcement.limits)" cgroup
}

@test "CPU time counts children too short to be sampled, which nobody waits for" {
    run -124 box --cpu-seconds 3 --timeout 120 -- perl -e '$SIG{CHLD} = "IGNORE";
        while (1) { if (!fork) { 1 for 1 .. 20000; exit } wait }'
    ended stopped cpu_limit
}

@test "the process limit counts processes, and not their threads" {
    run -124 box_contract '{limits: {processes: 10}, command: ["sh", "-c", "while :; do sleep 600 & done"]}'
    ended stopped process_limit
    same "$(field .enforcement.limits)" cgroup
    run -0 box_contract '{limits: {processes: 2}, command: ["perl", "-Mthreads", "-e",
        "$_->join for map { threads->create(sub { sleep 2 }) } 1 .. 4"]}'
    left_as_found
}

@test "a run with the default limits makes no cgroup, and sees the caller's" {
    run -0 box -- stat -c %i /sys/fs/cgroup
    same "$output" "$(stat -c %i "$CGROUP")"
    same "$(field .enforcement.limits)" sampled
}

@test "a run keeps its limit when another ends, and a killed one's cgroup is removed" {
    start_box --memory-bytes 67108864 -- sh -c "$WAITER; cat /sys/fs/cgroup/memory.max >seen"
    eventually test -e ready
    mkdir "$CGROUP/tallybox.run.killed"
    tallybox run --memory-bytes 99000000 -- true
    touch go
    finishes 0
    same "$(cat seen)" 67108864
    left_as_found
}

@test "the external kind gets a cgroup too" {
    box_contract '{boundary: {kind: "external"}, limits: {memory_bytes: 67108864},
        command: ["grep", "-q", "tallybox.run", "/proc/self/cgroup"]}' --external-owner tests
    same "$(field .enforcement.limits)" cgroup
}

@test "a cgroup is used only where it is delegated, and a leaf with limits is never left" {
    local launch=(tallybox run --receipt "$RECEIPT" --memory-bytes 67108864 -- true) pid
    mkdir -p "$CGROUP"/{rest,leaf,slice/scope}
    for pid in $(<"$CGROUP/cgroup.procs"); do
        echo "$pid" >"$CGROUP/rest/cgroup.procs" || true
    done
    echo +memory +pids >"$CGROUP/cgroup.subtree_control"
    inside leaf "${launch[@]}"
    same "$(field .enforcement.limits)" cgroup
    same "$(cat "$CGROUP/cgroup.subtree_control")" "memory pids"
    echo 500 >"$CGROUP/leaf/pids.max"
    inside leaf "${launch[@]}"
    same "$(field .enforcement.limits)" sampled
    inside slice/scope "${launch[@]}"
    same "$(field .enforcement.limits)" sampled
    echo +memory +pids >"$CGROUP/slice/cgroup.subtree_control"
    python3 -Sc 'import os, sys; os.setxattr(sys.argv[1], "user.delegate", b"1")' "$CGROUP/slice/scope"
    inside slice/scope "${launch[@]}"
    same "$(field .enforcement.limits)" cgroup
}

@test "doctor finds the cgroup" {
    same "$(tallybox doctor --json | jq -r .limits)" cgroup
    left_as_found
}
