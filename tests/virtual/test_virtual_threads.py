"""Virtual threads, against the workloads of tests/workloads/java21, which know their answers."""

import collections
import datetime
import json
import subprocess
import time

import pytest

from support import machine, samples

MS = 10**6
SCOPES = "--add-exports=java.base/jdk.internal.misc=ALL-UNNAMED"
MIXED = ["-XX:CompileCommand=quiet", "-XX:CompileCommand=exclude,VirtualDeep::narrow"]


def soak(*values):
    return pytest.param(*values, marks=pytest.mark.soak)


def collapsed(ijen, path, *selection):
    lines = ijen("convert", path, "-o", "collapsed", "-f", "-", *selection).stdout.splitlines()
    return [(stack.split(";"), int(count)) for stack, count in (x.rsplit(" ", 1) for x in lines)]


@pytest.mark.parametrize("version,options", [
    (21, ["-XX:+UseG1GC"]),
    (21, ["-XX:+UseZGC"]),
    (25, ["-XX:+UseSerialGC", *MIXED]),
    (25, ["-XX:+UseZGC"]),
    (25, ["-XX:+UseShenandoahGC", "-XX:+UseCompactObjectHeaders"]),
    soak(21, ["-XX:+UseZGC", "-XX:+ZGenerational"]),
    soak(21, ["-XX:+UseShenandoahGC", *MIXED]),
    soak(21, ["-XX:+UseParallelGC", "-XX:-UseCompressedOops", "-XX:TieredStopAtLevel=1"]),
    soak(25, ["-XX:+UseG1GC", "-XX:+PreserveFramePointer", "-XX:ObjectAlignmentInBytes=16"]),
    soak(25, ["-XX:+UseParallelGC", "-Xint"]),
], ids=lambda value: f"jdk{value}" if isinstance(value, int) else "".join(value[:2]))
def test_mounted_stacks_have_every_frozen_frame(ijen, start_jvm, version, options):
    jdk = machine.require_jdk(version)
    if subprocess.run([jdk.java, *options, "-version"], capture_output=True).returncode != 0:
        pytest.skip("this build of the JDK lacks the collector")
    _, path = samples.record(ijen, start_jvm, jdk, "interval=1ms", "VirtualDeep", 0.8,
                             options=["-Xmx64m", *options])
    outcomes = collections.Counter()
    for frames, count in collapsed(ijen, path):
        for depth in (3, 40, 80):
            if f"VirtualDeep.at{depth}" not in frames:
                continue
            if any(frame.startswith("[") and "frames" in frame for frame in frames):
                outcomes["marked"] += count
                continue
            assert frames.count("VirtualDeep.descend") == depth, frames
            for once in ("VirtualDeep.work", "jdk.internal.vm.Continuation.enterSpecial",
                         "java.util.concurrent.ForkJoinWorkerThread.run"):
                assert frames.count(once) == 1, frames
            outcomes["whole"] += count
    assert outcomes["whole"] > 5 * outcomes["marked"]


@pytest.mark.jdks(21, 25)
def test_the_jdk_reads_each_threads_id_and_name(ijen, jdk, start_jvm):
    jvm, path = samples.record(ijen, start_jvm, jdk, "event=wall,interval=20ms", "VirtualDeep", 0.5)
    printed = subprocess.run([jdk.jfr, "print", "--json", "--stack-depth", "0", "--events",
                              "ijen.WallSample", path], capture_output=True, check=True,
                             env={"JAVA_TOOL_OPTIONS": "-Dstdout.encoding=UTF-8"}).stdout
    threads = [event["values"]["sampledThread"]
               for event in json.loads(printed)["recording"]["events"]]
    found = {thread["javaThreadId"]: thread["javaName"] for thread in threads if thread["virtual"]}
    ids = samples.printed(jvm, "id")
    assert found == {ids["t0"]: "deep", ids["t1"]: "tiefer-ü", ids["t2"]: "深い", ids["t3"]: ""}
    nameless = ijen.view("threads", path, "--thread", ids["t3"])
    assert [row["thread"] for row in nameless] == [f"VirtualThread#{ids['t3']}"]


