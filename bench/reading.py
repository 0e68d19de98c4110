"""Reading a large recording: time and peak memory beside jfrconv and the JDK's `jfr view`."""

from __future__ import annotations

import shutil
import tempfile
from pathlib import Path

from bench.support import javac_recording, machine
from bench.support.report import Report

REPEATS = 3
HUGE_BYTES = 5 * 10**9


def compare(report: Report, label: str, ours: machine.Cost, peers: machine.Cost | None) -> None:
    report.ratio(f"{label}: time", ours.wall_s, peers.wall_s if peers else None, "s", at_most=0.1)
    report.ratio(f"{label}: peak memory", ours.peak_mb, peers.peak_mb if peers else None, "MB",
                 at_most=0.2)


def flame_graph(recording: Path, folder: Path, repeats: int = REPEATS) -> machine.Cost:
    page = folder / "ours.html"
    return machine.cost_of([machine.IJEN, "convert", recording, "-f", page], repeats)


def hot_methods(recording: Path, repeats: int = REPEATS) -> machine.Cost:
    return machine.cost_of([machine.IJEN, "view", "methods", recording], repeats)


def repeat(recording: Path, times: int, target: Path) -> Path:
    with target.open("wb") as out:
        for _ in range(times):
            with recording.open("rb") as part:
                shutil.copyfileobj(part, out, 16 << 20)
    return target


def main() -> None:
    recording = javac_recording.find_or_make()
    size = recording.stat().st_size
    title = f"Reading {size // 10**6} MB of javac"
    jfrconv = machine.async_profiler("bin/jfrconv")
    with tempfile.TemporaryDirectory(dir=machine.scratch("reading")) as name:
        folder = Path(name)
        graph = flame_graph(recording, folder)
        compare(Report(title, "jfrconv"), "flame graph", graph,
                machine.cost_of([jfrconv, recording, folder / "peer.html"]) if jfrconv else None)

        methods = hot_methods(recording)
        jfr = machine.jdk(25).home / "bin" / "jfr"
        compare(Report(title, "jfr view"), "hot methods", methods,
                machine.cost_of([jfr, "view", "hot-methods", recording]))

        times = HUGE_BYTES // size + 1
        huge = repeat(recording, times, folder / "huge.jfr")
        report = Report(f"The same {times} times over, {size * times / 10**9:.1f} GB", "once")
        for label, once, cost in (("flame graph", graph, flame_graph(huge, folder, 1)),
                                  ("hot methods", methods, hot_methods(huge, 1))):
            report.ratio(f"{label}: time for each copy", cost.wall_s / times, once.wall_s, "s",
                         at_most=1.25)
            report.ratio(f"{label}: peak memory", cost.peak_mb, once.peak_mb, "MB", at_most=1.5)


if __name__ == "__main__":
    main()
