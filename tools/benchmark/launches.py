"""The rows that need no provider. Each starts in an empty folder."""
import concurrent.futures
import json
import os
import resource
import subprocess
import time
from pathlib import Path

from timing import Trial, command, compare, print_cells, spawn

TRUE = ('tallybox', 'run', '--', 'true')


def git(*words: str) -> None:
    subprocess.run(['git', '-c', 'user.name=bench', '-c', 'user.email=bench@example.com', *words],
                   check=True, stdout=subprocess.DEVNULL)


def write_contract(name: str, **fields: object) -> str:
    path = Path('..', f'{name}.json').resolve()
    path.write_text(json.dumps({'version': 1, 'command': ['true'], **fields}))
    return str(path)


def bubblewrap(*plan_arguments: str) -> list[str]:
    """The command line that makes the mounts of tallybox's own plan."""
    plan = json.loads(subprocess.check_output(['tallybox', 'plan', *plan_arguments]))
    argv = ['bwrap', '--unshare-all', '--chdir', plan['cwd']]
    root = plan['boundary'].get('root', '/')
    for mount in plan['mounts']:
        kind, path = mount['kind'], mount['path']
        # bubblewrap can make no mount point in a read-only root.
        if path == '/':
            argv += ['--ro-bind', root, '/', '--tmpfs', '/sys']
        elif kind == 'text' and not os.path.exists(root + path):
            continue
        elif kind == 'bind':
            argv += ['--bind' if mount['access'] == 'write' else '--ro-bind', mount['source'], path]
        elif kind == 'text':
            argv += ['--ro-bind', path, path]
        elif kind == 'link':
            argv += ['--symlink', mount['source'], path]
        elif path != '/dev/shm':
            argv += [{'private': '--tmpfs', 'proc': '--proc', 'dev': '--dev'}[kind], path]
    return argv


def start() -> None:
    compare('`true`, default policy', command(*TRUE), '`bwrap --unshare-all`, same mounts',
            command(*bubblewrap('--', 'true'), 'true'), 1.0, 400)


def write_modules(top: str) -> None:
    for number in range(10_000):
        path = Path(top, f'module-{number // 100}', f'file-{number}.c')
        path.parent.mkdir(parents=True, exist_ok=True)
        path.write_text(f'{number}\n')


def make_repository() -> None:
    write_modules('src')
    git('init', '--quiet')
    git('add', '.')
    git('-c', 'gc.auto=0', 'commit', '--quiet', '--message', 'start')


def repository() -> None:
    peer = [*bubblewrap('--', 'true'), '--ro-bind', *[os.path.abspath('.git')] * 2, 'true']
    make_repository()
    subprocess.run(['git', 'update-ref', '--stdin'], check=True, text=True,
                   input=''.join(f'create refs/tags/v{number} HEAD\n' for number in range(999)))
    git('pack-refs', '--all')
    os.sync()
    compare('`true` in a repository of 10,000 files and 1,000 packed refs', command(*TRUE),
            'the same, with the git directory', command(*peer), 1.3, 400)


def credentials() -> None:
    """Planning is all that the search adds to, and only a provider makes it search."""
    Path('.gitignore').write_text('.env\nnode_modules\ntarget\ndata\n')
    make_repository()
    for top in ('node_modules', 'target', 'data'):
        write_modules(top)
    Path('src', '.env').write_text('KEY=made-up\n')
    os.sync()
    time.sleep(2)
    git('status')
    plan = ('tallybox', 'plan', '--', 'true')
    searching = (*plan[:2], '--api', 'openai', '--keyless', *plan[2:])
    compare('The search for credentials, among 10,000 tracked and 30,000 ignored files',
            lambda: spawn(searching) - spawn(plan), '`git status`', command('git', 'status'),
            1.0, 100)


def worktree() -> None:
    linked = os.getcwd()
    main = os.path.abspath('../main')
    peer = [*bubblewrap('--', 'true'), '--ro-bind', f'{main}/.git', f'{main}/.git', 'true']
    git('init', '--quiet', main)
    for number in range(100):
        Path(main, f'file-{number}').write_text(f'{number}\n')
    git('-C', main, 'add', '.')
    git('-C', main, 'commit', '--quiet', '--message', 'start')
    git('-C', main, 'worktree', 'add', '--quiet', linked)
    compare('`true` in a linked worktree, private git', command(*TRUE),
            'the same, with the git directory', command(*peer), 1.4, 400)


