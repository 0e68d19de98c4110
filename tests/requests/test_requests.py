"""Endpoints, single requests and their views, against a workload that measures itself."""

import subprocess
from types import SimpleNamespace

import pytest

from support.product import Ijen

SPANS = "Office$Jobs.*"


def run_part(jvm, part):
    jvm.send(part)
    lines = [line.split() for line in iter(lambda: jvm.read_line("").strip(), "done")]
    return {words[1]: int(words[2]) for words in lines if words[0] == "truth"}


def endpoints(ijen, *arguments):
    return {row["endpoint"].removeprefix("Office$Jobs."): row
            for row in ijen.view("endpoints", *arguments)}


def total(ijen, *arguments):
    return sum(row["weight"] for row in ijen.view("sites", *arguments))


def record(ijen, start_jvm, jdk, part, events):
    jvm = start_jvm(jdk, "Office", options=[ijen.agent_option(f"start,{events},file=run.jfr")])
    truth = run_part(jvm, part)
    jvm.send("quit")
    assert jvm.wait() == 0, jvm.stderr
    return jvm.cwd / "run.jfr", truth


@pytest.fixture(scope="module")
def office(any_jdk, workloads, tmp_path_factory):
    """An attached recording of the default sources, dumped once on the way."""
    folder = tmp_path_factory.mktemp("office")
    ijen = Ijen(folder)
    with workloads.start(any_jdk, "Office", cwd=folder) as jvm:
        jvm.read_line("ready")
        # Naming `wall` gives it the room to keep every stretch of a story apart.
        ijen("start", "-e", "default,wall", "--span", SPANS, jvm.pid)
        truth = run_part(jvm, "mixed") | run_part(jvm, "serve")
        ijen("dump", "-f", folder / "dump.jfr", jvm.pid)
        ijen("stop", "-f", folder / "run.jfr", jvm.pid)
    file = folder / "run.jfr"
    return SimpleNamespace(file=file, dump=folder / "dump.jfr", truth=truth,
                           rows=endpoints(ijen, file))


def test_counts_are_exact_and_nested_calls_count_once(ijen, office):
    counts = {"compute": 15, "lock": 300, "queue": 300, "read": 300, "fail": 7, "keep": 100,
              "lookUp": 100, "GET /shelves/{name}": 1, "POST /orders/{id}": 1,
              "PUT /mail/{id}": 1, "GET /stream/{id}": 0}
    assert {name: row["requests"] for name, row in office.rows.items()} == counts
    assert ({name: row["errors"] for name, row in office.rows.items() if row["errors"]}
            == {"fail": 7, "POST /orders/{id}": 1})
    ids = {row["id"] for row in ijen.view("requests", office.file)}
    assert len(ids) == sum(counts.values()) + 1
    assert (office.truth["nested"], office.truth["left"]) == (0, 0)


@pytest.mark.parametrize("endpoint, column", [
    ("compute", "cpu_ns"), ("lock", "lock_ns"), ("read", "io_ns"), ("queue", "queue_ns")])
def test_each_endpoint_has_the_time_that_it_measured(office, endpoint, column):
    truth = office.truth[f"{endpoint}.{column}"]
    assert office.rows[endpoint][column] == pytest.approx(truth, rel=0.1)
    if column in ("io_ns", "queue_ns"):
        assert office.rows["lock"][column] < truth / 10


@pytest.mark.parametrize("file", ["file", "dump"])
@pytest.mark.parametrize("endpoint, method, name", [
    ("GET /shelves/{name}", "burnBeforeRoute", "late"),
    ("PUT /mail/{id}", "burnAfterwards", "outliving"),
    ("GET /stream/{id}", "burnForEver", "endless")])
def test_samples_find_their_endpoint_late(ijen, office, file, endpoint, method, name):
    file = getattr(office, file)
    sampled = total(ijen, file, "-I", method)
    assert total(ijen, file, "-I", method, "--endpoint", endpoint) == sampled > 0
    assert (endpoints(ijen, file)[endpoint]["cpu_ns"]
            == pytest.approx(office.truth[f"{name}.cpu_ns"], rel=0.25))


@pytest.mark.parametrize("profile, endpoint, frame", [
    ("wall", "lookUp", "Office$Cache.rest"), ("lock", "lock", "Office$Jobs.lock"),
    ("io", "read", "Office$Jobs.read"), ("alloc", "keep", "Office$Jobs.keep"),
    ("live", "keep", "Office$Jobs.keep")])
def test_every_profile_leads_to_the_endpoint(ijen, office, profile, endpoint, frame):
    selection = (office.file, "--profile", profile, "-I", frame)
    assert total(ijen, *selection, "--endpoint", endpoint) >= 0.95 * total(ijen, *selection) > 0
    assert total(ijen, *selection, "--endpoint", "compute") == 0


def test_a_request_has_its_status_labels_and_trace_id(ijen, office):
    [late] = ijen.view("requests", office.file, "--request", "4bf92f3577b34da6a3ce929d0e0e4736")
    assert (late["endpoint"], late["status"], late["labels"]) == (
        "GET /shelves/{name}", 201, "plan=free tenant=acme")
    [moved] = ijen.view("requests", office.file, "--endpoint", "/orders/*")
    assert (moved["status"], moved["outcome"], moved["sql_ns"], moved["sql_calls"]) == (
        503, "failed", 5000, 2)
    assert b"token=secret" not in office.file.read_bytes()