def test_a_thread_is_counted_once_whether_it_is_mounted_or_not(ijen, start_jvm):
    began_ns = time.monotonic_ns()
    jvm, path = samples.record(ijen, start_jvm, machine.require_jdk(25), "event=wall,interval=10ms",
                               "VirtualDeep", 2,
                               options=["-Djdk.virtualThreadScheduler.parallelism=2"])
    elapsed_ns = time.monotonic_ns() - began_ns
    rows = ijen.view("threads", path, "-I", "VirtualDeep.work", "-I", "*not yet run*")
    found = {row["java_id"]: row["wall_ns"] for row in rows}
    each_ns = sum(found[java_id] for java_id in samples.printed(jvm, "id").values()) / 4
    assert 1000 * MS < each_ns < 1.15 * elapsed_ns


def test_a_filter_goes_by_the_virtual_threads_name(ijen, start_jvm):
    _, path = samples.record(ijen, start_jvm, machine.require_jdk(21),
                             "event=cpu,event=wall,interval=1ms,filter=deep", "VirtualDeep", 0.5)
    assert [row["thread"] for row in ijen.view("threads", path)] == ["deep"]


def test_a_hundred_thousand_nameless_threads_make_a_short_list(ijen, start_jvm):
    _, path = samples.record(ijen, start_jvm, machine.require_jdk(21), "interval=1ms",
                             "VirtualSwitches", "flood")
    computing = ("-I", "VirtualSwitches.compute")
    rows = ijen.view("threads", path, *computing)
    assert len(rows) == 65 and all(row["thread"].startswith("VirtualThread#") for row in rows)
    assert "VirtualThread#*" in [row["thread"] for row in rows]
    assert sum(row["cpu_ns"] for row in rows) == sum(
        row["self"] for row in ijen.view("methods", path, *computing))
    assert len({frames[0] for frames, _ in collapsed(ijen, path, "-t", *computing)}) == 65


@pytest.mark.parametrize("mode", ["-Xint", "-XX:CompileThresholdScaling=0.1"])
def test_threads_that_were_unmounted_at_a_monitor(ijen, start_jvm, mode):
    agent = ijen.agent_option("start,file=run.jfr,event=wall,interval=20ms")
    jvm = start_jvm(machine.require_jdk(25), "VirtualSwitches", "monitor", options=[agent, mode])
    jvm.read_line("ready")
    time.sleep(1.5)
    ijen("stop", jvm.pid)
    found = collections.Counter()
    for frames, count in collapsed(ijen, jvm.cwd / "run.jfr", "--thread", "VirtualThread#*"):
        found["all"] += count
        found["failed"] += count * frames[0].startswith("[walk failed")
        for method in ("enter", "await"):
            if f"VirtualSwitches.{method}" in frames and "VirtualSwitches.repeat" in frames:
                found[method, frames[-1]] += count
    assert found["failed"] < 0.03 * found["all"]
    assert found["enter", "[lock]"] > 2 * found["enter", "[sleep]"]
    assert found["await", "[sleep]"] > 0


def now():
    return datetime.datetime.now(datetime.timezone.utc).strftime("%Y-%m-%dT%H:%M:%S.%fZ")


def start_recording(ijen, workloads, jdk, folder, attaches, events, *program, options=()):
    """The workload, once it is ready and being recorded."""
    agent = ijen.agent_option("start,file=run.jfr," + ",".join(f"event={e}" for e in events))
    jvm = workloads.start(jdk, *program, cwd=folder,
                          options=[*options, *([] if attaches else [agent])])
    try:
        jvm.read_line("ready")
        if attaches:
            ijen("start", "-e", ",".join(events), "-f", folder / "run.jfr", jvm.pid)
    except BaseException:
        jvm.close()
        raise
    return jvm


def case_id(case):
    return f"jdk{case[0]}-{'attached' if case[1] else 'launched'}"


@pytest.fixture(scope="module", ids=case_id, params=[
    (21, True, "-XX:+UseG1GC"), (25, False, "-XX:+UseZGC"),
    soak((21, False, "-XX:+UseShenandoahGC")), soak((25, True, "-XX:+UseParallelGC"))])
