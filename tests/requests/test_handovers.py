"""A request goes with its tasks into every kind of pool, and into no other task."""

from pathlib import Path

import pytest

from support import machine

JARS = [Path("/usr/share/java", f"{name}.jar") for name in (
    "tomcat9-util", "tomcat9-juli", "jetty9-util", "netty-common", "netty-transport",
    "netty-buffer", "netty-resolver", "jctools-core")]
ROUNDS = 20


@pytest.fixture
def start_handovers(workloads, start_process):
    def start(jdk, *options):
        for jar in JARS:
            if not jar.exists():
                machine.missing(str(jar))
        path = ":".join(map(str, [workloads.classpath, *JARS]))
        jvm = start_process([str(jdk.java), *options, "-cp", path, "Handovers"])
        return jvm, jvm.read_line("ready").split()[1:]
    return start


def mistakes_in_a_round(jvm):
    jvm.send("go")
    return {line for line in iter(lambda: jvm.read_line("").strip(), "done")}


def assert_counted(ijen, file, pools):
    rows = {row["endpoint"]: row for row in ijen.view("endpoints", file)}
    for pool in pools:
        row = rows[f"GET /{pool}"]
        assert (row["requests"], row["tasks"]) == (ROUNDS, ROUNDS), pool
    assert rows["GET /periodic"]["tasks"] == 0
    delayed = rows["GET /delayed"]
    assert delayed["tasks"] == 1
    assert delayed["queue_ns"] < delayed["total_ns"] - 250e6


def test_pools_that_were_waiting_at_the_attach(ijen, jdk, start_handovers, tmp_path):
    jvm, pools = start_handovers(jdk)
    ijen("start", "-e", "http", jvm.pid)
    assert mistakes_in_a_round(jvm) == set()
    ijen("stop", "-f", tmp_path / "run.jfr", jvm.pid)
    assert_counted(ijen, tmp_path / "run.jfr", pools)


@pytest.mark.jdks(21, 25)
def test_virtual_threads_are_sampled_in_their_request(ijen, jdk, start_handovers, tmp_path):
    jvm, pools = start_handovers(jdk, ijen.agent_option("start,cpu,wall,http,file=run.jfr"))
    assert mistakes_in_a_round(jvm) == set()
    jvm.send("quit")
    assert jvm.wait() == 0, jvm.stderr
    file = tmp_path / "run.jfr"
    assert_counted(ijen, file, pools)
    for profile in ("cpu", "wall"):
        selection = (file, "--profile", profile, "-I", "*.lambda$virtualWork*",
                     "-I", "Handovers.lambda$null*", "-X", "Handovers.main")
        whole, joined = (sum(row["weight"] for row in ijen.view("sites", *selection, *more))
                         for more in ((), ("--endpoint", "/crowd")))
        assert joined >= 0.8 * whole > 0, profile
