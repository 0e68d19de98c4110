"""What the source `http` adds to a request of a real server, and to a client's call."""

from __future__ import annotations

import contextlib
import re
import subprocess

from bench.support import machine
from bench.support.report import Report

FOLDER = machine.scratch("http")
ROUNDS = 40
TOMCAT = "catalina api coyote util util-scan juli servlet-api annotations-api jaspic-api jni"
ROWS = (
    ("tomcat", "a request of Tomcat 9", 1000),
    ("jetty", "a request of Jetty 9", 1000),
    ("netty", "a request of Netty", 1000),
    ("okHttp", "a call by OkHttp, with its stack", None),
)


def classpath() -> str:
    listed = re.sub("#.*", "", (machine.ROOT / "tests/workloads/http/jars.txt").read_text())
    names = [*(f"tomcat9-{part}" for part in TOMCAT.split()), *listed.split()]
    return ":".join([str(machine.BUILD / "workloads/http"),
                     *(f"/usr/share/java/{name}.jar" for name in names)])


def best_rounds(version: int, name: str) -> list[tuple[float, ...]]:
    """The time and the bytes of a JVM without the agent and of one with it, which take turns."""
    agent = f"-agentpath:{machine.AGENT}=start,http,file={FOLDER / 'run.jfr'}"
    java, program = str(machine.jdk(version).java), ["-cp", classpath(), "costs.Costs", name]
    with contextlib.ExitStack() as stack:
        children = [stack.enter_context(subprocess.Popen(
            command, cwd=FOLDER, text=True, stdin=subprocess.PIPE, stdout=subprocess.PIPE,
            stderr=subprocess.DEVNULL)) for command in ([java, *program], [java, agent, *program])]
        rounds = [[one_round(child) for child in children] for _ in range(ROUNDS)]
    return [min(column) for column in zip(*rounds)]


def one_round(child: subprocess.Popen[str]) -> tuple[float, ...]:
    assert child.stdin and child.stdout
    print(file=child.stdin, flush=True)
    return tuple(map(float, child.stdout.readline().split()))


def main() -> None:
    for version in (11, 21):
        report = Report(f"JDK {version}: added to", "by itself")
        for name, label, at_most in ROWS:
            (plain_ns, plain_bytes), (recorded_ns, recorded_bytes) = best_rounds(version, name)
            report.figure(label, recorded_ns - plain_ns, "ns", at_most, plain_ns)
            report.figure("  allocated", recorded_bytes - plain_bytes, "bytes", None, plain_bytes)


if __name__ == "__main__":
    main()
