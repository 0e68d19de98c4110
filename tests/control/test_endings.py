"""However a recording ends, the file is finished and the application is not harmed."""

import datetime
import fcntl
import os
import pty
import re
import resource
import signal
import subprocess
import termios
import time
from pathlib import Path

import pytest

from support.control import (assert_is_flame_graph, assert_shows_work, assert_undisturbed,
                             await_samples, in_namespaces, is_idle, leftovers, refusal, wait_until)

FAST = ("--gentle", "-i", "2ms")


@pytest.mark.parametrize("number", [signal.SIGINT, signal.SIGTERM, signal.SIGHUP])
def test_a_signal_finishes_the_file(ijen, target, tmp_path, number):
    jvm = target()
    with ijen.spawn(*FAST, "-f", tmp_path / "run.jfr", jvm.pid,
                    preexec_fn=lambda: signal.signal(signal.SIGHUP, signal.SIG_DFL)) as record:
        await_samples(ijen, jvm.pid)
        record.signal(number)
        assert record.wait() == 0
    assert len(assert_shows_work(tmp_path / "run.jfr")) >= 20
    assert is_idle(ijen, jvm.pid)


def test_a_terminal_shows_progress_and_ctrl_c_gives_the_report(ijen, target):
    jvm = target()
    keyboard, terminal = pty.openpty()
    record = subprocess.Popen([ijen.path, *FAST, str(jvm.pid)], stdin=terminal, stderr=terminal,
                              stdout=subprocess.PIPE, text=True, start_new_session=True,
                              preexec_fn=lambda: fcntl.ioctl(0, termios.TIOCSCTTY, 0))
    os.close(terminal)
    try:
        screen = ""
        while not re.search(r"\rRecording JVM \d+: 0:0[1-9], [1-9][\d,]* samples", screen):
            screen += os.read(keyboard, 4096).decode()
        os.write(keyboard, b"\x03")
        assert "Obedient.work" in record.communicate(timeout=30)[0]
        assert record.returncode == 0
    finally:
        record.kill()
        os.close(keyboard)
    assert not leftovers(jvm.pid)


@pytest.mark.parametrize("name", ["run.jfr", "p.html"])
def test_the_duration_holds_when_ijen_is_killed(ijen, target, tmp_path, name):
    jvm = target()
    with ijen.spawn(*FAST, "-d", "2", "-f", tmp_path / name, jvm.pid) as record:
        await_samples(ijen, jvm.pid, 1)
        record.signal(signal.SIGKILL)
    wait_until(lambda: is_idle(ijen, jvm.pid), "the timeout")
    if name == "p.html":
        assert_is_flame_graph(tmp_path / name)
    else:
        times = [moment_of(sample) for sample in assert_shows_work(tmp_path / name)]
        assert 1 < max(times) - min(times) < 4
    assert not leftovers(jvm.pid)
    children = [path.read_text() for path in Path(f"/proc/{jvm.pid}/task").glob("*/children")]
    assert "".join(children) == ""
    assert_undisturbed(jvm)


def test_with_no_duration_it_ends_when_ijen_is_killed(ijen, target, tmp_path):
    jvm = target()
    with ijen.spawn(*FAST, "-f", tmp_path / "run.collapsed", jvm.pid) as record:
        await_samples(ijen, jvm.pid)
        record.signal(signal.SIGKILL)
    wait_until(lambda: is_idle(ijen, jvm.pid), "the end")
    assert "Obedient.work" in (tmp_path / "run.collapsed").read_text()


def moment_of(sample):
    """In seconds since the epoch. Python reads neither nanoseconds nor, before 3.11, a Z."""
    whole, fraction, zone = re.fullmatch(r"([^.]*?)(\.\d+)?(Z|[+-]\d\d:\d\d)",
                                         sample["startTime"]).groups("0")
    moment = datetime.datetime.fromisoformat(whole + zone.replace("Z", "+00:00"))
    return moment.timestamp() + float(fraction)


def test_kill_9_of_the_jvm_loses_at_most_a_second_and_a_half(ijen, jdk, target, tmp_path):
    jvm = target(jdk=jdk)
    with ijen.spawn(*FAST, "-f", tmp_path / "run.jfr", jvm.pid) as record:
        await_samples(ijen, jvm.pid, 1)
        time.sleep(1.6 + jdk.version / 30)  # Each JDK dies at another point between two flushes.
        killed = time.time()
        jvm.signal(signal.SIGKILL)
        assert record.wait() == 0
        assert "died" in record.stderr
    samples = assert_shows_work(tmp_path / "run.jfr")
    assert killed - max(map(moment_of, samples)) <= 1.5
    counts = {row["type"]: row["count"] for row in ijen.view("events", tmp_path / "run.jfr")}
    assert counts["jdk.ExecutionSample"] == len(samples)


