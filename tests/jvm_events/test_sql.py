"""`ijen sql` gives what the JDK's reader finds, and only reads."""

import collections
import os
import re
import shlex
import subprocess

import pytest


@pytest.fixture
def sql(ijen, one_recording):
    return lambda statement, *options: ijen.rows("sql", one_recording.path, statement, *options)


@pytest.fixture
def refusal(ijen, one_recording, tmp_path):
    return lambda statement: ijen("sql", one_recording.path, statement, status=2,
                                  cwd=tmp_path).stderr


@pytest.fixture
def collapsed(tmp_path):
    path = tmp_path / "stacks.collapsed"
    path.write_text("shop/Main.main;shop/Cart.add;java/util/HashMap.put 30\n"
                    "shop/Main.main;shop/Cart.add 12\nshop/Main.main;shop/Till.pay 8\n")
    return path


def test_fields_are_columns(ijen, recording):
    rows = ijen.rows("sql", recording.path, 'SELECT * FROM "jdk.GCHeapSummary" ORDER BY startTime')
    assert [(row["gcId"], row["when"], row["heapSpace.committedSize"], row["startTime"])
            for row in rows] == [
        (event["gcId"], event["when"], event["heapSpace"]["committedSize"],
         pytest.approx(event["startTime"], abs=10**8, rel=0))
        for event in recording.events("GCHeapSummary")]
    assert ijen.rows("sql", recording.path, """
        SELECT eventThread, previousOwner, monitorClass, duration, top_frame(stackTrace) AS top,
               "eventThread.javaThreadId" AS id
        FROM JavaMonitorEnter WHERE monitorClass LIKE '%Gate' ORDER BY startTime""") == [
        {"eventThread": f"contender-{number}", "previousOwner": "main",
         "monitorClass": "JvmEvents$Gate", "duration": pytest.approx(event["duration"], abs=2),
         "top": "JvmEvents.lambda$block$0", "id": event["eventThread"]["javaThreadId"]}
        for number, event in enumerate(event for event in recording.events("JavaMonitorEnter")
                                       if event["monitorClass"]["name"].endswith("Gate"))]


def test_what_is_absent_is_null(sql):
    assert sql("SELECT DISTINCT pauseTarget FROM GCConfiguration") == [{"pauseTarget": None}]
    assert sql("SELECT DISTINCT stackTrace, site(stackTrace) AS site FROM ClassLoad") \
        == [{"stackTrace": None, "site": None}]
    assert sql("SELECT count(*) AS n FROM ObjectCount") == [{"n": 0}]


def test_stack_functions(sql):
    [row] = sql("""SELECT count(*) AS n, stackTrace, site(stackTrace) AS site,
                          stack_depth(stackTrace) AS depth, stack_frame(stackTrace, 1) AS caller,
                          stack_frame(stackTrace, 99) AS beyond, stack_text(stackTrace, ';') AS text
                   FROM FileWrite WHERE stack_contains(stackTrace, '*.useFile') GROUP BY 2""")
    frames = ["java.io.FileOutputStream.write", "JvmEvents.useFile", "JvmEvents.main"]
    assert row == {"n": 10, "stackTrace": "\n".join(frames), "site": frames[1], "depth": 3,
                   "caller": frames[1], "beyond": None, "text": ";".join(frames)}


def test_the_selection_applies(sql):
    count = "SELECT count(*) AS n FROM FileWrite"
    assert sql(count, "-I", "useFile") == [{"n": 10}]
    assert sql(count, "--thread", "contender-*") == [{"n": 0}]
    rows = sql("SELECT stack_frame(stackTrace, 1) AS f FROM FileWrite", "-I", "useFile", "--lines")
    assert re.fullmatch(r"JvmEvents.useFile:\d+", rows[0]["f"])


def test_joins(sql, one_recording):
    phases = one_recording.events("GCPhasePauseLevel1")
    by_collection = collections.Counter(event["gcId"] for event in phases)
    for condition in ("USING (gcId)",
                      "ON p.startTime BETWEEN g.startTime AND g.startTime + g.duration",
                      "ON p.gcId = CAST(g.gcId AS TEXT)"):
        assert {row["gcId"]: row["n"] for row in sql(f"""
            SELECT g.gcId, count(*) AS n FROM GarbageCollection g JOIN GCPhasePauseLevel1 p
            {condition} GROUP BY 1""")} == by_collection
    names = collections.Counter(event["name"] for event in phases)
    assert sql("""SELECT count(*) AS n FROM GCPhasePauseLevel1 a, GCPhasePauseLevel1 b
                  WHERE upper(a.name) = b.name COLLATE NOCASE""") \
        == [{"n": sum(n * n for n in names.values())}]


