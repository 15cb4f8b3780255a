"""The rows that go through the gateway, to a scripted provider on loopback."""
import contextlib
import json
import os
import shutil
import subprocess
import sys
import tempfile
from collections.abc import Iterator
from pathlib import Path

from launches import git, write_contract
from timing import Trial, compare, medians, print_row, spawn

HERE = Path(__file__).parent
CLAUDE = 'claude-code/node_modules/@anthropic-ai/claude-code-linux-*64/claude'
MODEL = 'claude-sonnet-4-6'
PROMPT = 'Change hello to goodbye in a.txt.'
EDIT_ROUNDS = 25
CHECK = """import pathlib, unittest
class Greeting(unittest.TestCase):
    def test_text(self):
        self.assertEqual(pathlib.Path('a.txt').read_text(), 'goodbye\\n')
"""
KEY = {'ANTHROPIC_API_KEY': 'made-up'}
# What the lane sets, so that both sides do the same work.
SWITCHES = ['DISABLE_NONESSENTIAL_TRAFFIC', 'DISABLE_BACKGROUND_TASKS', 'DISABLE_FILE_MENTIONS',
            'DISABLE_LEGACY_MODEL_REMAP', 'DISABLE_AUTO_MEMORY', 'NO_MODEL_FALLBACK']
FLAGS = ['-p', '--output-format', 'stream-json', '--verbose', '--model', MODEL, '--permission-mode',
         'bypassPermissions', '--setting-sources', '', '--strict-mcp-config',
         '--disable-slash-commands', '--tools', 'Bash,Read,Edit,Write,Glob,Grep']


def installed(pattern: str) -> str:
    """The file that matches, among those of tools/fetch/agents."""
    return str(next(Path(os.environ['TALLYBOX_CACHE'], 'agents').glob(pattern)))


@contextlib.contextmanager
def provider(script: object, api: str = 'anthropic', folder: str | None = None) -> Iterator[str]:
    """Gives its URL. It lists its requests in the folder, which it makes if none is named."""
    folder = folder or tempfile.mkdtemp(dir='..')
    Path(folder, 'script.json').write_text(json.dumps(script))
    with subprocess.Popen([sys.executable, '-B', HERE / f'../mocks/mock_{api}.py',
                           f'{folder}/script.json', folder], stdout=subprocess.PIPE) as mock:
        assert mock.stdout
        try:
            yield f'http://127.0.0.1:{int(mock.stdout.readline())}'
        finally:
            mock.kill()


def make_repository() -> None:
    Path('a.txt').write_text('hello\n')
    git('init', '--quiet')
    git('add', '.')
    git('commit', '--quiet', '--message', 'start')


def edit(argv: list[str], env: dict[str, str], stdin: str = os.devnull) -> float:
    Path('a.txt').write_text('hello\n')
    Path('b.txt').unlink(missing_ok=True)
    shutil.rmtree('../cli-home', ignore_errors=True)
    os.mkdir('../cli-home')
    seconds = spawn(argv, {**KEY, **env}, stdin)
    assert Path('a.txt').read_text() == 'goodbye\n'
    return seconds


@contextlib.contextmanager
def editing_provider() -> Iterator[tuple[str, dict[str, str]]]:
    """Gives its URL, and the variables with which the unconfined CLI uses it."""
    first, second = os.path.abspath('a.txt'), os.path.abspath('b.txt')
    turns: list[dict[str, object]] = [
        {'tools': [['Read', {'file_path': first}]]},
        {'tools': [['Edit', {'file_path': first, 'old_string': 'hello', 'new_string': 'goodbye'}],
                   ['Write', {'file_path': second, 'content': 'new\n'}]]},
        {'tools': [['Bash', {'command': 'cat a.txt b.txt && git status --short'}]]},
        {'text': 'Done.'}]
    Path('../prompt').write_text(PROMPT)
    make_repository()
    with provider(turns * 2 * (EDIT_ROUNDS + 1)) as url:
        yield url, {'HOME': os.path.abspath('../cli-home'), 'ANTHROPIC_BASE_URL': url,
                    'CLAUDE_CODE_SHELL': '/bin/bash',
                    **{f'CLAUDE_CODE_{name}': '1' for name in SWITCHES}}


