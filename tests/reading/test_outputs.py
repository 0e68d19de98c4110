"""Names stay text in every output, tables fit the terminal, and files appear only when whole."""

import csv
import fcntl
import io
import os
import pty
import re
import signal
import struct
import subprocess
import termios
import unicodedata

import pytest

from support.made_files import Chunk

NAMES = ['say "hi", <script>', "a;b", "two\nlines", "=cmd|' /C calc'!A0", "\x1b[2J\u202e", "🔥日本語"]


@pytest.fixture
def hostile(save):
    chunk = Chunk()
    for number, name in enumerate(NAMES, 1):
        chunk.samples([("", name, "()L;")], number, thread=(name, number))
    return save(chunk)


def test_json_and_csv_give_names_back(ijen, hostile):
    assert [row["thread"] for row in ijen.view("threads", hostile)] == NAMES[::-1]
    printed = ijen.rows("print", hostile)
    assert {row["values"]["stackTrace"]["frames"][0]["method"] for row in printed} == set(NAMES)
    text = ijen("view", "methods", hostile, "--format", "csv").stdout
    assert [row["method"] for row in csv.DictReader(io.StringIO(text))] == [
        "'" + name if name[0] == "=" else name for name in NAMES[::-1]]


def test_a_name_cannot_forge_a_frame_a_row_or_a_colour(ijen, stacks, hostile):
    found = stacks(hostile)
    assert sorted(found.values()) == [1, 2, 3, 4, 5, 6] and not any(";" in s for s in found)
    table = ijen("view", "methods", hostile).stdout
    assert table.count("\n") == len(NAMES) + 2 and "🔥日本語" in table and r"two\nlines" in table
    for text in (table, ijen("report", hostile).stdout, ijen("print", hostile).stdout):
        assert "\x1b" not in text and "\u202e" not in text


def test_the_jvms_modified_utf8_and_broken_text_become_utf8(ijen, save):
    chunk = Chunk().samples([(b"A", b"\xed\xa0\xbd\xed\xb4\xa5|\xc0\x80|\xff|\xed\xa0\xbd", "()V")])
    assert ijen.view("methods", save(chunk))[0]["method"] == "🔥|\ufffd|\ufffd|\ufffd"


def on_terminal(ijen, *arguments, columns, **env):
    ours, theirs = pty.openpty()
    fcntl.ioctl(theirs, termios.TIOCSWINSZ, struct.pack("4H", 24, columns, 0, 0))
    command = [ijen.path, *arguments]
    with subprocess.Popen(command, stdout=theirs, env=env), open(ours, "rb", 0) as screen:
        os.close(theirs)
        shown = b""
        try:
            while block := screen.read(65536):
                shown += block
        except OSError:  # How Linux says that the other end has closed.
            pass
    return shown.decode()


@pytest.mark.parametrize("columns", [30, 60, 80])
@pytest.mark.parametrize("command", [["report"], ["view", "tree"], ["view", "threads"]])
def test_tables_fit_the_terminal(ijen, save, command, columns):
    deep = [f"some/long/package/{'日本語' * 12}/Name{i}.method{i}" for i in range(70)]
    path = save(Chunk().samples(deep, thread=("pool-" * 30, 1)))
    shown = on_terminal(ijen, *command, path, columns=columns, NO_COLOR="1")
    widths = [sum(1 + (unicodedata.east_asian_width(letter) == "W") for letter in line)
              for line in shown.splitlines()]
    assert "\x1b" not in shown and columns - 4 <= max(widths) <= columns
    assert "threads" in command or columns < 60 or "method69" in shown


def test_only_a_terminal_gets_colour_and_a_limit(ijen, save):
    path = save("".join(f"f{i} 1\n" for i in range(100)))
    shown = on_terminal(ijen, "view", "methods", path, columns=80)
    assert "\x1b[1m" in shown and "60 more" in shown
    assert len(re.findall(r"f\d+\n", ijen("view", "methods", path).stdout)) == 100
    assert len(ijen.view("methods", path, "--limit", 7)) == 7


@pytest.mark.parametrize("name, line", [("out.folded", "A.f;A.g 2"), ("out.tree", " A.g"),
                                        ("out.CSV", "A,g,20000000,20000000,2,2"),
                                        ("out.txt", "CPU time by method: 20.0 ms in 2 samples")])
