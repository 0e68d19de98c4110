"""A planted leak amid garbage and big, short-lived buffers."""

import signal
import time

import pytest

from support import machine

LEAK = ("byte[]", "Leaking.leak")


def start(start_jvm, jdk, *options, length=1000):
    jvm = start_jvm(jdk, "Leaking", length, options=["-Xmx300m", *options])
    jvm.read_line("ready")
    return jvm


def tell(jvm, line):
    """The bytes that have leaked, and the collections so far."""
    jvm.send(str(line))
    return [int(word) for word in jvm.read_line("done").split()[1:]]


def leaked(rows):
    return sum(row["bytes"] for row in rows if (row["class"], row["site"]) == LEAK)


@pytest.mark.parametrize("version, collector, length", [
    (8, "Parallel", 1000), (8, "G1", 1000), (11, "G1", 1000), (17, "Shenandoah", 1000),
    (21, "G1", 1_000_000), (21, "Serial", 1000), (25, "Z", 1000)])
def test_the_leak_ranks_first(ijen, start_jvm, tmp_path, version, collector, length):
    jvm = start(start_jvm, machine.require_jdk(version), f"-XX:+Use{collector}GC", length=length)
    ijen("start", "-e", "live", "-f", tmp_path / "run.jfr", jvm.pid)
    truth, _ = tell(jvm, 800)
    if collector == "Z":  # Only a major collection tells, and one may not have come.
        tell(jvm, "collect")
    ijen("stop", jvm.pid)
    first, *others = ijen.view("live", tmp_path / "run.jfr")
    assert (first["class"], first["site"]) == LEAK
    assert 0.5 * truth < first["bytes"] < 1.4 * truth
    assert first["objects"] == pytest.approx(first["bytes"] / (length + 16), rel=0.01)
    assert first["growth_per_s"] > 3 * sum(row["growth_per_s"] for row in others)
    assert "Leaking.garbage" not in [row["site"] for row in others if row["bytes"] > truth / 10]
    assert "jdk.ObjectAllocationSample" not in [
        row["type"] for row in ijen.view("events", tmp_path / "run.jfr") if row["count"]]


@pytest.mark.jdks(17)
def test_lists_from_before_the_first_collection_to_a_kill(ijen, jdk, start_jvm, tmp_path):
    run, dump = tmp_path / "run.jfr", tmp_path / "dump.jfr"

    def dumped():
        ijen("dump", "-f", dump, jvm.pid)
        return ijen.view("live", dump)

    jvm = start(start_jvm, jdk, "-XX:+UseParallelGC", "-Xms300m", "-Xmn200m",
                ijen.agent_option("start,event=live,file=run.jfr"))
    began = time.monotonic()
    tell(jvm, 4)
    assert dumped() == []
    assert "No collection has happened yet" in ijen("view", "live", dump).stdout
    assert "no collection has happened yet" in ijen("convert", dump, "--profile", "live", "-f",
                                                    tmp_path / "live.collapsed").stderr
    assert tell(jvm, 0)[1] == 0

    tell(jvm, 600)
    truth, _ = tell(jvm, "collect")
    rows = dumped()
    assert leaked(rows) == pytest.approx(truth, rel=0.4)
    assert 0 < rows[0]["age_ns"] < (time.monotonic() - began + 5) * 1e9
    collapsed = ijen("convert", dump, "--profile", "live", "-o", "collapsed").stdout
    assert f"Leaking.main;Leaking.leak;byte[] {leaked(rows)}\n" in collapsed
    at_its_height = f"{ijen.quality(dump)['duration_ns']}ns"

    tell(jvm, "mend")
    tell(jvm, "collect")
    while leaked(ijen.view("live", run)) > 0:
        assert time.monotonic() < began + 60
        time.sleep(0.1)
    jvm.signal(signal.SIGKILL)
    jvm.wait()
    assert leaked(ijen.view("live", run)) == 0
    assert "Leaking.buffer" in [row["site"] for row in ijen.view("live", run)]
    assert leaked(ijen.view("live", run, "--to", at_its_height)) > 0
