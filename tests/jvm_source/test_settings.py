"""--set, --settings and `ijen list`."""

import pytest

from support.happenings import ask, counts

SETTINGS = """<?xml version="1.0" encoding="UTF-8"?>
<configuration version="2.0" label="Shop">
  <event name="jdk.ThreadStart">
    <setting name="enabled">true</setting>
    <setting name="stackTrace" control="stacks">false</setting>
  </event>
  <event name="shop.Order">
    <setting name="threshold">
      150 ms
    </setting>
  </event>
  <event name="shop.Refund"><setting name="enabled">FALSE</setting></event>
  <event name="jdk.ExecutionSample"><setting name="period">20 ms</setting></event>
  <event name="jdk.FileRead"><setting name="threshold">3 ms</setting></event>
  <event name="jdk.FromTheFuture"><setting name="colour">red</setting></event>
  <control><text name="stacks">ignored</text></control>
</configuration>
"""


def listed(ijen, *arguments):
    return {row["event"]: row for row in ijen.rows("list", *arguments)}


@pytest.mark.parametrize("arguments, words", [
    (["--set", "jdk.ClasLoad#enabled=true"], "did you mean 'jdk.ClassLoad'"),
    (["--set", "lok#enabled=true"], "did you mean 'lock'"),
    (["--set", "lock#period=1s"], "choose from enabled, stackTrace, threshold"),
    (["--set", "jdk.CPULoad#threshold=1s"], "choose from enabled, period"),
    (["--set", "shop.Order#treshold=1s"], "choose from enabled, stackTrace, threshold"),
    (["--set", "jdk.ClassLoad#enabled=yes"], "give true or false"),
    (["--set", "jdk.ClassLoad#threshold=soon"], "a time such as 10ms"),
    (["--set", "jdk.CPULoad#period=often"], "everyChunk"),
    (["--set", "cpu#interval=1ns"], "too short"),
    (["--set", "alloc#interval=1ms"], "the interval of alloc"),
    (["--set", "jdk.ClassLoad=true"], "write EVENT#SETTING=VALUE"),
    (["-e", "cpu", "--set", "cpu#enabled=false"], "every source off"),
    (["--settings", "fast"], "choose default, profile"),
    (["--settings", "missing.jfc"], "missing.jfc"),
])
def test_a_bad_setting_is_refused_before_anything_starts(ijen, tmp_path, arguments, words):
    done = ijen("record", *arguments, "--", "touch", "started", status=2, cwd=tmp_path)
    assert words in done.stderr and not (tmp_path / "started").exists()


@pytest.mark.parametrize("text, words", [
    (SETTINGS.replace("</configuration>", ""), "line 18"),
    (SETTINGS.replace("configuration", "settings"), "<configuration>"),
    (SETTINGS.replace(' name="shop.Order"', ""), "line 7"),
    (SETTINGS.replace("150 ms", "long"), "shop.Order#threshold cannot be 'long'"),
])
def test_a_bad_file_is_refused(ijen, tmp_path, text, words):
    (tmp_path / "bad.jfc").write_text(text)
    assert words in ijen("list", "--settings", tmp_path / "bad.jfc", status=2).stderr


def test_list_shows_what_the_settings_would_give(ijen, tmp_path):
    usual, detailed = listed(ijen), listed(ijen, "--settings", "profile")
    assert usual["cpu"]["enabled"] and not usual["nativemem"]["enabled"]
    assert usual["jdk.GarbageCollection"]["enabled"] and not usual["jdk.SocketRead"]["enabled"]
    assert not usual["jdk.MetaspaceSummary"]["enabled"]
    assert detailed["jdk.MetaspaceSummary"]["enabled"]
    (tmp_path / "shop.jfc").write_bytes(("\n" + SETTINGS).replace("\n", "\r\n").encode())
    rows = listed(ijen, "--set", "shop.Order#threshold=1.5s", "--settings", tmp_path / "shop.jfc",
                  "--set", "wall#enabled=false", "--set", "alloc#stackTrace=false")
    assert "threshold=1500 ms" in rows["shop.Order"]["settings"]
    assert "interval=20.0 ms" in rows["cpu"]["settings"]
    assert "threshold=3.00 ms" in rows["io"]["settings"]
    assert "stackTrace=false" in rows["alloc"]["settings"]
    assert not rows["wall"]["enabled"] and not rows["jdk.GarbageCollection"]["enabled"]


def test_the_list_of_events_is_the_jdks(ijen, jdk, happenings):
    jvm = happenings(jdk=jdk)
    theirs = {name: set(settings) - {"enabled"} for name, *settings in
              (item.split(",") for item in ask(jvm, "types").split(";")[:-1])}
    rows = listed(ijen, jvm.pid)
    ours = {name: {setting.split("=")[0] for setting in row["settings"].split(", ")}
            for name, row in rows.items() if row["source"] == "jvm" and name.startswith("jdk.")}
    assert set(theirs) <= set(rows)
    assert len(set(ours) - set(theirs)) <= 8  # Updates of a JDK add a few.
    assert [name for name in ours if not theirs.get(name, set()) <= ours[name]] == []
    for path in jdk.home.glob("**/lib/jfr/*.jfc"):
        assert listed(ijen, "--settings", path)["jdk.GCPhasePause"]["enabled"]


@pytest.mark.jdks(8, 25)
def test_the_agent_takes_a_file_and_settings(ijen, jdk, happenings, tmp_path):
    (tmp_path / "shop.jfc").write_text(SETTINGS)
    jvm = happenings(ijen.agent_option(
        "start,event=cpu,event=jvm,settings=shop.jfc,set=jdk.FileWrite#enabled=true,"
        "set=cpu#stackTrace=false,file=run.jfr"), jdk=jdk)
    ask(jvm, "order 2 160", "order 500 0", "refund", "thread clerk", "gc", "write out.txt",
        "burn 200")
    jvm.send("exit")
    assert jvm.wait() == 0
    path = tmp_path / "run.jfr"
    seen = counts(ijen, path)
    assert 2 <= seen["shop.Order"] < 10 and seen["shop.Refund"] == 0
    assert seen["jdk.GarbageCollection"] == 0 and seen["jdk.ThreadStart"] > 0
    assert "out.txt" in [row["path"] for row in ijen.view("files", path)]
    assert ijen.rows("sql", path, 'SELECT DISTINCT cpuTime FROM "jdk.ExecutionSample"') == [
        {"cpuTime": 20_000_000}]
    assert "burn" not in ijen("convert", path, "-o", "collapsed").stdout


def test_the_agent_refuses_a_bad_file(ijen, start_jvm, any_jdk, tmp_path):
    (tmp_path / "bad.jfc").write_text(SETTINGS.replace("150 ms", "long"))
    jvm = start_jvm(any_jdk, "Happenings", options=[ijen.agent_option("start,settings=bad.jfc")])
    assert jvm.wait() != 0 and "cannot be 'long'" in jvm.stderr and "ready" not in jvm.stdout
