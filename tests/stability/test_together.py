"""All the sources at once, on a workload that checks its own results."""

import time

import pytest

from support import control

# JDK 8 has no ZGC. Its default collector is the one whose allocation code the agent changes.
COLLECTORS = {8: ["G1", "Parallel"], 11: ["G1", "Serial"]}
# A JVM that the agent keeps from ending gives up on it only after 20 s.
EXIT_SECONDS = 15


def collector_option(jdk, which):
    return f"-XX:+Use{COLLECTORS.get(jdk.version, ['G1', 'Z'])[which]}GC"


def start_workload(start_jvm, jdk, *options):
    unwarned = ["-XX:+EnableDynamicAgentLoading"] if jdk.version >= 21 else []
    jvm = start_jvm(jdk, "Everything", options=["-Xmx128m", *unwarned, *options])
    jvm.read_line("ready")
    return jvm


def cycle(ijen, jvm, path, count):
    for number in range(count):
        ijen("start", "-e", "all", "-i", "1ms", "-f", path, jvm.pid)
        if number % 2 == 0:
            control.assert_undisturbed(jvm)
        ijen("stop", jvm.pid)
    control.assert_undisturbed(jvm)


def assert_ends_cleanly(jvm, ending):
    jvm.send(ending)
    assert jvm.wait(EXIT_SECONDS) == 0, jvm.stderr
    assert set(jvm.stdout.splitlines()) <= {"ready", "pong"}
    assert all(line.startswith("ijen: ") for line in jvm.stderr.splitlines()), jvm.stderr


def assert_survives(ijen, jvm, path, cycles, ending):
    cycle(ijen, jvm, path, cycles)
    ijen("start", "-e", "all", "-f", path, jvm.pid)
    control.assert_undisturbed(jvm)
    assert_ends_cleanly(jvm, ending)
    assert any("NumberFormatException" in str(row) for row in ijen.view("exceptions", path))


@pytest.mark.jdks(8, 25)
def test_cycles_and_then_exit(ijen, jdk, start_jvm, tmp_path):
    jvm = start_workload(start_jvm, jdk, collector_option(jdk, 1))
    assert_survives(ijen, jvm, tmp_path / "run.jfr", 2, "exit")


@pytest.mark.jdks(8, 25)
def test_a_recording_during_shutdown_does_not_hold_it_up(ijen, jdk, start_jvm, tmp_path):
    path = tmp_path / "run.jfr"
    jvm = start_jvm(jdk, "Lingering")
    jvm.read_line("ready")
    ijen("-d", "100ms", "-f", path, jvm.pid)
    jvm.send("")
    jvm.read_line("lingering")
    ijen("start", "-f", path, jvm.pid, timeout=30)
    jvm.send("")
    assert jvm.wait(EXIT_SECONDS) == 0
    assert "shutting down" in ijen.quality(path)["jvm_events"]


@pytest.mark.soak
@pytest.mark.parametrize("which", [0, 1])
def test_100_cycles_and_then_exit(ijen, jdk, start_jvm, tmp_path, which):
    jvm = start_workload(start_jvm, jdk, collector_option(jdk, which))
    assert_survives(ijen, jvm, tmp_path / "run.jfr", 100, "exit")


@pytest.mark.soak
@pytest.mark.parametrize("ending", ["exit", "halt", "return"])
def test_the_jvm_ends_during_a_recording_from_launch(ijen, jdk, start_jvm, ending):
    agent = ijen.agent_option("start,event=all,file=run.jfr")
    assert_ends_cleanly(start_workload(start_jvm, jdk, agent), ending)


@pytest.mark.soak
@pytest.mark.parametrize("ending", ["exit", "halt", "return"])
@pytest.mark.parametrize("delay", [0.05, 0.2, 0.6, 1.5])
def test_the_jvm_ends_while_a_recording_starts(ijen, jdk, start_jvm, tmp_path, ending, delay):
    jvm = start_workload(start_jvm, jdk)
    with ijen.spawn("start", "-e", "all", "-f", tmp_path / "run.jfr", jvm.pid) as starting:
        control.wait_until(lambda: control.has_agent(jvm.pid), "the agent to be loaded")
        time.sleep(delay)
        assert_ends_cleanly(jvm, ending)
        starting.wait()
