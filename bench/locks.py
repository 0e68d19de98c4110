"""What a wait for a lock costs, beside async-profiler's lock sampling, and what an exception costs.

One JVM for each profiler and one with none play the same scenes in turn, on one core. A cost is the
CPU time of the whole process, with the profiler's own threads, above that of the JVM with none.
"""

from __future__ import annotations

import contextlib
import os
import statistics
import subprocess
import time
from collections.abc import Iterator, Sequence

from bench.support import jvm, machine
from bench.support.report import Report

JDK = 21
TURNS = 9
FOLDER = machine.scratch("locks")
WAITS = (("a monitor, 3,000 waits a second", "flood monitor", 1000),
         ("a ReentrantLock, 3,000 waits a second", "flood reentrant", 1000),
         ("a monitor, flat out", "relay monitor", 20_000),
         ("a ReentrantLock, flat out", "relay reentrant", 20_000))
EXCEPTIONS = (("with no stack trace, flat out", "storm 1", 1_000_000, 4),
              ("with a stack trace, flat out", "plain", 200_000, 1))


class Player:
    """A running Locks.java or Throws.java."""

    def __init__(self, child: subprocess.Popen[str]) -> None:
        assert child.stdin and child.stdout
        self._input, self._output = child.stdin, child.stdout
        self._clock = ~child.pid << 3 | 2  # As clock_getcpuclockid gives it.
        while self._output.readline() not in ("ready\n", ""):
            pass
        self._cpu_ns = 0

    def play(self, scene: str) -> None:
        print(scene, file=self._input, flush=True)
        assert self._output.readline().startswith("done")

    def cpu_ns(self) -> int:
        """Since the last call, so that what a recorder does after a scene is not missed."""
        before, self._cpu_ns = self._cpu_ns, time.clock_gettime_ns(self._clock)
        return self._cpu_ns - before


@contextlib.contextmanager
def players(main: str, agents: Sequence[str]) -> Iterator[list[Player]]:
    """The one with no agent is first."""
    pin = ["taskset", "--cpu-list", str(min(os.sched_getaffinity(0)))]
    with contextlib.ExitStack() as running:
        choices: list[list[str]] = [[], *([agent] for agent in agents)]
        children = [running.enter_context(subprocess.Popen(
            [*pin, *jvm.command(JDK, options, main)], text=True, stdin=subprocess.PIPE,
            stdout=subprocess.PIPE)) for options in choices]
        yield [Player(child) for child in children]


def costs_ns(everyone: Sequence[Player], scene: str, count: int) -> list[float]:
    """For each of `count` things in the scene: the bare JVM's time, then what each agent adds."""
    turns = []
    for _ in range(TURNS + 2):
        for player in everyone:
            player.play(scene)
        turns.append([player.cpu_ns() / count for player in everyone])
    warm = turns[2:]
    return [statistics.median(turn[0] for turn in warm),
            *(statistics.median(turn[i] - turn[0] for turn in warm)
              for i in range(1, len(everyone)))]


def main() -> None:
    peer = machine.async_profiler("lib/libasyncProfiler.so")
    agents = [f"-agentpath:{machine.AGENT}=start,event=lock,file={FOLDER / 'ijen.jfr'}"]
    agents += [f"-agentpath:{peer}=start,event=lock,file={FOLDER / 'peer.jfr'}"] if peer else []
    report = Report(f"CPU time added to one wait for a lock (JDK {JDK})", "async-profiler")
    with players("Locks", agents) as everyone:
        for label, scene, rounds in WAITS:
            bare, ours, *theirs = costs_ns(everyone, f"{scene} {rounds}", rounds)
            report.ratio(label, ours, theirs[0] if theirs else None, "ns", 1)
            report.figure("  the round with no profiler", bare, "ns")

    report = Report(f"CPU time added to one exception (JDK {JDK})")
    with players("Throws", [agents[0].replace("event=lock", "event=exceptions")]) as everyone:
        for label, scene, rounds, each in EXCEPTIONS:
            bare, ours = costs_ns(everyone, f"{scene} {rounds}", rounds * each)
            report.figure(label, ours, "ns")
            report.figure("  with no profiler", bare, "ns")


if __name__ == "__main__":
    main()
