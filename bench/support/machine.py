"""Where the product, the JDKs and the peer are, and what a run of a command costs."""

from __future__ import annotations

import os
import subprocess
import sys
import tempfile
import time
from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path

from tools import jdks

ROOT = Path(__file__).resolve().parents[2]
BUILD = Path(os.environ.get("IJEN_BUILD", ROOT / "build"))
IJEN = BUILD / "bin" / "ijen"
AGENT = BUILD / "lib" / "libijen.so"
WORKLOAD_CLASSES = BUILD / "workloads" / "classes"


def scratch(name: str) -> Path:
    """A folder for inputs that are slow to make. It lasts until `make clean`."""
    folder = BUILD / "bench" / name
    folder.mkdir(parents=True, exist_ok=True)
    return folder


def jdk(version: int) -> jdks.Jdk:
    found = jdks.find(version)
    if not found:
        sys.exit(f"This benchmark needs JDK {version}. {jdks.HOW_TO_GET.format(version)}")
    return found


def async_profiler(file: str) -> Path | None:
    """A file of the peer, such as "bin/jfrconv". None, with a note, when it is not there."""
    home = os.environ.get("ASPROF_HOME")
    if home and (Path(home) / file).exists():
        return Path(home) / file
    print(f"No comparison: set ASPROF_HOME to an async-profiler that has {file}.", file=sys.stderr)
    return None


@dataclass(frozen=True)
class Cost:
    wall_s: float
    cpu_s: float
    peak_mb: float


def cost_of(command: Sequence[str | Path], repeats: int = 1) -> Cost:
    """The fastest of some runs, since noise only ever adds time. A failure ends the benchmark."""
    costs = []
    for _ in range(repeats):
        with tempfile.TemporaryFile() as errors:
            start = time.perf_counter()
            child = subprocess.Popen(command, stdout=subprocess.DEVNULL, stderr=errors)
            _, status, usage = os.wait4(child.pid, 0)
            wall_s = time.perf_counter() - start
            child.returncode = os.waitstatus_to_exitcode(status)
            if child.returncode != 0:
                errors.seek(0)
                sys.exit(f"{command} failed:\n{errors.read().decode(errors='replace')}")
        costs.append(Cost(wall_s, usage.ru_utime + usage.ru_stime, usage.ru_maxrss / 1024))
    return min(costs, key=lambda cost: cost.wall_s)
