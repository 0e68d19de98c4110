"""The source `sql` on real drivers and pools, against a workload that counts its own calls."""

from types import SimpleNamespace

import pytest

from support import databases
from support.databases import DBCP, HIKARI, TOMCAT_POOL, start_store, tell
from support.product import Ijen

SPANS = "*$Jobs.*"
H2 = "jdbc:h2:mem:store;DB_CLOSE_ON_EXIT=FALSE"  # Closing would wait for the open connections.
DERBY = "jdbc:derby:memory:store;create=true"


@pytest.fixture(scope="module")
def postgres():
    with databases.postgres() as server:
        yield server


def job_of(row):
    return (row["endpoint"] or "").rpartition(".")[2]


def counts(ijen, file):
    """Calls, errors and rows by job and statement, as the workload gives them."""
    found = {}
    for row in ijen.view("sql", file) + ijen.view("connections", file):
        key = job_of(row), row.get("statement", "connection")
        found[key] = tuple(a + b for a, b in zip(
            found.get(key, (0, 0, 0)), (row["calls"], row["errors"], row.get("rows", 0))))
    return found


def assert_exact(ijen, file, truth):
    """Outside its jobs, the workload does not count what sets it up, nor connections."""
    expected = {key: sums[:3] for key, sums in truth.items() if key != ("", "connection")}
    assert {key: sums for key, sums in counts(ijen, file).items()
            if key[0] or key in expected} == expected
    for row in ijen.view("endpoints", file):
        calls = {text: sums.calls for (job, text), sums in truth.items() if job == job_of(row)}
        connections = calls.pop("connection", 0)
        assert (row["sql_calls"], row["connections"]) == (sum(calls.values()), connections)
    for text in (b"hunter2", b"918273645", b"are not recorded unless"):
        assert text not in file.read_bytes()


def record(ijen, store, file, *parts, options=("-e", "sql")):
    ijen("start", *options, "--span", SPANS, store.pid)
    truth = tell(store, *parts)
    ijen("stop", "-f", file, store.pid)
    return truth


def test_at_launch(ijen, jdk, tmp_path):
    agent = ijen.agent_option(f"start,event=sql,span={SPANS},file=run.jfr")
    with start_store(jdk, tmp_path, [agent]) as store:
        truth = tell(store, f"open {HIKARI} {H2 if jdk.version > 8 else DERBY}", "mixed")
        store.send("quit")
        assert store.wait() == 0, store.stderr
    assert_exact(ijen, tmp_path / "run.jfr", truth)


def test_attached_to_other_drivers_and_pools(ijen, jdk, postgres, tmp_path):
    """Each recording finds a statement prepared and connections pooled, and changes no result."""
    setups = [f"{HIKARI} {postgres.new_url()}", f"{DBCP} {H2 if jdk.version > 8 else DERBY}",
              f"{TOMCAT_POOL} jdbc:sqlite:file:store?mode=memory&cache=shared"]
    with start_store(jdk, tmp_path) as store:
        for setup in setups:
            tell(store, f"open {setup}")
            unprofiled = tell(store, "mixed")
            truth = record(ijen, store, tmp_path / "run.jfr", "mixed")
            assert truth.digest == unprofiled.digest
            assert_exact(ijen, tmp_path / "run.jfr", truth)


@pytest.fixture(scope="module", params=["h2", "postgres"])
def run(request, any_jdk, postgres, tmp_path_factory):
    """An attached recording of the default sources."""
    folder = tmp_path_factory.mktemp("store")
    file = folder / "run.jfr"
    with start_store(any_jdk, folder) as store:
        url = H2 if request.param == "h2" else postgres.new_url()
        tell(store, f"open {HIKARI} {url}", "mixed", "warm")
        truth = record(Ijen(folder), store, file, "mixed", "waits", "web",
                       options=("-e", "default"))
    return SimpleNamespace(file=file, truth=truth, database=request.param)


def row_of(ijen, view, run, job, *options):
    return ijen.view(view, run.file, "--endpoint", job, *options)[0]


def test_counts_are_exact_beside_the_other_sources(ijen, run):
    assert_exact(ijen, run.file, run.truth)
    assert all(row["site"].startswith("Store") for row in ijen.view("sql", run.file))


@pytest.mark.parametrize("job, statement", [("slow", "{? = call nap(?)}"),
                                            ("stream", "SELECT nap(?) FROM items")])
