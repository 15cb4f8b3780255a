"""The load test. It starts in an empty folder, on a small file system that it may fill."""
import base64
import collections
import concurrent.futures
import contextlib
import hashlib
import json
import os
import random
import select
import shutil
import signal
import subprocess
import sys
import threading
import time
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any

WORKERS = 16
RUNS_MAX = 100_000
DEADLINE_SECONDS = 120
FILES = ('first', 'folder/second', 'third')
FAULTS = ('false exit 0', 'survivors', 'ghost files', 'lost changes', 'half-applied patches',
          'receipts that disagree with the tree', 'hangs')
TOP = Path.cwd()
RUNS = TOP / 'home/.local/state/tallybox/runs'

counts: collections.Counter[str] = collections.Counter()
counts_lock = threading.Lock()


def count(what: str, detail: object = None) -> None:
    with counts_lock:
        counts[what] += 1
        if what in FAULTS and counts[what] <= 5:
            print(f'load: {what}: {detail}'[:600], file=sys.stderr)


class Disk:
    """Full for a moment now and then, but never while someone needs room to mend things."""

    def __init__(self) -> None:
        self.lock = threading.Lock()
        self.menders = 0
        self.done = threading.Event()

    def fill(self, seconds: float, meanwhile: Callable[[], object] = bool) -> bool:
        """False if it is full already, or someone needs the room."""
        if not self.lock.acquire(blocking=False):
            return False
        with contextlib.ExitStack() as held:
            held.callback(self.lock.release)
            if self.menders:
                return False
            with contextlib.suppress(OSError), open(TOP / 'filler', 'wb', 0) as filler:
                room = os.statvfs(TOP)
                os.posix_fallocate(filler.fileno(), 0, max(1, room.f_bavail - 16) * room.f_bsize)
                while True:
                    filler.write(bytes(1 << 12))
            count('times that the disk was full')
            meanwhile()
            time.sleep(seconds)
            (TOP / 'filler').unlink(missing_ok=True)
        return True

    def fill_now_and_then(self, chance: random.Random) -> None:
        while not self.done.wait(chance.uniform(2, 6)):
            self.fill(chance.uniform(0.02, 0.2))

    def __enter__(self) -> None:
        with self.lock:
            self.menders += 1

    def __exit__(self, *_: object) -> None:
        with self.lock:
            self.menders -= 1


disk = Disk()


def process_tree(pid: int, prefix: str = '') -> list[int]:
    """Those that descend from `pid`, itself included, and whose names start so."""
    try:
        named = Path(f'/proc/{pid}/comm').read_text().startswith(prefix)
        children = Path(f'/proc/{pid}/task/{pid}/children').read_text().split()
    except OSError:
        return []
    below = [found for child in children for found in process_tree(int(child), prefix)]
    return [pid] * named + below


@contextlib.contextmanager
def held_tree(root: int) -> Iterator[dict[int, int]]:
    """A descriptor for each that still descends from `root` once held, since ids are reused."""
    with contextlib.ExitStack() as stack:
        handles = {}
        for pid in process_tree(root):
            with contextlib.suppress(ProcessLookupError):
                handles[pid] = os.pidfd_open(pid)
                stack.callback(os.close, handles[pid])
        yield {pid: handles[pid] for pid in process_tree(root) if pid in handles}


def send(handles: list[int], number: int) -> bool:
    sent = False
    for handle in handles:
        with contextlib.suppress(ProcessLookupError):
            signal.pidfd_send_signal(handle, number)
            sent = True
    return sent


def disturb(process: subprocess.Popen[bytes], chance: random.Random, when: str) -> None:
    """A process that strace has stopped goes on afterwards, or for a full disk meanwhile."""
    fault = chance.choice(['tree', 'one', 'one', 'term'] + ['disk'] * 2 * (when != 'at random'))
    with held_tree(process.pid) as handles:
        every = list(handles.values())[::-1]
        own = [handles[pid] for pid in process_tree(process.pid, 'tallybox') if pid in handles]
        if fault == 'disk' and disk.fill(0.02, lambda: send(every, signal.SIGCONT)):
            count(f'full disks, {when}')
        elif fault == 'tree' and send(every, signal.SIGKILL):
            count(f'whole process trees killed, {when}')
        elif fault in ('one', 'term') and own and send(
                [chance.choice(own)], signal.SIGKILL if fault == 'one' else signal.SIGTERM):
            count(f'single processes signalled, {when}')
        send(every, signal.SIGCONT)