def srt() -> None:
    settings = Path('../srt.json').resolve()
    settings.write_text(json.dumps({
        'network': {'allowedDomains': [], 'deniedDomains': []},
        'filesystem': {'denyRead': [], 'allowWrite': ['.'], 'denyWrite': []}}))
    program = os.environ['TALLYBOX_CACHE'] + '/srt/node_modules/.bin/srt'
    compare('`true`, default policy', command(*TRUE), 'srt',
            command(program, '--settings', str(settings), 'true'), 0.03, 30)


def with_grants(count: int) -> str:
    folders = [Path('../granted', str(number)).resolve() for number in range(count)]
    for folder in folders:
        folder.mkdir(parents=True, exist_ok=True)
    return write_contract(f'grants-{count}', boundary={
        'grants': [{'path': str(folder), 'access': 'read'} for folder in folders]})


def grants() -> None:
    contract = with_grants(1000)
    compare('1,000 grants', command('tallybox', 'run', contract), 'bwrap with 1,000 binds',
            command(*bubblewrap(contract), 'true'), 0.04, 9)


def scale() -> None:
    before = resource.getrlimit(resource.RLIMIT_NOFILE)
    resource.setrlimit(resource.RLIMIT_NOFILE, (1024, before[1]))
    compare('9,900 grants, 1,024 open files', command('tallybox', 'run', with_grants(9900)),
            'tallybox with 990', command('tallybox', 'run', with_grants(990)), 13, 15)
    resource.setrlimit(resource.RLIMIT_NOFILE, before)


def output() -> None:
    source = 'head -c 500000000 /dev/zero'
    compare('500 MB of output', command('tallybox', 'run', '--', *source.split()),
            'a pipe into `openssl dgst -sha256`',
            command('sh', '-c', f'{source} | openssl dgst -sha256'), 1.0, 11)


def changes() -> None:
    for number in range(50000):
        path = Path(str(number // 100), str(number))
        path.parent.mkdir(exist_ok=True)
        path.write_text('text\n')
    # Files that were just written would be read as well as listed.
    os.sync()
    time.sleep(3)
    compare('A whole run that records changes over 50,000 files',
            command('tallybox', 'run', write_contract('changes', record_changes=True)),
            'one `find -printf` pass', command('find', '.', '-printf', '%i %s %T@ %C@ %p\\n'),
            1.6, 21)


def memory() -> None:
    script = 'head -c 500000000 /dev/zero; touch printed; read -r line'
    with subprocess.Popen(['tallybox', 'run', '--', 'sh', '-c', script], stdin=subprocess.PIPE,
                          stdout=subprocess.DEVNULL) as run:
        while not os.path.exists('printed'):
            time.sleep(0.05)
        supervisor = subprocess.check_output(['pgrep', '-P', str(run.pid)], text=True).strip()
        others = subprocess.check_output(['pgrep', '-P', supervisor], text=True).split()
        pids = (run.pid, supervisor, *others)
        statuses = [Path(f'/proc/{pid}/status').read_text() for pid in pids]
        peaks = [int(status.partition('VmHWM:')[2].split()[0]) / 1024 for status in statuses]
        run.communicate(b'\n')
    print_cells(('Peak memory after 500 MB of output', f'{sum(peaks):.1f} MiB', 'none', '',
                 f'in {len(peaks)} processes', 'none'))


def launches_a_second(trial: Trial, count: int) -> float:
    began = time.perf_counter()
    with concurrent.futures.ThreadPoolExecutor(2 * (os.cpu_count() or 1)) as pool:
        list(pool.map(lambda _: trial(), range(count)))
    return count / (time.perf_counter() - began)


def throughput() -> None:
    peer = [*bubblewrap('--', 'true'), 'true']
    rates = [[launches_a_second(lambda: spawn(argv), 500) for argv in (TRUE, peer)]
             for _ in range(3)]
    ours, theirs = (sorted(column)[1] for column in zip(*rates))
    print_cells(('Launches a second, with every core busy', f'{ours:.0f}', 'bubblewrap',
                 f'{theirs:.0f}', f'{ours / theirs:.2f} as many', 'none'))
