"""`start`, `status`, `dump` and `stop`, and the protocol beneath them."""

import os
import re
import signal
import socket
import time
from pathlib import Path

from support.control import (assert_is_flame_graph, assert_shows_work, assert_undisturbed,
                             assert_untouched, await_samples, is_idle, leftovers, refusal,
                             wait_until)

START = ("start", "--gentle", "-i", "2ms")


def test_start_dump_stop(ijen, target, tmp_path):
    jvm = target()
    assert ijen(*START, jvm.pid).stdout == ""
    await_samples(ijen, jvm.pid)
    ijen("dump", "-f", tmp_path / "early.jfr", jvm.pid)
    early = assert_shows_work(tmp_path / "early.jfr")
    ijen("dump", "-f", tmp_path / "p.html", jvm.pid)
    assert_is_flame_graph(tmp_path / "p.html")
    await_samples(ijen, jvm.pid, len(early) + 20)
    assert ijen("stop", "-f", tmp_path / "all.jfr", jvm.pid).stdout == ""
    everything = assert_shows_work(tmp_path / "all.jfr")
    assert len(everything) > len(early) >= 20
    assert {s["startTime"] for s in early} <= {s["startTime"] for s in everything}
    assert is_idle(ijen, jvm.pid) and not leftovers(jvm.pid)
    assert "no recording is running" in refusal(ijen, "stop", jvm.pid)
    assert_undisturbed(jvm)


def test_stop_prints_the_report_and_finishes_the_file_of_start(ijen, target, tmp_path):
    jvm = target()
    for name, check in (("p.html", assert_is_flame_graph), ("run.jfr", assert_shows_work)):
        ijen(*START, "-f", name, jvm.pid, cwd=tmp_path)
        await_samples(ijen, jvm.pid)
        assert "Obedient.work" in ijen("stop", jvm.pid).stdout
        check(tmp_path / name)
    assert not leftovers(jvm.pid)


def test_naming_the_same_file_again_does_not_destroy_it(ijen, target, tmp_path):
    jvm = target()
    path = tmp_path / "run.jfr"
    ijen(*START, "-f", path, jvm.pid)
    await_samples(ijen, jvm.pid)
    ijen("dump", "-f", path, jvm.pid)
    assert "recording itself" in refusal(ijen, "dump", "-o", "html", "-f", path, jvm.pid, status=2)
    assert "another JVM" in refusal(ijen, *START, "-f", path, target().pid)
    ijen("stop", "-f", path, jvm.pid)
    assert len(assert_shows_work(path)) >= 20


def test_a_recording_that_timed_out_waits_to_be_fetched(ijen, target):
    jvm = target()
    ijen(*START, "-t", "-d", "0.5", jvm.pid)
    wait_until(lambda: "has finished" in ijen("status", jvm.pid).stdout, "the timeout")
    stacks = ijen("dump", "-o", "collapsed", jvm.pid).stdout
    assert re.search(r"(?m)^\[?worker\b.*Obedient.work", stacks)
    assert ijen("stop", "-o", "collapsed", jvm.pid).stdout == stacks
    assert is_idle(ijen, jvm.pid) and not leftovers(jvm.pid)


def test_stop_ends_the_recording_of_another_ijen(ijen, target, tmp_path):
    jvm = target()
    with ijen.spawn("--gentle", "-i", "2ms", "-f", tmp_path / "a.collapsed", jvm.pid) as record:
        await_samples(ijen, jvm.pid)
        ijen("stop", "-f", tmp_path / "b.collapsed", jvm.pid)
        assert record.wait() == 0
    assert (tmp_path / "a.collapsed").read_text() == (tmp_path / "b.collapsed").read_text() != ""
    assert not leftovers(jvm.pid)


def test_stop_points_to_what_a_killed_jvm_left(ijen, target):
    jvm = target()
    ijen(*START, jvm.pid)
    time.sleep(1.6)
    jvm.signal(signal.SIGKILL)
    jvm.wait()
    assert_shows_work(re.search(r"left a recording in (\S+)", refusal(ijen, "stop", jvm.pid))[1])


