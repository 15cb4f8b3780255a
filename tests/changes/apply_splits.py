"""apply_splits.py FIRST COUNT: parts of a patch land and are taken back in a random order.

Each seed makes a tree and a change that consists of independent edits. After every step the
workspace must equal the first tree with just the landed edits made directly, and with the lines
that the host has appended meanwhile.
"""
import json
import os
import random
import shlex
import shutil
import subprocess
import sys

FOLDERS = ["", "", "d/", "d/in/", "e f/", "-g/"]
NEW_FOLDERS = FOLDERS + ["new/", "new/in/", "new/in/most/", "d/new/"]
NAMES = ["a", "b c", "*", "é", "n\nl", "'q'", "%s\\"]
# The script and the paths that it changes, in terms of an old file and a new one.
EDITS = {
    "edit": ("sed -i 3s/^/run/ {old}", ["old"]),
    "mode": ("chmod +x {old}", ["old"]),
    "delete": ("rm {old}", ["old"]),
    "binary": ("printf '\\0\\377%%' >{old}", ["old"]),
    "link": ("ln -sf -- -target {old}", ["old"]),
    "add": ("mkdir -p \"$(dirname {new})\"; echo added >{new}", ["new"]),
    "rename": ("mkdir -p \"$(dirname {new})\"; mv {old} {new}", ["old", "new"]),
    "move ignored": ("mkdir -p \"$(dirname {new})\"; mv {old}.env {new}.env", ["new.env"]),
    "to directory": ("rm {old}; mkdir {old}; echo inner >{old}/inner", ["old"]),
}


def run(*argv, cwd):
    result = subprocess.run(argv, cwd=cwd, capture_output=True, text=True)
    assert result.returncode == 0, result
    return result.stdout


def describe(root):
    found = {}
    for folder, folders, files in os.walk(root):
        for name in folders + files:
            path = os.path.join(folder, name)
            content = os.readlink(path) if os.path.islink(path) else None
            if os.path.isfile(path):
                with open(path, "rb") as file:
                    content = file.read()
            found[os.path.relpath(path, root)] = (os.lstat(path).st_mode, content)
    return found


def write(root, path, text, mode="w"):
    os.makedirs(os.path.dirname(f"{root}/{path}"), exist_ok=True)
    with open(f"{root}/{path}", mode) as file:
        file.write(text)


def make_edits(rng, base):
    edits = []
    for number in range(9):
        kind = rng.choice([*EDITS, "edit", "add"])
        old, new = (f"./{rng.choice(folders)}{rng.choice(NAMES)}{number}{end}"
                    for folders, end in ((FOLDERS, ""), (NEW_FOLDERS, "n")))
        write(base, old, "".join(f"{rng.getrandbits(64)}\n" for _ in range(12)))
        write(base, old + ".env", "secret")
        script, changed = EDITS[kind]
        paths = {"old": old, "new": new, "new.env": new + ".env"}
        edits.append((kind, script.format(old=shlex.quote(old), new=shlex.quote(new)),
                      [paths[name] for name in changed]))
    write(base, ".gitignore", "*.env\n")
    return edits


def flags_for(rng, chosen, others):
    if others and rng.random() < 0.5:
        return [f"--exclude={path}" for edit in others for path in edit[2]]
    return [f"--only={path}" for edit in chosen for path in edit[2]]


def check(seed, top):
    rng = random.Random(seed)
    base, workspace, model = (f"{top}/{seed}-{name}" for name in ("base", "workspace", "model"))
    edits = make_edits(rng, base)
    shutil.copytree(base, workspace)
    run("tallybox", "run", "--stage=keep", "--", "sh", "-ec", "\n".join(edit[1] for edit in edits),
        cwd=workspace)
    landed = []
    for reverse, whole in [(False, False), (False, False), (True, False), (False, False),
                           (False, True), (True, False), (True, True)]:
        candidates = [edit for edit in edits if (edit in landed) == reverse]
        if not candidates:
            continue
        for kind, _, paths in edits:
            if kind in ("edit", "mode") and rng.random() < 0.3:
                for root in (base, workspace):
                    write(root, paths[0], "host\n", "a")
        chosen = candidates if whole else rng.sample(candidates, (len(candidates) + 2) // 3)
        flags = [] if whole else flags_for(rng, chosen, [e for e in edits if e not in chosen])
        if reverse:
            flags.append("--reverse")
        elif rng.random() < 0.3:
            flags.append("--accept=true")
        run("tallybox", "apply", *flags, cwd=workspace)
        landed = [edit for edit in edits if (edit in landed) != (edit in chosen)]

        shutil.rmtree(model, ignore_errors=True)
        shutil.copytree(base, model)
        run("sh", "-ec", "\n".join(edit[1] for edit in landed), cwd=model)
        found, wanted = describe(workspace), describe(model)
        assert found == wanted, (seed, flags, found.items() ^ wanted.items())
        runs = map(json.loads, run("tallybox", "list", "--json", cwd=workspace).splitlines())
        state = [(each["applied"], each["partly_applied"]) for each in runs
                 if each["applied"] is not None][-1]
        assert state == (len(landed) == len(edits), 0 < len(landed) < len(edits)), (seed, state)


for SEED in range(int(sys.argv[1]), int(sys.argv[1]) + int(sys.argv[2])):
    check(SEED, os.getcwd())
