"""ijen.jar and the C API, against a workload that knows what it told them."""

import json
import re
import shutil
import struct
import subprocess
import sys
from collections import Counter
from pathlib import Path

import pytest

from support import machine

JAR = machine.BUILD / "lib" / "ijen.jar"
LIBRARY = machine.BUILD / "workloads" / "lib" / "libcheckout.so"


class Till:
    def __init__(self, jvm):
        self.jvm, self.pid = jvm, jvm.pid
        jvm.read_line("ready")

    def ask(self, line):
        self.jvm.send(line)
        return self.jvm.read_line("= ")[2:]

    def do(self, *lines):
        for line in lines:
            assert self.ask(line) == "ok"

    def copies(self):
        return len(set(re.findall(r"/\S*(?:libijen|profiler)\S*\.so",
                                  Path(f"/proc/{self.pid}/maps").read_text())))

    def sessions(self):
        return sum(read_name(task) == "ijen session"
                   for task in Path(f"/proc/{self.pid}/task").iterdir())


def read_name(task):
    try:
        return (task / "comm").read_text().strip()
    except OSError:
        return None


@pytest.fixture
def start_till(start_process, workloads, tmp_path):
    """Its jar is by itself, as in an application's folder."""
    def start(jdk, *options):
        jar = shutil.copy(JAR, tmp_path)
        return Till(start_process([jdk.java, *options, "-cp",
                                   f"{machine.BUILD / 'workloads' / 'api'}:{jar}", "Till"]))
    return start


def endpoints(ijen, file):
    return {row["endpoint"]: (row["requests"], row["errors"])
            for row in ijen.view("endpoints", file)}


def counts(ijen, view, file, *keys, selection=()):
    total = Counter()
    for row in ijen.view(view, file, *selection):
        total[tuple(row[key] for key in keys)] += row["count"]
    return total


def jdk_events(jdk, file, name):
    printed = subprocess.run([jdk.jfr, "print", "--json", "--events", name, file], check=True,
                             capture_output=True, env={"JAVA_TOOL_OPTIONS": "-Dfile.encoding=UTF-8 "
                                                       "-Dstdout.encoding=UTF-8"}).stdout
    return [event["values"] for event in json.loads(printed)["recording"]["events"]]


def assert_has_sales(ijen, file, times=1):
    assert endpoints(ijen, file)["checkout"] == (30 * times, 3 * times)
    within = ("--endpoint", "checkout")
    assert counts(ijen, "steps", file, "name", "outcome", "site", selection=within) == {
        ("price", "ok", "Checkout.price"): 59 * times, ("price", "failed", "Checkout.price"): times}
    assert counts(ijen, "custom", file, "event", "site", selection=within) == {
        ("shop.Order", "Checkout.order"): 30 * times}


def test_the_jar_alone_starts_dumps_and_stops(ijen, jdk, start_till, tmp_path):
    (tmp_path / "tmp").mkdir()
    till = start_till(jdk, "-Xcheck:jni", f"-Djava.io.tmpdir={tmp_path / 'tmp'}")
    till.do("sell")
    assert (till.ask("isRecording"), till.copies()) == ("false", 0)
    start = "startVirtually" if jdk.version == 21 else "start"
    till.do(f"{start} event=cpu,interval=2ms,file=run.jfr", "sell", "dump a,b.jfr", "sell")
    assert till.ask("isRecording") == "true" and " is recording" in ijen("status", till.pid).stdout
    cpu_ns = int(till.ask("compute"))
    if jdk.version >= 21:
        till.do("sellVirtually")
    till.do("stop", "sell")
    assert till.ask("isRecording") == "false" and not list((tmp_path / "tmp").iterdir())
    assert "in native method" not in till.jvm.stdout and "JNI local refs" not in till.jvm.stdout

    file = tmp_path / "run.jfr"
    assert_has_sales(ijen, tmp_path / "a,b.jfr")
    assert_has_sales(ijen, file, times=2)
    [computed] = ijen.view("endpoints", file, "--endpoint", "compute")
    assert computed["cpu_ns"] == pytest.approx(cpu_ns, rel=0.1)
    if jdk.version >= 21:
        assert counts(ijen, "steps", file, "name", selection=("--endpoint", "virtual")) == {
            ("price",): 50}

    orders = jdk_events(jdk, file, "shop.Order")
    assert sorted((each["items"], each["total"], each["customer"]) for each in orders) == sorted(
        2 * [(items, items / 4, f"Zoë 😀 {items}") for items in range(30)])
    assert {order["stackTrace"]["frames"][0]["method"]["name"] for order in orders} == {"order"}
    requests = ijen.view("requests", file, "--endpoint", "checkout")
    labels = {request["id"]: request["labels"] for request in requests}
    assert all(labels[order["context"] >> 21] == f"cart=c{order['items']}" for order in orders)
    story = [(row["what"], row["detail"])
             for row in ijen.view("story", file, "--endpoint", "checkout")]
    assert ("steps", "price ok") in story and ("custom", "shop.Order") in story


