"""The memory of tallybox's own processes, while many real agents wait for their provider."""
import collections
import contextlib
import os
import subprocess
import sys
import tempfile
import time
from pathlib import Path

from metered import CLAUDE, KEY, MODEL, installed, provider
from staging import make_tree
from timing import print_cells

MOST_MB = 20
SPARE_BYTES = 2 * 1024**3
# Only a process with CAP_SYS_PTRACE may read an undumpable one's PSS. The benchmark has that over
# the processes of a user namespace that it made.
IN_OWN_NAMESPACE = ('unshare', '--map-current-user')


def bytes_in(path: Path, field: str) -> int:
    return int(path.read_text().partition(f'\n{field}:')[2].split()[0]) * 1024


def own_pss() -> collections.Counter[str]:
    """By the process's name. The benchmark's PID namespace has no tallybox but its own."""
    sizes: collections.Counter[str] = collections.Counter()
    for process in Path('/proc').glob('[0-9]*'):
        with contextlib.suppress(FileNotFoundError, ProcessLookupError):
            name = (process / 'comm').read_text().strip()
            if name.startswith('tallybox'):
                sizes[name] += bytes_in(process / 'smaps_rollup', 'Pss')
    return sizes


def await_requests(log: Path, count: int, run: subprocess.Popen[bytes]) -> None:
    while log.read_bytes().count(b'"/v1/messages') < count:
        if run.poll() is not None:
            sys.exit(f'bench: a run ended early, with status {run.returncode}')
        time.sleep(0.02)


def measure(count: int, files: int) -> None:
    """Each agent runs one command, and then waits in the middle of its second reply."""
    os.mkdir(str(files))
    with contextlib.chdir(str(files)), contextlib.ExitStack() as stack:
        make_tree(files)
        release = Path(f'../release-{files}').resolve()
        turns = [{'tools': [['Bash', {'command': 'git status --short'}]]},
                 {'text': 'Done.', 'hold': str(release)}]
        prompts = [f'This is task {number}.' for number in range(count)]
        records = tempfile.mkdtemp(dir='..')
        url = stack.enter_context(provider(
            {'routes': dict.fromkeys(prompts, turns), 'omit_bodies': True}, folder=records))
        runs: list[subprocess.Popen[bytes]] = []
        try:
            for prompt in prompts:
                if bytes_in(Path('/proc/meminfo'), 'MemAvailable') < SPARE_BYTES:
                    sys.exit(f'bench: this machine has memory for {len(runs)} agents, not {count}')
                runs.append(stack.enter_context(subprocess.Popen(
                    [*IN_OWN_NAMESPACE, 'tallybox', 'run', '--quiet', '--agent', 'claude-code',
                     '--executable', installed(CLAUDE), '--model', MODEL, '--provider-url', url,
                     '--prompt', prompt], env={**os.environ, **KEY}, stdin=subprocess.DEVNULL,
                    stdout=subprocess.DEVNULL)))
                await_requests(Path(records, 'requests.jsonl'), 2 * len(runs), runs[-1])
            time.sleep(2)
            sizes = own_pss()
            assert all(run.poll() is None for run in runs)
        finally:
            release.touch()
        assert [run.wait() for run in runs] == [0] * count
    each = sizes.total() / count / 1e6
    print_cells((f'PSS for each of {count} waiting agent runs, among {files:,} files',
                 f'{each:.1f} MB', 'none', '', f'{each:.1f} MB', f'{MOST_MB} MB'), each <= MOST_MB)


def waiting() -> None:
    measure(50, 10_000)
    measure(4, 100_000)
