#!/usr/bin/env bats
# The limits on CPU time and disk space, and memory that no process maps.
# shellcheck disable=SC2016,SC2154

load ../support/common

stopped_for() {
    same "$status" 124 && ended stopped "$1"
}

# spin SECONDS: Perl that uses that much CPU time.
spin() {
    echo "do { 1 for 1 .. 10000 } while (times)[0] + (times)[1] < $1;"
}

# filled LIMIT_FLAG PYTHON: with a limit of 30 MB, and `mb` one million bytes.
filled() {
    run box "$1" 30000000 --timeout 60 -- python3 -Sc "import mmap, os, time; mb = b'x' * 1000000
$2"
}

@test "CPU time is summed over the living, the ended and the orphaned, and waiting is free" {
    run box --cpu-seconds 0.3 --timeout 60 -- perl -e "fork; $(spin 0.2) sleep 600"
    stopped_for cpu_limit
    contains "$output" limits.cpu_seconds
    same "$(field .enforcement.limits)" sampled
    run box --cpu-seconds 0.3 --timeout 60 -- sh -c 'perl -e "$0"; (perl -e "$0" &); sleep 600' "$(spin 0.2)"
    stopped_for cpu_limit
    run -0 box --cpu-seconds 0.4 -- sh -c 'perl -e "$0"; sleep 0.6' "$(spin 0.2)"
}

@test "CPU time counts children that nobody waits for" {
    run box --cpu-seconds 0.4 --timeout 60 -- perl -e "\$SIG{CHLD} = 'IGNORE';
        for (1 .. 20) { if (!fork) { $(spin 0.2) exit } wait }"
    stopped_for cpu_limit
}

@test "the command and the acceptance check share the CPU time" {
    contract '["perl", "-e", $spin] as $command | {$command, accept: {$command}, limits: {cpu_seconds: 0.35}}' \
        --arg spin "$(spin 0.2)"
    run box "$ROOT/contract.json"
    stopped_for cpu_limit
    same "$(field .exit.code)" 0
}

@test "the disk limit stops a run that is writing, or has written, too much" {
    filled --disk-bytes "open('big', 'wb').write(mb * 40); time.sleep(600)"
    stopped_for disk_limit
    contains "$output" limits.disk_bytes
    run box --disk-bytes 1000000 --write "$OUT" -- fallocate --keep-size --length 2000000 big --offset 50000000
    stopped_for disk_limit
}

@test "holes, hard links, private folders and what was there before take no disk space" {
    head -c 40000000 /dev/zero >before
    filled --disk-bytes "open('sparse', 'w').truncate(1 << 40); open('real', 'wb').write(mb * 20)
os.link('real', 'again'); open('/tmp/private', 'wb').write(mb * 40)
held = open('real'); os.unlink('real'); time.sleep(0.2)"
    ended succeeded null
}

@test "a staged run's files count, and the host's do not" {
    run box --stage keep --disk-bytes 1000000 -- fallocate --length 2000000 big
    stopped_for disk_limit
    start_box --stage keep --disk-bytes 1000000 --write "$OUT" -- sh -c "cd $OUT; $WAITER"
    eventually test -e "$OUT/ready"
    fallocate --length 20000000 "$ROOT/other"
    touch "$OUT/go"
    finishes 0
}

@test "a deleted file that is still open takes disk space" {
    filled --disk-bytes "file = open('gone', 'wb'); os.unlink('gone'); file.write(mb * 40); time.sleep(600)"
    stopped_for disk_limit
}

@test "a closed folder hides nothing from the disk limit" {
    filled --disk-bytes "os.mkdir('closed', 0o300)
for number in range(20): open(f'closed/{number}', 'wb').write(mb * 20); time.sleep(0.05)"
    stopped_for disk_limit
}

@test "a memfd counts as memory, once, whether or not it is mapped" {
    filled --memory-bytes "fd = os.memfd_create('x'); [os.write(fd, mb) for _ in range(40)]; time.sleep(600)"
    stopped_for memory_limit
    filled --memory-bytes "fd = os.memfd_create('x'); [os.write(fd, mb) for _ in range(16)]
view = mmap.mmap(fd, 0); view.find(b'y'); time.sleep(0.3)"
    ended succeeded null
}

@test "a write grant on a tmpfs counts as memory" {
    folder=$(mktemp -d /dev/shm/tallybox-test.XXXXXX)
    run box --memory-bytes 30000000 --write "$folder" -- dd if=/dev/zero "of=$folder/big" bs=1M count=40
    rm -r "$folder"
    stopped_for memory_limit
}
