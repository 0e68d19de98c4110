"""What one CPU sample costs, beside async-profiler, at the default interval of 10 ms.

An empty handler and both profilers sample the same JVM at once, each from perf events and by a
signal of its own, so that they meet the same stacks and the same moods of the machine.
tests/workloads/native/gaps.c does the measuring.
"""

from __future__ import annotations

import os
import statistics
import subprocess
from dataclasses import dataclass
from pathlib import Path

from bench.support import jvm, machine
from bench.support.report import Report

JDK = 21
ROUNDS = 3
# Slightly apart, so that one timer does not always fire in the wake of another.
EMPTY_NS, PEER_NS, OUR_NS = 9_900_000, 10_000_000, 10_100_000
FOLDER = machine.scratch("sampling")


@dataclass(frozen=True)
class Cost:
    gap_us: float
    handler_us: float


def measure(job: str, seconds: float, peer: Path | None, event: str) -> list[Cost]:
    """The costs of the empty handler, the peer and ijen."""
    agents = [(peer, PEER_NS, "peer.jfr")] if peer else []
    options = [f"-agentpath:{agent}=start,event={event},interval={interval},file={FOLDER / file}"
               for agent, interval, file in [*agents, (machine.AGENT, OUR_NS, "ijen.jfr")]]
    # Each method is then a frame of its own, so that the depth is the number of frames to unwind.
    options += ["-XX:CompileCommand=quiet", "-XX:CompileCommand=dontinline,Gaps::frame*"]
    printed = subprocess.run(jvm.command(JDK, options, "Gaps", job, str(seconds), str(EMPTY_NS)),
                             env={**os.environ, "LD_PRELOAD": str(jvm.LIBRARIES / "libgaps.so")},
                             check=True, capture_output=True, text=True).stdout
    return [Cost(*(int(word) / 1000 for word in line.split()[1:]))
            for line in printed.splitlines() if line.startswith("cost")]


def median_costs(job: str, seconds: float, peer: Path | None,
                 event: str = "cpu-clock") -> list[Cost]:
    rounds = [measure(job, seconds, peer, event) for _ in range(ROUNDS)]
    return [Cost(statistics.median(cost.gap_us for cost in costs),
                 statistics.median(cost.handler_us for cost in costs)) for costs in zip(*rounds)]


def main() -> None:
    peer = machine.async_profiler("lib/libasyncProfiler.so")
    report = Report(f"One CPU sample, above an empty signal handler (JDK {JDK})", "async-profiler")
    for job, seconds in (("200", 6), ("1000", 6), ("warm javac", 10), ("starting javac", 10)):
        empty, theirs, ours = median_costs(job, seconds, peer)
        # A thread that does real work cannot see its gaps.
        if job.isdigit():
            job += " frames"
            report.figure(f"{job}: the empty handler's own gap", empty.gap_us, "us")
            report.ratio(f"{job}: time lost by the thread", ours.gap_us - empty.gap_us,
                         theirs.gap_us - empty.gap_us if peer else None, "us", 1 / 3)
        report.ratio(f"{job}: time in the handler", ours.handler_us - empty.handler_us,
                     theirs.handler_us - empty.handler_us if peer else None, "us", 1 / 3)

    quality = jvm.quality(FOLDER / "ijen.jfr")
    own_threads_ns = quality["profiler_cpu_ns"] - quality["sampling_cpu_ns"]
    report.figure("starting javac: ijen's own threads",
                  own_threads_ns / 1000 / quality["samples_taken"], "us")


if __name__ == "__main__":
    main()
