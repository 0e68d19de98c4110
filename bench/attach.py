"""What attaching does to a warm JVM: the pause, the time to regain speed, and the memory."""

from __future__ import annotations

import statistics
import subprocess
import time

from bench.support import jvm, machine
from bench.support.report import Report
from tools import jdks

WARM_UP_S = 40
RECORDING = machine.scratch("attach") / "run.jfr"


def endless_loop(report: Report, version: int) -> None:
    with jvm.pace(version, "loop") as pace:
        def best_speed() -> float:
            return max(pace.speed(0.3) for _ in range(4))

        before = best_speed()
        jvm.ijen("start", "-f", RECORDING, pace.pid)
        during = best_speed()
        jvm.ijen("stop", pace.pid)
        after = best_speed()
    report.figure(f"JDK {version}: endless loop's time, recording", before / during, "x", 1.05)
    report.figure(f"JDK {version}: endless loop's time, afterwards", before / after, "x", 1.05)


def seconds_to_regain(pace: jvm.Pace, speed: float, since: float) -> float:
    """When the first of two seconds in a row at nine tenths of the speed began."""
    good_since = None
    while time.monotonic() - since < 2 * WARM_UP_S:
        start = time.monotonic()
        if pace.speed(1) < 0.9 * speed:
            good_since = None
        elif good_since:
            return good_since - since
        else:
            good_since = start
    return float("inf")


def warm_javac(report: Report, version: int) -> None:
    with jvm.pace(version, "javac", "stalls") as pace:
        time.sleep(WARM_UP_S)
        speed = statistics.median(pace.speed(1) for _ in range(5))
        before, start = pace.progress(), time.monotonic()
        with subprocess.Popen([machine.IJEN, "start", "-f", RECORDING, str(pace.pid)],
                              stdout=subprocess.DEVNULL, stderr=subprocess.DEVNULL):
            time.sleep(1)
            stall_ms = pace.progress().longest_stall_ns / 1e6
            regained = seconds_to_regain(pace, speed, start)
        after = pace.progress()
        jvm.ijen("stop", pace.pid)
    lost = (after.time_ns - before.time_ns) / 1e9 - (after.done - before.done) / speed
    report.figure(f"JDK {version}: warm javac, longest pause", stall_ms, "ms")
    report.figure(f"JDK {version}: back to 90% of its speed after", regained, "s")
    report.figure(f"JDK {version}: work lost meanwhile", lost, "s")


def memory(report: Report, version: int) -> None:
    """Checks the agent's own count against what stopping gives back. The JVM's own memory moves
    too much to compare with a run that has no agent."""
    options = ["-Xms512m", "-Xmx512m", "-XX:+AlwaysPreTouch"]
    with jvm.pace(version, "javac", options=options) as pace:
        time.sleep(5)
        jvm.ijen("start", "-i", "1ms", "-f", RECORDING, pace.pid)
        time.sleep(30)
        recording_mb = pace.resident_mb()
        jvm.ijen("stop", pace.pid)
        freed_mb = recording_mb - pace.resident_mb()
    counted_mb = jvm.quality(RECORDING)["agent_memory_bytes"] / 2**20
    report.figure("Memory on javac at 1 ms: the agent's count", counted_mb, "MB", 32)
    report.figure("Memory on javac at 1 ms: freed by stop", freed_mb, "MB", 32)


def main() -> None:
    report = Report("Attaching to a warm JVM")
    for version in jdks.VERSIONS:
        endless_loop(report, version)
    for version in (17, 25):
        warm_javac(report, version)
    memory(report, 21)


if __name__ == "__main__":
    main()
