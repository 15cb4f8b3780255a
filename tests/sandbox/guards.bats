#!/usr/bin/env bats
# The kernel's guards, each tried from inside.
# shellcheck disable=SC2016

load ../support/common

# call_gives NAME ERROR: inside it does, and outside it does not.
call_gives() {
    same "$1 $(box --read "$TALLYBOX_TEST_BIN" -- "$TALLYBOX_TEST_BIN/probe" "$1")" "$1 $2"
    [ "$("$TALLYBOX_TEST_BIN/probe" "$1")" != "$2" ] || echo "# this host gives $2 for $1 anyway" >&3
}

@test "the command has seven namespaces of its own, under a first process, and the receipt says so" {
    for name in user mnt pid net ipc uts cgroup; do
        [ "$(box -- readlink "/proc/self/ns/$name")" != "$(readlink "/proc/self/ns/$name")" ]
    done
    same "$(box -- sh -c 'echo $PPID /proc/[0-9]*')" "1 /proc/1 /proc/3"
    same "$(field '.enforcement | [.namespaces, .seccomp, .landlock_abi >= 2]')" \
        '[["user","mount","pid","net","ipc","uts","cgroup"],true,true]'
    same "$(field '.enforcement | (.gaps | index("host_sockets") != null) == (.landlock_abi < 9)')" true
}

@test "the command and the first process have no capabilities, and can gain none" {
    for process in self 1; do
        run -0 box -- grep -E '^(Cap|NoNewPrivs|Seccomp:)' "/proc/$process/status"
        same "$(cut -f2 <<<"$output" | sed 's/^0*$/0/' | xargs)" "0 0 0 0 0 1 2"
    done
    same "$(box -- awk '$6 !~ /nosuid/' /proc/self/mountinfo)" ""
}

@test "the old root is gone" {
    same "$(box -- sh -c 'ls -d /../opt /../root /../run /../sys/class 2>&-; ls /../var')" tmp
}

@test "namespaces, mounts and other processes' memory are out of reach" {
    for call in clone unshare setns mount open_tree ptrace pidfd_getfd process_vm_readv bpf keyctl userfaultfd; do
        call_gives "$call" EPERM
    done
    run ! box -- unshare --user true
}

@test "what is not on the allowlist looks like an older kernel" {
    for call in clone3 io_uring vsock packet foreign; do
        call_gives "$call" ENOSYS
    done
}

@test "keystrokes cannot be pushed into a terminal, whatever the high bits" {
    for call in tiocsti tiocsti_high tioclinux; do
        call_gives "$call" EPERM
    done
    same "$(box -- sh -c 'ps -o sid= -p $$' | xargs)" 1
}

@test "only descriptors 0, 1 and 2 are inherited, and a folder is refused as stdin" {
    same "$(box --receipt-fd 8 -- sh -c 'ls /proc/$$/fd' 7<"$OUT" 8>/dev/null 200<"$OUT" | xargs)" "0 1 2"
    run box -- touch ran <"$OUT"
    refused invalid_contract "stdin is a folder"
    [ ! -e ran ]
}

@test "the first process shows nothing of the caller's, and cannot be killed" {
    SECRET=hunter2 run -0 box -- sh -c 'exec 2>&-; cat /proc/1/environ; ls /proc/1/fd/ /proc/1/root/; kill -KILL 1; echo alive'
    same "$output" alive
}

@test "the supervisor is not dumpable" {
    start_box -- sh -c "$WAITER"
    eventually test -e ready
    run ! cat "/proc/$(pgrep -P "$PID")/environ"
    contains "$output" "Permission denied"
    touch go && finish
}

@test "/proc is read-only" {
    run ! box -- sh -c 'echo 100 >/proc/self/oom_score_adj'
}

@test "/dev/stdin, /dev/stdout and process substitution work, and a file on stdin stays read-only" {
    echo input >"$OUT/file"
    run -0 box -- bash -c 'cat /dev/stdin <(echo more) >/dev/stdout; echo error >/dev/stderr; ! echo x 2>&- >/dev/stdin' <"$OUT/file"
    same "$(sort <<<"$output" | xargs) $(<"$OUT/file")" "error input more input"
}

