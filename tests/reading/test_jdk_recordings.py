"""Recordings by each JDK's own recorder, against the workload's answers and the JDK's reader."""

import collections
import datetime
import json
import re
import subprocess

import pytest

from support import machine

SETTINGS = {
    "ExecutionSample": {"period": "10 ms"}, "ActiveSetting": {}, "GCHeapSummary": {},
    "JavaMonitorEnter": {"threshold": "50 ms"},
    "FileWrite": {"threshold": "0 ms", "throttle": "off"},
    "JavaExceptionThrow": {"throttle": "off"}, "ObjectAllocationOutsideTLAB": {},
    "ObjectAllocationInNewTLAB": {}, "JVMInformation": {"period": "beginChunk"},
}


def settings_file(path):
    events = "".join(
        f'<event name="jdk.{event}">' + "".join(
            f'<setting name="{name}">{value}</setting>'
            for name, value in {"enabled": "true", "stackTrace": "true", **own}.items())
        + "</event>" for event, own in SETTINGS.items())
    path.write_text(f'<configuration version="2.0">{events}</configuration>')
    return path


@pytest.fixture(scope="module")
def recording(jdk, workloads, tmp_path_factory):
    folder = tmp_path_factory.mktemp("jdk-recording")
    option = f"-XX:StartFlightRecording=filename=run.jfr,settings={settings_file(folder / 's.jfc')}"
    subprocess.run(workloads.command(jdk, "Eventful", "written.bin", options=[option]), cwd=folder,
                   check=True, capture_output=True)
    return folder / "run.jfr"


def jdk_events(path, kinds):
    command = [machine.require_jdk(21).jfr, "print", "--json", "--stack-depth", "64", "--events",
               kinds, path]
    printed = subprocess.run(command, check=True, capture_output=True).stdout
    return [event["values"] for event in json.loads(printed)["recording"]["events"]]


def epoch_ns(text):
    seconds, fraction, zone = re.fullmatch(r"(.{19})\.?(\d*)(.*)", text).groups()
    moment = datetime.datetime.fromisoformat(seconds + zone.replace("Z", "+00:00"))
    return int(moment.timestamp()) * 10**9 + int(fraction.ljust(9, "0"))


def test_the_views_give_the_workloads_answers(ijen, recording):
    def row_of(view, site):
        return next(row for row in ijen.view(view, recording) if row["site"] == site)
    assert row_of("exceptions", "Eventful.refuse") == {"class": "Eventful$Refusal",
                                                       "site": "Eventful.refuse", "count": 40}
    write = row_of("io", "Eventful.write")
    assert [write[key] for key in ("kind", "op", "target", "ops", "bytes")] == [
        "file", "write", "written.bin", 25, 2500]
    lock = row_of("locks", "Eventful.enter")
    assert (lock["class"], lock["waits"]) == ("Eventful$Gate", 1) and lock["wait_ns"] > 190e6
    allocated = row_of("alloc", "Eventful.allocate")
    assert allocated["class"] == "byte[]"
    assert allocated["bytes"] == pytest.approx(400 << 20, rel=0.25)


def test_samples_and_nested_fields_agree_with_the_jdks_reader(ijen, recording):
    theirs = jdk_events(recording, "jdk.ExecutionSample,jdk.GCHeapSummary")
    leaves = collections.Counter(
        (top["method"]["name"], top["lineNumber"] if top["lineNumber"] > 0 else None)
        for event in theirs if "state" in event for top in event["stackTrace"]["frames"][:1])
    ours = collections.Counter()
    for row in ijen.view("lines", recording):
        assert row["self"] == row["self_samples"] * 10**7
        ours[row["method"], row["line"]] += row["self_samples"]
    assert +ours == leaves and leaves

    def heaps(events, time):
        return sorted((time(event["startTime"]), event["when"], event["heapUsed"],
                       event["heapSpace"]["committedSize"]) for event in events if "when" in event)
    printed = [row["values"] for row in ijen.rows("print", recording, "--event", "GCHeapSummary")]
    for own, their in zip(heaps(printed, int), heaps(theirs, epoch_ns), strict=True):
        assert abs(own[0] - their[0]) <= 1 and own[1:] == their[1:]


@pytest.mark.jdks(17, 25)
def test_a_chunk_cut_between_flushes_keeps_what_was_flushed(ijen, jdk, save, start_jvm, tmp_path):
    """The file of a JVM that is still running, and then each shorter copy of it."""
    options = ["-XX:StartFlightRecording=settings=profile",
               f"-XX:FlightRecorderOptions=repository={tmp_path / 'repository'}"]
    start_jvm(jdk, "Eventful", "written.bin", "stay", options=options).read_line("flushed")
    [live] = (tmp_path / "repository").glob("*/*.jfr")
    data = live.read_bytes()
    counts = []
    for end in range(len(data), 0, -len(data) // 25):
        result = ijen("view", "events", save(data[:end]), "--format", "json", status=None)
        assert result.returncode == 1 or end == len(data) or " lost" in result.stderr
        rows = json.loads(result.stdout)["rows"] if result.returncode == 0 else []
        counts.append(sum(row["count"] for row in rows))
    assert counts == sorted(counts, reverse=True) and len(set(counts)) > 2