def test_a_recording_from_outside_gets_even_the_first_span(ijen, jdk, start_till, tmp_path):
    """The jar's classes are loaded during the first recording, and before the second."""
    till = start_till(jdk, ijen.agent_option("start,event=cpu,file=launch.jfr"))
    till.do("sell", "open")
    ijen("stop", till.pid)
    assert till.ask("isRecording") == "false"
    ijen("start", "-e", "lock", till.pid)
    till.do("close", "sell", "elsewhere sell", "elsewhere stop again.jfr")
    assert_has_sales(ijen, tmp_path / "launch.jfr")
    assert_has_sales(ijen, tmp_path / "again.jfr", times=2)
    assert set(endpoints(ijen, tmp_path / "again.jfr")) == {"checkout"}
    assert ("longStep",) not in counts(ijen, "steps", tmp_path / "again.jfr", "name")
    assert till.copies() == 1 and till.jvm.stderr == ""


@pytest.mark.jdks(17)
def test_no_class_changes_until_the_jar_is_used(ijen, jdk, start_till, tmp_path):
    log = tmp_path / "changed.log"
    till = start_till(jdk, f"-Xlog:redefine+class+load:file={log}",
                      ijen.agent_option("start,event=cpu"))
    ijen("stop", "-f", tmp_path / "plain.jfr", till.pid)
    till.do("start event=cpu,gentle", "sell", "stop gentle.jfr")
    assert log.read_text() == ""
    till.do("start event=cpu", "stop used.jfr")
    assert "ThreadPoolExecutor" in log.read_text()


@pytest.mark.jdks(8, 25)
def test_an_attach_finds_the_jar_and_the_c_api(ijen, jdk, start_till, tmp_path):
    till = start_till(jdk)
    till.do("sell", f"load {LIBRARY}", "sellInC")
    assert till.sessions() == 0
    ijen("start", till.pid)
    till.do("sell", "sellInC")
    file = tmp_path / "run.jfr"
    ijen("stop", "-f", file, till.pid)
    assert_has_sales(ijen, file)
    assert endpoints(ijen, file) == {"checkout": (30, 3), "ship": (10, 1), "shipAside": (10, 1)}
    for endpoint in ("ship", "shipAside"):
        within = ("--endpoint", endpoint)
        assert counts(ijen, "steps", file, "name", selection=within) == {("weigh",): 10}
        assert counts(ijen, "custom", file, "event", selection=within) == {("shop.Parcel",): 10}
        assert {row["labels"] for row in ijen.view("requests", file, *within)} == {"from=c"}
    assert sorted((parcel["number"], parcel["kilos"], parcel["town"])
                  for parcel in jdk_events(jdk, file, "shop.Parcel")) == sorted(
        2 * [(number, number / 2, "Köln") for number in range(10)])


