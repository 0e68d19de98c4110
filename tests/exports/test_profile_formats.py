"""pprof, OTLP and speedscope: what their own readers find, against what the JDK finds."""

import collections
import re
import resource
import signal
import struct
import subprocess

import pytest

from support import foreign, machine
from support.jdk_events import methods
from support.machine import corpus_files

SAMPLE = "jdk.ExecutionSample"
AWKWARD_THREAD = '=1+1 "q" <script>;\n\\ \U0001F600'
CORPUS = corpus_files("jfr") + corpus_files("collapsed") + corpus_files("pprof")
each_format = pytest.mark.parametrize("name", ["pprof", "otlp", "speedscope"])
EXTENSIONS = {"pprof": "pb.gz", "otlp": "otlp", "speedscope": "speedscope.json",
              "trace": "trace.json", "jfr": "jfr"}


@pytest.fixture
def export(ijen, tmp_path):
    def run(name, *arguments):
        path = tmp_path / f"out.{EXTENSIONS[name]}"
        ijen("convert", *arguments, "-f", path)
        return getattr(foreign, name)(path)
    return run


def totals(pairs):
    sums = collections.Counter()
    for key, weight in pairs:
        sums[key] += weight
    return sums


def own_frames(frames):
    """The workload's frames. Readers spell a lambda's class and native frames in their own ways."""
    return tuple(frame for frame in frames if re.fullmatch(r"Assorted\.\w+:\d+", frame))


@each_format
@pytest.mark.parametrize("recording, interval_ns", [("jdk_recording", 13_000_000),
                                                    ("our_recording", 2_000_000)])
def test_cpu_stacks_lines_and_weights(export, truth, request, name, recording, interval_ns):
    path = request.getfixturevalue(recording)
    profile = export(name, path, "--lines")
    assert profile.unit == "nanoseconds"
    assert (totals((own_frames(f"{method}:{line}" for method, line in sample.frames), sample.weight)
                   for sample in profile.samples)
            == totals((own_frames(event.frames), interval_ns) for event in truth(path, SAMPLE)))
    if name != "speedscope":
        facts, header = profile.facts, path.read_bytes()
        assert facts["period"] == interval_ns
        assert (facts["start"], facts["duration"]) == struct.unpack_from(">qq", header, 32)


@each_format
def test_lock_waits_by_thread(export, truth, jdk_recording, name):
    profile = export(name, jdk_recording, "--profile", "lock", "-t", "-I", "*holdLock")
    waits = [e for e in truth(jdk_recording, "jdk.JavaMonitorEnter")
             if "Assorted.holdLock" in methods(e)]
    label = {"pprof": "thread", "otlp": "thread.name", "speedscope": "profile"}[name]
    found = totals((re.sub(r"(?s)^\[(.*) tid=\d+\]$", r"\1", sample.labels[label]), sample.weight)
                   for sample in profile.samples)
    assert found and set(found) <= {"main", AWKWARD_THREAD}
    # The JDK garbles the emoji.
    assert ({thread[:4]: weight for thread, weight in found.items()}
            == pytest.approx(totals((e.thread[:4], e.duration_ns) for e in waits),
                             abs=2 * len(waits)))
    assert all(sample.frames[-1][0] in ("Assorted.main", "java.lang.Thread.run")
               for sample in profile.samples)
    if name == "pprof":
        assert profile.facts["totals"] == {"contentions": len(waits), "delay": sum(found.values())}


@each_format
def test_allocations_in_bytes_with_their_class(export, truth, jdk_recording, name):
    profile = export(name, jdk_recording, "--profile", "alloc")
    sizes = {"jdk.ObjectAllocationInNewTLAB": "tlabSize",
             "jdk.ObjectAllocationOutsideTLAB": "allocationSize"}
    arrays = sum(int(re.search(sizes[e.type] + r"=(\d+)", e.fields)[1])
                 for e in truth(jdk_recording, *sizes) if "name=[J," in e.fields)
    assert profile.unit == "bytes"
    by_leaf = totals((sample.frames[0][0], sample.weight) for sample in profile.samples)
    assert by_leaf["long[]"] == arrays > 0
    if name == "pprof":
        assert list(profile.facts["totals"]) == ["alloc_objects", "alloc_space"]


