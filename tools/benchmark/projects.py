"""Real projects' test suites, outside and inside: their results, and their times."""
import os
import re
import shutil
import subprocess
import sys
from collections import Counter
from dataclasses import dataclass
from pathlib import Path

from timing import Trial, compare, spawn

# Each finds one test's name and result in a suite's output.
TAP = r'^(?P<result>ok|not ok) \d+ (?:- )?(?P<name>.*?)(?P<skip> # (?:SKIP|skip).*)?$'
GO = r'^\s*--- (?P<result>PASS|FAIL|SKIP): (?P<name>\S+)'
CTEST = r'Test +#\d+: (?P<name>\S+) \.+\W*(?P<result>\w+)'
UNITTEST = (r'^\w+ \((?P<name>test\.[\w.]+)\)(?:\n.*)? \.\.\. (?:.*\n)??'
            r'(?P<result>ok|FAIL|ERROR|skipped|expected)\b')
RESULTS = {'ok': 'passed', 'PASS': 'passed', 'Passed': 'passed', 'expected': 'passed',
           'SKIP': 'skipped', 'skipped': 'skipped'}


@dataclass(frozen=True)
class Project:
    name: str
    language: str
    command: str
    pattern: str
    prepare: str = 'true'  # runs once, outside
    flags: tuple[str, ...] = ()
    explained: str = '(?!)'  # the tests whose differences docs/installing-and-testing.md explains


# All but TestWatchStress, which makes files for as long as the machine lets it.
FSNOTIFY_TESTS = '^Test([^W]|Watch($|[^S]|S[^t]))'
GO_SYS = 'golang.org/x/sys'
PYTHON_TESTS = 'os posix shutil tempfile pathlib pty fcntl resource mmap pwd grp glob subprocess'
# Its other tests dial other hosts.
LIBUV_TESTS = '^(fs|pipe|spawn|signal|tty|process|get|os|env|platform|tmpdir|homedir|cwd|ipc)(_|$)'

PROJECTS = (
    Project('jansson', 'C', 'cmake -B out -DJANSSON_BUILD_DOCS=OFF && make -sj2 -C out && '
            'ctest --test-dir out', CTEST),
    Project('libuv1', 'C', f"out/uv_run_tests_a --list | cut -d ' ' -f 1 | grep -E '{LIBUV_TESTS}'"
            ' | xargs -n 1 out/uv_run_tests_a', TAP,
            'cmake -B out && make -sj2 -C out uv_run_tests_a'),
    Project('cpython', 'Python', '/usr/bin/python3 -m test -v ' + re.sub(r'\b(?=\w)', 'test_',
                                                                         PYTHON_TESTS), UNITTEST),
    Project('golang-fsnotify', 'Go', f"go test -count=1 -v -run '{FSNOTIFY_TESTS}' .", GO,
            f'go mod edit -replace {GO_SYS}=/usr/share/gocode/src/{GO_SYS} && go test -run none .',
            ('--include', 'go', '--include', 'caches'), 'TestInotifyDeleteOpenFile'),
    # Its package leaves out some fixtures, so a few files stop early. Each runs by itself.
    Project('resolve', 'JavaScript', 'ls test/*.js | xargs -n 1 node', TAP),
    Project('minimist', 'JavaScript', 'node_modules/.bin/tape test/*.js', TAP),
    Project('libpath-tiny-perl', 'Perl', 'prove -lv t', TAP),
)


def prepare(project: Project) -> Path:
    """Builds it in a repository, and keeps a copy from which each run starts."""
    folder = Path.cwd() / project.name
    source = Path(os.environ['TALLYBOX_CACHE'], 'projects', project.name)
    if source.exists():
        shutil.copytree(source, folder, symlinks=True)
    folder.mkdir(exist_ok=True)
    script = ('git init -q && git add -A && git -c user.name=test -c user.email=test@example.com '
              f'commit -q --allow-empty -m start && {project.prepare} && cp -a . "$PWD.kept"')
    done = subprocess.run(['sh', '-c', script], cwd=folder, capture_output=True, text=True)
    if done.returncode:
        sys.exit(f'cannot prepare {project.name}:\n{done.stdout}{done.stderr}')
    return folder


def restore(folder: Path) -> None:
    subprocess.run(['sh', '-c', 'chmod -R u+rwX "$0" && rm -r -f "$0" && cp -a "$0.kept" "$0"',
                    folder], cwd='/', check=True)


def launch(project: Project, folder: Path, mode: str) -> list[str]:
    """The suite's own exit status is dropped, since some of its tests fail outside too."""
    command = ['sh', '-c', f'exec 2>&1; cd "$0" && {project.command}; true', str(folder)]
    staging = ['--stage', 'keep'] if mode == 'staged' else []
    flags = ['--quiet', '--workspace', str(folder), *project.flags, *staging]
    return command if mode == 'outside' else ['tallybox', 'run', *flags, '--', *command]


def results(project: Project, folder: Path, mode: str) -> dict[str, str]:
    restore(folder)
    done = subprocess.run(launch(project, folder, mode), stdin=subprocess.DEVNULL,
                          capture_output=True, text=True, errors='replace')
    Path(f'{folder}.{mode}.log').write_text(done.stdout + done.stderr)
    found = {'the run': done.stderr.strip() or 'failed'} if done.returncode else {}
    seen: Counter[str] = Counter()
    for match in re.finditer(project.pattern, done.stdout, re.MULTILINE):
        # Some names hold a temporary path, and many are used twice.
        name = re.sub(r'/\S*', '/', match['name']) if project.pattern == TAP else match['name']
        seen[name] += 1
        result = 'skipped' if match.groupdict().get('skip') else match['result']
        found[f'{name} #{seen[name]}'] = RESULTS.get(result, 'failed')
    return found


def count(found: dict[str, str]) -> str:
    tally = Counter(found.values())
    return ' / '.join(str(tally[result]) for result in ('passed', 'failed', 'skipped'))


def check(names: list[str]) -> None:
    """Prints a table, and then each difference. Fails for one that is not explained."""
    if not set(names) <= {project.name for project in PROJECTS}:
        sys.exit(f'choose projects from: {" ".join(project.name for project in PROJECTS)}')
    notes, unexplained = [], 0
    print('| Project | Language | Outside | Inside | Staged |\n|---|---|---|---|---|')
    for project in (project for project in PROJECTS if not names or project.name in names):
        folder = prepare(project)
        found = {mode: results(project, folder, mode) for mode in ('outside', 'inside', 'staged')}
        print(f'| {project.name} | {project.language} | {" | ".join(map(count, found.values()))} |',
              flush=True)
        unexplained += 'passed' not in found['outside'].values()
        for test in sorted(set().union(*found.values())):
            each = [tests.get(test, 'absent') for tests in found.values()]
            if len(set(each)) > 1:
                known = re.search(project.explained, test)
                unexplained += not known
                notes.append(f'{"explained" if known else "NEW"}: {project.name}: {test}: '
                             + ', '.join(each))
    print('', *notes, sep='\n')
    sys.exit(1 if unexplained else 0)


def trial(project: Project, folder: Path, mode: str) -> Trial:
    def run() -> float:
        restore(folder)
        return spawn(launch(project, folder, mode))
    return run


def projects() -> None:
    prepared = [(project, prepare(project)) for project in PROJECTS]

    def whole(mode: str) -> Trial:
        return lambda: sum(trial(project, folder, mode)() for project, folder in prepared)

    compare(f'The test suites of {len(PROJECTS)} real projects', whole('inside'),
            'the same, unconfined', whole('outside'), 1.05, 3)


if __name__ == '__main__':
    check(sys.argv[1:])
