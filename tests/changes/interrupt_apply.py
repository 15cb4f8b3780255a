"""interrupt_apply.py COMMAND FAULT EVERY: interrupts a landing at each call that changes a file.

COMMAND is `apply`, or `run` for a run that lands its own patch. FAULT is `kill`, or `full`, which
fails that call and all later ones of its kind with ENOSPC, or `once`, which fails only that one.
Only every EVERY-th point is tried. Afterwards one command must leave all of the change or none of
it, and a run's receipt must say which. A run's worker lands and its supervisor stores the receipts,
so both are interrupted.
"""
import base64
import collections
import glob
import json
import os
import re
import shutil
import subprocess
import sys

COMMAND, FAULT, EVERY = sys.argv[1], sys.argv[2], int(sys.argv[3])
CALLS = "/^(write|fsync|fchmod|mkdir|symlink|rename|unlink|link|openat2)"
BASE = """echo old | tee changed deleted to-folder to-link >mode
mkdir -p gone/in to-file/in from closed
touch gone/in/f to-file/in/f from/f; chmod 600 changed; echo '*.env' >.gitignore
echo secret | tee from/x.env >to-file/y.env; echo old >closed/f; chmod 555 closed"""
# No pipeline: under fail_call, one child's exit can interrupt the fork of the next.
EDITS = """echo new >changed; rm -r deleted gone to-*; mkdir -p made/in to-folder; chmod +x mode
for f in made/in/f to-folder/f closed/f to-file; do echo new >$f; done
ln -s mode to-link; mv from made/to"""
ENV = {**os.environ, "ASAN_OPTIONS": "detect_leaks=0"}
TOP = os.getcwd()
WORKSPACE = f"{TOP}/workspace"
RUNS = os.path.expanduser("~/.local/state/tallybox/runs")


def shell(script):
    return subprocess.check_output(["sh", "-ec", script], cwd=WORKSPACE, stderr=subprocess.STDOUT)


def state():
    found = {}
    for folder, folders, files in os.walk(WORKSPACE):
        for name in folders + files:
            path = os.path.join(folder, name)
            with open(path if os.path.isfile(path) else os.devnull) as file:
                found[re.sub("-kept-[^/]*", "-kept", path)] = (os.lstat(path).st_mode, file.read())
    return found


def reset():
    subprocess.run(["chmod", "-Rf", "u+w", WORKSPACE])
    shutil.rmtree(WORKSPACE, ignore_errors=True)
    os.mkdir(WORKSPACE)
    shell(BASE)
    for name in glob.glob(f"{RUNS}/*/applied.json") + glob.glob(f"{TOP}/named"):
        os.remove(name)
    if COMMAND == "run":
        shutil.rmtree(RUNS, ignore_errors=True)


def traced(*options):
    """Programs that tallybox starts are not traced, so only its own calls fail."""
    children = ["-fb", "execve"] if COMMAND == "run" else []
    return ["strace", *children, "-o", f"{TOP}/trace", *options]


def in_supervisor(number):
    """strace counts in each process alike, so it would hit the worker first."""
    return ["env", f"FAIL_CALL_STORING={FAULT}", os.environ["TALLYBOX_TEST_BIN"] + "/fail_call",
            "1", str(number)]


def land(*prefix):
    words = ["apply", "--workspace", WORKSPACE, f"{TOP}/receipt"]
    if COMMAND == "run":
        words = ["run", "--stage", "apply", "--receipt", f"{TOP}/named", "--", "sh", "-ec", EDITS]
    return subprocess.run([*prefix, shutil.which("tallybox"), *words], cwd=WORKSPACE, env=ENV,
                          text=True, capture_output=True)


def inject(call, number):
    how = {"kill": f"signal=KILL:when={number}", "full": f"error=ENOSPC:when={number}+",
           "once": f"error=ENOSPC:when={number}"}[FAULT]
    return traced("-e", f"trace={call}", "-e", f"inject={call}:{how}")


def lander_points():
    """Each call from the first sync on, by its name and its number among those of that name."""
    with open(f"{TOP}/trace") as trace:
        calls = [call for line in trace if (call := re.match(r"(\d+ +|)(\w+)\((.*)", line))]
    lander = next(call[1] for call in calls if call[2] == "fsync")
    seen = collections.Counter()
    for call in calls:
        seen[call[2]] += call[1] == lander
        if call[1] == lander and seen["fsync"] and (call[2] != "openat2" or "O_CREAT" in call[3]):
            yield inject(call[2], seen[call[2]])


def supervisor_points():
    reset()
    said = land(*in_supervisor(10**6)).stderr
    counts = said.rpartition("calls:")[2].split()
    assert state() == NEW and int(counts[1]) > 10, (said, state().items() ^ NEW.items())
    return [in_supervisor(number) for number in range(1, int(counts[1]) + 1)]


def says_landed(path):
    """None without a receipt."""
    if not os.path.exists(path):
        return None
    with open(path) as file:
        predicate = json.loads(base64.b64decode(json.load(file)["payload"]))["predicate"]
    applied = bool(predicate["stage"] and predicate["stage"]["applied"])
    assert applied == (predicate["outcome"] == "succeeded"), predicate
    return applied


def receipts():
    own = glob.glob(f"{RUNS}/*/receipt.json")
    return says_landed(own[0]) if own else None, says_landed(f"{TOP}/named")


def recover():
    """From elsewhere, and with a command that changes nothing itself."""
    result = subprocess.run(["tallybox", "list"], cwd="/", capture_output=True, text=True)
    assert result.returncode == 0 and "cannot" not in result.stderr, result
    return (re.findall("finished|undid", result.stderr) or ["nothing"])[0]


def try_point(index, point):
    reset()
    result = land(*point)
    touched = {path: found for path, found in state().items() if "/.tallybox-" not in path} != OLD
    if COMMAND == "run" and FAULT == "kill":
        assert not touched or receipts() == (True, True), (point, "a change with no receipt")
    # The recovery is interrupted too, at a point of its own.
    if index % 3 == 0:
        subprocess.run(["strace", "-o", os.devnull, "-e", "trace=renameat2", "-e",
                        f"inject=renameat2:signal=KILL:when={1 + index % 11}", "tallybox", "list"],
                       env=ENV, capture_output=True)
    outcome = recover()
    landed = state() == NEW
    assert landed or (state() == OLD and result.returncode != 0), (point, result, state())
    if COMMAND == "run":
        assert {bool(said) for said in receipts()} == {landed}, (point, result, receipts())
        assert FAULT == "kill" or (result.returncode == 0) == landed, (point, result)
    else:
        assert land().returncode == 0 and state() == NEW, (point, result)
    return outcome, landed


reset()
OLD = state()
shell(f"tallybox run --stage keep --receipt ../receipt -- sh -ec '{EDITS}'")
reset()
assert land(*traced("-e", f"trace={CALLS}")).returncode == 0
NEW = state()
assert NEW != OLD

points = [*lander_points(), *(supervisor_points() if COMMAND == "run" else [])]
outcomes = collections.Counter(try_point(*each) for each in list(enumerate(points))[::EVERY])
print(dict(outcomes))
assert outcomes.total() * EVERY > 100 and {landed for _, landed in outcomes} == {False, True}
assert FAULT != "kill" or outcomes["undid", False] and outcomes["finished", True]
