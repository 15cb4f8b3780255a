"""Checks the globs that `task` rewrites for a subdirectory against git's reading of the originals.

usage: moved_globs.py SEED, in an empty repository
"""
import itertools
import json
import os
import random
import subprocess
import sys

random.seed(int(sys.argv[1]))
FILES = ["/".join([*names, "f"]) for depth in range(4)
         for names in itertools.product("ab", repeat=depth)]
for name in FILES:
    os.makedirs(os.path.dirname(f"a/b/{name}"), exist_ok=True)
    open(f"a/b/{name}", "w").close()


def ignored(directory, globs):
    with open(f"{directory}/.gitignore", "w") as file:
        file.write("".join(f"{glob}\n" for glob in globs))
    result = subprocess.run(["git", "check-ignore", *FILES], cwd="a/b",
                            capture_output=True, text=True)
    os.remove(f"{directory}/.gitignore")
    assert result.returncode in (0, 1), result
    return result.stdout


for _ in range(120):
    parts = random.choices(["a", "b", "*", "**", "[ab]", "f"], k=random.randint(1, 4))
    glob = random.choice(["", "/"]) + "/".join(parts) + random.choice(["", "", "/"])
    with open("tallybox.json", "w") as file:
        json.dump({"version": 1, "boundary": {"deny": [{"glob": glob}]}}, file)
    printed = subprocess.check_output(["tallybox", "task", "--print", "--quiet"], cwd="a/b",
                                      stdin=subprocess.DEVNULL)
    moved = [item["glob"] for item in json.loads(printed)["boundary"]["deny"]]
    assert ignored(".", [glob]) == ignored("a/b", moved), (glob, moved)
