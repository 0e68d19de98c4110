"""What `io` and `nativemem` add to a call, beside the JDK's recorder and async-profiler."""

from __future__ import annotations

import contextlib
import json
import subprocess
from collections.abc import Iterator, Sequence

from bench.support import jvm, machine
from bench.support.report import Report

JDK = 21
ROUNDS = 15
FOLDER = machine.scratch("hooks")
IO_CALLS = {"write": ("a one-byte write to a file", 30_000),
            "socket": ("a byte through a socket, in and out", 4_000),
            "open": ("reading a whole small file", 3_000)}
MALLOC_CALLS = {"small": ("malloc and free of 64 bytes", 200_000),
                "large": ("malloc and free of 32 KiB", 20_000)}
# With no threshold, since that is what it takes for the JDK to count the calls.
JFR_EVENTS = ",".join(f"+jdk.{event}#enabled=true,+jdk.{event}#threshold=0ms"
                      for event in ("FileRead", "FileWrite", "SocketRead", "SocketWrite"))


class Caller:
    """A running CallCost.java."""

    def __init__(self, child: subprocess.Popen[str]) -> None:
        assert child.stdin and child.stdout
        self.pid, self._input, self._output = child.pid, child.stdin, child.stdout

    def ns_per_call(self, call: str, count: int) -> float:
        print(call, count, file=self._input, flush=True)
        return int(self._output.readline()) / count


@contextlib.contextmanager
def caller(name: str, options: Sequence[str]) -> Iterator[Caller]:
    with subprocess.Popen(jvm.command(JDK, options, "CallCost"), text=True,
                          cwd=machine.scratch(f"hooks/{name}"), stdin=subprocess.PIPE,
                          stdout=subprocess.PIPE) as child:
        yield Caller(child)


def best_times(callers: Sequence[Caller], call: str, count: int) -> list[float]:
    """They take turns, and the best round counts, since noise only adds time."""
    rounds = [[each.ns_per_call(call, count) for each in callers] for _ in range(ROUNDS)]
    return [min(times) for times in zip(*rounds)]


def compare(source: str, calls: dict[str, tuple[str, int]], peer: str,
            peer_options: Sequence[str]) -> None:
    report = Report(f"Time that `{source}` adds (JDK {JDK})", peer)
    agent = f"-agentpath:{machine.AGENT}=start,event={source},file={FOLDER / 'run.jfr'}"
    with caller("plain", []) as plain, caller("ours", [agent]) as ours, \
            caller("peer", peer_options) as theirs:
        for call, (label, count) in calls.items():
            alone, with_ours, with_theirs = best_times([plain, ours, theirs], call, count)
            report.figure(f"{label}, alone", alone, "ns")
            # The JDK does not see Files.readAllBytes, so there is nothing to compare with.
            has_peer = peer_options and call != "open"
            report.ratio("  added", with_ours - alone, with_theirs - alone if has_peer else None,
                         "ns")
        jvm.ijen("stop", ours.pid)
        call, (label, count) = next(iter(calls.items()))
        alone, stopped = best_times([plain, ours], call, count)
        report.figure(f"{label}, after stop", stopped - alone, "ns")


def time_of_a_flood() -> None:
    report = Report("A million one-byte writes, beside the application's own clock")
    path, count = FOLDER / "flood.jfr", 1_000_000
    with caller("ours", ["-XX:+EnableDynamicAgentLoading"]) as flood:
        flood.ns_per_call("write", count // 10)
        jvm.ijen("start", "--gentle", "-e", "io", "-f", path, flood.pid)
        true_ns = flood.ns_per_call("write", count) * count
        jvm.ijen("stop", flood.pid)
    row = json.loads(jvm.ijen("view", "io", path, "--format", "json"))["rows"][0]
    report.figure("error in operations", abs(row["ops"] / count - 1) * 100, "%", at_most=10)
    report.figure("error in time", abs(row["time_ns"] / true_ns - 1) * 100, "%", at_most=10)
    report.figure("file", path.stat().st_size / 1024, "KiB")


def main() -> None:
    compare("io", IO_CALLS, "JFR",
            ["-Xlog:jfr+startup=off", f"-XX:StartFlightRecording:settings=none,{JFR_EVENTS}"])
    time_of_a_flood()
    peer = machine.async_profiler("lib/libasyncProfiler.so")
    options = f"start,nativemem=16k,loglevel=error,file={FOLDER / 'peer.jfr'}"
    compare("nativemem", MALLOC_CALLS, "async-profiler",
            [f"-agentpath:{peer}={options}"] if peer else [])
    (FOLDER / "peer.jfr").unlink(missing_ok=True)


if __name__ == "__main__":
    main()
