"""Every way to get the agent into a JVM gives a recording of that JVM's work."""

import os
import re
import shutil
import socket
import stat
import subprocess
import uuid
import zipfile
from pathlib import Path

import pytest

from support.control import (NOBODY, assert_is_flame_graph, assert_shows_work, assert_undisturbed,
                             await_samples, has_agent, in_namespaces, install, leftovers, refusal,
                             wait_until)

QUICK = ("--gentle", "-d", "0.5", "-i", "2ms")


def test_attach_by_pid(ijen, jdk, target, tmp_path):
    jvm = target(jdk=jdk)
    result = ijen("-d", "1", "-f", tmp_path / "run-%p.jfr", jvm.pid)
    assert result.stdout == "" and "\r" not in result.stderr
    assert_shows_work(tmp_path / f"run-{jvm.pid}.jfr")
    assert_undisturbed(jvm)
    assert not leftovers(jvm.pid)


def test_agentpath_at_launch(ijen, jdk, start_jvm, tmp_path):
    option = ijen.agent_option("start,event=cpu,interval=1ms,file=run-%p-%t.jfr")
    jvm = start_jvm(jdk, "Obedient", 300, 7, options=[option])
    assert (jvm.wait(), jvm.stdout, jvm.stderr) == (7, "done\n", "")
    [path] = tmp_path.glob("run-*.jfr")
    assert re.fullmatch(rf"run-{jvm.pid}-\d{{8}}-\d{{6}}\.jfr", path.name)
    assert_shows_work(path)
    assert not Path(f"/tmp/.ijen_pid{jvm.pid}").exists()


def test_a_jvm_that_is_still_starting_is_waited_for(ijen, jdk, start_jvm):
    jvm = start_jvm(jdk, "Obedient")
    assert "Obedient.work" in ijen("--gentle", "-d", "1", "-o", "collapsed", jvm.pid).stdout
    assert_undisturbed(jvm)


def test_sampling_runs_before_main(ijen, target):
    jvm = target(ijen.agent_option("start,file=run.jfr"))
    assert Path(jvm.cwd, "run.jfr").stat().st_size > 0
    assert "is recording cpu every 10.0 ms" in ijen("status", jvm.pid).stdout


def test_the_agent_converts_at_exit(ijen, any_jdk, start_jvm, tmp_path):
    option = ijen.agent_option("start,collapsed,threads,interval=1ms,file=a%2C b.out")
    jvm = start_jvm(any_jdk, "Obedient", 300, 0, options=[option])
    assert (jvm.wait(), jvm.stdout, jvm.stderr) == (0, "done\n", "")
    assert re.search(r"(?m)^\[?main\b[^;]*;Obedient.main;Obedient.work",
                     (tmp_path / "a, b.out").read_text())
    assert not leftovers(jvm.pid)


def test_an_agent_with_no_ijen_beside_it_keeps_the_recording(ijen, any_jdk, start_jvm, tmp_path):
    agent = shutil.copy(ijen.agent, tmp_path)
    jvm = start_jvm(any_jdk, "Obedient", 300, 0, options=[f"-agentpath:{agent}=start,file=p.html"])
    assert jvm.wait() == 0
    kept = Path(re.search(r"the recording is kept in (\S+)", jvm.stderr)[1])
    assert_shows_work(kept)
    kept.unlink()


@pytest.mark.jdks(11, 25)
def test_jcmd_drives_the_agent(ijen, jdk, target, tmp_path):
    jvm = target(jdk=jdk)

    def jcmd(options):
        return subprocess.run([jdk.tool("jcmd"), str(jvm.pid), "JVMTI.agent_load", ijen.agent,
                               f'"{options}"'], capture_output=True, text=True).stdout
    assert "return code: 0" in jcmd("start,gentle,interval=2ms")
    await_samples(ijen, jvm.pid)
    assert "return code: 1" in jcmd("start")
    assert "return code: 0" in jcmd("dump,file=so-far.collapsed")
    assert "return code: 0" in jcmd("stop,file=all.jfr")
    assert "Obedient.work" in (tmp_path / "so-far.collapsed").read_text()
    assert_shows_work(tmp_path / "all.jfr")
    assert "a recording is already running" in jvm.stderr
    assert_undisturbed(jvm)
    assert not leftovers(jvm.pid)


def test_attach_by_name(ijen, any_jdk, workloads, start_process, tmp_path):
    stem = uuid.uuid4().hex
    jvms = []
    for name in (f"{stem}-blue.jar", f"{stem}-green.jar"):
        with zipfile.ZipFile(tmp_path / name, "w") as jar:
            jar.writestr("META-INF/MANIFEST.MF", "Main-Class: Obedient\n")
            jar.write(workloads.classpath / "Obedient.class", "Obedient.class")
        jvms.append(start_process([any_jdk.java, "-XX:-UsePerfData", "-jar", name]))
        jvms[-1].read_line("ready")
    message = refusal(ijen, *QUICK, stem)
    assert "ambiguous" in message and all(str(jvm.pid) in message for jvm in jvms)
    assert "Obedient.work" in ijen(*QUICK, f"{stem}-gr").stdout
    assert [has_agent(jvm.pid) for jvm in jvms] == [False, True]


