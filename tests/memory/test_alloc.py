"""Allocated bytes and objects by site, against a workload that knows them."""

import json
import math
import re
import signal
import subprocess
from pathlib import Path

import pytest

from support import machine

HEAP = "-Xmx300m"
CLASSES = {"tiny": "Allocations$Node", "small": "int[]", "medium": "byte[]", "large": "long[]",
           "huge": "byte[]"}


def allocate(jvm, *rounds):
    """Each site's bytes and objects."""
    jvm.send(" ".join(map(str, rounds)))
    sites = (word.split(":") for word in jvm.read_line("done").split()[2:])
    return {site: (int(size), int(objects)) for site, size, objects in sites}


def start(start_jvm, jdk, *options):
    jvm = start_jvm(jdk, "Allocations", options=[HEAP, *options])
    jvm.read_line("ready")
    return jvm


def assert_close(ijen, path, truth):
    """Within five times the noise of the coarsest interval that was used. Gives that margin."""
    rows = {(row["class"], row["site"]): row for row in ijen.view("alloc", path)}
    interval = ijen.quality(path)["alloc_interval_bytes"]
    margin = 5 * math.sqrt(interval / min(size for size, _ in truth.values())) + 0.005
    for site, expected in truth.items():
        row = rows[CLASSES[site], f"Allocations.{site}"]
        assert (row["bytes"], row["objects"]) == pytest.approx(expected, rel=margin), site
    return margin


def test_default_settings_when_attached(ijen, jdk, start_jvm, tmp_path):
    jvm = start(start_jvm, jdk)
    allocate(jvm, 20)
    # From JDK 11, --gentle changes nothing for allocations, and spares the wait for the compilers.
    ijen("start", *["--gentle"] * (jdk.version > 8), "-f", tmp_path / "run.jfr", jvm.pid)
    truth = allocate(jvm, 400)
    ijen("stop", jvm.pid)
    assert_close(ijen, tmp_path / "run.jfr", truth)
    assert "Allocations.huge" in ijen("report", tmp_path / "run.jfr").stdout


@pytest.mark.parametrize("version, options", [
    (8, "-XX:+UseG1GC"), (8, "-XX:+UseConcMarkSweepGC -XX:TieredStopAtLevel=1"),
    (8, "-XX:+UseParallelGC -XX:-UseCompressedOops"), (11, "-XX:+UseParallelGC"),
    (17, "-XX:+UseShenandoahGC"), (21, "-XX:+UseSerialGC"), (25, "-XX:+UseZGC")])
def test_each_collector_from_launch(ijen, start_jvm, tmp_path, version, options):
    jvm = start(start_jvm, machine.require_jdk(version), *options.split(),
                ijen.agent_option("start,alloc=128k,file=run.jfr"))
    truth = allocate(jvm, 500)
    ijen("stop", jvm.pid)
    assert assert_close(ijen, tmp_path / "run.jfr", truth) < 0.12
    tiny_bytes, _ = truth["tiny"]
    # The JVM reported the very object on each point.
    quality = ijen.quality(tmp_path / "run.jfr")
    assert quality["events_lost"] or quality.get("alloc_unsampled_bytes", 0) < tiny_bytes / 25


@pytest.mark.jdks(8, 17)
def test_brief_threads_get_their_share(ijen, jdk, start_jvm, tmp_path):
    """Each lives for little more than one interval."""
    jvm = start(start_jvm, jdk)
    ijen("start", "--alloc", "8m", "-f", tmp_path / "run.jfr", jvm.pid)
    truth = allocate(jvm, 400, 400)
    ijen("stop", jvm.pid)
    total = sum(row["bytes"] for row in ijen.view("alloc", tmp_path / "run.jfr"))
    assert total == pytest.approx(sum(size for size, _ in truth.values()), rel=0.08)


@pytest.mark.jdks(8, 11, 25)
def test_a_later_recording_has_only_its_own_bytes(ijen, jdk, start_jvm, tmp_path):
    jvm = start(start_jvm, jdk, "-XX:TLABSize=256k", "-XX:-ResizeTLAB")
    for _ in range(3):
        allocate(jvm, 5)
        ijen("start", "-e", "alloc", "-f", tmp_path / "run.jfr", jvm.pid)
        truth = allocate(jvm, 4)
        ijen("stop", jvm.pid)
        total = sum(row["bytes"] for row in ijen.view("alloc", tmp_path / "run.jfr"))
        assert total == pytest.approx(sum(size for size, _ in truth.values()), rel=0.02)


def unwritable_memory(pid):
    """What libjvm has mapped read-only, with its tables of virtual functions."""
    maps = Path(f"/proc/{pid}/maps").read_text()
    start, end = (int(word, 16) for word in re.findall(r"(\w+)-(\w+) r--p.*libjvm", maps)[-1])
    with open(f"/proc/{pid}/mem", "rb") as memory:
        memory.seek(start)
        return memory.read(end - start)


