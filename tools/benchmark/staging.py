"""The rows of staged runs and `list`. Each starts in an empty folder."""
import concurrent.futures
import os
import shutil
import subprocess
import time
from pathlib import Path

from launches import TRUE, git
from timing import Trial, command, compare, medians, print_row, spawn

STAGED = ('tallybox', 'run', '--quiet', '--stage', 'keep', '--')
LANDED = ('tallybox', 'run', '--stage', 'apply', '--')
EDIT_TEN = ('sh', '-c', 'for n in 0 1 2 3 4 5 6 7 8 9; do echo more >>$n/0; done')
BY_HAND_NAME = '`git worktree add`, `diff`, `apply` and `worktree remove`'


def by_hand(script: str) -> tuple[str, ...]:
    return ('sh', '-ec', f'''git worktree add --quiet --detach ../worktree
        (cd ../worktree; {script}; git ls-files -z --others | xargs -0r git add -N
         git diff --binary) | git apply --whitespace=nowarn
        git worktree remove --force ../worktree''')


def make_files(files: int) -> None:
    """In folders of 100."""
    for number in range(files):
        path = Path(str(number // 100), str(number % 100))
        path.parent.mkdir(exist_ok=True)
        path.write_text(f'{number % 100}\n')


def commit_all() -> None:
    git('init', '--quiet')
    git('add', '.')
    git('-c', 'gc.auto=0', 'commit', '--quiet', '--message', 'start')
    os.sync()


def make_tree(files: int) -> None:
    """A repository with a .gitignore."""
    make_files(files)
    Path('.gitignore').write_text('*.o\n')
    commit_all()


def eight_at_once() -> float:
    began = time.perf_counter()
    with concurrent.futures.ThreadPoolExecutor(8) as pool:
        list(pool.map(spawn, [(*STAGED, *EDIT_TEN)] * 8))
    return time.perf_counter() - began


def then_undone(*argv: str) -> Trial:
    def trial() -> float:
        seconds = spawn(argv)
        git('checkout', '--quiet', '.')
        git('clean', '--quiet', '--force')
        # Or the next trial's sync would pay for these writes.
        os.sync()
        return seconds
    return trial


def uncached(trial: Trial) -> Trial:
    def first() -> float:
        spawn(('tallybox', 'prune', '--older-than', '0', '--force'))
        return trial()
    return first


def staged() -> None:
    baseline = then_undone(*by_hand(EDIT_TEN[2]))
    make_tree(10_000)
    compare('A staged edit of 10 files in 10,000, landed', then_undone(*LANDED, *EDIT_TEN),
            BY_HAND_NAME, baseline, 0.2, 11)
    compare("The same as the workspace's first staged run",
            uncached(then_undone(*LANDED, *EDIT_TEN)), 'the same', baseline, 1.0, 7)
    compare('Eight kept runs at once, on the one checkout', eight_at_once, 'one',
            command(*STAGED, *EDIT_TEN), 8, 10)
    os.mkdir('../large')
    os.chdir('../large')
    make_tree(100_000)
    compare('A staged edit of 10 files in 100,000, landed', then_undone(*LANDED, *EDIT_TEN),
            'the same four commands', baseline, 0.04, 5)


def staged_rename() -> None:
    """What the rename adds to a staged run, of which the call itself is next to nothing."""
    Path('.gitignore').write_text('built\nmoved\n')
    os.mkdir('built')
    os.chdir('built')
    make_files(100_000)
    os.chdir('..')
    names = ['built', 'moved']

    def added() -> float:
        seconds = spawn((*LANDED, 'mv', *names)) - spawn((*LANDED, 'true'))
        names.reverse()
        return seconds

    compare('What renaming an ignored directory of 100,000 files adds to a run', added,
            '`ls -lR` of it', command('ls', '-lR'), 1.0, 9)


def staged_build() -> None:
    for number in range(100):
        Path(f'{number}.c').write_text(
            f'#include <stdio.h>\nint f{number}(int n) {{ return printf("%d", n * {number}); }}\n')
    Path('Makefile').write_text(
        'all.a: $(patsubst %.c,%.o,$(wildcard *.c))\n\t$(AR) rc $@ $^\n')
    Path('.gitignore').write_text('*.[oa]\n')
    git('init', '--quiet')
    git('add', '.')

    def direct() -> float:
        seconds = spawn(('tallybox', 'run', '--', 'make', '-j2'))
        git('clean', '--quiet', '--force', '-X')
        return seconds

    compare('`make -j2` of 100 C files, staged', command(*STAGED, 'make', '-j2'), 'not staged',
            direct, 1.1, 10)


def setup() -> None:
    """Real packages, from a cache that npm has filled, so that neither side uses the network."""
    project = Path(os.environ['TALLYBOX_CACHE'], 'npm-project')
    cache = Path.cwd().parent / 'cache'
    shutil.copytree(project / 'cache', cache)
    for name in ('package.json', 'package-lock.json'):
        shutil.copy(project / name, name)
    Path('.gitignore').write_text('node_modules\n')
    git('init', '--quiet')
    git('add', '.')
    git('commit', '--quiet', '--message', 'start')
    shutil.copytree('.', '../by-hand')
    install = f'npm ci --offline --silent --ignore-scripts --no-audit --cache {cache}'
    installing = command('sh', '-c', f'cd ../by-hand; {install}')
    installing()
    files = sum(len(names) for _, _, names in os.walk('../by-hand/node_modules'))
    run = ('tallybox', 'run', '--quiet', '--scratch', str(cache), '--setup', install)
    uses_it = ('test', '-e', 'node_modules/jest/package.json')
    compare(f'A run with a cached `setup` of {files:,} files', command(*run, '--', *uses_it),
            '`npm ci`, with its cache warm', installing, 0.1, 7)
    compare('The same, when it must run the set-up', uncached(command(*run, '--', *uses_it)),
            'the same', installing, 2.0, 5)


def listing() -> None:
    spawn(TRUE)
    spawn((*STAGED, 'touch', 'file'))
    runs = Path.home() / '.local/state/tallybox/runs'
    models = sorted(runs.iterdir())
    for number in range(len(models), 10_000):
        shutil.copytree(models[number % 2], runs / f'20200101T000000-{number:06}-00000000')
    assert subprocess.check_output(['tallybox', 'list', '--json']).count(b'\n') == 10_000
    times = medians(command('tallybox', 'list'), command('ls', '-R', str(runs)), 5)
    print_row('`list` of 10,000 runs, half of them staged', '`ls -R` of their directories', times,
              f'{times[0]:.2f} s', '1 s', times[0] <= 1)
