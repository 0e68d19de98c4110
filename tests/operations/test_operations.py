"""JMS, JNDI, directory streams and child processes, against workloads with known counts."""

import subprocess
from collections import Counter

import pytest

from support import machine

CLASSES = machine.BUILD / "workloads" / "operations"
ACTIVEMQ = ":".join(f"/usr/share/java/{name}.jar" for name in (
    "activemq-broker", "activemq-client", "geronimo-jms_1.1_spec",
    "geronimo-j2ee-management-1.1-spec", "hawtbuf", "slf4j-api"))
SECRET = b"hunter2"
TYPES = "ijen.JmsOperation,ijen.JndiLookup,ijen.DirectoryStream,ijen.ChildProcess"


@pytest.fixture
def record(ijen, start_process, workloads, tmp_path):
    """Has a workload do its part while it is recorded. Gives the JVM, at its line `answer`."""
    def run(jdk, way, main, events, span, line, answer):
        agent = ijen.agent_option(f"start,event={events},span={span}")
        jvm = start_process([jdk.java, *[agent] * (way == "launch"), "-cp", f"{CLASSES}:{ACTIVEMQ}",
                             main])
        jvm.read_line("ready")
        if way == "attach":
            ijen("start", "-e", events, "--span", span, jvm.pid)
        jvm.send(line)
        jvm.read_line(answer)
        ijen("stop", "-f", tmp_path / "run.jfr", jvm.pid)
        return jvm, tmp_path / "run.jfr"
    return run


def totals(ijen, view, *arguments, by, column="count"):
    total = Counter()
    for row in ijen.view(view, *arguments):
        total[tuple(row[key] for key in by.split())] += row[column]
    return total


def measured(jvm, word):
    return next(int(line.split()[1]) for line in jvm.stdout.splitlines() if line.startswith(word))


@pytest.mark.parametrize("way", ["launch", "attach"])
def test_each_operation_counts_once_and_has_its_request(ijen, jdk, way, record):
    jvm, file = record(jdk, way, "Errands", "all", "Errands$Jobs.*", "errands", "done")
    within = (file, "--endpoint", "errands")
    assert totals(ijen, "jndi", *within, by="name outcome") == {
        ("jdbc/shop", "ok"): 6, ("missing", "failed"): 1, ("made://books/a", "ok"): 5,
        ("made://(hidden)", "ok"): 2, ("made:books", "ok"): 1, ("//books/a", "ok"): 1}
    assert {(row["path"], row["outcome"], row["site"]): (row["count"], row["entries"])
            for row in ijen.view("directory", *within) if row["site"] == "Errands.list"} == {
        ("shelf", "closed", "Errands.list"): (5, 19), ("shelf", "open", "Errands.list"): (1, 1)}
    assert totals(ijen, "process", *within, by="program outcome") == {
        ("true", "exit 0"): 3, ("sh", "exit 3"): 1, ("sleep", "exit 0"): 1,
        ("nowhere", "not started"): 1, ("KEY", "not started"): 1, ("cat", "running"): 1}
    slept = totals(ijen, "process", *within, by="program site", column="time_ns")
    assert 200e6 <= slept["sleep", "Errands.runChildren"] <= measured(jvm, "slept")
    assert totals(ijen, "jms", *within, by="op destination outcome") == {
        ("send", "queue://bells", "ok"): 4, ("listen", "queue://bells", "ok"): 4,
        ("send", "queue://letters", "ok"): 4, ("receive", "queue://letters", "ok"): 4,
        ("receive", "(unknown)", "empty"): 1}

    story = [(row["what"], row["detail"]) for row in ijen.view("story", *within)]
    places = [story.index(step) for step in (
        ("jndi", "missing failed"), ("directory", "shelf closed"), ("process", "sh exit 3"),
        ("jms", "send queue://bells ok"))]
    assert places == sorted(places)
    assert SECRET not in file.read_bytes()
    if way == "launch":
        printed = subprocess.run([jdk.jfr, "print", "--events", TYPES, file], check=True,
                                 capture_output=True, text=True).stdout
        assert printed.count("ijen.ChildProcess {") == 8 and 'name = "jdbc/shop"' in printed
    jvm.send("errands")
    jvm.read_line("done")


@pytest.mark.jdks(11, 25)
@pytest.mark.parametrize("way", ["launch", "attach"])
def test_activemq(ijen, jdk, way, record):
    jvm, file = record(jdk, way, "Warehouse", "jms", "Warehouse.trade", "go", "packed")
    assert totals(ijen, "jms", file, "--endpoint", "trade", by="op destination outcome") == {
        ("send", "queue://orders", "ok"): 20, ("send", "topic://news", "ok"): 6,
        ("send", "queue://returns", "ok"): 5, ("send", "queue://returns", "failed"): 1,
        ("send", "queue://(temporary)", "ok"): 3, ("receive", "queue://(temporary)", "ok"): 3,
        ("receive", "(unknown)", "empty"): 1}
    assert totals(ijen, "jms", file, by="op") == {("send",): 35, ("receive",): 4, ("listen",): 31}
    rows = {row["endpoint"]: row for row in ijen.view("endpoints", file)}
    assert {name: (row["requests"], row["errors"]) for name, row in rows.items()} == {
        "Warehouse.trade": (1, 0), "JMS queue://orders": (20, 2), "JMS topic://news": (6, 0),
        "JMS queue://returns": (5, 0)}
    packing_ns = rows["JMS queue://orders"]["total_ns"]
    assert measured(jvm, "packed") <= packing_ns <= measured(jvm, "elapsed")
    assert SECRET not in file.read_bytes()


def test_counts_stay_exact_in_a_storm(ijen, any_jdk, record):
    _, file = record(any_jdk, "attach", "Errands", "jndi,directory", "Errands$Jobs.*", "storm",
                     "done")
    assert totals(ijen, "jndi", file, by="outcome") == {("ok",): 50_000}
    assert totals(ijen, "jndi", file, by="name")["jdbc/shop",] == 25_000
    for column, count in (("count", 10_000), ("entries", 40_000)):
        assert totals(ijen, "directory", file, by="path", column=column) == {("shelf",): count}
    assert file.stat().st_size < 1 << 20


def test_they_are_not_in_the_default_set(ijen, any_jdk, record):
    _, file = record(any_jdk, "launch", "Errands", "default", "Errands$Jobs.*", "errands", "done")
    for view in ("jms", "jndi", "directory", "process"):
        assert ijen.view(view, file) == []
        told = ijen("view", view, file)
        assert f"-e {view}" in told.stdout + told.stderr
