"""Chunks that the input holds more than once, and headers that start no chunk."""

import re
import struct
import subprocess

import pytest

from support import machine
from support.made_files import Chunk

FIRST = bytes(Chunk().samples("A.first", 3))
SECOND = bytes(Chunk(start_s=10).samples("A.second", 2))
THIRD = bytes(Chunk(start_s=20).samples("A.third", 1))


@pytest.mark.parametrize("dumps", [
    [FIRST, FIRST + SECOND + THIRD],
    [FIRST + SECOND + THIRD, FIRST + SECOND, FIRST],
    [FIRST + SECOND, SECOND + THIRD],
], ids=["growing", "latest first", "rolling"])
def test_what_dumps_share_counts_once(ijen, save, stacks, dumps):
    paths = [save(dump) for dump in dumps]
    assert stacks(*paths) == {"A.first": 3, "A.second": 2, "A.third": 1}
    assert ijen.rows("sql", *paths, 'SELECT count(*) n FROM "jdk.ExecutionSample"') == [{"n": 6}]
    assert "what they share counts once" in ijen("report", *paths).stderr


def test_a_recording_given_twice_adds_up_with_a_warning(ijen, save, stacks):
    whole = FIRST + SECOND
    path = save(whole)
    for paths in ([path, path], [path, save(whole)], [save(whole, whole)]):
        assert stacks(*paths) == {"A.first": 6, "A.second": 4}
        assert "counts each time" in ijen("view", "methods", *paths).stderr
    assert "counts" not in ijen("view", "methods", path).stderr


def test_chunks_that_only_begin_alike_both_count(save, stacks):
    def chunk(last):
        return Chunk().samples("A.same", 1000).samples(last)
    assert stacks(save(chunk("A.f")), save(chunk("A.other"))) \
        == {"A.same": 2000, "A.f": 1, "A.other": 1}


@pytest.fixture(scope="module")
def flushed(tmp_path_factory):
    """A chunk by the JDK, and where each copy of its header ends: one for each flush."""
    folder = tmp_path_factory.mktemp("flushed")
    (folder / "Nap.java").write_text("class Nap { public static void main(String[] arguments) "
                                     "throws Exception { Thread.sleep(3500); } }")
    subprocess.run([machine.require_jdk(21).java, "-XX:StartFlightRecording=filename=run.jfr",
                    "Nap.java"], cwd=folder, check=True, capture_output=True)
    data = (folder / "run.jfr").read_bytes()
    ends = [found.start() + 68 for found in re.finditer(b"FLR\0\0\2", data)][1:]
    assert len(ends) >= 3 and ends[-1] == len(data)
    return data, ends


def test_a_chunk_cut_after_several_flushes_keeps_them_all(ijen, save, flushed):
    data, ends = flushed
    end = ends[-2]
    # With that flush's header, the start of the file is a whole chunk that the JDK can read.
    header = data[end - 68:end - 4] + data[64:68]
    assert struct.unpack_from(">q", header, 8) == (end,)
    summary = subprocess.run([machine.require_jdk(21).jfr, "summary", save(header, data[68:end],
                                                                           name="whole.jfr")],
                             check=True, capture_output=True, text=True).stdout
    expected = {kind: int(count)
                for kind, count in re.findall(r"^ (jdk\.\w+) +([1-9]\d*) ", summary, re.MULTILINE)
                if kind not in ("jdk.Metadata", "jdk.Checkpoint", "jdk.CheckPoint")}
    cut, growing = save(data[:end + 3]), save(header, data[68:end + 3])
    for path in (cut, growing):
        assert {row["type"]: row["count"] for row in ijen.view("events", path)} == expected
        assert ijen("view", "events", path).stderr.count(" lost") == 1
    assert ijen("report", cut).stdout == ijen("report", growing).stdout  # And so lasts as long.
    assert "is not in the file" in ijen("view", "events", cut).stderr


def test_a_chunk_without_its_start_is_one_loss(ijen, save, flushed):
    data, _ = flushed
    path = save(FIRST, b"????", data[4:], SECOND)
    assert ijen.quality(path)["file_lost_bytes"] == len(data)
    assert ijen("view", "methods", path).stderr.count(" lost") == 1