def test_statements_take_the_time_that_the_workload_measured(ijen, run, job, statement):
    row = row_of(ijen, "sql", run, job)
    assert row["total_ns"] == pytest.approx(run.truth[job, statement].ns, rel=0.1)
    assert row_of(ijen, "endpoints", run, job)["sql_ns"] == sum(
        row["total_ns"] for row in ijen.view("sql", run.file, "--endpoint", job))
    is_lazy = (job, run.database) == ("stream", "postgres")
    assert (row["fetch_ns"] > row["total_ns"] / 2) == is_lazy
    assert row["total_ns"] >= row["max_ns"] >= row["total_ns"] / row["calls"]


def test_the_wait_for_a_connection(ijen, run):
    row = row_of(ijen, "connections", run, "starve")
    assert (row["pool"], row["site"]) == (HIKARI, "Store.withConnection")
    assert row["total_ns"] == pytest.approx(run.truth["starve", "connection"].ns, rel=0.1)
    assert row_of(ijen, "endpoints", run, "starve")["connection_ns"] == row["total_ns"]
    assert row_of(ijen, "connections", run, "unpooled")["pool"].endswith(".Driver")


def test_many_calls_differ_from_one_long_list_through_the_same_stack(ijen, run):
    many, one = (row_of(ijen, "sql", run, job) for job in ("oneByOne", "allAtOnce"))
    assert (many["statement"], many["site"]) == (one["statement"], "Store.select")
    assert (many["per_request"], many["longest_list"], many["rows"]) == (60, 1, 300)
    assert (one["per_request"], one["longest_list"], one["rows"]) == (1, 60, 300)


def test_a_batch_is_one_call_and_has_its_entries_counted(ijen, run):
    rows = ijen.view("sql", run.file, "--endpoint", "write")
    assert {row["statement"]: row["batched"] for row in rows if row["batched"]} == {
        "INSERT INTO log VALUES (...)": 35, "DELETE FROM log WHERE id = ?": 15, "(mixed batch)": 10}


def test_a_story_has_its_statements_in_order(ijen, run):
    story = ijen.view("story", run.file, "--endpoint", "plain")
    assert [(row["what"], row["detail"].split(" WHERE")[0], row["count"], row["thread"])
            for row in story if row["what"] in ("sql", "connections")] == [
        ("connections", HIKARI, 1, "main"), ("sql", "SELECT name FROM items", 1, "main"),
        ("sql", "SELECT id FROM items", 1, "main"),
        ("sql", "UPDATE items SET price = price", 1, "main")]


def test_the_flame_graph_has_each_endpoints_own_stack(ijen, run):
    for job in ("oneByOne", "allAtOnce"):
        stacks = ijen("convert", run.file, "--profile", "sql", "--endpoint", job, "-o", "collapsed")
        lines = stacks.stdout.splitlines()
        assert lines and all(f"Jobs.{job};" in line for line in lines)
        assert all(";Store.select;SELECT" in line for line in lines)


def test_totals_stay_exact_when_few_requests_are_kept(ijen, any_jdk, tmp_path):
    file = tmp_path / "run.jfr"
    with start_store(any_jdk, tmp_path) as store:
        tell(store, f"open {HIKARI} {H2}")
        truth = record(ijen, store, file, "flood", options=("-e", "default"))
    assert_exact(ijen, file, truth)
    kept = ijen.view("requests", file)
    assert len(kept) < 45_000
    of_kept = ijen.view("sql", file, "--slower-than", "1ns")
    assert sum(row["calls"] for row in of_kept) == sum(row["sql_calls"] for row in kept)


@pytest.mark.jdks(21, 25)
def test_virtual_threads(ijen, jdk, postgres, tmp_path):
    file = tmp_path / "run.jfr"
    with start_store(jdk, tmp_path) as store:
        tell(store, f"open {HIKARI} {postgres.new_url()}")
        truth = record(ijen, store, file, "virtual")
    assert_exact(ijen, file, truth)
    sites = [row["site"] for row in ijen.view("sql", file, "--endpoint", "plain")]
    assert len(set(sites)) == len(sites) == 3


def test_hibernate(ijen, any_jdk, postgres, tmp_path):
    file = tmp_path / "run.jfr"
    with start_store(any_jdk, tmp_path) as store:
        tell(store, f"open {HIKARI} {postgres.new_url()}")
        unprofiled = tell(store, "Mapped run")
        truth = record(ijen, store, file, "Mapped run")
    assert truth.digest == unprofiled.digest
    assert_exact(ijen, file, truth)
    assert sorted((job_of(row), row["per_request"], "Mapped.countNotes" in row["site"]
                   or row["site"].startswith("Mapped.lambda$countNotes"))
                  for row in ijen.view("sql", file)) == [
        ("joined", 1, True), ("lazily", 1, True), ("lazily", 60, True)]
    assert "select [...] from log " in ijen("view", "sql", file).stdout
