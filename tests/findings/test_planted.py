"""Programs with planted faults: each is named once, with its endpoint and site, and no other."""

import os
import re
import subprocess
from types import SimpleNamespace

import pytest

from support import machine
from support.product import Ijen

# A crowded or throttled machine really has these, whatever the program does.
OF_THE_MACHINE = {"cpu-throttling", "long-safepoint", "gc-pressure"}

IN_THE_SHOP = [
    ("n-plus-one", "GET /orders/{id}", "shop.ItemDao.total"),
    ("huge-in-list", "GET /reports/{id}", "shop.ItemDao.total"),
    ("slow-statement", "GET /search/{id}", "shop.ItemDao.search"),
    ("exhausted-pool", "GET /exports/{id}", "shop.ItemDao.export"),
    ("slow-downstream", "GET /shipping/{id}", "shop.Shipping.quote"),
    ("contended-lock", "GET /checkout/{id}", "shop.Stock.reserve"),
    ("repeated-setup", "GET /newsletter/{id}", "shop.Addresses.isValid"),
    ("cpu-hot-spot", "GET /suggestions/{id}", "shop.Suggestions.closest"),
    ("heap-leak", "GET /carts/{id}", "shop.Carts.open"),
]

IN_THE_JOBS = [(rule, f"Faults$Jobs.{job}", f"Faults.{site}") for rule, job, site in [
    ("deadlock", "deadlock", "transfer"),
    ("contended-lock", "lock", "post"),
    ("contended-lock", "queueBehindLock", "reindex"),
    ("executor-queue", "queue", "resize"),
    ("cpu-hot-spot", "hot", "score"),
    ("repeated-setup", "regex", "validate"),
    ("repeated-setup", "format", "stamp"),
    ("exceptions-as-control-flow", "exceptions", "parse"),
    ("large-allocation", "large", "buffer"),
    ("heavy-allocation", "heavy", "join"),
    ("heap-leak", "leak", "remember"),
    ("native-leak", "nativeLeak", "pin"),
    ("tiny-io", "tiny", "audit"),
    ("fsync", "fsync", "journal"),
    ("slow-downstream", "downstream", "ask"),
]]


def named(rows, but=OF_THE_MACHINE):
    return sorted((row["rule"], row["endpoint"] or "", row["site"] or "") for row in rows
                  if row["rule"] not in but)


def only(rows, rule):
    (row,) = [row for row in rows if row["rule"] == rule]
    return row


def record_part(ijen, jvm, part, *options):
    jvm.read_line("ready")
    ijen("start", *options, jvm.pid)
    jvm.send(part)
    jvm.read_line("done", timeout=120)
    ijen("stop", "-f", jvm.cwd / "run.jfr", jvm.pid)
    return jvm.cwd / "run.jfr"


def assert_commands_show_their_sites(ijen, rows):
    for row in rows:
        shown = subprocess.run(["sh", "-c", row["command"]], capture_output=True, text=True,
                               env={"PATH": f"{ijen.path.parent}:{os.environ['PATH']}"}, check=True)
        assert (row["site"] or "") in shown.stdout, row["command"]


@pytest.fixture(scope="module")
def shop(any_jdk, workloads, tmp_path_factory):
    """The demo, recorded from launch."""
    folder = tmp_path_factory.mktemp("shop")
    ijen = Ijen(folder)
    ijen("record", "-f", "shop.jfr", "--", any_jdk.java, "-Xmx256m", "-jar",
         machine.BUILD / "demo" / "shop.jar", folder, 15)
    file = folder / "shop.jfr"
    return SimpleNamespace(file=file, rows=ijen.view("findings", file))


def test_each_fault_of_the_shop_once_and_none_for_its_busiest_page(ijen, shop):
    requests = {row["endpoint"]: row["requests"] for row in ijen.view("endpoints", shop.file)}
    assert requests["GET /products/{id}"] == 10 * requests["GET /orders/{id}"]
    assert named(shop.rows) == sorted(IN_THE_SHOP)


def test_the_evidence_is_what_the_shop_does(shop):
    repeats = only(shop.rows, "n-plus-one")
    assert "the same SELECT, run 200 times a request from shop.ItemDao.total" in repeats["summary"]
    assert repeats["advice"] == "Fetch them in one query."
    assert "2,000 items" in only(shop.rows, "huge-in-list")["summary"]
    assert "60 calls" in only(shop.rows, "slow-downstream")["summary"]
    assert "that shop.Stock.reserve holds" in only(shop.rows, "contended-lock")["summary"]


