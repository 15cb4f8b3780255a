"""Counts the calls that fail only because a signal came, under a handler without SA_RESTART."""
import os
import signal

ROUNDS = 20_000


def failures(call):
    count = 0
    for _ in range(ROUNDS):
        try:
            count += call() is False
        except InterruptedError:
            count += 1
    return count


open("file", "w").close()
signal.signal(signal.SIGALRM, lambda *_: None)
signal.setitimer(signal.ITIMER_REAL, 0.0001, 0.0001)
counts = ("exists", failures(lambda: os.path.exists("file")),
          "replace", failures(lambda: os.replace("file", "file")),
          "signal", failures(lambda: signal.signal(signal.SIGCHLD, lambda *_: None)))
signal.setitimer(signal.ITIMER_REAL, 0)
os.remove("file")
print(*counts)