def test_only_the_first_copy_of_the_agent_works(ijen, any_jdk, start_till, tmp_path):
    till = start_till(any_jdk, f"-agentpath:{shutil.copy(ijen.agent, tmp_path / 'profiler.so')}")
    till.do("start event=api", "stop first.jfr", "elsewhere start event=api", f"load {LIBRARY}")
    assert "already running" in till.ask("startInC event=cpu")
    assert "already running" in ijen("start", till.pid, status=1).stderr
    till.do("sell", "elsewhere sell", "sellInC", "stopInC run.jfr")
    assert till.copies() > 1 and till.sessions() == 1
    assert_has_sales(ijen, tmp_path / "run.jfr", times=2)
    assert endpoints(ijen, tmp_path / "run.jfr")["ship"] == (10, 1)


@pytest.mark.jdks(8, 25)
def test_a_redeployed_application_leaves_nothing_behind(ijen, jdk, start_till, tmp_path):
    till = start_till(jdk)
    assert till.ask("elsewhere startInterrupted event=api") == "true"
    till.do("elsewhere sell", "elsewhere stop first.jfr", "redeploy", "elsewhere start event=api",
            "elsewhere sell", "redeploy", "elsewhere sell", "elsewhere stop second.jfr")
    assert till.copies() == 1
    assert_has_sales(ijen, tmp_path / "second.jfr", times=2)


def test_spans_that_are_closed_astray(ijen, any_jdk, start_till, tmp_path):
    till = start_till(any_jdk)
    till.do(f"load {LIBRARY}", "start event=api", "stray", "strayInC", "stop run.jfr")
    file = tmp_path / "run.jfr"
    assert endpoints(ijen, file) == dict.fromkeys(
        ("outer", "stranger", "next", "away", "awayInC"), (1, 0))
    assert counts(ijen, "steps", file, "name", selection=("--endpoint", "outer")) == {
        ("late",): 1, ("handed",): 1}
    assert ijen.rows("sql", file, 'SELECT context FROM "shop.Tick"') == [{"context": 0}] * 2


def test_dumps_of_a_quiet_recording_leave_no_gap_in_its_time(any_jdk, start_till, tmp_path):
    """Two chunks with one start would pass for copies, and a gap makes every rate too high."""
    till = start_till(any_jdk)
    till.do("start event=api,gentle", *["dump part.jfr"] * 2, "sell", "stop run.jfr")
    data, chunks = (tmp_path / "run.jfr").read_bytes(), []
    while data:
        size, _, _, _, duration, start = struct.unpack_from(">6q", data, 8)
        chunks.append((start, start + duration))
        data = data[size:]
    assert len(chunks) == 3
    for (start, end), (next_start, _) in zip(chunks, chunks[1:]):
        assert start < next_start <= end


def test_a_later_copy_hands_the_c_api_to_the_first(ijen, tmp_path):
    """ctypes opens each by its path, as Java's foreign function API does."""
    copy = shutil.copy(ijen.agent, tmp_path / "other.so")
    script = """if True:
        import ctypes, sys
        copies = [ctypes.CDLL(path) for path in sys.argv[1:]]
        for copy in copies:
            copy.ijen_event_type.restype = ctypes.c_void_p
        print(len({copy.ijen_event_type(b"a.B", None, None) for copy in copies}))
        error = ctypes.create_string_buffer(1024)
        copies[1].ijen_start(None, error)
        print(error.value.decode())"""
    printed = subprocess.run([sys.executable, "-c", script, ijen.agent, copy], check=True,
                             capture_output=True, text=True).stdout
    assert printed.splitlines() == ["1", "this process has no running JVM"]


