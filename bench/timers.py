"""What the two kinds of CPU timer cost at 10 ms, which decides when each is the default."""

from __future__ import annotations

import statistics

from bench import sampling
from bench.support import jvm, machine
from bench.support.report import Report

JDK = 21
ROUNDS = 5
EVENTS = {"perf events": "cpu-clock", "thread CPU timers": "ctimer", "default": "cpu"}


def handoff_ns() -> dict[str, float]:
    """The time for one thread to wake another on the same core, with each timer in turn."""
    recording = machine.scratch("timers") / "run.jfr"
    times: dict[str, list[float]] = {"": [], **{event: [] for event in EVENTS.values()}}
    with jvm.pace(JDK, "handoff", one_core=True) as pace:
        pace.speed(1)
        for _ in range(ROUNDS):
            for event, results in times.items():
                if event:
                    jvm.ijen("start", "-e", event, "-f", recording, pace.pid)
                    pace.speed(1.8)  # The kernel takes over a second to forget a closed perf event.
                results.append(1e9 / pace.speed(0.5))
                if event:
                    jvm.ijen("stop", pace.pid)
    return {event: statistics.median(results) for event, results in times.items()}


def main() -> None:
    report = Report(f"CPU timers at 10 ms (JDK {JDK})")
    for name, event in EVENTS.items():
        ours = sampling.median_costs("200", 3, None, event)[-1]
        report.figure(f"{name}: one sample, all told", ours.gap_us, "us")
    handoff = handoff_ns()
    report.figure("no profiler: a switch between threads", handoff[""] / 1000, "us")
    for name, event in EVENTS.items():
        report.figure(f"{name}: a switch between threads", handoff[event] / 1000, "us")


if __name__ == "__main__":
    main()
