"""`convert` to jfr: what the JDK reads in the result, against what it reads in the original."""

import collections
import gzip
import os
import re
import shlex
import struct
import subprocess

import pytest

from support.jdk_events import methods
from support.machine import corpus_files

SAMPLE = "jdk.ExecutionSample"
CORPUS = corpus_files("jfr") + corpus_files("collapsed") + corpus_files("pprof")
BACKGROUND = {"jdk.ActiveSetting", "jdk.JVMInformation"}


@pytest.fixture
def out(tmp_path):
    return tmp_path / "out.jfr"


def contents(events):
    """All but the times, and the ids that may be renumbered."""
    return [(e.type, e.thread, e.frames, re.sub(r"\bid=\d+", "", e.fields)) for e in events]


def assert_same(copied, original, within_ns=2):
    assert original
    assert contents(copied) == contents(original)
    for copy, event in zip(copied, original):
        assert abs(copy.time_ns - event.time_ns) <= within_ns
        assert abs(copy.duration_ns - event.duration_ns) <= within_ns


def start_ns(path):
    return struct.unpack_from(">q", path.read_bytes(), 32)[0]


def weight(ijen, *arguments):
    return sum(row["self"] for row in ijen.view("methods", *arguments))


def test_scrub_leaves_out_the_secret_and_nothing_else(ijen, jdk, record_with_jdk, reader_of, secret,
                                                      out):
    source, read = record_with_jdk(jdk), reader_of(jdk)
    original = read(source)
    telling = {event.type for event in original if secret in event.fields}
    assert telling >= {"jdk.InitialEnvironmentVariable", "jdk.InitialSystemProperty",
                       "jdk.JVMInformation", "jdk.StringFlag"}
    if jdk.version >= 21:
        assert telling >= {"jdk.ProcessStart", "jdk.NativeAgent", "jdk.SystemProcess"}

    ijen("convert", source, "-f", out)
    assert secret.encode() in out.read_bytes()
    assert_same(read(out), original)

    ijen("convert", source, "--scrub", "-f", out)
    assert secret.encode() not in out.read_bytes()
    scrubbed = read(out)
    private = telling | {"jdk.SystemProcess", "jdk.ActiveRecording"}
    assert_same([e for e in scrubbed if e.type not in private],
                [e for e in original if e.type not in private])
    assert any("jvmName=OpenJDK" in event.fields for event in scrubbed)


@pytest.mark.parametrize("flags, keeps", [
    (["--event", "GarbageCollection,jdk.FileWrite"],
     lambda e, t: e.type in ("jdk.GarbageCollection", "jdk.FileWrite")),
    (["--profile", "lock"], lambda e, t: e.type == "jdk.JavaMonitorEnter"),
    (["--profile", "cpu", "--thread", "main"],
     lambda e, t: e.type == SAMPLE and e.thread == "main"),
    (["-I", "*holdLock", "-X", "*rival"],
     lambda e, t: "Assorted.holdLock" in methods(e) and "Assorted.rival" not in methods(e)),
    (["--from", "0.8s", "--to", "1.4s"], lambda e, t: 0.8e9 <= t < 1.4e9),
], ids=["event", "profile", "thread", "frames", "time"])
def test_a_selection_is_a_smaller_file(ijen, jdk_recording, jdk_reads, truth, out, flags, keeps):
    ijen("convert", jdk_recording, *flags, "-f", out)
    start = start_ns(jdk_recording)
    assert_same([e for e in jdk_reads(out) if e.type not in BACKGROUND],
                [e for e in truth(jdk_recording)
                 if e.type not in BACKGROUND and keeps(e, e.time_ns - start)])
    assert out.stat().st_size < jdk_recording.stat().st_size


def test_a_slice_of_time_has_its_interval_and_its_length(ijen, jdk_recording, jdk_reads, out):
    ijen("convert", jdk_recording, "--from", "0.8s", "--to", "1.4s", "-f", out)
    assert weight(ijen, out) == 13_000_000 * len(jdk_reads(out, SAMPLE)) > 0
    assert struct.unpack_from(">qq", out.read_bytes(), 32) == (
        start_ns(jdk_recording) + 800_000_000, 600_000_000)


def test_constants_that_nothing_needs_are_dropped(ijen, our_recording, out):
    ijen("convert", our_recording, "--thread", "main", "-f", out)
    for name, is_needed in ((b"rival", False), (b"<script>", False), (b"holdLock", True)):
        assert name in our_recording.read_bytes()
        assert (name in out.read_bytes()) == is_needed


@pytest.mark.jdks(11, 17, 25)
def test_recorders_joined_in_one_file_keep_their_names_and_clocks(
        ijen, jdk, record_with_jdk, jdk_recording, our_recording, reader_of, out):
    read = reader_of(jdk)
    sources = [our_recording, record_with_jdk(jdk), jdk_recording, our_recording]
    ijen("convert", *sources[:3], "-f", out.with_name("three.jfr"))
    ijen("convert", out.with_name("three.jfr"), sources[3], "-f", out)
    joined, apart = read(out), [event for source in sources for event in read(source)]
    assert_same(joined, apart)
    assert read.summary(out) == collections.Counter(event.type for event in apart)
    # Settings name a type by its id, so they must follow it to its new one.
    sample_id, = {event.type_id for event in joined if event.type == SAMPLE}
    assert any(f"id={sample_id},name=period,value=13 ms" in event.fields for event in joined)
    assert weight(ijen, out) == sum(weight(ijen, source) for source in sources)


