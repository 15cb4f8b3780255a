"""inject.py ROOT: fails each system call of a launch in turn, in each of its processes."""
import collections
import json
import os
import shutil
import subprocess
import sys

ROOT = sys.argv[1]
# The injector is a seccomp filter too, so the sandbox's own makes two. In its own namespace
# the command follows the first process and its thread, which may have taken two tries.
WITNESS = f'''exec 2>/dev/null
(: </var/lib) && echo weak: ungranted
(: <token) && echo weak: denied
(: >>.envrc) && echo weak: protected
(: 5<>{ROOT}/out/fifo) && echo weak: landlock
(: <&7) && echo weak: descriptor
while read -r name value; do case $name$value in
    Seccomp_filters:1 | NoNewPrivs:0 | Cap*:*[1-9a-f]*) echo weak: $name;;
    Pid:[34] | NSsid:1) ;; Pid:* | NSsid:*) echo weak: $name;; esac
done </proc/$$/status
echo ran'''


def launch(process, number):
    if os.path.exists('../receipt.json'):
        os.remove('../receipt.json')
    result = subprocess.run(
        ['sh', '-c', 'exec "$@" 7<.envrc', 'sh', os.environ['TALLYBOX_TEST_BIN'] + '/fail_call',
         str(process), str(number), shutil.which('tallybox'), 'run', '--receipt',
         '../receipt.json', '../contract.json'],
        stdin=subprocess.DEVNULL, capture_output=True, text=True, timeout=120)
    assert result.stdout in ('', 'ran\n'), (process, number, result)
    if result.returncode == 0:
        assert result.stdout == 'ran\n', (process, number, result)
        subprocess.run(['tallybox', 'verify', '../receipt.json'], check=True,
                       stdout=subprocess.DEVNULL)
    return result


os.mkfifo(f'{ROOT}/out/fifo')
for name in ('token', '.envrc'):
    open(name, 'w').close()
# Below the run's private /var/tmp, Landlock would let the FIFO be written.
with open('../contract.json', 'w') as out:
    json.dump({'version': 1, 'command': ['/bin/sh', '-c', WITNESS], 'boundary': {
        'deny': ['token'], 'grants': [{'path': '/var/tmp', 'access': 'read'}]}}, out)

launch(0, 0)
clean = launch(0, 0)
assert clean.returncode == 0, clean
counts = [int(count) for count in clean.stderr.rpartition('calls:')[2].split()]
assert min(counts) > 0, counts
# The first process starts a sanitizer's runtime, which gives up when a call fails.
first = 1 if os.environ.get('TALLYBOX_SANITIZED') else 0
statuses = collections.Counter(launch(process, number).returncode
                               for process in range(first, len(counts))
                               for number in range(1, counts[process] + 1))
print(counts, dict(statuses))
assert statuses[125] > statuses.total() / 4