def reached_end(fd: int) -> tuple[bool, bytes]:
    """Reads until every process that holds the other end is gone."""
    data = b''
    while select.select([fd], [], [], DEADLINE_SECONDS)[0]:
        if not (more := os.read(fd, 1 << 16)):
            return True, data
        data += more
    return False, data


def digest(path: str) -> str | None:
    return hashlib.sha256(Path(path).read_bytes()).hexdigest() if os.path.exists(path) else None


@dataclass
class Run:
    mode: str
    token: str
    status: int
    finished: bool  # the command got to its last line
    folder: Path | None  # known once it has started
    receipt: dict[str, Any] | None
    keeps_scratch: bool  # a notice says so


def predicate_of(sealed: bytes) -> dict[str, Any] | None:
    try:
        return dict(json.loads(base64.b64decode(json.loads(sealed)['payload']))['predicate'])
    except ValueError:
        return None


def stored_receipt(run: Run) -> dict[str, Any] | None:
    path = run.folder / 'receipt.json' if run.folder else None
    return predicate_of(path.read_bytes()) if path and path.exists() else None


def says_landed(receipt: dict[str, Any] | None) -> bool:
    return bool(receipt and receipt['outcome'] == 'succeeded' and receipt['stage']['applied'])


class Worker:
    def __init__(self, number: int, seed: int) -> None:
        self.chance = random.Random(seed * WORKERS + number)
        self.folder = TOP / f'work-{number}'
        name = hashlib.sha256(bytes(self.folder)).hexdigest()[:32]
        self.journal = RUNS.parent / 'applying' / name
        self.trace: int | None = None
        self.seconds = {'run': 0.1, 'apply': 0.05}
        self.reset()

    def call(self, *argv: str) -> int:
        return subprocess.run(argv, cwd=self.folder, capture_output=True,
                              timeout=DEADLINE_SECONDS).returncode

    def reset(self) -> None:
        with disk:
            shutil.rmtree(self.folder, ignore_errors=True)
            (self.folder / 'folder').mkdir(parents=True)
            for name in FILES:
                (self.folder / name).write_text('start')
            self.call('sh', '-c', 'git init -qb main --template= && git add . && git commit -qm a')

    def contents(self) -> set[str | None]:
        paths = [self.folder / name for name in FILES]
        return {path.read_text() if path.exists() else None for path in paths}

    @contextlib.contextmanager
    def started(self, argv: list[str], lands: bool, pass_fds: Sequence[int] = (),
                **streams: Any) -> Iterator[subprocess.Popen[bytes]]:
        """A landing is too short to hit, so in one of three strace stops it at some step."""
        streams.setdefault('stderr', subprocess.DEVNULL)
        self.trace = None
        if lands and self.chance.random() < 1 / 3:
            call, most = self.chance.choice([('fsync', 24), ('renameat2', 2 * len(FILES))])
            self.trace, writing = os.pipe()
            pass_fds = [*pass_fds, writing]
            # A run lands in its worker, and `apply` in the program that replaces the launcher.
            children = ['-fb', 'execve'] if argv[1] == 'run' else []
            argv = ['strace', '-Dqq', *children, '-o', f'/dev/fd/{writing}', f'-etrace={call}',
                    f'-einject={call}:signal=STOP:when={self.chance.randint(1, most)}', *argv]
        with subprocess.Popen(argv, cwd=self.folder, pass_fds=pass_fds, **streams) as process:
            for fd in pass_fds:
                os.close(fd)
            yield process

    def follow(self, process: subprocess.Popen[bytes], kind: str) -> int:
        """Waits for it. Unless it is traced, one in three is disturbed at a random moment."""
        began = time.monotonic()
        if self.trace is not None:
            with open(self.trace, 'rb') as trace:
                stops = (line for line in trace if b'stopped by SIGSTOP' in line)
                if any(stops):
                    disturb(process, self.chance, 'during a landing')
                # The worker and the supervisor both sync files, so each may be stopped.
                for line in stops:
                    with contextlib.suppress(ProcessLookupError, ValueError):
                        os.kill(int(line.split()[0]), signal.SIGCONT)
                return process.wait(DEADLINE_SECONDS)
        if self.chance.random() < 1 / 3:
            time.sleep(self.chance.uniform(0, self.seconds[kind]))
            disturb(process, self.chance, 'at random')
            return process.wait(DEADLINE_SECONDS)
        status = process.wait(DEADLINE_SECONDS)
        self.seconds[kind] = time.monotonic() - began
        return status

    def launch(self, mode: str, token: str) -> Run:
        script = ''.join(f'printf {token} >{name}; ' for name in FILES)
        script += 'git commit -qam work; ' * (mode == 'commit')
        script += f'echo finished; exit {self.chance.choice([0] * 9 + [3])}'
        stage = ['--stage', mode] if mode in ('keep', 'apply') else []
        receipt_out, receipt_in = os.pipe()
        events_out, events_in = os.pipe()
        # Only the command's tree holds stdin, so its end shows that no process is left.
        tree_in, tree_out = os.pipe()
        argv = ['tallybox', 'run', '--receipt-fd', str(receipt_in), '--events-fd', str(events_in),
                *stage, '--', 'sh', '-ec',
                f'exec 3<&0; setsid sleep 999 <&3 >/dev/null 2>&1 & {script}']
        with self.started(argv, mode == 'apply', [receipt_in, events_in], stdin=tree_in,
                          stdout=subprocess.PIPE, stderr=subprocess.STDOUT) as process:
            os.close(tree_in)
            status = self.follow(process, 'run')
            ended, sealed = reached_end(receipt_out)
            readers = select.poll()
            readers.register(tree_out, 0)
            if not ended or not readers.poll(DEADLINE_SECONDS * 1000):
                count('survivors', token)
            assert process.stdout
            output = reached_end(process.stdout.fileno())[1]
        events = reached_end(events_out)[1].splitlines()
        for fd in (receipt_out, events_out, tree_out):
            os.close(fd)
        starts = [event for event in map(json.loads, events) if event['type'] == 'started']
        folder = RUNS / starts[0]['run_id'] if starts else None
        return Run(mode, token, status, b'finished' in output.splitlines(), folder,
                   predicate_of(sealed), b'is kept in' in output)

    def holds_its_work(self, run: Run) -> bool:
        assert run.receipt
        if run.mode == 'commit':
            git = run.receipt['git'] or {}
            return bool(git.get('bundle')) and digest(git['bundle']) == git['bundle_sha256']
        if run.mode == 'keep':
            stage = run.receipt['stage']
            return bool(stage) and digest(stage['patch']) == stage['sha256']
        return self.contents() == {run.token}

    def judge(self, run: Run) -> None:
        receipt = run.receipt
        count(f'runs: {receipt["outcome"] if receipt else "no receipt"}')
        if run.status == 0 and not (receipt and run.finished and self.holds_its_work(run) and
                                    self.call('tallybox', 'verify', receipt['run_id']) == 0):
            count('false exit 0', run)
        if receipt and receipt['outcome'] == 'refused' and run.finished:
            count('false exit 0', run)
        # After a worker has failed, the scratch directory may hold the only copy of the work.
        if receipt and not run.keeps_scratch and (RUNS / receipt['run_id'] / 'scratch').exists():
            count('ghost files', run)
        if run.finished and run.mode != 'direct' and not self.is_somewhere(run):
            count('lost changes', run)

    def is_somewhere(self, run: Run) -> bool:
        """As a patch or a bundle, or as the files that tallybox keeps when it can make neither."""
        if run.receipt and self.holds_its_work(run):
            return True
        assert run.folder
        if run.mode == 'commit':
            return any((run.folder / name).exists() for name in
                       ('git.bundle', 'git/refs/heads/main', 'scratch/git/refs/heads/main'))
        return (self.contents() == {run.token} or
                not self.call('grep', '-rqsF', '--exclude=*.json', run.token, str(run.folder)))

    def land(self, run: Run) -> None:
        """Applies a kept patch under the same disturbance, and then once more in peace."""
        receipt = run.receipt
        if run.mode == 'keep' and receipt and receipt['stage'] and run.finished:
            argv = ['tallybox', 'apply', '--force', receipt['run_id']]
            with self.started(argv, True, stdout=subprocess.DEVNULL) as process:
                status = self.follow(process, 'apply')
            count('applies')
            if status == 0 and self.contents() != {run.token}:
                count('false exit 0', run)
            if status != 0:
                with disk:
                    self.call(*argv)
                if self.contents() != {run.token}:
                    count('lost changes', run)

    def compare_with_receipts(self, run: Run) -> None:
        """As the run left things, and again after a command that lands nothing by itself."""
        if run.token in self.contents() and not says_landed(stored_receipt(run)):
            count('receipts that disagree with the tree', ('before the next command', run))
        if any(path.name != 'scratch' for path in self.journal.glob('[a-z]*')):
            count('landings left to the next command')
            with disk:
                self.call('tallybox', 'apply', 'none')
        landed = self.contents() == {run.token}
        if says_landed(stored_receipt(run)) != landed or \
                (run.receipt and says_landed(run.receipt) != landed):
            count('receipts that disagree with the tree', run)
        count('receipts compared with the tree')

    def run_once(self, token: str) -> None:
        # A full disk refuses launches so quickly that they would use up most of the runs.
        if self.chance.random() < 0.8:
            with disk:
                pass
        before = self.contents()
        run = self.launch(self.chance.choice(['direct', 'commit', 'keep', 'apply', 'apply']), token)
        if run.mode == 'keep' and self.contents() != before:
            count('ghost files', run)
        if run.mode == 'apply':
            self.compare_with_receipts(run)
        self.judge(run)
        if run.mode in ('keep', 'apply'):
            self.land(run)
            if self.contents() not in (before, {token}):
                count('half-applied patches', run)
        names = {str(path.relative_to(self.folder)) for path in self.folder.rglob('*')}
        strays = {name for name in names if not name.startswith('.git')} - {'folder', *FILES}
        if strays:
            count('ghost files', (strays, run))
        if strays or len(self.contents()) > 1:
            self.reset()

    def work(self, numbers: range) -> None:
        for number in numbers:
            try:
                self.run_once(f'token-{number:06}')
            except subprocess.TimeoutExpired as error:
                count('hangs', error)
                return


