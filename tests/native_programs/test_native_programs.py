"""`ijen record -- PROGRAM` for a program that is no JVM, and that measures its own answers."""

import os
import re
import shutil
import signal
import subprocess
from pathlib import Path

import pytest

from support.control import NOBODY, assert_shows_work, jdk_samples, methods_of, refusal, wait_until
from support.machine import require_jdk, require_program
from support.product import Ijen

BUILDS = {"plain": ["cc", "-O2"], "old-style": ["cc", "-O0", "-no-pie", "-fno-pie"],
          "static": ["cc", "-static", "-w"], "sanitized": ["cc", "-fsanitize=address"],
          "musl": ["musl-gcc", "-O2"]}


@pytest.fixture
def ijen(tmp_path):
    return Ijen(tmp_path)


@pytest.fixture(scope="module")
def build(tmp_path_factory):
    folder = tmp_path_factory.mktemp("programs")
    include = require_jdk(17).home / "include"

    def built(kind="plain"):
        compiler, *flags = BUILDS[kind]
        program = folder / kind / "chores"
        if not program.exists():
            program.parent.mkdir()
            subprocess.run([require_program(compiler), *flags, "-D_GNU_SOURCE", f"-I{include}",
                            f"-I{include}/linux", Path(__file__).with_name("chores.c"), "-pthread",
                            "-ldl", "-o", program], check=True, capture_output=True)
        return program
    return built


def assert_cpu_as_printed(ijen, output, file="run.jfr"):
    truth = {name: int(ns) for name, ns in re.findall(r"(?m)^cpu (\w+) (\d+)$", output)}
    totals = {row["method"]: row["total"] for row in ijen.view("methods", file)}
    for name, ns in truth.items():
        # A thread's timer fires on the kernel's ticks, and a starved thread meets few of them.
        assert totals[name] == pytest.approx(ns, rel=0.1, abs=25e6), name
    return truth


@pytest.mark.parametrize("kind, event", [
    ("plain", "cpu"), ("old-style", "cpu"),
    pytest.param("plain", "cpu-clock", marks=pytest.mark.soak)])
def test_every_thread_and_child_has_its_share_and_whole_stacks(ijen, build, kind, event):
    result = ijen("-e", event, "-i", "1ms", "-f", "run.jfr", "--", build(kind), "shares", status=7)
    if "cannot count" in result.stderr:
        pytest.skip("this machine forbids perf events")
    assert result.stderr == f"ijen: wrote {ijen.cwd}/run.jfr\n"
    truth = assert_cpu_as_printed(ijen, result.stdout)
    assert len(truth) == 8
    lines = ijen("convert", "run.jfr", "-o", "collapsed").stdout.splitlines()
    for line in lines:
        if re.search(r";(in_\w*(main|thread|fork|spawned)|\w+_exec)[; ]", line):
            assert re.match(r"(_start;.*;main;|[^;]*(clone|libc\.so)[^;]*;)", line), line
    assert any(";main;shares;" in line and ";in_main" in line for line in lines)
    if kind != "old-style":
        return
    # The JDK's reader must keep the processes apart too, whose stacks then have the same ids.
    stacks = [methods_of(sample) for sample in jdk_samples(ijen.cwd / "run.jfr")]
    for name, ns in truth.items():
        found = sum(f"chores.{name}" in stack for stack in stacks)
        assert found * 1e6 == pytest.approx(ns, rel=0.1, abs=25e6), name