def claude() -> None:
    program = installed(CLAUDE)
    with editing_provider() as (url, unconfined):
        contract = Path('../claude.json')
        contract.write_text(json.dumps({'version': 1, 'provider': {'url': url}, 'agent': {
            'lane': 'claude-code', 'executable': program, 'model': MODEL, 'prompt': PROMPT}}))
        compare('A four-request Claude Code edit, warm',
                lambda: edit(['tallybox', 'run', str(contract)], {}), 'the same CLI, unconfined',
                lambda: edit([program, *FLAGS], unconfined, '../prompt'), 1.05, EDIT_ROUNDS)


def task() -> None:
    program = installed(CLAUDE)
    Path('test_a.py').write_text(CHECK)
    check = 'python3 -B -m unittest --quiet 2>/dev/null'
    with editing_provider() as (url, unconfined):
        ours = ['sh', '-c', 'exec "$@" 2>../summary', '-', 'tallybox', 'task', '--agent',
                'claude-code', '--executable', program, '--model', MODEL, '--provider-url', url,
                '--accept', check, PROMPT]
        theirs = ['sh', '-c', f'"$@" && {check}', '-', program, *FLAGS]
        compare('A whole `task`: that edit, its check and the landing', lambda: edit(ours, {}),
                'the CLI and the check, unconfined', lambda: edit(theirs, unconfined, '../prompt'),
                1.1, EDIT_ROUNDS)


@contextlib.contextmanager
def client(argv: list[str], env: dict[str, str]) -> Iterator[subprocess.Popen[str]]:
    with subprocess.Popen(argv, env={**os.environ, **KEY, **env}, stdin=subprocess.PIPE,
                          stdout=subprocess.PIPE, text=True) as process:
        yield process


def request(process: subprocess.Popen[str], column: int) -> Trial:
    def trial() -> float:
        assert process.stdin and process.stdout
        print(file=process.stdin, flush=True)
        return float(process.stdout.readline().split()[column])
    return trial


def compare_requests(work: str, turn: dict[str, object], column: int, rounds: int) -> None:
    argv = ['python3', shutil.copy(HERE / 'client.py', '.')]
    with provider([turn]) as url:
        contract = write_contract('gateway', command=argv,
                                  provider={'api': 'anthropic', 'url': url})
        with client(['tallybox', 'run', contract], {}) as inside, \
                client(argv, {'ANTHROPIC_BASE_URL': url}) as outside:
            times = medians(request(inside, column), request(outside, column), rounds, 0.002)
    more = (times[0] - times[1]) * 1000
    print_row(work, 'the same, sent directly', times, f'{more:+.2f} ms', '+0.5 ms', more < 0.5)


def gateway() -> None:
    compare_requests('One streamed request through the gateway', {'text': 'Hello.'}, 1, 500)
    compare_requests('Its first event, with the rest 30 ms behind',
                     {'text': 'Hello.', 'stall': 0.03}, 0, 100)


def budget() -> None:
    argv = ['python3', shutil.copy(HERE / 'parallel_client.py', '.')]
    with provider([{'text': 'Hello.', 'stall': 0.05}]) as url:
        free, kept = (
            write_contract(name, command=argv, provider={'api': 'anthropic', 'url': url},
                           limits=limits)
            for name, limits in [('free', {}), ('kept', {'tokens': 10**8, 'cost_usd': 1000})])
        with client(['tallybox', 'run', kept], {}) as ours, \
                client(['tallybox', 'run', free], {}) as baseline:
            compare('Eight calls of 50 ms at once, under a roomy budget', request(ours, 0),
                    'the same, with no budget', request(baseline, 0), 1.2, 40)