def main(runs: int = 10_000, seed: int = 1) -> int:
    if not 0 < runs <= RUNS_MAX:
        sys.exit(f'load: give from 1 to {RUNS_MAX} runs')
    (TOP / 'home').mkdir()
    (TOP / 'home/.gitconfig').write_text('[user]\nname = load\nemail = load@example.com\n')
    os.environ['HOME'] = str(TOP / 'home')
    workers = [Worker(number, seed) for number in range(WORKERS)]
    workers[0].call('tallybox', 'run', '--', 'true')
    began = time.monotonic()
    with concurrent.futures.ThreadPoolExecutor(WORKERS + 1) as pool:
        pool.submit(disk.fill_now_and_then, random.Random(seed))
        try:
            list(pool.map(Worker.work, workers, (range(n, runs, WORKERS) for n in range(WORKERS))))
        finally:
            disk.done.set()
    print(f'{runs} runs in {time.monotonic() - began:.0f} s, {WORKERS} at a time, seed {seed}.')
    for what in [*sorted(set(counts) - set(FAULTS)), *FAULTS]:
        print(f'{counts[what]:7} {what}')
    began = time.monotonic()
    listed = subprocess.check_output(['tallybox', 'list', '--json']).count(b'\n')
    print(f'`tallybox list` printed {listed} runs in {time.monotonic() - began:.2f} s.')
    return any(counts[fault] for fault in FAULTS)


sys.exit(main(*map(int, sys.argv[1:3])))
