"""Interleaved timing, and the table's rows."""
import os
import statistics
import subprocess
import time
from collections.abc import Callable, Mapping, Sequence

Trial = Callable[[], float]

TOLERANCE = 0.15


def spawn(argv: Sequence[str], env: Mapping[str, str] | None = None,
          stdin: str = os.devnull) -> float:
    """Seconds from the start of a command to its exit, which must be 0. Stdout is dropped."""
    actions = [(os.POSIX_SPAWN_OPEN, 0, stdin, os.O_RDONLY, 0),
               (os.POSIX_SPAWN_OPEN, 1, os.devnull, os.O_WRONLY, 0)]
    words = list(argv)
    variables = {**os.environ, **(env or {})}
    began = time.perf_counter()
    _, status = os.waitpid(os.posix_spawnp(words[0], words, variables, file_actions=actions), 0)
    seconds = time.perf_counter() - began
    if status:
        raise SystemExit(f'bench: {" ".join(argv)[:200]} ended with wait status {status}')
    return seconds


def peak_megabytes(argv: Sequence[str]) -> float:
    """The resident memory of the command's largest process. A child of Python would inherit its."""
    done = subprocess.run(['/usr/bin/time', '--format=%M', *argv], check=True,
                          stdin=subprocess.DEVNULL, capture_output=True)
    return int(done.stderr.split()[-1]) * 1024 / 1e6


def command(*argv: str) -> Trial:
    return lambda: spawn(argv)


def medians(ours: Trial, baseline: Trial, rounds: int, rest: float = 0.01) -> tuple[float, float]:
    """Alternates the two, and their order. The rest lets the kernel finish one's clean-up."""
    samples: tuple[list[float], list[float]] = ([], [])
    ours()
    baseline()
    for number in range(rounds):
        for side in (0, 1) if number % 2 else (1, 0):
            time.sleep(rest)
            samples[side].append((ours, baseline)[side]())
    return statistics.median(samples[0]), statistics.median(samples[1])


def print_cells(cells: Sequence[str], met: bool = True) -> None:
    print(f'| {" | ".join(cells)}{"" if met else ", **missed**"} |', flush=True)


def print_row(work: str, baseline: str, times: tuple[float, float], result: str, target: str,
              met: bool) -> None:
    ours, theirs = (f'{seconds * 1000:.{2 if seconds < 0.1 else 0}f} ms' for seconds in times)
    print_cells((work, ours, baseline, theirs, result, target), met)


def print_size_row(work: str, baseline: str, megabytes: tuple[float, float], most: float) -> None:
    ours, theirs = (f'{size:.0f} MB' for size in megabytes)
    print_cells((work, ours, baseline, theirs, ours, f'{most} MB'), megabytes[0] <= most)


def compare(work: str, ours: Trial, baseline: str, theirs: Trial, most: float | None,
            rounds: int) -> None:
    times = medians(ours, theirs, rounds)
    ratio = times[0] / times[1]
    target = f'{most}x' if most else 'none'
    met = not most or ratio <= most * (1 + TOLERANCE)
    if most and met and ratio > most:
        target += f', within {TOLERANCE:.0%}'
    print_row(work, baseline, times, f'{ratio:.{3 if ratio < 0.1 else 2}f}x', target, met)
