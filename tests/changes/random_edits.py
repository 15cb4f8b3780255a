"""random_edits.py check FIRST COUNT: the same random edits, done directly and staged, must agree.

Each seed makes a repository and two rounds of edits, so the second round works in a kept copy. A
copy of this file does the edits inside the sandbox, and describes what the check sees.

The trees may differ in two ways only: a patch carries no empty directory, and the host's ignored
files survive. Each file starts with a token of its own, by which those are traced.
"""
import base64
import json
import os
import random
import re
import shutil
import stat
import subprocess
import sys

NAMES = [b"a", b"b", b"c", b"x.o", b"out", b"d e", b"f ", b"-n", b"\xff\n\"q\\", b":x*",
         "é".encode(), b".gitattributes"]
CONTENTS = [b"", b"one\n", b"no newline", b"crlf\r\nlines\r\n", b"\0binary\xff" * 40, b"space \n\n",
            b"\n* text=auto eol=crlf\n", b"diff --git a/a b/a\n-- \n", b"line\n" * 200]
RULES = [b"*.o", b"out/", b"/b", b"c", b"a/*", b"!x.o", b"d e", b"/out/a", b"-n/"]
ACTIONS = "write write folder link hard append mode move move move rm rules".split()
# Too large to copy, so its directory shows through an overlay. No edit renames that or links to it.
LARGE = b"./large/data"
UNTOUCHED = (os.path.dirname(LARGE), b"./.gitmodules")


def entries(root=b"."):
    found = []
    for folder, folders, files in os.walk(root):
        folders[:] = [name for name in folders if name != b".git"]
        found += [os.path.join(folder, name) for name in folders + files if name != b".git"]
    return sorted(path for path in found if not path.endswith(LARGE[1:]))


def is_folder(path):
    return stat.S_ISDIR(os.lstat(path).st_mode)


def remove(path):
    if os.path.lexists(path):
        (shutil.rmtree if is_folder(path) else os.unlink)(path)


def write(rng, path):
    with open(path, "wb") as file:
        file.write(b"token%016x" % rng.getrandbits(64) + rng.choice(CONTENTS))


def edit(rng):
    existing = entries()
    folder = rng.choice([b"."] + [path for path in existing if is_folder(path)])
    new = os.path.join(folder, rng.choice(NAMES))
    old = rng.choice([path for path in existing if path not in UNTOUCHED] or [None])
    is_file = old and stat.S_ISREG(os.lstat(old).st_mode) and not old.endswith(b".gitignore")
    apart = old and not (new + b"/").startswith(old + b"/") and not old.startswith(new + b"/")
    action = rng.choice(ACTIONS)
    if action in ("write", "folder"):
        remove(new)
        if action == "folder":
            os.mkdir(new)
            new = os.path.join(new, rng.choice(NAMES))
        write(rng, new)
    elif action == "link":
        remove(new)
        os.symlink(rng.choice([b"a", b"../b", b"/absent", b"\xff\n"]), new)
    elif action == "hard" and is_file and apart and b"/large/" not in old + new:
        remove(new)
        os.link(old, new)
    elif action == "append" and is_file:
        with open(old, "ab") as file:
            file.write(rng.choice(CONTENTS))
    elif action == "mode" and is_file:
        os.chmod(old, os.stat(old).st_mode ^ 0o111)
    elif action == "move" and apart and b"/large/" not in old:
        remove(new)
        os.rename(old, new)
    elif action == "rm" and old:
        remove(old)
    elif action == "rules":
        remove(os.path.join(folder, b".gitignore"))
        with open(os.path.join(folder, b".gitignore"), "wb") as file:
            file.write(b"\n".join(rng.sample(RULES, 3)) + b"\n#token%016x\n" % rng.getrandbits(64))


def do_edits(seed, count):
    rng = random.Random(seed)
    for _ in range(count):
        edit(rng)


def describe(root):
    """Each file and link, with its mode and bytes."""
    state = {}
    for path in entries(os.fsencode(root)):
        mode = os.lstat(path).st_mode
        if stat.S_ISLNK(mode):
            content = os.readlink(path)
        elif stat.S_ISREG(mode):
            with open(path, "rb") as file:
                content = file.read()
        else:
            continue
        name = os.path.relpath(path, os.fsencode(root))
        state[name.decode("latin-1")] = [oct(mode), content.decode("latin-1")]
    return state


def tokens(state, paths=None):
    return {token for path, (_, content) in state.items() if paths is None or path in paths
            for token in re.findall("token[0-9a-f]{16}", content)}


def expect(what, found, wanted):
    differing = {path: (found.get(path), wanted.get(path)) for path in found.keys() | wanted.keys()
                 if found.get(path) != wanted.get(path)}
    assert not differing, f"{what}, as found and as wanted: {differing}"


def run(*argv, **options):
    result = subprocess.run(argv, capture_output=True, **options)
    assert result.returncode == 0, result
    return result.stdout


def git(*words):
    return run("git", "-c", "user.name=A", "-c", "user.email=a@example.com", "-c",
               "protocol.file.allow=always", *words)


def working_trees():
    return [os.path.relpath(folder) for folder, folders, files in os.walk(b".")
            if b".git" in folders + files and b".tallybox-" not in folder]


