"""What the default set of sources costs `javac` and a Tomcat service: throughput, memory, file.

A machine's speed drifts by far more than the 2% in question, and so do two JVMs' compiled code. So
two JVMs run side by side, one of them recorded, and swap roles in each round."""

from __future__ import annotations

import contextlib
import math
import os
import statistics
import subprocess
import sys
import time
from collections.abc import Callable, Iterator
from contextlib import AbstractContextManager
from pathlib import Path

from bench.support import jvm, machine
from bench.support.report import Report

JDK = 21
# `alloc` samples more in a recording's first ten seconds, and changed classes are compiled again.
WARM_UP_S, SETTLE_S, WINDOW_S, FILE_S = 40, 11, 6, 60
ROUNDS = 8
FOLDER = machine.scratch("overhead")
# With the agent there from launch, no recording has to make the JVM compile its code again.
OPTIONS = ["-Xms512m", "-Xmx512m", "-XX:+AlwaysPreTouch", f"-agentpath:{machine.AGENT}"]


def javac() -> AbstractContextManager[jvm.Pace]:
    return jvm.pace(JDK, "javac", options=OPTIONS)


@contextlib.contextmanager
def tomcat() -> Iterator[jvm.Pace]:
    jar = machine.BUILD / "workloads" / "service.jar"
    with jvm.paced([str(machine.jdk(JDK).java), *OPTIONS, "-jar", str(jar), str(FOLDER)]) as pace:
        url = f"http://127.0.0.1:{pace.greeting.split()[1]}/orders"
        with subprocess.Popen(["wrk", "--threads=1", "--connections=16", "--duration=1h", url],
                              stdout=subprocess.DEVNULL) as load:
            try:
                yield pace
            finally:
                load.kill()


def cpu_s(pace: jvm.Pace) -> float:
    fields = Path(f"/proc/{pace.pid}/stat").read_text().rpartition(")")[2].split()
    return (int(fields[11]) + int(fields[12])) / os.sysconf("SC_CLK_TCK")


def log_cost_ratio(recorded: jvm.Pace, plain: jvm.Pace) -> float:
    """Of the whole process's CPU time for one unit of work."""
    jvm.ijen("start", "-f", FOLDER / "round.jfr", recorded.pid)
    time.sleep(SETTLE_S)
    before = [(cpu_s(pace), pace.progress().done) for pace in (recorded, plain)]
    time.sleep(WINDOW_S)
    after = [(cpu_s(pace), pace.progress().done) for pace in (recorded, plain)]
    jvm.ijen("stop", recorded.pid)
    ours, theirs = ((end[0] - start[0]) / (end[1] - start[1]) for start, end in zip(before, after))
    return math.log(ours / theirs)


def measure(report: Report, name: str,
            start: Callable[[], AbstractContextManager[jvm.Pace]]) -> None:
    recording = FOLDER / f"{name}.jfr"
    with start() as one, start() as other:
        time.sleep(WARM_UP_S)
        before_mb, before_s = one.resident_mb(), cpu_s(one)
        jvm.ijen("start", "-f", recording, one.pid)
        time.sleep(FILE_S)
        grown_mb, used_s = one.resident_mb() - before_mb, cpu_s(one) - before_s
        jvm.ijen("stop", one.pid)
        pairs = [(log_cost_ratio(one, other) + log_cost_ratio(other, one)) / 2
                 for _ in range(ROUNDS // 2)]
    quality = jvm.quality(recording)
    error = statistics.stdev(pairs) / math.sqrt(len(pairs))
    report.figure(f"{name}: throughput lost", 100 * (1 - math.exp(-statistics.mean(pairs))), "%", 2)
    report.figure(f"{name}: standard error of that", 100 * error, "%")
    report.figure(f"{name}: the profiler's own count of CPU",
                  100 * quality["profiler_cpu_ns"] / 1e9 / used_s, "%", 2)
    report.figure(f"{name}: the agent's count of memory", quality["agent_memory_bytes"] / 1e6, "MB",
                  48)
    report.figure(f"{name}: growth of resident memory", grown_mb, "MB", 48)
    report.figure(f"{name}: file, first minute", recording.stat().st_size / 1e6 * 60 / FILE_S, "MB",
                  2)


def main() -> None:
    report = Report(f"The default sources together (JDK {JDK})")
    for name, start in (("javac", javac), ("Tomcat", tomcat)):
        if name in (sys.argv[1:] or [name]):
            measure(report, name, start)


if __name__ == "__main__":
    main()
