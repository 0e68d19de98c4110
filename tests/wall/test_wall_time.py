"""Wall time against tests/workloads/Waits.java, which knows how its threads wait."""

import collections
import contextlib
import os
import re
import signal
import time
from pathlib import Path

import pytest

from support import machine
from support.jdk_events import JdkReader

MS, S = 10**6, 10**9
STATES = ("running", "ready", "lock", "io", "sleep", "idle")
STAYERS = ["lock-monitor", "lock-reentrant", "sleep-holder", "sleep-wait", "sleep-latch",
           "sleep-poll", "io-socket", "idle-timer",
           *(f"{state}-pool{n}" for state in ("idle", "sleep") for n in range(3))]


def do(jvm, job, count=0, amount=0):
    """Gives what the workload measured."""
    jvm.send(f"{job} {count} {amount}")
    truth = {}
    while (line := jvm.read_line()) != "done":
        if line.startswith("truth"):
            truth[line.split()[1]] = int(line.split()[2])
    return truth


def finish(jvm):
    jvm.popen.stdin.close()
    assert jvm.wait() == 0, jvm.stderr
    return jvm.cwd / "run.jfr"


def launch(ijen, start_jvm, jdk, options):
    return start_jvm(jdk, "Waits", options=[ijen.agent_option(f"start,file=run.jfr,{options}")])


def threads(ijen, path, *selection):
    return {row["thread"]: row for row in ijen.view("threads", path, *selection)}


def time_in(ijen, path, method, *selection):
    return sum(row["wall_ns"] for row in ijen.view("wall", path, "-I", method, *selection))


def switches(pid):
    """How often each thread, by name, has left the processor."""
    found = {}
    for path in Path(f"/proc/{pid}/task").glob("*/status"):
        with contextlib.suppress(OSError):  # The JVM's compiler threads come and go.
            status = path.read_text()
            if name := re.match(r"Name:\s+((lock-|sleep-|io-).*)", status):
                found[name[1]] = re.findall(r"ctxt_switches:\s+(\d+)", status)
    return found


@pytest.fixture(scope="module")
def attached(ijen, workloads, jdk, tmp_path_factory):
    """The stayers were there before the recording, which covers some phases of known length."""
    folder = tmp_path_factory.mktemp("wall")
    with workloads.start(jdk, "Waits", cwd=folder) as jvm:
        do(jvm, "stayers")
        ijen("start", "--wall", "5ms", "--gentle", "-f", folder / "run.jfr", jvm.pid)
        truth = do(jvm, "phases", 1, 4)
        ijen("stop", jvm.pid)
    return folder / "run.jfr", truth


def test_each_wait_has_its_state_and_all_its_time(ijen, attached):
    rows = threads(ijen, attached[0])
    whole_ns = rows["main"]["wall_ns"]
    assert whole_ns == pytest.approx(ijen.quality(attached[0])["duration_ns"], abs=500 * MS)
    for name in STAYERS:
        assert rows[name]["wall_ns"] == whole_ns
        assert sum(rows[name][f"{state}_ns"] for state in STATES) == whole_ns
        assert rows[name][f"{name.split('-')[0]}_ns"] > 0.9 * whole_ns, rows[name]
    assert rows["lock-monitor"]["blocked_ns"] == rows["lock-monitor"]["lock_ns"]


def test_sleeps_and_work_keep_their_lengths(ijen, attached):
    path, truth = attached
    assert threads(ijen, path)["phases"]["wall_ns"] == pytest.approx(truth["phases"], abs=150 * MS)
    for method in ("longNap", "shortNap", "spin"):
        assert time_in(ijen, path, method) == pytest.approx(truth[method], abs=120 * MS)


