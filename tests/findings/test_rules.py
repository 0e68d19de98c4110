"""Rules on other recorders' events, made up here, on either side of their thresholds; and the
frame around the rules."""

import os
import subprocess

import pytest

from support import machine
from support.made_files import CLASS, INSTANT, LASTING, SAMPLE, TEXT, TIME, Chunk

MS = 10**6
TIMED = [TIME, "duration long @ticks"]
EVENTS = {
    "jdk.Deoptimization": [TIME, "method *jdk.types.Method", "lineNumber int", f"reason {TEXT}",
                           f"action {TEXT}"],
    "jdk.CodeCacheFull": [TIME, f"codeBlobType {TEXT}"],
    "jdk.SafepointBegin": [*TIMED, "safepointId long"],
    "jdk.ExecuteVMOperation": [*TIMED, "safepointId long", f"operation {TEXT}",
                               "safepoint boolean"],
    "jdk.GarbageCollection": [*TIMED, "gcId int", f"name {TEXT}", f"cause {TEXT}",
                              "sumOfPauses long @ns", "longestPause long @ns"],
    "jdk.ContainerCPUUsage": [TIME, "cpuTime long @ns"],
    "jdk.ContainerCPUThrottling": [TIME, "cpuThrottledTime long @ns"],
    "jdk.VirtualThreadPinned": LASTING,
    "jdk.JavaMonitorEnter": [*LASTING, f"monitorClass {CLASS}"],
    "jdk.JavaExceptionThrow": [*INSTANT, f"thrownClass {CLASS}"],
    "jdk.FileForce": [*LASTING, f"path {TEXT}"],
}
COMPILING = "app/Main.run app/Form.check java/util/regex/Pattern.compile"
PRINTING = "java/io/PrintStream.write"


def chunk(seconds=10):
    made = Chunk(seconds=seconds).settings(period="10 ms")
    for name, fields in EVENTS.items():
        made.declare_event(name, fields)
    return made


def traps(made, count):
    for _ in range(count):
        made.event("jdk.Deoptimization", 1, made.frame("app/Rules.apply")[0], 7, "unstable_if",
                   "none")


def safepoints(made, to_stop_ms, work_ms, operation):
    for number in range(1, 6):
        made.event("jdk.SafepointBegin", number, to_stop_ms * MS, number)
        made.event("jdk.ExecuteVMOperation", number, work_ms * MS, number, operation, True)


def collections(made, pause_ms, cause="Allocation Failure"):
    for number in range(10):
        made.event("jdk.GarbageCollection", number, pause_ms * MS, number, "SerialOld", cause,
                   pause_ms * MS, pause_ms * MS)


def throttling(made, cpu_ms, throttled_ms):
    for at, part in ((0, 0), (9, 1)):
        made.event("jdk.ContainerCPUUsage", at, (5000 + part * cpu_ms) * MS)
        made.event("jdk.ContainerCPUThrottling", at, (9000 + part * throttled_ms) * MS)


def waits(made, event, each_ms, *values, stack="app/Main.run app/Cache.get", count=200):
    for _ in range(count):
        made.on_stack(event, stack, each_ms * MS, *values)


def spread(made, stack, count):
    for number in range(count):
        made.samples(stack, at=number * 9 / count)


def throws(made, count, stack="app/Main.run app/Form.parse"):
    for _ in range(count):
        made.on_stack("jdk.JavaExceptionThrow", stack, made.java_class("app/Invalid"))


def buffers(made, size, count):
    for _ in range(count):
        made.on_stack("jdk.ObjectAllocationInNewTLAB", "app/Main.run app/Files.load",
                      made.java_class("[B"), size, 2**22)


def blocks(made, freed, at):
    made.on_stack("profiler.Free", "app/Main.run", 1)
    for number in range(100):
        made.on_stack("profiler.Malloc", "app/Main.run app/Zip.open", 2 + number, 10**5,
                      at=at(number))
        if freed:
            made.on_stack("profiler.Free", "app/Main.run", 2 + number, at=9.5)


def starve(made):
    made.declare_event("app.Wall", [*SAMPLE, "time long @ns @weight"], profile="wall")
    made.on_stack("app.Wall", "app/Main.run", "STATE_RUNNABLE", 10_000 * MS)
    made.on_stack("app.Wall", "app/Main.run", "STATE_READY", 90_000 * MS)


def crowded(made, holder_state):
    """A contended lock among threads that mostly wait for a processor."""
    starve(made)
    made.on_stack("app.Wall", "app/Main.run app/Cache.get", holder_state, 3000 * MS)
    waits(made, "jdk.JavaMonitorEnter", 30, made.java_class("app/Cache"))