def test_text_meets_numbers_as_in_any_table(sql, any_jdk):
    """Against a REAL column, the text '17' is the number 17.0."""
    assert {"key": "java.vm.specification.version"} in sql(f"""
        WITH n AS MATERIALIZED (SELECT CAST({any_jdk.version} AS REAL) AS x)
        SELECT key FROM n CROSS JOIN InitialSystemProperty WHERE value = x""")


def test_a_self_join_of_many_rows_ends(ijen, tmp_path):
    """Row against row, this would be 10^10 steps."""
    path = tmp_path / "many.collapsed"
    path.write_text("".join(f"main;f{i % 100} {i + 1}\n" for i in range(100_000)))
    assert ijen.rows("sql", path, """SELECT count(*) AS n FROM "collapsed.Stack" a
                     JOIN "collapsed.Stack" b ON a.samples = b.samples + 1""") == [{"n": 99_999}]


def test_collapsed_stacks(ijen, collapsed):
    assert ijen.rows("sql", collapsed, """
        SELECT site(stackTrace) AS site, sum(samples) AS n, max(startTime) AS time
        FROM samples GROUP BY 1 ORDER BY 2 DESC""") == [
        {"site": "shop.Cart.add", "n": 42, "time": None},
        {"site": "shop.Till.pay", "n": 8, "time": None}]


def test_tables_and_columns_are_listed(ijen, sql, one_recording):
    tables = {row["name"]: row["events"] for row in ijen.rows("sql", one_recording.path)}
    assert tables["jdk.GarbageCollection"] == one_recording.counted["collections"]
    assert sql("SELECT holds FROM columns WHERE type = 'jdk.FileRead' AND name = 'duration'") \
        == [{"holds": "INTEGER NANOSECONDS"}]


@pytest.mark.parametrize("statement, advice", [
    ('SELECT * FROM "jdk.ExecutionSampel"', 'did you mean "jdk.ExecutionSample"'),
    ('SELECT "sumOfPause" FROM GarbageCollection', 'did you mean "sumOfPauses"'),
    ("SELECT g.gcIdd FROM GarbageCollection g", 'did you mean "gcId"'),
    ("SELECT heapSpace.committedSize FROM GCHeapSummary", "in double quotes"),
    ("SELECT 1 FROM FileRead WHERE stackTrace LIKE '%main%'", "stack_contains"),
    ("SELECT top_frame(path) FROM FileRead", "takes a stack"),
    ("SELECT 1; SELECT 2", "one statement"),
    ("/* */", "empty"),
    ("SELEC 1", "syntax error"),
])
def test_a_mistake_gets_advice(refusal, statement, advice):
    assert advice in refusal(statement)


@pytest.mark.parametrize("statement", [
    "ATTACH 'made.db' AS other", "VACUUM INTO 'made.db'", "CREATE TABLE t (x)",
    "DELETE FROM tables", "DROP TABLE columns", "PRAGMA temp_store_directory = '.'",
    "UPDATE sqlite_master SET name = 'x'", "SELECT load_extension('made')",
])
def test_it_only_reads(refusal, statement, tmp_path):
    assert re.search("only be read|not authorized|may not be modified", refusal(statement))
    assert list(tmp_path.iterdir()) == []


def test_any_value_stays_valid_output(ijen, collapsed):
    assert ijen.rows("sql", collapsed, """SELECT 1 AS a, 2 AS a, CAST(x'41ff' AS TEXT) AS text,
                     x'0aff' AS blob, 1e999 AS huge, 0.25 AS real;""") == [
        {"a": 1, "a:2": 2, "text": "A\ufffd", "blob": "0AFF", "huge": None, "real": 0.25}]
    assert ijen("sql", collapsed, "SELECT '=1' AS f, NULL AS n, 12345 AS i", "--format",
                "csv").stdout == "f,n,i\n'=1,,12345\n"


def test_the_examples_in_the_manual(ijen, one_recording, pytestconfig, tmp_path):
    manual = (pytestconfig.rootpath / "docs" / "sql.md").read_text()
    examples = re.findall(r"```sh\n(.*?)```", manual, re.S)
    (tmp_path / "run.jfr").symlink_to(one_recording.path)
    assert len(examples) >= 5
    for example in examples:
        script = f'ijen() {{ {shlex.quote(os.fspath(ijen.path))} "$@" --format csv; }}\n{example}'
        result = subprocess.run(["sh", "-ec", script], cwd=tmp_path, text=True, capture_output=True)
        assert result.returncode == 0 and result.stdout.count("\n") > 1, example + result.stderr