def test_waits_locks_memory_and_io(ijen, build):
    result = ijen("-e", "all", "--wall", "10ms", "-f", "run.jfr", "--", build(), "resources")
    waited = int(result.stdout.split()[1])
    lock, = ijen.view("locks", "run.jfr")
    assert (lock["class"], lock["site"], lock["holder_site"], lock["waits"]) == (
        "pthread_mutex_t", "want_lock", "hold_lock", 1)
    assert lock["wait_ns"] == pytest.approx(waited, rel=0.1)
    wall = {(row["state"], row["site"]): row["wall_ns"] for row in ijen.view("wall", "run.jfr")}
    assert wall["lock", "want_lock"] == pytest.approx(waited, rel=0.25)
    assert wall["sleep", "hold_lock"] == pytest.approx(400e6, rel=0.25)
    memory = {row["site"]: row for row in ijen.view("nativemem", "run.jfr")}
    assert memory["leak"]["unfreed_bytes"] == pytest.approx(20 << 20, rel=0.05)
    assert memory["borrow"]["bytes"] == pytest.approx(30 << 20, rel=0.05)
    assert memory["borrow"]["unfreed_bytes"] == 0
    written, = [row for row in ijen.view("io", "run.jfr") if row["target"].endswith("/scribbles")]
    assert (written["site"], written["ops"], written["bytes"]) == ("scribble", 2000, 14000)
    quality = ijen.quality("run.jfr")
    assert quality["alloc"] == quality["ttsp"] == "unavailable: it needs a JVM"


def test_on_musl(ijen, build):
    assert "add --native" in ijen("--", build("musl"), status=1).stderr
    result = ijen("--native", "-e", "all", "-i", "1ms", "-f", "run.jfr", "--", build("musl"),
                  "family")
    assert len(assert_cpu_as_printed(ijen, result.stdout)) == 4


def test_the_program_notices_nothing(ijen, build, tmp_path):
    alone = subprocess.run([build(), "manners"], input="x", cwd=tmp_path, capture_output=True,
                           text=True, check=True)
    assert "0 sleeps cut short, 3 to 10, 0 bytes" in alone.stdout
    result = ijen("-i", "1ms", "-f", "run.jfr", "--", build(), "manners", input="x")
    assert result.stdout == alone.stdout and result.stderr.count("\n") == 1
    totals = {row["method"]: row["total"] for row in ijen.view("methods", "run.jfr")}
    assert totals["on_small_stack"] > 20e6 and totals["manners"] > 0


@pytest.mark.parametrize("chore, number", [("crash", signal.SIGSEGV), ("kill_self", signal.SIGBUS)])
def test_it_dies_as_it_would_have(ijen, build, chore, number):
    ijen("-f", "run.jfr", "--", build(), chore, status=128 + number)


def test_it_may_reset_the_samplers_signal(ijen, build):
    ijen("-i", "1ms", "-f", "run.jfr", "--", build(), "reset_signals", status=0)


def test_a_child_with_no_cpu_sample_keeps_its_io(ijen, build):
    ijen("-e", "cpu,io", "-i", "1s", "-f", "run.jfr", "--", build(), "brief_child")
    assert [(row["ops"], row["bytes"]) for row in ijen.view("io", "run.jfr")
            if row["target"].endswith("/note")] == [(1, 5)]


def test_it_ends_with_its_last_thread(ijen, build):
    result = ijen("-i", "1ms", "-f", "run.jfr", "--", build(), "leave_main", timeout=30)
    assert result.stdout.endswith("buffered until exit\n")
    assert assert_cpu_as_printed(ijen, result.stdout)


def test_many_forks(ijen, build):
    result = ijen("-e", "all", "-i", "1ms", "-f", "run.jfr", "--", build(), "many_forks")
    assert result.stderr.count("\n") == 1 and assert_cpu_as_printed(ijen, result.stdout)


def test_a_daemon_stops_recording_with_the_command(ijen, build, start_process):
    record = start_process([ijen.path, "-f", "run.jfr", "--", build(), "become_daemon"])
    daemon = record.read_line("daemon").split()[1]
    assert record.wait() == 0
    wait_until(lambda: len(os.listdir(f"/proc/{daemon}/task")) == 1, "the agent's threads to end")


def test_a_script_needs_the_option(ijen, build):
    script = f"exec 3>own 4>&3; {build()} spawned | cat; {build()} execed; exit 5"
    assert "--native" in ijen("-f", "run.jfr", "--", "sh", "-c", script, status=5).stderr
    result = ijen("--native", "-i", "1ms", "-f", "run.jfr", "--", "sh", "-c", script, status=5)
    assert len(assert_cpu_as_printed(ijen, result.stdout)) == 2
    assert "LD_PRELOAD" not in ijen("--", "sh", "-c", "env", status=1).stdout


