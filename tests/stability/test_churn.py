"""The JVM comes to no harm, and names stay right, while code and threads come and go."""

import os
import re
import subprocess
from pathlib import Path

import pytest

from support import control, footprint, samples, soak


def unloaded(jvm):
    jvm.send("")
    return int(jvm.read_line("unloaded").split()[1])


def cycle(ijen, jvm, path, count):
    for number in range(count):
        ijen("start", "-i", "100us", "-e", ("cpu", "ctimer")[number % 2], "-f", path, jvm.pid)
        ijen("stop", jvm.pid)


@pytest.mark.soak_jdks(11, 17, 21)
def test_200_cycles_leave_nothing_behind(ijen, jdk, start_jvm, tmp_path):
    steady = ["-Xms32m", "-Xmx32m", "-XX:+AlwaysPreTouch", "-XX:+UseSerialGC"]
    jvm = start_jvm(jdk, "Churn", options=steady, env={"MALLOC_ARENA_MAX": "2"})
    jvm.read_line("ready")
    cycle(ijen, jvm, tmp_path / "run.jfr", 20)
    before, unloaded_before = footprint.of_process(jvm.pid), unloaded(jvm)
    cycle(ijen, jvm, tmp_path / "run.jfr", 200)
    after = footprint.of_process(jvm.pid)
    assert unloaded(jvm) > unloaded_before + 20
    assert after["perf_events"] == after["timers"] == 0
    assert not footprint.growth([before, after])


@pytest.mark.parametrize("counters", ["-XX:+UsePerfData", "-XX:-UsePerfData"])
def test_a_class_never_gets_the_name_of_an_unloaded_one(ijen, jdk, start_jvm, tmp_path, counters):
    agent = ijen.agent_option("start,interval=200us,file=run.jfr")
    jvm = start_jvm(jdk, "Churn", options=[agent, "-Xmx32m", counters])
    control.wait_until(lambda: unloaded(jvm) > 60, "classes to be unloaded", timeout=60)
    ijen("stop", jvm.pid)
    stacks = samples.read(tmp_path / "run.jfr")
    pairs = {(frame.name.split(".")[0], stack.thread) for stack in stacks
             for frame in stack.frames if frame.name.startswith("Churn$Class")
             and stack.thread != "churner"}
    assert len(pairs) > 50
    assert all(name == thread for name, thread in pairs), [p for p in pairs if p[0] != p[1]]


def assert_walks_succeed(quality):
    failed = sum(count for metric, count in quality.items() if metric.startswith("walk_failed"))
    assert failed <= quality["samples_taken"] / 1000, quality


def test_beside_a_running_jfr(ijen, jdk, start_jvm, tmp_path):
    flight = "-XX:StartFlightRecording=settings=profile,filename=jfr.jfr,dumponexit=true"
    jvm = start_jvm(jdk, "Pace", "javac", options=[flight])
    jvm.read_line("ready")
    ijen("-d", "1", "-i", "100us", "-f", tmp_path / "ours.jfr", jvm.pid)
    jvm.popen.stdin.close()
    assert jvm.wait() == 0

    assert_walks_succeed(ijen.quality(tmp_path / "ours.jfr"))
    assert samples.within("Compiler.compileOnce", samples.read(tmp_path / "ours.jfr"))
    summary = subprocess.run([jdk.jfr, "summary", tmp_path / "jfr.jfr"], check=True,
                             capture_output=True, text=True).stdout
    assert int(re.search(r"jdk\.ExecutionSample\s+(\d+)", summary)[1]) > 0


@pytest.mark.soak
@pytest.mark.parametrize("first", ["ijen", "peer"])
def test_beside_async_profiler(ijen, jdk, start_jvm, tmp_path, first):
    if "ASPROF_HOME" not in os.environ:
        pytest.skip("needs ASPROF_HOME")
    jvm = start_jvm(jdk, "Churn", options=["-Xmx64m"])
    jvm.read_line("ready")

    def peer(*arguments):
        return subprocess.run([Path(os.environ["ASPROF_HOME"], "bin", "asprof"), *arguments,
                               str(jvm.pid)], check=True, capture_output=True, text=True).stdout

    if first == "ijen":
        cycle(ijen, jvm, tmp_path / "run.jfr", 1)
    peer("start", "-i", "1ms")
    cycle(ijen, jvm, tmp_path / "run.jfr", 50)
    ijen("-d", "2", "-i", "100us", "-f", tmp_path / "run.jfr", jvm.pid)
    assert "Churn.churn" in peer("stop", "-o", "collapsed")
    assert_walks_succeed(ijen.quality(tmp_path / "run.jfr"))
    assert unloaded(jvm) > 0


def test_unloaded_classes_do_not_crowd_out_later_locks(ijen, any_jdk, workloads, tmp_path):
    agent = ijen.agent_option("start,lock=0,file=run.jfr")
    with soak.start(any_jdk, tmp_path, "Redeployed", options=[agent]) as jvm:
        assert jvm.wait() == 0, jvm.stderr
    locks = str(ijen.view("locks", tmp_path / "run.jfr", "-I", "Everything.contend"))
    assert "java.lang.Object" in locks and "ReentrantLock" in locks