def test_pprof_lists_the_source(ijen, our_recording, tmp_path):
    ijen("convert", our_recording, "-f", tmp_path / "cpu.pb.gz")
    listing = foreign.go_pprof("-list", "Assorted.spin", "-source_path",
                               machine.ROOT / "tests/workloads", tmp_path / "cpu.pb.gz")
    assert re.search(r"\dm?s +\d+: +(for \(|sum = )", listing)


def test_otlp_has_the_field_numbers_of_its_version(ijen):
    """protoc needs no definition for this, so a slip in ours cannot hide."""
    packed = ijen("convert", "-", "-o", "otlp", input="Shop.main:77 4242\n", text=False).stdout
    raw = subprocess.run([machine.require_program("protoc"), "--decode_raw"], input=packed,
                         capture_output=True, check=True).stdout.decode()
    raw = " ".join(raw.split())
    assert '1: "ijen.otlp.version" 2 { 1: "1.11.0" }' in raw
    assert r'2 { 1 { 1: 3 2: 4 } 2 { 1: 1 4: "\222!" } }' in raw  # 4242 as a packed varint.
    assert r'2 { 1: "" 2: "" 2 { 3 { 1: 1 2: 77 } 4: "\001" } 3: "" 3 { 1: 1 3: 2 } 4 {' in raw
    assert '5: "" 5: "Shop.main" 5: "Shop.java" 5: "samples" 5: "count"' in raw
    assert raw.endswith(r'6: "" 6 { 1: 5 2 { 1: "jvm" } } 7: "" 7 { 1: "\001" } }')


@pytest.mark.parametrize("name", EXTENSIONS)
def test_hostile_names_stay_text(ijen, export, jdk_reads, tmp_path, name):
    source = tmp_path / 'a "title" \\ <b>.collapsed'
    source.write_bytes('=cmd|"x";</script><script>\\u0000;tab\there \U0001F600;'.encode()
                       + b"bad\xff\xc3 7\n")
    names = ("bad\ufffd\ufffd", "tab\there \U0001F600", "</script><script>\\u0000", '=cmd|"x"')
    path = tmp_path / "out"
    ijen("convert", source, "-o", name, "-f", path)
    if name == "trace":
        assert foreign.Trace(path).stacks[0].frames == names
    elif name == "jfr":
        assert methods(jdk_reads(path)[0]) == tuple("." + each.replace("\t", " ") for each in names)
    else:
        assert export(name, source).samples[0][:2] == (tuple((each, 0) for each in names), 7)


@pytest.mark.parametrize("name", EXTENSIONS)
def test_a_failure_harms_no_file(ijen, our_recording, tmp_path, name):
    def fill_the_disk():
        signal.signal(signal.SIGXFSZ, signal.SIG_IGN)
        resource.setrlimit(resource.RLIMIT_FSIZE, (200, 200))
    path = tmp_path / f"out.{EXTENSIONS[name]}"
    path.write_bytes(our_recording.read_bytes())
    full = ijen("convert", our_recording, "-f", path, status=1, preexec_fn=fill_the_disk)
    assert f"cannot write {path}: File too large" in full.stderr
    assert "unknown profile" in ijen("convert", our_recording, "--profile", "cpus", "-f", path,
                                     status=2).stderr
    assert "also an input" in ijen("convert", path, "-f", path, status=2).stderr
    assert list(tmp_path.iterdir()) == [path]
    assert path.read_bytes() == our_recording.read_bytes()


@pytest.mark.parametrize("path", CORPUS)
def test_totals_of_the_corpus(ijen, export, expected, path):
    facts = expected(path)
    sampled = facts.get("events", {}).get(SAMPLE)
    selection = (path, "--event", SAMPLE) if sampled else (path,)
    found = {name: export(name, *selection) for name in ("pprof", "otlp", "speedscope")}
    counted = found["pprof"].facts["totals"]
    if sampled or "total" in facts:
        assert counted["samples"] == (sampled or round(facts["total"]))
    if path.parent.name == "pprof":
        original = foreign.go_pprof("-top", "-nodefraction=0", "-unit=ns", "-symbolize=none", path)
        assert f"{list(counted.values())[-1]}" in original
    total = list(counted.values())[-1]
    for profile in found.values():
        assert profile.unit == found["pprof"].unit
        assert sum(s.weight for s in profile.samples) == pytest.approx(total, abs=1)
