"""Runs the rows that tools/bench was asked for, and prints them as Markdown."""
import os
import platform
import subprocess
import sys
from pathlib import Path

import connections
import fleets
import growth
import large_changes
import launches
import metered
import observed
import projects
import proofs
import sdks
import staging
import waiting

ROWS = {row.__name__: row for row in (
    launches.start, launches.repository, launches.worktree, fleets.root, launches.srt,
    launches.throughput, launches.grants, launches.scale, launches.credentials, metered.claude,
    metered.task, sdks.claude_sdk, sdks.codex_sdk, waiting.waiting, staging.staged,
    large_changes.many_files, large_changes.real_tree, large_changes.large_text,
    large_changes.large_binary, staging.staged_rename, staging.staged_build, launches.changes,
    staging.setup, fleets.root_setup, launches.output, launches.memory, observed.execs,
    observed.observe, observed.denials, observed.task_tools, connections.direct, metered.gateway,
    metered.budget, fleets.budget_file, staging.listing, fleets.collected, proofs.proofs,
    growth.growth, projects.projects)}
ONLY_BY_NAME = ('growth', 'projects')


def describe_machine() -> str:
    model = Path('/proc/cpuinfo').read_text().partition('model name')[2].split('\n')[0]
    peer = subprocess.check_output(['bwrap', '--version'], text=True).strip()
    return (f'{os.cpu_count()} cores, {model.strip(": " + chr(9)) or platform.machine()}; '
            f'Linux {platform.release()}; {peer}.')


def processor_ticks() -> tuple[int, int]:
    """Those that the hypervisor gave to other guests, and all."""
    ticks = [int(word) for word in Path('/proc/stat').read_text().split()[1:9]]
    return ticks[7], sum(ticks)


def main(names: list[str]) -> None:
    if not set(names) <= set(ROWS):
        sys.exit(f'bench: choose rows from: {" ".join(ROWS)}')
    top = Path.cwd()
    before = processor_ticks()
    print(describe_machine(), end='\n\n')
    print('| Work | tallybox | Baseline | Its time | Result | Target |\n|---|---|---|---|---|---|')
    for name in dict.fromkeys(names) or [row for row in ROWS if row not in ONLY_BY_NAME]:
        for folder in ('home', 'work'):
            (top / name / folder).mkdir(parents=True)
        os.environ['HOME'] = str(top / name / 'home')
        os.chdir(top / name / 'work')
        ROWS[name]()
    stolen, total = (now - then for now, then in zip(processor_ticks(), before))
    print(f'\nProcessor time lost to other guests: {stolen / total:.1%}.')


main(sys.argv[1:])
