"""Virtual threads: the wall shares of 10,000 beside async-profiler, and what a switch costs."""

from __future__ import annotations

import collections
import statistics
import subprocess
import time
from pathlib import Path

from bench.support import jvm, machine
from bench.support.report import Report

THREADS, SECONDS = 10_000, 4
ROUNDS = 2
SCOPES = "--add-exports=java.base/jdk.internal.misc=ALL-UNNAMED"
RECORDING = machine.scratch("virtual") / "run.jfr"
STACKS = RECORDING.with_suffix(".collapsed")


def count_threads(version: int, options: list[str], start: list[str | Path],
                  stop: list[str | Path]) -> dict[str, int]:
    """How many threads are in each place of VirtualCrowd. The commands get its pid."""
    command = jvm.command(version, [SCOPES, *options], "VirtualCrowd", str(THREADS))
    with subprocess.Popen(command, text=True, stdin=subprocess.PIPE, stdout=subprocess.PIPE,
                          stderr=subprocess.DEVNULL) as child:
        assert child.stdin and child.stdout
        try:
            assert "ready\n" in child.stdout
            if start:
                subprocess.run([*start, str(child.pid)], check=True, capture_output=True)
            print(file=child.stdin, flush=True)
            time.sleep(SECONDS)
            print(file=child.stdin, flush=True)
            lines = list(iter(child.stdout.readline, "counted\n"))
            subprocess.run([*stop, str(child.pid)], check=True, capture_output=True)
            return {place: int(count) for _, place, count in map(str.split, lines)}
        finally:
            child.kill()


def worst_error(truth: dict[str, int]) -> float:
    """In points, of the time in the workload's places."""
    found: collections.Counter[str] = collections.Counter()
    for line in STACKS.read_text().splitlines():
        stack, count = line.rsplit(" ", 1)
        for place in truth:
            found[place] += int(count) * (f"VirtualCrowd.{place}" in stack.split(";"))
    return max(100 * abs(found[place] / max(1, sum(found.values())) - count / sum(truth.values()))
               for place, count in truth.items())


def our_error(version: int, attaches: bool) -> float:
    agent = f"-agentpath:{machine.AGENT}=start,event=wall,file={RECORDING}"
    start: list[str | Path] = [machine.IJEN, "start", "-e", "wall", "-f", RECORDING]
    truth = count_threads(version, [] if attaches else [agent], start if attaches else [],
                          [machine.IJEN, "stop"])
    jvm.ijen("convert", RECORDING, f"--from=-{SECONDS}s", "-f", STACKS)
    return worst_error(truth)


def peers_error(version: int, asprof: Path) -> float:
    return worst_error(count_threads(version, [], [asprof, "start", "-e", "wall", "-i", "50ms"],
                                     [asprof, "stop", "-o", "collapsed", "-f", STACKS]))


def switch_ns(version: int, mode: str) -> dict[str, float]:
    """On one carrier: before the agent is loaded, and then with it at rest and at work in turn."""
    command = jvm.command(version, ["-Djdk.virtualThreadScheduler.parallelism=1"],
                          "VirtualSwitches", mode)
    times = collections.defaultdict(list)
    with jvm.paced(command) as pace:
        pace.speed(1)
        times["no agent"].append(1e9 / pace.speed(0.5))
        for _ in range(ROUNDS):
            jvm.ijen("start", "-e", "cpu,wall,lock,io", "-f", RECORDING, pace.pid)
            pace.speed(0.7)
            times["recording"].append(1e9 / pace.speed(0.5))
            jvm.ijen("stop", pace.pid)
            pace.speed(0.7)
            times["stopped"].append(1e9 / pace.speed(0.5))
    return {state: statistics.median(results) for state, results in times.items()}


def report_shares() -> None:
    asprof = machine.async_profiler("bin/asprof")
    report = Report(f"The worst error in the wall shares of {THREADS:,} virtual threads",
                    "async-profiler")
    for version in (21, 25):
        report.figure(f"JDK {version}, at launch", our_error(version, False), "points", 5)
        report.figure(f"JDK {version}, attached", our_error(version, True), "points", 5,
                      peers_error(version, asprof) if asprof else None)
        used_ns = jvm.quality(RECORDING)["profiler_cpu_ns"]
        report.figure(f"JDK {version}, all of `wall`", used_ns / SECONDS / 1e7, "% of a core")


def report_switches() -> None:
    report = Report("One switch between virtual threads")
    for version in (21, 25):
        for mode in ("park", "lock"):
            for state, cost_ns in switch_ns(version, mode).items():
                report.figure(f"JDK {version}, {mode}: {state}", cost_ns, "ns")


if __name__ == "__main__":
    report_shares()
    report_switches()
