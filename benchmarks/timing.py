"""Runs commands as a user would, and measures them."""

import os
import subprocess
import sys
import tempfile
import time
from pathlib import Path
from typing import NamedTuple

BIN = Path(sys.executable).parent

# A job, the peer, our seconds and the peer's seconds.
Result = tuple[str, str, float, float]

# A child's peak memory includes its parent's, so a small process starts the command.
LAUNCHER = """
import resource, subprocess, sys, time
start = time.perf_counter()
subprocess.run(sys.argv[2:], check=True, stdout=subprocess.DEVNULL)
peak = resource.getrusage(resource.RUSAGE_CHILDREN).ru_maxrss
print(time.perf_counter() - start, peak, file=open(sys.argv[1], "w"))
"""


class Cost(NamedTuple):
    seconds: float
    megabytes: float


def command(folder: Path, program: str, *arguments: object, **environment: str) -> Cost:
    with tempfile.NamedTemporaryFile("r") as report:
        launch = [sys.executable, "-c", LAUNCHER, report.name, BIN / program, *map(str, arguments)]
        done = subprocess.run(
            launch, cwd=folder, env=os.environ | environment, capture_output=True, check=False
        )
        if done.returncode:
            raise RuntimeError(done.stderr.decode())
        seconds, peak = map(float, report.read().split())
    return Cost(seconds, peak / (1e6 if sys.platform == "darwin" else 1e6 / 1024))


class Stopwatch:
    def __enter__(self) -> Stopwatch:
        self.seconds = -time.perf_counter()
        return self

    def __exit__(self, *_: object) -> None:
        self.seconds += time.perf_counter()
