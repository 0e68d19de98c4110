"""What the source `sql` adds to a statement and to a row."""

from __future__ import annotations

from bench.support import jvm, machine
from bench.support.report import Report

RECORDING = machine.scratch("jdbc") / "run.jfr"
CLASSPATH = f"{machine.BUILD}/workloads/jdbc:/usr/share/java/h2.jar"
RUNS = 2
# All but the last are on a driver that does nothing.
ROWS = (
    ("execute", "executing a prepared statement", 1000),
    ("query", "prepare, execute, fetch a row and close", 1000),
    ("literal", "a query never seen before, fetched, closed", 1000),
    ("row", "each further row", None),
    ("h2", "prepare, execute, fetch and close on H2", 1000),
)


def costs(version: int, events: str) -> dict[str, float]:
    agent = f"-agentpath:{machine.AGENT}=start,{events},span=StatementCosts$Span,file={RECORDING}"
    command = [str(machine.jdk(version).java), agent, "-cp", CLASSPATH, "StatementCosts"]
    return jvm.least_figures(command, RUNS)


def main() -> None:
    for version in (11, 21):
        report = Report(f"JDK {version}: time added to", "by itself")
        plain, recorded = costs(version, "event=cpu"), costs(version, "event=cpu,event=sql")
        for name, label, at_most in ROWS:
            report.figure(label, recorded[name] - plain[name], "ns", at_most, plain[name])


if __name__ == "__main__":
    main()
