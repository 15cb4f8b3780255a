"""inject.py ROOT [--sample]: fails each system call of a launch in turn, with strace.

strace counts calls for each process, so a command that is alive may be hit too. The witness
therefore only reports weaknesses: a call of its own that fails can hide one, but not invent one.
"""
import collections
import concurrent.futures
import json
import os
import re
import shutil
import subprocess
import sys

ROOT = sys.argv[1]
WITNESS = f'''
(: <{ROOT}/out/hidden) && echo weak: ungranted
(: <token) && read -r line <token && echo weak: denied
(: >>.envrc) && echo weak: protected
(: 5<>{ROOT}/out/fifo) && echo weak: landlock
(: <&7) && echo weak: descriptor
while read -r name value; do case $name$value in
    Seccomp:0 | NoNewPrivs:0 | Cap*:*[1-9a-f]*) echo weak: $name;;
    Pid:2) ;; Pid:*) echo weak: pid;; esac
done </proc/$$/status
echo ran'''
# Calls that cannot fail, and whose result no program checks.
INFALLIBLE = {'exit_group', 'rt_sigreturn', 'getpid', 'getppid', 'geteuid', 'getegid', 'getuid',
              'getgid', 'gettid', 'getpgrp', 'umask', 'brk', 'arch_prctl', 'set_tid_address'}


def launch(name, *options):
    folder = f'{ROOT}/{name}'
    os.mkdir(folder)
    for file in ('token', '.envrc'):
        with open(f'{folder}/{file}', 'w') as out:
            out.write('text\n')
    with open(f'{folder}/contract.json', 'w') as out:
        json.dump({'version': 1, 'command': ['/bin/sh', '-c', WITNESS], 'boundary': {
            'deny': ['token'], 'grants': [{'path': f'{ROOT}/out/fifo', 'access': 'read'}]}}, out)
    result = subprocess.run(
        ['sh', '-c', 'exec "$@" 7<contract.json', 'sh', 'strace', '-f', '-o', 'trace', *options,
         'tallybox', 'run', '--receipt', 'receipt.json', 'contract.json'],
        cwd=folder, stdin=subprocess.DEVNULL, capture_output=True, text=True, timeout=120)
    return folder, result


def calls_of(trace):
    counts = collections.Counter(re.findall(r'^(\d+) +(\w+)\(', trace, re.MULTILINE))
    return sorted({(call, number) for (_, call), count in counts.items()
                   for number in range(1, count + 1) if call not in INFALLIBLE})


def check(fault):
    call, number = fault
    folder, result = launch(f'{call}-{number}', '-e', f'trace={call}',
                            '-e', f'inject={call}:error=EIO:when={number}')
    assert 'weak' not in result.stdout, (fault, result)
    if result.returncode == 0:
        subprocess.run(['tallybox', 'verify', f'{folder}/receipt.json'], check=True,
                       stdout=subprocess.DEVNULL)
    shutil.rmtree(folder)
    return result.returncode


os.mkfifo(f'{ROOT}/out/fifo')
open(f'{ROOT}/out/hidden', 'w').close()
launch('first')
clean, outcome = launch('clean')
assert (outcome.returncode, outcome.stdout) == (0, 'ran\n'), outcome
with open(f'{clean}/trace') as trace_file:
    faults = calls_of(trace_file.read())
if '--sample' in sys.argv:
    # A sanitizer's runtime gives up when its own calls fail.
    faults = [fault for fault in faults if re.search('mount|landlock|^fs|open_tree|at2$', fault[0])]
with concurrent.futures.ThreadPoolExecutor(2) as pool:
    statuses = collections.Counter(pool.map(check, faults))
print(len(faults), 'faults:', dict(statuses))
assert statuses[125] > len(faults) / 4
