"""What following requests adds to a request, a task and a ForkJoin subtask."""

from __future__ import annotations

from bench.support import jvm, machine
from bench.support.report import Report

RECORDING = machine.scratch("requests") / "run.jfr"
RUNS = 3
ROWS = (
    ("http", "an HTTP request, with one sum added", 1000),
    ("span", "a call under --span", 1000),
    ("task_in_request", "an executor's task, in a request", 1000),
    ("task", "an executor's task, in none", None),
    ("subtask_in_request", "an empty ForkJoin subtask, in a request", None),
    ("subtask", "an empty ForkJoin subtask, in none", None),
    ("subtask_before_any", "the same in a program that serves none", None),
)


def costs(version: int, recorded: bool) -> dict[str, float]:
    agent = f"-agentpath:{machine.AGENT}=start,http,span=RequestCosts$Span,file={RECORDING}"
    command = (jvm.command(version, [agent], "RequestCosts", "http") if recorded
               else jvm.command(version, [], "RequestCosts"))
    return jvm.least_figures(command, RUNS)


def main() -> None:
    for version in (8, 21):
        report = Report(f"JDK {version}: time added to", "by itself")
        plain, recorded = costs(version, False), costs(version, True)
        for name, label, at_most in ROWS:
            report.figure(label, recorded[name] - plain.get(name, 0), "ns", at_most,
                          plain.get(name))


if __name__ == "__main__":
    main()
