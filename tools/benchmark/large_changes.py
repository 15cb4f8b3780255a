"""The rows of staged runs that change many files, or a large one. Each starts in an empty folder."""
import os
import random
import shutil
from pathlib import Path

from launches import git
from staging import BY_HAND_NAME, LANDED, by_hand, commit_all, make_tree, then_undone
from timing import compare, peak_megabytes, print_size_row

GO_SOURCE = 'go-source/root/usr/share/go-1.19'


def copy_real_tree() -> list[str]:
    """Makes a repository of Debian's source of Go, and gives its text files."""
    shutil.copytree(Path(os.environ['TALLYBOX_CACHE'], GO_SOURCE), '.', dirs_exist_ok=True,
                    ignore_dangling_symlinks=True)
    commit_all()
    return sorted(str(path) for path in Path().rglob('*.go') if path.is_file())


def compare_edit(work: str, script: str, baseline: str, most: float, rounds: int) -> None:
    compare(work, then_undone(*LANDED, 'sh', '-c', script), baseline,
            then_undone(*by_hand(script)), most, rounds)


def many_files() -> None:
    make_tree(10_000)
    append = 'for file in {}; do echo more >>$file; done'
    compare_edit('A staged edit of 3,000 files in 10,000, landed', append.format('[123]?/*'),
                 BY_HAND_NAME, 1.0, 7)
    compare_edit('Of all 10,000', append.format('*/*'), 'the same', 1.0, 5)
    os.mkdir('../real')
    os.chdir('../real')
    sources = copy_real_tree()
    Path('edited').write_text('\n'.join(random.Random(1).sample(sources, 3000)))
    commit_all()
    compare_edit("Of 3,000 files in Go's source", append.format('$(cat edited)'), 'the same', 1.0, 5)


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


def large_binary() -> None:
    make_tree(100)
    compare_edit('A new 100 MB binary, landed', 'head -c 100000000 /dev/urandom >large.bin',
                 BY_HAND_NAME, 0.7, 3)