def test_kill_9_of_the_jvm_still_gives_the_converted_file(ijen, target, tmp_path):
    jvm = target()
    with ijen.spawn(*FAST, "-f", tmp_path / "run.collapsed", jvm.pid) as record:
        await_samples(ijen, jvm.pid, 1)
        time.sleep(2)
        jvm.signal(signal.SIGKILL)
        assert record.wait() == 0
    assert "Obedient.work" in (tmp_path / "run.collapsed").read_text()
    assert not leftovers(jvm.pid)


@pytest.mark.parametrize("end, status", [("exit 3", 3), ("halt 4", 4), (signal.SIGTERM, 143)])
def test_the_jvm_exits_in_mid_recording(ijen, target, tmp_path, end, status):
    jvm = target()
    with ijen.spawn(*FAST, "-d", "100", "-f", tmp_path / "run.collapsed", jvm.pid) as record:
        await_samples(ijen, jvm.pid)
        jvm.send(end) if isinstance(end, str) else jvm.signal(end)
        assert (jvm.wait(10), record.wait(10)) == (status, 0)
        assert "the JVM is exiting" in record.stderr
    assert "Obedient.work" in (tmp_path / "run.collapsed").read_text()
    assert not leftovers(jvm.pid) and not Path(f"/tmp/.ijen_pid{jvm.pid}").exists()


@pytest.mark.jdks(8, 25)
def test_the_jvm_exits_while_the_recording_is_starting(ijen, jdk, target, tmp_path):
    jvm = target(jdk=jdk)
    with ijen.spawn("-f", tmp_path / "run.jfr", jvm.pid) as record:
        wait_until(Path(f"/tmp/.ijen_pid{jvm.pid}").exists, "the agent")
        jvm.send("exit 5")
        assert jvm.wait(10) == 5
        if record.wait(10) == 0:
            ijen("view", "events", tmp_path / "run.jfr")
        else:
            assert "exit" in record.stderr and not (tmp_path / "run.jfr").exists()


def test_a_jvm_stopped_in_mid_recording(ijen, target, tmp_path):
    jvm = target()
    with ijen.spawn(*FAST, "-d", "4", "-f", tmp_path / "run.collapsed", jvm.pid) as record:
        await_samples(ijen, jvm.pid, 1)
        time.sleep(1.5)
        jvm.signal(signal.SIGSTOP)
        assert record.wait(10) == 1
        assert f"kill -CONT {jvm.pid}" in record.stderr
    assert "Obedient.work" in (tmp_path / "run.collapsed").read_text()
    jvm.signal(signal.SIGCONT)
    wait_until(lambda: is_idle(ijen, jvm.pid), "the end")
    assert "Obedient.work" in (tmp_path / "run.collapsed").read_text()
    assert not leftovers(jvm.pid)
    assert_undisturbed(jvm)


def test_a_file_size_limit_ends_the_recording_and_not_the_application(ijen, target, tmp_path):
    jvm = target()
    resource.prlimit(jvm.pid, resource.RLIMIT_FSIZE, (128 * 1024, 128 * 1024))
    result = ijen("--gentle", "-i", "100us", "-e", "ctimer", "-f", tmp_path / "run.jfr", jvm.pid,
                  status=1, timeout=60)
    assert "ended early" in result.stderr
    assert len(assert_shows_work(tmp_path / "run.jfr")) > 0
    assert is_idle(ijen, jvm.pid)
    assert_undisturbed(jvm)


def test_a_full_disk_ends_the_recording_and_not_the_application(ijen, target, start_process,
                                                                tmp_path):
    (tmp_path / "disk").mkdir()
    holder = start_process(in_namespaces("mount -t tmpfs -o size=1m tmpfs disk; echo up", "cat"))
    holder.read_line("up")
    disk = Path(f"/proc/{holder.pid}/root{tmp_path}/disk")
    jvm = target()
    with ijen.spawn("--gentle", "-i", "1ms", "-f", disk / "run.jfr", jvm.pid) as record:
        await_samples(ijen, jvm.pid, 1)
        time.sleep(1.5)
        with pytest.raises(OSError, match="No space"):
            (disk / "filler").write_bytes(bytes(1 << 20))
        assert record.wait(30) == 1
        assert "No space left" in record.stderr or "disk is full" in record.stderr
    (tmp_path / "copy.jfr").write_bytes((disk / "run.jfr").read_bytes())
    assert_shows_work(tmp_path / "copy.jfr")
    assert "warning" not in ijen("view", "events", tmp_path / "copy.jfr").stderr
    assert_undisturbed(jvm)
    assert "No space left" in refusal(ijen, "-f", disk / "next.html", jvm.pid)
    assert not (disk / "next.html").exists()


def test_an_output_that_fails_at_the_end_keeps_the_recording(ijen, target):
    jvm = target()
    message = refusal(ijen, *FAST, "-d", "0.5", "-o", "collapsed", "-f", "/dev/full", jvm.pid)
    assert_shows_work(re.search(r"kept in (\S+)", message)[1])
