"""The source `sql` at its limits, on a driver that does nothing."""

from types import SimpleNamespace

import pytest

from support.databases import start_store, tell
from support.product import Ijen


@pytest.fixture(scope="module")
def storm(any_jdk, tmp_path_factory):
    folder = tmp_path_factory.mktemp("storm")
    ijen = Ijen(folder)
    file = folder / "run.jfr"
    with start_store(any_jdk, folder, ["-Xmx128m", "-Xss400k"]) as store:
        tell(store, "Extremes prepare")
        ijen("start", "-e", "sql", "--span", "Extremes$Jobs.*", store.pid)
        tell(store, "Extremes overflow", "Extremes leak", "Extremes storm")
        ijen("stop", "-f", file, store.pid)
    jobs = {}
    for row in ijen.view("sql", file):
        job = jobs.setdefault((row["endpoint"] or "").rpartition(".")[2], {})
        job[row["statement"]] = job.get(row["statement"], 0) + row["calls"]
    return SimpleNamespace(file=file, jobs=jobs, quality=ijen.quality(file))


def test_megabyte_statements_keep_both_ends(ijen, storm):
    listed, wide, updated = sorted(ijen.view("sql", storm.file, "--endpoint", "huge"),
                                   key=lambda row: row["statement"])
    assert (listed["statement"], listed["longest_list"]) == (
        "SELECT a FROM t WHERE b IN (...) ORDER BY c", 400_000)
    assert updated["statement"] == "UPDATE t SET a = ? WHERE b = ?"
    assert wide["statement"].startswith("SELECT café, café")
    assert wide["statement"].endswith("café, z FROM wide") and len(wide["statement"]) < 4096
    assert b"hunter2" not in storm.file.read_bytes()


def test_broken_text_and_unknown_text(storm):
    assert storm.jobs["odd"] == {
        "SELECT \ufffdx, 😀, <b> FROM t WHERE a = ?": 1, "(text unknown)": 2}


def test_a_million_different_statements_are_all_counted_in_bounded_room(storm):
    assert sum(storm.jobs["numbered"].values()) == sum(storm.jobs["named"].values()) == 500_000
    assert storm.jobs["numbered"]["SELECT a FROM t?"] > 490_000
    assert storm.jobs["late"] == {"SELECT a FROM latecomer": 1}
    assert storm.jobs["named"]["(other)"] > 490_000
    assert "too many different statements" in storm.quality["sql"]
    assert storm.quality["agent_memory_bytes"] < 16 << 20
    assert storm.file.stat().st_size < 4 << 20


def test_a_thread_is_still_followed_after_its_stack_overflowed(storm):
    assert storm.jobs[""]["SELECT a FROM surface"] == storm.jobs[""]["SELECT a FROM leaked"] == 1


@pytest.fixture(scope="module")
def paged(any_jdk, tmp_path_factory):
    folder = tmp_path_factory.mktemp("paged")
    ijen = Ijen(folder)
    with start_store(any_jdk, folder) as store:
        tell(store, "Extremes prepare")
        ijen("start", "-e", "sql,exceptions", store.pid)
        truth = tell(store, "Paged rows", "Paged results", "Extremes wrap", "Extremes quote")
        ijen("stop", "-f", "run.jfr", store.pid)
    return SimpleNamespace(truth=truth, file=folder / "run.jfr",
                           rows={row["statement"]: row for row in ijen.view("sql", "run.jfr")})


@pytest.mark.parametrize("statement", ["SELECT a FROM longer", "SELECT a FROM streamed",
                                       "CALL several()"])
def test_waits_are_seen_among_quick_rows_and_between_results(paged, statement):
    row, truth = paged.rows[statement], paged.truth["waits", statement]
    assert (row["calls"], row["rows"]) == (truth.calls, truth.rows)
    assert 0.9 * truth.ns < row["fetch_ns"] < 1.1 * paged.truth["whole", statement].ns


def test_a_drivers_query_for_generated_keys_is_not_the_applications(paged):
    assert "SELECT last_key()" not in paged.rows


def test_a_statement_that_was_wrapped_after_it_was_prepared(paged):
    row = paged.rows["SELECT a FROM wrapped"]
    assert (row["site"], row["calls"], row["rows"]) == ("Extremes.wrap", 1, 1)


def test_a_vain_search_for_a_text_is_not_an_exception_of_the_applications(ijen, paged):
    assert paged.rows["(text unknown)"]["calls"] == 1
    assert [row for row in ijen.view("exceptions", paged.file)
            if row["site"] == "Extremes.wrap" and row["class"].endswith("Error")] == []


def test_double_quotes_hide_text_only_once_such_a_driver_is_used(paged):
    assert {text for text in paged.rows if "quoted" in text} == {
        'SELECT "a" FROM quoted', "SELECT ? AS quoted"}


def warnings(ijen, file):
    rows = ijen.view("quality", file)
    return " ".join(row["value"] for row in rows if row["metric"] == "warning")


def test_what_cannot_be_probed_is_said(ijen, any_jdk, tmp_path):
    with start_store(any_jdk, tmp_path) as store:
        tell(store, "Extremes prepare")
        for file in ("first.jfr", "second.jfr"):
            ijen("start", "-e", "sql", store.pid)
            tell(store, "Extremes inherit")
            ijen("stop", "-f", tmp_path / file, store.pid)
    assert "Extremes$Source.getConnection" in warnings(ijen, tmp_path / "first.jfr")
    assert "Extremes$Base" in warnings(ijen, tmp_path / "first.jfr")
    assert "Extremes$Base" not in warnings(ijen, tmp_path / "second.jfr")
    [row] = ijen.view("connections", tmp_path / "second.jfr")
    assert (row["pool"], row["calls"]) == ("Extremes$Source", 1)


def test_the_same_is_said_when_the_jvm_exits(ijen, any_jdk, tmp_path):
    agent = ijen.agent_option("start,event=sql,file=run.jfr")
    with start_store(any_jdk, tmp_path, [agent]) as store:
        tell(store, "Extremes inherit")
        store.send("quit")
        assert store.wait() == 0, store.stderr
    assert "Extremes$Base" in warnings(ijen, tmp_path / "run.jfr")


def test_a_dump_has_a_running_request_and_a_filter_holds(ijen, any_jdk, tmp_path):
    with start_store(any_jdk, tmp_path) as store:
        tell(store, "Extremes prepare")
        ijen("start", "-e", "sql", "--span", "Extremes$Jobs.*", "--filter", "lingerer", store.pid)
        tell(store, "Extremes beginLingering")
        ijen("dump", "-f", tmp_path / "dump.jfr", store.pid)
        tell(store, "Extremes endLingering")
        ijen("stop", "-f", tmp_path / "run.jfr", store.pid)
    for file, calls in (("dump.jfr", 3), ("run.jfr", 7)):
        [row] = ijen.view("sql", tmp_path / file)
        assert (row["endpoint"], row["site"], row["calls"]) == (
            "Extremes$Jobs.linger", "Extremes.run", calls)