def test_the_environment_only_gains(ijen):
    variables = {"LD_PRELOAD": "libm.so.6", "KEPT": "a b"}
    lines = ijen("-f", "run.jfr", "--", "printenv", env=variables).stdout.splitlines()
    assert f"LD_PRELOAD=libm.so.6:{ijen.agent}" in lines and "KEPT=a b" in lines
    names = {line.partition("=")[0] for line in lines if re.match(r"\w+=", line)}
    assert names - set(os.environ) - set(variables) == {"IJEN_NATIVE", "JAVA_TOOL_OPTIONS"}


@pytest.mark.jdks(8, 25)
@pytest.mark.parametrize("way", ["starts", "hosts"])
def test_a_jvm_of_its_own_is_recorded_as_one(ijen, build, jdk, workloads, way):
    words = (["run_command", *workloads.command(jdk, "Obedient", 500, 0)] if way == "starts" else
             ["host_jvm", next(jdk.home.glob("**/server/libjvm.so")),
              f"-Djava.class.path={workloads.classpath}"])
    result = ijen("-e", "cpu,wall,lock,io", "-i", "1ms", "-f", "run.jfr", "--", build(), *words)
    assert assert_cpu_as_printed(ijen, result.stdout) and "unprofiled" not in result.stderr
    assert_shows_work(ijen.cwd / "run.jfr")


def test_calls_of_its_own_function(ijen, build):
    result = ijen("-e", "native:scribble", "-o", "collapsed", "--", build(), "resources",
                  status=None)
    if "cannot count" in result.stderr:
        pytest.skip("this machine has no breakpoints for perf events")
    calls = [line for line in result.stdout.splitlines() if "scribble" in line]
    assert sum(int(line.split()[-1]) for line in calls) == 2


@pytest.mark.parametrize("kind, words", [("static", "linked statically"),
                                         ("sanitized", "its sanitizer")])
def test_what_takes_no_agent_still_runs(ijen, build, kind, words):
    result = ijen("-f", "run.jfr", "--", build(kind), "spawned", status=1)
    assert result.stdout.startswith("cpu in_spawned") and words in result.stderr
    assert "nothing was recorded" in result.stderr and not (ijen.cwd / "run.jfr").exists()


@pytest.mark.skipif(os.getuid() != 0, reason="only root can give a file away")
def test_a_setuid_program(ijen, tmp_path):
    program = shutil.copy(require_program("true"), tmp_path)
    os.chown(program, NOBODY["user"], NOBODY["group"])
    os.chmod(program, 0o4755)
    assert "it is setuid" in refusal(ijen, "--", program)


@pytest.mark.skipif(os.getuid() != 0, reason="only root can change its user")
def test_a_program_that_keeps_capabilities_while_it_changes_its_ids(ijen):
    result = ijen("--native", "-f", "run.jfr", "--", require_program("setpriv"), "--reuid=4321",
                  "--regid=4322", "--clear-groups", "id", "-g")
    assert result.stdout == "4322\n"


def test_what_needs_a_jvm_says_so(ijen, build):
    assert "only a JVM has alloc; choose from" in refusal(ijen, "-e", "alloc", "--", "true")
    assert "only a JVM has alloc, sql, so" in ijen("-e", "cpu,alloc,sql", "--", "true").stderr
    assert "need a JVM" in refusal(ijen, "--native", "--loop", "1s", "-f", "%n.jfr", "--", "true",
                                   status=2)
    assert "after `--`" in refusal(ijen, "--native", 2**22 + 1, status=2)
    told = subprocess.run(["true"], capture_output=True, text=True, check=True,
                          env={**os.environ, "LD_PRELOAD": ijen.agent, "ASPROF_COMMAND": "start"})
    assert "`ijen [options] -- PROGRAM`" in told.stderr