def visible():
    """What git does not ignore, by each working tree's own word."""
    found = set()
    for root in working_trees():
        git_folder = b".git" if root == b"." else b".git/modules/module"
        names = git("-C", root, "--work-tree=.", b"--git-dir=" + os.path.abspath(git_folder),
                    "ls-files", "-z", "--cached", "--others", "--exclude-standard")
        found |= {os.path.normpath(os.path.join(root, name)).decode("latin-1")
                  for name in names.split(b"\0") if name}
    return found


def make_repository(seed, top):
    """The module's place is random too, and its rules are its own."""
    rng = random.Random(seed)
    for name in ("module", "staged"):
        remove(f"{top}/{name}")
        os.mkdir(f"{top}/{name}")
        os.chdir(f"{top}/{name}")
        git("init", "-q")
        do_edits(f"{name} {seed}", 10 if name == "module" else 30)
        git("add", "--all", *(["--force"] if rng.random() < 0.2 else []))
        git("commit", "-qm", "start", "--allow-empty")
    do_edits(f"untracked {seed}", 15)
    if seed % 2:
        place = rng.choice(["module", "deps/module"])
        git("submodule", "-q", "add", "--force", "--name", "module", f"{top}/module", place)
        for name in ("x.o", "c"):
            remove(f"{place}/{name}")
            write(rng, f"{place}/{name}")
    if seed % 3 == 1:
        os.mkdir(os.path.dirname(LARGE))
        for name in (b"a", b"x.o"):
            write(rng, os.path.join(os.path.dirname(LARGE), name))
        with open(LARGE, "wb") as file:
            file.truncate(2 << 30)


def run_staged(seed, edits, program):
    """Gives the receipt's `stage`, and the files that the check saw."""
    contract = {"version": 1, "stage": "keep",
                "command": ["python3", "-BS", program, "edit", edits],
                "accept": {"command": ["python3", "-BS", program, "describe"]},
                "boundary": {"kind": "external" if seed % 6 == 0 else "managed",
                             "grants": [{"path": program, "access": "read"}]}}
    sealed = run("tallybox", "run", "--external-owner=test", "--receipt-fd=1", "-",
                 input=json.dumps(contract).encode())
    stage = json.loads(base64.b64decode(json.loads(sealed)["payload"]))["predicate"]["stage"]
    assert stage["method"] == ("overlay" if seed % 3 == 1 else "copy"), stage["method"]
    with open(os.path.join(os.path.dirname(stage["patch"]), "accept.stdout")) as seen:
        return stage, json.load(seen)


def check_round(seed, edits, top):
    direct, staged = f"{top}/direct", f"{top}/staged"
    remove(direct)
    run("cp", "-a", staged, direct)
    os.chdir(direct)
    do_edits(edits, 20)
    edited, seen_by_git = describe(direct), visible()
    os.chdir(staged)
    first, status = describe(staged), git("status", "--porcelain")
    ignored = first.keys() - visible()
    secret = tokens(first, ignored) - tokens(first, first.keys() - ignored)

    stage, checked = run_staged(seed, edits, f"{top}/edits.py")
    folder = os.path.dirname(stage["patch"])
    expect("before apply", describe(staged), first)
    with open(stage["patch"], encoding="latin-1") as patch:
        assert not secret & set(re.findall("token[0-9a-f]{16}", patch.read())), "a secret is in it"
    run("tallybox", "apply", os.path.basename(folder))
    applied = describe(staged)
    expect("the check's view", checked, applied)
    assert secret <= tokens(applied), "an ignored file is gone"
    gone = tokens(first, first.keys() - edited.keys()) & tokens(edited) - tokens(applied)
    assert not gone, f"moved and gone: {[path for path in first if tokens(first, [path]) & gone]}"
    for root in working_trees():
        git("-C", root, "status")
    # What git sees lands by itself, unless it has the bytes or the place of an ignored file.
    held = [bytes.fromhex(item.get("path_hex", item["path"].encode().hex())).decode("latin-1") + "/"
            for item in stage["left_out"] if item["kind"] == "ignored"]
    plain = [path for path in seen_by_git & edited.keys() if not f"{path}/".startswith(tuple(held))]
    expect("applied", {path: applied.get(path) for path in plain},
           {path: edited[path] for path in plain})

    more = ["--ignored", "."] if os.path.exists(f"{folder}/ignored") else []
    run("tallybox", "apply", *more, os.path.basename(folder))
    whole = describe(staged)
    expect("with the ignored files", {path: whole.get(path) for path in edited}, edited)
    survivors = [found for path, found in first.items() if path in ignored or
                 found in edited.values() or tokens(first, [path]) & tokens(edited)]
    strays = {path: found for path, found in whole.items() if path not in edited and
              found not in survivors and not re.fullmatch(r"\.tallybox-[^/]*/\.gitignore", path)}
    expect("besides the host's ignored files", strays, {})

    run("tallybox", "apply", "--reverse", *more, os.path.basename(folder))
    expect("reversed", describe(staged), first)
    assert git("status", "--porcelain") == status


def check(seed, top):
    shutil.copy(__file__, f"{top}/edits.py")
    make_repository(seed, top)
    for edits in (f"first {seed}", f"second {seed}"):
        try:
            check_round(seed, edits, top)
        except AssertionError as error:
            sys.exit(f"seed {edits}: {error}")


os.umask(0o022)
if sys.argv[1] == "edit":
    do_edits(sys.argv[2], 20)
elif sys.argv[1] == "describe":
    json.dump(describe("."), sys.stdout)
else:
    TOP = os.getcwd()
    for number in range(int(sys.argv[2]), int(sys.argv[2]) + int(sys.argv[3])):
        check(number, TOP)
