"""Running the workloads of tests/workloads, and recording them."""

from __future__ import annotations

import contextlib
import json
import os
import re
import subprocess
import time
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from pathlib import Path

from bench.support import machine

LIBRARIES = machine.BUILD / "workloads" / "lib"


def command(version: int, options: Sequence[str], *arguments: str) -> list[str]:
    return [str(machine.jdk(version).java), *options, "-cp", str(machine.WORKLOAD_CLASSES),
            f"-Djava.library.path={LIBRARIES}", *arguments]


def ijen(*arguments: str | int | Path) -> str:
    return subprocess.run([machine.IJEN, *map(str, arguments)], check=True, capture_output=True,
                          text=True).stdout


def least_figures(words: Sequence[str], runs: int) -> dict[str, float]:
    """Of a program that prints a name and a figure on each line."""
    least: dict[str, float] = {}
    for _ in range(runs):
        output = subprocess.run(words, check=True, capture_output=True, text=True).stdout
        for name, value in map(str.split, output.splitlines()):
            least[name] = min(float(value), least.get(name, float("inf")))
    return least


def quality(recording: Path) -> dict[str, float]:
    rows = json.loads(ijen("view", "quality", recording, "--format", "json"))["rows"]
    return {row["metric"]: row["value"] for row in rows if isinstance(row["value"], int)}


@dataclass(frozen=True)
class Progress:
    done: int
    time_ns: int
    longest_stall_ns: int


class Pace:
    """A running Pace.java."""

    def __init__(self, child: subprocess.Popen[str]) -> None:
        assert child.stdin and child.stdout
        self.pid, self._input, self._output = child.pid, child.stdin, child.stdout
        self.greeting = self._output.readline()

    def progress(self) -> Progress:
        print(file=self._input, flush=True)
        return Progress(*map(int, self._output.readline().split()[1:]))

    def speed(self, seconds: float) -> float:
        """Units of work a second, over the coming seconds."""
        before = self.progress()
        time.sleep(seconds)
        after = self.progress()
        return (after.done - before.done) / (after.time_ns - before.time_ns) * 1e9

    def resident_mb(self) -> float:
        found = re.search(r"Rss:\s+(\d+)", Path(f"/proc/{self.pid}/smaps_rollup").read_text())
        assert found
        return int(found[1]) / 1024


@contextlib.contextmanager
def paced(words: Sequence[str]) -> Iterator[Pace]:
    """Runs any program that answers as Pace.java does."""
    with subprocess.Popen(words, text=True, stdin=subprocess.PIPE, stdout=subprocess.PIPE,
                          stderr=subprocess.DEVNULL) as child:
        try:
            yield Pace(child)
        finally:
            child.kill()


def pace(version: int, *arguments: str, options: Sequence[str] = (),
         one_core: bool = False) -> contextlib.AbstractContextManager[Pace]:
    pin = ["taskset", "--cpu-list", str(min(os.sched_getaffinity(0)))] if one_core else []
    return paced([*pin, *command(version, options, "Pace", *arguments)])
