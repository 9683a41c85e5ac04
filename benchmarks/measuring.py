"""Timing whole commands, and printing what was measured. Memory is read in Linux's unit."""

import argparse
import os
import subprocess
import sys
import tempfile
import time
from collections.abc import Callable, Mapping
from dataclasses import dataclass
from pathlib import Path

SCRATCH = Path(tempfile.gettempdir(), "featcomb-benchmarks")

# A process starts with its parent's peak of memory, so a small go-between starts the one that is measured.
_GO_BETWEEN = """
import resource, subprocess, sys, time
start = time.perf_counter()
status = subprocess.call(sys.argv[1:])
print(time.perf_counter() - start, resource.getrusage(resource.RUSAGE_CHILDREN).ru_maxrss)
sys.exit(status)
"""


@dataclass(frozen=True)
class Run:
    seconds: float
    megabytes: float
    output: str

    def __str__(self) -> str:
        return f"{self.seconds:.2f} s, {self.megabytes:.0f} MB"


def python(*arguments: object, **environment: object) -> Run:
    done = subprocess.run(
        [sys.executable, "-c", _GO_BETWEEN, sys.executable, *map(str, arguments)],
        env=os.environ | {name: str(value) for name, value in environment.items()},
        capture_output=True,
        text=True,
    )
    if done.returncode:
        raise SystemExit(done.stderr)
    output, _, last = done.stdout.rstrip().rpartition("\n")
    seconds, kilobytes = map(float, last.split())
    return Run(seconds, kilobytes * 1024 / 1e6, output)


def featcomb(*arguments: object, **environment: object) -> Run:
    return python("-m", "featcomb_app", *arguments, **environment)


def seconds(work: Callable[[], object]) -> float:
    start = time.perf_counter()
    work()
    return time.perf_counter() - start


def side_by_side(rounds: int, *contenders: Callable[[], float]) -> list[float]:
    """Each contender's median time. They take turns, so that a slow spell of the machine hits them all."""
    times = [[contender() for contender in contenders] for _ in range(rounds)]
    return [sorted(column)[len(column) // 2] for column in zip(*times, strict=True)]


def show(subject: str, result: object) -> None:
    print(f"{subject}: {result}", flush=True)


def run_parts(description: str | None, parts: Mapping[str, Callable[[], None]]) -> None:
    parser = argparse.ArgumentParser(description=description)
    parser.add_argument("parts", nargs="*", help=f"any of {', '.join(parts)}; all by default")
    SCRATCH.mkdir(exist_ok=True)
    for name in parser.parse_args().parts or parts:
        parts[name]()
