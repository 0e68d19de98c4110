"""Other projects' recordings, in ../shared/corpus, against the results published with them."""

import collections
import json
import re

import pytest

from support import machine


def expected_of(path):
    return json.loads(path.with_name(path.name + ".expected.json").read_text())


@pytest.mark.parametrize("path", machine.corpus_files("jfr"))
def test_a_recording_has_its_expected_events_and_hot_methods(ijen, path):
    expected = expected_of(path)
    counts = {row["type"]: row["count"] for row in ijen.view("events", path)}
    assert counts == expected.get("events", counts) and counts
    # `jfr summary` mislabels the events of a second recorder, so it lacks some types.
    assert expected.get("summary_events", {}).items() <= counts.items()

    leaves = collections.Counter()
    for row in ijen.view("methods", path, "--event", "jdk.ExecutionSample"):
        leaves[".".join(filter(None, (row["class"], row["method"])))] += row["self_samples"]
    hottest = sorted((item for item in leaves.items() if item[1]), key=lambda i: (-i[1], i[0]))[:5]
    if "top_leaf" in expected:
        # ijen leaves out the address that makes a hidden class's name differ between runs.
        assert hottest == [(re.sub(r"\+0x\w+\.\d+", "", name), count)
                           for name, count in expected["top_leaf"]]


@pytest.mark.parametrize("path", machine.corpus_files("jfr") + machine.corpus_files("pprof"))
def test_every_event_prints_and_the_report_has_a_table(ijen, path):
    total = sum(row["count"] for row in ijen.view("events", path))
    printed = ijen("print", path, "--format", "json", "--stack-depth", 1).stdout
    assert printed.count('\n  {"type": ') == total
    report = ijen("report", path).stdout
    assert re.search(r" by (method|site|state and site): |^Events$", report, re.MULTILINE)


@pytest.mark.parametrize("path", machine.corpus_files("collapsed"))
def test_collapsed_stacks_keep_their_total_and_stay_distinct(stacks, path):
    expected, found = expected_of(path), stacks(path)
    assert sum(found.values()) == pytest.approx(expected["total"], rel=1e-12)
    assert len(found) == expected["distinct_stacks"]


def test_format_0_9_is_read_under_todays_names(ijen, corpus):
    """The counts are those of the record headers, and the rest is plain to see in the bytes."""
    path = corpus / "jfr" / "jmc-8u60.jfr"
    counts = {row["type"]: row["count"] for row in ijen.view("events", path)}
    assert (counts["java/monitor_wait"], counts["java/socket_read"]) == (65, 10)
    [info] = ijen.rows("print", path, "--event", "jdk.JVMInformation")
    assert "25.60-b24" in info["values"]["jvmVersion"]
    assert sum(row["ops"] for row in ijen.view("io", path)) == 10


def test_an_unfinished_chunk_loses_only_itself(ijen, corpus):
    result = ijen("view", "quality", corpus / "jfr" / "jeffrey-profile.jfr.lz4", "--format", "json")
    quality = {row["metric"]: row["value"] for row in json.loads(result.stdout)["rows"]}
    assert 0 < quality["file_lost_bytes"] < 50_000 and quality["samples_taken"] > 0
    assert "lost" in result.stderr


def test_datadogs_samples_feed_the_profiles_and_carry_their_endpoint(ijen, corpus):
    path = corpus / "jfr" / "jafar-tck-test.jfr"
    events = expected_of(path)["events"]
    for profile, kind, ms in (("cpu", "ExecutionSample", 10), ("wall", "MethodSample", 50)):
        rows = ijen.view("sites", path, "--profile", profile)
        assert sum(row["weight"] for row in rows) == events[f"datadog.{kind}"] * ms * 10**6

    def values(kind):
        return [row["values"] for row in ijen.rows("print", path, "--event", kind,
                                                   "--stack-depth", 1)]
    spans = {request["localRootSpanId"] for request in values("datadog.Endpoint")}
    within = sum(sample["localRootSpanId"] in spans for sample in values("datadog.ExecutionSample"))
    assert sum(row["samples"] for row in ijen.view("sites", path, "--endpoint", "*")) == within > 0
