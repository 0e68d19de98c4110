"""The series of resources, which needs nothing of the JDK's recorder."""

import os
import re
from pathlib import Path

import pytest

from support.happenings import ask, await_event, counts

MIB = 1 << 20


def cpu_ns(pid):
    fields = Path(f"/proc/{pid}/stat").read_text().rsplit(")", 1)[1].split()
    return (int(fields[11]) + int(fields[12])) * 10**9 // os.sysconf("SC_CLK_TCK")


@pytest.mark.jdks(8, 17, 25)
def test_gentle_measures_what_the_workload_did(ijen, jdk, happenings, tmp_path):
    jvm = happenings("-XX:+UseSerialGC", "-Xms400m", "-XX:-UseTLAB",
                     "-verbose:class", jdk=jdk)
    path = tmp_path / "run.jfr"
    collections = -int(ask(jvm, "collections"))
    outer_ns = -cpu_ns(jvm.pid)
    assert "--gentle" in ijen("start", "-e", "jvm", "--gentle", "-f", path, jvm.pid).stderr
    ask(jvm, "thread a", "thread b", "keep 60", "burn 300", "gc", "gc")
    collections += int(ask(jvm, "collections"))
    await_event(ijen, path, "ijen.Resources")
    status = Path(f"/proc/{jvm.pid}/status").read_text()
    ijen("stop", jvm.pid)
    outer_ns += cpu_ns(jvm.pid)

    rows = ijen.view("resources", path)
    [totals] = ijen.view("resource-totals", path)
    assert 300e6 <= totals["cpu_ns"] == sum(row["cpu_ns"] for row in rows) <= outer_ns + 30e6
    assert totals["gc_pauses"] == collections >= 2
    assert 0 < totals["gc_pause_ns"] <= totals["safepoint_ns"]
    assert sum(row["threads_started"] for row in rows) >= 2
    last = rows[-1]
    assert 60 * MIB < last["heap_bytes"] < 80 * MIB < last["committed_bytes"]
    assert last["resident_bytes"] == pytest.approx(
        int(re.search(r"VmRSS:\s+(\d+)", status)[1]) * 1024, rel=0.1)
    assert abs(last["threads"] - int(re.search(r"Threads:\s+(\d+)", status)[1])) <= 2
    assert "jdk.jfr.internal.PlatformRecorder" not in jvm.stdout
    assert "--gentle" in ijen.quality(path)["jvm_events"]
    assert "use of resources" in ijen("report", path).stdout


def test_a_jvm_without_a_recorder_or_counters_says_so(ijen, happenings, tmp_path):
    jvm = happenings("-XX:-FlightRecorder", "-XX:-UsePerfData")
    assert re.search(r"limited +JVM events .*-XX:-FlightRecorder", ijen("doctor", jvm.pid).stdout)
    done = ijen("-e", "jvm", "-d", "100ms", "-f", tmp_path / "run.jfr", jvm.pid)
    assert "no flight recorder" in done.stderr
    [totals] = ijen.view("resource-totals", tmp_path / "run.jfr")
    assert totals["gc_pauses"] is None and totals["heap_bytes"] > 0
    assert "UsePerfData" in ijen.quality(tmp_path / "run.jfr")["jvm_counters"]


def test_the_default_recorder_starts_after_main_and_says_when(ijen, happenings, tmp_path):
    jvm = happenings(ijen.agent_option("start,file=run.jfr"))
    await_event(ijen, tmp_path / "run.jfr", "jdk.OSInformation")
    ask(jvm, "gc")
    jvm.send("exit")
    assert jvm.wait() == 0
    assert counts(ijen, tmp_path / "run.jfr")["jdk.SystemGC"] == 1
    assert ijen.quality(tmp_path / "run.jfr")["jvm_events_delay_ns"] > 0
