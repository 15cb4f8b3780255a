"""Edits the same files in a staged run and on the host, and compares with `git merge-file`.

usage: random_merges.py FIRST_SEED COUNT, in an empty directory
"""
import base64
import json
import os
import random
import subprocess
import sys
from pathlib import Path

FILES = 12


def edited(rng, lines, mark, end):
    lines = list(lines)
    for number in range(rng.choice([0, 1, 1, 2])):
        at = rng.randrange(len(lines) + 1)
        new = [f"{rng.choice([mark, 'both'])} {number}{end}"] * rng.randrange(3)
        lines[at:at + rng.randrange(3)] = new
    return lines


def merged_by_git(root, sides):
    for name, text in sides.items():
        (root / name).write_bytes(text)
    done = subprocess.run(["git", "merge-file", "-p", "host", "base", "run"], cwd=root,
                          stdout=subprocess.PIPE)
    return None if done.returncode else done.stdout


def make_sides(rng):
    end = rng.choice(["\n", "\n", "\r\n"])
    base = [f"{rng.choice(['same', number])}{end}" for number in range(rng.randrange(30))]
    base += rng.choice([[], ["no line end"]])
    lines = {"base": base, **{side: edited(rng, base, side, end) for side in ("host", "run")}}
    return {name: "".join(text).encode() for name, text in lines.items()}


def paths(items):
    return {item["path"] for item in items}


def check(seed):
    rng = random.Random(seed)
    root = Path(str(seed)).resolve()
    workspace, own = root / "ws", root / "own"
    workspace.mkdir(parents=True)
    own.mkdir()
    files = {f"file{number}": make_sides(rng) for number in range(FILES)}
    expected = {name: merged_by_git(root, sides) for name, sides in files.items()}
    if seed % 2:
        files = {name: sides for name, sides in files.items() if expected[name] is not None}
    conflicts = {name for name in files if expected[name] is None}
    for name, sides in files.items():
        (workspace / name).write_bytes(sides["base"])
        (own / name).write_bytes(sides["run"])
    if seed % 3:
        subprocess.run("git init -q && git add file[0-5]", shell=True, cwd=workspace, check=True)

    argv = ["tallybox", "run", "--stage", "apply", "--receipt", root / "receipt", "--read", own,
            "--", "sh", "-c", f"cp {own}/* .; echo ready; read go"]
    with subprocess.Popen(argv, cwd=workspace, stdin=subprocess.PIPE,
                          stdout=subprocess.PIPE) as run:
        assert run.stdout.readline() == b"ready\n"
        for name, sides in files.items():
            (workspace / name).write_bytes(sides["host"])
        run.communicate(b"go\n")
    payload = json.loads((root / "receipt").read_text())["payload"]
    stage = json.loads(base64.b64decode(payload))["predicate"]["stage"]

    assert paths(stage["conflicts"]) == conflicts, (seed, stage["conflicts"], conflicts)
    assert run.returncode == (123 if conflicts else 0), (seed, run.returncode)
    assert paths(stage["merged"]) == {name for name, sides in files.items() if name not in conflicts
                                      and sides["base"] != sides["host"] != expected[name]}, seed
    for name, sides in files.items():
        wanted = sides["host"] if conflicts else expected[name]
        assert (workspace / name).read_bytes() == wanted, (seed, name)
    assert set(os.listdir(workspace)) - {".git"} == set(files), seed


for each in range(int(sys.argv[1]), int(sys.argv[1]) + int(sys.argv[2])):
    check(each)
