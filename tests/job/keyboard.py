"""keyboard.py STEP...: drives an interactive bash on a new terminal.

Steps: type:LINE, key:LETTER (with Ctrl), see:TEXT, prompt, raw (waits for that mode), resize.
"""
import fcntl
import os
import pty
import select
import struct
import sys
import termios
import time

PROMPT = 'outer% '
pid, terminal = pty.fork()
if pid == 0:
    os.execvpe('bash', ['bash', '--norc', '--noediting', '-i'], {**os.environ, 'PS1': PROMPT})
screen = b''
seen = 0


def resize(rows, columns):
    fcntl.ioctl(terminal, termios.TIOCSWINSZ, struct.pack('4H', rows, columns, 0, 0))


def wait(condition, what):
    global screen
    deadline = time.monotonic() + 30
    while not condition():
        if time.monotonic() > deadline:
            sys.exit(f'never saw {what!r} in:\n{screen.decode(errors="replace")}')
        if select.select([terminal], [], [], 0.02)[0]:
            screen += os.read(terminal, 4096)


def see(text):
    global seen
    wait(lambda: text.encode() in screen[seen:], text)
    seen = screen.index(text.encode(), seen) + len(text)


resize(24, 80)
for step in ['prompt'] + sys.argv[1:]:
    action, _, argument = step.partition(':')
    if action == 'type':
        os.write(terminal, argument.encode() + b'\r')
    elif action == 'key':
        os.write(terminal, bytes([ord(argument) & 0x1f]))
    elif action == 'resize':
        resize(50, 132)
    elif action == 'raw':
        wait(lambda: not termios.tcgetattr(terminal)[3] & termios.ICANON, 'raw mode')
    else:
        see(PROMPT if action == 'prompt' else argument)
