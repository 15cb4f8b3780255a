"""Edits large text files at random, and compares each run's patch with git's of the whole files.

usage: random_large_edits.py SEEDS
"""
import random
import re
import shutil
import subprocess
import sys
from pathlib import Path

NAMES = ["plain", "s p", "é\t\"\x7f", "ends /in space"]


def run(*words):
    return subprocess.run(words, check=True, stdout=subprocess.PIPE).stdout


def lines(rng, count):
    """Runs of the same lines let a hunk slide, further than the part that git is shown."""
    made = []
    while len(made) < count:
        piece = [rng.choice(["", "}", "    x\r", f"    line {rng.random()}", f"f{rng.random()}()"])
                 for _ in range(rng.choice([1, 1, 2, 3, 40]))]
        made += piece * rng.choice([1, 1, 1, 2, 150 if len(piece) < 4 else 8])
    return made[:count]


def edited(rng, old):
    new = list(old)
    for _ in range(rng.choice([1, 1, 1, 2, 40])):
        at = rng.choice([0, len(new), rng.randrange(300), len(new) - rng.randrange(300)]
                        + [rng.randrange(len(new))] * 4)
        size = rng.choice([0, 1, 1, 2, 12, 500])
        new[at:at + rng.choice([0, 0, 1, 2, 12, 500])] = rng.choice(
            [new[max(at - size, 0):at], lines(rng, size), [f"new {n}" for n in range(size)]])
    if rng.random() < 0.3:
        at = min(at, len(new) - 1)
        new[at] = rng.choice(["before" + new[at], new[at] + "after", new[at][1:]])
    return new


def write(rng, path, text):
    path.parent.mkdir(parents=True, exist_ok=True)
    path.write_bytes(("\n".join(text) + rng.choice(["\n"] * 9 + [""])).encode())
    path.chmod(rng.choice([0o644] * 9 + [0o755]))


def comparable(patch):
    """The name of the function after a hunk's numbers is only a hint, and some quotes are ours."""
    return re.sub(rb"(?m)^(@@ .*? @@).*", rb"\1", patch).replace(b'"', b"")


def around_a_blank(rng):
    """Git pairs a line by how common it is in the whole file, which no part of it shows."""
    above = ["", "x"] * 2000 + [f"above {n}" for n in range(40_000)]
    below = [f"below {n}" for n in range(500)]
    new = [f"new {n}" if n != 20 else "" for n in range(40)]
    for name, old in zip(NAMES, [[""], ["a", "", "b"]]):
        write(rng, Path(name), above + old + below)
        write(rng, Path("../new", name), above + new + below)


def at_random(rng):
    for name in NAMES:
        old = lines(rng, 40_000)
        write(rng, Path(name), old)
        write(rng, Path("../new", name), edited(rng, old))


def try_seed(make_files, seed):
    make_files(random.Random(seed))
    run("git", "add", ".")
    run("tallybox", "run", "--quiet", "--stage", "apply", "--read", "../new", "--", "sh", "-c",
        "cp -Rp ../new/. .")
    expected = run("git", "diff", "--full-index")
    assert comparable(run("tallybox", "diff")) == comparable(expected), seed
    run("tallybox", "apply", "--reverse")
    run("git", "diff", "--exit-code")
    run("tallybox", "apply")
    assert run("git", "diff", "--full-index") == expected, seed


try_seed(around_a_blank, 1)
for number in range(int(sys.argv[1])):
    try_seed(at_random, number)
shutil.rmtree("../new")
