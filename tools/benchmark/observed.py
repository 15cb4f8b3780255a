"""What observing costs: a parallel build of a generated C project, and short tools."""
import json
import os
import shutil
import subprocess
from pathlib import Path

from large_changes import copy_real_tree
from staging import make_tree
from timing import command, compare

FILES = 30
HEADERS = ('errno', 'fcntl', 'pthread', 'signal', 'stdio', 'stdlib', 'string', 'sys/socket',
           'unistd')
FUNCTION = '''
int sum_{name}(const char *text)
{{
    int total = 0;
    for (char *end; *text; text = end + (*end != 0))
        total += (int)strtol(text, &end, {base}) * (int)strlen(end);
    return printf("%d\\n", total);
}}
'''


def write_project() -> None:
    includes = ''.join(f'#include <{header}.h>\n' for header in HEADERS)
    for file in range(FILES):
        functions = (FUNCTION.format(name=f'{file}_{base}', base=base) for base in range(2, 12))
        Path(f'part{file}.c').write_text(includes + ''.join(functions))
    Path('main.c').write_text('int main(void) { return 0; }\n')
    Path('Makefile').write_text('CFLAGS = -O2\nmain: $(patsubst %.c,%.o,$(wildcard *.c))\n')


def observe() -> None:
    write_project()
    run = ('tallybox', 'run')
    commands = (*run, '--observe', 'commands')
    build = ('--', 'make', '--always-make', f'--jobs={os.cpu_count()}')
    compare(f'A parallel build of {FILES} C files, observing commands', command(*commands, *build),
            'the same run without `observe`', command(*run, *build), 1.05, 21)
    compare('The same, observing denials too', command(*commands, '--observe', 'denials', *build),
            'observing only commands', command(*commands, *build), 1.15, 21)


def task_observes() -> list[str]:
    """As flags, from the contract that `task` prints."""
    printed = subprocess.check_output(
        ['tallybox', 'task', '--print', '--agent', 'claude-code', 'x'], stdin=subprocess.DEVNULL)
    return [f'--observe={what}' for what in json.loads(printed)['observe']]


def task_tools() -> None:
    """Each tool runs ten times, so that the launch does not hide what observing adds to it."""
    make_tree(10_000)
    node = os.path.realpath(shutil.which('node') or 'node')
    run = ('tallybox', 'run', '--read', node)
    for name, tool in (('`git status`', 'git status'), ('`grep -r`', 'grep -r 7 [0-9]*'),
                       ("Node's start", f'{node} -e 0')):
        script = ('--', 'sh', '-ec', f'for n in 0 1 2 3 4 5 6 7 8 9; do {tool} >/dev/null; done')
        compare(f'{name}, with what `task` observes', command(*run, *task_observes(), *script),
                'the same run without `observe`', command(*run, *script), 1.2, 21)


def execs() -> None:
    spawning = 'import subprocess\nfor _ in range(2000): subprocess.run("true")'
    for work, argv in (
            ('10,000 short execs', ('sh', '-c', 'for n in $(seq 10000); do /bin/true; done')),
            ("2,000 by Python's `subprocess`", ('python3', '-c', spawning))):
        compare(f'{work}, observed', command('tallybox', 'run', '--observe=commands', '--', *argv),
                'the same run without `observe`', command('tallybox', 'run', '--', *argv), 1.15, 5)


def denials() -> None:
    copy_real_tree()
    traced = ('strace', '-f', '--seccomp-bpf', '-qq', '-e', 'trace=%file', '-Z', '-o', os.devnull)
    for name, tool in (('`git status`', 'git status'), ('`grep -r`', 'grep -r Mutex src test')):
        script = ('sh', '-ec', f'for n in 1 2 3 4 5; do {tool} >/dev/null; done')
        compare(f"{name} in Go's source, observing denials",
                command('tallybox', 'run', '--observe=denials', '--', *script),
                '`strace -f --seccomp-bpf` on the calls that name a path',
                command(*traced, *script), 0.5, 5)