def crowd(request, ijen, workloads, tmp_path_factory):
    """How many threads were in each place, and the selection of the time in which they were."""
    version, attaches, collector = request.param
    folder = tmp_path_factory.mktemp("crowd")
    with start_recording(ijen, workloads, machine.require_jdk(version), folder, attaches, ["wall"],
                         "VirtualCrowd", 10000, options=[SCOPES, collector, "-Xmx400m"]) as jvm:
        began, began_ns = now(), time.monotonic_ns()
        jvm.send("")
        time.sleep(3.5)
        jvm.send("")
        jvm.read_line("counted")
        selection = (folder / "run.jfr", "--from", began, "--to", now())
        elapsed_ns = time.monotonic_ns() - began_ns
        ijen("stop", jvm.pid)
        return samples.printed(jvm, "threads"), selection, elapsed_ns


def time_by_place(ijen, places, *selection):
    totals = {row["method"]: row["total"] for row in ijen.view("methods", *selection)
              if row["class"] == "VirtualCrowd"}
    return {place: totals.get(place, 0) for place in places}


def test_wall_shares_of_ten_thousand_threads(ijen, crowd):
    truth, selection, elapsed_ns = crowd
    found = time_by_place(ijen, truth, *selection)
    for place, threads in truth.items():
        assert found[place] / sum(found.values()) == pytest.approx(
            threads / sum(truth.values()), abs=0.05), (place, found, truth)
        assert found[place] > 0
    assert sum(found.values()) == pytest.approx(sum(truth.values()) * elapsed_ns, rel=0.4)


def test_unmounted_threads_have_their_state_and_their_family(ijen, crowd):
    truth, selection, _ = crowd
    for state, places in (("lock", {"queueForLock"}), ("io", {"readSocket"}),
                          ("sleep", {"nap", "doze", "brief", "inScope", "inSmallScope"})):
        found = time_by_place(ijen, truth, *selection, "--state", state)
        most = {place for place, time_ns in found.items() if time_ns > 0.02 * sum(found.values())}
        assert most == places
    found = time_by_place(ijen, truth, *selection, "--thread", "sleeper-*")
    assert {place for place, time_ns in found.items() if time_ns} == {"nap", "doze"}
    assert ijen.view("wall", *selection)[0]["threads"] is None


@pytest.fixture(scope="module", ids=case_id,
                params=[(21, False), (25, True), soak((21, True)), soak((25, False))])
def waits(request, ijen, workloads, tmp_path_factory):
    version, attaches = request.param
    folder = tmp_path_factory.mktemp("waits")
    began_ns = time.monotonic_ns()
    with start_recording(ijen, workloads, machine.require_jdk(version), folder, attaches,
                         ["lock", "io"], "VirtualWaits") as jvm:
        jvm.send("")
        jvm.read_line("done")
        ijen("stop", jvm.pid)
        return jvm, version, time.monotonic_ns() - began_ns


def at_site(ijen, jvm, view, method, **columns):
    return [row for row in ijen.view(view, jvm.cwd / "run.jfr")
            if row["site"] == f"VirtualWaits.{method}" and columns.items() <= row.items()]


def assert_is_measured(jvm, place, time_ns):
    """Each wait takes 40 ms or more, and the workload's own clock runs for a little longer."""
    least_ns = 0.75 * 40 * MS * samples.printed(jvm, "waits")[place]
    assert least_ns < time_ns <= samples.printed(jvm, "ns")[place]


@pytest.mark.parametrize("place,holder,lock_class", [
    ("takeLock", "holdLock", "java.util.concurrent.locks.ReentrantLock$NonfairSync"),
    ("enterMonitor", "holdMonitor", "VirtualWaits$Ledger")])
def test_waits_for_locks_are_timed_across_carriers(ijen, waits, place, holder, lock_class):
    jvm, _, _ = waits
    rows = at_site(ijen, jvm, "locks", place, **{"class": lock_class})
    assert_is_measured(jvm, place, sum(row["wait_ns"] for row in rows))
    assert sum(row["waits"] for row in rows) == pytest.approx(
        samples.printed(jvm, "waits")[place], rel=0.2)
    assert rows[0]["holder_site"] == f"VirtualWaits.{holder}"


