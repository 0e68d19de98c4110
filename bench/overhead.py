"""What the default sources together cost `javac` and a Tomcat service: throughput, memory, file.

A machine's speed drifts by far more than the 2% in question, and so do two JVMs' compiled code. So
two JVMs share one core, one of them recorded, and swap roles in each round."""

from __future__ import annotations

import contextlib
import functools
import math
import os
import statistics
import subprocess
import sys
import time
from collections.abc import Callable, Iterator, Sequence
from contextlib import AbstractContextManager
from dataclasses import dataclass, replace
from pathlib import Path

from bench.support import jvm, machine
from bench.support.report import Report

JDK = 21
WARM_UP_S, WINDOW_S, FILE_S = 30, 4, 60
PAIRS = int(os.environ.get("PAIRS", 3))
FOLDER = machine.scratch("overhead")
ROUND_FILE = FOLDER / "round.jfr"
# With the agent there from launch, no recording has to make the JVM compile its code again.
OPTIONS = ["-Xms512m", "-Xmx512m", "-XX:+AlwaysPreTouch", f"-agentpath:{machine.AGENT}"]
CORES = sorted(os.sched_getaffinity(0))


@dataclass(frozen=True)
class Profiler:
    """In its commands, {} is the JVM's pid."""
    name: str
    start: Sequence[str | Path]
    stop: Sequence[str | Path]
    settle_s: int
    at_most_percent: int | None = None


# `alloc` samples more in a recording's first ten seconds, and changed classes are compiled again.
IJEN = Profiler("ijen", [machine.IJEN, "start", "-f", ROUND_FILE, "{}"],
                [machine.IJEN, "stop", "{}"], 15, 2)
# The sources that async-profiler has too.
IJEN_SAMPLING = Profiler("ijen's sampling", [*IJEN.start[:-1], "-e", "cpu,wall,alloc,lock", "{}"],
                         IJEN.stop, IJEN.settle_s)


def peers() -> Iterator[Profiler]:
    if asprof := machine.async_profiler("bin/asprof"):
        yield Profiler("async-profiler", [asprof, "start", "-e", "cpu", "--wall", "50ms", "--alloc",
                                          "512k", "--lock", "10us", "-f", ROUND_FILE, "{}"],
                       [asprof, "stop", "{}"], 4)
    jcmd = machine.jdk(JDK).tool("jcmd")
    yield Profiler("JFR's profile", [jcmd, "{}", "JFR.start", "name=round", "settings=profile"],
                   [jcmd, "{}", "JFR.stop", "name=round"], 8)


def run(words: Sequence[str | Path], pid: int) -> None:
    subprocess.run([str(pid) if word == "{}" else word for word in words], check=True,
                   capture_output=True)


def javac() -> AbstractContextManager[jvm.Pace]:
    return jvm.pace(JDK, "javac", options=OPTIONS)


@contextlib.contextmanager
def tomcat(statements: int) -> Iterator[jvm.Pace]:
    jar = machine.BUILD / "workloads" / "service.jar"
    with jvm.paced([str(machine.jdk(JDK).java), *OPTIONS, "-jar", str(jar), str(FOLDER),
                    str(statements)]) as pace:
        url = f"http://127.0.0.1:{pace.greeting.split()[1]}/orders"
        with subprocess.Popen(["taskset", "--cpu-list", str(CORES[-1]), "wrk", "--threads=1",
                               "--connections=16", "--duration=1h", url],
                              stdout=subprocess.DEVNULL) as load:
            try:
                yield pace
            finally:
                load.kill()


def cpu_s(pace: jvm.Pace) -> float:
    return time.clock_gettime(~pace.pid << 3 | 2)  # As clock_getcpuclockid makes it.


def confine(paces: Sequence[jvm.Pace], cores: Sequence[int]) -> None:
    for pace in paces:  # It fails for a thread that has just ended.
        subprocess.run(["taskset", "--all-tasks", "--cpu-list", "--pid", ",".join(map(str, cores)),
                        str(pace.pid)], check=False, capture_output=True)


def log_cost_ratio(profiler: Profiler, recorded: jvm.Pace, plain: jvm.Pace) -> float:
    """Of the whole process's CPU time for one unit of work."""
    confine((recorded, plain), CORES)  # Or the JIT would not be done in time.
    run(profiler.start, recorded.pid)
    time.sleep(profiler.settle_s)
    confine((recorded, plain), CORES[:1])
    before = [(pace.progress().done, cpu_s(pace)) for pace in (recorded, plain)]
    time.sleep(WINDOW_S)
    after = [(pace.progress().done, cpu_s(pace)) for pace in (recorded, plain)]
    run(profiler.stop, recorded.pid)
    ours, theirs = ((end[1] - start[1]) / (end[0] - start[0]) for start, end in zip(before, after))
    return math.log(ours / theirs)


def measure_footprint(report: Report, name: str, pace: jvm.Pace) -> None:
    recording = FOLDER / "minute.jfr"
    before_mb, before_s, before = pace.resident_mb(), cpu_s(pace), pace.progress()
    jvm.ijen("start", "-f", recording, pace.pid)
    time.sleep(FILE_S)
    grown_mb, used_s = pace.resident_mb() - before_mb, cpu_s(pace) - before_s
    report.figure(f"{name}: CPU time of a unit of work",
                  used_s * 1e6 / (pace.progress().done - before.done), "µs")
    jvm.ijen("stop", pace.pid)
    quality = jvm.quality(recording)
    report.figure(f"{name}: the profiler's own count of CPU",
                  100 * quality["profiler_cpu_ns"] / 1e9 / used_s, "%", 2)
    report.figure(f"{name}: the agent's count of memory", quality["agent_memory_bytes"] / 1e6, "MB",
                  48)
    report.figure(f"{name}: growth of resident memory", grown_mb, "MB", 48)
    report.figure(f"{name}: file, first minute", recording.stat().st_size / 1e6 * 60 / FILE_S, "MB",
                  2)


def measure(report: Report, name: str, start: Callable[[], AbstractContextManager[jvm.Pace]],
            profilers: Sequence[Profiler]) -> None:
    with start() as one, start() as other:
        time.sleep(WARM_UP_S)
        measure_footprint(report, name, one)
        for profiler in profilers:
            pairs = [(log_cost_ratio(profiler, one, other) + log_cost_ratio(profiler, other, one))
                     / 2 for _ in range(PAIRS)]
            report.figure(f"{name}: throughput lost to {profiler.name}",
                          100 * (1 - math.exp(-statistics.mean(pairs))), "%",
                          profiler.at_most_percent)
            report.figure(f"{name}: standard error of that",
                          100 * statistics.stdev(pairs) / math.sqrt(PAIRS), "%")


def main() -> None:
    report = Report(f"The default sources together (JDK {JDK})")
    workloads: dict[str, Callable[[], AbstractContextManager[jvm.Pace]]] = {
        "javac": javac,
        "Tomcat-1": functools.partial(tomcat, 1),
        "Tomcat-10": functools.partial(tomcat, 10),
    }
    for name in sys.argv[1:] or workloads:
        profilers = ([replace(IJEN, settle_s=30)] if name == "javac"
                     else [IJEN, IJEN_SAMPLING, *peers()])
        measure(report, name, workloads[name], profilers)


if __name__ == "__main__":
    main()
