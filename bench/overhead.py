"""What the default sources together cost `javac` and a Tomcat service: throughput, memory, file.

A machine's speed drifts by far more than the 2% in question, and so do two JVMs' compiled code. So
two JVMs share one core, one of them recorded, and swap roles in each round. The compilers'
work comes in bursts, mostly after a start, so it is waited for and counted apart."""

from __future__ import annotations

import contextlib
import functools
import math
import os
import signal
import statistics
import subprocess
import sys
import time
from collections.abc import Callable, Iterator, Sequence
from contextlib import AbstractContextManager
from dataclasses import dataclass
from pathlib import Path

from bench.support import jvm, machine
from bench.support.report import Report

JDK = 21
WARM_UP_S, WINDOW_S, FILE_S = 20, 5, 60
# A JVM has settled when its compilers take less than this of a core for two seconds.
QUIET_SHARE, MAX_SETTLE_S = 0.1, 25
PAIRS = int(os.environ.get("PAIRS", 3))
FOLDER = machine.scratch("overhead")
ROUND_FILE = FOLDER / "round.jfr"
# With the agent there from launch, no recording has to make the JVM compile its code again.
# A compiler's thread that ended would take its CPU time with it.
OPTIONS = ["-Xms512m", "-Xmx512m", "-XX:+AlwaysPreTouch", f"-agentpath:{machine.AGENT}",
           "-XX:-UseDynamicNumberOfCompilerThreads"]
CORES = sorted(os.sched_getaffinity(0))


@dataclass(frozen=True)
class Profiler:
    """In its commands, {} is the JVM's pid."""
    name: str
    start: Sequence[str | Path]
    stop: Sequence[str | Path]
    settle_s: int
    at_most_percent: int | None = None


# `alloc` samples more in a recording's first ten seconds.
IJEN = Profiler("ijen", [machine.IJEN, "start", "-f", ROUND_FILE, "{}"],
                [machine.IJEN, "stop", "{}"], 11, 2)
# Without the sources that count each call. Naming the others would raise their rates.
NO_COUNTING = [f"--set={source}#enabled=false" for source in ("http", "sql", "io")]
IJEN_SAMPLING = Profiler("ijen, no counts", [*IJEN.start[:-1], *NO_COUNTING, "{}"], IJEN.stop,
                         IJEN.settle_s)


def peers() -> Iterator[Profiler]:
    if asprof := machine.async_profiler("bin/asprof"):
        yield Profiler("async-profiler", [asprof, "start", "-e", "cpu", "--wall", "50ms", "--alloc",
                                          "512k", "--lock", "10us", "-f", ROUND_FILE, "{}"],
                       [asprof, "stop", "{}"], 2)
    jcmd = machine.jdk(JDK).tool("jcmd")
    yield Profiler("JFR's profile", [jcmd, "{}", "JFR.start", "name=round", "settings=profile"],
                   [jcmd, "{}", "JFR.stop", "name=round"], 2)


def run(words: Sequence[str | Path], pid: int) -> None:
    subprocess.run([str(pid) if word == "{}" else word for word in words], check=True,
                   capture_output=True)


def javac() -> AbstractContextManager[jvm.Pace]:
    return jvm.pace(JDK, "javac", options=OPTIONS)


@contextlib.contextmanager
def tomcat(statements: int, lines: int = 0) -> Iterator[jvm.Pace]:
    jar = machine.BUILD / "workloads" / "service.jar"
    with jvm.paced([str(machine.jdk(JDK).java), *OPTIONS, "-jar", str(jar), str(FOLDER),
                    str(statements), str(lines)]) as pace:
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


def compiling_s(pace: jvm.Pace) -> float:
    """The CPU time of the compilers' threads."""
    total_ns = 0
    for task in Path(f"/proc/{pace.pid}/task").iterdir():
        with contextlib.suppress(OSError):
            if "CompilerThre" in (task / "comm").read_text():
                total_ns += int((task / "schedstat").read_text().split()[0])
    return total_ns / 1e9