@pytest.mark.parametrize("place", ["waitFromBefore", "waitForGood"])
def test_a_wait_may_begin_before_the_recording_or_outlast_it(ijen, waits, place):
    jvm, _, elapsed_ns = waits
    rows = at_site(ijen, jvm, "locks", place)
    assert sum(row["waits"] for row in rows) == 5
    each_ns = sum(row["wait_ns"] for row in rows) / 5
    assert 0.9 * samples.printed(jvm, "ns")["all"] < each_ns < elapsed_ns


def test_a_park_on_a_socket_is_that_sockets_time(ijen, waits):
    jvm, _, _ = waits
    [row] = at_site(ijen, jvm, "io", "awaitReply", kind="socket", op="read")
    assert row["target"] == f"127.0.0.1:{samples.printed(jvm, 'port')['server']}"
    assert row["ops"] == row["bytes"] == samples.printed(jvm, "waits")["awaitReply"]
    assert_is_measured(jvm, "awaitReply", row["time_ns"])


def test_pinning_has_its_reason(ijen, waits):
    jvm, version, _ = waits
    native = ijen.view("pinning", jvm.cwd / "run.jfr", "--thread", "loader-*")[0]
    assert (native["reason"], native["op"]) == ("native frame", "park")
    assert_is_measured(jvm, "initialise", native["pinned_ns"])
    for place, operation in (("sleepInMonitor", "park"), ("enterMonitor", "monitor enter")):
        rows = at_site(ijen, jvm, "pinning", place, reason="monitor", op=operation)
        if version < 24:
            assert_is_measured(jvm, place, rows[0]["pinned_ns"])
        else:
            assert rows == []
    assert at_site(ijen, jvm, "pinning", "takeLock", op="park") == []


def test_nothing_is_set_up_until_the_first_virtual_thread(ijen, start_jvm):
    jvm = start_jvm(machine.require_jdk(21), "VirtualWaits", "late",
                    options=["-Xlog:class+init=info,redefine+class+load=info:file=classes.log"])
    jvm.read_line("none yet")
    ijen("start", "-e", "wall,lock,io", "-f", jvm.cwd / "run.jfr", jvm.pid)

    def is_sampling():
        listed = subprocess.run(["sh", "-c", f"cat /proc/{jvm.pid}/task/*/comm"],
                                capture_output=True, text=True)
        return "ijen-virtual" in listed.stdout

    log = jvm.cwd / "classes.log"
    assert not is_sampling()
    assert "Initializing 'java/lang/VirtualThread'" not in log.read_text()
    assert "name=java.lang.VirtualThread," not in log.read_text()
    jvm.send("")
    jvm.read_line("ready")
    deadline = time.monotonic() + 60
    while "name=java.lang.VirtualThread," not in log.read_text():
        assert time.monotonic() < deadline
        time.sleep(0.05)
    assert is_sampling()
    assert "Initializing 'java/lang/VirtualThread'" in log.read_text()
    jvm.send("")
    jvm.read_line("done")
    ijen("stop", jvm.pid)
    assert not is_sampling()
    assert_is_measured(jvm, "takeLock",
                       sum(row["wait_ns"] for row in at_site(ijen, jvm, "locks", "takeLock")))


def test_what_cannot_be_seen_is_said(ijen, start_jvm):
    agent = ijen.agent_option("start,file=run.jfr,event=wall,event=io,gentle")
    jvm = start_jvm(machine.require_jdk(25), "VirtualWaits",
                    options=[agent, "-Djdk.trackAllThreads=false"])
    jvm.send("\n")
    assert jvm.wait() == 0
    notes = [str(row["value"]) for row in ijen.view("quality", jvm.cwd / "run.jfr")]
    assert any("-Djdk.trackAllThreads=false" in note for note in notes)
    assert any("waits for sockets are not recorded: --gentle" in note for note in notes)
