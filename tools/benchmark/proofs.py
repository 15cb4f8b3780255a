"""The rows of commits that carry a proof. It starts in an empty directory."""
import os
import subprocess
from pathlib import Path

from launches import git
from staging import EDIT_TEN, STAGED, make_tree
from timing import command, compare, spawn

COMMITS = 1000
BY_HAND = """git worktree add --quiet -b "by-hand-$$" ../worktree
    git -C ../worktree apply "$0"
    git -C ../worktree commit --quiet --all --message edit
    git worktree remove --force ../worktree"""


def quietly(*argv: str) -> None:
    subprocess.run(argv, check=True, capture_output=True)


def make_histories() -> None:
    """The same edits twice: on `proven` with proofs, and on `signed` with SSH signatures."""
    key = Path.home() / 'ssh-key'
    signers = Path.home() / 'signers'
    quietly('ssh-keygen', '-t', 'ed25519', '-N', '', '-f', str(key))
    signers.write_text(f'* {Path(f"{key}.pub").read_text()}')
    for name, value in (('gpg.format', 'ssh'), ('user.signingKey', str(key)),
                        ('gpg.ssh.allowedSignersFile', str(signers))):
        git('config', name, value)
    git('switch', '--quiet', '--create', 'proven')
    for number in range(COMMITS):
        spawn(('tallybox', 'run', '--quiet', '--stage', 'keep', '--accept', 'true', '--receipt',
               '../receipt', '--', 'sh', '-c', f'echo {number} >>0/{number % 100}'))
        quietly('tallybox', 'apply', '--branch', 'proven', '../receipt')
    git('switch', '--quiet', '--create', 'signed')
    quietly('git', 'rebase', '--force-rebase', '--gpg-sign', 'start')
    git('switch', '--quiet', '--create', 'upstream', 'start')
    Path('later').touch()
    git('add', '.')
    git('commit', '--quiet', '--message', 'later')
    git('switch', '--quiet', '--create', 'rebased', 'proven')
    quietly('git', 'rebase', 'upstream')
    git('gc', '--quiet')


def proofs() -> None:
    for name, value in (('user.name', 'Bench'), ('user.email', 'bench@example.invalid'),
                        ('gc.auto', '0')):
        git('config', '--global', name, value)
    make_tree(200)
    git('tag', 'start')
    make_histories()
    signatures = ('git', 'log', '--show-signature', 'start..signed')
    assert subprocess.check_output(signatures).count(b'Good "git" signature') == COMMITS
    compare(f'`verify --commits` of {COMMITS:,} commits',
            command('tallybox', 'verify', '--commits', 'start..proven'),
            '`git log --show-signature`, with SSH signatures', command(*signatures), 0.5, 3)
    compare('The same after a rebase',
            command('tallybox', 'verify', '--allow-rebased', '--commits', 'upstream..rebased'),
            'the same', command(*signatures), 0.5, 3)

    os.mkdir('../large')
    os.chdir('../large')
    make_tree(10_000)
    spawn((*STAGED, *EDIT_TEN))
    run = max((Path.home() / '.local/state/tallybox/runs').iterdir())
    compare('`apply --branch` of 10 files in 10,000',
            command('sh', '-c', 'exec tallybox apply --branch "fix-$$" "$0" 2>/dev/null', run.name),
            '`git worktree add`, `apply`, `commit` and `worktree remove`',
            command('sh', '-ec', BY_HAND, str(run / 'changes.patch')), 0.5, 9)
