"""What counting and tracing add: to a tiny hot method, beside the peers, and to all of javac."""

from __future__ import annotations

import filecmp
import os
import subprocess
import sys
import zipfile
from pathlib import Path

from bench.support import jvm, machine
from bench.support.report import Report
from tools import jdks

FOLDER = machine.scratch("tracing")
RECORDING = FOLDER / "run.jfr"
METHOD = "TinyCalls.tiny"
MODULE = "jdk.compiler"
REPEATS = 3


def agent(options: str) -> str:
    return f"-agentpath:{machine.AGENT}=start,{options},file={RECORDING}"


def tiny_method(threads: int) -> None:
    def call_ns(*options: str) -> float:
        output = subprocess.run(jvm.command(25, options, "TinyCalls", str(threads)), check=True,
                                capture_output=True, text=True).stdout
        return float(output.split()[-1])

    bare = call_ns()
    jdk = call_ns(f"-XX:StartFlightRecording:method-timing={METHOD.replace('.', '::')},"
                  f"filename={RECORDING}") - bare
    added = {options: call_ns(agent(options)) - bare
             for options in (f"count={METHOD}", f"trace={METHOD}", f"trace={METHOD}:1ms")}
    report = Report(f"Time added to a call of a tiny method, {threads} thread(s)", "JDK 25 timing")
    report.ratio("--count", added[f"count={METHOD}"], jdk, "ns", 0.1)
    report.ratio("--trace", added[f"trace={METHOD}"], jdk, "ns", 0.25)
    report.ratio("--trace with a threshold (times every call)", added[f"trace={METHOD}:1ms"], jdk,
                 "ns")
    peer = machine.async_profiler("lib/libasyncProfiler.so")
    if peer:
        peers = call_ns(f"-agentpath:{peer}=start,trace={METHOD}:1ms,file={RECORDING}") - bare
        report = Report("The same, where the peer has a threshold and no count", "async-profiler")
        report.ratio("--trace", added[f"trace={METHOD}"], peers, "ns")
        report.ratio("--trace with a threshold", added[f"trace={METHOD}:1ms"], peers, "ns")


def endless_loop(version: int) -> None:
    def speeds(*options: str) -> list[int]:
        """Of a loop that has been running since before a recording began or ended."""
        with subprocess.Popen(jvm.command(version, options, "Traced"), text=True,
                              stdin=subprocess.PIPE, stdout=subprocess.PIPE,
                              stderr=subprocess.DEVNULL) as child:
            def ask(command: str) -> str:
                assert child.stdin and child.stdout
                print(command, file=child.stdin, flush=True)
                return next(line for line in child.stdout if line.startswith("done"))[5:]

            def speed() -> int:
                return max(int(ask("speed")) for _ in range(4))

            ask("spinner")
            before = speed()
            if not options:
                jvm.ijen("start", "--trace", "Traced$Spinner", "-f", RECORDING, child.pid)
            jvm.ijen("stop", child.pid)
            return [before, speed()]

    bare, after_attach = speeds()
    after_launch = speeds(agent("trace=Traced$Spinner"))[1]
    report = Report(f"JDK {version}: an endless loop in a matched class, its time after stop")
    report.figure("Attached to it", bare / after_attach, "x", 1.05)
    report.figure("Traced from launch", bare / after_launch, "x", 1.05)


def javac_sources() -> Path:
    """Unpacks javac's own sources, and returns a file of the arguments that compile them."""
    arguments = FOLDER / "sources.txt"
    if not arguments.exists():
        with zipfile.ZipFile(machine.jdk(25).home / "lib" / "src.zip") as sources:
            names = [name for name in sources.namelist() if name.startswith(f"{MODULE}/")
                     and name.endswith(".java") and "module-info" not in name]
            sources.extractall(FOLDER, names)
        arguments.write_text("\n".join([f"--patch-module {MODULE}={FOLDER / MODULE} -nowarn",
                                        *(str(FOLDER / name) for name in names)]))
    return arguments


def whole_javac() -> None:
    def cost(output: str, *options: str) -> machine.Cost:
        return machine.cost_of([machine.jdk(25).javac, *options, "-d", FOLDER / output,
                                f"@{javac_sources()}"])

    runs = [(cost("plain"), cost("traced", "-J" + agent("trace=com.sun.tools.javac.*")))
            for _ in range(REPEATS)]
    plain, traced = (min((pair[side] for pair in runs), key=lambda run: run.wall_s)
                     for side in (0, 1))
    names = [path.relative_to(FOLDER / "plain") for path in (FOLDER / "plain").rglob("*.class")]
    if not names or any(not filecmp.cmp(FOLDER / "plain" / name, FOLDER / "traced" / name, False)
                        for name in names):
        sys.exit("javac wrote different classes when it was traced")
    quality = jvm.quality(RECORDING)
    report = Report(f"javac compiling itself, {quality['trace_methods']:,.0f} methods traced; its "
                    f"{len(names):,} classes are the same", "not traced")
    report.ratio("Time", traced.wall_s, plain.wall_s, "s", 2)
    report.ratio("CPU time", traced.cpu_s, plain.cpu_s, "s")
    report.figure("The agent's memory", quality["agent_memory_bytes"] / 2**20, "MB")
    report.figure("The recording", RECORDING.stat().st_size / 2**20, "MB")


if __name__ == "__main__":
    for count in sorted({1, len(os.sched_getaffinity(0))}):
        tiny_method(count)
    for release in jdks.VERSIONS:
        endless_loop(release)
    whole_javac()
