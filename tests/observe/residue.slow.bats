#!/usr/bin/env bats
# What Linux leaves, whichever way an exec is observed. docs/granting-access.md relies on both
# results, so if a later kernel fails one, that page and the choice of mechanism need another look.
# shellcheck disable=SC2016,SC2154

load ../support/common

@test "a seccomp listener lets a signal fail an exec with EINTR" {
    cat >execs.py <<'END'
import errno, os, signal
signal.signal(signal.SIGALRM, lambda *_: None)
signal.setitimer(signal.ITIMER_REAL, 0.0001, 0.0001)
causes = set()
for _ in range(20000):
    try:
        os.execv("/absent", ["absent"])
    except OSError as error:
        causes.add(errno.errorcode[error.errno])
signal.setitimer(signal.ITIMER_REAL, 0)
print(*sorted(causes))
END
    same "$(box -- python3 execs.py)" ENOENT
    same "$(box --observe commands -- python3 execs.py)" "EINTR ENOENT"
}

@test "a tracer lets a signal that the program ignores fail its epoll_wait with EINTR" {
    cat >waits.py <<'END'
import ctypes, os, select, time
if os.fork() == 0:
    time.sleep(0.5)
    os._exit(0)
poller = select.epoll()
print(ctypes.CDLL(None).epoll_wait(poller.fileno(), ctypes.create_string_buffer(16), 1, 2000))
END
    same "$(box --observe commands -- python3 waits.py)" 0
    same "$(strace -f --seccomp-bpf -e trace=execve -o /dev/null python3 waits.py)" -1
}
