"""The timeline, against the events that the JDK reads."""

import bisect
import re

import pytest

from support.foreign import Trace
from support.jdk_events import methods
from support.machine import corpus_files
from support.made_files import Chunk

SAMPLE = "jdk.ExecutionSample"


@pytest.fixture
def trace(ijen, tmp_path):
    def run(*arguments):
        ijen("convert", *arguments, "-f", tmp_path / "out.trace.json")
        return Trace(tmp_path / "out.trace.json")
    return run


@pytest.mark.parametrize("recording", ["jdk_recording", "our_recording"])
def test_each_sample_lies_in_a_slice_of_its_thread(trace, truth, request, recording):
    path = request.getfixturevalue(recording)
    timeline, samples = trace(path), truth(path, SAMPLE)
    assert timeline.samples("cpu") == len(samples)
    slices = [each for each in timeline.stacks
              if (each.lane, each.name) == ("main", "Assorted.holdLock")]
    times = [e.time_ns for e in samples if e.thread == "main" and "Assorted.holdLock" in methods(e)]
    assert sum(each.args["samples"] for each in slices) == len(times) > 0
    if recording == "our_recording":  # On a busy machine the JDK's samples are too far apart.
        assert len(slices) < len(times)
    for time in times:
        around = slices[bisect.bisect([each.start_ns for each in slices], time + 2) - 1]
        assert around.start_ns - 2 <= time <= around.end_ns + 2


def test_a_threads_slices_last_as_long_as_it_ran(trace, truth, our_recording):
    drawn_ns = sum(each.end_ns - each.start_ns for each in trace(our_recording).stacks
                   if each.lane == "main" and len(each.frames) == 1)
    samples = sum(event.thread == "main" for event in truth(our_recording, SAMPLE))
    assert drawn_ns == pytest.approx(samples * 2_000_000, rel=0.3)


@pytest.mark.parametrize("type",
                         ["GCPhasePause", "JavaMonitorEnter", "FileWrite", "SafepointBegin"])
def test_events_that_last_are_slices(trace, truth, jdk_recording, type):
    events = sorted((e.time_ns, e.duration_ns, e.thread)
                    for e in truth(jdk_recording, f"jdk.{type}") if e.duration_ns > 0)
    drawn = sorted((each.start_ns, each.end_ns - each.start_ns, each.lane)
                   for each in trace(jdk_recording).events if each.category == f"jdk.{type}")
    assert events
    for (time, duration, thread), (start, length, lane) in zip(events, drawn, strict=True):
        assert abs(start - time) <= 2 and abs(length - duration) <= 2
        assert lane.startswith(thread[:4]) and "(events" in lane


def test_a_slice_tells_its_fields_and_stack(trace, jdk_recording):
    writes = [each for each in trace(jdk_recording, "--event", "FileWrite", "--lines").events
              if each.name == "File Write: assorted.data"]
    assert [each.args["bytesWritten"] for each in writes] == [1000] * 3
    assert re.fullmatch(r"Assorted\.main:\d+", writes[0].args["stack"][-1])


def test_heap_and_cpu_load_are_counters(trace, truth, jdk_recording):
    counters = trace(jdk_recording).counters
    for name, type, field, scale in (("Heap used", "jdk.GCHeapSummary", "heapUsed", 1),
                                     ("CPU, JVM user", "jdk.CPULoad", "jvmUser", 100)):
        values = [scale * float(re.search(field + r"=([-\d.E]+)", e.fields)[1])
                  for e in truth(jdk_recording, type)]
        assert values
        assert [float(value) for _, value in counters[name]] == pytest.approx(values, rel=1e-5)


def test_a_profile_takes_the_place_of_the_others(trace, truth, jdk_recording):
    timeline = trace(jdk_recording, "--profile", "alloc")
    assert not timeline.stacks
    categories = [each.category for each in timeline.events]
    assert categories.count("alloc") == len(truth(jdk_recording, "jdk.ObjectAllocationInNewTLAB",
                                                  "jdk.ObjectAllocationOutsideTLAB"))
    assert "jdk.GCPhasePause" in categories and "jdk.JavaMonitorEnter" not in categories


def test_stacks_without_times_are_laid_end_to_end_with_a_warning(ijen, tmp_path):
    result = ijen("convert", "-", "-f", tmp_path / "out.trace", input="a;b 3\na;c 5\n")
    assert "no times of their own" in result.stderr
    slices = Trace(tmp_path / "out.trace").stacks
    assert ([(each.name, each.start_ns, each.end_ns) for each in slices]
            == [("b", 0, 3_000_000), ("c", 3_000_000, 8_000_000), ("a", 0, 8_000_000)])


@pytest.mark.parametrize("path", corpus_files("jfr"))
def test_the_corpus_nests_and_loses_no_sample(trace, expected, path):
    samples = expected(path).get("events", {}).get(SAMPLE)
    trace(path, "--to", "10s")
    if samples:
        timeline = trace(path, "--event", SAMPLE)
        assert timeline.samples("cpu") + timeline.samples("wall") == samples


def test_overruns_do_not_push_the_next_sample_from_its_time(trace, tmp_path):
    path = tmp_path / "overrun.jfr"
    chunk = Chunk().settings(period="10 ms").samples("A.f", 5, at=1).samples("A.g", at=1.015)
    path.write_bytes(bytes(chunk))
    starts = {each.name: each.start_ns for each in trace(path).stacks}
    assert starts["A.g"] - starts["A.f"] == pytest.approx(15e6, abs=2)