def crowded_library(made, sleeper, sleep_ms=3000, holder="app/Main.run"):
    """The same for a lock within a library, whose caller sleeps either in it or elsewhere."""
    made.declare_event("jdk.JavaMonitorEnter", [*EVENTS["jdk.JavaMonitorEnter"],
                                                "holderStack *jdk.types.StackTrace"])
    starve(made)
    made.on_stack("app.Wall", f"app/Main.run {sleeper}", "STATE_SLEEPING", sleep_ms * MS)
    waits(made, "jdk.JavaMonitorEnter", 30, made.java_class("java/lang/Object"),
          made.stack(f"{holder} {PRINTING} java/util/concurrent/locks/ReentrantLock.unlock"),
          stack=f"app/Main.run {PRINTING} java/util/concurrent/locks/ReentrantLock.lock", count=70)


def survivors(made, stacks, age_s=5, growth=2**20):
    """10 MiB from each stack, after ten seconds."""
    made.declare_event("ijen.LiveList", [TIME, "span long @ns"])
    made.declare_event("ijen.LiveObjects", [*INSTANT, f"objectClass {CLASS} @key",
                                            "bytes long @bytes @weight", "samples long",
                                            "age long @ns", "growth long @bytes"], profile="live")
    made.event("ijen.LiveList", 9.9, 9900 * MS)
    for stack in stacks:
        made.on_stack("ijen.LiveObjects", stack, made.java_class("[B"), 10 * 2**20, 100,
                      age_s * 1000 * MS, growth, at=9.9)


def scattered(made):
    for number in range(300):
        made.samples(f"app/Main.run org/apache/Step.number{number % 20}", 3)


FAULTS = {
    "a storm": (lambda made: traps(made, 500), "deoptimization-storm", "app.Rules.apply"),
    "no room": (lambda made: made.event("jdk.CodeCacheFull", 1, "CodeCache"), "code-cache-full",
                None),
    "slow to stop": (lambda made: safepoints(made, 400, 1, "G1CollectForAllocation"),
                     "long-safepoint", None),
    "dumps": (lambda made: safepoints(made, 1, 400, "ThreadDump"), "long-safepoint", None),
    "pauses": (lambda made: collections(made, 200), "gc-pressure", None),
    "asked for": (lambda made: collections(made, 200, "System.gc()"), "explicit-gc", None),
    "a quota": (lambda made: throttling(made, 4000, 3000), "cpu-throttling", None),
    "pinned": (lambda made: waits(made, "jdk.VirtualThreadPinned", 30), "pinning", "app.Cache.get"),
    "a lock": (lambda made: waits(made, "jdk.JavaMonitorEnter", 30, made.java_class("app/Cache")),
               "contended-lock", "app.Cache.get"),
    "a holder that sleeps": (lambda made: crowded(made, "STATE_SLEEPING"), "contended-lock",
                             "app.Cache.get"),
    "a library that sleeps": (lambda made: crowded_library(made, PRINTING), "contended-lock",
                              "app.Main.run"),
    "syncs": (lambda made: waits(made, "jdk.FileForce", 30, "/log"), "fsync", "app.Cache.get"),
    "a regex": (lambda made: spread(made, COMPILING, 600), "repeated-setup", "app.Form.check"),
    "throws": (lambda made: throws(made, 20_000), "exceptions-as-control-flow", "app.Form.parse"),
    "buffers": (lambda made: buffers(made, 2**22, 200), "large-allocation", "app.Files.load"),
    "garbage": (lambda made: buffers(made, 64, 1000), "heavy-allocation", "app.Files.load"),
    "garbage and its pauses": (lambda made: (buffers(made, 64, 1000), collections(made, 200)),
                               "heavy-allocation", "app.Files.load"),
    "kept": (lambda made: survivors(made, ["app/Sessions.open java/util/HashMap.put"]), "heap-leak",
             "app.Sessions.open"),
    "never freed": (lambda made: blocks(made, False, lambda n: n * 0.09), "native-leak",
                    "app.Zip.open"),
    "hot": (lambda made: made.samples("app/Main.run app/Sort.bubble", 600), "cpu-hot-spot",
            "app.Sort.bubble"),
}

