"""random_plans.py FOLDER COUNT: holds real sandboxes against their plans and the design's rules."""
import json
import os
import random
import subprocess
import sys

PROBE = '''for path; do
    if [ -d "$path" ]; then
        (: >"$path/new") 2>/dev/null && rm "$path/new" && echo write || echo other
    elif (: >>"$path") 2>/dev/null; then echo write
    elif cat "$path" 2>/dev/null; then echo read
    else echo none; fi
done'''


def within(path, root):
    return path == root or path.startswith(root + '/')


def make_tree(chance, top):
    folders, files = [top], []
    os.mkdir(top)
    for _ in range(24):
        # Names that are prefixes of one another, and that sort around the slash.
        path = chance.choice(folders) + '/' + chance.choice(['a', 'a b', 'a.c', 'a0', 'ab', 'b'])
        if os.path.lexists(path):
            continue
        if chance.random() < 0.5:
            os.mkdir(path)
            folders.append(path)
        else:
            open(path, 'w').close()
            files.append(path)
    return folders, files


def make_boundary(chance, folders, files):
    paths = folders + files
    grants = []
    for path in chance.choices(paths, k=chance.randint(0, 8)):
        exact = path in files and chance.random() < 0.7
        grants.append({'path': path, 'access': chance.choice(['read', 'write']),
                       'scope': 'exact' if exact else 'subtree'})
    return {'grants': grants, 'deny': chance.choices(paths[1:], k=chance.randint(0, 2)),
            'protect': chance.choices(paths[1:], k=chance.randint(0, 3))}


def by_design(boundary, path):
    if any(within(path, denied) for denied in boundary['deny']):
        return 'none'
    holding = [grant for grant in boundary['grants'] if within(path, grant['path'])]
    if not holding:
        return 'none'
    closest = max(holding, key=lambda grant: (len(grant['path']), grant['access']))
    protected = any(within(path, kept) and len(kept) > len(closest['path'])
                    for kept in boundary['protect'])
    return 'read' if protected else closest['access']


def by_plan(mounts, path):
    holding = [mount for mount in mounts
               if within(path, mount['path'])
               and mount['kind'] not in ('link', 'folder', 'private')]
    return holding[-1]['access'] if holding else 'none'


def check(seed, top):
    chance = random.Random(seed)
    folders, files = make_tree(chance, top)
    boundary = make_boundary(chance, folders, files)
    paths = folders + files
    contract = json.dumps({'version': 1, 'command': ['sh', '-c', PROBE, 'sh'] + paths,
                           'boundary': boundary})

    def tallybox(command):
        return subprocess.run(['tallybox', command, '-'], input=contract, text=True, check=True,
                              stdout=subprocess.PIPE).stdout

    mounts = json.loads(tallybox('plan'))['mounts']
    for path, seen in zip(paths, tallybox('run').split(), strict=True):
        wanted = by_design(boundary, path)
        # A folder that only leads to a grant exists too, so only writing tells for folders.
        possible = ('other', 'none') if path in folders and wanted != 'write' else (wanted,)
        assert by_plan(mounts, path) == wanted, (seed, path, wanted, boundary, mounts)
        assert seen in possible, (seed, path, seen, wanted, boundary, mounts)


for number in range(int(sys.argv[2])):
    check(number, f'{sys.argv[1]}/{number}')
