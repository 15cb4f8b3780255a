#!/usr/bin/env bats
# Where root differs from other users.
# shellcheck disable=SC2016

load ../support/common

READABLE='find /etc -type f -readable 2>&- | sort'

as_nobody() {
    setpriv --reuid 65534 --regid 65534 --clear-groups "$@"
}

@test "root sees no more of /etc than other users do" {
    cat /etc/shadow >/dev/null
    same "$(box -- sh -c "$READABLE")" "$(as_nobody sh -c "$READABLE")"
    run ! box --read / -- cat /etc/shadow
    box --read /etc/shadow -- test -r /etc/shadow
}

@test "root cannot read a closed file in /etc under the external kind either" {
    run -0 box_contract '{command: ["sh", "-c", "head -c 4 /etc/passwd; ! cat /etc/shadow 2>&-"],
        boundary: {kind: "external"}}' --external-owner test
    same "$output" root
}

@test "root has no capabilities inside, and cannot write the system, the kernel or a mask" {
    echo secret >token
    run -0 box --deny token -- sh -c 'exec 2>&-; grep -E "^Cap(Eff|Prm|Bnd)" /proc/self/status | cut -f2 | uniq
        for path in /usr /etc/passwd /proc/sys/kernel/hostname /; do test -w $path && echo $path; done
        cat token; chmod 644 token && echo mask; chmod 666 /dev/null && echo device; mknod node c 1 3 && echo node; true'
    same "$output" 0000000000000000
}

@test "root cannot look into the first process" {
    SECRET=hunter2 run -0 box -- sh -c 'exec 2>&-; cat /proc/1/environ; readlink /proc/1/fd/*; true'
    same "$output" ""
}

@test "a device node in a granted folder does not open" {
    mknod zero c 1 5
    run ! box -- head -c 1 zero
    contains "$output" "Permission denied"
}

@test "what is mounted inside a read grant is read-only too" {
    mkdir "$OUT/inner"
    run -0 unshare --mount sh -c 'mount -t tmpfs none "$1/inner" && echo seen >"$1/inner/file" &&
        tallybox run --read "$1" -- sh -c "cat $1/inner/file; ! chmod 600 $1/inner/file 2>&-"' sh "$OUT"
    same "$output" seen
}

@test "a token in the system's npmrc is hidden with no include" {
    mkdir "$OUT/upper" "$OUT/work" && echo _authToken=hunter2 >"$OUT/upper/npmrc"
    run -0 unshare --mount sh -c 'mount -t overlay -o "lowerdir=/etc,upperdir=$1/upper,workdir=$1/work" none /etc &&
        cat /etc/npmrc && tallybox run -- cat /etc/npmrc' sh "$OUT"
    same "$output" _authToken=hunter2
}