def settle(pace: jvm.Pace, other: jvm.Pace, least_s: int = 0) -> float:
    """Gives it the machine until its compilers are done. Returns the CPU time that they took."""
    os.kill(other.pid, signal.SIGSTOP)
    confine([pace], CORES)
    readings = [compiling_s(pace)]
    while len(readings) <= max(least_s, 2) or (readings[-1] - readings[-3] > 2 * QUIET_SHARE
                                               and len(readings) <= MAX_SETTLE_S):
        time.sleep(1)
        readings.append(compiling_s(pace))
    os.kill(other.pid, signal.SIGCONT)
    return readings[-1] - readings[0]


@dataclass(frozen=True)
class Round:
    log_cost_ratio: float  # Of the CPU time for one unit of work.
    compiling_s: float


def play(profiler: Profiler, recorded: jvm.Pace, plain: jvm.Pace) -> Round:
    def read() -> list[tuple[int, float]]:
        return [(pace.progress().done, cpu_s(pace) - compiling_s(pace))
                for pace in (recorded, plain)]

    settle(plain, recorded)
    run(profiler.start, recorded.pid)
    compiled_s = settle(recorded, plain, profiler.settle_s)
    confine((recorded, plain), CORES[:1])
    time.sleep(0.5)
    before = read()
    time.sleep(WINDOW_S)
    after = read()
    confine((recorded, plain), CORES)
    run(profiler.stop, recorded.pid)
    ours, theirs = ((end[1] - start[1]) / (end[0] - start[0]) for start, end in zip(before, after))
    return Round(math.log(ours / theirs), compiled_s)


def measure_footprint(report: Report, name: str, pace: jvm.Pace) -> None:
    recording = FOLDER / "minute.jfr"
    before_mb, before_s, before = pace.resident_mb(), cpu_s(pace), pace.progress()
    jvm.ijen("start", "-f", recording, pace.pid)
    time.sleep(FILE_S / 2)
    half_way_bytes = recording.stat().st_size
    time.sleep(FILE_S / 2)
    late_bytes = recording.stat().st_size - half_way_bytes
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
    report.figure(f"{name}: file, a minute from then on", late_bytes / 1e6 * 120 / FILE_S, "MB", 2)


def measure(report: Report, name: str, start: Callable[[], AbstractContextManager[jvm.Pace]],
            profilers: Sequence[Profiler]) -> None:
    with start() as one, start() as other:
        settle(one, other, WARM_UP_S)
        settle(other, one, WARM_UP_S)
        os.kill(other.pid, signal.SIGSTOP)
        measure_footprint(report, name, one)
        os.kill(other.pid, signal.SIGCONT)
        for profiler in profilers:
            rounds = [(play(profiler, one, other), play(profiler, other, one))
                      for _ in range(PAIRS)]
            pairs = [(first.log_cost_ratio + second.log_cost_ratio) / 2 for first, second in rounds]
            report.figure(f"{name}: throughput lost to {profiler.name}",
                          100 * (1 - math.exp(-statistics.mean(pairs))), "%",
                          profiler.at_most_percent)
            report.figure(f"{name}: standard error of that",
                          100 * statistics.stdev(pairs) / math.sqrt(PAIRS), "%")
            report.figure(f"{name}: compiling after its start",
                          statistics.median(each.compiling_s for pair in rounds for each in pair),
                          "s")


def main() -> None:
    report = Report(f"The default sources together (JDK {JDK})")
    workloads: dict[str, Callable[[], AbstractContextManager[jvm.Pace]]] = {
        "javac": javac,
        "Tomcat-1": functools.partial(tomcat, 1),
        "Tomcat-10": functools.partial(tomcat, 10),
        "Tomcat-long": functools.partial(tomcat, 1, 5000),
    }
    for name in sys.argv[1:] or workloads:
        ours = [IJEN, IJEN_SAMPLING] if name == "Tomcat-1" else [IJEN]
        measure(report, name, workloads[name], [*ours, *peers()])


if __name__ == "__main__":
    main()
