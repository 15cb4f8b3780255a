#!/usr/bin/env bats
# The observer of a run, as root can see it from outside.
# shellcheck disable=SC2016,SC2154

load ../support/common

# holds PID TEXT: whether the process has the text anywhere in its memory.
holds() {
    python3 - "$@" <<'END'
import sys
found = False
with open(f"/proc/{sys.argv[1]}/maps") as maps, open(f"/proc/{sys.argv[1]}/mem", "rb", 0) as memory:
    for span, rights, *rest in map(str.split, maps):
        start, end = (int(edge, 16) for edge in span.split("-"))
        if rights.startswith("rw") and end - start < 1 << 28:
            memory.seek(start)
            found = found or sys.argv[2].encode() in memory.read(end - start)
sys.exit(not found)
END
}

@test "the process that reads a run's memory holds no secret of the caller's, and only one capability" {
    CALLER_SECRET=made-up-7f3a9c start_box --observe commands --observe denials -- sh -c "$WAITER"
    eventually test -e ready
    supervisor=$(pgrep -P "$PID")
    first=$(pgrep --newest -P "$supervisor")
    holds "$supervisor" made-up-7f3a9c
    run -1 holds "$first" made-up-7f3a9c
    same "$output" ""
    same "$(awk '/^(CapPrm|CapBnd|NoNewPrivs|Seccomp):/ { print $2 }' "/proc/$first/status" | xargs)" \
        "0000000000080000 0000000000000000 1 2"
    touch go
    finishes 0
    same "$(field '.commands | [.complete, .list[1].argv]')" '[true,["touch","ready"]]'
}

@test "root's observed command has no capability" {
    same "$(box --observe commands -- awk '/^Cap/ { print $2 }' /proc/self/status | uniq)" 0000000000000000
}
