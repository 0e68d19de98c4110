"""The JDK's events in ijen's file, against what the workload did and as the JDK's `jfr` reads
them."""

import os
import shlex
import signal
import subprocess
import time
import types

import pytest

from support.happenings import ask, await_event, counts, millis, printed

SECRETS = ["variable-hush", "property-hush", "argument-hush", "second-word", "child-hush",
           "url-hush", "options-hush"]


@pytest.fixture(scope="module")
def launched(ijen, jdk, workloads, tmp_path_factory):
    """From launch to System.exit, with a type that is new in the last moment."""
    folder = tmp_path_factory.mktemp("launched")
    options = [ijen.agent_option("start,event=cpu,event=jvm,file=run.jfr"), "-XX:+UseSerialGC",
               "-XX:TieredStopAtLevel=1", "-Ddb.password=property-hush", "-Dshop.city=Kyoto",
               f"-Djava.io.tmpdir={folder}"]
    variables = {"API_TOKEN": "variable-hush", "SHOP_URL": "db://ann:url-hush@localhost/shop",
                 "SHOP_OPTS": "-Xmx1g -DclientSecret=options-hush -Dsize=3"}
    with workloads.start(jdk, "Happenings", "--password", "argument-hush second-word", "plain",
                         cwd=folder, options=options, env=variables) as jvm:
        jvm.read_line("ready")
        before = int(ask(jvm, "order 5 20"))
        after = int(ask(jvm, "gc", "gc", "gc"))
        ask(jvm, "thread clerk", "spawn true --api-key=child-hush variable-hush -v", "burn 100",
            "refund")
        jvm.send("exit")
        assert jvm.wait() == 0
    assert all(line.startswith(("ready", "done")) for line in jvm.stdout.splitlines())
    assert jvm.stderr == ""
    path = folder / "run.jfr"
    return types.SimpleNamespace(path=path, before=before, after=after, events=printed(
        jdk, path, "shop.Order", "shop.Refund", "jdk.GarbageCollection", "jdk.ThreadStart",
        "jdk.ProcessStart", "jdk.JVMInformation", "jdk.InitialEnvironmentVariable",
        "jdk.InitialSystemProperty", "jdk.SafepointBegin", "jdk.ExecutionSample"))


def test_custom_events_keep_their_values_and_their_time(launched):
    orders = launched.events["shop.Order"]
    assert [(order["number"], order["price"]) for order in orders] == [
        (n, n + 0.25) for n in range(5)]
    ends = [order["millis"] for order in orders[1:]] + [launched.before]
    for order, end in zip(orders, ends):
        assert order["millis"] - 2 <= millis(order) <= end - 20 + 3
        assert order["customer"].startswith("a customer with a long name, Zo")
        assert order["kind"]["name"] == "Happenings"
        assert order["clerk"]["javaName"] == order["eventThread"]["javaName"] == "main"
        assert [frame["method"]["name"] for frame in order["stackTrace"]["frames"]] == [
            "order", "obey", "main"]
    assert [refund["granted"] for refund in launched.events["shop.Refund"]] == [True]


def test_the_jvms_events_are_there_beside_the_samples(ijen, jdk, launched):
    events = launched.events
    asked = [gc for gc in events["jdk.GarbageCollection"] if gc["cause"] == "System.gc()"]
    assert len(asked) == 3
    assert all(launched.before - 2 <= millis(gc) <= launched.after + 3 for gc in asked)
    assert len(events["jdk.SafepointBegin"]) >= 3 and events["jdk.ExecutionSample"]
    assert "clerk" in [start["thread"]["javaName"] for start in events["jdk.ThreadStart"]]
    summary = subprocess.run([jdk.jfr, "summary", launched.path], capture_output=True, text=True,
                             check=True).stdout
    listed = {words[0]: int(words[1]) for words in map(str.split, summary.splitlines())
              if len(words) == 3 and words[0].startswith(("shop.", "ijen.", "jdk.G"))}
    ours = counts(ijen, launched.path)
    assert listed == {name: ours[name] for name in listed} and listed["shop.Order"] == 5
    assert os.listdir(launched.path.parent) == ["run.jfr"]


