"""What wall-clock sampling of many parked threads costs, beside async-profiler.

A figure is the CPU time of the whole JVM while it is being recorded, less that of the same JVM
while it is not. That includes the kernel's work, and all of either profiler's threads.
"""

from __future__ import annotations

import contextlib
import json
import subprocess
import time
from collections.abc import Iterator
from pathlib import Path

from bench.support import jvm, machine
from bench.support.report import Report

JDK = 21
SETTLE_S, MEASURE_S = 2, 4
RECORDING = machine.scratch("wall") / "run.jfr"


@contextlib.contextmanager
def parked(threads: int) -> Iterator[int]:
    command = jvm.command(JDK, ["-XX:+UseSerialGC"], "Waits")
    with subprocess.Popen(command, text=True, stdin=subprocess.PIPE, stdout=subprocess.PIPE,
                          stderr=subprocess.DEVNULL) as child:
        assert child.stdin and child.stdout
        try:
            print("parked", threads, 0, file=child.stdin, flush=True)
            assert "done\n" in child.stdout, f"this machine does not allow {threads} threads"
            yield child.pid
        finally:
            child.kill()


def load(pid: int, seconds: float = MEASURE_S) -> float:
    """The per cent of a core that a process uses."""
    clock = ~pid << 3 | 2  # As clock_getcpuclockid makes it.
    cpu, wall = time.clock_gettime(clock), time.monotonic()
    time.sleep(seconds)
    return 100 * (time.clock_gettime(clock) - cpu) / (time.monotonic() - wall)


def our_load(pid: int, *options: str) -> float:
    jvm.ijen("start", *options, "--gentle", "-f", RECORDING, pid)
    time.sleep(SETTLE_S)
    used = load(pid)
    jvm.ijen("stop", pid)
    return used


def peers_load(asprof: Path, pid: int) -> float:
    file = str(RECORDING.with_name("peer.jfr"))
    subprocess.run([asprof, "start", "-e", "wall", "-i", "10ms", "-f", file, str(pid)], check=True,
                   capture_output=True)
    time.sleep(SETTLE_S)
    used = load(pid)
    subprocess.run([asprof, "stop", "-f", file, str(pid)], check=True, capture_output=True)
    return used


def most_lost(threads: int) -> float:
    """The per cent of the recording's time that the worst served thread lacks."""
    rows = json.loads(jvm.ijen("view", "threads", RECORDING, "--format", "json"))["rows"]
    times = [row["sleep_ns"] for row in rows if row["thread"].startswith("parked")]
    least = min(times) if len(times) == threads else 0
    return float(100 * (1 - least / max(row["wall_ns"] for row in rows)))


def main() -> None:
    asprof = machine.async_profiler("bin/asprof")
    report = Report(f"Wall sampling of parked threads at 10 ms (JDK {JDK})", "async-profiler")
    with parked(2000) as pid:
        alone = load(pid, 1)
        few = our_load(pid, "--wall", "10ms") - alone
        lost = most_lost(2000)
        report.ratio("2,000 threads: CPU time, of a core", few,
                     peers_load(asprof, pid) - alone if asprof else None, "%", 0.1)
        report.figure("2,000 threads: most time lost by one", lost, "%", 0.1)
        report.figure("2,000 threads at 50 ms: CPU time, of a core",
                      our_load(pid, "-e", "wall") - alone, "%")
    with parked(20000) as pid:
        alone = load(pid, 1)
        many = our_load(pid, "--wall", "10ms") - alone
        report.figure("20,000 threads: CPU time, of a core", many, "%", 10 * few)
        report.figure("20,000 threads: most time lost by one", most_lost(20000), "%", 0.1)
        report.figure("20,000 threads: the agent's memory",
                      jvm.quality(RECORDING)["agent_memory_bytes"] / 2**20, "MB")


if __name__ == "__main__":
    main()