@pytest.mark.jdks(8)
def test_the_jvm_is_as_it_was_after_stop(ijen, jdk, start_jvm, tmp_path):
    def state():
        flags = subprocess.run([jdk.tool("jcmd"), str(jvm.pid), "VM.flags", "-all"], check=True,
                               capture_output=True, text=True).stdout
        return re.findall(r".*TLAB.*", flags), unwritable_memory(jvm.pid)

    jvm = start(start_jvm, jdk)
    # The first recording redirects some of libjvm's imports for good.
    ijen("-d", "0.1", "-e", "cpu", "--gentle", "-f", tmp_path / "run.jfr", jvm.pid)
    before = state()
    ijen("start", "-e", "alloc,live", "-f", tmp_path / "run.jfr", jvm.pid)
    during = state()
    ijen("stop", jvm.pid)
    assert during[0] != before[0] and during[1] != before[1]
    assert state() == before
    allocate(jvm, 20)

    # With the changes to C1's stubs undone, its code is unseen again.
    told = ijen("start", "-e", "alloc", "--gentle", "-f", tmp_path / "run.jfr", jvm.pid).stderr
    truth = allocate(jvm, 20)
    ijen("stop", jvm.pid)
    assert "only fully optimised code" in told
    rows = ijen.view("alloc", tmp_path / "run.jfr")
    assert "(unsampled)" in [row["class"] for row in rows]
    assert sum(row["bytes"] for row in rows) < 1.02 * sum(size for size, _ in truth.values())


@pytest.mark.jdks(17)
def test_another_agent_takes_turns(ijen, jdk, start_jvm, workloads, tmp_path):
    def ask_rival():
        subprocess.run([jdk.tool("jcmd"), str(jvm.pid), "JVMTI.agent_load",
                        workloads.library_path / "librival.so"], check=True, capture_output=True)
        return jvm.read_line("rival").split()[1]

    jvm = start(start_jvm, jdk)
    ijen("start", "-e", "alloc", "-f", tmp_path / "run.jfr", jvm.pid)
    allocate(jvm, 5)
    assert ask_rival() == "refused"
    ijen("stop", jvm.pid)
    assert ask_rival() == "0"

    refusal = ijen("-d", "0.1", "-e", "alloc", "-f", tmp_path / "run.jfr", jvm.pid, status=1)
    assert "another agent is sampling allocations" in refusal.stderr
    ijen("start", "-e", "cpu,alloc,live", "--gentle", "-f", tmp_path / "run.jfr", jvm.pid)
    allocated = sum(size for size, _ in allocate(jvm, 50).values())
    ijen("stop", jvm.pid)
    assert "another agent" in ijen.quality(tmp_path / "run.jfr")["live"]
    assert 0.3 < int(ask_rival()) / (allocated / (512 << 10)) < 3


@pytest.mark.jdks(21)
def test_the_jdk_reads_the_samples(ijen, jdk, start_jvm, tmp_path):
    jvm = start(start_jvm, jdk, ijen.agent_option("start,event=alloc,event=live,file=run.jfr"))
    truth = allocate(jvm, 100)
    ijen("stop", jvm.pid)
    printed = subprocess.run([jdk.jfr, "print", "--json", "--stack-depth", "1", "--events",
                              "jdk.ObjectAllocationSample,ijen.Live*", tmp_path / "run.jfr"],
                             check=True, capture_output=True, text=True).stdout
    events = json.loads(printed)["recording"]["events"]
    assert {"ijen.LiveList", "ijen.LiveObjects"} < {event["type"] for event in events}
    huge = [values["weight"] for values in (event["values"] for event in events)
            if "weight" in values and values["objectClass"]["name"] == "[B"
            and values["stackTrace"]["frames"][0]["method"]["name"] == "huge"]
    assert sum(huge) == pytest.approx(truth["huge"][0], rel=0.1)


@pytest.mark.parametrize("version, collector, times", [
    (8, "Serial", 4), (11, "G1", 4),
    *(pytest.param(*case, 100, marks=pytest.mark.soak) for case in (
        (8, "Parallel"), (8, "ConcMarkSweep"), (8, "G1"), (11, "G1"), (21, "Parallel"),
        (25, "G1")))])
def test_the_heap_stays_sound_through_starts_stops_and_exit(ijen, start_jvm, tmp_path, version,
                                                            collector, times):
    """The JVM checks its heap before each collection, and crashes if that is damaged."""
    jvm = start(start_jvm, machine.require_jdk(version), f"-XX:+Use{collector}GC",
                "-XX:+UnlockDiagnosticVMOptions", "-XX:+VerifyBeforeGC", "-XX:-DisplayVMOutput")
    jvm.send("1000000 100000")
    for _ in range(times):
        ijen("-d", "0.15", "-e", "alloc,live", "-f", tmp_path / "run.jfr", jvm.pid)
    ijen("start", "-e", "alloc,live", "-f", tmp_path / "last.jfr", jvm.pid)
    while not ijen.view("alloc", tmp_path / "last.jfr"):
        assert jvm.alive
    jvm.signal(signal.SIGTERM)
    assert jvm.wait() == 128 + signal.SIGTERM
    assert ijen.quality(tmp_path / "last.jfr")["file_lost_bytes"] == 0
