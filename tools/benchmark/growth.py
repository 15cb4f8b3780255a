"""Times each subcommand and feature at a usual size, and at ten times it.

A scenario is a list of steps, each a shell command with the size as $N. Named steps are timed.
"""
import itertools
import os
import shutil
import subprocess
import time
from pathlib import Path

from large_changes import GO_SOURCE
from launches import git
from metered import CLAUDE, KEY, MODEL, installed, provider
from staging import commit_all
from timing import print_row

Step = tuple[str, str]

USUAL = 1000
MOST = 13
KEPT = 'tallybox run --stage keep'
EDIT_ALL = """sh -c 'for file in $(cat listed); do echo "// more" >>$file; done'"""
RESET = ('', 'git checkout --quiet . && git clean --quiet -fdx')

EDITS = [
    ('`run` of `true`', 'tallybox run -- true'),
    ('`plan`, with the search for credentials', 'tallybox plan --api openai --keyless -- true'),
    ('`plan`, with a glob to deny', "tallybox plan --deny-glob '*_test.go' -- true"),
    ('`why`', 'tallybox why listed'),
    ("A workspace's first staged run", f'{KEPT} -- true'),
    ('A kept edit of every file', f'{KEPT} -- {EDIT_ALL}'),
    ('`show`', 'tallybox show'),
    ('`show --markdown`', 'tallybox show --markdown'),
    ('`verify`', 'tallybox verify ~/.local/state/tallybox/runs/*/receipt.json'),
    ('`diff`', 'tallybox diff'),
    ('`diff --stat`', 'tallybox diff --stat'),
    ('`diff --only`', 'tallybox diff --only 0'),
    ('`apply --branch`', 'tallybox apply --branch edited'),
    ('`verify --commits`', 'tallybox verify --commits ..edited || test $? = 1'),
    ('`apply`', 'tallybox apply'),
    ('`apply --reverse`', 'tallybox apply --reverse'),
    ('`apply --exclude`', 'tallybox apply --exclude 0'),
    RESET,
    ('', f'{KEPT} -- {EDIT_ALL}'),
    ('`apply --accept`', 'tallybox apply --accept true'),
    RESET,
    ('', f'{KEPT} -- {EDIT_ALL}; head -$((N / 10)) listed | xargs sed -i "1i // host"'),
    ('`apply`, merging a tenth of the files', 'tallybox apply'),
    RESET,
    ('A checked edit, landed', f'tallybox run --stage apply --accept true -- {EDIT_ALL}'),
    RESET,
    ('A direct edit with `record_changes`',
     f'tallybox init -- {EDIT_ALL} | jq .record_changes=true | tallybox run -'),
    RESET,
    ('', 'echo "* text=auto" >.git/info/attributes; xargs sed -i "s/$/\\r/" <listed'),
    ('A kept edit of files with CRLF', f'{KEPT} -- {EDIT_ALL}'),
    ('', 'rm .git/info/attributes'),
    RESET,
    ('Renaming every file', f"{KEPT} -- sh -c 'mkdir moved; mv [0-9]* moved'"),
    ('`diff --stat` of that', 'tallybox diff --stat'),
    ('`apply` of that', 'tallybox apply'),
    RESET,
    ('A commit of every file',
     f"""tallybox run -- sh -c '"$@"; git commit -qam all' - {EDIT_ALL}"""),
    ('`apply` of that commit', 'tallybox apply --commit'),
    ('`prune`', 'tallybox prune --older-than 0 --force'),
]
MAKE = "sh -c 'mkdir -p $0; cd $0; seq $1 | split -l 1 -a 5'"
SET_UP = 'tallybox run --setup "mkdir built; cd built; seq $N | split -l 1 -a 5" -- true'
OTHERS = [
    ('New files in one directory, landed', f'tallybox run --stage apply -- {MAKE} flat $N'),
    ('`apply --reverse` of those', 'tallybox apply --reverse'),
    ('Ignored files, kept', f'{KEPT} -- {MAKE} built $N'),
    ('`apply --ignored`', 'tallybox apply --ignored built'),
    RESET,
    ('A first `--setup`', SET_UP),
    ('A cached `--setup`', SET_UP),
    ('', 'seq $((N * 500)) >long; git add long; git commit -qm long'),
    ('Hunks in one file, kept', f"{KEPT} -- sed -i '0~1000s/$/ edited/' long"),
    ('`apply` of those hunks', 'tallybox apply'),
    ('`apply --reverse` of them', 'tallybox apply --reverse'),
    ('Observed commands', 'tallybox run --observe commands -- sh -c "seq $N | xargs -n 1 true"'),
    ('`show` of those', 'tallybox show'),
    ('Observed denials', 'tallybox run --observe denials -- '
                         'sh -c "seq -f /usr/%g $N | xargs touch; true"'),
    ('`show` of those denials', 'tallybox show'),
    ('Branches that a run makes', """tallybox run -- sh -c 'git commit -q --allow-empty -m new
        seq -f "create refs/heads/b%g HEAD" $0 | git update-ref --stdin' $((N / 10))"""),
    ('`apply` of those branches', 'tallybox apply'),
    ('', 'mkdir ../granted; (cd ../granted; seq $((N / 2)) | xargs mkdir)'),
    ('`init` with grants', 'tallybox init $(seq -f "--read $PWD/../granted/%g" $((N / 2))) '
                           '-- true >../contract.json'),
    ('`run` with them', 'tallybox run ../contract.json'),
    ('', 'tallybox keygen ../approver; jq "{version, boundary}" ../contract.json >tallybox.json'),
    ('`approve` of them', 'tallybox approve --key ../approver ../contract.json'),
    ('`trust` of them', 'tallybox trust && rm tallybox.json'),
    ('', 'for n in $(seq $((N / 10))); do tallybox run -- true; done'),
    ('`list`', 'tallybox list'),
    ('`doctor`', 'tallybox doctor || test $? = 1'),
    ('`prune` of many runs', 'tallybox prune --older-than 0 --force'),
]
TASK = 'tallybox task --agent claude-code --executable "$CLI" --model $MODEL --provider-url $URL'
TASKS = [
    ('', 'tallybox qualify claude-code --executable "$CLI"'),
    ('`task` that edits every file', f'{TASK} Edit.'),
    ('`task --continue`, checked and landed', 'tallybox task --continue --accept true Again.'),
]