def test_the_format_follows_the_extension(ijen, save, tmp_path, name, line):
    ijen("convert", save(Chunk().samples("A.f A.g", 2)), "-f", tmp_path / name)
    assert line + "\n" in (tmp_path / name).read_text()


def test_a_failure_leaves_the_old_output_and_the_input_alone(ijen, save, tmp_path):
    old = save("a 1\n", name="old.collapsed")
    ijen("convert", save("not a recording"), "-f", old, status=1)
    assert "also an input" in ijen("convert", old, "--reverse", "-f", old, status=2).stderr
    assert old.read_text() == "a 1\n" and len(list(tmp_path.iterdir())) == 2
    full = ijen("convert", old, "-o", "collapsed", "-f", "/dev/full", status=1)
    assert "No space left" in full.stderr


def test_ctrl_c_leaves_no_partial_file(ijen, tmp_path):
    with subprocess.Popen([ijen.path, "convert", "-", "-f", tmp_path / "out.folded"],
                          stdin=subprocess.PIPE,
                          preexec_fn=lambda: signal.signal(signal.SIGINT, signal.SIG_DFL)) as child:
        child.stdin.write(bytes(1 << 20))  # More than a pipe holds, so ijen has begun to read.
        child.stdin.flush()
        assert list(tmp_path.iterdir())
        child.send_signal(signal.SIGINT)
        assert child.wait() == -signal.SIGINT
    assert not list(tmp_path.iterdir())


def test_the_result_is_the_same_on_one_core(ijen, save):
    path = save(*(Chunk(10 * i).samples(f"A.f A.g{i % 7}", i) for i in range(40)))
    one_core = min(os.sched_getaffinity(0))
    alone = ijen("print", path, preexec_fn=lambda: os.sched_setaffinity(0, {one_core}))
    assert alone.stdout == ijen("print", path).stdout


def test_every_view_has_its_columns_even_with_no_events(ijen, save):
    path = save(Chunk())
    for view in (row["view"] for row in ijen.rows("view")):
        assert "," in ijen("view", view, path, "--format", "csv").stdout.split("\n")[0]


def test_ties_in_self_go_by_total_and_then_by_name(ijen, save):
    rows = ijen.view("methods", save("z;b;leaf 2\nz;a;leaf 2\nz;y;leaf 3\n"))
    assert [row["method"] for row in rows] == ["leaf", "z", "y", "a", "b"]


def test_csv_cannot_steer_a_terminal(ijen, save):
    ours, theirs = pty.openpty()
    subprocess.run([ijen.path, "view", "methods", save('a\x1b[31m"b 1\n'), "--format", "csv"],
                   stdout=theirs, check=True)
    os.close(theirs)
    shown = b""
    while shown.count(b"\n") < 2:
        shown += os.read(ours, 4096)
    os.close(ours)
    assert b',"a\\u001b[31m""b",1,' in shown


def test_an_empty_report_says_so(ijen, save):
    assert "No samples." in ijen("report", save("a;b 1\n"), "--profile", "live").stdout


def test_a_file_in_place_of_a_command_is_pointed_to_report(ijen, save):
    assert "`ijen report`" in ijen(save("a;b 1\n"), status=2).stderr


def test_a_report_claims_no_length_that_was_not_recorded(ijen, save):
    assert ijen("report", save(Chunk(seconds=0).samples("A.f", at=0))).stdout.startswith("From 20")


@pytest.mark.parametrize("command", [["view", "methods"], ["report"], ["print"], ["diff", "cut"],
                                     ["convert", "-o", "collapsed"]], ids=lambda words: words[0])
def test_a_loss_is_told_even_when_the_reader_has_left(ijen, save, command):
    whole = bytes(Chunk().settings(period="10 ms").samples("A.f"))
    path = save(whole, whole[:100], name="cut")
    reader, writer = os.pipe()
    os.close(reader)
    result = subprocess.run([ijen.path, *command, path], stdout=writer, stderr=subprocess.PIPE,
                            cwd=path.parent, text=True)
    os.close(writer)
    assert result.returncode == -signal.SIGPIPE
    assert f"{path}: " in result.stderr and " lost" in result.stderr
    assert "Broken pipe" not in result.stderr