HARMLESS = {
    "nothing": lambda made: None,
    "warming up": lambda made: traps(made, 30),
    "a collection's safepoint": lambda made: safepoints(made, 1, 400, "G1CollectForAllocation"),
    "the profiler's safepoint": lambda made: safepoints(made, 1, 600, "RedefineClasses"),
    "brief pauses": lambda made: collections(made, 20),
    "throttled long ago": lambda made: throttling(made, 4000, 0),
    "a busy neighbour": lambda made: throttling(made, 10, 3000),
    "brief waits": lambda made: waits(made, "jdk.JavaMonitorEnter", 1, made.java_class("app/C")),
    "workers on a semaphore": lambda made: waits(
        made, "jdk.ThreadPark", 100, made.java_class("java/util/concurrent/Semaphore$FairSync")),
    "a holder with no processor": lambda made: crowded(made, "STATE_READY"),
    "a library with no processor": lambda made: crowded_library(made, "app/Jobs.rest"),
    "the same from two sites": lambda made: crowded_library(made, "app/Jobs.rest",
                                                            holder="app/Jobs.rest"),
    "a holder seen twice": lambda made: crowded_library(made, PRINTING, 100),
    "turns at accepting": lambda made: waits(
        made, "jdk.JavaMonitorEnter", 100, made.java_class("java/lang/Object"),
        stack="app/Server.run java/net/ServerSocket.accept"),
    "a few commits": lambda made: waits(made, "jdk.FileForce", 300, "/log", count=10),
    "a slow first regex": lambda made: made.samples(COMPILING, 40),
    "a slow initialiser": lambda made: made.samples("app/Tables.<clinit> app/Tables.fill", 600),
    "looking for classes": lambda made: throws(made, 20_000, "app/A.run java/lang/Class.forName"),
    "a table from the start": lambda made: survivors(made, ["app/Tables.fill"], 9, 0),
    "a table from the middle": lambda made: survivors(made, ["app/Tables.fill"], 5, 2**21),
    "a library at work": lambda made: survivors(made, ["app/Build.run com/sun/tools/Parser.term"]),
    "growing all over": lambda made: survivors(made, [f"app/Tree.node{n}" for n in range(8)]),
    "freed": lambda made: blocks(made, True, lambda n: n * 0.09),
    "built once": lambda made: blocks(made, False, lambda n: 1),
    "busy with many things": scattered,
}


def saved(folder, made, name="run.jfr"):
    (folder / name).write_bytes(bytes(made))
    return folder / name


def paste(ijen, command, folder):
    return subprocess.run(["bash", "-c", command], capture_output=True, text=True, cwd=folder,
                          env={"PATH": f"{ijen.path.parent}:{os.environ['PATH']}"}, check=True)


@pytest.mark.parametrize("case", FAULTS)
def test_a_fault_gives_one_finding(ijen, tmp_path, case):
    plant, rule, site = FAULTS[case]
    plant(made := chunk())
    (row,) = ijen.view("findings", saved(tmp_path, made))
    assert (row["rule"], row["endpoint"], row["site"]) == (rule, None, site)
    assert row["summary"] and row["advice"]
    shown = paste(ijen, row["command"], tmp_path).stdout
    assert (site or "") in shown


@pytest.mark.parametrize("case", HARMLESS)
def test_no_false_alarm(ijen, tmp_path, case):
    HARMLESS[case](made := chunk())
    assert ijen.view("findings", saved(tmp_path, made)) == []
    assert "No findings." in ijen("report", tmp_path / "run.jfr", "--fail-on", "low").stdout


def test_a_librarys_lock_is_named_with_the_method_that_holds_it(ijen, tmp_path):
    crowded_library(made := chunk(), PRINTING)
    made.samples("app/Main.run app/Sort.bubble", 600)
    lock, hot = sorted(ijen.view("findings", saved(tmp_path, made)), key=lambda row: row["rule"])
    assert "waiting in app.Main.run, within java.io.PrintStream.write, for" in lock["summary"]
    assert (hot["rule"], hot["site"]) == ("cpu-hot-spot", "app.Sort.bubble")


@pytest.mark.parametrize("count, rules", [(5, []), (25, ["contended-lock"])])
def test_a_few_waits_in_a_rare_endpoint_of_a_crowded_machine(ijen, tmp_path, count, rules):
    made = chunk()
    made.declare_event("ijen.Request", [*LASTING, "context long", f"endpoint {TEXT}",
                                        f"outcome {TEXT}", "standsFor long"])
    made.declare_event("jdk.JavaMonitorEnter", [*EVENTS["jdk.JavaMonitorEnter"], "context long"])
    starve(made)
    for number in range(1, 31):
        context = number << 21 | 1
        made.on_stack("ijen.Request", "app/Main.run", 50 * MS, context, "GET /rare", "ok", 1)
        if number <= count:
            waits(made, "jdk.JavaMonitorEnter", 45, made.java_class("app/Cache"), context, count=1)
    path = saved(tmp_path, made)
    assert ijen.view("endpoints", path)[0]["requests"] == 30
    assert [row["rule"] for row in ijen.view("findings", path)] == rules