def make_project(size: int) -> None:
    """Real files of Go's, in ten directories. `listed` names them."""
    top = Path(os.environ['TALLYBOX_CACHE'], GO_SOURCE)
    sources = sorted(path for path in top.rglob('*.go') if path.is_file())
    paths = []
    for number, source in zip(range(size), itertools.cycle(sources[::5])):
        paths.append(Path(str(number * 10 // size), source.parent.name, f'{number}-{source.name}'))
        paths[-1].parent.mkdir(parents=True, exist_ok=True)
        shutil.copyfile(source, paths[-1])
    Path('listed').write_text(''.join(f'{path}\n' for path in paths))
    Path('.gitignore').write_text('built\n')
    commit_all()


def time_steps(steps: list[Step], size: int, variables: dict[str, str]) -> dict[str, float]:
    seconds = {}
    for name, script in steps:
        os.sync()
        began = time.perf_counter()
        done = subprocess.run(['sh', '-ec', script], stdin=subprocess.DEVNULL, capture_output=True,
                              env={**os.environ, **variables, 'N': str(size)})
        seconds[name] = time.perf_counter() - began
        if done.returncode:
            raise SystemExit(f'bench: {script} failed: {done.stderr[-1000:].decode()}')
    seconds.pop('', None)
    return seconds


def time_all(size: int) -> dict[str, float]:
    for name, value in (('user.name', 'Bench'), ('user.email', 'bench@example.invalid'),
                        ('gc.auto', '0')):
        git('config', '--global', name, value)
    os.makedirs(f'{size}/project')
    os.chdir(f'{size}/project')
    make_project(size)
    seconds = {**time_steps(EDITS, size, {}), **time_steps(OTHERS, size, {})}
    turns = [{'tools': [['Bash', {'command': EDIT_ALL}]]}, {'text': 'Done.'}]
    with provider(turns * 2) as url:
        variables = {**KEY, 'CLI': installed(CLAUDE), 'MODEL': MODEL, 'URL': url}
        seconds |= time_steps(TASKS, size, variables)
    os.chdir('../..')
    return seconds


def growth() -> None:
    small, large = time_all(USUAL), time_all(10 * USUAL)
    for name, seconds in large.items():
        ratio = seconds / small[name]
        print_row(f'{name}, at size {10 * USUAL:,}', f'the same at {USUAL:,}',
                  (seconds, small[name]), f'{ratio:.1f}x', f'{MOST}x', ratio <= MOST)
