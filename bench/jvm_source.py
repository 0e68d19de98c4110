"""What the JDK's recorder costs when the `jvm` source drives it."""

from __future__ import annotations

import contextlib
import re
import subprocess
import time
from collections.abc import Iterator, Sequence
from pathlib import Path

from bench.support import jvm, machine
from bench.support.report import Report
from tools import jdks

FOLDER = machine.scratch("jvm_source")
STEADY_HEAP = ["-Xms128m", "-Xmx128m", "-XX:+AlwaysPreTouch"]
JDKS_OWN = f"-XX:StartFlightRecording=filename={FOLDER}/theirs.jfr"


def agent(options: str) -> str:
    return f"-agentpath:{machine.BUILD}/lib/libijen.so=start,{options},file={FOLDER}/%p.jfr"


@contextlib.contextmanager
def idle(version: int, options: Sequence[str]) -> Iterator[int]:
    """The pid of a JVM that has reached main and does nothing."""
    with subprocess.Popen(jvm.command(version, options, "Happenings"), text=True,
                          stdin=subprocess.PIPE, stdout=subprocess.PIPE) as child:
        assert child.stdout
        while child.stdout.readline() not in ("ready\n", ""):
            pass
        yield child.pid
        child.communicate()


def life_ms(version: int, options: Sequence[str]) -> float:
    def once() -> float:
        start = time.monotonic()
        with idle(version, options):
            pass
        return (time.monotonic() - start) * 1000
    return min(once(), once())


def use_of(pid: int) -> tuple[float, float]:
    """Anonymous and shared memory in MB, and CPU seconds."""
    sizes = re.findall(r"Rss(?:Anon|Shmem):\s+(\d+)", Path(f"/proc/{pid}/status").read_text())
    threads = Path(f"/proc/{pid}/task").glob("*/schedstat")
    return (sum(map(int, sizes)) / 1024,
            sum(int(path.read_text().split()[0]) for path in threads) / 1e9)


def launching(report: Report, version: int) -> None:
    plain = life_ms(version, [agent("event=cpu")])
    theirs = life_ms(version, [JDKS_OWN]) - life_ms(version, [])
    report.ratio(f"JDK {version}: an empty program, by default",
                 life_ms(version, [agent("event=default")]) - plain, theirs, "ms")
    report.ratio(f"JDK {version}: an empty program, -e jvm",
                 life_ms(version, [agent("event=cpu,event=jvm")]) - plain, theirs, "ms")


def running(report: Report) -> None:
    """Once the JVM has given back its compilers' memory, which it does every five seconds."""
    settle_s, span_s = 8, 10
    kinds: dict[str, list[str]] = {
        "none": [], "ours": [agent("event=jvm")], "series": [agent("event=jvm,gentle")],
        "theirs": [JDKS_OWN]}
    with contextlib.ExitStack() as stack:
        pids = {(version, kind): stack.enter_context(idle(version, STEADY_HEAP + options))
                for version in jdks.VERSIONS for kind, options in kinds.items()}
        time.sleep(settle_s)
        before = {key: use_of(pid) for key, pid in pids.items()}
        time.sleep(span_s)
        after = {key: use_of(pid) for key, pid in pids.items()}
    for version in jdks.VERSIONS:
        mb = {kind: after[version, kind][0] for kind in kinds}
        cpu = {kind: (after[version, kind][1] - before[version, kind][1]) / span_s * 100
               for kind in kinds}
        report.figure(f"JDK {version}: memory", mb["ours"] - mb["series"], "MB", 15,
                      mb["theirs"] - mb["none"])
        report.figure(f"JDK {version}: share of a core", cpu["ours"] - cpu["series"], "%",
                      peers=cpu["theirs"] - cpu["none"])


def file_size(report: Report) -> None:
    """Naming the source changes only its share of the file, which javac does not use up."""
    with jvm.pace(21, "javac") as pace:
        time.sleep(10)
        jvm.ijen("-e", "jvm", "-d", "60", "-f", FOLDER / "javac.jfr", pace.pid)
    report.figure("javac on JDK 21: the first minute's file",
                  (FOLDER / "javac.jfr").stat().st_size / 1000, "KB", 250)


def main() -> None:
    report = Report("The jvm source", "StartFlightRec.")
    for version in jdks.VERSIONS:
        launching(report, version)
    running(report)
    file_size(report)


if __name__ == "__main__":
    main()
