"""`nativemem` against a workload that knows what it took and what it gave back."""

import os
import signal
import time

import pytest

from support.control import wait_until

MIB = 1 << 20
SMALL_HEAP = ["-Xms8m", "-Xmx400m"]
# A native method is the deepest frame of the workload's own, so it would be every block's site.
TAKERS = ("leak", "churn", "family", "mappings", "afterChurn", "lend", "endless")


def run_part(jvm, part, timeout=60):
    """By method, what the workload says that it allocated and left unfreed."""
    jvm.send(part)
    truth = {}
    while (line := jvm.read_line("", timeout).strip()) != "done":
        if line.startswith("truth "):
            _, method, allocated, unfreed = line.split()
            truth[method] = int(allocated), int(unfreed)
    return truth


def measured(ijen, path, method):
    site = "NativeLeak.take" if method in TAKERS else f"NativeLeak.{method}"
    rows = ijen.view("nativemem", path, "-I", f"NativeLeak.{method}")
    row = next(row for row in rows if row["site"] == site)
    return row["bytes"], row["unfreed_bytes"]


def assert_matches(ijen, path, truth):
    assert truth
    for method, (allocated, unfreed) in truth.items():
        got = measured(ijen, path, method)
        # Small blocks are sampled, for a sigma of 7% at worst. Large ones all count, and the JVM
        # adds a little as it links and loads.
        is_sampled = method in ("leak", "churn", "endless")
        for figure, true in zip(got, (allocated, unfreed)):
            margin = (0.35 * true if is_sampled else min(0.6 * true, MIB)) or MIB
            assert figure == pytest.approx(true, abs=margin), method


def assert_leak_is_first(ijen, path):
    assert ijen.view("nativemem", path)[0]["site"] == "NativeLeak.take"
    lines = ijen("convert", path, "--profile", "unfreed", "-o", "collapsed").stdout.splitlines()
    assert "NativeLeak.leak;" in max(lines, key=lambda line: int(line.split()[-1]))
    growth = [row for row in ijen.view("nativemem", path) if row["site"] == "NativeLeak.growHeap"]
    assert sum(row["unfreed_bytes"] for row in growth) < 20 * MIB


def test_a_leak_in_a_library_loaded_after_the_attach(ijen, jdk, start_jvm, tmp_path):
    jvm = start_jvm(jdk, "NativeLeak", options=SMALL_HEAP)
    jvm.read_line("ready")
    ijen("start", "--gentle", "-e", "nativemem", jvm.pid)
    truth = run_part(jvm, "everything")
    path = tmp_path / "run.jfr"
    ijen("stop", "-f", path, jvm.pid)
    assert_matches(ijen, path, truth)
    assert_leak_is_first(ijen, path)

    # The next recording knows nothing of the first one's blocks.
    ijen("start", "--gentle", "-e", "nativemem", jvm.pid)
    truth = run_part(jvm, "buffers")
    ijen("stop", "-f", path, jvm.pid)
    assert_matches(ijen, path, truth)
    assert ijen.view("nativemem", path)[0]["site"] == "NativeLeak.directBuffers"


def test_from_launch_over_a_preloaded_allocator_until_killed(ijen, any_jdk, start_jvm, workloads):
    agent = ijen.agent_option("start,event=nativemem,file=run.jfr")
    preload = {"LD_PRELOAD": str(workloads.library_path / "libmarking_malloc.so")}
    jvm = start_jvm(any_jdk, "NativeLeak", options=[*SMALL_HEAP, agent],
                    env={**os.environ, **preload})
    truth = run_part(jvm, "everything")
    ended_ns = time.time_ns()
    assert f"fresh {0x5a}\n" in jvm.stdout
    path = jvm.cwd / "run.jfr"

    def has_a_later_list():
        rows = ijen.rows("sql", path, 'SELECT max(startTime) AS last FROM "ijen.NativeUnfreed"')
        return (rows[0]["last"] or 0) > ended_ns

    wait_until(has_a_later_list, "a list of what is unfreed")
    jvm.signal(signal.SIGKILL)
    jvm.wait()
    assert_matches(ijen, path, truth)
    assert_leak_is_first(ijen, path)
    assert "NativeLeak.directBuffers" in ijen("report", path).stdout


@pytest.mark.soak
def test_more_blocks_than_there_is_room_for(ijen, any_jdk, start_jvm):
    agent = ijen.agent_option("start,nativemem=0,file=run.jfr")
    jvm = start_jvm(any_jdk, "NativeLeak", options=[agent])
    truth = run_part(jvm, "endless", timeout=600)
    jvm.send("quit")
    assert jvm.wait() == 0
    path = jvm.cwd / "run.jfr"
    assert_matches(ijen, path, truth)
    assert ijen.quality(path)["nativemem_unfollowed_bytes"] < 0.01 * truth["endless"][1]