def test_the_shops_findings_top_its_report_and_lead_further(ijen, shop):
    report = ijen("report", shop.file, "--fail-on", "high", status=3).stdout
    places = [report.index(row["summary"]) for row in shop.rows]
    assert places == sorted(places) and places[-1] < report.index("by endpoint")
    assert "run 200 times a request" in ijen("report", shop.file, "-o", "html").stdout
    assert_commands_show_their_sites(ijen, shop.rows)


def test_a_selection_is_judged_by_itself(ijen, shop):
    assert named(ijen.view("findings", shop.file, "--endpoint", "/products/*"),
                 OF_THE_MACHINE | {"too-little-data"}) == []
    assert named(ijen.view("findings", shop.file, "--endpoint", "/orders/*")) == IN_THE_SHOP[:1]


@pytest.mark.jdks(8, 25)
def test_each_fault_of_the_jobs_once_when_attached(ijen, jdk, start_jvm):
    jvm = start_jvm(jdk, "Faults", options=["-Xms200m", "-Xmx200m", "-XX:+AlwaysPreTouch"])
    file = record_part(ijen, jvm, "serve", "-e", "default,nativemem", "--span", "Faults$Jobs.*")
    rows = ijen.view("findings", file)
    assert named(rows) == sorted(IN_THE_JOBS)
    assert rows[0]["rule"] == "deadlock"
    assert rows[0]["summary"].startswith("In Faults$Jobs.deadlock, 2 threads wait")

    by_job = {(row["endpoint"] or "").removeprefix("Faults$Jobs."): row for row in rows}
    waited_ns = int(jvm.stdout.split("truth lock ")[1].split()[0])
    assert by_job["lock"]["time_ns"] == pytest.approx(waited_ns, rel=0.2)
    assert by_job["large"]["bytes"] == pytest.approx(40 * 4 * 2**20, rel=0.2)
    assert "queue" in by_job["queueBehindLock"]["summary"].split("holds")[1]
    thrown = re.search(r"makes ([\d,]+) exceptions a request", by_job["exceptions"]["summary"])
    assert int(thrown[1].replace(",", "")) == pytest.approx(3000, rel=0.2)
    assert not any("healthy" in row["summary"] for row in rows)
    assert "500 a request from Faults.audit, of 1 B each" in by_job["tiny"]["summary"]
    assert_commands_show_their_sites(ijen, rows)


def test_an_idle_jvm_has_none(ijen, any_jdk, start_jvm):
    jvm = start_jvm(any_jdk, "Faults")
    jvm.read_line("ready")
    ijen("-d", 2, "-e", "all", "-f", jvm.cwd / "idle.jfr", jvm.pid)
    assert named(ijen.view("findings", jvm.cwd / "idle.jfr")) == []


def test_javac_has_none(ijen, any_jdk, tmp_path):
    sources = sorted((machine.ROOT / "tests" / "workloads").glob("*.java"))
    ijen("record", "-f", tmp_path / "run.jfr", "--", any_jdk.javac, "-encoding", "UTF-8", "-d",
         tmp_path, *sources)
    assert named(ijen.view("findings", tmp_path / "run.jfr")) == []


def test_a_hot_spot_outside_requests(ijen, any_jdk, start_jvm):
    file = record_part(ijen, start_jvm(any_jdk, "Faults"), "hot", "-e", "cpu")
    assert named(ijen.view("findings", file)) == [("cpu-hot-spot", "", "Faults.score")]


@pytest.mark.jdks(17)
def test_calls_of_system_gc_are_not_also_pressure(ijen, jdk, start_jvm):
    file = record_part(ijen, start_jvm(jdk, "Faults", options=["-XX:+UseSerialGC"]), "explicit")
    rows = ijen.view("findings", file)
    assert only(rows, "explicit-gc")["site"] == "Faults.tidyUp"
    assert "gc-pressure" not in [row["rule"] for row in rows]


def test_a_heap_that_is_too_small_even_without_the_jdks_recorder(ijen, any_jdk, start_jvm):
    jvm = start_jvm(any_jdk, "Faults", options=["-XX:+UseSerialGC", "-Xmx48m"])
    file = record_part(ijen, jvm, "churn", "--gentle", "-e", "jvm")
    pressure = only(ijen.view("findings", file), "gc-pressure")
    assert pressure["severity"] == "high" and pressure["time_ns"] > 10**9


@pytest.mark.jdks(21)
def test_pinning(ijen, jdk, start_jvm):
    jvm = start_jvm(jdk, "PinnedWaits", options=[ijen.agent_option("start,event=lock,file=run.jfr"),
                                                 "-Djdk.virtualThreadScheduler.parallelism=2"])
    assert jvm.wait() == 0
    rows = ijen.view("findings", jvm.cwd / "run.jfr")
    assert named(rows) == [("pinning", "", "PinnedWaits.inside")]
    assert_commands_show_their_sites(ijen, rows)