def test_the_format_follows_the_extension_or_the_option(ijen, target, tmp_path):
    jvm = target()
    ijen(*QUICK, "-f", tmp_path / "p.html", jvm.pid)
    assert_is_flame_graph(tmp_path / "p.html")
    (tmp_path / "stacks").write_text("an older and longer file\n" * 10000)
    ijen(*QUICK, "-o", "collapsed", "--lines", "-I", "Obedient.*", "-f", "stacks", jvm.pid,
         cwd=tmp_path)
    lines = (tmp_path / "stacks").read_text().splitlines()
    assert lines and all(re.search(r"Obedient\.\w+:\d+.* \d+$", line) for line in lines)
    (tmp_path / "piped.jfr").write_bytes(ijen(*QUICK, "-o", "jfr", jvm.pid, text=False).stdout)
    assert_shows_work(tmp_path / "piped.jfr")
    assert not leftovers(jvm.pid)


def test_a_filter_keeps_only_its_threads(ijen, target, tmp_path):
    jvm = target()
    ijen(*QUICK, "--filter", "nobody,work*", "-f", tmp_path / "run.jfr", jvm.pid)
    samples = assert_shows_work(tmp_path / "run.jfr")
    assert {sample["sampledThread"]["javaName"] for sample in samples} == {"worker"}


def test_xrs_needs_no_signal(ijen, target):
    jvm = target("-Xrs")
    assert "Obedient.work" in ijen(*QUICK, jvm.pid).stdout
    assert_undisturbed(jvm)


def test_an_agent_from_launch_needs_no_dynamic_loading(ijen, target):
    jvm = target("-XX:-EnableDynamicAgentLoading", f"-agentpath:{ijen.agent}")
    assert "Obedient.work" in ijen(*QUICK, jvm.pid).stdout


def test_the_socket_is_private_and_comes_back_when_removed(ijen, target, tmp_path):
    jvm = target()
    ijen("start", "--gentle", jvm.pid)
    path = Path(f"/tmp/.ijen_pid{jvm.pid}")
    assert stat.S_IMODE(path.stat().st_mode) == 0o600
    path.unlink()
    # Another copy of the agent must hand over to the one that is recording.
    other = install(ijen, tmp_path / "other")
    assert "is recording" in subprocess.run([other, "status", str(jvm.pid)], capture_output=True,
                                            text=True).stdout
    assert_undisturbed(jvm)


def test_stale_and_foreign_sockets_are_passed_over(ijen, target):
    jvm = target()
    with socket.socket(socket.AF_UNIX) as stale:
        stale.bind(f"/tmp/.java_pid{jvm.pid}")
    with socket.socket(socket.AF_UNIX, socket.SOCK_SEQPACKET) as foreign:
        foreign.bind(f"/tmp/.ijen_pid{jvm.pid}")
        foreign.listen()
        assert "Obedient.work" in ijen(*QUICK, jvm.pid).stdout
        assert foreign.accept()[0].recv(100) == b""
    assert_undisturbed(jvm)


def test_two_first_attaches_at_once_signal_only_once(ijen, target):
    jvm = target()
    with ijen.spawn("start", "--gentle", jvm.pid) as one:
        with ijen.spawn("start", "--gentle", jvm.pid) as other:
            assert sorted([one.wait(), other.wait()]) == [0, 1]
            assert "already running" in one.stderr + other.stderr
    assert_undisturbed(jvm)


def test_root_records_another_user_from_and_into_private_folders(ijen, any_jdk, public,
                                                                 start_process, tmp_path):
    private = tmp_path / "private"
    program = install(ijen, private)
    private.chmod(0o700)
    jvm = start_process([any_jdk.java, "-cp", public, "Obedient"], **NOBODY)
    jvm.read_line("ready")
    copies = set(Path("/tmp").glob("libijen-*"))
    subprocess.run([program, *QUICK, "-f", private / "run.jfr", str(jvm.pid)], check=True)
    assert_shows_work(private / "run.jfr")
    assert set(Path("/tmp").glob("libijen-*")) <= copies
    # This time the JVM has to run the converter, which it cannot reach by its path.
    subprocess.run([program, "start", *QUICK, "-f", private / "p.html", str(jvm.pid)], check=True)
    wait_until(lambda: not leftovers(jvm.pid), "the conversion")
    assert_is_flame_graph(private / "p.html")
    assert (private / "p.html").stat().st_uid == 0
    assert_undisturbed(jvm)
    jvm.send("exit 0")
    assert jvm.wait() == 0


def test_a_jvm_with_its_own_pids_and_tmp(ijen, any_jdk, workloads, start_process):
    # The classes may lie under the /tmp that is covered, so they are reached by the working folder.
    script = f"cd {workloads.classpath}; mount -t tmpfs tmpfs /tmp; cp Obedient.class /tmp; cd /tmp"
    outer = start_process(in_namespaces(script, any_jdk.java, "-cp", ".", "Obedient",
                                        kinds=("--mount", "--pid", "--fork", "--mount-proc")))
    outer.read_line("ready")
    [pid] = [row["pid"] for row in ijen.rows("ps") if row["name"] == "Obedient"
             and os.path.exists(f"/proc/{row['pid']}") and os.getsid(row["pid"]) == outer.pid]
    assert "Obedient.work" in ijen(*QUICK, pid).stdout
    assert not list(Path(f"/proc/{pid}/root/tmp").glob("*ijen-*"))
    assert_undisturbed(outer)
