"""The views of garbage collection agree with the JVM's own counters and the JDK's reader."""

import math
import subprocess

import pytest


def near(expected, events=1):
    """Ticks become nanoseconds with a rounding for each event."""
    return pytest.approx(expected, abs=2 * events)


def percentile(values, percent):
    return sorted(values)[math.ceil(len(values) * percent / 100) - 1]


def test_collections_match_the_management_beans(ijen, recording):
    assert recording.counted["collections_before"] == 0
    [summary] = ijen.view("gc", recording.path)
    assert summary["collections"] == recording.counted["collections"]
    causes = {row["cause"]: row["collections"] for row in ijen.view("gc-causes", recording.path)}
    assert causes["System.gc()"] == 3
    assert sum(causes.values()) == recording.counted["collections"]


def check_pauses(ijen, recording):
    pauses = [event["duration"] for event in recording.events("GCPhasePause")]
    [summary] = ijen.view("gc", recording.path)
    assert summary["pauses"] == len(pauses) > 0
    assert summary["pause_ns"] == near(sum(pauses), len(pauses))
    assert summary["max_pause_ns"] == near(max(pauses))
    assert summary["p50_pause_ns"] == near(percentile(pauses, 50))
    assert summary["p99_pause_ns"] == near(percentile(pauses, 99))
    duration_ns = ijen.quality(recording.path)["duration_ns"]
    assert summary["paused"] == pytest.approx(sum(pauses) / duration_ns, rel=1e-3)
    assert sum(row["total_ns"] for row in ijen.view("gc-pauses", recording.path)) \
        == summary["pause_ns"]
    assert sum(row["total_ns"] for row in ijen.view("gc-phases", recording.path)
               if (row["kind"], row["level"]) == ("pause", 0)) == summary["pause_ns"]


def test_pauses_do_not_count_their_phases(ijen, recording):
    assert recording.events("GCPhasePauseLevel1")
    check_pauses(ijen, recording)


@pytest.mark.jdks(25)
def test_concurrent_work_is_not_a_pause(ijen, record, jdk):
    recording = record(jdk, "Z")
    check_pauses(ijen, recording)
    causes = ijen.view("gc-causes", recording.path)
    assert all(row["pause_ns"] < row["duration_ns"] for row in causes)
    assert {row["kind"] for row in ijen.view("gc-phases", recording.path)} \
        == {"pause", "concurrent"}


def test_each_collection_has_its_heap(ijen, recording):
    used = {(event["gcId"], event["when"]): event["heapUsed"]
            for event in recording.events("GCHeapSummary")}
    expected = [(event["gcId"], event["name"], event["cause"], near(event["sumOfPauses"]),
                 used[event["gcId"], "Before GC"], used[event["gcId"], "After GC"])
                for event in recording.events("GarbageCollection")]
    assert [(row["gc_id"], row["collector"], row["cause"], row["pause_ns"], row["before_bytes"],
             row["after_bytes"]) for row in ijen.view("gc-collections", recording.path)] == expected
    assert [(row["before_bytes"], row["after_bytes"])
            for row in ijen.view("heap", recording.path)] == [row[4:] for row in expected]
    assert [row["used_bytes"] for row in ijen.view("metaspace", recording.path)] == [
        event["metaspace"]["used"] for event in recording.events("MetaspaceSummary")
        if event["when"] == "After GC"]


def test_configuration_is_what_was_asked_for(ijen, recording):
    [config] = ijen.view("gc-config", recording.path)
    assert (config["young_collector"], config["old_collector"]) == ("DefNew", "SerialOld")
    assert (config["max_heap_bytes"], config["max_young_bytes"]) == (320 << 20, 200 << 20)
    assert config["pause_target_ns"] is None


def test_tlabs_hold_what_was_allocated(ijen, recording):
    [main] = ijen.view("tlabs", recording.path, "--thread", "main")
    assert main["in_tlabs_bytes"] + main["outside_tlabs_bytes"] \
        == pytest.approx(800 << 20, rel=0.1)


@pytest.mark.jdks(21, 25)
def test_jfr_view_counts_the_same_pauses(ijen, recording, jdk):
    shown = subprocess.run([jdk.jfr, "view", "gc-pauses", recording.path], text=True, check=True,
                           capture_output=True).stdout
    assert f"Number of Pauses: {ijen.view('gc', recording.path)[0]['pauses']}\n" in shown


def test_time_selects_whole_collections(ijen, one_recording):
    path = one_recording.path
    rows = ijen.view("gc-collections", path)
    start_ns = ijen.view("recordings", path)[0]["start_ns"]
    # The dump lies between these two collections.
    later = next(i for i, row in enumerate(rows) if row["cause"] == "System.gc()") + 1
    middle_ms = ((rows[later - 1]["start_ns"] + rows[later - 1]["duration_ns"]
                  + rows[later]["start_ns"]) // 2 - start_ns) // 10**6
    assert ijen.view("gc-collections", path, "--from", f"{middle_ms}ms") == rows[later:]
    assert ijen.view("gc", path, "--to", f"{middle_ms}ms")[0]["collections"] == later


def test_no_collection_in_the_selected_time_is_zero(ijen, one_recording):
    path = one_recording.path
    first_ns = ijen.view("gc-collections", path)[0]["start_ns"]
    quiet_ms = (first_ns - ijen.view("recordings", path)[0]["start_ns"]) // 10**6 - 100
    [row] = ijen.view("jvm", path, "--to", f"{quiet_ms}ms")
    assert (row["gcs"], row["pause_ns"], row["longest_ns"]) == (0, 0, None)


def test_several_jvms_stay_apart(ijen, record, any_jdk, one_recording, tmp_path):
    other = record(any_jdk, "G1")
    joined = tmp_path / "joined.jfr"
    joined.write_bytes(one_recording.path.read_bytes() + other.path.read_bytes())
    for view in ("gc", "gc-collections", "compiler", "exception-totals", "jvm-info"):
        rows = ijen.view(view, joined)
        for jvm, alone in enumerate((one_recording, other), 1):
            assert [{**row, "jvm": 1} for row in rows if row["jvm"] == jvm] \
                == ijen.view(view, alone.path)


def test_two_dumps_of_one_recording_count_once(ijen, one_recording):
    assert ijen.view("gc", one_recording.early, one_recording.path) \
        == ijen.view("gc", one_recording.path)


def test_a_recording_given_twice_shows_as_two_jvms(ijen, one_recording):
    [alone] = ijen.view("gc", one_recording.path)
    assert ijen.view("gc", one_recording.path, one_recording.path) == [alone, {**alone, "jvm": 2}]


def test_the_report_sums_them_up_in_one_row(ijen, one_recording):
    lines = ijen("report", one_recording.path).stdout.splitlines()
    assert lines[-2].split()[:2] == ["gcs", "pause"]
    assert lines[-1].split()[0] == str(one_recording.counted["collections"])
    assert len(lines[-2]) <= 80
