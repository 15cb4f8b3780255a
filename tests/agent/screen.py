"""screen.py COMMAND STEP...: drives a full-screen program on a new terminal of 80 columns.

Steps: type:LINE, key:LETTER (with Ctrl), see:WORD, enter:WORD (Enter until it is seen), resize (to
132 columns), exit:STATUS, and width:N, which waits for a rule across N columns.
"""
import fcntl
import os
import pty
import re
import select
import struct
import sys
import termios
import time

ESCAPES = re.compile(r"\x1b(\[[0-?]*[ -/]*[@-~]|\][^\a\x1b]*(\a|\x1b\\)|.)")
# What a program asks of its terminal, and would wait for.
ANSWERS = {b"\x1b[6n": b"\x1b[1;1R", b"\x1b[c": b"\x1b[?62c"}

pid, terminal = pty.fork()
if pid == 0:
    os.execvp("sh", ["sh", "-c", "stty rows 40 cols 80 && exec " + sys.argv[1]])
drawn = b""


def read(seconds):
    """False once the program has gone."""
    global drawn
    if not select.select([terminal], [], [], seconds)[0]:
        return True
    try:
        chunk = os.read(terminal, 65536)
    except OSError:
        return False
    drawn += chunk
    for question, answer in ANSWERS.items():
        os.write(terminal, answer * chunk.count(question))
    return True


def text():
    return ESCAPES.sub("", drawn.decode(errors="replace"))


def wait(condition, what):
    deadline = time.monotonic() + 60
    while not condition():
        if not read(0.05) and not condition() or time.monotonic() > deadline:
            sys.exit(f"never saw {what} in:\n{text()[-3000:]}")


def send(keys):
    """Keys that come at once are taken for a paste."""
    os.write(terminal, keys)
    deadline = time.monotonic() + 0.3
    while time.monotonic() < deadline:
        read(0.05)


for step in sys.argv[2:]:
    action, _, argument = step.partition(":")
    if action in ("type", "key", "resize"):
        drawn = b""
    if action == "type":
        send(argument.encode())
        send(b"\r")
    elif action == "key":
        send(bytes([ord(argument) & 0x1f]))
    elif action == "resize":
        fcntl.ioctl(terminal, termios.TIOCSWINSZ, struct.pack("4H", 40, 132, 0, 0))
    elif action == "width":
        wait(lambda: re.search(f"(?<!─)─{{{int(argument) - 4},{argument}}}(?!─)", text()), step)
    elif action == "see":
        wait(lambda: argument in text(), step)
    elif action == "enter":
        wait(lambda: argument in text() or send(b"\r"), step)
    else:
        wait(lambda: not read(0), step)
        status = os.waitstatus_to_exitcode(os.waitpid(pid, 0)[1])
        if status != int(argument):
            sys.exit(f"it exited with {status} after:\n{text()[-3000:]}")