def test_secrets_do_not_reach_the_file(jdk, launched):
    data = launched.path.read_bytes()
    assert [secret for secret in SECRETS if secret.encode() in data] == []
    events = launched.events
    values = {event["key"]: event["value"] for event in
              events["jdk.InitialEnvironmentVariable"] + events["jdk.InitialSystemProperty"]}
    assert values["API_TOKEN"] == values["db.password"] == "[redacted]"
    assert values["SHOP_URL"] == "db://ann:[redacted]@localhost/shop"
    assert values["SHOP_OPTS"] == "-Xmx1g -DclientSecret=[redacted] -Dsize=3"
    assert values["shop.city"] == "Kyoto"
    [about] = events["jdk.JVMInformation"]
    assert about["javaArguments"] == "Happenings --password [redacted] plain"
    assert "-Ddb.password=[redacted] -Dshop.city=Kyoto" in about["jvmArguments"]
    assert [start["command"] for start in events["jdk.ProcessStart"]] == (
        ["true --api-key=[redacted] [redacted] -v"] if jdk.version >= 17 else [])


@pytest.mark.jdks(21)
def test_other_readers_take_the_file(jdk, launched, tmp_path):
    table = subprocess.run([jdk.jfr, "view", "gc", launched.path], capture_output=True, text=True,
                           check=True).stdout
    assert table.count("Old Garbage Collection") == 3
    if "ASPROF_HOME" in os.environ:
        subprocess.run([os.environ["ASPROF_HOME"] + "/bin/jfrconv", "-o", "collapsed",
                        launched.path, tmp_path / "stacks.txt"], check=True)
        assert "Happenings.burn" in (tmp_path / "stacks.txt").read_text()


def test_attached_through_dump_and_stop_and_beside_another_recording(ijen, jdk, happenings,
                                                                     tmp_path):
    jvm = happenings(jdk=jdk)
    ask(jvm, "order 2 0")
    ijen("start", "-e", "jvm", "-f", tmp_path / "run.jfr", jvm.pid)
    ask(jvm, "order 3 0")
    ijen("dump", "-f", tmp_path / "dump.jfr", jvm.pid)
    ask(jvm, "order 4 0", "begin disk", "order 5 0", "write out.txt")
    ijen("dump", "-f", tmp_path / "beside.jfr", jvm.pid)
    ask(jvm, "order 1 0", "end theirs.jfr", "order 6 0")
    ijen("stop", jvm.pid)
    assert ask(jvm, "order 7 0", "recordings") == ""
    assert counts(ijen, tmp_path / "dump.jfr")["shop.Order"] == 3
    assert counts(ijen, tmp_path / "beside.jfr")["shop.Order"] == 12
    ours = printed(jdk, tmp_path / "run.jfr", "shop.Order", "jdk.FileWrite", "jdk.OSInformation")
    assert [order["number"] for order in ours["shop.Order"]] == list(range(2, 21))
    assert not ours["jdk.FileWrite"] and len(ours["jdk.OSInformation"]) == 1
    assert counts(ijen, tmp_path / "theirs.jfr")["shop.Order"] == 6
    assert "out.txt" in [row["path"] for row in ijen.view("files", tmp_path / "theirs.jfr")]
    assert len(ijen.view("jvm-info", tmp_path / "run.jfr")) == 1


@pytest.mark.jdks(11, 25)
def test_a_recording_from_the_command_line_is_undisturbed(ijen, jdk, happenings, tmp_path):
    jvm = happenings(ijen.agent_option("start,event=jvm,file=run.jfr"),
                     "-XX:StartFlightRecording=filename=theirs.jfr,settings=profile", jdk=jdk)
    ask(jvm, "order 4 0", "burn 300", "gc")
    jvm.send("exit")
    assert jvm.wait() == 0
    ours, theirs = counts(ijen, tmp_path / "run.jfr"), counts(ijen, tmp_path / "theirs.jfr")
    assert ours["shop.Order"] == theirs["shop.Order"] == 4
    assert ours["jdk.GarbageCollection"] > 0 and theirs["jdk.ActiveSetting"] > 0
    for name in ("jdk.ExecutionSample", "jdk.NativeMethodSample", "jdk.ActiveSetting"):
        assert ours[name] == 0
    assert os.listdir(tmp_path / "tmp") == []