def test_a_story_tells_of_io_once(ijen, office):
    operations, sampled = set(), set()
    for request in ijen.view("requests", office.file, "--endpoint", "read")[:25]:
        for row in ijen.view("story", office.file, "--request", request["id"]):
            if row["what"] == "io":
                (operations if row["detail"] else sampled).add((request["id"], row["site"]))
    assert operations and not operations & sampled


def test_the_story_of_a_slow_request(ijen, office):
    [slow] = ijen.view("requests", office.file, "--endpoint", "lookUp", "--slower-than", "750ms")
    story = ijen.view("story", office.file, "--request", slow["id"])
    steps = [(row["what"], row["site"]) for row in story]
    assert ("gc", None) in steps[steps.index(("cpu", "Office.burn")):]
    rest = sum(row["duration_ns"] for row in story if row["site"] == "Office$Cache.rest")
    assert rest == pytest.approx(600e6, rel=0.4)
    assert story[-1]["at_ns"] == slow["duration_ns"]
    assert story == ijen.view("story", office.file, "--endpoint", "lookUp")
    stacks = ijen("convert", office.file, "-o", "collapsed", "--request", slow["id"]).stdout
    assert "Cache.refill" in stacks and "Jobs.compute" not in stacks
    assert f"Request {slow['id']}" in ijen("report", office.file, "--request", slow["id"]).stdout


def test_what_the_slowest_do_that_the_median_does_not(ijen, office):
    rows = ijen.view("slowest", office.file, "--endpoint", "lookUp")
    sites = [(row["what"], row["site"]) for row in rows if row["site"]]
    assert ("sleep", "Office$Cache.rest") in sites and ("cpu", "Office.burn") in sites
    assert rows[0]["what"] == "duration" and rows[0]["extra_ns"] > 700e6


def test_the_report_and_the_jdk_show_them(ijen, any_jdk, office):
    assert "Office$Jobs.compute" in ijen("report", office.file).stdout.split("by endpoint")[1]
    printed = subprocess.run([any_jdk.jfr, "print", "--events", "ijen.Request", office.dump],
                             capture_output=True, text=True, check=True).stdout
    assert printed.count('endpoint = "Office$Jobs.lock"') >= 300


def test_mistakes_are_explained(ijen, office):
    assert "is no request" in ijen("view", "story", office.file, "--request", "x", status=2).stderr
    assert "has no request" in ijen("view", "methods", office.file, "--request", "999999").stderr
    assert "--gentle" in ijen("start", "--span", "A.b", "--gentle", "1", status=2).stderr


def test_a_rush_keeps_totals_exact_and_the_slow_and_failed(ijen, any_jdk, start_jvm):
    file, truth = record(ijen, start_jvm, any_jdk, "rush", "event=default")
    rows = endpoints(ijen, file)
    assert {name: (row["requests"], row["errors"], row["sql_calls"], row["sql_ns"])
            for name, row in rows.items()} == {
        "GET /items/{id}": (800_000, 0, 800_000, 2_400_000),
        "GET /goods/{sku}": (800_000, 16, 800_000, 2_400_000)}
    kept = ijen.view("requests", file)
    assert sum(row["status"] == 500 for row in kept) == 16
    assert sum(row["duration_ns"] >= 150e6 for row in kept) >= 16
    assert len(kept) < 20_000 and max(row["stands_for"] for row in kept) > 100
    assert all(row["p50_ns"] <= row["p99_ns"] < 150e6 for row in rows.values())
    assert 0.2 * truth["rush.cpu_ns"] < total(ijen, file, "--endpoint", "GET *")
    assert file.stat().st_size < 2 << 20


def test_hostile_traffic_stays_within_bounds(ijen, any_jdk, start_jvm):
    file, _ = record(ijen, start_jvm, any_jdk, "hostile", "http")
    rows = endpoints(ijen, file)
    assert len(rows) < 300 and max(map(len, rows)) < 200
    assert sum(row["requests"] for name, row in rows.items() if "/users/" in name) == 500_000
    assert rows["GET /users/{id}/cart"]["requests"] == 499_900
    assert rows["GET /afterwards/{n}"]["requests"] == 1
    quality = ijen.quality(file)
    assert rows["GET /never/{id}"]["requests"] == quality["requests_abandoned"] > 60_000
    assert quality["agent_memory_bytes"] < 32 << 20


@pytest.mark.jdks(8, 25)
def test_spans_end_with_the_recording_and_come_again(ijen, jdk, start_jvm, tmp_path):
    jvm = start_jvm(jdk, "Office")
    jvm.read_line("ready")
    for span, names in (("Jobs.fial", set()), ("Office$Jobs.fail", {"fail"})):
        ijen("start", "-e", "lock", "--span", span, jvm.pid)
        run_part(jvm, "failures")
        ijen("stop", "-f", tmp_path / "run.jfr", jvm.pid)
        run_part(jvm, "failures")
        rows = endpoints(ijen, tmp_path / "run.jfr")
        assert {name: (row["requests"], row["cpu_ns"]) for name, row in rows.items()} == {
            name: (7, None) for name in names}
        assert ("matched no method" in str(ijen.quality(tmp_path / "run.jfr"))) == (not names)