@pytest.mark.jdks(11, 17, 25)
def test_the_jvms_of_a_script_are_apart_for_the_jdk(ijen, jdk, any_jdk, workloads, reader_of, out):
    """Each JVM numbers its threads and stacks from 1, so a reader that mixed them up would show
    the first program's stacks while the second runs."""
    script = " && ".join(shlex.join(workloads.command(any_jdk, *words))
                         for words in (("Obedient", 300, 0), ("Assorted", 0.3)))
    ijen("-e", "cpu", "-i", "1ms", "-f", out, "--", "sh", "-c", script, cwd=out.parent)
    events = reader_of(jdk)(out)
    assert reader_of(jdk).summary(out) == collections.Counter(event.type for event in events)
    first, second = ([e.time_ns for e in events if method in methods(e)]
                     for method in ("Obedient.main", "Assorted.main"))
    assert max(first) < min(second)
    ours = {(row["class"], row["method"]): row["total_samples"]
            for row in ijen.view("methods", out)}
    assert (len(first), len(second)) == (ours["Obedient", "main"], ours["Assorted", "main"])


@pytest.mark.parametrize("damage", ["cut off", "unfinished"])
def test_a_broken_file_is_repaired(ijen, our_recording, jdk_reads, truth, out, damage):
    data = bytearray(our_recording.read_bytes())
    whole = truth(our_recording, SAMPLE)
    if damage == "cut off":
        del data[-200:]
    else:
        data[64] = 3  # The JDK would wait for its writer to finish.
        data += b"\x40\x90"
    broken = out.with_name("broken.jfr")
    broken.write_bytes(data)
    assert "warning" in ijen("convert", broken, "-f", out).stderr
    repaired = jdk_reads(out, SAMPLE)
    assert_same(repaired, whole[:len(repaired)] if damage == "cut off" else whole)
    assert len(repaired) > len(whole) / 4
    assert ijen("view", "events", out).stderr == ""


def test_an_empty_selection_is_a_valid_recording_and_a_warning(ijen, our_recording, jdk_reads, out):
    assert "no event matches" in ijen("convert", our_recording, "--from", "1h", "-f", out).stderr
    assert jdk_reads(out, SAMPLE) == []


def test_it_goes_through_a_pipe(ijen, our_recording, out):
    ijen("convert", our_recording, "-f", out)
    piped = ijen("convert", "-", "-o", "jfr", input=gzip.compress(our_recording.read_bytes()),
                 text=False)
    assert piped.stdout == out.read_bytes()


def test_a_chunk_too_large_to_hold_in_memory(ijen, tmp_path, jdk_reads, our_recording, out):
    data = our_recording.read_bytes()
    sample_id = jdk_reads(our_recording, SAMPLE)[0].type_id
    event = bytes([20, sample_id & 127 | 128, sample_id >> 7]) + b"\x80" * 8 + b"\x01" + b"\x01" * 8
    large = bytearray(data + event * 1_500_000)
    assert struct.unpack_from(">q", data, 8) == (len(data),)
    struct.pack_into(">q", large, 8, len(large))
    (tmp_path / "large.jfr").write_bytes(large)
    ijen("convert", tmp_path / "large.jfr", tmp_path / "large.jfr", "-f", out)
    assert out.stat().st_size > 2 * 16 * 2**20
    recorded = jdk_reads.summary(our_recording)[SAMPLE]
    assert jdk_reads.summary(out)[SAMPLE] == 2 * (recorded + 1_500_000)


@pytest.mark.parametrize("path", CORPUS)
def test_the_jdk_reads_a_copy_of_each_file_of_the_corpus(ijen, jdk_reads, expected, path, out):
    ijen("convert", path, "-f", out)
    events = jdk_reads(out)
    facts = expected(path)
    counts = facts.get("events")
    assert events and (not counts or collections.Counter(event.type for event in events) == counts)
    assert (ijen("convert", out, "-o", "collapsed", "-t", "--lines").stdout
            == ijen("convert", path, "-o", "collapsed", "-t", "--lines").stdout)


@pytest.mark.parametrize("path", corpus_files("jfr"))
def test_each_profile_of_the_corpus_weighs_the_same_in_a_slice(ijen, path, out):
    for profile in ("cpu", "wall", "alloc", "lock"):
        selection = ("--profile", profile, "--from", "1.5s", "--to", "22s")
        ijen("convert", path, *selection, "-f", out)
        assert (ijen.view("methods", out, "--profile", profile)
                == ijen.view("methods", path, *selection))


@pytest.mark.jdks(8, 25)
def test_the_jdk_reads_format_0_9_once_converted(ijen, corpus, jdk, out):
    ijen("convert", corpus / "jfr" / "jmc-8u60.jfr", "--scrub", "-f", out)
    printed = subprocess.run([jdk.jfr, "print", out], capture_output=True, check=True,
                             env={**os.environ, "LC_ALL": "C.UTF-8"}).stdout
    assert b"jdk.JVMInformation" in printed
    assert b"java.class.path" not in printed
