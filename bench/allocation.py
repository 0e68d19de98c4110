"""What allocation sampling costs beside async-profiler at the same interval, and how right each is.

One JVM allocates as fast as it can, with no profiler, with ijen and with the peer in turn. A cost
is the median of what a turn adds to the CPU time of the whole JVM, the profilers' threads included.
"""

from __future__ import annotations

import json
import statistics
import subprocess
import time
from collections import Counter
from pathlib import Path

from bench.support import jvm, machine
from bench.support.report import Report

JDK = 21
INTERVAL = "512k"
TURNS, ROUNDS = 15, 150
RECORDING = machine.scratch("allocation") / "run.jfr"


class Allocations:
    """A running Allocations.java, and what each profiler has made of it."""

    def __init__(self, child: subprocess.Popen[str]) -> None:
        assert child.stdin and child.stdout
        self.pid, self._input, self._output = child.pid, child.stdin, child.stdout
        self._output.readline()
        self.truth: dict[str, int] = {}
        self.seen: dict[str, Counter[str]] = {"ours": Counter(), "peer": Counter()}

    def cpu_us_per_gb(self) -> float:
        clock = ~self.pid << 3 | 2  # As clock_getcpuclockid makes it.
        before = time.clock_gettime(clock)
        print(ROUNDS, file=self._input, flush=True)
        sites = [word.split(":") for word in self._output.readline().split()[2:]]
        self.truth = {f"Allocations.{site}": int(size) for site, size, _ in sites}
        return (time.clock_gettime(clock) - before) * 1e6 / (sum(self.truth.values()) / 2**30)

    def recorded(self, who: str, program: Path) -> float:
        """Both programs take the same options."""
        for action in (["start", "--alloc", INTERVAL], ["stop"]):
            subprocess.run([program, *action, "-f", RECORDING, str(self.pid)], check=True,
                           capture_output=True)
            if action[0] == "start":
                cost = self.cpu_us_per_gb()
        for row in json.loads(jvm.ijen("view", "alloc", RECORDING, "--format", "json"))["rows"]:
            self.seen[who][row["site"]] += row["bytes"]
        return cost

    def worst_error(self, who: str) -> float:
        return max(abs(self.seen[who][site] / (TURNS * size) - 1) * 100
                   for site, size in self.truth.items())


def compare(report: Report, depth: int, peer: Path | None) -> None:
    command = jvm.command(JDK, ["-Xms256m", "-Xmx256m", "-XX:+UseG1GC", "-XX:+AlwaysPreTouch"],
                          "Allocations", str(depth))
    with subprocess.Popen(command, text=True, stdin=subprocess.PIPE, stdout=subprocess.PIPE,
                          stderr=subprocess.DEVNULL) as child:
        program = Allocations(child)
        for _ in range(5):
            program.cpu_us_per_gb()
        ours, theirs = [], []
        for _ in range(TURNS):
            with_ours = program.recorded("ours", machine.IJEN)
            plain = program.cpu_us_per_gb()
            ours.append(with_ours - plain)
            if peer:
                theirs.append(program.recorded("peer", peer) - plain)
    report.ratio(f"{depth} more frames: CPU time added to a GB", statistics.median(ours),
                 statistics.median(theirs) if peer else None, "us", 1)
    report.figure(f"{depth} more frames: worst error of five sites", program.worst_error("ours"),
                  "%", 5, program.worst_error("peer") if peer else None)


def main() -> None:
    peer = machine.async_profiler("bin/asprof")
    report = Report(f"Allocation sampling every {INTERVAL} (JDK {JDK})", "async-profiler")
    for depth in (0, 100):
        compare(report, depth, peer)


if __name__ == "__main__":
    main()
