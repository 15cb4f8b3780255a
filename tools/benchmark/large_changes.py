"""The rows of staged runs with many files, or a large one. Each starts in an empty folder."""
import os
import random
import shutil
from pathlib import Path

from launches import git
from staging import BY_HAND_NAME, LANDED, STAGED, by_hand, commit_all, make_tree, then_undone
from timing import command, compare, peak_megabytes, print_size_row, spawn

GO_SOURCE = 'go-source/root/usr/share/go-1.19'
APPEND = 'for file in {}; do echo more >>$file; done'


def copy_real_tree() -> list[str]:
    """Makes a repository of Debian's source of Go, and gives its text files."""
    shutil.copytree(Path(os.environ['TALLYBOX_CACHE'], GO_SOURCE), '.', dirs_exist_ok=True,
                    ignore_dangling_symlinks=True)
    commit_all()
    return sorted(str(path) for path in Path().rglob('*.go') if path.is_file())


def compare_edit(work: str, script: str, baseline: str, most: float, rounds: int) -> None:
    compare(work, then_undone(*LANDED, 'sh', '-c', script), baseline,
            then_undone(*by_hand(script)), most, rounds)


def compare_apply(work: str, script: str, rounds: int) -> None:
    spawn((*STAGED, 'sh', '-c', script))
    run = max((Path.home() / '.local/state/tallybox/runs').iterdir())

    def applied() -> float:
        (run / 'applied.json').unlink(missing_ok=True)
        return then_undone('sh', '-c', 'exec tallybox apply "$0" 2>/dev/null', run.name)()

    compare(work, applied, '`git apply`',
            then_undone('git', 'apply', '--whitespace=nowarn', str(run / 'changes.patch')), None,
            rounds)


def many_files() -> None:
    make_tree(10_000)
    compare_edit('A staged edit of 3,000 files in 10,000, landed', APPEND.format('[123]?/*'),
                 BY_HAND_NAME, 0.5, 7)
    compare_edit('Of all 10,000', APPEND.format('*/*'), 'the same', 0.5, 5)


def real_tree() -> None:
    sources = copy_real_tree()
    Path('edited').write_text('\n'.join(random.Random(1).sample(sources, 3000)))
    commit_all()
    script = APPEND.format('$(cat edited)')
    compare_edit("A staged edit of 3,000 files in Go's source, landed", script, BY_HAND_NAME, 0.5,
                 5)
    compare_apply('`apply` of that edit, when it was kept', script, 5)
    spawn(('git', 'status'))
    compare('What `git status` adds to a staged run there',
            lambda: spawn((*STAGED, 'git', 'status')) - spawn((*STAGED, 'true')),
            '`git status`, unconfined', command('git', 'status'), None, 11)


def large_text() -> None:
    with open('large.txt', 'w') as file:
        file.writelines(f'{number:07}\n' for number in range(50_000_000 // 8))
    commit_all()
    script = 'echo more >>large.txt'
    compare_edit('One line added to a 50 MB text file, landed', script, BY_HAND_NAME, 1.0, 5)
    ours = peak_megabytes((*LANDED, 'sh', '-c', script))
    git('checkout', '--quiet', '.')
    print_size_row("Its largest process's memory", 'the same',
                   (ours, peak_megabytes(by_hand(script))), 300)
    git('checkout', '--quiet', '.')
    compare_apply('`apply` of 125 hunks in that file', "sed -i '0~50000s/$/ edited/' large.txt", 3)


def large_binary() -> None:
    make_tree(100)
    compare_edit('A new 100 MB binary, landed', 'head -c 100000000 /dev/urandom >large.bin',
                 BY_HAND_NAME, 0.7, 3)