def test_status_dump_and_stop_never_load_the_agent(ijen, target, tmp_path):
    jvm = target()
    assert is_idle(ijen, jvm.pid)
    assert "ijen start" in refusal(ijen, "dump", "-f", tmp_path / "a.jfr", jvm.pid)
    assert "ijen start" in refusal(ijen, "stop", jvm.pid)
    assert not (tmp_path / "a.jfr").exists()
    assert_untouched(jvm)


def own_threads(pid):
    return [task for task in Path(f"/proc/{pid}/task").iterdir()
            if (task / "comm").read_text().startswith("ijen")]


def test_a_stopped_agent_sleeps_and_holds_only_its_own_descriptors(ijen, target, tmp_path):
    jvm = target(f"-agentpath:{ijen.agent}")

    def record():
        ijen(*START, "-f", tmp_path / "p.html", jvm.pid)
        ijen("dump", jvm.pid)
        ijen("stop", "-f", tmp_path / "run.jfr", jvm.pid)
        time.sleep(0.3)
        return [os.readlink(path) for path in Path(f"/proc/{jvm.pid}/fd").iterdir()]
    assert len(record()) == len(record())
    [thread] = own_threads(jvm.pid)
    switches = re.findall(r".*ctxt_switches.*", (thread / "status").read_text())
    time.sleep(1)
    assert re.findall(r".*ctxt_switches.*", (thread / "status").read_text()) == switches


def test_the_converter_gets_nothing_of_the_application(ijen, any_jdk, start_jvm, tmp_path):
    (tmp_path / "libijen.so").write_bytes(ijen.agent.read_bytes())
    (tmp_path / "ijen").write_text(
        "#!/bin/sh\nls -l /proc/$$/fd\nenv\nexec grep -E 'SigBlk|SigIgn' /proc/self/status\n")
    (tmp_path / "ijen").chmod(0o755)
    jvm = start_jvm(any_jdk, "Obedient", 10, 0, env={"SECRET": "hunter2"},
                    options=[f"-agentpath:{tmp_path}/libijen.so=start,file=p.html"])
    assert jvm.wait() == 0
    seen = (tmp_path / "p.html").read_text()
    assert "hunter2" not in seen and "socket" not in seen and "modules" not in seen
    # glibc's own two signals, 32 and 33, are left to it.
    assert [int(mask, 16) & ~(3 << 31) for mask in re.findall(r"Sig\w+:\s+(\w+)", seen)] == [0, 0]


def test_a_forked_child_leaves_the_recording_and_the_socket_alone(ijen, target, tmp_path):
    jvm = target(ijen.agent_option("start,interval=2ms,file=run.jfr"))
    jvm.send("fork")
    assert jvm.read_line("forked") == "forked 0"
    assert Path(f"/tmp/.ijen_pid{jvm.pid}").exists()
    await_samples(ijen, jvm.pid)
    ijen("stop", jvm.pid)
    assert_shows_work(tmp_path / "run.jfr")


def test_another_version_and_nonsense_are_answered_and_survived(ijen, target):
    jvm = target(f"-agentpath:{ijen.agent}")
    answers = []
    for packet in (b"ijen/99\0status\0", b"ijen/1\0levitate\0", b"ijen/1", b"\xff" * 60000,
                   b"ijen/1\0start\0options=sideways\0output_fd=7\0unheard_of=1"):
        with socket.socket(socket.AF_UNIX, socket.SOCK_SEQPACKET) as client:
            client.settimeout(10)
            client.connect(f"/tmp/.ijen_pid{jvm.pid}")
            client.send(packet)
            while (answer := client.recv(65536)).startswith(b"ijen/1\0accepted\0"):
                pass
            assert answer.startswith(b"ijen/1\0error\0")
            answers.append(answer)
    assert b"different versions" in answers[0] and b"sideways" in answers[-1]
    assert is_idle(ijen, jvm.pid)
    assert_undisturbed(jvm)