@test "a host's FIFO in a read grant does not open for writing" {
    mkfifo "$OUT/fifo"
    # Below a private folder it would open, so the grant is of all the host's /var/tmp.
    run ! box --read /var/tmp -- sh -c "exec 5<>$OUT/fifo"
    contains "$output" "Permission denied"
}

@test "a host's socket inside a grant is out of reach, and sockets made inside work" {
    start python3 -c 'import socket, time
servers = [socket.socket(socket.AF_UNIX) for _ in range(2)]
for server, name in zip(servers, ["\0abstract", "host.sock"]):
    server.bind(name); server.listen()
time.sleep(60)'
    disown "$PID"
    eventually test -S host.sock
    run -0 box -- python3 -c 'import socket
server = socket.socket(socket.AF_UNIX); server.bind("own.sock"); server.listen()
print(*(socket.socket(socket.AF_UNIX).connect_ex(name) == 0 for name in ["own.sock", "\0abstract", "host.sock"]))'
    same "$output" "True False $(field 'if .enforcement.landlock_abi < 9 then "True" else "False" end')"
}

@test "the host's loopback is out of reach, and the sandbox's own works" {
    start python3 -c 'import socket, time
server = socket.create_server(("127.0.0.1", 8123)); open("ready", "w"); time.sleep(60)'
    disown "$PID"
    eventually test -e ready
    run -0 box -- python3 -c 'import socket
print(socket.socket().connect_ex(("127.0.0.1", 8123)) == 0)
server = socket.create_server(("127.0.0.1", 8123))
print(socket.socket().connect_ex(("localhost", 8123)) == 0)'
    same "$output" $'False\nTrue'
}

@test "threads, multiprocessing and terminals work" {
    run -0 box -- python3 -c 'import asyncio, multiprocessing, os
print(asyncio.run(asyncio.to_thread(abs, -1)), multiprocessing.Pool(2).map(abs, [-2]), os.ttyname(os.openpty()[1]))'
    same "$output" "1 [2] /dev/pts/0"
}

@test "a uid without a passwd entry gets one" {
    run -0 unshare --map-user 54321 --map-group 54321 tallybox run -- sh -c 'id -un; echo "$USER"; getent passwd root | cut -d: -f3'
    same "$(xargs <<<"$output")" "user user 0"
}

@test "the caller's umask reaches the command, and does not spoil the sandbox" {
    same "$(umask 027 && box -- sh -c umask)" 0027
    same "$(umask 077 && box -- stat -c %a /tmp /var | xargs)" "1777 755"
}

@test "a folder that is mounted while tallybox waits for its contract is the one that the run sees" {
    mkfifo "$ROOT/pipe"
    run -0 unshare --map-current-user --keep-caps --mount bash -ec '
        tallybox run - <"$0/pipe" &
        exec 4>"$0/pipe"
        until [ -e "$HOME"/.local/state/tallybox/runs/* ]; do sleep 0.02; done
        mount -t tmpfs none "$0/out"
        echo mounted >"$0/out/file"
        jq -n --arg out "$0/out" "{version: 1, workspace: \$out, command: [\"cat\", \"file\"]}" >&4
        exec 4>&-
        wait $!' "$ROOT"
    same "$output" mounted
}

@test "the command may use the cores that its caller may, and no others" {
    same "$(box -- grep Cpus_allowed_list /proc/self/status)" "$(grep Cpus_allowed_list /proc/self/status)"
    first=$(awk '/^Cpus_allowed_list/ { print $2 + 0 }' /proc/self/status)
    same "$(taskset -c "$first" tallybox run -- nproc)" 1
}

@test "/var/tmp is private and writable, beside the grants that lie in the host's" {
    name=$(mktemp -u /var/tmp/tallybox-test.XXXXXX)
    run -0 box --write "$OUT" -- sh -ec "touch $name file $OUT/file; stat -c %a /var/tmp; ls /var/tmp | wc -l
        ! mkdir $ROOT/beside 2>&-"
    same "$(xargs <<<"$output")" "1777 2"
    [[ ! -e $name && -e file && -e $OUT/file ]]
    same "$(box --read /var -- ls "$OUT")" file
}