def test_a_recording_in_memory_keeps_its_events(ijen, happenings, tmp_path):
    jvm = happenings()
    ask(jvm, "begin memory", "order 3 0")
    ijen("start", "-e", "jvm", "-f", tmp_path / "run.jfr", jvm.pid)
    ask(jvm, "order 4 0")
    ijen("stop", jvm.pid)
    ask(jvm, "end theirs.jfr")
    assert counts(ijen, tmp_path / "theirs.jfr")["shop.Order"] == 7
    assert "disk=false" in ijen.quality(tmp_path / "run.jfr")["jvm_events"]


@pytest.mark.jdks(8, 21)
def test_a_killed_jvm_leaves_its_events_and_no_litter(ijen, jdk, happenings, tmp_path):
    """With the default sources, for which the first custom event starts the JDK's recorder."""
    jvm = happenings(ijen.agent_option("start,file=run.jfr"), jdk=jdk)
    ask(jvm, "order 3 0")
    await_event(ijen, tmp_path / "run.jfr", "shop.Order", 3)
    jvm.signal(signal.SIGKILL)
    jvm.wait()
    assert counts(ijen, tmp_path / "run.jfr")["shop.Order"] == 3
    assert os.listdir(tmp_path / "tmp") == []


@pytest.mark.jdks(11, 21)
def test_halt_keeps_the_last_events(ijen, jdk, happenings, tmp_path):
    jvm = happenings(ijen.agent_option("start,event=jvm,no-redact,file=run.jfr"),
                     "-Dpassword=property-hush", jdk=jdk)
    ask(jvm, "order 3 0")
    jvm.send("halt")
    assert jvm.wait() == 0
    assert counts(ijen, tmp_path / "run.jfr")["shop.Order"] == 3
    assert b"property-hush" in (tmp_path / "run.jfr").read_bytes()
    assert sorted(os.listdir(tmp_path)) == ["run.jfr", "tmp"]


def test_a_storm_is_cut_and_counted(ijen, happenings, tmp_path):
    jvm = happenings(ijen.agent_option("start,file=run.jfr"))
    ask(jvm, "order 100000 0")
    jvm.send("exit")
    assert jvm.wait() == 0
    path = tmp_path / "run.jfr"
    left_out = {row["type"]: row["count"] for row in ijen.view("left-out", path)}
    assert counts(ijen, path)["shop.Order"] + left_out["shop.Order"] == 100000
    assert path.stat().st_size < 2 << 20
    assert "shop.Order" in ijen("report", path).stdout + ijen("report", path).stderr


@pytest.mark.soak
def test_a_flood_is_switched_off_and_leaves_no_file(ijen, jdk, happenings, tmp_path):
    """It outgrows a chunk, for which the JDK would turn to its repository on disk."""
    jvm = happenings(ijen.agent_option("start,file=run.jfr"),
                     "-XX:FlightRecorderOptions=maxchunksize=1M", jdk=jdk)
    path = tmp_path / "run.jfr"
    deadline = time.monotonic() + 40
    while "switched off" not in ijen("view", "quality", path, "--format", "json").stdout:
        assert time.monotonic() < deadline
        ask(jvm, "order 500000 0")
    ask(jvm, "refund")
    await_event(ijen, path, "shop.Refund")
    assert list((tmp_path / "tmp").iterdir()) == []
    assert path.stat().st_size < 3 << 20


def test_the_jvms_of_one_command_keep_their_own_events(ijen, any_jdk, workloads, tmp_path):
    java = shlex.join(workloads.command(any_jdk, "Happenings", options=["-XX:TieredStopAtLevel=1"]))
    path = tmp_path / "run.jfr"
    ijen("record", "-e", "jvm", "-f", path, "--", "sh", "-c",
         f"echo order 2 0 | {java}; echo order 3 0 | {java}")
    orders = printed(any_jdk, path, "shop.Order")["shop.Order"]
    assert [order["number"] for order in orders] == [0, 1, 0, 1, 2]
    assert all(order["millis"] - 2 <= millis(order) < order["millis"] + 5000 for order in orders)
    assert len(ijen.view("jvm-info", path)) == 2
    assert ijen("report", path).stderr == ""