def test_idle_threads_are_folded_away_unless_asked_for(ijen, attached):
    def shown(*selection):
        counts = collections.Counter()
        for line in ijen("convert", attached[0], "-o", "collapsed", "-t",
                         *selection).stdout.splitlines():
            counts[re.match(r"\[(.*?) tid=", line)[1]] += int(line.rsplit(" ", 1)[1])
        whole = max(counts.values())
        return {name for name, count in counts.items()
                if count > whole / 2 and "Compiler" not in name}

    idle = {name for name in STAYERS if name.startswith("idle")}
    # The JVM's own threads are not among them either.
    assert shown() - {"phases"} == {"main", *STAYERS} - idle
    assert shown("--idle") > {*STAYERS, "Finalizer", "Reference Handler", "Signal Dispatcher"}
    assert shown("--state", "lock,io") == {"lock-monitor", "lock-reentrant", "io-socket"}


@pytest.mark.jdks(17)
def test_reading(ijen, jdk, attached, tmp_path):
    path = attached[0]
    window = ("--from", "300ms", "--to", "700ms")
    ijen("convert", path, *window, "-f", tmp_path / "cut.jfr")
    for rows in (threads(ijen, path, *window), threads(ijen, tmp_path / "cut.jfr")):
        for name in ("sleep-latch", "idle-pool0", "main"):
            assert rows[name]["wall_ns"] == pytest.approx(400 * MS, abs=MS)

    assert re.search(r"idle that --idle shows\nstate +site", ijen("report", path).stdout)
    assert re.search(r"Waits.enterMonitor;\[lock\] \d+", ijen("convert", path, "-o",
                                                              "collapsed").stdout)
    assert "--idle" in ijen("view", "methods", path, "--thread", "idle-timer").stderr
    assert "did you mean 'sleep'" in ijen("view", "wall", path, "--state", "slep", status=2).stderr

    events = JdkReader(machine.require_jdk(21), tmp_path)(path, "ijen.WallSample")
    assert any(event.thread == "io-socket" and "Waits.readSocket" in ";".join(event.frames)
               for event in events)


def test_a_waiting_thread_is_never_woken(ijen, any_jdk, start_jvm):
    jvm = launch(ijen, start_jvm, any_jdk, "wall=200us")
    do(jvm, "stayers")
    do(jvm, "phases", 1, 2)
    before = switches(jvm.pid)
    do(jvm, "phases", 1, 1)
    assert len(before) >= 7 and switches(jvm.pid) == before


def test_running_is_told_from_waiting_for_a_cpu(ijen, any_jdk, workloads, start_process):
    agent = ijen.agent_option("start,file=run.jfr,wall=5ms")
    one_core = ["taskset", "--cpu-list", min(os.sched_getaffinity(0))]
    jvm = start_process([*one_core, *workloads.command(any_jdk, "Waits", options=[agent])])
    truth = do(jvm, "rival", 3, 1000)
    rows = ijen.view("threads", finish(jvm), "--thread", "rival")
    total = {state: sum(row[f"{state}_ns"] for row in rows) for state in STATES}
    assert total["running"] == pytest.approx(truth["rivalCpu"], abs=0.1 * truth["spin"])
    assert total["ready"] == pytest.approx(truth["spin"] - truth["rivalCpu"],
                                           abs=0.1 * truth["spin"])


def test_threads_briefer_than_the_interval_keep_their_time(ijen, any_jdk, start_jvm):
    jvm = launch(ijen, start_jvm, any_jdk, "wall=200ms")
    truth = do(jvm, "brief", 80, 40)["brief"]
    path = finish(jvm)
    rows = ijen.view("threads", path, "--thread", "brief")
    assert len(rows) == 80
    # A thread's life is longer than its job.
    assert truth <= sum(row["wall_ns"] for row in rows) < 1.5 * truth
    assert time_in(ijen, path, "briefNap") == pytest.approx(truth, rel=0.3)


