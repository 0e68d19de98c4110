"""What the calls of ijen.jar cost, while nothing is recording and while something is."""

from __future__ import annotations

import subprocess

from bench.support import machine
from bench.support.report import Report

RECORDING = machine.scratch("api") / "run.jfr"
CLASSPATH = f"{machine.BUILD / 'workloads' / 'api'}:{machine.BUILD / 'lib' / 'ijen.jar'}"
ROWS = (
    ("request", "a span that is a request"),
    ("step", "a span within a request, in a storm"),
    ("label", "a label"),
    ("event", "an event, in a storm"),
)


def costs(version: int, recorded: bool) -> dict[str, float]:
    agent = [f"-agentpath:{machine.AGENT}=start,event=api,file={RECORDING}"] if recorded else []
    command = [str(machine.jdk(version).java), *agent, "-cp", CLASSPATH, "ApiCosts"]
    output = subprocess.run(command + [str(RECORDING)] * recorded, check=True, capture_output=True,
                            text=True).stdout
    times = {name: float(value) for name, value in map(str.split, output.splitlines())}
    return {name: max(time - times["loop"], 0) for name, time in times.items()}


def main() -> None:
    for version in (8, 21):
        idle, recorded = costs(version, False), costs(version, True)
        report = Report(f"JDK {version}: while nothing is recording")
        for name, label in ROWS:
            report.figure(label.removesuffix(", in a storm"), idle[name], "ns", 5)
        report = Report(f"JDK {version}: while recording")
        for name, label in ROWS:
            report.figure(label, recorded[name], "ns", 1000)
        report.figure("an event that is written, with its stack", recorded["kept_event"], "ns")


if __name__ == "__main__":
    main()
