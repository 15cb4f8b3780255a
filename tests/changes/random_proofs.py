"""Commits random runs in random repositories, and compares their proofs with what git says.

usage: random_proofs.py SEEDS
"""
import base64
import json
import os
import random
import shutil
import subprocess
import sys
from pathlib import Path

# Names that sort on both sides of a directory's slash.
NAMES = ["a", "a.c", "a-b", "a0", "b", "é", "s p"]


def run(*words, status=0):
    done = subprocess.run(words, capture_output=True, text=True)
    assert status in (None, done.returncode), (words, done.returncode, done.stdout, done.stderr)
    return done.stdout.strip() if status == 0 else done.returncode


def lines(rng, count):
    """Some lines repeat, as braces and blank lines do in code."""
    return [rng.choice(["", "}", f"    line {rng.random()}", f"line {rng.random()}"]) + "\n"
            for _ in range(count)]


def change(rng, count, may_restructure=True):
    for _ in range(count):
        files = sorted(path for path in Path().rglob("*")
                       if path.parts[0] != ".git" and path.is_file() and not path.is_symlink())
        kind = rng.choice(["edit"] * 4 + ["add", "link", "remove", "mode"] * may_restructure)
        if kind in ("add", "link") or not files:
            path = Path(*rng.choices(NAMES, k=rng.randint(1, 3)))
            is_blocked = any(up.is_symlink() or up.is_file() for up in path.parents)
            if is_blocked or os.path.lexists(path):
                continue
            path.parent.mkdir(parents=True, exist_ok=True)
            if kind == "link":
                path.symlink_to("nowhere")
            else:
                path.write_text("".join(lines(rng, 40)))
            continue
        path = rng.choice(files)
        if kind == "remove":
            path.unlink()
        elif kind == "mode":
            path.chmod(path.stat().st_mode ^ 0o111)
        else:
            text = path.read_text().splitlines(keepends=True)
            at = rng.randint(0, len(text))
            added = [f"new {rng.random()}\n"] + lines(rng, rng.randint(0, 2))
            text[at:at + rng.randint(0, 2)] = added
            path.write_text("".join(text))


def commit_all(subject):
    run("git", "add", "--all")
    run("git", "commit", "--quiet", "--allow-empty", "--message", subject)
    return run("git", "rev-parse", "HEAD^{tree}")


def try_seed(seed):
    """Returns whether git could rebase the commit."""
    rng = random.Random(seed)
    run("git", "init", "--quiet")
    change(rng, 30)
    commit_all("start")
    change(rng, rng.choice([0, 4]))
    run("tallybox", "run", "--stage", "keep", "--receipt", "../receipt", "--read", __file__, "--",
        "python3", __file__, "change", str(seed))
    stage = json.loads(run("tallybox", "verify", "../receipt"))["stage"]
    if not stage["files"]:
        return False
    proof = json.loads(base64.b64decode(stage["proof"]["payload"]))["predicate"]
    assert proof["base_tree"] == commit_all("what was uncommitted"), seed
    run("tallybox", "apply", "--branch", "fix", "../receipt")
    assert proof["tree"] == run("git", "rev-parse", "fix^{tree}"), seed
    run("tallybox", "verify", "--commits", "main..fix")

    change(rng, 3, may_restructure=False)
    commit_all("upstream")
    if run("git", "cherry-pick", "fix", status=None):
        return False
    run("tallybox", "verify", "--commits", "HEAD^!", status=1)
    run("tallybox", "verify", "--commits", "HEAD^!", "--allow-rebased")
    change(rng, 1, may_restructure=False)
    run("git", "commit", "--quiet", "--all", "--amend", "--no-edit")
    run("tallybox", "verify", "--commits", "HEAD^!", "--allow-rebased", status=2)
    return True


def main(seeds):
    rebased = 0
    for seed in range(seeds):
        print("seed", seed)
        os.chdir(os.environ["HOME"])
        shutil.rmtree("random", ignore_errors=True)
        os.mkdir("random")
        os.chdir("random")
        rebased += try_seed(seed)
    assert rebased > seeds // 4


if sys.argv[1] == "change":
    change(random.Random(f"run {sys.argv[2]}"), 6)
else:
    main(int(sys.argv[1]))