@pytest.mark.parametrize("case, hot, is_apart", [
    ("syncs", "app/Cache.get app/Sort.bubble", True),
    ("syncs", "app/Cache.get java/util/Arrays.sort", False),
    ("a regex", "app/Form.check app/Sort.bubble", True),
    ("a lock", "app/Cache.get app/Sort.bubble", False),
    ("garbage", "app/Files.load app/Row.<init>", False),
])
def test_a_hot_spot_under_another_findings_site(ijen, tmp_path, case, hot, is_apart):
    plant, rule, _ = FAULTS[case]
    plant(made := chunk())
    made.samples(f"app/Main.run {hot}", 600)
    found = {row["rule"] for row in ijen.view("findings", saved(tmp_path, made))}
    assert found == ({rule, "cpu-hot-spot"} if is_apart else {rule})


def test_too_little_data(ijen, tmp_path):
    (tmp_path / "counts").write_text("a;b 1000\n")
    busy = saved(tmp_path, chunk().settings(period="1 s").samples("app/Sort.bubble", 8))
    brief = saved(tmp_path, chunk().samples("app/Sort.bubble", 8), "brief.jfr")
    for arguments in ([busy], [brief, "--to", "0.3s"], [tmp_path / "counts"]):
        assert [row["rule"] for row in ijen.view("findings", *arguments)] == ["too-little-data"]


def test_ranking_and_fail_on(ijen, tmp_path):
    made = chunk()
    for site, each_ms in (("Less", 15), ("More", 40), ("Least", 11)):
        waits(made, "jdk.JavaMonitorEnter", each_ms, made.java_class("app/Cache"),
              stack=f"app/{site}.get")
    path = saved(tmp_path, made)
    assert [(row["site"], row["severity"], row["time_ns"]) for row in ijen.view("findings", path)] \
        == [("app.More.get", "medium", 8000 * MS), ("app.Less.get", "medium", 3000 * MS),
            ("app.Least.get", "low", 2200 * MS)]
    whole = ijen("report", path, "--fail-on", "high").stdout
    failed = ijen("report", path, "--fail-on", "medium", status=3)
    assert failed.stdout == whole and "2 findings" in failed.stderr
    ijen("report", path, "--fail-on", "low", "-f", tmp_path / "run.html", status=3)
    assert "app.More.get" in (tmp_path / "run.html").read_text()
    assert "high, medium or low" in ijen("report", path, "--fail-on", "bad", status=2).stderr
    ijen("report", tmp_path / "absent", "--fail-on", "low", status=1)


@pytest.mark.parametrize("name", ["a'; touch made; '", "$(touch made)`touch made`", "a\\'!b\"",
                                  "a\n  ijen view; touch made\n", "a\x1b[2J\u202e日本語 b"])
def test_a_command_can_be_pasted_whatever_the_names_hold(ijen, tmp_path, name):
    made = chunk().samples([("app/Sort", name, "()V"), "java/util/Arrays.sort"], 600)
    saved(tmp_path, made, "-it's $(touch made).jfr")
    lines = ijen("view", "findings", "--", "-it's $(touch made).jfr", cwd=tmp_path).stdout
    (command,) = [line for line in lines.splitlines() if line.lstrip().startswith("ijen")]
    assert "java.util.Arrays.sort" in paste(ijen, command, tmp_path).stdout
    assert not (tmp_path / "made").exists()


def test_an_input_that_cannot_be_read_again_is_not_named(ijen):
    made = chunk().samples("app/Sort.bubble", 600)
    (row,) = ijen.view("findings", "-", "--to", "9s", input=bytes(made))
    assert row["command"].startswith("ijen view tree FILE ") and "--to 9s" in row["command"]


@pytest.mark.parametrize("path", machine.corpus_files("jfr"))
def test_other_projects_recordings(ijen, tmp_path, path):
    rows = ijen.view("findings", path)
    for row in rows:
        assert (row["site"] or "") in paste(ijen, row["command"], tmp_path).stdout
    if "full_gc" in path.name:
        assert [row["rule"] for row in rows] == ["gc-pressure"]