def test_counts_stay_exact_in_a_storm_and_under_gentle(ijen, any_jdk, start_till, tmp_path):
    till = start_till(any_jdk)
    till.do(f"load {LIBRARY}", "startInC event=cpu,gentle", "storm", "stop run.jfr")
    file = tmp_path / "run.jfr"
    within = ("--endpoint", "storm")
    assert counts(ijen, "custom", file, "event", selection=within) == {("shop.Tick",): 200_000}
    assert counts(ijen, "steps", file, "name", selection=within) == {("price",): 200_000}
    assert file.stat().st_size < 2 << 20
    assert "probes_classes_retransformed" not in ijen.quality(file)
    till.do("start event=cpu,gentle", "burst 3000", "stop burst.jfr")
    assert ijen.rows("sql", tmp_path / "burst.jfr", 'SELECT sum(items) AS n FROM "shop.Order"') == [
        {"n": sum(range(3000))}]
    till.do("start event=cpu,set=api#enabled=false", "sell", "stop without.jfr")
    assert endpoints(ijen, tmp_path / "without.jfr") == {}


@pytest.mark.parametrize("cycles", [6, pytest.param(200, marks=pytest.mark.soak)])
@pytest.mark.jdks(8, 25)
def test_starts_and_stops_under_load_and_at_exit(ijen, jdk, cycles, start_till, tmp_path):
    till = start_till(jdk)
    till.jvm.send(f"churn {cycles}")
    assert till.jvm.read_line("= ", timeout=60 + cycles) == "= ok"
    till.do("sell")
    till.jvm.send("quit")
    assert till.jvm.wait() == 0 and "Exception" not in till.jvm.stderr
    for name in ("churn.jfr", "last.jfr"):
        assert endpoints(ijen, tmp_path / name)["checkout"] == (30, 3)
        assert counts(ijen, "custom", tmp_path / name, "event")["shop.Order",] == 30


def test_mistakes(ijen, any_jdk, start_till, tmp_path):
    till = start_till(any_jdk)
    for line, answer in (
            ("stop", "IllegalStateException: no recording is running"),
            ("start event=cpuu", "IllegalArgumentException: unknown event 'cpuu'"),
            ("start file=no/such/run.jfr", "IllegalStateException: cannot write"),
            ("start file=run.html", "write a .jfr file")):
        assert answer in till.ask(line)
    till.do(f"load {LIBRARY}")
    for name, fields in (("shop.1", []), ("shop.", []), ("shop.new", []), ("jdk.Mine", []),
                         ("a" * 128, []), ("a.B", ["int"]), ("a.B", ["a-b"]), ("a.B", ["x", "x"]),
                         ("a.B", ["x", "X"]), ("a.B", ["Event"]), ("profiler.Malloc", []),
                         ("a.B", ["stackTrace"]), ("a.B", [f"f{n}" for n in range(17)])):
        assert "IllegalArgumentException" in till.ask(" ".join(["define", name, *fields]))
        assert till.ask(f"defineInC {name} " + ",".join(f"{f}:long" for f in fields)) != "ok"
    assert "NAME:long" in till.ask("defineInC a.B x:int")
    assert "NAME:long" in till.ask("defineInC a.B x")

    till.do("misuse", "start event=api", "misuse", "stop run.jfr")
    file = tmp_path / "run.jfr"
    assert [(odd["a"], odd["c"]) for odd in jdk_events(any_jdk, file, "shop.Odd")] == [
        *[(-2**63, None)] * 3, (1, "x" * 256)]
    assert counts(ijen, "custom", file, "event") == {("shop.Odd",): 5}
    assert "two event types are named shop.Odd" in str(ijen.view("quality", file))
    assert endpoints(ijen, file) == {"(unnamed)": (1, 0)}
    assert [row["labels"] for row in ijen.view("requests", file)] == ["a_b=1 a=1 c_=1"]
    answers = [till.ask(f"defineInC many.T{n}") for n in range(256)]
    assert answers.count("ok") == 254 and "256 event types" in answers[-1]


def test_an_installed_jar_writes_other_formats(any_jdk, start_process, workloads, tmp_path):
    till = Till(start_process(
        [any_jdk.java, "-cp", f"{machine.BUILD / 'workloads' / 'api'}:{JAR}", "Till"]))
    till.do("start event=cpu,file=run.collapsed")
    till.ask("compute")
    till.do("stop")
    assert "Checkout.compute" in (tmp_path / "run.collapsed").read_text()