def test_a_crowd_is_thinned_without_losing_time(ijen, any_jdk, start_jvm):
    """With `default`, wall has only its usual share of the file and of the processor."""
    jvm = launch(ijen, start_jvm, any_jdk, "event=default")
    do(jvm, "parked", 500)
    truth = do(jvm, "restless", 300, 5000)
    path = finish(jvm)
    quality = ijen.quality(path)
    assert quality["wall_merged_ns"] > 0 and quality["wall_unwritten_ns"] == 0
    [events] = [row["count"] for row in ijen.view("events", path)
                if row["type"] == "ijen.WallSample"]
    # The stays alone would be 15,000. An event takes over 20 bytes; each thread needs one or two.
    assert events < 2 * 800 + 4096 / 20 * (quality["duration_ns"] / S + 12)

    rows = ijen.view("threads", path)
    parked = [row["sleep_ns"] for row in rows if row["thread"].startswith("parked")]
    assert len(parked) == 500 and min(parked) > 4 * S
    restless = [row["wall_ns"] for row in rows if row["thread"] == "restless"]
    assert len(restless) == 300 and min(restless) >= 5 * S
    assert sum(restless) == pytest.approx(truth["restless"], rel=0.05)
    # Some 500 independent draws: 10 points are five standard deviations.
    assert time_in(ijen, path, "shortNap") == pytest.approx(truth["shortNap"],
                                                            abs=0.1 * truth["restless"])


def test_a_killed_jvm_leaves_nearly_all_its_time(ijen, any_jdk, start_jvm):
    jvm = launch(ijen, start_jvm, any_jdk, "event=wall")
    do(jvm, "stayers")
    path = jvm.cwd / "run.jfr"
    deadline = time.monotonic() + 60
    while ijen.quality(path)["duration_ns"] < 2.5 * S:
        assert time.monotonic() < deadline
        time.sleep(0.2)
    jvm.signal(signal.SIGKILL)
    jvm.wait()
    rows, duration_ns = threads(ijen, path), ijen.quality(path)["duration_ns"]
    assert duration_ns - 300 * MS < rows["main"]["wall_ns"] <= duration_ns
    assert duration_ns - 1500 * MS < rows["Finalizer"]["idle_ns"] <= duration_ns


def test_what_a_killed_crowd_lacks_is_stated(ijen, any_jdk, start_jvm):
    jvm = launch(ijen, start_jvm, any_jdk, "event=default")
    do(jvm, "parked", 1000)
    do(jvm, "phases", 1, 8)
    jvm.signal(signal.SIGKILL)
    jvm.wait()
    path = jvm.cwd / "run.jfr"
    assert ijen.quality(path)["wall_unwritten_ns"] > 100 * S
    assert "was not finished" in ijen("view", "wall", path).stderr


def test_a_filter_keeps_only_its_threads(ijen, any_jdk, start_jvm):
    """The pool's thread takes its name only once it runs."""
    jvm = launch(ijen, start_jvm, any_jdk, "wall=10ms,filter=sleep-pool*,filter=phases")
    do(jvm, "stayers")
    truth = do(jvm, "phases", 1, 6)
    rows = threads(ijen, finish(jvm))
    assert set(rows) == {"phases", "sleep-pool0", "sleep-pool1", "sleep-pool2"}
    assert rows["phases"]["wall_ns"] == pytest.approx(truth["phases"], rel=0.35)
    assert rows["sleep-pool0"]["sleep_ns"] > 0.3 * truth["phases"]


@pytest.mark.jdks(8, 25)
def test_a_native_librarys_thread_that_blocks_signals_keeps_its_time(ijen, jdk, start_jvm):
    jvm = start_jvm(jdk, "Threads", "deaf",
                    options=[ijen.agent_option("start,file=run.jfr,wall=10ms")])
    used_ns = int(jvm.read_line("truth deaf").split()[2])
    rows = ijen.view("threads", finish(jvm), "--thread", "stranger")
    assert sum(row["running_ns"] + row["ready_ns"] for row in rows) > 0.6 * used_ns


@pytest.mark.jdks(8, 25)
def test_many_recordings_while_threads_and_classes_come_and_go(ijen, jdk, start_jvm, tmp_path):
    jvm = start_jvm(jdk, "Churn", options=["-Xmx32m"])
    jvm.read_line("ready")
    for _ in range(30):
        ijen("start", "--wall", "1ms", "--gentle", "-f", tmp_path / "run.jfr", jvm.pid)
        ijen("stop", jvm.pid)
    rows = threads(ijen, tmp_path / "run.jfr")
    assert rows["churner"]["wall_ns"] == rows["main"]["wall_ns"] > 0
    assert not any(name.startswith("ijen") for name in rows)
